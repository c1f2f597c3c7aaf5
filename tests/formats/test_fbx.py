import io
import json
import sys
from functools import cache
from random import Random

import numpy as np
import pytest
from PIL import Image
from support import reference_pose as reference
from support.fbx_builder import FbxBuilder, need_ufbx
from support.importing import imported, png, validator_errors
from support.mutation.damage import damage_bytes
from support.shared import SHARED, shared_file

import gambol
from gambol.assets.fbx import process

REAL = sorted(path.name for path in SHARED.glob("formats/fbx/*.fbx")) or ["quaternius_shark.fbx"]
SQUARE = [(0, 0, 0), (100, 0, 0), (100, 100, 0), (0, 100, 0)]


def real(name):
    need_ufbx()
    return shared_file(f"formats/fbx/{name}")


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fbx")
    return cache(lambda name: imported(real(name), folder)[0])


def clip_of(model, take, file):
    return model.clip(file.removesuffix(".fbx") if take in ("Take 001", "Cube|Action") else take)


def vertices(model, clip, time):
    pose = reference.sample(model, clip, time)
    return np.concatenate([pose.vertices(mesh).positions for mesh in model.meshes])


def check_joints(model, expected):
    assert len(model.clips) == len(expected["all_takes"])
    for take in expected["clips"]:
        clip = clip_of(model, take["name"], expected["file"])
        assert clip.duration == pytest.approx(take["file_end_s"] - take["file_begin_s"])
        for sample in take["samples"]:
            joints = [model.node(joint).index for joint in sample["joints"]]
            ours = model.sample(clip, [sample["clip_time_s"]])[0, joints, 3, :3]
            errors = np.linalg.norm(ours - list(sample["joints"].values()), axis=1)
            assert errors.max() < expected["suggested_tolerance_m"]


def check_vertices(model, frame):
    lines = real(frame["obj"]).read_text().splitlines()
    theirs = np.array([line.split()[1:4] for line in lines if line.startswith("v ")], float) * frame["obj_to_metres"]
    theirs = theirs[:, [0, 2, 1]] * (1, 1, -1) if frame["obj_is_z_up"] else theirs
    ours = vertices(model, clip_of(model, frame["take"], frame["fbx"]), frame["clip_time_s"])
    distances = np.linalg.norm(ours[:, None] - theirs, axis=2)
    assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 1e-4 * np.ptp(theirs, axis=0).max()


@pytest.mark.parametrize("name", REAL)
def test_a_real_file_gives_its_expected_joints_and_vertices_as_loaded_and_as_imported(name, written):
    frames = [
        frame for frame in json.loads(real("expected/obj_index.json").read_text())["frames"] if frame["fbx"] == name
    ]
    joints = (real("expected") / name).with_suffix(".json")
    for model in map(gambol.load_model, (real(name), written(name))):
        if joints.exists():
            check_joints(model, json.loads(joints.read_text()))
        for frame in frames:
            check_vertices(model, frame)
        if not frames and not joints.exists():
            assert model.clips == () and model.meshes[0].material.image.startswith(b"\x89PNG")


def test_the_imported_files_are_valid(written):
    assert validator_errors(*map(written, REAL)) == {}


def test_a_blend_channel_has_a_target_for_each_in_between_shape(written):
    names = gambol.load_model(written("maya_blend_inbetween_7500_ascii.fbx")).nodes[0].morph_names
    assert len(set(names)) == len(names) > 2 and any(name.endswith("%") for name in names)


def mixamo_download(path, *, with_skin=False, shin=-40, bend=90):
    build = FbxBuilder()
    hips = build.bone("mixamorig:Hips", (0, 0, 0))
    knee = build.bone("mixamorig:Knee", (0, shin, 0), hips)
    build.bone("mixamorig:Foot", (0, -50, 0), knee)
    build.take("Take 001")
    if with_skin:
        build.polygon("Body", SQUARE, bone=hips, bound=[0, 1, 2])
    else:
        curves = (hips, "Lcl Translation", "Z", {0: 0, 1: 200}), (knee, "Lcl Rotation", "Z", {0: 0, 1: bend})
        build.take("mixamo.com", *curves)
    return build.save(path)


def test_one_command_is_the_whole_way_from_mixamo_to_a_game(tmp_path):
    hero = mixamo_download(tmp_path / "downloads/Hero.fbx", with_skin=True)
    mixamo_download(tmp_path / "downloads/Idle.fbx", bend=0)
    mixamo_download(tmp_path / "downloads/Walking.fbx", shin=-70)  # made for a taller character
    path, _ = imported(hero, tmp_path / "Assets", "--merge", tmp_path / "downloads")
    model = gambol.load_model(path)
    assert [clip.name for clip in model.clips] == ["Idle", "Walking"] and validator_errors(path) == {}
    foot = model.sample("Walking", [1])[0, model.node("mixamorig:Foot").index]
    assert np.allclose(foot[3, :3], (0.5, -0.4, 2), atol=1e-6)
    assert np.allclose(np.linalg.norm(foot[:3, :3], axis=1), 1), "a prop on a joint would be scaled"
    assert sorted(vertices(model, model.clip("Idle"), 1)[:, 2].round(5)) == [0, 2, 2, 2], "one vertex has no weight"


