"""The entities that a selector matches, kept up to date from indices."""

from collections.abc import Callable
from enum import Enum
from functools import partial
from itertools import compress
from operator import call, is_not
from typing import Any

import esper

from ...engine.errors import GambolError
from ...engine.properties.color import Color, is_hex_color
from ...engine.properties.forms import is_color, is_number
from ...engine.properties.paths import Selector, parse_selector
from ..scene import current_scene
from .identity import Directory, Properties
from .lookup import match_slot
from .slots import Attribute
from .world import Census, Life, class_names, components_of, entities_with


class Selection:
    """Names, types and classes come from indices. A property can change unseen, so those that have it are read."""

    def __init__(self, selector: Selector, directory: Directory) -> None:
        self.selector, self._directory = selector, directory
        self.matches: set[int] = set()
        self._candidates: set[int] = set()
        self._census = Census()
        self._readers: dict[int, list[Callable[[], Any]]] = {}
        self._polled: tuple[list[int], list[Callable[[], Any]], list[Any]] = [], [], []

    def refresh(self) -> None:
        """Follow a change of entities, components, names or classes."""
        candidates = self._narrow()
        if not self.selector.tests:
            self.matches = candidates
            return
        for entity in self._candidates - candidates:
            self._census.forget(entity)
            self._readers.pop(entity, None)
        self.matches &= candidates
        self.poll()
        for entity in [*self._census.changed(), *candidates - self._candidates]:
            self._census.note(entity)
            self._judge(entity)
        self._candidates = candidates
        self._line_up()

    def poll(self) -> bool:
        """Follow the properties, and say whether the matches may have changed."""
        entities, readers, before = self._polled
        try:
            now = [*map(call, readers)]
            changed = {*compress(entities, map(is_not, now, before))}
        except Exception:  # a container on some path is no longer what it was
            changed = {*entities}
        if changed:
            for entity in changed & self._readers.keys():
                self._judge(entity)
            self._line_up()
        return bool(changed)

    def _line_up(self) -> None:
        readers = [reader for readers in self._readers.values() for reader in readers]
        entities = [entity for entity, readers in self._readers.items() for _ in readers]
        self._polled = entities, readers, [*map(call, readers)]

    def _judge(self, entity: int) -> None:
        readers, holds = [], True
        for name, text in self.selector.tests:
            try:
                slot = match_slot(Life(entity), name)
            except GambolError:
                slot = None
            if slot is None:
                loose = components_of(entity).get(Properties)
                readers += [] if loose is None else [partial(len, loose)]
                holds = False
            else:
                readers.append(partial(getattr, slot.holder, slot.name, None) if type(slot) is Attribute else slot.get)
                holds = holds and _equals(slot.get(), text)
        (self.matches.add if holds else self.matches.discard)(entity)
        if readers:
            self._readers[entity] = readers
        else:
            self._readers.pop(entity, None)

    def _narrow(self) -> set[int]:
        name, kind, classes, _ = self.selector
        sets = [self._directory.classed.get(each, set()) for each in classes]
        sets += [] if kind is None else [entities_with(kind)]
        sets += [] if name is None else [self._called(name) or self._called_with_type(name)]
        return set.intersection(*sorted(sets, key=len)) if sets else {*esper.get_entities()}

    def _called(self, name: str) -> set[int]:
        numbered = name.isascii() and name.isdigit() and esper.entity_exists(int(name))
        return self._directory.named.get(name, set()) | ({int(name)} if numbered else set())

    def _called_with_type(self, text: str) -> set[int]:
        """Nothing parts the id from the type in `#lampPointLight`, so each type that ends it is tried."""
        kinds = [kind for kind in class_names() if text.endswith(kind) and text != kind]
        return set().union(*(self._called(text.removesuffix(kind)) & entities_with(kind) for kind in kinds))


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
    parsed, scene = parse_selector(selector), current_scene()
    scene.sync()
    selection = Selection(parsed, scene.service(Directory))
    selection.refresh()
    return sorted(filter(esper.entity_exists, selection.matches))
