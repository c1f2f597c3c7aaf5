"""Turns annotated Python functions into machine code.

A `@kernel` is called from Python, and has the one signature that its annotations give, so no call can make it compile
again. `@routine` and `@inline` functions are called from kernels, with positional arguments. None may allocate.
"""

import hashlib
import pickle
import sys
from collections.abc import Callable
from functools import cache, update_wrapper
from pathlib import Path
from typing import Any, Generic, ParamSpec, TypeVar, get_type_hints

import llvmlite
import numba
from numba.core import codegen, compiler, serialize
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.typing.templates import signature

from ..errors import warn_once
from . import cache as disk
from .lowering import BOUNDS_CHECKED, numba_type, primitive
from .structs import kind_of

_P = ParamSpec("_P")
_R = TypeVar("_R")
_Function = TypeVar("_Function", bound=Callable[..., Any])
_numba: Any = cpu_target
_kernels: list["Kernel[..., Any]"] = []


class _LinkOnlyLibrary(codegen.JITCodeLibrary):
    """Holds a routine's code for kernels to link. Optimising it only there saves compile time."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


def _compile(function: Callable[..., Any], args: tuple[Any, ...], library: Any, **options: bool) -> Any:
    flags = compiler.Flags()
    options |= {"no_cfunc_wrapper": True, "no_rewrites": True}
    for name, value in options.items():
        setattr(flags, name, value)
    flags.error_model = "numpy"  # pyright: ignore[reportAttributeAccessIssue]
    typing, target = _numba.typing_context, _numba.target_context
    return compiler.compile_extra(typing, target, function, args, None, flags, {}, library)


def _link_into_kernels(function: _Function, *, always_inline: bool) -> _Function:
    @cache
    def compiled(args: tuple[Any, ...]) -> Any:
        library = _LinkOnlyLibrary(_numba.target_context.codegen(), function.__qualname__)
        return _compile(function, args, library, no_compile=True, no_cpython_wrapper=True, forceinline=always_inline)

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        result = compiled(sig.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, sig, args)

    primitive(function, lambda *args: signature(compiled(args).signature.return_type, *args), emit)
    return function


def routine(function: _Function) -> _Function:
    """Let kernels call a function. It stays an ordinary function to Python."""
    return _link_into_kernels(function, always_inline=False)


def inline(function: _Function) -> _Function:
    """A routine that is copied into each caller: for small ones, and any that take or return vectors."""
    return _link_into_kernels(function, always_inline=True)


@cache
def _platform() -> str:
    processor = _numba.target_context.codegen().magic_tuple()
    return repr((sys.version, numba.__version__, llvmlite.__version__, processor, BOUNDS_CHECKED))


class Kernel(Generic[_P, _R]):
    """A compiled function. It checks nothing, not even the types of its arguments: its callers do."""

    def __init__(self, function: Callable[_P, _R], *, releases_gil: bool) -> None:
        update_wrapper(self, function)
        self._function = function
        self._releases_gil = releases_gil
        # Read now: by the first call, the files may no longer hold the code that was imported.
        self._source = disk.source_digest(function.__module__)
        self._name = f"{function.__module__}.{function.__name__}"
        self._entry: Callable[..., _R] | None = None
        _kernels.append(self)

    def __call__(self, *args: _P.args, **_: _P.kwargs) -> _R:
        return (self._entry or self.load())(*args)

    def load(self) -> Callable[..., _R]:
        """Fetch the machine code from the cache, or else compile it."""
        with global_compiler_lock:
            if self._entry is None:
                stored = disk.read(self._name, self._key())
                if stored is None:
                    result = self._build()
                else:
                    result = compiler.CompileResult._rebuild(_numba.target_context, *pickle.loads(stored))
                self._entry = result.entry_point
        assert self._entry is not None
        return self._entry

    def _key(self) -> str:
        return hashlib.sha256((self._source + _platform()).encode()).hexdigest()[:32]

    def _build(self) -> Any:
        warn_once("Gambol is compiling its kernels for this machine. That takes a while, and happens once.")
        hints = get_type_hints(self._function, include_extras=True)
        args = tuple(numba_type(kind_of(hint)) for name, hint in hints.items() if name != "return")
        result = _compile(self._function, args, None, release_gil=self._releases_gil)
        disk.write(self._name, self._key(), serialize.dumps(result._reduce()))
        return result


def kernel(function: Callable[_P, _R]) -> Kernel[_P, _R]:
    """Compile a function for Python to call, with rows, spans and numbers as positional arguments."""
    return Kernel(function, releases_gil=False)


def threaded_kernel(function: Callable[_P, _R]) -> Kernel[_P, _R]:
    """A kernel that lets other threads run meanwhile."""
    return Kernel(function, releases_gil=True)


def warmup() -> Path | None:
    """Compile the kernels now, unless they are cached. Returns the cache folder, or None if it cannot be written."""
    engine = __name__.rsplit(".", 2)[0]
    needed = [each for each in _kernels if each._name.startswith(f"{engine}.")]
    for each in needed:
        each.load()
    return disk.folder() if all(disk.holds(each._name, each._key()) for each in needed) else None
