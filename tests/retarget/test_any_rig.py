"""Rest poses that are none, the ground, and loose bones."""

import numpy as np
import pytest
from support.gltf_builder import keys, turn
from support.humanoids import HUMANOIDS, disguised, points, real_model, vertex_heights
from support.mixamo import humanoid

import gambol
from gambol import ArgumentError, retarget
from gambol.engine.data.sampling import model_matrices
from gambol.engine.math import quaternions

LIMBS = [(side + a, side + b) for side in ("left", "right") for a, b in (("UpperArm", "Hand"), ("UpperLeg", "Foot"))]
BONES = [(a, a.replace("Upper", "Lower")) for a, _ in LIMBS] + [(a.replace("Upper", "Lower"), b) for a, b in LIMBS]
SHARES = np.linspace(0, 1, 9)


def take(name):
    return real_model(f"mocap/Male1_{name}.bvh")


def degrees_between(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(-1)))


def spans(model, clip, pairs):
    """From joint to joint, in the model's own left, up and forward."""
    at, bones, forward = points(clip, SHARES * clip.duration), model.humanoid, np.array(model.facing)
    up = np.array([0, 0, 1] if forward[1] else [0, 1, 0])
    return (
        np.array([at[:, bones[b]] - at[:, bones[a]] for a, b in pairs])
        @ np.array([np.cross(up, forward), up, forward]).T
    )


@pytest.mark.parametrize("name", HUMANOIDS)
def test_every_humanoid_walks_and_takes_motion_capture_whatever_its_names(name):
    target = disguised(real_model(name), seed=1)[0]
    for source, clip in (real_model("QuaterniusUAL"), "Walk_Loop"), (take("C03_Run"), 0):
        result = retarget(source.clip(clip), target)
        if pairs := [pair for pair in BONES if target.humanoid.keys() >= set(pair)]:
            assert degrees_between(spans(target, result, pairs), spans(source, source.clip(clip), pairs)).max() < 5
        else:  # limbs of one piece swing as the whole limb does
            pose = model_matrices(target.nodes, result.channels, SHARES * result.duration)
            rest = model_matrices(target.nodes, (), [0])[0]
            leg = target.humanoid["leftUpperLeg"]
            down = (pose[:, leg] @ np.linalg.inv(rest[leg]) @ (0, -1, 0, 0))[:, :3]
            assert degrees_between(down, spans(source, source.clip(clip), LIMBS[1:2])[0]).max() < 5


@pytest.mark.parametrize("name", ["A1_Stand", "B13_WalkTurnRight45", "C03_Run"])
def test_a_take_whose_zero_pose_is_no_pose_stands_upright_on_the_ground(name, caplog):
    source, target = take(name), real_model("QuaterniusUAL")
    clip = source.clip(0)
    result = retarget(clip, target)
    for pair, degrees in (("hips", "neck"), 10), (("rightUpperLeg", "leftUpperLeg"), 3):
        assert degrees_between(spans(target, result, [pair]), spans(source, clip, [pair])).max() < degrees
    lowest = [vertex_heights(target, result, time).min() for time in np.linspace(0, clip.duration, 15)]
    assert abs(min(lowest)) < 0.02 * 1.8
    assert "Run" in name or max(lowest) < 0.02 * 1.8
    assert np.hypot(*points(result, [0])[0, target.humanoid["hips"], ::2]) < 0.5
    assert "rest" not in caplog.text


def test_a_given_rest_agrees_with_the_one_that_is_worked_out():
    target, clip = real_model("QuaterniusUAL"), take("B3_Walk").clip(0)
    given, found = (retarget(clip, target, rest=rest) for rest in (take("A1_Stand").clip(0), None))
    heights = [points(each, SHARES * clip.duration)[..., 1] for each in (given, found)]
    assert np.abs(heights[0] - heights[1]).max() < 0.08


def without_skin(build):
    """A clip-only file has no bind pose to fall back on."""
    del build.json["skins"], build.json["nodes"][-1]["skin"], build.json["nodes"][-1]["mesh"]
    return build


def stray(**hips):
    build = humanoid(unit=1, tilt=0)
    node = build.json["nodes"][1]
    if "rotation" in hips:
        hips["rotation"] = quaternions.multiply(hips["rotation"], node["rotation"]).tolist()
    node.update(hips)
    without_skin(build)
    return gambol.load_model(build.glb())


@pytest.mark.parametrize(
    "hips",
    [
        {"translation": [0, 0.98, 3]},
        {"translation": [0, 0, 0]},
        {"rotation": turn("y", 90)},
        {"rotation": turn("x", 90)},
    ],
    ids=["ahead", "at the origin", "turned", "lying"],
)
def test_a_rest_pose_that_lies_elsewhere_than_the_clip_is_put_right(hips):
    target = gambol.sample_model()
    found, wanted = (points(retarget(model.clip(0), target), SHARES) for model in (stray(**hips), stray()))
    assert np.abs(found - wanted).max() < 0.035


