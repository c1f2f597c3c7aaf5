"""The vector that makes `transform.position.x += 1` move an entity."""

import math
from collections.abc import Callable, Sequence
from operator import add, sub
from typing import Any, Self

from pyglm import glm

from .arguments import LARGEST_FLOAT32, as_vector

_AXES = {"x": 0, "y": 1, "z": 2}
_ROUNDING = 6e-8**2  # of float32, squared
_vec3: Any = glm.vec3
_get_element = _vec3.__getitem__
_set_element = _vec3.__setitem__


class HasVectors:
    """An object whose properties give LiveVectors. It may override these two with quicker ways."""

    __slots__ = ()

    def _get_vector(self, name: str) -> list[float]:
        """A new list."""
        value = getattr(self, name)
        return value._source[2] if type(value) is LiveVector else [math.nan] * 3

    def _set_vector(self, name: str, numbers: Sequence[float]) -> None:
        """The numbers have been checked."""
        setattr(self, name, numbers)


def _element(index: int) -> Callable[["LiveVector"], float]:
    def read(vector: "LiveVector") -> float:
        rounded = _get_element(vector, index)
        precise = vector._source[2][index]
        gap = precise - rounded
        return precise if gap * gap <= _ROUNDING * precise * precise else rounded  # as after `*=`

    return read


_READERS = [*map(_element, range(3))]


class LiveVector(glm.vec3):
    """A copy of a property's value. Writing an element also writes the property, while the two still agree.

    Once something else has changed the property, the copy is a plain value that a game may alter freely. Its elements
    are read and written in float64, so that small steps add up far from the origin.
    """

    __slots__ = ("_source",)
    _source: tuple[HasVectors, str, list[float]]  # an object, its property, and the value in float64

    # PyGLM's own lookup would find its float32 elements first. It still serves for swizzles, such as `xz`.
    __getattribute__ = object.__getattribute__
    __getattr__ = _vec3.__getattribute__
    x, y, z = map(property, _READERS)  # pyright: ignore[reportAssignmentType, reportIncompatibleVariableOverride]

    def __getitem__(self, index: Any) -> float:
        return _READERS[index](self) if type(index) is int and 0 <= index < 3 else _get_element(self, index)

    def __setitem__(self, index: Any, value: Any) -> None:
        self._change(glm.dvec3.__setitem__, index, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _AXES and type(value) is float and -LARGEST_FLOAT32 <= value <= LARGEST_FLOAT32:  # the usual case
            owner, field, precise = self._source
            numbers = owner._get_vector(field)
            if _vec3(*numbers) == self:
                index = _AXES[name]
                numbers[index] = precise[index] = value
                owner._set_vector(field, numbers)
                return _set_element(self, index, value)
        self._change(setattr, name, value)

    def _change(self, change: Callable[[Any, Any, Any], None], key: Any, value: Any) -> None:
        owner, name, _ = self._source
        present = owner._get_vector(name)
        is_live = _vec3(*present) == self
        changed = glm.dvec3(*(present if is_live else exact(self)))
        change(changed, key, _WIDER[type(value)](value) if type(value) in _WIDER else value)
        if is_live:
            owner._set_vector(name, as_vector(changed, name))
        self._take([*changed])

    def __iadd__(self, other: Any) -> Self:
        return self._step(add, other)

    def __isub__(self, other: Any) -> Self:
        return self._step(sub, other)

    def _step(self, operation: Callable[[float, float], float], other: Any) -> Self:
        steps = _vec3() + other  # which takes what PyGLM takes, and refuses the rest
        self._take([*map(operation, exact(self), other if type(other) is tuple else steps)])
        return self

    def _take(self, numbers: list[float]) -> None:
        for index, number in enumerate(numbers):
            _set_element(self, index, number)
        _set_source(self, (*self._source[:2], numbers))

    def __reduce__(self) -> tuple[Any, ...]:
        return glm.vec3, tuple(self)

    def __copy__(self) -> glm.vec3:
        return glm.vec3(self)

    def __deepcopy__(self, *_: Any) -> glm.vec3:
        return glm.vec3(self)

    def __repr__(self) -> str:
        return repr(glm.vec3(self))


_set_source = LiveVector.__dict__["_source"].__set__
_WIDER: dict[type, Any] = {glm.vec2: glm.dvec2, glm.vec3: glm.dvec3, LiveVector: glm.dvec3}  # for `position.xz = ...`


def live_vector(values: Sequence[float], owner: HasVectors, name: str) -> glm.vec3:
    vector = LiveVector(*values)
    _set_source(vector, (owner, name, [*values]))
    return vector


def exact(value: Any) -> Any:
    """A LiveVector's numbers in float64. Any other value is returned as it is."""
    return [read(value) for read in _READERS] if type(value) is LiveVector else value
