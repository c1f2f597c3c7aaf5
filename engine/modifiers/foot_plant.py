"""Planting feet. A clip is made for the model's own floor, y = 0; each foot rises by as much as the ground does.

It takes two passes, with the game's ground functions called between them. `ask_ground` locks the feet and says where
they are. `_solve` moves the pelvis and the legs.
"""

import math

from ..math.geometry import (
    Affine,
    Vec3,
    about,
    add,
    clamp,
    dot,
    length,
    lerp,
    map_point,
    map_vector,
    multiply,
    scaled,
    subtract,
)
from ..math.rotations import direction, handedness, perpendicular, shortest_arc, unmap_vector
from ..native.compiler import inline, routine
from ..native.state import State, state
from ..native.structs import Ref, Span, Struct, struct
from ..native.vectors import load4, store
from ..pose.layout import MATRIX
from ..transform import write_matrix
from .base import ModifierContext, ModifierData, Subtree, modifier_kind
from .foot_lock import FootLock, Leg, advance_lock
from .ground import ANKLE, LEVEL, TOE, Ground, GroundQueries, add_foot, height_at, query_point, slope_under
from .joints import joint_matrix, joint_position
from .limb import Bend, Limb, bend_limb, limb_through, move_limb

# Lengths here are fractions of the leg's.
_TELEPORT = 2.0  # a move in one tick, after which the feet start afresh
_SLOPE_SPACING = 0.06  # between the points that measure a slope
_LEAST_STEP = 0.03  # that the toe rests on, and not the ankle
_RISE_SPEED = 3.0  # a second, at which a foot follows a step up in the ground
_FALL_SPEED = 2.0  # likewise, down
_WALK_SWING_SPEED = 5.0  # a second. What a foot has beyond this adds to those two, so that a run keeps up with stairs
_STRAIGHTEST = 0.995  # that a leg is made, unless the clip has it straighter
_MOST_SINK = 0.06  # by which the pelvis sinks before a locked foot is let go
_LOOK_AHEAD_SECONDS = 0.08  # so that a swinging foot is up before it meets a step
_KNEE_SPEED = 3.0  # a second, at which the knee of a stretched leg starts to return
_KNEE_GROWTH = 10.0  # times how far it sticks out is added to that, or the foot would lag through the floor
_NEARLY_STRAIGHT = 0.1  # a knee that sticks out less than this hardly shows which way it bends
_STANDING_SPEED = 0.15  # a second
_OUT_OF_STANCE = 0.06  # from where the clip has a standing foot
_TILT_SPEED = 5.0  # radians a second
_PELVIS_UP_SECONDS = 0.1  # in which its gap shrinks to 37%
_PELVIS_DOWN_SECONDS = 0.04  # shorter, or a leg would run out of reach and jerk it down


@state
class FootPlantSettings(State):
    weight: float  # 0 to 1
    max_step: float  # in the world
    height: float  # of the ground, unless that is a function
    lock: bool


@state
class Pelvis(State):
    has_started: bool  # until then, no other state counts
    world: Affine  # the entity's place on the last tick
    floor: float  # its height when the pelvis last moved
    goal: float  # the least rise of any foot
    rise: float  # from where the clip has it, in the world


@state
class Foot(State):
    lock: FootLock
    ground: Vec3  # the point that it stands on or swings over, in the world, with steps smoothed
    rise: float  # of that point above the entity's floor
    normal: Vec3  # of the ground there, in model space and smoothed
    straightening: float = 0.0  # by how much the knee sticks out less than in the clip, in model space
    is_easing: bool = False  # the leg is stretched, or its knee has not yet caught up since it was


@struct
class FootPlantData(Struct):
    settings: Ref[FootPlantSettings]
    ground: Ref[Ground]
    legs: Span[Leg]
    feet: Span[Foot]
    serial: int  # of the queries that hold its feet
    first_query: int


