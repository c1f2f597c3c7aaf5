import itertools
from dataclasses import dataclass, field

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.props import angle_between, box, placed, tick, turned

import gambol
from gambol import Color, Group, Identity, Mixer, bind, parse_path


@dataclass
class PointLight:
    intensity: float = 1
    background_color: tuple = (0, 0, 0)
    material: object = field(default_factory=lambda: box(color=Color("#102030")))
    materials: list = field(default_factory=lambda: [box(color=[1, 2, 3]), box(color=[4, 5, 6])])


@dataclass
class Speaker:
    intensity: float = 7


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        ("Lamp.intensity", ("Lamp", None, None, "intensity", None)),
        ("Lamp.material.color[r]", ("Lamp", "material", None, "color", "r")),
        ("Lamp.materials[1].color[0]", ("Lamp", "materials", "1", "color", "0")),
        ("Room/Desk/Lamp.position[x]", ("Lamp", None, None, "position", "x")),
        (".bone[Armature.DEF_cog].position", (None, "bone", "Armature.DEF_cog", "position", None)),
        ("scene:balloon:balloon.position", ("balloon", None, None, "position", None)),
        ("Bone.001.position", ("Bone.001", None, None, "position", None)),
        ("hand.r.position", ("hand.r", None, None, "position", None)),
        (".material.opacity", (None, "material", None, "opacity", None)),
        ("Lamp.lights[2].on", ("Lamp", "lights", "2", "on", None)),
        ("position[x]", (None, None, None, "position", "x")),
    ],
)
def test_the_worked_paths(text, parts):
    path = parse_path(text)
    assert (path.node, path.object, path.object_index, path.property, path.property_index) == parts


@pytest.mark.parametrize(
    "text", ["", ".", "a.", "a..b", "a[", "a[]", "a]", "a[0]b", "[0]", "Room/Lamp", "a[0][1]", None]
)
def test_a_broken_path_is_refused(text):
    with pytest.raises(gambol.ArgumentError):
        parse_path(text)


def test_nodes_are_found_by_name_or_id_and_parents_settle_a_tie():
    room, _ = placed(Identity("Room"))
    lamps = {}
    for furniture in ("Shelf", "Desk"):
        parent, _ = placed(Identity(furniture), parent=room)
        lamps[furniture] = placed(Identity("Lamp"), PointLight(), parent=parent, position=(len(furniture), 0, 0))[0]
    placed(Identity("hand.r"), parent=room, position=(9, 0, 0))
    paths = ["Room/Desk/Lamp.position[x]", "Shelf:Lamp.position.x", f"{lamps['Desk']}.position[0]", "hand.r.position.x"]
    assert [bind(room, path).get() for path in paths] == [4, 5, 4, 9]
    bind(room, "Desk/Lamp.material.color[r]").set(200.4)
    bind(room, "Desk/Lamp.materials[1].color[0]").set(8)
    light = esper.component_for_entity(lamps["Desk"], PointLight)
    assert (light.material.color, light.materials[1].color) == (Color(200, 32, 48), [8, 5, 6])
    assert type(light.material.color) is Color
    tween = gambol.Tween.to(room, "Desk/Lamp.intensity", 0, 1)
    esper.delete_entity(lamps["Desk"])
    assert tween.cancelled
    with pytest.raises(gambol.UnknownNameError, match='did you mean "Lamp"'):
        bind(room, "Lmap.intensity")


def test_a_bare_name_means_the_transform_or_the_one_component_that_has_it():
    entity, _ = placed(PointLight(), box(position=5, style=box(alpha=0.5)), position=(1, 2, 3))
    found = [bind(entity, name).get() for name in ("Position", "BackgroundColor", "intensity", "style.alpha")]
    assert found == [(1, 2, 3), (0, 0, 0), 1, 0.5]
    esper.add_component(entity, Speaker())
    with pytest.raises(gambol.ArgumentError, match=r'"PointLight\.intensity" or "Speaker\.intensity"'):
        bind(entity, "intensity")
    assert (bind(entity, "PointLight.intensity").get(), bind(entity, "speaker.Intensity").get()) == (1, 7)


def test_an_exact_name_wins():
    settings = {"max_speed": 1, "MaxSpeed": 2, "a.b": 3, "a": {"b": 4}, 5: 6}
    assert [bind(settings, name).get() for name in ("max_speed", "MaxSpeed", "a.b", "a[b]", 5)] == [1, 2, 3, 4, 6]
    with pytest.raises(gambol.ArgumentError, match="spell it exactly"):
        bind(settings, "maxspeed")


def test_parts_of_immutable_values_are_replaced_and_others_change_in_place():
    @dataclass(frozen=True)
    class Style:
        alpha: float = 0

    array = np.zeros((2, 2))
    thing = box(size=(1, 2), style=Style(), grid=array, points=[(0, 0), (0, 0)])
    for path in ("size[y]", "style.alpha", "grid[1][0]", "points[-1].x"):
        bind(thing, path).set(5)
    assert (thing.size, thing.style, array[1, 0], thing.points) == ((1, 5), Style(5), 5, [(0, 0), (5, 0)])


@pytest.mark.parametrize(
    "path", ["_row.position", "Transform._row", "__class__", "position.__doc__", "Transform.__init__"]
)
def test_a_path_reaches_nothing_private(path):
    entity, transform = placed()
    for root in (entity, transform):
        with pytest.raises(gambol.UnknownNameError):
            bind(root, path)


