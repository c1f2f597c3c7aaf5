"""How a name in a path is matched to an attribute, a key or an index."""

from collections.abc import Mapping
from functools import lru_cache
from inspect import isroutine
from typing import Any

from ...engine.errors import ArgumentError
from ..values import Values

TRANSFORM_PROPERTIES = ("position", "rotation", "scale", "euler")
_PACKAGE = __name__.rsplit(".", 3)[0] + "."


def normalized(name: str) -> str:
    """A name without case or underscores, so that `MaxSpeed` matches `max_speed`."""
    return name.replace("_", "").casefold()


def index_in(text: str, count: int) -> int | None:
    """The index that text such as "2" or "-1" gives among `count` items, or None."""
    digits = text.removeprefix("-")
    is_integer = digits.isascii() and digits.isdigit() and len(digits) < 19
    return int(text) % count if is_integer and -count <= int(text) < count else None


@lru_cache(256)
def _class_attributes(kind: type) -> list[str]:
    return [name for name in dir(kind) if not callable(getattr(kind, name, None))]


def names_in(holder: Any) -> list[str]:
    """The keys of a mapping, or the public attributes of an object without its methods."""
    if isinstance(holder, Mapping | Values):
        return [name for name in holder if isinstance(name, str)]
    names = dict.fromkeys((*getattr(holder, "__dict__", ()), *_class_attributes(type(holder))))
    return [name for name in names if not name.startswith("_")]


def _has(holder: Any, name: str) -> bool:
    if isinstance(holder, Mapping | Values):
        return name in holder
    # A path may come from a file, so it must not reach the internals of Python, numpy or Gambol.
    if name.startswith("__") or (name.startswith("_") and type(holder).__module__.startswith((_PACKAGE, "numpy"))):
        return False
    try:
        value = getattr(holder, name)
        return not (hasattr(type(holder), name) and isroutine(value))
    except (AttributeError, UnicodeError):  # PyGLM takes only ASCII names
        return False


def spelling(holder: Any, name: str, *, exact: bool = False) -> str | None:
    """The holder's own spelling of a name, or None. An exact match wins, else case and underscores are ignored."""
    if _has(holder, name):
        return name
    wanted = normalized(name)
    alike = [] if exact else [each for each in names_in(holder) if normalized(each) == wanted and _has(holder, each)]
    if len(alike) > 1:
        raise ArgumentError(f'"{name}" could be {" or ".join(alike)} of {type(holder).__name__}; spell it exactly')
    return alike[0] if alike else None
