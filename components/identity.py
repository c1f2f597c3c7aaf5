"""The components that selectors read and curve players fill."""

from collections.abc import Iterable
from typing import Any

from ..engine.errors import ArgumentError
from .world.state import Component, Service, WorldState


class Directory(Service):
    """Entities by name and by class."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.named: dict[str, set[int]] = {}
        self.classed: dict[str, set[int]] = {}

    def file(self, identity: "Identity", *, present: bool) -> None:
        for index, keys in ((self.named, [identity.name]), (self.classed, identity.classes)):
            for key in keys:
                entities = index.setdefault(key, set())
                (entities.add if present else entities.discard)(identity._entity)
                if not entities:
                    del index[key]


class Identity(Component):
    """An entity's name and classes, by which selectors and property paths find it."""

    __slots__ = ("_classes", "_name")

    def __init__(self, name: str = "", classes: str | Iterable[str] = ()) -> None:
        super().__init__()
        self._name, self._classes = _checked_name(name), _checked_classes(classes)

    @property
    def name(self) -> str:
        """What `#name` selects. It need not be unique."""
        return self._name

    @name.setter
    def name(self, name: str) -> None:
        self._become(_checked_name(name), self._classes)

    @property
    def classes(self) -> tuple[str, ...]:
        """What `.class` selects. Set it with several names, or with text that has spaces between them."""
        return self._classes

    @classes.setter
    def classes(self, classes: str | Iterable[str]) -> None:
        self._become(self._name, _checked_classes(classes))

    def add_class(self, name: str) -> None:
        """Join a class. Curve players follow by the next tick."""
        self.classes = (*self._classes, name)

    def remove_class(self, name: str) -> None:
        """Leave a class, if it is in it."""
        leaving = _checked_classes(name)
        self.classes = [each for each in self._classes if each not in leaving]

    def _become(self, name: str, classes: tuple[str, ...]) -> None:
        if (name, classes) != (self._name, self._classes):
            if self._world is not None:
                self._on_removed(self._world)
            self._name, self._classes = name, classes
            if self._world is not None:
                self._on_added(self._world)
                self._world.announce({self._entity})

    def _on_added(self, world: WorldState) -> None:
        world.service(Directory).file(self, present=True)

    def _on_removed(self, world: WorldState) -> None:
        world.service(Directory).file(self, present=False)

    def __repr__(self) -> str:
        return f"Identity({self._name!r}, classes={self._classes})"


class Properties(dict[str, Any]):
    """A component for loose values. A curve player adds one to a match that has no property of a value's name."""

    __slots__ = ()


def _checked_name(name: object) -> str:
    if not isinstance(name, str):
        raise ArgumentError(f"an Identity's name is text, not {name!r}")
    return name


def _checked_classes(classes: Any) -> tuple[str, ...]:
    try:
        return tuple(dict.fromkeys((classes if isinstance(classes, str) else " ".join(classes)).split()))
    except TypeError:
        raise ArgumentError(f"an Identity's classes are names, not {classes!r}") from None
