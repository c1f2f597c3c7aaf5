"""Tells which entities have gained, lost or replaced a component, at a cost that follows the changes alone.

Esper has no hooks, and asking it again for the components of 10,000 characters takes longer than posing them. So the
set in which it lists the entities that have a type is swapped for one that takes notes. That leans on esper's
insides: its version is pinned, and a test holds each way in which it changes those sets.
"""

from collections.abc import Iterable

import esper


class _NotedSet(set[int]):
    __slots__ = ("changed",)

    def __init__(self, entities: Iterable[int]) -> None:
        super().__init__(entities)
        self.changed: set[int] = set()

    def add(self, entity: int) -> None:
        set.add(self, entity)
        self.changed.add(entity)

    def discard(self, entity: int) -> None:  # pyright: ignore[reportIncompatibleMethodOverride]
        set.discard(self, entity)
        self.changed.add(entity)

    def __bool__(self) -> bool:
        return True  # esper would throw an empty set away, and its notes with it


def changed_entities(kind: type, known: Iterable[int]) -> list[int]:
    """Those of the current world whose component of a kind may differ since the last call, in order.

    On the first call, and after `clear_database`, that is all that have one and all that were `known` to.
    """
    listed = esper._components.get(kind, ())
    if not isinstance(listed, _NotedSet):
        esper._components[kind] = _NotedSet(listed)
        return sorted({*listed, *known})
    changed = sorted(listed.changed)
    listed.changed.clear()
    return changed
