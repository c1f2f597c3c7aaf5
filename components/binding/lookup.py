"""From a target and a path to an accessor: parse the path, find the property's owner, and make the accessor."""

from collections.abc import Mapping, Sequence
from inspect import isroutine
from numbers import Integral
from types import GetSetDescriptorType, ModuleType
from typing import Any

import numpy as np

from ...engine.errors import ArgumentError, GambolError, UnknownNameError, no_such
from ...engine.tracks.codecs import is_number, is_rotation, is_vector_or_struct
from ...engine.tracks.host_types import is_c_data, is_from, struct_fields
from ...engine.tracks.paths import Part, split_path
from ..animator import Animator
from ..constraints.constraint import Constraint
from ..expressions import Expressions
from ..live_vector import LiveVector
from ..node_handle import MorphWeights, NodeHandle
from ..properties import Properties
from ..transform import Transform
from ..values import Values
from ..world.entities import EntityRef, entity_refs_of
from .accessors import (
    Accessor,
    Attribute,
    ControllerParameter,
    Element,
    ExpressionWeight,
    Item,
    NativeAttribute,
    Root,
    ValuesItem,
    is_frozen,
)
from .names import TRANSFORM_PROPERTIES, index_in, names_in, spelling
from .owners import find_owner, plainly_named_joint, readings
from .spatial import AXES, IKGoal, NodeProperty, TransformProperty, morph_accessor, node_accessor

_LETTERS = {letter: index for letters in ("xyzw", "rgba") for index, letter in enumerate(letters)}
# Which of x, y, width and height each attribute of a pygame Rect changes. The others change x and y.
_RECT = {"x left right centerx": (0,), "y top bottom centery": (1,), "w width": (2,), "h height": (3,), "size": (2, 3)}
_RECT_ELEMENTS = {name: elements for names, elements in _RECT.items() for name in names.split()}


def is_entity(target: object) -> bool:
    return type(target) is int or (isinstance(target, Integral) and not isinstance(target, bool))


def find_accessor(target: Any, path: Any) -> Accessor:
    """The accessor of a writable property of an entity, an EntityRef or any object."""
    if not isinstance(path, str) and not (isinstance(target, Mapping) and path in [*target]):
        raise ArgumentError(f"a property's name is text, not {path!r}")
    if is_entity(target):
        target = EntityRef(target)
    return writable(_on_entity(target, path) if isinstance(target, EntityRef) else _on_object(target, path), path)


def match_accessor(ref: EntityRef, path: str) -> Accessor | None:
    """The accessor of a property of an entity that a selector matched, or None if it lacks the property."""
    try:
        return _on_entity(ref, path, selected=True)
    except UnknownNameError:
        return None


def writable(accessor: Accessor, path: str) -> Accessor:
    """Refuse a read-only property."""
    if not accessor.writable:
        raise ArgumentError(f'"{path}" is read-only on this {type(accessor.holder).__name__}')
    return accessor


def _steps(parts: Sequence[Part]) -> list[str]:
    """The parts of `lights[1].color` as lights, 1, color."""
    return [step for part in parts for step in (part.name, *part.indices) if step]


def _on_object(target: Any, path: str) -> Accessor:
    if isinstance(target, str | bytes | bool | None) or is_number(target):
        raise ArgumentError(f"a target is an entity, a component, an object or a mapping, not {target!r}")
    if isinstance(target, LiveVector):
        target, name, _ = target._source
        path = f"{name}.{path}"
    # A key may be any text, even text that is not a valid path.
    key = spelling(target, path) if isinstance(target, Mapping | Values) else None
    steps = _steps(split_path(path)) if key is None else []
    if len(steps) > 1 and steps[0] == type(target).__name__ and spelling(target, steps[0]) is None:
        del steps[0]  # `Light.color` on a Light
    accessor = _make(target, key, steps)
    holder = accessor.holder._animator if isinstance(accessor.holder, NodeHandle) else accessor.holder
    accessor.entity_refs = entity_refs_of(target) or (() if holder is target else entity_refs_of(holder))
    return accessor


def _on_entity(ref: EntityRef, path: str, *, selected: bool = False) -> Accessor:
    name, dot, axis = path.partition(".")
    if name in TRANSFORM_PROPERTIES and Transform in ref.components and (not dot or axis in AXES):
        accessor = TransformProperty(ref.components[Transform], name, AXES.get(axis))  # the usual case needs no search
        accessor.entity_refs = (ref,)
        return accessor
    whole_path = split_path(path)
    node_name, _, name = path.rpartition(".")
    if name in TRANSFORM_PROPERTIES and (joint := plainly_named_joint(ref, node_name)):  # nor does this one
        accessor = NodeProperty(joint, name)
        accessor.entity_refs = (ref,)
        return accessor
    failure = None
    for node, parts in readings(ref, whole_path):
        try:
            accessor = _make(*find_owner(node, _steps(parts), selected=selected and not node.names))
            accessor.entity_refs = (ref, node.ref) if node.names else (ref,)
            return accessor
        except GambolError as error:
            failure = failure or error
    # A key of Properties may have dots in it.
    properties = ref.components.get(Properties, {})
    key = spelling(properties, path) if isinstance(failure, UnknownNameError) else None
    if key is None:
        raise failure  # pyright: ignore[reportGeneralTypeIssues]
    accessor = Item(properties, key)
    accessor.entity_refs = (ref,)
    return accessor


