"""Root motion: how far a layer's playheads carry the character."""

import math

import numpy as np

from ..math.geometry import Vec3, about, add, clamp, compose, map_vector, multiply, normalize
from ..native.compiler import inline, routine
from ..pose.frames import find_key, share_at
from ..transform import TransformData
from .actor import FROM_OFFSET, FROM_STATE, SETTLED, Ground, LayerState, Playhead
from .layer_pose import decay
from .playhead import is_cyclic

_FADE_STEP, _MOST_FADE_STEPS = 1 / 120, 256  # a fade's weight is taken as constant for this many seconds


@inline
def mix(a: Ground, a_weight: float, b: Ground, b_weight: float) -> Ground:
    return Ground(a.x * a_weight + b.x * b_weight, a.z * a_weight + b.z * b_weight, a.yaw * a_weight + b.yaw * b_weight)


@routine
def then(a: Ground, b: Ground) -> Ground:
    """One move followed by another, made from where the first ends."""
    sine, cosine = (0.0, 1.0) if a.yaw == 0.0 else (math.sin(a.yaw), math.cos(a.yaw))
    return Ground(a.x + cosine * b.x + sine * b.z, a.z + cosine * b.z - sine * b.x, a.yaw + b.yaw)


@inline
def _undo(a: Ground) -> Ground:
    return then(Ground(0.0, 0.0, -a.yaw), Ground(-a.x, -a.z, 0.0))


@routine
def _repeated(step: Ground, times: float) -> Ground:
    total = Ground(0.0, 0.0, 0.0)
    if times < 0.0:
        step, times = _undo(step), -times
    while 1.0 <= times < math.inf:
        if times % 2.0:
            total = then(total, step)
        step, times = then(step, step), times // 2.0
    return total


@routine
def _frame_at(head: Playhead, phase: float) -> Ground:
    """The ground frame of the blended clips. Blending frames, not steps, keeps turns free of the step size."""
    total = Ground(0.0, 0.0, 0.0)
    for term in (head.first, head.second, head.third):
        frames = head.motion.takes[term.take].frames
        if term.weight > 0.0 and len(frames.path):
            time = phase * frames.duration
            key = find_key(frames.path_times, time)
            share, path = share_at(frames.path_times, key, time, 0.0), frames.path.part(3 * key, 6)
            frame = mix(Ground(path[0], path[1], path[2]), 1.0 - share, Ground(path[3], path[4], path[5]), share)
            total = mix(total, 1.0, frame, term.weight)
    return total


@routine
def _state_travel(head: Playhead, start: float, end: float) -> Ground:
    """Between two moments, in seconds from now."""
    if not head.duration > 0.0:
        return Ground(0.0, 0.0, 0.0)
    before, after = (head.time + start * head.pace) / head.duration, (head.time + end * head.pace) / head.duration
    first, last = (np.floor(before), np.floor(after)) if is_cyclic(head) else (0.0, 0.0)
    travel = _undo(_frame_at(head, clamp(before - first, 0.0, 1.0)))
    if last != first:
        travel = then(travel, _repeated(_frame_at(head, 1.0), last - first))
    return then(travel, _frame_at(head, clamp(after - last, 0.0, 1.0)))


@routine
def layer_travel(layer: LayerState, seconds: float) -> Ground:
    """Over the next `seconds`. A held pose keeps the velocity that it had, and fades like any other."""
    total, fading = Ground(0.0, 0.0, 0.0), 0.0
    if layer.fade != SETTLED:
        fading = min(seconds, layer.fade_length - layer.fade_time)
        steps = int(clamp(fading / _FADE_STEP + 0.999, 1.0, _MOST_FADE_STEPS))
        for step in range(steps):
            start, end = fading * step / steps, fading * (step + 1) / steps
            share = (layer.fade_time + (start + end) / 2) / layer.fade_length
            old_weight = decay(share)[0] if layer.fade == FROM_OFFSET else 1.0 - share
            if layer.fade == FROM_STATE:
                old = _state_travel(layer.previous, start, end)
            else:
                old = mix(layer.drift, end - start, total, 0.0)
            total = then(total, mix(old, old_weight, _state_travel(layer.current, start, end), 1.0 - old_weight))
    return then(total, _state_travel(layer.current, fading, seconds)) if seconds > fading else total


@routine
def carry(transform: TransformData, travel: Ground) -> None:
    """Apply a move made in model space, so that it follows the entity's own rotation and scale."""
    local = compose(transform.position, transform.rotation, transform.scale)
    transform.position = add(transform.position, map_vector(local, Vec3(travel.x, 0.0, travel.z)))
    if travel.yaw != 0.0:
        yaw = -travel.yaw if transform.scale.x * transform.scale.z < 0.0 else travel.yaw
        transform.rotation = normalize(multiply(transform.rotation, about(Vec3(0.0, 1.0, 0.0), yaw)))
