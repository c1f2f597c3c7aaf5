"""The triangle of two bones, on which TwoBone, Chain and FootPlant all rest."""

import math
from typing import NamedTuple

from ..math.geometry import Quat, Vec3, add, clamp, cross, dot, length, map_point, scaled, subtract
from ..math.rotations import PARALLEL, direction, perpendicular, shortest_arc
from ..native.compiler import routine
from ..native.structs import Span
from .base import ModifierContext, Subtree
from .joints import joint_position, move_joints


class Limb(NamedTuple):
    upper: Vec3  # from the first joint to the middle one
    lower: Vec3  # from there to the end
    axis: Vec3  # unit, from the first joint to the end
    side: Vec3  # unit, from the axis toward the middle joint


class Bend(NamedTuple):
    """How each bone turns, in model space."""

    upper: Quat
    lower: Quat


@routine
def limb_through(first: Vec3, middle: Vec3, end: Vec3, straight_side: Vec3) -> Limb:
    """A straight limb shows no side, so it takes `straight_side`."""
    upper = subtract(middle, first)
    chord = subtract(end, first)
    if length(chord) > PARALLEL * length(upper):
        axis = direction(chord)
    else:  # folded flat, so it opens at right angles to its bones
        axis = perpendicular(direction(upper), straight_side, straight_side)
    return Limb(upper, subtract(end, middle), axis, perpendicular(axis, upper, straight_side))


@routine
def bend_limb(limb: Limb, side: Vec3, lower_length: float, distance: float) -> Bend:
    """Put the end as near as can be to a distance along the axis, with the middle joint toward `side`."""
    upper_length = length(limb.upper)
    distance = clamp(distance, abs(upper_length - lower_length), upper_length + lower_length)
    along = 0.5 * (distance + (dot(limb.upper, limb.upper) - lower_length * lower_length) / max(distance, 1e-30))
    out = math.sqrt(max(upper_length * upper_length - along * along, 0.0))
    upper = add(scaled(limb.axis, along), scaled(side, out))
    lower = subtract(scaled(limb.axis, distance), upper)
    hinge = cross(limb.axis, side)
    return Bend(shortest_arc(limb.upper, upper, hinge), shortest_arc(limb.lower, lower, hinge))


@routine
def move_limb(bones: Span[Subtree], bend: Bend, end_rotation: Quat, context: ModifierContext) -> None:
    """Turn the three parts of a limb, and keep them joined."""
    position = joint_position(bones[0], context)
    upper = move_joints(bones[0], bend.upper, position, context)
    lower = move_joints(bones[1], bend.lower, map_point(upper, joint_position(bones[1], context)), context)
    move_joints(bones[2], end_rotation, map_point(lower, joint_position(bones[2], context)), context)
