"""A state's clock, and the events that it passes.

Seconds here are the animator's own, after its speed and the time scale. A playhead's pace turns them into the clip's.
"""

from typing import NamedTuple

from ..math.crossing import TOLERANCE, crosses
from ..math.geometry import clamp
from ..native.compiler import inline, kernel, routine
from .actor import Actor, Playhead, Stage
from .blend_space import weigh
from .parameters import read_dial
from .tables import Motion


class Leg(NamedTuple):
    """A stretch of a tick, as one playhead's events see it."""

    layer: int
    offset: float  # of its start in the tick
    weight: float  # of the state, at its start
    weight_rate: float
    least_weight: float  # below which events stay silent


@routine
def enter(actor: Actor, head: Playhead, motion: Motion, loop: bool) -> None:
    head.motion, head.state, head.stamp = motion, motion.index, motion.stamp
    head.loop, head.fresh, head.placed, head.backward = loop, True, False, False
    head.time = head.played = 0.0
    head.lead = head.first.take = head.second.take = head.third.take = 0
    head.first.weight, head.second.weight, head.third.weight = 1.0, 0.0, 0.0
    head.duration = motion.takes[0].frames.duration if len(motion.takes) else 0.0
    reweigh(actor, head)
    head.pace = aim(actor, head)


@inline
def reweigh(actor: Actor, head: Playhead) -> None:
    if len(head.motion.takes) > 1:
        weigh(actor, head)


@routine
def aim(actor: Actor, head: Playhead) -> float:
    """Face the way that the speeds now point, and return the pace."""
    pace = read_dial(actor, head.motion.speed)
    if actor.speed < 0.0:
        pace = -pace
    if pace != 0.0 and actor.speed != 0.0:
        head.backward = pace < 0.0
    if head.fresh and not head.placed:
        head.time = head.duration if head.backward and not head.loop else 0.0
    return pace


@kernel
def aim_layers(actor: Actor) -> None:
    for layer in actor.layers:
        aim(actor, layer.current)


@inline
def is_cyclic(head: Playhead) -> bool:
    return head.loop and head.duration > TOLERANCE


@inline
def to_end(head: Playhead) -> float:
    """Clip seconds to the end ahead, or to a loop's next seam."""
    if not head.backward:
        return head.duration - head.time
    return head.time + head.duration if is_cyclic(head) and head.time <= TOLERANCE else head.time


@inline
def is_finished(head: Playhead) -> bool:
    return not is_cyclic(head) and not head.fresh and to_end(head) <= TOLERANCE


@inline
def played_after(head: Playhead, distance: float) -> float:
    """The passes played once it has gone `distance` clip seconds further."""
    if is_cyclic(head):
        return head.played + (distance + TOLERANCE) / head.duration
    left = to_end(head) - distance - TOLERANCE
    return 1.0 - left / head.duration if left > 0.0 else 1.0


@routine
def move(stage: Stage, actor: Actor, head: Playhead, seconds: float, halts: bool, leg: Leg) -> None:
    """Advance, and queue the events passed. One that `halts` stops on the end of its pass, short of the seam."""
    before, duration, cyclic = head.time, head.duration, is_cyclic(head)
    after = before + seconds * head.pace
    if halts:
        after = before - to_end(head) if head.backward else duration
    overruns = not cyclic and not -TOLERANCE <= after <= duration + TOLERANCE
    if not cyclic:
        after = clamp(after, 0.0, duration)
    is_heard = actor.layers[leg.layer].weight > 0.0
    if is_heard and len(head.motion.takes) and (len(head.motion.takes[head.lead].marks) or len(actor.marks)):
        _fire(stage, actor, head, after, seconds, halts, leg)
    head.fresh = False
    if overruns:
        head.pace = 0.0
    if halts:
        head.time = 0.0 if head.backward else duration
    elif cyclic and after != before and not -TOLERANCE <= after < duration - TOLERANCE:
        head.time = clamp(after - (after + TOLERANCE) // duration * duration, -TOLERANCE, duration)
    else:
        head.time = after
    if cyclic:
        head.played += abs(after - before) / duration


@routine
def _fire(stage: Stage, actor: Actor, head: Playhead, after: float, seconds: float, halts: bool, leg: Leg) -> None:
    take, before, duration = head.motion.takes[head.lead], head.time, head.duration
    last = 0.0  # the last pass that it reaches, counting the present one as 0
    if is_cyclic(head) and head.backward:
        last = (after + TOLERANCE if halts else after - TOLERANCE) // duration
    elif is_cyclic(head) and not halts:
        last = (after + TOLERANCE) // duration
    has_marks, lap = False, 0.0
    while abs(lap) <= abs(last) and not stage.overflowed:
        for marks in (take.marks, actor.marks):
            for index in range(len(marks)):
                mark = marks[len(marks) - 1 - index if head.backward else index]
                if mark.clip != 0 and mark.clip != take.frames.identity:
                    continue
                has_marks, at = True, (lap + mark.share) * duration
                if crosses(at, before, after) or (head.fresh and abs(at - before) <= TOLERANCE):
                    when = clamp((at - before) / head.pace, 0.0, seconds)
                    weight = clamp(leg.weight + leg.weight_rate * when, 0.0, 1.0)
                    if weight >= leg.least_weight:
                        notify(stage, actor, leg.layer, head.state, mark.event, leg.offset + when, weight)
                    else:
                        has_marks = False  # its weight only falls
        if not has_marks:
            break
        lap += -1.0 if head.backward else 1.0


@routine
def notify(stage: Stage, actor: Actor, layer: int, state: int, event: int, offset: float, weight: float) -> None:
    """Queue an event or, with a negative weight, a change of state."""
    if stage.notice_count == len(stage.notices):
        stage.overflowed = True
        return
    notice = stage.notices[stage.notice_count]
    stage.notice_count += 1
    notice.entity, notice.layer, notice.state, notice.event = actor.entity, layer, state, event
    notice.offset = offset / abs(actor.speed) if offset > 0.0 else 0.0
    notice.weight, notice.is_change = weight * actor.layers[layer].weight, weight < 0.0
