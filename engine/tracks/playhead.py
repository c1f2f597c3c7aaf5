"""The playhead of property animation: a clock that wraps, halts at a stop, and evaluates its samplers."""

import math

import numpy as np

from ..math.crossing import TOLERANCE
from ..math.geometry import clamp
from ..native.compiler import inline, kernel, routine
from ..native.pool import Pool
from ..native.state import State, state
from ..native.structs import Ref, Span, Struct, struct
from .sampler import ROUNDED, Finite, Rate, TrackSampler, Unbounded, Vec4, evaluate, point_on_path, with_cycles_added
from .sink import write_sink

WRAPS = ("clamp", "wrap", "mirror", "append")
CLAMP, WRAP, MIRROR, APPEND = range(4)
LONGEST_STEP = 1e18  # keeps the count of cycles finite


@state
class TrackClock(State):
    """Time along some tracks, in their own seconds.

    The stop is the next moment that needs Python, such as an event or the end. The clock halts exactly there, and
    reports how much of the step was left.
    """

    time: Finite  # within the present cycle
    cycle: Finite  # whole cycles played, negative in reverse
    speed: Rate  # 0 or more
    direction: float  # 1 or -1
    start: float  # of a cycle
    end: float  # more than TOLERANCE after `start`, unless `wrap` is CLAMP
    wrap: int  # CLAMP, WRAP, MIRROR or APPEND
    loop_length: float  # of a loop whose tracks interpolate from their last key to their first, or 0
    stop_time: Unbounded
    stop_cycle: Finite
    leftover: Unbounded  # of the step that reached the stop
    at_stop: bool  # the stop was reached, and Python has not handled it yet
    unscaled: bool  # it ignores the world's time scale


@struct
class SharedSpeed(Struct):
    """Multiplies the speed of several playheads."""

    speed: float


@struct
class TrackPlayhead(Struct):
    clock: TrackClock
    shared: SharedSpeed | None
    samplers: TrackSampler | None  # the first of a linked list


@struct
class PlayheadTable(Struct):
    """The playheads that a tick advances."""

    rows: Span[Ref[TrackPlayhead]]
    reported: Span[int]  # filled with the indices of those that reached their stop


playheads = Pool(TrackPlayhead, TrackClock(speed=1.0, direction=1.0, stop_time=math.inf))


@routine
def _wrap_time(clock: TrackClock) -> None:
    """Bring the time back between `start` and `end`, counting the cycles."""
    length = clock.end - clock.start
    if clock.direction > 0.0:
        cycles = np.floor((clock.time - clock.start + TOLERANCE) / length)
    else:
        cycles = np.ceil((clock.time - clock.end - TOLERANCE) / length)
    clock.cycle += cycles
    clock.time = clamp(clock.time - cycles * length, clock.start - TOLERANCE, clock.end + TOLERANCE)


@routine
def seek(clock: TrackClock, time: float) -> None:
    """Go to an unwrapped time. The first cycle includes both its ends."""
    clock.time = time
    clock.cycle = 0.0
    clock.at_stop = False
    if clock.wrap != CLAMP and not clock.start - TOLERANCE <= time <= clock.end + TOLERANCE:
        _wrap_time(clock)


@inline
def _advance(clock: TrackClock, step: float) -> None:
    to_stop = (clock.stop_cycle - clock.cycle) * (clock.end - clock.start) + (clock.stop_time - clock.time)
    to_stop *= clock.direction
    step = step if step < LONGEST_STEP else LONGEST_STEP
    clock.at_stop = step >= to_stop - TOLERANCE
    if clock.at_stop:
        clock.time = clock.stop_time
        clock.cycle = clock.stop_cycle
        clock.leftover = step - to_stop
    else:
        clock.time += step * clock.direction
        to_cycle_end = clock.end - clock.time if clock.direction > 0.0 else clock.time - clock.start
        if clock.wrap != CLAMP and to_cycle_end <= TOLERANCE:
            _wrap_time(clock)


@inline
def _evaluate_samplers(playhead: TrackPlayhead) -> None:
    clock = playhead.clock
    time = clock.time
    if clock.wrap == MIRROR and np.floor(clock.cycle * 0.5) != clock.cycle * 0.5:
        time = clock.start + clock.end - time
    sampler = playhead.samplers
    while sampler:
        output = sampler.state
        if not output.active:
            first_key = sampler.keys[0 if clock.direction > 0.0 else len(sampler.keys) - 1]
            output.active = clock.cycle != 0.0 or (clock.time - first_key.time) * clock.direction >= -TOLERANCE
        if output.active and evaluate(sampler, time, clock.loop_length):
            if clock.wrap == APPEND and clock.cycle != 0.0:
                output.value = with_cycles_added(sampler, clock.cycle)
            if sampler.follows_path:
                output.value = point_on_path(sampler, output.value.x)
            if sampler.blend == ROUNDED:
                x, y, z, w = output.value
                output.value = Vec4(np.rint(x), np.rint(y), np.rint(z), np.rint(w))
            output.dirty = True
            write_sink(sampler.sink, output.value)
        sampler = sampler.next


@kernel
def play_all(table: PlayheadTable, dt: float, unscaled_dt: float) -> int:
    """Advance and evaluate every playhead, and return how many reached their stop."""
    count = 0
    for index in range(len(table.rows)):
        playhead = table.rows[index]
        clock = playhead.clock
        speed = clock.speed
        shared = playhead.shared
        if shared:
            speed *= shared.speed
        _advance(clock, (unscaled_dt if clock.unscaled else dt) * speed)
        _evaluate_samplers(playhead)
        if clock.at_stop:
            table.reported[count] = index
            count += 1
    return count


@kernel
def play_one(playhead: TrackPlayhead, step: float, times: Span[float], out: Span[float]) -> None:
    """Advance a playhead by its own seconds (for NaN, not at all) and evaluate it.

    Given `times`, it seeks to each in turn and lists its samplers' values in `out`. One kernel does both because the
    evaluator is slow to compile.
    """
    at = 0
    for index in range(len(times) or 1):
        if len(times):
            seek(playhead.clock, times[index])
        elif not math.isnan(step):
            _advance(playhead.clock, step)
        _evaluate_samplers(playhead)
        sampler = playhead.samplers
        while sampler and at < len(out):
            for number in sampler.state.value:
                out[at] = number
                at += 1
            sampler = sampler.next


@kernel
def gather_values(samplers: Span[Ref[TrackSampler]], out: Span[float], width: int) -> None:
    """List the first `width` numbers of each sampler's value."""
    for index in range(len(samplers)):
        value = samplers[index].state.value
        for lane in range(width):
            out[index * width + lane] = value[lane]
