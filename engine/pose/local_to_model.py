"""From a pose to model-space matrices, which are column-major float32."""

from ..math.geometry import Vec3, compose
from ..native.compiler import inline, routine
from ..native.memory import prefetch
from ..native.structs import Float32, Span
from ..native.vectors import WIDTH, load, load4, shuffle, splat, store
from .blending import copy
from .layout import (
    BLOCK,
    MATRIX,
    ROTATION,
    SCALE,
    TRANSLATION,
    ModelPose,
    Pose,
    SkeletonData,
    load_rotations,
    load_vectors,
    store_vectors,
)

Matrices = Span[Float32]
_HALF = WIDTH // 2  # the lanes of half a vector, and the floats of a column
_AFFINE = 12  # floats
_twice = shuffle([0, 1, 2, 3] * 2)
_row0, _row1, _row2 = (shuffle([row] * 4 + [row + 4] * 4) for row in range(3))
_low_halves = shuffle([0, 1, 2, 3, 8, 9, 10, 11])
_high_halves = shuffle([4, 5, 6, 7, 12, 13, 14, 15])
_next_lane = shuffle([1, 2, 3, 0, 5, 6, 7, 4])


@inline
def _store_column_pair(affines: Span[Float32], at: int, left: Vec3, right: Vec3) -> None:
    """Two columns of a block's joints, side by side: for its first four joints, and then for the others."""
    low = Vec3(_low_halves(left.x, right.x), _low_halves(left.y, right.y), _low_halves(left.z, right.z))
    high = Vec3(_high_halves(left.x, right.x), _high_halves(left.y, right.y), _high_halves(left.z, right.z))
    store_vectors(affines, at, low)
    store_vectors(affines, at + _HALF * _AFFINE, high)


@inline
def _next_joint(pair: Vec3) -> Vec3:
    return Vec3(_next_lane(pair.x), _next_lane(pair.y), _next_lane(pair.z))


@routine
def local_to_model(skeleton: SkeletonData, local: Pose, affines: Span[Float32], out: Matrices) -> None:
    """Fill `out` from a parent-relative pose, two columns at a time, using `affines` as scratch."""
    for block in range(skeleton.blocks):
        at = block * BLOCK
        position = load_vectors(local, at + TRANSLATION)
        affine = compose(position, load_rotations(local, at + ROTATION), load_vectors(local, at + SCALE))
        _store_column_pair(affines, block * WIDTH * _AFFINE, affine.x, affine.y)
        _store_column_pair(affines, block * WIDTH * _AFFINE + 3 * WIDTH, affine.z, affine.origin)

    identity_matrix = skeleton.identity_matrix
    parents = skeleton.parents
    for first in range(0, len(parents), _HALF):
        # The first lane of each half belongs to the joint at hand.
        left = load_vectors(affines, first * _AFFINE)
        right = load_vectors(affines, first * _AFFINE + 3 * WIDTH)
        for lane in range(_HALF):
            joint = first + lane
            if joint == len(parents):
                break
            above = identity_matrix if parents[joint] < 0 else matrix_at(out, parents[joint])
            x, y, z = _twice(load4(above, 0)), _twice(load4(above, 4)), _twice(load4(above, 8))
            origin = _high_halves(splat(0.0), load(above, WIDTH))
            at = joint * MATRIX
            prefetch(out, at + len(out))  # in a pool, the next character's
            store(out, at, x * _row0(left.x) + y * _row0(left.y) + z * _row0(left.z))
            store(out, at + WIDTH, origin + x * _row0(right.x) + y * _row0(right.y) + z * _row0(right.z))
            left = _next_joint(left)
            right = _next_joint(right)


@inline
def multiply_matrices(left: Matrices, right: Matrices, out: Matrices) -> None:
    """The product of two affine matrices, two columns at a time. `out` may be `right`."""
    x, y, z = _twice(load4(left, 0)), _twice(load4(left, 4)), _twice(load4(left, 8))
    origin = _high_halves(splat(0.0), load(left, WIDTH))
    first, last = load(right, 0), load(right, WIDTH)
    store(out, 0, x * _row0(first) + y * _row1(first) + z * _row2(first))
    store(out, WIDTH, origin + x * _row0(last) + y * _row1(last) + z * _row2(last))


@routine
def write_model_pose(skeleton: SkeletonData, local: Pose, affines: Span[Float32], out: ModelPose) -> None:
    local_to_model(skeleton, local, affines, out)
    matrix_floats = len(skeleton.parents) * MATRIX
    scalar_count = len(out) - matrix_floats
    copy(local.part(len(skeleton.rest) - scalar_count, scalar_count), out.part(matrix_floats, scalar_count))


@inline
def matrix_at(matrices: Matrices, index: int) -> Matrices:
    return matrices.part(index * MATRIX, MATRIX)
