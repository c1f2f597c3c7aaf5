"""Motion matching: when a Match searches, what for, and how it jumps to the frame that it finds.

A tick is split at each search, so its length changes neither when searches happen nor how many there are.
"""

import math

from ..matching.search import FEATURES, HIP_VELOCITY, NO_FRAME, PATH_POSITIONS, Database, cost_of, search
from ..math.crossing import TOLERANCE
from ..math.geometry import Affine, Vec3, add, clamp, length, map_vector, scaled, subtract
from ..math.root_step import RootStep, mix_steps, no_step
from ..native.compiler import inline, routine
from ..native.memory import clear, state_words
from ..pose.tasks import run_tasks
from ..tick import TickContext
from ..transform import world_or_identity
from .animator_data import AnimatorData, state_of
from .definitions import NONE, MatchNode
from .nodes.match import OFFSET_SECONDS, Matcher, matcher_at
from .offsets import AFTER, BEFORE, NOW, VELOCITY_STEP, measure_offset
from .parameters import read_source
from .recording import record_state
from .root_motion import state_step
from .state import FROM_STATE, StatePlayback
from .steering import correct, is_astray, spring_after, to_model, wrapped, write_trajectory
from .workspace import Workspace

_SEARCH_SECONDS = 0.1
_GOLDEN_RATIO = 0.6180339887498949  # spreads the searches of entities evenly in time
_SHARP_CHANGE = 0.3  # of the wanted velocity, as a share of the sum of the old and the new
_SHARP_TURN = math.radians(20)
_END_MARGIN = 2 * VELOCITY_STEP  # by which a clip is left before its end, so that its clock never wraps
_JUMP_COST = 0.15  # by which a frame must beat the present one
_NEIGHBOURS = 8  # frames on either side of the present one, which are not jumped to
_RESTING_POSE_SHARE = 0.1  # of the pose's cost that counts while it stands
_OVERSPEED = 1.5  # times the clips' top speed, beyond which more is not asked for
_TURN_LEAD_SECONDS = 0.25  # near a half turn, it keeps to the side that it will be on by then
_MOST_STRETCH = 3.0  # of a trajectory that is slower than a walk
# In leg lengths a second.
_LEAST_SPEED = 0.02  # that has a direction
_SLOW_WALK = 1.0


@inline
def _database(animator: AnimatorData, node: MatchNode) -> Database:
    return animator.clips[node.first_clip].database


@routine
def _goal(animator: AnimatorData, node: MatchNode) -> Vec3:
    return Vec3(read_source(animator, node.x), 0.0, read_source(animator, node.z))


@routine
def _go_to(animator: AnimatorData, node: MatchNode, playback: StatePlayback, frame: int, late: float) -> int:
    """Play on from `late` frames after a frame, and return that frame. For NO_FRAME any will do."""
    database = _database(animator, node)
    frame = frame if frame != NO_FRAME else database.candidates[0] * 1
    clip = database.clips[frame]
    first = database.first_frames[clip]
    matcher_at(animator.state, node.state_offset).clip = clip
    playback.timing_clip = clip
    playback.duration = animator.clips[node.first_clip + clip].cycle
    playback.time = max(frame - first + late, 0.0) * playback.duration / (database.first_frames[clip + 1] - first - 1)
    playback.just_entered = playback.has_start_time = True  # so that an event at a loop's start fires
    return frame


@routine
def enter_match(
    animator: AnimatorData, node: MatchNode, playback: StatePlayback, work: Workspace, root: RootStep
) -> None:
    """Start at the frame that best keeps the root's velocity. Without root motion, the game moves it as it asks."""
    database = _database(animator, node)
    matcher = matcher_at(animator.state, node.state_offset)
    world = world_or_identity(animator.transform)
    clear(state_words(matcher))
    matcher.rate = 1.0
    matcher.freedom = 1.0
    matcher.pose_share = 1.0
    velocity = map_vector(world, Vec3(root.x, 0.0, root.z)) if animator.graph.has_root_motion else _goal(animator, node)
    matcher.goal = matcher.velocity = _within_reach(database, world, velocity)
    for axis, speed in enumerate(to_model(world, matcher.goal)):
        work.query[HIP_VELOCITY + axis] = speed * database.scales[HIP_VELOCITY]
    write_trajectory(database, matcher, world, 0.0, 0.0, 1.0, work.query)
    frame = search(database, work.query, HIP_VELOCITY, 1.0, math.inf, NO_FRAME, NO_FRAME)
    _go_to(animator, node, playback, frame, 0.0)


