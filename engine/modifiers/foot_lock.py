"""Telling when a foot is planted, and holding it where it landed."""

import math

from ..math.geometry import Affine, Vec3, add, clamp, dot, length, map_point, map_vector, scaled, subtract
from ..math.rotations import smoothstep
from ..native.compiler import inline, routine
from ..native.state import State, Weight, state
from ..native.structs import Span, Struct, struct
from .base import ModifierContext, Subtree

# Lengths here are fractions of the leg's.
_LANDS_BELOW = 0.03  # a sole's height in the clip
_LIFTS_ABOVE = 0.04
_FLAT_WITHIN = 0.008  # by which the toe of a flat foot may be above its heel
_SUNK_BELOW = 0.03  # a toe that the clip pushes this far through the floor is not resting on it
_CLEAR_ABOVE = 0.16  # where the ground's tilt no longer matters
_SWING_SPEED = 0.3  # a second. A foot that gains on the body faster than this is swinging, however low
_MOST_PRESS = 0.012  # by which a ball is held below the clip's; more would keep the knee straight, and then pop it
_SETTLE_SPEED = 0.2  # a second, at which a ball comes down to the floor, and goes back to the clip's height
_WALK_SPEED = 1.5  # a second. Beyond it those two grow, since a run's contacts are short and its knees bent
_STEP_HEIGHT = 0.04  # of a foot that must go back to the clip's
_RELEASE_SECONDS = 0.25
_MOST_TWIST = math.radians(40)  # beyond this, a locked foot pivots with the body


@struct
class Leg(Struct):
    """One leg of a model."""

    bones: Span[Subtree]  # thigh, shin and foot
    length: float  # from hip to ankle by way of the knee, at rest and in model space
    ankle_height: float  # likewise
    toe: Vec3  # the front of the sole, in the foot's own axes
    ball: Vec3  # a humanoid's toe joint, likewise, about which its foot rolls; else the same as `toe`
    ball_height: float  # at rest
    kneecap: Vec3  # the way that a humanoid's knee bends, in the thigh's own axes
    has_toes: bool


@state
class FootLock(State):
    ankle: Vec3  # where the clip had it on the last tick, in model space
    toe: Vec3  # likewise, of the ball
    offset: Vec3  # from where the clip has the foot to where it is held, level and in the world
    twist: float  # likewise, in radians about the vertical
    hold: Weight  # 1 while it is locked, and falling to 0 once it is let go
    contact: Weight  # 1 on the ground, and 0 when it is well clear
    is_locked: bool
    must_let_go: bool  # it is out of reach or has no ground, and may not lock again until `hold` is 0
    rise: float = 0.0  # from where the clip has the foot, in model space, which keeps its ball on the floor


@inline
def _start(lock: FootLock, ankle: Vec3, toe: Vec3) -> None:
    lock.ankle = ankle
    lock.toe = toe
    lock.offset = Vec3(0.0, 0.0, 0.0)
    lock.twist = 0.0
    lock.rise = 0.0
    lock.hold = 0.0
    lock.is_locked = False
    lock.must_let_go = False


