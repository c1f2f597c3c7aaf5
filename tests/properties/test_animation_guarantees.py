"""What holds for every front end: any step size, any callback, rewinding, and no Python for each entity."""

import cProfile
import gc
import os
import pstats
import random
import subprocess
import sys
import weakref
from collections import Counter
from pathlib import Path

import esper
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.profiling import calls_made_by
from support.props import box, placed, playing, ramp, tick
from support.scenario import Scenario

import gambol
from gambol import Keyframe, Spring, Tween

EASINGS = st.sampled_from(["Linear", "Step", "BounceOut", "BackInOut", lambda t: t**3])
SPRINGS = st.builds(Spring, st.sampled_from([0.4, 1, 2]), st.sampled_from([None, 0.2]))
SECONDS = st.integers(1, 12).map(lambda tenths: tenths / 10)
STEPS = st.lists(st.integers(0, 90).map(lambda n: n / 100), min_size=2, max_size=25)
NUMBERS = st.integers(-50, 50)


def outcome(start, steps):
    esper.clear_database()
    entity = esper.create_entity()
    thing, heard = box(x=1, y=2), []
    start(thing, heard, entity)
    for step in steps:
        esper.process(step)
    esper.delete_entity(entity)
    return [thing.x, thing.y], heard


def assert_any_step_size_gives_the_same(start, steps):
    (values, heard), (expected, expected_heard) = outcome(start, steps), outcome(start, [sum(steps)])
    assert values == approx(expected, abs=1e-6) and heard == expected_heard


@given(
    st.lists(st.tuples(NUMBERS, SECONDS, EASINGS | SPRINGS), min_size=1, max_size=4),
    st.integers(0, 3),
    st.booleans(),
    STEPS,
)
def test_a_tween_does_not_depend_on_the_step_size(links, repeat, yoyo, steps):
    def start(thing, heard, owner):
        tween = Tween.to(thing, "x", *links[0], delay=0.1, repeat=repeat, yoyo=yoyo, owner=owner)
        for number, link in enumerate(links[1:]):
            tween.then(*link, on_complete=lambda number=number: heard.append(number))

    assert_any_step_size_gives_the_same(start, steps)


KEYS = st.lists(
    st.tuples(SECONDS | st.just(0), st.sampled_from("xy"), NUMBERS, EASINGS | SPRINGS), min_size=1, max_size=6
)


@given(KEYS, st.booleans(), st.booleans(), st.booleans(), STEPS)
def test_a_timeline_does_not_depend_on_the_step_size(keys, loop, smooth, eventful, steps):
    frames = [Keyframe(t, {name: value}, easing, {"E": t} if eventful else {}) for t, name, value, easing in keys]

    def start(thing, heard, owner):
        run = gambol.animate(thing, [*frames, Keyframe(0.1)], loop=loop, smooth_loop=smooth, owner=owner)
        if eventful:
            run.bind("E", lambda _, time: heard.append(time))
        run.play()

    assert_any_step_size_gives_the_same(start, steps)


PLAYERS = st.tuples(
    st.lists(st.tuples(SECONDS | st.just(0), st.sampled_from("xy"), NUMBERS, EASINGS), min_size=1, max_size=5),
    st.sampled_from(["clamp", "wrap", "mirror", "append"]),
    st.fixed_dictionaries({"loop": st.booleans(), "reverse": st.booleans(), "weight": st.sampled_from([0.3, 1, 2])}),
    st.integers(0, 5),
)


@given(st.lists(PLAYERS, min_size=1, max_size=2), STEPS)
def test_curve_players_do_not_depend_on_the_step_size(players, steps):
    def start(thing, heard, owner):
        for keys, wrap, options, count in players:
            curve = gambol.Curve(wrap=wrap)
            for time, name, value, easing in keys:
                curve.keyframe(time).value(name, value, easing)
            player = playing(curve, target=thing, **options)
            if count:
                player.step(count)

    on_the_keyframes_grid = [round(step, 1) for step in steps]
    assert_any_step_size_gives_the_same(start, steps)
    assert_any_step_size_gives_the_same(start, [*on_the_keyframes_grid, 0])


class Thing:
    x = y = 0


