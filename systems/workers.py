"""The threads that share a large crowd.

A `ThreadPoolExecutor` would not do: it refuses work once the main thread has returned, and Ctrl-C can leave it locked.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from queue import SimpleQueue
from threading import Lock, Thread

_MAX_DEFAULT_THREADS = 8  # beyond this, memory is the limit


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MAX_DEFAULT_THREADS)


class _Task:
    """One worker's chance to join in a job."""

    def __init__(self, job: Callable[[], None]) -> None:
        self._job: Callable[[], None] | None = job
        self._running = Lock()
        self.error: Exception | None = None

    def run(self) -> None:
        with self._running:
            try:
                if self._job:
                    self._job()
            except Exception as error:
                self.error = error

    def close(self) -> None:
        """Wait for it if it has begun, and otherwise call it off."""
        with self._running:
            self._job = None


class _Workers:
    def __init__(self) -> None:
        self.tasks: SimpleQueue[_Task] = SimpleQueue()
        self.count = 0

    def grow_to(self, count: int) -> None:
        with suppress(RuntimeError):  # the system has no more threads to give, and fewer can do the job
            while self.count < count:
                Thread(target=self._work, name=f"gambol_{self.count}", daemon=True).start()
                self.count += 1

    def _work(self) -> None:
        while True:
            self.tasks.get().run()


@cache
def _workers_of(_process: int) -> _Workers:
    """By process, because a forked child has none of its parent's threads."""
    return _Workers()


def run_together(job: Callable[[], None], threads: int) -> None:
    """Run a job on this thread, and on as many of `threads - 1` others as wake before it is done."""
    workers = _workers_of(os.getpid())
    if workers.count < threads - 1:
        workers.grow_to(threads - 1)
    tasks = [_Task(job) for _ in range(min(threads - 1, workers.count))]
    try:
        for task in tasks:
            workers.tasks.put(task)
        job()
        for task in tasks:
            task.close()
    except BaseException:  # Ctrl-C too must not leave a kernel running
        for task in tasks:
            task.close()
        raise
    for task in tasks:
        if task.error:
            raise task.error
