"""Esper worlds full of characters, several at a time so that they can take turns."""

import gc
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import esper
import numpy as np

import gambol

from .figures import quantity
from .shared import standard_model
from .timing import least

DT = 1 / 60
# The fade is so long that no run leaves its middle. It is entered at the yardstick's blend of 40:60.
FADE = 100_000.0
BLEND = 0.6
CROSSFADE = {
    "Parameters": {"Speed": 1},
    "States": [{"Name": "Idle", "Clip": "Idle"}, {"Name": "Walk", "Clip": "Walk"}],
    "Transitions": [
        {"From": "Idle", "To": "Walk", "When": "Speed > 0.1", "Fade": FADE},
        {"From": "Walk", "To": "Idle", "When": "Speed <= 0.1", "Fade": 0.2},
    ],
}
_numbers = itertools.count()

tick = partial(esper.process, DT)


class World:
    """A fresh world with Gambol installed. As a context manager, it is deleted at the end."""

    def __init__(self, threads: int = 1) -> None:
        self._name = f"benchmark {next(_numbers)}"
        self.enter()
        self.runtime = gambol.install(threads=threads)

    def __enter__(self) -> "World":
        return self

    def __exit__(self, *_: object) -> None:
        self.enter()
        esper.clear_database()
        tick()
        esper.switch_world("default")
        esper.delete_world(self._name)
        gc.collect()

    def enter(self) -> None:
        esper.switch_world(self._name)

    def every(self, kind: type) -> list[Any]:
        """The components of a kind, by entity."""
        self.enter()
        return [component for _, component in sorted(esper.get_component(kind))]

    def palettes(self) -> np.ndarray:
        return np.array([renderer.palette for renderer in self.every(gambol.SkinnedMeshRenderer)])

    def vertices(self) -> np.ndarray:
        """Positions and normals of each character's first primitive, as (characters, 2, vertices, 3)."""
        parts = [renderer.primitives[0] for renderer in self.every(gambol.SkinnedMeshRenderer)]
        return np.array([(part.positions, part.normals) for part in parts])

    def seconds(self, **options: Any) -> float:
        """The least time of the whole `esper.process`. The options are those of `least`."""
        self.enter()
        return least(tick, **options)

    def profile(self, ticks: int = 10) -> str:
        """The steps that take 2% of a tick or more."""
        self.enter()
        runs = [tick() or self.runtime.stats() for _ in range(ticks)]
        steps = {name: min(run[name] for run in runs) for name in runs[0]}
        floor = 0.02 * sum(steps.values())
        return ", ".join(f"{name} {quantity(seconds)}" for name, seconds in steps.items() if seconds >= floor)

    def assert_moving(self) -> None:
        before = self.palettes()
        tick()
        after = self.palettes()
        assert np.isfinite(after).all() and (after != before).any(axis=(1, 2, 3)).all(), "a character stands still"


def phases(count: int) -> list[float]:
    """Each character's starting phase in its clips, the same in every run."""
    return np.random.default_rng(1).random(count).tolist()


def compiled(controller: dict[str, Any] | None) -> gambol.Controller | None:
    """A controller read once, as a game does for a crowd."""
    return gambol.Animator(standard_model(), controller=controller).controller


@contextmanager
def crossfading(
    count: int, *, controller: dict[str, Any] | None = CROSSFADE, skinning: Any = "palette", threads: int = 1
) -> Iterator[World]:
    """Standard characters in mid-fade from Idle to Walk, checked to be so before and after."""
    model = standard_model()
    shared = compiled(controller)
    with World(threads) as world:
        for number in range(count):
            place = (number % 100, 0, number // 100)
            gambol.spawn(model, clip=None if shared else "Idle", controller=shared, position=place, skinning=skinning)
        animators = world.every(gambol.Animator)
        for animator, phase in zip(animators, phases(count), strict=True):
            animator.phase = phase
            if not shared:
                animator.play("Walk", fade=FADE)
        esper.process(BLEND * FADE)  # a whole number of loops
        for animator, phase in zip(animators, phases(count), strict=True):
            animator.phase = phase
        esper.process(0.0)
        _assert_fading(animators)
        yield world
        assert world.runtime.time < (BLEND + 0.1) * FADE, "the run has left the middle of the fade"
        _assert_fading(world.every(gambol.Animator))
        world.assert_moving()


def _assert_fading(animators: list[gambol.Animator]) -> None:
    assert all(each.fading and each.state == "Walk" for each in animators), "a character is not crossfading"
