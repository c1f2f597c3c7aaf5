"""Follows a path through objects, mappings and vectors."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from inspect import isroutine
from types import ModuleType
from typing import Any

import numpy as np

from ...engine.errors import ArgumentError, UnknownNameError, no_such
from ...engine.tracks.codecs import is_number, is_pygame, is_rotation, is_vector
from ..ik import Constraint
from ..node_handle import MorphWeights, NodeHandle
from ..transform import Transform
from ..values import Values
from .accessors import ABSENT, Accessor, Attribute, Element, Item, Watched, is_frozen
from .joints import Goal, Morphs, node_slot
from .transforms import PLACED, Placed, folded, index_in

_LETTERS = {letter: index for letters in ("xyzw", "rgba") for index, letter in enumerate(letters)}
_RECT = {"x left right centerx": (0,), "y top bottom centery": (1,), "w width": (2,), "h height": (3,), "size": (2, 3)}
_RECT_ELEMENTS = {name: elements for names, elements in _RECT.items() for name in names.split()}
_PACKAGE = __name__.rsplit(".", 3)[0] + "."


@lru_cache(256)
def _declared(kind: type) -> tuple[str, ...]:
    """A class's public attributes, without its methods."""
    found = {name: getattr(kind, name, None) for name in dir(kind) if not name.startswith("_")}
    return tuple(name for name, each in found.items() if not callable(each))


def names_in(holder: Any) -> list[str]:
    if isinstance(holder, Mapping | Values):
        return [name for name in holder if isinstance(name, str)]
    own = [name for name in getattr(holder, "__dict__", ()) if not name.startswith("_")]
    return [*dict.fromkeys((*own, *_declared(type(holder))))]


def has(holder: Any, name: str) -> bool:
    if isinstance(holder, Mapping | Values):
        return name in holder
    # A path may come from a file, so it reaches neither Python's insides nor Gambol's.
    if name.startswith("__") or (name.startswith("_") and type(holder).__module__.startswith((_PACKAGE, "numpy"))):
        return False
    try:
        value = getattr(holder, name, ABSENT)
    except UnicodeError:  # PyGLM takes only ASCII names
        return False
    return value is not ABSENT and not (isroutine(value) and hasattr(type(holder), name))


def spelling(holder: Any, name: str, *, exact: bool = False) -> str | None:
    """The holder's own spelling of a name. An exact one wins; otherwise case and underscores are ignored."""
    if has(holder, name):
        return name
    wanted = folded(name)
    alike = [] if exact else [each for each in names_in(holder) if folded(each) == wanted and has(holder, each)]
    if len(alike) > 1:
        raise ArgumentError(f'"{name}" could be {" or ".join(alike)} of {type(holder).__name__}; spell it exactly')
    return alike[0] if alike else None


def member(holder: Any, name: Any) -> Accessor:
    """The slot of an attribute or a key, spelt exactly."""
    if isinstance(holder, Transform) and name in PLACED:
        return Placed(holder, name)
    if isinstance(holder, NodeHandle):
        return node_slot(holder, name)
    if isinstance(holder, Constraint) and name in ("target", "pole"):
        return Goal(holder, name)
    if isinstance(holder, Values):
        return Watched(holder, name)
    return Item(holder, name) if isinstance(holder, Mapping) else Attribute(holder, name)


def follow(slot: Accessor, steps: Iterable[str]) -> Accessor:
    for step in steps:
        slot = slot.element(step) or _inside(slot, step)
    return slot


def _inside(slot: Accessor, step: str) -> Accessor:
    container = slot.get()
    if isinstance(container, MorphWeights):
        return Morphs(container._node).element(step)
    if is_vector(container):
        return _vector_element(slot, container, step)
    if isinstance(container, Sequence | np.ndarray) and not isinstance(container, str | bytes):
        names = getattr(container, "_fields", None) or [getattr(item, "name", None) for item in container]
        index = names.index(step) if step in names else index_in(step, len(container))
        if index is None:
            raise UnknownNameError(f"{slot.label} has {len(container)} items, and none is [{step}]")
        return Element(slot, index, (index,)) if isinstance(container, tuple) else Item(container, index)
    closed = is_number(container) or isinstance(container, str | bytes) or container is None
    sealed = slot.holder is not container and (isinstance(container, type | ModuleType) or isroutine(container))
    name = None if closed or sealed else spelling(container, step)
    if name is None and isinstance(container, Mapping) and step.isdecimal() and int(step) in container:
        return Item(container, int(step))
    if name is None:
        known = () if closed or sealed else names_in(container)
        raise UnknownNameError(f"{slot.label} has {no_such('property', step, known)}")
    fields = [*getattr(container, "__dataclass_fields__", ())]
    if is_frozen(container) and name in fields:
        return Element(slot, name, (fields.index(name),))
    return member(container, name)


def _vector_element(slot: Accessor, vector: Any, step: str) -> Accessor:
    count = len(vector) if getattr(vector, "ndim", 1) else 0
    index = index_in(step, count)
    if index is None and not isinstance(vector, list | np.ndarray):
        name = spelling(vector, step)
        if name in getattr(vector, "_fields", ()):
            index = vector._fields.index(name)
        elif name is not None and not isinstance(vector, tuple):
            if is_pygame(vector, "Rect", "FRect"):
                return Element(slot, name, _RECT_ELEMENTS.get(name, (0, 1)))
            return Element(slot, name, (_LETTERS[name],) if name in _LETTERS and not is_rotation(vector) else None)
    if index is None and _LETTERS.get(step.lower(), count) < count:
        index = _LETTERS[step.lower()]
    if index is None:
        known = [*map(str, range(min(count, 8))), *(() if isinstance(vector, np.ndarray) else names_in(vector))]
        raise UnknownNameError(f"{slot.label} has {no_such('element', step, known)}")
    return Element(slot, index, None if is_rotation(vector) else (index,))
