"""The lists that a tick hands to the kernels."""

from collections import deque
from collections.abc import Callable
from operator import attrgetter
from typing import Any, Generic, TypeVar

import numpy as np

from ...engine.native.pool import RowSet
from ...engine.native.structs import Ref, Span, Struct, struct
from ...engine.tracks.codecs import NUMBER, ValueCodec
from ...engine.tracks.playback import TrackPlayback
from ...engine.tracks.playhead import Ensemble, gather, play
from ...engine.tracks.sampler import TrackSampler

_Owner = TypeVar("_Owner")
in_order = attrgetter("_serial")  # sorts animations or players by when they began


class Moving(Generic[_Owner]):
    """Playbacks that advance with the tick."""

    def __init__(self) -> None:
        self._ensemble: Any = Ensemble()
        self._row_set: RowSet[Any] = RowSet(self._ensemble, "playheads")
        self._due = np.zeros(0, np.int64)
        self.owners: list[_Owner] = self._row_set.owners
        self.consulting: dict[_Owner, None] = {}  # those with callable easings

    def add(self, playback: TrackPlayback, owner: _Owner) -> None:
        self._row_set.add(playback.head, owner)
        if playback.has_callables:
            self.consulting[owner] = None
        if len(self._due) < len(self.owners):
            self._due = np.zeros(2 * len(self.owners), np.int64)
            self._ensemble.due = Span(self._due)

    def discard(self, playback: TrackPlayback, owner: _Owner) -> None:
        self._row_set.discard(playback.head)
        self.consulting.pop(owner, None)

    def advance(self, dt: float, unscaled_dt: float) -> list[_Owner]:
        """Returns those whose alarm rang."""
        count = play(self._ensemble, dt, unscaled_dt)
        return [self.owners[place] for place in self._due[:count].tolist()] if count else []


@struct
class _Sources(Struct):
    cursors: Span[Ref[TrackSampler]]


class Batch:
    """Values of one simple form for plain attributes or keys, written with no Python for each."""

    def __init__(self, setter: Callable[[Any, Any, Any], None], form: ValueCodec) -> None:
        self._setter, self._form, self._table = setter, form, _Sources()
        self._row_set: RowSet[Any] = RowSet(self._table, "cursors")
        self._names: list[Any] = []
        self._places: dict[int, int] = {}
        self._spans: tuple[Span[Any], Span[float]] | None = None
        self.holders = self._row_set.owners

    def add(self, cursor: TrackSampler, holder: Any, name: Any) -> None:
        self._places[id(cursor)], self._spans = len(self._names), None
        self._names.append(name)
        self._row_set.add(cursor, holder)

    def discard(self, cursor: TrackSampler) -> None:
        place, name, self._spans = self._places.pop(id(cursor)), self._names.pop(), None
        self._row_set.discard(cursor)
        if place < len(self._names):  # the roster moved its last row here
            self._names[place], self._places[id(self._row_set.rows[place])] = name, place

    def write(self) -> None:
        form = self._form
        if self._spans is None:
            self._spans = self._row_set.span, Span(np.empty(len(self._names) * form.width))
        gather(*self._spans, form.width)
        numbers = iter(self._spans[1].array.data)
        values = numbers if form is NUMBER else map(form.decode, zip(*[numbers] * form.width, strict=True))
        deque(map(self._setter, self.holders, self._names, values), 0)
