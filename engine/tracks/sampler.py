"""The track evaluator. A cursor follows up to four numbers of one property; wider values take several."""

import math
from typing import TypeAlias

from ..math.crossing import TOLERANCE
from ..math.geometry import Quat, multiply, normalize, slerp
from ..native.compiler import inline, kernel, routine
from ..native.pool import Pool
from ..native.structs import Span, Struct, struct
from .shapes import SPRING, STEP, ease, settling_time, spring_response
from .sink import Sink

Four: TypeAlias = Quat  # any four numbers, so that rotations need no second path
PLAIN, WHOLE, TURNING, STEPPING = range(4)  # how values blend. A stepping value is an index into a list of objects


@struct
class Key(Struct):
    time: float
    value: Four
    easing: int  # of the leg that arrives; the first key's serves the leg across a seam
    damping: float
    period: float  # 0 for the leg's length


@struct
class TrackSampler(Struct):
    """It holds its present leg, so a tween needs no keys and a track is searched only when the leg changes."""

    index: int  # of the key that the leg arrives at
    velocity: Four  # of a spring, at `start`
    damping: float
    omega: float
    share: float  # what a callable easing is being asked
    eased: float  # its answer; NaN until Python has given one
    since: float  # the leg serves the times from `since` up to `until`
    until: float
    start: float
    end: float  # from here on the value is `goal`. For a spring, when it has settled
    easing: int
    origin: Four
    goal: Four
    value: Four
    active: bool  # false while it waits for playback to cross one of its keys
    fresh: bool  # `value` was worked out since Python last wrote it
    # The rest is wiring, which a snapshot leaves alone.
    sprung: bool  # some key has a spring
    blend: int
    next: "TrackSampler | None"
    sink: Sink
    keys: Span[Key]
    weight: float  # in a mix
    age: float  # seconds since its player halted, by which a mix leaves it out


CURSOR_STATE_BYTES = TrackSampler.offsets["sprung"]
cursors = Pool(TrackSampler)


@inline
def weighted(a: Four, of_a: float, b: Four, of_b: float) -> Four:
    return Quat(a.x * of_a + b.x * of_b, a.y * of_a + b.y * of_b, a.z * of_a + b.z * of_b, a.w * of_a + b.w * of_b)


@inline
def difference(a: Four, b: Four) -> Four:
    return Quat(a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w)


@inline
def overlap(a: Four, b: Four) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w


@inline
def inverse(q: Quat) -> Quat:
    return Quat(-q.x, -q.y, -q.z, q.w)


@routine
def _swing(cursor: TrackSampler, time: float) -> tuple[Four, Four]:
    """A spring leg's value and velocity, in closed form."""
    if time >= cursor.end - TOLERANCE:
        return cursor.goal, Quat(0.0, 0.0, 0.0, 0.0)
    if time <= cursor.start:
        return cursor.origin, cursor.velocity
    a, b, c, d = spring_response(cursor.damping, cursor.omega, time - cursor.start)
    offset = difference(cursor.origin, cursor.goal)
    moved = weighted(offset, a, cursor.velocity, b)
    return weighted(cursor.goal, 1.0, moved, 1.0), weighted(offset, c, cursor.velocity, d)


@routine
def _open_leg(cursor: TrackSampler, start: float, length: float, easing: int, damping: float, period: float) -> None:
    """Time and shape the leg between the cursor's `origin` and `goal`."""
    if easing == SPRING:
        period = period if period > 0.0 else length
        offset, length = difference(cursor.origin, cursor.goal), 0.0
        if period > TOLERANCE and overlap(offset, offset) + overlap(cursor.velocity, cursor.velocity) > 0.0:
            cursor.damping, cursor.omega = damping, math.tau / period
            length = settling_time(damping, cursor.omega)
        if cursor.blend == TURNING and overlap(cursor.origin, cursor.goal) < 0.0:
            cursor.origin = weighted(cursor.origin, -1.0, offset, 0.0)
            cursor.velocity = weighted(cursor.velocity, -1.0, offset, 0.0)
    cursor.start, cursor.end = start, start + length
    cursor.easing, cursor.share = easing, -1.0


