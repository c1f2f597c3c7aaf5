"""Root motion: how far the active clips move the character. Each clip's step is mixed in its own frame."""

import numpy as np

from ..math.geometry import Vec3, about, add, clamp, compose, map_vector, multiply, normalize
from ..math.root_step import RootStep, compose_steps, mix_steps, no_step, repeat_step, step_between
from ..native.compiler import inline, routine
from ..native.structs import Span
from ..pose.inertialization import decay
from ..pose.sampling import BakedClip, find_key, key_fraction
from ..transform import TransformData
from .active_clips import active_clips
from .animator_data import AnimatorData, state_of
from .nodes.match import matcher_at, steered_step
from .playback import time_after
from .recording import layer_coverage, state_coverage
from .state import FROM_OFFSET, FROM_STATE, NOT_FADING, LayerState, StatePlayback
from .walk import ActiveClip, Walk

_SUBSTEP = 1 / 120  # seconds for which changing weights are taken as constant
_MAX_SUBSTEPS = 4096
_STEPS_A_PASS = 64  # of a blend that turns


@routine
def _root_at(clip: BakedClip, time: float) -> RootStep:
    key = find_key(clip.path_times, time)
    t = key_fraction(clip.path_times, key, time, 0.0)
    path = clip.path.part(4 * key, 8)
    before = RootStep(path[0], path[1], path[2], path[3])
    after = RootStep(path[4], path[5], path[6], path[7])
    return mix_steps(before, 1.0 - t, after, t)


@routine
def _mix_clips(clips: Span[ActiveClip]) -> RootStep:
    total = no_step()
    for active in clips:
        clip = active.clip.baked
        if len(clip.path) and clip.duration > 0.0:
            first = np.floor(active.previous_time / clip.duration) if active.loops else 0.0
            last = np.floor(active.time / clip.duration) if active.loops else 0.0
            end = _root_at(clip, active.time - last * clip.duration)
            if last != first:
                end = compose_steps(repeat_step(_root_at(clip, clip.duration), last - first), end)
            step = step_between(_root_at(clip, active.previous_time - first * clip.duration), end)
            total = mix_steps(total, 1.0, step, active.weight)
    return total


@routine
def _mix_between(animator: AnimatorData, playback: StatePlayback, walk: Walk, before: float, after: float) -> RootStep:
    return _mix_clips(active_clips(animator, playback, walk, before, after))


@routine
def _turning_blend_step(
    animator: AnimatorData, playback: StatePlayback, walk: Walk, before: float, after: float
) -> RootStep:
    """Mixing turns is exact only for short steps. These lie on a fixed grid, so the tick's length changes nothing."""
    size = playback.duration / _STEPS_A_PASS
    start, end = min(before, after), max(before, after)
    first, last = np.floor(start / size), np.floor(end / size)
    passes = (last - first) // _STEPS_A_PASS
    remainder = (last - first) % _STEPS_A_PASS
    steps = part_of_pass = no_step()
    for index in range(_STEPS_A_PASS if passes else int(remainder)):
        time = (first + index) * size
        steps = compose_steps(steps, _mix_between(animator, playback, walk, time, time + size))
        if index < remainder:
            part_of_pass = steps
    reached = compose_steps(repeat_step(steps, passes), part_of_pass)
    reached = compose_steps(reached, _mix_between(animator, playback, walk, last * size, end))
    started = _mix_between(animator, playback, walk, first * size, start)
    return step_between(started, reached) if after >= before else step_between(reached, started)


@routine
def state_step(animator: AnimatorData, playback: StatePlayback, walk: Walk, start: float, end: float) -> RootStep:
    """Between two moments, in seconds from now."""
    before, after = time_after(playback, start), time_after(playback, end)
    if before == after:
        return no_step()
    clips = active_clips(animator, playback, walk, before, after)
    for active in clips:
        if active.clip.baked.path_turns and len(clips) > 1:
            return _turning_blend_step(animator, playback, walk, before, after)
    step = _mix_clips(clips)
    match = state_of(animator, playback).match
    if match:
        return steered_step(matcher_at(animator.state, match.state_offset), step, after - before, start, end)
    return step


@routine
def _covering_step(animator: AnimatorData, playback: StatePlayback, walk: Walk, start: float, end: float) -> RootStep:
    step = state_step(animator, playback, walk, start, end)
    return mix_steps(step, state_coverage(animator, playback, (start + end) / 2), step, 0.0)


@routine
def layer_step(animator: AnimatorData, layer: LayerState, walk: Walk, start: float, end: float) -> RootStep:
    """Over a short time, in seconds from now. A frozen pose keeps its velocity, and fades like any other."""
    fade = layer.fade
    step = _covering_step(animator, layer.current, walk, start, end)
    t = (fade.time + (start + end) / 2) / fade.length
    if fade.source == NOT_FADING or t >= 1.0:
        return step
    if fade.source == FROM_STATE:
        old = _covering_step(animator, fade.previous, walk, start, end)
    else:
        old = mix_steps(fade.root_velocity, end - start, step, 0.0)
    old_weight = decay(t)[0] if fade.source == FROM_OFFSET else 1.0 - t
    return mix_steps(old, old_weight, step, 1.0 - old_weight)


@inline
def _root_weight(animator: AnimatorData, index: int) -> float:
    return animator.layers[index].weight * animator.graph.layers[index].root_weight


@routine
def _layers_step(animator: AnimatorData, walk: Walk, start: float, end: float) -> RootStep:
    total = no_step()
    for index, layer in enumerate(animator.layers):
        weight = _root_weight(animator, index)
        if weight > 0.0:
            coverage = layer_coverage(animator, layer, (start + end) / 2)
            total = mix_steps(total, 1.0 - weight * coverage, layer_step(animator, layer, walk, start, end), weight)
    return total


@routine
def root_step(animator: AnimatorData, walk: Walk, seconds: float) -> RootStep:
    """Over the next `seconds`, in which no transition is taken. Fades and layers are mixed in substeps."""
    total = no_step()
    start = 0.0
    while start < seconds:
        end = seconds
        is_mixed = False
        for index, layer in enumerate(animator.layers):
            if _root_weight(animator, index) > 0.0:
                fade_end = layer.fade.length - layer.fade.time
                if fade_end > start:
                    end = min(end, fade_end)
                is_mixed |= fade_end > start or (index > 0 and layer_coverage(animator, layer, start) > 0.0)
        count = int(clamp((end - start) / _SUBSTEP + 0.999, 1.0, _MAX_SUBSTEPS)) if is_mixed else 1
        size = (end - start) / count
        for index in range(count):
            total = compose_steps(total, _layers_step(animator, walk, start + index * size, start + (index + 1) * size))
        start = end
    return total


@routine
def apply_root_step(transform: TransformData, step: RootStep) -> None:
    """The step is in model space, so it follows the entity's own rotation and scale."""
    local = compose(transform.position, transform.rotation, transform.scale)
    transform.position = add(transform.position, map_vector(local, Vec3(step.x, step.y, step.z)))
    if step.yaw != 0.0:
        yaw = -step.yaw if transform.scale.x * transform.scale.z < 0.0 else step.yaw
        transform.rotation = normalize(multiply(transform.rotation, about(Vec3(0.0, 1.0, 0.0), yaw)))
