"""Timing this checkout and another build of Gambol in one run, in fresh processes that take turns."""

import os
import pickle
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from io import BytesIO
from pathlib import Path
from subprocess import PIPE

from .figures import Figure
from .processes import Benchmark
from .shared import CHECKOUT

_PACKAGE_FOLDERS = ("assets", "components", "engine", "systems", "tools")
# The benchmarks are always this checkout's. Only the package that `import gambol` finds differs.
_CHILD = """
import pickle, sys, gambol
from harness import processes, timing
assert gambol.__file__.startswith(sys.argv[1]), f"imported {gambol.__file__}, not the build in {sys.argv[1]}"
parent, sys.stdout = sys.stdout.buffer, sys.stderr
def tell(message):
    pickle.dump(message, parent)
    parent.flush()
def wait_for_turn():
    tell(None)
    pickle.load(sys.stdin.buffer)
timing.wait_for_turn = wait_for_turn
tell(processes.collect(pickle.load(sys.stdin.buffer)))
"""


@dataclass(frozen=True)
class Build:
    """A copy of the package in `folder/gambol`, with a kernel cache of its own that starts empty."""

    name: str
    folder: Path
    variables: Mapping[str, str] = field(default_factory=dict)  # for the environment of its processes

    def turns(self, benchmark: Benchmark) -> Generator[list[Figure], None, None]:
        """Run a module-level benchmark in a fresh interpreter, which works only while the next item is awaited.

        It yields an empty list before each round of a `race`, and the figures at the end.
        """
        environment = os.environ | {
            "PYTHONPATH": os.pathsep.join([str(self.folder), str(CHECKOUT / "benchmarks")]),
            "GAMBOL_CACHE_DIR": str(self.folder / "kernels"),
            **self.variables,
        }
        command = [sys.executable, "-c", _CHILD, self.folder]
        with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, env=environment, cwd=self.folder) as child:
            assert child.stdin and child.stdout
            message = benchmark
            while True:
                pickle.dump(message, child.stdin)
                child.stdin.flush()
                try:
                    result = pickle.load(child.stdout)
                except EOFError:
                    raise RuntimeError(f"it failed in {self.name}, as shown above") from None
                if result:
                    break
                message = None
                yield []
        figures, skipped = result
        if skipped:
            raise skipped
        yield figures

    def run(self, benchmark: Benchmark) -> list[Figure]:
        """A benchmark's figures, with no other build taking turns."""
        return [*self.turns(benchmark)][-1]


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


def compare(benchmark: Benchmark, ours: Build, theirs: Build, *, rounds: int, target: float | None) -> Iterator[Figure]:
    """Each figure's best in our build, against its best in theirs. Without a `target`, each keeps its own.

    A round is a fresh process for each build. The two take turns every few ticks, so a slow spell falls on both.
    """
    runs: tuple[list[list[Figure]], ...] = ([], [])
    for _ in range(rounds):
        with closing(ours.turns(benchmark)) as our_turns, closing(theirs.turns(benchmark)) as their_turns:
            *_, last = zip(our_turns, their_turns, strict=True)
        for side, figures in zip(runs, last, strict=True):
            side.append(figures)
    for pair in zip(*(zip(*side, strict=True) for side in runs), strict=True):
        our_best, their_best = (min(figures, key=lambda figure: figure.ours) for figures in pair)
        note = f"ours: {our_best.note}\n    theirs: {their_best.note}" if our_best.note else ""
        yield replace(
            our_best, against=theirs.name, theirs=their_best.ours, target=target or our_best.target, note=note
        )
