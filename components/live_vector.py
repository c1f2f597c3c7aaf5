"""The vector that makes `transform.position.x += 1` move an entity."""

from collections.abc import Callable
from typing import Any

from pyglm import glm


class LiveVector(glm.vec3):
    """A copy of a property's value. Writing an element also writes the property, while the two still agree.

    Once something else has changed the property, the copy is a plain value that a game may alter freely.
    """

    __slots__ = ("_source",)

    def __setattr__(self, name: str, value: Any) -> None:
        self._write(glm.vec3.__setattr__, name, value)

    def __setitem__(self, index: Any, value: Any) -> None:
        self._write(glm.vec3.__setitem__, index, value)

    def _write(self, change: Callable[[Any, Any, Any], None], key: Any, value: Any) -> None:
        owner, name = self._source
        live = getattr(owner, name) == self
        changed = glm.vec3(self)
        change(changed, key, value)
        if live:
            setattr(owner, name, changed)
        change(self, key, value)

    def __reduce__(self) -> tuple[Any, ...]:
        return glm.vec3, tuple(self)

    def __copy__(self) -> glm.vec3:
        return glm.vec3(self)

    def __deepcopy__(self, *_: Any) -> glm.vec3:
        return glm.vec3(self)

    def __repr__(self) -> str:
        return repr(glm.vec3(self))


_set_source = LiveVector.__dict__["_source"].__set__


def live_vector(values: Any, owner: object, name: str) -> glm.vec3:
    vector = LiveVector(*values)
    _set_source(vector, (owner, name))
    return vector
