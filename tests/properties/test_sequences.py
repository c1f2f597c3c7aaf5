import gc
import json
import weakref

import esper
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.profiling import calls_made_by
from support.props import box, placed, tick

import gambol
from gambol import Keyframe, Sequence, Spring, Tween
from gambol.testing import fresh_world


def toast(panel, close):
    return (
        Sequence().to(panel, "alpha", 1, 0.3).also(panel, "y", 40, 0.3).wait(2).to(panel, "alpha", 0, 0.3).call(close)
    )


def test_time_left_over_carries_into_the_next_step():
    panel, heard = box(alpha=0, y=0), []
    sequence = toast(panel, lambda: heard.append(panel.alpha))
    tick(2.45)
    assert (panel.alpha, panel.y, heard, sequence.done) == (approx(0.5), 40, [], False)
    tick(0.15)
    assert (heard, sequence.done, sequence.cancelled) == ([0], True, False)


def test_the_first_step_claims_and_reads_at_once_and_a_later_one_when_it_begins():
    thing = box(x=0, y=0)
    first, second = Tween.to(thing, "x", -9, 9), Tween.to(thing, "y", 8, 8)
    Sequence().to(thing, "x", 2, 2).to(thing, "y", 0, 2)
    assert (first.cancelled, second.done) == (True, False)
    thing.x = 100
    tick(1)
    assert (thing.x, thing.y, second.done) == (1, 1, False)
    tick(2)
    assert (thing.x, thing.y, second.cancelled) == (2, 1, True)


@pytest.mark.parametrize(("first", "second"), [(1, 2), (2, 1)])
def test_the_next_step_waits_for_both(first, second):
    thing = box(x=0, y=0, z=0)
    Sequence().to(thing, "x", 1, first).also(thing, "y", 1, second).to(thing, "z", 1, 1)
    tick(2.5)
    assert vars(thing) == {"x": 1, "y": 1, "z": 0.5}


def test_also_runs_beside_a_wait_after_a_call_or_as_the_first_step():
    thing = box(a=0, b=0, c=0)
    Sequence().also(thing, "a", 1, 1).wait(2).also(thing, "b", 1, 1).call(list).also(thing, "c", 1, 1)
    tick(1.5)
    assert vars(thing) == {"a": 1, "b": 0.5, "c": 0}
    tick(2)
    assert vars(thing) == {"a": 1, "b": 1, "c": 0.5}


def test_steps_take_the_options_of_a_tween(runtime):
    thing, heard = box(x=5, y=1, z=0), []
    sequence = Sequence().wait(1).to(thing, "x", 10, 1, "Linear", lambda: heard.append("x"), start=0, delay=1)
    sequence.to(thing, "y", 4, 1, relative=True, integer=True, repeat=2, yoyo=True, speed=2)
    sequence.to(thing, "z", 1, 1, unscaled=True, clock=(clock := gambol.Clock()))
    tick(0.5)
    assert thing.x == 5
    tick(1)
    assert thing.x == 0
    tick(2.125)
    assert (thing.x, repr(thing.y), heard) == (10, "4", ["x"])
    clock.speed = 0.5
    tick(0.875)
    runtime.time_scale = 0
    tick(1)
    assert (thing.y, thing.z) == (5, 0.5)


def test_a_call_comes_at_the_ticks_end_and_before_the_next_step_reads_its_start():
    thing = box(x=0)
    Sequence().call(lambda: setattr(thing, "x", 10)).to(thing, "x", 20, 1, on_complete=lambda: vars(thing).update(x=0))
    assert thing.x == 0
    tick(0.5)
    assert thing.x == 15


def test_what_a_call_starts_gets_the_rest_of_the_tick_so_a_loop_does_not_drift():
    thing, blinks = box(x=0), []

    def blink():
        blinks.append(len(blinks))
        Sequence().to(thing, "x", 1, 0.1, start=0).call(blink)

    blink()
    tick(10.05, 7)
    assert (len(blinks), thing.x) == (101, approx(0.5))


def test_a_loop_in_which_no_time_passes_goes_on_in_the_next_tick():
    calls = []

    def again():
        calls.append(1)
        Sequence().call(again)

    again()
    tick(1)
    first = len(calls)
    tick(1)
    assert 1 < first < len(calls) < 1000


