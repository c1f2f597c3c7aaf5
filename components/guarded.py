"""What keeps a second thread, or a copy, away from memory that kernels are using.

Kernels run without the GIL, and follow addresses that Python changes in several steps. So one lock is held by every
step of a tick and by every call on a guarded object. A second thread's call waits its turn, and does no harm.
"""

import os
from collections.abc import Callable
from functools import wraps
from threading import RLock
from types import FunctionType
from typing import Any, ClassVar, TypeVar

_Function = TypeVar("_Function", bound=Callable[..., Any])
_PACKAGE = __name__.partition(".")[0]

world_lock = RLock()  # one for all worlds, as esper has one current world for all threads
if hasattr(os, "register_at_fork"):  # or a child could inherit it from a thread that the child lacks
    os.register_at_fork(
        before=world_lock.acquire, after_in_parent=world_lock.release, after_in_child=world_lock.release
    )


def locked(function: _Function) -> _Function:
    """Hold the world lock during a function."""

    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> Any:
        with world_lock:
            return function(*args, **kwargs)

    return call  # pyright: ignore[reportReturnType]


class Guarded:
    """The base of every public object that stands for live state. It cannot be copied, and it is safe from threads.

    Each public method and property of a subclass holds the world lock, even on no entity, since a tick may adopt the
    object meanwhile. A subclass lists in `_lock_free` the frequent ones that only read or write numbers, which are
    harmless without it.
    """

    __slots__ = ()
    _lock_free: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if cls.__module__.partition(".")[0] == _PACKAGE:  # a game's own methods can only call ours
            for name, member in list(vars(cls).items()):
                if not name.startswith("_") and name not in cls._lock_free:
                    setattr(cls, name, _guarded(member))

    def __reduce__(self) -> tuple[Any, ...]:
        raise TypeError(f"this {type(self).__name__} can be neither copied nor pickled: construct another")


def _guarded(member: Any) -> Any:
    if isinstance(member, property):
        read = member.fget and _guarded_getter(member.fget)
        write = member.fset and _guarded_setter(member.fset)
        return property(read, write, member.fdel, member.__doc__)
    return _guarded_method(member) if isinstance(member, FunctionType) else member


# A getter and a setter have wrappers of their own, because passing on fixed arguments takes half the time.


def _guarded_getter(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @wraps(read)
    def call(self: Guarded) -> Any:
        with world_lock:
            return read(self)

    return call


def _guarded_setter(write: Callable[[Any, Any], None]) -> Callable[[Any, Any], None]:
    @wraps(write)
    def call(self: Guarded, value: Any) -> None:
        with world_lock:
            return write(self, value)

    return call


def _guarded_method(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(self: Guarded, /, *args: Any, **kwargs: Any) -> Any:
        with world_lock:
            return method(self, *args, **kwargs)

    return call
