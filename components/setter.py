"""The accessor behind `Tween.call`."""

from collections.abc import Callable
from typing import Any

from .binding.accessors import ABSENT, Accessor, copy_value
from .world.entities import entity_refs_of


class Setter(Accessor):
    """A value that can only be written, by calling a function. Reading it gives what was last written."""

    def __init__(self, function: Callable[[Any], object], start: Any) -> None:
        super().__init__(getattr(function, "__self__", function), getattr(function, "__name__", "setter"))
        self.key = (id(self.holder), "setter", self.name)  # a method is a new object each time that it is looked up
        self.entity_refs = entity_refs_of(self.holder)
        self._function = function
        self._value = copy_value(start)
        self._was_written = False

    def get(self) -> Any:
        return self._value

    def set(self, value: Any) -> None:
        self._value = copy_value(value)
        self._was_written = True
        self._function(value)

    def save(self) -> Any:
        """There is no telling what the function had set before."""
        return self._value if self._was_written else ABSENT

    def load(self, saved: Any) -> None:
        if saved is not ABSENT:
            super().load(saved)
