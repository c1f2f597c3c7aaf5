import json
import os
import subprocess
import sys

import numpy as np
import pytest
from support.command_line import gambol_command
from support.display import PATIENCE, Program, pixels, require_modules, sample_parts, virtual_display
from support.gltf_builder import GltfBuilder, keys
from support.shared import conformance_model
from support.steering import matching

import gambol

STAGE = np.s_[40:660, 240:880]  # the view, less the log
SPEED_ROW, JUMP_ROW, WAVE_ROW, TIMELINE = 43, 67, 347, 682
PAD_ROW = 102


@pytest.fixture(scope="module")
def display():
    require_modules("pygame", "moderngl")
    with virtual_display() as name:
        yield name


def view(display, *options):
    return Program(display, "-m", "gambol", "view", *options)


def jumper(picture):
    return np.argwhere(sample_parts(picture[STAGE])[0])


def bones(picture):
    return (picture[STAGE] == (255, 140, 26)).all(axis=-1).sum()


def test_the_mouse_and_keys_drive_parameters_clips_time_and_the_camera(display):
    with view(display) as viewer:
        viewer.wait_for_window()
        viewer.wait_for_line("state Idle")
        viewer.click(70, SPEED_ROW)
        viewer.wait_for_line("state Walk")
        viewer.wait_for_line("event OnFootstep")
        viewer.drag((70, SPEED_ROW), (220, SPEED_ROW))
        viewer.wait_for_line("state Run")
        viewer.click(100, JUMP_ROW)
        viewer.wait_for_line("state Jump")

        viewer.click(100, WAVE_ROW)
        viewer.wait_for_line("clip Wave")
        viewer.click(700, TIMELINE)  # halfway, with the arm up

        def filled_to(x):
            return lambda picture: picture[TIMELINE, x - 4, 1] > 120 > picture[TIMELINE, x + 4, 1]

        viewer.wait_for_picture(filled_to(700), "scrubbed")
        viewer.click(500, TIMELINE)
        viewer.drag((500, TIMELINE), (1070, TIMELINE))  # nearly over, with the arm down
        lowered = jumper(viewer.wait_for_picture(filled_to(1070), "scrubbed by dragging"))
        viewer.click(700, TIMELINE)
        raised = jumper(viewer.wait_for_picture(filled_to(700), "scrubbed back"))
        assert raised[:, 0].min() < lowered[:, 0].min() - 20

        viewer.drag((600, 300), (730, 300))
        viewer.wait_for_picture(lambda picture: abs(np.ptp(jumper(picture)[:, 1]) - np.ptp(raised[:, 1])) > 8, "turned")
        viewer.xdotool("click", "--repeat", 5, "--delay", 5, 5)
        small = viewer.wait_for_picture(lambda picture: len(jumper(picture)) < len(raised) / 2.5, "zoomed out")
        viewer.drag((600, 300), (500, 300), button=3)
        viewer.wait_for_picture(
            lambda picture: jumper(picture)[:, 1].mean() < jumper(small)[:, 1].mean() - 80, "panned"
        )
        assert bones(small) == 0
        viewer.xdotool("key", "f", "key", "s")
        viewer.wait_for_picture(lambda picture: bones(picture) > 1000, "showed the skeleton")
        viewer.xdotool("key", "Down", "key", "space")
        viewer.wait_for_line("clip Attack")

        viewer.click(70, SPEED_ROW)
        viewer.wait_for_line("state Walk")
        viewer.resize(1200, 780)
        viewer.wait_for_picture(lambda picture: picture[20, -5].min() > 150 and 0 < picture[-3, -5, 0] < 60, "grew")
        viewer.xdotool("key", "Escape")
        assert "Traceback" not in viewer.finish()


def test_an_edit_to_the_controller_takes_effect_and_a_broken_one_is_reported(display, tmp_path):
    file = tmp_path / "Fox.cairnanimator"
    controller = {"States": [{"Name": "Look", "Clip": "Survey"}]}
    file.write_text(json.dumps(controller))
    with view(display, conformance_model("Fox"), "--controller", file) as viewer:
        viewer.wait_for_window()
        viewer.wait_for_line("state Look")
        file.write_text('{"States": [')
        viewer.wait_for_line("Fox.cairnanimator")
        controller["States"].append({"Name": "Flee", "Clip": "Run"})
        file.write_text(json.dumps(controller | {"Transitions": [{"From": "Look", "To": "Flee"}]}))
        viewer.wait_for_line("state Flee")


