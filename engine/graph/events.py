"""Finds the events that a clip passes, and queues them for Python."""

from typing import NamedTuple

from ..math.crossing import TOLERANCE, crosses
from ..math.geometry import clamp
from ..native.compiler import inline, routine
from ..native.structs import Span, Struct, struct
from .animator_data import AnimatorData, state_of
from .definitions import ClipEvent
from .playback import is_cyclic
from .state import StatePlayback
from .walk import ActiveClip

CLIP_EVENT, STATE_CHANGE = range(2)


@struct
class QueuedEvent(Struct):
    entity: int
    offset: float  # seconds into the tick
    kind: int
    layer: int
    state: int
    number: int  # a clip event's; for a change, the state that was left or NONE
    weight: float


@struct
class EventBuffer(Struct):
    events: Span[QueuedEvent]
    count: int
    overflowed: bool  # some were dropped


class Segment(NamedTuple):
    """A part of a tick, as one state in play sees it."""

    layer: int
    offset: float  # the animator's seconds from the tick's start
    seconds: float
    stops_at_end: bool  # the state is left at the end of its pass
    weight: float  # of the state, at the segment's start
    weight_rate: float
    min_weight: float  # below which its events are silent


@routine
def queue_event(
    buffer: EventBuffer,
    animator: AnimatorData,
    kind: int,
    layer: int,
    state: int,
    number: int,
    offset: float,
    weight: float,
) -> None:
    if buffer.count == len(buffer.events):
        buffer.overflowed = True
        return
    event = buffer.events[buffer.count]
    buffer.count += 1
    event.entity = animator.entity
    event.offset = tick_seconds(animator, offset)
    event.kind = kind
    event.layer = layer
    event.state = state
    event.number = number
    event.weight = weight * animator.layers[layer].weight


@inline
def tick_seconds(animator: AnimatorData, own_seconds: float) -> float:
    return own_seconds / abs(animator.speed) if own_seconds > 0.0 else 0.0


class _Sweep(NamedTuple):
    """The stretch of a clip's or a state's clock that a segment covers."""

    before: float
    after: float
    duration: float
    rate: float
    first_lap: float  # the passes whose events may fire
    last_lap: float


@routine
def _sweep(before: float, after: float, duration: float, rate: float, loops: bool, stops_at_end: bool) -> _Sweep:
    if not loops:
        return _Sweep(before, after, duration, rate, 0.0, 0.0)
    ahead = -TOLERANCE if rate < 0.0 else TOLERANCE
    last_lap = (after - ahead if stops_at_end else after + ahead) // duration
    return _Sweep(before, after, duration, rate, (before + ahead) // duration, last_lap)


@routine
def queue_events(
    buffer: EventBuffer,
    animator: AnimatorData,
    playback: StatePlayback,
    active: ActiveClip,
    end: float,
    segment: Segment,
) -> None:
    """The state's own events up to the time `end`, and those of its heaviest clip."""
    state = state_of(animator, playback)
    if len(active.clip.state_events):
        # One clip times them for a whole pass, so each fires once in it, however the weights move.
        if playback.just_entered:
            playback.timing_clip = active.clip.index
        sweep = _sweep(playback.time, end, playback.duration, playback.rate, is_cyclic(playback), segment.stops_at_end)
        in_this_pass = animator.clips[state.first_clip + playback.timing_clip % state.clip_count].state_events
        _queue_passed(buffer, animator, playback, in_this_pass, active.clip.state_events, 0, sweep, segment)
        if sweep.last_lap != sweep.first_lap:
            playback.timing_clip = active.clip.index
    sweep = _sweep(active.previous_time, active.time, active.duration, active.rate, active.loops, segment.stops_at_end)
    for events in (active.clip.events, animator.added_events):
        if len(events):
            _queue_passed(buffer, animator, playback, events, events, active.clip.baked.clip_id, sweep, segment)


@routine
def _queue_passed(
    buffer: EventBuffer,
    animator: AnimatorData,
    playback: StatePlayback,
    in_first_lap: Span[ClipEvent],
    in_later_laps: Span[ClipEvent],
    clip_id: int,
    sweep: _Sweep,
    segment: Segment,
) -> None:
    backward = sweep.rate < 0.0
    direction = -1.0 if backward else 1.0
    lap = sweep.first_lap
    if backward and playback.just_entered and abs(sweep.before) <= TOLERANCE:
        lap = 0.0  # for an event at 0, which the step leaves at once
    may_fire = True
    while may_fire and (sweep.last_lap - lap) * direction >= 0.0 and not buffer.overflowed:
        may_fire = False
        events = in_first_lap if lap == sweep.first_lap else in_later_laps
        for index in range(len(events)):
            event = events[len(events) - 1 - index if backward else index]
            if event.clip_id != 0 and event.clip_id != clip_id:
                continue
            may_fire = True
            time = (lap + event.phase) * sweep.duration
            is_new = playback.just_entered and (not playback.has_start_time or not 0.0 < event.phase < 1.0)
            if (is_new and abs(time - sweep.before) <= TOLERANCE) or crosses(time, sweep.before, sweep.after):
                delay = clamp((time - sweep.before) / sweep.rate, 0.0, segment.seconds)
                weight = clamp(segment.weight + segment.weight_rate * delay, 0.0, 1.0)
                may_fire = weight >= segment.min_weight  # such a weight only falls
                if may_fire:
                    offset = segment.offset + delay
                    queue_event(
                        buffer, animator, CLIP_EVENT, segment.layer, playback.state, event.number, offset, weight
                    )
        lap += direction
