"""What `gambol import` writes is standard, whole, and moves as its source does."""

import json

import esper
import numpy as np
import pytest
from hypothesis import given, settings
from support import reference_pose as reference
from support.command_line import gambol_command
from support.gltf_builder import TRIANGLE, GltfBuilder, keys, pointer_keys, turn, unpack_glb
from support.importing import (
    damaged,
    distance,
    distance_between,
    imported,
    need_decoders,
    png,
    puppet,
    validator_errors,
)
from support.shared import conformance_model, conformance_names, expected_poses

import gambol
from gambol.assets.sample import sample_glb


@pytest.fixture(scope="module")
def conformance(tmp_path_factory):
    need_decoders()
    folder = tmp_path_factory.mktemp("imported")
    sources = {name: conformance_model(name) for name in conformance_names()}
    outcome = gambol_command("import", *sources.values(), "-o", folder)
    assert (outcome.status, outcome.err) == (0, "")
    return {name: folder / f"{source.stem}.glb" for name, source in sources.items()}


def test_the_conformance_files_and_the_sample_come_out_valid(conformance, tmp_path):
    (tmp_path / "Sample.glb").write_bytes(sample_glb())
    written, _ = imported(tmp_path / "Sample.glb", tmp_path / "out", "--tolerance", "0.001")
    assert validator_errors(*conformance.values(), tmp_path / "Sample.glb", written) == {}


@pytest.mark.parametrize("name", conformance_names())
def test_an_imported_conformance_file_gives_the_reference_poses_on_its_own(conformance, name):
    expected, data = expected_poses(name), conformance[name].read_bytes()
    model = gambol.load_model(data)
    assert reference.worst_conformance_error(model, expected) < reference.conformance_tolerance(expected)
    assert model.repairs == ()
    assert set(unpack_glb(data)[0].get("extensionsRequired", ())) <= {"KHR_mesh_quantization", "KHR_texture_transform"}


@pytest.mark.parametrize("name", ["Fox", "KayKitKnight", "SimpleMorph", "InterpolationTest", "SimpleSparseAccessor"])
def test_the_starter_controller_plays(conformance, name):
    gambol.install()
    model = gambol.load_model(conformance[name])
    entity = gambol.spawn(model, controller=conformance[name].with_suffix(".cairnanimator"))
    animator = esper.component_for_entity(entity, gambol.Animator)
    esper.process(0.3)
    clip = model.clip(animator.state) if any(clip.name for clip in model.clips) else next(iter(model.clips), None)
    pose = reference.sample(model, clip, 0.3) if clip else reference.rest(model)
    part = esper.component_for_entity(entity, gambol.SkinnedMeshRenderer).primitives[0]
    assert np.allclose(part.positions, pose.vertices(model.meshes[0]).positions, atol=2e-4 * np.ptp(part.positions))


def test_the_starter_controller_walks_runs_and_returns_from_an_attack(conformance):
    gambol.install()
    path = conformance["KayKitKnight"]
    entity = gambol.spawn(gambol.load_model(path), controller=path.with_suffix(".cairnanimator"), skinning="palette")
    animator, states = esper.component_for_entity(entity, gambol.Animator), []
    for speed in 0, 1, 3, 1, 0:
        animator.set("Speed", speed)
        esper.process(0.1)
        states.append(animator.state)
    for state in "Throw", "Death_A":
        animator.play(state)
        for _ in range(40):
            esper.process(0.1)
        states.append(animator.state)
    assert states == ["Idle", "Walking_A", "Running_A", "Walking_A", "Idle", "Idle", "Death_A"]


def test_awkward_clip_names_still_make_a_controller_that_loads(tmp_path):
    build = GltfBuilder()
    build.node()
    names = ["Any", "Twin", "twin", "Twin", "0", None, " ", 'a "b"\n#c', "rig|x.glb", "走る", "up/down"]
    for x, name in enumerate(names):
        build.clip(name, keys(0, "translation", {0: (x, 0, 0), 1: (x, 0, 0)}))
    path, _ = imported(build.save(tmp_path / "a#1.glb"), tmp_path / "out")
    gambol.install()
    controller = tmp_path / "out" / "a_1.cairnanimator"
    entity = gambol.spawn(gambol.load_model(path.with_stem("a_1")), controller=controller)
    animator = esper.component_for_entity(entity, gambol.Animator)
    for x, state in enumerate(json.loads(controller.read_bytes())["States"]):
        animator.play(state["Name"])
        esper.process(0.1)
        assert animator.node_matrix(0)[3].x == x
    assert x == len(names) - 1


