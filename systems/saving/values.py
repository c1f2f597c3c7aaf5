"""The values and easings of property animation, as JSON-ready data."""

import math
import re
from contextlib import suppress
from datetime import datetime
from enum import Enum
from numbers import Integral
from typing import Any

import msgspec
import numpy as np
from pyglm import glm

from ...components.animator_saving import to_builtins
from ...components.binding.accessors import ABSENT, Accessor
from ...components.world.history import History
from ...engine.errors import ArgumentError, AssetError
from ...engine.tracks.codecs import is_color, is_number, is_rotation, is_vector_or_struct
from ...engine.tracks.color import Color
from ...engine.tracks.easing import Easing, Spring, checked_easing
from ...engine.tracks.host_types import elements_of

SavedEasing = str | tuple[float, float | None] | None  # a name, a spring's damping and period, or None for a function
UNSAVABLE = {"unsavable": None}  # stands for an object of the game's own
_GLM_VECTOR = re.compile(r"[diu]?vec[1-4]")
_DEEPEST = 8


class UnsavableError(Exception):
    """A saved value stands for an object that only the game has."""


def save_value(value: Any, like: Any = None, depth: int = 0) -> Any:
    """A tuple is an array, and any other type is an object with one key. An Enum needs a property that is `like` it."""
    if isinstance(value, Enum):
        return {"enum": value.name} if type(like) is type(value) and value.name in type(like).__members__ else UNSAVABLE
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, str):
        return value
    if is_number(value):
        return int(value) if isinstance(value, Integral) else float(value) if math.isfinite(value) else UNSAVABLE
    if isinstance(value, datetime):
        return {"datetime": value.isoformat()}
    if depth == _DEEPEST or not (type(value) in (tuple, list) or is_vector_or_struct(value) or is_rotation(value)):
        return UNSAVABLE
    kind, parts = _taken_apart(value)
    saved = [save_value(part, None, depth + 1) for part in parts]
    return UNSAVABLE if UNSAVABLE in saved else saved if kind is None else {kind: saved}


def _taken_apart(value: Any) -> tuple[str | None, Any]:
    """A vector of another library is saved as a tuple, which any property that it suits takes as well."""
    if is_color(value):
        return "color", elements_of(value)
    if is_rotation(value):
        return "quat" if isinstance(value, glm.quat) else "dquat", (value.x, value.y, value.z, value.w)
    if isinstance(value, np.ndarray):
        return "array", (value.dtype.name, value.shape, tuple(value.ravel().tolist()))
    names = (kind.__name__ for kind in type(value).__mro__ if getattr(glm, kind.__name__, None) is kind)
    return next(filter(_GLM_VECTOR.fullmatch, names), "list" if type(value) is list else None), elements_of(value)


def load_value(saved: Any, like: Any = None, depth: int = 0) -> Any:
    if saved is None or type(saved) in (bool, int, float, str):
        return saved
    if saved == UNSAVABLE:
        raise UnsavableError
    if depth <= _DEEPEST and isinstance(saved, list | tuple):
        return tuple(load_value(part, None, depth + 1) for part in saved)
    try:
        ((kind, parts),) = saved.items()
        if kind == "enum":
            return type(like).__members__[parts]
        if kind == "datetime":
            return datetime.fromisoformat(parts)
        return _put_together(kind, load_value([*parts], None, depth))
    except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError) as error:
        raise AssetError(f"{saved!r:.80} is not a value that this property can have") from error


def _put_together(kind: str, parts: tuple[Any, ...]) -> Any:
    if kind == "list":
        return [*parts]
    if kind == "color":
        return Color(parts)
    if kind in ("quat", "dquat"):
        x, y, z, w = parts
        return getattr(glm, kind)(w, x, y, z)
    if kind == "array" and re.fullmatch(r"(float|u?int)\d+", parts[0]):
        with np.errstate(all="raise", under="ignore"):
            return np.array(parts[2], parts[0]).reshape(parts[1])
    if _GLM_VECTOR.fullmatch(kind):
        return getattr(glm, kind)(*parts)
    raise ValueError


def has_unsavable(data: Any) -> bool:
    parts = data.values() if isinstance(data, dict) else data if isinstance(data, list) else ()
    return data == UNSAVABLE or any(map(has_unsavable, parts))


def as_json(data: Any) -> Any:
    """Structs become dicts and tuples lists, so that the result equals itself after a trip through JSON."""
    if isinstance(data, msgspec.Struct):
        data = to_builtins(data)
    if isinstance(data, dict):
        return {key: as_json(each) for key, each in data.items()}
    return [*map(as_json, data)] if isinstance(data, list | tuple) else data


def save_easing(easing: Easing) -> Any:
    if isinstance(easing, Spring):
        return [float(easing.damping), easing.period and float(easing.period)]
    return easing if isinstance(easing, str) else None


def load_easing(saved: SavedEasing) -> Easing:
    return Spring(*saved) if isinstance(saved, tuple) else checked_easing("Linear" if saved is None else saved)


def save_driven(leaf: Accessor) -> Any:
    """The present value of one of the game's properties, or None if there is none to put back."""
    value = None if leaf.in_saves else leaf.get()
    if value is not None and value is not ABSENT:
        with suppress(ArgumentError):
            leaf.codec((value,)).encode(value, leaf.label)
            saved = save_value(value, value)
            return None if saved == UNSAVABLE else saved
    return None


def load_driven(leaf: Accessor, saved: Any, history: History) -> None:
    if saved is not None and not leaf.in_saves:
        value = in_type_of(leaf, saved)
        history.save([leaf])
        leaf.load_value(value)


def in_type_of(leaf: Accessor, saved: Any) -> Any:
    """A saved value, checked and in the type that a property has now."""
    present = leaf.get()
    value = load_value(saved, present)
    codec = leaf.codec((value,))
    numbers = codec.encode(value, leaf.label)
    return value if present is None or present is ABSENT or type(present) is type(value) else codec.decode(numbers)
