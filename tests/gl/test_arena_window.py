import json
import re

import numpy as np
import pytest
from PIL import Image
from support.display import Program, pixels, require_modules, sample_parts, virtual_display
from support.shared import CHECKOUT

GAME = CHECKOUT / "examples" / "third_person.py"


@pytest.fixture(scope="module")
def display():
    require_modules("pygame", "moderngl")
    with virtual_display() as name:
        yield name


def goblin_pixels(picture):
    red, green, blue = np.moveaxis(picture, -1, 0)
    return ((green > blue + 70) & (green > red + 30)).sum()


def test_the_autoplay_is_drawn_and_recorded(display, tmp_path):
    options = ("--autoplay", "--frames", 8, "--screenshot", tmp_path / "last.png", "--gif", tmp_path / "game.gif")
    with Program(display, GAME, *options) as game:
        game.finish()
    picture = pixels(tmp_path / "last.png")
    jumper = np.argwhere(sample_parts(picture)[0])
    assert len(jumper) > 300 and goblin_pixels(picture) > 2000
    with Image.open(tmp_path / "game.gif") as film:
        assert film.n_frames == 8


def test_the_game_is_played_from_the_keyboard(display, tmp_path):
    def hero_row(picture):
        return np.median(np.nonzero(sample_parts(picture)[0])[0])

    def menu_is_in(picture):
        return picture[180:380, 20:26].mean() < 70

    with Program(display, GAME, "--save-file", tmp_path / "save.json") as game:
        game.wait_for_window()
        standing = hero_row(game.wait_for_picture(lambda picture: sample_parts(picture)[0].any(), "showed the hero"))
        game.xdotool("key", "space")
        game.wait_for_picture(lambda picture: hero_row(picture) < standing - 12, "jumped")
        game.xdotool("keydown", "Shift_L", "keydown", "s")
        game.wait_for_picture(lambda picture: hero_row(picture) > standing + 50, "ran toward the camera")
        game.xdotool("keyup", "s", "keyup", "Shift_L", "key", "Escape")
        game.wait_for_picture(menu_is_in, "paused")
        game.xdotool("key", "Down", "Return")
        game.wait_for_line("Saved")
        score = game.wait_for_picture(lambda picture: not menu_is_in(picture), "resumed")[20:56, 218:370]

        def a_goblin_fell(picture):
            game.xdotool("key", "j")
            return (picture[20:56, 218:370] != score).any()

        game.wait_for_picture(a_goblin_fell, "felled a goblin")
        game.xdotool("key", "Escape", "Down", "Down", "Return")
        game.wait_for_line("Loaded")
        game.xdotool("key", "Escape", "Up", "Return")
        assert re.search(r"(\d+) goblins are left", game.finish())[1] == "100"
    assert json.loads((tmp_path / "save.json").read_text())["animation"]["time"] > 0.5
