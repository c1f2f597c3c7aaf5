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
from .mean import mean_pose
from .model_space import to_model_space_layer
from .sampling import BakedClip, sample
from .winding import Winding, prefetch_tracked, unwind

_SAMPLE, _COPY, _SUBTRACT, _BLEND, _MEAN, _UNWIND, _ADD, _MODEL_SPACE, _INERTIALIZE, _OVERRIDE = range(10)


@struct
class Task(Struct):
    operation: int
    buffer: int
    clip: Ref[BakedClip]
    operand: Span[Float32]  # a mask, or a pose that lies outside the buffers
    time: float  # seconds
    time_offset: float  # seconds by which to extrapolate
    weight: float
    count: int  # of the poses in a mean
    winding: Ref[Winding]
    vectors: Pose  # of the winding
    is_additive: bool  # the pose being inertialized is a difference


@struct
class TaskList(Struct):
    tasks: Span[Task]
    count: int
    buffers: Span[Float32]
    buffer_weights: Span[float]  # of the clips last sampled into them
    remembers: bool  # this is the tick's own pose, so windings move on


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
def record_sample(
    tasks: TaskList, buffer: int, clip: BakedClip, time: float, time_offset: float, weight: float
) -> None:
    """The weight is for a mean that follows."""
    task = _record(tasks, _SAMPLE, buffer)
    task.weight = weight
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
def record_mean(tasks: TaskList, buffer: int, count: int) -> None:
    """Of the clips sampled into `count` buffers from this one on. The one after them is scratch."""
    _record(tasks, _MEAN, buffer).count = count


@inline
def record_unwind(
    tasks: TaskList, buffer: int, weight: float, mask: Span[Float32], winding: Winding, vectors: Pose
) -> None:
    """Keep the blend that follows going the same way round as on the last tick."""
    task = _record(tasks, _UNWIND, buffer)
    task.operand = mask
    task.weight = weight
    task.winding = winding
    task.vectors = vectors
    prefetch_tracked(winding, vectors)  # to arrive while the clips are sampled


@inline
def record_model_space(tasks: TaskList, buffer: int, mask: Span[Float32]) -> None:
    """Prepare the next buffer to be blended over this one in model space. The two after it are scratch."""
    _record(tasks, _MODEL_SPACE, buffer).operand = mask


@inline
def record_inertialize(
    tasks: TaskList, buffer: int, offset: Pose, weight: float, seconds: float, is_additive: bool
) -> None:
    """Add part of an offset, and `seconds` of the velocity in the next buffer."""
    task = _record(tasks, _INERTIALIZE, buffer)
    task.operand = offset
    task.weight = weight
    task.time = seconds
    task.is_additive = is_additive


@inline
def record_override(tasks: TaskList, buffer: int, values: Pose) -> None:
    """Replace a pose's floats with those of `values` that are not NaN."""
    _record(tasks, _OVERRIDE, buffer).operand = values


@routine
def run_tasks(skeleton: SkeletonData, tasks: TaskList) -> None:
    """Run what has been recorded, and empty the list."""
    for task in tasks.tasks.part(0, tasks.count):
        pose = pose_buffer(skeleton, tasks, task.buffer)
        following = pose_buffer(skeleton, tasks, task.buffer + 1)
        if task.operation == _SAMPLE:
            sample(task.clip, task.time, task.time_offset, pose)
            tasks.buffer_weights[task.buffer] = task.weight
        elif task.operation == _BLEND:
            blend(skeleton, pose, following, task.weight, task.operand, pose)
        elif task.operation == _UNWIND:
            unwind(skeleton, pose, following, task.weight, task.operand, task.winding, task.vectors, tasks.remembers)
        elif task.operation == _MEAN:
            poses = tasks.buffers.part(task.buffer * len(pose), task.count * len(pose))
            weights = tasks.buffer_weights.part(task.buffer, task.count)
            mean_pose(skeleton, poses, weights, pose_buffer(skeleton, tasks, task.buffer + task.count))
        elif task.operation == _COPY:
            copy(task.operand, pose)
        elif task.operation == _SUBTRACT:
            subtract_pose(skeleton, pose, task.operand, skeleton.zero_difference, True)
        elif task.operation == _ADD:
            add_pose(skeleton, pose, following, task.weight, task.operand, True)
        elif task.operation == _MODEL_SPACE:
            scratch = pose_buffer(skeleton, tasks, task.buffer + 2), pose_buffer(skeleton, tasks, task.buffer + 3)
            to_model_space_layer(skeleton, pose, following, task.operand, scratch[0], scratch[1])
        elif task.operation == _INERTIALIZE:
            inertialize(skeleton, pose, task.operand, task.weight, following, task.time, task.is_additive)
        else:
            for at in range(0, len(pose), WIDTH):
                values = load(task.operand, at)
                store(pose, at, if_above(values, -math.inf, values, load(pose, at)))
    tasks.count = 0
    tasks.remembers = False
