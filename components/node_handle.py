"""Driving one node of a character, on top of its clip."""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import numpy as np
from pyglm import glm

from ..engine.errors import ArgumentError, UnknownNameError, no_such
from ..engine.math.geometry import Quat, to_euler
from ..engine.native.structs import Float32, Span
from ..engine.pose.skeleton import skeleton_of
from ..engine.posing import PREVIEW, pose_now
from .animator_layer import HasGraph
from .arguments import LARGEST_FLOAT32, as_number, as_rotation, as_scale, as_vector
from .live_vector import live_vector

_PATHS = {
    "position": "translation",
    "rotation": "rotation",
    "euler": "rotation",
    "scale": "scale",
    "weights": "weights",
}


class NodeHandle:
    """A node's values relative to its parent. One that is set replaces the clip's until it is released."""

    __slots__ = ("__weakref__", "_animator", "_model", "index")

    def __init__(self, animator: HasGraph, index: int) -> None:
        self._animator = animator
        self._model = animator._instance.graph.model
        self.index = index

    @property
    def name(self) -> str:
        """The node's name in the file."""
        return self._model.nodes[self.index].name

    def _floats(self, name: str) -> slice:
        if name not in _PATHS:
            raise UnknownNameError(no_such("node property", name, _PATHS))
        if self._animator._instance.graph.model is not self._model:
            raise ArgumentError(f'the animator of node "{self.name}" has another model now; ask it for the node again')
        at, stride, count = skeleton_of(self._model).locate(self.index, _PATHS[name])
        return slice(at, at + stride * (count - 1) + 1, stride)

    def _driven(self, name: str) -> tuple[Span[Float32], int]:
        """The floats that replace a property where they are not NaN, and the stride between them."""
        floats = self._floats(name)
        return self._animator._instance.driven_pose().part(floats.start, floats.stop - floats.start), floats.step

    def _read(self, name: str) -> list[float]:
        floats = self._floats(name)
        instance = self._animator._instance
        pose_now(instance.row, instance.graph.workspace, PREVIEW)
        return instance.graph.workspace.tasks.buffers.array[floats].tolist()

    def _write(self, name: str, values: Sequence[float], element: int | slice = slice(None)) -> None:
        floats, stride = self._driven(name)
        floats.array[::stride][element] = np.clip(values, -LARGEST_FLOAT32, LARGEST_FLOAT32)

    @property
    def position(self) -> glm.vec3:
        """Relative to the parent node."""
        return live_vector(self._read("position"), self, "position")

    @position.setter
    def position(self, value: Any) -> None:
        self._write("position", as_vector(value, "position"))

    @property
    def rotation(self) -> glm.quat:
        """Set it with a `glm.quat` or three Euler degrees."""
        x, y, z, w = self._read("rotation")
        return glm.quat(w, x, y, z)

    @rotation.setter
    def rotation(self, value: Any) -> None:
        self._write("rotation", as_rotation(value, "rotation"))

    @property
    def euler(self) -> glm.vec3:
        """The rotation in degrees."""
        return live_vector(to_euler(Quat(*self._read("rotation"))), self, "euler")

    @euler.setter
    def euler(self, value: Any) -> None:
        self.rotation = as_vector(value, "euler")

    @property
    def scale(self) -> glm.vec3:
        """Set it with three numbers, or one for all three."""
        return live_vector(self._read("scale"), self, "scale")

    @scale.setter
    def scale(self, value: Any) -> None:
        self._write("scale", as_scale(value, "scale"))

    @property
    def weights(self) -> "MorphWeights":
        """The morph weights, by number or by name: `face.weights["Smile"] = 1`."""
        return MorphWeights(self)

    @weights.setter
    def weights(self, values: Sequence[float]) -> None:
        if len(values) != len(self.weights):
            raise ArgumentError(f'node "{self.name}" has {len(self.weights)} morph weights, not {len(values)}')
        self._write("weights", [as_number(value, "a morph weight") for value in values])

    def release(self, property: str | None = None) -> None:
        """Give one property, or all, back to the clip."""
        for name in _PATHS if property is None else [property]:
            self._animator._instance.driven.array[self._floats(name)] = np.nan

    def __repr__(self) -> str:
        return f"NodeHandle({self.name or self.index!r})"


class MorphWeights(Sequence[float]):
    """A live view of one node's morph weights."""

    def __init__(self, node: NodeHandle) -> None:
        self._node = node
        self.names = node._model.nodes[node.index].morph_names

    def _index(self, key: int | str) -> int:
        if isinstance(key, str) and key and key in self.names:
            return self.names.index(key)
        if isinstance(key, str) or not -len(self) <= key < len(self):
            raise UnknownNameError(f'node "{self._node.name}": {no_such("morph target", key, self.names)}')
        return key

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
        self._node._write("weights", as_number(value, "a morph weight"), self._index(key))  # pyright: ignore[reportArgumentType]

    def __repr__(self) -> str:
        return repr(list(self))
