import asyncio
from functools import partial

import esper
import pytest
from pytest import approx
from support.characters import components, sliders
from support.profiling import calls_made_by
from support.props import box, placed, tick

import gambol
from gambol import Keyframe, Sequence, Tween, start, until, wait


def test_it_runs_at_once_as_far_as_its_first_await_and_then_on_game_time(runtime):
    heard = []

    async def intro():
        heard.append("started")
        await wait(1)
        heard.append("a second later")

    running = start(intro())
    runtime.time_scale = 0.5
    tick(1.9, 19)
    assert (heard, running.done) == (["started"], False)
    tick(0.1)
    assert (heard, running.done, running.cancelled) == (["started", "a second later"], True, False)


@pytest.mark.parametrize("steps", [1, 7, 270])
def test_it_awaits_each_kind_of_handle_and_time_left_over_carries(steps):
    thing, results = box(x=0, y=0, z=0), []

    async def pause(seconds):
        await wait(seconds)

    async def show():
        results.append(await Tween.to(thing, "x", 1, 1, on_complete=lambda: results.append("completed")))
        results.append(await Sequence().wait(0.5).to(thing, "x", 2, 0.5).call(list))
        run = gambol.animate(thing, [Keyframe(0, {"x": 2}), Keyframe(1, {"x": 3})])
        run.play()
        results.append(await run)
        results.append(await gambol.shake(thing, "x", 1, 0.25))
        await pause(0.25)
        results.append(await start(pause(0.5)))
        Tween.to(thing, "y", 1, 1)
        await Tween.to(thing, "z", 1, 1)

    start(show())
    tick(4.5, steps)
    assert results == ["completed", True, True, True, True, True]
    assert vars(thing) == approx({"x": 3, "y": 0.5, "z": 0.5})


def test_it_awaits_a_spring():
    thing, heard = box(x=0), []

    async def settle():
        await gambol.spring(thing, "x", 1)
        heard.append(thing.x)

    start(settle())
    tick(1, 60)
    assert heard == [1]


@pytest.mark.parametrize("is_cancelled", [False, True])
def test_it_awaits_a_one_shot(is_cancelled):
    animator = components(gambol.spawn(sliders(Go={0: 0, 1: 1})))[1]
    shot, results = animator.play_once("Go"), []

    async def attack():
        results.append(await shot)

    start(attack())
    tick(0.9)
    assert results == []
    if is_cancelled:
        shot.cancel()
    tick(0.1)
    assert results == [not is_cancelled]


@pytest.mark.parametrize("end", ["cancel", "claim", "delete", "restore"])
def test_awaiting_a_tween_that_is_cancelled_gives_false(end, runtime):
    (entity, _), results = placed(), []
    snapshot = runtime.snapshot()
    tween = Tween.to(entity, "scale", 2, 9)

    async def grow():
        results.append(await tween)
        results.append(await tween)

    start(grow())
    tick(1)
    {
        "cancel": tween.cancel,
        "claim": partial(Tween.to, entity, "scale", 3, 9),
        "delete": partial(esper.delete_entity, entity),
        "restore": partial(runtime.restore, snapshot),
    }[end]()
    assert results == []
    tick(0)
    assert results == [False, False]


def test_it_awaits_what_has_not_started_yet():
    run, heard = gambol.animate(box(x=0), [Keyframe(0, {"x": 0}), Keyframe(1, {"x": 1})]), []

    async def follow():
        placed(tween := Tween("scale", 2, 1))
        heard.append(await tween)
        heard.append(await run)

    start(follow())
    tick(3, 3)
    assert heard == [True]
    run.play()
    tick(1, 2)
    assert heard == [True, True]


def test_until_looks_once_a_tick_and_an_error_in_it_reaches_the_coroutine():
    door, heard = box(is_open=False), []

    async def enter():
        await until(lambda: heard.append("looked") or door.is_open)
        heard.append("entered")
        with pytest.raises(ZeroDivisionError):
            await until(lambda: 1 / 0)
        heard.append("caught")

    start(enter())
    tick(1, 2)
    door.is_open = True
    tick(1, 2)
    assert heard == ["looked"] * 3 + ["entered", "caught"]


@pytest.mark.parametrize("pause", [partial(wait, 0), partial(until, lambda: True)])
def test_a_wait_of_no_time_lasts_until_the_next_tick(pause, runtime):
    ticks = []

    async def each_tick():
        while True:
            await pause()
            ticks.append(runtime.ticks)

    start(each_tick())
    tick(1, 3)
    assert ticks == [1, 2, 3]


def test_a_loop_of_tweens_that_take_no_time_does_not_hang_the_tick():
    thing, laps = box(x=0), []

    async def patrol():
        while True:
            laps.append(await Tween.to(thing, "x", 1, 0))

    start(patrol())
    tick(1, 2)
    assert 2 <= len(laps) < 1000


