"""Measures what inertialization decays: how the old pose differs from the new one, and how fast that changes."""

from ..native.compiler import inline, routine
from ..pose.blending import copy, subtract_pose, weighted_sum
from ..pose.layout import Pose
from ..pose.tasks import pose_buffer, run_tasks
from .animator_data import AnimatorData, frozen_pose
from .recording import record_state
from .state import StatePlayback
from .workspace import Workspace

VELOCITY_STEP = 2.0**-10  # seconds either side of a change, between which velocities are measured
BEFORE, NOW, AFTER, _NEW_POSE = range(4)  # pose buffers


@inline
def buffer_of(animator: AnimatorData, work: Workspace, buffer: int) -> Pose:
    return pose_buffer(animator.graph.skeleton, work.tasks, buffer)


@routine
def measure_offset(animator: AnimatorData, playback: StatePlayback, work: Workspace, slot: int, has_old: bool) -> None:
    """From the old poses in the buffers to a state's, into a slot of the frozen poses. Without `has_old` it is none."""
    skeleton = animator.graph.skeleton
    offset = buffer_of(animator, work, NOW)
    for buffer in (NOW, BEFORE, AFTER):
        old = buffer_of(animator, work, buffer)
        if has_old:
            record_state(animator, playback, work, _NEW_POSE, (buffer - NOW) * VELOCITY_STEP)
            run_tasks(skeleton, work.tasks)
            side = skeleton.zero_difference if buffer == NOW else offset
            subtract_pose(skeleton, old, buffer_of(animator, work, _NEW_POSE), side, False)
        else:
            copy(skeleton.zero_difference, old)
    copy(offset, frozen_pose(animator, slot, 0))
    before, after = buffer_of(animator, work, BEFORE), buffer_of(animator, work, AFTER)
    weighted_sum(after, 0.5 / VELOCITY_STEP, before, -0.5 / VELOCITY_STEP, frozen_pose(animator, slot, 1))
