"""The step that updates every animator's graph."""

import numpy as np

from ..components.world.characters import CharacterRegistry
from ..components.world.state import WorldState
from ..engine.errors import GambolError
from ..engine.graph.events import QueuedEvent
from ..engine.graph.update import update_graphs
from ..engine.limits import limits
from ..engine.native.structs import Span, dtype_of
from .events import EventQueue
from .step import Step


class ControllerSystem(Step):
    """Takes transitions, advances clocks, weighs blends and queues events."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._characters = world.service(CharacterRegistry)
        self._queue = world.service(EventQueue)
        self._allocate_events()

    def _allocate_events(self) -> None:
        self._capacity = limits.events_per_tick
        self._characters.tick.events.events = Span(np.zeros(self._capacity, dtype_of(QueuedEvent)))

    def run(self) -> None:
        world = self.world
        tick = self._characters.tick
        if self._queue.events or self._queue.state_changes:
            self._queue.clear()
        if self._characters.window_listeners or self._queue.one_shots.ended:
            self._catch_up()
        if self._capacity != limits.events_per_tick:
            self._allocate_events()
        tick.dt = world.dt
        tick.unscaled_dt = world.unscaled_dt
        tick.number = world.ticks
        tick.max_clip_ends = limits.transitions_per_tick
        if update_graphs(tick, self._characters.workspace):
            self._queue.receive(tick.events.events.array[: tick.events.count])
            self._report_limits()

    def _catch_up(self) -> None:
        """Queue the calls for what has happened to windows and one-shots since the last tick."""
        listeners = self._characters.window_listeners
        for scripts in sorted(filter(None, listeners), key=lambda scripts: scripts._entity):
            self._queue.windows.catch_up(scripts)
        listeners.clear()
        self._queue.one_shots.queue_callbacks()

    def _report_limits(self) -> None:
        tick = self._characters.tick
        advice = "tick in smaller steps, or raise gambol.limits"
        if tick.events.overflowed:
            problem = (
                f"more than {self._capacity:,} events and state changes fired in one tick, and the rest were dropped"
            )
            self.world.errors.append(GambolError(f"{problem}; {advice}.events_per_tick"))
        if tick.runaway:
            problem = f"entity {tick.runaway} met {tick.max_clip_ends:,} clip ends in one tick, and stopped there"
            self.world.errors.append(GambolError(f"{problem}; {advice}.transitions_per_tick"))