def test_one_long_tick_resumes_a_loop_only_up_to_the_limit(caplog):
    laps = []

    async def count():
        while True:
            laps.append(await wait(0.001))

    gambol.limits.events_per_tick = 50
    start(count())
    tick(1e9)
    assert len(laps) == 51 and "events_per_tick" in caplog.text


@pytest.mark.parametrize("steps", [1, 12])
def test_coroutines_and_callbacks_take_turns_in_time_order(steps):
    heard = []

    async def beat(name, seconds):
        while True:
            await wait(seconds)
            heard.append(name)

    start(beat("slow", 0.5))
    start(beat("fast", 0.25))
    Tween.to(box(x=0), "x", 1, 0.6, on_complete=lambda: heard.append("tween"))
    tick(1, steps)
    assert heard == ["fast", "slow", "fast", "tween", "fast", "slow", "fast"]


async def guarded(heard, pause):
    try:
        await pause()
        heard.append("resumed")
    finally:
        heard.append("closed")


@pytest.mark.parametrize("pause", [partial(wait, 1), partial(wait, 1e9), partial(until, lambda: True)])
@pytest.mark.parametrize("immediate", [False, True])
def test_it_is_closed_when_its_owner_dies(pause, immediate):
    owner, heard = esper.create_entity(), []
    running = start(guarded(heard, pause), owner)
    esper.delete_entity(owner, immediate)
    tick(2)
    assert (heard, running.cancelled) == (["closed"], True)


def test_cancelling_closes_it_at_once_and_leaves_what_it_has_started():
    thing, heard = box(x=0), []
    start(guarded(heard, lambda: Tween.to(thing, "x", 1, 1))).cancel()
    assert heard == ["closed"]
    tick(1)
    assert (heard, thing.x) == (["closed"], 1)


def test_an_await_while_it_is_being_closed_is_refused_with_the_cause():
    heard = []

    async def linger():
        try:
            await wait(1)
        finally:
            await wait(1)
            heard.append("lingered")

    running = start(guarded(heard, linger))
    with pytest.raises(gambol.ArgumentError, match="cannot await"):
        running.cancel()
    tick(3)
    assert (heard, running.cancelled) == (["closed"], True)


def test_one_that_cancels_itself_is_closed_at_its_next_await():
    heard = []

    async def give_up():
        await wait(1)
        running.cancel()
        await guarded(heard, partial(wait, 0))

    running = start(give_up())
    tick(1)
    assert (heard, running.cancelled) == (["closed"], True)


def test_a_paused_one_goes_on_only_when_resumed_though_what_it_awaits_has_ended():
    heard = []
    running = start(guarded(heard, lambda: Tween.to(box(x=0), "x", 1, 1)))
    running.pause()
    tick(2, 2)
    assert heard == []
    running.resume()
    tick(0)
    assert heard == ["resumed", "closed"]


def test_an_error_ends_that_coroutine_alone_and_is_raised_when_the_tick_is_over():
    heard = []

    async def fail(seconds):
        if seconds:
            await wait(seconds)
        raise KeyError

    with pytest.raises(KeyError):
        start(fail(0))
    failing = start(fail(1))
    start(guarded(heard, partial(wait, 1)))
    with pytest.raises(KeyError):
        tick(1)
    assert (heard, failing.cancelled) == (["resumed", "closed"], True)


def test_what_is_no_new_coroutine_or_awaits_asyncio_is_refused():
    def generator():
        yield 1

    async def sleepy():
        await asyncio.sleep(0)

    for wrong in sleepy, generator(), None:
        with pytest.raises(gambol.ArgumentError, match="what calling an async def returns"):
            start(wrong)
    with pytest.raises(gambol.ArgumentError, match="without asyncio"):
        start(sleepy())
    start(twice := wait(1))
    with pytest.raises(gambol.ArgumentError, match="started already"):
        start(twice)


def test_no_snapshot_checksum_or_save_holds_a_coroutine(runtime, caplog):
    heard, idle = [], runtime.checksum()
    snapshot = runtime.snapshot()
    start(guarded(heard, partial(wait, 2)))
    assert runtime.checksum() == idle
    state = runtime.save()
    assert "the coroutine guarded" in caplog.text
    tick(1)
    runtime.restore(snapshot)
    tick(0.5)
    runtime.load(state)
    assert heard == []
    tick(0.5)
    assert heard == ["resumed", "closed"]


def test_a_restore_in_an_earlier_callback_does_not_lose_its_turn(runtime):
    heard, snapshot = [], runtime.snapshot()
    Tween.to(box(x=0), "x", 1, 0.5, on_complete=lambda: runtime.restore(snapshot))
    start(guarded(heard, partial(wait, 0.75)))
    tick(1)
    tick(0)
    assert heard == ["resumed", "closed"]


def test_a_tick_makes_as_many_calls_for_a_crowd_of_waiting_coroutines_as_for_one():
    def calls_with(count):
        for _ in range(count):
            start(guarded([], partial(wait, 99)), esper.create_entity())
            start(guarded([], lambda: Sequence().wait(99)))
        tick(0.1, 2)
        return calls_made_by(lambda: tick(0.1))

    assert calls_with(1) == calls_with(40)


