"""Giving joints back to the animation over time."""

from typing import Annotated

import msgspec

from ..math.geometry import Quat, slerp
from ..native.compiler import inline, routine
from ..native.state import Seconds, State, Weight, state
from ..native.structs import Int32, Span, Struct, struct
from ..native.vectors import WIDTH
from .layout import Pose

_ROUNDING = 1e-9  # a weight that is left only because the ticks do not add up exactly


@state
class FadingWeight(State):
    value: Weight
    rate: Seconds  # lost a second


@state
class ReleasedValue(State):
    """A position, rotation, scale or morph weight that the game drove, on its way back to the clip's."""

    value: Quat  # as many elements as the property has
    elements: Annotated[int, msgspec.Meta(ge=0, le=15)]  # a bit for each that was driven
    weight: FadingWeight


@struct
class PropertyPlace(Struct):
    """Where a property lies in a pose."""

    at: Int32
    count: Int32  # 1, 3 or 4 floats, a vector apart


def fade_out(weight: FadingWeight, seconds: float) -> None:
    """A fade that will end sooner is left alone, so that a game may ask on every frame."""
    if seconds < _ROUNDING:
        weight.value = weight.rate = 0.0
    else:
        weight.rate = max(weight.rate, weight.value / seconds)


@inline
def advance(weight: FadingWeight, dt: float) -> bool:
    """Returns whether any is left."""
    if weight.rate > 0.0:
        weight.value -= weight.rate * dt
        if weight.value < _ROUNDING:
            weight.value = 0.0
            weight.rate = 0.0
    return weight.value > 0.0


@routine
def blend_released(released: Span[ReleasedValue], places: Span[PropertyPlace], pose: Pose) -> None:
    for index in range(len(released)):
        row = released[index]
        if row.weight.value > 0.0:
            floats = pose.part(places[index].at, (places[index].count - 1) * WIDTH + 1)
            target = row.value
            t = row.weight.value
            if places[index].count == 4:
                target = slerp(_rotation(floats), target, t)
                t = 1.0
            for element in range(places[index].count):
                if row.elements >> element & 1:
                    floats[element * WIDTH] += (target[element] - floats[element * WIDTH]) * t


@inline
def _rotation(floats: Pose) -> Quat:
    return Quat(floats[0] * 1.0, floats[WIDTH] * 1.0, floats[2 * WIDTH] * 1.0, floats[3 * WIDTH] * 1.0)
