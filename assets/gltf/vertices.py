"""The vertex attributes and morph targets of a primitive, which others may share."""

from collections.abc import Collection, Hashable
from functools import cached_property
from itertools import count, takewhile

import numpy as np

from ...engine.arrays import Floats, Indices, frozen
from ...engine.data.mesh import MorphTarget, Offsets
from . import schema
from .accessors import FLOAT, Accessors, normalized
from .materials import Surface

_BYTES_PER_UV = 8
_WEIGHT_SUM_TOLERANCE = 0.01  # what rounding four weights to bytes leaves


class Vertices:
    """Checked arrays, which all primitives with the same `buffer_key` share, and all nodes that show those."""

    def __init__(self, accessors: Accessors, primitive: schema.Primitive, place: str) -> None:
        self._accessors = accessors
        self._document = accessors.document
        self._primitive = primitive
        self._uvs: dict[Hashable, Floats | None] = {}
        self.place = place
        self.positions = accessors.finite(primitive.attributes["POSITION"], f"{place}.attributes.POSITION")
        self.normals = self._directions("NORMAL", ["VEC3"], (0, 1, 0))
        tangents = self._directions("TANGENT", ["VEC4", "VEC3"], (1, 0, 0))
        self.tangents = None if tangents is None else _four_wide(tangents)
        self.colors = self._colors()
        self.targets = tuple(self._target(index, target) for index, target in enumerate(primitive.targets))
        self.sets = influence_sets(primitive)

    @cached_property
    def rigid_weights(self) -> Floats:
        return frozen(np.tile(np.array([1, 0, 0, 0], np.float32), (len(self.positions), 1)))

    @cached_property
    def influences(self) -> tuple[Indices, Floats]:
        """Indices into a skin's joints, 0 wherever the weight is, and weights that sum to 1."""
        joints = np.hstack([self._joints(f"JOINTS_{number}") for number in range(self.sets)])
        weights = np.hstack([self._weights(f"WEIGHTS_{number}") for number in range(self.sets)]).astype(np.float64)
        if (weights < 0).any():
            self._document.repair(self.place, "has negative joint weights; set to 0")
            weights = np.maximum(weights, 0)
        unweighted = ~weights.any(axis=1)
        if unweighted.any():
            self._document.repair(self.place, "has vertices with no joint weight; each follows its first joint")
            weights[unweighted, 0] = 1
        sums = weights.sum(axis=1, keepdims=True)
        if (np.abs(sums - 1) > _WEIGHT_SUM_TOLERANCE).any():
            self._document.repair(self.place, "has joint weights that do not sum to 1; renormalised")
        joints[weights == 0] = 0
        return frozen(joints), frozen((weights / sums).astype(np.float32))

    @cached_property
    def unweighted(self) -> np.ndarray:
        """Which vertices the file gives no weight, so that their joints mean nothing."""
        return ~np.any([(self._weights(f"WEIGHTS_{number}") > 0).any(axis=1) for number in range(self.sets)], axis=0)

    def uvs(self, surface: Surface) -> Floats | None:
        """Those of a material's base-colour texture."""
        transform = surface.uv_transform
        key = surface.uv_set, transform and (transform.offset, transform.rotation, transform.scale)
        if key not in self._uvs:
            if self._uvs:  # the first are counted with the other attributes
                self._document.claim(len(self.positions) * _BYTES_PER_UV, self.place)
            self._uvs[key] = self._read_uvs(surface)
        return self._uvs[key]

    def _check_length(self, length: int, place: str) -> None:
        if length != len(self.positions):
            raise self._document.error(place, f"has {length:,} elements for {len(self.positions):,} vertices")

    def _read(self, index: int, place: str, types: Collection[str], *, raw: bool = False) -> np.ndarray:
        self._accessors.describe(index, place, types)
        array = self._accessors.raw(index) if raw else self._accessors.floats(index)
        self._check_length(len(array), place)
        return array

    def _without_nan(self, array: Floats, place: str) -> Floats:
        """Exporters leave NaN in the shading of degenerate triangles, and in the weights of a vertex with no joint."""
        if np.isfinite(array).all():
            return array
        self._document.repair(place, "holds numbers that are not finite; set to 0")
        return frozen(np.nan_to_num(array, nan=0, posinf=0, neginf=0))

    def _attribute(self, name: str, types: Collection[str]) -> Floats | None:
        if name not in self._primitive.attributes:
            return None
        place = f"{self.place}.attributes.{name}"
        return self._without_nan(self._read(self._primitive.attributes[name], place, types), place)

    def _directions(self, name: str, types: Collection[str], stand_in: tuple[int, int, int]) -> Floats | None:
        array = self._attribute(name, types)
        if array is None:
            return None
        empty = np.einsum("ij,ij->i", array[:, :3], array[:, :3]) < 1e-20
        if empty.any():
            self._document.repair(f"{self.place}.attributes.{name}", "has vectors of no length; given a direction")
            array = array.copy()
            array[empty, :3] = stand_in
        return frozen(array)

    def _read_uvs(self, surface: Surface) -> Floats | None:
        name = f"TEXCOORD_{surface.uv_set}"
        uvs = self._attribute(name if name in self._primitive.attributes else "TEXCOORD_0", ["VEC2"])
        transform = surface.uv_transform
        if uvs is None or transform is None:
            return uvs
        cosine, sine = np.cos(transform.rotation), np.sin(transform.rotation)
        moved = (uvs * transform.scale) @ np.array([[cosine, -sine], [sine, cosine]]) + transform.offset
        return frozen(np.nan_to_num(moved.astype(np.float32), nan=0, posinf=0, neginf=0))

    def _colors(self) -> Floats | None:
        colors = self._attribute("COLOR_0", ["VEC3", "VEC4"])
        if colors is None:
            return None
        index = self._primitive.attributes["COLOR_0"]
        accessor = self._document.gltf.accessors[index]
        raw = self._accessors.raw(index)
        if accessor.component_type != FLOAT and not accessor.normalized and raw.dtype.kind != "f":
            self._document.repair(f"{self.place}.attributes.COLOR_0", "is not marked as normalized; read as if it were")
            colors = normalized(raw)
        return _four_wide(colors)

    def _target(self, index: int, target: dict[str, int]) -> MorphTarget:
        place = f"{self.place}.targets[{index}]"
        positions = self._offsets(target, "POSITION", place, ["VEC3"])
        normals = None if self.normals is None else self._offsets(target, "NORMAL", place, ["VEC3"])
        tangents = None if self.tangents is None else self._offsets(target, "TANGENT", place, ["VEC3", "VEC4"])
        return MorphTarget(len(self.positions), (positions, normals, tangents))

    def _offsets(self, target: dict[str, int], name: str, place: str, types: Collection[str]) -> Offsets | None:
        if name not in target:
            return None
        index = target[name]
        place = f"{place}.{name}"
        if self._accessors.stays_sparse(index):
            self._check_length(self._accessors.describe(index, place, types).count, place)
            vertices, values = self._accessors.sparse_floats(index)
        else:
            vertices = None
            values = self._read(index, place, types)
        if name == "POSITION":
            self._accessors.check_finite(values, index, place, vertices)
        else:
            values = self._without_nan(values, place)
        return Offsets(frozen(np.ascontiguousarray(values[:, :3])), vertices)

    def _joints(self, name: str) -> Indices:
        place = f"{self.place}.attributes.{name}"
        joints = self._read(self._primitive.attributes[name], place, ["VEC4"], raw=True)
        if joints.dtype.kind == "u":
            return joints.astype(np.uint32)
        self._document.repair(place, "is not of an unsigned integer type; converted")
        return np.where((joints >= 0) & (joints < 2.0**31), joints, np.float64(2**31)).astype(np.uint32)

    def _weights(self, name: str) -> Floats:
        place = f"{self.place}.attributes.{name}"
        return self._without_nan(self._read(self._primitive.attributes[name], place, ["VEC4"]), place)


def buffer_key(primitive: schema.Primitive) -> Hashable:
    """Equal for primitives that take all their vertex data from the same accessors."""
    return tuple(frozenset(part.items()) for part in (primitive.attributes, *primitive.targets))


def influence_sets(primitive: schema.Primitive) -> int:
    """How many pairs of JOINTS_n and WEIGHTS_n it has."""
    names = primitive.attributes
    return sum(1 for _ in takewhile(lambda n: f"JOINTS_{n}" in names and f"WEIGHTS_{n}" in names, count()))


def _four_wide(array: Floats) -> Floats:
    return frozen(array if array.shape[1] == 4 else np.pad(array, ((0, 0), (0, 1)), constant_values=1))
