"""Weighted means of one property, for curve players and for a game's own use."""

import ctypes
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from pyglm import glm

from ..engine.errors import ArgumentError
from ..engine.native.pool import RowSet
from ..engine.native.structs import Span
from ..engine.tracks.codecs import ANGLES, NUMBER, ValueCodec, same
from ..engine.tracks.mixing import ORIGINAL, Mixes, mix_all, mixes
from ..engine.tracks.playback import TrackInstance, in_fours, joined
from ..engine.tracks.sampler import STEPPING, TURNING, WHOLE
from .arguments import as_number
from .binding.accessors import ABSENT, Accessor, copy_value
from .binding.binding import Binding

HEAVIEST_WEIGHT = 1e30


class Blend:
    """The mixes of one slot."""

    def __init__(self, slot: Accessor, form: ValueCodec) -> None:
        self.slot, self.form = slot, form
        self.rows: list[Any] = [mixes.take() for _ in range(0, form.width, 4)]
        self.strands: Sequence[TrackInstance] = ()
        self.original: Any = ABSENT
        self._rounds = False
        for row in self.rows:
            row.blend = form.blend

    def save_original(self) -> None:
        self.original = copy_value(self.slot.get())
        try:
            numbers = [0.0] if self.form.blend == STEPPING else self.slot.numbers(self.form)
        except ArgumentError:  # it is unset, or not finite
            self.original, numbers = ABSENT, [0.0] * self.form.width
        for row, four in zip(self.rows, in_fours(numbers), strict=True):
            row.original, row.has_original, row.written = four, self.original is not ABSENT, False

    def listen_to(self, strands: Sequence[TrackInstance]) -> None:
        self.strands = strands
        self._rounds = all(strand.form.blend == WHOLE for strand in strands)
        for lane, row in enumerate(self.rows):
            row.inputs = Span(np.array([ctypes.addressof(strand.cursors[lane]) for strand in strands], np.uint64))

    @property
    def value(self) -> Any:
        first = self.rows[0]
        if self.form is NUMBER:
            return round(first.value[0]) if self._rounds else first.value[0]
        if self.form.blend == STEPPING:
            return self.original if first.heaviest == ORIGINAL else self.strands[first.heaviest].value
        return self.form.decode(joined(self.rows, self.form.width))


class Blends:
    """A set of blends that one kernel call resolves."""

    def __init__(self) -> None:
        self.table: Any = Mixes()
        self.table.ranks = 1
        self._row_set: RowSet[Any] = RowSet(self.table, "rows")

    def add(self, blend: Blend) -> None:
        for row in blend.rows:
            self._row_set.add(row, blend)
        if len(self.table.changed) < len(self._row_set):
            self.table.changed = Span(np.zeros(2 * len(self._row_set), np.int64))

    def discard(self, blend: Blend) -> None:
        for row in blend.rows:
            self._row_set.discard(row)

    def resolve(self) -> list[Any]:
        """Fill the sinks, and return the blends without one whose value has changed."""
        count = mix_all(self.table)
        places = self.table.changed.array[:count].tolist() if count else ()
        return [*dict.fromkeys(map(self._row_set.owners.__getitem__, places))]


class _Saved:
    """One member's original, and what was last written over it."""

    def __init__(self, slot: Accessor) -> None:
        self.slot, self.form = slot, slot.codec(())
        if self.form.wanted == ANGLES.wanted:
            self.form = slot.codec([glm.quat()])
        self.blend = Blend(slot, self.form)
        self.blend.save_original()
        self.last = self.blend.original


class Mixer:
    """Blends values into a bound property by weight. The original value fills a total weight under 1."""

    def __init__(self, binding: Binding) -> None:
        if not isinstance(binding, Binding):
            raise ArgumentError(f"a Mixer takes what gambol.bind returns, not {binding!r}")
        self._binding = binding
        self._shares: list[tuple[Any, float]] = []
        self._saved: dict[Hashable, _Saved] = {}
        self.save()

    @property
    def binding(self) -> Binding:
        """The property that it writes."""
        return self._binding

    def accumulate(self, value: Any, weight: float = 1.0) -> None:
        """Add a value to the next `apply`. A weight of 0 does nothing."""
        weight = as_number(weight, "weight", least=0, most=HEAVIEST_WEIGHT)
        for saved in self._members():
            _form(saved, [value]).encode(value, saved.slot.label)
        if weight > 0:
            self._shares.append((copy_value(value), weight))

    def apply(self) -> None:
        """Write the weighted mean, unless it is what was last written, and clear the sum."""
        # Sorted, so that the order of the calls changes no bit and settles no tie.
        shares, self._shares = sorted(self._shares, key=lambda share: (share[1], repr(share[0]))), []
        for saved in self._members():
            value = _mean(saved, shares) if shares else saved.blend.original
            if value is not ABSENT and not same(value, saved.last):
                saved.last = copy_value(value)
                saved.slot.set(copy_value(value))

    def save(self) -> None:
        """Take the present value as the original."""
        self._saved = {}
        self._members()

    def restore(self) -> None:
        """Write the original back."""
        for saved in self._members():
            saved.last = saved.blend.original
            if saved.last is not ABSENT:
                saved.slot.set(copy_value(saved.last))

    def _members(self) -> list[_Saved]:
        """Each member of a group has its own original, from when it was first seen."""
        slots = {(slot.key, slot.elements): slot for slot in self._binding._accessor.leaves}
        self._saved = {key: self._saved.get(key) or _Saved(slot) for key, slot in slots.items()}
        return [*self._saved.values()]


def _form(saved: _Saved, values: Sequence[Any]) -> ValueCodec:
    """A rotation mixes the short way, however it is given."""
    return saved.form if saved.form.blend == TURNING else saved.slot.codec(values)


def _mean(saved: _Saved, shares: Sequence[tuple[Any, float]]) -> Any:
    form = _form(saved, [value for value, _ in shares])
    blend, strands, alone = saved.blend, [TrackInstance(form) for _ in shares], Blends()
    if form.width != blend.form.width or form.blend != blend.form.blend:  # the property was None
        blend = Blend(saved.slot, form)
    for strand, (value, weight) in zip(strands, shares, strict=True):
        strand.hold(form.encode(value, saved.slot.label))
        for cursor in strand.cursors:
            cursor.weight = weight
    blend.form = form
    blend.listen_to(strands)
    alone.add(blend)
    alone.resolve()
    return blend.value