@routine
def ask_ground(data: FootPlantData, pelvis: Pelvis, context: ModifierContext) -> None:
    queries = context.ground
    settings = data.settings
    world = context.world
    size = length(world.y)
    if not (settings.weight > 0.0 and 0.0 < size < math.inf):
        pelvis.has_started = False
        return
    if data.serial == queries.serial:
        return
    if queries.count + len(data.legs) > len(queries.functions):
        queries.has_overflowed = True
        return
    data.serial = queries.serial
    data.first_query = queries.count
    if not (
        pelvis.has_started
        and length(subtract(world.origin, pelvis.world.origin)) < _TELEPORT * data.legs[0].length * size
    ):
        pelvis.has_started = False
        pelvis.world = world
    height = settings.height if data.ground.function == LEVEL else math.nan
    for index, leg in enumerate(data.legs):
        lock = data.feet[index].lock
        foot = joint_matrix(leg.bones[2], context)
        is_first = not (pelvis.has_started and length(subtract(foot.origin, lock.ankle)) < _TELEPORT * leg.length)
        advance_lock(lock, leg, foot, pelvis.world, settings.lock, is_first, context)
        ankle = add(map_point(world, Vec3(lock.ankle.x, 0.0, lock.ankle.z)), lock.offset)
        toe = add(map_point(world, lock.toe), lock.offset)
        if context.dt > 0.0 and not is_first:
            ahead = (1.0 - lock.contact) * _LOOK_AHEAD_SECONDS / context.dt
            toe = add(toe, scaled(subtract(ankle, data.feet[index].ground), ahead))
        add_foot(queries, data.ground.function, height, ankle, toe, _SLOPE_SPACING * leg.length * size)
    if context.has_matches:
        _step_into_stance(data, length(subtract(world.origin, pelvis.world.origin)), size, context.dt)
    pelvis.world = world


@inline
def _step_into_stance(data: FootPlantData, travel: float, size: float, dt: float) -> None:
    """A Match stops with its feet where they landed, perhaps crossed. They go to the clip's places, one at a time."""
    leg_length = data.legs[0].length * size
    if not travel < _STANDING_SPEED * leg_length * dt:
        return
    farthest = 0
    for index, foot in enumerate(data.feet):
        if foot.lock.must_let_go or not foot.lock.is_locked:
            return
        if length(foot.lock.offset) > length(data.feet[farthest].lock.offset):
            farthest = index
    lock = data.feet[farthest].lock
    lock.must_let_go = length(lock.offset) > _OUT_OF_STANCE * leg_length


@routine
def _solve(data: FootPlantData, pelvis: Pelvis, modifier: ModifierData, context: ModifierContext) -> None:
    if context.in_tick and data.serial == context.ground.serial:
        for index, leg in enumerate(data.legs):
            _follow_ground(data.feet[index], leg, data.first_query + index, data.settings, pelvis.has_started, context)
        _follow_feet(pelvis, data, context)
        pelvis.has_started = True
    weight = data.settings.weight
    up = unmap_vector(context.world, Vec3(0.0, weight, 0.0))
    if pelvis.has_started and weight > 0.0 and length(scaled(up, pelvis.rise)) < math.inf:
        _shift(modifier.subtrees[0], scaled(up, pelvis.rise), context)
        for index, leg in enumerate(data.legs):
            _place_foot(data.feet[index], leg, pelvis.rise, weight, context)