@pytest.mark.parametrize("steps", [1, 8])
def test_a_call_may_pause_or_cancel_its_sequence(steps):
    thing = box(x=0)
    sequence = Sequence().wait(1)
    sequence.call(sequence.pause).to(thing, "x", 1, 1).call(sequence.cancel).to(thing, "x", 9, 1)
    rival = Tween.to(thing, "x", 0, 99)
    tick(4, steps)
    assert (thing.x, rival.done, sequence.paused) == (0, False, True)
    sequence.resume()
    tick(4, steps)
    assert (thing.x, sequence.cancelled) == (1, True)


def test_a_call_that_raises_is_reported_and_the_sequence_goes_on():
    Sequence().call(lambda: 1 / 0).to(thing := box(x=0), "x", 1, 1)
    with pytest.raises(ZeroDivisionError):
        tick(0.5)
    assert thing.x == 0.5


def test_a_step_that_cannot_begin_cancels_its_sequence_alone():
    thing, other = box(x=0, y=0), box(x=0)
    sequence = Sequence().to(thing, "x", 1, 1).to(thing, "y", 1, 1)
    Tween.to(other, "x", 2, 2)
    thing.y = "text"
    with pytest.raises(gambol.ArgumentError, match='"y" takes text'):
        tick(1.5)
    assert (sequence.cancelled, other.x) == (True, 1.5)


@pytest.mark.parametrize(
    ("add", "message"),
    [
        (lambda sequence, thing: sequence.to(thing, "alpah", 1, 1), 'did you mean "alpha"'),
        (lambda sequence, thing: sequence.to(thing, "alpha", "high", 1), "takes a finite number"),
        (lambda sequence, thing: sequence.also(thing, "y", 1, 1, "SineOt"), 'did you mean "SineOut"'),
        (lambda sequence, thing: sequence.also(thing, "alpha", 0, 1), "moved by the step before"),
        (lambda sequence, thing: sequence.wait(-1), "seconds must be"),
        (lambda sequence, thing: sequence.call(None), "must be a function"),
    ],
)
def test_a_wrong_step_is_refused_at_its_call_and_changes_nothing(add, message, runtime):
    sequence = Sequence().wait(1).to(thing := box(alpha=0, y=0), "alpha", 1, 1)
    checksum = runtime.checksum()
    with pytest.raises(gambol.GambolError, match=message):
        add(sequence, thing)
    assert runtime.checksum() == checksum


def test_a_later_claim_cancels_it_whole():
    panel, heard = box(alpha=0, y=0), []
    sequence = toast(panel, lambda: heard.append("closed"))
    tick(0.15)
    Tween.to(panel, "y", 20, 0)
    tick(9)
    assert (panel.alpha, sequence.cancelled, heard) == (approx(0.5), True, [])


@pytest.mark.parametrize(("name", "is_cancelled"), [(None, True), ("position", True), ("position.y", False)])
def test_cancel_animations_finds_it_by_the_steps_to_come(name, is_cancelled):
    entity, _ = placed()
    sequence = Sequence().to(entity, "position.y", 1, 1).wait(1).to(entity, "position.x", 1, 1)
    tick(1.5)
    gambol.cancel_animations(entity, name)
    assert sequence.cancelled == is_cancelled


def test_it_ends_with_its_owner_or_the_entity_of_a_step_to_come_but_not_of_one_that_is_over():
    (enemy, _), score, heard = placed(), box(x=0), []
    owned = Sequence(owner=enemy).wait(2).call(lambda: heard.append("owned"))
    waiting = Sequence().wait(2).call(lambda: heard.append("waiting")).to(enemy, "position.x", 1, 1)
    Sequence().to(enemy, "scale", 0, 1).call(lambda: esper.delete_entity(enemy)).to(score, "x", 1, 1)
    tick(3)
    assert (owned.cancelled, waiting.cancelled, score.x, heard) == (True, True, 1, [])


def test_a_step_added_to_a_completed_sequence_starts_it_again_but_not_a_cancelled_one():
    sequence, thing = Sequence(), box(x=0)
    tick(0.1)
    assert sequence.done
    assert not sequence.to(thing, "x", 1, 1).done
    tick(0.5)
    sequence.cancel()
    sequence.to(thing, "x", 9, 1).also(thing, "x", 9, 1)
    tick(2)
    assert (thing.x, sequence.cancelled) == (0.5, True)


def test_its_speed_may_change_in_a_wait_or_a_move():
    sequence = Sequence().wait(2).to(thing := box(x=0), "x", 8, 8)
    tick(1)
    sequence.speed = 2
    tick(1)
    sequence.speed = 0.5
    tick(2)
    assert thing.x == 2


