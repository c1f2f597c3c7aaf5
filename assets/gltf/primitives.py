"""The triangles of one primitive, whichever nodes show it."""

from collections.abc import Hashable
from functools import cached_property

import numpy as np

from ...engine.arrays import Indices, frozen
from . import schema
from .accessors import Accessors
from .materials import Surface
from .vertices import Vertices, buffer_key

TRIANGLES = 4
STRIP = 5
FAN = 6


class Primitive:
    """Checked arrays, which every node that shows the primitive shares. `buffers` has the vertices read so far."""

    def __init__(
        self,
        accessors: Accessors,
        primitive: schema.Primitive,
        surface: Surface,
        place: str,
        buffers: dict[Hashable, Vertices],
    ) -> None:
        self._accessors = accessors
        self._document = accessors.document
        self._primitive = primitive
        self.place = place
        self.material = surface.material
        position = primitive.attributes["POSITION"]
        accessors.describe(position, f"{place}.attributes.POSITION", ["VEC3"])
        self.indices = self._triangles(len(accessors.floats(position)))
        key = buffer_key(primitive)
        if key not in buffers:
            buffers[key] = Vertices(accessors, primitive, place)
        self.vertices = buffers[key]
        self.uvs = self.vertices.uvs(surface)

    @cached_property
    def mirrored_indices(self) -> Indices:
        return frozen(self.indices.reshape(-1, 3)[:, [0, 2, 1]].ravel())

    def _triangles(self, vertices: int) -> Indices:
        primitive = self._primitive
        place = f"{self.place}.indices"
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
