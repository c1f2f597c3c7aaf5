from itertools import pairwise

import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.characters import animator_of, components, event, point, state, tick, way
from support.gltf_builder import GltfBuilder, keys

import gambol

LENGTHS = {"Walk": 1.0, "Run": 0.5, "Idle": 3.0, "TwoStrides": 2.0}
MARKERS = {
    "Walk": {"Left": [0.1], "Right": [0.7]},
    "Run": {"Left": [0.4], "Right": [0.15]},
    "TwoStrides": {"Left": [0.2, 1.3], "Right": [0.8, 1.7]},
    "Idle": {},
}


def clocks():
    """Each clip shows its own time as the x of the node of its name. A gait goes 1 m a pass."""
    build = GltfBuilder()
    root = build.node("Root")
    for name, length in LENGTHS.items():
        clock = keys(build.node(name, parent=root), "translation", {0: (0, 0, 0), length: (length, 0, 0)})
        build.clip(name, clock, keys(root, "translation", {0: (0, 0, 0), length: (0, 0, name != "Idle")}))
    return gambol.load_model(build.glb())


MODEL = clocks()


def synced(*names, mix=0.5, events=(), **fields):
    points = [{"Clip": name, "X": x, "Markers": MARKERS[name]} for x, name in enumerate(names)]
    points[-1] |= fields
    move = {"Name": "Move", "Blend": {"X": "Mix", "Sync": "Feet", "Clips": points}, "Events": list(events)}
    return animator_of(MODEL, controller={"Parameters": {"Mix": mix}, "States": [move]})


def time_in(animator, name):
    return point(animator, name)[0] / animator.layer(0).clip_weights[name]


def gait_position(name, time):
    """0 as the left foot lands and 1 as the right does, the slow way."""
    landings = sorted((at, side) for side, times in MARKERS[name].items() for at in times)
    landings = [(at + lap * LENGTHS[name], side) for lap in (-1, 0, 1) for at, side in landings]
    (start, side), (end, _) = next(pair for pair in pairwise(landings) if pair[1][0] > time)
    return (side == "Right") + (time - start) / (end - start)


def apart(one, other):
    return abs((one - other + 1) % 2 - 1)


@given(
    st.lists(st.tuples(st.floats(0.05, 0.95), st.floats(0, 0.7)), max_size=8), st.sampled_from(["Run", "TwoStrides"])
)
def test_synced_clips_land_each_foot_together_however_the_weights_move(steps, other):
    esper.clear_database()
    animator = synced("Walk", other)
    for mix, dt in steps:
        animator.set("Mix", mix)
        tick(dt)
        assert apart(*(gait_position(name, time_in(animator, name)) for name in ("Walk", other))) < 1e-3


def test_a_clip_alone_keeps_its_own_rhythm_and_starts_on_its_left_foot():
    animator = synced("Walk", "TwoStrides", mix=0)
    for step in range(1, 30):
        tick(0.07)
        assert time_in(animator, "Walk") == approx((0.1 + 0.07 * step) % 1, abs=1e-5)


def test_an_idle_runs_on_its_own_clock_and_does_not_slow_the_gait():
    animator = synced("Idle", "Walk", mix=0.25)
    tick(0.25, 5)
    assert (time_in(animator, "Idle"), time_in(animator, "Walk")) == approx((1.25, 0.35), abs=1e-5)
    animator.set("Mix", 0)
    tick(2)
    assert time_in(animator, "Idle") == approx(0.25, abs=1e-5)


@pytest.mark.parametrize("speed", [0.2, 0.6, 1.2, 2.3, 3.3])
def test_a_synced_blend_strides_cover_the_ground_at_the_speed_asked_for(speed):
    gaits = [{"Clip": "Idle", "X": 0}, {"Clip": "Walk", "X": 1.2}, {"Clip": "Run", "X": 3.5}]
    move = {"Name": "Move", "Blend": {"X": "Speed", "Sync": "Feet", "Clips": gaits}}
    animator = animator_of(gambol.sample_model(), controller={"Parameters": {"Speed": speed}, "States": [move]})
    tick(0.1)
    model, weights = gambol.sample_model(), animator.layer(0).clip_weights
    stride = sum(weights[gait["Clip"]] * gait["X"] * model.clip(gait["Clip"]).duration for gait in gaits)
    assert stride * animator.phase / 0.1 == approx(speed, rel=0.01)


def test_a_reversed_gait_lands_each_foot_when_it_used_to_land_the_other():
    animator = synced("Walk", "Run", Speed=-1)
    tick(0)
    assert (time_in(animator, "Walk"), time_in(animator, "Run")) == approx((0.1, 0.15), abs=1e-5)
    tick(0.05)
    assert time_in(animator, "Run") < 0.15


@pytest.mark.parametrize("ticks", [1, 7, 200])
def test_a_synced_clips_events_fire_once_in_each_of_its_passes(ticks):
    animator = synced("TwoStrides", "Run", mix=1, Events=[event(0.4, "Left"), event(0, "Seam"), event(0.15, "Right")])
    fired = tick(1.45 / ticks, ticks)
    assert [each.name for each in fired] == ["Left", "Seam", "Right"] * 3 and animator.state == "Move"


def fading(**fields):
    states = [state(name, Markers=MARKERS[name]) for name in ("Walk", "Run", "Idle")]
    transitions = [way("Walk", "Run", "Go == 1", Sync="Feet", **fields), way("Walk", "Idle", "Go == 2", Sync="feet")]
    return animator_of(MODEL, controller={"Parameters": {"Go": 0}, "States": states, "Transitions": transitions})


def test_a_transition_synced_by_feet_enters_on_the_same_foot_and_keeps_in_step_through_its_fade():
    animator = fading(Fade=2)
    tick(0.85)
    animator.set("Go", 1)
    tick(0)
    assert gait_position("Run", animator.time) == approx(gait_position("Walk", 0.85))
    for step in range(1, 40):
        tick(0.05)
        walk = point(animator, "Walk")[0] / (1 - step / 40)
        # The two clips' steps are uneven in different ways, which parts them a little within each stride.
        assert apart(gait_position("Walk", walk), gait_position("Run", animator.time)) < 0.21
    assert "keeps in step" in animator.explain()


def test_a_transition_synced_by_feet_starts_a_clip_without_footfalls_at_its_beginning():
    animator = fading()
    tick(0.85)
    animator.set("Go", 2)
    tick(0.1)
    assert (animator.state, animator.time) == ("Idle", approx(0.1))


def test_a_fade_in_step_ends_in_the_same_place_whatever_the_step():
    def run(ticks):
        esper.clear_database()
        animator = fading(Fade=0.7)
        animator.root_motion = "Root"
        animator.set("Go", 1)
        tick(1.5 / ticks, ticks)
        return animator.time, components(1)[0].position.z

    assert np.array([run(7), run(90)]) == approx(np.array([run(1)] * 2), abs=1e-4)


def test_explain_says_how_each_clip_is_timed():
    text = synced("Idle", "Walk", Speed=2).explain()
    assert "Idle: weight 0.50, on its own clock" in text and "Walk: weight 0.50, speed 2, in step by its" in text
