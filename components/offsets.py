"""An offset that is added to a property for a frame, and taken off again."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..engine.tracks.codecs import Numbers, ValueCodec
from ..engine.tracks.sampler import SLERP
from .binding.accessors import Accessor
from .binding.spatial import NodeProperty, TransformProperty


def additive_codec(leaf: Accessor) -> ValueCodec:
    """A rotation goes by its Euler angles."""
    codec = leaf.codec(())
    return leaf.codec([(0.0, 0.0, 0.0)]) if codec.blend == SLERP else codec


class Offset(NamedTuple):
    """The numbers that a property stored before an offset was added, and after."""

    leaf: Accessor
    before: tuple[float | None, ...]  # None where a joint followed its clip
    after: tuple[float | None, ...]

    @classmethod
    def add(cls, leaf: Accessor, amounts: Numbers) -> "Offset":
        codec = additive_codec(leaf)
        numbers = leaf.numbers(codec)
        before = stored_numbers(leaf) if isinstance(leaf, NodeProperty) else tuple(numbers)
        try:
            _set(leaf, codec, [number + amount for number, amount in zip(numbers, amounts, strict=True)])
            return cls(leaf, before, stored_numbers(leaf))
        except KeyboardInterrupt:  # nothing else knows what the property held
            _store(leaf, before)
            raise

    def remove(self) -> None:
        """A number that something else has written since stays as it is."""
        leaf = self.leaf
        present = () if leaf.stale else stored_numbers(leaf)
        if len(present) != len(self.after) or (present != self.after and _is_joint_rotation(leaf)):
            return
        numbers = tuple(old if now == new else now for now, old, new in zip(present, *self[1:], strict=True))
        if numbers != present:
            _store(leaf, numbers)


def restorer(leaf: Accessor) -> Callable[[], None]:
    """A function that puts back exactly what a property holds now."""
    if isinstance(leaf, NodeProperty):
        return partial(_store, leaf, stored_numbers(leaf))
    return partial(leaf.load, leaf.save())


def stored_numbers(leaf: Accessor) -> tuple[float | None, ...]:
    if isinstance(leaf, NodeProperty):
        return tuple(None if np.isnan(number) else number for part in _overrides(leaf) for number in part.tolist())
    return tuple(leaf.numbers(additive_codec(leaf)))


def _store(leaf: Accessor, numbers: tuple[Any, ...]) -> None:
    if not isinstance(leaf, NodeProperty):
        return _set(leaf, additive_codec(leaf), numbers)
    values = np.array(numbers, np.float32)  # None becomes NaN
    for part in _overrides(leaf):
        part[:] = values[: len(part)]
        values = values[len(part) :]


def _set(leaf: Accessor, codec: ValueCodec, numbers: Numbers) -> None:
    is_wider_than_glm = isinstance(leaf, TransformProperty) and codec.width > 1
    leaf.set(numbers if is_wider_than_glm else codec.decode(numbers))


def _is_joint_rotation(leaf: Accessor) -> bool:
    return isinstance(leaf, NodeProperty) and leaf.field == "rotation"


def _overrides(leaf: NodeProperty) -> list[np.ndarray]:
    """The floats that replace the clip's value where they are not NaN."""
    cells, stride = leaf.holder._driven(leaf.field)
    floats = cells.array[::stride]
    return [floats, leaf.holder._given_angles().array] if leaf.field == "rotation" else [floats]
