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
        start = perf_counter()
        world = self.world
        if not (type(dt) is float and dt >= 0.0 and dt * world.time_scale < math.inf):
            dt = as_number(dt, "dt, the first argument of esper.process,", least=0)
            as_number(dt * world.time_scale, "dt times runtime.time_scale")
        world.unscaled_dt = dt
        world.dt = dt * world.time_scale
        world.time += world.dt
        world.ticks += 1
        world.sync()
        self.seconds = perf_counter() - start


class CallbackSystem(Step):
    """Ends the tick, once every array is consistent: calls back, and then raises what any callback raised."""

    def run(self) -> None:
        world = self.world
        while world.deferred:
            world.call(world.deferred.popleft())
        if world.next_world is not None:
            name, world.next_world = world.next_world, None
            esper.switch_world(name)
        if world.errors:
            errors, world.errors = world.errors, []
            raise errors[0] if len(errors) == 1 else ExceptionGroup(f"{len(errors)} errors in one tick", errors)
