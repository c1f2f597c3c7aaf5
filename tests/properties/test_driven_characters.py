import esper
import pytest
from pyglm import glm
from pytest import approx
from support.props import angle_between, placed, playing, ramp, tick, turned
from support.shared import conformance_model

import gambol
from gambol import Tween, bind


def character(name, **options):
    entity = gambol.spawn(gambol.load_model(conformance_model(name)), **options)
    return entity, esper.component_for_entity(entity, gambol.Animator)


def test_a_joint_is_driven_on_top_of_the_clip():
    (fox, animator), (_, plain) = character("Fox", clip="Run"), character("Fox", clip="Run")
    start = animator.node("b_Hip_01").position.x
    Tween.to(fox, "b_Head_05.rotation", turned(40), 0.2)
    Tween.to(fox, ".bone[b_Hip_01].position[x]", start + 10, 1)
    tick(0.5)
    hip, free = animator.node("b_Hip_01").position, plain.node("b_Hip_01").position
    assert (hip.x, hip.y) == approx((start + 5, free.y))
    local = glm.inverse(animator.node_matrix("b_Neck_04")) * animator.node_matrix("b_Head_05")
    assert angle_between(glm.quat_cast(local), turned(40)) < 0.01
    assert animator.node("b_Tail02_013").rotation == plain.node("b_Tail02_013").rotation


def test_a_joint_turns_by_angle():
    fox, animator = character("Fox")
    head, neck = animator.node("b_Head_05"), animator.node("b_Neck_04")
    head.euler = neck.euler = (0, 0, 0)
    Tween.to(head, "euler", (0, 360, 0), 1)
    Tween.to(fox, "B_NECK_04.euler.x", 200, 1)
    tick(0.75, 30)
    assert angle_between(head.rotation, turned(270)) < 0.01
    assert angle_between(neck.rotation, glm.angleAxis(glm.radians(150), glm.vec3(1, 0, 0))) < 0.01


def test_a_morph_target_is_driven_on_every_node_that_has_it():
    robot, animator = character("RobotExpressive", clip="Idle")
    faces = [node.index for node in animator.model.nodes if "Angry" in node.morph_names]
    Tween.to(robot, ".weights[Angry]", 1, 1)
    playing(ramp("weights[sad]", (0, 0), (2, 1)), target=robot)
    tick(0.5)
    assert faces and all(animator.morph_weights(face).tolist() == [0.5, 0, 0.25] for face in faces)
    with pytest.raises(gambol.UnknownNameError, match='did you mean "Angry"'):
        bind(robot, ".weights[Angy]")


def test_many_morph_weights_move_at_once():
    entity, animator = character("MorphStressTest")
    node = next(node for node in animator.model.nodes if node.weights)
    goal = [number / 8 for number in range(len(node.weights))]
    Tween.to(entity, f"{node.index}.weights", goal, 1)
    tick(1)
    assert len(goal) > 4 and animator.morph_weights(node.index).tolist() == goal


def test_a_joints_tween_dies_with_its_entity_and_claims_across_spellings():
    fox, animator = character("Fox")
    first = Tween.to(fox, "b_Head_05.scale", 2, 1)
    second = Tween.to(animator.node("b_Head_05"), "Scale", 3, 1)
    assert first.cancelled and not second.done
    esper.delete_entity(fox)
    assert second.cancelled


def test_speeds_time_scale_and_ik_can_be_tweened(runtime):
    fox, animator = character("Fox", clip="Walk")
    lure, _ = placed(position=(0, 10, 0))
    look = gambol.LookAt("b_Head_05", lure)
    esper.add_component(fox, gambol.IK(look))
    for target, name, goal in (
        (fox, "speed", 3),
        (runtime, "time_scale", 0),
        (look, "weight", 0),
        (look, "target", (4, 0, 0)),
    ):
        Tween.to(target, name, goal, 1, unscaled=True)
    tick(0.5, 2)
    assert (animator.speed, runtime.time_scale, look.weight, look.target) == (2, 0.5, 0.5, (2, 5, 0))
