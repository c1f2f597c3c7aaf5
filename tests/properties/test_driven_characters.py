import json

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


IDLE = {"States": [{"Name": "Idle", "Clip": "Survey"}]}


def start_on_head(how, fox, heard):
    """Its x scale goes from 1 to 5 in 4 s."""
    name = "b_Head_05.scale"
    if how == "player":
        return playing(ramp(name, (0, 1), (4, 5)), target=fox)
    if how == "timeline":
        run = gambol.animate(fox, [gambol.Keyframe(0, {name: 1}), gambol.Keyframe(4, {name: 5})])
        run.play()
        return run
    target = [fox] if how == "list" else fox
    return Tween.to(target, name, 3, 2, on_complete=lambda: heard.append(1)).then(5, 2)


def head_scale(animator):
    local = glm.inverse(animator.node_matrix("b_Neck_04")) * animator.node_matrix("b_Head_05")
    return glm.length(glm.vec3(local[0]))


@pytest.mark.parametrize("how", ["tween", "list", "timeline", "player"])
def test_a_joint_stays_driven_while_its_animator_changes_plans(runtime, tmp_path, how):
    path = tmp_path / "Fox.cairnanimator"
    path.write_text(json.dumps(IDLE))
    fox, animator = character("Fox", controller=str(path))
    saved = animator.save()
    start_on_head(how, fox, [])

    def reload():
        path.write_text(json.dumps(IDLE).replace("Survey", "Run"))
        assert runtime.reload().entities == [fox]

    changes = [reload, lambda: setattr(animator, "root_motion", True), lambda: animator.load(saved)]
    changes += [lambda: setattr(animator, "controller", IDLE), lambda: setattr(animator, "controller", None)]
    for count, change in enumerate(changes, 1):
        change()
        tick(0.5)
        assert head_scale(animator) == approx(1 + count / 2, abs=1e-3)


def skinless_fox():
    """Without a renderer, which would have to be given each new model too."""
    animator = gambol.Animator(gambol.load_model(conformance_model("Fox")))
    return placed(animator)[0], animator


@pytest.mark.parametrize("ticks", [0, 1])
@pytest.mark.parametrize("how", ["tween", "timeline"])
def test_swapping_the_model_ends_what_drove_its_joints_and_nothing_else(how, ticks):
    (fox, animator), heard = skinless_fox(), []
    motion, walk = start_on_head(how, fox, heard), Tween.to(fox, "position.x", 1, 9)
    tick(0.5, ticks)
    animator.model = gambol.sample_model()
    assert motion.cancelled if how == "tween" else not motion.playing
    if how == "timeline":
        motion.play()
    tick(5)
    assert not heard and not walk.done


def test_a_swapped_model_leaves_a_list_and_a_snapshot_brings_its_tween_back(runtime):
    (fox, animator), (other, kept), (lone, rewound) = (skinless_fox() for _ in range(3))
    Tween.to([fox, other], "b_Head_05.scale", 5, 4)
    tween = start_on_head("tween", lone, [])
    tick(1)
    snapshot = runtime.snapshot()
    animator.model = rewound.model = gambol.sample_model()
    tick(1)
    assert head_scale(kept) == approx(3, abs=1e-3) and tween.cancelled
    runtime.restore(snapshot)
    tick(0.5)
    assert head_scale(rewound) == approx(2.5, abs=1e-3)
    Tween.to(lone, "b_Head_05.scale", 1, 1)
    assert tween.cancelled


def test_a_player_finds_its_joint_again_in_a_new_model():
    fox, animator = skinless_fox()
    model, by_handle = animator.model, playing(ramp("scale", (0, 1), (9, 2)), target=animator.node("b_Tail02_013"))
    start_on_head("player", fox, [])
    tick(0.5)
    for count, ticks in enumerate((1, 0), 1):
        animator.model = gambol.sample_model()
        tick(0, ticks)
        animator.model = model
        tick(1)
        assert head_scale(animator) == approx(1.5 + count, abs=1e-3) and not by_handle.running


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
