"""The Identity component."""

from collections.abc import Iterable
from typing import Any

from ..engine.errors import ArgumentError
from .world.directory import Directory
from .world.state import Component, WorldState


class Identity(Component):
    """An entity's name and classes, by which selectors and property paths find it."""

    __slots__ = ("_classes", "_name")

    def __init__(self, name: str = "", classes: str | Iterable[str] = ()) -> None:
        super().__init__()
        self._name = _checked_name(name)
        self._classes = _checked_classes(classes)

    @property
    def name(self) -> str:
        """What `#name` selects. It need not be unique."""
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._relabel(_checked_name(name), self._classes)

    @property
    def classes(self) -> tuple[str, ...]:
        """What `.class` selects. Set it with several names, or with text that has spaces between them."""
        return self._classes

    @classes.setter
    def classes(self, classes: str | Iterable[str]) -> None:
        self._relabel(self._name, _checked_classes(classes))

    def add_class(self, name: str) -> None:
        """Join a class. Curve players follow by the next tick."""
        self.classes = (*self._classes, name)

    def remove_class(self, name: str) -> None:
        """Leave a class, if it is in it."""
        leaving = _checked_classes(name)
        self.classes = [each for each in self._classes if each not in leaving]

    def _relabel(self, name: str, classes: tuple[str, ...]) -> None:
        if (name, classes) != (self._name, self._classes):
            if self._world is not None:
                self._on_removed(self._world)
            self._name = name
            self._classes = classes
            if self._world is not None:
                self._on_added(self._world)
                self._world.announce({self._entity})

    def _on_added(self, world: WorldState) -> None:
        world.service(Directory).update(self._entity, self._name, self._classes, present=True)

    def _on_removed(self, world: WorldState) -> None:
        world.service(Directory).update(self._entity, self._name, self._classes, present=False)

    def __repr__(self) -> str:
        return f"Identity({self._name!r}, classes={self._classes})"


def _checked_name(name: object) -> str:
    if not isinstance(name, str):
        raise ArgumentError(f"an Identity's name is text, not {name!r}")
    return name


def _checked_classes(classes: Any) -> tuple[str, ...]:
    try:
        return tuple(dict.fromkeys((classes if isinstance(classes, str) else " ".join(classes)).split()))
    except TypeError:
        raise ArgumentError(f"an Identity's classes are names, not {classes!r}") from None
