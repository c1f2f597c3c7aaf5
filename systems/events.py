"""What animators report, and its delivery to handlers and scripts."""

from functools import partial
from typing import Any

import esper
import msgspec
import numpy as np

from ..components.animator import Animator
from ..components.event import Event
from ..components.one_shot import OneShotRegistry
from ..components.scripts import Scripts
from ..components.world.state import Service, WorldState
from ..engine.data.controller import BASE_LAYER
from ..engine.errors import log
from ..engine.graph.building import OFF
from ..engine.graph.definitions import NONE
from ..engine.graph.events import CLIP_EVENT, WINDOW_CLOSED, WINDOW_OPENED
from .scripts import method_of, start_scripts
from .windows import WindowReporter

_ONE_SHOT_LAYER = "OneShot"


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
        self.one_shots = world.service(OneShotRegistry)
        self.windows = WindowReporter(world)
        self._unheard: set[str] = set()

    def clear(self) -> None:
        self.events = []
        self.state_changes = []

    def capture(self) -> Any:
        return self.windows.capture()

    def restore(self, captured: Any) -> None:
        self.clear()
        self.windows.restore(captured)

    def receive(self, queued: np.ndarray) -> None:
        """Names are looked up now, because a callback may change the animator before the record is delivered."""
        animators = self.world.members[Animator]
        scripted = self.world.members[Scripts]
        if len(queued) > 1:
            queued = queued[np.lexsort((queued["entity"], queued["offset"]))]
        for entity, offset, kind, layer_index, state_index, clip_index, number, weight in queued.tolist():
            animator = animators[entity]
            instance = animator._instance
            graph = instance.graph
            layer = graph.layers[layer_index].name
            state = graph.states[state_index]
            is_overlay = layer_index >= len(graph.definition.layers)
            if kind == CLIP_EVENT:
                entry = instance.clips.entries[clip_index]
                key = entry.events[number] if number >= 0 else animator._added_events.events[~number].key
                names = entry.name if entry.slot_clip else state.name, _ONE_SHOT_LAYER if is_overlay else layer
                event = Event(entity, key.function, key.time, *names, weight, key.args, offset)
                self.events.append(event)
                if animator._listeners or entity in scripted:
                    self.world.deferred.append(partial(self._deliver_event, event, animator, scripted.get(entity)))
            elif kind == WINDOW_OPENED:
                name = instance.windows_of(state_index, clip_index)[number].name
                self.world.deferred.append(partial(self.windows.opened, scripted[entity], (layer, number), name))
            elif kind == WINDOW_CLOSED:
                self.world.deferred.append(partial(self.windows.closed, scripted[entity], (layer, number)))
            elif not is_overlay:
                previous = None if number == NONE else graph.states[number].name
                change = StateChange(entity, layer, previous, state.name, offset)
                self.state_changes.append(change)
                if entity in scripted:
                    self.world.deferred.append(partial(self._deliver_change, change, scripted[entity]))
            elif state is OFF and (shot := self.one_shots.playing(animator).get(layer)):
                self.one_shots.end(shot, completed=True)
                self.one_shots.queue_callbacks()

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
