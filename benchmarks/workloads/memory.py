"""What a character holds, and what a tick allocates."""

import tracemalloc
from collections.abc import Iterator

from harness.figures import Figure
from harness.resident import resident_bytes
from harness.worlds import crossfading, tick

BUDGET = 20_000  # bytes


def character() -> Iterator[Figure]:
    """In mid-fade, with its share of esper's own tables."""
    count = 10_000
    with crossfading(100):  # pays for the kernels, the model and its clips
        before = resident_bytes()
        with crossfading(count):
            size = (resident_bytes() - before) / count
    yield Figure("A palette-only character, resident memory", size, "the budget", BUDGET, target=1, unit="B")


def _peak_of_a_tick(count: int) -> int:
    """Python's and numpy's allocations. Kernels make none."""
    with crossfading(count):
        peaks = []
        tracemalloc.start()
        for _ in range(15):
            tracemalloc.reset_peak()
            before = tracemalloc.get_traced_memory()[0]
            tick()
            peaks.append(tracemalloc.get_traced_memory()[1] - before)
        tracemalloc.stop()
        return max(peaks[5:])  # the first ticks replace values that were made before tracing began


def allocation() -> Iterator[Figure]:
    large, small = _peak_of_a_tick(10_000), _peak_of_a_tick(1000)
    yield Figure("Allocated in a steady tick of 10,000", large, "a tick of 1,000", small, target=1, unit="B")
