import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence
from support.command_line import gambol_command
from support.display import pixels, sample_parts
from support.gltf_builder import GltfBuilder, keys, pointer_keys
from support.importing import need_decoders
from support.shared import conformance_model, conformance_names
from support.textures import encoded, with_sampler

from gambol.assets.sample import sample_glb

SQUARE = np.array([(-1, 0, 0), (1, 0, 0), (1, 2, 0), (-1, 2, 0)], float)
RED, GREEN, BLUE = (1, 0, 0, 1), (0, 1, 0, 1), (0, 0, 1, 1)


def add_square(build, *, z=0.0, color=None, image=None, lit=False, material=None, node=None, **mesh):
    index = build.material(color=color, image=image)
    build.json["materials"][index] |= (material or {}) | ({} if lit else {"extensions": {"KHR_materials_unlit": {}}})
    mesh = {"indices": [0, 1, 2, 0, 2, 3], "uvs": [(0, 1), (1, 1), (1, 0), (0, 0)]} | mesh
    return build.node(mesh=build.mesh(SQUARE + np.array([0, 0, z]), material=index, **mesh), **node or {})


def png(rows):
    return encoded(np.uint8(rows).repeat(16, 0).repeat(16, 1))


def bone_pixels(picture):
    red, green, blue = np.moveaxis(picture, -1, 0)
    return ((red > green + 20) & (green > blue + 30)).sum()


def frames_of(path):
    with Image.open(path) as gif:
        frames = [(np.asarray(f.convert("RGB")).astype(int), f.info["duration"]) for f in ImageSequence.Iterator(gif)]
    return [frame for frame, _ in frames], sum(duration for _, duration in frames) / 1000


@pytest.fixture
def render(tmp_path):
    """Draws a fixture or a file, by default head on at 100 pixels a frame."""

    def run(model, *options, output="out.png"):
        model = model.save(tmp_path / "model.glb") if isinstance(model, GltfBuilder) else model
        usual = ("--size", 100, "--yaw", 0, "--pitch", 0)
        status, _, run.err = gambol_command("render", model, "-o", tmp_path / output, *usual, *options)
        assert status == 0, run.err
        return pixels(tmp_path / output) if output.endswith("png") else frames_of(tmp_path / output)

    return run


def test_the_demo_narrates_states_and_footsteps_and_needs_no_gl(tmp_path):
    code = "import sys; sys.modules.update(moderngl=None, pygame=None); from gambol.tools.cli import main; main()"
    command = [sys.executable, "-c", code, "demo", "--size", "96"]
    lines = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [line.split()[-1] for line in lines if " state " in line] == ["Idle", "Walk", "Run", "Idle", "Jump", "Idle"]
    assert sum("footstep" in line for line in lines) >= 10
    frames, seconds = frames_of(tmp_path / "gambol-demo.gif")
    boots = [np.nonzero(sample_parts(frame)[1])[0].max() for frame in frames]
    assert seconds == pytest.approx(7.6) and max(boots) - min(boots) > 12


