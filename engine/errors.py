"""Gambol's errors and warnings, and the wording of a wrong name."""

import difflib
import logging
from collections.abc import Iterable

log = logging.getLogger("gambol")
_warned: set[str] = set()
_NAMES_LISTED = 8


class GambolError(Exception):
    """The base of every error that Gambol raises."""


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
