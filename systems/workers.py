"""Shares a kernel among threads, which sleep between ticks."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache

_MOST_BY_DEFAULT = 8  # beyond this, memory is the limit


def default_threads() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_BY_DEFAULT)


@cache
def _helpers(_process: int, count: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child has its parent's pool but none of its threads."""
    return ThreadPoolExecutor(count, thread_name_prefix="gambol")


def share(job: Callable[[int], None], threads: int, *, of: int) -> None:
    """Run `job(thread)` on up to `threads` threads, this one as number 0. A job claims work until none is left."""
    helpers = [_helpers(os.getpid(), of - 1).submit(job, thread) for thread in range(1, min(threads, of))]
    try:
        job(0)
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
