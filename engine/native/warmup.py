"""Compiles all of the engine's kernels. Numba uses one core, so a second process takes half of them."""

import importlib.util
import os
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from ..errors import GambolError, log
from . import cache as disk
from . import libraries
from .compiler import Kernel, kernels_in
from .targets import HOST, Target

_ENGINE = __name__.rsplit(".", 2)[0]
# These share most of their routines, which a process compiles once. They take as long as all the others.
_GRAPH_KERNELS = (f"{_ENGINE}.graph.", f"{_ENGINE}.posing.sample_poses")
_PROGRESS = "Compiled %d of %d kernels"
_SECONDS_BETWEEN_REPORTS = 3.0


def warmup() -> Path | None:
    """Compile the kernels now, unless they are cached. Returns the cache folder, or None if it cannot be written.

    With compiled libraries it loads those, and returns their folder.
    """
    kernels = kernels_in(_ENGINE)
    waiting = [each for each in kernels if not each.is_loaded]
    if libraries.FOLDER is None:
        compile_all(waiting, [HOST])
    for each in waiting:
        each.load()
    return libraries.FOLDER or (disk.folder() if all(each.is_cached([HOST]) for each in kernels) else None)


def compile_all(kernels: Sequence[Kernel[..., Any]], targets: Sequence[Target]) -> None:
    """Compile those that the cache lacks, and log the progress."""
    if kernels and not all(map(importlib.util.find_spec, ("numba", "llvmlite"))):
        raise GambolError(
            "compiling the kernels needs numba and llvmlite: pip install numba, "
            "or set GAMBOL_KERNELS to a folder that `gambol compile` wrote on a machine that has them"
        )
    missing = [each for each in kernels if not each.is_compiled(targets)]
    if not missing:
        return
    progress = _Progress(missing, targets)
    other_half = [each for each in missing if _is_in_other_half(each)]
    if 0 < len(other_half) < len(missing) and _can_start_python():
        with suppress(OSError), _other_process(targets) as other:  # a sandbox may not let it start
            progress.compile([each for each in missing if each not in other_half])
            while other.poll() is None:
                time.sleep(0.1)
                progress.report()
    progress.compile(missing)  # whatever that process did not leave in the cache
    log.warning(_PROGRESS, len(missing), len(missing))


class _Progress:
    """It logs warnings, the lowest level that Python shows a game with no logging set up."""

    def __init__(self, kernels: Sequence[Kernel[..., Any]], targets: Sequence[Target]) -> None:
        self._kernels = kernels
        self._targets = targets
        self._reported = 0
        self._reported_at = time.monotonic()

    def compile(self, kernels: Sequence[Kernel[..., Any]]) -> None:
        for each in kernels:
            each.objects(self._targets)
            self.report()

    def report(self) -> None:
        if time.monotonic() - self._reported_at < _SECONDS_BETWEEN_REPORTS:
            return
        done = sum(each.is_compiled(self._targets) for each in self._kernels)
        if self._reported < done < len(self._kernels):
            log.warning(_PROGRESS, done, len(self._kernels))
            self._reported = done
            self._reported_at = time.monotonic()


def _is_in_other_half(kernel: Kernel[..., Any]) -> bool:
    return kernel.name.startswith(f"{_ENGINE}.") and not kernel.name.startswith(_GRAPH_KERNELS)


def _can_start_python() -> bool:
    """In a frozen game or an embedding program, `sys.executable` is that program."""
    return Path(sys.executable or "").name.lower().startswith("python") and os.path.isfile(sys.executable)


@contextmanager
def _other_process(targets: Sequence[Target]) -> Iterator[Any]:
    import subprocess

    program = f"from {__name__} import Target, _compile_other_half; _compile_other_half({list(targets)})"
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(os.path.abspath(each) for each in sys.path)}
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-B", "-P", "-c", program]
    with subprocess.Popen(command, env=variables, stdin=quiet, stdout=quiet, stderr=quiet) as other:
        try:
            yield other
        finally:
            other.kill()


def _compile_other_half(targets: Sequence[Target]) -> None:
    for each in filter(_is_in_other_half, kernels_in(_ENGINE)):
        each.objects(targets)