class Intro:
    def __init__(self):
        self.heard = []

    async def on_start(self, entity):
        self.heard.append(entity)
        await guarded(self.heard, partial(wait, 1))


def test_a_scripts_on_start_may_be_a_coroutine():
    entity = esper.create_entity(gambol.Scripts(intro := Intro()))
    tick(0.75)
    assert intro.heard == [entity]
    tick(0.25)
    assert intro.heard == [entity, "resumed", "closed"]


@pytest.mark.parametrize("gone", ["entity", "component", "script"])
def test_it_is_closed_when_its_script_is_gone(gone):
    entity = esper.create_entity(scripts := gambol.Scripts(intro := Intro(), other := Intro()))
    tick(0.5)
    {
        "entity": partial(esper.delete_entity, entity),
        "component": partial(esper.remove_component, entity, gambol.Scripts),
        "script": partial(setattr, scripts, "objects", [other]),
    }[gone]()
    tick(1)
    assert (intro.heard, "resumed" in other.heard) == ([entity, "closed"], gone == "script")


def test_a_restore_to_before_a_script_started_runs_its_coroutine_once(runtime):
    entity = esper.create_entity(gambol.Scripts(intro := Intro()))
    snapshot = runtime.snapshot()
    tick(0.5)
    runtime.restore(snapshot)
    tick(2, 4)
    assert intro.heard.count("resumed") == 1 and intro.heard.count(entity) == 2


def generator(*_):
    yield 1


async def asynchronous(*_):
    pass


async def asynchronous_generator(*_):
    yield 1


class Generating:
    def __call__(self, *_):
        yield 1


def takers():
    thing, animator = box(x=0), components(gambol.spawn(sliders(Go={0: 0, 1: 1})))[1]
    return [
        lambda function: Tween.to(thing, "x", 1, 1, on_complete=function),
        lambda function: Tween.to(thing, "x", 1, 1).then(2, 1, on_complete=function),
        lambda function: Tween.call(function, 0, 1, 1),
        lambda function: Sequence().call(function),
        lambda function: gambol.animate(thing, [Keyframe(1, events={"End": ()})]).bind("End", function),
        lambda function: gambol.Values(x=0).watch("x", function),
        lambda function: animator.on("Step", function),
        lambda function: animator.play_once("Go", on_end=function),
        until,
    ]


@pytest.mark.parametrize(
    "function", [generator, asynchronous, asynchronous_generator, partial(generator), Generating()]
)
def test_a_callback_whose_code_would_never_run_is_refused(function):
    for take in takers():
        with pytest.raises(gambol.ArgumentError, match=r"would never run.*gambol\.start"):
            take(function)


@pytest.mark.parametrize(
    "methods",
    [{"on_start": generator}, {"OnUpdate": generator}, {"on_update": asynchronous}, {"on_state_enter": generator}],
)
def test_so_is_such_a_method_of_a_script(methods):
    script = type("Intro", (), methods)()
    for take in gambol.Scripts, lambda script: setattr(gambol.Scripts(), "objects", [script]):
        with pytest.raises(gambol.ArgumentError, match=f"Intro.{next(iter(methods))} is a.*would never run"):
            take(script)


@pytest.mark.parametrize("function", [generator, asynchronous])
def test_a_callback_that_only_returns_one_is_reported_by_the_tick(function):
    animator = components(entity := gambol.spawn(sliders(Go={0: 0, 1: 1}), clip="Go"))[1]
    animator.add_event("Go", 0.1, "OnStep")
    esper.add_component(entity, gambol.Scripts(box(on_step=function)))
    Tween.to(box(x=0), "x", 1, 0.1, on_complete=lambda: function())
    Sequence().call(lambda: function())
    with pytest.raises(ExceptionGroup) as caught:
        tick(0.2)
    assert ["ran none of it" in str(each) for each in caught.value.exceptions] == [True] * 3


@pytest.mark.parametrize("is_put_back_first", [False, True])
def test_undoing_a_death_restarts_an_async_script_or_warns_that_it_cannot(runtime, caplog, is_put_back_first):
    class Firefly:
        flashes = 0

        async def on_start(self):
            while True:
                await gambol.wait(0.1)
                self.flashes += 1

    entity = esper.create_entity(gambol.Transform(), scripts := gambol.Scripts(firefly := Firefly()))
    tick(0.05)
    snapshot = runtime.snapshot()
    esper.remove_component(entity, gambol.Scripts)
    tick(0.05)
    scripts.objects = scripts.objects
    assert not caplog.text
    steps = [lambda: runtime.restore(snapshot), lambda: esper.add_component(entity, scripts)]
    for step in reversed(steps) if is_put_back_first else steps:
        step()
    tick(1, 4)
    assert ("async on_start" in caplog.text) == is_put_back_first == (firefly.flashes == 0)
