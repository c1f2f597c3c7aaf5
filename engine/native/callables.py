"""The functions that kernels may call. They are only listed here, and `lowering` teaches them to numba when it must."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])


class Routine(NamedTuple):
    function: Callable[..., Any]
    always_inline: bool


class Intrinsic(NamedTuple):
    function: Callable[..., Any]
    name: str  # of its definition in `lowering`
    parameters: tuple[Any, ...]  # for that definition


untaught: list[Routine | Intrinsic] = []


def routine(function: _Function) -> _Function:
    """Let kernels call a function. It stays an ordinary function to Python."""
    untaught.append(Routine(function, always_inline=False))
    return function


def inline(function: _Function) -> _Function:
    """A routine that is copied into each caller: for small ones, and any that take or return vectors."""
    untaught.append(Routine(function, always_inline=True))
    return function


def intrinsic(name: str, *parameters: Any) -> Any:
    """A function that only kernels can call. Its code is written by what `@defines(name)` in `lowering`."""

    def function(*_: Any) -> Any:
        raise TypeError("only kernels can call this")

    untaught.append(Intrinsic(function, name, parameters))
    return function


def dispatcher(routines: Mapping[int, Callable[..., None]]) -> Callable[..., None]:
    """Make `call(kind, *args)`, with which a kernel runs the routine of that number: a virtual call.

    Each routine sees a row argument as the struct that its own annotation names. The mapping is read when the kernel
    compiles.
    """
    return intrinsic("dispatch", routines)
