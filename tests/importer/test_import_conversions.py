import numpy as np
import pytest
from support import reference_pose as reference
from support.command_line import gambol_command
from support.gltf_builder import TRIANGLE, GltfBuilder
from support.importing import imported, png, puppet, validator_errors
from support.motion_capture import BVH

import gambol
from gambol.tools.importer import progress


@pytest.mark.parametrize(("up", "columns", "signs"), [("Z", [0, 2, 1], (1, 1, -1)), ("x", [1, 0, 2], (-1, 1, 1))])
def test_scale_and_up_convert_every_node_and_vertex(tmp_path, up, columns, signs):
    build = puppet()
    build.node("Hidden", in_scene=False, mesh=build.mesh(), translation=(1, 2, 3))
    source = build.save(tmp_path / "leg.glb")
    path, _ = imported(source, tmp_path / "out", "--scale", "0.01", "--up", up)

    def points(model):
        pose = reference.sample(model, model.clips[0], 0.6)
        return np.concatenate([pose.matrices()[:5, :3, 3], *(pose.vertices(mesh).positions for mesh in model.meshes)])

    before, after = (points(gambol.load_model(each)) for each in (source, path))
    assert np.allclose(after, before[:, columns] * signs / 100, atol=1e-7) and validator_errors(path) == {}


def test_in_place_works_on_the_converted_ground(tmp_path):
    (tmp_path / "climb.bvh").write_text(BVH.replace("0.0 9.0 5.0", "7.0 3.0 5.0"))
    path, _ = imported(tmp_path / "climb.bvh", tmp_path, "--up", "Z", "--scale", "0.1", "--in-place")
    start, end = gambol.load_model(path).sample(0, [0, 1])[:, 0, 3, :3]
    assert np.allclose(end - start, (0, 0.5, 0), atol=1e-5)


@pytest.mark.parametrize("option", ["--scale=0", "--scale=-1", "--scale=nan", "--up=W"])
def test_a_wrong_scale_or_axis_is_refused(tmp_path, option):
    outcome = gambol_command("import", puppet().save(tmp_path / "a.glb"), "-o", tmp_path / "out", option)
    assert outcome.status == 1 and option.partition("=")[0] in outcome.err and not (tmp_path / "out").exists()


def test_a_texture_is_taken_off_only_where_it_has_no_coordinates(tmp_path):
    build = GltfBuilder()
    shared, second_set, lone = (build.material(image=png(), texCoord=number) for number in (0, 1, 0))
    build.json["materials"][lone]["normalTexture"] = {"index": 0}
    uvs = [(0, 0), (1, 0), (0, 1)]
    for material, coordinates in (shared, None), (shared, uvs), (second_set, uvs), (lone, None):
        build.node(mesh=build.mesh(TRIANGLE, material=material, uvs=coordinates))
    path, report = imported(build.save(tmp_path / "a.glb"), tmp_path / "out")
    materials = [mesh.material for mesh in gambol.load_model(path).meshes]
    assert [(each.index, bool(each.image)) for each in materials] == [(3, False), (0, True), (1, True), (2, False)]
    assert "has a texture with no coordinates" in report and validator_errors(path) == {}


def test_a_long_import_names_each_clip_in_a_log_and_a_short_one_does_not(tmp_path, monkeypatch):
    build = puppet()
    build.json["animations"].append(build.json["animations"][0] | {"name": "Stomp"})
    source = build.save(tmp_path / "a.glb")
    monkeypatch.setattr(progress, "QUIET_SECONDS", np.inf)
    assert "reducing" not in imported(source, tmp_path / "short", "--tolerance", "0.001")[1]
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    report = imported(source, tmp_path / "long", "--tolerance", "0.001")[1]
    assert "  reducing Kick (1/2)\n  reducing Stomp (2/2)\n" in report
