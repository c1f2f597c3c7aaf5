"""Driving one node of a character, on top of its clip."""

import math
from collections.abc import Iterator, Sequence, Sized
from typing import Protocol, overload

import numpy as np
from pyglm import glm

from ..engine.construction import constructed_once
from ..engine.errors import ArgumentError, UnknownNameError, no_such
from ..engine.local_values import last_local_pose, modified_values, previewed_pose
from ..engine.math.geometry import Quat, Vec3, from_euler, quat_scaled, to_euler
from ..engine.modifiers.stack import ModifierStack
from ..engine.native.structs import Float32, Span
from ..engine.pose.skeleton import skeleton_of
from .animator_layer import HasGraph
from .arguments import LARGEST_FLOAT32, QUATERNIONS, as_number, as_rotation, as_scale, as_vector
from .guarded import Guarded
from .live_vector import HasVectors, live_vector
from .vector_types import RotationLike, ScaleLike, VectorLike

_PATHS = {
    "position": "translation",
    "rotation": "rotation",
    "euler": "rotation",
    "scale": "scale",
    "weights": "weights",
}


def _as_float32(value: float) -> float:
    return value if abs(value) <= LARGEST_FLOAT32 else math.copysign(LARGEST_FLOAT32, value)


class _Posed(HasGraph, Protocol):
    _modifiers: ModifierStack

    def _fade_node(self, node: int, paths: Sequence[str], fade: float, *, is_whole: bool) -> None: ...


