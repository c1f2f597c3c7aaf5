"""What modifiers do to joints. They move them rigidly in model space, so no bone can change its length."""

import math

from ..math.geometry import Affine, Quat, Vec3, compose, length, map_vector, scaled, subtract
from ..math.rotations import unmap_vector
from ..native.compiler import inline, routine
from ..pose.local_to_model import matrix_at, multiply_matrices
from ..transform import read_matrix, world_of, write_matrix
from .base import ModifierContext, Subtree, Target

_FAR = 1e15  # beyond this, a target is only a direction


@routine
def locate(target: Target, context: ModifierContext) -> Vec3:
    """In model space. It is not finite if the character has no size."""
    transform = target.transform
    in_world = world_of(transform).origin if transform else target.point
    point = unmap_vector(context.world, subtract(in_world, context.world.origin))
    farthest = max(abs(point.x), abs(point.y), abs(point.z))
    return scaled(point, _FAR / farthest) if farthest > _FAR else point


@inline
def joint_matrix(subtree: Subtree, context: ModifierContext) -> Affine:
    return read_matrix(matrix_at(context.model_pose, subtree.joints[0]))


@inline
def joint_position(subtree: Subtree, context: ModifierContext) -> Vec3:
    matrix = matrix_at(context.model_pose, subtree.joints[0])
    return Vec3(matrix[12] * 1.0, matrix[13] * 1.0, matrix[14] * 1.0)


@routine
def move_joints(subtree: Subtree, rotation: Quat, position: Vec3, context: ModifierContext) -> Affine:
    """Turn a subtree about its first joint, and put that at `position`. Returns the map that did so."""
    turn = compose(position, rotation, Vec3(1.0, 1.0, 1.0))
    move = Affine(turn.x, turn.y, turn.z, subtract(position, map_vector(turn, joint_position(subtree, context))))
    if length(move.origin) < math.inf:
        write_matrix(move, context.scratch)
        change = context.scratch
        matrices = context.model_pose
        for joint in subtree.joints:
            matrix = matrix_at(matrices, joint)
            multiply_matrices(change, matrix, matrix)
    return move
