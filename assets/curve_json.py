"""The JSON form of a curve."""

import json
import math
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any

import numpy as np
from pyglm import glm

from ..engine.errors import ArgumentError, AssetError, GambolError
from ..engine.limits import limits
from ..engine.math.geometry import Vec3
from ..engine.tracks.codecs import is_color, is_number, is_rotation, is_vector
from ..engine.tracks.color import Color
from ..engine.tracks.easing import checked_easing
from ..engine.tracks.playhead import WRAPS
from ..engine.tracks.track import LATEST
from .curve import Curve, CurveValue
from .files import decode_text
from .json_text import Fields, Mistakes, describe, parse_json

_NUMBERED_EASINGS = ("Linear", "EaseOut", "EaseIn", "Exponential", "Smooth", "Smoother")
_LARGEST = 1e30


def read_curve(text: str | bytes | Mapping[str, Any], name: str) -> Curve:
    """Read a curve. Errors call it `name`, and list every mistake."""
    if isinstance(text, str | bytes) and len(text) > limits.text_bytes:
        raise AssetError(f"{name}: its {len(text):,} bytes exceed gambol.limits.text_bytes")
    text = decode_text(text, name) if isinstance(text, bytes) else text
    data, mistakes = parse_json(text, name) if isinstance(text, str) else text, Mistakes(name)
    top = Fields(data, "", mistakes, ("Title", "Wrap", "Keyframes"), required=["Keyframes"])
    curve = Curve(top.text("Title", "", empty=True), top.choice("Wrap", WRAPS, "clamp"))
    frames = [
        Fields(item, place, mistakes, ("Title", "Time", "Values"), required=["Time"])
        for place, item in top.items("Keyframes")
    ]
    timed = [(frame.number("Time", 0.0, least=0, most=LATEST), frame) for frame in frames]
    for time, frame in sorted(timed, key=lambda pair: pair[0]):
        keyframe = curve.keyframe(time, frame.text("Title", "", empty=True))
        for place, item in frame.items("Values"):
            fields = Fields(item, place, mistakes, ("Name", "Easing", *_READERS), required=["Name"])
            value_name = fields.text("Name", "").strip()  # a stray space would send the value to Properties unseen
            entry = _entry(fields) if isinstance(item, Mapping) else None
            if value_name in keyframe._entries:
                fields.refuse("Name", f"{describe(value_name)} is given twice in this keyframe")
            elif value_name and entry is not None:
                try:
                    keyframe._put(value_name, entry)
                except ArgumentError as error:
                    mistakes.add(place, f"{error}; every value of one name has one type")
    mistakes.raise_if_any()
    return curve


def _entry(fields: Fields) -> CurveValue | None:
    given = [key for key in _READERS if key in fields]
    if len(given) != 1:
        cause = f"has {' and '.join(given)}, but takes only one" if given else f"needs one of {', '.join(_READERS)}"
        return fields.mistakes.add(fields.place, cause)
    (key,) = given
    easing, value = _easing(fields), _READERS[key](fields.mistakes, fields.at(key), fields.get(key))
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


def _moment(mistakes: Mistakes, place: str, value: Any) -> datetime | None:
    try:
        return datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return mistakes.expected(place, 'an ISO 8601 date and time, such as "2030-01-31T18:00:00"', value)


_READERS: dict[str, Callable[[Mistakes, str, Any], Any]] = {
    "IntValue": _int,
    "FloatValue": _float,
    "StringValue": _text,
    "BooleanValue": Mistakes.flag,
    "ResourceValue": _text,
    "ColorValue": _color,
    "PointValue": _point,
    "RotationValue": _rotation,
    "DateTimeValue": _moment,
}


def write_curve(curve: Curve) -> str:
    """JSON with a line for each value."""

    def line(data: Any) -> str:
        return json.dumps(data, ensure_ascii=False)

    frames = []
    for keyframe in curve.keyframes:
        values = ",".join(f"\n      {line(_written(*pair))}" for pair in keyframe._entries.items())
        frames.append(f'\n    {{"Title": {line(keyframe.title)}, "Time": {keyframe.time!r}, "Values": [{values}]}}')
    wrap = "" if curve.wrap == "clamp" else f'\n  "Wrap": "{curve.wrap}",'
    return f'{{\n  "Title": {line(curve.title)},{wrap}\n  "Keyframes": [{",".join(frames)}\n  ]\n}}\n'


def _written(name: str, entry: CurveValue) -> dict[str, Any]:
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
        key, value = "ColorValue", [*value]
    elif is_rotation(value):
        key, value = "RotationValue", [value.x, value.y, value.z, value.w]
    elif is_vector(value) and getattr(value, "ndim", 1) == 1 and len(value) > 1:
        key, value = "PointValue", [*map(float, value)]
    else:
        raise ArgumentError(f'"{name}" has the value {value!r}, which JSON cannot hold')
    return {"Name": name, key: value, "Easing": entry.easing}
