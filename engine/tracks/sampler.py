"""The track evaluator. A sampler animates up to four numbers of one property, so a wider value takes several."""

import math
from typing import Annotated, Literal, TypeAlias

import msgspec

from ..math.crossing import TOLERANCE
from ..math.geometry import Quat, multiply, normalize, slerp
from ..native.compiler import inline, kernel, routine
from ..native.pool import Pool
from ..native.state import NULLABLE, Count, SavedAs, State, state
from ..native.structs import Span, Struct, struct
from .shapes import SPRING, STEP, ease, settling_time, spring_response
from .sink import Sink

Vec4: TypeAlias = Quat  # any four numbers, so that rotations need no second path
ZERO = Vec4(0.0, 0.0, 0.0, 0.0)
IDENTITY = Quat(0.0, 0.0, 0.0, 1.0)
LERP, ROUNDED, SLERP, STEPPED = range(4)  # how values blend. A stepped value is an index into a list of objects
# The bounds on a saved row keep the arithmetic finite. JSON has no infinity, so that is saved as text.
Finite = Annotated[float, msgspec.Meta(ge=-1e150, le=1e150)]
Unbounded = Annotated[float, SavedAs("unbounded", Finite | Literal["inf", "-inf"])]
Rate = Annotated[float, msgspec.Meta(ge=0, le=1e30)]


@struct
class Key(Struct):
    time: float  # seconds
    value: Vec4
    easing: int  # of the segment that ends here; the first key's is for the segment that closes a loop
    damping: float  # of a spring
    period: float  # of a spring, in seconds, or 0 for the segment's length


@state
class SamplerState(State):
    """The segment being played, and its value. A tween therefore needs no keys, and a track is seldom searched."""

    key_index: Count  # of the key that ends the segment
    velocity: Vec4  # of a spring, at `start`
    damping: Rate  # of a spring
    omega: Rate  # a spring's undamped frequency, in radians a second
    callable_t: float  # the argument for an easing that is a Python callable, or -1
    callable_result: Annotated[float, NULLABLE]  # NaN until Python has called it
    valid_from: Unbounded  # outside these two times, another segment must be loaded
    valid_until: Unbounded
    start: Finite  # until this time the value is `origin`
    end: Unbounded  # from this time on it is `goal`. For a spring, when it has settled
    easing: int  # a code from `shapes`
    origin: Vec4
    goal: Vec4
    value: Vec4
    active: bool  # false until playback has reached one of the track's keys
    dirty: bool  # `value` was evaluated since Python last wrote it to the property


@struct
class TrackSampler(Struct):
    state: SamplerState
    has_springs: bool
    follows_path: bool  # its segment runs from 0 to 1, and its keys are the points of a path, by how far along they lie
    blend: int  # LERP, ROUNDED, SLERP or STEPPED
    next: "TrackSampler | None"  # on the same playhead
    sink: Sink
    keys: Span[Key]
    weight: float  # in a mix
    halted_for: float  # seconds since its curve player halted, by which a mix leaves it out


samplers = Pool(TrackSampler, SamplerState(active=True, easing=STEP))


@inline
def weighted_sum(a: Vec4, of_a: float, b: Vec4, of_b: float) -> Vec4:
    return Vec4(a.x * of_a + b.x * of_b, a.y * of_a + b.y * of_b, a.z * of_a + b.z * of_b, a.w * of_a + b.w * of_b)


@inline
def difference(a: Vec4, b: Vec4) -> Vec4:
    return Vec4(a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w)


@inline
def dot4(a: Vec4, b: Vec4) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w


@inline
def conjugate(q: Quat) -> Quat:
    return Quat(-q.x, -q.y, -q.z, q.w)


@routine
def _spring_at(segment: SamplerState, time: float) -> tuple[Vec4, Vec4]:
    """A spring's value and velocity, in closed form."""
    if time >= segment.end - TOLERANCE:
        return segment.goal, ZERO
    if time <= segment.start:
        return segment.origin, segment.velocity
    a, b, c, d = spring_response(segment.damping, segment.omega, time - segment.start)
    offset = difference(segment.origin, segment.goal)
    moved = weighted_sum(offset, a, segment.velocity, b)
    return weighted_sum(segment.goal, 1.0, moved, 1.0), weighted_sum(offset, c, segment.velocity, d)


@routine
def _shape_segment(
    sampler: TrackSampler, start: float, length: float, easing: int, damping: float, period: float
) -> None:
    """Give times and an easing to the segment between `origin` and `goal`."""
    segment = sampler.state
    if easing == SPRING:
        period = period if period > 0.0 else length
        offset = difference(segment.origin, segment.goal)
        length = 0.0
        if period > TOLERANCE and dot4(offset, offset) + dot4(segment.velocity, segment.velocity) > 0.0:
            segment.damping = damping
            segment.omega = math.tau / period
            length = settling_time(damping, segment.omega)
        if sampler.blend == SLERP and dot4(segment.origin, segment.goal) < 0.0:  # negate, to turn the short way
            segment.origin = weighted_sum(segment.origin, -1.0, offset, 0.0)
            segment.velocity = weighted_sum(segment.velocity, -1.0, offset, 0.0)
    segment.start = start
    segment.end = start + length
    segment.easing = easing
    segment.callable_t = -1.0


