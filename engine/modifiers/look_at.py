"""Look-at: each joint takes an equal part of the turn that is left, so the last one ends on target."""

import math

from ..math.geometry import Vec3, length, map_vector, subtract
from ..native.compiler import routine
from ..native.state import State, state
from .base import ModifierContext, ModifierData, NoState, modifier_kind
from .joints import direction, joint_matrix, locate, rotate_joint, rotated, shortest_arc, weighted_rotation


@state
class LookAtSettings(State):
    weight: float  # 0 to 1
    max_angle: float  # radians
    forward: Vec3  # in the last joint's own axes


@routine
def _solve(settings: LookAtSettings, _: NoState, modifier: ModifierData, context: ModifierContext) -> None:
    target = locate(modifier.targets[0], context)
    if not (settings.weight > 0.0 and length(target) < math.inf):
        return
    up = Vec3(0.0, 1.0, 0.0)
    eye = modifier.subtrees[len(modifier.subtrees) - 1]
    ahead = direction(map_vector(joint_matrix(eye, context), settings.forward))
    for done, subtree in enumerate(modifier.subtrees):
        frame = joint_matrix(eye, context)
        whole = shortest_arc(ahead, direction(subtract(target, frame.origin)), up)
        wanted = rotated(ahead, weighted_rotation(whole, settings.weight, settings.max_angle))
        left = shortest_arc(direction(map_vector(frame, settings.forward)), wanted, up)
        rotate_joint(subtree, left, 1.0 / (len(modifier.subtrees) - done), context)


KIND = modifier_kind(_solve, LookAtSettings)
