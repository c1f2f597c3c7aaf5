"""Holds joints at world matrices from outside, such as a ragdoll's.

A weight blends each joint relative to its parent, as a crossfade does, so bones keep their lengths on the way.
"""

from ..math.affine import relative_to, rigid, rotation_of, turned
from ..math.geometry import Affine, Quat, Vec3, combine, cross, dot, lerp
from ..native.compiler import routine
from ..native.state import State, state
from ..native.structs import Ref, Span, Struct, struct
from ..pose.local_to_model import matrix_at
from ..pose.release import Arc, FadingWeight, PropertyPlace, ReleasedValue, slerp_along
from ..transform import read_matrix, write_matrix
from .base import ModifierContext, ModifierData, NoState, modifier_kind


@state
class HeldJoint(State):
    matrix: Affine  # in the world
    weight: FadingWeight  # 1 until this one joint is released; 0 if it is not held
    own_arc: Arc  # for that weight
    shared_arc: Arc  # for the weight of all the held joints


@struct
class JointScratch(Struct):
    """A joint's matrices in model space, which its children need."""

    animated: Affine
    held: Affine  # at full weight
    blended: Affine
    is_moved: bool


@struct
class OutsidePoseData(NoState):
    """Tables of declared state, whose lengths depend on the model."""

    weight: Ref[FadingWeight]  # of all the held joints together
    joints: Span[HeldJoint]
    released: Span[ReleasedValue]
    places: Span[PropertyPlace]  # of each of `released`
    scratch: Span[JointScratch]
    is_over: bool  # nothing is held or fading any more


@routine
def _blend(start: Affine, end: Affine, weight: FadingWeight, arc: Arc, in_tick: bool) -> Affine:
    """Slerp the rotations, and lerp the origins and what is left: scale and shear."""
    t = weight.value
    if t >= 1.0:
        return end
    first = rotation_of(start)
    second = rotation_of(end)
    rotation = slerp_along(arc, first, second, t, in_tick and weight.rate > 0.0)
    a = turned(start, first, rotation)
    b = turned(end, second, rotation)
    return Affine(lerp(a.x, b.x, t), lerp(a.y, b.y, t), lerp(a.z, b.z, t), lerp(start.origin, end.origin, t))


@routine
def _solve(outside: OutsidePoseData, _: NoState, modifier: ModifierData, context: ModifierContext) -> None:
    world = context.world
    if not (outside.weight.value > 0.0 and abs(dot(world.x, cross(world.y, world.z))) > 0.0):
        return
    identity = rigid(Vec3(0.0, 0.0, 0.0), Quat(0.0, 0.0, 0.0, 1.0))
    for index, parent in enumerate(context.skeleton.parents):
        joint = outside.joints[index]
        own = outside.scratch[index]
        matrix = matrix_at(context.model_pose, index)
        animated = held = blended = identity  # the parent's
        own.is_moved = joint.weight.value > 0.0
        if parent >= 0:
            above = outside.scratch[parent]
            animated = above.animated
            held = above.held
            blended = above.blended
            own.is_moved |= above.is_moved
        own.animated = own.held = own.blended = read_matrix(matrix)
        if own.is_moved:
            local = held_local = blended_local = relative_to(animated, own.animated)
            if joint.weight.value > 0.0:
                wanted = relative_to(combine(world, held), joint.matrix)
                held_local = _blend(local, wanted, joint.weight, joint.own_arc, context.in_tick)
                blended_local = _blend(local, held_local, outside.weight, joint.shared_arc, context.in_tick)
            own.held = combine(held, held_local)
            own.blended = combine(blended, blended_local)
            write_matrix(own.blended, matrix)


KIND = modifier_kind(_solve, NoState)
