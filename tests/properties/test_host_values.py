"""The vectors and colours of other libraries, and of games. tests/gl has those that need a window."""

import array
import ctypes
import importlib
import json
from collections import namedtuple
from dataclasses import dataclass

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.props import box, playing, ramp, tick
from support.shared import missing

import gambol
from gambol import ArgumentError, Keyframe, Tween
from gambol.testing import fresh_world


def library(name):
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError:
        missing(f"{name}, of the dev extra, is not installed")


@pytest.fixture
def rl():
    return library("pyray")


@pytest.fixture
def panda():
    return library("panda3d.core")


def overshooting(share):
    """At half way it is half as far again past its goal."""
    return 3 * share


def fields(struct, names):
    return tuple(getattr(struct, name) for name in names)


def test_raylibs_structs_move_smoothly_and_stay_what_raylib_takes(rl):
    start = rl.Vector2(0, 0)
    thing = box(at=start, place=rl.Vector3(0, 0, 0), area=rl.Rectangle(0, 0, 8, 8), paint=rl.Color(255, 0, 0, 100))
    goals = {"at": rl.Vector2(2, 2), "place": (4, 8, 12), "area": rl.Rectangle(4, 0, 8, 0), "paint": (0, 0, 255)}
    for name, goal in goals.items():
        Tween.to(thing, name, goal, 1)
    goals["at"].x = 50  # the tween has its own copy
    tick(0.25)
    assert (rl.vector2_length_sqr(thing.at), fields(thing.place, "xyz"), start.x) == (0.5, (1, 2, 3), 0)
    assert fields(thing.area, ["x", "height"]) == (1, 6)
    assert rl.color_to_int(thing.paint) & 0xFFFFFFFF == 0xBF004064


def test_the_fields_of_raylibs_structs_change_in_place(rl):
    camera, paint, pointer = rl.Camera2D(), rl.Color(0, 0, 0, 255), box(at=rl.ffi.new("Vector2 *"))
    Tween.to(camera, "target", (4, 8), 1)
    Tween.to(camera, "offset.y", 2, 1)
    Tween.to(camera, "zoom", 1, 1)
    Tween.to(paint, "a", 0, 1, overshooting)
    Tween.to(paint, "r", 101, 1)
    Tween.to(pointer, "at", (2, 2), 1)
    tick(0.5)
    assert (fields(camera.target, "xy"), camera.offset.y, camera.zoom) == ((2, 4), 1, 0.5)
    assert (fields(paint, "rgba"), pointer.at[0].x) == ((50, 0, 0, 0), 1)
    with pytest.raises(gambol.UnknownNameError, match='no element "z"'):
        Tween.to(camera, "target.z", 1, 1)


def test_a_struct_that_is_no_vector_steps(rl):
    thing, other = box(texture=rl.Texture(1, 8, 8, 1, 7)), rl.Texture(9, 8, 8, 1, 7)
    Tween.to(thing, "texture", other, 1)
    tick(0.5)
    assert thing.texture.id == 1
    tick(0.5)
    assert thing.texture is other


@dataclass
class Look:
    at: object
    paint: object


def test_structs_rewind_save_and_serve_in_springs_timelines_and_curves(rl):
    def look():
        return Look(rl.Vector2(0, 0), rl.Color(0, 0, 0, 255))

    def seen(thing):
        return fields(thing.at, "xy"), fields(thing.paint, "rgba")

    runtime = gambol.install()
    entity = esper.create_entity(thing := look())
    gambol.spring(entity, "Look.at", rl.Vector2(5, 5), period=2)
    Tween.to(entity, "Look.paint", rl.Color(200, 0, 0, 55), 1)
    tick(0.25)
    snapshot, saved, before = runtime.snapshot(), json.dumps(runtime.save()), seen(thing)
    tick(0.25)
    after, checksum = seen(thing), runtime.checksum()
    assert 0 < before[0][0] < after[0][0] < 5 and after[1] == (100, 0, 0, 155)
    runtime.restore(snapshot)
    assert seen(thing) == before
    with fresh_world() as runtime:
        esper.create_entity(thing := look())
        runtime.load(json.loads(saved))
        assert seen(thing) == before
        tick(0.25)
        assert (seen(thing), runtime.checksum()) == (after, checksum)

    thing = look()
    gambol.animate(thing, [Keyframe(0, {"at": rl.Vector2(0, 0)}), Keyframe(1, {"at": rl.Vector2(4, 2)})]).play()
    playing(ramp("paint", (0, rl.Color(0, 0, 0, 0)), (1, rl.Color(100, 0, 0, 0))), target=thing)
    tick(0.5)
    assert seen(thing) == ((2, 1), (50, 0, 0, 0))


