"""Every engine draws the scenes of `support.hosts` in a process of its own, and moderngl's pictures are the model."""

import importlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from support.display import pixels, require_modules, virtual_display
from support.hosts.scenes import BACKGROUND, SIZE, SWATCHES, swatch_pixels
from support.shared import CHECKOUT, conformance_model

import gambol

HOSTS = ["pygfx", "panda3d", "ursina", "pyglet", "raylib"]
ENGINES = [*HOSTS, "moderngl"]
# Pictures in the order of their scenes. Each differs from the one before.
PICTURES = ["knights", "moved", "hidden_part", "disabled", "enabled", "death", "spawn", "other_model", "no_size"]
PICTURES += ["morph_at_rest", "morph", "face", "smile", "outfit", "large_mesh"]


class Results:
    """The engines start together, and a test waits for the one that it needs."""

    def __init__(self, folder, display, pool):
        self._folder = folder
        environment = os.environ | {"DISPLAY": display}
        environment["PYTHONPATH"] = os.pathsep.join([str(CHECKOUT / "tests"), os.environ.get("PYTHONPATH", "")])
        options = {"env": environment, "cwd": folder, "capture_output": True, "text": True, "timeout": 300}
        self._runs = {
            engine: pool.submit(subprocess.run, [sys.executable, "-m", "support.hosts", engine, engine], **options)
            for engine in ENGINES
        }

    def file(self, engine, name):
        require_modules(engine)
        run = self._runs[engine].result()
        assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-4000:]
        return self._folder / engine / name

    def picture(self, engine, name):
        return pixels(self.file(engine, f"{name}.png"))

    def facts(self, engine):
        return json.loads(self.file(engine, "facts.json").read_text())


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    conformance_model("KayKitKnight")
    with virtual_display() as display, ThreadPoolExecutor(2) as pool:
        yield Results(tmp_path_factory.mktemp("hosts"), display, pool)


def covered(picture):
    return (picture != BACKGROUND).any(axis=-1)


def blended(engine, behind, color, alpha):
    """pygfx blends in linear light, and the others in sRGB."""
    if engine != "pygfx":
        return np.multiply(behind, 1 - alpha) + np.multiply(color, alpha)
    behind, color = (((np.divide(each, 255) + 0.055) / 1.055) ** 2.4 * np.sign(each) for each in (behind, color))
    return 255 * np.maximum(1.055 * (behind * (1 - alpha) + color * alpha) ** (1 / 2.4) - 0.055, 0)


def test_each_change_in_the_world_changes_moderngls_picture(results):
    pictures = {name: results.picture("moderngl", name) for name in PICTURES}
    for before, after in pairwise(PICTURES):
        assert (np.abs(pictures[before] - pictures[after]).max(axis=-1) > 24).sum() > 700, after
    assert (pictures["enabled"] == pictures["moved"]).all()
    red, green, blue = pictures["spawn"][:, 90:160].reshape(-1, 3).T
    assert ((red > green + 90) & (red > blue + 90)).sum() > 800  # the cape's red comes from the texture


@pytest.mark.parametrize("name", PICTURES)
@pytest.mark.parametrize("host", HOSTS)
def test_a_hosts_picture_agrees_with_moderngls(results, host, name):
    """pygfx has lights of its own, and raylib filters textures in sRGB. Rounding moves a few pixels on edges."""
    ours, model = results.picture(host, name), results.picture("moderngl", name)
    differences = np.abs(ours - model).max(axis=-1)[covered(ours) | covered(model)]
    mean, most = {"pygfx": (5, 24), "raylib": (1.5, 12)}.get(host, (0.2, 2))
    assert len(differences) > 3000 and differences.mean() < mean and (differences > most).mean() < 0.005


@pytest.mark.parametrize("engine", ENGINES)
def test_nothing_is_left_when_the_last_character_dies(results, engine):
    assert not covered(results.picture(engine, "nobody")).any()


@pytest.mark.parametrize("engine", ENGINES)
def test_alpha_modes_sides_samplers_and_animated_materials_give_exact_colours(results, engine):
    picture = results.picture(engine, "swatches")
    expected = {name: swatch.seen for name, swatch in SWATCHES.items()}
    expected["blend"] = [blended(engine, (0, 0, 255), (255, 0, 0), 0.4)] * 4
    seen = {name: picture[swatch_pixels(name)] for name in SWATCHES}
    assert {name: colors.tolist() for name, colors in seen.items() if np.abs(colors - expected[name]).max() > 1} == {}


