"""Motion warping: bends the rest of a state's root motion so that it ends at a given place."""

import math

from ..math.crossing import TOLERANCE
from ..math.geometry import Vec3, dot, length, scaled, subtract
from ..math.root_step import RootStep, compose_steps, mix_steps, no_step, step_between
from ..math.rotations import unmap_vector
from ..native.compiler import inline, routine
from ..native.memory import clear, state_words
from ..transform import world_or_identity
from .animator_data import AnimatorData
from .playback import is_cyclic
from .root_motion import root_step
from .state import StatePlayback
from .walk import Walk

_EVEN_PART = 0.15  # of the error that counts as distance covered evenly in time, for clips that hardly move


@inline
def clock_to_phase(playback: StatePlayback, phase: float) -> float:
    """Seconds on a state's clock until it next reaches a phase. It is negative if it never will."""
    ahead = (phase * playback.duration - playback.time) * (-1.0 if playback.backward else 1.0)
    if is_cyclic(playback):
        return ahead + playback.duration if ahead <= TOLERANCE else ahead
    return ahead


@inline
def time_to_arrival(animator: AnimatorData) -> float:
    """In the animator's seconds. A warp whose phase was skipped by a seek ends here."""
    playback = animator.layers[0].current
    ahead = clock_to_phase(playback, animator.warp.until)
    if ahead < -TOLERANCE:
        clear(state_words(animator.warp))
    return max(ahead, 0.0) / abs(playback.rate) if animator.warp.is_active and playback.rate != 0.0 else math.inf


@inline
def _distance(step: RootStep) -> float:
    return length(Vec3(step.x, step.y, step.z))


@routine
def _goal(animator: AnimatorData) -> RootStep:
    """From where this tick's root motion has got to. It is not finite if the entity has no size."""
    warp = animator.warp
    world = world_or_identity(animator.transform)
    x, y, z = unmap_vector(world, subtract(warp.position, world.origin))
    facing = Vec3(math.sin(warp.heading), 0.0, math.cos(warp.heading))
    yaw = math.atan2(dot(facing, world.x) / length(world.x), dot(facing, world.z) / length(world.z))
    return step_between(animator.root_delta, RootStep(x, y, z, yaw))


@routine
def warp_step(animator: AnimatorData, walk: Walk, step: RootStep, seconds: float) -> RootStep:
    """Add to a step its part of the error: by how much the motion that remains would miss the goal."""
    left = time_to_arrival(animator)
    if not left < math.inf:
        return step
    arrives = (left - seconds) * abs(animator.layers[0].current.rate) <= TOLERANCE
    rest = no_step() if arrives else step_between(step, root_step(animator, walk, left))
    part_of_time = 1.0 if arrives else seconds / left
    goal = _goal(animator)
    if animator.warp.has_heading and not math.isnan(goal.yaw):
        yaw_error = (goal.yaw - step.yaw - rest.yaw + math.pi) % math.tau - math.pi
        step = mix_steps(step, 1.0, RootStep(0.0, 0.0, 0.0, yaw_error), part_of_time)
    reached = compose_steps(step, rest)
    error = subtract(Vec3(goal.x, goal.y, goal.z), Vec3(reached.x, reached.y, reached.z))
    if arrives:
        clear(state_words(animator.warp))
    if not 0.0 < length(error) < math.inf:
        return step
    # In proportion to the distance covered, so that the character slides little while the clip stands still.
    even = _EVEN_PART * length(error)
    part = (_distance(step) + even * part_of_time) / (_distance(step) + _distance(rest) + even)
    x, y, z = scaled(error, part)
    return mix_steps(step, 1.0, RootStep(x, y, z, 0.0), 1.0)
