"""The weighted mean of three poses or more. Unlike blending them in turn, it favours none."""

from ..math.geometry import Quat, quat_dot, quat_scaled, quat_sum
from ..native.compiler import inline, routine
from ..native.structs import Float32, Span
from ..native.vectors import WIDTH, copysign, load, sqrt, store
from .layout import BLOCK, ROTATION, SkeletonData, load_rotations, store_rotations


@inline
def _unit(q: Quat) -> Quat:
    return quat_scaled(q, 1.0 / sqrt(quat_dot(q, q) + 1e-30))


@routine
def _mean_rotations(poses: Span[Float32], size: int, weights: Span[float], at: int) -> None:
    """Start from the normalised sum, and step by the mean of the arcs to the inputs. About one axis, that is exact."""
    mean = quat_scaled(load_rotations(poses, at), weights[0])
    for index in range(1, len(weights)):
        q = load_rotations(poses, index * size + at)
        mean = quat_sum(mean, 1.0, q, copysign(weights[index], quat_dot(mean, q)))
    mean = stepped = _unit(mean)
    for index, weight in enumerate(weights):
        q = load_rotations(poses, index * size + at)
        cosine = quat_dot(mean, q)
        side = copysign(1.0, cosine)
        x = 1.0 - cosine * side
        arc_over_sine = 1.0 + x * (1 / 3 + x * (2 / 15 + x * (2 / 35 + x * (8 / 315 + x * 0.0215))))
        stepped = quat_sum(stepped, 1.0, quat_sum(q, 1.0, mean, -cosine), side * arc_over_sine * weight)
    store_rotations(poses, at, _unit(stepped))


@routine
def _mean_floats(poses: Span[Float32], size: int, weights: Span[float], start: int, end: int) -> None:
    """As offsets from the first, which keeps equal values exact."""
    for at in range(start, end, WIDTH):
        first = total = load(poses, at)
        for index in range(1, len(weights)):
            total = total + (load(poses, index * size + at) - first) * weights[index]
        store(poses, at, total)


@routine
def mean_pose(skeleton: SkeletonData, poses: Span[Float32], weights: Span[float]) -> None:
    """`poses` lie end to end, and the first becomes their mean. The weights sum to 1."""
    size = len(skeleton.rest)
    done = 0
    for at in range(ROTATION, skeleton.blocks * BLOCK, BLOCK):
        _mean_floats(poses, size, weights, done, at)
        _mean_rotations(poses, size, weights, at)
        done = at + 4 * WIDTH
    _mean_floats(poses, size, weights, done, size)
