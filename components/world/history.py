"""What animations have written over on the game's own objects, so that a snapshot can put it back."""

from collections.abc import Hashable
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from ..binding.accessors import Accessor
from .state import Service, WorldState


class _Records:
    """The earliest known value of each slot."""

    def __init__(self) -> None:
        self.entries: dict[Hashable, tuple[Accessor, Any]] = {}
        self._room = 64

    def note(self, slot: Accessor) -> None:
        key = (slot.key, slot.elements, slot.name)
        if key not in self.entries:
            with suppress(Exception):  # a getter that fails will be reported by the animation that uses it
                self.entries[key] = (slot, slot.save())
            self._prune()

    def absorb(self, later: "_Records") -> None:
        for key, entry in later.entries.items():
            self.entries.setdefault(key, entry)
        self._prune()

    def _prune(self) -> None:
        if len(self.entries) > self._room:
            self.entries = {key: entry for key, entry in self.entries.items() if all(entry[0].entity_refs)}
            self._room = 2 * len(self.entries) + 64


class History(Service):
    """A snapshot holds the values being driven, and while it lives gains the prior value of any that starts to be."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._driven: dict[Accessor, None] = {}
        self._snapshots: WeakSet[_Records] = WeakSet()
        self._recent = _Records()  # since the last snapshot or restore

    def begin(self, slot: Accessor) -> None:
        if not slot.in_snapshots:
            self._driven[slot] = None
            self.remember(_own_leaves(slot))

    def remember(self, slots: list[Accessor]) -> None:
        """They are about to change."""
        if self._snapshots:
            for slot in slots:
                self._recent.note(slot)
        elif self._recent.entries:
            self._recent = _Records()

    def end(self, slot: Accessor) -> None:
        self._driven.pop(slot, None)

    def capture(self) -> _Records:
        self._share()
        records = _Records()
        for slot in [*self._driven]:
            for leaf in _own_leaves(slot):
                records.note(leaf)
        self._snapshots.add(records)
        return records

    def restore(self, captured: _Records | None) -> None:
        self._share()
        living = [entry for entry in (captured.entries.values() if captured else ()) if all(entry[0].entity_refs)]
        for slot, _ in living:  # for a later snapshot, which may yet be restored
            self._recent.note(slot)
        for slot, saved in reversed(living):
            self.world.call(slot.load, saved)

    def _share(self) -> None:
        if self._recent.entries:
            for records in self._snapshots:
                records.absorb(self._recent)
            self._recent = _Records()


def _own_leaves(slot: Accessor) -> list[Accessor]:
    return [leaf for leaf in slot.leaves if not leaf.in_snapshots]
