"""Rewinds what a snapshot does not copy, such as a finished tween, by copying it just before it first changes."""

from itertools import count
from typing import Any
from weakref import WeakSet

from .state import Service, WorldState, existing_world

_snapshot_numbers = count(1)


class Journaled:
    """An object that calls `_before_change` while it is idle. Until then it costs a snapshot nothing."""

    __slots__ = ()
    _first_snapshot: int  # the number of the first snapshot that was, or will be, taken in its life

    def _capture(self) -> Any:
        raise NotImplementedError

    def _revert(self, captured: Any) -> None:
        """Go back to an idle state, whatever it is doing now."""
        raise NotImplementedError

    def _before_change(self, world: WorldState | None = None) -> None:
        if self._first_snapshot < Journal.next_snapshot and (world := world or existing_world()):
            world.service(Journal).note(self)


class _Page:
    """The objects that have changed since one snapshot, as they were then."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.entries: dict[Journaled, Any] = {}


class Journal(Service):
    """It is restored before the services that copy their live objects, so that their copies win."""

    next_snapshot = 1  # counted over all worlds, since an object may be made before it has one

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._pages: WeakSet[_Page] = WeakSet()

    def note(self, thing: Journaled) -> None:
        pages = [page for page in self._pages if page.number >= thing._first_snapshot and thing not in page.entries]
        if pages:
            captured = thing._capture()
            for page in pages:
                page.entries[thing] = captured

    def capture(self) -> _Page:
        page = _Page(next(_snapshot_numbers))
        Journal.next_snapshot = page.number + 1
        self._pages.add(page)
        return page

    def restore(self, captured: _Page) -> None:
        for thing, state in [*captured.entries.items()]:
            self.note(thing)  # for a later snapshot, which may yet be restored
            thing._revert(state)
