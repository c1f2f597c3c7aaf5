import re

import numpy as np
import pytest
from support.display import Program, pixels, require_modules, sample_parts, virtual_display
from support.shared import CHECKOUT


@pytest.fixture(scope="module")
def display():
    with virtual_display() as name:
        yield name


@pytest.mark.parametrize(
    ("example", "modules"),
    [("third_person", ["pygame", "moderngl"]), ("pyglet_host", ["pyglet"]), ("panda3d_host", ["panda3d"])],
)
def test_a_host_draws_the_character_upright_and_posed(display, example, modules, tmp_path):
    require_modules(*modules)
    options = ("--frames", 30, "--screenshot", tmp_path / "last.png")
    with Program(display, CHECKOUT / "examples" / f"{example}.py", *options) as program:
        program.finish()
    picture = pixels(tmp_path / "last.png")
    height, width, _ = picture.shape
    jumper, boots = (np.argwhere(mask) for mask in sample_parts(picture[:, width // 2 - 200 : width // 2 + 200]))
    assert len(jumper) > 2000 and len(boots) > 500
    assert np.median(jumper[:, 0]) + height / 5 < np.median(boots[:, 0])
    if example != "third_person":
        assert np.ptp(jumper[:, 1]) < 270  # narrower than the T-pose at rest


def test_the_third_person_scene_is_playable(display):
    require_modules("pygame", "moderngl")

    def lowest_boot(picture):
        return np.nonzero(sample_parts(picture[:, 400:560])[1])[0].max(initial=0)

    with Program(display, CHECKOUT / "examples" / "third_person.py") as game:
        game.wait_for_window()
        standing = game.wait_for_picture(lowest_boot, "showed the hero")
        game.xdotool("key", "space")
        game.wait_for_picture(lambda picture: lowest_boot(picture) < lowest_boot(standing) - 25, "jumped")
        game.wait_for_picture(lambda picture: lowest_boot(picture) > lowest_boot(standing) - 3, "landed")
        game.xdotool("keydown", "Shift_L", "keydown", "w")
        onlookers = sample_parts(standing[:, :380])[0].sum()
        game.wait_for_picture(lambda picture: sample_parts(picture[:, :380])[0].sum() > 2 * onlookers, "drew nearer")
        game.xdotool("keyup", "w", "keyup", "Shift_L", "key", "Escape")
        steps, metres = re.search(r"(\d+) footsteps, ([\d.]+) m", game.finish()).groups()
    assert int(steps) >= 2 and float(metres) > 1