def test_structs_take_every_option_of_a_tween_and_a_shake(rl):
    thing = box(a=rl.Vector2(1, 1), b=rl.Vector2(0, 0), c=rl.Vector2(5, 5), paint=rl.Color(200, 0, 0, 9))
    Tween.to(thing, "a", rl.Vector2(2, 0), 1, relative=True)
    Tween.through(thing, "b", [rl.Vector2(1, 0), (4, 0)], 1)
    gambol.shake(thing, "c", 1, 1)
    Tween.to(thing, "paint", (-100, 50, 0), 1, relative=True)
    tick(0.5)
    assert (fields(thing.a, "xy"), fields(thing.b, "xy")) == ((2, 1), approx((2, 0), abs=0.01))
    assert fields(thing.paint, "rgba") == (150, 25, 0, 9) and fields(thing.c, "xy") != (5, 5)
    tick(0.5)
    assert fields(thing.c, "xy") == (5, 5)


def test_setters_take_panda3ds_and_pygames_values(panda):
    node, surface = panda.NodePath("a"), library("pygame").Surface((1, 1))
    Tween.call(node.set_pos, node.get_pos(), (4, 0, 0), 1)
    Tween.call(node.set_color_scale, node.get_color_scale(), (0, 0, 1), 1)
    Tween.call(surface.set_alpha, 255, 0, 1, integer=True)
    tick(0.25)
    assert (tuple(node.get_pos()), tuple(node.get_color_scale())) == ((1, 0, 0), (0.75, 0.75, 1, 1))
    assert surface.get_alpha() == 191


def test_panda3ds_vectors_and_colours_keep_their_types(panda):
    light = panda.AmbientLight("sun")
    light.color = (1, 1, 1, 0.5)
    thing = box(at=panda.Point3(), cell=panda.LVecBase2i(), glow=panda.LColor(0, 0, 0, 1), turn=panda.Quat())
    quarter = panda.Quat()
    quarter.set_hpr((120, 0, 0))
    for name, goal in {"at": panda.Vec3(4, 0, 0), "cell": (3, 9), "glow": "#FF0000", "turn": quarter}.items():
        Tween.to(thing, name, goal, 1)
    Tween.to(light, "color", (0, 0, 1), 1)
    tick(0.25)
    expected = [panda.Point3(1, 0, 0), panda.LVecBase2i(1, 2), panda.LColor(0.25, 0, 0, 1)]
    assert [(type(each), each) for each in (thing.at, thing.cell, thing.glow)] == [(type(e), e) for e in expected]
    assert (thing.turn.get_hpr().x, thing.turn.length()) == approx((30, 1), abs=1e-2)
    assert tuple(light.color) == (0.75, 0.75, 1, 0.5)
    Tween.to(light, "color.x", 0, 1)  # of a vector that the getter gives as a constant
    tick(0.5)
    assert tuple(light.color) == (0.375, 0.75, 1, 0.5)


class Rgb(tuple):
    def __new__(cls, r, g, b):
        if not all(0 <= each <= 255 for each in (r, g, b)):
            raise ValueError("out of range")
        return super().__new__(cls, (r, g, b))


class Pixel(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_ubyte) for name in "rgb")

    def __iter__(self):
        return iter(fields(self, "rgb"))


