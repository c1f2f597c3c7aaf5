"""Turns annotated Python functions into machine code.

A `@kernel` is called from Python, and has the one signature that its annotations give, so no call can make it compile
again. `@routine` and `@inline` functions are called from kernels, with positional arguments. None may allocate.
"""

import hashlib
from collections.abc import Callable, Mapping
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints

from numba import types

from ..errors import warn_once
from . import cache as disk
from . import numba_internals
from .lowering import numba_type
from .numba_internals import emit_call, global_compiler_lock, kernel_only, link_into_kernels, signature
from .structs import kind_of

_P = ParamSpec("_P")
_R = TypeVar("_R")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_kernels: list["Kernel[..., Any]"] = []


def routine(function: _Function) -> _Function:
    """Let kernels call a function. It stays an ordinary function to Python."""
    link_into_kernels(function, always_inline=False)
    return function


def inline(function: _Function) -> _Function:
    """A routine that is copied into each caller: for small ones, and any that take or return vectors."""
    link_into_kernels(function, always_inline=True)
    return function


def _argument_types(function: Callable[..., Any]) -> tuple[Any, ...]:
    hints = get_type_hints(function, include_extras=True)
    return tuple(numba_type(kind_of(hint)) for name, hint in hints.items() if name != "return")


def dispatcher(routines: Mapping[int, Callable[..., None]]) -> Callable[..., None]:
    """Make `call(kind, *args)`, with which a kernel runs the routine of that number: a virtual call.

    Each routine sees a row argument as the struct that its own annotation names. The mapping is read when the kernel
    compiles.
    """

    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        done = builder.append_basic_block()
        switch = builder.switch(args[0], done)
        for kind, function in routines.items():
            builder.position_at_end(builder.append_basic_block())
            switch.add_case(kind, builder.block)
            emit_call(context, builder, function, _argument_types(function), args[1:])
            builder.branch(done)
        builder.position_at_end(done)
        return context.get_dummy_value()

    return kernel_only(lambda *args: signature(types.none, *args), emit)


class Kernel(Generic[_P, _R]):
    """A compiled function. It checks nothing, not even the types of its arguments: its callers do."""

    def __init__(self, function: Callable[_P, _R], *, releases_gil: bool) -> None:
        update_wrapper(self, function)
        self._function = function
        self._releases_gil = releases_gil
        # Read now: by the first call, the files may no longer hold the code that was imported.
        self._source = disk.source_digest(function.__module__)
        self.name = f"{function.__module__}.{function.__name__}"
        self._entry: Callable[..., _R] | None = None
        _kernels.append(self)

    def __call__(self, *args: _P.args, **_: _P.kwargs) -> _R:
        return (self._entry or self.load())(*args)

    def load(self) -> Callable[..., _R]:
        """Fetch the machine code from the cache, or else compile it."""
        with global_compiler_lock:
            if self._entry is None:
                stored = disk.read(self.name, self._key())
                self._entry = self._compile() if stored is None else numba_internals.load_kernel(stored)
        assert self._entry is not None
        return self._entry

    @property
    def is_loaded(self) -> bool:
        return self._entry is not None

    @property
    def is_cached(self) -> bool:
        return disk.holds(self.name, self._key())

    def _key(self) -> str:
        return hashlib.sha256((self._source + numba_internals.toolchain()).encode()).hexdigest()[:32]

    def _compile(self) -> Callable[..., _R]:
        warn_once("Gambol is compiling its kernels for this machine. That takes a while, and happens once.")
        args = _argument_types(self._function)
        entry, stored = numba_internals.compile_kernel(self._function, args, releases_gil=self._releases_gil)
        disk.write(self.name, self._key(), stored)
        return entry


def kernel(function: Callable[_P, _R]) -> Kernel[_P, _R]:
    """Compile a function for Python to call, with rows, spans and numbers as positional arguments."""
    return Kernel(function, releases_gil=False)


def threaded_kernel(function: Callable[_P, _R]) -> Kernel[_P, _R]:
    """A kernel that lets other threads run meanwhile."""
    return Kernel(function, releases_gil=True)


def kernels_in(package: str) -> list[Kernel[..., Any]]:
    """Those of its modules that have been imported."""
    return [each for each in _kernels if each.name.startswith(f"{package}.")]
