"""A world's scripts."""

from collections.abc import Callable, Mapping
from typing import Any

from .state import Service, WorldState

WindowKey = tuple[str, int]  # a layer's name, and the window's place among its state's
OpenWindows = Mapping[WindowKey, str]  # the name of each


class ScriptRegistry(Service):
    """The Scripts components that need a call."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.unstarted: dict[Any, None] = {}  # those that may hold an object whose `on_start` has not run
        self.updates: dict[Any, list[Callable[..., Any]]] = {}  # the `on_update` methods of each
        self.is_sorted = True  # whether `updates` is in the order of the entities
        self.heard_windows: dict[Any, OpenWindows] = {}  # that each has been told are open
