"""The crowd figures with AVX-512 switched off, for Gambol and the yardstick alike."""

from collections.abc import Iterator
from dataclasses import replace

from harness.figures import Figure, Skipped
from harness.processes import in_new_process
from llvmlite.binding import get_host_cpu_features

from . import crowds

_WIDE = ("avx512", "avx10", "evex512")


def _crowd_figures() -> Iterator[Figure]:
    yield from crowds.crossfade()
    yield from crowds.crossfade_10000()
    yield from crowds.skinning()


def without_avx512() -> Iterator[Figure]:
    features = get_host_cpu_features()
    if not any(present and name.startswith(_WIDE) for name, present in features.items()):
        raise Skipped("this processor has no AVX-512, so every other figure is already without it")
    narrow = [f"{'+' if present and not name.startswith(_WIDE) else '-'}{name}" for name, present in features.items()]
    for figure in in_new_process(_crowd_figures, NUMBA_CPU_FEATURES=",".join(sorted(narrow))):
        yield replace(figure, workload=f"No AVX-512: {figure.workload}", target=None)
