"""Two-bone IK: bend the middle joint to the target's distance, swing the limb onto it, and roll it toward the pole."""

import math

from ..math.geometry import Vec3, clamp, cross, dot, length, subtract
from ..native.compiler import routine
from ..native.state import State, state
from .base import ModifierContext, ModifierData, NoState, modifier_kind
from .joints import (
    STRAIGHT,
    AxisAngle,
    any_perpendicular,
    direction,
    joint_matrix,
    locate,
    perpendicular,
    rotate_joint,
    shortest_arc,
)


@state
class TwoBoneSettings(State):
    weight: float  # 0 to 1
    has_pole: bool  # the second target


@routine
def _solve(settings: TwoBoneSettings, _: NoState, modifier: ModifierData, context: ModifierContext) -> None:
    target = locate(modifier.targets[0], context)
    weight = settings.weight
    if not (weight > 0.0 and length(target) < math.inf):
        return
    pole = locate(modifier.targets[1], context) if settings.has_pole else target
    upper, middle, end = modifier.subtrees[0], modifier.subtrees[1], modifier.subtrees[2]
    root = joint_matrix(upper, context).origin
    joint = joint_matrix(middle, context).origin
    first = subtract(joint, root)
    second = subtract(joint_matrix(end, context).origin, joint)
    wanted = subtract(target, root)

    lengths = length(first) * length(second)
    normal = cross(first, second)
    if length(normal) > STRAIGHT * lengths:
        hinge = direction(normal)
    else:  # a straight limb shows no hinge, so it bends as a knee does: forward
        hinge = any_perpendicular(direction(first), cross(Vec3(0.0, 0.0, 1.0), first))
    if lengths > 0.0:
        was_cosine, was_sine = dot(first, second) / lengths, dot(normal, hinge) / lengths
        cosine = clamp((dot(wanted, wanted) - dot(first, first) - dot(second, second)) / (2.0 * lengths), -1.0, 1.0)
        sine = math.sqrt(1.0 - cosine * cosine)
        bend = AxisAngle(hinge, cosine * was_cosine + sine * was_sine, sine * was_cosine - cosine * was_sine)
        rotate_joint(middle, bend, weight, context)

    along = direction(subtract(joint_matrix(end, context).origin, root))
    rotate_joint(upper, shortest_arc(along, direction(wanted), hinge), weight, context)

    if settings.has_pole:
        along = direction(subtract(joint_matrix(end, context).origin, root))
        now = perpendicular(subtract(joint_matrix(middle, context).origin, root), along)
        toward = perpendicular(subtract(pole, root), along)
        rotate_joint(upper, AxisAngle(along, dot(now, toward), dot(cross(now, toward), along)), weight, context)


KIND = modifier_kind(_solve, TwoBoneSettings)
