"""The base of Gambol's processors."""

import esper

from ..components.scene import Scene


class Step(esper.Processor):
    """One step of the tick. It takes its time from the scene, where the first step has put it."""

    def __init__(self, scene: Scene) -> None:
        self.scene = scene