def test_a_long_list_of_clips_scrolls_and_an_edited_clip_shows_while_paused(display, tmp_path):
    def save(scale, count=50):
        build = GltfBuilder()
        node = build.node(mesh=build.mesh(material=build.material(color=(0, 0.4, 0.4, 1))))
        for number in range(count):
            build.clip(f"Take{number}", keys(node, "scale", {0: [scale] * 3, 1: [scale] * 3}))
        return build.save(tmp_path / "takes.glb")

    with view(display, save(1)) as viewer:
        viewer.wait_for_window()
        viewer.click(100, 300, button=5)
        viewer.wait_for_picture(lambda picture: picture[43, 200, 1] < 100, "scrolled the first clip away")
        viewer.click(100, 43)
        viewer.wait_for_line("clip Take3")
        viewer.xdotool("key", "Right", "key", "Left", "key", "Up")
        viewer.wait_for_line("clip Take2")
        area = len(jumper(viewer.grab()))
        save(0.5)
        viewer.wait_for_picture(lambda picture: 0 < len(jumper(picture)) < area / 3, "showed the edit")
        save(1, count=51)
        viewer.wait_for_picture(lambda picture: len(jumper(picture)) > area / 2, "showed the second edit")
        viewer.xdotool("key", "Up", "key", "Up", "key", "Up")
        viewer.wait_for_line("clip Take50")


def test_the_pad_steers_a_match_and_both_paths_are_drawn(display, tmp_path):
    def path_reach(picture, color):
        """How far to the right of the character it goes, above the legend."""
        return np.argwhere((picture[:600, 240:] == color).all(axis=-1))[:, 1].max(initial=0) - 430

    def heads_right(picture):
        return min(path_reach(picture, (24, 140, 134)), path_reach(picture, (214, 60, 120))) > 100

    (tmp_path / "Move.cairnanimator").write_text(json.dumps(matching()))
    with view(display, "--controller", tmp_path / "Move.cairnanimator") as viewer:
        viewer.wait_for_window()
        viewer.wait_for_line("state Move")
        viewer.click(145, PAD_ROW)
        viewer.wait_for_picture(heads_right, "walked to the right")
        viewer.click(120, PAD_ROW)
        viewer.wait_for_picture(lambda picture: abs(path_reach(picture, (24, 140, 134))) < 20, "stopped")


def test_a_crowd_fills_the_view(display, tmp_path):
    with view(display, "--crowd", 30, "--clip", "Run", "--frames", 3, "--screenshot", tmp_path / "crowd.png") as viewer:
        viewer.finish()
    spread = jumper(pixels(tmp_path / "crowd.png"))
    assert len(spread) > 5000 and np.ptp(spread[:, 1]) > 450


@pytest.mark.parametrize("driver", ["dummy", "offscreen"])
def test_without_gl_or_a_display_the_error_points_to_render(driver):
    require_modules("pygame", "moderngl")
    command, environment = [sys.executable, "-m", "gambol", "view"], os.environ | {"SDL_VIDEODRIVER": driver}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 1 and done.stderr.count("\n") == 1 and "gambol render" in done.stderr


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "moderngl", None)
    status, _, err = gambol_command("view")
    assert status == 1 and "pip install moderngl pygame-ce" in err


def test_a_slider_reaches_past_the_numbers_that_its_parameter_meets():
    from gambol.tools.viewer.sliders import slider_range

    states = [{"Name": "A", "Clip": "Idle"}, {"Name": "B", "Clip": "Walk"}]
    transitions = [{"From": "A", "To": "B", "When": "Turn < -45 or (Health > 30 and 200 < Range)"}]
    parameters = {"Turn": 0, "Health": 10, "Range": 0, "Unused": 0}
    data = {"Parameters": parameters, "States": states, "Transitions": transitions}
    controller = gambol.Animator(gambol.sample_model(), controller=data).controller
    assert [slider_range(controller, name) for name in parameters] == [(-90, 1), (0, 60), (0, 400), (0, 1)]
