"""Rows and spans as plain memory, so that copying and hashing state needs no code for each field."""

from collections.abc import Callable
from typing import Any, TypeVar

from .callables import intrinsic, routine
from .state import State
from .structs import Span, Struct

_S = TypeVar("_S", bound=Struct)
_WORDS_A_CACHE_LINE = 8

# A row or a span as 64-bit words.
words_of: Callable[[Struct | Span[Any]], Span[int]] = intrinsic("words_of")
# The declared state that a row begins with.
state_words: Callable[[State], Span[int]] = intrinsic("state_words")
# Copies all of the first span to the start of the second.
copy_words: Callable[[Span[int], Span[int]], None] = intrinsic("copy_words")
# Starts to bring an element into the cache. It is only a hint, so the element may lie outside the span.
prefetch: Callable[[Span[Any], int], None] = intrinsic("prefetch")


def row_reader(row_type: type[_S]) -> Callable[[Span[int], int], _S]:
    """Make a function with which a kernel sees the words from an offset on as a row."""
    return intrinsic("row_reader", row_type)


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
