import math
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.props import angle_between, box, placed, tick, turned

import gambol
from gambol import Color, Tween


@dataclass(slots=True)
class Light:
    intensity: float = 1.0
    color: Color = Color(255, 255, 255)  # noqa: RUF009


def test_a_tween_lands_exactly_and_completes_once_on_the_sixtieth_tick():
    thing, calls = box(x=0), []
    tween = Tween.to(thing, "x", 0.7, 1, "ElasticOut", lambda: calls.append(thing.x))
    for _ in range(59):
        tick(1 / 60)
    assert not tween.done and not calls
    tick(1 / 60)
    assert tween.done and not tween.cancelled
    tick(1)
    assert calls == [0.7]


def test_time_left_over_goes_to_the_next_link():
    thing, calls = box(x=0), []
    tween = Tween.to(thing, "x", 10, 1, on_complete=lambda: calls.append(1))
    assert tween.then(20, 1, on_complete=lambda: calls.append(2)) is tween
    tick(1.5)
    assert (thing.x, calls, tween.done) == (15, [1], False)
    tick(9)
    assert (thing.x, calls, tween.done) == (20, [1, 2], True)


def test_a_completed_tween_goes_on_when_given_another_link():
    thing = box(x=0)
    tween = Tween.to(thing, "x", 1, 1, on_complete=lambda: tween.then(3, 1))
    tick(1)
    tick(0.5)
    assert thing.x == 2 and not tween.done


@pytest.mark.parametrize(("time", "x", "done"), [(0.4, 3, False), (1, 8, False), (2.25, 5.5, False), (2.5, 3, True)])
def test_delay_repeat_and_yoyo(time, x, done):
    thing = box(x=0)
    tween = Tween.to(thing, "x", 13, 1, delay=0.5, repeat=1, yoyo=True)
    thing.x = 3  # it starts from the value that the delay's end finds
    tick(time)
    assert (thing.x, tween.done) == (approx(x), done)


@pytest.mark.parametrize("forever", [-1, math.inf])
def test_an_endless_tween_keeps_its_rate_for_thirty_days(forever):
    thing = box(x=0)
    tween = Tween.to(thing, "x", 1, 0.5, repeat=forever)
    tick(30 * 86400)
    tick(0.125, 100)
    assert thing.x == approx(0.25, abs=1e-9) and not tween.done


def test_pause_resume_speed_and_time_scale(runtime):
    a, b = box(x=0), box(x=0)
    tween = Tween.to(a, "x", 8, 8)
    Tween.to(b, "x", 8, 8, unscaled=True)
    tween.pause()
    a.x = -1
    tick(1)
    assert a.x == -1 and tween.paused
    tween.resume()
    tween.speed, runtime.time_scale = 4, 0.5
    tick(1)
    assert (a.x, b.x) == (2, 2)


def test_a_tween_of_no_length_lands_on_the_next_tick():
    thing = box(x=0)
    tween = Tween.to(thing, "x", 5, 0)
    tick(0)
    assert thing.x == 5 and tween.done


def test_euler_degrees_turn_by_angle_and_quaternions_the_short_way():
    (spinner, spun), (turner, turn) = placed(), placed(rotation=(0, 170, 0))
    Tween.to(spinner, "Rotation", (0, 360, 0), 1).then((0, 720, 0), 1)
    Tween.to(turner, "rotation", turned(-170), 2.5)
    thing = box(facing=glm.quat())
    Tween.to(thing, "facing", (0, 360, 0), 1)
    tick(0.25)
    assert angle_between(thing.facing, turned(90)) < 1e-3
    tick(1)
    assert spun.euler.y == 450 and angle_between(spun.rotation, turned(90)) < 1e-3
    assert angle_between(turn.rotation, turned(180)) < 1e-3


def test_elements_of_a_transform_move_apart():
    entity, transform = placed(rotation=turned(30), position=(0, 0, 7))
    tweens = [Tween.to(entity, name, 2, 1) for name in ("position[x]", "position.y", "euler.z", "scale")]
    tick(0.5)
    assert transform.position == (1, 1, 7) and transform.scale == (1.5, 1.5, 1.5)
    assert tuple(transform.euler) == approx((0, 30, 1))
    Tween.to(transform, "position", (0, 0, 0), 1)
    assert [tween.cancelled for tween in tweens] == [True, True, False, False]


