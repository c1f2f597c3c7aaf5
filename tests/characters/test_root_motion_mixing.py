"""Root motion through blends, fades and layers."""

import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from support.characters import components, state, tick, way, yaw_of
from support.gltf_builder import GltfBuilder, keys, turn

import gambol


def arcs():
    """Every clip that moves goes at 2 m/s."""
    build = GltfBuilder()
    root, _ = build.chain("Box", "Head")
    for name, degrees in ("Left", 90), ("Right", -90):
        angles = {time: np.radians(degrees) * time for time in np.linspace(0, 1, 61)}
        radius = 2 / np.radians(degrees)
        path = {time: (radius * (1 - np.cos(angle)), 0, radius * np.sin(angle)) for time, angle in angles.items()}
        turns = {time: turn("y", np.degrees(angle)) for time, angle in angles.items()}
        build.clip(name, keys(root, "translation", path), keys(root, "rotation", turns))
    build.clip("Walk", keys(root, "translation", {0: (0, 0, 0), 1: (0, 0, 2)}))
    build.clip("Stand", keys(root, "translation", {0: (0, 0, 0), 1: (0, 0, 0)}))
    build.clip("Climb", keys(root, "translation", {0: (0, 0, 0), 1: (0, 1.5, 1)}))
    return gambol.load_model(build.glb())


MODEL = arcs()


def moving(*states, **fields):
    gambol.install()
    controller = {"Parameters": {"Mix": 0.5}, "States": list(states), **fields}
    transform, animator, _ = components(gambol.spawn(MODEL, controller=controller))
    animator.root_motion = True
    return transform, animator


def half_and_half(first, second, **fields):
    return {
        "Name": "Both",
        "Blend": {"X": "Mix", "Clips": [{"Clip": first, "X": 0}, {"Clip": second, "X": 1, **fields}]},
    }


@pytest.mark.parametrize(("first", "speed", "turned"), [("Right", 2, 0), ("Walk", 2, 45), ("Stand", 1, 45)])
def test_a_blend_mixes_each_clips_step_in_its_own_frame(first, speed, turned):
    transform, animator = moving(half_and_half(first, "Left"))
    for _ in range(60):
        tick(1 / 60)
        assert tuple(animator.root_delta.translation * 60) == approx((0, 0, speed), abs=0.02)
    assert transform.euler.y == approx(turned, abs=0.01)


@given(st.lists(st.floats(0, 1), max_size=20), st.sampled_from([0.3, 1]), st.booleans(), st.sampled_from([0.5, 1]))
def test_fades_and_layers_give_the_same_travel_for_any_step(cuts, fade, inertial, weight):
    over = {
        "Name": "Over",
        "Weight": weight,
        "States": [{"Name": "Off"}, state("Left", Loop=False)],
        "Transitions": [way("Left", "Off", AtEnd=True, Fade=0.25)],
    }

    def run(steps):
        esper.clear_database()
        transform, animator = moving(state("Walk"), state("Right"), Layers=[over])
        animator.play("Right", fade=0.6, inertial=inertial)
        animator.play("Left", fade=fade, layer="Over")
        for dt in steps:
            tick(dt)
        return np.array(transform.world_matrix)

    assert run(np.diff([0, *sorted(cuts), 1]) * 2.2) == approx(run([2.2]), abs=5e-4)


@pytest.mark.parametrize("ticks", [1, 10])
def test_a_walk_that_fades_in_over_the_same_walk_changes_no_travel(ticks):
    transform, animator = moving(state("Walk"), Layers=[{"Name": "Over", "States": [{"Name": "Off"}, state("Walk")]}])
    animator.play("Walk", fade=0.5, layer="Over")
    tick(1 / ticks, ticks)
    assert transform.position.z == approx(2)


def test_an_additive_layer_turns_the_root_in_the_pose_and_never_moves_the_entity():
    transform, animator = moving(
        state("Stand"), Layers=[{"Name": "Add", "Mode": "Additive", "States": [state("Left")]}]
    )
    tick(0.5)
    assert (tuple(transform.position), transform.euler.y, yaw_of(animator)) == ((0, 0, 0), 0, approx(45, abs=0.01))


def test_a_mirrored_entity_turns_the_other_way():
    transform, _ = moving(state("Left"))
    transform.scale = (-1, 1, 1)
    tick(0.1, 10)
    assert (transform.euler.y, transform.position.x) == approx((-90, -4 / np.pi), abs=0.01)


@pytest.mark.parametrize(
    ("axes", "place"), [(None, (0, 0, 1)), (["xz", "Y"], (0, 1.5, 1)), (["Y"], (0, 1.5, 0)), ([], (0, 0, 0))]
)
def test_a_state_chooses_what_root_motion_takes_and_the_body_stays_where_it_was(axes, place):
    transform, animator = moving(state("Climb", Loop=False, RootMotion=axes))
    tick(0.25, 5)
    assert tuple(transform.position) == approx(place, abs=1e-6)
    assert tuple(animator.node_world_matrix("Box")[3])[:3] == approx((0, 1.5, 1), abs=1e-6)


def test_a_reversed_clip_of_a_blend_travels_backwards():
    transform, _ = moving(half_and_half("Stand", "Walk", Speed=-1))
    tick(0.3, 10)
    assert transform.position.z == approx(-3)
