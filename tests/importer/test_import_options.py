import sys

import numpy as np
import pytest
from support import reference_pose as reference
from support.command_line import gambol_command
from support.gltf_builder import GltfBuilder, keys, turn
from support.importing import distance_between, imported, puppet, validator_errors
from support.mixamo import TRAVEL, bone_names, humanoid
from support.shared import conformance_model

import gambol


@pytest.fixture
def hero(tmp_path):
    build = puppet()
    for name in "Walk", "Run":
        build.clip(name, keys(1, "rotation", {0: turn("z", 0), 2: turn("z", 40)}))
    return build.save(tmp_path / "Hero.glb")


def load(source, folder, *options):
    return gambol.load_model(imported(source, folder / "out", *options)[0])


def test_clips_are_chosen_renamed_and_trimmed_in_file_order(hero, tmp_path):
    options = "--clip Jog --clip 0 --rename Run=Jog --trim Run=0.5: --trim Kick=:0.25"
    assert [(clip.name, clip.duration) for clip in load(hero, tmp_path, *options.split()).clips] == [
        ("Kick", 0.25),
        ("Jog", 1.5),
    ]


@pytest.mark.parametrize(("start", "end"), [(0.1, 0.9), (0.5, 1.25), (0, 0.2), (1.7, 2), (0.6, 0.6)])
@pytest.mark.parametrize("interpolation", ["STEP", "LINEAR", "CUBICSPLINE"])
def test_a_trimmed_clip_moves_as_that_part_of_the_whole(tmp_path, interpolation, start, end):
    random, build = np.random.default_rng(1), GltfBuilder()
    build.node(mesh=build.mesh(targets=[np.eye(3)]))
    times = (0.25, 0.5, 1.25, 1.5)
    values = {
        "translation": random.normal(size=(4, 3)),
        "rotation": np.array([turn("y", angle) for angle in (0, 80, 10, 120)]),
        "weights": random.random((4, 1)),
    }
    if interpolation == "CUBICSPLINE":
        values = {
            path: np.stack([random.normal(size=v.shape), v, random.normal(size=v.shape)], 1)
            for path, v in values.items()
        }
    channels = [keys(0, path, zip(times, rows, strict=True), interpolation) for path, rows in values.items()]
    build.clip("Take", *channels, keys(0, "scale", {2: (1, 2, 1)}))
    before = gambol.load_model(build.save(tmp_path / "take.glb"))
    after = load(tmp_path / "take.glb", tmp_path, "--trim", f"Take={start}:{end}")
    assert after.clips[0].duration == pytest.approx(end - start)
    assert distance_between(before, before.clips[0], after, after.clips[0], start=start, samples=24) < 2e-5
    assert after.repairs == ()


def test_a_folder_of_mixamo_downloads_becomes_clips_named_after_the_files(tmp_path):
    character = humanoid()
    del character.json["animations"]
    source = character.save(tmp_path / "downloads" / "Hero.glb")
    for name in "Walking", "Happy Idle":
        download = humanoid()
        download.clip("Take 001")
        for node in download.json["nodes"]:
            node["name"] = node.get("name", "").replace("mixamorig:", "mixamorig1:")
        download.save(tmp_path / "downloads" / f"{name}.glb")
    model, right = load(source, tmp_path, "--merge", source.parent), gambol.load_model(humanoid().glb())
    assert [clip.name for clip in model.clips] == ["Happy Idle", "Walking"]
    assert distance_between(right, right.clips[0], model, model.clips[1], samples=5) < 1e-6


def test_merged_clips_bind_by_name_and_never_take_a_name_twice(hero, tmp_path):
    build = GltfBuilder()
    tail, knee = build.chain("Tail", "rig:Knee")
    for name in "Walk", "Swim":
        build.clip(name, keys(knee, "scale", {1: (2, 2, 2)}), keys(tail, "scale", {1: (3, 3, 3)}))
    outcome = gambol_command("import", hero, "--merge", build.save(tmp_path / "More.glb"), "-o", tmp_path / "out")
    model = gambol.load_model(tmp_path / "out" / "Hero.glb")
    assert [clip.name for clip in model.clips] == ["Kick", "Walk", "Run", "More Walk", "Swim"]
    assert [(channel.node, channel.path) for channel in model.clip("Swim").channels] == [(1, "scale")]
    assert "has no Tail" in outcome.err


