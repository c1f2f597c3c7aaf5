"""Rows and spans as plain memory, so that copying and hashing state needs no code for each field."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types

from .compiler import routine
from .lowering import RowType, SpanType, element_address, pack_span
from .numba_internals import cgutils, kernel_only, signature
from .state import State
from .structs import Span, Struct, kind_of, memory_type

_S = TypeVar("_S", bound=Struct)
_WORDS = SpanType(kind_of(int))
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_WORDS_A_CACHE_LINE = 8


def _emit_words_of(_: Any, builder: Any, sig: Any, args: Any) -> Any:
    kind, memory = sig.args[0], args[0]
    if isinstance(kind, RowType):
        return pack_span(builder, memory, _INT64(ctypes.sizeof(kind.row_class) // 8))
    size = builder.mul(builder.extract_value(memory, 1), _INT64(ctypes.sizeof(memory_type(kind.element))))
    return pack_span(builder, builder.extract_value(memory, 0), builder.lshr(size, _INT64(3)))


def _emit_state_words(_: Any, builder: Any, sig: Any, args: Any) -> Any:
    return pack_span(builder, args[0], _INT64(ctypes.sizeof(sig.args[0].row_class.declaration) // 8))


def _emit_copy_words(context: Any, builder: Any, _: Any, args: Any) -> Any:
    count = builder.extract_value(args[0], 1)
    out = element_address(context, builder, _WORDS, args[1], _INT64(0), count)
    cgutils.raw_memcpy(builder, out, builder.extract_value(args[0], 0), count, 8)
    return context.get_dummy_value()


def _emit_prefetch(context: Any, builder: Any, sig: Any, args: Any) -> Any:
    size = _INT64(ctypes.sizeof(memory_type(sig.args[0].element)))
    address = builder.gep(builder.extract_value(args[0], 0), [builder.mul(args[1], size)])
    kind = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, _INT32(0), _INT32(3), _INT32(1)])  # to read, into every level, as data
    return context.get_dummy_value()


# A row or a span as 64-bit words.
words_of: Callable[[Struct | Span[Any]], Span[int]] = kernel_only(
    lambda memory: signature(_WORDS, memory), _emit_words_of
)
# The declared state that a row begins with.
state_words: Callable[[State], Span[int]] = kernel_only(lambda row: signature(_WORDS, row), _emit_state_words)
# Copies all of the first span to the start of the second.
copy_words: Callable[[Span[int], Span[int]], None] = kernel_only(
    lambda *_: signature(types.none, _WORDS, _WORDS), _emit_copy_words
)
# Starts to bring an element into the cache. It is only a hint, so the element may lie outside the span.
prefetch: Callable[[Span[Any], int], None] = kernel_only(
    lambda span, _: signature(types.none, span, types.int64), _emit_prefetch
)


def row_reader(row_type: type[_S]) -> Callable[[Span[int], int], _S]:
    """Make a function with which a kernel sees the words from an offset on as a row."""
    size = _INT64(ctypes.sizeof(row_type) // 8)
    return kernel_only(
        lambda *_: signature(RowType(row_type), _WORDS, types.int64),
        lambda context, builder, _, args: element_address(context, builder, _WORDS, args[0], args[1], size),
    )


@routine
def prefetch_words(words: Span[int]) -> None:
    for index in range(0, len(words) + _WORDS_A_CACHE_LINE - 1, _WORDS_A_CACHE_LINE):
        prefetch(words, index)


@routine
def clear(words: Span[int]) -> None:
    for index in range(len(words)):
        words[index] = 0


@routine
def hash_words(words: Span[int], mask: Span[int], seed: int) -> int:
    """Add words to a hash, leaving out the bits that a mask clears. The mask may be shorter, or empty."""
    for index in range(len(words)):
        seed = hash_word(seed, words[index] & mask[index] if index < len(mask) else words[index])
    return seed


@routine
def hash_word(seed: int, word: int) -> int:
    seed = (seed ^ word) * 0x2545F4914F6CDD1D + 1
    return seed ^ (seed >> 29 & 0x7FFFFFFFF)
