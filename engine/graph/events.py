"""Finds the events that a clip passes, and queues them for Python."""

from typing import NamedTuple

from ..math.crossing import TOLERANCE, crosses
from ..math.geometry import clamp
from ..native.compiler import inline, routine
from ..native.structs import Span, Struct, struct
from .animator_data import AnimatorData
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


@inline
def _passes_touched(playback: StatePlayback, active: ActiveClip, stops_at_end: bool) -> tuple[float, float]:
    """The first and the last pass of a clip whose events may fire."""
    if not is_cyclic(playback):
        return 0.0, 0.0
    ahead = -TOLERANCE if active.rate < 0.0 else TOLERANCE
    first = (active.previous_time + ahead) // active.duration
    if playback.just_entered:
        first = max(first, 0.0)
    return first, (active.time - ahead if stops_at_end else active.time + ahead) // active.duration


@routine
def queue_clip_events(
    buffer: EventBuffer, animator: AnimatorData, playback: StatePlayback, active: ActiveClip, segment: Segment
) -> None:
    """The clip's own events, and those that the game has added to it."""
    backward = active.rate < 0.0
    direction = -1.0 if backward else 1.0
    lap, last = _passes_touched(playback, active, segment.stops_at_end)
    may_fire = True
    while may_fire and (last - lap) * direction >= 0.0 and not buffer.overflowed:
        may_fire = False
        for events in (active.clip.events, animator.added_events):
            for index in range(len(events)):
                event = events[len(events) - 1 - index if backward else index]
                if event.clip_id != 0 and event.clip_id != active.clip.baked.clip_id:
                    continue
                may_fire = True
                time = (lap + event.phase) * active.duration
                is_at_start = playback.just_entered and abs(time - active.previous_time) <= TOLERANCE
                if is_at_start or crosses(time, active.previous_time, active.time):
                    delay = clamp((time - active.previous_time) / active.rate, 0.0, segment.seconds)
                    weight = clamp(segment.weight + segment.weight_rate * delay, 0.0, 1.0)
                    may_fire = weight >= segment.min_weight  # such a weight only falls
                    if may_fire:
                        offset = segment.offset + delay
                        queue_event(
                            buffer, animator, CLIP_EVENT, segment.layer, playback.state, event.number, offset, weight
                        )
        lap += direction
