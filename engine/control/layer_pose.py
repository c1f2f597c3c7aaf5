"""What a layer shows: its playheads, sampled and faded.

A layer yields a pose and a cover, the share of the layers below that it hides. A state with no clip has a cover of 0.
"""

from ..math.geometry import clamp
from ..native.compiler import inline, routine
from ..pose.blending import add_difference, blend, copy, take_difference, weighted_sum
from ..pose.frames import sample
from ..pose.layout import Layout, Pose, Workspace
from .actor import FROM_HELD, FROM_OFFSET, SETTLED, Actor, LayerState, Playhead


@inline
def cover_of(head: Playhead) -> float:
    return 1.0 if len(head.motion.takes) else 0.0


@inline
def held_pose(actor: Actor, layer: int, which: int) -> Pose:
    """The pose or offset (0), or the offset's velocity (1)."""
    size = len(actor.layout.rest)
    return (actor.held_velocity if which else actor.held).part(layer * size, size)


@inline
def decay(share: float) -> tuple[float, float]:
    """What is left of an offset, and of its velocity for each second of the fade: a cubic that ends at rest."""
    left = (1.0 - share) * (1.0 - share)
    return left * (1.0 + 2.0 * share), left * share


@routine
def layer_cover(layer: LayerState, nudge: float) -> float:
    cover = cover_of(layer.current)
    if layer.fade == SETTLED:
        return cover
    share = (layer.fade_time + nudge) / layer.fade_length
    if layer.fade == FROM_OFFSET:
        offset, velocity = decay(share)
        change = (layer.held_cover - cover) * offset + layer.held_cover_rate * layer.fade_length * velocity
        return clamp(cover + change, 0.0, 1.0)
    old = layer.held_cover if layer.fade == FROM_HELD else cover_of(layer.previous)
    return old + (cover - old) * share


@routine
def state_pose(layout: Layout, head: Playhead, nudge: float, work: Workspace, out: Pose) -> None:
    """The pose `nudge` seconds from now, were the state to keep its velocity. A state with no clip is at rest."""
    if not len(head.motion.takes):
        copy(layout.rest, out)
        return
    total = 0.0
    for term in (head.first, head.second, head.third):
        if term.weight > 0.0:
            take, into = head.motion.takes[term.take], work.term if total > 0.0 else out
            frames = take.frames
            stretch = frames.duration / head.duration if head.duration > 0.0 else 0.0
            sample(layout, frames, clamp(head.time, 0.0, head.duration) * stretch, nudge * head.pace * stretch, into)
            if len(take.reference):
                take_difference(layout, into, take.reference, layout.identity)
            if total > 0.0:
                blend(layout, out, into, term.weight / (total + term.weight), layout.everywhere, out)
            total += term.weight


@routine
def layer_pose(actor: Actor, index: int, nudge: float, work: Workspace, out: Pose) -> None:
    layout, layer = actor.layout, actor.layers[index]
    state_pose(layout, layer.current, nudge, work, out)
    if layer.fade == SETTLED:
        return
    share, cover = (layer.fade_time + nudge) / layer.fade_length, cover_of(layer.current)
    if layer.fade == FROM_OFFSET:
        offset, velocity = decay(share)
        offset = offset if cover else 1.0  # with no pose to arrive at, only the cover fades
        weighted_sum(layout.identity, 1.0 - offset, held_pose(actor, index, 0), offset, work.previous)
        weighted_sum(held_pose(actor, index, 1), velocity * layer.fade_length, work.previous, 1.0, work.previous)
        add_difference(layout, out, work.previous, 1.0, layout.everywhere)
        return
    if layer.fade == FROM_HELD:
        old, old_cover = held_pose(actor, index, 0), layer.held_cover
    else:
        old, old_cover = work.previous, cover_of(layer.previous)
        state_pose(layout, layer.previous, nudge, work, old)
    if old_cover > 0.0:
        blend(layout, old, out, share / (share + old_cover * (1.0 - share)) if cover else 0.0, layout.everywhere, out)
