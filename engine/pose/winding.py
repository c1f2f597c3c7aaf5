"""Keeps a fade going the same way round when a joint's two rotations pass 180 degrees apart.

Slerp takes the short way, which changes sides there. So for a joint that comes near, the rotation vector from one pose
to the other is remembered from tick to tick, and may grow past 180 degrees.
"""

import math
from typing import Annotated, Any

import numpy as np

from ..math.geometry import Vec3, about, conjugate, dot, length, multiply, quat_dot, scaled
from ..native.compiler import inline, routine
from ..native.state import UNHASHED, SavedAs, State, state
from ..native.structs import Float32, Span
from ..native.vectors import WIDTH, absolute, if_above, lanes_above, splat
from .blending import copy
from .layout import (
    BLOCK,
    ROTATION,
    Pose,
    SkeletonData,
    joint_offset,
    load_rotations,
    load_vectors,
    read_rotation,
    write_rotation,
)

_NEAR = math.radians(140)
_NEAR_COSINE = math.cos(_NEAR / 2)


@state
class Winding(State):
    # Whether the layer's second frozen pose holds such vectors, in place of translations. Like any pose it is float32.
    is_tracked: Annotated[int, SavedAs("winding", Any), UNHASHED]


@inline
def _is_any_near(skeleton: SkeletonData, start: Pose, end: Pose) -> bool:
    least = splat(1.0)
    for at in range(ROTATION, skeleton.blocks * BLOCK, BLOCK):
        cosine = absolute(quat_dot(load_rotations(start, at), load_rotations(end, at)))
        least = if_above(least, cosine, cosine, least)
    return lanes_above(_NEAR_COSINE, least) != 0


@routine
def unwind(
    skeleton: SkeletonData,
    start: Pose,
    end: Pose,
    t: float,
    mask: Span[Float32],
    winding: Winding,
    vectors: Pose,
    remembers: bool,
) -> None:
    """Before a blend: give a joint that must go the long way its blended rotation in both poses."""
    if not winding.is_tracked and not _is_any_near(skeleton, start, end):
        return
    for block in range(skeleton.blocks):
        at = block * BLOCK
        cosine = quat_dot(load_rotations(start, at + ROTATION), load_rotations(end, at + ROTATION))
        near = lanes_above(_NEAR_COSINE, absolute(cosine))
        if winding.is_tracked:
            last = load_vectors(vectors, at)
            near |= lanes_above(dot(last, last), 0.0)
        elif near and remembers:
            copy(skeleton.zero_difference, vectors)
            winding.is_tracked = 1
        for joint in range(block * WIDTH, (block + 1) * WIDTH if near and winding.is_tracked else 0):
            if near >> joint % WIDTH & 1 and mask[joint] == 1.0:
                _unwind_joint(joint, start, end, t, vectors, remembers)


@routine
def _unwind_joint(joint: int, start: Pose, end: Pose, t: float, vectors: Pose, remembers: bool) -> None:
    at = joint_offset(joint)
    last = Vec3(vectors[at] * 1.0, vectors[at + WIDTH] * 1.0, vectors[at + 2 * WIDTH] * 1.0)
    first = read_rotation(start, joint)
    change = multiply(conjugate(first), read_rotation(end, joint))
    axis = Vec3(change.x, change.y, change.z)
    sine = length(axis)
    axis = scaled(axis, 1.0 / sine) if sine > 1e-6 else scaled(last, 1.0 / (length(last) + 1e-30))
    angle = 2.0 * math.atan2(sine, change.w)
    angle += math.tau * np.floor((dot(last, axis) - angle) / math.tau + 0.5)  # the turn nearest to the last one
    if abs(angle) > math.pi:
        blended = multiply(first, about(axis, angle * t))
        write_rotation(start, joint, blended)
        write_rotation(end, joint, blended)
    if remembers:
        vectors[at], vectors[at + WIDTH], vectors[at + 2 * WIDTH] = scaled(axis, angle if abs(angle) > _NEAR else 0.0)
