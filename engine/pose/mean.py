"""The weighted mean of three poses or more. Unlike blending them in turn, it favours none."""

from ..math.geometry import Quat, add, quat_dot, quat_scaled, quat_sum, scaled, subtract
from ..native.compiler import inline, routine
from ..native.structs import Float32, Span
from ..native.vectors import WIDTH, copysign, load, store
from .blending import normalize_lanes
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
def _mean_vectors(poses: Span[Float32], size: int, weights: Span[float], at: int) -> None:
    """As offsets from the first, which keeps equal values exact."""
    first = total = load_vectors(poses, at)
    for index in range(1, len(weights)):
        total = add(total, scaled(subtract(load_vectors(poses, index * size + at), first), weights[index]))
    store_vectors(poses, at, total)


@inline
def _normalised_sum(poses: Span[Float32], size: int, weights: Span[float], at: int) -> Quat:
    total = quat_scaled(load_rotations(poses, at), weights[0])
    for index in range(1, len(weights)):
        q = load_rotations(poses, index * size + at)
        total = quat_sum(total, 1.0, q, copysign(weights[index], quat_dot(total, q)))
    return normalize_lanes(total)


@inline
def _refined(mean: Quat, poses: Span[Float32], size: int, weights: Span[float], at: int) -> Quat:
    """Step by the mean of the arcs to the inputs. About one axis, that is exact."""
    stepped = mean
    for index, weight in enumerate(weights):
        q = load_rotations(poses, index * size + at)
        cosine = quat_dot(mean, q)
        side = copysign(1.0, cosine)
        x = 1.0 - cosine * side
        arc_over_sine = 1.0 + x * (1 / 3 + x * (2 / 15 + x * (2 / 35 + x * (8 / 315 + x * 0.0215))))
        stepped = quat_sum(stepped, 1.0, quat_sum(q, 1.0, mean, -cosine), side * arc_over_sine * weight)
    return stepped


@routine
def mean_pose(skeleton: SkeletonData, poses: Span[Float32], weights: Span[float], scratch: Pose) -> None:
    """`poses` lie end to end, and the first becomes their mean. The weights sum to 1.

    Each stage has a loop of its own, so that the long chains of several blocks overlap.
    """
    size = len(skeleton.rest)
    scalars_at = skeleton.blocks * BLOCK
    for at in range(ROTATION, scalars_at, BLOCK):
        store_rotations(scratch, at, _normalised_sum(poses, size, weights, at))
    for at in range(ROTATION, scalars_at, BLOCK):
        store_rotations(poses, at, _refined(load_rotations(scratch, at), poses, size, weights, at))
    for at in range(0, scalars_at, BLOCK):
        store_rotations(poses, at + ROTATION, normalize_lanes(load_rotations(poses, at + ROTATION)))
        _mean_vectors(poses, size, weights, at + TRANSLATION)
        _mean_vectors(poses, size, weights, at + SCALE)
    for at in range(scalars_at, size, WIDTH):
        first = total = load(poses, at)
        for index in range(1, len(weights)):
            total = total + (load(poses, index * size + at) - first) * weights[index]
        store(poses, at, total)
