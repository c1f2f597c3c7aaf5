"""Refuses the callbacks whose code would never run: calling a generator or an `async def` only makes an object."""

import inspect
from collections.abc import Callable
from functools import partial
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any

from ..engine.errors import ArgumentError

UNSTARTED_TYPES = frozenset({GeneratorType, CoroutineType, AsyncGeneratorType})
_GENERATORS = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
_USE_START = "write an async def that awaits in place of yielding, and run it with gambol.start"


def as_callback(function: Any, what: str, *, may_be_async: bool = False) -> Callable[..., Any]:
    if not callable(function):
        raise ArgumentError(f"{what} must be a function, not {function!r:.80}")
    flags = _flags_of(function)
    if flags & _GENERATORS:
        raise ArgumentError(f"{what} is a generator, so its code would never run; {_USE_START}")
    if flags & inspect.CO_COROUTINE and not may_be_async:
        raise ArgumentError(
            f"{what} is an async def, so its code would never run; give it a function that calls gambol.start"
        )
    return function


def _flags_of(function: Any) -> int:
    while type(function) is partial:
        function = function.func
    code = getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)
    return code.co_flags if inspect.iscode(code) else 0


def refuse_unstarted(result: Any) -> None:
    """For what a callback has returned, where looking at the function did not tell."""
    name = result.__qualname__
    if type(result) is CoroutineType:
        result.close()
        raise ArgumentError(f"{name} is an async def, so calling it back ran none of it; run it with gambol.start")
    raise ArgumentError(f"{name} is a generator, so calling it back ran none of it; {_USE_START}")