@pytest.mark.parametrize("steps", [1, 3, 30])
def test_a_tween_that_ends_before_a_step_claims_its_property_completes(steps):
    thing, heard = box(x=0), []
    tween = Tween.to(thing, "x", 1, 0.5, on_complete=lambda: heard.append(1)).then(
        2, 0.5, "Linear", lambda: heard.append(2)
    )
    Sequence().wait(1.25).to(thing, "x", 0, 0.5)
    tick(1.5, steps)
    assert (thing.x, heard, tween.cancelled) == (approx(1), [1, 2], False)


SECONDS = st.integers(0, 12).map(lambda tenths: tenths / 10)
EASINGS = st.sampled_from(["Linear", "BackInOut", lambda t: t**3, Spring(0.5, 0.2)])
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "start": st.just(3),
        "relative": st.just(True),
        "delay": SECONDS,
        "repeat": st.just(1),
        "yoyo": st.just(True),
        "speed": st.just(2),
        "unscaled": st.just(True),
    },
)
MOVES = st.tuples(st.integers(-50, 50), SECONDS, EASINGS, OPTIONS, st.booleans())
STEPS = st.lists(
    st.tuples(st.sampled_from(["to", "also"]), st.sampled_from("xy"), MOVES)
    | st.tuples(st.sampled_from(["wait", "call"]), st.none(), SECONDS),
    max_size=8,
)
TICKS = st.lists(st.integers(0, 90).map(lambda n: n / 100), min_size=2, max_size=25)


def build(steps, target, heard, *, calls_back=True, **options):
    sequence, beside = Sequence(**options), set()
    for number, (kind, name, details) in enumerate(steps):

        def note(number=number):
            heard.append((id(steps), number))

        if kind in ("to", "also"):
            *move, options, has_callback = details
            kind = "to" if name in beside else kind
            beside = {name} | (beside if kind == "also" else set())
            getattr(sequence, kind)(target, name, *move, note if has_callback and calls_back else None, **options)
        else:
            beside = set()
            sequence.call(note) if kind == "call" and calls_back else sequence.wait(details)
    return sequence


def assert_any_step_size_gives_the_same(start, ticks):
    outcomes = []
    for each in ticks, [sum(ticks)]:
        with fresh_world():
            gambol.install().time_scale = 0.5
            heard = []
            read, handles = start(heard)
            for seconds in each:
                esper.process(seconds)
            outcomes.append((read(), heard, [(each.done, each.cancelled) for each in handles]))
    (values, *rest), (expected, *expected_rest) = outcomes
    assert values == approx(expected, abs=1e-5) and rest == expected_rest


@given(STEPS, STEPS, TICKS)
def test_sequences_do_not_depend_on_the_step_size(steps, others, ticks):
    def start(heard):
        thing, (_, transform), clock = box(x=1, y=2), placed(), gambol.Clock()
        clock.speed = 3
        handles = [build(steps, thing, heard, speed=2), build(others, transform.position, heard, clock=clock)]
        return lambda: [thing.x, thing.y, *transform.position], handles

    assert_any_step_size_gives_the_same(start, ticks)


@given(STEPS, STEPS, st.sampled_from(["tween", "spring", "timeline"]), TICKS)
def test_nor_do_sequences_that_take_properties_from_others(steps, others, rival, ticks):
    def start(heard):
        thing = box(x=1, y=2)
        if rival == "tween":
            first = Tween.to(thing, "y", 9, 0.73, repeat=1).then(5, 0.73, on_complete=lambda: heard.append("rival"))
        elif rival == "spring":
            first = gambol.spring(thing, "y", 9, 0.3, 0.5)
        else:
            first = gambol.animate(thing, [Keyframe(0, {"y": 0}), Keyframe(0.73, {"y": 9})], loop=True)
            first.play()
        handles = [
            build([("wait", None, 0.13), *each], thing, heard, calls_back=False, speed=2) for each in (steps, others)
        ]
        return lambda: [thing.x, thing.y], [first, *handles]

    assert_any_step_size_gives_the_same(start, ticks)


@given(STEPS, TICKS, st.integers(0, 10))
def test_a_sequence_rewinds_to_any_tick(steps, ticks, first):
    with fresh_world():
        runtime, thing, heard = gambol.install(), box(x=1, y=2), []
        sequence = build(steps, thing, heard)

        def play(some):
            heard.clear()
            seen = [(dict(vars(thing)), sequence.done, runtime.checksum())]
            for seconds in some:
                esper.process(seconds)
                seen.append((dict(vars(thing)), sequence.done, runtime.checksum(), [*heard]))
            return seen

        play(ticks[:first])
        snapshot = runtime.snapshot()
        expected = play(ticks[first:])
        sequence.to(thing, "x", 7, 1).pause()
        runtime.restore(snapshot)
        assert play(ticks[first:]) == expected


