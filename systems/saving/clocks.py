"""Clocks in a save. Each is loaded into the game's own Clock, where the save can tell which that is."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated

import msgspec

from ...components.clock import FASTEST, Clock
from ...engine.errors import AssetError
from .references import Loader, Saved, SavedObject, Saver
from .rows import require


class SavedClock(Saved):
    speed: Annotated[float, msgspec.Meta(ge=0, le=FASTEST)]
    paused: bool
    place: SavedObject | None = None  # if it is a component, or an attribute of one


class ClockSaver:
    """Numbers the Clocks that are on entities, and those of the saved animations."""

    def __init__(self, saver: Saver) -> None:
        self.saved: list[SavedClock] = []
        self._saver = saver
        self._numbers: dict[Clock, int] = {}
        for thing, *_ in saver.objects_on_entities():
            if issubclass(type(thing), Clock):  # `isinstance` would ask the game's object for its class
                self.number_of(thing)

    def number_of(self, clock: Clock) -> int:
        if clock not in self._numbers:
            place = self._saver.place_of(clock)
            assert place is None or isinstance(place, SavedObject)
            self._numbers[clock] = len(self.saved)
            self.saved.append(SavedClock(speed=clock.speed, paused=clock.paused, place=place))
        return self._numbers[clock]


class ClockLoader:
    """A saved Clock goes into the one in its place, or that of an animation that the game made again, or a new one."""

    def __init__(self, saved: Sequence[SavedClock], loader: Loader) -> None:
        self._saved = saved
        self._clocks: dict[int, Clock] = {}
        for number, each in enumerate(saved):
            if each.place is not None and loader.covers(each.place.entity):
                with suppress(AssetError):  # what held it may be gone, as a menu is once it is closed
                    found = loader.target(each.place)
                    self.offer(number, found if isinstance(found, Clock) else None)

    def offer(self, number: int | None, clock: Clock | None) -> None:
        """Load a saved Clock into one of the game's, unless either is taken."""
        if number is None or clock is None or number in self._clocks or clock in self._clocks.values():
            return
        require(number < len(self._saved), "its clock")
        self._clocks[number] = clock
        clock._change(self._saved[number].speed, self._saved[number].paused)

    def clock(self, number: int | None) -> Clock | None:
        if number is not None and number not in self._clocks:
            self.offer(number, Clock())
        return None if number is None else self._clocks[number]
