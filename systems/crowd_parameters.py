"""Sets one parameter on many animators at once, for a game that keeps no Crowd."""

from collections.abc import Set
from typing import Any

import numpy as np

from ..components.animator import Animator
from ..components.array_arguments import as_entities, as_rows
from ..components.crowd import Crowd
from ..components.world.state import Service, WorldState
from ..engine.errors import ArgumentError

_CROWDS_KEPT = 64


class _RecentCrowds(Service):
    """By their entities, until one of those changes."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.crowds: dict[bytes, Crowd] = {}
        self.entities: set[int] = set()

    def entities_changed(self, entities: Set[int]) -> None:
        if not self.entities.isdisjoint(entities):
            self.clear()

    def clear(self) -> None:
        self.crowds.clear()
        self.entities.clear()


def set_parameter(world: WorldState, entities: Any, name: str, values: Any) -> None:
    numbers = as_entities(entities)
    column = as_rows(values, numbers.shape, "values")
    if not np.isfinite(column).all():
        at = np.isfinite(column).argmin()
        wrong = "NaN" if np.isnan(column[at]) else column[at]
        raise ArgumentError(f'parameter "{name}" of entity {numbers[at]} must be a finite number, not {wrong}')
    recent = world.service(_RecentCrowds)
    key = numbers.tobytes()
    if key not in recent.crowds:
        listed = set(numbers.tolist())
        if lacking := listed.difference(world.members[Animator]):
            raise ArgumentError(f"entity {min(lacking)} has no Animator")
        if doomed := listed & world.changes.doomed:
            is_living = ~np.isin(numbers, [*doomed])
            return set_parameter(world, numbers[is_living], name, column[is_living])
        if len(recent.crowds) >= _CROWDS_KEPT:
            recent.clear()
        recent.crowds[key] = Crowd(world, numbers)
        recent.entities |= listed
    recent.crowds[key]._set(name, column, 0.0)
