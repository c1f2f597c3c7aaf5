"""Timing this checkout and another build of Gambol in one run, in fresh processes that take turns."""

import os
import pickle
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

from .figures import Figure
from .processes import Benchmark
from .shared import CHECKOUT

_PACKAGE_FOLDERS = ("assets", "components", "engine", "systems", "tools")
# The benchmarks are always this checkout's. Only the package that `import gambol` finds differs.
_CHILD = """
import pickle, sys, gambol
from harness import processes, timing
assert gambol.__file__.startswith(sys.argv[1]), f"imported {gambol.__file__}, not the build in {sys.argv[1]}"
timing.first_side_only = True
result = processes.collect(pickle.load(sys.stdin.buffer))
with open(sys.argv[2], "wb") as file:
    pickle.dump(result, file)
"""


@dataclass(frozen=True)
class Build:
    """A copy of the package in `folder/gambol`, with a kernel cache of its own that starts empty."""

    name: str
    folder: Path

    def run(self, benchmark: Benchmark) -> list[Figure]:
        """A module-level benchmark's figures, from a fresh interpreter."""
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(self.folder), str(CHECKOUT / "benchmarks")]),
            "GAMBOL_CACHE_DIR": str(self.folder / "kernels"),
        }
        result = self.folder / "result.pickle"
        command = [sys.executable, "-c", _CHILD, self.folder, result]
        subprocess.run(command, input=pickle.dumps(benchmark), env=environment, cwd=self.folder, check=True)
        figures, skipped = pickle.loads(result.read_bytes())
        if skipped:
            raise skipped
        return figures


def _install(source: str, package: Path) -> None:
    """Copy the package from a folder, or extract it from a commit."""
    for folder in (Path(source, "gambol"), Path(source)):
        if (folder / "__init__.py").is_file() and (folder / "engine").is_dir():
            for name in _PACKAGE_FOLDERS:
                shutil.copytree(folder / name, package / name)
            for file in folder.glob("*.py"):
                shutil.copy(file, package)
            return
    archive = subprocess.run(["git", "archive", "--end-of-options", source], cwd=CHECKOUT, capture_output=True)
    if archive.returncode:
        raise SystemExit(f"--against {source}: is neither a folder that holds Gambol nor a commit of this checkout")
    with tarfile.open(fileobj=BytesIO(archive.stdout)) as files:
        files.extractall(package, filter="data")


@contextmanager
def installed(source: str) -> Iterator[Build]:
    """The build in a folder or a commit, in a temporary folder."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name).resolve()
        _install(source, folder / "gambol")
        yield Build(source, folder)


def compare(benchmark: Benchmark, ours: Build, theirs: Build, *, rounds: int, target: float) -> Iterator[Figure]:
    """Each figure's best in our build, against its best in theirs. The build that goes first alternates."""
    runs: tuple[list[list[Figure]], ...] = ([], [])
    for number in range(rounds):
        for side in (1, 0) if number % 2 else (0, 1):
            runs[side].append((ours, theirs)[side].run(benchmark))
    for pair in zip(*(zip(*side, strict=True) for side in runs), strict=True):
        our_best, their_best = (min(figures, key=lambda figure: figure.ours) for figures in pair)
        note = f"ours: {our_best.note}\n    theirs: {their_best.note}" if our_best.note else ""
        yield Figure(
            our_best.workload, our_best.ours, theirs.name, their_best.ours, target=target, unit=our_best.unit, note=note
        )
