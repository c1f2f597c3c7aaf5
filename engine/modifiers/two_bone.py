"""Two-bone IK: bend the limb to the target's distance, swing it onto the target, and roll it toward the pole."""

import math

from ..math.affine import rotation_of
from ..math.geometry import (
    Quat,
    Vec3,
    about,
    clamp,
    combine,
    conjugate,
    cross,
    dot,
    length,
    multiply,
    scaled,
    subtract,
)
from ..math.rotations import (
    angle_between,
    direction,
    handedness,
    no_rotation,
    part_of,
    rejection,
    rotate,
    shortest_arc,
    smoothstep,
    unmap_vector,
)
from ..native.compiler import inline, routine
from ..native.state import State, state
from .base import ModifierContext, ModifierData, Subtree, modifier_kind
from .joints import joint_matrix, joint_position, locate
from .limb import Bend, Limb, bend_limb, limb_through, move_limb
from .tracked_angle import TrackedAngle, partial_angle, track_angle

FOLLOW, KEEP, SET = range(3)  # what becomes of the end's rotation
_STRAIGHT = 0.01  # the sine of the clip's bend below which a limb shows no hinge
_BENT = 0.08  # and above which it shows a clear one
_POLE_ON_AXIS = 0.002  # the sine of the angle from the limb's axis within which a pole fades out, having no side


@state
class TwoBoneSettings(State):
    weight: float  # 0 to 1
    has_pole: bool  # the second target
    end_mode: int
    end_rotation: Quat  # in the world, for SET


@routine
def _solve(settings: TwoBoneSettings, tracked: TrackedAngle, modifier: ModifierData, context: ModifierContext) -> None:
    target = locate(modifier.targets[0], context)
    weight = settings.weight
    if not (weight > 0.0 and length(target) < math.inf):
        return
    bones = modifier.subtrees
    root = joint_position(bones[0], context)
    forward = Vec3(0.0, 0.0, 1.0)  # a straight limb bends as a knee does
    limb = limb_through(root, joint_position(bones[1], context), joint_position(bones[2], context), forward)
    reach = subtract(target, root)
    distance = length(reach) if weight == 1.0 else _partial_distance(limb, length(reach), weight)
    hinge = cross(limb.axis, limb.side)

    if settings.has_pole:
        swing = shortest_arc(limb.axis, reach, hinge)
        pole = rotate(conjugate(swing), direction(subtract(locate(modifier.targets[1], context), root)))
        bend = _bend_toward(limb, pole, distance, weight, tracked, context)
        swing = part_of(swing, weight)
    else:  # the middle joint bends alone, and the upper bone then turns as little as it can
        bend = bend_limb(limb, limb.side, length(limb.lower), distance)
        back = conjugate(bend.upper)
        swing = multiply(part_of(shortest_arc(rotate(back, limb.axis), reach, hinge), weight), back)
    bend = Bend(multiply(swing, bend.upper), multiply(swing, bend.lower))

    end_rotation = bend.lower if settings.end_mode == FOLLOW else no_rotation()
    if settings.end_mode == SET:
        end_rotation = part_of(_turn_to(settings.end_rotation, bones[2], context), weight)
    move_limb(bones, bend, end_rotation, context)


@inline
def _partial_distance(limb: Limb, distance: float, weight: float) -> float:
    """How far the end is from the first joint, when the middle one has made part of its bend."""
    squares = dot(limb.upper, limb.upper) + dot(limb.lower, limb.lower)
    product = 2.0 * length(limb.upper) * length(limb.lower)
    before = angle_between(limb.upper, limb.lower)
    after = math.acos(clamp((distance * distance - squares) / product, -1.0, 1.0))
    return math.sqrt(max(squares + product * math.cos(before + (after - before) * weight), 0.0))


@inline
def _bend_toward(
    limb: Limb, pole: Vec3, distance: float, weight: float, tracked: TrackedAngle, context: ModifierContext
) -> Bend:
    """A bent limb rolls, so that its joint stays a hinge. A straight one has no hinge, and just bends that way."""
    blend = track_angle(tracked, math.atan2(dot(cross(limb.side, pole), limb.axis), dot(limb.side, pole)), context)
    pole_weight = smoothstep(length(rejection(pole, limb.axis)), 0.0, _POLE_ON_AXIS)
    sine = length(cross(direction(limb.upper), direction(limb.lower)))
    hinged = smoothstep(sine, _STRAIGHT, _BENT)
    own_bend = weight / (weight + sine * (1.0 - weight))  # the part of the bend that is not the clip's
    roll = partial_angle(blend, pole_weight * hinged * weight, math.inf)
    turn = partial_angle(blend, pole_weight * (hinged * weight + (1.0 - hinged) * own_bend), math.inf)
    bend = bend_limb(limb, rotate(about(limb.axis, turn - roll), limb.side), length(limb.lower), distance)
    rolled = about(limb.axis, roll)
    return Bend(multiply(rolled, bend.upper), multiply(rolled, bend.lower))


@inline
def _turn_to(wanted: Quat, end: Subtree, context: ModifierContext) -> Quat:
    """The turn in model space that gives a joint a rotation in the world."""
    turn = multiply(wanted, conjugate(rotation_of(combine(context.world, joint_matrix(end, context)))))
    axis = Vec3(turn.x, turn.y, turn.z)
    axis = scaled(direction(unmap_vector(context.world, scaled(axis, length(context.world.y)))), length(axis))
    return Quat(axis.x, axis.y, axis.z, turn.w * handedness(context.world))  # a mirror reverses a turn


KIND = modifier_kind(_solve, TwoBoneSettings, TrackedAngle)
