import math

import esper
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyglm import glm
from pytest import approx
from support.characters import components, matrix, point, sliders, tick, yaw_of
from support.gltf_builder import GltfBuilder, keys, turn

import gambol
from gambol import IK, LookAt, TwoBone

LIMB = "Hip", "Knee", "Foot"
coordinates = st.tuples(*[st.floats(-1.5, 1.5)] * 3)


def leg(lower=0.4):
    """Bones of 0.5 m and `lower`, hanging from (0, 1, 0), each with a node halfway."""
    build = GltfBuilder()
    hip = build.node("Hip", parent=build.node("Root"), translation=(0, 1, 0))
    _, knee = build.chain("Thigh", "Knee", parent=hip, translation=(0, -0.25, 0))
    build.chain("Shin", "Foot", "Toe", parent=knee, translation=(0, -lower / 2, 0))
    build.clip("Straight", keys(knee, "rotation", {0: turn("x", 0)}))
    build.clip("Bent", keys(knee, "rotation", {0: turn("x", 40)}), keys(hip, "rotation", {0: turn((1, 2, 3), 30)}))
    build.clip("Folded", keys(knee, "rotation", {0: turn("x", 180)}))
    build.clip("Gone", keys(0, "scale", {0: (0, 0, 0)}))
    return gambol.load_model(build.glb())


LEG = leg()


def solved(*constraints, model=LEG, **options):
    gambol.install()
    entity = gambol.spawn(model, **options)
    esper.add_component(entity, IK(*constraints))
    tick(0)
    return components(entity)[1]


def in_world(animator, node):
    return np.array(animator.node_world_matrix(node)[3])[:3]


@given(coordinates, st.none() | coordinates, st.sampled_from(["Straight", "Bent", "Folded"]))
def test_two_bones_reach_or_stretch_toward_the_target_and_keep_their_lengths(offset, pole, clip):
    esper.clear_database()
    start, distance = np.array((3, 2, 1)), np.linalg.norm(offset)
    limb = TwoBone(*LIMB, start + offset, pole=pole and start + pole)
    animator = solved(limb, clip=clip, position=(3, 0.5, 1), rotation=(0, 70, 0), scale=1.5)
    hip, knee, foot = (in_world(animator, node) for node in LIMB)
    assert (math.dist(hip, knee), math.dist(knee, foot)) == approx((0.75, 0.6), abs=1e-5)
    if distance > 1e-3:
        assert math.dist(foot, start + np.divide(offset, distance) * np.clip(distance, 0.15, 1.35)) < 1e-4
    if pole and 0.2 < distance < 1.3 and np.linalg.norm(np.cross(offset, pole)) > 0.01:
        bend, wanted = (np.cross(offset, each) for each in (knee - hip, pole))
        assert bend @ wanted == approx(np.linalg.norm(bend) * np.linalg.norm(wanted), rel=1e-4)


def test_a_straight_leg_bends_its_knee_forward():
    assert point(solved(TwoBone(*LIMB, (0, 0.4, 0))), "Knee")[2] > 0.2


def test_the_clips_own_pose_can_be_read_beneath_ik():
    animator = solved(TwoBone(*LIMB, (0, 0.4, 0)), clip="Bent")
    assert animator.node_matrix("Foot", before_ik=True) == gambol.Animator(LEG, clip="Bent").node_matrix("Foot")
    assert point(animator, "Foot") == approx((0, 0.4, 0), abs=1e-4)


def test_weight_goes_smoothly_from_the_clip_to_the_target():
    limb = TwoBone(*LIMB, (0.3, 0.6, 0.3), pole=(-1, 0, 1), weight=0)
    animator, feet = solved(limb, clip="Bent"), []
    assert animator.node_matrix("Toe") == gambol.Animator(LEG, clip="Bent").node_matrix("Toe")
    for limb.weight in np.linspace(0, 1, 51):
        tick(0)
        feet.append(point(animator, "Foot"))
    assert np.linalg.norm(np.diff(feet, axis=0), axis=1).max() < 0.05 and feet[-1] == approx((0.3, 0.6, 0.3), abs=1e-4)


