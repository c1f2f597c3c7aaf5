"""The ceilings that keep a damaged or hostile file from taking the process down."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any

from .errors import ArgumentError, UnknownNameError, no_such

_HIGHEST = 2**62  # that a kernel can count to
_MOST_EVENTS = 2**24  # room for them is reserved


class _UnknownLimitError(UnknownNameError, AttributeError):
    """What a misspelt attribute raises in any other object."""


@dataclass(slots=True)
class Limits:
    """The type of `gambol.limits`. Assign to a field to raise it for the whole process."""

    file_bytes: int = 2**30  # one model, buffer or image file
    decoded_bytes: int = 2**30  # all that one model unpacks to: JSON, compressed and instanced data, prepared clips
    text_bytes: int = 2**24  # one controller or curve file
    nodes: int = 100_000  # in one model
    depth: int = 20_000  # of a model's hierarchy
    json_depth: int = 100  # nesting in a controller, a curve or a command
    expression_depth: int = 64  # nesting in a condition
    blend_clips: int = 256  # in one blend space
    events_per_tick: int = 100_000
    transitions_per_tick: int = 10_000  # of one layer, when a long tick runs through AtEnd transitions
    ticks_per_command: int = 1_000_000  # in a command file

    def __setattr__(self, name: str, value: Any) -> None:
        """A whole number of any type is converted, and one beyond all reach, such as infinity, means the highest."""
        if name not in Limits.__dataclass_fields__:
            raise _UnknownLimitError(no_such("limit", name, Limits.__dataclass_fields__))
        is_number = issubclass(type(value), Real) and type(value) is not bool
        if not (is_number and (value == math.inf or (0 <= value < math.inf and value % 1 == 0))):
            raise ArgumentError(f"gambol.limits.{name} must be a whole number, 0 or more, not {value!r:.80}")
        object.__setattr__(self, name, int(min(value, _MOST_EVENTS if name == "events_per_tick" else _HIGHEST)))


limits = Limits()
