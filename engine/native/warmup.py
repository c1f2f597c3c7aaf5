"""Compiles all of the engine's kernels. Numba uses one core, so a second process takes half of them."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from . import cache as disk
from .compiler import Kernel, kernels_in

_ENGINE = __name__.rsplit(".", 2)[0]
# These share most of their routines, which a process compiles once. They take as long as all the others.
_GRAPH_KERNELS = (f"{_ENGINE}.graph.", f"{_ENGINE}.posing.sample_poses")


def warmup() -> Path | None:
    """Compile the kernels now, unless they are cached. Returns the cache folder, or None if it cannot be written."""
    kernels = kernels_in(_ENGINE)
    missing = [each for each in kernels if not (each.is_loaded or each.is_cached)]
    own_half = [each for each in missing if each.name.startswith(_GRAPH_KERNELS)]
    if 0 < len(own_half) < len(missing) and _can_start_python():
        _compile_beside_another_process(own_half)
    for each in kernels:  # which also compiles whatever that process did not leave in the cache
        each.load()
    return disk.folder() if all(each.is_cached for each in kernels) else None


def _can_start_python() -> bool:
    """In a frozen game or an embedding program, `sys.executable` is that program."""
    return Path(sys.executable or "").name.lower().startswith("python") and os.path.isfile(sys.executable)


def _compile_beside_another_process(own_half: list[Kernel[..., Any]]) -> None:
    program = f"from {__name__} import _compile_other_half; _compile_other_half()"
    variables = os.environ | {"PYTHONPATH": os.pathsep.join(os.path.abspath(each) for each in sys.path)}
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-B", "-P", "-c", program]
    with subprocess.Popen(command, env=variables, stdin=quiet, stdout=quiet, stderr=quiet) as other:
        try:
            for each in own_half:
                each.load()
            other.wait()
        finally:
            other.kill()


def _compile_other_half() -> None:
    for each in kernels_in(_ENGINE):
        if not each.name.startswith(_GRAPH_KERNELS):
            each.load()