def _make(owner: Any, name: Any, steps: Sequence[str]) -> Accessor:
    """The accessor that some steps lead to, from the owner's member `name`, or from the owner itself."""
    if isinstance(owner, Animator) and name == "weights":
        accessor = morph_accessor(owner, *steps[:1])
        steps = steps[1:]
    elif isinstance(owner, Animator) and "parameters" in (name, *steps[:1]) and steps[name is None :]:
        parameter, *steps = steps[name is None :]
        accessor = ControllerParameter(owner, parameter)
    else:
        accessor = Root(owner) if name is None else _member(owner, name)
    for step in steps:
        accessor = accessor.element(step) or _inside(accessor, step)
    return accessor


def _member(holder: Any, name: Any) -> Accessor:
    """The accessor of an attribute or a key, spelt exactly."""
    if isinstance(holder, Transform) and name in TRANSFORM_PROPERTIES:
        return TransformProperty(holder, name)
    if isinstance(holder, NodeHandle):
        return node_accessor(holder, name)
    if isinstance(holder, Constraint) and name in ("target", "pole"):
        return IKGoal(holder, name)
    if isinstance(holder, Expressions):
        return ExpressionWeight(holder, name)
    if isinstance(holder, Values):
        return ValuesItem(holder, name)
    if isinstance(holder, Mapping):
        return Item(holder, name)
    is_native = isinstance(getattr(type(holder), name, None), GetSetDescriptorType) or is_c_data(holder)
    return NativeAttribute(holder, name) if is_native else Attribute(holder, name)


def _inside(outer: Accessor, step: str) -> Accessor:
    """The accessor of an element, an item or an attribute of another accessor's value."""
    value = outer.get()
    if isinstance(value, MorphWeights):
        return _make(value._node, "weights", [step])
    if is_vector_or_struct(value):
        return _vector_element(outer, value, step)
    is_scalar = is_number(value) or isinstance(value, str | bytes | None)
    if isinstance(value, Sequence | np.ndarray) and not is_scalar:
        names = getattr(value, "_fields", None) or [getattr(item, "name", None) for item in value]
        index = names.index(step) if step in names else index_in(step, len(value))
        if index is None:
            raise UnknownNameError(f"{outer.label} has {len(value)} items, and none is [{step}]")
        return Element(outer, index, (index,)) if isinstance(value, tuple) else Item(value, index)
    # A path may start at a class, a module or a function, but not pass through one, since it may come from a file.
    if is_scalar or (outer.holder is not value and (isinstance(value, type | ModuleType) or isroutine(value))):
        value = {}
    name = spelling(value, step)
    if name is None:
        if isinstance(value, Mapping) and step.isdecimal() and int(step) in value:
            return Item(value, int(step))
        raise UnknownNameError(f"{outer.label} has {no_such('property', step, names_in(value))}")
    if is_frozen(value) and name in (fields := [*getattr(value, "__dataclass_fields__", ())]):
        return Element(outer, name, (fields.index(name),))
    return _member(value, name)


def _vector_element(outer: Accessor, vector: Any, step: str) -> Accessor:
    """An element by number, by the vector's own name for it, or by a letter of xyzw or rgba."""
    if fields := struct_fields(vector):
        index = fields.index(step.lower()) if step.lower() in fields else index_in(step, len(fields))
        if index is None:
            raise UnknownNameError(f"{outer.label} has {no_such('element', step, fields)}")
        return Element(outer, fields[index], (index,))
    count = len(vector) if getattr(vector, "ndim", 1) else 0
    index = index_in(step, count)
    if index is None and not isinstance(vector, list | np.ndarray):
        name = spelling(vector, step)
        if name in getattr(vector, "_fields", ()):
            index = vector._fields.index(name)
        elif name is not None and not isinstance(vector, tuple):
            if is_from(vector, "pygame", "Rect", "FRect"):
                return Element(outer, name, _RECT_ELEMENTS.get(name, (0, 1)))
            return Element(outer, name, (_LETTERS[name],) if name in _LETTERS and not is_rotation(vector) else None)
    if index is None:
        index = _LETTERS.get(step.lower(), count)
    if index >= count:
        known = [*map(str, range(min(count, 8))), *(() if isinstance(vector, np.ndarray) else names_in(vector))]
        raise UnknownNameError(f"{outer.label} has {no_such('element', step, known)}")
    return Element(outer, index, None if is_rotation(vector) else (index,))
