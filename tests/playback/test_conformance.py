import esper
import numpy as np
import pytest
from support import reference_pose as reference
from support.characters import components, matrix
from support.shared import conformance_model, conformance_names, expected_poses, missing

import gambol


def spawned(name):
    try:
        model = gambol.load_model(conformance_model(name))
    except gambol.AssetError as error:
        if "extra: pip install" in str(error):
            missing(str(error))
        raise
    gambol.install()
    _, animator, renderer = components(gambol.spawn(model))
    animator.loop = False
    return model, animator, {(part.node, part.index): part for part in renderer.primitives}


def show(animator, clip, time):
    animator.play(clip)
    animator.seek(time)
    esper.process(0)


@pytest.mark.parametrize("name", conformance_names())
def test_every_file_plays_within_tolerance_of_the_reference_poses(name):
    expected = expected_poses(name)
    _, animator, parts = spawned(name)

    def error(wanted):
        return reference.conformance_error(
            expected,
            wanted,
            matrix=lambda node: matrix(animator, node),
            weights=animator.morph_weights,
            positions=lambda *key: parts[key].positions,
        )

    assert error(expected["rest"]) < reference.conformance_tolerance(expected)
    for animation in expected["animations"]:
        for wanted in animation["samples"]:
            show(animator, animation["index"], wanted["time"])
            assert error(wanted) < reference.conformance_tolerance(expected), (animation["name"], wanted["time"])


@pytest.mark.parametrize("name", conformance_names())
def test_the_tolerance_holds_at_any_time_for_every_vertex_and_normal(name):
    model, animator, parts = spawned(name)
    random, diagonal = np.random.default_rng(1), expected_poses(name)["diagonal"]
    for clip in model.clips[:: 1 + len(model.clips) // 8]:
        for time in random.uniform(0, clip.duration, 2):
            show(animator, clip, time)
            pose = reference.sample(model, clip, time)
            palette = pose.palette()
            for part in parts.values():
                right = pose.vertices(part.mesh, palette)
                assert np.linalg.norm(part.positions - right.positions, axis=1).max() < 1e-4 * diagonal
                for got, wanted in (part.normals, right.normals), (part.tangents, right.tangents):
                    assert (got is None) == (wanted is None)
                    assert got is None or np.abs(got - wanted).max() < 1e-3
