"""Whether an entity is still the same one, which entity has a component, and what has become of those watched."""

from collections.abc import Hashable, Iterable, Set
from itertools import compress, islice
from operator import is_, is_not
from typing import Any, Generic, TypeVar

import esper

from ..animator import Animator
from ..arguments import as_entity
from .change_tracker import Components, Journal, components_of, entities_by_type, entity_tables
from .state import Component, Service, WorldState, current_world

_Watcher = TypeVar("_Watcher", bound=Hashable)
_NEWEST = 4  # entities searched before the index, since a tween often follows its entity's creation


class EntityRef:
    """One entity, in one world, until it is deleted."""

    __slots__ = ("_doomed", "_entities", "components", "entity")

    def __init__(self, entity: Any, what: str = "the target") -> None:
        self._entities, self._doomed = entity_tables()
        if type(entity) is not int or entity not in self._entities or entity in self._doomed:
            entity = as_entity(entity, what)
        self.entity: int = entity
        self.components = self._entities[entity]

    def __bool__(self) -> bool:
        return self._entities.get(self.entity) is self.components and self.entity not in self._doomed


class _Carriers(Service):
    """Finds a component's entity. An index is rebuilt only when misses or a new tick have paid for it."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._indices: dict[type, dict[int, int]] = {}
        self._built: dict[type, int] = {}  # on which tick
        self._misses = 0

    def find(self, component: object, thorough: bool) -> int | None:
        kind, (world, _) = type(component), entity_tables()
        likely = [self._indices.get(kind, {}).get(id(component), 0), *islice(reversed(world), _NEWEST)]
        for entity in likely:
            if components_of(entity).get(kind) is component:
                return entity
        self._misses += 1
        carriers = entities_by_type()[kind]
        if not thorough and self._built.get(kind) == self.world.ticks and self._misses * 64 < len(carriers):
            return None
        self._built[kind], self._misses = self.world.ticks, 0
        self._indices[kind] = {id(world[entity][kind]): entity for entity in carriers}
        return self._indices[kind].get(id(component))


def entity_refs_of(thing: object, *, thorough: bool = False) -> tuple[EntityRef, ...]:
    """The entity that carries a component. To stay constant in time, it may miss one until the next tick."""
    kind = type(thing)
    if len(entities_by_type().get(kind, ())) == 0:  # a set that takes notes is true even when empty
        return ()
    if isinstance(thing, Component) and components_of(thing._entity).get(kind) is thing:
        entity = thing._entity
    else:
        entity = current_world().service(_Carriers).find(thing, thorough)
    return (EntityRef(entity),) if entity is not None and esper.entity_exists(entity) else ()


class Obituary(Generic[_Watcher]):
    """Tells who watches the entities that have changed or died, with no Python for the others."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._entities, self.doomed = entity_tables()
        self._watchers: dict[int, dict[_Watcher, None]] = {}
        self._unnoted: dict[int, Components] = {}  # those whose death the journal would miss

    def watch(self, life: EntityRef, watcher: _Watcher) -> None:
        self._watchers.setdefault(life.entity, {})[watcher] = None
        if not self._journal.would_note(life.components):
            self._unnoted.setdefault(life.entity, life.components)

    def unwatch(self, life: EntityRef, watcher: _Watcher) -> None:
        watchers = self._watchers.get(life.entity, {})
        if watchers.pop(watcher, True) is None and not watchers:
            del self._watchers[life.entity]
            self._unnoted.pop(life.entity, None)

    def watchers_of(self, entity: int) -> list[_Watcher]:
        return [*self._watchers.get(entity, ())]

    def missed(self) -> list[int]:
        """The watched entities that have died without the journal's notice."""
        return [*compress(self._unnoted, map(is_not, map(self._entities.get, self._unnoted), self._unnoted.values()))]

    def concerned(self, changed: Iterable[int]) -> list[_Watcher]:
        """The watchers of entities that have changed."""
        unnoted, entities = self._unnoted, sorted(filter(self._watchers.__contains__, changed))
        for entity in entities:
            unnoted.pop(entity, None)
            if entity in self._entities and not self._journal.would_note(self._entities[entity]):
                unnoted[entity] = self._entities[entity]
        return [watcher for entity in entities for watcher in self._watchers[entity]]


class Census:
    """Tells whether an entity is still made of what it was, down to its animator's model."""

    def __init__(self) -> None:
        self._entities, _ = entity_tables()
        self._makeups: dict[int, tuple[Any, ...]] = {}

    def note(self, entity: int) -> None:
        self._makeups[entity] = self._makeup(entity)

    def forget(self, entity: int) -> None:
        del self._makeups[entity]

    def changed(self, suspects: Set[int]) -> list[int]:
        """Those of the suspects that were noted, and differ now."""
        noted = sorted(filter(self._makeups.__contains__, suspects))
        return [entity for entity in noted if not _identical(self._makeup(entity), self._makeups[entity])]

    def _makeup(self, entity: int) -> tuple[Any, ...]:
        components = self._entities.get(entity)
        if components is None:
            return ()
        animator = components.get(Animator)
        return components, *components.values(), *((animator.model, animator._mind.driven) if animator else ())


def _identical(these: tuple[Any, ...], those: tuple[Any, ...]) -> bool:
    return len(these) == len(those) and all(map(is_, these, those))
