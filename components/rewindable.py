"""Snapshots and checksums of animations, which need no code for any field."""

import hashlib
import marshal
from collections.abc import Iterable
from operator import attrgetter
from typing import Any

from ..engine.native.state import restore_row

Captured = tuple[dict[str, Any], list[bytes]]  # an object's attributes, and the bytes of its rows
by_start_order = attrgetter("_order")  # sorts animations or curve players by when they started
_PLAIN = {int, float, bool, str, type(None)}
# Counters that may differ between worlds that behave alike, and a timeline's events, whose arguments are the game's.
_UNHASHED = {"_order", "_cancellations", "_events"}


class Rewindable:
    """An object whose state is all of its attributes, and all of the declared rows that `_rows` lists.

    A snapshot copies the attributes shallowly, so replace a value whole and never change it in place. A checksum covers
    the rows, and every number, flag and text among the attributes, also inside tuples.
    """

    def _rows(self) -> list[Any]:
        return []

    def _capture(self) -> Captured:
        return vars(self).copy(), [*map(bytes, self._rows())]

    def _restore(self, captured: Captured) -> None:
        attributes, copies = captured
        vars(self).update(attributes)
        for row, copy in zip(self._rows(), copies, strict=True):
            restore_row(row, copy)


def digest_of(objects: Iterable[Rewindable]) -> bytes:
    """The state of some objects, for a checksum. It is empty if there are none."""
    plain: list[Any] = []
    for each in objects:
        values = [value for name, value in vars(each).items() if name not in _UNHASHED]
        for value in values:  # it grows, as tuples are opened
            if type(value) in _PLAIN:
                plain.append(value)
            elif isinstance(value, tuple):
                values += value
        plain += map(bytes, each._rows())
    # Version 2 writes equal values alike, whether or not they are the same object.
    return hashlib.sha256(marshal.dumps(plain, 2)).digest() if plain else b""
