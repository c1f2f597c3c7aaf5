"""Keeps a fade going the same way round when a joint's two rotations pass 180 degrees apart.

Slerp takes the short way, which changes sides there. So for a joint that comes near, the rotation vector from one pose
to the other is remembered from tick to tick, and may grow past 180 degrees.
"""

import math
from typing import Annotated, Any

import numpy as np

from ..math.geometry import Vec3, about, add, conjugate, dot, length, multiply, quat_dot, scaled
from ..native.compiler import inline, routine
from ..native.memory import prefetch
from ..native.state import UNHASHED, SavedAs, State, state
from ..native.structs import Float32, Span
from ..native.vectors import WIDTH, Lanes, absolute, copysign, if_above, lanes_above, load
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
    store_vectors,
    write_rotation,
)

_NEAR = math.radians(140)
_NEAR_COSINE = math.cos(_NEAR / 2)
_LAST_BIT = 62  # stands for all further blocks too
EVERY_BLOCK = -1


@state
class Winding(State):
    # A bit for each block in which the layer's second frozen pose holds such vectors, in place of translations.
    is_tracked: Annotated[int, SavedAs("winding", Any), UNHASHED]


@inline
def _bit_of(block: int) -> int:
    return 1 << min(block, _LAST_BIT)


@inline
def prefetch_tracked(winding: Winding, vectors: Pose) -> None:
    for block in range(len(vectors) // BLOCK if winding.is_tracked else 0):
        at = block * BLOCK if winding.is_tracked & _bit_of(block) else 0  # a branch would be hard to predict
        prefetch(vectors, at)
        prefetch(vectors, at + 2 * WIDTH)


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
    blocks = winding.is_tracked
    for block in range(skeleton.blocks if remembers else 0):
        at = block * BLOCK + ROTATION
        cosine = absolute(quat_dot(load_rotations(start, at), load_rotations(end, at)))
        blocks |= _bit_of(block) * (lanes_above(_NEAR_COSINE, cosine) != 0)
    if blocks and not winding.is_tracked:
        copy(skeleton.zero_difference, vectors)
    tracked = 0
    for block in range(skeleton.blocks if blocks else 0):
        if blocks & _bit_of(block):
            tracked |= _bit_of(block) * _unwind_block(block, start, end, t, mask, vectors, remembers)
    if remembers:
        winding.is_tracked = tracked


@inline
def _unwind_block(
    block: int, start: Pose, end: Pose, t: float, mask: Span[Float32], vectors: Pose, remembers: bool
) -> bool:
    """Returns whether any of its joints is still to be tracked."""
    at = block * BLOCK
    last = load_vectors(vectors, at)
    change = multiply(conjugate(load_rotations(start, at + ROTATION)), load_rotations(end, at + ROTATION))
    axis = scaled(Vec3(change.x, change.y, change.z), copysign(1.0, change.w))  # of the short way
    # 1 for a joint that went the long way, or whose short way has changed sides, and else 0. Few are.
    doubt = if_above(dot(last, last), math.pi**2, 1.0, if_above(0.0, dot(last, axis), 1.0, 0.0))
    short = _short_way(axis, absolute(change.w), load(mask, block * WIDTH))
    kept = add(scaled(last, doubt), scaled(short, 1.0 - doubt))
    if remembers:
        store_vectors(vectors, at, kept)
    doubtful = lanes_above(doubt, 0.0)
    for lane in range(WIDTH if doubtful else 0):
        if doubtful >> lane & 1:
            _unwind_joint(block * WIDTH + lane, start, end, t, vectors, remembers)
    return lanes_above(dot(kept, kept), 0.0) != 0


@inline
def _short_way(axis: Vec3, cosine: Lanes, mask: Lanes) -> Vec3:
    """The rotation vectors of the joints that are near a half turn and blend in full, within 0.5 degrees. Else 0."""
    angle_over_sine = math.pi + cosine * (1.2 * cosine - 2.0)
    return scaled(axis, if_above(_NEAR_COSINE, cosine, if_above(1.0, mask, 0.0, angle_over_sine), 0.0))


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
