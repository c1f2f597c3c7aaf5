"""The keys of `Properties` that saved animations drive. A curve may have added them, so a new world can lack them."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import esper

from ...components.binding.accessors import Item
from ...components.properties import Properties
from ...components.world.history import History
from .references import Entity, Loader, Saver
from .values import UNSAVABLE, UnsavableError, load_value, save_value

SavedLooseValue = tuple[Entity, str, Any]  # the entity, the key and the value


def save_loose_values(saver: Saver) -> list[SavedLooseValue]:
    """Call it after `save_animations`, which lists the driven keys."""
    saved = [
        (entity, key, save_value(value))
        for entity in saver.entities
        if (properties := esper.try_component(entity, Properties))
        for key, value in properties.items()
        if isinstance(key, str) and Item(properties, key).key in saver.driven_keys
    ]
    return [each for each in saved if each[2] != UNSAVABLE]


def add_missing_loose_values(saved: Sequence[SavedLooseValue], loader: Loader) -> None:
    for number, key, value in saved:
        entity = loader.entity(number)
        if not esper.has_component(entity, Properties):
            esper.add_component(entity, Properties())
        properties = esper.component_for_entity(entity, Properties)
        if key not in properties:
            loader.world.service(History).save([Item(properties, key)])
            with suppress(UnsavableError):  # the animation then reports the missing key
                properties[key] = load_value(value)
