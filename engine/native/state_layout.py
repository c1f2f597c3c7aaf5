"""Many rows of declared state in one block of memory, which a snapshot copies whole."""

import ctypes
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from .state import State, checksum_mask, marked_bytes
from .structs import Span


class Entry(NamedTuple):
    type: type[State]
    offset: int  # in 64-bit words


class StateLayout:
    """Where each row lies, by group and name. Rows lie end to end, in the order they were added."""

    def __init__(self) -> None:
        self.groups: dict[str, dict[str, Entry]] = {}
        self.starts: dict[str, int] = {}  # the offset of each group's first row
        self.words = 0

    def add(self, group: str, name: str, row_type: type[State]) -> int:
        """Returns the row's offset."""
        self.starts.setdefault(group, self.words)
        entry = self.groups.setdefault(group, {})[name] = Entry(row_type, self.words)
        self.words += ctypes.sizeof(row_type) // 8
        return entry.offset

    def group(self, group: str) -> Mapping[str, Entry]:
        return self.groups.get(group, {})

    def row(self, block: Span[int], group: str, name: str) -> Any:
        """A view that does not keep the block alive."""
        row_type, offset = self.groups[group][name]
        return row_type.from_address(block.address + 8 * offset)

    def entries(self) -> Iterator[Entry]:
        return (entry for group in self.groups.values() for entry in group.values())

    def checksum_mask(self) -> Span[int]:
        mask = np.empty(self.words, np.int64)
        for row_type, offset in self.entries():
            row_mask = checksum_mask(row_type)
            mask[offset : offset + len(row_mask)] = row_mask
        return Span(mask)

    def marked_words(self, mark: Any) -> Span[int]:
        """The offsets of the 64-bit fields that have a mark."""
        fields = (field for row_type, offset in self.entries() for field in marked_bytes(row_type, mark, 8 * offset))
        return Span(np.array([field.start // 8 for field in fields], np.int64))
