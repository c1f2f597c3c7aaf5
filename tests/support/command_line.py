"""The command line, run in this process."""

import contextlib
import io
from typing import NamedTuple

from gambol.tools.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


def gambol_command(*arguments):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as exit_:
            return Outcome(exit_.code, out.getvalue(), err.getvalue())
    raise AssertionError("the command line did not exit")
