"""What every handle has in common, and the Clocks that they run on."""

import json
from dataclasses import dataclass, field

import esper
import pytest
from pytest import approx
from support.props import box, placed, tick

import gambol
from gambol import Clock, Keyframe, Tween
from gambol.testing import fresh_world


def tween(target, name="x", **options):
    return Tween.to(target, name, 8, 2, **options)


def spring(target, name="x", **options):
    return gambol.spring(target, name, 8, period=1, **options)


def timeline(target, name="x", **options):
    made = gambol.animate(target, [Keyframe(0, {name: 0}), Keyframe(2, {name: 8})], **options)
    made.play()
    return made


def sequence(target, name="x", **options):
    return gambol.Sequence(**options).wait(0.5).to(target, name, 8, 1).wait(0.25)


def coroutine(target, name="x", **options):
    async def count():
        for number in range(1, 9):
            await gambol.wait(0.25)
            setattr(target, name, number)

    return gambol.start(count(), **options)


SAVABLE = [tween, spring, timeline, sequence]
every_kind = pytest.mark.parametrize("make", [*SAVABLE, coroutine])
savable = pytest.mark.parametrize("make", SAVABLE)


def value_after(make, seconds):
    with fresh_world():
        gambol.install()
        make(thing := box(x=0))
        tick(seconds)
        return thing.x


@every_kind
def test_a_paused_handle_stands_still_and_goes_on_where_it_was(make):
    handle = make(thing := box(x=0))
    tick(0.25)
    handle.pause()
    tick(5)
    assert (thing.x, handle.paused, handle.done) == (value_after(make, 0.25), True, False)
    handle.resume()
    tick(0.75)
    assert thing.x == approx(value_after(make, 1)) != 0
    tick(2)
    assert (thing.x, handle.paused, handle.done, handle.cancelled) == (8, False, True, False)


@every_kind
def test_a_cancelled_handle_is_done_and_cannot_be_resumed(make):
    handle = make(thing := box(x=0))
    tick(0.25)
    handle.cancel()
    handle.resume()
    tick(5)
    assert (thing.x, handle.done, handle.cancelled) == (value_after(make, 0.25), True, True)


@every_kind
def test_a_clock_multiplies_the_speed_from_the_moment_that_it_changes(make, runtime):
    clock = Clock()
    handle = make(thing := box(x=0), clock=clock)
    bystander = make(other := box(x=0))
    tick(0.125)
    clock.speed = 0.5
    tick(0.25)
    runtime.time_scale = 2
    tick(0.75)
    assert (thing.x, other.x) == approx((value_after(make, 1), value_after(make, 1.875)))
    assert (handle.clock, bystander.clock) == (clock, None)


@every_kind
def test_a_paused_clock_holds_what_is_on_it_and_what_joins_it(make):
    clock = Clock()
    early = make(first := box(x=0), clock=clock)
    clock.paused = True
    make(second := box(x=0), clock=clock)
    first.x = 3
    tick(5)
    assert (first.x, second.x, early.paused, early.done) == (3, 0, False, False)
    early.pause()
    clock.paused = False
    tick(1)
    assert (first.x, second.x) == (3, approx(value_after(make, 1)))


@every_kind
def test_cancel_all_cancels_what_is_on_one_clock(make):
    clock = Clock()
    handles = [make(box(x=0), clock=each) for each in (clock, clock, Clock(), None)]
    handles[1].pause()
    clock.cancel_all()
    assert [each.cancelled for each in handles] == [True, True, False, False]
    make(thing := box(x=0), clock=clock)
    tick(3)
    assert thing.x == 8


@every_kind
def test_an_unscaled_handle_on_a_clock_runs_while_the_game_is_paused(make, runtime):
    runtime.time_scale = 0
    make(menu := box(x=0), clock=Clock(), unscaled=True)
    make(level := box(x=0), clock=Clock())
    tick(1)
    assert (menu.x, level.x) == (approx(value_after(make, 1)), 0)


@every_kind
def test_anything_else_is_refused_as_a_clock(make):
    with pytest.raises(gambol.ArgumentError, match=r"clock must be a gambol\.Clock"):
        make(box(x=0), clock="menu")


def test_cancel_all_reaches_a_timeline_on_a_clock_on_which_nothing_has_played(runtime):
    keys = [Keyframe(0, {"position.x": 0}), Keyframe(2, {"position.x": 8})]
    door = esper.create_entity(gambol.Transform(), clock := Clock())
    staged = gambol.animate(door, keys, clock=clock)
    state = runtime.save()
    clock.cancel_all()
    assert staged.cancelled
    with fresh_world() as other:
        esper.create_entity(gambol.Transform(), clock := Clock())
        (loaded,) = other.load(state)
        clock.cancel_all()
        assert loaded.cancelled


def test_cancel_all_cancels_the_rest_though_closing_a_coroutine_raises():
    async def careless():
        try:
            await gambol.wait(1)
        finally:
            raise KeyError("cleaning up")

    clock = Clock()
    handles = [gambol.start(careless(), clock=clock), coroutine(box(x=0), clock=clock), tween(box(x=0), clock=clock)]
    with pytest.raises(KeyError, match="cleaning up"):
        clock.cancel_all()
    assert all(each.cancelled for each in handles)


