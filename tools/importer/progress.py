"""How far an import has got."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from rich import progress as bars
from rich.console import Console

from ...engine.data.clip import Clip
from ..terminal import plain

Progress = Callable[[str, int, int], None]  # what is being done, and how many such steps are done out of how many

QUIET_SECONDS = 2.0  # for which a log gets no lines of progress


@contextmanager
def progress_display() -> Iterator[Progress]:
    """A bar on a terminal. A log or a pipe gets a line for each step, once the work has proved long."""
    if not sys.stdout.isatty():
        start = time.monotonic()

        def print_line(step: str, done: int, total: int) -> None:
            if total > 1 and time.monotonic() - start >= QUIET_SECONDS:
                print(f"  {plain(step)} ({done + 1}/{total})", flush=True)

        yield print_line
        return
    columns = bars.TextColumn("  {task.description}", markup=False), bars.BarColumn(), bars.MofNCompleteColumn()
    with bars.Progress(*columns, console=Console(), transient=True, redirect_stderr=sys.stderr.isatty()) as bar:
        task = bar.add_task("")
        yield lambda step, done, total: bar.update(task, description=plain(step), completed=done, total=total)


def each_clip(progress: Progress, stage: str, clips: Sequence[Clip]) -> Iterator[Clip]:
    """The clips, each announced as its turn comes."""
    for done, clip in enumerate(clips):
        progress(f"{stage} {clip.label}", done, len(clips))
        yield clip
