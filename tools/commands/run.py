"""`gambol run`."""

import json
import sys
from contextlib import closing, nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ..terminal import report


def command(
    file: Annotated[str, typer.Argument(help="One JSON command a line, or - for standard input.", metavar="FILE")],
    root: Annotated[
        Path, typer.Option(help="The asset root: paths start here, and nothing is written outside.", file_okay=False)
    ] = Path(),
    keep_going: Annotated[bool, typer.Option("--keep-going", help="Run the commands after a failed one too.")] = False,
) -> None:
    """Run a command file, and answer each command with a line of JSON.

    The commands are animator.write, spawn, set, trigger, play, seek, tick, query, explain, expect and delete.

    Example:
      gambol run walk.jsonl

      where walk.jsonl holds:
      {"command": "spawn", "model": "sample", "controller": "sample"}
      {"command": "set", "name": "Speed", "value": 1.2}
      {"command": "tick", "seconds": 1}
      {"command": "query"}
    """
    from ..command_files.lines import answers

    failed = False
    with (
        nullcontext(sys.stdin.buffer) if file == "-" else open(file, "rb") as stream,
        closing(answers(stream, name="<stdin>" if file == "-" else file, root=root)) as results,
    ):
        for answer in results:
            print(json.dumps(answer), flush=True)
            if not answer["ok"]:
                report(f"error: {answer['error']}")
                failed = True
                if not keep_going:
                    break
    if failed:
        raise typer.Exit(1)
