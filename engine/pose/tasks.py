"""Pose tasks: the list of joint work that a graph records, and the loop that runs it.

A task writes one numbered buffer. One that takes two poses finds the second in the next buffer.
"""

import math

from ..native.compiler import inline, routine
from ..native.structs import Float32, Ref, Span, Struct, struct
from ..native.vectors import WIDTH, if_above, load, store
from .blending import add_pose, blend, copy, subtract_pose
from .inertialization import inertialize
from .layout import Pose, SkeletonData
from .sampling import BakedClip, sample

_SAMPLE, _COPY, _SUBTRACT, _BLEND, _ADD, _INERTIALIZE, _OVERRIDE = range(7)
BUFFER_COUNT = 5


@struct
class Task(Struct):
    operation: int
    buffer: int
    clip: Ref[BakedClip]
    operand: Span[Float32]  # a mask, or a pose that lies outside the buffers
    time: float  # seconds
    time_offset: float  # seconds by which to extrapolate
    weight: float


@struct
class TaskList(Struct):
    tasks: Span[Task]
    count: int
    buffers: Span[Float32]  # room for BUFFER_COUNT poses


@inline
def pose_buffer(skeleton: SkeletonData, tasks: TaskList, buffer: int) -> Pose:
    size = len(skeleton.rest)
    return tasks.buffers.part(buffer * size, size)


@inline
def _record(tasks: TaskList, operation: int, buffer: int) -> Task:
    task = tasks.tasks[tasks.count]
    tasks.count += 1
    task.operation = operation
    task.buffer = buffer
    return task


@inline
def record_sample(tasks: TaskList, buffer: int, clip: BakedClip, time: float, time_offset: float) -> None:
    task = _record(tasks, _SAMPLE, buffer)
    task.clip = clip
    task.time = time
    task.time_offset = time_offset


@inline
def record_copy(tasks: TaskList, buffer: int, pose: Pose) -> None:
    _record(tasks, _COPY, buffer).operand = pose


@inline
def record_subtract(tasks: TaskList, buffer: int, reference: Pose) -> None:
    """Turn a pose into its difference from a reference."""
    _record(tasks, _SUBTRACT, buffer).operand = reference


@inline
def record_blend(tasks: TaskList, buffer: int, weight: float, mask: Span[Float32], additive: bool) -> None:
    """Blend toward the next buffer, or add the difference that it holds."""
    task = _record(tasks, _ADD if additive else _BLEND, buffer)
    task.operand = mask
    task.weight = weight


@inline
def record_inertialize(tasks: TaskList, buffer: int, offset: Pose, weight: float, seconds: float) -> None:
    """Add part of an offset, and `seconds` of the velocity in the next buffer."""
    task = _record(tasks, _INERTIALIZE, buffer)
    task.operand = offset
    task.weight = weight
    task.time = seconds


@inline
def record_override(tasks: TaskList, buffer: int, values: Pose) -> None:
    """Replace a pose's floats with those of `values` that are not NaN."""
    _record(tasks, _OVERRIDE, buffer).operand = values


@routine
def run_tasks(skeleton: SkeletonData, tasks: TaskList) -> None:
    """Run what has been recorded, and empty the list."""
    for task in tasks.tasks.part(0, tasks.count):
        pose = pose_buffer(skeleton, tasks, task.buffer)
        if task.operation == _SAMPLE:
            sample(skeleton, task.clip, task.time, task.time_offset, pose)
        elif task.operation == _BLEND:
            blend(skeleton, pose, pose_buffer(skeleton, tasks, task.buffer + 1), task.weight, task.operand, pose)
        elif task.operation == _COPY:
            copy(task.operand, pose)
        elif task.operation == _SUBTRACT:
            subtract_pose(skeleton, pose, task.operand, skeleton.zero_difference)
        elif task.operation == _ADD:
            add_pose(skeleton, pose, pose_buffer(skeleton, tasks, task.buffer + 1), task.weight, task.operand)
        elif task.operation == _INERTIALIZE:
            velocity = pose_buffer(skeleton, tasks, task.buffer + 1)
            inertialize(skeleton, pose, task.operand, task.weight, velocity, task.time)
        else:
            for at in range(0, len(pose), WIDTH):
                values = load(task.operand, at)
                store(pose, at, if_above(values, -math.inf, values, load(pose, at)))
    tasks.count = 0