@pytest.mark.parametrize("engine", ENGINES)
def test_blended_characters_are_drawn_from_the_farthest_and_each_has_its_own_colour(results, engine):
    far = blended(engine, BACKGROUND, (0, 255, 0), 0.5)
    overlap = results.picture(engine, "panes")[SIZE // 2 - 30, SIZE // 2]
    assert overlap == pytest.approx(blended(engine, far, (0, 0, 0), 0.5), abs=2)


@pytest.mark.parametrize(
    ("host", "places"),
    [("panda3d", [(1, -1, 3), (1, -2, 3)]), ("ursina", [(1, 3, -1), (1, 3, -2)]), ("pygfx", [(1, 3, 1), (1, 3, 2)])],
)
def test_a_node_carries_the_games_own_on_the_engines_axes_and_lasts_as_long_as_its_character(results, host, places):
    facts = results.facts(host)
    assert np.allclose(facts["places"], places, atol=1e-5)
    assert facts["same_node"] and facts["counts"] == [2, 1, 0] and "has no SkinnedMeshRenderer" in facts["dead"]
    assert facts["meshes"] == [2, 2]  # of one character, and of two
    assert facts["nodes_of_one_number"] == 3  # a new entity inherits nothing from a dead one


def test_pygfx_picks_and_frames_the_present_pose_and_can_leave_lighting_to_the_scene(results):
    facts = results.facts("pygfx")
    assert facts["box_error"] < 1e-4 and facts["lights"] == [3, 0] and facts["picked"] == "Body"


@pytest.mark.parametrize("host", ["panda3d", "ursina"])
def test_a_nodes_colour_scale_tints_its_character(results, host):
    red, green, blue = results.facts(host)["tinted"]
    assert green == 0 and blue > red + 60  # the teal jumper


def test_pyglet_takes_either_kind_of_matrix_and_keeps_the_games_switches(results):
    facts = results.facts("pyglet")
    assert max(facts["differences"]) < 0.01 and facts["switches"] == [1, 0, 0]


def test_raylib_draws_among_the_games_own_shapes_and_refuses_to_without_a_window(results):
    facts = results.facts("raylib")
    behind, (red, green, _), in_front = facts["between_cubes"]
    assert behind == [0, 0, 255] and green > red + 60 and in_front == [0, 255, 0]
    assert "call init_window first" in facts["too_early"] and "call init_window first" in facts["too_late"]


@pytest.mark.parametrize("engine", ENGINES)
def test_a_missing_engine_is_named_with_what_to_install(engine, monkeypatch):
    module = "gambol.tools.gl" if engine == "moderngl" else f"gambol.tools.hosts.{engine}"
    for name in [name for name in sys.modules if name.startswith((module, engine))]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, engine, None)
    with pytest.raises(ImportError, match=f"{module} needs {engine}: pip install {engine}$"):
        importlib.import_module(module)


OLD_OPENGL = {
    "moderngl": "import moderngl; from gambol.tools.gl import Renderer as R;"
    "R(moderngl.create_context(standalone=True, require=210))",
    "panda3d": "from direct.showbase.ShowBase import ShowBase; from gambol.tools.hosts.panda3d import Renderer as R;"
    "R(ShowBase().render)",
}


@pytest.mark.parametrize("engine", OLD_OPENGL)
def test_an_old_opengl_is_refused_with_what_to_install(engine):
    require_modules(engine)
    with virtual_display() as display:
        environment = os.environ | {"DISPLAY": display, "MESA_GL_VERSION_OVERRIDE": "3.0"}
        run = subprocess.run(
            [sys.executable, "-c", OLD_OPENGL[engine]], env=environment, capture_output=True, text=True
        )
    assert "needs OpenGL 3.3, and this context has 3.0: install your GPU's current driver" in run.stderr


def test_so_is_it_by_the_viewer():
    require_modules("pygame", "moderngl")
    with virtual_display() as display:
        environment = os.environ | {"DISPLAY": display, "SDL_VIDEODRIVER": "x11", "MESA_GL_VERSION_OVERRIDE": "3.0"}
        command = [sys.executable, "-m", "gambol", "view", "--frames", "1"]
        run = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert run.returncode == 1 and "install your GPU's current driver" in run.stderr


def test_pygfx_with_no_driver_says_what_to_install():
    require_modules("pygfx")
    code = "import pygfx; from gambol.tools.hosts.pygfx import Renderer; Renderer(pygfx.Scene())"
    no_drivers = {"VK_ICD_FILENAMES": "none.json", "__EGL_VENDOR_LIBRARY_FILENAMES": "none.json"}
    run = subprocess.run([sys.executable, "-c", code], env=os.environ | no_drivers, capture_output=True, text=True)
    assert "pygfx found no GPU: install" in run.stderr


def test_a_wrong_parent_runtime_or_light_is_refused():
    require_modules("panda3d")
    from panda3d.core import NodePath

    from gambol.tools.hosts.panda3d import Renderer

    with pytest.raises(gambol.ArgumentError, match=r"such as base\.render"):
        Renderer(None)
    with pytest.raises(gambol.ArgumentError, match="light must be three"):
        Renderer(NodePath("render"), light=(1, 2))
    with pytest.raises(gambol.ArgumentError, match="takes the runtime"):
        Renderer(NodePath("render")).draw(1 / 60)
