"""`start`, `relative` and `integer`; tweens of setters and along paths; and a spring's new goal."""

import json
import math
from dataclasses import dataclass
from datetime import datetime, timedelta

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.characters import components, sliders
from support.props import angle_between, box, placed, tick, turned

import gambol
from gambol import Color, Tween
from gambol.testing import fresh_world


def test_start_is_written_at_once_even_before_a_delay_and_is_undone_by_a_restore(runtime):
    thing, snapshot = box(x=5), runtime.snapshot()
    Tween.to(thing, "x", 2, 1, start=0, delay=1).then(4, 1)
    assert thing.x == 0
    thing.x = 9
    tick(1.5)
    assert thing.x == 1
    tick(1)
    assert thing.x == 3
    runtime.restore(snapshot)
    assert thing.x == 5


def test_start_serves_a_component_and_a_property_that_is_none():
    _, transform = placed(Tween("position", (2, 0, 0), 1, start=(0, 2, 0)))
    Tween.to(thing := box(x=None), "x", 2, 1, start=0)
    tick(0.5)
    assert (tuple(transform.position), thing.x) == ((1, 1, 0), 1)


@pytest.mark.parametrize(
    ("found", "offset", "expected"),
    [
        (5, -2, 3),
        ((1, 2), (10, 20), (11, 22)),
        (glm.vec3(1), glm.vec3(1, 2, 3), glm.vec3(2, 3, 4)),
        (Color(100, 100, 100, 50), (-30, 200, 0), Color(70, 255, 100, 50)),
        (Color(100, 100, 100), (0, 0, 0, -55), Color(100, 100, 100, 200)),
        (datetime(2020, 1, 1), timedelta(hours=-1), datetime(2019, 12, 31, 23)),
    ],
)
def test_relative_adds_the_goal_to_the_first_value(found, offset, expected):
    Tween.to(thing := box(x=found), "x", offset, 1, relative=True)
    tick(1)
    assert thing.x == expected


def test_relative_counts_from_start_from_the_delays_end_and_from_the_link_before():
    thing = box(x=5, y=5)
    Tween.to(thing, "x", 2, 1, start=10, relative=True).then(3, 1, relative=True).then(1, 1)
    Tween.to(thing, "y", 2, 1, relative=True, delay=1)
    thing.y = 20
    tick(2)
    assert vars(thing) == {"x": 15, "y": 22}
    tick(1)
    assert thing.x == 1


@pytest.mark.parametrize("offset", [(0, 60, 0), turned(60)])
def test_relative_turns_a_rotation_further(offset):
    entity, transform = placed(rotation=(0, 50, 0))
    Tween.to(entity, "rotation", offset, 1, relative=True)
    tick(0.5)
    assert angle_between(transform.rotation, turned(80)) < 1e-3


def test_integer_rounds_numbers_vectors_transforms_and_every_link():
    thing, (entity, transform) = box(score=0.0, place=(0, 0), by_setter=None), placed()
    Tween.to(thing, "score", 10, 1, integer=True).then(20, 1)
    Tween.to(thing, "place", (10, -10), 2, integer=True)
    Tween.to(entity, "position", (10, 20, 30), 2, integer=True)
    Tween.call(lambda value: setattr(thing, "by_setter", value), 0, 10, 2, integer=True)
    tick(1.27)
    assert repr(thing) == "namespace(score=13, place=(6, -6), by_setter=6)"
    assert tuple(transform.position) == (6, 13, 19)


@pytest.mark.parametrize(
    ("found", "goal", "options", "message"),
    [
        ("a", "b", {"relative": True}, "values that step"),
        (True, False, {"integer": True}, "values that step"),
        (glm.quat(), turned(9), {"integer": True}, "Euler degrees"),
        (0, 1, {"start": "low"}, "takes a finite number"),
        ((0, 0, 0), (1, 2), {"relative": True}, "takes 3 finite numbers"),
        (Color(0, 0, 0), "#101010", {"relative": True}, "cannot be added"),
        (0, timedelta(1), {"relative": True}, "takes a finite number"),
    ],
)
def test_an_option_that_does_not_suit_the_property_is_refused_and_changes_nothing(found, goal, options, message):
    earlier = Tween.to(thing := box(x=found), "x", found, 1)
    with pytest.raises(gambol.ArgumentError, match=message):
        Tween.to(thing, "x", goal, 1, **options)
    assert (earlier.done, thing.x) == (False, found)


