"""Checks what a caller passes, so that a mistake fails at its own call and never reaches a kernel."""

import math
from numbers import Integral, Real
from typing import Any

import esper
from pyglm import glm

from ..engine.errors import ArgumentError
from ..engine.math.geometry import Quat, Vec3, from_euler

LARGEST_FLOAT32 = 3.4028234e38
QUATERNIONS = (glm.quat, glm.dquat)
new_tuple: Any = tuple.__new__  # makes a NamedTuple in a third of the time that calling its class takes


def as_number(value: Any, what: str, *, least: float = -math.inf, most: float = math.inf) -> float:
    """A finite number in a range."""
    if type(value) is float and least <= value <= most and value - value == 0.0:
        return value
    try:
        number = float(value) if hasattr(value, "__float__") else math.nan
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not (math.isfinite(number) and least <= number <= most):
        bounds = f" from {least:g} to {most:g}" if most < math.inf else f", {least:g} or more"
        raise ArgumentError(f"{what} must be a finite number{bounds if least > -math.inf else ''}, not {value!r}")
    return number


def as_count(value: Any, what: str, *, least: int = 0) -> int:
    if not (type(value) is int or isinstance(value, Integral)) or not least <= int(value) < 2**62:
        raise ArgumentError(f"{what} must be a whole number, {least} or more, not {value!r}")
    return int(value)


def as_vector(value: Any, what: str, most: float = LARGEST_FLOAT32) -> Vec3:
    """Three numbers, by default no larger than a `glm.vec3` can give back."""
    try:
        x, y, z = value
        if math.fabs(x) <= most and math.fabs(y) <= most and math.fabs(z) <= most:
            return new_tuple(Vec3, (float(x), float(y), float(z)))
    except (TypeError, ValueError, OverflowError):
        pass
    raise ArgumentError(f"{what} must be three finite numbers, not {value!r}")


def as_scale(value: Any, what: str) -> Vec3:
    """Three numbers, or one for all three."""
    return as_vector((value,) * 3 if type(value) is not tuple and isinstance(value, Real) else value, what)


def as_rotation(value: Any, what: str) -> Quat:
    """A `glm.quat`, or Euler degrees."""
    if isinstance(value, QUATERNIONS):
        x, y, z, w = value.x, value.y, value.z, value.w
        length = math.hypot(x, y, z, w)
        if not 1e-30 < length < math.inf:
            raise ArgumentError(f"{what} must be a quaternion of finite length above 0, not {value!r}")
        return new_tuple(Quat, (x / length, y / length, z / length, w / length))
    return from_euler(as_angles(value, what))


def as_angles(value: Any, what: str) -> Vec3:
    """A rotation that is not a quaternion."""
    try:
        return as_vector(value, what)
    except ArgumentError:
        raise ArgumentError(
            f"{what} must be a glm.quat(w, x, y, z) or three Euler degrees, not {value!r} "
            "(four bare numbers are refused, because their order is ambiguous)"
        ) from None


def as_entity(value: Any, what: str) -> int:
    """A living entity of the current world."""
    if type(value) is not int and (not isinstance(value, Integral) or isinstance(value, bool)):
        raise ArgumentError(f"{what} must be an entity, not {value!r}")
    if not esper.entity_exists(int(value)):
        raise ArgumentError(f"{what} is entity {value}, which does not exist in this world")
    return int(value)
