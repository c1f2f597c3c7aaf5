"""What modifiers do to joints. They turn whole subtrees in model space, so no bone can change its length."""

import math
from typing import NamedTuple

from ..math.geometry import Affine, Quat, Vec3, add, cross, dot, length, multiply, scaled, subtract, unmap_point
from ..native.compiler import inline, routine
from ..native.vectors import WIDTH
from ..pose.layout import BLOCK, ROTATION
from ..pose.local_to_model import matrix_at, multiply_matrices
from ..transform import read_matrix, world_of, write_matrix
from .base import ModifierContext, Subtree, Target

STRAIGHT = 1e-4  # the sine below which float32 noise would choose which way a joint bends
_FAR = 1e15  # beyond this, a target is only a direction


class AxisAngle(NamedTuple):
    axis: Vec3
    cosine: float
    sine: float


@routine
def locate(target: Target, context: ModifierContext) -> Vec3:
    """In model space. It is not finite if the character has no size."""
    transform = target.transform
    point = unmap_point(context.world, world_of(transform).origin if transform else target.point)
    farthest = max(abs(point.x), abs(point.y), abs(point.z))
    return scaled(point, _FAR / farthest) if farthest > _FAR else point


@inline
def joint_matrix(subtree: Subtree, context: ModifierContext) -> Affine:
    return read_matrix(matrix_at(context.model_pose, subtree.joints[0]))


@inline
def direction(v: Vec3) -> Vec3:
    """Unit, or zero for a vector that points nowhere."""
    size = length(v)
    return scaled(v, 1.0 / size) if 1e-12 < size < math.inf else Vec3(0.0, 0.0, 0.0)


@routine
def perpendicular(v: Vec3, axis: Vec3) -> Vec3:
    """The direction of the part of `v` at right angles to a unit axis, or zero if it lies along the axis."""
    rest = subtract(v, scaled(axis, dot(v, axis)))
    return direction(rest) if length(rest) > STRAIGHT * length(v) else Vec3(0.0, 0.0, 0.0)


@routine
def any_perpendicular(axis: Vec3, preferred: Vec3) -> Vec3:
    """A unit vector at right angles to an axis: as near to `preferred` as can be."""
    for candidate in (preferred, Vec3(1.0, 0.0, 0.0)):
        found = perpendicular(candidate, axis)
        if length(found) > 0.0:
            return found
    return Vec3(0.0, 1.0, 0.0)


@routine
def shortest_arc(start: Vec3, end: Vec3, preferred_axis: Vec3) -> AxisAngle:
    """From one direction onto another. Only opposite ones leave a choice of axis."""
    normal = cross(start, end)
    sine, cosine = length(normal), dot(start, end)
    if sine > 1e-9:
        return AxisAngle(scaled(normal, 1.0 / sine), cosine, sine)
    return AxisAngle(any_perpendicular(start, preferred_axis), -1.0 if cosine < 0.0 else 1.0, 0.0)


@routine
def weighted_rotation(rotation: AxisAngle, weight: float, max_angle: float) -> AxisAngle:
    if weight == 1.0 and max_angle >= math.pi:
        return rotation
    angle = min(math.atan2(rotation.sine, rotation.cosine), max_angle) * weight
    return AxisAngle(rotation.axis, math.cos(angle), math.sin(angle))


@inline
def rotated(v: Vec3, rotation: AxisAngle) -> Vec3:
    along = scaled(rotation.axis, dot(rotation.axis, v) * (1.0 - rotation.cosine))
    return add(add(scaled(v, rotation.cosine), scaled(cross(rotation.axis, v), rotation.sine)), along)


@routine
def rotate_joint(subtree: Subtree, whole: AxisAngle, weight: float, context: ModifierContext) -> None:
    """Turn a joint about its own origin, in both poses."""
    if length(whole.axis) > 0.5 and whole.cosine * whole.cosine + whole.sine * whole.sine > 0.5:  # else degenerate
        rotation = weighted_rotation(whole, weight, math.inf)
        pivot = joint_matrix(subtree, context).origin
        x, y = rotated(Vec3(1.0, 0.0, 0.0), rotation), rotated(Vec3(0.0, 1.0, 0.0), rotation)
        write_matrix(Affine(x, y, cross(x, y), subtract(pivot, rotated(pivot, rotation))), context.scratch)
        for joint in subtree.joints:
            matrix = matrix_at(context.model_pose, joint)
            multiply_matrices(context.scratch, matrix, matrix)
        _rotate_local(subtree.joints[0], rotation, context)


@inline
def _rotate_local(joint: int, rotation: AxisAngle, context: ModifierContext) -> None:
    """Exact unless the parent's scale is uneven, when no local rotation is."""
    axis = rotation.axis
    parent = context.skeleton.parents[joint]
    if parent >= 0:
        x, y, z, _ = read_matrix(matrix_at(context.model_pose, parent))
        axis = direction(Vec3(dot(x, axis), dot(y, axis), dot(z, axis)))
        axis = scaled(axis, math.copysign(1.0, dot(x, cross(y, z))))  # an axis flips in a mirror
    sine = math.copysign(math.sqrt(max(1.0 - rotation.cosine, 0.0) / 2), rotation.sine)
    change = Quat(axis.x * sine, axis.y * sine, axis.z * sine, math.sqrt(max(1.0 + rotation.cosine, 0.0) / 2))
    local = context.local_pose
    at = joint // WIDTH * BLOCK + ROTATION + joint % WIDTH
    before = Quat(local[at], local[at + WIDTH], local[at + 2 * WIDTH], local[at + 3 * WIDTH])
    local[at], local[at + WIDTH], local[at + 2 * WIDTH], local[at + 3 * WIDTH] = multiply(change, before)
