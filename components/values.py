"""An observable target."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any

from ..engine.construction import constructed_once
from ..engine.errors import ArgumentError, UnknownNameError, no_such
from ..engine.tracks.codecs import same
from .listeners import Connection, Listeners


class _UnknownValueError(UnknownNameError, AttributeError):
    """So that `hasattr` works."""


@constructed_once("_store")
class Values:
    """Named values that tell their watchers of each change: `Values(charge=0)`. Use them as attributes or items."""

    __slots__ = ("__weakref__", "_formulas", "_store", "_watchers")
    _store: dict[str, Any]
    _formulas: dict[str, Callable[["Values"], Any]]
    _watchers: Listeners

    def __init__(self, /, **values: Any) -> None:
        self._store = {}
        self._formulas = {}
        self._watchers = Listeners()
        for name, value in values.items():
            self._store[self._checked_new_name(name)] = value

    def watch(self, name: str, handler: Callable[[Any], object]) -> Connection:
        """Call `handler(value)` whenever a value changes. Returns a handle with `.disconnect()`."""
        return self._watchers.add(self._checked_name(name), handler)

    def derive(self, name: str, function: Callable[..., Any]) -> None:
        """Add a read-only value that follows the others.

        `function` takes these Values (`lambda v: v.charge * 100`), or some of them by name (`lambda charge: ...`).
        """
        if not callable(function):
            raise ArgumentError(f'"{name}" must be derived by a function, not {function!r}')
        wanted = [each.name for each in inspect.signature(function).parameters.values() if each.default is each.empty]
        takes_values = len(wanted) == 1 and wanted[0] not in self._store

        def formula(values: Values) -> Any:
            return function(values) if takes_values else function(*(values[each] for each in wanted))

        self._store[self._checked_new_name(name)] = formula(self)
        self._formulas[name] = formula

    def __getitem__(self, name: str) -> Any:
        return self._store[self._checked_name(name)]

    def __setitem__(self, name: str, value: Any) -> None:
        for changed in self._write(name, value):
            for handler in self._watchers.of(changed):
                handler(self._store[changed])

    def __getattr__(self, name: str) -> Any:
        return object.__getattribute__(self, name) if name.startswith("_") else self[name]

    def __setattr__(self, name: str, value: Any) -> None:
        (object.__setattr__ if name in Values.__slots__ else Values.__setitem__)(self, name, value)

    def __contains__(self, name: object) -> bool:
        return name in self._store

    def __iter__(self) -> Iterator[str]:
        return iter(self._store)

    def _write(self, name: str, value: Any) -> list[str]:
        """Store a value and what follows from it, and return the names that changed."""
        if self._checked_name(name) in self._formulas:
            raise ArgumentError(f'"{name}" is derived, so it cannot be set')
        if not self._replace(name, value):
            return []
        return [name, *(each for each, formula in self._formulas.items() if self._replace(each, formula(self)))]

    def _replace(self, name: str, value: Any) -> bool:
        before, self._store[name] = self._store[name], value
        if before is value:  # `values.place += step` changes a vector where it stands
            return hasattr(value, "__setitem__")
        return not same(before, value)

    def _checked_name(self, name: str) -> str:
        if name not in self._store:
            raise _UnknownValueError(no_such("value", name, self._store))
        return name

    def _checked_new_name(self, name: str) -> str:
        if not isinstance(name, str) or name.startswith("_") or name in self._store or hasattr(Values, name):
            raise ArgumentError(f"{name!r} cannot name a new value: it is taken, or is not a public name")
        return name

    def __copy__(self) -> "Values":
        """The same values and formulas, with no watchers."""
        twin = Values(**self._store)
        twin._formulas = self._formulas.copy()
        return twin

    def __repr__(self) -> str:
        return f"Values({', '.join(f'{name}={value!r}' for name, value in self._store.items())})"
