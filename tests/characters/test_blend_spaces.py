import math

import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm
from pytest import approx
from support.characters import animator_of, event, point, sliders, state, tick, way, x_of
from support.gltf_builder import GltfBuilder, keys, turn

import gambol

MODEL = sliders(Walk={0: 0, 1: 1}, Run={0: 0, 0.5: 1}, Low=10, High=30)


def line(*clips, **fields):
    blend = {"X": "Speed", "Clips": [{"Clip": clip, "X": x, **dict(*more)} for clip, x, *more in clips]}
    states = [{"Name": "Move", "Blend": blend}, state("Run")]
    return animator_of(MODEL, controller={"Parameters": {"Speed": 0}, "States": states, **fields})


def plane(points):
    """Each clip stands on its own point."""
    build = GltfBuilder()
    build.node("Box")
    for n, (x, y) in enumerate(points):
        turned = keys(0, "rotation", {0: turn((x, y, 1), 70)})
        build.clip(f"C{x},{y}", keys(0, "translation", {0: (x, y, 0), 1 + n: (x, y, 0)}), turned)
    blend = {"X": "X", "Y": "Y", "Clips": [{"Clip": f"C{x},{y}", "X": x, "Y": y} for x, y in points]}
    controller = {"Parameters": {"X": 0, "Y": 0}, "States": [{"Name": "Move", "Blend": blend}]}
    return animator_of(gambol.load_model(build.glb()), controller=controller)


def weights_at(animator, x, y):
    animator.set("X", x), animator.set("Y", y)
    tick(0)
    return np.array(list(animator.layer(0).clip_weights.values()))


@pytest.mark.parametrize(("speed", "x"), [(-1e300, 10), (0, 10), (1, 10), (1.5, 15), (3, 30), (1e300, 30)])
def test_a_line_blends_between_neighbours_and_clamps_outside(speed, x):
    animator = line(("High", 3), ("Low", 1))
    animator.set("Speed", speed)
    tick(0.1)
    assert x_of(animator) == approx(x)


def test_clips_share_one_phase_which_advances_by_their_mean_duration():
    animator = line(("Walk", 1), ("Run", 3))
    animator.set("Speed", 2)
    tick(0.375)
    assert (animator.phase, x_of(animator)) == approx((0.5, 0.5))
    animator.set("Speed", 3)
    tick(0.125)
    assert (animator.phase, x_of(animator), animator.clip.name) == (approx(0.75), approx(0.75), "Run")


def test_only_the_heaviest_clips_events_fire():
    animator = line(("Walk", 1, {"Events": [event(0.5, "Soft")]}), ("Run", 3, {"Events": [event(0.25, "Hard")]}))
    for speed, cycle, name in (1.5, 0.875, "Soft"), (2.5, 0.625, "Hard"):
        animator.set("Speed", speed)
        assert [(each.name, each.offset) for each in tick(cycle)] == [(name, approx(cycle / 2))]


def test_sync_enters_at_the_old_states_phase():
    animator = line(("Walk", 0), ("Low", 9), Transitions=[way("Move", "Run", "Speed < 0", Sync=True, Fade=0.2)])
    tick(0.6)
    animator.set("Speed", -1)
    tick(0.05)
    assert (animator.state, animator.phase) == ("Run", approx(0.7))


@pytest.mark.parametrize("ticks", [1, 7])
def test_damping_eases_a_parameter_whatever_the_step_until_a_plain_set(ticks):
    animator = line(("Low", 0), ("High", 1))
    for _ in range(ticks):
        animator.set("Speed", 1, damping=0.5)
        tick(0.5 / ticks)
    assert (animator.get("Speed"), x_of(animator)) == approx((1 - 1 / math.e, 30 - 20 / math.e))
    animator.set("Speed", held := animator.get("Speed"))
    tick(1)
    assert animator.get("Speed") == held
    animator.set("Speed", 0, damping=0.1)
    tick(5)
    assert animator.get("Speed") == 0


grid_points = st.lists(st.tuples(st.integers(-3, 3), st.integers(-3, 3)), min_size=2, max_size=9, unique=True)


@given(grid_points, st.lists(st.tuples(st.floats(-5, 5), st.floats(-5, 5)), min_size=3, max_size=3))
def test_weights_in_a_plane_are_continuous_never_negative_and_exact_on_a_point(points, places):
    esper.clear_database()
    animator, shuffled = plane(points), plane(points[::-1])
    for x, y in points:
        assert weights_at(animator, x, y).max() == approx(1, abs=1e-12) and point(animator) == approx((x, y, 0))
    for x, y in [*places, np.mean(points[:2], axis=0)]:
        nearby = weights_at(animator, x + 1e-6, y - 1e-6), np.array(animator.node_matrix(0))
        weights, _ = weights_at(animator, x, y), weights_at(shuffled, x, y)
        assert weights.min() >= 0 and weights.sum() == approx(1) and weights == approx(nearby[0], abs=1e-4)
        assert np.array(animator.node_matrix(0)) == approx(nearby[1], abs=1e-4)
        assert animator.node_matrix(0) == shuffled.node_matrix(0)
        # The blended point is the nearest one of the hull: no clip lies beyond it.
        reached = point(animator)[:2]
        assert ((np.array(points) - reached) @ ((x, y) - reached)).max() < 1e-4


def test_sync_keeps_how_much_has_played():
    transitions = [way("Move", "Run", "Speed < 0", Sync=True), way("Run", "Move", After=0.8)]
    animator = line(("Walk", 0), ("Low", 9), Transitions=transitions)
    tick(0.6)
    animator.set("Speed", -1)
    tick(0.11), animator.set("Speed", 0), tick(0)
    assert animator.state == "Move"


