"""Running a benchmark where no earlier one has scattered the pools or left heap to hand out again."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest.mock import patch

from .figures import Figure, Skipped

Benchmark = Callable[[], Iterator[Figure]]


def collect(benchmark: Benchmark) -> tuple[list[Figure], Skipped | None]:
    """A benchmark's figures, and the reason if it skipped the rest."""
    figures: list[Figure] = []
    try:
        for figure in benchmark():
            figures.append(figure)
    except Skipped as reason:
        return figures, reason
    return figures, None


def in_new_process(benchmark: Benchmark, **environment: str) -> Iterator[Figure]:
    """Yield and raise what a module-level benchmark does in a fresh interpreter."""
    with patch.dict(os.environ, environment), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        figures, skipped = pool.submit(collect, benchmark).result()
    yield from figures
    if skipped:
        raise skipped
