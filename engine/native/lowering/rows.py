"""Teaches numba the rows and spans of `structs`. With NUMBA_BOUNDSCHECK=1, every access through them is checked."""

import ctypes
import operator
from collections.abc import Callable
from typing import Any, get_type_hints

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from ..numba_internals import BOUNDS_CHECKED, cgutils, imputils, primitive, signature, templates
from ..structs import Kind, kind_of, memory_type

_BYTES, _INT64 = ir.IntType(8).as_pointer(), ir.IntType(64)
_NUMBER_TYPES = {
    ctypes.c_int64: types.int64,
    ctypes.c_int32: types.int32,
    ctypes.c_double: types.float64,
    ctypes.c_float: types.float32,
    ctypes.c_bool: types.boolean,
}


def _describe(kind: Kind) -> str:
    inner = _describe(kind.of) if kind.form == "span" else f"{kind.of.__module__}.{kind.of.__name__}"
    return f"{kind.form}[{inner}]"


class RowType(types.Type):
    """A reference to a struct."""

    def __init__(self, row_class: Any) -> None:
        self.row_class = row_class
        super().__init__(f"{row_class.__module__}.{row_class.__name__}")

    def unify(self, typingctx: Any, other: Any) -> Any:
        return self if other == types.none else None


class SpanType(types.IterableType):
    def __init__(self, element: Kind) -> None:
        self.element = element
        super().__init__(f"Span[{_describe(element)}]")

    @property
    def iterator_type(self) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        return _SpanIterator(self)


class _SpanIterator(types.SimpleIteratorType):
    def __init__(self, span: SpanType) -> None:
        self.span = span
        super().__init__(f"iter({span})", numba_type(span.element))


def numba_type(kind: Kind) -> Any:
    if kind.form == "number":
        return _NUMBER_TYPES[kind.of]
    if kind.form == "tuple":
        members = [numba_type(kind_of(member)) for member in kind.of.__annotations__.values()]
        return types.BaseTuple.from_types(members, kind.of)
    return SpanType(kind.of) if kind.form == "span" else RowType(kind.of)


def _model(of: type, layout: ir.Type) -> None:
    register_model(of)(lambda manager, kind: models.PrimitiveModel(manager, kind, layout))


_SPAN = ir.LiteralStructType([_BYTES, _INT64])
_model(RowType, _BYTES)
_model(SpanType, _SPAN)
_model(_SpanIterator, _SPAN.as_pointer())


def _require(context: Any, builder: Any, holds: Any, problem: str) -> None:
    with cgutils.if_unlikely(builder, builder.not_(holds)):
        context.call_conv.return_user_exc(builder, IndexError, (problem,))


def element_address(context: Any, builder: Any, span_type: SpanType, span: Any, index: Any, count: Any) -> Any:
    """Where the `count` elements from `index` begin."""
    if BOUNDS_CHECKED:
        not_negative = builder.icmp_signed(">=", builder.or_(index, count), _INT64(0))
        within = builder.icmp_unsigned("<=", builder.add(index, count), builder.extract_value(span, 1))
        _require(context, builder, builder.and_(not_negative, within), "a kernel reached outside a span")
    size = ctypes.sizeof(memory_type(span_type.element))
    return builder.gep(builder.extract_value(span, 0), [builder.mul(index, _INT64(size))], inbounds=True)


def _field_address(context: Any, builder: Any, row_type: RowType, row: Any, name: str) -> Any:
    if BOUNDS_CHECKED:
        _require(context, builder, cgutils.is_not_null(builder, row), "a kernel followed an empty reference")
    return builder.gep(row, [_INT64(row_type.row_class.offsets[name])], inbounds=True)


def _read(context: Any, builder: Any, kind: Kind, address: Any) -> Any:
    if kind.form == "struct":
        return address
    model = context.data_model_manager[numba_type(kind)]
    return model.load_from_data_pointer(builder, builder.bitcast(address, model.get_data_type().as_pointer()))


def _write(context: Any, builder: Any, kind: Kind, address: Any, value: Any) -> None:
    if kind.form == "struct":
        cgutils.raw_memmove(builder, address, value, _INT64(1), ctypes.sizeof(kind.of))
    else:
        data = context.data_model_manager[numba_type(kind)].as_data(builder, value)
        builder.store(data, builder.bitcast(address, data.type.as_pointer()))


