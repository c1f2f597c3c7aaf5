"""The vertices and triangles of one primitive, whichever nodes show it."""

from collections.abc import Collection
from functools import cached_property
from itertools import count, takewhile

import numpy as np

from ...engine.arrays import Floats, Indices, frozen
from ...engine.data.mesh import MorphTarget
from . import schema
from .accessors import FLOAT, Accessors, normalized
from .materials import Surface

TRIANGLES = 4
STRIP = 5
FAN = 6
_WEIGHT_SUM_TOLERANCE = 0.01  # what rounding four weights to bytes leaves


class Primitive:
    """Checked arrays, which every node that shows the primitive shares."""

    def __init__(self, accessors: Accessors, primitive: schema.Primitive, surface: Surface, place: str) -> None:
        self._accessors = accessors
        self._document = accessors.document
        self._primitive = primitive
        self.place = place
        self.material = surface.material
        position = primitive.attributes["POSITION"]
        where = f"{place}.attributes.POSITION"
        accessors.describe(position, where, ["VEC3"])
        self.positions = accessors.finite(position, where)
        self.indices = self._triangles()
        self.normals = self._directions("NORMAL", ["VEC3"], (0, 1, 0))
        tangents = self._directions("TANGENT", ["VEC4", "VEC3"], (1, 0, 0))
        self.tangents = None if tangents is None else _four_wide(tangents)
        self.uvs = self._uvs(surface)
        self.colors = self._colors()
        self.targets = tuple(self._target(index, target) for index, target in enumerate(primitive.targets))
        self.sets = influence_sets(primitive)

    @cached_property
    def mirrored_indices(self) -> Indices:
        return frozen(self.indices.reshape(-1, 3)[:, [0, 2, 1]].ravel())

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

    def _read(self, index: int, place: str, types: Collection[str], *, raw: bool = False) -> np.ndarray:
        self._accessors.describe(index, place, types)
        array = self._accessors.raw(index) if raw else self._accessors.floats(index)
        if len(array) != len(self.positions):
            raise self._document.error(place, f"has {len(array):,} elements for {len(self.positions):,} vertices")
        return array

    def _shading(self, attributes: dict[str, int], name: str, place: str, types: Collection[str]) -> Floats | None:
        """An attribute in which exporters leave NaN for degenerate triangles."""
        if name not in attributes:
            return None
        array = self._read(attributes[name], f"{place}.{name}", types)
        if np.isfinite(array).all():
            return array
        self._document.repair(f"{place}.{name}", "holds numbers that are not finite; set to 0")
        return frozen(np.nan_to_num(array, nan=0, posinf=0, neginf=0))

    def _attribute(self, name: str, types: Collection[str]) -> Floats | None:
        return self._shading(self._primitive.attributes, name, f"{self.place}.attributes", types)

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

    def _uvs(self, surface: Surface) -> Floats | None:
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
        positions = None
        if "POSITION" in target:
            self._read(target["POSITION"], f"{place}.POSITION", ["VEC3"])
            positions = self._accessors.finite(target["POSITION"], f"{place}.POSITION")
        normals = None if self.normals is None else self._shading(target, "NORMAL", place, ["VEC3"])
        tangents = None if self.tangents is None else self._shading(target, "TANGENT", place, ["VEC3", "VEC4"])
        return MorphTarget(positions, normals, None if tangents is None else frozen(tangents[:, :3].copy()))

    def _joints(self, name: str) -> Indices:
        place = f"{self.place}.attributes.{name}"
        joints = self._read(self._primitive.attributes[name], place, ["VEC4"], raw=True)
        if joints.dtype.kind == "u":
            return joints.astype(np.uint32)
        self._document.repair(place, "is not of an unsigned integer type; converted")
        return np.where((joints >= 0) & (joints < 2.0**31), joints, np.float64(2**31)).astype(np.uint32)

    def _weights(self, name: str) -> Floats:
        index = self._primitive.attributes[name]
        place = f"{self.place}.attributes.{name}"
        self._read(index, place, ["VEC4"])
        return self._accessors.finite(index, place)

    def _triangles(self) -> Indices:
        primitive = self._primitive
        place = f"{self.place}.indices"
        vertices = len(self.positions)
        if primitive.indices is None:
            order = np.arange(vertices, dtype=np.uint32)
        else:
            self._accessors.describe(primitive.indices, place, ["SCALAR"])
            order = self._accessors.raw(primitive.indices).ravel()
            if order.dtype.kind == "f":
                raise self._document.error(place, f"accessor {primitive.indices} holds floats, not integers")
            for index in (order.min(), order.max()) if len(order) else ():
                if not 0 <= index < vertices:
                    raise self._document.error(place, f"vertex {index} is out of range: there are {vertices}")
        if primitive.mode == TRIANGLES and len(order) % 3:
            self._document.repair(self.place, "ends in part of a triangle; left out")
        is_draco = primitive.extensions and primitive.extensions.draco and primitive.mode == STRIP
        return frozen(_triangle_list(order.astype(np.uint32), TRIANGLES if is_draco else primitive.mode))


def influence_sets(primitive: schema.Primitive) -> int:
    """How many pairs of JOINTS_n and WEIGHTS_n it has."""
    names = primitive.attributes
    return sum(1 for _ in takewhile(lambda n: f"JOINTS_{n}" in names and f"WEIGHTS_{n}" in names, count()))


def _triangle_list(order: Indices, mode: int) -> Indices:
    if mode == TRIANGLES:
        return order[: len(order) // 3 * 3]
    if mode not in (STRIP, FAN) or len(order) < 3:
        return order[:0]
    if mode == FAN:
        return np.column_stack([order[1:-1], order[2:], np.full_like(order[2:], order[0])]).ravel()
    triangles = np.column_stack([order[:-2], order[1:-1], order[2:]])
    triangles[1::2] = triangles[1::2, [0, 2, 1]]
    return triangles.ravel()


def _four_wide(array: Floats) -> Floats:
    return frozen(array if array.shape[1] == 4 else np.pad(array, ((0, 0), (0, 1)), constant_values=1))
