"""How each type of value turns into numbers, and back into the type that was found."""

import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from enum import Enum
from functools import lru_cache, partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np
from pyglm import glm

from ..errors import ArgumentError, warn_once
from ..math.geometry import Quat, Vec3, from_euler, normalize
from .color import Color, is_hex_color, to_channel
from .host_types import (
    BYTE,
    Build,
    Limits,
    builder_of,
    elements_of,
    flat_elements_of,
    is_from,
    limits_of,
    struct_fields,
)
from .sampler import LERP, ROUNDED, SLERP, STEPPED

LARGEST = 1e100  # beyond it, differences and sums of cycles could overflow
Numbers = Sequence[float]
_QUATERNIONS = (glm.quat, glm.dquat)
_PLAIN = (tuple, list, float, int)
_BUILT_IN_NUMBERS = frozenset({float, int})
_EPOCH = datetime(2000, 1, 1)


class _RefusedError(Exception):
    """A type's own constructor has refused some numbers."""


class ValueCodec(NamedTuple):
    """Converts one type of value to the numbers that a track interpolates, and back."""

    wanted: str  # what it takes, for errors. Codecs that want the same give the same numbers, so they can be mixed
    width: int  # how many numbers
    blend: int  # LERP, ROUNDED, SLERP or STEPPED
    numbers: Callable[[Any], Numbers]  # may raise anything for a wrong value
    decode: Callable[[Numbers], Any]

    @property
    def is_simple(self) -> bool:
        """Whether decoding is at most one call of a library's type, which cannot fail or run the game's code."""
        library = self.decode.__module__.partition(".")[0] if isinstance(self.decode, type) else ""
        return self is NUMBER or (self.width <= 4 and library in ("builtins", "pyglm", "glm", "pygame"))

    def encode(self, value: Any, what: str) -> Numbers:
        try:
            numbers = self.numbers(value)
            if len(numbers) == self.width and math.hypot(*numbers) < LARGEST:
                return numbers
        except _RefusedError as error:
            raise ArgumentError(f"{what} cannot take {reprlib.repr(value)}, since {error}") from error
        except (TypeError, ValueError, ArithmeticError, AttributeError):
            pass
        raise ArgumentError(f"{what} takes {self.wanted}, not {reprlib.repr(value)}")


def is_number(value: object) -> bool:
    return type(value) in (float, int) or (isinstance(value, Real) and not isinstance(value, bool | Enum))


def is_color(value: object) -> bool:
    """Whether its type is that of a colour of four bytes."""
    if type(value) in _PLAIN:
        return False
    if struct_fields(value) == tuple("rgba"):
        return limits_of(value) == BYTE
    return isinstance(value, Color) or is_from(value, "pygame", "Color") or is_from(value, "arcade", "Color")


def is_rotation(value: object) -> bool:
    return isinstance(value, _QUATERNIONS)


def is_vector(value: Any) -> bool:
    """Whether it is a run of numbers: a vector, a colour, a rectangle, a quaternion or an array."""
    if isinstance(value, np.ndarray):
        return value.dtype.kind in "fiu" and value.size > 0
    if isinstance(value, str | bytes | range | Mapping | Enum) or not hasattr(type(value), "__getitem__"):
        return False
    try:
        return len(value) > 0 and all(is_number(value[index]) for index in range(len(value)))
    except (TypeError, LookupError):
        return False


def is_vector_or_struct(value: Any) -> bool:
    return is_vector(value) or bool(struct_fields(value))


def same(a: Any, b: Any) -> bool:
    return bool(np.array_equal(a, b) if isinstance(a, np.ndarray) or isinstance(b, np.ndarray) else a == b)


def _number(value: Any) -> float:
    if type(value) is not float and not is_number(value):
        raise TypeError
    return float(value)


def _one(value: Any) -> Numbers:
    return (_number(value),)


def _several(value: Any) -> Numbers:
    if type(value) is tuple and _BUILT_IN_NUMBERS.issuperset(map(type, value)):
        return [*map(float, value)]
    if type(value) in (tuple, list, glm.vec3):
        return [*map(_number, value)]
    if isinstance(value, str | bytes | Mapping | set | frozenset) or is_rotation(value):
        raise TypeError
    return [*map(_number, flat_elements_of(value))]


