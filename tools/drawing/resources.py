"""Models' data on the GPU, through a `Device`."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from ...engine.arrays import Floats, Indices
from ...engine.data.material import Material
from ...engine.data.mesh import Mesh, vertex_key
from ..surface import texture_of
from . import glsl
from .device import Device, Handle
from .geometry import Shared, split_triangles
from .tables import TABLE_WIDTH, deformers_of, pack
from .uniforms import TextureState, Uniform


class Program:
    """A shader program that skips uniforms which have not changed."""

    def __init__(self, device: Device, item: Any) -> None:
        self.item = item
        self._device = device
        self._values: dict[str, Uniform] = {}

    def set(self, **uniforms: Uniform) -> None:
        for name, value in uniforms.items():
            if self._values.get(name) != value:
                self._device.set_uniform(self.item, name, value)
                self._values[name] = value


class Piece(NamedTuple):
    """As much of a mesh as one call can draw."""

    triangles: Any
    deformers: Any  # the shader's `vertices` table


class GpuResources(Shared):
    """Uploads each thing when it is first wanted, and keeps it until `release`."""

    def __init__(self, device: Device) -> None:
        super().__init__()
        self._device = device
        self._handles: list[Handle] = []
        self._tables: dict[Hashable, tuple[Handle, int]] = {}  # with their heights

    def release(self) -> None:
        for handle in [*self._handles, *(handle for handle, _ in self._tables.values())]:
            handle.free()
        self._handles.clear()
        self._tables.clear()
        self.clear()

    def keep(self, handle: Handle) -> Any:
        """Free it with the rest."""
        self._handles.append(handle)
        return handle.item

    def program(self, *vertex_parts: str) -> Program:
        def link() -> Program:
            defines = {} if self._device.has_srgb_textures else {"DECODE_SRGB": 1}
            handle = self._device.new_program(glsl.source(*vertex_parts), glsl.source(glsl.FRAGMENT, **defines))
            return Program(self._device, self.keep(handle))

        return self.once(link, "program", vertex_parts)

    def image(self, material: Material) -> Any:
        def upload() -> Any:
            pixels = np.asarray(texture_of(material, largest=self._device.largest_texture))
            return self.keep(self._device.new_image(pixels, TextureState.of(material)))

        return self.once(upload, "image", material.image, material.sampler)

    def pieces(self, mesh: Mesh, program: Program) -> list[Piece]:
        return self.once(lambda: self._upload(mesh, program), "pieces", mesh)

    def buffer(self, values: Floats) -> tuple[Any, int]:
        """With its floats a vertex."""
        return self.converted(values, self._new_buffer), values.shape[1]

    def table(self, key: Hashable, columns: list[np.ndarray]) -> Any:
        """Write records to the texture of this key, which grows as needed."""
        texels = pack(columns, largest=self._device.largest_texture)
        handle, height = self._tables.get(key, (None, 0))
        if handle is None or height < len(texels):
            if handle is not None:
                handle.free()
            handle = self._device.new_table(TABLE_WIDTH, len(texels))
            self._tables[key] = handle, len(texels)
        self._device.write_table(handle.item, texels)
        return handle.item

    def _new_buffer(self, values: Floats) -> Any:
        return self.keep(self._device.new_buffer(values))

    def _upload(self, mesh: Mesh, program: Program) -> list[Piece]:
        def triangles(attributes: list[Floats], indices: Indices) -> Any:
            return self.keep(self._device.new_triangles(program.item, list(map(self.buffer, attributes)), indices))

        attributes = self.attributes(mesh)
        if len(mesh.positions) <= self._device.most_vertices:
            key = vertex_key(mesh)
            deformers = self.once(lambda: self.table(key, [deformers_of(mesh)]), "deformers", key)
            return [Piece(triangles(attributes, mesh.indices), deformers)]
        records = deformers_of(mesh)
        return [
            Piece(triangles([each[used] for each in attributes], indices), self.table((mesh, number), [records[used]]))
            for number, (used, indices) in enumerate(split_triangles(mesh.indices, self._device.most_vertices))
        ]
