import json

import esper
import numpy as np
import pytest
from pyglm import glm
from pytest import approx
from support.characters import animator_of, tick
from support.limbs import constrained, random_chain

import gambol
from gambol import Chain, FootPlant, LookAt, Tween, TwoBone


def assert_handles_agree(animator):
    for node in animator.model.nodes:
        handle = animator.node(node.index)
        above = glm.mat4() if node.parent is None else animator.node_matrix(node.parent)
        built = above * glm.translate(handle.position) * glm.mat4_cast(handle.rotation) * glm.scale(handle.scale)
        expected = np.array(animator.node_matrix(node.index))
        assert np.array(built) == approx(expected, abs=2e-5 * float(np.abs(expected).max())), node.name


@pytest.mark.parametrize("seed", range(8))
def test_handles_agree_with_node_matrices_under_ik_on_any_rig(seed):
    rng = np.random.default_rng(seed)
    targets = rng.normal(size=(3, 3))
    limbs = Chain("J0", "J3", targets[0]), TwoBone("J2", "J4", "J5", targets[1], rotation="keep")
    assert_handles_agree(constrained(random_chain(rng, 6), *limbs, LookAt("J6", targets[2]))[1])


@pytest.mark.parametrize("read_before", [False, True])
def test_handles_agree_with_node_matrices_after_a_seek_a_restore_or_a_skipped_pose(read_before):
    _, animator = constrained(gambol.sample_model(), FootPlant(lambda points: points[:, 0]), clip="Walk")
    tick(0.3)
    if read_before:
        assert_handles_agree(animator)
    snapshot = gambol.install().snapshot()
    animator.seek(0.7)
    assert_handles_agree(animator)
    tick(0.1)
    assert_handles_agree(animator)
    gambol.install().restore(snapshot)
    assert_handles_agree(animator)
    animator.pose_interval = 0
    tick(0.2)
    assert_handles_agree(animator)


def test_a_written_value_reads_back_at_once_and_with_ik_after_a_tick():
    _, animator = constrained(gambol.sample_model(), LookAt("Head", (1e4, 0, 0), max_angle=20))
    head = animator.node("Head")
    head.euler = (0, 30, 0)
    assert head.euler == (0, 30, 0)
    tick(0)
    assert tuple(head.euler) == approx((0, 50, 0), abs=0.01)
    Tween.to(head, "euler", (0, 40, 0), 1)  # from 30, since IK acts on top
    tick(0.5)
    assert tuple(head.euler) == approx((0, 55, 0), abs=0.01)


def test_a_released_value_reads_as_the_clips_at_once():
    head = animator_of(gambol.sample_model()).node("Head")
    rest = head.position
    head.position = (1, 2, 3)
    tick(0)
    head.release()
    assert head.position == rest


@pytest.mark.parametrize("angles", [(120, 0, 0), (0, 200, 0), (-100, 725, 190)])
def test_a_joint_remembers_its_euler_angles_through_ticks_tweens_saves_and_rewinds(angles):
    animator, runtime = animator_of(gambol.sample_model(), clip="Walk"), gambol.install()
    head = animator.node("Head")
    Tween.to(1, "Head.rotation", angles, 1)
    tick(1)
    assert head.euler == angles
    snapshot, checksum, saved = runtime.snapshot(), runtime.checksum(), json.dumps(animator.save())
    Tween.to(1, "Head.rotation", np.add(angles, 10).tolist(), 1)
    tick(0.5)
    assert head.euler == tuple(np.add(angles, 5).tolist())
    runtime.restore(snapshot)
    assert (head.euler, runtime.checksum()) == (angles, checksum)
    esper.switch_world("loaded")
    loaded = animator_of(gambol.sample_model())
    loaded.load(json.loads(saved))
    assert loaded.node("Head").euler == angles


def test_a_joints_pitch_can_be_stepped_past_the_vertical_and_a_quaternion_replaces_it():
    head = animator_of(gambol.sample_model()).node("Head")
    for _ in range(8):
        head.euler.x += 30
        tick(0)
    assert tuple(head.euler) == approx((240, 0, 0), abs=1e-3)
    head.rotation = glm.quat()
    assert head.euler == (0, 0, 0)


@pytest.mark.parametrize("ticks_before", [1, 2, 3])
@pytest.mark.parametrize("through_a_save", [False, True])
def test_steps_added_to_a_node_that_is_seldom_posed_replay_alike(ticks_before, through_a_save):
    def nod(animator, ticks):
        for _ in range(ticks):
            animator.node("Head").position.y += 0.25
            animator.node("Face").weights[0] += 0.125
            tick(0.1)
        return animator.node("Head").position.y, animator.node("Face").weights[0], gambol.install().checksum()

    animator = animator_of(gambol.sample_model(), clip="Idle")
    animator.pose_interval = 3
    nod(animator, ticks_before)
    snapshot = gambol.install().snapshot()
    saved = gambol.install().save()
    expected = nod(animator, 4)
    if through_a_save:
        esper.switch_world("loaded")
        animator = animator_of(gambol.sample_model())
        gambol.install().load(saved)
    else:
        gambol.install().restore(snapshot)
    assert nod(animator, 4) == expected


def test_one_number_for_all_of_a_nodes_weights_is_refused():
    with pytest.raises(gambol.ArgumentError, match="a number for each target"):
        gambol.Animator(gambol.sample_model()).node("Face").weights = 1
