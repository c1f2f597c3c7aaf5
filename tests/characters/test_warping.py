import json
import math

import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm
from pytest import approx
from support.characters import components, state, tick, way
from support.gltf_builder import GltfBuilder, keys, turn

import gambol


def vaulter():
    build = GltfBuilder()
    root, _ = build.chain("Root", "Head")
    build.clip("Run", keys(root, "translation", {0: (0, 0, 0), 0.5: (0, 0, 3)}))
    build.clip("Vault", keys(root, "translation", {0: (0, 0, 0), 0.3: (0, 0, 0), 1: (0, 0, 2)}))
    build.clip("Stand", keys(root, "translation", {0: (0, 0, 0), 1: (0, 0, 0)}))
    arc = (
        keys(root, "translation", {0: (0, 0, 0), 1: (1, 0, 1)}),
        keys(root, "rotation", {0: turn("y", 0), 1: turn("y", 90)}),
    )
    build.clip("Turn", *arc)
    return gambol.load_model(build.glb())


MODEL = vaulter()


def moving(**options):
    gambol.install()
    transform, animator, _ = components(gambol.spawn(MODEL, **options))
    animator.root_motion = True
    return transform, animator


def heading_of(transform):
    ahead = transform.world_matrix[2]
    return math.degrees(math.atan2(ahead.x, ahead.z))


@given(
    st.sampled_from(["Vault", "Stand", "Turn"]),
    st.sampled_from([0, 0.2, 3]),
    st.booleans(),
    st.lists(st.floats(0, 1), max_size=30),
    st.tuples(st.floats(-3, 3), st.floats(-1, 1), st.floats(-3, 3)),
    st.floats(-360, 360),
    st.floats(0.1, 1),
)
def test_a_warp_arrives_whatever_the_fade_and_the_step(clip, fade, inertial, cuts, position, heading, until):
    esper.clear_database()
    parent = esper.create_entity(gambol.Transform((1, 2, 3), (0, 40, 0), 2))
    transform, animator = moving(clip="Run", parent=parent, rotation=(0, 100, 0), scale=0.7)
    tick(0.3)
    animator.play(clip, fade=fade, inertial=inertial)
    animator.speed = 2
    animator.warp_to(position, heading, until)
    for dt in np.diff([0, *sorted(cuts), 1]) * until / 2:
        tick(dt)
    assert math.dist(transform.world_position, position) < 1e-3
    assert abs(math.remainder(heading_of(transform) - heading, 360)) < 0.1


def test_a_warp_moves_smoothly_and_mostly_while_the_clip_does():
    transform, animator = moving(clip="Vault")
    animator.warp_to((1, 1.5, 3))
    places = np.array([tick(1 / 60) or tuple(transform.position) for _ in range(60)])
    speeds = np.linalg.norm(np.diff(places, axis=0), axis=1) * 60
    assert speeds[:16].max() < 0.4 and speeds.max() < 5.2 and np.ptp(speeds[19:]) < 0.7
    assert places[-1] == approx((1, 1.5, 3), abs=1e-3) and heading_of(transform) == 0


@pytest.mark.parametrize("ticks", [1, 45])
def test_the_rest_of_a_tick_goes_on_from_where_the_warp_arrived(ticks):
    controller = {
        "States": [state("Vault", Loop=False), state("Run")],
        "Transitions": [way("Vault", "Run", AtEnd=True)],
    }
    transform, animator = moving(controller=controller)
    animator.warp_to((5, 0, 0), heading=90)
    tick(1.5 / ticks, ticks)
    assert tuple(transform.position) == approx((8, 0, 0), abs=1e-3)


def test_in_a_loop_a_phase_that_has_passed_is_reached_in_the_next_pass():
    transform, animator = moving(clip="Run")
    tick(0.4)
    animator.warp_to((2, 0, 4), until=0.5)
    tick(0.05, 7)
    assert tuple(transform.position) == approx((2, 0, 4), abs=1e-3)


def test_leaving_the_state_ends_the_warp():
    transform, animator = moving(clip="Vault")
    animator.warp_to((5, 0, 0))
    assert "warping to (5, 0, 0)" in animator.explain()
    tick(0.5)
    animator.play("Stand")
    left_at = glm.vec3(transform.position)
    tick(1)
    assert transform.position == left_at and 0 < left_at.x < 5


def test_a_warp_rewinds_and_saves():
    transform, animator = moving(clip="Vault")
    runtime = gambol.install()
    animator.warp_to((1, 0, 3), 45)
    tick(0.5)
    snapshot, saved, place = runtime.snapshot(), json.dumps(animator.save()), (transform.position, transform.rotation)
    tick(0.5)
    runtime.restore(snapshot)
    other, resumed = moving(position=place[0], rotation=place[1])
    resumed.load(json.loads(saved))
    tick(0.5)
    assert [tuple(each.position) for each in (transform, other)] == [approx((1, 0, 3), abs=1e-3)] * 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (((1, 2),), "position must be three finite numbers"),
        (((1, 2, 3), math.nan), "heading must be a finite number"),
        (((1, 2, 3), 0, 1.5), "until must be a finite number from 0 to 1"),
        (((1, 2, 3), 0, 0.25), "a phase still ahead"),
    ],
)
def test_a_warp_that_cannot_be_is_refused_and_changes_nothing(arguments, cause):
    _, animator = moving(clip="Vault")
    animator.loop = False
    tick(0.5)
    before = gambol.install().checksum()
    with pytest.raises(gambol.ArgumentError, match=cause):
        animator.warp_to(*arguments)
    assert gambol.install().checksum() == before
    animator.root_motion = False
    with pytest.raises(gambol.ArgumentError, match="root_motion = True"):
        animator.warp_to((0, 0, 0))
