"""Snapshots and checksums of many live animations.

A tick changes only an animation's rows. So its attributes are copied and hashed once, until a comparison finds them
changed, and the rows of all are copied in one go.
"""

import hashlib
from collections import deque
from collections.abc import Iterable
from io import BytesIO
from itertools import chain
from operator import attrgetter
from typing import Any

from ..animation import Animation
from ..rewindable import digest_of_attributes

_rows_of = attrgetter("rows")


class Record:
    """One animation's attributes at some moment, and the rows that they lead to."""

    __slots__ = ("_digest", "_follows_group", "animation", "attributes", "rows")

    def __init__(self, animation: Animation) -> None:
        self.animation = animation
        self.attributes = vars(animation).copy()
        self.rows = animation._rows()
        self._digest = b""
        self._follows_group = animation._follows_group

    def is_current(self) -> bool:
        try:
            return self.animation.__dict__ == self.attributes
        except Exception:  # a goal has been replaced, and is an array or the like, which will not say if it is equal
            return False

    def digest(self) -> bytes:
        """Only while it is current."""
        if self._follows_group or not self._digest:
            self._digest = digest_of_attributes(self.animation)
        return self._digest


def current_records(live: dict[Animation, Any]) -> list[Record]:
    """Each live animation is listed with its last record, or None."""
    for animation in [each for each, record in live.items() if record is None or not record.is_current()]:
        live[animation] = Record(animation)
    return [*live.values()]


def copy_rows(records: Iterable[Record]) -> bytes:
    return b"".join(chain.from_iterable(map(_rows_of, records)))


def restore_rows(records: Iterable[Record], copy: bytes) -> None:
    deque(map(BytesIO(copy).readinto, chain.from_iterable(map(_rows_of, records))), 0)


def digest_records(records: list[Record]) -> bytes:
    """It is empty if there are none."""
    return hashlib.sha256(b"".join(map(Record.digest, records)) + copy_rows(records)).digest() if records else b""
