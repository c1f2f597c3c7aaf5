"""References to entities that know when their entity has died."""

from typing import Any

import esper

from ..arguments import as_entity
from ..rewindable import Hashed
from .change_tracker import components_of, entities_by_type, entity_tables
from .state import Component, WorldState, current_world


class EntityRef(Hashed):
    """One entity of one world. It is true until that entity is deleted, even if its number is used again."""

    __slots__ = ("_doomed", "_entities", "components", "entity")

    def __init__(self, entity: Any, what: str = "the target", world: WorldState | None = None) -> None:
        """By default, of the current world."""
        self._entities, self._doomed = (world.changes.entities, world.changes.doomed) if world else entity_tables()
        if type(entity) is not int or entity not in self._entities or entity in self._doomed:
            entity = as_entity(entity, what)
        self.entity: int = entity
        self.components = self._entities[entity]

    def __bool__(self) -> bool:
        return self._entities.get(self.entity) is self.components and self.entity not in self._doomed

    def _hashed(self) -> tuple[Any, ...]:
        return (self.entity,)


def entity_refs_of(thing: object, *, thorough: bool = False) -> tuple[EntityRef, ...]:
    """The entity that has a component, if any. Unless `thorough`, it may miss a new one until the next tick."""
    kind = type(thing)
    if not entities_by_type().get(kind):
        return ()
    if isinstance(thing, Component) and components_of(thing._entity).get(kind) is thing:
        entity = thing._entity
    else:
        world = current_world()
        entity = world.changes.entity_of(thing, world.ticks, thorough=thorough)
    return (EntityRef(entity),) if entity is not None and esper.entity_exists(entity) else ()
