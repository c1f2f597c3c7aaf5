"""Recognises the vectors and colours of other libraries, without importing any, and makes more of them."""

import array
import ctypes
import re
import sys
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from copy import copy
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

Build = Callable[[Sequence[Any]], Any]
_CFFI = "_cffi_backend"
# A struct with any other field, such as a texture with its id, is no vector.
_VECTOR_FIELDS = {*"xyzwhrgba", "width", "height"}
_GLM_INTEGERS = re.compile(r"([iu])(8|16|64|)m?vec\d")


class Limits(NamedTuple):
    """The integers that a type can hold."""

    least: int
    most: int

    def nearest(self, number: float) -> int:
        return self.least if number < self.least else self.most if number > self.most else round(number)


BYTE = Limits(0, 255)
_ANY_INTEGER = Limits(-(2**400), 2**400)


def _limits_of_bits(bits: int, signed: bool) -> Limits:
    return Limits(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if signed else Limits(0, 2**bits - 1)


_USUAL_LIMITS = [_limits_of_bits(bits, signed) for bits in (8, 16, 32, 64) for signed in (False, True)]


def is_from(value: object, library: str, *names: str) -> bool:
    """Whether it is of one of a library's classes, or with no names of any."""
    return any(not names or name in names for name in _classes_from(type(value), library))


@lru_cache(1024)
def _classes_from(kind: type, library: str) -> tuple[str, ...]:
    return tuple(base.__name__ for base in kind.__mro__ if str(base.__module__).partition(".")[0] == library)


@cache
def _ffi() -> Any:
    """Only for a value of cffi's, which is therefore imported."""
    return sys.modules[_CFFI].FFI()


def is_c_data(value: object) -> bool:
    return type(value).__module__ == _CFFI or isinstance(value, ctypes.Structure)


def struct_fields(value: object) -> tuple[str, ...]:
    """The fields of a C struct that is a vector, a colour or a rectangle, as raylib's are. Empty for anything else."""
    if type(value).__module__ == _CFFI:
        return _cffi_fields(_ffi().typeof(value)) if isinstance(value, _ffi().CData) and value else ()
    if isinstance(value, ctypes.Structure):
        return _vector_fields({name: isinstance(getattr(value, name), int | float) for name, *_ in value._fields_})
    return ()


@cache
def _cffi_fields(ctype: Any) -> tuple[str, ...]:
    struct = ctype.item if ctype.kind == "pointer" else ctype
    fields = (struct.fields or ()) if struct.kind == "struct" else ()
    return _vector_fields({name: field.type.kind == "primitive" for name, field in fields})


def _vector_fields(are_numbers: dict[str, bool]) -> tuple[str, ...]:
    return tuple(are_numbers) if all(are_numbers.values()) and are_numbers.keys() <= _VECTOR_FIELDS else ()


def elements_of(value: Any) -> Any:
    """A struct's numbers, or else the value itself."""
    return [getattr(value, name) for name in names] if (names := struct_fields(value)) else value


def flat_elements_of(value: Any) -> Any:
    """Like `elements_of`, but an array of any shape gives a flat list."""
    return value.ravel().tolist() if isinstance(value, np.ndarray) else elements_of(value)


def builder_of(found: Any) -> Build | None:
    """What makes another vector, struct or tuple like this one out of its elements."""
    kind = type(found)
    if kind in (tuple, list):
        return kind
    if isinstance(found, array.array):
        return partial(array.array, found.typecode)
    if kind.__module__ == _CFFI:
        return _cffi_builder(found)
    elements = [*elements_of(found)]
    ways = [kind, lambda numbers: kind(*numbers)]
    for build in [ways[1], kind._make] if hasattr(kind, "_make") else ways:
        with suppress(Exception):
            built = [*elements_of(build(elements))]
            if len(built) == len(elements) and not any(each is elements for each in built):
                return build
    return None


def _cffi_builder(found: Any) -> Build:
    ffi = _ffi()
    if ffi.typeof(found).kind != "struct":  # an array, or a pointer
        return partial(ffi.new, ffi.typeof(found))
    pointer = ffi.typeof(ffi.addressof(found))
    return lambda numbers: ffi.new(pointer, numbers)[0]


def copy_of(value: Any) -> Any:
    """Of a vector or a struct. `copy` fails on cffi's, and on a tuple whose class takes its members one by one."""
    if isinstance(value, tuple):
        return value
    return _cffi_builder(value)([*elements_of(value)]) if type(value).__module__ == _CFFI else copy(value)


_probed: dict[Hashable, Limits | None] = {}


def limits_of(vector: Any) -> Limits | None:
    """For a vector whose type holds only integers, else None."""
    kind = type(vector)
    if kind in (tuple, list):
        return None
    if isinstance(vector, np.ndarray | array.array | bytearray | memoryview):
        dtype = np.asarray(vector).dtype
        return _limits_of_bits(8 * dtype.itemsize, dtype.kind == "i") if dtype.kind in "iu" else None
    if is_from(vector, "glm"):  # which warns of what it cannot hold
        match = _GLM_INTEGERS.fullmatch(kind.__name__)
        return match and _limits_of_bits(int(match[2] or 32), match[1] == "i")
    elements = [*elements_of(vector)]
    if not all(type(each) is int for each in elements):
        return None
    key = _ffi().typeof(vector) if kind.__module__ == _CFFI else kind
    if key not in _probed:
        _probed[key] = _probe_limits(vector, len(elements))
    return _probed[key]


def _probe_limits(vector: Any, width: int) -> Limits | None:
    """No type declares its limits, so this tries what new ones will hold."""
    build = builder_of(vector)

    def holds(number: float) -> bool:
        with suppress(Exception):
            return build is not None and [*elements_of(build([number] * width))] == [number] * width
        return False

    for limits in _USUAL_LIMITS:
        if holds(limits.least) and holds(limits.most) and not holds(limits.most + 1):
            return limits
    return _ANY_INTEGER if build and holds(1) and not holds(0.5) else None
