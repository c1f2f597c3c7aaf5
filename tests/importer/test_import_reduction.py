import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import reference_pose as reference
from support.gltf_builder import GltfBuilder, keys, turn
from support.importing import distance_between, imported, validator_errors
from support.shared import conformance_model

import gambol

FRAMES = np.arange(61) / 30


def reported_error(out):
    return float(re.search(r"largest measured error: (\S+) m", out)[1])


def reduced(build, folder, tolerance=0.001):
    source = build.save(folder / "model.glb")
    path, out = imported(source, folder / "out", "--tolerance", tolerance, "--force")
    return gambol.load_model(source.read_bytes()), gambol.load_model(path.read_bytes()), reported_error(out)


def test_the_knight_comes_under_sixty_percent_within_a_millimetre(tmp_path):
    source = conformance_model("KayKitKnight")
    path, out = imported(source, tmp_path, "--tolerance", "0.001")
    assert path.stat().st_size < 0.6 * source.stat().st_size
    assert f"{path.stat().st_size:,} bytes" in out
    before, after = gambol.load_model(source), gambol.load_model(path)
    assert [(clip.name, clip.duration) for clip in after.clips] == [(clip.name, clip.duration) for clip in before.clips]
    pairs = list(zip(before.clips, after.clips, strict=True))[::4]
    worst = max(distance_between(before, old, after, new, samples=4) for old, new in pairs)
    assert 0 < worst <= reported_error(out) <= 0.001
    assert validator_errors(path) == {}


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sampled_from([0, 0.0001, 0.003, 0.05]), st.sampled_from([0.01, 1, 30]))
def test_no_node_or_vertex_of_a_long_chain_strays_beyond_the_tolerance(tmp_path, seed, tolerance, scale):
    random, build = np.random.default_rng(seed), GltfBuilder()
    chain = build.chain(*"ABCDE", parent=build.node(scale=[scale] * 3), translation=(0, 0.4, 0))
    build.node(parent=chain[-1], mesh=build.mesh([(0, 0, 0), (3, 0, 0), (0, 0, 3)]))
    channels = []
    for node in chain:
        times = np.sort(random.uniform(0, 2, 40)) if node % 2 else FRAMES
        wave, axis = np.sin(random.uniform(1, 5) * times + random.random()), random.normal(size=3)
        kind = random.choice(["LINEAR", "LINEAR", "STEP"])
        channels += [
            keys(node, "rotation", zip(times, [turn(axis, 70 * w) for w in wave], strict=True)),
            keys(node, "translation", zip(times, [(0.1 * w, 0.4, 0) for w in wave], strict=True), str(kind)),
            keys(node, "scale", zip(times, [(1 + 0.2 * w, 1, 1) for w in wave], strict=True)),
        ]
    build.clip("Whip", *channels)
    before, after, reported = reduced(build, tmp_path, tolerance)
    assert distance_between(before, before.clips[0], after, after.clips[0], samples=67) <= tolerance
    assert reported <= tolerance


def test_straight_motion_comes_down_to_its_ends_and_a_spin_keeps_its_way_round(tmp_path):
    build = GltfBuilder()
    build.node(mesh=build.mesh())
    build.clip("Slide", keys(0, "translation", {time: (time, 0, 0) for time in FRAMES}))
    build.clip("Spin", keys(0, "rotation", {time: turn("y", 360 * time) for time in FRAMES}))
    before, after, _ = reduced(build, tmp_path)
    assert after.clip("Slide").channels[0].times.tolist() == [0, 2]
    assert 8 < len(after.clip("Spin").channels[0].times) < 20
    assert distance_between(before, before.clip("Spin"), after, after.clip("Spin")) < 0.001


def test_the_turn_of_a_socket_with_nothing_on_it_is_kept(tmp_path):
    build = GltfBuilder()
    socket = build.node("Socket", parent=build.node(mesh=build.mesh()))
    build.clip("Flick", keys(socket, "rotation", {time: turn("x", 40 * np.sin(np.pi * time)) for time in FRAMES}))
    _, after, _ = reduced(build, tmp_path)
    assert np.allclose(reference.sample(after, after.clips[0], 0.5).rotation[socket], turn("x", 40), atol=0.02)


def test_a_property_at_rest_is_dropped_only_if_no_clip_moves_it(tmp_path):
    build = GltfBuilder()
    build.node(mesh=build.mesh())
    unscaled = keys(0, "scale", dict.fromkeys(FRAMES, (1, 1, 1)))
    build.clip("Still", unscaled, keys(0, "translation", dict.fromkeys(FRAMES, (0, 0, 0))))
    build.clip("Move", unscaled, keys(0, "translation", {0: (0, 0, 0), 1: (1, 0, 0)}))
    _, after, _ = reduced(build, tmp_path)
    assert [(clip.duration, [channel.path for channel in clip.channels]) for clip in after.clips] == [
        (2, ["translation"])
    ] * 2


@pytest.mark.parametrize("interpolation", ["STEP", "LINEAR", "CUBICSPLINE"])
def test_morph_weights_lose_only_keys_that_repeat(tmp_path, interpolation):
    build = GltfBuilder()
    build.node(mesh=build.mesh(targets=[np.ones((3, 3))]))
    weights = {time: 0.0001 * (0.5 < time < 1) for time in FRAMES}
    if interpolation == "CUBICSPLINE":
        weights = {time: (0, weight, 0) for time, weight in weights.items()}
    build.clip("Blink", keys(0, "weights", weights, interpolation))
    before, after, _ = reduced(build, tmp_path, 0.1)
    assert len(after.clips[0].channels[0].times) <= 6
    assert distance_between(before, before.clips[0], after, after.clips[0], samples=131) < 1e-12