@given(st.integers(0, 10**6))
def test_callbacks_that_start_cancel_and_delete_leave_no_leak_and_no_double_completion(seed):
    rng, completions, tweens, handles = random.Random(seed), Counter(), {}, []
    things = [(esper.create_entity(thing), thing) for thing in (Thing() for _ in range(6))]

    def meddle(*_):
        entity, thing = rng.choice(things)
        name, roll = rng.choice("xy"), rng.random()
        if len(handles) > 120 or not esper.entity_exists(entity):
            return
        if roll < 0.6:
            number = len(handles)
            tweens[number] = Tween.to(thing, name, roll, rng.random(), on_complete=lambda: complete(number))
            handles.append(weakref.ref(tweens[number]))
        elif roll < 0.7:
            handles.append(weakref.ref(gambol.spring(entity, name, roll)))
        elif roll < 0.85:
            run = gambol.animate(entity, [Keyframe(0, {name: 0}), Keyframe(roll, {name: 1}, events={"E": ()})])
            run.bind("E", meddle)
            run.play()
            handles.append(weakref.ref(run))
        elif roll < 0.97:
            gambol.cancel_animations(entity, rng.choice([None, name]))
        else:
            esper.delete_entity(entity, immediate=rng.random() < 0.5)

    def complete(number):
        completions[number] += 1
        for _ in range(3):
            meddle()

    for _ in range(12):
        meddle()
    for _ in range(150):
        tick(rng.random())
    assert all(tween.done and completions[number] == (not tween.cancelled) for number, tween in tweens.items())
    handles += [weakref.ref(thing) for _, thing in things]
    tweens.clear()
    things.clear()
    esper.clear_database()
    tick(0)
    gc.collect(1)
    assert not any(handle() for handle in handles) or (gc.collect() and not any(handle() for handle in handles))


@pytest.mark.parametrize("seed", range(12))
def test_a_replay_from_a_snapshot_gives_the_same_bits(runtime, seed):
    scenario = Scenario(runtime)
    scenario.play(seed, 30)
    snapshot, handles, then = runtime.snapshot(), scenario.handles.copy(), scenario.observe()
    first = scenario.play(seed + 100, 30)
    later, handles_later, end = runtime.snapshot(), scenario.handles.copy(), scenario.observe()
    for _ in range(2):
        scenario.handles = handles.copy()
        runtime.restore(snapshot)
        assert scenario.observe() == then
        assert scenario.play(seed + 100, 30) == first
    runtime.restore(snapshot)
    runtime.restore(later)
    scenario.handles = handles_later
    assert scenario.observe() == end


def test_the_hash_seed_and_other_entities_change_nothing(runtime):
    program = "import gambol; from support.scenario import Scenario; print(Scenario(gambol.install()).play(1, 80))"
    folder = str(Path(__file__).parents[1])
    environment = os.environ | {"PYTHONHASHSEED": "7", "PYTHONPATH": os.pathsep.join([folder, *sys.path])}
    other = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, check=True)
    alone = Scenario(runtime).play(1, 80)
    assert other.stdout.strip() == str(alone)
    esper.switch_world("crowded")
    scenario = Scenario(gambol.install())
    for number in range(40):
        Tween.to(placed()[0], "scale", 2, number / 9)
        playing(ramp("x", (0, 0), (number / 9, 1)), target=box(x=0))
    assert [seen[1:] for seen in scenario.play(1, 80)] == [seen[1:] for seen in alone]


def test_restore_revives_what_ended_removes_what_began_and_fires_nothing(runtime):
    values, late, heard = gambol.Values(x=0), box(x=3), []
    ended = Tween.to(values, "x", 4, 1, on_complete=lambda: heard.append("done"))
    doomed = Tween.to(entity := placed()[0], "scale", 2, 9)
    tick(0.25)
    snapshot = runtime.snapshot()
    began = Tween.to(late, "x", 9, 5)
    esper.delete_entity(entity)
    tick(1)
    values.watch("x", heard.append)
    runtime.restore(snapshot)
    assert (values.x, late.x, heard) == (1, 3, ["done"])
    assert (ended.done, began.done, doomed.done) == (False, True, True)
    tick(1)
    assert (late.x, heard) == (3, ["done", 4, "done"])


def test_the_checksum_follows_animations_and_not_the_games_objects(runtime):
    thing, idle = box(x=0), runtime.checksum()
    Tween.to(thing, "x", 1, 1)
    started = runtime.checksum()
    thing.x = 5
    assert idle != started == runtime.checksum()
    tick(0.5)
    assert runtime.checksum() != started
    tick(0.5)
    assert runtime.checksum() == idle


def test_a_tick_makes_as_many_calls_for_a_crowd_as_for_one():
    def calls_with(count):
        for _ in range(count):
            entity, _ = placed(gambol.Identity(classes="all"))
            Tween.to(entity, "position.x", 1, 1, repeat=-1)
            Tween.to(Thing(), "x", 1, 99)
            gambol.spring(entity, "position.y", 1, period=99)
            gambol.animate(entity, [Keyframe(0, {"scale": 1}), Keyframe(1, {"scale": 2})], loop=True).play()
            playing(ramp("position.z", (0, 0), (1, 1)), target=entity, loop=True)
        tick(0.1, 2)
        with cProfile.Profile() as profile:
            tick(1.3)
        return pstats.Stats(profile).total_calls

    playing(ramp("euler", (0, (0, 0, 0)), (1, (0, 90, 0))), selector="Transform.all", loop=True)
    gc.collect()
    assert calls_with(1) == calls_with(40)


