"""Arithmetic on whole poses. The output may be one of the inputs."""

from ..math.geometry import Quat, Vec3, add, multiply, scaled, subtract
from ..native.compiler import inline, routine
from ..native.structs import Float32, Span
from ..native.vectors import WIDTH, copysign, load, sqrt, store
from .layout import (
    BLOCK,
    ROTATION,
    SCALE,
    TRANSLATION,
    Layout,
    Pose,
    load_rotations,
    load_vectors,
    store_rotations,
    store_vectors,
)


@inline
def slide(a: Vec3, b: Vec3, share: float) -> Vec3:
    return add(a, scaled(subtract(b, a), share))


@inline
def _dot(a: Quat, b: Quat) -> float:
    return (a.x * b.x + a.y * b.y) + (a.z * b.z + a.w * b.w)


@inline
def _times(q: Quat, factor: float) -> Quat:
    return Quat(q.x * factor, q.y * factor, q.z * factor, q.w * factor)


@inline
def _weighted(a: Quat, keep: float, b: Quat, take: float) -> Quat:
    return Quat(a.x * keep + b.x * take, a.y * keep + b.y * take, a.z * keep + b.z * take, a.w * keep + b.w * take)


@inline
def turn(a: Quat, b: Quat, share: float) -> Quat:
    """Slerp without trigonometry: nlerp, with the share corrected by a series in 1 - cos of the angle.

    It is within 0.0005 degrees for rotations up to 90 degrees apart, and within 0.1 degrees for any two.
    """
    cosine = _dot(a, b)
    side = copysign(1.0, cosine)
    gap = 1.0 - cosine * side
    s = 2.0 * share - 1.0
    s2 = s * s
    bend = s * (s2 - 1.0)
    first, second = bend * (1 / 12), bend * (s2 + 1.0) * (1 / 60)
    third = bend * ((17.0 * s2 + 31.0) * s2 + 24.0) * (1 / 5040)
    tail = third * 0.46  # stands in for all the later terms
    share = share + gap * (first + gap * (second + gap * (third + gap * tail)))
    q = _weighted(a, 1.0 - share, b, share * side)
    return _times(q, 1.0 / sqrt(_dot(q, q) + 1e-30))


@inline
def slerp_series(share: float) -> tuple[float, ...]:
    """sin(share * angle) / sin(angle), as a series in 1 - cos(angle). The last term stands in for all later ones."""
    square = share * share
    first = share * (1.0 - square) * (1 / 3)
    second = first * (4.0 - square) * (1 / 10)
    third = second * (9.0 - square) * (1 / 21)
    fourth = third * (16.0 - square) * (1 / 36)
    return share, first, second, third, fourth, fourth * (25.0 - square) * (1.145 / 55)


@inline
def _sum_series(terms: tuple[float, ...], x: float) -> float:
    return terms[0] + x * (terms[1] + x * (terms[2] + x * (terms[3] + x * (terms[4] + x * terms[5]))))


@inline
def turn_between_keys(a: Quat, b: Quat, keeping: tuple[float, ...], taking: tuple[float, ...]) -> Quat:
    """Slerp with no square root, for unit keys of one sign at most 90 degrees apart, from each one's `slerp_series`."""
    gap = 1.0 - _dot(a, b)
    return _weighted(a, _sum_series(keeping, gap), b, _sum_series(taking, gap))


@routine
def copy(source: Pose, out: Pose) -> None:
    for at in range(0, len(source), WIDTH):
        store(out, at, load(source, at))


@routine
def blend(layout: Layout, start: Pose, end: Pose, share: float, mask: Span[Float32], out: Pose) -> None:
    """Go `share` of the way from one pose to another, times the mask."""
    blocks = layout.blocks
    for block in range(blocks):
        at, weight = block * BLOCK, load(mask, block * WIDTH) * share
        for cell in (at + TRANSLATION, at + SCALE):
            store_vectors(out, cell, slide(load_vectors(start, cell), load_vectors(end, cell), weight))
    for block in range(blocks):  # in a loop of their own, the long chains of several blocks overlap
        cell, weight = block * BLOCK + ROTATION, load(mask, block * WIDTH) * share
        store_rotations(out, cell, turn(load_rotations(start, cell), load_rotations(end, cell), weight))
    for cell in range(blocks * BLOCK, len(layout.rest), WIDTH):
        weight = load(mask, cell - blocks * (BLOCK - WIDTH)) * share
        store(out, cell, load(start, cell) + (load(end, cell) - load(start, cell)) * weight)


@routine
def take_difference(layout: Layout, pose: Pose, reference: Pose, side: Pose) -> None:
    """Turn `pose` into what must be added to `reference` to give it, with rotations signed like those of `side`."""
    for at in range(0, layout.blocks * BLOCK, BLOCK):
        for cell in (at + TRANSLATION, at + SCALE):
            store_vectors(pose, cell, subtract(load_vectors(pose, cell), load_vectors(reference, cell)))
        cell = at + ROTATION
        base = load_rotations(reference, cell)
        change = multiply(Quat(-base.x, -base.y, -base.z, base.w), load_rotations(pose, cell))
        store_rotations(pose, cell, _times(change, copysign(1.0, _dot(change, load_rotations(side, cell)))))
    for cell in range(layout.blocks * BLOCK, len(layout.rest), WIDTH):
        store(pose, cell, load(pose, cell) - load(reference, cell))


@routine
def add_difference(layout: Layout, pose: Pose, difference: Pose, share: float, mask: Span[Float32]) -> None:
    """Add `share` of a difference to `pose`, times the mask."""
    blocks, identity = layout.blocks, layout.identity
    for block in range(blocks):
        at, weight = block * BLOCK, load(mask, block * WIDTH) * share
        for cell in (at + TRANSLATION, at + SCALE):
            store_vectors(pose, cell, add(load_vectors(pose, cell), scaled(load_vectors(difference, cell), weight)))
        cell = at + ROTATION
        change = turn(load_rotations(identity, cell), load_rotations(difference, cell), weight)
        store_rotations(pose, cell, multiply(load_rotations(pose, cell), change))
    for cell in range(blocks * BLOCK, len(layout.rest), WIDTH):
        weight = load(mask, cell - blocks * (BLOCK - WIDTH)) * share
        store(pose, cell, load(pose, cell) + load(difference, cell) * weight)


@routine
def weighted_sum(a: Pose, a_weight: float, b: Pose, b_weight: float, out: Pose) -> None:
    """Cell by cell, over the length of `a`."""
    for at in range(0, len(a), WIDTH):
        store(out, at, load(a, at) * a_weight + load(b, at) * b_weight)
