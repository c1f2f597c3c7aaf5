"""The mathematics of easings and springs."""

import math

from ..native.compiler import inline, routine

# An easing's code. A negative one, ~n, stands for the nth callable of its track.
LINEAR, STEP, SMOOTH, SMOOTHER, SPRING = range(5)
SINE, QUAD, CUBIC, QUART, QUINT, EXPO, CIRC, BACK, ELASTIC, BOUNCE = range(8, 48, 4)
IN, OUT, IN_OUT = range(3)  # added to a family's code
_OVERSHOOT = 1.70158  # Back goes 10% too far
_SETTLED_AFTER = 12.0  # time constants, which leave less than a ten-thousandth of the distance


@inline
def ease(code: int, t: float) -> float:
    """Apply an easing to a fraction of a segment, strictly between 0 and 1."""
    if code == LINEAR:
        return t
    if code == STEP:
        return 0.0
    if code == SMOOTH:
        return t * t * (3.0 - 2.0 * t)
    if code == SMOOTHER:
        return t * t * t * (t * (6.0 * t - 15.0) + 10.0)
    both = code & 3 == IN_OUT
    outward = code & 3 == OUT or (both and t > 0.5)
    size = 0.5 if both else 1.0
    rise = size * _ease_in(code & ~3, (1.0 - t if outward else t) * (2.0 if both else 1.0), both)
    return 1.0 - rise if outward else rise


@inline
def _ease_in(family: int, t: float, both: bool) -> float:
    if family == QUAD:
        return t * t
    if family == CUBIC:
        return t * t * t
    if family == QUART:
        return t * t * t * t
    if family == QUINT:
        return t * t * t * t * t
    if family == SINE:
        return 1.0 - math.cos(t * math.pi / 2.0)
    if family == CIRC:
        return 1.0 - math.sqrt(1.0 - t * t)
    if family == BACK:
        pull = _OVERSHOOT * 1.525 if both else _OVERSHOOT
        return t * t * ((pull + 1.0) * t - pull)
    if family == BOUNCE:
        # Four arcs of one parabola, each a quarter as high as the one before.
        x = (1.0 - t) * 2.75
        if x < 1.0:
            return 1.0 - x * x
        middle, reach = (1.5, 0.5) if x < 2.0 else (2.25, 0.25) if x < 2.5 else (2.625, 0.125)
        return reach * reach - (x - middle) * (x - middle)
    growth = math.exp(10.0 * math.log(2.0) * (t - 1.0))
    return growth if family == EXPO else growth * math.cos((t - 1.0) * math.tau / (0.45 if both else 0.3))


@routine
def settling_time(damping: float, omega: float) -> float:
    """Seconds until a spring counts as at rest. It ignores the distance, so it needs no units."""
    rate = omega * damping if damping <= 1.0 else omega / (damping + math.sqrt(damping * damping - 1.0))
    return _SETTLED_AFTER / rate if rate > 0.0 else math.inf


@routine
def spring_response(damping: float, omega: float, time: float) -> tuple[float, float, float, float]:
    """(a, b, c, d): after `time`, an offset x with velocity v is at a x + b v, with velocity c x + d v."""
    drag = damping * omega
    split = omega * math.sqrt(abs(damping * damping - 1.0))
    if damping > 1.0:
        slow = math.exp(-omega * omega / (drag + split) * time)
        gap = math.expm1(-2.0 * split * time)
        even = slow * (1.0 + 0.5 * gap)
        odd = -slow * gap / (2.0 * split)
    else:
        decay = math.exp(-drag * time)
        even = decay * math.cos(split * time)
        odd = decay * (math.sin(split * time) / split if split > 0.0 else time)
    return even + drag * odd, odd, -omega * omega * odd, even - drag * odd
