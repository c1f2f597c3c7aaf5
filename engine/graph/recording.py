"""Records the pose tasks of one layer: its states' active clips, and the fade between them.

A `time_offset` asks for the pose that many seconds from now, were everything to keep its velocity.
"""

from ..math.crossing import TOLERANCE
from ..math.geometry import clamp
from ..native.compiler import inline, routine
from ..pose.inertialization import decay
from ..pose.tasks import (
    record_blend,
    record_copy,
    record_inertialize,
    record_mean,
    record_sample,
    record_subtract,
    record_unwind,
)
from .active_clips import active_clips
from .animator_data import AnimatorData, frozen_pose, state_of
from .definitions import NONE
from .nodes.cutscene import cutscene_coverage
from .nodes.match import matcher_at, offset_weights
from .playback import time_to_end
from .state import FROM_OFFSET, FROM_STATE, NOT_FADING, LayerState, StatePlayback
from .workspace import Workspace


@routine
def _fade_out_weight(playback: StatePlayback, time_offset: float) -> float:
    left = time_to_end(playback) / abs(playback.speed) - time_offset
    return clamp(left / playback.fade_out, 0.0, 1.0)


@inline
def state_coverage(animator: AnimatorData, playback: StatePlayback, time_offset: float) -> float:
    """1 for a state with clips, and 0 for one without. A one-shot's end and a cutscene's clips lie between."""
    state = state_of(animator, playback)
    if playback.fade_out > 0.0:
        return _fade_out_weight(playback, time_offset)
    if len(state.cues):
        return cutscene_coverage(state.cues, animator.cutscene_time)
    return 0.0 if state.node == NONE else 1.0


@routine
def _source_coverage(animator: AnimatorData, layer: LayerState, time_offset: float) -> float:
    fade = layer.fade
    return state_coverage(animator, fade.previous, time_offset) if fade.source == FROM_STATE else fade.coverage


@routine
def layer_coverage(animator: AnimatorData, layer: LayerState, time_offset: float) -> float:
    """How much a layer hides of those below it, 0 to 1, before its weight and mask. A state with no clip hides none."""
    fade = layer.fade
    coverage = state_coverage(animator, layer.current, time_offset)
    t = (fade.time + time_offset) / fade.length
    if fade.source == NOT_FADING or t >= 1.0:
        return coverage
    old = _source_coverage(animator, layer, time_offset)
    if fade.source != FROM_OFFSET:
        return old + (coverage - old) * t
    offset, velocity = decay(t)
    return clamp(coverage + (old - coverage) * offset + fade.coverage_rate * fade.length * velocity, 0.0, 1.0)


@routine
def record_state(
    animator: AnimatorData, playback: StatePlayback, work: Workspace, buffer: int, time_offset: float
) -> None:
    """Most states play one clip on their own clock. Not walking their nodes saves a twentieth of a crossfade."""
    state = state_of(animator, playback)
    time = clamp(playback.time, 0.0, playback.duration)
    clip = animator.clips[playback.clip or state.first_clip]
    if state.has_one_clip and clip.baked.duration == playback.duration > TOLERANCE and not len(clip.reference):
        record_sample(work.tasks, buffer, clip.baked, time, time_offset * playback.rate, 1.0)
    else:
        _record_active_clips(animator, playback, work, buffer, time, time_offset)


@routine
def _record_active_clips(
    animator: AnimatorData, playback: StatePlayback, work: Workspace, buffer: int, time: float, time_offset: float
) -> None:
    """A state with no clip is at rest."""
    skeleton = animator.graph.skeleton
    clips = active_clips(animator, playback, work.walk, time, time)
    for index, active in enumerate(clips):
        time = active.time
        if active.loops and not 0.0 <= time <= active.duration + TOLERANCE:
            time %= active.duration
        record_sample(work.tasks, buffer + index, active.clip.baked, time, time_offset * active.rate, active.weight)
        if len(active.clip.reference):
            record_subtract(work.tasks, buffer + index, active.clip.reference)
    if len(clips) > 2:
        record_mean(work.tasks, buffer, len(clips))
    elif len(clips) == 2:
        record_blend(work.tasks, buffer, clips[1].weight, skeleton.full_mask, False)
    elif not len(clips):
        record_copy(work.tasks, buffer, skeleton.rest)
    match = state_of(animator, playback).match
    if match:
        matcher = matcher_at(animator.state, match.state_offset)
        if matcher.poses == 2:
            weight, seconds = offset_weights(matcher, time_offset)
            _record_offset(animator, work, buffer, match.slot, weight, seconds, False)


@routine
def _record_offset(
    animator: AnimatorData, work: Workspace, buffer: int, slot: int, weight: float, seconds: float, is_additive: bool
) -> None:
    record_copy(work.tasks, buffer + 1, frozen_pose(animator, slot, 1))
    record_inertialize(work.tasks, buffer, frozen_pose(animator, slot, 0), weight, seconds, is_additive)


@inline
def fades_coverage_only(animator: AnimatorData, layer: LayerState) -> bool:
    """Whether a layer crossfades to or from nothing, so that the fade is its blend over the layers below."""
    if layer.fade.source == NOT_FADING:
        return layer.current.fade_out > 0.0
    is_crossfade = layer.fade.source != FROM_OFFSET
    return is_crossfade and _source_coverage(animator, layer, 0.0) * state_coverage(animator, layer.current, 0.0) == 0.0


@routine
def record_layer(animator: AnimatorData, index: int, work: Workspace, buffer: int, time_offset: float) -> None:
    layer = animator.layers[index]
    fade = layer.fade
    t = (fade.time + time_offset) / fade.length
    coverage = state_coverage(animator, layer.current, 0.0)
    has_pose = coverage > 0.0
    old_coverage = _source_coverage(animator, layer, 0.0)
    if fade.source == FROM_OFFSET or old_coverage == 0.0:
        record_state(animator, layer.current, work, buffer, time_offset)
        if fade.source == FROM_OFFSET:
            offset, velocity = decay(t)
            offset = offset if has_pose else 1.0  # with no pose to arrive at, only the coverage fades
            is_additive = animator.graph.layers[index].additive
            _record_offset(animator, work, buffer, index, offset, velocity * fade.length, is_additive)
        return
    if fade.source == FROM_STATE:
        record_state(animator, fade.previous, work, buffer, time_offset)
    else:
        record_copy(work.tasks, buffer, frozen_pose(animator, index, 0))
    if has_pose:
        record_state(animator, layer.current, work, buffer + 1, time_offset)
        weight = coverage * t / (coverage * t + old_coverage * (1.0 - t))
        mask = animator.graph.skeleton.full_mask
        record_unwind(work.tasks, buffer, weight, mask, fade.winding, frozen_pose(animator, index, 1))
        record_blend(work.tasks, buffer, weight, mask, False)
