"""What the commands print."""

import sys
from collections.abc import Sequence

_NAMES_LISTED = 8


def plain(text: object) -> str:
    """Text that stays on one line and cannot steer the terminal, whatever names from a file it holds."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in str(text))


def report(message: object) -> None:
    """Print a message on stderr as it is. One that lists several mistakes keeps a line for each."""
    for line in str(message).split("\n"):
        print(plain(line), file=sys.stderr)


def counted(number: int, noun: str) -> str:
    """`1 clip`, or `2 clips`."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def first_few(names: Sequence[str]) -> str:
    """`Idle, Walk, Run`, ending with `and 70 more` if the list is long."""
    more = len(names) - _NAMES_LISTED
    return ", ".join(names[:_NAMES_LISTED]) + (f" and {more:,} more" if more > 0 else "")
