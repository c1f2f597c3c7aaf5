"""From starting a process to the end of its first tick."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness.figures import Figure, quantity
from harness.shared import STANDARD, shared_file
from harness.timing import race

COLD_BUDGET = 30.0  # seconds
_GAME = """
import sys, esper, gambol
gambol.install()
gambol.spawn(gambol.load_model(sys.argv[1]), clip="Walk")
esper.process(1 / 60)
"""
_BARE_NUMBA = """
import numba
@numba.njit(cache=True)
def double(x):
    return 2 * x
double(1.0)
"""


def _seconds(source: str, script: Path) -> float:
    """Wall time until a script's last line, with its caches beside it."""
    if not script.exists():  # numba compiles again once the file's date changes
        script.write_text(f"{source}import time; print(time.time())")
    caches = {"GAMBOL_CACHE_DIR": str(script.parent / "kernels"), "NUMBA_CACHE_DIR": str(script.parent / "jit")}
    command = [sys.executable, script, shared_file(STANDARD)]
    start = time.time()
    finished = subprocess.run(command, env=os.environ | caches, capture_output=True, text=True, check=False)
    assert finished.returncode == 0, finished.stderr
    return float(finished.stdout) - start


def _children_seconds() -> float:
    return os.times().children_user + os.times().children_system


def cold_start() -> Iterator[Figure]:
    """With an empty kernel cache. It leaves the kernels in GAMBOL_CACHE_DIR, for the benchmarks that follow."""
    kernels = Path(os.environ["GAMBOL_CACHE_DIR"])
    assert not kernels.exists(), "the kernel cache is not empty"
    yield _cold(kernels.with_name("game.py"))


def _cold(game: Path) -> Figure:
    before = _children_seconds()
    seconds = _seconds(_GAME, game)
    note = f"wall time; CPU time was {quantity(_children_seconds() - before)}" if os.name == "posix" else ""
    return Figure("Start to first tick, cold", seconds, "the budget", COLD_BUDGET, target=1, note=note)


def startup() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        game = Path(folder, "game.py")
        bare = Path(folder, "bare.py")
        yield _cold(game)
        _seconds(_BARE_NUMBA, bare)
        ours, theirs = race(lambda: _seconds(_GAME, game), lambda: _seconds(_BARE_NUMBA, bare), rounds=5)
        yield Figure("Start to first tick, warm", ours, "one cached numba call", theirs, target=3)
