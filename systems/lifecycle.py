"""The tick's first and last steps."""

import math
from time import perf_counter
from typing import Any

import esper

from ..components.arguments import as_number
from .step import Step


class AdoptionSystem(Step):
    """Starts the tick: sets the clock, adopts new components and releases dead ones."""

    def process(self, dt: Any = None, *_: Any, **__: Any) -> None:
        scene, start = self.scene, perf_counter()
        if not (type(dt) is float and dt >= 0.0 and dt * scene.time_scale < math.inf):
            dt = as_number(dt, "dt, the first argument of esper.process,", least=0)
            as_number(dt * scene.time_scale, "dt times runtime.time_scale")
        scene.unscaled_dt, scene.dt = dt, dt * scene.time_scale
        scene.time += scene.dt
        scene.ticks += 1
        scene.sync()
        self.seconds = perf_counter() - start


class CallbackSystem(Step):
    """Ends the tick, once every array is consistent: calls back, and then raises what any callback raised."""

    def run(self) -> None:
        scene = self.scene
        while scene.deferred:
            scene.call(scene.deferred.popleft())
        if scene.next_world is not None:
            world, scene.next_world = scene.next_world, None
            esper.switch_world(world)
        if scene.errors:
            errors, scene.errors = scene.errors, []
            raise errors[0] if len(errors) == 1 else ExceptionGroup(f"{len(errors)} errors in one tick", errors)
