"""The code behind `native/vectors.py`."""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from ..numba_internals import cgutils, imputils, primitive, signature
from ..vectors import WIDTH
from .intrinsics import Definition, defines
from .rows import element_address

_FLOAT, _INT32, _INT64 = ir.FloatType(), ir.IntType(32), ir.IntType(64)


class _LanesType(types.Type):
    def __init__(self, count: int) -> None:
        self.count = count
        super().__init__(f"gambol.float32x{count}")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, ir.VectorType(_FLOAT, lanes.count))


def _pick(builder: Any, first: Any, second: Any, indices: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT32, len(indices)), list(indices)))


def _widen(context: Any, builder: Any, value: Any, kind: Any, count: int) -> Any:
    if isinstance(kind, _LanesType):
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(ir.Constant(ir.VectorType(_FLOAT, count), None), number, _INT32(0))
    return _pick(builder, first, first, [0] * count)


def _lanewise(operation: Callable[..., Any]) -> Definition:
    """The typer and emitter of an operation on vectors, where a number stands for itself in every lane."""

    def typer(*args: Any) -> Any:
        vectors = {kind for kind in args if isinstance(kind, _LanesType)}
        return signature(vectors.pop(), *args) if len(vectors) == 1 else None

    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        count = sig.return_type.count
        return operation(builder, *(_widen(context, builder, a, t, count) for a, t in zip(args, sig.args, strict=True)))

    return typer, emit


def _arithmetic(python_operator: Any, instruction: str) -> None:
    typer, emit = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",)))
    primitive(python_operator, typer, emit, _LanesType, types.Any)
    imputils.lower_builtin(python_operator, types.Number, _LanesType)(emit)


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _arithmetic(getattr(operator, _name), _instruction)
    _arithmetic(getattr(operator, f"i{_name}"), _instruction)
primitive(operator.neg, *_lanewise(lambda builder, value: builder.fneg(value, flags=("contract",))), _LanesType)


def _vector_address(context: Any, builder: Any, sig: Any, args: Any, count: int) -> Any:
    address = element_address(context, builder, sig.args[0], args[0], args[1], _INT64(count))
    return builder.bitcast(address, ir.VectorType(_FLOAT, count).as_pointer())


@defines("load")
def _load(count: int) -> Definition:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return builder.load(_vector_address(context, builder, sig, args, count), align=4)

    return lambda span, _: signature(_LanesType(count), span, types.int64), emit


@defines("store")
def _store() -> Definition:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        builder.store(args[2], _vector_address(context, builder, sig, args, sig.args[2].count), align=4)
        return context.get_dummy_value()

    return lambda span, _, value: signature(types.none, span, types.int64, value), emit


@defines("splat")
def _splat() -> Definition:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        return _widen(context, builder, args[0], sig.args[0], WIDTH)

    return lambda number: signature(_LanesType(WIDTH), number), emit


@defines("shuffle")
def _shuffle(indices: Sequence[int]) -> Definition:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return _pick(builder, args[0], args[-1], indices)

    return lambda *args: signature(_LanesType(len(indices)), *args), emit


@defines("lanewise")
def _llvm_function(name: str) -> Definition:
    def call(builder: Any, *args: Any) -> Any:
        vector = args[0].type
        kind = ir.FunctionType(vector, [vector] * len(args))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{vector.count}f32")
        return builder.call(function, args)

    return _lanewise(call)


@defines("if_above")
def _if_above() -> Definition:
    def select(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", a, b), then, otherwise)

    return _lanewise(select)


@defines("lanes_above")
def _lanes_above() -> Definition:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        a, b = (_widen(context, builder, value, kind, WIDTH) for value, kind in zip(args, sig.args, strict=True))
        return builder.zext(builder.bitcast(builder.fcmp_ordered(">", a, b), ir.IntType(WIDTH)), _INT64)

    return lambda *args: signature(types.int64, *args), emit
