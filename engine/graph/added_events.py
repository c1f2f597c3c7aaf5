"""The events that the game has added to one animator's clips."""

from typing import NamedTuple

import numpy as np

from ..data.clip import Clip
from ..data.controller import EventKey
from ..native.structs import Span, dtype_of
from .clip_table import clip_events
from .definitions import ClipEvent


class AddedEvent(NamedTuple):
    clip: Clip
    key: EventKey
    marks_mirror: bool


class AddedEvents:
    """The numbers in their rows are negative, to tell them from a clip's own."""

    def __init__(self) -> None:
        self.events: list[AddedEvent] = []
        self._rows = np.zeros(4, dtype_of(ClipEvent))
        self._count = 0  # of rows, which a key beyond the end of its clip lacks

    def add(self, event: AddedEvent) -> None:
        new = clip_events(event.clip, [(event.key.time, ~len(self.events))], id(event.clip)).array
        new["marks_mirror"] = event.marks_mirror
        self.events.append(event)
        if self._count == len(self._rows):
            self._rows = np.concatenate([self._rows, self._rows])
        self._rows[self._count : self._count + len(new)] = new
        self._count += len(new)

    @property
    def span(self) -> Span[ClipEvent]:
        return Span(self._rows[: self._count])