@pytest.mark.parametrize(
    ("start", "goal", "half"),
    [
        (0, 5, 2.5),
        (np.float32(0), 5, np.float32(2.5)),
        ((0, 0), [3, 4], (1.5, 2.0)),
        ([0] * 6, range(6), [0, 0.5, 1, 1.5, 2, 2.5]),
        (glm.vec2(), (2, 4), glm.vec2(1, 2)),
        (glm.ivec2(), (2, 9.2), glm.ivec2(1, 5)),
        (np.zeros((2, 3), np.float32), np.full((2, 3), 2), np.ones((2, 3), np.float32)),
        (np.array([0, 1]), 4.2, np.array([2, 3])),
        (Color("#FF0000"), "#0000FF", Color(128, 0, 128)),
        ((0, 0, 0), Color(255, 0, 0), (128, 0, 0)),
        ("#000000", Color(255, 0, 0), "#800000"),
        (datetime(9000, 1, 1), datetime(9000, 1, 2, 0, 0, 0, 2), datetime(9000, 1, 1, 12, 0, 0, 1)),
        ("idle", "busy", "idle"),
        (True, False, True),
        (None, 5, None),
    ],
    ids=repr,
)
def test_a_written_value_keeps_the_type_found_there(start, goal, half):
    thing = {"value": start}
    Tween.to(thing, "value", goal, 1)
    tick(0.5)
    assert type(thing["value"]) is type(half) and np.array_equal(thing["value"], half)
    tick(0.5)
    assert not np.array_equal(thing["value"], half)


def test_a_datetime_keeps_its_zone():
    zone = timezone(timedelta(hours=2))
    thing = box(when=datetime(2030, 1, 1, 2, tzinfo=zone))
    Tween.to(thing, "when", datetime.fromisoformat("2030-01-01T02:00Z"), 1)
    tick(0.5)
    assert thing.when.isoformat() == "2030-01-01T03:00:00+02:00"


def test_an_overshoot_keeps_a_colour_in_range():
    light = Light(color=Color(0, 0, 0))
    Tween.to(light, "Color", (255, 0, 0), 1, "BackOut")
    tick(0.6)
    assert light.color == (255, 0, 0, 255)


def test_a_callable_easing_is_exact():
    thing, (entity, transform) = box(x=0), placed()
    Tween.to(thing, "x", 1, 1, math.sqrt)
    Tween.to(entity, "position.x", 1, 1, math.sqrt)
    tick(0.01)
    assert thing.x == approx(0.1, abs=1e-15) and transform.position.x == approx(0.1)


def test_a_tween_component_stays_when_done_and_is_cancelled_by_removal():
    calls, tween = [], Tween("position", (0, 2, 0), 1, on_complete=lambda: calls.append("first"))
    entity, transform = placed(tween)
    tick(1)
    assert esper.component_for_entity(entity, Tween).done and transform.position.y == 2
    second = Tween("position", (0, 4, 0), 1, on_complete=lambda: calls.append("second"))
    esper.add_component(entity, second)
    tick(0.5)
    esper.add_component(entity, Tween("scale", 3, 1))
    tick(0.5)
    esper.remove_component(entity, Tween)
    tick(1)
    assert (transform.position.y, transform.scale.y, calls, second.cancelled) == (3, 2, ["first"], True)


def test_a_call_after_adding_a_component_wins():
    component = Tween("position.x", 10, 1)
    entity, transform = placed(component)
    Tween.to(entity, "position.x", -10, 1)
    tick(1)
    assert transform.position.x == -10 and component.cancelled


def test_the_last_call_cancels_the_earlier_claimant_whole():
    thing, calls = box(x=0, y=0), []
    run = gambol.animate(thing, [gambol.Keyframe(0, {"x": 0, "y": 0}), gambol.Keyframe(1, {"x": 1, "y": 1})])
    tween = Tween.to(thing, "y", 5, 1, on_complete=lambda: calls.append(1))
    run.play()
    tick(0.5)
    motion = gambol.spring(thing, "X", 9)
    assert tween.cancelled and not run.playing
    Tween.to(thing, "x", 2, 1)
    tick(2)
    assert (thing.x, thing.y, calls, motion.done) == (2, 0.5, [], True)


@pytest.mark.parametrize("how", ["later", "now", "clear"])
def test_deleting_an_entity_stops_what_animates_it_and_nothing_else(how):
    light, loose, other = Light(), box(x=0), box(x=0)
    entity, transform = placed(light)
    for _ in range(10):
        placed(Light())
    tweens = [
        Tween.to(entity, "position.x", 1, 1),
        Tween.to(transform, "scale", 2, 1),
        Tween.to(light, "intensity", 0, 1),
        Tween.to(loose, "x", 1, 1, owner=entity, on_complete=pytest.fail),
    ]
    Tween.to(other, "x", 1, 1)
    tick(0.5)
    esper.clear_database() if how == "clear" else esper.delete_entity(entity, immediate=how == "now")
    _, successor = placed()
    assert tweens[0].done
    tick(1)
    assert all(tween.cancelled for tween in tweens)
    assert (transform.position.x, transform.scale.x, light.intensity, loose.x, other.x) == (0.5, 1.5, 0.5, 0.5, 1)
    assert successor.position.x == 0


def test_a_component_that_joins_an_entity_after_its_tween_began_dies_with_it():
    light = Light()
    Tween.to(light, "intensity", 0, 1)
    entity = esper.create_entity(light)
    tick(0.5)
    esper.delete_entity(entity)
    tick(0.5)
    assert light.intensity == 0.5


