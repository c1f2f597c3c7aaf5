"""What a model holds, for lawful files and for those that exporters really write."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference_pose as reference
from support.gltf_builder import TRIANGLE, GltfBuilder, keys, pointer_keys, turn
from support.importing import png, puppet

import gambol

SQUARE = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (1, 1, 0)]
COLOR = "/materials/0/pbrMetallicRoughness/baseColorFactor"


def load(build):
    return gambol.load_model(build.glb())


def shown(build, **primitive):
    build.node(mesh=build.mesh(**primitive))
    return load(build).meshes[0]


def repaired(model, words):
    return any(words in repair for repair in model.repairs)


def test_a_lawful_model_needs_no_repair_and_shares_only_read_only_arrays():
    model = load(puppet())
    leg, boot = model.meshes
    assert model.repairs == ()
    assert (model.palette_nodes.tolist(), leg.skeleton, boot.skeleton) == ([0, 1, 3], 0, None)
    assert (boot.joints[:, 0].tolist(), boot.weights.tolist()) == ([2] * 3, [[1, 0, 0, 0]] * 3)
    assert (model.nodes[2].morph_names, model.nodes[2].weights) == (("Bulge", "Slide"), (0, 0))
    assert (leg.material.name, tuple(leg.material.base_color), boot.material.index) == ("Skin", (1, 0.5, 0.25, 1), None)
    assert leg.colors.tolist() == [[1, 1, 1, 1]] * 3
    floats = [leg.positions, leg.normals, leg.tangents, leg.uvs, leg.colors, leg.weights, leg.targets[0].positions]
    floats += [model.palette_binds, *(array for c in model.clips[0].channels for array in (c.times, c.values))]
    for arrays, dtype in (floats, np.float32), ([leg.indices, leg.joints], np.uint32):
        assert all(a.dtype == dtype and a.flags.c_contiguous and not a.flags.writeable for a in arrays)


def test_interleaved_quantized_attributes_are_unpacked():
    build = GltfBuilder()
    rows = np.zeros(3, [("position", "<i2", 4), ("normal", "i1", 4)])
    rows["position"][:, :3], rows["normal"][:, 2] = np.multiply(TRIANGLE, 300), -128
    common = {"bufferView": build.view(rows.tobytes(), byteStride=12), "count": 3, "type": "VEC3"}
    position = build.add("accessors", componentType=5122, **common)
    normal = build.add("accessors", componentType=5120, byteOffset=8, normalized=True, **common)
    mesh = shown(build, primitives=[{"attributes": {"POSITION": position, "NORMAL": normal}}])
    assert (mesh.positions[1].tolist(), mesh.normals.tolist()) == ([300, 0, 0], [[0, 0, -1]] * 3)


def test_floats_at_an_odd_offset_come_back_aligned():
    build = GltfBuilder()
    view = build.view(b"\0" + np.float32(TRIANGLE).tobytes())
    position = build.add("accessors", bufferView=view, byteOffset=1, componentType=5126, count=3, type="VEC3")
    mesh = shown(build, primitives=[{"attributes": {"POSITION": position}}])
    assert mesh.positions.flags.aligned
    assert np.array_equal(mesh.positions, TRIANGLE)


def test_an_accessor_with_no_buffer_view_is_zeros_under_its_sparse_values():
    build = GltfBuilder()
    sparse = {
        "count": 1,
        "indices": {"bufferView": build.view(bytes([2])), "componentType": 5121},
        "values": {"bufferView": build.view(np.float32([7, 8, 9]).tobytes())},
    }
    targets = [
        {"POSITION": build.add("accessors", componentType=5126, count=3, type="VEC3", sparse=each)}
        for each in (sparse, None)
    ]
    mesh = shown(build, primitives=[build.primitive() | {"targets": targets}])
    assert mesh.targets[0].positions.tolist() == [[0, 0, 0], [0, 0, 0], [7, 8, 9]]
    assert not mesh.targets[1].positions.any()


@pytest.mark.parametrize(
    ("mode", "indices"), [(0, []), (1, []), (3, []), (4, [0, 1, 2]), (5, [0, 1, 2, 1, 3, 2]), (6, [1, 2, 0, 2, 3, 0])]
)
def test_every_mode_gives_triangles_or_none(mode, indices):
    mesh = shown(GltfBuilder(), positions=SQUARE, mode=mode)
    assert (mesh.indices.tolist(), len(mesh.positions)) == (indices, 4)


def test_a_primitive_with_no_positions_is_left_out_and_the_next_keeps_its_number():
    build = GltfBuilder()
    assert shown(build, primitives=[{"attributes": {}}, build.primitive()]).index == 1


def test_a_mirrored_rigid_part_keeps_facing_outward():
    build = GltfBuilder()
    mesh = build.mesh()
    mirror = build.node(mesh=mesh, scale=(-1, 1, 1))
    build.node(parent=mirror, mesh=mesh)
    build.node(parent=mirror, mesh=mesh, matrix=np.diag([1, 1, -1, 1]).ravel())
    assert [mesh.indices.tolist() for mesh in load(build).meshes] == [[0, 2, 1], [0, 2, 1], [0, 1, 2]]


@given(
    st.tuples(*[st.floats(-1, 1)] * 4).filter(lambda q: math.hypot(*q) > 0.1),
    st.tuples(*[st.sampled_from([-2, -0.001, 0, 1, 30])] * 3),
)
def test_a_matrix_with_mirrors_or_zero_scale_decomposes_exactly(rotation, scale):
    matrix = reference.compose((1, 2, 3), rotation, scale)
    build = GltfBuilder()
    build.node(matrix=matrix.T.ravel().astype(np.float32))
    model = load(build)
    assert model.nodes[0].sheared_matrix is None
    assert np.allclose(reference.rest(model).matrices()[0], matrix, atol=2e-5)


@pytest.mark.parametrize("columns", [[(1, 0, 0), (1, 1, 0), (0, 0, 1)], [(1, 0, 0), (2, 0, 0), (3, 0, 0)]])
def test_a_matrix_with_shear_is_kept(columns):
    matrix = np.eye(4)
    matrix[:3, :3] = columns
    build = GltfBuilder()
    build.node(matrix=matrix.ravel())
    model = load(build)
    assert np.array_equal(reference.rest(model).matrices()[0], matrix.T)
    assert np.isclose(np.linalg.norm(reference.rest(model).rotation[0]), 1)
    assert repaired(model, "shear")


def test_rotations_are_made_unit():
    build = GltfBuilder()
    build.node(rotation=(0, 0, 3, 4))
    build.node(rotation=(0, 0, 0, 0))
    build.clip("Spin", keys(0, "rotation", {0: (0, 0, 0, 0), 1: (0, 2, 0, 0)}))
    model = load(build)
    assert np.allclose(reference.rest(model).rotation, [(0, 0, 0.6, 0.8), (0, 0, 0, 1)])
    assert model.clips[0].channels[0].values.tolist() == [[0, 0, 0, 1], [0, 1, 0, 0]]
    assert model.repairs[0] == "nodes[0].rotation and 1 more: is not a unit quaternion; normalised"


@pytest.mark.parametrize(
    ("scenes", "scene", "nodes"),
    [([[0], [1]], 1, [1]), ([[0], [1]], None, [0, 2]), ([], None, [0, 1, 2]), ([[2, 0, 0]], 0, [0, 2]), ([[]], 0, [])],
)
def test_the_default_scene_decides_which_meshes_there_are(scenes, scene, nodes):
    build = GltfBuilder()
    for parent in None, None, 0:
        build.node(parent=parent, mesh=build.mesh())
    build.json |= {"scenes": [{"nodes": roots} for roots in scenes], "scene": scene}
    model = load(build)
    assert ([mesh.node for mesh in model.meshes], len(model.nodes)) == (nodes, 3)


def test_a_chain_of_ten_thousand_nodes_loads_with_children_before_parents():
    build = GltfBuilder()
    build.json["nodes"] = [
        {"children": [index - 1] if index else [], "translation": [0, 1, 0]} for index in range(10_000)
    ]
    build.json["scenes"][0]["nodes"] = [9_999]
    assert reference.rest(load(build)).matrices()[0, 1, 3] == 10_000


def test_joint_weights_that_are_not_finite_count_as_none():
    build = GltfBuilder()
    skin = build.skin(build.chain("A", "B"))
    weights = [[math.nan, math.nan], [math.inf, 0.5], [0.25, 0.75]]
    build.node(mesh=build.mesh(joints=[[1, 0], [0, 1], [0, 1]], weights=weights), skin=skin)
    model = load(build)
    by_joint = np.einsum("vi,vij->vj", model.meshes[0].weights, np.eye(2)[model.meshes[0].joints])
    assert by_joint.tolist() == [[0, 1], [0, 1], [0.25, 0.75]] and repaired(model, "not finite")


@pytest.mark.parametrize(("number", "name"), list(enumerate(["LINEAR", "STEP", "CUBICSPLINE"])))
def test_an_interpolation_given_as_a_number_is_read_by_its_name(number, name):
    build = GltfBuilder()
    key = np.ones((3, 3) if name == "CUBICSPLINE" else 3)
    build.clip("Move", keys(build.node(), "translation", {0: key, 1: key}, name))
    build.json["animations"][0]["samplers"][0]["interpolation"] = number
    model = load(build)
    assert model.clips[0].channels[0].interpolation == name and repaired(model, f"read as {name}")


def test_joint_weights_are_repaired():
    build = GltfBuilder()
    skin = build.skin(build.chain("A", "B"), inverse_binds=None)
    joints, weights = [[0, 1], [1, 0], [1, 999], [999], [0, 1]], [[1, 3], [0, 0], [1, 0], [0], [-1, 2]]
    build.node(mesh=build.mesh(np.zeros((5, 3)), joints=joints, weights=weights, mode=0), skin=skin)
    model = load(build)
    by_joint = np.einsum("vi,vij->vj", model.meshes[0].weights, np.eye(2)[model.meshes[0].joints])
    assert by_joint.tolist() == [[0.25, 0.75], [0, 1], [0, 1], [1, 0], [0, 1]]
    assert np.array_equal(model.palette_binds, [np.eye(4)] * 2)
    assert all(repaired(model, words) for words in ("sum to 1", "no joint weight", "negative"))


def test_one_mesh_serves_many_nodes_and_skins():
    build = GltfBuilder()
    joints = build.chain(*"ABCDEF")
    mesh = build.mesh(primitives=[build.primitive(joints=[range(6)] * 3), build.primitive()])
    for skin in build.skin(joints), build.skin(joints[::-1]), None:
        build.node(mesh=mesh, skin=skin)
    model = load(build)
    moved_by = [model.palette_nodes[mesh.joints[0, mesh.weights[0] > 0]].tolist() for mesh in model.meshes]
    assert moved_by == [joints, [6], joints[::-1], [7], [8], [8]]
    assert [mesh.skeleton for mesh in model.meshes] == [0, None, 1, None, None, None]
    assert model.meshes[0].positions is model.meshes[2].positions


def test_a_nodes_morph_weights_override_its_meshs():
    build = GltfBuilder()
    mesh = build.mesh(targets=[TRIANGLE] * 2, morph_weights=[0.25, 0.5], morph_names=["Only"])
    for weights in None, [1, 0.75], [1]:
        build.node(mesh=mesh, weights=weights)
    model = load(build)
    assert [node.weights for node in model.nodes] == [(0.25, 0.5), (1, 0.75), (1, 0)]
    assert model.nodes[0].morph_names == ("Only", "")


def test_broken_normals_are_given_a_direction():
    mesh = shown(GltfBuilder(), normals=[(np.nan,) * 3, (0, 0, 0), (0, 0, 1)], tangents=[(1, 0, 0)] * 3)
    assert np.linalg.norm(mesh.normals, axis=1).tolist() == [1, 1, 1]
    assert mesh.tangents.tolist() == [[1, 0, 0, 1]] * 3


def test_uvs_are_the_base_colour_textures_own_with_its_transform():
    build = GltfBuilder()
    transform = {"offset": [0, 1], "rotation": math.pi / 2, "scale": [0.5, 0.25], "texCoord": 1}
    material = build.material(image=png(), extensions={"KHR_texture_transform": transform})
    primitive = build.primitive(uvs=[(9, 9)] * 3, material=material)
    primitive["attributes"]["TEXCOORD_1"] = build.accessor([(0, 0), (255, 0), (0, 255)], "uint8", normalized=True)
    assert np.allclose(shown(build, primitives=[primitive]).uvs, [(0, 1), (0, 0.5), (0.25, 1)], atol=1e-6)


def test_required_extensions_stop_a_load_only_if_they_may_bear_on_geometry():
    build = puppet()
    build.json["extensionsRequired"] = ["KHR_materials_sheen", "KHR_texture_basisu", "ACME_toon"]
    build.json["materials"][0]["extensions"] = {"ACME_toon": {}}
    build.json["textures"][0] = {"extensions": {"KHR_texture_basisu": {"source": 0}}}
    assert load(build).materials[0].image == png()
    build.json["nodes"][0]["extensions"] = {"ACME_toon": {}}
    with pytest.raises(gambol.AssetError, match="extensionsRequired: 'ACME_toon' is not supported"):
        load(build)


def test_the_spec_pages_worked_keys():
    build = GltfBuilder()
    build.node()
    build.clip("Late", keys(0, "scale", {1.5: (1, 1, 1), 2.5: (2, 2, 2)}))
    build.clip(
        "Cubic", keys(0, "scale", {0: [[0] * 3, [0] * 3, [4] * 3], 2: [[0] * 3, [1] * 3, [0] * 3]}, "CUBICSPLINE")
    )
    model = load(build)
    assert [reference.sample(model, model.clip("Late"), time).scale[0, 0] for time in (0, 2)] == [1, 1.5]
    assert reference.sample(model, model.clip("Cubic"), 1).scale[0, 0] == 1.5


def test_odd_channels_are_repaired():
    build = GltfBuilder()
    build.node()
    first, second = (keys(0, "translation", {-1: (0, 0, 0), 1: (x, 0, 0)}) for x in (1, 4))
    strays = keys(None, "scale", {9: (1, 1, 1)}), keys(0, "weights", {9: [1]}), keys(0, "colour", {9: [1]})
    build.clip("Odd", first, second, *strays)
    build.clip("Past", keys(0, "scale", {-2: (1, 1, 1)}))
    build.clip(None)
    model = load(build)
    assert [(clip.duration, len(clip.channels)) for clip in model.clips] == [(1, 1), (0, 1), (0, 0)]
    assert reference.sample(model, model.clips[0], 0).translation[0, 0] == 2
    assert all(repaired(model, words) for words in ("later one wins", "before 0 s", "no node", "has none"))


def test_pointers_at_nodes_become_ordinary_channels():
    build = puppet()
    build.clip(
        "Point",
        pointer_keys("/nodes/1/rotation", {0: turn("y", 30)}),
        pointer_keys("/nodes/2/weights/1", {0: 0.5}),
        pointer_keys("/nodes/2/weights", {0: (0.25, 1)}),
    )
    channels = load(build).clip("Point").channels
    assert [(c.node, c.path, c.first) for c in channels] == [(1, "rotation", 0), (2, "weights", 1), (2, "weights", 0)]
    assert [channel.values.tolist() for channel in channels[1:]] == [[[0.5]], [[0.25]]]


def test_other_pointers_rest_at_the_files_value_or_the_default():
    build = puppet()
    rests = {
        COLOR: (1, 0.5, 0.25, 1),
        "/materials/0/alphaCutoff": (0.5,),
        "/materials/0/emissiveFactor": (0, 0, 0),
        "/materials/0/normalTexture/scale": (1,),
        "/materials/0/normalTexture/extensions/KHR_texture_transform/scale": (1, 1),
    }
    build.clip("Glow", *(pointer_keys(pointer, {0: rest}) for pointer, rest in rests.items()))
    build.clip("Fade", pointer_keys(f"{COLOR}/3", {0: 0}))
    model = load(build)
    assert model.pointers == rests
    assert reference.sample(model, model.clip("Fade"), 0).pointers[COLOR].tolist() == [1, 0.5, 0.25, 0]
