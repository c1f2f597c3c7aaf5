"""Declared state: structs without addresses, in which every field is state.

A snapshot copies such a row and a checksum hashes it, whatever its fields. `save_row` and `load_row` walk the
declaration, so a new field needs no code of its own anywhere.
"""

import ctypes
import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, ClassVar, NamedTuple, TypeVar, cast

import msgspec
import numpy as np

from .structs import Struct, memory_type, struct

LARGEST = 1e300  # that a saved number may be, so that sums of a few stay finite
UNSAVED = "unsaved"  # marks a cache or a log: it rewinds, is in no save or checksum, and loads as zeros
UNHASHED = "unhashed"  # marks a field that is saved, but may differ between processes that agree
NULLABLE = "nullable"  # marks a field that is saved as null while it is NaN or, if it is a state, all zeros

# A field's bounds are checked on loading, because kernels check nothing.
Seconds = Annotated[float, msgspec.Meta(ge=0, le=LARGEST)]
Weight = Annotated[float, msgspec.Meta(ge=0, le=1)]
Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
_DEFAULT_BOUNDS = {
    ctypes.c_double: msgspec.Meta(ge=-LARGEST, le=LARGEST),
    ctypes.c_float: msgspec.Meta(ge=-3e38, le=3e38),
    ctypes.c_int64: msgspec.Meta(ge=-(2**63), le=2**63 - 1),
    ctypes.c_int32: msgspec.Meta(ge=-(2**31), le=2**31 - 1),
}


@dataclass(frozen=True)
class SavedAs:
    """Marks an integer that means nothing outside its process, such as an index, and is saved through a `Codec`."""

    codec: str
    type: Any  # of what is saved


class Codec(NamedTuple):
    save: Callable[[int], Any]
    load: Callable[[Any], int]


class State(Struct):
    """The base of every declared state. A field with a default may be missing from a save, as a newer one will be."""

    defaults: ClassVar[dict[str, Any]]
    declaration: ClassVar[Any]  # the class itself, also for a struct that extends it with references


_S = TypeVar("_S", bound=State)
declared: list[type[State]] = []


def state(cls: type[_S]) -> type[_S]:
    """Like `struct`, for a subclass of `State`. It refuses any field that a copy of the bytes would not capture."""
    cls.defaults = {name: vars(cls)[name] for name in cls.__annotations__ if name in vars(cls)}
    cls.declaration = cls
    struct(cls, whole_words=True)
    for name, kind in cls.kinds.items():
        if kind.form in ("reference", "span") or (kind.form == "struct" and kind.of not in declared):
            raise TypeError(f"{cls.__name__}.{name} is not state: only numbers, tuples and other states can be")
    declared.append(cls)
    return cls


def set_defaults(row: State) -> None:
    for name, kind in row.kinds.items():
        if kind.form == "struct":
            set_defaults(getattr(row, name))
        elif name in row.defaults:
            setattr(row, name, row.defaults[name])


def restore_row(row: State, copy: bytes) -> None:
    """Put back what `bytes(row)` gave."""
    ctypes.memmove(ctypes.addressof(row), copy, len(copy))


def _marks(hint: Any) -> tuple[Any, ...]:
    return getattr(hint, "__metadata__", ())


def _mark_of(hint: Any, kind: type) -> Any:
    return next((mark for mark in _marks(hint) if isinstance(mark, kind)), None)


def marked_bytes(cls: type[State], mark: Any, start: int = 0) -> Iterator[slice]:
    """Where each field with a mark lies in a row, at any depth."""
    for name, kind in cls.kinds.items():
        offset = start + cls.offsets[name]
        if mark in _marks(cls.hints[name]):
            yield slice(offset, offset + ctypes.sizeof(memory_type(kind)))
        elif kind.form == "struct":
            yield from marked_bytes(kind.of, mark, offset)


@cache
def checksum_mask(cls: type[State]) -> np.ndarray:
    """For each 64-bit word of a row, the bits that count in a checksum."""
    mask = np.full(ctypes.sizeof(cls), -1, np.int8)
    for mark in (UNSAVED, UNHASHED):
        for field in marked_bytes(cls, mark):
            mask[field] = 0
    return mask.view(np.int64)


@cache
def _saved_type(cls: type[State]) -> type[msgspec.Struct]:
    """The msgspec struct that checks a saved row."""
    fields = []
    for name, kind in cls.kinds.items():
        hint = cls.hints[name]
        if UNSAVED in _marks(hint):
            continue
        if saved_as := _mark_of(hint, SavedAs):
            saved = saved_as.type
        elif kind.form == "struct":
            saved = _saved_type(kind.of)
        elif kind.form == "tuple":
            number = Annotated[float, _DEFAULT_BOUNDS[ctypes.c_double]]
            saved = tuple[(number,) * memory_type(kind)._length_]
        elif kind.of is ctypes.c_bool:
            saved = bool
        else:
            saved = Annotated[type(kind.of().value), _bounds(cls, name)]
        saved = cast(Any, saved) | None if NULLABLE in _marks(hint) else saved
        fields.append((name, saved, msgspec.UNSET) if name in cls.defaults else (name, saved))
    return msgspec.defstruct(cls.__name__, fields, kw_only=True, forbid_unknown_fields=True)


def _bounds(cls: type[State], name: str) -> Any:
    return _mark_of(cls.hints[name], msgspec.Meta) or _DEFAULT_BOUNDS[cls.kinds[name].of]


def save_row(row: State, codecs: Mapping[str, Codec]) -> dict[str, Any]:
    """A row as JSON-ready data. Numbers are brought within their bounds, so that whatever is saved loads."""
    saved = {}
    for name in _saved_type(row.declaration).__struct_fields__:
        value = getattr(row, name)
        form = row.kinds[name].form
        if saved_as := _mark_of(row.hints[name], SavedAs):
            value = codecs[saved_as.codec].save(value)
        elif form == "struct":
            is_null = NULLABLE in _marks(row.hints[name]) and not any(bytes(value))
            value = None if is_null else save_row(value, codecs)
        elif form == "tuple":
            value = np.nan_to_num(value).clip(-LARGEST, LARGEST).tolist()
        elif isinstance(value, float) and math.isnan(value):
            value = None if NULLABLE in _marks(row.hints[name]) else 0.0
        elif isinstance(value, float):
            bounds = _bounds(type(row), name)
            value = float(min(max(value, bounds.ge), bounds.le))
        saved[name] = value
    return saved


def load_row(row: State, saved: Any, codecs: Mapping[str, Codec]) -> None:
    """Fill a row from `save_row`. Data of the wrong shape raises msgspec's ValidationError before any is written."""
    _assign(row, msgspec.convert(saved, _saved_type(row.declaration)), codecs)
    for field in marked_bytes(row.declaration, UNSAVED):
        ctypes.memset(row.address + field.start, 0, field.stop - field.start)


def _assign(row: State, checked: msgspec.Struct, codecs: Mapping[str, Codec]) -> None:
    for name, value in msgspec.structs.asdict(checked).items():
        if value is msgspec.UNSET:
            continue
        if saved_as := _mark_of(row.hints[name], SavedAs):
            setattr(row, name, codecs[saved_as.codec].load(value))
        elif row.kinds[name].form == "struct" and value is None:
            restore_row(getattr(row, name), bytes(row.kinds[name].of()))
        elif row.kinds[name].form == "struct":
            _assign(getattr(row, name), value, codecs)
        else:
            setattr(row, name, math.nan if value is None else value)
