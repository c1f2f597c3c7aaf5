"""Sets of playheads, mixes and values, each of which a tick handles in one call."""

from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np

from ..native.pool import RowSet
from ..native.structs import Span
from .codecs import INTEGER, NUMBER, ValueCodec
from .playback import TrackPlayback
from .playhead import PlayheadTable, gather_values, play_all
from .sampler import TrackSampler


class KernelBatch(RowSet[Any]):
    """The `rows` of a table, and a kernel that visits them and lists in `reported` those that need Python."""

    def __init__(self, table: Any, kernel: Callable[..., int]) -> None:
        super().__init__(table, "rows")
        self.table = table
        self._kernel = kernel
        self._reported = np.zeros(0, np.int64)

    def clear(self) -> None:
        for row in self.rows.copy():
            self.discard(row)

    def run(self, *args: float) -> list[Any]:
        """Call the kernel, and return the owners of the rows that it reported."""
        if len(self._reported) < len(self.rows):
            reported = np.zeros(2 * len(self.rows), np.int64)
            self.table.reported = Span(reported)
            self._reported = reported
        count = self._kernel(self.table, *args)
        return [self.owners[index] for index in self._reported[:count].tolist()] if count else []


class PlaybackBatch(KernelBatch):
    """The playbacks that advance with the tick. `run(dt, unscaled_dt)` returns the owners of those at their stop."""

    def __init__(self) -> None:
        super().__init__(PlayheadTable(), play_all)
        self.with_callables: dict[Any, None] = {}  # the owners of those with an easing that is a Python function

    def start(self, playback: TrackPlayback, owner: Any) -> None:
        self.add(playback.playhead, owner)
        for track in playback.tracks:
            if track.callables:
                self.with_callables[owner] = None

    def stop(self, playback: TrackPlayback, owner: Any) -> None:
        self.discard(playback.playhead)
        self.with_callables.pop(owner, None)

    def clear(self) -> None:
        super().clear()
        self.with_callables.clear()


class WriteBatch(RowSet[TrackSampler]):
    """Writes samplers' values of one simple type to plain attributes or keys, with no Python for each.

    Each sampler's owner is the object that it writes to.
    """

    def __init__(self, setter: Callable[[Any, Any, Any], None], codec: ValueCodec) -> None:
        super().__init__()
        self._setter = setter
        self._codec = codec
        self._names: list[Any] = []  # of the properties, in the order of the samplers
        self._spans: tuple[Span[Any], Span[float]] | None = None  # the samplers, and room for their numbers

    def start(self, sampler: TrackSampler, holder: Any, name: Any) -> None:
        self.add(sampler, holder)
        self._names.append(name)
        self._spans = None

    def stop(self, sampler: TrackSampler) -> None:
        place = self._places.get(id(sampler))
        if place is not None:
            self.discard(sampler)
            self._names[place] = self._names[-1]
            del self._names[-1]
            self._spans = None

    def clear(self) -> None:
        for sampler in self.rows.copy():
            self.discard(sampler)
        self._names.clear()
        self._spans = None

    def write(self) -> None:
        codec = self._codec
        if self._spans is None:
            self._spans = self.span, Span(np.empty(len(self) * codec.width))
        gather_values(*self._spans, codec.width)
        numbers = iter(self._spans[1].array.data)
        if codec is NUMBER or codec is INTEGER:
            values = numbers if codec is NUMBER else map(round, numbers)
        else:
            values = map(codec.decode, zip(*[numbers] * codec.width, strict=True))
        deque(map(self._setter, self.owners, self._names, values), 0)