@constructed_once("_animator")
class NodeHandle(Guarded, HasVectors):
    """A node's values relative to its parent, as last posed. One that is set replaces the clip's until released."""

    __slots__ = ("__weakref__", "_angles_at", "_animator", "_changed_at", "_joint", "_model", "_slices", "index")

    def __init__(self, animator: _Posed, index: int) -> None:
        self._animator = animator
        self._model = animator._instance.graph.model
        self.index = index
        skeleton = skeleton_of(self._model)
        self._joint = skeleton.joints[index]
        self._angles_at = skeleton.locate_angles(index)
        self._slices: dict[str, slice] = {}
        self._changed_at: dict[str, int] = {}  # `times_posed` when each property was last written or released

    @property
    def name(self) -> str:
        """The node's name in the file."""
        return self._model.nodes[self.index].name

    def _floats(self, name: str) -> slice:
        if self._animator._instance.graph.model is not self._model:
            raise ArgumentError(f'the animator of node "{self.name}" has another model now; ask it for the node again')
        if name not in self._slices:
            if name not in _PATHS:
                raise UnknownNameError(no_such("node property", name, _PATHS))
            at, stride, count = skeleton_of(self._model).locate(self.index, _PATHS[name])
            self._slices[name] = slice(at, at + stride * (count - 1) + 1, stride)
        return self._slices[name]

    def _driven(self, name: str) -> tuple[Span[Float32], int]:
        """The floats that replace a property where they are not NaN, and the stride between them."""
        floats = self._floats(name)
        return self._animator._instance.driven_pose().part(floats.start, floats.stop - floats.start), floats.step

    def _given_angles(self) -> Span[Float32]:
        """The Euler degrees last written, which count only while they still give the rotation."""
        return self._animator._instance.driven_pose().part(self._angles_at, 3)

    def _read(self, name: str) -> list[float]:
        floats = self._floats(name)
        animator = self._animator
        instance = animator._instance
        if self._changed_at.get(name) == instance.row.times_posed:
            return self._read_before_ik(name)
        if name != "weights" and self._joint in animator._modifiers.moved_joints:
            return modified_values(instance, self._joint, _PATHS[name])
        if not instance.driven.length:
            return last_local_pose(instance)[floats].tolist()
        # Driven values may be newer than the pose. They are state, so they read alike after a restore or a load.
        driven = instance.driven.array[floats].tolist()
        if not math.isnan(sum(driven)):
            return driven
        posed = last_local_pose(instance)[floats].tolist()
        return [old if math.isnan(new) else new for old, new in zip(posed, driven, strict=True)]

    def _read_before_ik(self, name: str) -> list[float]:
        """From where playback now stands."""
        floats = self._floats(name)
        instance = self._animator._instance
        driven = instance.driven.array[floats].tolist()
        return driven if driven and not math.isnan(sum(driven)) else previewed_pose(instance)[floats].tolist()

    def _write(self, name: str, values: Sequence[float]) -> None:
        floats = self._floats(name)
        instance = self._animator._instance
        instance.driven_pose().array[floats] = (*values,)  # numpy is slow with any other kind of tuple
        self._changed_at[name] = instance.row.times_posed

    def _write_element(self, name: str, index: int, value: float) -> None:
        floats = self._floats(name)
        instance = self._animator._instance
        instance.driven_pose().array[floats.start + index * floats.step] = _as_float32(value)
        self._changed_at[name] = instance.row.times_posed

    def _euler(self, rotation: Sequence[float]) -> Sequence[float]:
        """A rotation in degrees: as they were written, if those still give it."""
        given = self._animator._instance.driven.array[self._angles_at : self._angles_at + 3].tolist()
        if given and math.isfinite(sum(given)):
            expected = from_euler(Vec3(*given))
            gap = min(math.dist(expected, rotation), math.dist(quat_scaled(expected, -1), rotation))
            if gap < 1e-6 + 1e-8 * sum(map(abs, given)):  # both are rounded to float32
                return given
        return to_euler(Quat(*rotation))

    @property
    def position(self) -> glm.vec3:
        """Relative to the parent node."""
        return live_vector(self._read("position"), self, "position")

    @position.setter
    def position(self, value: VectorLike) -> None:
        self._write("position", as_vector(value, "position"))

    @property
    def rotation(self) -> glm.quat:
        """Set it with a `glm.quat` or three Euler degrees."""
        x, y, z, w = self._read("rotation")
        return glm.quat(w, x, y, z)

    @rotation.setter
    def rotation(self, value: RotationLike) -> None:
        self._write("rotation", as_rotation(value, "rotation"))
        if not isinstance(value, QUATERNIONS):
            self._given_angles().array[:] = as_vector(value, "rotation")

    @property
    def euler(self) -> glm.vec3:
        """The rotation in degrees. It reads back as it was written, also beyond 90 or 360."""
        return live_vector(self._euler(self._read("rotation")), self, "euler")

    @euler.setter
    def euler(self, value: VectorLike) -> None:
        self.rotation = as_vector(value, "euler")

    @property
    def scale(self) -> glm.vec3:
        """Set it with three numbers, or one for all three."""
        return live_vector(self._read("scale"), self, "scale")

    @scale.setter
    def scale(self, value: ScaleLike) -> None:
        self._write("scale", as_scale(value, "scale"))

    @property
    def weights(self) -> "MorphWeights":
        """The morph weights, by number or by name: `face.weights["Smile"] = 1`."""
        return MorphWeights(self)

    @weights.setter
    def weights(self, values: Sequence[float]) -> None:
        if not isinstance(values, Sized):
            raise ArgumentError(f'the weights of node "{self.name}" are a number for each target, not {values!r:.80}')
        if len(values) != len(self.weights):
            raise ArgumentError(f'node "{self.name}" has {len(self.weights)} morph weights, not {len(values)}')
        self._write("weights", [_as_float32(as_number(value, "a morph weight")) for value in values])

    def release(self, property: str | None = None, *, fade: float = 0.0) -> None:
        """Give one property, or all, back to the clip, over `fade` seconds. All includes a hold by `set_pose`."""
        instance = self._animator._instance
        fade = as_number(fade, "fade", least=0)
        released = {name: self._floats(name) for name in (_PATHS if property is None else [property])}
        paths = list(dict.fromkeys(_PATHS[name] for name in released))
        self._animator._fade_node(self.index, paths, fade, is_whole=property is None)
        for name, floats in released.items():
            instance.driven.array[floats] = np.nan
            self._changed_at[name if name != "euler" else "rotation"] = instance.row.times_posed
            if _PATHS[name] == "rotation":
                instance.driven.array[self._angles_at : self._angles_at + 3] = np.nan

    def __repr__(self) -> str:
        return f"NodeHandle({self.name or self.index!r})"


class MorphWeights(Sequence[float]):
    """A live view of one node's morph weights."""

    __slots__ = ("_node", "names")

    def __init__(self, node: NodeHandle) -> None:
        self._node = node
        self.names = node._model.nodes[node.index].morph_names

    def _index(self, key: int | str) -> int:
        if isinstance(key, str) and key and key in self.names:
            return self.names.index(key)
        if isinstance(key, str) or not -len(self.names) <= key < len(self.names):
            raise UnknownNameError(f'node "{self._node.name}": {no_such("morph target", key, self.names)}')
        return key % len(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __iter__(self) -> Iterator[float]:
        return iter(self._node._read("weights"))

    @overload
    def __getitem__(self, key: int | str) -> float: ...
    @overload
    def __getitem__(self, key: slice) -> list[float]: ...
    def __getitem__(self, key: int | str | slice) -> float | list[float]:
        return self._node._read("weights")[key if isinstance(key, slice) else self._index(key)]

    def __setitem__(self, key: int | str, value: float) -> None:
        self._node._write_element("weights", self._index(key), as_number(value, "a morph weight"))

    def __repr__(self) -> str:
        return repr(list(self))
