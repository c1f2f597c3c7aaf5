"""Which coroutines wait for which handles."""

from collections.abc import Hashable
from typing import Any

from .change_tracker import discard_nested
from .state import Service, WorldState


class Waiters(Service):
    """A handle tells its waiters when it stops playing, so that no tick has to ask it."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.by_handle: dict[Hashable, dict[Any, None]] = {}

    def add(self, handle: Hashable, waiter: Any) -> None:
        self.by_handle.setdefault(handle, {})[waiter] = None

    def discard(self, handle: Hashable, waiter: Any) -> None:
        discard_nested(self.by_handle, handle, waiter)

    def notify(self, handle: Hashable) -> None:
        for waiter in self.by_handle.get(handle, ()):
            waiter._wake()
        self.by_handle.pop(handle, None)

    def restore(self, captured: Any) -> None:
        """Any handle may have ended unannounced, so every waiter looks again."""
        self.recover()

    def recover(self) -> None:
        for handle in [*self.by_handle]:
            self.notify(handle)