@pytest.mark.parametrize(("name", "clip", "seconds"), [("Fox", "Walk", 0.708), ("KayKitKnight", "Running_A", 0.8)])
def test_play_writes_one_pass_of_a_real_character(name, clip, seconds, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = conformance_model(name)
    status, out, _ = gambol_command("play", model, "--clip", clip)
    frames, played = frames_of(f"{model.stem}.gif")
    assert status == 0 and clip in out and played == pytest.approx(seconds, abs=0.011)
    assert (np.abs(frames[0] - frames[len(frames) // 2]).max(axis=-1) > 40).mean() > 0.01


@pytest.mark.parametrize("name", conformance_names())
def test_every_real_file_is_seen(render, name):
    if "Draco" in name or "Meshopt" in name:
        need_decoders()
    view = ("--size", 64, "--frames", 1, "--yaw", 35)
    picture = render(conformance_model(name), *view)[16:]  # below the caption
    assert (np.abs(picture - picture[-1, 0]).max(axis=-1) > 15).sum() > 20


def test_a_clip_is_chosen_by_index_and_by_default_is_the_first_that_moves(tmp_path):
    build = GltfBuilder()
    node = add_square(build)
    for name, end, x in (("Pose", 0.1, 0), (None, 0.2, 1), ("1", 0.4, 1)):
        build.clip(name, keys(node, "translation", {0: (0, 0, 0), end: (x, 0, 0)}))
    model = build.save(tmp_path / "model.glb")
    for options, shown in [((), "0.20 s"), (("--clip", 0), "Pose"), (("--clip", 1), "0.40 s")]:
        assert shown in gambol_command("play", model, "-o", tmp_path / "out.gif", *options).out.splitlines()[-1]


@pytest.mark.parametrize("order", [1, -1])
def test_the_nearer_surface_wins_and_colours_are_srgb(render, order):
    build = GltfBuilder()
    for z, color in [(0.0, RED), (0.5, (0.5, 0.2158, 0, 1))][::order]:
        add_square(build, z=z, color=color)
    assert render(build)[50, 50].tolist() == [188, 128, 0]


def test_a_texture_is_upright_and_is_multiplied_by_vertex_colours(render):
    build = GltfBuilder()
    image = png([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (128, 128, 128)]])
    add_square(build, image=image, colors=[(1, 0.5, 1, 1)] * 4)
    corners = render(build)[[30, 30, 70, 70], [30, 70, 30, 70]]
    assert corners.tolist() == [[255, 0, 0], [0, 188, 0], [0, 0, 255], [128, 92, 128]]


@pytest.mark.parametrize(("wrap", "reds"), [(10497, [1, 0, 1, 0]), (33071, [1, 0, 0, 0]), (33648, [1, 0, 0, 1])])
@pytest.mark.parametrize("axis", "ST")
def test_pixel_art_stays_sharp_and_wraps_as_its_sampler_says(render, axis, wrap, reds):
    build = GltfBuilder()
    texels = np.reshape([(255, 0, 0), (0, 255, 0)], (1, 2, 3) if axis == "S" else (2, 1, 3))
    add_square(build, image=encoded(texels), uvs=[(0, 2), (2, 2), (2, 0), (0, 0)])
    with_sampler(build, magFilter=9728, **{f"wrap{axis}": wrap})
    picture = render(build)
    line = picture[50] if axis == "S" else picture[:, 50]
    assert line[[27, 32, 68, 73]].tolist() == [[255 * red, 255 - 255 * red, 0] for red in reds]


def test_a_texture_that_the_clip_scrolls_moves(render):
    build = GltfBuilder()
    add_square(build, image=png([[(255, 0, 0), (0, 255, 0)]]))
    offset = "/materials/0/pbrMetallicRoughness/baseColorTexture/extensions/KHR_texture_transform/offset"
    build.clip("Scroll", pointer_keys(offset, {0: (0, 0), 1: (0.5, 0)}))
    assert render(build, "--frames", 2)[50, [30, 130]].tolist() == [[255, 0, 0], [0, 255, 0]]


@pytest.mark.parametrize(("mode", "seen"), [("OPAQUE", [255, 0, 0]), ("MASK", [0, 0, 255]), ("BLEND", [102, 0, 153])])
def test_alpha_follows_the_materials_mode(render, mode, seen):
    build = GltfBuilder()
    add_square(build, z=1, color=(1, 0, 0, 0.4), material={"alphaMode": mode})
    add_square(build, color=BLUE)
    assert render(build)[50, 40].tolist() == seen


def test_a_file_with_no_normals_is_lit_like_one_with_flat_normals(render):
    pictures = []
    for normals in (None, [(0, 0, 1)] * 4):
        build = GltfBuilder()
        add_square(build, color=GREEN, lit=True, normals=normals)
        pictures.append([render(build, "--yaw", yaw)[50, 50, 1] for yaw in (50, -50)])
    assert pictures[0] == pictures[1] and pictures[0][0] > pictures[0][1] + 20


def test_a_back_face_is_hidden_but_a_mirrored_front_is_not(render):
    build = GltfBuilder()
    add_square(build, color=RED, normals=[(0, 0, 1)] * 4, node={"scale": (-1, 1, 1)})
    add_square(build, z=1, color=BLUE, normals=[(0, 0, -1)] * 4, indices=[2, 1, 0, 3, 2, 0])
    assert render(build)[50, 50].tolist() == [255, 0, 0]


@pytest.mark.parametrize("scale", [1e-4, 1, 1e5])
def test_the_frame_holds_the_whole_clip_at_any_scale_with_smooth_edges(render, scale):
    build = GltfBuilder()
    node = add_square(build, color=RED, node={"parent": build.node(scale=[scale] * 3)})
    build.clip("Slide", keys(node, "translation", {0: (50, 0, 0), 0.2: (57, 0, 0), 0.4: (50, 0, 0)}))
    frames, _ = render(build, output="out.gif")
    green = np.array(frames)[:, 50, :, 1]
    columns = np.nonzero(green < 60)[1]
    assert (columns.min(), columns.max()) == (9, 90)
    assert ((green > 60) & (green < 180)).any()


def test_a_model_casts_a_shadow_on_the_ground(render):
    build = GltfBuilder()
    add_square(build, color=RED)
    picture = render(build, "--yaw", 70, "--pitch", 25)
    assert ((picture[..., 0] < 150) & (picture[..., 2] > picture[..., 0])).sum() > 100


def test_a_material_that_the_clip_animates_changes_colour(render):
    build = GltfBuilder()
    add_square(build, color=RED)
    build.clip("Cool", pointer_keys("/materials/0/pbrMetallicRoughness/baseColorFactor", {0: RED, 1: BLUE}))
    assert render(build, "--frames", 2)[50, [50, 150]].tolist() == [[255, 0, 0], [0, 0, 255]]


def test_a_sheet_shows_the_skeleton_and_hides_a_node_on_request(render, tmp_path):
    (model := tmp_path / "hero.glb").write_bytes(sample_glb())
    sheets = [render(model, "--clip", "Run", *options) for options in ([], ["--skeleton"], ["--hide", "Body"])]
    assert sheets[0].shape == (200, 400, 3)
    jumpers = [sample_parts(sheet)[0].sum() for sheet in sheets]
    assert jumpers[0] > 1000 and jumpers[2] == 0
    shins = [bone_pixels(sheet[62:80]) for sheet in sheets]
    assert shins[1] > 3 * shins[0] + 40


def test_a_file_of_clips_with_no_mesh_shows_its_skeleton(render):
    build = GltfBuilder()
    build.chain("Hip", "Knee", "Foot", translation=(0, 1, 0))
    assert bone_pixels(render(build)) > 50


def test_a_damaged_texture_warns_and_the_rest_is_drawn(render):
    build = GltfBuilder()
    add_square(build, color=GREEN, image=png([[(255, 0, 0)]])[:45], material={"name": "[red]Torn"})
    assert render(build)[50, 50].tolist() == [0, 255, 0]
    assert 'warning: the texture of material "[red]Torn" is left out' in render.err


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("scale", "seconds"), [(0, 1), (1e19, 1), (1e30, 1), (1, 1e30), (1, 1e-9)])
def test_extreme_files_still_give_a_picture(render, scale, seconds):
    build = GltfBuilder()
    placed = {"scale": [scale] * 3, "parent": build.node(scale=[scale] * 3)}
    node = add_square(build, image=png([[(9, 9, 9)]]), uvs=[(1e30, -1e30)] * 4, node=placed)
    build.clip("Go", keys(node, "translation", {0: (0, 0, 0), seconds: (1, 0, 0)}))
    frames, _ = render(build, "--size", 32, "--pitch", 20, output="out.gif")
    assert 1 <= len(frames) <= 500 and frames[0].shape == (32, 32, 3)


def test_the_ground_stays_under_a_standing_model_whose_clip_dips_below_it(render):
    build = GltfBuilder()
    build.clip("Dip", keys(add_square(build, color=RED), "translation", {0: (0, 0, 0), 1: (0, -3, 0)}))
    first = render(build, "--frames", 2, "--size", 200, "--pitch", 20)[:, :200]
    rows, columns = np.nonzero(first[..., 0] > first[..., 2] + 100)
    beside_its_foot = first[rows.max() - 8 : rows.max(), columns.max() + 2 : columns.max() + 6]
    assert beside_its_foot[..., 0].min() < 155  # its shadow, darker than any tile


def test_an_empty_scene_gives_a_picture(render):
    assert render(GltfBuilder()).shape == (100, 100, 3)
