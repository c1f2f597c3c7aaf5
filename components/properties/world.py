"""What esper's interface does not tell: whether an entity is still the same one, and which entity has a component.

This is the only module that reads esper's own tables. An entity's dict of components is its identity, because
`clear_database` hands out the same numbers again.
"""

from collections.abc import Hashable, Iterator
from itertools import compress, islice, repeat
from operator import is_not, ne
from typing import Any, Generic, TypeVar

import esper

from ..arguments import as_entity
from ..scene import Component, Scene, Service, current_scene

_Watcher = TypeVar("_Watcher", bound=Hashable)
_NEWEST = 4  # entities searched before the index, since a tween often follows its entity's creation


def components_of(entity: int) -> dict[type, Any]:
    return esper._entities.get(entity, {})


def entities_with(class_name: str) -> set[int]:
    return set().union(*(found for kind, found in esper._components.items() if kind.__name__ == class_name))


def class_names() -> set[str]:
    return {kind.__name__ for kind in esper._components}


class Life:
    """One entity, in one world, until it is deleted."""

    __slots__ = ("_doomed", "_world", "components", "entity")

    def __init__(self, entity: Any, what: str = "the target") -> None:
        self._world, self._doomed = esper._entities, esper._dead_entities
        if type(entity) is not int or entity not in self._world or entity in self._doomed:
            entity = as_entity(entity, what)
        self.entity: int = entity
        self.components = self._world[entity]

    def __bool__(self) -> bool:
        return self._world.get(self.entity) is self.components and self.entity not in self._doomed


class _Carriers(Service):
    """Finds a component's entity. An index is rebuilt only when misses or a new tick have paid for it."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._indices: dict[type, dict[int, int]] = {}
        self._built: dict[type, int] = {}  # on which tick
        self._misses = 0

    def find(self, component: object, thorough: bool) -> int | None:
        kind, world = type(component), esper._entities
        likely = [self._indices.get(kind, {}).get(id(component), 0), *islice(reversed(world), _NEWEST)]
        for entity in likely:
            if components_of(entity).get(kind) is component:
                return entity
        self._misses += 1
        carriers = esper._components[kind]
        if not thorough and self._built.get(kind) == self.scene.ticks and self._misses * 64 < len(carriers):
            return None
        self._built[kind], self._misses = self.scene.ticks, 0
        self._indices[kind] = {id(world[entity][kind]): entity for entity in carriers}
        return self._indices[kind].get(id(component))


def lives_of(thing: object, *, thorough: bool = False) -> tuple[Life, ...]:
    """The entity that carries a component. To stay constant in time, it may miss one until the next tick."""
    kind = type(thing)
    if kind not in esper._components:
        return ()
    if isinstance(thing, Component) and components_of(thing._entity).get(kind) is thing:
        entity = thing._entity
    else:
        entity = current_scene().service(_Carriers).find(thing, thorough)
    return (Life(entity),) if entity is not None and esper.entity_exists(entity) else ()


class Obituary(Generic[_Watcher]):
    """Tells whose entities have died, with no Python for those that have not."""

    def __init__(self) -> None:
        self._world, self.doomed = esper._entities, esper._dead_entities
        self._watchers: dict[int, dict[_Watcher, None]] = {}  # by the id of an entity's components
        self._entities: dict[int, int] = {}
        self._components: dict[int, dict[type, Any]] = {}

    def watch(self, life: Life, watcher: _Watcher) -> None:
        key = id(life.components)
        if key not in self._watchers:
            self._watchers[key], self._entities[key], self._components[key] = {}, life.entity, life.components
        self._watchers[key][watcher] = None

    def unwatch(self, life: Life, watcher: _Watcher) -> None:
        key = id(life.components)
        watchers = self._watchers.get(key, {})
        if watchers.pop(watcher, True) is None and not watchers:
            del self._watchers[key], self._entities[key], self._components[key]

    def watchers_of(self, entity: int) -> list[_Watcher]:
        return [*self._watchers.get(id(self._world.get(entity)), ())]

    def bereaved(self) -> list[_Watcher]:
        gone = map(is_not, map(self._world.get, self._entities.values()), self._components.values())
        return [watcher for watchers in compress(self._watchers.values(), gone) for watcher in watchers]


class Census:
    """Tells which entities have gained, lost or replaced a component, with no Python for the others."""

    def __init__(self) -> None:
        self._world = esper._entities
        self._ids: dict[int, tuple[int, ...]] = {}
        self._kept: dict[int, tuple[Any, ...]] = {}  # so that no other object takes one of the ids

    def note(self, entity: int) -> None:
        self._kept[entity] = tuple(self._world.get(entity, {}).values())
        self._ids[entity] = tuple(map(id, self._kept[entity]))

    def forget(self, entity: int) -> None:
        self._ids.pop(entity, None)
        self._kept.pop(entity, None)

    def changed(self) -> list[int]:
        present: Iterator[Any] = map(dict.values, map(self._world.get, self._ids, repeat({})))
        ids = map(tuple, map(map, repeat(id), present))  # pyright: ignore[reportCallIssue, reportArgumentType]
        return sorted(compress(self._ids, map(ne, ids, self._ids.values())))
