"""The accessors that kernels can write, of Transforms and of a model's nodes; and those of IK goals."""

from collections.abc import Sequence
from copy import copy
from numbers import Integral
from typing import Any

from pyglm import glm

from ...engine.errors import ArgumentError, UnknownNameError, no_such
from ...engine.tracks import sink
from ...engine.tracks.codecs import ANGLES, NUMBER, SCALE, VECTOR, Numbers, ValueCodec, is_rotation, rotation_codec
from ...engine.transform import read_euler
from ..animator import Animator
from ..node_handle import NodeHandle
from .accessors import Accessor, Attribute, MultiAccessor
from .names import TRANSFORM_PROPERTIES, index_in, normalized

AXES = {"x": 0, "y": 1, "z": 2, "0": 0, "1": 1, "2": 2}
_NODE_PROPERTIES = (*TRANSFORM_PROPERTIES, "weights")
_SINKS = {"position": sink.POSITION, "scale": sink.SCALE, "rotation": sink.EULER}


class _Spatial(Accessor):
    """A position, rotation or scale, or its element `index`. The elements of a rotation are its Euler angles."""

    def __init__(self, holder: Any, name: str, index: int | None = None) -> None:
        self.field = "rotation" if name == "euler" else name  # what is stored: "euler" is a view of the rotation
        super().__init__(holder, self.field)
        self.name = "euler" if name == "rotation" and index is not None else name
        self.index = index
        self.elements = None if index is None else (index,)

    @property
    def unset(self) -> bool:
        return False

    def element(self, name: str) -> Accessor:
        if name.lower() not in AXES or self.elements:
            raise UnknownNameError(f"{self.label} has {no_such('element', name, () if self.elements else 'xyz')}")
        return type(self)(self.holder, self.name, AXES[name.lower()])

    def get(self) -> Any:
        value = getattr(self.holder, self.name)
        return copy(value) if self.index is None else value[self.index]

    def assign(self, value: Any) -> None:
        """The holder's own setter converts the value."""
        self.codec((value,)).encode(value, self.label)
        self.set(value)

    def codec(self, values: Sequence[Any]) -> ValueCodec:
        if self.elements:
            return NUMBER
        if self.field != "rotation":
            return VECTOR if self.field == "position" else SCALE
        by_angle = not any(map(is_rotation, values)) if values else self.name == "euler"
        return ANGLES if by_angle else rotation_codec(glm.quat, False)


class TransformProperty(_Spatial):
    """A property of a Transform. Its numbers come from the row, which holds float64 where PyGLM has float32."""

    def __init__(self, holder: Any, name: str, index: int | None = None) -> None:
        super().__init__(holder, name, index)
        _ = holder._settled_row  # applies a pending detachment, which changes the value that an animation starts from

    @property
    def in_snapshots(self) -> bool:
        return bool(self.entity_refs)

    @property
    def in_saves(self) -> bool:
        """A Transform that is only an attribute of the game's own component is not."""
        return self.holder._world is not None

    def _vector(self) -> list[float]:
        row = self.holder._row
        return [*read_euler(row)] if self.field == "rotation" else getattr(row, self.field)[:]

    def get(self) -> Any:
        value = super().get()  # which applies a pending detachment
        return value if self.index is None else self._vector()[self.index]

    def set(self, value: Any) -> None:
        if self.index is not None:
            vector = self._vector()
            vector[self.index] = value
            value = vector
        setattr(self.holder, self.field, value)

    def numbers(self, codec: ValueCodec) -> Numbers:
        if codec.width == 4:
            return self.holder._row.rotation[:]
        return self._vector() if self.index is None else (self._vector()[self.index],)

    def save(self) -> Any:
        fields = ("rotation", "euler") if self.field == "rotation" else (self.field,)
        return {field: tuple(getattr(self.holder._row, field)) for field in fields}

    def load(self, saved: Any) -> None:
        for field, numbers in saved.items():
            setattr(self.holder._row, field, numbers)

    def load_value(self, value: Any) -> None:
        self.set(value)

    def connect_sinks(self, rows: Sequence[Any], codec: ValueCodec) -> bool:
        output = rows[0].sink
        output.kind = sink.ROTATION if codec.width == 4 else _SINKS[self.field]
        output.element = sink.WHOLE_VECTOR if self.index is None else self.index
        output.transform = self.holder._row
        return True

    def prepare(self) -> None:
        if self.field == "rotation" and self.elements:  # the kernel takes the other two angles from the row
            self.holder._row.euler = tuple(self._vector())