class Surface:
    def __init__(self):
        self.calls = []

    def set_alpha(self, alpha):
        self.calls.append(alpha)


def test_call_gives_a_setter_its_start_at_once_and_then_a_value_a_tick_in_the_starts_type():
    surface = Surface()
    tween = Tween.call(surface.set_alpha, glm.vec2(0), (4, 8), 1).then((0, 0), 1)
    tick(1.5, 2)
    assert surface.calls[:2] == [glm.vec2(0), glm.vec2(3, 6)] and surface.calls[-1] == glm.vec2(2, 4)
    assert {type(each) for each in surface.calls} == {glm.vec2} and not tween.done


def test_a_later_call_takes_over_the_setter_and_its_object_or_entity_can_cancel_it():
    surface, other = Surface(), Surface()
    entity = esper.create_entity(other)
    first, second, third = (Tween.call(each.set_alpha, 0, 1, 1) for each in (surface, surface, other))
    assert (first.cancelled, second.done, third.done) == (True, False, False)
    gambol.cancel_animations(surface)
    esper.delete_entity(entity)
    assert (second.cancelled, third.cancelled) == (True, True)


def test_a_restore_gives_a_setter_the_value_of_then_and_a_save_names_it(runtime, caplog):
    esper.create_entity(surface := Surface())
    before = runtime.snapshot()
    Tween.call(surface.set_alpha, 0, 4, 1)
    tick(0.25)
    during = runtime.snapshot()
    tick(0.5)
    assert runtime.save()["animations"] == [] and "'set_alpha' on a Surface, which calls a function" in caplog.text
    runtime.restore(before)
    assert surface.calls == [0, 1, 3]
    runtime.restore(during)
    tick(0.25)
    assert surface.calls == [0, 1, 3, 1, 2]


def test_a_setter_that_refuses_its_start_raises_at_the_call_and_leaves_no_tween(runtime):
    idle = runtime.checksum()
    with pytest.raises(ValueError, match="domain"):
        Tween.call(math.sqrt, -1, 1, 1)
    assert runtime.checksum() == idle


POINTS = [(1, 0, 0), (1.5, 0.5, 0), (1, 9, 2), (-6, 9, 2)]


def traced(count=2000, **options):
    thing = box(place=(0.0, 0.0, 0.0))
    Tween.through(thing, "place", POINTS, 2, **options)
    return np.array([thing.place] + [tick(2 / count) or thing.place for _ in range(count)])


