"""Real VRM files against three-vrm's results, as loaded and after an import."""

import json
import math
from itertools import compress

import esper
import numpy as np
import pytest
from PIL import Image
from pyglm import glm
from support.avatars import animation
from support.characters import components
from support.command_line import gambol_command
from support.importing import imported, validator_errors
from support.shared import shared_file

import gambol

AVATARS = ["godette_vrm0", "godette_vrm1_derived"]
SPRINGS = [*AVATARS, "spring_sphere_collider", "spring_plane_collider", "spring_inside_collider"]


@pytest.fixture(params=["as loaded", "imported"])
def load(request, tmp_path):
    def load(name):
        path = shared_file(f"formats/vrm/{name}")
        return gambol.load_model(imported(path, tmp_path)[0] if request.param == "imported" else path)

    gambol.install()
    return load


def expected(name):
    return json.loads(shared_file(f"formats/vrm/expected/{name}.json").read_text())


def spring_error(model, data, ticks_a_step=1.0):
    transform, animator, _ = components(gambol.spawn(model, skinning="palette"))
    errors = []
    for tick in range(1, round(180 * ticks_a_step) + 1):
        step = tick / ticks_a_step
        angle = math.pi * min(step, 120) / 60
        transform.position = 0.15 * (1 - math.cos(2 * angle)), 0.05 * (1 - math.cos(4 * angle)), 0
        transform.rotation = glm.angleAxis(0.4 * (1 - math.cos(angle)), glm.vec3(0, 1, 0))
        esper.process(1 / 60 / ticks_a_step)
        if points := data["steps"].get(f"{step:g}"):
            found = [animator.node_world_matrix(node)[3].xyz for node in data["nodes"]]
            errors.append(np.linalg.norm(np.array(found) - points, axis=1).max())
    assert len(errors) > 5
    return max(errors)


@pytest.mark.parametrize("name", SPRINGS)
def test_springs_match(load, name):
    data = expected(f"{name}.springs")
    assert spring_error(load(data["file"]), data) < 1e-4


@pytest.mark.parametrize(("ticks_a_step", "tolerance"), [(4, 1e-4), (0.5, 0.01)])
def test_springs_step_at_60_hz_whatever_the_tick(ticks_a_step, tolerance):
    """A slower tick gives only every other position of the character, and the rest are interpolated."""
    gambol.install()
    data = expected("godette_vrm1_derived.springs")
    assert spring_error(gambol.load_model(shared_file(f"formats/vrm/{data['file']}")), data, ticks_a_step) < tolerance


def test_constraints_match(load):
    _, animator, _ = components(gambol.spawn(load("godette_vrm1_derived.vrm")))
    for case in expected("godette_vrm1_derived.constraints")["cases"]:
        for node, (x, y, z, w) in case["set_local_rotation_xyzw"].items():
            animator.node(int(node)).rotation = glm.quat(w, x, y, z)
        esper.process(0)
        for node, (x, y, z, w) in case["expected_local_rotation_xyzw"].items():
            found = animator.node(int(node)).rotation
            assert glm.length(found * math.copysign(1, found.w) - glm.quat(w, x, y, z)) < 1e-5


@pytest.mark.parametrize("name", AVATARS)
def test_animations_match(load, name):
    data = expected(f"{name}.vrma")
    model = load(data["file"])
    for file, wanted in data["clips"].items():
        clip = load(file).clip(0)
        assert clip.duration == pytest.approx(wanted["duration"])
        _, animator, _ = components(gambol.spawn(model, clip=clip, springs=False))
        for sample in wanted["samples"]:
            animator.seek(sample["time"])
            esper.process(0)
            for bone, point in sample["bones"].items():
                assert glm.distance(animator.node_matrix(model.humanoid[bone])[3].xyz, point) < 1e-3, (file, bone)
            weights = {name: weight for name, weight in animator.expressions.items() if weight}
            assert weights == pytest.approx(sample["expressions"], abs=1e-3)


@pytest.mark.parametrize("name", AVATARS)
def test_a_mirrored_state_closes_the_other_eye_and_looks_the_other_way(load, name, tmp_path):
    motion = animation()
    node = motion.json["extensions"]["VRMC_vrm_animation"]["expressions"]["preset"]["happy"]
    motion.json["extensions"]["VRMC_vrm_animation"]["expressions"]["preset"] = {"blinkLeft": node, "lookLeft": node}
    (tmp_path / "Wink.vrma").write_bytes(motion.glb())
    model = load(f"{name}.vrm")
    for mirror, wanted in (False, {"blink_left", "look_left"}), (True, {"blink_right", "look_right"}):
        state = {"Name": "Wink", "Clip": str(tmp_path / "Wink.vrma"), "Mirror": mirror}
        _, animator, _ = components(gambol.spawn(model, controller={"States": [state]}, skinning="palette"))
        esper.process(0.9)
        assert {*compress(model.node("Face").morph_names, animator.morph_weights("Face"))} == wanted


def test_the_cubes_follow_and_smile(load):
    _, cubes, _ = components(gambol.spawn(load("constraint_cubes/cubes.gltf")))
    _, face, _ = components(gambol.spawn(load("cube_expressions/cube.gltf")))
    cubes.node(0).euler = 0, 60, 0
    face.expressions.update(aa=0.5, blinkLeft=1)
    esper.process(0)
    assert [cubes.node(name).euler.y for name in ("CubeB", "CubeC")] == pytest.approx([60, 30], abs=1e-3)
    assert [face.morph_weights(node)[1] for node in (21, 18, 20)] == [1.5, -0.75, 0]


def test_what_is_not_applied_is_listed(load):
    assert "changes to materials" in str(load("VRMC_vrm_expressions_isBinary_Overrides.vrm").repairs)
    assert "gaze is not applied" in str(load("test.vrma").repairs)
    assert "toon shading" in str(load("godette_vrm0.vrm").repairs)


def test_every_import_passes_the_validator(tmp_path):
    folder = shared_file("formats/vrm")
    files = [*folder.glob("*.vrm*"), *folder.rglob("*.gltf")]
    outputs = [imported(file, tmp_path)[0] for file in files]
    merged = imported(folder / "godette_vrm0.vrm", tmp_path / "merged", "--merge", folder / "test.vrma")[0]
    assert len(gambol.load_model(merged).clips) == 1
    assert len(files) == 11 and not validator_errors(*outputs, merged)


def test_a_preview_shows_either_version_from_its_front(tmp_path):
    pictures = []
    for name in AVATARS:
        outcome = gambol_command("render", shared_file(f"formats/vrm/{name}.vrm"), "-o", tmp_path / "front.png")
        assert outcome.status == 0, outcome.err
        with Image.open(tmp_path / "front.png") as picture:
            pictures.append(np.asarray(picture.convert("RGB"), float))
    assert (np.abs(pictures[0] - pictures[1]).max(axis=2) > 40).mean() < 0.005
