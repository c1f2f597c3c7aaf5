"""Primitives that share a vertex buffer, and morph targets that list only the vertices that they move."""

import pickle

import numpy as np
import pytest
from pytest import approx
from support import reference_pose as reference
from support.characters import components, tick
from support.gltf_builder import GltfBuilder, keys, turn

import gambol


def character(model):
    gambol.install()
    return components(gambol.spawn(model, clip=model.clips[0]))[1:]


def assert_right(model, renderer, time):
    pose = reference.sample(model, model.clips[0], time)
    for part in renderer.primitives:
        right = pose.vertices(part.mesh, pose.palette())
        for name in "positions", "normals", "tangents":
            wanted = getattr(right, name)
            assert getattr(part, name) is None if wanted is None else getattr(part, name) == approx(wanted, abs=1e-4)


def hair(strands, count=60, *, second_node=False):
    chance = np.random.default_rng(1)
    build = GltfBuilder()
    joints = build.chain("Hips", "Head", translation=(0, 1, 0))
    points, offsets = chance.random((2, count, 3))
    whole = build.primitive(points, normals=[(0, 1, 0)] * count, joints=[[0, 1]] * count, targets=[offsets])
    pieces = [whole | {"indices": build.accessor(rows, "uint32")} for rows in np.arange(count).reshape(strands, -1)]
    mesh, skin = build.mesh(primitives=pieces), build.skin(joints)
    build.node("Hair", mesh=mesh, skin=skin, weights=[0.5])
    if second_node:
        build.node("Wig", mesh=mesh, skin=skin, weights=[1])
        build.node("Brush", mesh=mesh, translation=(5, 0, 0))
    build.clip("Nod", keys(joints[1], "rotation", {0: turn("x", 0), 1: turn("x", 60)}))
    return build.glb()


@pytest.mark.filterwarnings("ignore:Importing PyGLM")  # PyGLM pickles by its old name
@pytest.mark.parametrize("copied", [False, True])
def test_primitives_of_one_buffer_share_their_vertices_and_keep_their_own_triangles(copied):
    model = gambol.load_model(hair(4))
    model = pickle.loads(pickle.dumps(model)) if copied else model
    _, renderer = character(model)
    tick(0.5)
    assert_right(model, renderer, 0.5)
    for number, part in enumerate(renderer.primitives):
        assert part.indices.tolist() == [*range(15 * number, 15 * number + 15)]
        assert np.shares_memory(part.positions, renderer.primitives[0].positions)


def test_hiding_one_primitive_does_not_stop_those_that_share_its_vertices():
    model = gambol.load_model(hair(4))
    _, renderer = character(model)
    renderer.primitives[0].visible = False
    before = renderer.primitives[1].positions
    kept = before.copy()
    tick(0.5)
    assert (before != kept).any()  # by the tick, before anything reads it
    assert_right(model, renderer, 0.5)


def test_nodes_that_show_one_buffer_keep_their_own_morph_weights_and_places():
    model = gambol.load_model(hair(2, second_node=True))
    _, renderer = character(model)
    tick(0.5)
    assert_right(model, renderer, 0.5)


def test_a_shared_buffer_counts_once_against_the_limit(monkeypatch):
    monkeypatch.setattr(gambol.limits, "decoded_bytes", 4_000_000)
    assert len(gambol.load_model(hair(50, 6000)).meshes) == 50


def test_primitives_of_one_buffer_keep_the_uvs_of_their_own_materials():
    build = GltfBuilder()
    whole = build.primitive(uvs=[(0, 0), (1, 0), (0, 1)])
    shifted = build.material(image=b"png", extensions={"KHR_texture_transform": {"offset": [0.5, 0]}})
    build.node(mesh=build.mesh(primitives=[whole, whole | {"material": shifted}]))
    assert [mesh.uvs[1].tolist() for mesh in gambol.load_model(build.glb()).meshes] == [[1, 0], [1.5, 0]]


