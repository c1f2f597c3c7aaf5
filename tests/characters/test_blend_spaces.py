import math

import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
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
