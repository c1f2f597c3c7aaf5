"""Rows with named fields, which Python and kernels both read in place.

A class under `@struct` is a C struct. Its annotations give the fields:

| Annotation | In memory | In a kernel |
|---|---|---|
| `int`, `float`, `bool`, `Int32`, `Float32` | that number; `int` and `float` have 64 bits | a number |
| a NamedTuple of floats, or of such tuples | doubles | that NamedTuple (in Python, a flat ctypes array) |
| another struct | its fields | a reference to them |
| `Ref[Other]`, `Other | None` | an address | a reference, false when None |
| `Span[Element]` | an address and a length | indexable and iterable, with `len` and `.part` |

A struct may extend another, whose fields then come first.

Whatever Python assigns to a reference or a span is kept alive by the row that holds it. Reading the field gives what
it points at now, also after a kernel has changed it.
"""

import ctypes
import sys
import types
from collections.abc import Callable, Iterator
from functools import cache
from struct import Struct as Packer
from typing import (
    Annotated,
    Any,
    ClassVar,
    Generic,
    NamedTuple,
    NoReturn,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

_T = TypeVar("_T")
_S = TypeVar("_S", bound="Struct")

Int32 = Annotated[int, ctypes.c_int32]
Float32 = Annotated[float, ctypes.c_float]
Ref = Annotated[_T, "reference"]

_NUMBERS = {int: ctypes.c_int64, float: ctypes.c_double, bool: ctypes.c_bool}
_NUMBERS |= {Int32: ctypes.c_int32, Float32: ctypes.c_float}


class Kind(NamedTuple):
    """What an annotation means."""

    form: str  # "number", "tuple", "struct", "reference" or "span"
    of: Any  # a ctypes number, a NamedTuple class, a struct class, or for a span its element's Kind


class Struct(ctypes.Structure):
    """The base of every row type. Its fields start as zeros."""

    hints: ClassVar[dict[str, Any]]
    kinds: ClassVar[dict[str, Kind]]
    offsets: ClassVar[dict[str, int]]

    @property
    def address(self) -> int:
        return ctypes.addressof(self)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a row holds addresses, so it can be neither copied nor pickled")


class _SpanField(ctypes.Structure):
    _fields_ = (("address", ctypes.c_uint64), ("length", ctypes.c_int64))


_write_span = Packer("Qq").pack_into


class Span(Generic[_T]):
    """A run of numbers, rows or references, in the memory of a numpy array."""

    __slots__ = ("_rows", "address", "array", "length")

    def __init__(self, array: np.ndarray, address: int | None = None) -> None:
        """Give a contiguous array's address if it is at hand, since numpy is slow to tell it."""
        if address is None:
            if not array.flags.c_contiguous:
                raise TypeError("a span needs contiguous memory")
            address = array.ctypes.data
        self.array = array
        self.address: int = address
        self.length: int = array.size
        self._rows: list[Any] | None = None

    @staticmethod
    def of(row_type: type[_S], count: int) -> "Span[_S]":
        """A table of zeroed rows. Its `array` has a column for each field."""
        span: Span[_S] = Span(np.zeros(count, dtype_of(row_type)))
        memory = span.array.view(np.uint8).data
        span._rows = [row_type.from_buffer(memory, index * ctypes.sizeof(row_type)) for index in range(count)]
        return span

    @staticmethod
    def at(element: Any, address: int, count: int) -> "Span[Any]":
        """A view of memory that something else keeps alive."""
        memory: Any = (ctypes.c_byte * (count * ctypes.sizeof(element))).from_address(address)
        span: Span[Any] = Span(np.ndarray(count, dtype_of(element), memory if count else None), address)
        if issubclass(element, Struct):
            span._rows = [element.from_address(address + index * ctypes.sizeof(element)) for index in range(count)]
        return span

    def part(self, start: int, count: int) -> "Span[_T]":
        """`count` elements from `start`."""
        return Span(self.array.ravel()[start : start + count], self.address + start * self.array.itemsize)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a span holds an address, so it can be neither copied nor pickled")

    def __len__(self) -> int:
        return self.length

    def __getitem__(self, index: int) -> _T:
        return self.array.item(index) if self._rows is None else self._rows[index]

    def __setitem__(self, index: int, value: _T) -> None:
        self.array.flat[index] = value

    def __iter__(self) -> Iterator[_T]:
        return iter(self.array.ravel().tolist() if self._rows is None else self._rows)


def kind_of(annotation: Any) -> Kind:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if annotation in _NUMBERS:
        return Kind("number", _NUMBERS[annotation])
    if origin is Span:
        return Kind("span", kind_of(arguments[0]))
    if origin is Annotated and "reference" not in arguments:
        return kind_of(arguments[0])
    if origin in (Annotated, Union, types.UnionType):
        return Kind("reference", arguments[0])
    return Kind("tuple" if issubclass(annotation, tuple) else "struct", annotation)


def memory_type(kind: Kind) -> Any:
    """The ctypes type that stores a kind."""
    if kind.form == "tuple":
        return ctypes.c_double * _doubles_in(kind.of)
    return {"reference": ctypes.c_uint64, "span": _SpanField}.get(kind.form, kind.of)


def _doubles_in(annotation: Any) -> int:
    return 1 if annotation is float else sum(map(_doubles_in, annotation.__annotations__.values()))


@cache
def dtype_of(row_type: Any) -> np.dtype:
    """The numpy type of a row or a ctypes number."""
    if not issubclass(row_type, Struct):
        return np.dtype(row_type)
    # Numpy by itself would leave out the fields of a struct that this one extends.
    fields = [field for base in reversed(row_type.__mro__) for field in vars(base).get("_fields_", ())]
    layout: Any = {name: (kind, getattr(row_type, name).offset) for name, kind in fields}
    return np.dtype(layout, align=True)


def struct(cls: type[_S], *, whole_words: bool = False) -> type[_S]:
    """Give a subclass of `Struct` the fields that its annotations describe."""
    hints = get_type_hints(cls, vars(sys.modules[cls.__module__]), {cls.__name__: cls}, include_extras=True)
    cls.hints = {name: hint for name, hint in hints.items() if get_origin(hint) is not ClassVar}
    cls.kinds = {name: kind_of(hint) for name, hint in cls.hints.items()}
    stored = {name: name if kind.form in ("number", "tuple") else f"_{name}" for name, kind in cls.kinds.items()}
    fields = [(stored[name], memory_type(kind)) for name, kind in cls.kinds.items() if name in cls.__annotations__]
    cls._fields_ = [*fields, ("_padding", ctypes.c_int64 * 0)] if whole_words else fields
    cls.offsets = {name: getattr(cls, stored[name]).offset for name in cls.kinds}
    for name, kind in cls.kinds.items():
        if kind.form in _ACCESSORS:
            setattr(cls, name, _ACCESSORS[kind.form](name, stored[name], kind))
    return cls


def _reference_accessor(name: str, stored: str, kind: Kind) -> property:
    def assign(row: Any, target: Struct | None) -> None:
        if not (target is None or isinstance(target, kind.of)):
            raise TypeError(f"{name} refers to a {kind.of.__name__}, not to {target!r}")
        address = 0 if target is None else ctypes.addressof(target)
        try:
            setattr(row, stored, address)
        finally:  # Ctrl-C must not leave it pointing at what nothing keeps alive
            row.__dict__[name] = target

    def read(row: Any) -> Struct | None:
        address = getattr(row, stored)
        assigned = row.__dict__.get(name)
        if assigned is not None and ctypes.addressof(assigned) == address:
            return assigned
        return kind.of.from_address(address) if address else None

    return property(read, assign)


def _span_accessor(name: str, stored: str, kind: Kind) -> property:
    element = memory_type(kind.of)
    dtype = cache(lambda: dtype_of(element))  # not yet, since the element may be the struct being declared

    def assign(row: Any, span: Span[Any]) -> None:
        if span.array.dtype != dtype():
            raise TypeError(f"{name} holds {dtype()}, not {span.array.dtype}")
        try:
            _write_span(row, row.offsets[name], span.address, span.length)
        finally:  # as for a reference
            row.__dict__[name] = span

    def read(row: Any) -> Span[Any]:
        field = getattr(row, stored)
        assigned = row.__dict__.get(name)
        if assigned is not None and assigned.address == field.address and assigned.length == field.length:
            return assigned
        return Span.at(element, field.address, field.length)

    return property(read, assign)


def _struct_accessor(name: str, _: str, kind: Kind) -> property:
    # ctypes makes a new view on each read, which would forget what it was asked to keep alive. The view is made
    # from the bare address because one that held its row would be a cycle, and delay the row's return to its pool.
    def read(row: Any) -> Struct:
        views = row.__dict__
        if name not in views:
            views[name] = kind.of.from_address(ctypes.addressof(row) + row.offsets[name])
        return views[name]

    return property(read)


_ACCESSORS: dict[str, Callable[[str, str, Kind], property]] = {
    "reference": _reference_accessor,
    "span": _span_accessor,
    "struct": _struct_accessor,
}


def view_of(row: Any, dtype: Any, count: int = -1, offset: int = 0) -> np.ndarray:
    """A row's memory as an array, which keeps the row alive."""
    return np.frombuffer(row, dtype, count, offset)


def span_over(row: Any, dtype: Any) -> Span[Any]:
    """A whole row as numbers. The span and every view of its array keep the row alive."""
    return Span(np.frombuffer(row, dtype), ctypes.addressof(row))


def point_span(row: Struct, name: str, address: int, length: int) -> None:
    """Point a span at memory that the caller keeps alive."""
    _write_span(row, row.offsets[name], address, length)
