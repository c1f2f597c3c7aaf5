"""Snapshots and checksums of animations, which need no code for any field."""

import hashlib
import marshal
from collections.abc import Iterable
from datetime import datetime
from enum import Enum
from numbers import Integral
from operator import attrgetter
from typing import Any

import numpy as np

from ..engine.native.state import restore_row
from ..engine.tracks.codecs import is_number, is_rotation, is_vector_or_struct
from ..engine.tracks.easing import Spring
from ..engine.tracks.host_types import flat_elements_of
from .world.journal import Journaled

Captured = tuple[dict[str, Any], list[bytes]]  # an object's attributes, and the bytes of its rows
by_start_order = attrgetter("_order")  # sorts animations or curve players by when they started
_PLAIN = {float, bool, str, bytes}
# What may differ between worlds that behave alike, what follows from other attributes, and what is the game's own.
_UNHASHED = {"_order", "_cancellations", "_first_snapshot", "_is_undone", "_target", "_name", "_paths"}
_UNHASHED |= {"_events", "_owner", "_parent_clock", "_sleep", "_first_move", "_outline"}
_UNHASHED |= {"_claimed", "_writes", "_tracks", "_ways_back", "_single_keyed", "_scheduler", "_playback", "_clock"}
_UNHASHED |= {"_key_times", "_by_codec", "by_name", "curve_tracks", "_listeners", "_bindings", "_curve", "_frames"}


class Hashed:
    """An object that a checksum looks into, where a Rewindable holds it."""

    __slots__ = ()

    def _hashed(self) -> tuple[Any, ...]:
        """Values that stand for it in any process."""
        raise NotImplementedError


class Constant(Hashed):
    """Values that never change, so that they are hashed only once."""

    __slots__ = ("_digest", "values")

    def __init__(self, values: Any) -> None:
        self.values = values
        self._digest = b""

    def _hashed(self) -> tuple[Any, ...]:
        self._digest = self._digest or _digest(_flattened([self.values]))
        return (self._digest,)


class Rewindable(Journaled):
    """An object whose state is all of its attributes, and all of the declared rows that `_rows` lists.

    A snapshot copies the attributes shallowly, so replace a value whole and never change it in place. A checksum covers
    the rows, and every value among the attributes, also inside tuples. It leaves out functions, which no save holds.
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
        plain += _hashed_attributes(each)
        plain += map(bytes, each._rows())
    return _digest(plain) if plain else b""


def digest_of_attributes(thing: Rewindable) -> bytes:
    return _digest(_hashed_attributes(thing))


def _hashed_attributes(thing: Rewindable) -> list[Any]:
    return _flattened([value for name, value in vars(thing).items() if name not in _UNHASHED])


def _digest(plain: list[Any]) -> bytes:
    # Version 2 writes equal values alike, whether or not they are the same object.
    return hashlib.sha256(marshal.dumps(plain, 2)).digest()


def _flattened(values: Iterable[Any]) -> list[Any]:
    plain = []
    for value in values:
        if type(value) in _PLAIN:
            plain.append(value)
        elif type(value) is int:  # 1 and 1.0 behave alike, and some writers of JSON do not tell them apart
            plain.append(float(value) if value.bit_length() < 54 else value)
        elif isinstance(value, tuple):
            plain += _flattened(value)
        elif value is not None:
            plain += _flattened(value._hashed() if isinstance(value, Hashed) else _parts_of(value))
    return plain


def _parts_of(value: Any) -> Iterable[Any]:
    """The numbers or text in a value that can be animated, and nothing for any other object."""
    if isinstance(value, str):  # a StrEnum, say, which a save holds as its text
        return (str.__str__(value),)
    if isinstance(value, Enum):
        return (value.name,)
    if isinstance(value, np.generic):
        return (value.item(),)
    if is_number(value):
        return (int(value) if isinstance(value, Integral) else float(value),)
    if isinstance(value, Spring):
        return float(value.damping), float(value.period or 0)
    if isinstance(value, datetime):
        return (value.isoformat(),)
    if is_rotation(value):
        return value.x, value.y, value.z, value.w
    if type(value) is list or is_vector_or_struct(value):
        return flat_elements_of(value)
    return ()
