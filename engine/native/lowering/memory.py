"""The code behind `native/memory.py` and `native/counter.py`."""

import ctypes
from typing import Any

from llvmlite import ir
from numba import types

from ..numba_internals import cgutils, signature
from ..structs import Struct, kind_of, memory_type
from .intrinsics import Definition, defines
from .rows import RowType, SpanType, element_address, pack_span

_WORDS = SpanType(kind_of(int))
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)


@defines("words_of")
def _words_of() -> Definition:
    def emit(_: Any, builder: Any, sig: Any, args: Any) -> Any:
        kind, memory = sig.args[0], args[0]
        if isinstance(kind, RowType):
            return pack_span(builder, memory, _INT64(ctypes.sizeof(kind.row_class) // 8))
        size = builder.mul(builder.extract_value(memory, 1), _INT64(ctypes.sizeof(memory_type(kind.element))))
        return pack_span(builder, builder.extract_value(memory, 0), builder.lshr(size, _INT64(3)))

    return lambda memory: signature(_WORDS, memory), emit


@defines("state_words")
def _state_words() -> Definition:
    def emit(_: Any, builder: Any, sig: Any, args: Any) -> Any:
        return pack_span(builder, args[0], _INT64(ctypes.sizeof(sig.args[0].row_class.declaration) // 8))

    return lambda row: signature(_WORDS, row), emit


@defines("copy_words")
def _copy_words() -> Definition:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        count = builder.extract_value(args[0], 1)
        out = element_address(context, builder, _WORDS, args[1], _INT64(0), count)
        cgutils.raw_memcpy(builder, out, builder.extract_value(args[0], 0), count, 8)
        return context.get_dummy_value()

    return lambda *_: signature(types.none, _WORDS, _WORDS), emit


@defines("prefetch")
def _prefetch() -> Definition:
    def emit(context: Any, builder: Any, sig: Any, args: Any) -> Any:
        size = _INT64(ctypes.sizeof(memory_type(sig.args[0].element)))
        address = builder.gep(builder.extract_value(args[0], 0), [builder.mul(args[1], size)])
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])  # to read, into every level, as data
        return context.get_dummy_value()

    return lambda span, _: signature(types.none, span, types.int64), emit


@defines("row_reader")
def _row_reader(row_type: type[Struct]) -> Definition:
    def emit(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return element_address(context, builder, _WORDS, args[0], args[1], _INT64(ctypes.sizeof(row_type) // 8))

    return lambda *_: signature(RowType(row_type), _WORDS, types.int64), emit


@defines("atomic_add")
def _atomic_add() -> Definition:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", builder.bitcast(args[0], _INT64.as_pointer()), args[1], "monotonic")

    return lambda counter, _: signature(types.int64, counter, types.int64), emit
