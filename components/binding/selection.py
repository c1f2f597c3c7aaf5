"""The entities that a selector matches, kept up to date from indices."""

import re
from collections.abc import Callable, Iterable, Set
from enum import Enum
from functools import partial
from itertools import compress
from operator import call, is_not
from typing import Any

import esper

from ...engine.errors import GambolError
from ...engine.tracks.codecs import is_color, is_number
from ...engine.tracks.color import Color, is_hex_color
from ...engine.tracks.paths import Selector, parse_selector
from ..guarded import locked
from ..identity import Identity
from ..properties import Properties
from ..world.change_tracker import components_of, entities_by_type
from ..world.directory import Directory
from ..world.entities import EntityRef
from ..world.state import current_world
from .accessors import Attribute
from .lookup import match_accessor


class Selection:
    """The matches of one selector. It searches once, and after that tests only the entities that change.

    Nothing reports a change of a property, so a selector with `[name=value]` polls it on every entity that fits the
    selector's other parts.
    """

    def __init__(self, selector: Selector, directory: Directory) -> None:
        self.selector = selector
        self.matches: set[int] = set()
        self.fitting: set[int] = set()  # the entities that have its id, type and classes, whatever its tests say
        self.judged: set[int] = set()  # the entities tested since the user of this selection last emptied the set
        self._directory = directory
        self._searched = False
        # `#12` selects by number. It is tested on every update, as nothing reports an entity that has no components.
        self._numbered = [*map(int, re.findall("^[0-9]{1,18}", selector.id or ""))]
        self._readers: dict[tuple[int, int], Callable[[], Any]] = {}  # by entity and index of the test
        self._last_values: dict[tuple[int, int], Any] = {}  # of the readers, in the same order

    @property
    def label(self) -> str:
        """One of `labels_of` every entity that fits."""
        name, kind, classes, _ = self.selector
        if name is not None:
            return "#" + name.lstrip("0")
        return f".{classes[0]}" if classes else kind or ""

    @property
    def is_numbered(self) -> bool:
        return bool(self._numbered)

    def update(self, changed: Iterable[int] = ()) -> None:
        """Test the entities whose components, names or classes have changed, and poll the tested properties."""
        if not self._searched:
            self._searched = True
            changed = self._candidates()
        try:
            differs = map(is_not, map(call, self._readers.values()), self._last_values.values())
            polled = [*compress(self._readers, differs)]
        except Exception:  # an object along some path has been replaced by another kind
            polled = self._readers
        for entity in {*map(int, changed), *self._numbered, *(entity for entity, _ in polled)}:
            self.judged.add(entity)
            (self.matches.add if self._matches(entity) else self.matches.discard)(entity)

    def _matches(self, entity: int) -> bool:
        fits = passes = self._fits(entity)
        (self.fitting.add if fits else self.fitting.discard)(entity)
        for index, (path, text) in enumerate(self.selector.tests):
            key = entity, index
            self._readers.pop(key, None)
            self._last_values.pop(key, None)
            passes &= fits and self._test(key, EntityRef(entity), path, text)
        return passes

    def _test(self, key: tuple[int, int], ref: EntityRef, path: str, text: str) -> bool:
        """Whether a property equals some text. It also starts to poll the property."""
        try:
            found = match_accessor(ref, path)
        except GambolError:
            found = None
        if found:  # getattr is polled with no Python call
            reader = partial(getattr, found.holder, found.name, None) if type(found) is Attribute else found.get
        elif Properties in ref.components:  # it may gain the key later
            reader = partial(len, ref.components[Properties])
        else:
            return False
        value = self._last_values[key] = reader()
        self._readers[key] = reader
        return found is not None and _equals(value, text)

    def _fits(self, entity: int) -> bool:
        """Whether it has the selector's id, type and classes."""
        name, kind, classes, _ = self.selector
        types = components_of(entity)
        return (
            esper.entity_exists(entity)
            and all(entity in self._directory.classed.get(each, ()) for each in classes)
            and (kind is None or any(each.__name__ == kind for each in types))
            and (name is None or any(self._has_id(entity, each) for each in _ids(name, types)))
        )

    def _has_id(self, entity: int, name: str) -> bool:
        return entity in self._directory.named.get(name, ()) or name.lstrip("0") == str(entity)

    def _candidates(self) -> Iterable[int]:
        """The entities that may fit, from the smallest index that applies."""
        name, kind, classes, _ = self.selector
        by_type = entities_by_type()
        sets: list[Set[int]] = [self._directory.classed.get(each, set()) for each in classes]
        if kind is not None:
            sets.append(set().union(*(found for each, found in by_type.items() if each.__name__ == kind)))
        if name is not None:
            sets.append(set().union(*(self._directory.named.get(each, ()) for each in _ids(name, by_type))))
        return min(sets, key=len) if sets else esper.get_entities()


def labels_of(entity: int) -> list[str]:
    """The `label` of every selection that an entity may fit, so that it need not be tested against the others."""
    components = components_of(entity)
    identity = components.get(Identity) or Identity()
    kinds = ["", *(each.__name__ for each in components)]
    ids = ["#" + (name + kind).lstrip("0") for name in (identity.name, str(entity)) for kind in kinds]
    return [*kinds, *ids, *(f".{each}" for each in identity.classes)]


def _ids(text: str, types: Iterable[type]) -> set[str]:
    """The ids that the text after `#` may mean. Nothing separates the id from the type in `#lampPointLight`."""
    return {text, *(text.removesuffix(each.__name__) for each in types)} - {""}


def _equals(value: Any, text: str) -> bool:
    if isinstance(value, Enum):
        return text in (value.name, str(value.value))
    if isinstance(value, bool):
        return text.lower() == str(value).lower()
    if is_color(value):
        return is_hex_color(text) and Color(value) == Color(text)
    try:
        return float(text) == value if is_number(value) else str(value) == text
    except ValueError:
        return False


@locked
def select(selector: str) -> list[int]:
    """The entities that match a selector such as `PointLight.stage[color='red']` or `#door`, in order."""
    parsed = parse_selector(selector)
    world = current_world()
    world.sync()
    selection = Selection(parsed, world.service(Directory))
    selection.update()
    return sorted(selection.matches)