@routine
def _load_leg(cursor: TrackSampler, index: int, seam: float, carried: bool) -> None:
    """Load the leg that arrives at a key. Those before the first and after the last hold, unless a seam joins them."""
    keys = cursor.keys
    count = len(keys)
    before, after = keys[index - 1 if index > 0 else count - 1], keys[index if index < count else 0]
    if carried:
        cursor.origin, cursor.velocity = _swing(cursor, before.time)
    else:
        cursor.origin, cursor.velocity = before.value, Quat(0.0, 0.0, 0.0, 0.0)
    cursor.goal, cursor.index = after.value, index
    cursor.since = before.time if index > 0 else -math.inf
    lasting = index == count or (index == count - 1 and after.easing == SPRING)
    cursor.until = math.inf if lasting else after.time
    start, length, easing = before.time, after.time - before.time, after.easing
    if index == 0 or index == count:
        length += seam
        start = after.time - length if index == 0 else start
        if length <= TOLERANCE:
            cursor.origin = cursor.goal = after.value if index == 0 else before.value
            length, easing = 0.0, STEP
    _open_leg(cursor, start, length, easing, after.damping, after.period)


@routine
def _find_leg(cursor: TrackSampler, time: float, seam: float) -> None:
    reached, beyond = 0, len(cursor.keys)
    while reached < beyond:
        middle = (reached + beyond) >> 1
        if cursor.keys[middle].time <= time + TOLERANCE:
            reached = middle + 1
        else:
            beyond = middle
    # A spring hands its place and speed to the next leg, so none can be skipped.
    index = reached
    if cursor.sprung:
        index = cursor.index + 1 if cursor.since <= time + TOLERANCE else 0
    while True:
        _load_leg(cursor, index, seam, index > 0 and cursor.easing == SPRING)
        if index >= reached or cursor.until == math.inf:
            return
        index += 1


@inline
def evaluate(cursor: TrackSampler, time: float, seam: float) -> bool:
    """Work out `value`, unless a callable easing must be asked first. `seam` is the length of a joined loop, or 0."""
    if not cursor.since <= time + TOLERANCE < cursor.until:
        _find_leg(cursor, time, seam)
    share = (time - cursor.start) / (cursor.end - cursor.start)
    if time >= cursor.end - TOLERANCE:
        cursor.value = cursor.goal
    elif cursor.easing == SPRING:
        swung = _swing(cursor, time)[0]
        cursor.value = normalize(swung) if cursor.blend == TURNING else swung
    elif time <= cursor.start:
        cursor.value = cursor.origin
    else:
        if cursor.easing >= 0:
            eased = ease(cursor.easing, share)
        elif cursor.share == share and not math.isnan(cursor.eased):
            eased = cursor.eased
        else:
            cursor.share, cursor.eased = share, math.nan
            return False
        if cursor.blend == TURNING:
            cursor.value = slerp(cursor.origin, cursor.goal, eased)
        else:
            cursor.value = weighted(cursor.origin, 1.0, difference(cursor.goal, cursor.origin), eased)
    return True


@routine
def append_passes(cursor: TrackSampler, passes: float) -> None:
    """Add what whole passes of the track come to."""
    first, last = cursor.keys[0].value, cursor.keys[len(cursor.keys) - 1].value
    if cursor.blend == TURNING:
        turned = slerp(Quat(0.0, 0.0, 0.0, 1.0), multiply(last, inverse(first)), passes)
        cursor.value = multiply(turned, cursor.value)
    elif cursor.blend != STEPPING:
        cursor.value = weighted(cursor.value, 1.0, difference(last, first), passes)


@kernel
def set_out(
    cursor: TrackSampler, now: float, x: float, y: float, z: float, w: float,
    length: float, easing: int, damping: float, period: float,
) -> float:  # fmt: skip
    """Leave the keys for one leg, from the value at `now` to a goal, on a clock that starts anew. Returns its end."""
    if cursor.easing == SPRING:
        cursor.origin, cursor.velocity = _swing(cursor, now)
    else:
        cursor.origin, cursor.velocity = cursor.value, Quat(0.0, 0.0, 0.0, 0.0)
    cursor.goal, cursor.since, cursor.until = Quat(x, y, z, w), -math.inf, math.inf
    _open_leg(cursor, 0.0, length, easing, damping, period)
    return cursor.end
