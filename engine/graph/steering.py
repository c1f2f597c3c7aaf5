"""The trajectory that a Match's parameters ask for, and what brings a clip's own nearer to it.

Speeds among the constants are in leg lengths a second, so that they suit a body of any size.
"""

import math
from typing import NamedTuple

from ..matching.search import (
    ACTIVITY,
    FEATURES,
    PATH_DIRECTIONS,
    PATH_POSITIONS,
    PENALTY,
    POINT_SECONDS,
    POINTS,
    Database,
)
from ..math.geometry import Affine, Vec3, add, clamp, length, scaled, subtract
from ..math.root_step import RootStep
from ..math.rotations import smoothstep, unmap_vector
from ..native.compiler import inline, routine
from ..native.structs import Float32, Span
from .nodes.match import OFFSET_SECONDS, Matcher

_VELOCITY_RESPONSE = 2 * math.log(2) / 0.27  # a half-life of 0.27 s
_TURN_RESPONSE = 6.0
_SLOW = 0.2  # added to two speeds before they are compared, so that very slow ones count as equal
_LEAST_RATE = 0.65
_MOST_RATE = 1.12
_JOINT_SPEED = 0.88  # the share of the joints' top speed that a clip may use. The pull adds to it
_OFFSET_SPEED = 0.6  # that an offset adds to a joint, after a jump of cost 1
_OFFSET_SWIFT_SECONDS = 0.7 * OFFSET_SECONDS
_HELD_BELOW = 0.02  # the wanted speeds between which the root goes from held to free
_FREE_ABOVE = 0.07
_PULL = 0.15  # at most this share of the clip's speed, plus this share of the wanted one
_STRAFING_PULL = 0.5  # in place of the second, since few captures go sideways for long
_ASTRAY = 0.25
# Radians a second.
_TURN_PULL = 1.2  # for each radian that the clip lacks
_WIDE_TURN_PULL = 0.5  # for the square of that, since the clips may hold no turn at all
_MOST_TURN_PULL = 3.5


class Spring(NamedTuple):
    """Motion whose velocity is drawn to a goal, critically damped."""

    position: Vec3
    velocity: Vec3
    acceleration: Vec3


@routine
def spring_after(velocity: Vec3, acceleration: Vec3, goal: Vec3, seconds: float) -> Spring:
    """From the origin."""
    rate = _VELOCITY_RESPONSE
    gap = subtract(velocity, goal)
    slope = add(acceleration, scaled(gap, rate))
    left = math.exp(-rate * seconds)
    covered = add(scaled(gap, (1.0 - left) / rate), scaled(slope, (1.0 - left * (1.0 + rate * seconds)) / rate**2))
    return Spring(
        add(scaled(goal, seconds), covered),
        add(goal, scaled(add(gap, scaled(slope, seconds)), left)),
        scaled(subtract(acceleration, scaled(slope, rate * seconds)), left),
    )


@routine
def to_model(world: Affine, vector: Vec3) -> Vec3:
    """A vector on the ground, in model space. An entity of no size has none."""
    x, _, z = unmap_vector(world, vector)
    return Vec3(x, 0.0, z) if abs(x) + abs(z) < math.inf else Vec3(0.0, 0.0, 0.0)


@routine
def wrapped(angle: float) -> float:
    return (angle + math.pi) % math.tau - math.pi