def test_cancel_animations_takes_a_target_or_one_property():
    light = Light()
    entity, _ = placed(light)
    x, y, glow = (Tween.to(entity, name, 5, 1) for name in ("position.x", "position.y", "intensity"))
    gambol.cancel_animations(entity, "position[x]")
    assert (x.done, y.done, glow.done) == (True, False, False)
    gambol.cancel_animations(light)
    assert (y.done, glow.done) == (False, True)
    gambol.cancel_animations(entity)
    assert y.done


def test_a_setter_that_raises_ends_its_own_animation_alone():
    class Fragile:
        x = property(lambda self: 0, lambda self, value: 1 / 0)

    sound = box(x=0)
    broken = Tween.to(Fragile(), "x", 1, 1, on_complete=pytest.fail)
    Tween.to(sound, "x", 1, 1)
    with pytest.raises(ZeroDivisionError):
        tick(0.5)
    tick(0.5)
    assert sound.x == 1 and broken.cancelled


def test_completions_come_in_time_order_and_may_cancel_each_other():
    calls = []
    late = Tween.to(box(x=0), "x", 1, 0.9, on_complete=lambda: calls.append("late"))
    Tween.to(box(x=0), "x", 1, 0.8, on_complete=lambda: calls.append("middle"))
    Tween.to(box(x=0), "x", 1, 0.2, on_complete=lambda: (calls.append("early"), late.cancel()))
    tick(1)
    assert calls == ["early", "middle"] and late.cancelled


def test_many_attribute_tweens_keep_their_own_targets_as_others_end():
    @dataclass
    class Point:
        x: float = 0
        y: float = 0

    points, goals = [Point() if n % 3 else {"x": 0, "y": 0} for n in range(50)], range(50)
    for point, goal in zip(points, goals, strict=True):
        Tween.to(point, "xy"[goal % 2], goal, 1 + goal % 7)
    tick(4, 8)
    for point, goal in zip(points, goals, strict=True):
        values = point if isinstance(point, dict) else vars(point)
        assert values == {"x": 0, "y": 0, "xy"[goal % 2]: approx(goal * min(4 / (1 + goal % 7), 1))}


def test_worlds_are_independent():
    thing = box(x=0)
    Tween.to(thing, "x", 1, 1)
    home = esper.current_world
    esper.switch_world("elsewhere")
    gambol.install()
    tick(0.5)
    esper.switch_world(home)
    tick(0.25)
    assert thing.x == 0.25


@dataclass(frozen=True)
class Fixed:
    x: float = 0


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Tween.to(Light(), "intensty", 1, 1), 'did you mean "intensity"'),
        (lambda: Tween.to(placed()[0], "positon", 1, 1), 'did you mean "position"'),
        (lambda: Tween.to(placed()[0], "position", (1, 2), 1), "3 finite numbers"),
        (lambda: Tween.to(placed()[0], "rotation", (0, 0, 0, 1), 1), "Euler degrees or a glm.quat"),
        (lambda: Tween.to(placed()[0], "position.w", 1, 1), "no element"),
        (lambda: Tween.to(Light(), "intensity", "bright", 1), "finite number"),
        (lambda: Tween.to(Light(), "intensity", math.nan, 1), "finite number"),
        (lambda: Tween.to(Light(math.inf), "intensity", 1, 1), "present value"),
        (lambda: Tween.to(Light(), "intensity", 1, -1), "duration"),
        (lambda: Tween.to(Light(), "intensity", 1, 1, "SineOutt"), 'did you mean "SineOut"'),
        (lambda: Tween.to(Light(), "intensity", 1, 1, lambda: 1), "an easing is"),
        (lambda: Tween.to(Light(), "intensity", 1, 1, on_complete=3), "on_complete"),
        (lambda: Tween.to(Light(), "intensity", 1, 1, repeat=-2), "repeat"),
        (lambda: Tween.to(Light(), "intensity", 1, 1).then("x", 1), "finite number"),
        (lambda: Tween.to(Light(), "intensity", "x", 1, delay=1), "finite number"),
        (lambda: Tween.to(Fixed(), "x", 1, 1), "read-only"),
        (lambda: Tween.to(placed()[0], "world_position", (1, 1, 1), 1), "read-only"),
        (lambda: Tween.to(99, "position", (1, 1, 1), 1), "does not exist"),
        (lambda: Tween.to(None, "x", 1, 1), "a target is"),
    ],
)
def test_a_mistake_fails_at_its_call_with_its_cause(call, cause):
    with pytest.raises(gambol.GambolError, match=cause):
        call()
    tick(5)


def test_a_refused_tween_cancels_nothing():
    thing = box(x=0)
    tween = Tween.to(thing, "x", 1, 1)
    with pytest.raises(gambol.ArgumentError):
        Tween.to(thing, "x", "far", 1)
    assert not tween.done
