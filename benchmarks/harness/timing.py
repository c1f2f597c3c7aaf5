"""Timing on a noisy machine: the sides of a ratio take turns, and each keeps its best."""

import math
import time
from collections.abc import Callable

Side = Callable[[], float]  # runs for a moment, and returns seconds
Clock = Callable[[], float]

REPEATS = 30  # as many as the yardstick takes
first_side_only = False  # set when builds are compared, since then a workload's own reference is not used


def least(
    work: Callable[[], object], *, calls: int = 1, repeats: int = REPEATS, clock: Clock = time.thread_time
) -> float:
    """Seconds a call in the quickest of several batches, after one call to fill the caches."""
    work()
    best = math.inf
    for _ in range(repeats):
        start = clock()
        for _ in range(calls):
            work()
        best = min(best, clock() - start)
    return best / calls


def race(*sides: Side, rounds: int = 7, every_side: bool = False) -> list[float]:
    """The best of each side, with the sides interleaved so that a slow spell falls on all of them."""
    if first_side_only and not every_side:
        return [min(sides[0]() for _ in range(min(rounds, 5))), *[math.nan] * (len(sides) - 1)]
    return [min(times) for times in zip(*([side() for side in sides] for _ in range(rounds)), strict=True)]