def test_clips_from_another_rig_need_retarget_and_then_play_right(tmp_path):
    source = humanoid("unreal", unit=1, tilt=0, seed=3).save(tmp_path / "Hero.glb")
    download = humanoid().save(tmp_path / "Stride.glb")
    assert "--retarget" in gambol_command("import", source, "--merge", download, "-o", tmp_path / "out").err
    model = load(source, tmp_path, "--merge", download, "--retarget")
    bones = [model.node(name).index for name in bone_names("unreal").values()]
    for time in 0.1, 0.45, 0.8:
        own, carried = (reference.sample(model, clip, time).matrices()[bones, :3, 3] for clip in model.clips)
        assert np.linalg.norm(own - carried, axis=1).max() < 0.01
    assert validator_errors(tmp_path / "out" / "Hero.glb") == {}


def test_map_pairs_nodes_that_no_convention_names(hero, tmp_path):
    build = GltfBuilder()
    _, lower, _ = build.chain("Oben", "Unten", "Ende", translation=(0, 1, 0))
    build.clip("Bend", keys(lower, "rotation", {0: turn("x", 0), 1: turn("x", 60)}))
    model = load(hero, tmp_path, "--merge", build.save(tmp_path / "b.glb"), "--map", "Oben=Hip", "--map", "Unten=Knee")
    assert abs(reference.sample(model, model.clip("Bend"), 1).rotation[1] @ turn("x", 60)) > 0.9999


def test_in_place_takes_out_the_travel_and_keeps_the_bounce(tmp_path):
    build = GltfBuilder()
    hips = build.node("Hips", parent=build.node("Armature", rotation=turn("x", 90), scale=[0.01] * 3))
    build.clip("Run", keys(hips, "translation", {0: (0, 0, -100), 0.5: (10, 100, -120), 1: (0, 200, -100)}))
    model = load(build.save(tmp_path / "run.glb"), tmp_path, "--in-place")
    path = [reference.sample(model, model.clips[0], time).matrices()[hips, :3, 3] for time in (0, 0.5, 1)]
    assert np.allclose(path, [(0, 1, 0), (0, 1.2, 0), (0, 1, 0)], atol=1e-5)


@pytest.mark.parametrize(("degrees", "halfway"), [(90, 0), (360, 180)])
def test_in_place_takes_out_a_change_of_heading_but_keeps_a_full_spin(tmp_path, degrees, halfway):
    build = GltfBuilder()
    turning = keys(build.node("Root"), "rotation", {step / 4: turn("y", degrees * step / 4) for step in range(5)})
    build.clip("Turn", turning, keys(0, "translation", {0: (0, 0, 0), 1: (0, 0, 1)}))
    model = load(build.save(tmp_path / "turn.glb"), tmp_path, "--in-place")
    right = reference.compose((0, 0, 0), turn("y", halfway), (1, 1, 1))
    assert np.allclose(reference.sample(model, model.clips[0], 0.5).matrices()[0], right, atol=1e-5)


def test_in_place_keeps_the_hips_twist_and_brings_along_feet_beside_the_body(tmp_path):
    build = humanoid(loose=("LeftFoot", "RightFoot"))
    source = gambol.load_model(build.glb())
    model = load(build.save(tmp_path / "walk.glb"), tmp_path, "--in-place")
    joints = list(source.skeletons[0].joints)
    for time in 0.25, 0.61, 1:
        travelling, in_place = (reference.sample(m, m.clips[0], time).matrices()[joints] for m in (source, model))
        travelling[:, 2, 3] -= TRAVEL * time
        assert np.allclose(in_place, travelling, atol=1e-4)
    assert validator_errors(tmp_path / "out" / "walk.glb") == {}


def test_all_options_together_give_a_valid_file(tmp_path):
    donor = conformance_model("QuaterniusUAL")
    build = humanoid()
    options = "--retarget --clip Roll_RM --clip Walk_Loop --rename Walk_Loop=Walk --trim Roll_RM=0.1:1 --in-place"
    model = load(build.save(tmp_path / "Hero.glb"), tmp_path, "--merge", donor, "--tolerance", 0.002, *options.split())
    assert [clip.name for clip in model.clips] == ["Roll_RM", "Walk"]
    assert validator_errors(tmp_path / "out" / "Hero.glb") == {}


