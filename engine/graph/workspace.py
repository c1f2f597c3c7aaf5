"""Scratch memory for evaluating graphs. Each thread has its own."""

import threading
from functools import cache
from operator import attrgetter
from typing import cast

import numpy as np

from ..data.controller import MAX_LAYERS
from ..matching.search import QUERY_SIZE
from ..modifiers.base import ModifierContext
from ..native.pool import aligned_floats
from ..native.structs import Float32, Span, Struct, dtype_of, struct
from ..pose.layout import BLOCK, ModelPose
from ..pose.tasks import Task, TaskList
from .walk import MAX_ACTIVE_CLIPS, ActiveClip, Visit, Walk

_SPARE_BUFFERS = 5  # that hold other poses while a state is sampled, and a mean's scratch
_MAX_TASKS = MAX_LAYERS * 8 * MAX_ACTIVE_CLIPS  # two states a layer, and a few tasks a clip


@struct
class Workspace(Struct):
    walk: Walk
    tasks: TaskList
    affines: Span[Float32]  # for local-to-model
    preview: ModelPose  # of a pose that is sampled only to be read
    query: Span[Float32]  # the features that a Match searches for
    modifier_context: ModifierContext


class _TaskMemory(threading.local):
    def __init__(self) -> None:
        self.tasks: Span[Task] = Span(np.empty(_MAX_TASKS, dtype_of(Task)))  # untouched pages take no memory


_task_memory = _TaskMemory()


class Scratch(threading.local):
    """Each thread that reads `workspace` gets one of its own, which is freed when the thread ends."""

    def __init__(self, pose_size: int, buffers: int) -> None:
        self.workspace = work = Workspace()
        work.walk.stack = Span(np.zeros(MAX_ACTIVE_CLIPS, dtype_of(Visit)))
        work.walk.clips = Span(np.zeros(MAX_ACTIVE_CLIPS, dtype_of(ActiveClip)))
        work.tasks.tasks = _task_memory.tasks
        work.tasks.buffers = Span(aligned_floats(buffers * pose_size))
        work.tasks.buffer_weights = Span(np.zeros(buffers))
        work.affines = Span(aligned_floats(2 * pose_size))
        work.preview = Span(aligned_floats(2 * pose_size))
        work.query = Span(aligned_floats(QUERY_SIZE))


_shared_scratch = cache(Scratch)


def scratch_for(pose_size: int, active_clips: int) -> Scratch:
    """For poses up to a size, and states with up to so many active clips. Graphs of about that size share it."""
    return _shared_scratch(BLOCK << (pose_size // BLOCK).bit_length(), _SPARE_BUFFERS + max(active_clips, 3))


# For a class with a `_scratch`: the calling thread's workspace.
own_workspace = cast(Workspace, property(attrgetter("_scratch.workspace")))
