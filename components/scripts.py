"""The Scripts component."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

import esper

from .world.state import Component, Service, WorldState

_WORD_START = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


@lru_cache(maxsize=4096)
def snake_case(name: str) -> str:
    return _WORD_START.sub("_", name).lower()


def method_of(script: object, name: str) -> Callable[..., Any] | None:
    """The script's method of a name such as `OnFootstep`, or of that name in snake case."""
    for spelling in (name, snake_case(name)):
        if callable(method := getattr(script, spelling, None)):
            return method
    return None


class Scripts(Component):
    """The game's own objects on an entity. Each is called, where it has the method, for

    - `on_start(entity)` on its first tick, and `on_update(dt)` on every tick, before the animators;
    - `on_state_enter(name)` and `on_state_exit(name)`, with `Layer/State` above the base layer;
    - an event's `Function`, as written or in snake case, with the event's `Args`.
    """

    __slots__ = ("_objects", "_started")

    def __init__(self, *objects: object) -> None:
        super().__init__()
        self._objects = objects
        self._started: list[object] = []

    @property
    def objects(self) -> tuple[object, ...]:
        """Set it to change them. New ones start on the next tick."""
        return self._objects

    @objects.setter
    def objects(self, objects: Iterable[object]) -> None:
        self._objects = tuple(objects)
        self._started = [script for script in self._started if any(script is kept for kept in self._objects)]
        if self._world:
            self._world.service(ScriptList).unstarted[self] = None

    @property
    def _is_alive(self) -> bool:
        """An earlier callback of this tick may have deleted the entity, or removed the component."""
        return esper.entity_exists(self._entity) and esper.try_component(self._entity, Scripts) is self

    def _on_added(self, world: WorldState) -> None:
        self._started = []
        world.service(ScriptList).unstarted[self] = None

    def _on_removed(self, world: WorldState) -> None:
        world.service(ScriptList).unstarted.pop(self, None)
        world.service(ScriptList).updates.pop(self, None)

    def __repr__(self) -> str:
        return f"Scripts({', '.join(map(repr, self._objects))})"


class ScriptList(Service):
    """A world's scripts, in the order in which they were added."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.unstarted: dict[Scripts, None] = {}
        self.updates: dict[Scripts, list[Callable[..., Any]]] = {}

    def start(self, scripts: Scripts) -> None:
        """Start the new ones among an entity's scripts."""
        if scripts not in self.unstarted or not scripts._is_alive:
            return
        del self.unstarted[scripts]
        if updates := [method for script in scripts.objects if (method := method_of(script, "OnUpdate"))]:
            self.updates[scripts] = updates
        else:
            self.updates.pop(scripts, None)
        for script in scripts.objects:
            if scripts._is_alive and not any(script is started for started in scripts._started):
                scripts._started.append(script)
                if start := method_of(script, "OnStart"):
                    self.world.call(start, scripts._entity)
