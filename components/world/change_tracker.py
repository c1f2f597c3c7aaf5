"""What esper's interface does not tell. This is the only module that touches esper's own tables.

Esper has no hooks, and asking it again for the components of 10,000 characters takes longer than posing them. So the
set in which it lists the entities that have a type is swapped for one that records its changes. Esper's version is
pinned, and a test holds each way in which it changes those sets.
"""

import math
from collections.abc import Container, Hashable, Iterable, Mapping, Set
from itertools import compress, islice
from operator import is_not
from typing import Any

import esper

Components = dict[type, Any]  # one entity's. It is that entity's identity too, since `clear_database` reuses numbers
_NEWEST = 4  # entities searched before the index, since a tween often follows its entity's creation


def entities_by_type() -> Mapping[type, Set[int]]:
    return esper._components


def components_of(entity: int) -> Components:
    return esper._entities.get(entity, {})


def entity_tables() -> tuple[dict[int, Components], Set[int]]:
    """Live views of the current world: its entities, and those of them that the next tick will delete."""
    return esper._entities, esper._dead_entities


def processor_list() -> list[esper.Processor]:
    """The current world's processors, as the live list that `esper.process` goes through."""
    return esper._processors


def make_first(processor: esper.Processor) -> None:
    """Move a processor to the front of the current world's."""
    # Removing it and adding it again would hide it from other threads for a moment, and for good after Ctrl-C.
    reordered = [processor, *(each for each in esper._processors if each is not processor)]
    processor.priority = math.inf  # pyright: ignore[reportAttributeAccessIssue]
    esper._processors[:] = reordered


def discard_nested(table: dict[Any, dict[Any, Any]], key: Hashable, member: Hashable) -> None:
    """Remove `table[key][member]` if it is there, and `table[key]` once that is empty."""
    members = table.get(key)
    if members is not None:
        members.pop(member, None)
        if not members:
            del table[key]


class _RecordingSet(set[int]):
    __slots__ = ("_was_just_discarded_from", "changed")

    def __init__(self, entities: Iterable[int]) -> None:
        super().__init__(entities)
        self.changed = set(self)
        self._was_just_discarded_from = False

    def add(self, entity: int) -> None:
        self.changed.add(entity)
        set.add(self, entity)

    def discard(self, entity: int) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        self.changed.add(entity)
        set.discard(self, entity)
        self._was_just_discarded_from = True

    def __bool__(self) -> bool:
        """After each `discard`, esper asks, and would throw an empty set away and its record with it."""
        if self._was_just_discarded_from:
            self._was_just_discarded_from = False
            return True
        return len(self) > 0


class ChangeTracker:
    """Tells what has changed in one esper world and whom that concerns, at a cost that follows the changes.

    Recording slows esper a little, so the game's own types are followed only once `follow_all` has been called.
    """

    def __init__(self) -> None:
        self.entities, self.doomed = entity_tables()
        self._by_type = esper._components
        self._recording: dict[type, _RecordingSet] = {}
        self._follows_all = False
        self._last_query: object = []
        self._watchers: dict[int, dict[Any, None]] = {}
        self._polled: dict[int, Components] = {}  # the watched entities with no followed type, which die unrecorded
        self._owners: dict[type, tuple[int, dict[int, int]]] = {}  # a tick, and each component's entity then, by id
        self._misses = 0  # of `entity_of`, since it last built an index

    def follow(self, kinds: Iterable[type]) -> None:
        """Record changes to these types, until `clear_database`. Entities with a newly followed type have changed."""
        for kind in tuple(kinds):
            listed = self._by_type.get(kind, ())
            if listed is not self._recording.get(kind):
                recording = _RecordingSet(listed)
                if (dropped := self._recording.get(kind)) is not None:
                    recording.changed |= dropped | dropped.changed
                self._recording[kind] = self._by_type[kind] = recording

    def follow_all(self) -> None:
        self._follows_all = True
        self.follow(self._by_type)

    def was_cleared(self) -> bool:
        """Whether `clear_database` has run since the last `follow` or `collect`."""
        for kind, recording in self._recording.items():  # any one tells
            return self._by_type.get(kind) is not recording
        return False

    def has_changes(self) -> bool:
        """Whether esper's current world may have changed since the last `collect`. It costs one lookup."""
        # No entity has this type, but esper answers a query with the very same list until its world changes.
        return esper._cache_dirty or esper._get_component_cache.get(ChangeTracker) is not self._last_query

    def is_new(self, component: object) -> bool:
        """Whether a component has been put on an entity since the last `collect`. Any thread may ask."""
        kind = type(component)
        entities = self._by_type.get(kind, ())
        changed = tuple(entities.changed if isinstance(entities, _RecordingSet) else entities)
        return any(self.entities.get(entity, {}).get(kind) is component for entity in changed)

    def report_again(self, changes: Mapping[Any, Iterable[int]]) -> None:
        """Have the next `collect` list these entities under these types, whether or not they have changed."""
        self._last_query = []
        for kind, recording in self._recording.items():
            recording.changed.update(changes.get(kind, ()))

    def collect(self) -> dict[type | None, set[int]]:
        """The entities that have gained, lost or replaced each type, and under None the polled ones that have died."""
        self._last_query = esper.get_component(ChangeTracker)
        if self._follows_all:
            self.follow(self._by_type)
        died = map(is_not, map(self.entities.get, self._polled), self._polled.values())
        changes: dict[type | None, set[int]] = {None: {*compress(self._polled, died)}}
        for kind, recording in [*self._recording.items()]:
            if self._by_type.get(kind) is not recording:  # `clear_database` has dropped it
                changes[kind] = recording.changed | self._recording.pop(kind)
            elif recording.changed:
                changes[kind], recording.changed = recording.changed, set()
        for entity in filter(self._watchers.__contains__, set().union(*changes.values())):
            self._polled.pop(entity, None)
            self._poll_if_unfollowed(entity)
        return changes

    def watch(self, entity: int, watcher: Hashable) -> None:
        """List a watcher for `watchers_of`, and make sure that `collect` reports the entity's death."""
        self._watchers.setdefault(entity, {})[watcher] = None
        self._poll_if_unfollowed(entity)

    def unwatch(self, entity: int, watcher: Hashable) -> None:
        discard_nested(self._watchers, entity, watcher)
        if entity not in self._watchers:
            self._polled.pop(entity, None)

    def watchers_of(self, entities: Iterable[int], among: Container[Any]) -> list[Any]:
        """Those of some watchers that watch any of the entities. The other entities cost no Python."""
        watched = sorted(filter(self._watchers.__contains__, entities))
        return [watcher for entity in watched for watcher in self._watchers[entity] if watcher in among]

    def _poll_if_unfollowed(self, entity: int) -> None:
        components = self.entities.get(entity)
        for kind in components or ():
            if type(self._by_type.get(kind)) is _RecordingSet:
                return
        if components is not None:
            self._polled.setdefault(entity, components)

    def entity_of(self, component: object, tick: int, *, thorough: bool) -> int | None:
        """Find a component's entity. Unless `thorough`, only a new tick or many misses rebuild its type's index."""
        kind = type(component)
        built_on, index = self._owners.get(kind, (None, {}))
        for entity in (index.get(id(component), 0), *islice(reversed(self.entities), _NEWEST)):
            if components_of(entity).get(kind) is component:
                return entity
        self._misses += 1
        if not thorough and built_on == tick and self._misses * 64 < len(self._by_type[kind]):
            return None
        index = {id(self.entities[entity][kind]): entity for entity in self._by_type[kind]}
        self._owners[kind] = tick, index
        self._misses = 0
        return index.get(id(component))
