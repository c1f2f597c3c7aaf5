"""Finds the events that a clip passes, and queues them for Python."""

from typing import NamedTuple

from ..math.crossing import TOLERANCE, crosses
from ..math.geometry import clamp
from ..native.compiler import inline, routine
from ..native.structs import Span, Struct, struct
from .animator_data import AnimatorData, state_of, timing_clip
from .state import StatePlayback
from .walk import ActiveClip

CLIP_EVENT, STATE_CHANGE, WINDOW_OPENED, WINDOW_CLOSED = range(4)
_OF_STATE, _OF_CLIP, _ADDED = range(3)  # where events come from


@struct
class QueuedEvent(Struct):
    entity: int
    offset: float  # seconds into the tick
    kind: int
    layer: int
    state: int
    clip: int  # in the clip table
    number: int  # a clip event's or a window's; for a change, the state that was left or NONE
    weight: float


@struct
class EventBuffer(Struct):
    events: Span[QueuedEvent]
    count: int
    limit: int  # that all animators share. Beyond it, each still has its part of the room that remains
    end: int  # the count at which the present animator's events are dropped
    overflowed: bool  # some of the present animator's were
    overflows: int  # how many animators lost some
    overflowed_entity: int  # the first of them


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
    playback: StatePlayback,
    clip: int,
    number: int,
    offset: float,
    weight: float,
) -> None:
    if buffer.count == buffer.end:
        buffer.overflowed = True
        return
    event = buffer.events[buffer.count]
    buffer.count += 1
    event.entity = animator.entity
    event.offset = tick_seconds(animator, offset)
    event.kind = kind
    event.layer = layer
    event.state = playback.state
    event.clip = clip
    event.number = number
    event.weight = weight * animator.layers[layer].weight


@inline
def tick_seconds(animator: AnimatorData, own_seconds: float) -> float:
    return own_seconds / abs(animator.speed) if own_seconds > 0.0 else 0.0


class Sweep(NamedTuple):
    """The stretch of a clip's or a state's clock that a segment covers."""

    before: float
    after: float
    duration: float
    rate: float
    first_lap: float  # the passes whose events may fire
    last_lap: float


@routine
def make_sweep(before: float, after: float, duration: float, rate: float, loops: bool, stops_at_end: bool) -> Sweep:
    if not loops:
        return Sweep(before, after, duration, rate, 0.0, 0.0)
    ahead = -TOLERANCE if rate < 0.0 else TOLERANCE
    last_lap = (after - ahead if stops_at_end else after + ahead) // duration
    return Sweep(before, after, duration, rate, (before + ahead) // duration, last_lap)


@inline
def queue_state_events(
    buffer: EventBuffer, animator: AnimatorData, playback: StatePlayback, later: int, sweep: Sweep, segment: Segment
) -> None:
    """One clip times them for a whole pass, so each fires once in it. `later` is the clip for the passes after."""
    _queue_passed(buffer, animator, playback, timing_clip(animator, playback), later, _OF_STATE, sweep, segment)


@routine
def queue_clip_events(
    buffer: EventBuffer, animator: AnimatorData, playback: StatePlayback, active: ActiveClip, segment: Segment
) -> None:
    """A clip's own events, and those that the game has added to it."""
    sweep = make_sweep(
        active.previous_time, active.time, active.duration, active.rate, active.loops, segment.stops_at_end
    )
    clip = playback.clip or state_of(animator, playback).first_clip + active.clip.index
    for source in (_OF_CLIP, _ADDED):
        _queue_passed(buffer, animator, playback, clip, clip, source, sweep, segment)


@routine
def _queue_passed(
    buffer: EventBuffer,
    animator: AnimatorData,
    playback: StatePlayback,
    first_clip: int,
    later_clip: int,
    source: int,
    sweep: Sweep,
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
        clip = first_clip if lap == sweep.first_lap else later_clip
        entry = animator.clips[clip]
        events = (
            entry.state_events if source == _OF_STATE else entry.events if source == _OF_CLIP else animator.added_events
        )
        for index in range(len(events)):
            event = events[len(events) - 1 - index if backward else index]
            is_of_original = event.marks_mirror and event.clip_id == entry.original_id
            if event.clip_id != 0 and event.clip_id != entry.baked.clip_id and not is_of_original:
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
                        buffer, animator, CLIP_EVENT, segment.layer, playback, clip, event.number, offset, weight
                    )
        lap += direction