@routine
def _within_reach(database: Database, world: Affine, velocity: Vec3) -> Vec3:
    return scaled(velocity, clamp(_OVERSPEED * database.top_speed / length(to_model(world, velocity)), 0.0, 1.0))


@routine
def plan_matches(tick: TickContext, animator: AnimatorData, work: Workspace, seconds_left: float) -> float:
    """Do the searches that are due, and return the seconds until the tick must be split for the next, or infinity."""
    wait = math.inf
    for layer in animator.layers:
        for which in range(1 + (layer.fade.source == FROM_STATE)):
            playback = layer.fade.previous if which else layer.current
            node = state_of(animator, playback).match
            if node:
                matcher = matcher_at(animator.state, node.state_offset)
                playback.rate = max(playback.rate, 0.0) * matcher.rate
                if layer.log.clip_ends >= tick.max_clip_ends:
                    tick.runaway = animator.entity
                elif seconds_left > 0.0 and playback.rate > 0.0:
                    if _is_due(animator, node, matcher, playback):
                        layer.log.clip_ends += 1
                        _search(animator, node, matcher, playback, work)
                    wait = min(wait, matcher.until_search, _time_left(playback) / playback.rate)
    return wait if wait < seconds_left else math.inf


@routine
def advance_matches(animator: AnimatorData, seconds: float) -> None:
    for layer in animator.layers:
        for which in range(1 + (layer.fade.source == FROM_STATE)):
            node = state_of(animator, layer.fade.previous if which else layer.current).match
            if node:
                matcher = matcher_at(animator.state, node.state_offset)
                matcher.until_search = max(matcher.until_search - seconds, 0.0)
                matcher.since_search += seconds
                matcher.since_jump += seconds
                if matcher.since_jump >= OFFSET_SECONDS:
                    matcher.poses = 0


@inline
def _time_left(playback: StatePlayback) -> float:
    return playback.duration - _END_MARGIN - playback.time


@inline
def _facing(animator: AnimatorData, node: MatchNode) -> float:
    return wrapped(math.radians(read_source(animator, node.facing)))


@inline
def _is_due(animator: AnimatorData, node: MatchNode, matcher: Matcher, playback: StatePlayback) -> bool:
    goal = _goal(animator, node)
    is_sharp = length(subtract(goal, matcher.asked)) > _SHARP_CHANGE * length(add(goal, matcher.asked))
    is_sharp |= node.facing.parameter != NONE and abs(wrapped(_facing(animator, node) - matcher.facing)) > _SHARP_TURN
    return is_sharp or matcher.until_search <= TOLERANCE or _time_left(playback) <= TOLERANCE


@routine
def _root_velocity(animator: AnimatorData, playback: StatePlayback, work: Workspace) -> RootStep:
    step = state_step(animator, playback, work.walk, 0.0, VELOCITY_STEP)
    return mix_steps(step, 1 / VELOCITY_STEP, step, 0.0)


@inline
def _placement(animator: AnimatorData) -> Affine:
    """The entity's axes in the world, after the root motion of this tick so far."""
    x, y, z, origin = world_or_identity(animator.transform)
    sine, cosine = math.sin(animator.root_delta.yaw), math.cos(animator.root_delta.yaw)
    return Affine(add(scaled(x, cosine), scaled(z, -sine)), y, add(scaled(x, sine), scaled(z, cosine)), origin)


@routine
def _search(
    animator: AnimatorData, node: MatchNode, matcher: Matcher, playback: StatePlayback, work: Workspace
) -> None:
    """Find the best frame for the wanted trajectory, jump to it unless it is playing, and correct what it lacks."""
    database = _database(animator, node)
    world = _placement(animator)
    root_velocity = _root_velocity(animator, playback, work)
    _read_parameters(animator, node, matcher, world)
    turn, turn_rate = _wanted_turn(animator, node, matcher, world, root_velocity.yaw)
    # Standing still would always be nearest to a very slow trajectory, so that is searched for as a walk's.
    speed = length(to_model(world, matcher.goal)) / database.leg_length
    stretch = clamp(_SLOW_WALK / speed, 1.0, _MOST_STRETCH) if speed > _LEAST_SPEED else 1.0
    write_trajectory(database, matcher, world, turn, turn_rate, stretch, work.query)

    # At rest, the nearest pose would keep it in whatever short pause it stopped in, jumping back again and again.
    is_at_rest = speed <= _LEAST_SPEED and matcher.freedom == 0.0 and abs(turn) < _SHARP_TURN
    pose_share = _RESTING_POSE_SHARE if is_at_rest else matcher.pose_share
    frame = _choose_frame(animator, node, matcher, playback, work, pose_share)
    write_trajectory(database, matcher, world, turn, turn_rate, 1.0, work.query)
    playback.rate /= matcher.rate
    correct(database, matcher, work.query, frame, node.facing.parameter != NONE)
    playback.rate *= matcher.rate
    # Clips with no start, or none that speeds up, have no frame that both carries on the pose and goes the wanted way.
    is_stuck = not matcher.log.has_jumped and is_astray(database, work.query, frame, matcher.rate)
    matcher.pose_share = matcher.pose_share / 2 if is_stuck else 1.0

    matcher.root_offset = no_step()
    matcher.root_offset = mix_steps(root_velocity, 1.0, _root_velocity(animator, playback, work), -1.0)
    if matcher.log.has_jumped:
        measure_offset(animator, playback, work, node.slot, True)
        matcher.poses = 2


