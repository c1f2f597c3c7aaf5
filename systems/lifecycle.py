"""The tick's first and last steps."""

import math
from threading import get_ident
from time import perf_counter
from typing import Any

import esper

from ..components.arguments import as_number
from ..components.world.change_tracker import make_first
from ..components.world.state import WorldState
from ..components.world.tweens import TweenScheduler
from .shakes import remove_shakes
from .step import Step


class AdoptionSystem(Step):
    """Starts the tick: sets the clock, adopts new components and releases dead ones."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._scheduler = world.service(TweenScheduler)
        world.lacks_install = False

    def process(self, dt: Any = None, *args: Any, **kwargs: Any) -> None:
        """Unlike the other steps, it reads the arguments of `esper.process`."""
        world = self.world
        if esper.process_times is not self._process_times and not world.is_current:
            return self._process_from_another_world(dt, *args, **kwargs)
        if world.priority < 0:  # so this is the first tick
            # Not in `install`: a game's processor may call that, and esper would then run that processor twice.
            make_first(world)
        elif world.steps_run and world.processors_have_changed:  # esper is repeating this step
            return None
        start = perf_counter()
        if not (type(dt) is float and dt >= 0.0 and dt * world.time_scale < math.inf):
            dt = as_number(dt, "dt, the first argument of esper.process,", least=0)
            as_number(dt * world.time_scale, "dt times runtime.time_scale")
        world.unscaled_dt = dt
        world.dt = dt * world.time_scale
        world.time += world.dt
        world.ticks += 1
        world.thread = get_ident()
        if self._scheduler.shakes:
            remove_shakes(self._scheduler)
        world.sync()
        world.steps_run = 1
        self.seconds = perf_counter() - start


class CallbackSystem(Step):
    """Ends the tick, once every array is consistent: calls back, and then raises what any callback raised."""

    def run(self) -> None:
        world = self.world
        for take_frame in world.recorders:
            take_frame()
        while world.deferred:
            world.call(world.deferred.popleft())
        if world.next_world is not None:
            name, world.next_world = world.next_world, None
            esper.switch_world(name)
        if world.errors:
            errors, world.errors = world.errors, []
            raise errors[0] if len(errors) == 1 else ExceptionGroup(f"{len(errors)} errors in one tick", errors)
