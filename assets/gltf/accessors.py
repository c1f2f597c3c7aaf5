"""Accessors as numpy arrays: strided, sparse, normalised and compressed."""

from collections.abc import Collection

import numpy as np

from ...engine.arrays import Floats, Indices, frozen
from ..glb import COMPONENT_TYPES
from . import schema
from .draco import DracoMesh
from .storage import Storage

WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT2": 4, "MAT3": 9, "MAT4": 16}
FLOAT = 5126
_DRACO_BYTES_PER_ELEMENT = 32  # that the decoder needs for its own tables


class Accessors:
    """Checks the extent of every accessor at once, and unpacks each when it is first needed."""

    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.document = document = storage.document
        self._accessors = document.gltf.accessors
        self._floats: dict[int, Floats] = {}
        self._draco_meshes: dict[int, DracoMesh] = {}
        self._in_draco = _draco_sources(document.gltf)
        self._draco_counts: dict[int, int] = {}  # the most elements that each compressed view should hold
        for index, (view, _, place) in self._in_draco.items():
            count = self.describe(index, place).count
            self._draco_counts[view] = max(count, self._draco_counts.get(view, 0))
            document.claim(count * _DRACO_BYTES_PER_ELEMENT, place)
        self._stored = [self._locate(index, accessor) for index, accessor in enumerate(self._accessors)]
        self.sizes = [accessor.count * WIDTHS[accessor.type] * 4 for accessor in self._accessors]
        self._sparse_morphs = _sparse_morphs(document.gltf) - self._in_draco.keys()
        # These count in full only if something unpacks them.
        self._unclaimed = {index for index in self._sparse_morphs if self._accessors[index].sparse}
        sizes = [0 if index in self._unclaimed else size for index, size in enumerate(self.sizes)]
        if sizes:
            document.claim(sum(sizes), f"accessors[{sizes.index(max(sizes))}]")

    def describe(self, index: int, place: str, types: Collection[str] = WIDTHS) -> schema.Accessor:
        """The accessor that `place` points at, which must be of one of `types`."""
        accessor = self.document.item(self._accessors, index, "accessor", place)
        if accessor.type not in types:
            raise self.document.error(place, f"accessor {index} is {accessor.type}, not {' or '.join(types)}")
        return accessor

    def raw(self, index: int) -> np.ndarray:
        """(count, width) in the file's own component type."""
        accessor = self._accessors[index]
        array = self._stored[index]
        if array is None:
            array = self._unstored(index, accessor)
        if accessor.sparse is not None:
            rows, values = self._sparse(index, len(array))
            array = array.copy()
            array[rows] = values
        return array

    def floats(self, index: int) -> Floats:
        """(count, width), contiguous and read-only, but not yet known to be finite."""
        array = self._floats.get(index)
        if array is None:
            array = self._floats[index] = _as_floats(self.raw(index), self._accessors[index])
        return array

    def finite(self, index: int, place: str) -> Floats:
        array = self.floats(index)
        self.check_finite(array, index, place)
        return array

    def check_finite(self, array: Floats, index: int, place: str, elements: Indices | None = None) -> None:
        """Of a whole accessor, or of some of its elements."""
        if not np.isfinite(array).all():
            row = int(np.isfinite(array).all(axis=1).argmin())
            element = row if elements is None else elements[row]
            raise self.document.error(place, f"element {element} of accessor {index} is not finite")

    def stays_sparse(self, index: int) -> bool:
        """Whether an accessor is a morph target's, and zero wherever `sparse_floats` lists no element."""
        return index in self._sparse_morphs

    def sparse_floats(self, index: int) -> tuple[Indices, Floats]:
        """The elements that an accessor lists, increasing, and their values. Of two for one element, the later wins."""
        rows, values = self._sparse(index, self._accessors[index].count)
        elements, from_end = np.unique(rows[::-1], return_index=True)
        return frozen(elements.astype(np.uint32)), _as_floats(values[::-1][from_end], self._accessors[index])

    def _locate(self, index: int, accessor: schema.Accessor) -> np.ndarray | None:
        if accessor.buffer_view is None:
            return None
        shape = accessor.count, WIDTHS[accessor.type]
        dtype = COMPONENT_TYPES[accessor.component_type]
        return self._array(accessor.buffer_view, accessor.byte_offset, shape, dtype, f"accessors[{index}]")

    def _array(self, view: int, offset: int, shape: tuple[int, int], dtype: np.dtype, place: str) -> np.ndarray:
        data = self.storage.view(view, place)
        count = shape[0]
        size = shape[1] * dtype.itemsize
        if count == 0:
            return np.zeros(shape, dtype)
        stride = self.document.gltf.buffer_views[view].byte_stride or size
        if stride < size:
            raise self.document.error(place, f"its elements of {size} bytes overlap at a byteStride of {stride}")
        end = offset + stride * (count - 1) + size
        if end > len(data):
            raise self.document.error(
                place, f"its count of {count:,} needs {end:,} bytes, but buffer view {view} has {len(data):,}"
            )
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))

    def _unstored(self, index: int, accessor: schema.Accessor) -> np.ndarray:
        width = WIDTHS[accessor.type]
        dtype = COMPONENT_TYPES[accessor.component_type]
        if index in self._unclaimed:
            self._unclaimed.remove(index)
            self.document.claim(self.sizes[index], f"accessors[{index}]")
        if index not in self._in_draco:
            return np.zeros((accessor.count, width), dtype)
        view, unique_id, place = self._in_draco[index]
        if view not in self._draco_meshes:
            where = f"{self.document.name}: {place}: {schema.DRACO}"
            self._draco_meshes[view] = DracoMesh(self.storage.view(view, place), self._draco_counts[view], where)
        mesh = self._draco_meshes[view]
        return mesh.indices() if unique_id is None else mesh.attribute(unique_id, width)

    def _sparse(self, index: int, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Which of an accessor's `count` elements are replaced, and by what."""
        accessor = self._accessors[index]
        sparse = accessor.sparse
        width = WIDTHS[accessor.type]
        dtype = COMPONENT_TYPES[accessor.component_type]
        if sparse is None:
            return np.zeros(0, np.uint32), np.zeros((0, width), dtype)
        place = f"accessors[{index}].sparse"
        if sparse.count > count:
            raise self.document.error(place, f"its count of {sparse.count:,} exceeds the accessor's {count:,}")
        at = sparse.indices
        new = sparse.values
        row_type = COMPONENT_TYPES[at.component_type]
        rows = self._array(at.buffer_view, at.byte_offset, (sparse.count, 1), row_type, f"{place}.indices")[:, 0]
        values = self._array(new.buffer_view, new.byte_offset, (sparse.count, width), dtype, f"{place}.values")
        if sparse.count and rows.max() >= count:
            raise self.document.error(place, f"index {rows.max()} is out of range: there are {count} elements")
        return rows, values


def _as_floats(array: np.ndarray, accessor: schema.Accessor) -> Floats:
    if array.dtype.kind != "f" and accessor.normalized:
        array = normalized(array)
    if array.dtype != np.float32 or not (array.flags.c_contiguous and array.flags.aligned):
        array = np.array(array, np.float32, order="C")
    return frozen(array)


def normalized(integers: np.ndarray) -> Floats:
    """Integers as the fractions of their type's range that glTF means by them."""
    return np.maximum(integers.astype(np.float32) / np.float32(np.iinfo(integers.dtype).max), np.float32(-1))


def _sparse_morphs(gltf: schema.Gltf) -> set[int]:
    """The accessors of morph targets that have no buffer view."""
    targets = (target for mesh in gltf.meshes for primitive in mesh.primitives for target in primitive.targets)
    unstored = {index for index, accessor in enumerate(gltf.accessors) if accessor.buffer_view is None}
    return unstored.intersection(index for target in targets for index in target.values())


def _draco_sources(gltf: schema.Gltf) -> dict[int, tuple[int, int | None, str]]:
    """For each accessor that Draco fills: the buffer view, the attribute (None for indices) and the primitive."""
    sources: dict[int, tuple[int, int | None, str]] = {}
    for mesh_index, mesh in enumerate(gltf.meshes):
        for index, primitive in enumerate(mesh.primitives):
            if draco := primitive.extensions and primitive.extensions.draco:
                place = f"meshes[{mesh_index}].primitives[{index}]"
                if primitive.indices is not None:
                    sources[primitive.indices] = draco.buffer_view, None, place
                for name in draco.attributes.keys() & primitive.attributes.keys():
                    sources[primitive.attributes[name]] = draco.buffer_view, draco.attributes[name], place
    return sources
