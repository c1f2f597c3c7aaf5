import gc
import math
import weakref

import esper
import pytest
from pyglm import glm
from pytest import approx
from support.props import angle_between, box, placed, tick, turned

import gambol
from gambol import Keyframe, Spring, Values, animate


def started(target, *keyframes, **options):
    run = animate(target, keyframes, **options)
    run.play()
    return run


def integrated(x, velocity, goal, damping, period, seconds, steps=4000):
    """A spring by Runge-Kutta."""
    omega, h = math.tau / period, seconds / steps

    def slope(x, v):
        return v, omega * omega * (goal - x) - 2 * damping * omega * v

    for _ in range(steps):
        a = slope(x, velocity)
        b = slope(x + a[0] * h / 2, velocity + a[1] * h / 2)
        c = slope(x + b[0] * h / 2, velocity + b[1] * h / 2)
        d = slope(x + c[0] * h, velocity + c[1] * h)
        x, velocity = (now + h * (a[i] + 2 * b[i] + 2 * c[i] + d[i]) / 6 for i, now in enumerate((x, velocity)))
    return x, velocity


@pytest.mark.parametrize("steps", [1, 6, 97])
def test_the_worked_timeline(steps):
    panel, heard = box(rotation=5, alpha=0), []
    run = animate(
        panel,
        [
            Keyframe(2, {"alpha": 1}, easing="SineOut"),
            Keyframe(0, {"rotation": 0}, events={"Step": ("left", 3)}),
            Keyframe(1, {"rotation": 90}, easing=Spring(damping=0.3, period=0.4)),
        ],
    )
    run.bind("Step", lambda *args: heard.append(args))
    assert panel.rotation == 5
    run.play()
    assert (panel.rotation, heard) == (0, [])
    tick(0.1, steps)
    assert (panel.rotation, panel.alpha, heard) == (approx(68.317, abs=5e-4), 0, [(panel, "left", 3)])
    tick(1.9, steps)
    assert (panel.alpha, run.playing, run.time) == (1, True, approx(2))
    tick(1, steps)
    assert (panel.rotation, run.playing, run.time) == (90, False, 2)


def test_each_property_has_its_own_track_and_easings_arrive():
    thing = box(x=-1, y=-1, label="a")
    started(
        thing,
        Keyframe(1, {"x": 0, "y": 0, "label": "b"}, easing="BounceIn"),
        Keyframe(2, {"x": 8, "label": "c"}, easing="EaseIn"),
        Keyframe(3, {"y": 4}),
    )
    seen = [tuple(vars(thing).values())]
    for _ in range(2):
        tick(1.5 if len(seen) == 1 else 1)
        seen.append(tuple(vars(thing).values()))
    assert seen == [(0, 0, "b"), (2, 1, "b"), (8, 3, "c")]


def test_stop_freezes_and_play_resumes():
    thing = box(x=0)
    run = started(thing, Keyframe(0, {"x": 0}), Keyframe(4, {"x": 4}))
    tick(1)
    run.stop()
    thing.x = -5
    tick(1)
    assert (thing.x, run.time, run.playing) == (-5, 1, False)
    run.play()
    assert thing.x == 1
    run.speed = 2
    run.play()
    tick(1)
    assert thing.x == 3
    with pytest.raises(gambol.ArgumentError):
        run.speed = -1


def test_jump_clamps_fires_nothing_and_rearms():
    (entity, transform), heard = placed(), []
    run = started(
        entity, Keyframe(0, {"position.x": 0}), Keyframe(1, events={"Mid": ()}), Keyframe(2, {"position.x": 2})
    )
    run.bind("Mid", heard.append)
    run.speed = 0
    run.jump(9)
    tick(1)
    assert (transform.position.x, run.time, run.playing, heard) == (2, 2, True, [])
    run.stop()
    run.jump(0.5)
    assert transform.position.x == 2
    run.speed = 1
    run.play()
    assert transform.position.x == 0.5
    tick(1)
    assert heard == [entity]


