from pathlib import Path

import pytest
from support import reference_pose as reference
from support.shared import conformance_model, conformance_names, expected_poses

from gambol.assets.gltf import read_model


def error_of(pose, expected, wanted):
    matrices, palette = pose.matrices(), pose.palette()
    meshes = {(mesh.node, mesh.index): mesh for mesh in pose.model.meshes}
    return reference.conformance_error(
        expected,
        wanted,
        matrix=matrices.__getitem__,
        weights=pose.weights.__getitem__,
        positions=lambda *key: pose.vertices(meshes[key], palette).positions,
    )


@pytest.mark.parametrize("name", conformance_names())
def test_the_loaded_data_gives_the_reference_poses(name):
    expected = expected_poses(name)
    tolerance = reference.conformance_tolerance(expected)
    model = read_model(conformance_model(name), root=Path())
    assert {f"{mesh.node}/{mesh.index}" for mesh in model.meshes} >= set(expected["vertices"])
    assert error_of(reference.rest(model), expected, expected["rest"]) < tolerance
    for animation in expected["animations"]:
        clip = model.clips[animation["index"]]
        assert (clip.name, clip.duration) == (animation["name"] or "", pytest.approx(animation["duration"]))
        for wanted in animation["samples"]:
            assert error_of(reference.sample(model, clip, wanted["time"]), expected, wanted) < tolerance
