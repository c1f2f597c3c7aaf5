"""Which clips a state plays, when and how heavily. Events, root motion and pose tasks are each a loop over them."""

from ..native.compiler import dispatcher, inline, routine
from ..native.structs import Span
from .animator_data import AnimatorData, state_of
from .definitions import NONE
from .gait_sync import retime
from .nodes import blend_space, clip, cutscene, match, slot  # noqa: F401 (importing a kind of node registers it)
from .state import StatePlayback
from .walk import VISITORS, ActiveClip, Walk

_visit = dispatcher(VISITORS)


@routine
def walk_state(animator: AnimatorData, playback: StatePlayback, walk: Walk) -> Span[ActiveClip]:
    """The rows last until the next walk."""
    walk.playback = playback
    walk.clip_count = 0
    index = state_of(animator, playback).node
    weight = 1.0
    while index != NONE:
        node = animator.graph.nodes[index]
        _visit(node.kind, node.definition, animator, walk, weight)
        if not walk.depth:
            break
        walk.depth -= 1
        index = walk.stack[walk.depth].node
        weight = walk.stack[walk.depth].weight
    return walk.clips.part(0, walk.clip_count)


@routine
def active_clips(
    animator: AnimatorData, playback: StatePlayback, walk: Walk, previous_time: float, time: float
) -> Span[ActiveClip]:
    """Between two times on a state's clock."""
    walk.previous_time = previous_time
    walk.time = time
    clips = walk_state(animator, playback, walk)
    if state_of(animator, playback).is_retimed:
        retime(clips, playback, previous_time, time)
    return clips


@inline
def heaviest(clips: Span[ActiveClip]) -> ActiveClip:
    """Of one or more; the first of equals."""
    found = clips[0]
    for active in clips:
        if active.weight > found.weight:
            found = active
    return found
