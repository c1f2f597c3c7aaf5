"""What a type checker takes for a vector, a scale, a rotation or a place.

`Sequence[float]` would not do, since a tuple of two is one as well.
"""

from collections.abc import Iterator
from typing import Any, Protocol, SupportsFloat, SupportsIndex, TypeAlias

import numpy as np
from pyglm import glm


class _HasZ(Protocol):
    """A vector of PyGLM, pygame, Panda3D or the like."""

    @property
    def z(self) -> Any: ...


class _ListOfNumbers(Protocol):
    def __iter__(self) -> Iterator[SupportsFloat]: ...
    def pop(self) -> SupportsFloat: ...


_Three: TypeAlias = tuple[SupportsFloat, SupportsFloat, SupportsFloat]
VectorLike: TypeAlias = _Three | _HasZ | _ListOfNumbers | np.ndarray | Iterator[SupportsFloat]
ScaleLike: TypeAlias = VectorLike | SupportsFloat
RotationLike: TypeAlias = VectorLike | glm.quat | glm.dquat
PlaceLike: TypeAlias = VectorLike | SupportsIndex  # a position, or an entity