def test_names_order_materials_extras_and_the_copyright_are_kept(tmp_path):
    build = puppet()
    build.add("cameras", type="perspective", perspective={"yfov": 1, "znear": 0.1})
    build.json["asset"]["copyright"] = "© Someone"
    build.json |= {"extensionsUsed": ["KHR_animation_pointer", "ACME_tags"], "extensions": {"ACME_tags": {"node": 1}}}
    extras = {"nothing": None, "list": [], "one": 1.0, "bufferView": 9}

    def holders(tree):
        clip, mesh = tree["animations"][0], tree["meshes"][1]
        position = tree["accessors"][mesh["primitives"][0]["attributes"]["POSITION"]]
        firsts = [tree[kind][0] for kind in ("scenes", "nodes", "skins", "materials", "textures", "images", "cameras")]
        return [
            tree,
            tree["asset"],
            clip,
            clip["channels"][0],
            clip["samplers"][0],
            mesh,
            *mesh["primitives"],
            position,
            *firsts,
        ]

    for holder in holders(build.json):
        holder["extras"] = extras
    source = json.loads(json.dumps(build.json))
    (tmp_path / "skin.png").write_bytes(png("blue"))
    build.json["images"][0] = {"uri": "skin.png", "extras": extras}
    path, _ = imported(build.save(tmp_path / "hero.gltf"), tmp_path / "out", "--tolerance", "0.001")
    tree, _ = unpack_glb(path.read_bytes())
    assert all(holder["extras"] == extras for holder in holders(tree))
    for kind in "asset", "nodes", "scenes", "materials", "textures", "cameras", "extensions", "extensionsUsed":
        assert tree[kind] == source[kind]
    model = gambol.load_model(path.read_bytes())
    assert (model.materials[0].image, model.nodes[2].morph_names) == (png("blue"), ("Bulge", "Slide"))


def rule_breaker():
    """A model with every fault that the loader repairs and the validator objects to."""
    build = puppet()
    tree = build.json
    tree["images"][0] = {"uri": "gone.png"}
    tree["nodes"][0] |= {"rotation": [0, 0, 3, 4], "children": [1, 1], "mesh": None}
    tree["scenes"][0]["nodes"] += [1, 0]
    tree["skins"][0]["skeleton"] = 1
    moved = build.node("Moved", matrix=np.diag([-2.0, 1, 1, 1]).ravel(), mesh=1)
    build.node("Flat", matrix=np.diag([0.0, 1, 1, 1]).ravel(), mesh=1, skin=0)
    apart = [build.node("Left", translation=(1, 0, 0)), build.node("Right", in_scene=False)]
    primitives = [
        build.primitive(
            [*TRIANGLE, (1, 1, 0)],
            normals=[(0, 0, 2), (0, 0, 0), (np.nan, 0, 0), (0, 0, 1)],
            tangents=[(1, 0, 0, 0.5)] * 4,
            colors=[(2, 1, -1)] * 4,
            joints=[[0, 0, 1, 1, 1], [1, 9], [9], [0]],
            weights=[[1, 1, 1, 2, 3], [0.3, 0], [0], [1]],
            targets=targets,
        )
        for targets in ([], [np.ones((4, 3))])
    ]
    mesh = build.mesh(primitives=[*primitives, {"attributes": {}}], morph_weights=[0.5, 1])
    build.node("Odd", mesh=mesh, skin=build.skin(apart), weights=[0.25, 1, 1])
    still, cubic = (0, 0, 0, 0), "CUBICSPLINE"
    build.clip(
        "Odd",
        keys(
            moved,
            "translation",
            [(-1, (0, 0, 0)), (0.5, (3, 0, 0)), (0.5, (0, 1, 0)), (0.5, (0, 2, 0)), (1, (0, 0, 0))],
        ),
        keys(0, "rotation", {0: (0, 0, 0, 2), 1: turn("y", 90)}),
        keys(1, "rotation", {0: (still, (0, 0, 0, 2), (1, 0, 0, 0)), 1: (still, turn("x", 90), still)}, cubic),
        keys(1, "scale", {0.2: [(1, 2, 1)] * 3}, cubic),
        keys(apart[1], "translation", [(0, (9, 9, 9)), (0, (0, 0, 1)), (1, (0, 0, 2))], "STEP"),
        pointer_keys("/nodes/2/weights/1", {0: 0, 1: 1}),
        keys(None, "scale", {0: (1, 1, 1)}),
    )
    build.clip("Empty")
    return build


