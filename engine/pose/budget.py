"""Counts a model's prepared clips against `limits.decoded_bytes`."""

import weakref

from ..data.model import Model
from ..errors import AssetError
from ..limits import limits


class Budget:
    """The bytes that a model has unpacked to so far. Get one with `model._prepared(Budget)`."""

    def __init__(self, model: Model) -> None:
        self._name = model.name
        self._claimed = model._decoded_bytes

    def check(self, size: int) -> None:
        """Raise unless there is room for so many more bytes."""
        total = self._claimed + size
        if total > limits.decoded_bytes:
            raise AssetError(
                f"{self._name}: with its clips prepared the model would take {total:,} bytes or more, "
                "over gambol.limits.decoded_bytes"
            )

    def claim(self, size: int, owner: object) -> None:
        """Count bytes before they are allocated, and for as long as their owner lives."""
        self.check(size)
        self._add(size)
        weakref.finalize(owner, self._add, -size).atexit = False

    def _add(self, size: int) -> None:
        self._claimed += size
