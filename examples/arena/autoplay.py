"""A player that is a generator: each `yield` gives the controls for one step."""

from collections.abc import Iterator

import numpy as np
from pyglm import glm

from .game import STEP, Controls, Game
from .hero import RUN, WALK
from .menu import ITEMS

Steps = Iterator[Controls]


def autoplay(game: Game) -> Steps:
    """Take the stairs down, fight, save, fight on, load, and fight again."""
    yield from _move(0.2, glm.vec3())
    yield from _move(0.9, glm.vec3(0, 0, WALK))
    yield from _move(1.35, glm.vec3(0, 0, RUN))
    yield from _fight(game, 4.0)
    yield from _choose("Save")
    yield from _fight(game, 2.0)
    yield from _choose("Load")
    yield from _fight(game, 2.0)
    yield from _choose("Quit")


def _move(seconds: float, velocity: glm.vec3) -> Steps:
    for _ in range(round(seconds / STEP)):
        yield Controls(velocity)


def _fight(game: Game, seconds: float) -> Steps:
    """Run at the nearest goblin, and press attack four times a second while it is near."""
    for step in range(round(seconds / STEP)):
        offsets = game.enemies.crowd.positions()[game.enemies.living] - np.array(game.hero.transform.position)
        nearest = glm.vec3(offsets[np.linalg.norm(offsets, axis=1).argmin()] * (1, 0, 1))
        attacks = glm.length(nearest) < 1.6 and step % round(0.25 / STEP) == 0
        yield Controls(glm.normalize(nearest) * RUN, ["attack"] if attacks else [])


def _choose(item: str) -> Steps:
    for press in ["pause", *["down"] * ITEMS.index(item)]:
        yield Controls(presses=[press])
        yield from _move(0.3, glm.vec3())
    yield Controls(presses=["confirm"])
