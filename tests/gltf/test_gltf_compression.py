import sys

import numpy as np
import pytest
from support.gltf_builder import GltfBuilder
from support.importing import need_decoders
from support.shared import conformance_model

import gambol

POINTS = np.float32([(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0.5)])


@pytest.fixture
def meshoptimizer():
    need_decoders()
    return pytest.importorskip("meshoptimizer")


@pytest.fixture
def draco():
    need_decoders()
    return pytest.importorskip("DracoPy")


def packed(build, data, count, stride, accessor, extension="KHR_meshopt_compression", mode="ATTRIBUTES", **fields):
    build.view(bytes(data))
    span = build.json["bufferViews"][-1]
    description = span | {"count": count, "byteStride": stride, "mode": mode} | fields
    build.json["buffers"][1:] = [{"byteLength": 10**6, "extensions": {extension: {"fallback": True}}}]
    view = build.add("bufferViews", buffer=1, byteLength=count * stride, extensions={extension: description})
    if mode == "ATTRIBUTES":
        build.json["bufferViews"][view]["byteStride"] = stride
    return build.add("accessors", bufferView=view, count=count, **accessor)


def loaded(build, primitive):
    build.node(mesh=build.mesh(primitives=[primitive]))
    return gambol.load_model(build.glb()).meshes[0]


@pytest.mark.parametrize(
    ("name", "filter_", "stored", "accessor", "right"),
    [
        ("POSITION", "NONE", np.float32([1, 2, 3]), (5126, "VEC3"), (1, 2, 3)),
        ("POSITION", "EXPONENTIAL", np.uint32([0xFF000003, 0x02000001, 0x00FFFFFF]), (5126, "VEC3"), (1.5, 4, -1)),
        ("NORMAL", "OCTAHEDRAL", np.int8([0, -127, 127, 0]), (5120, "VEC3"), (0, -1, 0)),
        ("TANGENT", "QUATERNION", np.int16([0, 0, 0, 2044 | 1]), (5122, "VEC4"), (0, 1, 0, 0)),
        ("COLOR_0", "COLOR", np.uint8([128, 64, 256 - 32, 255]), (5121, "VEC4"), np.divide((224, 96, 96, 255), 255)),
        ("COLOR_0", "COLOR", np.uint16([511, 0, 512, 512]), (5123, "VEC4"), (0, 1, 0, 0)),
    ],
)
def test_each_meshopt_filter_is_undone(meshoptimizer, name, filter_, stored, accessor, right):
    build = GltfBuilder()
    words = np.tile(stored, (4, 1)).view(np.float32)  # older releases convert any other type
    data = meshoptimizer.encode_vertex_buffer(words, 4, stored.nbytes)
    described = {"componentType": accessor[0], "type": accessor[1], "normalized": accessor[0] != 5126}
    primitive = build.primitive(POINTS, mode=0)
    primitive["attributes"][name] = packed(build, data, 4, stored.nbytes, described, filter=filter_)
    mesh = loaded(build, primitive)
    got = {"POSITION": mesh.positions, "NORMAL": mesh.normals, "TANGENT": mesh.tangents, "COLOR_0": mesh.colors}[name]
    assert np.allclose(got, right, atol=1e-6)


@pytest.mark.parametrize("extension", ["EXT_meshopt_compression", "KHR_meshopt_compression"])
@pytest.mark.parametrize(("stride", "component"), [(2, 5123), (4, 5125)])
@pytest.mark.parametrize("mode", ["TRIANGLES", "INDICES"])
def test_meshopt_indices_unpack_at_either_size(meshoptimizer, extension, stride, component, mode):
    build, indices = GltfBuilder(), np.uint32([0, 1, 2, 2, 1, 3])
    encode = meshoptimizer.encode_index_buffer if mode == "TRIANGLES" else meshoptimizer.encode_index_sequence
    accessor = packed(
        build, encode(indices, 6, 4), 6, stride, {"componentType": component, "type": "SCALAR"}, extension, mode
    )
    assert loaded(build, build.primitive(POINTS) | {"indices": accessor}).indices.tolist() == indices.tolist()