@given(STEPS, TICKS, st.integers(0, 10), st.booleans())
def test_a_sequence_is_saved_at_any_tick_and_keeps_its_calls_if_it_is_made_again(steps, ticks, first, is_made_again):
    def play(runtime, transform, heard):
        heard.clear()
        for seconds in ticks[first:]:
            yield tuple(transform.position), runtime.checksum(), [*heard] if is_made_again else []
            esper.process(seconds)

    steps = [("to", "x", (1, 0.2, "Linear", {}, False)), *steps]
    steps = [(kind, name, (*each[:2], "Smooth", *each[3:]) if name else each) for kind, name, each in steps]
    with fresh_world():
        runtime, (_, transform), heard = gambol.install(), placed(), []
        sequence = build(steps, transform.position, heard)
        for seconds in ticks[:first]:
            esper.process(seconds)
        state, was_done = json.loads(json.dumps(runtime.save())), sequence.done
        expected = [*play(runtime, transform, heard)]
    with fresh_world():
        runtime, (_, transform) = gambol.install(), placed()
        again = build(steps, transform.position, heard) if is_made_again else None
        loaded = runtime.load(state)
        assert len(loaded) == (not was_done) and (again in loaded) == (is_made_again and not was_done)
        assert [*play(runtime, transform, heard)] == expected


def test_sequences_that_end_alike_get_their_own_calls_back(runtime):
    def start_level():
        enemies = [placed()[0] for _ in range(3)]
        for enemy in enemies:
            Sequence().to(enemy, "scale", 0, enemy).wait(1.5).call(lambda enemy=enemy: heard.append(enemy))

    heard = []
    start_level()
    tick(3.25)
    state = runtime.save()
    with fresh_world():
        runtime = gambol.install()
        start_level()
        runtime.load(state)
        tick(0.5)
    assert heard == [1, 2]


def test_of_two_timers_that_end_alike_the_saved_one_keeps_its_own_call(runtime):
    def start_timers():
        gambol.Sequence().wait(2).call(lambda: heard.append("hint"))
        gambol.Sequence().wait(5).call(lambda: heard.append("first")).wait(2).call(lambda: heard.append("second"))

    heard = []
    start_timers()
    esper.process(6)
    state = json.loads(json.dumps(runtime.save()))
    with fresh_world():
        runtime = gambol.install()
        start_timers()
        runtime.load(state)
        esper.process(3)
    assert heard == ["hint", "first", "second"]


def test_a_sequence_that_extends_itself_goes_on_doing_so_after_a_load(runtime):
    def start_patrol():
        def add_lap():
            laps.append(len(laps))
            sequence.wait(1).call(add_lap)

        sequence = gambol.Sequence().wait(1).call(add_lap)

    laps = []
    start_patrol()
    esper.process(2.5)
    state = json.loads(json.dumps(runtime.save()))
    with fresh_world():
        runtime = gambol.install()
        start_patrol()
        runtime.load(state)
        esper.process(2)
    assert laps == [0, 1, 2, 3]


def test_a_timer_that_was_over_in_a_save_does_not_call_again(runtime):
    heard = []
    Sequence().wait(1).call(lambda: heard.append("boss"))
    tick(2)
    state, checksum = runtime.save(), runtime.checksum()
    with fresh_world() as other:
        again = Sequence().wait(1).call(lambda: heard.append("boss"))
        other.load(state)
        assert again.cancelled and other.checksum() == checksum
        tick(2)
    assert heard == ["boss"]


def test_a_load_leaves_a_menus_timer_and_the_one_that_is_loading(runtime):
    heard, state = [], runtime.save()
    Sequence().wait(1).call(lambda: runtime.load(state)).wait(1).call(lambda: heard.append("loader"))
    Sequence(unscaled=True).wait(3).call(lambda: heard.append("menu"))
    Sequence().wait(4).call(lambda: heard.append("bomb"))
    tick(5, 10)
    assert heard == ["loader", "menu"]


