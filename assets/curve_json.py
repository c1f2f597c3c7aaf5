"""A curve's values and easings, as JSON spells them."""

import math
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from pyglm import glm

from ..engine.errors import ArgumentError, GambolError
from ..engine.math.geometry import Vec3
from ..engine.tracks.codecs import is_color, is_number, is_rotation, is_vector
from ..engine.tracks.color import Color
from ..engine.tracks.easing import Easing, checked_easing
from ..engine.tracks.host_types import elements_of
from .json_text import Fields, Mistakes

_NUMBERED_EASINGS = ("Linear", "EaseOut", "EaseIn", "Exponential", "Smooth", "Smoother")
_LARGEST = 1e30


class CurveValue(NamedTuple):
    """One property's value at a keyframe."""

    value: Any
    easing: Easing  # of the segment that leaves it
    field: str = ""  # "IntValue" or "ResourceValue", which the value's type does not show


def read_value(fields: Fields) -> CurveValue | None:
    """One item of a keyframe's `Values`, or None once its mistake is noted."""
    given = [key for key in VALUE_READERS if key in fields]
    if len(given) != 1:
        cause = (
            f"has {' and '.join(given)}, but takes only one" if given else f"needs one of {', '.join(VALUE_READERS)}"
        )
        return fields.mistakes.add(fields.place, cause)
    (key,) = given
    easing = _easing(fields)
    value = VALUE_READERS[key](fields.mistakes, fields.at(key), fields.get(key))
    return None if value is None else CurveValue(value, easing, key if key in ("IntValue", "ResourceValue") else "")


def _easing(fields: Fields) -> Any:
    written = fields.get("Easing", 0)
    if isinstance(written, str):
        try:
            return checked_easing(written)
        except GambolError as error:
            fields.refuse("Easing", str(error))
    elif is_number(written) and written in range(len(_NUMBERED_EASINGS)):
        return _NUMBERED_EASINGS[int(written)]
    else:
        numbered = ", ".join(f"{number} {name}" for number, name in enumerate(_NUMBERED_EASINGS))
        fields.mistakes.expected(fields.at("Easing"), f"an easing's name or number ({numbered})", written)
    return "Linear"


def _float(mistakes: Mistakes, place: str, value: Any) -> float | None:
    return mistakes.number(place, value, least=-_LARGEST, most=_LARGEST)


def _int(mistakes: Mistakes, place: str, value: Any) -> int | None:
    number = mistakes.number(place, value, least=-(2**53), most=2**53)
    if number is not None and not number.is_integer():
        return mistakes.expected(place, "a whole number (FloatValue takes fractions)", value)
    return None if number is None else int(number)


def _text(mistakes: Mistakes, place: str, value: Any) -> str | None:
    return mistakes.text(place, value, empty=True)


def _numbers(mistakes: Mistakes, place: str, value: Any, letters: str, fewest: int) -> list[Any] | None:
    """A list of numbers, or an object that has them under some letters."""
    if isinstance(value, Mapping):
        fields = Fields(value, place, mistakes, letters, required=letters[:fewest])
        count = max([fewest, *(index + 1 for index, letter in enumerate(letters) if letter in fields)])
        items = [(fields.at(letter), fields.get(letter)) for letter in letters[:count]]
    elif isinstance(value, list | tuple) and len(value) >= fewest:
        items = mistakes.items(place, value)
    else:
        return mistakes.expected(place, f"a list of at least {fewest} numbers, [{', '.join(letters[:3])}, ...]", value)
    numbers = [_float(mistakes, *item) for item in items]
    return None if None in numbers else numbers


def _color(mistakes: Mistakes, place: str, value: Any) -> Color | None:
    parts = value if isinstance(value, str) else _numbers(mistakes, place, value, "rgba", 3)
    if isinstance(parts, list) and not all(part.is_integer() for part in parts):
        return mistakes.add(place, "a colour's channels are whole numbers from 0 to 255, not fractions of 1")
    try:
        return None if parts is None else Color(parts)
    except ArgumentError as error:
        return mistakes.add(place, str(error)[:200])


def _point(mistakes: Mistakes, place: str, value: Any) -> tuple[float, ...] | None:
    numbers = _numbers(mistakes, place, value, "xyzw", 2)
    return None if numbers is None else Vec3(*numbers) if len(numbers) == 3 else tuple(numbers)


def _rotation(mistakes: Mistakes, place: str, value: Any) -> glm.quat | None:
    numbers = _numbers(mistakes, place, value, "xyzw", 4)
    if numbers is not None and (len(numbers) != 4 or not 0.5 < math.hypot(*numbers) < 2):
        return mistakes.add(place, "expected a quaternion of length 1, as [x, y, z, w]")
    return None if numbers is None else glm.quat(numbers[3], *numbers[:3])


def _datetime(mistakes: Mistakes, place: str, value: Any) -> datetime | None:
    try:
        return datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return mistakes.expected(place, 'an ISO 8601 date and time, such as "2030-01-31T18:00:00"', value)


VALUE_READERS: dict[str, Callable[[Mistakes, str, Any], Any]] = {
    "IntValue": _int,
    "FloatValue": _float,
    "StringValue": _text,
    "BooleanValue": Mistakes.flag,
    "ResourceValue": _text,
    "ColorValue": _color,
    "PointValue": _point,
    "RotationValue": _rotation,
    "DateTimeValue": _datetime,
}


def write_value(name: str, entry: CurveValue) -> dict[str, Any]:
    """What `read_value` reads."""
    value = entry.value
    if not isinstance(entry.easing, str):
        raise ArgumentError(f'"{name}" has a function for its easing, which JSON cannot hold')
    if isinstance(value, bool | np.bool_):
        key, value = "BooleanValue", bool(value)
    elif is_number(value):
        key, value = ("IntValue", int(value)) if entry.field else ("FloatValue", float(value))
    elif isinstance(value, str):
        key = entry.field or "StringValue"
    elif isinstance(value, datetime):
        key, value = "DateTimeValue", value.isoformat()
    elif is_color(value):
        key, value = "ColorValue", [*elements_of(value)]
    elif is_rotation(value):
        key, value = "RotationValue", [value.x, value.y, value.z, value.w]
    elif is_vector(numbers := elements_of(value)) and getattr(value, "ndim", 1) == 1 and len(numbers) > 1:
        key, value = "PointValue", [*map(float, numbers)]
    else:
        raise ArgumentError(f'"{name}" has the value {value!r}, which JSON cannot hold')
    return {"Name": name, key: value, "Easing": entry.easing}
