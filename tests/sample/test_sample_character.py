import hashlib
import os
import subprocess
import sys

import esper
import numpy as np
import pytest
from support.importing import validator_errors

import gambol
from gambol.assets.sample import RUN_SPEED, WALK_SPEED, sample_glb

GAITS = [("Walk", WALK_SPEED), ("Run", RUN_SPEED)]


class Hero:
    def __init__(self, **options):
        self.runtime = gambol.install()
        entity = gambol.spawn(gambol.sample_model(), **options)
        self.animator = esper.component_for_entity(entity, gambol.Animator)
        self.body, self.face = esper.component_for_entity(entity, gambol.SkinnedMeshRenderer).primitives
        esper.process(0)
        x, y, _ = self.body.mesh.positions.T
        self.soles = {"Left": (y == 0) & (x > 0), "Right": (y == 0) & (x < 0)}

    def at(self, time):
        self.animator.loop = False
        self.animator.seek(time)
        esper.process(0)
        return self.body.positions.copy()

    def through(self, count):
        return np.array([self.at(time) for time in np.linspace(0, self.animator.clip.duration, count)])

    def place(self, node):
        return self.animator.node_matrix(node)[3].xyz


def test_the_sample_is_a_person_facing_forward_with_the_promised_names():
    model, hero = gambol.sample_model(), Hero()
    assert [clip.name for clip in model.clips] == ["Idle", "Walk", "Run", "Jump", "Wave", "Attack", "Hit", "Death"]
    limbs = ("UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot")
    joints = {"Root", "Hips", "Spine", "Chest", "Neck", "Head"} | {side + limb for side in hero.soles for limb in limbs}
    assert {model.nodes[joint].name for joint in model.skeletons[0].joints} == joints
    assert model.node("Face").morph_names == ("Smile", "Blink")
    assert not model.repairs
    assert (hero.body.positions[:, 1].min(), hero.body.positions[:, 1].max()) == pytest.approx((0, 1.7), abs=0.005)
    assert hero.face.positions[:, 2].min() > 0.1 and hero.place("LeftHand").x > 0.5
    assert (hero.body.mesh.weights.max(axis=1) < 0.9).sum() > 200


def test_the_file_passes_the_khronos_validator(tmp_path):
    (tmp_path / "sample.glb").write_bytes(sample_glb())
    assert validator_errors(tmp_path / "sample.glb") == {}


def test_the_file_is_the_same_in_another_process():
    code = "import hashlib, gambol.assets.sample as s; print(hashlib.sha256(s.sample_glb()).hexdigest())"
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    printed = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True, check=True)
    assert printed.stdout.strip() == hashlib.sha256(sample_glb()).hexdigest()


@pytest.mark.parametrize("clip", ["Idle", "Walk", "Run", "Jump", "Wave", "Attack", "Hit"])
def test_every_clip_ends_as_it_begins_and_never_sinks(clip):
    frames = Hero(clip=clip).through(173)
    assert np.abs(frames[0] - frames[-1]).max() < 1e-4
    assert frames[..., 1].min() > -0.003


@pytest.mark.parametrize(("clip", "speed"), [*GAITS, ("Idle", 0), ("Wave", 0), ("Attack", 0), ("Hit", 0)])
def test_a_foot_on_the_ground_does_not_slide(clip, speed):
    hero = Hero(clip=clip)
    frames = hero.through(181)
    frames[..., 2] += speed * np.linspace(0, hero.animator.clip.duration, len(frames))[:, None]
    for sole in hero.soles.values():
        points = frames[:, sole]
        down = points[..., 1] < 0.001
        assert down.any(axis=1).mean() > 0.25
        slips = np.linalg.norm(np.diff(points, axis=0), axis=-1)[down[1:] & down[:-1]]
        assert slips.max() < 0.003 and slips.mean() < 0.0003


def test_a_walk_keeps_a_foot_down_while_a_run_and_a_jump_leave_the_ground():
    clearance = {clip: Hero(clip=clip).through(60)[..., 1].min(axis=1).max() for clip in ("Walk", "Run", "Jump")}
    assert clearance["Walk"] < 0.002 and clearance["Run"] > 0.03 and clearance["Jump"] > 0.3


@pytest.mark.parametrize("clip", ["Walk", "Run"])
def test_arms_swing_against_the_legs(clip):
    hero, swings = Hero(clip=clip), []
    for time in np.linspace(0, hero.animator.clip.duration, 30):
        hero.at(time)
        swings.append((hero.place("LeftHand").z, hero.place("LeftFoot").z))
    assert np.corrcoef(np.transpose(swings))[0, 1] < -0.7


@pytest.mark.parametrize("clip", ["Walk", "Run", "Jump"])
def test_each_footstep_event_is_a_foot_landing(clip):
    hero = Hero(clip=clip)
    (state,) = [state for state in gambol.sample_controller()["States"] if state["Name"] == clip]
    assert len(state["Events"]) == (1 if clip == "Jump" else 2)
    for event, sole in zip(state["Events"], hero.soles.values(), strict=False):
        assert hero.at(event["Time"] - 0.03)[sole, 1].min() > 0.003
        assert abs(hero.at(event["Time"])[sole, 1].min()) < 0.001


@pytest.mark.parametrize("clip", ["Attack", "Hit", "Death"])
def test_a_combat_clip_starts_from_the_first_pose_of_idle(clip):
    assert np.abs(Hero(clip=clip).at(0) - Hero(clip="Idle").at(0)).max() < 1e-4


def test_an_attack_raises_the_right_hand_and_strikes_forward():
    hero = Hero(clip="Attack")
    hero.at(0.28)
    assert hero.place("RightHand").y > hero.place("Head").y and hero.place("RightHand").z < 0
    hero.at(0.45)
    assert hero.place("RightHand").z > 0.7


def test_a_hit_throws_the_head_back():
    hero = Hero(clip="Hit")
    hero.at(0.12)
    assert hero.place("Head").z < -0.2


def test_death_never_sinks_and_ends_lying_still():
    frames = Hero(clip="Death").through(161)
    assert frames[..., 1].min() > -0.003
    assert frames[-1, :, 1].min() < 0.005 and frames[-1, :, 1].max() < 0.5
    assert np.abs(frames[-1] - frames[-5]).max() < 1e-4


def test_the_controller_follows_speed_and_comes_back_from_a_jump():
    animator = Hero(controller=gambol.sample_controller()).animator
    for speed, state in [(1.2, "Walk"), (3.5, "Run"), (1.2, "Walk"), (0, "Idle"), (3.5, "Run"), (0, "Idle")]:
        animator.set("Speed", speed)
        esper.process(0.5)
        assert animator.state == state
        animator.trigger("Jump")
        esper.process(0.1)
        assert animator.state == "Jump"
        for _ in range(15):
            esper.process(0.1)
        assert animator.state == state