def sparse(build, count, vertices, values):
    listed = {
        "count": len(vertices),
        "indices": {"bufferView": build.view(np.array(vertices, "<u4").tobytes()), "componentType": 5125},
        "values": {"bufferView": build.view(np.array(values, "<f4").tobytes())},
    }
    return build.add("accessors", count=count, type="VEC3", componentType=5126, sparse=listed)


def face(count, targets):
    """`targets` has for each a dict from attribute to vertices and their offsets."""
    build = GltfBuilder()
    points = np.random.default_rng(1).random((count, 3))
    part = build.primitive(points, normals=np.tile((0, 1, 0), (count, 1)), tangents=np.tile((1, 0, 0, -1), (count, 1)))
    part["targets"] = [{name: sparse(build, count, *moved) for name, moved in target.items()} for target in targets]
    node = build.node("Face", mesh=build.mesh(primitives=[part]))
    weights = np.arange(len(targets)) % 3 / 2
    build.clip("Talk", keys(node, "weights", {0: weights, 0.5: 0 * weights, 1: 1 - weights}))
    return build.glb()


@pytest.mark.parametrize("seed", range(4))
def test_sparse_morphs_of_any_density_move_the_right_vertices(seed):
    chance = np.random.default_rng(seed)
    count = int(chance.integers(30, 400))

    def moved():
        vertices = chance.permutation(count)[: chance.choice([1, count // 10, count // 3, count])]
        return vertices, chance.normal(0, 0.05, (len(vertices), 3))

    targets = [{name: moved() for name in ("POSITION", "NORMAL", "TANGENT")[n % 2 :]} for n in range(7)]
    model = gambol.load_model(face(count, targets))
    for target, given in zip(model.meshes[0].targets, targets, strict=True):
        vertices, offsets = given["NORMAL"]
        assert target.normals[vertices] == approx(offsets) and np.count_nonzero(target.normals) == offsets.size
        assert target.normals.shape == (count, 3) and not target.normals.flags.writeable
        assert (target.positions is None) == ("POSITION" not in given)
    _, renderer = character(model)
    for time in 0.25, 0.5, 0.75:
        tick(0.25)
        assert_right(model, renderer, time)


def test_sparse_morphs_count_only_for_what_they_list(monkeypatch):
    monkeypatch.setattr(gambol.limits, "decoded_bytes", 5_000_000)  # unpacked, they would take 24 MB
    model = gambol.load_model(face(10_000, [{"POSITION": ([n], [(0, 0, 8)])} for n in range(200)]))
    _, renderer = character(model)
    tick(0)
    assert (renderer.primitives[0].positions - model.meshes[0].positions)[:3, 2] == approx((0, 4, 8))


def test_the_bounds_of_a_crowd_hold_the_vertices_that_a_sparse_morph_moves_and_those_that_it_leaves():
    model = gambol.load_model(face(9, [{"POSITION": ([4], [(0, 0, 8)])}] * 3))
    runtime = gambol.install()
    entity = gambol.spawn(model, clip=0)
    tick(0)
    (least, most), points = runtime.crowd([entity]).bounds()[0], components(entity)[2].primitives[0].positions
    assert (least <= points).all() and (points <= most).all() and most[2] > 12


def test_a_vertex_listed_twice_takes_its_later_offset():
    model = gambol.load_model(face(3, [{"POSITION": ([2, 0, 2], [(1, 1, 1), (2, 2, 2), (3, 3, 3)])}]))
    assert model.meshes[0].targets[0].positions[:, 0].tolist() == [2, 0, 3]


@pytest.mark.parametrize(
    ("moved", "cause"),
    [(([3], [(1, 1, 1)]), "index 3 is out of range"), (([2], [(1, np.nan, 1)]), r"element 2 of .* is not finite")],
)
def test_a_damaged_sparse_morph_is_refused(moved, cause):
    with pytest.raises(gambol.AssetError, match=cause):
        gambol.load_model(face(3, [{"POSITION": moved}]))