@inline
def _read_parameters(animator: AnimatorData, node: MatchNode, matcher: Matcher, world: Affine) -> None:
    """Bring the wanted motion up to now, and set the time of the next search."""
    spring = spring_after(matcher.velocity, matcher.acceleration, matcher.goal, matcher.since_search)
    matcher.velocity = spring.velocity
    matcher.acceleration = spring.acceleration
    matcher.asked = _goal(animator, node)
    matcher.goal = _within_reach(_database(animator, node), world, matcher.asked)
    matcher.facing = _facing(animator, node)
    matcher.since_search = 0.0
    if matcher.until_search <= TOLERANCE:
        stagger = 0.0 if matcher.has_started else animator.entity * _GOLDEN_RATIO % 1.0
        matcher.until_search = _SEARCH_SECONDS * (1.0 - stagger)
    matcher.has_started = True


@inline
def _wanted_turn(
    animator: AnimatorData, node: MatchNode, matcher: Matcher, world: Affine, turn_rate: float
) -> tuple[float, float]:
    """The radians still to turn, and the rate to start at. Without root motion, the turning is the game's."""
    database = _database(animator, node)
    has_facing = node.facing.parameter != NONE
    facing = Vec3(math.sin(matcher.facing), 0.0, math.cos(matcher.facing))
    toward = to_model(world, facing if has_facing else matcher.goal)
    least = 0.0 if has_facing else _LEAST_SPEED * database.leg_length
    if not (animator.graph.has_root_motion and length(toward) > least):
        return 0.0, 0.0
    lead = clamp(turn_rate * _TURN_LEAD_SECONDS, -1.0, 1.0)
    return wrapped(math.atan2(toward.x, toward.z) - database.front - lead) + lead, turn_rate


@inline
def _choose_frame(
    animator: AnimatorData,
    node: MatchNode,
    matcher: Matcher,
    playback: StatePlayback,
    work: Workspace,
    pose_share: float,
) -> int:
    """Returns the frame that now plays. A jump leaves the poses from before it in the buffers."""
    database = _database(animator, node)
    query = work.query
    first = database.first_frames[matcher.clip] * 1
    last = database.first_frames[matcher.clip + 1] - 1
    place = first + clamp(playback.time / playback.duration, 0.0, 1.0) * (last - first)
    frame = int(place + 0.5)
    for feature in range(PATH_POSITIONS):
        query[feature] = database.features[frame * FEATURES + feature]

    log = matcher.log
    has_ended = _time_left(playback) <= TOLERANCE
    log.cost_to_beat = math.inf if has_ended else cost_of(database, query, frame, PATH_POSITIONS, FEATURES)
    skipped = min(_NEIGHBOURS, (last - first) // 4)
    skip_from = max(frame - skipped, first)
    skip_to = min(frame + skipped, last)
    best = search(database, query, 0, pose_share, log.cost_to_beat - _JUMP_COST, skip_from, skip_to)
    log.has_searched = True
    log.has_jumped = best != NO_FRAME or has_ended
    if log.has_jumped:
        for buffer in range(BEFORE, AFTER + 1):
            record_state(animator, playback, work, buffer, (buffer - NOW) * VELOCITY_STEP)
            run_tasks(animator.graph.skeleton, work.tasks)
        frame = _go_to(animator, node, playback, best, place - frame)
    log.pose_cost = cost_of(database, query, frame, 0, PATH_POSITIONS)
    log.trajectory_cost = cost_of(database, query, frame, PATH_POSITIONS, FEATURES)
    if log.has_jumped:
        matcher.poses = 0  # until the new offset has been measured
        matcher.since_jump = 0.0
        matcher.jump_cost = log.pose_cost
    return frame