@pytest.mark.parametrize("name", ["time_scale", "pause"])
def test_a_setting_that_a_clock_lacks_is_refused(name):
    with pytest.raises(AttributeError, match=name):
        setattr(Clock(), name, 0)


def test_cancel_all_leaves_a_cutscene_that_is_over_as_it_is(runtime):
    hero = gambol.spawn(gambol.sample_model())
    scene = gambol.animate(hero, [Keyframe(0)], clock=(clock := Clock()))
    scene.add_clip(hero, "Wave", 0, duration=1)
    scene.play()
    tick(2)
    checksum = runtime.checksum()
    clock.cancel_all()
    assert (scene.done, runtime.checksum()) == (True, checksum)


def test_a_clocks_speed_can_be_tweened():
    clock, thing = Clock(), box(x=0)
    Tween.to(thing, "x", 100, 100, clock=clock)
    Tween.to(clock, "speed", 0, 1)
    tick(2, 200)
    assert (thing.x, clock.speed) == (approx(0.5, abs=0.01), 0)


def test_one_clock_serves_several_worlds():
    clock = Clock()
    tween(here := box(x=0), clock=clock)
    with fresh_world():
        gambol.install()
        there = tween(box(x=0), clock=clock)
        clock.paused = True
    tick(1)
    clock.cancel_all()
    assert (here.x, there.cancelled) == (0, True)


def test_a_timeline_is_done_at_its_end_or_when_cancelled_until_it_is_played_again():
    run = gambol.animate(thing := box(x=0), [Keyframe(0, {"x": 0}), Keyframe(2, {"x": 8})])
    assert not run.done
    run.play()
    run.pause()
    run.jump(1)
    assert (thing.x, run.playing) == (4, True)
    run.stop()
    assert (run.done, run.playing) == (False, False)
    run.play()
    tick(1)
    assert (run.done, run.cancelled) == (True, False)
    run.jump(0)
    run.play()
    assert not run.done
    tween(thing)
    assert run.cancelled


def test_a_spring_takes_the_clock_of_its_latest_call():
    clock = Clock()
    clock.paused = True
    motion = spring(thing := box(x=0))
    assert spring(thing, clock=clock) is motion
    tick(1)
    assert thing.x == 0


@savable
def test_a_clock_and_a_pause_rewind_and_count_in_the_checksum(make, runtime):
    clock = Clock()
    handle = make(thing := box(x=0), clock=clock)
    tick(0.25)
    snapshot, checksum = runtime.snapshot(), runtime.checksum()
    tick(0.75)
    expected = thing.x, runtime.checksum()
    for change in handle.pause, lambda: setattr(clock, "speed", 3), lambda: setattr(clock, "paused", True):
        runtime.restore(snapshot)
        change()
        assert runtime.checksum() != checksum
        tick(0.1)
        runtime.restore(snapshot)
        assert (clock.speed, clock.paused, handle.paused, runtime.checksum()) == (1, False, False, checksum)
        tick(0.75)
        assert (thing.x, runtime.checksum()) == expected


@dataclass
class Level:
    clock: Clock = field(default_factory=Clock)


@savable
@pytest.mark.parametrize("kept_in", ["a component", "an attribute", "an animation made again", "nothing"])
def test_a_clock_is_saved_and_loaded_into_the_games_own(make, kept_in, runtime, caplog):
    def start_level():
        level = Level()
        esper.create_entity(*{"a component": [level.clock], "an attribute": [level]}.get(kept_in, []))
        return level.clock, *placed()

    clock, entity, transform = start_level()
    make(entity, "position.x", clock=clock)
    make(entity, "position.y", clock=clock).pause()
    clock.speed = 0.5
    tick(0.5)
    clock.paused = True
    state, checksum = json.loads(json.dumps(runtime.save())), runtime.checksum()
    assert ("the clock of" in caplog.text) == (kept_in in ("an animation made again", "nothing"))
    with fresh_world():
        runtime = gambol.install()
        clock, entity, transform = start_level()
        if kept_in == "an animation made again":
            make(entity, "position.y", clock=clock)
        first, second = runtime.load(state)
        assert first.clock is second.clock and (first.clock is clock) == (kept_in != "nothing")
        assert (first.clock.paused, first.clock.speed, second.paused, runtime.checksum()) == (True, 0.5, True, checksum)
        first.clock.paused = False
        tick(1.5)
        assert tuple(transform.position) == approx((value_after(make, 1), 0, 0))


def test_a_clock_with_nothing_on_it_is_saved(runtime):
    esper.create_entity(level := Level())
    level.clock.speed = 0.25
    state = runtime.save()
    level.clock.speed = 1
    runtime.load(state)
    assert level.clock.speed == 0.25


@pytest.mark.parametrize("gone", ["entity", "component", "clock"])
def test_a_save_loads_though_what_held_an_idle_clock_is_gone(runtime, gone):
    menu = esper.create_entity(level := Level(), gambol.Properties())
    tick(0.5)
    state = runtime.save()
    tick(0.5)
    if gone == "entity":
        esper.delete_entity(menu, immediate=True)
    elif gone == "component":
        esper.remove_component(menu, Level)
    else:
        level.clock = None
    runtime.load(state)
    assert runtime.time == 0.5