def test_nothing_is_overwritten_without_force(hero, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    controller = out / "Hero.cairnanimator"
    controller.write_text("my own work")
    outcome = gambol_command("import", hero, "-o", out)
    assert (outcome.status, outcome.err) == (1, f"error: {controller}: exists already; --force replaces it\n")
    assert list(out.iterdir()) == [controller]
    imported(hero, out, "--no-controller")
    imported(hero, out, "--no-controller", "--force")
    assert controller.read_text() == "my own work"
    imported(hero, out, "--force")
    assert "States" in controller.read_text()
    assert len(list(out.iterdir())) == 2


def test_one_bad_file_does_not_stop_the_others(hero, tmp_path):
    (tmp_path / "bad.glb").write_bytes(hero.read_bytes()[:100])
    namesake, last = puppet().save(tmp_path / "other" / "hero.gltf"), puppet().save(tmp_path / "Last.glb")
    outcome = gambol_command("import", tmp_path / "bad.glb", hero, namesake, last, "-o", tmp_path / "out", "--force")
    truncated, clash = outcome.err.splitlines()
    assert (outcome.status, "bad.glb: is truncated" in truncated, "would replace" in clash) == (1, True, True)
    assert sorted(path.name for path in (tmp_path / "out").glob("*.glb")) == ["Hero.glb", "Last.glb"]
    assert "[4/4]" in outcome.out
    assert "Imported 2 of 4" in outcome.out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--clip Wlak", 'no clip "Wlak"; did you mean "Walk"?'),
        ("--rename Walk", "--rename takes OLD=NEW"),
        ("--rename Walk=Run", 'two clips the name "Run"'),
        ("--rename Walk=L\udce4uft", "is not printable text"),
        ("--trim Walk=1", "--trim takes CLIP=START:END"),
        ("--trim Walk=1:0.5", "the end not before it"),
        ("--trim Walk=nan:1", "the start must be 0 or more"),
        ("--trim Walk=0:48", '"Walk" lasts 2 s'),
        ("--trim Walk=0:1 --trim Walk=1:2", "twice"),
        ("--tolerance -1", "--tolerance is a distance"),
        ("--tolerance nan", "--tolerance is a distance"),
        ("--retarget", "--merge"),
        ("--merge absent.glb", "absent.glb: cannot be read"),
    ],
)
def test_a_mistake_gives_one_line_and_writes_nothing(hero, tmp_path, options, message):
    outcome = gambol_command("import", hero, "-o", tmp_path / "out", *options.split())
    assert (outcome.status, outcome.err.count("\n"), message in outcome.err) == (1, 1, True), outcome.err
    assert not (tmp_path / "out").exists()


def test_a_reference_as_inspect_prints_it_names_a_clip(hero, tmp_path):
    assert [clip.name for clip in load(hero, tmp_path, "--clip", f"{hero}#Animation/Run").clips] == ["Run"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse these names")
@pytest.mark.parametrize("stem", ["caf\udce9", "back\\slash", "take #1", "two\nlines"])
def test_any_file_name_gives_a_controller_that_loads(stem, hero, tmp_path):
    odd = tmp_path / f"{stem}.glb"
    odd.write_bytes(hero.read_bytes())
    outcome = gambol_command("import", odd, hero, "--merge", odd, "-o", tmp_path / "out")
    assert outcome.status == 0, outcome.err
    assert len([gambol.load(file) for file in (tmp_path / "out").glob("*.cairnanimator")]) == 2


def test_a_rig_that_shares_only_its_root_is_refused_with_the_way_out(tmp_path):
    knight, donor = conformance_model("KayKitKnight"), conformance_model("QuaterniusUAL")
    outcome = gambol_command("import", knight, "--merge", donor, "--clip", "Walk_Loop", "-o", tmp_path / "out")
    assert outcome.status == 1 and "has only 1 of" in outcome.err and "--retarget" in outcome.err
    assert not (tmp_path / "out").exists()


def test_retargeting_warns_once_for_a_file_not_for_each_clip(tmp_path):
    knight, donor = conformance_model("KayKitKnight"), conformance_model("QuaterniusUAL")
    options = ["--retarget", "--clip", "Walk_Loop", "--clip", "Roll", "-o", tmp_path / "out"]
    outcome = gambol_command("import", knight, "--merge", donor, *options)
    assert outcome.status == 0 and outcome.err.count("\n") == 1 and "left unmapped: DEF-neck" in outcome.err


def test_rigs_that_cannot_be_paired_are_pointed_to_the_map_option(hero, tmp_path):
    outcome = gambol_command("import", hero, "--merge", conformance_model("Fox"), "--retarget", "-o", tmp_path / "out")
    assert outcome.status == 1 and "Fox.glb" in outcome.err and outcome.err.endswith("with --map THEIRS=OURS\n")
