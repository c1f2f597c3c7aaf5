import numpy as np
import pytest
from support import reference_pose as reference
from support.characters import animator_of, tick
from support.gltf_builder import GltfBuilder, turn
from support.importing import puppet
from support.shared import conformance_model

import gambol


@pytest.fixture
def model():
    return gambol.load_model(puppet().glb())


def test_a_clip_from_arrays_plays_what_it_was_given(model):
    slide = np.array([(0, 1, 0), (2, 1, 0)], np.float32)
    clip = gambol.Clip.from_arrays(
        model,
        [0, 2],
        translations={"Hip": slide},
        rotations={1: [turn("z", 0), np.multiply(turn("z", 90), -3)]},
        scales={model.node("Boot"): [(1, 1, 1), (3, 3, 3)]},
        weights={"Leg": [(0, 0), (1, 0.5)]},
        name="Made",
    )
    slide[:] = 9
    animator = animator_of(model, clip=clip)
    tick(1)
    assert (clip.name, clip.duration, animator.morph_weights("Leg").tolist()) == ("Made", 2, [0.5, 0.25])
    boot = reference.compose((1, 2, 0.5), turn("z", 45), (2, 2, 2))
    assert np.allclose(np.array(animator.node_matrix("Boot")), boot, atol=1e-5)
    assert np.allclose(model.sample(clip, [1])[0], animator.node_matrices, atol=1e-5)


@pytest.mark.parametrize(
    ("times", "arrays", "cause"),
    [
        ([], {}, "at least one key"),
        ([[0, 1]], {}, "one row of seconds"),
        ([0, 2, 1], {}, r"times\[2\] is 1 after 2"),
        ([-1, 0], {}, "begins at -1 s"),
        ([0, np.nan], {}, "times must be finite"),
        (1.7e9 + np.arange(9), {}, "subtract the first time"),
        ([0, 1], {"translations": np.zeros((2, 3))}, "must be a dict from nodes"),
        ([0, 1], {"translations": {"Hips": np.zeros((2, 3))}}, 'did you mean "Hip"'),
        ([0, 1], {"translations": {"Hip": np.zeros((3, 3))}}, r"translations\['Hip'\] must have the shape \(2, 3\)"),
        ([0, 1], {"scales": {"Hip": [(1, 1, 1), (1, 1e39, 1)]}}, "row 1 is not"),
        ([0, 1], {"scales": {"Hip": np.ones((2, 3)), 0: np.ones((2, 3))}}, "twice"),
        ([0, 1], {"rotations": {"Hip": np.zeros((2, 3))}}, "x, y, z, w"),
        ([0, 1], {"rotations": {"Hip": np.zeros((2, 4))}}, "all zeros"),
        ([0, 1], {"rotations": {"Hip": "spin"}}, "an array of numbers"),
        ([0, 1], {"weights": {"Hip": [0, 1]}}, "no morph targets"),
    ],
)
def test_wrong_arrays_are_refused_by_name(model, times, arrays, cause):
    with pytest.raises(gambol.GambolError, match=cause):
        gambol.Clip.from_arrays(model, times, **arrays)


@pytest.mark.parametrize("name", ["Fox", "InterpolationTest", "CesiumMan"])
def test_sampling_agrees_with_the_reference_and_holds_beyond_the_ends(name):
    model = gambol.load_model(conformance_model(name))
    for clip in model.clips:
        times = np.random.default_rng(1).uniform(-0.3, 1.3, 6) * clip.duration
        wanted = [reference.sample(model, clip, time).matrices().swapaxes(1, 2) for time in times.clip(0)]
        assert np.allclose(model.sample(clip, times), wanted, atol=1e-4)


def test_sampling_takes_a_name_another_files_clip_and_any_number_of_times(model):
    build = GltfBuilder()
    build.chain("rig:Knee")
    other = gambol.load_model(build.glb())
    assert np.allclose(other.sample(model.clip("Kick"), [1])[0, 0, 1, :3], (0, 0, 1), atol=1e-6)
    assert model.sample("Kick", []).shape == (0, 4, 4, 4)
    times = np.linspace(0, 1, 60_000)
    assert np.allclose(model.sample(0, times)[:, 0, 3, 2], 2 * times, atol=1e-6)
    with pytest.raises(gambol.ArgumentError, match="animates no node"):
        gambol.sample_model().sample(gambol.Clip.from_arrays(other, [0], scales={0: [(2, 2, 2)]}), [0])
