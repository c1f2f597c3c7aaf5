import json

import numpy as np
import pytest
from support.command_line import gambol_command
from support.importing import imported, validator_errors
from support.motion_capture import BVH, POSITIONS
from support.shared import SHARED, shared_file

import gambol

pytestmark = pytest.mark.filterwarnings("error")
REAL = sorted(path.stem for path in SHARED.glob("formats/bvh/*.bvh")) or ["cmu_01_01"]


def positions(model):
    return model.sample(0, [0, 0.5, 1])[..., 3, :3]


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bvh")
    return {name: imported(shared_file(f"formats/bvh/{name}.bvh"), folder)[0] for name in REAL}


@pytest.mark.parametrize("name", REAL)
def test_a_real_file_gives_blenders_positions_as_loaded_and_as_imported(name, written):
    expected = json.loads(shared_file(f"formats/bvh/expected/{name}.json").read_text())
    for model in map(gambol.load_model, (shared_file(f"formats/bvh/{name}.bvh"), written[name])):
        (clip,) = model.clips
        assert (clip.name, len(model.skeletons[0].joints), model.repairs) == (name, expected["joints"], ())
        assert clip.duration == pytest.approx((expected["frames"] - 1) * expected["frame_time"])
        for sample in expected["samples"]:
            ours = model.sample(clip, [sample["frame"] * expected["frame_time"]])[0, :, 3, :3]
            theirs = np.array(list(sample["joints"].values()))
            joints = [model.node(joint).index for joint in sample["joints"]]
            assert np.abs(ours[joints] - theirs).max() < 1e-5 * np.abs(theirs).max()


def test_the_imported_files_are_valid(written):
    assert validator_errors(*written.values()) == {}


def test_a_file_is_a_model_with_one_clip_named_after_it(tmp_path):
    (tmp_path / "Kick.BVH").write_text(BVH)
    model = gambol.load_model(tmp_path / "Kick.BVH")
    assert [node.name for node in model.nodes] == ["Hips", "Left Knee", "Left Knee_End"]
    assert tuple(model.node("Hips").position) == (1, 2, 3)
    assert np.allclose(positions(model), POSITIONS, atol=1e-5)
    assert gambol.load(f"{tmp_path}/Kick.BVH#Animation/Kick") is model.clips[0]


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(BVH.replace("\n", "\r\n"), id="Windows line ends"),
        pytest.param(BVH.replace("\n", "\r"), id="Mac line ends"),
        pytest.param("\ufeff\n" + BVH.replace("\n", " \n\n"), id="a byte order mark and blank lines"),
        pytest.param(BVH.rstrip() + "\x1a", id="an end-of-file mark"),
        pytest.param(BVH.replace(" ", " \t"), id="tabs"),
        pytest.param(BVH.replace(" ", "\xa0"), id="no-break spaces"),
        pytest.param(BVH.replace("Hips\n{", "Hips{").replace("Knee\n  {\n", "Knee { "), id="braces on the line"),
        pytest.param(BVH.replace("Frames: 3", "Frames :3").replace("Time: ", "Time:"), id="colons"),
        pytest.param(BVH.lower(), id="lower case"),
        pytest.param(BVH.upper(), id="upper case"),
        pytest.param(BVH.replace(".", ","), id="decimal commas"),
        pytest.param(BVH.replace("90.0", "+9E+001"), id="exponents"),
        pytest.param(BVH.replace(" 90.0", "\n90.0"), id="wrapped frames"),
        pytest.param(BVH.replace("Hips", "rig:Hüfte 腰"), id="accents"),
    ],
)
def test_a_file_as_people_save_it_moves_as_a_clean_one(text):
    model = gambol.load_model(text.encode())
    assert np.array_equal(positions(model), positions(gambol.load_model(BVH.encode())))
    assert model.nodes[0].name in ("Hips", "hips", "HIPS", "rig:Hüfte 腰") and model.nodes[0].name in text
    assert (model.nodes[1].name.lower(), model.repairs) == ("left knee", ())


@pytest.mark.parametrize("stated", [0, 2, 4])
def test_a_count_of_frames_that_is_a_little_wrong_is_repaired(stated):
    model = gambol.load_model(BVH.replace("Frames: 3", f"Frames: {stated}").encode())
    assert model.repairs == (f"Frames: states {stated}, but there are 3; all are played",)
    assert np.allclose(positions(model), POSITIONS, atol=1e-5)


def test_a_skeleton_alone_and_several_roots_load(tmp_path):
    hierarchy = BVH.partition("MOTION")[0]
    assert gambol.load_model(hierarchy.encode()).clips == ()
    prop = "ROOT Ball { OFFSET 1 2 3 CHANNELS 2 Yposition Xscale }\nMOTION\nFrames: 1\nFrame Time: 0\n"
    (tmp_path / "two.bvh").write_text(hierarchy + prop + "0 " * 9 + "7 2")
    ball = gambol.load_model(tmp_path / "two.bvh").sample(0, [0])[0, 3]
    assert (ball[3].tolist(), ball[0, 0]) == ([1, 7, 3, 1], 2)
    assert validator_errors(imported(tmp_path / "two.bvh", tmp_path)[0]) == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("solid cube", "line 1: expected \"HIERARCHY\", not 'solid'"),
        (BVH[:150], "line 8: the file is truncated"),
        (BVH[:-10], "truncated: its last frame has 7 of 9 numbers"),
        (BVH.replace("Frames: 3", "Frames: 30"), "truncated: it has 3 of the 30 frames"),
        (BVH.replace("Frames: 3", "Frames: 999999999999"), "gambol.limits.decoded_bytes"),
        (BVH.replace("Xposition", "Xpositon"), 'line 5: no channel "Xpositon"; did you mean "Xposition"'),
        (BVH.replace("Yposition", "Xposition"), "has the channel Xposition twice"),
        (BVH.replace("2.5 90.0", "2.5 nan"), "line 20: expected a finite number, not 'nan'"),
        (BVH.replace("2.5 90.0", "2.5 90.0 1"), "line 20: frame 2 does not have one number for each of the 9"),
        (BVH.replace("2.5 90.0", "2.5"), "frame 2 does not have one number"),
        (BVH.replace("Time: 0.5", "Time: 0"), "the frame time is 0"),
        (BVH.replace("Hips", "H\udcfcfte"), "save it as UTF-8"),
    ],
    ids=range(12),
)
def test_a_damaged_file_gives_one_error_with_the_line(tmp_path, text, cause):
    (tmp_path / "bad.bvh").write_bytes(text.encode(errors="surrogateescape"))
    with pytest.raises(gambol.AssetError, match=rf"^\S*bad\.bvh: .*{cause}"):
        gambol.load_model(tmp_path / "bad.bvh")


@pytest.mark.parametrize(("limit", "value"), [("nodes", 2), ("depth", 2), ("decoded_bytes", 999), ("file_bytes", 99)])
def test_a_file_beyond_a_limit_is_refused(limit, value):
    setattr(gambol.limits, limit, value)
    with pytest.raises(gambol.AssetError, match=f"gambol.limits.{limit}"):
        gambol.load_model(BVH.encode())


def test_the_commands_take_it(tmp_path):
    (path := tmp_path / "Kick.bvh").write_text(BVH)
    (controller := tmp_path / "a.cairnanimator").write_text('{"States": [{"Name": "Kick", "Clip": "Kick.bvh"}]}')
    assert "Kick.bvh#Animation/Kick" in gambol_command("inspect", path).out
    assert gambol_command("check", controller, "--model", path)[::2] == (0, "")
    assert gambol_command("render", path, "-o", tmp_path / "kick.png").status == 0