@routine
def write_trajectory(
    database: Database,
    matcher: Matcher,
    world: Affine,
    turn: float,
    turn_rate: float,
    stretch: float,
    query: Span[Float32],
) -> None:
    """The character is to turn by `turn` in all, and is turning at `turn_rate`. `stretch` multiplies distances."""
    query[PENALTY] = 0.0
    is_moving = length(to_model(world, matcher.goal)) > _HELD_BELOW * database.leg_length
    query[ACTIVITY] = database.scales[ACTIVITY] if is_moving else 0.0
    for point in range(POINTS):
        seconds = (point + 1) * POINT_SECONDS
        x, _, z = to_model(world, spring_after(matcher.velocity, matcher.acceleration, matcher.goal, seconds).position)
        gap = (turn_rate * seconds - turn * (1.0 + _TURN_RESPONSE * seconds)) * math.exp(-_TURN_RESPONSE * seconds)
        at = 2 * point
        query[PATH_POSITIONS + at] = x * stretch * database.scales[PATH_POSITIONS]
        query[PATH_POSITIONS + at + 1] = z * stretch * database.scales[PATH_POSITIONS]
        query[PATH_DIRECTIONS + at] = math.sin(database.front + turn + gap) * database.scales[PATH_DIRECTIONS]
        query[PATH_DIRECTIONS + at + 1] = math.cos(database.front + turn + gap) * database.scales[PATH_DIRECTIONS]


@routine
def _mean_velocity(database: Database, features: Span[Float32], point: int) -> Vec3:
    """From now to a point of a trajectory."""
    at = PATH_POSITIONS + 2 * point
    seconds = (point + 1) * POINT_SECONDS
    return scaled(Vec3(features[at] * 1.0, 0.0, features[at + 1] * 1.0), 1.0 / (database.scales[at] * seconds))


@inline
def _heading(features: Span[Float32], point: int) -> float:
    return math.atan2(features[PATH_DIRECTIONS + 2 * point] * 1.0, features[PATH_DIRECTIONS + 2 * point + 1] * 1.0)


@inline
def _most_rate(database: Database, matcher: Matcher, frame: int) -> float:
    """At which no joint outruns the fastest in the clips, though a jump's offset adds to its speed."""
    added = _OFFSET_SPEED * database.leg_length * math.sqrt(matcher.jump_cost)
    spare = _JOINT_SPEED * database.top_joint_speed - (added if matcher.since_jump < _OFFSET_SWIFT_SECONDS else 0.0)
    return spare / database.joint_speeds[frame]


@inline
def correct(database: Database, matcher: Matcher, query: Span[Float32], frame: int, has_facing: bool) -> None:
    """Make up for what a frame's trajectory lacks of the query's: by the rate of play, and then by pulling the root."""
    leg = database.leg_length
    features = database.features.part(frame * FEATURES, FEATURES)
    wanted_speed = length(_mean_velocity(database, query, 1)) + _SLOW * leg
    own_speed = length(_mean_velocity(database, features, 1)) + _SLOW * leg
    matcher.rate = clamp(min(wanted_speed / own_speed, _most_rate(database, matcher, frame)), _LEAST_RATE, _MOST_RATE)

    wanted = _mean_velocity(database, query, 0)
    own = _mean_velocity(database, features, 0)
    lack = subtract(scaled(wanted, 1.0 / matcher.rate), own)
    most = _PULL * length(own) + (_STRAFING_PULL if has_facing else _PULL) * length(wanted)
    matcher.freedom = smoothstep(length(wanted), _HELD_BELOW * leg, _FREE_ABOVE * leg)
    x, _, z = scaled(lack, clamp(most / length(lack), 0.0, 1.0) * matcher.freedom)
    error = wrapped(_heading(query, 1) - _heading(features, 1))
    yaw = clamp(error * (_TURN_PULL + _WIDE_TURN_PULL * abs(error)), -_MOST_TURN_PULL, _MOST_TURN_PULL)
    matcher.pull = RootStep(x, 0.0, z, yaw if has_facing else yaw * matcher.freedom)


@inline
def is_astray(database: Database, query: Span[Float32], frame: int, rate: float) -> bool:
    """Whether a frame's trajectory ends further from the query's than a pull can mend."""
    wanted = _mean_velocity(database, query, POINTS - 1)
    own = scaled(_mean_velocity(database, database.features.part(frame * FEATURES, FEATURES), POINTS - 1), rate)
    return length(subtract(wanted, own)) > _ASTRAY * (max(length(wanted), length(own)) + _SLOW * database.leg_length)