def test_jump_restarts_a_spring_from_rest_and_parks_it_at_the_end():
    thing = box(x=0)
    run = started(thing, Keyframe(0, {"x": 0}), Keyframe(1, {"x": 90}, easing=Spring(0.3, 0.4)))
    run.jump(0.1)
    pose = thing.x
    tick(0.1)
    assert thing.x == approx(integrated(pose, 0, 90, 0.3, 0.4, 0.1)[0])
    run.jump(5)
    assert thing.x == 90


def test_a_loop_fires_on_each_pass_and_finishes_when_turned_off():
    thing, heard = box(x=0), []
    run = started(thing, Keyframe(0, {"x": 0}, events={"A": 1}), Keyframe(1, {"x": 1}, events={"B": 2}), loop=True)
    run.bind("A", lambda _, n: heard.append(n))
    handle = run.bind("B", lambda _, n: heard.append(n))
    tick(2.5)
    assert (heard, thing.x) == ([1, 2, 1, 2, 1], 0.5)
    handle.disconnect()
    run.loop = False
    tick(5)
    assert (len(heard), thing.x, run.playing) == (5, 1, False)


def test_a_plain_loop_finishes_its_pass_too():
    thing = box(x=0)
    run = started(thing, Keyframe(0, {"x": 0}), Keyframe(1, {"x": 1}), loop=True)
    tick(1e6 + 0.25)
    run.loop = False
    tick(0.5)
    assert (thing.x, run.playing) == (0.75, True)
    tick(0.5)
    assert (thing.x, run.playing) == (1, False)


def test_a_smooth_loop_travels_back_on_the_last_easing_while_time_holds():
    thing = box(x=0)
    run = started(thing, Keyframe(0, {"x": 0}), Keyframe(1, {"x": 8}, easing="EaseIn"), loop=True, smooth_loop=True)
    tick(1.125)
    assert (thing.x, run.time) == (6, 0)
    tick(0.625)
    assert (thing.x, run.time) == (2, 0.5)
    tick(0.6)
    run.jump(0.5)
    run.restage_time = 0
    tick(1)
    assert (thing.x, run.time) == (2, 0.5)


def test_a_spring_outlasts_the_restage_and_overshoots_the_start():
    thing, lowest = box(x=0), 0
    run = started(thing, Keyframe(0, {"x": 0}), Keyframe(1, {"x": 1}, Spring(0.3, 0.4)), loop=True, smooth_loop=True)
    tick(1)
    for _ in range(10):
        tick(0.05)
        lowest = min(lowest, thing.x)
    assert run.time == 0 and lowest < -0.2
    tick(2.5)
    assert run.time > 0


@pytest.mark.parametrize("damping", [0, 0.3, 1, 1.000001, 3])
def test_the_next_key_retargets_a_spring_with_its_velocity(damping):
    thing, easing = box(x=0), Spring(damping, 0.5)
    started(thing, Keyframe(0, {"x": 0}), Keyframe(0.1, {"x": 10}, easing), Keyframe(1, {"x": -5}, easing))
    tick(0.3)
    assert thing.x == approx(integrated(*integrated(0, 0, 10, damping, 0.5, 0.1), -5, damping, 0.5, 0.2)[0])


def test_a_springs_period_is_its_leg_by_default_and_an_eased_leg_goes_on_from_it():
    thing = box(x=0)
    started(thing, Keyframe(0, {"x": 0}), Keyframe(2, {"x": 10}, Spring()), Keyframe(3, {"x": 0}))
    tick(2.5)
    assert thing.x == approx(integrated(0, 0, 10, 1, 2, 2)[0] / 2)


def test_a_spring_alone_retargets_and_settles_exactly():
    thing = box(x=0)
    motion = gambol.spring(thing, "x", 90, damping=0.3, period=0.4)
    tick(0.1, 7)
    assert thing.x == approx(68.317, abs=5e-4)
    assert gambol.spring(thing, "x", 10, 0.3, 0.4) is motion
    tick(0.1)
    assert thing.x == approx(integrated(*integrated(0, 0, 90, 0.3, 0.4, 0.1), 10, 0.3, 0.4, 0.1)[0])
    for _ in range(30):
        gambol.spring(thing, "x", 10, 0.3, 0.4)
        tick(0.1)
    assert thing.x == 10 and motion.done