@pytest.mark.parametrize("ticks", [1, 20])
def test_steps_of_no_length_take_no_time_while_time_stands_still(runtime, ticks):
    panel, heard = box(x=0, y=0), []
    runtime.time_scale = 0
    Sequence(unscaled=True).wait(0.5).call(lambda: heard.append("later"))
    Sequence().to(panel, "y", 1, 0).call(lambda: heard.append("at once")).to(panel, "x", 2, 2, unscaled=True)
    tick(1, ticks)
    assert (panel.x, panel.y, heard) == (approx(1), 1, ["at once", "later"])


def test_a_save_names_what_it_cannot_hold_in_one_warning(runtime, caplog):
    entity, _ = placed()
    Sequence().to(entity, "scale", 2, 1).call(print)
    Sequence().wait(1).to(box(x=0), "x", 1, 1)
    Sequence(unscaled=True).wait(1).to(box(y=0), "y", 1, 1)
    state = runtime.save()
    (record,) = caplog.records
    assert "the calls of a sequence that began with a tween of 'scale' on entity 1" in record.message
    assert "a sequence with a tween of 'x' on a SimpleNamespace" in record.message
    assert "'y'" not in record.message and len(state["animations"]) == 1


@pytest.mark.parametrize("change", [{"seconds": 3}, {"goal": 3}, {"name": "y"}, {"ticks": 0.5}])
def test_the_checksum_covers_the_steps_to_come_and_the_time_waited(change):
    def checksum(seconds=2, goal=2, name="x", ticks=0.25):
        with fresh_world():
            runtime = gambol.install()
            Sequence().wait(1).wait(seconds).to(box(x=0, y=0), name, goal, 1)
            tick(ticks)
            return runtime.checksum()

    assert checksum() == checksum() != checksum(**change)


def test_a_tick_makes_as_many_calls_for_a_crowd_of_sequences_as_for_one():
    def calls_with(count):
        for _ in range(count):
            Sequence().wait(99).call(print)
            Sequence().to(placed()[0], "scale", 2, 99)
        tick(0.1, 2)
        return calls_made_by(lambda: tick(0.1))

    assert calls_with(1) == calls_with(40)


@pytest.mark.parametrize(("method", "has_begun"), [("to", True), ("also", True), ("also", False)])
def test_adding_a_move_makes_about_as_many_calls_however_many_there_are(method, has_begun):
    sequence = Sequence() if has_begun else Sequence().call(list)
    add = getattr(sequence, method)

    def calls_after(count):
        *entities, last = [placed()[0] for _ in range(count + 1)]
        for entity in entities:
            add(entity, "position.x", 1, 1)
        return calls_made_by(lambda: add(last, "position.x", 1, 1))

    few = calls_after(50)
    assert calls_after(500) < few + 100  # a pool may happen to grow


@pytest.mark.parametrize("count", [1, 50])
@pytest.mark.parametrize("immediate", [False, True])
def test_a_move_added_after_one_of_its_entities_is_deleted_claims_and_writes_nothing(count, immediate):
    sequence, thing = Sequence(), box(x=0)
    entities = [placed()[0] for _ in range(count)]
    for entity in entities:
        sequence.also(entity, "position.x", 1, 1)
    rival = Tween.to(thing, "x", 1, 1)
    esper.delete_entity(entities[0], immediate)
    sequence.also(thing, "x", 9, 1, start=5)
    assert (thing.x, rival.done, sequence.cancelled) == (0, False, True)


def test_a_move_that_was_rewound_can_be_added_again_but_no_other_twice(runtime):
    thing = box(x=0, y=0, z=0)
    sequence = Sequence().wait(1).to(thing, "x", 1, 1).also(thing, "y", 1, 1)
    snapshot = runtime.snapshot()
    sequence.also(thing, "z", 1, 1)
    checksum = runtime.checksum()
    runtime.restore(snapshot)
    with pytest.raises(gambol.ArgumentError, match="moved by the step before"):
        sequence.also(thing, "y", 1, 1)
    sequence.also(thing, "z", 1, 1)
    assert runtime.checksum() == checksum


class Thing:
    x = 0


def test_nothing_keeps_a_finished_or_cancelled_sequence_alive():
    things = [Thing(), Thing()]
    handles = [
        Sequence().to(thing, "x", 1, 1).wait(wait).to(thing, "x", 0, 1)
        for thing, wait in zip(things, (1, 1e9), strict=True)
    ]
    tick(4)
    handles[1].cancel()
    references = [*map(weakref.ref, things + handles)]
    del things, handles
    gc.collect()
    assert not any(each() for each in references)