@inline
def advance_lock(
    lock: FootLock, leg: Leg, foot: Affine, before: Affine, may_lock: bool, is_first: bool, context: ModifierContext
) -> None:
    """`foot` is the clip's. `before` is the entity's place on the last tick."""
    world = context.world
    dt = context.dt
    ankle = foot.origin
    toe = map_point(foot, leg.ball)
    if is_first:
        _start(lock, ankle, toe)
    heel_lift = (ankle.y - leg.ankle_height) / leg.length
    toe_lift = map_point(foot, leg.toe).y / leg.length
    lift = min(heel_lift, toe_lift)
    stride = map_vector(world, subtract(ankle, lock.ankle))
    travel = _level(subtract(world.origin, before.origin))
    least_stride = _SWING_SPEED * leg.length * length(world.y) * dt
    is_swinging = dot(stride, travel) > least_stride * max(length(travel), least_stride)
    is_planted = lift < (_LIFTS_ABOVE if lock.is_locked else _LANDS_BELOW) and not is_swinging
    should_lock = may_lock and is_planted and not lock.must_let_go

    # A foot lands on its heel and rolls over its toe. Toes that bend bear the weight as soon as they are down.
    toes_rest = leg.has_toes and -_SUNK_BELOW < toe_lift < max(heel_lift + _FLAT_WITHIN, 0.0)
    if context.has_matches and may_lock and leg.has_toes:
        pace = max(length(travel) / (_WALK_SPEED * leg.length * length(world.y) * dt), 1.0) if dt > 0.0 else 1.0
        lock.rise = _ball_rise(lock, leg, toe.y, should_lock and toes_rest, pace, dt)
    else:
        lock.rise = 0.0
    if lock.is_locked and should_lock:
        on_toe = toes_rest or heel_lift >= _LIFTS_ABOVE
        was = _pivot(before, lock.ankle, lock.toe, lock.twist, on_toe)
        turned = math.atan2(before.z.z * world.z.x - before.z.x * world.z.z, dot(_level(before.z), world.z))
        lock.twist = clamp(lock.twist - turned, -_MOST_TWIST, _MOST_TWIST)
        lock.offset = add(lock.offset, subtract(was, _pivot(world, ankle, toe, lock.twist, on_toe)))
    else:
        _let_go(lock, dt)
    if dt > 0.0 or is_first:  # a tick of no length cannot tell a swing from a stance
        lock.is_locked = should_lock
    if lock.is_locked:
        lock.hold = 1.0
    lock.contact = 1.0 - smoothstep(lift, _LIFTS_ABOVE, _CLEAR_ABOVE)
    lock.ankle = ankle
    lock.toe = toe


@inline
def _ball_rise(lock: FootLock, leg: Leg, height: float, bears_weight: bool, pace: float, dt: float) -> float:
    """A ball that bears weight comes down to the floor and stays there, and no ball goes through the floor.

    Only a Match needs this: captured feet wobble, and the offset after a jump can sink them.
    """
    step = _SETTLE_SPEED * pace * leg.length * dt
    was_at = lock.toe.y + lock.rise
    rise = was_at - step - height if bears_weight else lock.rise + step
    arc = 4.0 * lock.hold * (1.0 - lock.hold) if lock.must_let_go else 0.0  # so that it steps, and does not slide
    lowest = leg.ball_height + arc * _STEP_HEIGHT * leg.length
    return max(clamp(rise, -_MOST_PRESS * pace * leg.length, 0.0), lowest - height)


@routine
def _pivot(world: Affine, ankle: Vec3, toe: Vec3, twist: float, on_toe: bool) -> Vec3:
    """The point that a locked foot is held by, in the world and before its offset. The twist is about the ankle."""
    x, _, z = map_vector(world, subtract(toe, ankle)) if on_toe else Vec3(0.0, 0.0, 0.0)
    sine, cosine = (math.sin(twist), math.cos(twist)) if on_toe and twist != 0.0 else (0.0, 1.0)
    return add(_level(map_point(world, ankle)), Vec3(cosine * x + sine * z, 0.0, cosine * z - sine * x))


@inline
def _let_go(lock: FootLock, dt: float) -> None:
    hold = max(lock.hold - dt / _RELEASE_SECONDS, 0.0)
    kept = smoothstep(hold, 0.0, 1.0) / smoothstep(lock.hold, 0.0, 1.0) if hold > 1e-9 else 0.0
    lock.offset = scaled(lock.offset, kept)
    lock.twist *= kept
    lock.hold = hold
    lock.must_let_go = lock.must_let_go and hold > 0.0


@inline
def _level(v: Vec3) -> Vec3:
    return Vec3(v.x, 0.0, v.z)
