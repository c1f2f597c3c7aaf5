"""The track evaluator. A channel is a cursor on up to four numbers of one property; wider values take several."""

import math
from typing import TypeAlias

from ..crossing import TOLERANCE
from ..geometry import Quat, multiply, slerp, unit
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
class Channel(Struct):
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
    next: "Channel | None"
    sink: Sink
    keys: Span[Key]
    weight: float  # in a mix
    age: float  # seconds since its player halted, by which a mix leaves it out


CHANNEL_STATE_BYTES = Channel.offsets["sprung"]
channels = Pool(Channel)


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
def _swing(channel: Channel, time: float) -> tuple[Four, Four]:
    """A spring leg's value and velocity, in closed form."""
    if time >= channel.end - TOLERANCE:
        return channel.goal, Quat(0.0, 0.0, 0.0, 0.0)
    if time <= channel.start:
        return channel.origin, channel.velocity
    a, b, c, d = spring_response(channel.damping, channel.omega, time - channel.start)
    offset = difference(channel.origin, channel.goal)
    moved = weighted(offset, a, channel.velocity, b)
    return weighted(channel.goal, 1.0, moved, 1.0), weighted(offset, c, channel.velocity, d)


@routine
def _open_leg(channel: Channel, start: float, length: float, easing: int, damping: float, period: float) -> None:
    """Time and shape the leg between the channel's `origin` and `goal`."""
    if easing == SPRING:
        period = period if period > 0.0 else length
        offset, length = difference(channel.origin, channel.goal), 0.0
        if period > TOLERANCE and overlap(offset, offset) + overlap(channel.velocity, channel.velocity) > 0.0:
            channel.damping, channel.omega = damping, math.tau / period
            length = settling_time(damping, channel.omega)
        if channel.blend == TURNING and overlap(channel.origin, channel.goal) < 0.0:
            channel.origin = weighted(channel.origin, -1.0, offset, 0.0)
            channel.velocity = weighted(channel.velocity, -1.0, offset, 0.0)
    channel.start, channel.end = start, start + length
    channel.easing, channel.share = easing, -1.0


@routine
def _load_leg(channel: Channel, index: int, seam: float, carried: bool) -> None:
    """Load the leg that arrives at a key. Those before the first and after the last hold, unless a seam joins them."""
    keys = channel.keys
    count = len(keys)
    before, after = keys[index - 1 if index > 0 else count - 1], keys[index if index < count else 0]
    if carried:
        channel.origin, channel.velocity = _swing(channel, before.time)
    else:
        channel.origin, channel.velocity = before.value, Quat(0.0, 0.0, 0.0, 0.0)
    channel.goal, channel.index = after.value, index
    channel.since = before.time if index > 0 else -math.inf
    lasting = index == count or (index == count - 1 and after.easing == SPRING)
    channel.until = math.inf if lasting else after.time
    start, length, easing = before.time, after.time - before.time, after.easing
    if index == 0 or index == count:
        length += seam
        start = after.time - length if index == 0 else start
        if length <= TOLERANCE:
            channel.origin = channel.goal = after.value if index == 0 else before.value
            length, easing = 0.0, STEP
    _open_leg(channel, start, length, easing, after.damping, after.period)


@routine
def _find_leg(channel: Channel, time: float, seam: float) -> None:
    reached, beyond = 0, len(channel.keys)
    while reached < beyond:
        middle = (reached + beyond) >> 1
        if channel.keys[middle].time <= time + TOLERANCE:
            reached = middle + 1
        else:
            beyond = middle
    # A spring hands its place and speed to the next leg, so none can be skipped.
    index = reached
    if channel.sprung:
        index = channel.index + 1 if channel.since <= time + TOLERANCE else 0
    while True:
        _load_leg(channel, index, seam, index > 0 and channel.easing == SPRING)
        if index >= reached or channel.until == math.inf:
            return
        index += 1


@inline
def evaluate(channel: Channel, time: float, seam: float) -> bool:
    """Work out `value`, unless a callable easing must be asked first. `seam` is the length of a joined loop, or 0."""
    if not channel.since <= time + TOLERANCE < channel.until:
        _find_leg(channel, time, seam)
    share = (time - channel.start) / (channel.end - channel.start)
    if time >= channel.end - TOLERANCE:
        channel.value = channel.goal
    elif channel.easing == SPRING:
        swung = _swing(channel, time)[0]
        channel.value = unit(swung) if channel.blend == TURNING else swung
    elif time <= channel.start:
        channel.value = channel.origin
    else:
        if channel.easing >= 0:
            eased = ease(channel.easing, share)
        elif channel.share == share and not math.isnan(channel.eased):
            eased = channel.eased
        else:
            channel.share, channel.eased = share, math.nan
            return False
        if channel.blend == TURNING:
            channel.value = slerp(channel.origin, channel.goal, eased)
        else:
            channel.value = weighted(channel.origin, 1.0, difference(channel.goal, channel.origin), eased)
    return True


@routine
def append_passes(channel: Channel, passes: float) -> None:
    """Add what whole passes of the track come to."""
    first, last = channel.keys[0].value, channel.keys[len(channel.keys) - 1].value
    if channel.blend == TURNING:
        turned = slerp(Quat(0.0, 0.0, 0.0, 1.0), multiply(last, inverse(first)), passes)
        channel.value = multiply(turned, channel.value)
    elif channel.blend != STEPPING:
        channel.value = weighted(channel.value, 1.0, difference(last, first), passes)


@kernel
def set_out(
    channel: Channel, now: float, x: float, y: float, z: float, w: float,
    length: float, easing: int, damping: float, period: float,
) -> float:  # fmt: skip
    """Leave the keys for one leg, from the value at `now` to a goal, on a clock that starts anew. Returns its end."""
    if channel.easing == SPRING:
        channel.origin, channel.velocity = _swing(channel, now)
    else:
        channel.origin, channel.velocity = channel.value, Quat(0.0, 0.0, 0.0, 0.0)
    channel.goal, channel.since, channel.until = Quat(x, y, z, w), -math.inf, math.inf
    _open_leg(channel, 0.0, length, easing, damping, period)
    return channel.end
