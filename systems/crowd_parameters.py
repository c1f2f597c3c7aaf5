"""Sets one parameter on many animators at once."""

from typing import Any

import numpy as np

from ..components.animator import Animator
from ..components.world.characters import CharacterRegistry
from ..components.world.state import WorldState
from ..engine.errors import ArgumentError
from ..engine.graph.parameters import write_parameters
from ..engine.native.structs import Span

_LOOKUPS_KEPT = 64


def set_parameter(world: WorldState, entities: Any, name: str, values: Any) -> None:
    numbers = np.asarray(entities if isinstance(entities, np.ndarray | list | tuple) else list(entities))
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iu"):
        raise ArgumentError(f"entities must be a flat sequence of entities, not {entities!r:.80}")
    try:
        column = np.ascontiguousarray(
            np.broadcast_to(np.asarray(values).astype(np.float64, casting="same_kind"), numbers.shape)
        )
    except (TypeError, ValueError):
        raise ArgumentError(f"values must be one number, or one for each of the {len(numbers)} entities") from None
    if np.isnan(column).any():
        raise ArgumentError(
            f'parameter "{name}" of entity {numbers[np.isnan(column).argmax()]} must be a number, not NaN'
        )

    known = world.service(CharacterRegistry).parameter_addresses
    key = (name, numbers.astype(np.int64).tobytes())
    if key not in known:
        if len(known) >= _LOOKUPS_KEPT:
            known.clear()
        known[key] = Span(np.array([_address(world, entity, name) for entity in numbers.tolist()], np.uint64))
    write_parameters(known[key], Span(column))


def _address(world: WorldState, entity: int, name: str) -> int:
    animator = world.member(entity, Animator)
    if animator is None:
        raise ArgumentError(f"entity {entity} has no Animator")
    return animator._parameter(name).address