@pytest.mark.parametrize(
    ("stride", "fields", "cause"),
    [
        (12, {}, "damaged"),
        (14, {}, "byteStride 14"),
        (12, {"filter": "QUATERNION"}, "byteStride 12"),
        (4, {"mode": "TRIANGLES"}, "not whole triangles"),
    ],
)
def test_bad_meshopt_data_is_refused_before_the_decoder_can_abort(meshoptimizer, stride, fields, cause):
    build = GltfBuilder()
    packed(build, bytes(64), 4, stride, {"componentType": 5126, "type": "SCALAR"}, **fields)
    with pytest.raises(gambol.AssetError, match=rf"bufferViews\[1\]: KHR_meshopt_compression: .*{cause}"):
        gambol.load_model(build.glb())


def draco_primitive(build, data, position_id=0):
    return {
        "attributes": {"POSITION": build.add("accessors", componentType=5126, count=4, type="VEC3")},
        "indices": build.add("accessors", componentType=5123, count=6, type="SCALAR"),
        "extensions": {
            "KHR_draco_mesh_compression": {"bufferView": build.view(data), "attributes": {"POSITION": position_id}}
        },
    }


@pytest.mark.parametrize("options", [{}, {"preserve_order": True}, {"create_metadata": True}])
def test_draco_meshes_unpack_however_they_were_encoded(draco, options):
    build = GltfBuilder()
    mesh = loaded(build, draco_primitive(build, draco.encode(POINTS, np.array([[0, 1, 2], [2, 1, 3]]), **options)))
    corners = np.round(mesh.positions[mesh.indices], 3).tolist()
    assert sorted(corners) == sorted(POINTS[[0, 1, 2, 2, 1, 3]].tolist())


@pytest.mark.parametrize(
    ("damage", "position_id", "cause"),
    [
        (lambda data: data[:8], 0, "damaged"),
        (lambda data: data[:20], 0, "damaged"),
        (lambda data: data[:12] + b"\xff\xff\xff\x7f" + data[13:], 0, "claims 268,435,455"),
        (bytes, 7, "no attribute 7"),
    ],
)
def test_bad_draco_data_is_refused(draco, damage, position_id, cause):
    build, data = GltfBuilder(), draco.encode(POINTS, np.array([[0, 1, 2], [2, 1, 3]]))
    with pytest.raises(gambol.AssetError, match=f"KHR_draco_mesh_compression: .*{cause}"):
        loaded(build, draco_primitive(build, damage(data), position_id))


@pytest.fixture
def without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "DracoPy", None)
    monkeypatch.setitem(sys.modules, "meshoptimizer", None)


@pytest.mark.parametrize(
    ("name", "extension", "package"),
    [
        ("Fox_Draco", "KHR_draco_mesh_compression", "DracoPy"),
        ("Fox_Meshopt", "EXT_meshopt_compression", "meshoptimizer"),
    ],
)
def test_without_the_extra_the_error_says_what_to_install(without_the_extra, name, extension, package):
    data = conformance_model(name).read_bytes()
    with pytest.raises(gambol.AssetError, match=f"{extension} .* pip install {package}$"):
        gambol.load_model(data)


def test_without_the_extra_an_uncompressed_fallback_is_used(without_the_extra):
    build = GltfBuilder()
    primitive = build.primitive(POINTS, mode=0)
    primitive["extensions"] = {"KHR_draco_mesh_compression": {"bufferView": 0, "attributes": {"POSITION": 0}}}
    description = {"buffer": 0, "byteLength": 4, "byteStride": 12, "count": 4, "mode": "ATTRIBUTES"}
    build.json["bufferViews"][0]["extensions"] = {"EXT_meshopt_compression": description}
    build.node(mesh=build.mesh(primitives=[primitive]))
    assert np.array_equal(gambol.load_model(build.gltf().encode()).meshes[0].positions, POINTS)
