"""Giving joints back to the animation over time."""

import math
from typing import Annotated

import msgspec

from ..math.geometry import Quat, Vec3, about, conjugate, length, multiply, quat_dot, quat_scaled, scaled
from ..native.compiler import inline, routine
from ..native.state import UNHASHED, Seconds, State, Weight, state
from ..native.structs import Int32, Span, Struct, struct
from ..native.vectors import WIDTH
from .layout import Pose, rotation_at

_ROUNDING = 1e-9  # a weight that is left only because the ticks do not add up exactly
_NEARLY_WHOLE_TURN = -0.95  # the w of a turn so nearly whole that its axis is no longer steady


@state
class FadingWeight(State):
    value: Weight
    rate: Seconds  # lost a second


@state
class Arc(State):
    """The way round that a fading rotation takes, so that it does not flip when the short way changes sides."""

    # Zeros until it has been posed in a fade. It comes from a pose, so its last bits depend on the processor.
    last_turn: Annotated[Quat, UNHASHED] = Quat(0.0, 0.0, 0.0, 0.0)


@state
class ReleasedValue(State):
    """A position, rotation, scale or morph weight that the game drove, on its way back to the clip's."""

    value: Quat  # as many elements as the property has
    elements: Annotated[int, msgspec.Meta(ge=0, le=15)]  # a bit for each that was driven
    weight: FadingWeight
    arc: Arc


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
def slerp_along(arc: Arc, start: Quat, end: Quat, t: float, remembers: bool) -> Quat:
    turn = multiply(conjugate(start), end)
    side = quat_dot(turn, arc.last_turn)
    if side == 0.0 or arc.last_turn.w < _NEARLY_WHOLE_TURN:
        side = turn.w
    turn = quat_scaled(turn, math.copysign(1.0, side))
    if remembers:
        arc.last_turn = turn
    axis = Vec3(turn.x, turn.y, turn.z)
    sine = length(axis)
    return multiply(start, about(scaled(axis, 1.0 / (sine + 1e-150)), 2.0 * math.atan2(sine, turn.w) * t))


@routine
def blend_released(released: Span[ReleasedValue], places: Span[PropertyPlace], pose: Pose, remembers: bool) -> None:
    for index in range(len(released)):
        row = released[index]
        if row.weight.value > 0.0:
            floats = pose.part(places[index].at, (places[index].count - 1) * WIDTH + 1)
            target = row.value
            t = row.weight.value
            if places[index].count == 4:
                target = slerp_along(row.arc, rotation_at(floats, 0, WIDTH), target, t, remembers)
                t = 1.0
            for element in range(places[index].count):
                if row.elements >> element & 1:
                    floats[element * WIDTH] += (target[element] - floats[element * WIDTH]) * t