def test_a_spring_turns_the_short_way():
    entity, transform = placed(rotation=turned(170))
    gambol.spring(entity, "rotation", turned(-170))
    for _ in range(20):
        tick(0.05)
        assert angle_between(transform.rotation, turned(180)) < 10.001
    assert angle_between(transform.rotation, turned(-170)) < 1e-3


def test_springs_refuse_types_that_step():
    with pytest.raises(gambol.ArgumentError, match="step"):
        gambol.spring(box(mood="calm"), "mood", "angry")
    with pytest.raises(gambol.ArgumentError, match="step"):
        animate(box(on=True), [Keyframe(0, {"on": True}), Keyframe(1, {"on": False}, Spring())])


def test_the_runtime_owns_a_playing_timeline_and_destroy_lets_go():
    thing = box(x=0)
    frames = [Keyframe(0, {"x": 0}), Keyframe(1, {"x": 1}, events={"End": None})]
    run = weakref.ref(started(thing, *frames))

    def handler(_):
        pytest.fail("it was destroyed")

    run().bind("End", handler)
    handler = weakref.ref(handler)
    gc.collect()
    tick(0.5)
    kept = run()
    kept.destroy()
    kept.jump(0)
    kept.play()
    tick(1)
    gc.collect()
    assert thing.x == 0.5 and handler() is None
    del kept
    assert run() is None


def test_every_write_goes_through_values():
    values, seen = Values(charge=0, status="empty"), []
    values.derive("percent", lambda v: v.charge * 100)
    values.derive("label", lambda percent, status: f"{percent:.0f} {status}")
    values.watch("label", seen.append)
    run = started(values, Keyframe(0, {"Charge": 0}), Keyframe(1, {"charge": 1, "status": "full"}, events={"E": ()}))
    run.bind("E", seen.append)
    tick(1, 2)
    assert seen == ["50 empty", "100 empty", "100 full", values]
    with pytest.raises(gambol.ArgumentError, match="read-only"):
        gambol.Tween.to(values, "percent", 1, 1)
    with pytest.raises(gambol.UnknownNameError, match='did you mean "charge"'):
        values.charg = 1


def test_an_element_of_an_observed_vector_is_observed():
    values, seen = Values(place=glm.vec2()), []
    values.watch("place", seen.append)
    gambol.Tween.to(values, "place.y", 2, 1)
    tick(1, 2)
    assert seen == [(0, 1), (0, 2)]


def test_wrong_names_fail_when_they_are_given():
    with pytest.raises(gambol.UnknownNameError, match='did you mean "alpha"'):
        animate(box(alpha=0), [Keyframe(0, {"alhpa": 1})])
    with pytest.raises(gambol.UnknownNameError, match='did you mean "Step"'):
        animate(box(), [Keyframe(0, events={"Step": ()})]).bind("Stepp", print)
    with pytest.raises(gambol.UnknownNameError, match="easing"):
        Keyframe(0, {}, easing="Wobbly")


def test_a_handler_that_deletes_the_entity_silences_later_events():
    (entity, _), heard = placed(), []
    run = started(entity, Keyframe(1, events={"Hit": ()}), loop=True)
    run.bind("Hit", lambda target: (heard.append(target), esper.delete_entity(target)))
    tick(5)
    run.play()
    assert heard == [entity] and not run.playing


@pytest.mark.parametrize("length", [0, 1e-5])
def test_a_tiny_loop_cannot_hang_a_tick(length, monkeypatch):
    monkeypatch.setattr(gambol.limits, "events_per_tick", 50)
    heard = []
    run = started(box(x=0), Keyframe(length, {"x": 1}, events={"E": ()}), loop=True)
    run.bind("E", heard.append)
    tick(1e9)
    assert 1 <= len(heard) <= 50 and run.playing