def test_a_true_rest_can_be_given_and_a_rig_that_never_stands_is_warned_of(caplog):
    build = humanoid(unit=1, tilt=0)
    true = gambol.load_model(build.glb())
    spine, above = build.json["nodes"][2:4]
    bend = turn(np.cross(above["translation"], (1, 0, 0)), 80)
    spine["rotation"] = quaternions.multiply(spine["rotation"], bend).tolist()
    without_skin(build)
    build.clip("Crooked", keys(1, "translation", {0: (0, 1, 0), 1: (0, 1, 1)}))
    crooked, target = gambol.load_model(build.glb()), gambol.sample_model()
    found, wanted = retarget(crooked.clip(0), target, rest=true), retarget(true.clip(0), target)
    assert points(found, SHARES) == pytest.approx(points(wanted, SHARES), abs=1e-4)
    assert "rest=" not in caplog.text
    retarget(crooked.clip("Crooked"), target)
    assert "rest=" in caplog.text
    with pytest.raises(ArgumentError, match="rest must be for the same rig"):
        retarget(crooked.clip(0), target, rest=real_model("Fox"))
    with pytest.raises(ArgumentError, match="rest must be a Model or a Clip, not str"):
        retarget(crooked.clip(0), target, rest="TPose")


def test_a_rig_that_is_no_humanoid_is_warned_of(caplog):
    build = without_skin(humanoid())
    del build.json["animations"]
    for node in build.json["nodes"]:
        if "UpLeg" in node["name"]:
            node.update(name="Stump", translation=[0, 0, 0], scale=[0, 0, 0])
    retarget(gambol.sample_model().clip("Walk"), gambol.load_model(build.glb()))
    assert "is not recognised as a humanoid" in caplog.text


@pytest.mark.parametrize("name", ["KayKitKnight", "RobotExpressive"])
def test_a_large_round_head_does_not_sink_into_the_ground(name):
    target = real_model(name)
    at_rest = vertex_heights(target)
    result = retarget(real_model("QuaterniusUAL").clip("Death01"), target)
    lowest = vertex_heights(target, result, result.duration).min()
    assert lowest == pytest.approx(at_rest.min(), abs=0.02 * np.ptp(at_rest))


@pytest.mark.parametrize("name", ["rigs/Adventurer.glb", "CesiumMan", "KenneyCharacter", "rigs/EnemyLarge.glb"])
def test_feet_stay_on_the_ground_and_a_fallen_body_lies_on_it(name):
    source, target = real_model("QuaterniusUAL"), real_model(name)
    at_rest = vertex_heights(target)
    for clip, shares in ("Walk_Loop", SHARES), ("Death01", [0, 1]):
        result = retarget(source.clip(clip), target)
        lowest = [vertex_heights(target, result, share * result.duration).min() for share in shares]
        assert lowest == pytest.approx([at_rest.min()] * len(lowest), abs=0.02 * np.ptp(at_rest))


@pytest.mark.parametrize(("source", "target"), [("Wolf", "Horse"), ("Horse", "Wolf")])
def test_loose_feet_stay_on_the_legs_of_an_animal(source, target):
    target = real_model(f"rigs/{target}.glb")
    clip = next(clip for clip in real_model(f"rigs/{source}.glb").clips if clip.name.endswith("Gallop"))
    at, rest = points(retarget(clip, target), SHARES * clip.duration), model_matrices(target.nodes, (), [0])[..., :3, 3]
    for leg in "Back{}Leg.L", "Back{}Leg.R", "Front{}Leg.L", "Front{}Leg.R":
        knee, foot = target.node(leg.format("Lower")).index, target.node("IK" + leg.format("")).index
        found, own = (np.linalg.norm(each[:, knee] - each[:, foot], axis=-1) for each in (at, rest))
        assert found == pytest.approx(np.full(len(found), own), rel=0.01)


def test_a_loose_bone_that_the_source_lacks_goes_with_the_body():
    target = gambol.load_model(humanoid(loose=("LeftShoulder", "LeftToes")).glb())
    result = retarget(real_model("KayKitKnight").clip("Dodge_Left"), target)
    at, rest = points(result, SHARES * result.duration), model_matrices(target.nodes, (), [0])[..., :3, 3]
    shoulder, arm = target.node("mixamorig:LeftShoulder").index, target.humanoid["leftUpperArm"]
    found, own = (np.linalg.norm(each[:, shoulder] - each[:, arm], axis=-1) for each in (at, rest))
    assert found == pytest.approx(np.full(len(found), own), abs=0.02)