BYTE_TYPES = {
    "numpy": lambda numbers: np.array(numbers, np.uint8),
    "glm": glm.u8vec3,
    "bytearray": bytearray,
    "array": lambda numbers: array.array("B", numbers),
    "ctypes array": lambda numbers: (ctypes.c_ubyte * 3)(*numbers),
    "ctypes struct": lambda numbers: Pixel(*numbers),
    "cffi array": lambda numbers: library("pyray").ffi.new("unsigned char[3]", numbers),
    "checked tuple": lambda numbers: Rgb(*numbers),
}


@pytest.mark.parametrize("make", BYTE_TYPES.values(), ids=BYTE_TYPES)
def test_a_type_that_holds_only_bytes_is_rounded_and_clamped_whole_or_by_element(make):
    thing = box(whole=make((200, 0, 0)), parts=make((200, 0, 0)))
    kind = type(thing.whole)
    Tween.to(thing, "whole", (0, 255, 5), 1, overshooting)
    for index, goal in enumerate((0, 255, 5)):
        Tween.to(thing, f"parts[{index}]", goal, 1, overshooting)
    tick(0.51)
    assert [(type(each), [*each]) for each in vars(thing).values()] == [(kind, [0, 255, 8])] * 2


def test_a_field_in_c_that_takes_only_integers_is_rounded(rl, panda):
    image, texture = rl.Image(), panda.Texture("wall")
    texture.anisotropic_degree = 1
    Tween.to(image, "width", 9, 1)
    Tween.to(texture, "anisotropic_degree", 10, 1)
    tick(0.3)
    assert (image.width, texture.anisotropic_degree) == (3, 4)


def test_a_lone_byte_is_too():
    thing = box(level=np.uint8(200))
    Tween.to(thing, "level", 0, 1, overshooting)
    tick(0.5)
    assert (type(thing.level), thing.level) == (np.uint8, 0)


@pytest.mark.parametrize("name", ["color", "fill_colour", "textColor", "tint"])
def test_a_tuple_of_bytes_that_is_named_a_colour_stays_fit_to_draw_with(name):
    thing = {name: (255, 0, 0, 100), "named": namedtuple("Color", "r g b")(255, 0, 0)}
    Tween.to(thing, name, (0, 0, 255), 1, overshooting)
    Tween.to(thing, "named.r", 0, 1, overshooting)
    tick(0.1)
    assert repr(thing[name]) == "(178, 0, 77, 100)"
    tick(0.4)
    assert (thing[name], thing["named"].r) == ((0, 0, 255, 100), 0)


@pytest.mark.parametrize("make", [np.array, glm.vec3, glm.ivec3, lambda rgb: np.array(rgb, np.uint8)])
def test_a_tuple_of_bytes_stays_one_on_its_way_to_a_vector_or_an_array(make):
    thing = box(color=(10, 20, 30))
    Tween.to(thing, "color", make((200, 100, 50)), 1)
    tick(0.5)
    assert repr(thing.color) == "(105, 60, 40)"


@pytest.mark.parametrize("goal", [glm.vec2(1, 2), np.ones(5), np.ones((3, 3)), np.array(5)])
def test_a_vector_of_another_size_is_no_goal_for_a_tuple_of_bytes(goal):
    with pytest.raises(gambol.GambolError, match="color"):
        Tween.to(box(color=(10, 20, 30, 255)), "color", goal, 1)


def test_other_integers_are_only_a_start():
    thing = box(color=(1, 0, 0), position=(255, 0, 0), alpha=0, point=namedtuple("Point", "x y")(0, 0))
    for name, goal in {"color": (0, 0, 1), "position": (0, 0, 255), "alpha": 1, "point": (1, 1)}.items():
        Tween.to(thing, name, goal, 1)
    tick(0.5)
    assert [*vars(thing).values()] == [(0.5, 0, 0.5), (127.5, 0, 127.5), 0.5, (0.5, 0.5)]


def test_three_channels_among_four_take_the_alpha_that_was_there():
    thing = box(color=(0, 0, 0, 100))
    keys = [Keyframe(0, {"color": (0, 0, 0)}), Keyframe(1, {"color": (200, 0, 0, 200)})]
    gambol.animate(thing, keys).play()
    tick(0.5)
    assert thing.color == (100, 0, 0, 150)


