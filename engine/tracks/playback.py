"""The checked front of the kernels: keys in a form, the cursors that play them, and their playhead."""

import ctypes
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..math.crossing import TOLERANCE
from ..native.structs import Span, Struct, dtype_of
from . import shapes
from .codecs import Numbers, ValueCodec
from .easing import CODES, Easing, Spring, ask
from .playhead import CLAMP, PLAYHEAD_STATE_BYTES, place, play_one, playheads
from .sampler import CURSOR_STATE_BYTES, STEPPING, Key, cursors, set_out

_NONE: Span[float] = Span(np.zeros(0))


def in_fours(numbers: Numbers) -> list[Any]:
    padded = (*numbers, 0.0, 0.0, 0.0)
    return [padded[first : first + 4] for first in range(0, len(numbers), 4)]


def joined(rows: Sequence[Any], width: int) -> list[float]:
    """The `value` of several rows as one list."""
    return rows[0].value[:width] if width <= 4 else [number for row in rows for number in row.value[:]][:width]


def read_state(row: Struct, size: int) -> bytes:
    return ctypes.string_at(ctypes.addressof(row), size)


def write_state(row: Struct, state: bytes) -> None:
    ctypes.memmove(ctypes.addressof(row), state, len(state))


class TrackInstance:
    """One property's cursors."""

    __slots__ = ("callables", "cursors", "form")

    def __init__(self, form: ValueCodec) -> None:
        self.form = form
        self.callables: list[Callable[[float], float]] = []
        self.cursors: list[Any] = [cursors.take() for _ in range(0, form.width, 4)]
        for cursor in self.cursors:
            cursor.blend, cursor.active = form.blend, True

    def shape(self, easing: Easing) -> tuple[int, float, float]:
        """An easing's code, damping and period."""
        if self.form.blend == STEPPING:
            return shapes.STEP, 0.0, 0.0
        if isinstance(easing, str):
            return CODES[easing], 0.0, 0.0
        if isinstance(easing, Spring):
            return shapes.SPRING, easing.damping, easing.period or 0.0
        if easing not in self.callables:
            self.callables.append(easing)
        return ~self.callables.index(easing), 0.0, 0.0

    def set_keys(self, times: Sequence[float], values: Iterable[Any], arriving: Iterable[Easing], what: str) -> Numbers:
        """Give it a track, and return the first key's numbers. There is at least one time, and they are sorted."""
        encoded = [self.form.encode(value, what) for value in values]
        numbers = [*map(in_fours, encoded)]
        legs = [*map(self.shape, arriving)]
        for lane, cursor in enumerate(self.cursors):
            rows = [(time, fours[lane], *leg) for time, fours, leg in zip(times, numbers, legs, strict=True)]
            cursor.keys = Span(np.array(rows, dtype_of(Key)))
            cursor.sprung = any(code == shapes.SPRING for code, _, _ in legs)
        self.rewind()
        return encoded[0]

    def rewind(self, *, waiting: bool = False) -> None:
        """Forget the present leg. A waiting strand has no value until playback crosses one of its keys."""
        for cursor in self.cursors:
            cursor.since, cursor.active = math.inf, not waiting

    def hold(self, numbers: Numbers) -> None:
        """Stand at a value."""
        for cursor, four in zip(self.cursors, in_fours(numbers), strict=True):
            cursor.value, cursor.easing = four, shapes.STEP

    def set_out(self, now: float, goal: Numbers, length: float, easing: Easing) -> float:
        """Travel from the present value, on a clock that starts anew. Returns when it will have arrived."""
        shape = self.shape(easing)
        lanes = zip(self.cursors, in_fours(goal), strict=True)
        return max([set_out(cursor, now, x, y, z, w, length, *shape) for cursor, (x, y, z, w) in lanes])

    def restart_spring(self, now: float, *, parked: bool) -> None:
        """Let a spring that is under way start again from rest where it stands, or else put it on its goal."""
        for cursor in self.cursors:
            if cursor.easing == shapes.SPRING and now < cursor.end:
                cursor.origin, cursor.velocity, cursor.start = cursor.value, (0.0,) * 4, now
                cursor.end = now if parked else now + shapes.settling_time(cursor.damping, cursor.omega)

    @property
    def settles_at(self) -> float:
        """When its present leg, if that is a spring, will be at rest."""
        return max(cursor.end if cursor.easing == shapes.SPRING else 0.0 for cursor in self.cursors)

    @property
    def numbers(self) -> list[float]:
        return joined(self.cursors, self.form.width)

    @property
    def value(self) -> Any:
        return self.form.decode(joined(self.cursors, self.form.width))


class TrackPlayback:
    """A playhead and the strands that it poses."""

    __slots__ = ("head", "strands")

    def __init__(self) -> None:
        self.head: Any = playheads.take()
        self.head.speed, self.head.direction, self.head.alarm = 1.0, 1.0, math.inf
        self.strands: tuple[TrackInstance, ...] = ()

    def carry(self, strands: Iterable[TrackInstance]) -> None:
        self.strands = tuple(strands)
        following = None
        for strand in reversed(self.strands):
            for cursor in reversed(strand.cursors):
                cursor.next, following = following, cursor
        self.head.cursors = following

    def repeat(self, start: float, end: float, wrap: int) -> None:
        head = self.head
        head.start, head.end, head.wrap = start, end, wrap if end - start > 2 * TOLERANCE else CLAMP

    def place(self, time: float) -> None:
        self.head.rang = False
        place(self.head, time)

    def advance(self, step: float) -> None:
        play_one(self.head, step, _NONE, _NONE)

    def pose(self) -> None:
        """Work out every value where the playhead stands, and fill the sinks."""
        self.advance(math.nan)
        self.consult()

    def sample(self, times: np.ndarray) -> np.ndarray:
        """The (times, width) numbers of its one strand."""
        (strand,) = self.strands
        out = np.empty((len(times), 4 * len(strand.cursors)))
        if strand.callables:
            for index, time in enumerate(times.tolist()):
                self.place(time)
                self.pose()
                out[index, : strand.form.width] = strand.numbers
        else:
            play_one(self.head, math.nan, Span(np.ascontiguousarray(times, np.float64)), Span(out))
        return out[:, : strand.form.width]

    @property
    def has_callables(self) -> bool:
        return any(strand.callables for strand in self.strands)

    def consult(self) -> None:
        """Finish a pose that is waiting on callable easings."""
        asked = False
        for strand in self.strands:
            for cursor in strand.cursors if strand.callables else ():
                if cursor.easing < 0 and cursor.share >= 0 and math.isnan(cursor.eased):
                    cursor.eased, asked = ask(strand.callables[~cursor.easing], cursor.share), True
        if asked:
            self.advance(math.nan)

    def capture(self) -> tuple[Any, ...]:
        return self.strands, self.state()

    def state(self) -> list[bytes]:
        rows = [read_state(cursor, CURSOR_STATE_BYTES) for strand in self.strands for cursor in strand.cursors]
        return [*rows, read_state(self.head, PLAYHEAD_STATE_BYTES)]

    def restore(self, captured: tuple[Any, ...]) -> None:
        strands, states = captured
        if strands is not self.strands:
            self.carry(strands)
        rows = [cursor for strand in strands for cursor in strand.cursors]
        for row, state in zip([*rows, self.head], states, strict=True):
            write_state(row, state)
