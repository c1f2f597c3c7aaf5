"""The step that updates every animator's graph."""

import numpy as np

from ..components.guarded import world_lock
from ..components.world.characters import CharacterRegistry
from ..components.world.state import WorldState
from ..engine.errors import GambolError
from ..engine.graph.events import QueuedEvent
from ..engine.graph.update import update_graphs
from ..engine.limits import limits
from ..engine.native.structs import Span, dtype_of
from .events import EventQueue
from .step import Step

_LEAST_ALLOWANCE = 64  # events that an animator may fire in a tick, however many the others have fired


class ControllerSystem(Step):
    """Takes transitions, advances clocks, weighs blends and queues events."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._characters = world.service(CharacterRegistry)
        self._queue = world.service(EventQueue)
        self._animators = self._characters.animators.rows
        self._update_graphs = update_graphs.load()  # calling it directly saves a Python frame
        self._allocate_events()

    def _allocate_events(self) -> None:
        """Pages that are never written take no memory."""
        limit = limits.events_per_tick
        room_for = 2 * len(self._animators)
        buffer = self._characters.tick.events
        buffer.events = Span(np.zeros(2 * limit + room_for * _LEAST_ALLOWANCE, dtype_of(QueuedEvent)))
        buffer.limit = self._limit = limit
        self._room_for = room_for  # animators

    def run(self) -> None:
        world = self.world
        characters = self._characters
        queue = self._queue
        tick = characters.tick
        with world_lock:
            if queue.events or queue.state_changes:
                queue.clear()
            if characters.window_listeners or queue.one_shots.ended:
                self._catch_up()
            if self._limit != limits.events_per_tick or len(self._animators) > self._room_for:
                self._allocate_events()
            tick.dt = world.dt
            tick.unscaled_dt = world.unscaled_dt
            tick.number = world.ticks
            tick.max_clip_ends = limits.transitions_per_tick
            if self._update_graphs(tick, characters.scratch.workspace):
                queue.receive(tick.events.events.array[: tick.events.count])
                self._report_limits()

    def _catch_up(self) -> None:
        """Queue the calls for what has happened to windows and one-shots since the last tick."""
        listeners = self._characters.window_listeners
        for scripts in sorted(filter(None, listeners), key=lambda scripts: scripts._entity):
            self._queue.windows.queue_catch_up(scripts)
        listeners.clear()
        self._queue.one_shots.queue_callbacks()

    def _report_limits(self) -> None:
        tick = self._characters.tick
        advice = "tick in smaller steps, or raise gambol.limits"
        if tick.events.overflows:
            others = f" and {tick.events.overflows - 1:,} more" if tick.events.overflows > 1 else ""
            problem = (
                f"more than {self._limit:,} events and state changes fired in one tick, "
                f"and the rest of those of entity {tick.events.overflowed_entity}{others} were dropped"
            )
            self.world.errors.append(GambolError(f"{problem}; {advice}.events_per_tick"))
        if tick.runaway:
            problem = f"entity {tick.runaway} met {tick.max_clip_ends:,} clip ends in one tick, and stopped there"
            self.world.errors.append(GambolError(f"{problem}; {advice}.transitions_per_tick"))
