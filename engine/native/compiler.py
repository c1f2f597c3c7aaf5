"""Turns annotated Python functions into machine code.

A `@kernel` is called from Python, and has the one signature that its annotations give, so no call can make it compile
again. `@routine` and `@inline` functions are called from kernels, with positional arguments. None may allocate.
A kernel returns None, a number, or a plain tuple of numbers.
"""

import threading
from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any, Generic, ParamSpec, TypeVar

from ..errors import warn_once
from . import cache as disk
from . import libraries
from .callables import dispatcher, inline, routine
from .entry_points import symbol_of
from .targets import HOST, Target

__all__ = ["Kernel", "dispatcher", "inline", "kernel", "kernels_in", "routine", "threaded_kernel"]

_P = ParamSpec("_P")
_R = TypeVar("_R")
_kernels: list["Kernel[..., Any]"] = []
_loading = threading.RLock()


class Kernel(Generic[_P, _R]):
    """A compiled function. It checks nothing, not even the types of its arguments: its callers do.

    `machine_code` imports numba, so only the methods that need it import it.
    """

    def __init__(self, function: Callable[_P, _R], *, releases_gil: bool) -> None:
        update_wrapper(self, function)
        self._function = function
        self._releases_gil = releases_gil
        self.name = f"{function.__module__}.{function.__name__}"
        # Read now: by the first call, the files may no longer hold the code that was imported.
        self.source_digest = "" if libraries.ARE_BUNDLED else disk.source_digest(function.__module__)
        self._objects: dict[Target, bytes] = {}  # compiled by this process, since the cache may take no writes
        self._entry: Callable[..., _R] | None = None
        _kernels.append(self)

    def __call__(self, *args: _P.args, **_: _P.kwargs) -> _R:
        return (self._entry or self.load())(*args)

    def load(self) -> Callable[..., _R]:
        """Take the machine code from the compiled libraries if there are any, or from the cache, or else compile it."""
        with _loading:
            if self._entry is None and libraries.serve(self.name):
                self._entry = libraries.load(self.name, self.source_digest)
            elif self._entry is None:
                from . import machine_code

                (code,) = self.objects([HOST])
                self._entry = machine_code.load(self.name, symbol_of(self.name, self.source_digest), code)
            return self._entry

    @property
    def is_loaded(self) -> bool:
        return self._entry is not None

    def is_cached(self, targets: Sequence[Target]) -> bool:
        return all(disk.holds(*self._cache_entry(target)) for target in targets)

    def is_compiled(self, targets: Sequence[Target]) -> bool:
        return self._objects.keys() >= set(targets) or self.is_cached(targets)

    def objects(self, targets: Sequence[Target]) -> list[bytes]:
        """An object file for each target, from the cache or else compiled."""
        from . import machine_code

        found = {each: self._objects.get(each) or disk.read(*self._cache_entry(each)) or b"" for each in targets}
        if missing := [target for target, code in found.items() if not code]:
            if HOST in missing:
                warn_once("Gambol is compiling its kernels for this machine. That takes a while, and happens once.")
            symbol = symbol_of(self.name, self.source_digest)
            compiled = machine_code.compile_objects(self._function, symbol, missing, releases_gil=self._releases_gil)
            for target, code in zip(missing, compiled, strict=True):
                found[target] = self._objects[target] = code
                disk.write(*self._cache_entry(target), code)
        return list(found.values())

    def _cache_entry(self, target: Target) -> tuple[str, str]:
        from . import machine_code

        name = self.name if target == HOST else f"{self.name}@{target.name}"
        return name, machine_code.cache_key(self.source_digest, target)


def kernel(function: Callable[_P, _R]) -> Kernel[_P, _R]:
    """Compile a function for Python to call, with rows, spans and numbers as positional arguments."""
    return Kernel(function, releases_gil=False)


def threaded_kernel(function: Callable[_P, _R]) -> Kernel[_P, _R]:
    """A kernel that lets other threads run meanwhile."""
    return Kernel(function, releases_gil=True)


def kernels_in(package: str) -> list[Kernel[..., Any]]:
    """Those of its modules that have been imported."""
    return [each for each in _kernels if each.name.startswith(f"{package}.")]
