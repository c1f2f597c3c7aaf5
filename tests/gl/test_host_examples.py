import numpy as np
import pytest
from support.display import Program, require_modules, sample_parts, virtual_display
from support.shared import CHECKOUT


@pytest.fixture(scope="module")
def display():
    with virtual_display() as name:
        yield name


@pytest.mark.parametrize("modules", ["panda3d", "ursina", "pyglet", "raylib", "pygfx glfw"])
def test_an_example_shows_the_character_upright_and_waving(display, modules):
    require_modules(*modules.split())
    with Program(display, CHECKOUT / "examples" / f"{modules.split()[0]}_host.py") as program:
        first = program.wait_for_picture(lambda picture: sample_parts(picture)[0].sum() > 2000, "showed the hero")
        program.wait_for_picture(
            lambda picture: (sample_parts(picture)[0] != sample_parts(first)[0]).sum() > 300, "waved"
        )
    jumper, boots = map(np.argwhere, sample_parts(first))
    assert len(boots) > 500 and np.median(jumper[:, 0]) + 100 < np.median(boots[:, 0])
