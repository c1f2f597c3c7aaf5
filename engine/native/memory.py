"""Rows and spans as plain memory, so that copying and digesting state needs no code for each field."""

import ctypes
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.typing.templates import signature

from .compiler import routine
from .lowering import RowType, SpanType, element_address, pack_span, primitive
from .structs import Span, Struct, kind_of, memory_type

_WORDS = SpanType(kind_of(int))
_INT64 = ir.IntType(64)


def words_of(memory: Struct | Span[Any]) -> Span[int]:
    """A row or a span as 64-bit words. For kernels alone."""
    raise TypeError("only kernels see memory as words")


def copy_words(source: Span[int], out: Span[int]) -> None:
    """Copy all of `source` to the start of `out`. For kernels alone."""
    raise TypeError("only kernels see memory as words")


def _emit_words_of(_: Any, builder: Any, sig: Any, args: Any) -> Any:
    kind, memory = sig.args[0], args[0]
    if isinstance(kind, RowType):
        return pack_span(builder, memory, _INT64(ctypes.sizeof(kind.row_class) // 8))
    size = builder.mul(builder.extract_value(memory, 1), _INT64(ctypes.sizeof(memory_type(kind.element))))
    return pack_span(builder, builder.extract_value(memory, 0), builder.lshr(size, _INT64(3)))


def _emit_copy_words(context: Any, builder: Any, _: Any, args: Any) -> Any:
    count = builder.extract_value(args[0], 1)
    out = element_address(context, builder, _WORDS, args[1], _INT64(0), count)
    cgutils.raw_memcpy(builder, out, builder.extract_value(args[0], 0), count, 8)
    return context.get_dummy_value()


primitive(words_of, lambda memory: signature(_WORDS, memory), _emit_words_of)
primitive(copy_words, lambda *_: signature(types.none, _WORDS, _WORDS), _emit_copy_words)


@routine
def digest(words: Span[int], mask: Span[int], seed: int) -> int:
    """Stir words into a digest, leaving out the bits that a mask clears. The mask may be shorter, or empty."""
    for index in range(len(words)):
        seed = stir(seed, words[index] & mask[index] if index < len(mask) else words[index])
    return seed


@routine
def stir(seed: int, word: int) -> int:
    seed = (seed ^ word) * 0x2545F4914F6CDD1D + 1
    return seed ^ (seed >> 29 & 0x7FFFFFFFF)
