"""The Scripts component."""

import inspect
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import esper

from ..engine.errors import warn_once
from .callbacks import as_callback
from .world.journal import Journal, Journaled
from .world.scripts import ScriptRegistry
from .world.state import Component, WorldState

_HOOKS = ("OnStart", "OnUpdate", "OnStateEnter", "OnStateExit", "OnWindowOpen", "OnWindowClose")
_HOOKS += ("on_start", "on_update", "on_state_enter", "on_state_exit", "on_window_open", "on_window_close")


@lru_cache(maxsize=4096)
def _check_hooks(kind: type) -> None:
    for name in _HOOKS:
        if inspect.isfunction(method := getattr(kind, name, None)):
            as_callback(method, f"{kind.__name__}.{name}", may_be_async=name in ("OnStart", "on_start"))


def _checked(objects: Iterable[object]) -> tuple[object, ...]:
    scripts = tuple(objects)
    for script in scripts:
        _check_hooks(type(script))
    return scripts


class Scripts(Component, Journaled):
    """The game's own objects on an entity. Each is called, where it has the method, for

    - `on_start(entity)` on its first tick, and `on_update(dt)` on every tick, before the animators. Either may
      leave out its argument. An `async def on_start` runs as a coroutine, for as long as its script is there;
    - `on_state_enter(name)` and `on_state_exit(name)`, with `Layer/State` above the base layer;
    - an event's `Function`, as written or in snake case, with the event's `Args`.

    Entities are called in the order of their numbers.
    """

    __slots__ = ("_coroutines", "_first_snapshot", "_objects", "_started", "_was_cut_off")
    _lock_free = ("objects",)

    def __init__(self, *objects: object) -> None:
        super().__init__()
        self._first_snapshot = Journal.next_snapshot
        self._objects = _checked(objects)
        self._coroutines: tuple[tuple[object, Any], ...] = ()  # each script whose `on_start` is one, and its handle
        self._started: tuple[object, ...] = ()  # those whose `on_start` has run
        self._was_cut_off = False  # its last removal closed a coroutine

    @property
    def objects(self) -> tuple[object, ...]:
        """Set it to change them. New ones start on the next tick."""
        return self._objects

    @objects.setter
    def objects(self, objects: Iterable[object]) -> None:
        self._objects = _checked(objects)
        self._before_change(self._world)
        self._keep_started(self._started)

    def _keep_started(self, started: tuple[object, ...]) -> None:
        """Its other scripts start on the next tick."""
        self._started = tuple(script for script in started if id(script) in map(id, self._objects))
        if self._coroutines:  # one whose `on_start` is going to run again must not run twice
            self._cancel_coroutines(but_of=self._started)
        if self._world:
            self._world.service(ScriptRegistry).unstarted[self] = None

    def _cancel_coroutines(self, *, but_of: tuple[object, ...] = ()) -> None:
        kept = {*map(id, but_of)}
        for script, running in self._coroutines:
            if id(script) not in kept:
                running._cancel()
        self._coroutines = tuple(pair for pair in self._coroutines if id(pair[0]) in kept)

    def _capture(self) -> tuple[object, ...]:
        return self._started

    def _revert(self, captured: tuple[object, ...]) -> None:
        self._keep_started(captured)
        if self._world and self._started and self._was_cut_off and not self._coroutines:
            warn_once(
                "A restore cannot reopen an async on_start that its Scripts' removal has closed. To have it start "
                "again, put the Scripts back after the restore; or use a Sequence, which rewinds."
            )

    @property
    def _is_alive(self) -> bool:
        """An earlier callback of this tick may have deleted the entity, or removed the component."""
        return esper.entity_exists(self._entity) and esper.try_component(self._entity, Scripts) is self

    def _on_added(self, world: WorldState) -> None:
        self._before_change(world)
        self._started = ()
        world.service(ScriptRegistry).unstarted[self] = None

    def _on_removed(self, world: WorldState) -> None:
        registry = world.service(ScriptRegistry)
        registry.unstarted.pop(self, None)
        registry.updates.pop(self, None)
        registry.heard_windows.pop(self, None)
        self._was_cut_off = False
        if self._coroutines:
            self._was_cut_off = not all(running.done for _, running in self._coroutines)
            self._cancel_coroutines()

    def __repr__(self) -> str:
        return f"Scripts({', '.join(map(repr, self._objects))})"
