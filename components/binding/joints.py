"""The slots of a model's nodes, which replace the clip's values, and of IK goals."""

from collections.abc import Hashable, Sequence
from numbers import Integral
from typing import Any

from ...engine.errors import ArgumentError, UnknownNameError, no_such
from ...engine.tracks import sink
from ...engine.tracks.codecs import NUMBER, ValueCodec
from ..animator import Animator
from ..node_handle import NodeHandle
from .accessors import Accessor, Attribute, Several
from .transforms import PLACED, Spatial, folded, index_in

NODE_PROPERTIES = (*PLACED, "weights")


def _aim_at_cells(rows: Sequence[Any], handle: NodeHandle, field: str, element: int | None, kind: int) -> bool:
    cells, stride = handle._driven(field)
    if element is not None:
        cells = cells.part(element * stride, 1)
    for lane, row in enumerate(rows):
        row.sink.kind, row.sink.stride, row.sink.cells = kind, stride, cells.part(4 * lane * stride, 3 * stride + 1)
    return True


def _degrees_apart(a: float, b: float) -> float:
    return abs((a - b + 180) % 360 - 180)


class _OfNode(Accessor):
    """Its holder is a NodeHandle, of which a node may have had several."""

    def _key_for(self, field: str) -> Hashable:
        return id(self.holder._animator), id(self.holder._model), self.holder.index, field

    @property
    def in_snapshots(self) -> bool:
        return True

    @property
    def stale(self) -> bool:
        return self.holder._animator.model is not self.holder._model


class Joint(Spatial, _OfNode):
    def __init__(self, holder: NodeHandle, name: str, axis: int | None = None) -> None:
        super().__init__(holder, name, axis)
        self.key = self._key_for(self.field)

    def connect_sinks(self, rows: Sequence[Any], form: ValueCodec) -> bool:
        if self.field != "rotation":
            return _aim_at_cells(rows, self.holder, self.field, self.axis, sink.CELLS)
        kind = sink.CELLS if form.width == 4 else sink.EULER_CELLS
        return self.axis is None and _aim_at_cells(rows, self.holder, self.field, None, kind)

    def set(self, value: Any) -> None:
        if self.axis is None:
            setattr(self.holder, self.field, value)
        elif self.field != "rotation":  # the other two stay with the clip
            self.holder._write(self.field, value, self.axis)
        else:
            # Two sets of angles give each rotation. The nearer one lets a pitch pass through 90 degrees.
            x, y, z = self._whole()
            was_over = self.axis == 0 and _degrees_apart(180 - x, value) < _degrees_apart(x, value)
            angles = [180 - x, y + 180, z + 180] if was_over else [x, y, z]
            angles[self.axis] = value
            self.holder.rotation = angles


class Morphs(_OfNode):
    """A node's morph weights, or one of them."""

    def __init__(self, holder: NodeHandle, index: int | None = None) -> None:
        super().__init__(holder, "weights")
        self.key = self._key_for("weights")
        self.index, self.elements = index, None if index is None else (index,)
        if not len(holder.weights):
            raise UnknownNameError(f'node "{holder.name or holder.index}" has no morph targets, so it has no weights')

    def element(self, name: str) -> Accessor:
        names = self.holder.weights.names if self.index is None else ()
        index = _morph_index(names, name)
        if index is None:
            raise UnknownNameError(f'node "{self.holder.name}" has {no_such("morph target", name, names)}')
        return Morphs(self.holder, index)

    def get(self) -> Any:
        return tuple(self.holder.weights) if self.index is None else self.holder.weights[self.index]

    def set(self, value: Any) -> None:
        if self.index is None:
            self.holder.weights = value
        else:
            self.holder.weights[self.index] = value

    def codec(self, values: Sequence[Any]) -> ValueCodec:
        return super().codec(()) if self.index is None else NUMBER

    def connect_sinks(self, rows: Sequence[Any], form: ValueCodec) -> bool:
        return _aim_at_cells(rows, self.holder, "weights", self.index, sink.CELLS)


class Goal(Attribute):
    """An IK target or pole. One that follows an entity is animated from where that stands."""

    def get(self) -> Any:
        followed = self.holder._followed[self.name]
        return followed.world_position if followed else super().get()

    def assign(self, value: Any) -> None:
        (self.set if value is None or isinstance(value, Integral) else super().assign)(value)


def _morph_index(names: Sequence[str], name: str) -> int | None:
    if name in names:
        return names.index(name)
    alike = (index for index, each in enumerate(names) if each and folded(each) == folded(name))
    return next(alike, index_in(name, len(names)))


def node_slot(handle: NodeHandle, name: str) -> Accessor:
    if folded(name) in ("material", "materials"):
        raise ArgumentError("a model's materials are shared and immutable; animate a colour on a component of your own")
    if folded(name) not in NODE_PROPERTIES:
        raise UnknownNameError(f'node "{handle.name}" has {no_such("property", name, NODE_PROPERTIES)}')
    return Morphs(handle) if folded(name) == "weights" else Joint(handle, folded(name))


def morphs_of(animator: Animator, name: str | None) -> Accessor:
    """A morph target on every node that has it, since a face is often several meshes. With no name, all of them."""
    nodes = [node for node in animator.model.nodes if node.morph_names]
    having = [node for node in nodes if name is None or _morph_index(node.morph_names, name) is not None]
    if not having:
        known = [each for node in nodes for each in node.morph_names]
        raise UnknownNameError(f"{animator.model.name} has {no_such('morph target', name or 'weights', known)}")
    slots: list[Accessor] = [Morphs(animator.node(node.index)) for node in having]
    slots = [each for slot in slots if (each := slot if name is None else slot.element(name))]
    return slots[0] if len(slots) == 1 else Several(animator, f"weights[{name or ''}]", lambda: slots)
