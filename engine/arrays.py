"""Names and helpers for the numpy arrays that engine data is made of."""

from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]
Indices = NDArray[np.uint32]

_Array = TypeVar("_Array", bound=np.ndarray)


def frozen(array: _Array) -> _Array:
    """Mark an array that entities share as read-only."""
    array.flags.writeable = False
    return array


def distinct(values: ArrayLike) -> np.ndarray:
    """The values once each, in order. Plain `np.unique` would import `numpy.ma`, a tenth of a frozen game's start."""
    return np.unique(values, return_counts=True)[0]
