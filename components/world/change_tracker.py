"""What esper's interface does not tell. This is the only module that touches esper's own tables.

Esper has no hooks, and asking it again for the components of 10,000 characters takes longer than posing them. So the
set in which it lists the entities that have a type is swapped for one that takes notes. Its version is pinned, and a
test holds each way in which it changes those sets.
"""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import esper

Components = dict[type, Any]  # one entity's. It is that entity's identity too, since `clear_database` reuses numbers


def entity_tables() -> tuple[dict[int, Components], Set[int]]:
    """Live views of the current world: its entities, and those of them that the next tick will delete."""
    return esper._entities, esper._dead_entities


def entities_by_type() -> Mapping[type, Set[int]]:
    return esper._components


def components_of(entity: int) -> Components:
    return esper._entities.get(entity, {})


class _NotedSet(set[int]):
    __slots__ = ("changed",)

    def __init__(self, entities: Iterable[int]) -> None:
        super().__init__(entities)
        self.changed = set(self)

    def add(self, entity: int) -> None:
        set.add(self, entity)
        self.changed.add(entity)

    def discard(self, entity: int) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        set.discard(self, entity)
        self.changed.add(entity)

    def __bool__(self) -> bool:
        return True  # esper would throw an empty set away, and its notes with it


class Journal:
    """Tells which entities of one world have gained, lost or replaced a component, at a cost that follows the changes.

    Taking notes slows esper a little, so the game's own types are followed only once `follow_all` has been called.
    """

    def __init__(self) -> None:
        self._listed = esper._components
        self._noted: dict[type, _NotedSet] = {}
        self._follows_all = False

    def follow_all(self) -> None:
        self._follows_all = True
        self.follow(self._listed)

    def was_cleared(self) -> bool:
        """Whether `clear_database` has run since the last `follow` or `collect`."""
        for kind, noted in self._noted.items():
            return self._listed.get(kind) is not noted
        return False

    def would_note(self, components: Components) -> bool:
        """Whether the death of the entity that has these will be told."""
        return _NotedSet in map(type, map(self._listed.get, components))

    def collect(self) -> dict[type, set[int]]:
        """The changes since the last call."""
        if self._follows_all:
            self.follow(self._listed)
        changes = {}
        for kind, noted in [*self._noted.items()]:
            if self._listed.get(kind) is not noted:  # `clear_database` has dropped it
                changes[kind] = noted.changed | self._noted.pop(kind)
            elif noted.changed:
                changes[kind], noted.changed = noted.changed, set()
        return changes

    def follow(self, kinds: Iterable[type]) -> None:
        """Take notes on these types, until `clear_database`. All that have one new to it count as changed."""
        for kind in kinds:
            listed = self._listed.get(kind, ())
            if listed is not self._noted.get(kind):
                noted = self._listed[kind] = _NotedSet(listed)
                if (dropped := self._noted.get(kind)) is not None:
                    noted.changed |= dropped | dropped.changed
                self._noted[kind] = noted