@routine
def _load_segment(sampler: TrackSampler, index: int, loop_length: float) -> None:
    """Load the segment that ends at a key. Outside the keys the value holds, unless a loop joins the last and first."""
    segment = sampler.state
    keys = sampler.keys
    count = len(keys)
    before = keys[index - 1 if index > 0 else count - 1]
    after = keys[index if index < count else 0]
    follows_spring = index > 0 and segment.easing == SPRING
    segment.origin, segment.velocity = _spring_at(segment, before.time) if follows_spring else (before.value, ZERO)
    segment.goal = after.value
    segment.key_index = index
    segment.valid_from = before.time if index > 0 else -math.inf
    is_final = index == count or (index == count - 1 and after.easing == SPRING)
    segment.valid_until = math.inf if is_final else after.time
    start = before.time
    length = after.time - start
    easing = after.easing
    if index == 0 or index == count:
        length += loop_length
        start = after.time - length if index == 0 else start
        if length <= TOLERANCE:
            segment.origin = segment.goal = after.value if index == 0 else before.value
            length = 0.0
            easing = STEP
    _shape_segment(sampler, start, length, easing, after.damping, after.period)


@routine
def _keys_up_to(sampler: TrackSampler, time: float) -> int:
    """How many keys lie at or before a time."""
    low, high = 0, len(sampler.keys)
    while low < high:
        middle = (low + high) >> 1
        if sampler.keys[middle].time <= time:
            low = middle + 1
        else:
            high = middle
    return low


@routine
def _find_segment(sampler: TrackSampler, time: float, loop_length: float) -> None:
    segment = sampler.state
    index = wanted = _keys_up_to(sampler, time + TOLERANCE)
    if sampler.has_springs:  # a spring passes its value and velocity to the next segment, so none can be skipped
        index = segment.key_index + 1 if segment.valid_from <= time + TOLERANCE else 0
    while True:
        _load_segment(sampler, index, loop_length)
        if index >= wanted or segment.valid_until == math.inf:
            return
        index += 1


@inline
def evaluate(sampler: TrackSampler, time: float, loop_length: float) -> bool:
    """Work out the value at a time. Returns False if Python must call an easing first."""
    segment = sampler.state
    if not segment.valid_from <= time + TOLERANCE < segment.valid_until:
        _find_segment(sampler, time, loop_length)
    t = (time - segment.start) / (segment.end - segment.start)
    if time >= segment.end - TOLERANCE:
        segment.value = segment.goal
    elif segment.easing == SPRING:
        value = _spring_at(segment, time)[0]
        segment.value = normalize(value) if sampler.blend == SLERP else value
    elif time <= segment.start:
        segment.value = segment.origin
    else:
        if segment.easing >= 0:
            eased = ease(segment.easing, t)
        elif segment.callable_t == t and not math.isnan(segment.callable_result):
            eased = segment.callable_result
        else:
            segment.callable_t = t
            segment.callable_result = math.nan
            return False
        if sampler.blend == SLERP:
            segment.value = slerp(segment.origin, segment.goal, eased)
        else:
            segment.value = weighted_sum(segment.origin, 1.0, difference(segment.goal, segment.origin), eased)
    return True


@routine
def point_on_path(sampler: TrackSampler, fraction: float) -> Vec4:
    """The point at a fraction of the path's length. Beyond either end, the path goes straight on."""
    keys = sampler.keys
    index = min(max(_keys_up_to(sampler, fraction), 1), len(keys) - 1)
    before, after = keys[index - 1], keys[index]
    t = (fraction - before.time) / (after.time - before.time)
    return weighted_sum(before.value, 1.0 - t, after.value, t)


@routine
def with_cycles_added(sampler: TrackSampler, cycles: float) -> Vec4:
    """The value for the `append` wrap mode: each whole cycle adds the change from the first key to the last."""
    value = sampler.state.value
    first, last = sampler.keys[0].value, sampler.keys[len(sampler.keys) - 1].value
    if sampler.blend == SLERP:
        return multiply(slerp(IDENTITY, multiply(last, conjugate(first)), cycles), value)
    return value if sampler.blend == STEPPED else weighted_sum(value, 1.0, difference(last, first), cycles)


@kernel
def start_segment(
    sampler: TrackSampler, now: float, x: float, y: float, z: float, w: float,
    length: float, easing: int, damping: float, period: float,
) -> float:  # fmt: skip
    """Ignore the keys, and head from the value at `now` to a goal. The segment starts at time 0; returns its end."""
    segment = sampler.state
    segment.origin, segment.velocity = _spring_at(segment, now) if segment.easing == SPRING else (segment.value, ZERO)
    segment.goal = Vec4(x, y, z, w)
    segment.valid_from, segment.valid_until = -math.inf, math.inf
    _shape_segment(sampler, 0.0, length, easing, damping, period)
    return segment.end
