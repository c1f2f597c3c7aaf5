"""Inverse kinematics. It turns whole subtrees of model-space matrices, so no bone can change its length."""

import math
from typing import NamedTuple

from ..math.geometry import (
    Affine,
    Vec3,
    add,
    clamp,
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
from ..transform import TransformData, read_matrix, world_of, write_matrix
from .matrices import Matrices, matrix_at, multiply_matrices

_FAR = 1e15  # beyond this, a target is only a direction
_STRAIGHT = 1e-4  # the sine below which float32 noise would choose which way a joint bends


class Turn(NamedTuple):
    axis: Vec3
    cosine: float
    sine: float


@struct
class Goal(Struct):
    """A point in the world, or an entity to follow."""

    point: Vec3
    transform: TransformData | None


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
    transform = goal.transform
    point = unmap_point(character, world_of(transform).origin if transform else goal.point)
    farthest = max(abs(point.x), abs(point.y), abs(point.z))
    return scaled(point, _FAR / farthest) if farthest > _FAR else point


@routine
def solve(chain: Chain, matrices: Matrices, scratch: Span[Float32]) -> None:
    if chain.constraint.weight > 0.0 and length(chain.target) < math.inf:
        if chain.constraint.is_look_at:
            _look_at(chain, matrices, scratch)
        else:
            _reach(chain, matrices, scratch)


@inline
def _origin(link: Link, matrices: Matrices) -> Vec3:
    return read_matrix(matrix_at(matrices, link.subtree[0])).origin


@inline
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
def _arc(start: Vec3, end: Vec3, preferred_axis: Vec3) -> Turn:
    """From one direction onto another. Only opposite ones leave a choice of axis."""
    normal = cross(start, end)
    sine, cosine = length(normal), dot(start, end)
    if sine > 1e-9:
        return Turn(scaled(normal, 1.0 / sine), cosine, sine)
    return Turn(_any_axis(start, preferred_axis), -1.0 if cosine < 0.0 else 1.0, 0.0)


@routine
def _part_of(turn: Turn, share: float, most: float) -> Turn:
    """A share of a turn, once that is limited to `most` radians. All of it needs no trigonometry."""
    if share == 1.0 and most >= math.pi:
        return turn
    angle = min(math.atan2(turn.sine, turn.cosine), most) * share
    return Turn(turn.axis, math.cos(angle), math.sin(angle))


@inline
def _turned(v: Vec3, turn: Turn) -> Vec3:
    along = scaled(turn.axis, dot(turn.axis, v) * (1.0 - turn.cosine))
    return add(add(scaled(v, turn.cosine), scaled(cross(turn.axis, v), turn.sine)), along)


@routine
def _turn(link: Link, whole: Turn, share: float, matrices: Matrices, scratch: Span[Float32]) -> None:
    """Turn a node and all below it about the node's own origin."""
    if length(whole.axis) > 0.5 and whole.cosine * whole.cosine + whole.sine * whole.sine > 0.5:  # else degenerate
        turn, pivot = _part_of(whole, share, math.inf), _origin(link, matrices)
        x, y = _turned(Vec3(1.0, 0.0, 0.0), turn), _turned(Vec3(0.0, 1.0, 0.0), turn)
        write_matrix(Affine(x, y, cross(x, y), subtract(pivot, _turned(pivot, turn))), scratch)
        for slot in link.subtree:
            multiply_matrices(scratch, matrix_at(matrices, slot), matrix_at(matrices, slot))


@routine
def _reach(chain: Chain, matrices: Matrices, scratch: Span[Float32]) -> None:
    """Bend the middle joint to the target's distance, swing the limb onto it, and roll the bend toward the pole."""
    upper, middle, end = chain.links[0], chain.links[1], chain.links[2]
    root, joint, weight = _origin(upper, matrices), _origin(middle, matrices), chain.constraint.weight
    first, second = subtract(joint, root), subtract(_origin(end, matrices), joint)
    wanted = subtract(chain.target, root)

    lengths, normal = length(first) * length(second), cross(first, second)
    if length(normal) > _STRAIGHT * lengths:
        hinge = _direction(normal)
    else:  # a straight limb shows no hinge, so it bends as a knee does: forward
        hinge = _any_axis(_direction(first), cross(Vec3(0.0, 0.0, 1.0), first))
    if lengths > 0.0:
        was_cosine, was_sine = dot(first, second) / lengths, dot(normal, hinge) / lengths
        cosine = clamp((dot(wanted, wanted) - dot(first, first) - dot(second, second)) / (2.0 * lengths), -1.0, 1.0)
        sine = math.sqrt(1.0 - cosine * cosine)
        bend = Turn(hinge, cosine * was_cosine + sine * was_sine, sine * was_cosine - cosine * was_sine)
        _turn(middle, bend, weight, matrices, scratch)

    swing = _arc(_direction(subtract(_origin(end, matrices), root)), _direction(wanted), hinge)
    _turn(upper, swing, weight, matrices, scratch)

    if chain.constraint.has_pole:
        along = _direction(subtract(_origin(end, matrices), root))
        now = _across(subtract(_origin(middle, matrices), root), along)
        toward = _across(subtract(chain.pole, root), along)
        _turn(upper, Turn(along, dot(now, toward), dot(cross(now, toward), along)), weight, matrices, scratch)


@routine
def _look_at(chain: Chain, matrices: Matrices, scratch: Span[Float32]) -> None:
    """Each link takes an equal share of the turn that is left, so the last one ends on target."""
    constraint, links, up = chain.constraint, chain.links, Vec3(0.0, 1.0, 0.0)
    eye = matrix_at(matrices, links[len(links) - 1].subtree[0])
    ahead = _direction(map_vector(read_matrix(eye), constraint.forward))
    for done, link in enumerate(links):
        frame = read_matrix(eye)
        whole = _arc(ahead, _direction(subtract(chain.target, frame.origin)), up)
        wanted = _turned(ahead, _part_of(whole, constraint.weight, constraint.max_angle))
        left = _arc(_direction(map_vector(frame, constraint.forward)), wanted, up)
        _turn(link, left, 1.0 / (len(links) - done), matrices, scratch)