class NodeProperty(_Spatial):
    """A property of a NodeHandle. What is written to it overrides the clip's value."""

    def __init__(self, holder: NodeHandle, name: str, index: int | None = None) -> None:
        super().__init__(holder, name, index)
        self.key = id(holder._animator), id(holder._model), holder.index, self.field  # a node can have many handles

    @property
    def in_snapshots(self) -> bool:
        return True

    @property
    def stale(self) -> bool:
        return self.holder._animator.model is not self.holder._model

    def _hashed(self) -> tuple[Any, ...]:
        return self.holder.index, self.name, self.elements

    def set(self, value: Any) -> None:
        if self.index is None:
            setattr(self.holder, self.field, value)
        elif self.field != "rotation":  # the other elements keep following the clip
            self.holder._write_element(self.field, self.index, value)
        else:
            angles = [*self.holder._euler(self.holder._read_before_ik("rotation"))]
            angles[self.index] = value
            self.holder.rotation = angles

    def numbers(self, codec: ValueCodec) -> Numbers:
        """Before IK, which acts on whatever an animation writes."""
        values = self.holder._read_before_ik(self.field)
        if self.field == "rotation" and codec.width < 4:
            values = self.holder._euler(values)
        return [*values] if self.index is None else (values[self.index],)

    def connect_sinks(self, rows: Sequence[Any], codec: ValueCodec) -> bool:
        is_euler = self.field == "rotation" and codec.width < 4
        if is_euler and self.elements:  # one angle needs the other two, which only posing the character gives
            return False
        cells, stride = self.holder._driven(self.field)
        if self.index is not None:
            cells = cells.part(self.index * stride, 1)
        for number, row in enumerate(rows):  # each row writes up to four elements
            row.sink.kind = sink.EULER_CELLS if is_euler else sink.CELLS
            row.sink.stride = stride
            row.sink.angles = self.holder._given_angles()
            row.sink.cells = cells.part(4 * number * stride, 3 * stride + 1)
        return True


class MorphProperty(NodeProperty):
    """A node's morph weights, or one of them."""

    def element(self, name: str) -> Accessor:
        names = () if self.elements else self.holder.weights.names
        index = _morph_index(names, name)
        if index is None:
            raise UnknownNameError(f'node "{self.holder.name}" has {no_such("morph target", name, names)}')
        return MorphProperty(self.holder, "weights", index)

    def get(self) -> Any:
        return super().get() if self.elements else tuple(self.holder.weights)

    def codec(self, values: Sequence[Any]) -> ValueCodec:
        return NUMBER if self.elements else Accessor.codec(self, ())


def _morph_index(names: Sequence[str], name: str) -> int | None:
    if name in names:
        return names.index(name)
    alike = (index for index, each in enumerate(names) if each and normalized(each) == normalized(name))
    return next(alike, index_in(name, len(names)))


def node_accessor(handle: NodeHandle, name: str) -> Accessor:
    """The accessor of a node's position, rotation, scale or morph weights."""
    field = normalized(name)
    if field in TRANSFORM_PROPERTIES:
        return NodeProperty(handle, field)
    if field in ("material", "materials"):
        raise ArgumentError("a model's materials are shared and immutable; animate a colour on a component of your own")
    if field != "weights":
        raise UnknownNameError(f'node "{handle.name}" has {no_such("property", name, _NODE_PROPERTIES)}')
    if not handle.weights:
        raise UnknownNameError(f'node "{handle.name or handle.index}" has no morph targets, so it has no weights')
    return MorphProperty(handle, field)


def morph_accessor(animator: Animator, name: str | None = None) -> Accessor:
    """A morph target on every node that has it, since a face is often several meshes. With no name, all targets."""
    found: list[Accessor] = []
    for node in animator.model.nodes:
        index = None if name is None else _morph_index(node.morph_names, name)
        if node.morph_names and (name is None or index is not None):
            found.append(MorphProperty(animator.node(node.index), "weights", index))
    if not found:
        known = [each for node in animator.model.nodes for each in node.morph_names]
        raise UnknownNameError(f"{animator.model.name} has {no_such('morph target', name or 'weights', known)}")
    return found[0] if len(found) == 1 else MultiAccessor(animator, f"weights[{name or ''}]", found.copy)


class IKGoal(Attribute):
    """An IK target or pole. One that follows an entity is animated from that entity's position."""

    def get(self) -> Any:
        followed = self.holder._followed[self.name]
        return followed.world_position if followed else super().get()

    def assign(self, value: Any) -> None:
        (self.set if value is None or isinstance(value, Integral) else super().assign)(value)