@inline
def _follow_ground(
    foot: Foot, leg: Leg, query: int, settings: FootPlantSettings, has_started: bool, context: ModifierContext
) -> None:
    """A slope is followed exactly. Only what the slope does not explain, such as a step, takes time."""
    queries: GroundQueries = context.ground
    world = context.world
    size = leg.length * length(world.y)
    floor = query_point(queries, query, ANKLE)
    height = height_at(queries, query, ANKLE)
    if abs(height - floor.y) <= settings.max_step:
        slope = slope_under(queries, query)
        at_toe = height_at(queries, query, TOE) - dot(slope, subtract(query_point(queries, query, TOE), floor))
        if height + _LEAST_STEP * size < at_toe <= floor.y + settings.max_step:
            height = at_toe
        expected = foot.ground.y + dot(slope, subtract(floor, foot.ground))
        across = Vec3(-slope.x, 1.0, -slope.z)
        normal = direction(Vec3(dot(world.x, across), dot(world.y, across), dot(world.z, across)))
    else:  # there is nothing to stand on, so the foot goes back to the clip
        height = floor.y
        expected = floor.y + foot.rise
        normal = Vec3(0.0, 1.0, 0.0)
        foot.lock.must_let_go = True
    if has_started:
        swing = math.hypot(floor.x - foot.ground.x, floor.z - foot.ground.z)
        excess = max(swing - _WALK_SWING_SPEED * size * context.dt, 0.0)
        lowest = expected - _FALL_SPEED * size * context.dt - excess
        highest = expected + _RISE_SPEED * size * context.dt + excess
        height = clamp(clamp(height, lowest, highest), floor.y - settings.max_step, floor.y + settings.max_step)
        gap = length(subtract(normal, foot.normal))
        normal = lerp(foot.normal, normal, clamp(_TILT_SPEED * context.dt / gap, 0.0, 1.0))
    foot.ground = Vec3(floor.x, height, floor.z)
    foot.rise = height - floor.y
    foot.normal = normal
    foot.is_easing &= has_started


@inline
def _follow_feet(pelvis: Pelvis, data: FootPlantData, context: ModifierContext) -> None:
    """The pelvis eases toward the lowest foot, but is never so high that a foot is out of reach."""
    goal = math.inf
    for foot in data.feet:
        goal = min(goal, foot.rise)
    floor = context.world.origin.y
    rise = goal
    if pelvis.has_started:
        # When the game moves the entity up a stair and the feet stay, the pelvis stays with the feet.
        # The goal then moves by about as much the other way, which it does not in a lift or a jump.
        fall = pelvis.floor - floor
        rise = pelvis.rise + clamp(2.0 * (goal - pelvis.goal), min(fall, 0.0), max(fall, 0.0))
        rise = goal + (rise - goal) * math.exp(
            -context.dt / (_PELVIS_UP_SECONDS if rise < goal else _PELVIS_DOWN_SECONDS)
        )
    for index, leg in enumerate(data.legs):
        highest = _highest_rise(data.feet[index], leg, context)
        lowest = goal - _MOST_SINK * leg.length * length(context.world.y)
        if not highest > lowest:
            data.feet[index].lock.must_let_go = True
            highest = lowest
        rise = min(rise, highest)
    pelvis.floor = floor
    pelvis.goal = goal
    pelvis.rise = rise


@inline
def _highest_rise(foot: Foot, leg: Leg, context: ModifierContext) -> float:
    """Of the pelvis, at which a leg still reaches."""
    world = context.world
    hip = map_point(world, joint_position(leg.bones[0], context))
    knee = map_point(world, joint_position(leg.bones[1], context))
    ankle = map_point(world, joint_position(leg.bones[2], context))
    straight = length(subtract(knee, hip)) + length(subtract(ankle, knee))
    reach = max(_STRAIGHTEST * straight, length(subtract(ankle, hip)))
    x, y, z = subtract(add(add(ankle, foot.lock.offset), scaled(world.y, foot.lock.rise)), hip)
    spare = reach * reach - x * x - z * z
    return foot.rise + y + math.sqrt(max(spare, 0.0)) if spare > -0.1 * reach * reach else -math.inf


@inline
def _shift(subtree: Subtree, offset: Vec3, context: ModifierContext) -> None:
    write_matrix(Affine(offset, offset, offset, offset), context.scratch)
    change = load4(context.scratch, 0)
    matrices = context.model_pose
    for joint in subtree.joints:
        store(matrices, joint * MATRIX + 12, load4(matrices, joint * MATRIX + 12) + change)


