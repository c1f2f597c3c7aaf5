"""A model's data on the GPU."""

import math
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import moderngl
import numpy as np

from ...engine.data.material import Material
from ...engine.data.mesh import Mesh, vertex_key
from ...engine.errors import GambolError
from ..surface import texture_of
from .shaders import SURFACE_FRAGMENT, TABLE_WIDTH

_T = TypeVar("_T")
_SRGB8_ALPHA8 = 0x8C43


class GpuResources:
    """Makes each GL object when it is first wanted, and keeps it until `release`."""

    def __init__(self, context: moderngl.Context) -> None:
        self._context = context
        self._objects: dict[tuple[object, ...], Any] = {}
        self._owners: dict[Hashable, Mesh] = {}

    def release(self) -> None:
        for each in self._objects.values():
            each.release()
        self._objects.clear()
        self._owners.clear()

    def program(self, vertex: str, fragment: str = SURFACE_FRAGMENT) -> moderngl.Program:
        return self._once(lambda: self._context.program(vertex, fragment), "program", vertex, fragment)

    def screen(self, program: moderngl.Program) -> moderngl.VertexArray:
        """An array with no attributes, for a shader that makes its own vertices."""
        return self._once(lambda: self._context.vertex_array(program, []), "screen", program)

    def image(self, material: Material) -> moderngl.Texture:
        def upload() -> moderngl.Texture:
            image = texture_of(material, largest=self._largest)
            texture = self._context.texture(image.size, 4, image.tobytes(), internal_format=_SRGB8_ALPHA8)
            texture.build_mipmaps(max_level=4)  # deeper levels smear an atlas's swatches into each other
            return texture

        return self._once(upload, "image", material.image)

    def shape(self, mesh: Mesh, program: moderngl.Program) -> moderngl.Buffer:
        """All positions and then all normals: at rest, until the CPU path writes its own."""

        def upload() -> moderngl.Buffer:
            normals = np.zeros_like(mesh.positions) if mesh.normals is None else mesh.normals
            return self._context.buffer(np.concatenate([mesh.positions, normals]), dynamic=True)

        return self._once(upload, "shape", self._owner(mesh), program)

    def triangles(self, mesh: Mesh, program: moderngl.Program) -> moderngl.VertexArray:
        def upload_uvs_and_colors() -> moderngl.Buffer:
            columns = np.ones((len(mesh.positions), 6), np.float32)
            columns[:, :2] = 0 if mesh.uvs is None else mesh.uvs
            columns[:, 2:] = 1 if mesh.colors is None else mesh.colors
            return self._context.buffer(columns)

        def assemble() -> moderngl.VertexArray:
            indices = self._once(lambda: self._context.buffer(mesh.indices), "indices", mesh)
            content = [(self._once(upload_uvs_and_colors, "paint", mesh), "2f 4f", "uv", "color")]
            array = self._context.vertex_array(program, content, indices)
            for name, offset in (("position", 0), ("normal", mesh.positions.nbytes)):
                attribute: Any = program[name]
                array.bind(attribute.location, "f", self.shape(mesh, program), "3f", offset=offset, stride=12)
            return array

        return self._once(assemble, "triangles", mesh, program)

    def deformers(self, mesh: Mesh) -> moderngl.Texture:
        """The shader's `vertices` table. Unlike attributes, it holds any number of joints and morph targets."""

        def upload() -> moderngl.Texture:
            count = len(mesh.positions)
            sets = mesh.joints.shape[1] // 4
            table = np.zeros((count, sets + len(mesh.targets), 2, 4), np.float32)
            table[:, :sets, 0] = mesh.joints.reshape(count, -1, 4)
            table[:, :sets, 1] = mesh.weights.reshape(count, -1, 4)
            for place, target in enumerate(mesh.targets, sets):
                for column, offsets in enumerate(target._offsets[:2]):
                    if offsets is not None:
                        rows = slice(None) if offsets.vertices is None else offsets.vertices
                        table[rows, place, column, :3] = offsets.values
            return self.table(("deformers", self._owner(mesh)), [table.reshape(count, -1)])

        return self._once(upload, "deformers", self._owner(mesh))

    def table(self, key: tuple[object, ...], columns: list[np.ndarray]) -> moderngl.Texture:
        """Upload blocks of (records, floats) side by side, each record padded to whole texels, in one write."""
        count = len(columns[0])
        floats = sum(block.shape[1] for block in columns)
        texels = math.ceil(floats / 4)
        height = math.ceil(count * texels / TABLE_WIDTH)
        if height > self._largest:
            raise GambolError(f"{count:,} records of {floats:,} numbers do not fit in one texture of this GPU")
        data = np.empty(height * TABLE_WIDTH * 4, np.float32)
        np.concatenate(columns, axis=1, out=data[: count * texels * 4].reshape(count, -1)[:, :floats])
        texture = self._objects.get(key)
        if texture is None or texture.height < height:
            if texture is not None:
                texture.release()
            texture = self._objects[key] = self._context.texture((TABLE_WIDTH, height), 4, dtype="f4")
            texture.filter = moderngl.NEAREST, moderngl.NEAREST
        texture.write(data, viewport=(0, 0, TABLE_WIDTH, height))
        return texture

    @property
    def _largest(self) -> int:
        return self._context.info["GL_MAX_TEXTURE_SIZE"]

    def _owner(self, mesh: Mesh) -> Mesh:
        """The first mesh seen with the same vertices, whose buffers serve for this one too."""
        return self._owners.setdefault(vertex_key(mesh), mesh)

    def _once(self, make: Callable[[], _T], *key: object) -> _T:
        if key not in self._objects:
            self._objects[key] = make()
        return self._objects[key]
