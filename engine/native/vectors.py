"""Explicit vectors of float32, for kernels alone. LLVM lowers them to whatever the processor has.

Numba does not vectorise quaternion or skinning arithmetic by itself. `Lanes` take `+ - * /` with each other and
with numbers, so that a kernel reads like the maths for one joint or vertex and runs on `WIDTH` of them.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from .lowering import element_address
from .numba_internals import cgutils, imputils, kernel_only, primitive, signature
from .structs import Float32, Span

Lanes = float  # to the type checker, because one routine serves for numbers and for vectors
WIDTH = 8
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


def _lanewise(operation: Callable[..., Any]) -> tuple[Callable[..., Any], Callable[..., Any]]:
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


def _llvm_function(name: str) -> Any:
    def call(builder: Any, *args: Any) -> Any:
        vector = args[0].type
        kind = ir.FunctionType(vector, [vector] * len(args))
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{vector.count}f32"), args
        )

    return kernel_only(*_lanewise(call))


def _vector_address(context: Any, builder: Any, sig: Any, args: Any, count: int) -> Any:
    address = element_address(context, builder, sig.args[0], args[0], args[1], _INT64(count))
    return builder.bitcast(address, ir.VectorType(_FLOAT, count).as_pointer())


def _loader(count: int) -> Callable[[Span[Float32], int], Lanes]:
    return kernel_only(
        lambda span, _: signature(_LanesType(count), span, types.int64),
        lambda context, builder, sig, args: builder.load(_vector_address(context, builder, sig, args, count), align=4),
    )


def _emit_store(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    builder.store(args[2], _vector_address(context, builder, sig, args, sig.args[2].count), align=4)
    return context.get_dummy_value()


def shuffle(indices: Sequence[int]) -> Callable[..., Lanes]:
    """Make a function that picks lanes of one vector, or of two laid end to end."""
    return kernel_only(
        lambda *args: signature(_LanesType(len(indices)), *args),
        lambda _, builder, __, args: _pick(builder, args[0], args[-1], indices),
    )


for _name, _instruction in ("add", "fadd"), ("sub", "fsub"), ("mul", "fmul"), ("truediv", "fdiv"):
    _arithmetic(getattr(operator, _name), _instruction)
    _arithmetic(getattr(operator, f"i{_name}"), _instruction)
primitive(operator.neg, *_lanewise(lambda builder, value: builder.fneg(value, flags=("contract",))), _LanesType)

load = _loader(WIDTH)
load4 = _loader(4)
store: Callable[[Span[Float32], int, Lanes], None] = kernel_only(
    lambda span, _, value: signature(types.none, span, types.int64, value), _emit_store
)
splat: Callable[[float], Lanes] = kernel_only(
    lambda number: signature(_LanesType(WIDTH), number),
    lambda context, builder, sig, args: _widen(context, builder, args[0], sig.args[0], WIDTH),
)
sqrt: Callable[[Lanes], Lanes] = _llvm_function("sqrt")
absolute: Callable[[Lanes], Lanes] = _llvm_function("fabs")
copysign: Callable[[Lanes, Lanes], Lanes] = _llvm_function("copysign")
# if_above(a, b, then, otherwise) is `then` in the lanes where a > b. NaN is above nothing.
if_above: Callable[[Lanes, Lanes, Lanes, Lanes], Lanes] = kernel_only(
    *_lanewise(lambda builder, a, b, then, otherwise: builder.select(builder.fcmp_ordered(">", a, b), then, otherwise))
)


def _emit_lanes_above(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    a, b = (_widen(context, builder, value, kind, WIDTH) for value, kind in zip(args, sig.args, strict=True))
    return builder.zext(builder.bitcast(builder.fcmp_ordered(">", a, b), ir.IntType(WIDTH)), _INT64)


# A bit for each lane in which the first is above the second.
lanes_above: Callable[[Lanes, Lanes], int] = kernel_only(lambda *args: signature(types.int64, *args), _emit_lanes_above)