@inline
def _place_foot(foot: Foot, leg: Leg, pelvis_rise: float, weight: float, context: ModifierContext) -> None:
    up = Vec3(0.0, 1.0, 0.0)
    lock = foot.lock
    normal = direction(lerp(up, foot.normal, lock.contact * weight))
    offset = Vec3(lock.offset.x, foot.rise - pelvis_rise, lock.offset.z)
    offset = scaled(add(unmap_vector(context.world, offset), scaled(up, lock.rise)), weight)
    hip = joint_position(leg.bones[0], context)
    ankle = joint_position(leg.bones[2], context)
    over_slope = leg.ankle_height * (1.0 / max(normal.y, 0.5) - 1.0)  # a tilted foot is as thick as ever
    reach = subtract(add(add(ankle, offset), scaled(up, over_slope)), hip)

    limb = limb_through(hip, joint_position(leg.bones[1], context), ankle, Vec3(0.0, 0.0, 1.0))
    bend = _bend_knee(foot, leg, limb, length(reach), context)
    swing = shortest_arc(limb.axis, reach, up)
    tilt = shortest_arc(up, normal, up)
    if lock.twist != 0.0:
        tilt = multiply(tilt, about(up, lock.twist * weight * handedness(context.world)))
    move_limb(leg.bones, Bend(multiply(swing, bend.upper), multiply(swing, bend.lower)), tilt, context)


@inline
def _bend_knee(foot: Foot, leg: Leg, limb: Limb, distance: float, context: ModifierContext) -> Bend:
    """Near a straight leg, the least change of reach would snap the knee out, or swing it round."""
    straight = length(limb.upper) + length(limb.lower)
    in_clip = _knee_out(straight, length(add(limb.upper, limb.lower)))
    needed = _knee_out(straight, distance)
    if context.in_tick:
        _ease_knee(foot, leg, in_clip, needed, context.dt)
    out = clamp(in_clip - foot.straightening, 0.0, needed) if foot.is_easing else needed
    side = limb.side
    if leg.has_toes and out > in_clip:
        knee = _pushed_forward(leg, limb, in_clip, out, context)
        side = perpendicular(limb.axis, knee, side)
        out = length(knee)
    if out != needed:
        distance = math.sqrt(max(straight * straight - 4.0 * out * out, 0.0))
    return bend_limb(limb, side, length(limb.lower), distance)


@inline
def _ease_knee(foot: Foot, leg: Leg, in_clip: float, needed: float, dt: float) -> None:
    """The knee of a stretched leg comes out again gradually, until it has caught up with where it is needed."""
    out = max(in_clip - foot.straightening, 0.0)
    eased = foot.straightening - (_KNEE_SPEED * leg.length + _KNEE_GROWTH * out) * dt
    is_behind = foot.is_easing and eased > in_clip - needed
    foot.straightening = eased if is_behind else in_clip - needed
    foot.is_easing = is_behind or needed < in_clip


@inline
def _pushed_forward(leg: Leg, limb: Limb, in_clip: float, out: float, context: ModifierContext) -> Vec3:
    """Where a knee that must stick out further than the clip's does so, from the line between hip and ankle.

    A captured knee may be locked a little backward or sideways. Bending it further that way would break the leg.
    """
    knee = scaled(limb.side, in_clip)
    kneecap = perpendicular(limb.axis, map_vector(joint_matrix(leg.bones[0], context), leg.kneecap), limb.side)
    bias = _NEARLY_STRAIGHT * leg.length + max(-dot(knee, kneecap), 0.0)
    forward = direction(add(knee, scaled(kneecap, bias)))
    ahead = dot(knee, forward)
    push = math.sqrt(ahead * ahead + out * out - in_clip * in_clip) - ahead
    return add(knee, scaled(forward, min(push, 2.0 * (out - in_clip))))  # the limit takes it through straight smoothly


@inline
def _knee_out(straight: float, distance: float) -> float:
    """From the line between hip and ankle, were the two bones of one length."""
    return 0.5 * math.sqrt(max(straight * straight - distance * distance, 0.0))


KIND = modifier_kind(_solve, FootPlantSettings, Pelvis)
