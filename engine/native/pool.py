"""Pools, which hand out rows that never move, and row sets, which list the rows that a kernel visits."""

import ctypes
from struct import Struct as Packer
from types import SimpleNamespace
from typing import Any, Generic, TypeVar

import numpy as np

from ..arrays import Floats
from .structs import Ref, Span, Struct, span_over

_Row = TypeVar("_Row", bound=ctypes.Structure | ctypes.Array)
_S = TypeVar("_S", bound=Struct)
_CACHE_LINE = 64
_LARGEST_CHUNK = 2**22
_FLOAT32 = np.dtype(np.float32)


def aligned_bytes(count: int) -> np.ndarray:
    """Zeroed memory that starts on a cache line."""
    room = np.zeros(count + _CACHE_LINE, np.uint8)
    start = -room.ctypes.data % _CACHE_LINE
    return room[start : start + count]


def aligned_floats(count: int) -> Floats:
    return aligned_bytes(4 * count).view(np.float32)


def aligned_copy(values: np.ndarray) -> Floats:
    """The values as flat float32, for vector loads."""
    copy = aligned_floats(values.size)
    copy.reshape(values.shape)[...] = values
    return copy


class Pool(Generic[_Row]):
    """Rows of one type, side by side in chunks.

    A row goes back when the last reference to it dies, so a stale handle or view can never reach another's data.
    """

    def __init__(self, row_type: type[_Row], template: Any = None) -> None:
        """New rows are copies of the bytes of `template`, or else zeros."""
        size = ctypes.sizeof(row_type)
        alignment = _CACHE_LINE if issubclass(row_type, ctypes.Array) else 8
        self._stride = max(-(-size // alignment), 1) * alignment
        self._capacity = 0
        self._chunks: list[np.ndarray] = []
        self._free: list[int] = []
        self.template = b"" if template is None else bytes(template)  # packing pads it with zeros
        self._fill = Packer(f"{size}s").pack_into  # several times quicker than a call of memmove
        free, chunks, address_of = self._free, self._chunks, ctypes.addressof
        members = {"__del__": lambda row: free.append(address_of(row)), "_chunks": chunks}
        self._lease: Any = type(row_type)(row_type.__name__, (row_type,), members)  # pyright: ignore[reportCallIssue]

    def take(self, *, filled: bool = True) -> _Row:
        """One that is not filled takes no real memory until it is first written."""
        try:
            row = self._lease.from_address(self._free.pop())  # without asking first, since any thread may take a row
        except IndexError:
            self._grow()
            return self.take(filled=filled)
        if filled:
            self._fill(row, 0, self.template)
        return row

    def _grow(self) -> None:
        count = max(1, min(self._capacity // 16, _LARGEST_CHUNK // self._stride), 4096 // self._stride)
        chunk = aligned_bytes(count * self._stride)
        self._chunks.append(chunk)
        self._capacity += count
        self._free.extend(reversed(range(chunk.ctypes.data, chunk.ctypes.data + chunk.size, self._stride)))


class FloatPool:
    """Arrays of float32 of one length."""

    def __init__(self, count: int) -> None:
        self._pool = Pool(ctypes.c_float * count)

    def take(self, *, filled: bool = True) -> Span[float]:
        """They go back when the span and every view of its array have died."""
        return span_over(self._pool.take(filled=filled), _FLOAT32)


class RowSet(Generic[_S]):
    """A set of rows, each with its owner. Adding and removing take constant time, and change the order.

    Given a `holder`, it keeps that row's field `name`, a `Span[Ref[...]]`, up to date for kernels.
    Python handles Ctrl-C only at calls and loops, so a change makes all of its calls before it alters anything.
    """

    def __init__(self, holder: Struct | None = None, name: str = "") -> None:
        self.rows: list[_S] = []
        self.owners: list[Any] = []
        self._places: dict[int, int] = {}
        self._field = getattr(holder, f"_{name}") if holder else SimpleNamespace()
        self._addresses = np.zeros(0, np.uint64)

    def __len__(self) -> int:
        return len(self.rows)

    def __contains__(self, row: _S) -> bool:
        return id(row) in self._places

    @property
    def span(self) -> Span[Ref[_S]]:
        """The rows' addresses, until the set next changes."""
        return Span(self._addresses[: len(self.rows)])

    def add(self, row: _S, owner: Any = None) -> None:
        key = id(row)
        if key in self._places:
            return
        place = len(self.rows)
        if place == len(self._addresses):
            grown = np.concatenate([self._addresses, np.zeros(max(place, 16), np.uint64)])
            self._field.address = grown.ctypes.data
            self._addresses = grown
        self._addresses[place] = ctypes.addressof(row)
        self._places[key] = place
        self.rows += (row,)
        self.owners += (owner,)
        self._field.length = place + 1

    def discard(self, row: _S) -> None:
        key = id(row)
        if key not in self._places:
            return
        last = len(self.rows) - 1
        last_key = id(self.rows[last])
        place = self._places[last_key] = self._places[key]
        self._addresses[place] = self._addresses[last]
        self.rows[place] = self.rows[last]
        self.owners[place] = self.owners[last]
        self._field.length = last
        del self._places[key], self.rows[last], self.owners[last]
