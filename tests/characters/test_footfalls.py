"""Footfalls and ground speeds, as they are found at load."""

import json

import numpy as np
import pytest
from pytest import approx
from support.command_line import gambol_command
from support.gltf_builder import GltfBuilder, keys, turn
from support.shared import conformance_model, shared_file

import gambol
from gambol.engine.math.quaternions import rotate
from gambol.engine.pose.gait import footfalls, ground_speed


def stepper(names=("LeftFoot", "RightFoot"), *, speed=1.5, degrees=0, stance=0.6, travels=False, strides=1, lag=0.5):
    """Feet that hold the ground exactly. A stride takes a second, in which the left foot lands at 0.2 s."""
    way = rotate(turn("y", degrees), (0, 0, 1))
    times = np.linspace(0, strides, 60 * strides + 1)
    build = GltfBuilder()
    body = build.node("Base" if names[0] != "LeftFoot" else "Hips", translation=(0, 1, 0))
    build.node(parent=body, translation=(0, 0.7, 0))
    channels = [keys(body, "translation", {time: (0, 1, 0) + way * speed * time * travels for time in times})]
    for name, x, landing in zip(names, (0.1, -0.1), (0.2, 0.2 + lag), strict=True):
        foot = build.node(name, parent=body, translation=(x, -1, 0))
        phases = (times - landing) % 1
        ahead = np.interp(phases, (0, stance, 1), (0.5, -0.5, 0.5)) * stance * speed
        lift = 0.15 * np.sin(np.pi * np.interp(phases, (stance, 1), (0, 1)))
        places = np.outer(ahead, way) + np.outer(lift, (0, 1, 0)) + (x, -1, 0)
        channels.append(keys(foot, "translation", zip(times, places, strict=True)))
    build.clip("Go", *channels)
    return build


def gait_of(build):
    model = gambol.load_model(build.glb())
    return footfalls(model.clips[0], model), ground_speed(model.clips[0], model)


@pytest.mark.parametrize("travels", [False, True], ids=["in place", "travelling"])
@pytest.mark.parametrize("degrees", [0, 180, 90, -45])
@pytest.mark.parametrize(("speed", "stance"), [(0.5, 0.7), (1.5, 0.6), (5, 0.25)])
def test_walks_and_runs_in_any_direction(travels, degrees, speed, stance):
    found, measured = gait_of(stepper(speed=speed, stance=stance, degrees=degrees, travels=travels))
    assert found == {"Left": approx((0.2,), abs=0.02), "Right": approx((0.7,), abs=0.02)}
    assert measured == approx(speed, rel=0.01)


def test_a_clip_of_several_strides_has_a_footfall_for_each():
    found, _ = gait_of(stepper(strides=3))
    assert found == {"Left": approx((0.2, 1.2, 2.2), abs=0.02), "Right": approx((0.7, 1.7, 2.7), abs=0.02)}


@pytest.mark.parametrize("names", [(None, None), ("Bone.004", "Bone.009"), ("Paw_L", "Paw_R")])
def test_feet_with_no_usable_names_are_found_by_shape(names):
    assert gait_of(stepper(names)) == gait_of(stepper())


@pytest.mark.parametrize("options", [{"lag": 0}, {"speed": 0}], ids=["hopping", "marking time"])
def test_feet_that_do_not_stride_make_no_gait(options):
    assert gait_of(stepper(**options)) == ({}, None)


@pytest.mark.parametrize(("name", "speed"), [("Walk", 1.2), ("Run", 3.5)])
def test_the_samples_gaits_are_found_as_they_were_made(name, speed):
    model = gambol.sample_model()
    clip = model.clip(name)
    left, right = (approx((clip.duration * phase,), abs=0.03) for phase in (0.25, 0.75))
    assert footfalls(clip, model) == {"Left": left, "Right": right}
    assert footfalls(gambol.mirror(clip), model) == {"Left": right, "Right": left}
    assert ground_speed(clip, model) == approx(speed, rel=0.01)


def test_a_borrowed_clip_is_measured_on_the_model_that_plays_it():
    clip = gambol.load_model(stepper().glb()).clips[0]
    giant = stepper()
    giant.json["scenes"][0]["nodes"] = [giant.node("Armature", children=[0], scale=(2, 2, 2))]
    assert ground_speed(clip, gambol.load_model(giant.glb())) == approx(3, rel=0.01)


@pytest.mark.parametrize(
    ("source", "gaits"),
    [
        ("QuaterniusUAL", "Crouch_Fwd_Loop Jog_Fwd_Loop Push_Loop Sprint_Loop Walk_Formal_Loop Walk_Loop"),
        (
            "KayKitKnight",
            "Running_A Running_B Running_Strafe_Left Running_Strafe_Right "
            "Walking_A Walking_B Walking_Backwards Walking_C",
        ),
        ("RobotExpressive", "Running Walking"),
        ("KenneyCharacter", "walk"),
        ("Fox", "Walk Run"),
        ("rigs/Wolf.glb", "Gallop Walk"),
        ("rigs/Horse.glb", "Gallop Gallop_Jump Walk"),
    ],
)
def test_real_gaits_are_told_from_every_other_clip(source, gaits):
    model = gambol.load_model(shared_file(source) if "/" in source else conformance_model(source))
    found = {clip: landings for clip in model.clips if (landings := footfalls(clip, model))}
    assert [clip.name.rpartition("|")[2] for clip in found] == gaits.split()
    if source not in ("Fox", "rigs/Wolf.glb", "rigs/Horse.glb"):
        for clip, landings in found.items():
            (left,), (right,) = landings["Left"], landings["Right"]
            assert (right - left) / clip.duration % 1 == approx(0.5, abs=0.13 if "Push" in clip.name else 0.04)


def test_inspect_gives_the_ground_speed_of_a_gait_in_place(tmp_path):
    build = stepper()
    build.clip("Stand", keys(0, "translation", {0: (0, 1, 0), 1: (0, 0.98, 0)}))
    path = build.save(tmp_path / "a.glb")
    assert "in place; ground speed 1.50 m/s\n" in gambol_command("inspect", path).out
    go, stand = json.loads(gambol_command("inspect", path, "--json").out)["clips"]
    assert go["ground_speed"] == approx(1.5, rel=0.01) and go["footfalls"]["Left"] == approx([0.2], abs=0.02)
    assert (stand["ground_speed"], stand["footfalls"]) == (None, {})