@pytest.mark.parametrize(
    "target", [(0, 1, 0), (0, 0.5, 0), (0, 2, 0), (0, 1, -1), (1e308, -1e308, 1e308), (1e-300, 1, 0)]
)
@pytest.mark.parametrize("clip", ["Straight", "Folded", "Gone"])
def test_no_target_however_degenerate_gives_nan(target, clip):
    for model, scale in (LEG, 1), (LEG, 0), (LEG, (1, 0, 1)), (leg(lower=0), 1), (leg(lower=0.5), 1e-200):
        constraints = TwoBone(*LIMB, target, pole=target), LookAt(["Hip", "Knee"], target), TwoBone(*LIMB, target)
        animator = solved(*constraints, model=model, clip=clip, scale=scale)
        assert np.isfinite([matrix(animator, node.index) for node in model.nodes]).all()


def test_an_entity_target_is_followed_in_the_same_tick_and_stays_where_it_died():
    ball = esper.create_entity(place := gambol.Transform((0.2, 0.5, 0.2)))
    animator = solved(limb := TwoBone(*LIMB, ball))
    place.position.x = -0.3
    tick(0)
    assert limb.target == ball and point(animator, "Foot") == approx((-0.3, 0.5, 0.2), abs=1e-4)
    esper.delete_entity(ball)
    tick(0)
    limb.target.y += 0.1
    tick(0)
    assert point(animator, "Foot") == approx((-0.3, 0.6, 0.2), abs=1e-4)


def test_a_target_attached_to_a_joint_is_read_in_the_same_tick():
    carrier = gambol.spawn(sliders(Go={0: 0, 1: 0.4}), clip="Go", position=(0, 0.5, 0))
    animator = solved(TwoBone(*LIMB, esper.create_entity(gambol.Transform(), gambol.Attachment(carrier, "Box"))))
    tick(0.25, 2)
    assert point(animator, "Foot")[0] == approx(0.2, abs=1e-4)


@given(coordinates, st.sampled_from([["Foot"], ["Hip", "Knee", "Foot"], ["Foot", "Hip"]]))
def test_look_at_points_the_forward_axis_at_the_target(offset, nodes):
    esper.clear_database()
    target = np.add(offset, (0, 0, 3)) * (1, 1, np.sign(offset[0]) or -1)
    eye = matrix(solved(LookAt(nodes, target, forward=(2, 0, 0)), clip="Bent"), "Foot")
    assert eye[:3, 0] == approx((target - eye[:3, 3]) / math.dist(target, eye[:3, 3]), abs=1e-4)


def test_look_at_shares_its_turn_and_keeps_to_its_limit_and_weight():
    animator = solved(look := LookAt(["Hip", "Knee", "Foot"], (5, 0.1, 0)))
    assert yaw_of(animator, "Foot") == approx(90, abs=1e-3) and yaw_of(animator, "Hip") == approx(30, abs=1e-3)
    look.max_angle, look.weight = 60, 0.5
    tick(0)
    assert (yaw_of(animator, "Foot"), look.max_angle) == (approx(30, abs=1e-3), 60)


def test_constraints_are_solved_in_order_move_the_skin_and_can_be_shared_or_removed():
    model, target = gambol.sample_model(), glm.vec3(0.3, 1.25, 0.15)
    look, reach = LookAt("Chest", (5, 1.3, 5)), TwoBone("LeftUpperArm", "LeftLowerArm", "LeftHand", target)
    first, second = solved(look, reach, model=model), solved(look, model=model, position=(10, 0, 0))
    assert point(first, "LeftHand") == approx(tuple(target), abs=1e-4)
    assert (yaw_of(first, "Chest"), yaw_of(second, "Chest")) == approx((45, -45), abs=1)
    assert np.linalg.norm(components(1)[2].primitives[0].positions - tuple(target), axis=1).min() < 0.08
    esper.remove_component(1, IK)
    tick(0)
    assert first.node_matrix("LeftHand") == gambol.Animator(model).node_matrix("LeftHand")


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        (("Hip", "Kne", "Foot"), 'did you mean "Knee"'),
        (("Knee", "Hip", "Foot"), '"Hip" is not below "Knee"'),
        (("Hip", "Hip", "Foot"), '"Hip" is not below "Hip"'),
    ],
)
def test_what_is_not_a_chain_is_refused_once_with_its_cause(nodes, cause):
    with pytest.raises(gambol.GambolError, match=cause):
        solved(TwoBone(*nodes, (0, 0, 0)))
    tick(0)
