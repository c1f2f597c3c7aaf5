"""The entities that a selector matches, kept up to date from indices."""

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
from ..properties import Properties
from ..world.change_tracker import components_of, entities_by_type
from ..world.directory import Directory
from ..world.entities import EntityRef
from ..world.state import current_world
from .accessors import Attribute
from .lookup import match_accessor


class Selection:
    """It searches once, and from then on judges only the entities that change.

    A property can change unseen, so a selector that tests one reads it on the entities that fit its other parts.
    """

    def __init__(self, selector: Selector, directory: Directory) -> None:
        self.selector, self._directory = selector, directory
        self.matches: set[int] = set()
        self.judged: set[int] = set()  # since whoever follows the matches last emptied it
        self._searched = False
        self._readers: dict[tuple[int, int], Callable[[], Any]] = {}  # by entity and test
        self._seen: dict[tuple[int, int], Any] = {}  # what each last gave, in the same order

    def update(self, changed: Iterable[int] = ()) -> None:
        """Follow the entities whose components, names or classes have changed, and every tested property."""
        if not self._searched:
            changed, self._searched = self._narrow(), True
        try:
            unlike = map(is_not, map(call, self._readers.values()), self._seen.values())
            reread = [*compress(self._readers, unlike)]
        except Exception:  # a container on some path is no longer what it was
            reread = [*self._readers]
        # An entity without components comes and goes unnoted, and only its number can select it.
        for entity in {*changed, *self._numbered(), *(entity for entity, _ in reread)}:
            self.judged.add(entity)
            (self.matches.add if self._judge(entity) else self.matches.discard)(entity)

    def _judge(self, entity: int) -> bool:
        tests = self.selector.tests
        for index in range(len(tests)):
            self._readers.pop((entity, index), None)
            self._seen.pop((entity, index), None)
        if not self._fits(entity):
            return False
        return sum(self._holds(entity, index, *test) for index, test in enumerate(tests)) == len(tests)

    def _holds(self, entity: int, index: int, name: str, text: str) -> bool:
        try:
            slot = match_accessor(EntityRef(entity), name)
        except GambolError:
            slot = None
        if slot is not None:
            reader = partial(getattr, slot.holder, slot.name, None) if type(slot) is Attribute else slot.get
        elif Properties in components_of(entity):
            reader = partial(len, components_of(entity)[Properties])
        else:
            return False
        value = self._seen[entity, index] = reader()
        self._readers[entity, index] = reader
        return slot is not None and _equals(value, text)

    def _fits(self, entity: int) -> bool:
        """Whether it has the name, the type and the classes."""
        name, kind, classes, _ = self.selector
        if not esper.entity_exists(entity) or any(entity not in self._directory.classed.get(c, ()) for c in classes):
            return False
        kinds = [each.__name__ for each in components_of(entity)] if kind or name else []
        if kind is not None and kind not in kinds:
            return False
        if name is None or self._is_called(entity, name):
            return True
        # Nothing parts the id from the type in `#lampPointLight`.
        ids = [name.removesuffix(each) for each in kinds if name.endswith(each) and name != each]
        return any(self._is_called(entity, each) for each in ids)

    def _is_called(self, entity: int, name: str) -> bool:
        return entity in self._directory.named.get(name, ()) or name.lstrip("0") == str(entity)

    def _numbered(self) -> list[int]:
        name = self.selector.id or ""
        digits = name[: len(name) - len(name.lstrip("0123456789"))]
        return [int(digits)] if 0 < len(digits) < 19 else []

    def _narrow(self) -> Iterable[int]:
        """From the smallest index, the entities that may fit."""
        name, kind, classes, _ = self.selector
        sets: list[Set[int]] = [self._directory.classed.get(each, set()) for each in classes]
        if kind is not None:
            sets.append(set().union(*(found for each, found in entities_by_type().items() if each.__name__ == kind)))
        if name is not None:
            ids = {name, *(name.removesuffix(each.__name__) for each in entities_by_type())} - {""}
            sets.append(set().union(*(self._directory.named.get(each, ()) for each in ids)))
        return min(sets, key=len) if sets else esper.get_entities()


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


def select(selector: str) -> list[int]:
    """The entities that match a selector such as `PointLight.stage[color='red']` or `#door`, in order."""
    parsed, world = parse_selector(selector), current_world()
    world.sync()
    selection = Selection(parsed, world.service(Directory))
    selection.update()
    return sorted(selection.matches)