def test_a_clips_speed_sets_its_length_and_its_direction():
    animator = line(("Low", 0), ("Walk", 1, {"Speed": -2, "Events": [event(0.9, "Early"), event(0.2, "Late")]}))
    animator.set("Speed", 1)
    assert [each.name for each in tick(0.125)] == ["Early"] and (x_of(animator), animator.phase) == approx((0.75, 0.25))
    assert [each.name for each in tick(0.5)] == ["Late", "Early"]


def test_a_point_may_be_another_blend():
    inner = {"X": "Inner", "Clips": [{"Clip": "Low", "X": 0}, {"Clip": "High", "X": 1}]}
    outer = {"X": "Outer", "Clips": [{"Clip": "Walk", "X": 0}, {"Blend": inner, "X": 1}]}
    controller = {"Parameters": {"Inner": 0.25, "Outer": 0.5}, "States": [{"Name": "Move", "Blend": outer}]}
    animator, resumed = (animator_of(MODEL, controller=controller) for _ in range(2))
    animator.set("Inner", 0.75)
    tick(0.5)
    assert animator.layer(0).clip_weights == {"Walk": 0.5, "Low": 0.125, "High": 0.375}
    resumed.load(animator.save())
    assert x_of(animator) == x_of(resumed) == approx(0.25 + 1.25 + 11.25)


def test_blends_nested_as_deep_as_may_be_play_every_clip():
    source = {"Clip": "Low"}
    for _ in range(4):
        points = [{**source, "X": x, "Y": y} for x, y in ((0, 0), (1, 0), (0, 1))]
        source = {"Blend": {"X": "Mix", "Y": "Mix", "Clips": points}}
    animator = animator_of(MODEL, controller={"Parameters": {"Mix": 0.3}, "States": [{"Name": "Deep", **source}]})
    for inertial in False, False, True:
        animator.play("Deep", fade=1, restart=True, inertial=inertial)
        tick(0.1)
        assert x_of(animator) == approx(10)
    deeper = {"Name": "Deeper", "Blend": {"X": "Mix", "Clips": [{**source, "X": 0}]}}
    with pytest.raises(gambol.AssetError, match="blends nest at most 4 deep"):
        animator.controller = {"Parameters": {"Mix": 0}, "States": [deeper]}


def test_a_mirrored_state_or_point_plays_the_mirrored_clip():
    model = gambol.sample_model()
    twice = {"X": "X", "Clips": [{"Clip": "Wave", "X": 0, "Mirror": True}]}
    states = [state("Wave", Mirror=True)], [{"Name": "Wave", "Blend": twice, "Mirror": True}]
    by_key = [animator_of(model, controller={"Parameters": {"X": 0}, "States": each}) for each in states]
    by_clip = [animator_of(model, clip=clip) for clip in (gambol.mirror(model.clip("Wave")), "Wave")]
    tick(0.6)
    hands = [point(animator, "LeftHand").tolist() for animator in (*by_key, *by_clip)]
    assert hands[:2] == hands[2:] and hands[0] != hands[1]


@given(st.lists(st.tuples(st.floats(0, 1), st.floats(0.01, 0.3)), min_size=10, max_size=40), st.floats(0.01, 0.99))
def test_a_blend_states_own_event_fires_once_a_pass_however_the_weights_move(steps, time):
    esper.clear_database()
    blend = {"X": "Mix", "Clips": [{"Clip": "Walk", "X": 0}, {"Clip": "Run", "X": 1}]}
    move = {"Name": "Move", "Blend": blend, "Events": [event(0, "Start"), event(time, "Step")]}
    animator, fired = animator_of(MODEL, controller={"Parameters": {"Mix": 0}, "States": [move]}), []
    for mix, dt in steps:
        animator.set("Mix", mix)
        fired += [each.name for each in tick(dt)]
    assert fired == (["Start", "Step"] * len(fired))[: len(fired)] and len(fired) > 0


def karcher_mean(rotations, weights):
    mean = rotations[0]
    for _ in range(60):
        arcs = [glm.inverse(mean) * q * np.sign(glm.dot(mean, q)) for q in rotations]
        step = sum(glm.axis(arc) * glm.angle(arc) * weight for arc, weight in zip(arcs, weights, strict=True))
        mean = mean * glm.angleAxis(glm.length(step), glm.normalize(step)) if glm.length(step) > 1e-9 else mean
    return mean


@given(
    st.permutations([("x", 90), ("y", 90), ("z", 90), ("x", -20), ((1, 1, 0), 10)]),
    st.floats(0.05, 0.45),
    st.floats(0.05, 0.45),
)
def test_a_blend_of_three_rotations_is_their_mean_whatever_their_order(turns, x, y):
    esper.clear_database()
    build = GltfBuilder()
    build.node("Box")
    for number, (axis, degrees) in enumerate(turns[:3]):
        build.clip(f"C{number}", keys(0, "rotation", {0: turn(axis, degrees)}))
    points = [{"Clip": f"C{number}", "X": number & 1, "Y": number >> 1} for number in range(3)]
    controller = {
        "Parameters": {"X": x, "Y": y},
        "States": [{"Name": "S", "Blend": {"X": "X", "Y": "Y", "Clips": points}}],
    }
    got = glm.dquat(
        glm.quat_cast(animator_of(gambol.load_model(build.glb()), controller=controller).node_matrix("Box"))
    )
    rotations = [glm.dquat(q[3], *q[:3]) for q in (turn(*each) for each in turns[:3])]
    error = glm.inverse(got) * karcher_mean(rotations, (1 - x - y, x, y))
    assert np.degrees(2 * np.linalg.norm([error.x, error.y, error.z])) < 0.1