def pack_span(builder: Any, address: Any, length: Any) -> Any:
    return builder.insert_value(builder.insert_value(_SPAN(ir.Undefined), address, 0), length, 1)


@templates.infer_getattr
class _Fields(templates.AttributeTemplate):
    key = RowType

    def generic_resolve(self, row: RowType, name: str) -> Any:  # pyright: ignore[reportIncompatibleVariableOverride]
        kind = row.row_class.kinds.get(name)
        return kind and numba_type(kind)


@imputils.lower_getattr_generic(RowType)
def _get_field(context: Any, builder: Any, row_type: RowType, row: Any, name: str) -> Any:
    address = _field_address(context, builder, row_type, row, name)
    return _read(context, builder, row_type.row_class.kinds[name], address)


@imputils.lower_setattr_generic(RowType)
def _set_field(context: Any, builder: Any, sig: Any, args: Any, name: str) -> None:
    kind = sig.args[0].row_class.kinds[name]
    value = context.cast(builder, args[1], sig.args[1], numba_type(kind))
    _write(context, builder, kind, _field_address(context, builder, sig.args[0], args[0], name), value)


@imputils.lower_cast(types.NoneType, RowType)
def _no_row(*_: Any) -> Any:
    return _BYTES(None)


@templates.infer_getattr
class _SpanMethods(templates.AttributeTemplate):
    key = SpanType

    @templates.bound_function("span.part")
    def resolve_part(self, span: SpanType, args: Any, kws: Any) -> Any:
        return signature(span, types.int64, types.int64)


@imputils.lower_builtin("span.part", SpanType, types.Integer, types.Integer)
def _part(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    return pack_span(builder, element_address(context, builder, sig.args[0], *args), args[2])


def _get_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    address = element_address(context, builder, sig.args[0], args[0], args[1], _INT64(1))
    return _read(context, builder, sig.args[0].element, address)


def _set_item(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    address = element_address(context, builder, sig.args[0], args[0], args[1], _INT64(1))
    _write(context, builder, sig.args[0].element, address, args[2])
    return context.get_dummy_value()


def _when_first_is(first: type, typer: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *args: typer(*args) if args and isinstance(args[0], first) else None


primitive(
    operator.getitem,
    _when_first_is(SpanType, lambda span, _: signature(numba_type(span.element), span, types.int64)),
    _get_item,
    SpanType,
    types.Integer,
)
primitive(
    operator.setitem,
    _when_first_is(SpanType, lambda span, *_: signature(types.none, span, types.int64, numba_type(span.element))),
    _set_item,
    SpanType,
    types.Integer,
    types.Any,
)
primitive(
    len,
    _when_first_is(SpanType, lambda span: signature(types.int64, span)),
    lambda _, builder, __, args: builder.extract_value(args[0], 1),
    SpanType,
)
primitive(
    bool,
    _when_first_is(RowType, lambda row: signature(types.boolean, row)),
    lambda _, builder, __, args: cgutils.is_not_null(builder, args[0]),
    RowType,
)
primitive(
    operator.not_,
    _when_first_is(RowType, lambda row: signature(types.boolean, row)),
    lambda _, builder, __, args: cgutils.is_null(builder, args[0]),
    RowType,
)


@imputils.lower_builtin("getiter", SpanType)
def _iterate(_: Any, builder: Any, __: Any, args: Any) -> Any:
    return cgutils.alloca_once_value(builder, args[0])


@imputils.lower_builtin("iternext", _SpanIterator)
@imputils.iternext_impl(imputils.RefType.UNTRACKED)
def _next_element(context: Any, builder: Any, sig: Any, args: Any, result: Any) -> None:
    element, rest = sig.args[0].span.element, builder.load(args[0])
    address, length = builder.extract_value(rest, 0), builder.extract_value(rest, 1)
    more = builder.icmp_signed(">", length, _INT64(0))
    result.set_valid(more)
    with builder.if_then(more):
        result.yield_(_read(context, builder, element, address))
        following = builder.gep(address, [_INT64(ctypes.sizeof(memory_type(element)))])
        builder.store(pack_span(builder, following, builder.sub(length, _INT64(1))), args[0])


def argument_types(function: Callable[..., Any]) -> tuple[Any, ...]:
    """Numba's types for a function's annotated parameters."""
    hints = get_type_hints(function, include_extras=True)
    return tuple(numba_type(kind_of(hint)) for name, hint in hints.items() if name != "return")
