"""Timing on a noisy machine: the sides of a ratio take turns, and each keeps its best."""

import gc
import math
import time
from collections.abc import Callable

Side = Callable[[], float]  # runs for a moment, and returns seconds
Clock = Callable[[], float]

REPEATS = 30  # as many as the yardstick takes
# Set when two builds are compared. It pauses this process while the other build's takes a turn.
wait_for_turn: Callable[[], None] | None = None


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


def once(work: Callable[[], object]) -> float:
    """Seconds of a single call. The collector waits, since its pauses follow the size of the whole heap."""
    gc.disable()
    start = time.thread_time()
    work()
    elapsed = time.thread_time() - start
    gc.enable()
    return elapsed


def race(*sides: Side, rounds: int = 7, every_side: bool = False) -> list[float]:
    """The best of each side, with the sides interleaved so that a slow spell falls on all of them.

    When builds are compared, the other build is the reference. Only the first side then runs, unless `every_side`.
    """
    best = [math.inf] * len(sides)
    for _ in range(rounds):
        if wait_for_turn:
            wait_for_turn()
        for index, side in enumerate(sides[:1] if wait_for_turn and not every_side else sides):
            best[index] = min(best[index], side())
    return best
