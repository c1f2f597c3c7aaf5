"""Keeps a second call of `__init__` from swapping what kernels point at."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from .errors import ArgumentError

_Class = TypeVar("_Class", bound=type)


def already_constructed(thing: object) -> ArgumentError:
    name = type(thing).__name__
    return ArgumentError(f"this {name} is constructed already, so __init__ cannot run again: construct another")


def constructed_once(attribute: str) -> Callable[[_Class], _Class]:
    """Make a class refuse `__init__` on an object that has `attribute`, which the first call sets."""

    def decorate(cls: Any) -> Any:
        construct = cls.__init__

        @wraps(construct)
        def __init__(self: Any, /, *args: Any, **kwargs: Any) -> None:
            if hasattr(self, attribute):
                raise already_constructed(self)
            construct(self, *args, **kwargs)

        cls.__init__ = __init__
        return cls

    return decorate