@pytest.mark.parametrize("options", [(), ("--tolerance", "0.00001")])
def test_a_file_that_breaks_the_rules_comes_out_lawful_and_moves_the_same(tmp_path, options):
    source = rule_breaker().save(tmp_path / "odd.glb")
    path, _ = imported(source, tmp_path / "out", *options)
    before, after = gambol.load_model(source), gambol.load_model(path)
    assert distance(reference.rest(before), reference.rest(after)) < 1e-5
    assert [(clip.name, clip.duration) for clip in after.clips] == [("Kick", 1), ("Odd", 1), ("Empty", 0)]
    for old, new in zip(before.clips, after.clips, strict=True):
        assert distance_between(before, old, after, new) < 5e-5
    assert validator_errors(path) == {}


def test_sparse_morph_targets_stay_small(tmp_path):
    build = GltfBuilder()
    sparse = {
        "count": 1,
        "indices": {"bufferView": build.view(bytes([2])), "componentType": 5121},
        "values": {"bufferView": build.view(np.float32([7, 8, 9]).tobytes())},
    }
    target = build.add("accessors", componentType=5126, count=3000, type="VEC3", sparse=sparse)
    build.node(mesh=build.mesh(primitives=[build.primitive(np.ones((3000, 3))) | {"targets": [{"POSITION": target}]}]))
    path, _ = imported(build.save(tmp_path / "face.glb"), tmp_path / "out")
    assert path.stat().st_size < 3000 * 12 + 2000
    assert gambol.load_model(path).meshes[0].targets[0].positions[2].tolist() == [7, 8, 9]
    assert validator_errors(path) == {}


def test_the_data_of_an_extension_that_is_not_applied_comes_along(tmp_path):
    build = puppet()
    places = build.accessor([(1, 2, 3), (4, 5, 6)])
    build.json["nodes"][3]["extensions"] = {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}}
    build.json["extensions"] = {"ACME_audio": {"sounds": [{"bufferView": build.view(b"beep")}]}}
    tree, blob = unpack_glb(imported(build.save(tmp_path / "hero.glb"), tmp_path / "out")[0].read_bytes())
    accessor = tree["accessors"][tree["nodes"][3]["extensions"]["EXT_mesh_gpu_instancing"]["attributes"]["TRANSLATION"]]
    start = tree["bufferViews"][accessor["bufferView"]]["byteOffset"] + accessor["byteOffset"]
    assert np.frombuffer(blob, np.float32, 6, start).tolist() == [1, 2, 3, 4, 5, 6]
    assert (
        blob[tree["bufferViews"][tree["extensions"]["ACME_audio"]["sounds"][0]["bufferView"]]["byteOffset"] :][:4]
        == b"beep"
    )


@settings(max_examples=60)
@given(damaged(puppet()))
def test_a_damaged_file_is_imported_or_refused_in_one_line(tmp_path, data):
    (tmp_path / "hero.glb").write_bytes(data)
    outcome = gambol_command("import", tmp_path / "hero.glb", "-o", tmp_path / "out", "--force", "--tolerance", "0.01")
    assert outcome.status == 0 or (outcome.status == 1 and outcome.err.splitlines()[-1].startswith("error: "))