def test_through_passes_each_point_on_a_smooth_curve_at_an_even_speed():
    path = traced()
    steps = np.diff(path, axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    directions = steps / lengths[:, None]
    turns = np.degrees(np.arccos((directions[1:] * directions[:-1]).sum(axis=1).clip(-1, 1)))
    distances = np.linalg.norm(path[:, None] - POINTS, axis=2)
    assert (tuple(path[0]), tuple(path[-1])) == ((0, 0, 0), POINTS[-1])
    assert distances.min(axis=0).max() < lengths[0] and (np.diff(distances.argmin(axis=0)) > 0).all()
    assert lengths.max() / lengths.min() < 1.002 and turns.max() < 5


def test_an_easing_shapes_the_way_along_the_whole_path():
    assert traced(2, easing="QuadIn")[1] == approx(traced(4)[1])
    assert traced(2, easing=lambda t: t * t)[1] == approx(traced(4)[1])
    assert traced(10, easing="BackOut")[:, 0].min() < POINTS[-1][0]


def test_a_path_may_be_relative_closed_wide_or_a_single_point():
    (entity, transform), thing = placed(position=(5, 0, 0)), box(wide=(0.0,) * 6, still=2.0, x=0)
    Tween.through(entity, "position", [(1, 1, 0), (0, 2, 0), (-1, 1, 0), (0, 0, 0)], 4, relative=True, repeat=-1)
    Tween.through(thing, "wide", np.array([[1] * 6, [4] * 6]), 12)
    Tween.through(thing, "still", [2, 2], 12)
    Tween.through(thing, "x", [4], 12, start=2)
    tick(6)
    assert tuple(transform.position) == approx((5, 2, 0), abs=1e-6)
    assert (thing.wide, thing.still, thing.x) == (approx((2,) * 6), 2, 3)
    tick(2.01)
    assert abs(transform.position.y) < 0.05 * abs(transform.position.x - 5)  # it leaves as it came, along x


@pytest.mark.parametrize(("found", "points"), [(0, []), (0, 5), (0, [1, "a"]), ("a", ["b", "c"]), ((0, 0), [1, 2])])
def test_points_that_make_no_path_are_refused(found, points):
    with pytest.raises(gambol.ArgumentError):
        Tween.through(box(x=found), "x", points, 1)


@dataclass
class Lamp:
    glow: float = 1.0


@pytest.mark.parametrize(
    "make",
    [
        lambda entity: Tween.through(entity, "position", POINTS, 2, "SineOut", relative=True),
        lambda entity: Tween.to(entity, "glow", 9, 1, relative=True, integer=True).then(5, 1, relative=True),
        lambda entity: Tween.to(entity, "glow", 9, 1, start=3, delay=1),
    ],
)
def test_each_option_rewinds_and_is_saved(make, runtime):
    def rest_of_it(runtime):
        return [(tick(0.5), runtime.checksum(), lamp.glow, tuple(transform.position)) for _ in range(4)]

    entity, transform = placed(lamp := Lamp(), position=(1, 2, 3))
    make(entity)
    tick(0.7)
    snapshot, state = runtime.snapshot(), json.loads(json.dumps(runtime.save()))
    expected = rest_of_it(runtime)
    runtime.restore(snapshot)
    assert rest_of_it(runtime) == expected
    with fresh_world():
        runtime, (_, transform) = gambol.install(), placed(lamp := Lamp())
        runtime.load(state)
        assert rest_of_it(runtime) == expected


class Sprite:
    """It keeps whole pixels."""

    _x = 0
    x = property(lambda self: self._x, lambda self, x: setattr(self, "_x", int(x)))


def targets():
    animator = components(gambol.spawn(sliders(Go={0: 0, 1: 0})))[1]
    return [
        ({"x": 0.0}, "x"),
        (gambol.Values(x=0.0), "x"),
        (Sprite(), "x"),
        (box(place=glm.vec2()), "place.x"),
        (box(place=glm.ivec2()), "place.x"),
        (box(tint=Color(0, 0, 0)), "tint.r"),
        (placed()[0], "position.x"),
        (placed()[0], "euler.y"),
        (animator.node("Box"), "position.y"),
        (gambol.Group(box(x=0), box(x=0)), "x"),
    ]


@pytest.mark.parametrize("goal", [80, 81])
def test_a_spring_that_is_given_a_goal_starts_from_what_the_game_has_written(goal):
    for target, name in targets():
        binding, motion = gambol.bind(target, name), gambol.spring(target, name, 80, period=0.5)
        tick(0.1)
        binding.set(5)
        assert gambol.spring(target, name, goal, period=0.5) is motion
        tick(0.001)
        assert binding.get() == approx(5, abs=0.5), name
        tick(2)
        assert binding.get() == goal


def test_a_spring_that_is_given_its_goal_on_every_tick_is_not_disturbed_by_a_property_that_rounds():
    for (once, name), (always, _) in zip(targets(), targets(), strict=True):
        motions = [gambol.spring(each, name, 80) for each in (once, always)]
        while not motions[0].done:
            gambol.spring(always, name, 80)
            tick(1 / 60)
            assert gambol.bind(always, name).get() == gambol.bind(once, name).get(), name
        assert motions[1].done


def test_the_numbers_that_the_game_has_not_written_go_on_as_they_were():
    (entity, transform), (twin, undisturbed) = placed(), placed()
    for each in entity, twin:
        gambol.spring(each, "position", (10, 10, 0))
    tick(0.05)
    transform.position.x = 100
    gambol.spring(entity, "position", (100, 10, 0))
    tick(0.05)
    assert transform.position.y == approx(undisturbed.position.y) and transform.position.x > 100


@pytest.mark.parametrize("goal", [turned(40), (0, 40, 0)])
def test_a_spring_starts_from_a_rotation_that_the_game_has_written(goal):
    for holder in placed()[1], box(rotation=glm.quat()):
        gambol.spring(holder, "rotation", goal)
        tick(0.05)
        holder.rotation = -turned(-30)
        gambol.spring(holder, "rotation", goal)
        tick(0.0001)
        assert angle_between(holder.rotation, turned(-30)) < 0.1
