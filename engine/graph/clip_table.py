"""The table through which an animator reaches its clips."""

import json
import zlib
from collections.abc import Sequence
from contextlib import suppress
from enum import Enum
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ..data.clip import Clip
from ..data.controller import EventKey, Window
from ..math.crossing import TOLERANCE
from ..native.structs import Span, dtype_of
from .definitions import ClipEvent, GraphClip

_table_numbers = count()


class SlotClip(NamedTuple):
    """What the game's code gives a slot to play."""

    clip: Clip | None  # None for the rest pose
    events: tuple[EventKey, ...] = ()
    windows: tuple[Window, ...] = ()


class TableEntry(NamedTuple):
    clip: Clip | None
    row: GraphClip
    name: str  # as the controller or the game gave it
    events: tuple[EventKey, ...] = ()  # by their numbers, each with its time in this clip
    slot_clip: SlotClip | None = None  # that it was made for


class ClipTable:
    """Immutable. Animators share their graph's, until one plays a clip in a slot and takes a longer one."""

    __slots__ = ("__weakref__", "_bare_clips", "entries", "first_frames", "number", "span")

    def __init__(self, entries: Sequence[TableEntry]) -> None:
        self.entries = tuple(entries)
        self.span: Span[GraphClip] = Span(np.array([entry.row.address for entry in entries], np.uint64))
        # The state and the pose of a new animator with this table, by its `loop` and the sign of its speed.
        self.first_frames: dict[tuple[bool, float], tuple[np.ndarray, np.ndarray]] = {}
        self.number = next(_table_numbers)  # stands for it in a key, without keeping it alive
        self._bare_clips = {
            entry.clip: index for index, entry in enumerate(entries) if entry.slot_clip == (entry.clip, (), ())
        }

    def index(self, wanted: SlotClip) -> int | None:
        if not (wanted.events or wanted.windows):
            return self._bare_clips.get(wanted.clip)
        for index, entry in enumerate(self.entries):
            if entry.clip is wanted.clip:
                with suppress(ValueError):  # an event's argument may be an array, which will not say if it is equal
                    if entry.slot_clip == wanted:
                        return index
        return None

    @property
    def clips(self) -> list[Clip]:
        return [entry.clip for entry in self.entries if entry.clip]


def clip_events(clip: Clip, events: Sequence[tuple[float, int]], clip_id: int = 0) -> Span[ClipEvent]:
    """Rows for (time, number) pairs. Playback never passes one that lies beyond the clip."""
    within = [(time, number) for time, number in events if time <= clip.duration + TOLERANCE]
    return event_rows([(min(time / (clip.duration or 1), 1), number) for time, number in within], clip_id)


def event_rows(events: Sequence[tuple[float, int]], clip_id: int = 0) -> Span[ClipEvent]:
    """Rows for (phase, number) pairs."""
    return Span(np.array([(phase, number, clip_id, False) for phase, number in sorted(events)], dtype_of(ClipEvent)))


def clip_identity(clip: Clip) -> tuple[Any, ...]:
    """What stands for a clip in checksums. Its index tells a file's own from one that was made of it."""
    return clip.label, clip.duration, clip.index


def plain_event(event: EventKey) -> EventKey:
    """What stands for an event in checksums. Of its arguments only numbers and text count, which any save holds."""
    return event._replace(args=tuple(map(_plain_argument, event.args)))


def as_builtin(argument: Any) -> Any:
    """An Enum's value, or the numbers of a numpy value. Saves and checksums must agree on this."""
    value = argument.value if isinstance(argument, Enum) else argument
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else value


def _plain_argument(argument: Any) -> str | float | None:
    value = as_builtin(argument)
    if type(value) in (bool, int, float):  # as a float, so that 1, 1.0 and True hash alike, and so do 0.0 and -0.0
        return value + 0.0 if abs(value) < 1e300 else None  # a save holds no NaN or infinity, and a huge int overflows
    return value if type(value) is str else None


def name_hash(name: object) -> int:
    """The same in every process, and for a subclass of str as for its text."""
    return zlib.crc32(json.dumps(name, default=ascii).encode())
