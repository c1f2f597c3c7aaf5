"""Tests for headless_simulation.py, written as a game would write its own."""

import pytest
from headless_simulation import WALK_SPEED, spawn_guard

import gambol
from gambol.testing import run_for, run_until

# Once Gambol is installed, pytest finds this fixture by itself.
pytestmark = pytest.mark.usefixtures("gambol_world")


def test_a_calm_guard_walks_to_the_post_and_stops() -> None:
    guard = spawn_guard(post=3)
    trace = run_for(1)
    trace += run_until(lambda: guard.animator.state == "Idle")
    assert trace.states()[-2:] == ["Walk", "Idle"]
    assert trace.seconds == pytest.approx(3 / WALK_SPEED, abs=0.05)
    assert guard.transform.position.z == pytest.approx(3, abs=0.001)


def test_a_startled_guard_jumps_and_then_runs() -> None:
    guard = spawn_guard(post=50)
    run_for(1)
    guard.startle()
    assert run_for(3).states() == ["Jump", "Run"]


@pytest.mark.parametrize("dt", [1 / 144, 1 / 60, 0.25])
def test_every_footstep_is_heard_at_any_frame_rate(dt: float) -> None:
    guard = spawn_guard(post=50)
    trace = run_for(5.1, dt=dt)
    cycles = 5.1 / gambol.sample_model().clip("Walk").duration
    assert guard.footsteps == trace.events().count("OnFootstep") == round(2 * cycles)
