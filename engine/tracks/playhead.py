"""The playhead: a clock that repeats, halts at an alarm, and poses its cursors."""

import math

import numpy as np

from ..math.crossing import TOLERANCE
from ..math.geometry import Quat, clamp
from ..native.compiler import inline, kernel, routine
from ..native.pool import Pool
from ..native.structs import Ref, Span, Struct, struct
from .sampler import WHOLE, TrackSampler, append_passes, evaluate
from .sink import deliver

WRAPS = ("clamp", "wrap", "mirror", "append")
CLAMP, WRAP, MIRROR, APPEND = range(4)
_LONGEST_STEP = 1e18  # keeps the count of passes finite


@struct
class TrackHead(Struct):
    """Whatever needs Python (an event, a seam, the end) is an alarm. Playback halts there and reports what is left."""

    time: float  # within the present pass
    cycle: float  # whole passes made, negative in reverse
    speed: float  # 0 or more
    direction: float  # 1 or -1
    start: float
    end: float  # more than TOLERANCE after `start`, unless `wrap` is CLAMP
    wrap: int
    seam: float  # the length of a loop whose tracks head for their first key from their last, or 0
    alarm: float
    alarm_cycle: float
    spare: float  # of the step that rang the alarm, in the playhead's own seconds
    rang: bool
    unscaled: bool
    cursors: TrackSampler | None


@struct
class Ensemble(Struct):
    """The playheads that a tick moves."""

    playheads: Span[Ref[TrackHead]]
    due: Span[int]  # as long: the places of those that rang


PLAYHEAD_STATE_BYTES = TrackHead.offsets["cursors"]
playheads = Pool(TrackHead)


@routine
def fold(head: TrackHead) -> None:
    """Bring the time into the pass."""
    length = head.end - head.start
    if head.direction > 0.0:
        passes = np.floor((head.time - head.start + TOLERANCE) / length)
    else:
        passes = np.ceil((head.time - head.end - TOLERANCE) / length)
    head.cycle += passes
    head.time = clamp(head.time - passes * length, head.start - TOLERANCE, head.end + TOLERANCE)


@routine
def place(head: TrackHead, time: float) -> None:
    """Go to an unwrapped time. The first pass includes both its ends."""
    head.time, head.cycle = time, 0.0
    if head.wrap != CLAMP and not head.start - TOLERANCE <= time <= head.end + TOLERANCE:
        fold(head)


@inline
def _advance(head: TrackHead, step: float) -> None:
    ahead = ((head.alarm_cycle - head.cycle) * (head.end - head.start) + (head.alarm - head.time)) * head.direction
    step = step if step < _LONGEST_STEP else _LONGEST_STEP
    head.rang = step >= ahead - TOLERANCE
    if head.rang:
        head.time, head.cycle, head.spare = head.alarm, head.alarm_cycle, step - ahead
    else:
        head.time += step * head.direction
        inside = head.end - head.time if head.direction > 0.0 else head.time - head.start
        if head.wrap != CLAMP and inside <= TOLERANCE:
            fold(head)


@inline
def _pose(head: TrackHead) -> None:
    time = head.time
    if head.wrap == MIRROR and np.floor(head.cycle * 0.5) != head.cycle * 0.5:
        time = head.start + head.end - time
    cursor = head.cursors
    while cursor:
        if not cursor.active:
            met_first = cursor.keys[0 if head.direction > 0.0 else len(cursor.keys) - 1]
            cursor.active = head.cycle != 0.0 or (head.time - met_first.time) * head.direction >= -TOLERANCE
        if cursor.active and evaluate(cursor, time, head.seam):
            if head.wrap == APPEND and head.cycle != 0.0:
                append_passes(cursor, head.cycle)
            if cursor.blend == WHOLE:
                cursor.value = Quat(np.rint(cursor.value.x), 0.0, 0.0, 0.0)
            cursor.fresh = True
            deliver(cursor.sink, cursor.value)
        cursor = cursor.next


@kernel
def play(ensemble: Ensemble, dt: float, unscaled_dt: float) -> int:
    """Advance and pose every playhead, and return how many rang."""
    rung = 0
    for index in range(len(ensemble.playheads)):
        head = ensemble.playheads[index]
        _advance(head, (unscaled_dt if head.unscaled else dt) * head.speed)
        _pose(head)
        if head.rang:
            ensemble.due[rung] = index
            rung += 1
    return rung


@kernel
def play_one(head: TrackHead, step: float, times: Span[float], out: Span[float]) -> None:
    """Advance a playhead by its own seconds (for NaN, not at all) and pose it.

    Given `times`, it goes to each in turn and lists its cursors' values in `out`. One kernel does both because the
    evaluator is slow to compile.
    """
    at = 0
    for index in range(len(times) or 1):
        if len(times):
            place(head, times[index])
        elif not math.isnan(step):
            _advance(head, step)
        _pose(head)
        cursor = head.cursors
        while cursor and at < len(out):
            out[at], out[at + 1], out[at + 2], out[at + 3] = cursor.value
            at += 4
            cursor = cursor.next


@kernel
def gather(sources: Span[Ref[TrackSampler]], out: Span[float], width: int) -> None:
    """List the first `width` numbers of each cursor."""
    for index in range(len(sources)):
        value = sources[index].value
        for lane in range(width):
            out[index * width + lane] = value[lane]
