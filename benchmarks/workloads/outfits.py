"""What an outfit adds to its wearer, and what a pose from outside costs."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import esper
import numpy as np
from harness.figures import Figure, quantity
from harness.shared import standard_model
from harness.timing import least, race
from harness.worlds import World, crossfading

import gambol

COUNT = 100


@contextmanager
def _dressed(skinning: Any) -> Iterator[World]:
    """Characters that stop at their palettes, each wearing a copy of its own model."""
    with crossfading(COUNT) as world:
        wearers = [entity for entity, _ in esper.get_component(gambol.Animator)]
        for wearer in wearers:
            gambol.spawn(standard_model(), follow=wearer, skinning=skinning)
        yield world
        assert np.allclose(*np.split(world.palettes(), 2), atol=1e-5), "an outfit is out of step"


def outfit() -> Iterator[Figure]:
    """Its skinning is a palette and the vertices: what a renderer of the same model adds to a bare Animator."""
    for skinning in ("cpu", "palette"):
        with _dressed(skinning) as dressed, crossfading(COUNT) as plain, crossfading(COUNT, skinning=skinning) as own:
            renderers = own.every(gambol.SkinnedMeshRenderer)

            def own_seconds(enabled: bool, renderers: list[Any] = renderers, own: World = own) -> float:
                for renderer in renderers:
                    renderer.enabled = enabled
                return own.seconds()

            sides = dressed.seconds, plain.seconds, lambda: own_seconds(False), lambda: own_seconds(True)
            worn, unworn, unskinned, skinned = race(*sides, rounds=15, every_side=True)
        yield Figure(
            f"An outfit with skinning={skinning!r}, each of {COUNT}",
            (worn - unworn) / COUNT,
            "that skinning alone",
            (skinned - unskinned) / COUNT,
            target=1.25,
            note=f"a second evaluation would add {quantity(unskinned / COUNT)}",
        )


def outside_pose() -> Iterator[Figure]:
    with crossfading(COUNT) as held, crossfading(COUNT) as plain:
        animators = held.every(gambol.Animator)
        nodes = list(range(0, len(standard_model().nodes), 4))
        matrices = animators[0].node_matrices[nodes]
        for animator in animators:
            animator.set_pose(nodes, matrices)
        ours, theirs = race(held.seconds, plain.seconds)
        call = least(lambda: animators[0].set_pose(nodes, matrices), calls=100)
        assert np.allclose(animators[0].node_matrices[nodes], matrices, atol=1e-4), "the nodes are not held"
    workload = f"Crossfade with {len(nodes)} nodes held, each of {COUNT}"
    yield Figure(workload, ours / COUNT, "none held", theirs / COUNT, note=f"set_pose takes {quantity(call)}")
