"""The steps that root motion is made of."""

import math
from typing import NamedTuple

from ..native.compiler import inline, routine


class RootStep(NamedTuple):
    """A translation, then a turn about +Y."""

    x: float
    y: float
    z: float
    yaw: float  # radians


@inline
def no_step() -> RootStep:
    return RootStep(0.0, 0.0, 0.0, 0.0)


@inline
def mix_steps(a: RootStep, a_weight: float, b: RootStep, b_weight: float) -> RootStep:
    return RootStep(
        a.x * a_weight + b.x * b_weight,
        a.y * a_weight + b.y * b_weight,
        a.z * a_weight + b.z * b_weight,
        a.yaw * a_weight + b.yaw * b_weight,
    )


@routine
def compose_steps(first: RootStep, second: RootStep) -> RootStep:
    """One step, and then another from where that ends."""
    sine, cosine = (0.0, 1.0) if first.yaw == 0.0 else (math.sin(first.yaw), math.cos(first.yaw))
    return RootStep(
        first.x + cosine * second.x + sine * second.z,
        first.y + second.y,
        first.z + cosine * second.z - sine * second.x,
        first.yaw + second.yaw,
    )


@routine
def step_between(start: RootStep, end: RootStep) -> RootStep:
    """What takes one placement to another, in the frame of the first."""
    offset = RootStep(end.x - start.x, end.y - start.y, end.z - start.z, end.yaw)
    return compose_steps(RootStep(0.0, 0.0, 0.0, -start.yaw), offset)


@routine
def repeat_step(step: RootStep, times: float) -> RootStep:
    """A whole number of steps, which may be negative or huge."""
    total = no_step()
    if times < 0.0:
        step = step_between(step, no_step())
        times = -times
    while 1.0 <= times < math.inf:
        if times % 2.0:
            total = compose_steps(total, step)
        step = compose_steps(step, step)
        times //= 2.0
    return total
