"""Gambol's errors and warnings, and the wording of a wrong name."""

import difflib
import logging
import re
from collections.abc import Iterable

log = logging.getLogger("gambol")
_warned: set[str] = set()
_NAMES_LISTED = 8
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class Lines(str):
    """A message that is meant to have several lines. Any other is kept to one, whatever names from a file it holds."""

    @classmethod
    def of(cls, lines: Iterable[str]) -> "Lines":
        return cls("\n".join(map(escaped, lines)))

    def __str__(self) -> str:
        return self  # so that `str(error)` can go into another message


def escaped(text: str) -> str:
    """With line breaks and other control characters spelled out, unless it is `Lines`."""
    return text if isinstance(text, Lines) else _CONTROL_CHARACTER.sub(lambda match: ascii(match[0])[1:-1], text)


def _escape_texts(values: Iterable[object]) -> tuple[object, ...]:
    return tuple(escaped(value) if isinstance(value, str) else value for value in values)


def _escape_record(record: logging.LogRecord) -> bool:
    record.msg = escaped(str(record.msg))
    if isinstance(record.args, tuple):
        record.args = _escape_texts(record.args)
    return True


log.addFilter(_escape_record)


class GambolError(Exception):
    """The base of every error that Gambol raises."""

    def __init__(self, *args: object) -> None:
        super().__init__(*_escape_texts(args))


class AssetError(GambolError):
    """A file, or data in a file's shape, cannot be used. The message names the file, the place and the cause."""


class ArgumentError(GambolError, ValueError):
    """A call was given a value of the wrong type, shape or range."""


class UnknownNameError(GambolError, LookupError):
    """No clip, node, state, parameter or property has this name."""


def no_such(kind: str, name: object, known: Iterable[str]) -> str:
    """Word a wrong name with the nearest right ones: `no parameter "Sped"; did you mean "Speed"?`"""
    by_folded = {choice.casefold(): choice for choice in known if choice}
    wanted = str(name).casefold()[:200]
    near = difflib.get_close_matches(wanted, by_folded, n=3)
    near = near or [folded for folded in by_folded if wanted and wanted in folded][:3]
    if near:
        return f'no {kind} "{name}"; did you mean ' + " or ".join(f'"{by_folded[folded]}"' for folded in near) + "?"
    if not by_folded:
        return f'no {kind} "{name}"; there are none by name'
    listed = ", ".join(f'"{choice}"' for choice in list(by_folded.values())[:_NAMES_LISTED])
    unlisted = len(by_folded) - _NAMES_LISTED
    return f'no {kind} "{name}"; choose from {listed}' + (f" and {unlisted} more" if unlisted > 0 else "")


def warn_once(message: str) -> None:
    """Send a warning to the `gambol` logger, unless it has been sent before."""
    if message not in _warned:
        _warned.add(message)
        log.warning("%s", message)
