import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.aseprite import export
from support.command_line import gambol_command
from support.display import sample_parts
from support.gltf_builder import GltfBuilder, keys

import gambol
from gambol.assets.sample import sample_glb


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("Hero.glb").write_bytes(sample_glb())


def baked(*options, model="Hero"):
    status, _, err = gambol_command("sprites", f"{model}.glb", "-o", "out", *options)
    assert status == 0, err
    return gambol.load_sprites(f"out/{model}.json")


def untrimmed(sheet, frame):
    """As a game would draw it."""
    x, y, width, height = frame.rect
    whole = Image.new("RGBA", frame.size)
    with Image.open(sheet.image) as picture:
        whole.paste(picture.crop((x, y, x + width, y + height)), frame.offset)
    return np.asarray(whole).astype(int)


def test_every_clip_is_a_flipbook_of_its_length_at_the_size_asked_for():
    sheet = baked("--size", 40, "--fps", 4)
    lengths = {clip.name: pytest.approx(clip.duration, abs=1e-3) for clip in gambol.sample_model().clips}
    assert {clip.name: clip.duration for clip in sheet.clips} == lengths
    assert len(sheet.flipbooks["Walk"].frames) == round(4 * sheet.clip("Walk").duration)
    standing = untrimmed(sheet, sheet.flipbooks["Idle"].frames[0])
    rows = np.flatnonzero(standing[..., 3].max(axis=1) > 127)
    assert len(rows) == pytest.approx(40, abs=2) and rows[-1] + 1 == pytest.approx(len(standing) / 2, abs=1)
    assert {0, 255} < {*standing[..., 3].ravel()}
    jumper, boots = (np.argwhere(mask)[:, 0].mean() for mask in sample_parts(standing[..., :3]))
    assert jumper < boots


def test_each_direction_faces_its_heading_and_no_two_frames_overlap():
    sheet = baked("--directions", 8, "--clip", "Attack", "--fps", 10, "--size", 48, "--pitch", 90)
    assert [*sheet.flipbooks] == [f"Attack_{heading}" for heading in range(0, 360, 45)]
    centres = []
    for flipbook in sheet.flipbooks.values():
        cover = sum(untrimmed(sheet, frame)[..., 3] for frame in flipbook.frames)
        y, x = np.indices(cover.shape) + 0.5 - np.array(cover.shape)[:, None, None] / 2
        centres.append(complex(np.average(x, weights=cover), np.average(-y, weights=cover)))
    headings = np.exp(1j * np.radians(range(0, 360, 45)))
    assert np.abs(np.angle(centres / headings)).max() < np.radians(30)  # the attack leans forward
    covered = np.zeros((2000, 2000), int)
    for x, y, width, height in {frame.rect for each in sheet.flipbooks.values() for frame in each.frames}:
        covered[y : y + height + 1, x : x + width + 1] += 1
    assert covered.max() == 1


def test_a_loop_that_travels_plays_in_place_and_any_other_clip_ends_on_its_last_pose():
    build = GltfBuilder()
    box = build.node("Box", mesh=build.mesh())
    build.clip("Slide", keys(box, "translation", {0: (0, 0, 0), 1: (5, 0, 0)}))
    build.clip("Bounce", keys(box, "translation", {0: (0, 0, 0), 0.5: (0, 2, 0), 1: (0, 0, 0)}))
    build.clip("Rise", keys(box, "translation", {0: (0, 0, 0), 1: (0, 3, 0)}))
    build.clip("Rise", keys(box, "translation", {0: (0, 0, 0)}))
    Path("Box.glb").write_bytes(build.glb())
    sheet = baked("--fps", 4, "--size", 10, "--heading", 270, model="Box")
    rest = sheet.flipbooks["Slide"].frames[0]
    assert {*sheet.flipbooks["Slide"].frames} == {rest}
    heights = {
        name: [rest.offset[1] - each.offset[1] for each in book.frames] for name, book in sheet.flipbooks.items()
    }
    assert heights == {"Slide": [0] * 4, "Bounce": [0, 10, 20, 10], "Rise": [0, 10, 20, 30], "Rise 3": [0]}


def test_it_replaces_a_sheet_and_never_another_file():
    baked("--clip", "Hit", "--size", 8)
    assert [*baked("--clip", "Wave", "--size", 8).flipbooks] == ["Wave"]
    assert json.loads(Path("out/Hero.json").read_text())["meta"]["image"] == "Hero.png"
    Path("Hero.png").write_bytes(b"a texture")
    status, _, err = gambol_command("sprites", "Hero.glb", "-o", ".")
    assert (status, Path("Hero.png").read_bytes()) == (1, b"a texture") and "Hero.png: is there already" in err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Hero.glb", "--clip", "Wlak"], 'did you mean "Walk"'),
        (["Hero.glb", "--hide", "Fase"], 'did you mean "Face"'),
        (["Hero.glb", "--heading", "nan"], "must be finite"),
        (["Hero.glb", "--size", "1024", "--directions", "64"], "too many"),
        (["Flat.json"], "is a sprite sheet"),
        (["Bare.glb"], "shows no mesh"),
    ],
)
def test_a_mistake_gives_one_message_and_writes_nothing(arguments, cause):
    build = GltfBuilder()
    build.node("Empty")
    Path("Flat.json").write_text(json.dumps(export(1)))
    Path("Bare.glb").write_bytes(build.glb())
    status, _, err = gambol_command("sprites", *arguments, "-o", "out")
    assert status == 1 and cause in err and not Path("out").exists()
