"""Two threads against one."""

import os
import time
from collections.abc import Iterator

import numpy as np
from harness.figures import Figure, Skipped
from harness.timing import race
from harness.worlds import DT, crossfading, tick

COUNT = 100


def _other_threads_seconds() -> float:
    return time.process_time() - time.thread_time()


def _idle_seconds(frames: int = 30) -> float:
    """The mean CPU time that other threads use while this one sleeps for a frame after a tick."""
    used = 0.0
    for _ in range(frames):
        tick()
        before = _other_threads_seconds()
        time.sleep(DT)
        used += _other_threads_seconds() - before
    return max(used / frames, 0.0)


def two_threads() -> Iterator[Figure]:
    if (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1) < 2:
        raise Skipped("this process has one core")
    with crossfading(COUNT, skinning="cpu") as one, crossfading(COUNT, skinning="cpu", threads=2) as two:
        wall = time.perf_counter
        ours, theirs = race(lambda: two.seconds(clock=wall), lambda: one.seconds(clock=wall), rounds=15)
        bits = [(world.palettes(), world.vertices(), np.array(world.runtime.checksum())) for world in (one, two)]
        assert all(a.tobytes() == b.tobytes() for a, b in zip(*bits, strict=True)), "two threads give other bits"
        two.enter()
        idle = _idle_seconds()
    note = f"wall time: {theirs / ours:.2f} times as fast, with the same bits"
    yield Figure(f"Two threads, {COUNT} skinned characters", ours, "one thread", theirs, target=1 / 1.6, note=note)
    yield Figure("Two threads, CPU used between ticks", idle, "the pause", DT, target=0.01)
