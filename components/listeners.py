"""Handlers for named events, held strongly and called in the order they were added."""

from collections.abc import Callable, Iterator
from typing import Any

from ..engine.errors import ArgumentError
from .callbacks import as_callback

Handler = Callable[..., Any]


class Connection:
    """One handler's subscription."""

    __slots__ = ("_handlers",)

    def __init__(self, handlers: dict["Connection", Handler]) -> None:
        self._handlers = handlers

    def disconnect(self) -> None:
        """Stop calling the handler. Doing so twice is harmless."""
        self._handlers.pop(self, None)


class Listeners:
    __slots__ = ("_by_name",)

    def __init__(self) -> None:
        self._by_name: dict[str, dict[Connection, Handler]] = {}

    def add(self, name: str, handler: Handler) -> Connection:
        if not callable(handler):
            raise ArgumentError(f'the handler for "{name}" must be callable, not {handler!r}')
        as_callback(handler, f'the handler for "{name}"')
        handlers = self._by_name.setdefault(name, {})
        connection = Connection(handlers)
        handlers[connection] = handler
        return connection

    def has(self, name: str) -> bool:
        return bool(self._by_name.get(name))

    def of(self, name: str) -> Iterator[Handler]:
        """Those connected now, less any that an earlier one disconnects."""
        handlers = self._by_name.get(name, {})
        return (handlers[connection] for connection in tuple(handlers) if connection in handlers)
