"""Arithmetic on whole poses. The output may be one of the inputs."""

from ..math.geometry import Quat, conjugate, lerp, multiply, quat_dot, quat_scaled, quat_sum
from ..native.compiler import inline, routine
from ..native.structs import Float32, Span
from ..native.vectors import WIDTH, absolute, copysign, if_above, load, sqrt, store
from .layout import (
    BLOCK,
    ROTATION,
    SCALE,
    TRANSLATION,
    Pose,
    SkeletonData,
    load_rotations,
    load_vectors,
    store_rotations,
    store_vectors,
)


@inline
def normalize_lanes(q: Quat) -> Quat:
    """`normalize` for a vector of rotations, which cannot branch. Zero stays zero."""
    return quat_scaled(q, 1.0 / sqrt(quat_dot(q, q) + 1e-30))


@inline
def fast_slerp(a: Quat, b: Quat, t: float) -> Quat:
    """Slerp without trigonometry: nlerp, with `t` corrected by a series in 1 - cos of the angle.

    It is within 0.0005 degrees for rotations up to 90 degrees apart, and within 0.1 degrees for any two.
    """
    cosine = quat_dot(a, b)
    side = copysign(1.0, cosine)
    gap = 1.0 - cosine * side
    s = 2.0 * t - 1.0
    s2 = s * s
    bend = s * (s2 - 1.0)
    first = bend * (1 / 12)
    second = bend * (s2 + 1.0) * (1 / 60)
    third = bend * ((17.0 * s2 + 31.0) * s2 + 24.0) * (1 / 5040)
    tail = third * 0.46  # stands in for all the later terms
    t = t + gap * (first + gap * (second + gap * (third + gap * tail)))
    return normalize_lanes(quat_sum(a, 1.0 - t, b, t * side))


@inline
def slerp_series(t: float) -> tuple[float, ...]:
    """sin(t * angle) / sin(angle), as a series in 1 - cos(angle). The last term stands in for all later ones."""
    square = t * t
    first = t * (1.0 - square) * (1 / 3)
    second = first * (4.0 - square) * (1 / 10)
    third = second * (9.0 - square) * (1 / 21)
    fourth = third * (16.0 - square) * (1 / 36)
    return t, first, second, third, fourth, fourth * (25.0 - square) * (1.145 / 55)


@inline
def _sum_series(terms: tuple[float, ...], x: float) -> float:
    return terms[0] + x * (terms[1] + x * (terms[2] + x * (terms[3] + x * (terms[4] + x * terms[5]))))


@inline
def slerp_keys(a: Quat, b: Quat, from_terms: tuple[float, ...], to_terms: tuple[float, ...]) -> Quat:
    """Slerp with no square root, for unit keys of one sign at most 90 degrees apart, from each one's `slerp_series`."""
    gap = 1.0 - quat_dot(a, b)
    return quat_sum(a, _sum_series(from_terms, gap), b, _sum_series(to_terms, gap))


@routine
def copy(source: Pose, out: Pose) -> None:
    for at in range(0, len(source), WIDTH):
        store(out, at, load(source, at))


@routine
def blend(skeleton: SkeletonData, start: Pose, end: Pose, t: float, mask: Span[Float32], out: Pose) -> None:
    """Interpolate from one pose to another by `t` times the mask."""
    blocks = skeleton.blocks
    for block in range(blocks):
        at = block * BLOCK
        weight = load(mask, block * WIDTH) * t
        for offset in (at + TRANSLATION, at + SCALE):
            store_vectors(out, offset, lerp(load_vectors(start, offset), load_vectors(end, offset), weight))
    for block in range(blocks):  # in a loop of their own, the long chains of several blocks overlap
        offset = block * BLOCK + ROTATION
        weight = load(mask, block * WIDTH) * t
        store_rotations(out, offset, fast_slerp(load_rotations(start, offset), load_rotations(end, offset), weight))
    for offset in range(blocks * BLOCK, len(skeleton.rest), WIDTH):
        weight = load(mask, offset - blocks * (BLOCK - WIDTH)) * t
        store(out, offset, load(start, offset) + (load(end, offset) - load(start, offset)) * weight)


@routine
def subtract_pose(skeleton: SkeletonData, pose: Pose, reference: Pose, side: Pose, scale_is_ratio: bool) -> None:
    """Turn `pose` into what must be added to `reference` to give it, with rotations signed like those of `side`.

    A ratio is kept less 1, so that 0 is no change in either case.
    """
    for at in range(0, skeleton.blocks * BLOCK, BLOCK):
        for offset in range(at + TRANSLATION, at + ROTATION, WIDTH):
            store(pose, offset, load(pose, offset) - load(reference, offset))
        offset = at + ROTATION
        change = multiply(conjugate(load_rotations(reference, offset)), load_rotations(pose, offset))
        sign = copysign(1.0, quat_dot(change, load_rotations(side, offset)))
        store_rotations(pose, offset, quat_scaled(change, sign))
        for offset in range(at + SCALE, at + BLOCK, WIDTH):
            base = load(reference, offset)
            growth = load(pose, offset) - base
            store(pose, offset, if_above(absolute(base), 1e-12, growth / base, 0.0) if scale_is_ratio else growth)
    for offset in range(skeleton.blocks * BLOCK, len(skeleton.rest), WIDTH):
        store(pose, offset, load(pose, offset) - load(reference, offset))


@routine
def add_pose(
    skeleton: SkeletonData, pose: Pose, difference: Pose, t: float, mask: Span[Float32], scale_is_ratio: bool
) -> None:
    """Add a difference to `pose`, weighted by `t` times the mask."""
    blocks = skeleton.blocks
    for block in range(blocks):
        at = block * BLOCK
        weight = load(mask, block * WIDTH) * t
        for offset in range(at + TRANSLATION, at + ROTATION, WIDTH):
            store(pose, offset, load(pose, offset) + load(difference, offset) * weight)
        offset = at + ROTATION
        identity = load_rotations(skeleton.zero_difference, offset)
        change = fast_slerp(identity, load_rotations(difference, offset), weight)
        store_rotations(pose, offset, multiply(load_rotations(pose, offset), change))
        for offset in range(at + SCALE, at + BLOCK, WIDTH):
            base = load(pose, offset)
            growth = load(difference, offset) * weight
            store(pose, offset, base + (growth * base if scale_is_ratio else growth))
    for offset in range(blocks * BLOCK, len(skeleton.rest), WIDTH):
        weight = load(mask, offset - blocks * (BLOCK - WIDTH)) * t
        store(pose, offset, load(pose, offset) + load(difference, offset) * weight)


@routine
def weighted_sum(a: Pose, a_weight: float, b: Pose, b_weight: float, out: Pose) -> None:
    """Float by float, over the length of `a`."""
    for at in range(0, len(a), WIDTH):
        store(out, at, load(a, at) * a_weight + load(b, at) * b_weight)