def test_stepped_integers_stay_integers():
    thing = box(frame=0, cell=(0, 0), count=0, mixed=0, a=0, b=0, c=0, d=0, level=0.5)
    keys = [Keyframe(n / 10, {"frame": n, "cell": (n, -n)}, easing="Step") for n in range(4)]
    keys += [Keyframe(0.1, {"count": 7, "mixed": 2}, easing="Step"), Keyframe(0.2, {"mixed": 3})]
    gambol.animate(thing, keys).play()
    for name in "a", "level":
        gambol.bind(thing, name).set(4)
    Tween.to([thing], "b", 5, 0.1, "Step").then(6, 1, "Step")
    Tween.to(thing, "d", 2, 0.1, "Step", start=1, relative=True)
    playing(ramp("c", (0, 1), (1, 2), easing="Step"), target=thing)
    tick(0.15)
    assert repr([*vars(thing).values()]) == "[1, (1, -1), 7, 2.5, 4, 5, 1, 3, 4.0]"
    assert repr(gambol.Track([0, 1], [3, 4], easing="Step").sample(0.5)) == "3"


class Packed(tuple):
    """Its constructor takes something other than its members."""

    def __new__(cls, text):
        return super().__new__(cls, map(float, text.split()))


class Unit(tuple):
    def __new__(cls, x, y):
        if max(x, y) > 1:
            raise ValueError("over 1")
        return super().__new__(cls, (x, y))


def test_a_value_that_cannot_be_written_is_refused_at_the_call(panda):
    pygame = library("pygame")
    locked = np.zeros((2, 2), object)
    locked.flags.writeable = False
    thing = box(unit=Unit(0.0, 0.0), view=memoryview(b"abc"), tint=pygame.Color("red"), locked=locked)
    thing.packed = Packed("1 2")
    for target, name, goal, message in [
        (thing, "unit", (0, 2), "a Unit cannot hold it: over 1"),
        (thing, "packed[0]", 2, "read-only"),
        (thing, "packed", (2, 2), "can only step to another Packed"),
        (thing, "view[0]", 1, "read-only"),
        (thing, "view", (1, 2, 3), "can only step to another memoryview"),
        (thing, "tint", (300, 0, 0), "takes a colour"),
        (thing, "locked[0]", 1, "read-only"),
        (slice(1, 2), "start", 2, "read-only"),
        (pygame.Surface((4, 4)), "width", 2, "read-only"),
        (panda.NodePath("a"), "sort", 2, "read-only"),
    ]:
        with pytest.raises(ArgumentError, match=message):
            Tween.to(target, name, goal, 1)
    tick(0.5)


def test_call_serves_pygames_set_alpha_and_pandas_set_pos(panda):
    surface, node = library("pygame").Surface((1, 1)), panda.NodePath("node")
    Tween.call(surface.set_alpha, 200, 0, 1)
    Tween.call(node.set_pos, node.get_pos(), (4, 8, 12), 1)
    Tween.call(node.set_hpr, (0, 0, 0), (40, 0, 0), 1)
    tick(0.25)
    assert (surface.get_alpha(), tuple(node.get_pos()), node.get_h()) == (150, (1, 2, 3), 10)


def test_offsets_paths_and_shakes_serve_other_libraries_types(rl):
    pygame = library("pygame")
    thing = box(at=rl.Vector2(1, 1), paint=rl.Color(99, 99, 99, 99), tint=(99, 99, 99), rect=pygame.Rect(5, 5, 9, 9))
    Tween.through(thing, "at", [rl.Vector2(1, 0), (2, 2)], 1, relative=True)
    for name in "paint", "tint":
        Tween.to([thing], name, (-9, 200, 0), 1, relative=True)
    for name in "at", "paint", "tint", "rect.topleft":
        gambol.shake(thing, name, 9, 1)
    tick(0.2, 3)
    assert thing.rect.topleft != (5, 5)
    tick(0.8, 9)
    assert (fields(thing.at, "xy"), fields(thing.paint, "rgba")) == ((3, 3), (90, 255, 99, 99))
    assert (repr(thing.tint), thing.rect) == ("(90, 255, 99)", (5, 5, 9, 9))
