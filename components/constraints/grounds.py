"""The game's ground functions, numbered so that a kernel can say whose each foot is."""

import itertools
from collections.abc import Callable
from typing import Any
from weakref import WeakSet, WeakValueDictionary

import numpy as np

from ...engine.arrays import Doubles
from ...engine.errors import ArgumentError
from ...engine.modifiers.ground import LEVEL

foot_plants: WeakSet[Any] = WeakSet()  # while there are none, a tick does not look for feet
_numbers = itertools.count(LEVEL + 1)


class GroundFunction:
    """It lives as long as a constraint or a snapshot uses it."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.function = function
        self.number = next(_numbers)

    def ask(self, points: Doubles) -> tuple[Doubles, Doubles | None]:
        """The heights, and the normals if it gives any."""
        count = len(points)
        answer = self.function(points)
        if isinstance(answer, tuple | list) and len(answer) == 2:  # not two heights, since a foot has more points
            return self._checked(answer[0], "heights", (count,)), self._checked(answer[1], "normals", (count, 3))
        return self._checked(answer, "heights", (count,)), None

    def _checked(self, values: Any, what: str, shape: tuple[int, ...]) -> Doubles:
        try:
            array = np.asarray(values, np.float64)
        except (TypeError, ValueError):
            array = None
        if array is None or array.shape != shape:
            name = getattr(self.function, "__qualname__", type(self.function).__name__)
            found = f"shape {array.shape}" if array is not None and array.ndim else f"a {type(values).__name__}"
            raise ArgumentError(
                f"FootPlant's ground function {name} must return {what} of shape {shape} for {shape[0]} points, "
                f"not {found}"
            )
        return array


# The function itself as a key would never be freed if its object, such as a level, holds the FootPlant.
_by_hash: WeakValueDictionary[int, GroundFunction] = WeakValueDictionary()
by_number: WeakValueDictionary[int, GroundFunction] = WeakValueDictionary()


def ground_function(function: Callable[[Any], Any]) -> GroundFunction:
    """The same one for equal functions, as two reads of `terrain.height` are."""
    try:
        key = hash(function)
    except TypeError:
        key = id(function)
    found = _by_hash.get(key)
    if found is None or not (found.function is function or found.function == function):
        found = _by_hash[key] = GroundFunction(function)
        by_number[found.number] = found
    return found
