"""The Scripts component."""

from collections.abc import Iterable

import esper

from .world.journal import Journal, Journaled
from .world.scripts import ScriptRegistry
from .world.state import Component, WorldState


class Scripts(Component, Journaled):
    """The game's own objects on an entity. Each is called, where it has the method, for

    - `on_start(entity)` on its first tick, and `on_update(dt)` on every tick, before the animators. Either may
      leave out its argument;
    - `on_state_enter(name)` and `on_state_exit(name)`, with `Layer/State` above the base layer;
    - an event's `Function`, as written or in snake case, with the event's `Args`.

    Entities are called in the order of their numbers.
    """

    __slots__ = ("_first_snapshot", "_objects", "_started")
    _lock_free = ("objects",)

    def __init__(self, *objects: object) -> None:
        super().__init__()
        self._first_snapshot = Journal.next_snapshot
        self._objects = objects
        self._started: tuple[object, ...] = ()  # those whose `on_start` has run

    @property
    def objects(self) -> tuple[object, ...]:
        """Set it to change them. New ones start on the next tick."""
        return self._objects

    @objects.setter
    def objects(self, objects: Iterable[object]) -> None:
        self._objects = tuple(objects)
        self._before_change(self._world)
        self._revert(self._started)

    def _capture(self) -> tuple[object, ...]:
        return self._started

    def _revert(self, captured: tuple[object, ...]) -> None:
        self._started = tuple(script for script in captured if id(script) in map(id, self._objects))
        if self._world:
            self._world.service(ScriptRegistry).unstarted[self] = None

    @property
    def _is_alive(self) -> bool:
        """An earlier callback of this tick may have deleted the entity, or removed the component."""
        return esper.entity_exists(self._entity) and esper.try_component(self._entity, Scripts) is self

    def _on_added(self, world: WorldState) -> None:
        self._before_change(world)
        self._started = ()
        world.service(ScriptRegistry).unstarted[self] = None

    def _on_removed(self, world: WorldState) -> None:
        world.service(ScriptRegistry).unstarted.pop(self, None)
        world.service(ScriptRegistry).updates.pop(self, None)

    def __repr__(self) -> str:
        return f"Scripts({', '.join(map(repr, self._objects))})"