def _quaternion(value: Any) -> Numbers:
    if not is_rotation(value):
        return from_euler(Vec3(*_several(value)))
    if not math.hypot(value.x, value.y, value.z, value.w) > 1e-30:
        raise ValueError
    return normalize(Quat(value.x, value.y, value.z, value.w))


def _vector_codec(width: int, decode: Callable[[Numbers], Any]) -> ValueCodec:
    return ValueCodec(f"{width} finite numbers", width, LERP, _several, decode)


def color_codec(width: int, build: Callable[[list[int]], Any]) -> ValueCodec:
    return ValueCodec(
        "a colour" if width == 4 else "a colour without alpha",
        width,
        LERP,
        lambda value: Color(elements_of(value))[:width],
        lambda numbers: build([*map(to_channel, numbers)]),
    )


NUMBER = ValueCodec("a finite number", 1, LERP, _one, lambda numbers: numbers[0])
INTEGER = NUMBER._replace(blend=ROUNDED, decode=lambda numbers: round(numbers[0]))
STEPPING_INTEGER = NUMBER._replace(decode=lambda numbers: _exact(numbers[0]))  # which a mix may still take between two
VECTOR = _vector_codec(3, lambda numbers: glm.vec3(*numbers))
SCALE = ValueCodec(
    "one or three finite numbers", 3, LERP, lambda v: _several((v,) * 3 if is_number(v) else v), VECTOR.decode
)
ANGLES = VECTOR._replace(wanted="three Euler degrees or a glm.quat")


@lru_cache
def integer_codec(limits: Limits) -> ValueCodec:
    return NUMBER._replace(decode=lambda numbers: limits.nearest(numbers[0]))


@lru_cache
def rotation_codec(kind: type, by_angle: bool) -> ValueCodec:
    """For a property that holds a quaternion: turning by Euler angles, or else the short way."""

    def decode(numbers: Numbers) -> Any:
        x, y, z, w = from_euler(Vec3(*numbers)) if by_angle else numbers
        return kind(w, x, y, z)

    if by_angle:
        return ANGLES._replace(decode=decode)
    return ValueCodec("a glm.quat or three Euler degrees", 4, SLERP, _quaternion, decode)


def _datetime_codec(found: datetime) -> ValueCodec:
    """Days and seconds apart, because one double cannot hold every microsecond."""
    zoned = found.utcoffset() is not None
    epoch = _EPOCH.replace(tzinfo=UTC) if zoned else _EPOCH

    def numbers(value: datetime) -> Numbers:
        since = value - epoch
        return since.days, since.seconds + since.microseconds / 1e6

    def decode(numbers: Numbers) -> datetime:
        try:
            moment = epoch + timedelta(days=numbers[0], seconds=numbers[1])
            return moment.astimezone(found.tzinfo) if zoned else moment
        except OverflowError:
            return (datetime.max if numbers[0] > 0 else datetime.min).replace(tzinfo=found.tzinfo)

    return ValueCodec(f"a datetime {'with' if zoned else 'without'} a time zone", 2, LERP, numbers, decode)


def _stepped_codec(found: Any) -> ValueCodec:
    """For values that cannot be interpolated. Each one encoded joins a list, so one such codec serves one track."""
    objects: list[Any] = []
    flag = isinstance(found, bool | np.bool_)
    text = isinstance(found, str)

    def numbers(value: Any) -> Numbers:
        if flag and value is not None:
            value = type(found)((False, True).index(value))
        elif text and not isinstance(value, str | None):
            raise TypeError
        objects.append(value)
        return (len(objects) - 1,)

    wanted = "True or False" if flag else "text" if text else "anything"
    return ValueCodec(wanted, 1, STEPPED, numbers, lambda numbers: objects[int(numbers[0])])


def _array_codec(found: np.ndarray) -> ValueCodec:
    """One number stands for every element, as it does in numpy."""
    shape, dtype, size = found.shape, found.dtype, found.size

    def decode(numbers: Numbers) -> np.ndarray:
        fitted = numbers if dtype.kind == "f" else np.rint(numbers).clip(np.iinfo(dtype).min, np.iinfo(dtype).max)
        return np.array(fitted, dtype).reshape(shape)

    return _vector_codec(size, decode)._replace(
        numbers=lambda value: _several([value] * size if is_number(value) else value)
    )


def _panda_quaternion_codec(kind: type) -> ValueCodec:
    """Its real part comes first."""

    def numbers(value: Any) -> Numbers:
        return _quaternion(value if is_rotation(value) else glm.dquat(*_several(value)))

    return ValueCodec("a quaternion, real part first", 4, SLERP, numbers, lambda n: kind(n[3], n[0], n[1], n[2]))


