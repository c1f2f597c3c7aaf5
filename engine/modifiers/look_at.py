"""Look-at: a turn about the vertical and a nod, so the head stays level. Each joint takes an equal part."""

import math

from ..math.geometry import (
    Quat,
    Vec3,
    about,
    clamp,
    cross,
    length,
    map_point,
    map_vector,
    multiply,
    subtract,
)
from ..math.rotations import angle_between, direction, part_of, rotate, shortest_arc, smoothstep, wrapped
from ..native.compiler import inline, routine
from ..native.state import State, state
from ..native.structs import Ref, Struct, struct
from .base import ModifierContext, ModifierData, modifier_kind
from .joints import joint_matrix, joint_position, locate, move_joints
from .tracked_angle import AngleBlend, TrackedAngle, partial_angle, track_angle

_OVERHEAD = 0.17  # the sine of the angle from the vertical within which a direction loses its heading


@state
class LookAtSettings(State):
    weight: float  # 0 to 1
    max_angle: float  # radians
    forward: Vec3  # in the last joint's own axes
    uses_rest_forward: bool


@struct
class LookAtData(Struct):
    settings: Ref[LookAtSettings]
    rest_forward: Vec3  # in the last joint's own axes, the model's +Z at rest


@routine
def _solve(data: LookAtData, tracked: TrackedAngle, modifier: ModifierData, context: ModifierContext) -> None:
    settings = data.settings
    target = locate(modifier.targets[0], context)
    if not (settings.weight > 0.0 and length(target) < math.inf):
        return
    bones = modifier.subtrees
    frame = joint_matrix(bones[len(bones) - 1], context)
    ahead = direction(map_vector(frame, data.rest_forward if settings.uses_rest_forward else settings.forward))
    blend = track_angle(tracked, _heading(ahead, subtract(target, frame.origin)), context)
    eye = frame.origin
    position = joint_position(bones[0], context)
    for index, bone in enumerate(bones):
        # Each turn moves the eye, so each joint aims afresh. The last one then ends on target.
        weight = settings.weight * (index + 1) / len(bones)
        turn = _turn(ahead, direction(subtract(target, eye)), blend, weight, settings.max_angle)
        move = move_joints(bone, turn, position, context)
        if index + 1 < len(bones):
            position = map_point(move, joint_position(bones[index + 1], context))
            eye = map_point(move, frame.origin)


@routine
def _heading(start: Vec3, end: Vec3) -> float:
    """The angle about +Y from one vector to another."""
    return math.atan2(cross(start, end).y, start.x * end.x + start.z * end.z)


@inline
def _level_length(v: Vec3) -> float:
    return math.sqrt(v.x * v.x + v.z * v.z)


@inline
def _turn(ahead: Vec3, wanted: Vec3, first: AngleBlend, weight: float, max_angle: float) -> Quat:
    up = Vec3(0.0, 1.0, 0.0)
    change = wrapped(_heading(ahead, wanted) - first.angle)
    # Near the vertical the nod takes over, or the head would spin as a target passed above it.
    level = smoothstep(min(_level_length(ahead), _level_length(wanted)), 0.0, _OVERHEAD)
    yaw = AngleBlend((first.angle + change) * level, (first.other_angle + change) * level, first.other_weight)
    in_front = rotate(about(up, -partial_angle(yaw, 1.0, math.inf)), wanted)
    nod = shortest_arc(ahead, in_front, up)
    most_yaw = math.inf
    if max_angle < math.pi:
        nod = part_of(
            nod, clamp(max_angle / max(angle_between(ahead, wanted), angle_between(ahead, in_front)), 0.0, 1.0)
        )
        most_yaw = _yaw_left(ahead, rotate(nod, ahead), max_angle)
    return multiply(about(up, partial_angle(yaw, weight, most_yaw)), part_of(nod, weight))


@inline
def _yaw_left(ahead: Vec3, nodded: Vec3, max_angle: float) -> float:
    """How far `nodded` can turn about the vertical and stay within an angle of `ahead`."""
    cosine = (math.cos(max_angle) - ahead.y * nodded.y) / (_level_length(ahead) * _level_length(nodded))
    if not cosine > -1.0:
        return math.inf
    return max(math.acos(min(cosine, 1.0)) - abs(_heading(ahead, nodded)), 0.0)


KIND = modifier_kind(_solve, LookAtSettings, TrackedAngle)
