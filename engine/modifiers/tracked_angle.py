"""Taking part of an angle without a jump.

Half of 179 degrees is far from half of -179. So when an angle passes 180, a constraint that applies only part of it
swings from the one answer to the other over a moment.
"""

import math
from typing import NamedTuple

from ..math.geometry import clamp
from ..math.rotations import smoothstep
from ..native.compiler import inline, routine
from ..native.state import State, Weight, state
from .base import ModifierContext

_SWING_SECONDS = 0.4
_OVERRUN = 0.05  # radians past 180 degrees at which the side changes, so that noise cannot toss it to and fro
_JUMP = 0.5  # radians in one tick, beyond which the angle has been replaced rather than moved


@state
class TrackedAngle(State):
    angle: float  # radians, on the last tick
    other_way: Weight  # how much of the swing is still to come


class AngleBlend(NamedTuple):
    angle: float
    other_angle: float  # the same direction, reached the other way round
    other_weight: float


@routine
def track_angle(tracked: TrackedAngle, angle: float, context: ModifierContext) -> AngleBlend:
    """Follow an angle, given from -pi to pi, from tick to tick."""
    other_way = tracked.other_way
    if abs(angle - tracked.angle) > math.pi:
        angle += math.copysign(math.tau, tracked.angle)
    has_jumped = abs(angle - tracked.angle) > _JUMP
    if abs(angle) > math.pi + (0.0 if has_jumped else _OVERRUN):
        angle -= math.copysign(math.tau, angle)
        other_way = 1.0 - other_way
    # It is also over by the time that the angle is down to 90 degrees, however soon that is.
    most = 0.0 if has_jumped else clamp((abs(angle) - math.pi / 2) / (math.pi / 2 - _OVERRUN), 0.0, 1.0)
    other_way = clamp(other_way - context.dt / _SWING_SECONDS, 0.0, most)
    if context.in_tick:
        tracked.angle = angle
        tracked.other_way = other_way
    return AngleBlend(angle, angle - math.copysign(math.tau, angle), smoothstep(other_way, 0.0, 1.0))


@inline
def partial_angle(blend: AngleBlend, weight: float, limit: float) -> float:
    """The angle, kept within a limit, times a weight."""
    angle = clamp(blend.angle, -limit, limit) * weight
    swing = clamp(blend.other_angle, -limit, limit) * weight - angle
    if abs(swing) > 1.5 * math.pi:  # the two answers nearly meet at the back
        swing -= math.copysign(math.tau, swing)
    return angle + swing * blend.other_weight