def test_a_group_binds_its_members_as_they_change():
    a, b, (entity, transform) = box(scale=(0, 0, 0)), {"scale": [0, 0, 0]}, placed()
    group = Group(a, entity)
    binding = bind(group, "scale")
    binding.set((2, 2, 2))
    group.add(b)
    group.remove(a)
    binding.set((3, 3, 3))
    assert (a.scale, b["scale"], transform.scale, binding.get()) == ((2, 2, 2), [3, 3, 3], (3, 3, 3), (3, 3, 3))
    with pytest.raises(gambol.UnknownNameError):
        group.add(box())
    esper.delete_entity(entity)
    binding.set((4, 4, 4))
    assert (transform.scale.x, list(group)) == (3, [b])
    binding.unbind()
    with pytest.raises(gambol.ArgumentError, match="unbound"):
        binding.get()


def test_a_list_of_roots_can_be_tweened():
    (first, a), (second, b) = placed(), placed()
    earlier = gambol.Tween.to(second, "position", (5, 5, 5), 1)
    gambol.Tween.to([first, second], "position.x", 2, 1)
    tick(0.5)
    assert (a.position.x, b.position, earlier.cancelled) == (1, (1, 0, 0), True)


def mixed(original, *shares):
    thing = box(value=original)
    mixer = Mixer(bind(thing, "value"))
    for share in shares:
        mixer.accumulate(*share)
    mixer.apply()
    return thing.value


def test_the_worked_mixes():
    assert mixed(10, (20, 0.25)) == 12.5
    assert mixed(10, (20, 1), (40, 3)) == 35
    assert mixed(10, (20, 0)) == 10
    assert mixed(Color("#000000"), ("#FF0000", 0.5)) == Color(128, 0, 0)
    assert mixed((0, 0, 0, 255), (Color("#FF0000"), 0.5)) == (128, 0, 0, 255)
    assert mixed([0] * 5, (range(5), 0.5)) == [0, 0.5, 1, 1.5, 2]


def test_order_is_irrelevant_and_the_heaviest_stepping_value_wins():
    numbers, words = [(0.1, 0.3), (0.7, 0.3), (1e6, 0.1)], [("a", 0.4), ("b", 0.4), ("c", 0.1)]
    turns = [(turned(170), 1), (glm.quat((1, 2, 3)), 1), (-turned(20), 0.5)]
    for original, shares in ((5, numbers), ("z", words), (glm.quat(), turns)):
        assert len({repr(mixed(original, *order)) for order in itertools.permutations(shares)}) == 1
    assert mixed("z", ("a", 0.3), ("b", 0.5)) == "b"
    assert mixed("z", ("a", 0.25)) == "z"


def test_rotations_mix_at_an_even_pace_and_the_short_way():
    assert angle_between(mixed(glm.quat(), (turned(90), 0.25)), turned(22.5)) < 1e-3
    assert angle_between(mixed(glm.quat(), ((0, 170, 0), 1), ((0, -170, 0), 1)), turned(180)) < 1e-3


@pytest.mark.parametrize("name", ["rotation", "euler"])
def test_a_transform_mixes_quaternions_with_euler_degrees(name):
    entity, transform = placed()
    mixer = Mixer(bind(entity, name))
    mixer.accumulate((0, 170, 0))
    mixer.accumulate(turned(-170))
    mixer.apply()
    assert angle_between(transform.rotation, turned(180)) < 1e-3


def test_a_mixer_clears_saves_restores_and_skips_unchanged_writes():
    writes = []

    class Dial:
        value = property(lambda self: writes[-1] if writes else 10, lambda self, value: writes.append(value))

    mixer = Mixer(bind(Dial(), "value"))
    mixer.apply()
    for _ in range(2):
        mixer.accumulate(20, 0.5)
        mixer.apply()
    mixer.save()
    mixer.accumulate(25, 0.5)
    mixer.apply()
    mixer.restore()
    assert writes == [15, 20, 15]


def test_each_member_of_a_group_keeps_its_own_original():
    (first, a), (second, b) = placed(position=(2, 0, 0)), placed(position=(4, 0, 0))
    mixer = Mixer(bind([first, second], "position"))
    mixer.accumulate((0, 0, 0), 0.5)
    mixer.apply()
    assert (a.position.x, b.position.x) == approx((1, 2))
    mixer.restore()
    assert (a.position.x, b.position.x) == (2, 4)


def test_a_list_or_an_array_with_an_index_is_a_container():
    levels, heights = [0, 0], np.zeros(3)
    gambol.Tween.to(levels, "[1]", 1, 1)
    gambol.Tween.to(heights, 2, 1, 1)
    tick(0.5)
    assert (levels, heights.tolist()) == ([0, 0.5], [0, 0, 0.5])


def test_a_node_of_a_components_name_does_not_hide_the_component():
    entity, _ = placed(Identity("Speaker"), Speaker(), PointLight())
    assert bind(entity, "Speaker.intensity").get() == 7


def test_a_child_is_found_before_its_first_tick_in_a_large_world():
    root, _ = placed()
    for number in range(3):
        placed(Identity(f"child{number}"), parent=root, scale=number + 1)
        for _ in range(200):
            placed()
        assert bind(root, f"child{number}.scale.x").get() == number + 1


def test_a_group_takes_an_entity_that_has_a_dead_members_number():
    group = gambol.Group([placed()[0] for _ in range(3)])
    binding = gambol.bind(group, "position.x")
    esper.clear_database()
    entity, transform = placed()
    group.add(entity, entity)
    binding.set(4)
    assert transform.position.x == 4 and list(group) == [entity]


def test_odd_paths_get_our_own_errors():
    with pytest.raises(gambol.UnknownNameError):
        gambol.bind({"spot": gambol.Transform().world_position}, "spot.é")
    with pytest.raises(gambol.ArgumentError):
        gambol.bind(gambol.IK(), "constraints").set(2.0)
