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
    [("pyglet_host", ["pyglet"]), ("panda3d_host", ["panda3d"])],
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
    assert np.ptp(jumper[:, 1]) < 270  # narrower than the T-pose at rest