@pytest.mark.parametrize("selector", [".all", "Thing", "Thing.all[y='0']"])
def test_a_tick_in_which_entities_come_and_go_makes_as_many_calls_for_a_crowd_as_for_one(selector):
    def calls_with(count):
        for _ in range(count):
            Tween.to(placed(Thing(), gambol.Identity(classes="all"))[0], "position.x", 1, 99)
        leaving, _ = placed(Thing(), gambol.Identity(classes="all"))
        tick(0.1, 2)
        esper.delete_entity(leaving)
        placed(Thing(), gambol.Identity(classes="all"))
        return calls_made_by(lambda: tick(0.1))

    playing(ramp("scale", (0, 1), (1, 2)), selector=selector, loop=True)
    calls_with(1)
    assert calls_with(40) <= calls_with(0) + 20  # a roster may grow


class Tag:
    y = 0


@given(st.integers(0, 10**6), st.sampled_from([".a", "Thing", "#n", "#nThing", "#2", "Thing.a[y='1']", "[y='1']"]))
def test_a_players_matches_are_those_that_a_fresh_search_finds(seed, selector):
    esper.clear_database()
    rng, player = random.Random(seed), playing(ramp("mark", (0, 0), (99, 99)), selector=selector)
    makers = [Thing, Tag, lambda: gambol.Identity(rng.choice("nm"), rng.choice("ab"))]
    for _ in range(40):
        entity, roll = rng.choice([None, *(each for each in esper.get_entities() if each != 1)]), rng.random()
        part = rng.choice(makers)()
        if entity is None or not esper.entity_exists(entity):
            esper.create_entity(*(make() for make in makers if rng.random() < 0.5))
        elif roll < 0.3:
            esper.add_component(entity, part)
        elif roll < 0.5:
            esper.try_remove_component(entity, type(part))
        elif roll < 0.6:
            esper.delete_entity(entity, immediate=rng.random() < 0.5)
        elif roll < 0.63:
            esper.clear_database()
            esper.create_entity(player)
            player.run()
        elif thing := esper.try_component(entity, Thing) if roll < 0.8 else None:
            thing.y = 1 - thing.y
        elif identity := esper.try_component(entity, gambol.Identity):
            identity.name, identity.classes = rng.choice("nm"), rng.choice("ab")
        if rng.random() < 0.5:
            tick(1)
            marks = esper.get_component(gambol.Properties)
            assert sorted(each for each, loose in marks if loose["mark"] == player.values["mark"]) == gambol.select(
                selector
            )


@pytest.mark.parametrize("parts", [[], [Thing], [gambol.Transform], [Thing, gambol.Transform]])
@pytest.mark.parametrize("strips", [False, True])
def test_an_owners_death_is_noticed_whatever_it_was_made_of(parts, strips):
    owner, thing = esper.create_entity(*(part() for part in parts)), box(x=0)
    Tween.to(thing, "x", 9, 9, owner=owner)
    tick(1)
    if strips:
        esper.try_remove_component(owner, gambol.Transform)
    tick(1)
    esper.delete_entity(owner)
    tick(1)
    assert thing.x == 2


def test_a_stopped_timeline_is_rewound_with_its_listeners(runtime):
    thing, heard = box(x=0), []
    run = gambol.animate(thing, [Keyframe(0, {"x": 0}), Keyframe(1, {"x": 1}, events={"End": ()})])
    run.bind("End", heard.append)
    run.jump(0.5)
    snapshot = runtime.snapshot()
    for _ in range(2):
        assert (run.time, run.playing, thing.x) == (0.5, False, 0)
        run.play()
        tick(0.5)
        run.destroy()
        runtime.restore(snapshot)
    assert heard == [thing, thing]


def test_rolling_snapshots_keep_no_finished_animation_alive(runtime):
    run = gambol.animate(Thing(), [Keyframe(0, {"x": 0}), Keyframe(1, {"x": 1}, events={"End": ()})])
    run.bind("End", lambda _, run=run: run.stop())
    run.play()
    run, recent = weakref.ref(run), []
    for _ in range(5):
        tick(0.6)
        recent = [*recent[-1:], runtime.snapshot()]
    gc.collect()
    assert run() is None


def test_reading_a_players_values_changes_nothing(runtime):
    player = playing(ramp("x", (0, 0), (1, 1)))
    player.time = 0.5
    before = runtime.checksum()
    assert player.values == {"x": 0.5} and runtime.checksum() == before


def test_a_player_that_is_moved_to_another_entity_and_run_keeps_running():
    player = playing(ramp("mark", (0, 0), (99, 99)))
    tick(1)
    esper.create_entity(esper.remove_component(1, gambol.CurvePlayer))
    player.run()
    tick(1)
    assert (player.running, player.time) == (True, 2)