def test_a_take_is_cut_to_its_own_span_and_starts_at_0(tmp_path):
    build = FbxBuilder()
    curve = build.bone("Box", (0, 0, 0)), "Lcl Translation", "X", {-2: -200, 2: 200}
    build.take("Early", curve, start=-1, end=0.5)
    build.take("Late", curve, start=1, end=3)
    model = gambol.load_model(build.save(tmp_path / "box.fbx").read_bytes())
    assert [(clip.name, clip.duration) for clip in model.clips] == [("Early", 1.5), ("Late", 2)]
    assert np.allclose(model.sample("Early", [0, 1.5])[:, 0, 3, 0], [-1, 0.5])
    assert np.allclose(model.sample("Late", [0, 1, 2])[:, 0, 3, 0], [1, 2, 2])


def test_a_concave_face_is_covered_once_from_whichever_corner_it_starts(tmp_path):
    dart = [(0, 0), (2, 1), (4, 0), (2, 3)]
    comb = [(0, 0), (5, 0), (5, 3), (4, 3), (4, 1), (3, 1), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)]
    build = FbxBuilder()
    areas = []
    for outline, area in (dart, 4), (comb, 11), (comb[::-1], -11):
        for start in range(len(outline)):
            build.polygon("Face", [(100 * x, 100 * y, 0) for x, y in np.roll(outline, start, axis=0)])
            areas.append(area)
    for mesh, area in zip(gambol.load_model(build.save(tmp_path / "faces.fbx")).meshes, areas, strict=True):
        a, b, c = mesh.positions[mesh.indices].reshape(-1, 3, 3).swapaxes(0, 1)
        parts = np.cross(b - a, c - a)[:, 2] / 2
        assert (parts.sum(), np.abs(parts).sum()) == pytest.approx((area, abs(area)))


def test_a_texture_is_found_beside_the_file_and_imported_in_a_format_of_gltf(tmp_path):
    build = FbxBuilder()
    build.polygon("Sign", SQUARE, texture=r"C:\Users\artist\old paint.tga")
    source = build.save(tmp_path / "sign.fbx")
    (tmp_path / "sign.fbm").mkdir()
    Image.open(io.BytesIO(png("blue"))).save(tmp_path / "sign.fbm/old paint.tga")
    path, _ = imported(source, tmp_path / "out")
    (mesh,) = gambol.load_model(path).meshes
    assert Image.open(io.BytesIO(mesh.material.image), formats=["PNG"]).getpixel((0, 0)) == (0, 0, 255)
    assert np.allclose(mesh.uvs, mesh.positions[:, :2] * (1, -1) + (0, 1)) and validator_errors(path) == {}


def test_a_damaged_file_loads_or_gives_one_error():
    data = real("maya_game_sausage_7500_binary_wiggle.fbx").read_bytes()
    with pytest.raises(gambol.AssetError, match=r"^<bytes>: is not an FBX file, or a damaged one: [^\n]+$"):
        gambol.load_model(data[:20_000])
    for seed in range(6):
        try:
            assert gambol.load_model(damage_bytes(Random(seed), data)).nodes
        except gambol.AssetError as error:
            assert "\n" not in str(error)


def test_a_file_beyond_the_limit_is_refused():
    gambol.limits.decoded_bytes = 10_000
    with pytest.raises(gambol.AssetError, match=r"gambol\.limits\.decoded_bytes"):
        gambol.load_model(real("quaternius_shark.fbx").read_bytes())


@pytest.mark.parametrize(
    ("library", "cause"),
    [
        ("import os; os.abort()", "the FBX reader crashed"),
        ("import time; time.sleep(60)", "the FBX reader was stopped"),
        ("raise ImportError('wrong processor')", 'needs the "fbx" extra.*wrong processor'),
    ],
)
def test_a_reader_that_crashes_hangs_or_cannot_start_leaves_the_game_running(tmp_path, monkeypatch, library, cause):
    (tmp_path / "ufbx.py").write_text(library)
    monkeypatch.syspath_prepend(tmp_path)
    if "sleep" in library:
        monkeypatch.setattr(process, "_SECONDS", 0.5)
    with pytest.raises(gambol.AssetError, match=cause):
        gambol.load_model(b"; FBX 7.4.0 project file")
    assert "ufbx" not in sys.modules


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "ufbx", None)
    with pytest.raises(gambol.AssetError, match=r'needs the "fbx" extra: pip install ufbx==0\.0\.5'):
        gambol.load_model(b"; FBX 7.4.0 project file")


def test_a_packaged_game_is_not_started_a_second_time(monkeypatch):
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    with pytest.raises(gambol.AssetError, match="ship the GLB"):
        gambol.load_model(b"; FBX 7.4.0 project file")
