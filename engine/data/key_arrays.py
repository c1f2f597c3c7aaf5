"""Checks the arrays that a caller gives as times and keys."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Doubles, Floats, frozen
from ..errors import ArgumentError
from ..math import quaternions
from .skeleton import Animatable, Node

NodeArrays = Mapping[Any, ArrayLike]  # by a node's name or index, or by the Node

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)
_COLUMNS = {"translations": "x, y, z", "rotations": "x, y, z, w", "scales": "x, y, z"}


def as_times(times: ArrayLike) -> Doubles:
    """One time or a row of them."""
    array = np.atleast_1d(_numbers(times, "times"))
    if array.ndim != 1:
        raise ArgumentError(f"times must be one row of seconds, not an array of shape {array.shape}")
    return array


def key_times(times: ArrayLike) -> Floats:
    array = as_times(times)
    if not len(array):
        raise ArgumentError("times is empty, and a clip needs at least one key")
    if array[0] < 0:
        raise ArgumentError(f"times begins at {array[0]:g} s, and a clip begins at 0; subtract the first time")
    if (backwards := np.flatnonzero(np.diff(array) < 0)).size:
        key = backwards[0] + 1
        raise ArgumentError(f"times must not decrease, but times[{key}] is {array[key]:g} after {array[key - 1]:g}")
    rounded = array.astype(np.float32)
    if len(array) > 2 and 2 * len(np.unique(rounded)) < len(np.unique(array)):
        raise ArgumentError("times are too large to tell apart as 32-bit floats; subtract the first time")
    return frozen(rounded)


def keys_by_node(model: Animatable, arrays: NodeArrays | None, argument: str, count: int) -> dict[int, Floats]:
    """Read-only copies with `count` rows, by node index. `argument` is the name of one of `Clip.from_arrays`."""
    if not isinstance(arrays, Mapping | None):
        raise ArgumentError(f"{argument} must be a dict from nodes to arrays, not a {type(arrays).__name__}")
    keys: dict[int, Floats] = {}
    for key, values in (arrays or {}).items():
        if isinstance(key, Node):
            key = key.index if key in model.nodes else key.name
        node = model.node(key)
        what = f"{argument}[{node.name or node.index!r}]"
        if node.index in keys:
            raise ArgumentError(f"{what} is given twice, by name and by index")
        keys[node.index] = frozen(_keys(_numbers(values, what), node, argument, count, what).astype(np.float32))
    return keys


def _keys(array: Doubles, node: Node, argument: str, count: int, what: str) -> Doubles:
    width = {"weights": len(node.weights), "rotations": 4}.get(argument, 3)
    if width == 0:
        raise ArgumentError(f"{what}: this node has no morph targets")
    if width == 1 and array.ndim == 1:
        array = array[:, None]
    if array.shape != (count, width):
        columns = _COLUMNS.get(argument, "a weight for each morph target")
        raise ArgumentError(f"{what} must have the shape {count, width}, {columns} at each time, not {array.shape}")
    if argument != "rotations":
        return array
    if not array.any(axis=1).all():
        raise ArgumentError(f"{what}: row {array.any(axis=1).argmin()} is all zeros, which is no rotation")
    return quaternions.align_signs(quaternions.normalize(array))


def _numbers(values: Any, what: str) -> Doubles:
    try:
        array = np.array(values, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise ArgumentError(f"{what} must be an array of numbers, not {values!r:.80}") from None
    if (wrong := np.argwhere(~(np.abs(np.atleast_1d(array)) <= _LARGEST_FLOAT32))).size:
        raise ArgumentError(f"{what} must be finite, and row {wrong[0, 0]} is not")
    return array