def _built_codec(found: Any, build: Build) -> ValueCodec:
    limits = limits_of(found)
    decode = build if limits is None else lambda numbers: build([*map(limits.nearest, numbers)])
    codec = _vector_codec(len(elements_of(found)), decode)

    def tried(value: Any) -> Numbers:
        """A constructor may refuse some numbers, and had better do so now than in a tick."""
        numbers = _several(value)
        try:
            if len(numbers) == codec.width:
                decode(numbers)
        except Exception as error:
            raise _RefusedError(f"a {type(found).__name__} cannot hold it: {error}") from error
        return numbers

    return codec if codec.is_simple or limits else codec._replace(numbers=tried)


def _unbuildable_codec(found: Any, values: Sequence[Any]) -> ValueCodec:
    kind = type(found).__name__
    cause = f"a {kind} cannot be made from its {len(elements_of(found))} numbers"
    if not all(value is None or isinstance(value, type(found)) for value in values):
        raise ArgumentError(f"{cause}, so it can only step to another {kind}")
    warn_once(f"{cause}, so it steps from one value to the next")
    return _stepped_codec(found)


def _codec_for_vector(found: Any, values: Sequence[Any]) -> ValueCodec:
    if isinstance(found, np.ndarray):
        codec = _array_codec(found)
    elif build := builder_of(glm.vec3(found) if isinstance(found, glm.vec3) else found):
        codec = _built_codec(found, build)
    else:
        return _unbuildable_codec(found, values)
    if codec.width not in (3, 4) or not (is_color(found) or any(map(_is_color_or_hex, values))):
        return codec
    if is_from(found, "panda3d") and limits_of(found) is None:
        return codec._replace(numbers=partial(_unit_channels, codec.width))
    return color_codec(codec.width, codec.decode)


def _is_color_or_hex(value: Any) -> bool:
    return is_color(value) or is_hex_color(value)


def _unit_channels(width: int, value: Any) -> Numbers:
    """Panda3D's colours run from 0 to 1."""
    if _is_color_or_hex(value):
        return [channel / 255 for channel in Color(elements_of(value))[:width]]
    return _several(value)


def codec_for(found: Any, values: Sequence[Any] = ()) -> ValueCodec:
    """The codec for taking a property that holds `found` through some values."""
    if is_number(found):
        if type(found) is np.uint8:
            return NUMBER._replace(decode=lambda numbers: np.uint8(to_channel(numbers[0])))
        return NUMBER._replace(decode=lambda n: type(found)(n[0])) if isinstance(found, np.floating) else NUMBER
    if found is None:
        return natural_codec(values) if values else _stepped_codec(None)
    if is_rotation(found):
        return rotation_codec(type(found), bool(values) and not any(map(is_rotation, values)))
    if isinstance(found, datetime):
        return _datetime_codec(found)
    if is_hex_color(found) and any(map(is_color, values)):
        return color_codec(4, lambda channels: Color(channels).hex)
    if is_from(found, "panda3d", "LQuaternionf", "LQuaterniond"):
        return _panda_quaternion_codec(type(found))
    return _codec_for_vector(found, values) if is_vector_or_struct(found) else _stepped_codec(found)


def stepping_integers(codec: ValueCodec, values: Sequence[Any]) -> ValueCodec:
    """For values that step. If they are all integers, or tuples of them, they come back as such."""
    if codec is NUMBER and all(isinstance(value, Integral) for value in values):
        return STEPPING_INTEGER
    is_plain = codec.decode in (tuple, list) and all(isinstance(value, tuple | list) for value in values)
    if is_plain and all(isinstance(each, Integral) for value in values for each in value):
        return codec._replace(decode=lambda numbers: codec.decode([*map(_exact, numbers)]))
    return codec


def _exact(number: float) -> float:
    return int(number) if number % 1 == 0 else number


def natural_codec(values: Sequence[Any]) -> ValueCodec:
    """The codec of values that have no property to go by."""
    if any(value is None for value in values):
        return _stepped_codec(None)
    model = next((value for value in values if is_rotation(value) or is_color(value)), values[0])
    is_whole_array = isinstance(model, np.ndarray) and model.dtype.kind in "iu"
    return codec_for(model.astype(np.float64) if is_whole_array else model, values)
