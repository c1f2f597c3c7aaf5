"""The values that animations have written over on the game's own objects, so that a snapshot can put them back."""

from collections.abc import Hashable, Iterable
from contextlib import suppress
from operator import attrgetter
from typing import Any
from weakref import WeakSet

from ..binding.accessors import Accessor
from .state import Service, WorldState

property_id = attrgetter("key", "elements", "name")  # equal for two accessors of the very same property


class _SavedValues:
    """The earliest known value of each property."""

    def __init__(self) -> None:
        self.entries: dict[Hashable, tuple[Accessor, Any]] = {}
        self._prune_at = 64

    def save(self, accessors: Iterable[Accessor]) -> None:
        for accessor in accessors:
            key = property_id(accessor)
            if key not in self.entries:
                with suppress(Exception):  # a getter that fails will be reported by the animation that uses it
                    self.entries[key] = (accessor, accessor.save())
        self._prune()

    def merge(self, later: "_SavedValues") -> None:
        for key, entry in later.entries.items():
            self.entries.setdefault(key, entry)
        self._prune()

    def living(self) -> dict[Hashable, tuple[Accessor, Any]]:
        """The entries whose entities have not died."""
        return {key: entry for key, entry in self.entries.items() if all(entry[0].entity_refs)}

    def _prune(self) -> None:
        if len(self.entries) > self._prune_at:
            self.entries = self.living()
            self._prune_at = 2 * len(self.entries) + 64


class History(Service):
    """A snapshot holds the values being driven. While it lives, it gains the prior value of any that starts to be."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._driven: dict[Accessor, None] = {}
        self._snapshots: WeakSet[_SavedValues] = WeakSet()
        self._recent = _SavedValues()  # since the last snapshot or restore

    def begin(self, accessor: Accessor) -> None:
        """A property starts to be driven."""
        if not accessor.in_snapshots:
            self._driven[accessor] = None
            self.save(_game_properties([accessor]))

    def end(self, accessor: Accessor) -> None:
        self._driven.pop(accessor, None)

    def save(self, accessors: Iterable[Accessor]) -> None:
        """Keep the values of properties that are about to change, if any snapshot may need them."""
        if self._snapshots:
            self._recent.save(accessors)
        elif self._recent.entries:
            self._recent = _SavedValues()

    def capture(self) -> _SavedValues:
        self._flush_recent()
        values = _SavedValues()
        values.save(_game_properties(self._driven))
        self._snapshots.add(values)
        return values

    def restore(self, captured: _SavedValues | None) -> None:
        self._flush_recent()
        entries = (captured.living() if captured else {}).values()
        self._recent.save(accessor for accessor, _ in entries)  # for a later snapshot, which may yet be restored
        for accessor, saved in reversed(entries):
            self.world.call(accessor.load, saved)

    def _flush_recent(self) -> None:
        for values in self._snapshots if self._recent.entries else ():
            values.merge(self._recent)
        self._recent = _SavedValues()


def _game_properties(accessors: Iterable[Accessor]) -> list[Accessor]:
    """The properties behind some accessors that no other part of a snapshot holds."""
    return [leaf for accessor in accessors for leaf in accessor.leaves if not leaf.in_snapshots]
