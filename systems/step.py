"""The base of Gambol's processors."""

from time import perf_counter
from typing import Any

import esper

from ..components.world.state import WorldState


class Step(esper.Processor):
    """One step of the tick. It takes its time from the scene, where the first step has put it."""

    def __init__(self, world: WorldState) -> None:
        self.world = world
        self.seconds = 0.0  # that its last run took

    def process(self, *_: Any, **__: Any) -> None:
        start = perf_counter()
        self.run()
        self.seconds = perf_counter() - start

    def run(self) -> None:
        raise NotImplementedError
