"""What animators report, and its delivery to handlers and scripts."""

from functools import partial
from typing import Any

import esper
import msgspec
import numpy as np

from ..components.animator import Animator
from ..components.scripts import Scripts
from ..components.world.state import Service, WorldState
from ..engine.data.controller import BASE_LAYER
from ..engine.errors import log
from ..engine.graph.definitions import NONE
from ..engine.graph.events import STATE_CHANGE
from .scripts import method_of, start_scripts


class Event(msgspec.Struct, frozen=True):
    """An event that playback passed."""

    entity: int
    name: str
    time: float  # its place in the clip, in seconds
    state: str  # without a controller, the clip's name
    layer: str
    weight: float  # of its state at that moment, times its layer's
    args: tuple[Any, ...]
    offset: float  # seconds into the tick


class StateChange(msgspec.Struct, frozen=True):
    """A layer entered a state."""

    entity: int
    layer: str
    previous: str | None  # None for the state that it starts in
    state: str
    offset: float  # seconds into the tick


class EventQueue(Service):
    """Turns the kernel's queued events into records, and delivers them at the end of the tick."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.events: list[Event] = []
        self.state_changes: list[StateChange] = []
        self._unheard: set[str] = set()

    def clear(self) -> None:
        self.events = []
        self.state_changes = []

    def restore(self, captured: Any) -> None:
        self.clear()

    def receive(self, queued: np.ndarray) -> None:
        """Names are looked up now, because a callback may change the animator before the record is delivered."""
        animators = self.world.members[Animator]
        scripted = self.world.members[Scripts]
        if len(queued) > 1:
            queued = queued[np.lexsort((queued["entity"], queued["offset"]))]
        for entity, offset, kind, layer_index, state_index, number, weight in queued.tolist():
            animator = animators[entity]
            graph = animator._instance.graph
            layer = graph.layers[layer_index].name
            state = graph.states[state_index].name
            if kind == STATE_CHANGE:
                change = StateChange(
                    entity, layer, None if number == NONE else graph.states[number].name, state, offset
                )
                self.state_changes.append(change)
                if entity in scripted:
                    self.world.deferred.append(partial(self._deliver_change, change, scripted[entity]))
                continue
            clip, key = (None, graph.events[number]) if number >= 0 else animator._added_events[~number]
            if clip and not state:  # a slot goes by its clip's name
                state = clip.label
            event = Event(entity, key.function, key.time, state, layer, weight, key.args, offset)
            self.events.append(event)
            if animator._listeners or entity in scripted:
                self.world.deferred.append(partial(self._deliver_event, event, animator, scripted.get(entity)))

    def _call_scripts(self, scripts: Scripts, name: str, *args: Any) -> bool:
        start_scripts(self.world, scripts)  # if another script made them in this very tick
        methods = [method for script in scripts.objects if (method := method_of(script, name))]
        for method in methods:
            if scripts._is_alive:
                self.world.call(method, *args)
        return bool(methods)

    def _deliver_change(self, change: StateChange, scripts: Scripts) -> None:
        prefix = "" if change.layer == BASE_LAYER else f"{change.layer}/"
        if change.previous is not None:
            self._call_scripts(scripts, "OnStateExit", prefix + change.previous)
        self._call_scripts(scripts, "OnStateEnter", prefix + change.state)

    def _deliver_event(self, event: Event, animator: Animator, scripts: Scripts | None) -> None:
        is_heard = scripts is None or self._call_scripts(scripts, event.name, *event.args)
        for handler in animator._listeners.of(event.name) if animator._listeners else ():
            is_heard = True
            if esper.entity_exists(event.entity) and esper.try_component(event.entity, Animator) is animator:
                self.world.call(handler, event)
        if not is_heard and event.name not in self._unheard:
            self._unheard.add(event.name)
            log.warning(
                'Event "%s" fired on entity %d, but none of its scripts has that method.', event.name, event.entity
            )
