"""Checks the arrays that a caller passes, so that a mistake fails at its own call and never reaches a kernel."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..engine.arrays import Doubles
from ..engine.errors import ArgumentError
from .arguments import QUATERNIONS


def _as_array(values: Any) -> np.ndarray:
    """What numpy cannot make an array of is one object, which every check refuses."""
    try:
        return np.asarray(values)
    except (TypeError, ValueError):
        return np.array(None)


def as_entities(entities: Any) -> NDArray[np.int64]:
    """A new array."""
    is_lazy = isinstance(entities, Iterable) and not isinstance(entities, np.ndarray | list)
    numbers = _as_array(list(entities) if is_lazy else entities)
    if numbers.ndim != 1 or (numbers.size and numbers.dtype.kind not in "iu"):
        raise ArgumentError(f"entities must be a flat sequence of entities, not {entities!r:.80}")
    return numbers.astype(np.int64)


def as_rows(values: Any, shape: tuple[int, ...], what: str) -> Doubles:
    """One value or one a row, as contiguous rows."""
    array = _as_array(values)
    if array.dtype.kind not in "biuf":
        raise ArgumentError(f"{what} must be numbers, not {values!r:.80}")
    if array.shape == shape[:1] == (0,):  # an empty list has no width
        return np.zeros(shape)
    if array.shape not in (shape, shape[1:]):
        one = f"{shape[1]} numbers" if shape[1:] else "one number"
        wanted = f"{one}, or an array of shape {shape}: one for each entity"
        raise ArgumentError(f"{what} must be {wanted}. Its shape is {array.shape}")
    return np.ascontiguousarray(array if array.shape == shape else np.broadcast_to(array, shape), np.float64)


def as_numbers(values: Any, shape: tuple[int, ...], what: str, most: float = sys.float_info.max) -> Doubles:
    """Like `as_rows`, and finite."""
    rows = as_rows(values, shape, what)
    if rows.size and not -most <= rows.min() <= rows.max() <= most:
        row = np.argwhere(~(np.abs(rows) <= most))[0, 0]
        limit = f" and within {most:.2g}" if np.isfinite(rows[row]).all() else ""
        raise ArgumentError(f"{what} must be finite{limit}, but row {row} is {rows[row].tolist()}")
    return rows


def as_quaternions(values: Any, count: int, what: str) -> Doubles:
    """Unit rotations, as x, y, z, w. PyGLM's own order starts with w, so its quaternions are taken by name."""
    if isinstance(values, QUATERNIONS):
        values = (values.x, values.y, values.z, values.w)
    elif isinstance(values, list | tuple):
        values = [(q.x, q.y, q.z, q.w) if isinstance(q, QUATERNIONS) else q for q in values]
    rows = as_numbers(values, (count, 4), what, 1e100)
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    if not (lengths > 1e-30).all():
        raise ArgumentError(f"{what} must have a length above 0, but row {lengths.argmin()} has none")
    return rows / lengths[:, None]


def as_mask(values: Any, count: int, what: str) -> Doubles:
    """Ones and zeros, from one bool or one a row. Integers are refused, since they may be meant as indices."""
    array = _as_array(values)
    if array.dtype != bool and array.size:
        raise ArgumentError(f"{what} must be a mask of True and False, not {values!r:.80}")
    return as_rows(array, (count,), what)
