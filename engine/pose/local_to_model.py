"""From a pose to model-space matrices, which are column-major float32."""

from ..math.geometry import compose
from ..native.compiler import inline, routine
from ..native.memory import prefetch
from ..native.structs import Float32, Span
from ..native.vectors import WIDTH, load, load4, shuffle, store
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
_AFFINE_BLOCK = 12 * WIDTH
_twice = shuffle([0, 1, 2, 3] * 2)
_row0, _row1, _row2, _row3 = (shuffle([row] * 4 + [row + 4] * 4) for row in range(4))


@routine
def local_to_model(skeleton: SkeletonData, local: Pose, affines: Span[Float32], out: Matrices) -> None:
    """Fill `out` from a parent-relative pose, using `affines` as scratch."""
    for block in range(skeleton.blocks):
        at = block * BLOCK
        position, scale = load_vectors(local, at + TRANSLATION), load_vectors(local, at + SCALE)
        affine = compose(position, load_rotations(local, at + ROTATION), scale)
        at = block * _AFFINE_BLOCK
        store_vectors(affines, at, affine.x)
        store_vectors(affines, at + 3 * WIDTH, affine.y)
        store_vectors(affines, at + 6 * WIDTH, affine.z)
        store_vectors(affines, at + 9 * WIDTH, affine.origin)

    identity_matrix = skeleton.identity_matrix
    parents = skeleton.parents
    at = 0
    for block in range(skeleton.blocks):
        first = block * WIDTH
        for lane, parent in enumerate(parents.part(first, min(WIDTH, len(parents) - first))):
            above = identity_matrix if parent < 0 else out.part(parent * MATRIX, MATRIX)
            x, y, z, origin = load4(above, 0), load4(above, 4), load4(above, 8), load4(above, 12)
            own = affines.part(block * _AFFINE_BLOCK + lane, _AFFINE_BLOCK - WIDTH + 1)
            prefetch(out, at + len(out))  # in a pool, the next character's
            store(out, at, x * own[0] + y * own[WIDTH] + z * own[2 * WIDTH])
            store(out, at + 4, x * own[3 * WIDTH] + y * own[4 * WIDTH] + z * own[5 * WIDTH])
            store(out, at + 8, x * own[6 * WIDTH] + y * own[7 * WIDTH] + z * own[8 * WIDTH])
            store(out, at + 12, origin + x * own[9 * WIDTH] + y * own[10 * WIDTH] + z * own[11 * WIDTH])
            at += MATRIX


@inline
def multiply_matrices(left: Matrices, right: Matrices, out: Matrices) -> None:
    """The product of one matrix and another, two columns at a time. `out` may be `right`."""
    x, y = _twice(load4(left, 0)), _twice(load4(left, 4))
    z, w = _twice(load4(left, 8)), _twice(load4(left, 12))
    for at in (0, 8):
        columns = load(right, at)
        store(out, at, x * _row0(columns) + y * _row1(columns) + z * _row2(columns) + w * _row3(columns))


@routine
def write_model_pose(skeleton: SkeletonData, local: Pose, affines: Span[Float32], out: ModelPose) -> None:
    local_to_model(skeleton, local, affines, out)
    matrix_floats = len(skeleton.parents) * MATRIX
    scalar_count = len(out) - matrix_floats
    copy(local.part(len(skeleton.rest) - scalar_count, scalar_count), out.part(matrix_floats, scalar_count))


@inline
def matrix_at(matrices: Matrices, index: int) -> Matrices:
    return matrices.part(index * MATRIX, MATRIX)
