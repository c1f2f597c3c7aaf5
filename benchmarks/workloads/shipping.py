"""What players get: the compiled libraries, and a frozen game."""

import importlib.util
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from harness import builds
from harness.figures import Figure, Skipped
from harness.shared import CHECKOUT
from harness.timing import race

import gambol

from . import calls, crowds, features

LIBRARY_TARGET = 1.1  # as a ratio to kernels that were compiled for this machine
SIZE_BUDGET = 150e6  # bytes
_ON_LIBRARIES = (crowds.crossfade, crowds.skinning, crowds.one_character, features.controller, features.full_character)
_GAME = """
import esper, gambol
gambol.install()
gambol.spawn(gambol.sample_model(), controller=gambol.sample_controller())
esper.process(1 / 60)
"""
_BARE = """
import numpy
from pyglm import glm
"""


def _run(*command: object, **options: object) -> str:
    finished = subprocess.run([*map(str, command)], capture_output=True, text=True, check=False, **options)
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


def libraries() -> Iterator[Figure]:
    """The best library for this processor, against the same kernels compiled on the spot."""
    with builds.installed(str(CHECKOUT)) as build:
        folder = build.folder / "libraries"
        _run(sys.executable, "-m", "gambol", "compile", "-o", folder)
        compiled = replace(build, name="the libraries", variables={"GAMBOL_KERNELS": str(folder)})
        jit = replace(build, name="the JIT", variables={"GAMBOL_CACHE_DIR": str(gambol.warmup())})
        for benchmark in (*_ON_LIBRARIES, calls.calls):
            for figure in builds.compare(benchmark, compiled, jit, rounds=4, target=LIBRARY_TARGET):
                yield replace(figure, workload=f"Libraries: {figure.workload}")


def _freeze(name: str, source: str, folder: Path) -> Path:
    (folder / f"{name}.py").write_text(f"{source}import time; print(time.time())")
    _run(sys.executable, "-m", "PyInstaller", f"{name}.py", cwd=folder)
    return folder / "dist" / name / name


def _seconds(program: Path) -> float:
    """Wall time until its last line, with an empty kernel cache."""
    start = time.time()
    return float(_run(program, env=os.environ | {"GAMBOL_CACHE_DIR": str(program.with_name("cache"))})) - start


def frozen() -> Iterator[Figure]:
    if not importlib.util.find_spec("PyInstaller"):
        raise Skipped("run `pip install pyinstaller`")
    with tempfile.TemporaryDirectory() as folder:
        game = _freeze("game", _GAME, Path(folder))
        bare = _freeze("bare", _BARE, Path(folder))
        size = sum(path.lstat().st_size for path in game.parent.rglob("*"))
        yield Figure("A frozen game's folder", size, "the budget", SIZE_BUDGET, target=1, unit="B")
        ours, theirs = race(partial(_seconds, game), partial(_seconds, bare), rounds=15)
        yield Figure("A frozen game, start to first tick", ours, "frozen numpy and PyGLM", theirs, target=2)
