"""The record of an event."""

from typing import Any

import msgspec


class Event(msgspec.Struct, frozen=True):
    """An event that playback passed."""

    entity: int
    name: str
    time: float  # its place in the clip, in seconds
    state: str  # without a controller, and in a one-shot, the clip's name
    layer: str  # "OneShot" for a one-shot
    weight: float  # of its state at that moment, times its layer's
    args: tuple[Any, ...]
    offset: float  # seconds into the tick
