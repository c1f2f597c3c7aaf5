"""IK for any number of bones. It does not iterate, so it is exact and continuous.

The chain is brought to the target's distance along its own axis, and then swung onto the target. Each bone and all
that follows it make a two-bone limb, so it is enough to choose each joint's distance from the end.
"""

import math

from ..math.geometry import Quat, Vec3, about, add, clamp, cross, length, map_point, multiply, scaled, subtract
from ..math.rotations import direction, no_rotation, part_of, perpendicular, rejection, shortest_arc
from ..native.compiler import inline, routine
from ..native.state import State, state
from ..native.structs import Span
from .base import ModifierContext, ModifierData, NoState, Subtree, modifier_kind
from .joints import joint_position, locate, move_joints
from .limb import bend_limb, limb_through

_LEAST_BULGE = 0.03  # of its length. A straighter chain leans toward bulging upward, so that a wag cannot flip it


@state
class ChainSettings(State):
    weight: float  # 0 to 1


@routine
def _solve(settings: ChainSettings, _: NoState, modifier: ModifierData, context: ModifierContext) -> None:
    target = locate(modifier.targets[0], context)
    bones = modifier.subtrees
    shortest, longest = _reach(bones, 0, context)
    if not (settings.weight > 0.0 and length(target) < math.inf and longest > 0.0):
        return
    root = joint_position(bones[0], context)
    chord = _chord(bones, 0, context)
    reach = subtract(target, root)
    distance = length(chord) + (clamp(length(reach), shortest, longest) - length(chord)) * settings.weight
    side = _bulge(bones, longest, context)
    hinge = cross(side, direction(chord))
    curl = _arc_angle(distance / longest) - _arc_angle(length(chord) / longest)
    if curl > 0.0:
        _curl(bones, hinge, curl, longest, context)
    # At any weight, the end goes that part of the way round from where the clip has it.
    swing = part_of(shortest_arc(chord, reach, hinge), settings.weight)
    back = shortest_arc(_chord(bones, 0, context), chord, hinge)
    _fit(bones, distance, longest, side, multiply(swing, back), context)


@routine
def _chord(bones: Span[Subtree], first: int, context: ModifierContext) -> Vec3:
    """From a joint to the end."""
    return subtract(joint_position(bones[len(bones) - 1], context), joint_position(bones[first], context))


@routine
def _bone_length(bones: Span[Subtree], index: int, context: ModifierContext) -> float:
    return length(subtract(joint_position(bones[index + 1], context), joint_position(bones[index], context)))


@routine
def _reach(bones: Span[Subtree], first: int, context: ModifierContext) -> tuple[float, float]:
    """The least and the greatest distance that there can be from a joint to the end."""
    total = 0.0
    longest_bone = 0.0
    for index in range(first, len(bones) - 1):
        bone = _bone_length(bones, index, context)
        total += bone
        longest_bone = max(longest_bone, bone)
    return max(2.0 * longest_bone - total, 0.0), total


@inline
def _bulge(bones: Span[Subtree], longest: float, context: ModifierContext) -> Vec3:
    """The side of its axis on which the chain mostly lies."""
    axis = direction(_chord(bones, 0, context))
    total = Vec3(0.0, 0.0, 0.0)
    for index in range(len(bones)):
        total = subtract(total, rejection(_chord(bones, index, context), axis))
    default = perpendicular(axis, Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0))
    lacking = max(_LEAST_BULGE * longest * len(bones) - length(total), 0.0)
    return perpendicular(axis, add(total, scaled(default, lacking)), default)


@routine
def _arc_angle(chord: float) -> float:
    """Roughly the angle through which a circular arc of length 1 turns, given its chord."""
    slack = clamp(1.0 - chord, 0.0, 1.0)
    return math.sqrt(24.0 * slack) * (1.0 + 0.16 * slack + 0.12 * slack * slack)


@inline
def _curl(bones: Span[Subtree], hinge: Vec3, angle: float, longest: float, context: ModifierContext) -> None:
    """Spread a bend evenly along the chain, which takes it most of the way to a nearer target."""
    position = joint_position(bones[0], context)
    covered = 0.0
    turn = no_rotation()
    for index in range(len(bones) - 1):
        bone = _bone_length(bones, index, context)
        turn = about(hinge, angle * ((covered + bone / 2) / longest - 0.5))
        position = _move_bone(bones, index, turn, position, context)
        covered += bone
    move_joints(bones[len(bones) - 1], turn, position, context)


@inline
def _fit(
    bones: Span[Subtree], distance: float, longest: float, side: Vec3, turn: Quat, context: ModifierContext
) -> None:
    """Put the end exactly at a distance, and turn the whole chain."""
    position = joint_position(bones[0], context)
    end = joint_position(bones[len(bones) - 1], context)
    before = length(subtract(end, position))
    stretch = clamp((distance - before) / (longest - before), 0.0, 1.0)
    bone_turn = turn
    for index in range(len(bones) - 1):
        limb = limb_through(joint_position(bones[index], context), joint_position(bones[index + 1], context), end, side)
        bone = length(limb.upper)
        least, most = _reach(bones, index + 1, context)
        rest = length(limb.lower) + (most - length(limb.lower)) * stretch
        rest = clamp(clamp(rest, abs(distance - bone), distance + bone), least, most)
        bend = bend_limb(limb, limb.side, rest, distance)
        bone_turn = multiply(turn, bend.upper)
        position = _move_bone(bones, index, bone_turn, position, context)
        turn = multiply(turn, bend.lower)
        distance = rest
    move_joints(bones[len(bones) - 1], bone_turn, position, context)


@routine
def _move_bone(bones: Span[Subtree], index: int, turn: Quat, position: Vec3, context: ModifierContext) -> Vec3:
    """Returns where the next joint belongs."""
    return map_point(move_joints(bones[index], turn, position, context), joint_position(bones[index + 1], context))


KIND = modifier_kind(_solve, ChainSettings)
