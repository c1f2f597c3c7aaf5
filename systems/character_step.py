"""The base of the steps that run a kernel over all characters, and the threads that share it."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

from ..components.world.characters import CharacterRegistry
from ..components.world.state import WorldState
from ..engine.graph.workspace import Workspace, workspace
from .step import Step

_MAX_DEFAULT_THREADS = 8  # beyond this, memory is the limit


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_THREADS)


@cache
def _thread_pool(_process: int, count: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child has its parent's pool but none of its threads."""
    return ThreadPoolExecutor(count, thread_name_prefix="gambol")


class CharacterStep(Step):
    """Each says how much work is worth a thread: about 150 microseconds, below which waking it costs more."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.characters = world.service(CharacterRegistry)

    def run_on_threads(self, job: Callable[[Workspace], None], threads: int) -> None:
        """Run `job` on up to that many threads, this one included. It claims rows until none are left."""
        characters = self.characters
        pool = _thread_pool(os.getpid(), characters.threads - 1)
        numbers = range(1, min(threads, characters.threads))
        size = characters.largest_pose, characters.most_active_clips
        others = [pool.submit(job, workspace(*size, number)) for number in numbers]
        try:
            job(characters.workspace)
        finally:
            for other in others:
                if not other.cancel():
                    other.result()
