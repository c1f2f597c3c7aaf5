"""Inverse kinematics. It turns whole subtrees of model-space matrices, so no bone can change its length."""

import math

from ..geometry import (
    Affine,
    Quat,
    Vec3,
    about,
    clamp,
    compose,
    cross,
    dot,
    length,
    map_vector,
    scaled,
    subtract,
    unmap_point,
)
from ..native.compiler import inline, routine
from ..native.structs import Float32, Int32, Ref, Span, Struct, struct
from ..placement import Placement, read_matrix, world_of, write_matrix
from .matrices import Matrices, matrix_at, multiply_matrices

_FAR = 1e15  # beyond this, a target is only a direction
_STRAIGHT = 1e-4  # the sine below which float32 noise would choose which way a joint bends


@struct
class Goal(Struct):
    """A point in the world, or an entity to follow."""

    point: Vec3
    placement: Placement | None


@struct
class Link(Struct):
    subtree: Span[Int32]  # the slots of a node and all below it, the node's first


@struct
class Constraint(Struct):
    """What a game sets. Several characters may share one."""

    weight: float
    max_angle: float  # radians
    forward: Vec3  # in the last link's own axes
    has_pole: bool
    is_look_at: bool
    target: Goal
    pole: Goal


@struct
class Chain(Struct):
    """A constraint on one character."""

    constraint: Ref[Constraint]
    links: Span[Link]  # from the top down; three for two-bone IK
    target: Vec3  # on this tick, in model space; not finite if the character has no size
    pole: Vec3


@routine
def locate(goal: Goal, character: Affine) -> Vec3:
    placement = goal.placement
    point = unmap_point(character, world_of(placement).origin if placement else goal.point)
    farthest = max(abs(point.x), abs(point.y), abs(point.z))
    return scaled(point, _FAR / farthest) if farthest > _FAR else point


@routine
def solve(chain: Chain, matrices: Matrices, scratch: Span[Float32]) -> None:
    if chain.constraint.weight > 0.0 and length(chain.target) < math.inf:
        if chain.constraint.is_look_at:
            _look_at(chain, matrices, scratch)
        else:
            _reach(chain, matrices, scratch)


@routine
def _frame(link: Link, matrices: Matrices) -> Affine:
    return read_matrix(matrix_at(matrices, link.subtree[0]))


@routine
def _direction(v: Vec3) -> Vec3:
    """Unit, or zero for a vector that points nowhere."""
    size = length(v)
    return scaled(v, 1.0 / size) if 1e-12 < size < math.inf else Vec3(0.0, 0.0, 0.0)


@routine
def _across(v: Vec3, axis: Vec3) -> Vec3:
    """The direction of the part of `v` at right angles to a unit axis, or zero if it lies along the axis."""
    rest = subtract(v, scaled(axis, dot(v, axis)))
    return _direction(rest) if length(rest) > _STRAIGHT * length(v) else Vec3(0.0, 0.0, 0.0)


@routine
def _any_axis(direction: Vec3, preferred: Vec3) -> Vec3:
    """A unit vector at right angles to a direction: as near to `preferred` as can be."""
    for candidate in (preferred, Vec3(1.0, 0.0, 0.0)):
        axis = _across(candidate, direction)
        if length(axis) > 0.0:
            return axis
    return Vec3(0.0, 1.0, 0.0)


@routine
def _arc(start: Vec3, end: Vec3, preferred_axis: Vec3) -> tuple[Vec3, float]:
    """The axis and angle that turn one direction onto another. Only opposite ones leave a choice of axis."""
    normal = cross(start, end)
    sine, cosine = length(normal), dot(start, end)
    if sine > 1e-9:
        return scaled(normal, 1.0 / sine), math.atan2(sine, cosine)
    return _any_axis(start, preferred_axis), math.pi if cosine < 0.0 else 0.0


@inline
def _rotation_map(rotation: Quat) -> Affine:
    return compose(Vec3(0.0, 0.0, 0.0), rotation, Vec3(1.0, 1.0, 1.0))


@routine
def _turn(link: Link, axis: Vec3, angle: float, matrices: Matrices, scratch: Span[Float32]) -> None:
    """Turn a node and all below it about the node's own origin."""
    if abs(angle) > 0.0 and length(axis) > 0.5:
        pivot, turn = _frame(link, matrices).origin, _rotation_map(about(axis, angle))
        write_matrix(Affine(turn.x, turn.y, turn.z, subtract(pivot, map_vector(turn, pivot))), scratch)
        for slot in link.subtree:
            multiply_matrices(scratch, matrix_at(matrices, slot), matrix_at(matrices, slot))


@routine
def _reach(chain: Chain, matrices: Matrices, scratch: Span[Float32]) -> None:
    """Bend the middle joint to the target's distance, swing the limb onto it, and roll the bend toward the pole."""
    constraint = chain.constraint
    upper, middle, end = chain.links[0], chain.links[1], chain.links[2]
    root, joint, weight = _frame(upper, matrices).origin, _frame(middle, matrices).origin, constraint.weight
    first, second = subtract(joint, root), subtract(_frame(end, matrices).origin, joint)
    wanted = subtract(chain.target, root)

    lengths = length(first) * length(second)
    hinge = cross(first, second)
    bend = math.atan2(length(hinge), dot(first, second))
    if not length(hinge) > _STRAIGHT * lengths:
        # A straight limb shows no hinge, so it bends as a knee does: forward.
        hinge = _any_axis(_direction(first), cross(Vec3(0.0, 0.0, 1.0), first))
        bend = math.atan2(dot(cross(first, second), hinge), dot(first, second))
    hinge = _direction(hinge)
    if lengths > 0.0:
        cosine = (dot(wanted, wanted) - dot(first, first) - dot(second, second)) / (2.0 * lengths)
        _turn(middle, hinge, (math.acos(clamp(cosine, -1.0, 1.0)) - bend) * weight, matrices, scratch)

    axis, angle = _arc(_direction(subtract(_frame(end, matrices).origin, root)), _direction(wanted), hinge)
    _turn(upper, axis, angle * weight, matrices, scratch)

    if constraint.has_pole:
        along = _direction(subtract(_frame(end, matrices).origin, root))
        now = _across(subtract(_frame(middle, matrices).origin, root), along)
        toward = _across(subtract(chain.pole, root), along)
        if length(now) * length(toward) > 0.5:
            _turn(
                upper, along, math.atan2(dot(cross(now, toward), along), dot(now, toward)) * weight, matrices, scratch
            )


@routine
def _look_at(chain: Chain, matrices: Matrices, scratch: Span[Float32]) -> None:
    """Each link takes an equal share of the turn that is left, so the last one ends on target."""
    constraint, left = chain.constraint, len(chain.links)
    eye = chain.links[left - 1]
    unturned = _frame(eye, matrices)
    ahead, up = _direction(map_vector(unturned, constraint.forward)), Vec3(0.0, 1.0, 0.0)
    for link in chain.links:
        frame = _frame(eye, matrices)
        axis, angle = _arc(ahead, _direction(subtract(chain.target, frame.origin)), up)
        wanted = map_vector(_rotation_map(about(axis, min(angle, constraint.max_angle) * constraint.weight)), ahead)
        axis, angle = _arc(_direction(map_vector(frame, constraint.forward)), wanted, up)
        _turn(link, axis, angle / left, matrices, scratch)
        left -= 1
