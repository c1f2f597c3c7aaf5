import runpy

import esper
import numpy as np
from PIL import Image
from support.display import require_modules, sample_parts
from support.processes import run
from support.shared import CHECKOUT

import gambol

EXAMPLE = CHECKOUT / "examples" / "ragdoll.py"


def test_bullet_takes_a_dying_character_which_gets_up_again_with_no_pop():
    require_modules("panda3d", "moderngl")
    gambol.install()
    hero = runpy.run_path(str(EXAMPLE))["Hero"]()
    phases, frames = [], []
    for phase in hero.story():
        esper.process(1 / 60)
        phases.append(phase)
        frames.append(hero.world_matrices()[:, 3, :3])
    steps = np.linalg.norm(np.diff(frames, axis=0, prepend=frames[:1]), axis=-1).max(axis=1)
    handed_over, released = phases.index("falling"), phases.index("getting up")
    hips, _, head = np.array(frames)[:, :3].transpose(1, 0, 2)
    assert head[handed_over, 1] > 1.1 and head[released, 1] < 0.35 and head[-1, 1] > 1.3
    assert np.linalg.norm(hips[released] - hero.animator.model.node("Hips").position) > 0.8
    assert steps[handed_over] < 0.05 and steps[released] < 0.025 and steps.max() < 0.1
    assert np.min(frames, axis=(0, 1))[1] > 0
    assert "outside_pose" not in hero.animator.save()


def test_its_film_shows_the_character_standing_lying_and_standing(tmp_path):
    require_modules("panda3d", "moderngl")
    run(EXAMPLE, "-o", tmp_path / "ragdoll.gif")
    rises = []
    with Image.open(tmp_path / "ragdoll.gif") as film:
        for frame in (0, film.n_frames // 2, film.n_frames - 1):
            film.seek(frame)
            jumper, boots = (np.argwhere(mask) for mask in sample_parts(np.array(film.convert("RGB")).astype(int)))
            rises.append(np.median(boots[:, 0]) - np.median(jumper[:, 0]))
    assert rises[0] > 100 and rises[1] < 50 and rises[2] > 100
