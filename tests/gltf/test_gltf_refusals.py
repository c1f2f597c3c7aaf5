"""A file that cannot be used gets an AssetError with its name, the place and the cause, and nothing worse."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import reference_pose as reference
from support.gltf_builder import TRIANGLE, GltfBuilder, keys, pointer_keys
from support.importing import damaged, puppet, put

import gambol

pytestmark = pytest.mark.filterwarnings("error")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"\x89PNG\r\n", "is not a glTF file"),
        (b"BLENDER-v405", "a Blender file"),
        (b"version https://git-lfs.github.com/spec/v1", "Git LFS"),
        (b'{"name": "a package"}', 'no "asset"'),
        (b'{"asset": {"version": "2.0"}, ', "damaged"),
        (b'{"asset": {"version": "1.0"}, "nodes": {}}', "only glTF 2.0"),
        (b'{"asset": {}, "nodes": [{"scale": [1e999, 1, 1]}]}', "out of range"),
        (b'{"asset": {}, "extras": ' + b"[" * 100_000, "nested too deeply"),
        ('{"asset": {"version": "2.0"}}'.encode("utf-16"), "not UTF-8"),
        (b"glTF\1\0\0\0" + bytes(12), "GLB version 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_not_gltf_is_told_apart(tmp_path, data, cause):
    (tmp_path / "hero.glb").write_bytes(data)
    with pytest.raises(gambol.AssetError, match=rf"hero\.glb: .*{cause}"):
        gambol.load_model(tmp_path / "hero.glb")


def test_a_glb_cut_anywhere_is_reported_as_truncated():
    data = puppet().glb()
    for length in range(4, len(data), 7):
        with pytest.raises(gambol.AssetError, match="truncated"):
            gambol.load_model(data[:length])


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        ("scene", 1, "scene: scene 1 is out of range"),
        ("scenes/0/nodes/0", 4, "scenes[0].nodes: node 4 is out of range"),
        ("nodes/0/children/0", 4, "nodes[0].children: node 4 is out of range"),
        ("nodes/0/children/0", -1, "nodes[0].children[0]: expected int >= 0"),
        ("nodes/3/children", [0], "cycle"),
        ("nodes/2/children", [2], "nodes[2]: is its own ancestor"),
        ("nodes/2/children", [3], "node 3 is already a child of node 1"),
        ("nodes/2/mesh", 2, "nodes[2].mesh: mesh 2 is out of range"),
        ("nodes/2/skin", 1, "nodes[2].skin: skin 1 is out of range"),
        ("nodes/0/scale", [1e39, 1, 1], "nodes[0].scale: holds a number that is not finite"),
        ("nodes/0/rotation", [0, 0, 1], "nodes[0].rotation: has 3 numbers, not 4"),
        ("skins/0/joints/1", 4, "skins[0].joints: node 4 is out of range"),
        ("skins/0/joints", [0], "JOINTS_0: joint 1 is out of range: skin 0 has 1"),
        ("skins/0/joints", [0, 1, 2], "has 2 matrices for 3 joints"),
        ("meshes/0/primitives/0/material", 1, "primitives[0].material: material 1 is out of range"),
        ("meshes/0/primitives/0/indices", 99, "primitives[0].indices: accessor 99 is out of range"),
        ("meshes/0/primitives/0/attributes/NORMAL", 3, "NORMAL: accessor 3 is VEC2, not VEC3"),
        ("meshes/0/primitives/0/targets/1/POSITION", 99, "targets[1].POSITION: accessor 99 is out of range"),
        ("accessors/0/count", 2, "indices: vertex 2 is out of range"),
        ("accessors/1/count", 2, "NORMAL: has 2 elements for 3 vertices"),
        ("accessors/0/count", 4, "accessors[0]: its count of 4 needs 48 bytes, but buffer view 1 has 36"),
        ("accessors/0/byteOffset", 4, "accessors[0]: its count of 3 needs 40 bytes"),
        ("accessors/0/bufferView", 99, "accessors[0]: buffer view 99 is out of range"),
        ("accessors/0/componentType", 1, "accessors[0].componentType: invalid"),
        ("bufferViews/1/byteStride", 4, "overlap"),
        ("bufferViews/1/byteLength", 10**9, "bufferViews[1]: ends at byte"),
        ("bufferViews/1/buffer", 1, "bufferViews[1].buffer: buffer 1 is out of range"),
        ("animations/0/channels/0/sampler", 4, "channels[0]: sampler 4 is out of range"),
        ("animations/0/channels/0/target/node", 4, "channels[0].target.node: node 4 is out of range"),
        ("animations/0/samplers/0/input", 99, "samplers[0]: accessor 99 is out of range"),
        ("accessors/13/bufferView", None, "has no data for its 2 key times"),
        ("animations/0/samplers/0/interpolation", "CUBICSPLINE", "has 2 output values for 2 CUBICSPLINE keys"),
    ],
)
def test_a_wrong_field_is_named_with_its_cause(path, value, message):
    build = puppet()
    put(build.json, path.split("/"), value)
    with pytest.raises(gambol.AssetError) as caught:
        gambol.load_model(build.glb())
    assert str(caught.value).startswith("<bytes>: ")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("channel", "message"),
    [
        (keys(0, "scale", {1: (1, 1, 1), 0: (1, 1, 1)}), r"samplers\[0\].input: the key times are unsorted"),
        (keys(0, "scale", {0: (1, 1, 1), np.inf: (1, 1, 1)}), r"samplers\[0\].input: element 1 .* not finite"),
        (keys(0, "scale", {0: (1, 1, 1), 1: (1, np.nan, 1)}), r"samplers\[0\].output: key 1 is not finite"),
        (pointer_keys("/nodes/4/scale", {0: (1, 1, 1)}), "node 4 is out of range"),
        (pointer_keys("/nodes/2/weights/2", {0: 1}), "morph weight 2 is out of range"),
        (pointer_keys("/materials/1/alphaCutoff", {0: 1}), "index 1 is out of range"),
    ],
)
def test_bad_keys_are_found_at_load_not_at_first_play(channel, message):
    build = puppet()
    build.clip("Bad", channel)
    with pytest.raises(gambol.AssetError, match=message):
        gambol.load_model(build.glb())


def test_a_sparse_index_out_of_range_is_refused():
    build = puppet()
    indices = {"bufferView": build.view(bytes([3])), "componentType": 5121}
    build.json["accessors"][0]["sparse"] = {"count": 1, "indices": indices, "values": {"bufferView": 1}}
    with pytest.raises(gambol.AssetError, match=r"accessors\[0\].sparse: index 3 is out of range"):
        gambol.load_model(build.glb())


def zeros(build, count, kind="VEC3"):
    return build.add("accessors", componentType=5126, count=count, type=kind)


def one_huge_accessor(build):
    build.node(mesh=build.mesh(primitives=[{"attributes": {"POSITION": zeros(build, 10**9)}}]))


def many_large_accessors(build):
    targets = [{"POSITION": zeros(build, 10**6)} for _ in range(200)]
    build.node(mesh=build.mesh(primitives=[{"attributes": targets[0], "targets": targets}]))


def many_instances(build):
    mesh = build.mesh(primitives=[{"attributes": {"POSITION": zeros(build, 10**5)}}])
    for _ in range(1000):
        build.node(mesh=mesh)


def many_primitives_on_many_nodes(build):
    mesh = build.mesh(primitives=[build.primitive(TRIANGLE)] * 2000)
    for _ in range(2000):
        build.node(mesh=mesh)


def many_channels_on_one_sampler(build):
    sampler = {"input": zeros(build, 10**6, "SCALAR"), "output": zeros(build, 10**6)}
    channel = {"sampler": 0, "target": {"node": build.node(), "path": "scale"}}
    build.json["animations"] = [{"samplers": [sampler], "channels": [channel]}] * 1000


def huge_compressed_view(build):
    packed = {"buffer": 0, "byteLength": 4, "byteStride": 256, "count": 10**8, "mode": "ATTRIBUTES"}
    view = build.view(bytes(4), extensions={"EXT_meshopt_compression": packed})
    build.add("accessors", bufferView=view, componentType=5126, count=1, type="VEC3")


@pytest.mark.parametrize(
    "claim",
    [
        one_huge_accessor,
        many_large_accessors,
        many_instances,
        many_primitives_on_many_nodes,
        many_channels_on_one_sampler,
        huge_compressed_view,
    ],
)
def test_a_claim_of_gigabytes_is_refused_before_the_memory_is_taken(claim):
    build = GltfBuilder()
    claim(build)
    data = build.glb()
    load_model = gambol.load_model
    tracemalloc.start()
    try:
        with pytest.raises(gambol.AssetError, match=r"gambol\.limits\.decoded_bytes"):
            load_model(data)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("limit", "value"), [("nodes", 3), ("depth", 2), ("file_bytes", 99), ("decoded_bytes", 99)])
def test_a_limit_is_named_and_can_be_raised(monkeypatch, limit, value):
    with monkeypatch.context() as patch:
        patch.setattr(gambol.limits, limit, value)
        with pytest.raises(gambol.AssetError, match=f"gambol.limits.{limit}"):
            gambol.load_model(puppet().glb())
    assert len(gambol.load_model(puppet().glb()).nodes) == 4


def assert_sound_or_refused(data):
    try:
        model = gambol.load_model(data)
    except gambol.AssetError:
        return
    for mesh in model.meshes:
        assert mesh.indices.max(initial=0) < max(len(mesh.positions), 1)
        assert np.allclose(mesh.weights.sum(axis=1), 1)
        assert len(mesh.targets) <= len(model.nodes[mesh.node].weights)
        for pose in reference.rest(model), *(reference.sample(model, clip, 0.5) for clip in model.clips):
            assert np.isfinite(pose.vertices(mesh).positions).all()


@settings(max_examples=400)
@given(damaged(puppet()))
def test_any_damage_to_the_json_gives_a_sound_model_or_an_asset_error(data):
    assert_sound_or_refused(data)


@settings(max_examples=150)
@given(st.integers(0, len(puppet().blob) - 4), st.binary(min_size=4, max_size=4) | st.just(b"\xff" * 4))
def test_any_damage_to_the_buffer_gives_a_sound_model_or_an_asset_error(offset, noise):
    build = puppet()
    build.blob[offset : offset + 4] = noise
    assert_sound_or_refused(build.glb())
