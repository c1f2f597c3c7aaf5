"""One move of a tween: checking what the game gave, and turning it into a track's numbers."""

import math
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from ..engine.errors import ArgumentError
from ..engine.math.geometry import Quat, multiply
from ..engine.tracks.codecs import (
    INTEGER,
    LARGEST,
    NUMBER,
    Numbers,
    ValueCodec,
    is_rotation,
    is_vector_or_struct,
    natural_codec,
    stepping_integers,
)
from ..engine.tracks.easing import Easing, Spring, checked_easing
from ..engine.tracks.host_types import elements_of
from ..engine.tracks.sampler import ROUNDED, SLERP, STEPPED
from ..engine.tracks.track import LATEST, refuse_stepped_springs
from .arguments import as_count, as_number, new_tuple
from .binding.accessors import Accessor, copy_value
from .callbacks import as_callback


class Link(NamedTuple):
    goal: Any
    duration: float
    easing: Easing
    on_complete: Callable[[], object] | None
    repeat: float
    yoyo: bool
    start: Any  # or None, to start from the property's value
    relative: bool
    integer: bool
    via: tuple[Any, ...]  # the points that it passes on its way to the goal


def checked_link(
    goal: Any,
    duration: float,
    easing: Easing,
    on_complete: Any,
    repeat: float,
    yoyo: bool,
    start: Any,
    relative: bool,
    integer: bool,
) -> Link:
    if on_complete is not None:
        as_callback(on_complete, "on_complete")
    duration = as_number(duration, "duration", least=0, most=LATEST)
    if type(repeat) is not int or repeat:
        endless = isinstance(repeat, int | float) and repeat in (-1, math.inf)
        repeat = math.inf if endless else as_count(repeat, "repeat (-1 for ever)")
    if start is not None:
        start = copy_value(start)
    goal = copy_value(goal)
    easing = checked_easing(easing)
    return new_tuple(
        Link, (goal, duration, easing, on_complete, repeat, bool(yoyo), start, bool(relative), bool(integer), ())
    )


def checked_points(points: Any) -> list[Any]:
    found = [*map(copy_value, points)] if isinstance(points, Iterable) and not isinstance(points, str) else []
    if not found:
        raise ArgumentError(f"points must be a list of one or more values, not {points!r:.80}")
    return found


def encode_goal(accessor: Accessor, goal: Any, easing: Easing) -> tuple[ValueCodec, Numbers]:
    """The codec for taking a property from its present value to a goal, and the goal's numbers."""
    codec = natural_codec([None]) if accessor.unset else accessor.codec((goal,))
    if isinstance(easing, Spring):
        refuse_stepped_springs(codec, [easing], accessor.label)
    elif easing == "Step":
        codec = stepping_integers(codec, [goal])
    return codec, codec.encode(goal, accessor.label)


def encode_link(accessor: Accessor, link: Link) -> tuple[ValueCodec, Numbers | None, list[Numbers]]:
    """The codec for a link, and the numbers of its start and of its points, the last of which is its goal."""
    if link.start is None and not (link.relative or link.integer or link.via):
        codec, goal = encode_goal(accessor, link.goal, link.easing)
        return codec, None, [goal]
    label = accessor.label
    points = (*link.via, link.goal)
    values = [*map(_like_offset, points)] if link.relative else [*points]
    if link.start is not None:
        codec = accessor.codec([link.start, *values])
    else:
        codec = natural_codec([None]) if accessor.unset else accessor.codec(values)
    refuse_stepped_springs(codec, [link.easing], label)
    if codec.blend == STEPPED and (link.relative or link.integer or link.via):
        raise ArgumentError(f"{label} holds values that step, which cannot be added, rounded or passed through")
    if codec.blend == SLERP and (link.integer or link.via):
        raise ArgumentError(f"a glm.quat can be neither rounded nor passed through; give {label} Euler degrees")
    if link.easing == "Step" and not link.integer:
        codec = stepping_integers(codec, points)
    start = None if link.start is None else codec.encode(link.start, label)
    numbers = [encode_offset(codec, each, label) if link.relative else codec.encode(each, label) for each in points]
    return _rounded(codec) if link.integer else codec, start, numbers


def _like_offset(offset: Any) -> Any:
    """A value of its shape that any property can hold. An offset need not be one, as a colour's may be negative."""
    if is_rotation(offset) or not is_vector_or_struct(offset) or isinstance(offset, np.ndarray):
        return offset
    return tuple(min(abs(number), 255) for number in elements_of(offset))


def encode_offset(codec: ValueCodec, offset: Any, what: str) -> Numbers:
    """The numbers of something to add to a value. Unlike a colour, a colour's offset may be negative."""
    if isinstance(offset, timedelta):
        is_for_datetime = isinstance(codec.decode([0.0] * codec.width), datetime)
        seconds = offset.seconds + offset.microseconds / 1e6
        return (offset.days, seconds) if is_for_datetime else codec.encode(offset, what)
    if isinstance(offset, str | datetime):
        raise ArgumentError(f"{offset!r:.80} cannot be added to {what}: give numbers, or a timedelta for a datetime")
    if codec.blend != SLERP and is_vector_or_struct(offset) and getattr(offset, "ndim", 1) == 1:
        numbers = [*map(float, elements_of(offset))]
        if len(numbers) <= codec.width and math.hypot(*numbers) < LARGEST:
            codec.encode([0] * len(numbers), what)  # only a colour takes fewer, and then its alpha stays
            return numbers + [0.0] * (codec.width - len(numbers))
    return codec.encode(offset, what)


def with_offset(codec: ValueCodec, numbers: Numbers, offset: Numbers) -> Numbers:
    if codec.blend == SLERP:
        return multiply(Quat(*offset), Quat(*numbers))
    return [number + added for number, added in zip(numbers, offset, strict=True)]


def _rounded(codec: ValueCodec) -> ValueCodec:
    if codec is NUMBER:
        return INTEGER
    decode = codec.decode
    return codec._replace(blend=ROUNDED, decode=lambda numbers: decode([*map(round, numbers)]))
