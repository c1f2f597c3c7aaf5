"""OpenGL through moderngl."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import moderngl
from pyglm import glm

from ...engine.arrays import Floats, Indices
from ...engine.data.material import Pixels, Wrap
from ..drawing.device import Device, Handle
from ..drawing.glsl import ATTRIBUTES
from ..drawing.requirements import require_opengl
from ..drawing.uniforms import TextureState, Uniform

_SRGB8_ALPHA8 = 0x8C43


class ModernGlDevice(Device):
    def __init__(self, context: moderngl.Context) -> None:
        require_opengl((context.version_code // 100, context.version_code // 10 % 10))
        self._context = context
        self.largest_texture = context.info["GL_MAX_TEXTURE_SIZE"]

    @contextmanager
    def drawing(self, program: moderngl.Program) -> Iterator[None]:
        self._context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        self._context.blend_func = (  # pyright: ignore[reportAttributeAccessIssue]
            moderngl.SRC_ALPHA,
            moderngl.ONE_MINUS_SRC_ALPHA,
            moderngl.ONE,
            moderngl.ONE_MINUS_SRC_ALPHA,
        )
        yield

    def new_program(self, vertex: str, fragment: str) -> Handle:
        return handle_of(self._context.program(vertex, fragment))

    def set_uniform(self, program: Any, name: str, value: Uniform) -> None:
        if isinstance(value, glm.mat4):
            program[name].write(value.to_bytes())
        else:
            program[name].value = value

    def new_image(self, pixels: Pixels, state: TextureState) -> Handle:
        height, width, _ = pixels.shape
        texture = self._context.texture((width, height), 4, pixels, internal_format=_SRGB8_ALPHA8)
        texture.build_mipmaps()
        texture.filter = state.min_filter, state.mag_filter
        texture.repeat_x = state.wrap_s == Wrap.REPEAT
        texture.repeat_y = state.wrap_t == Wrap.REPEAT
        return handle_of(texture)

    def new_table(self, width: int, height: int) -> Handle:
        texture = self._context.texture((width, height), 4, dtype="f4")
        texture.filter = moderngl.NEAREST, moderngl.NEAREST
        return handle_of(texture)

    def write_table(self, table: moderngl.Texture, texels: Floats) -> None:
        table.write(texels, viewport=(0, 0, table.width, len(texels)))

    def bind_texture(self, texture: moderngl.Texture, unit: int) -> None:
        texture.use(unit)

    def new_buffer(self, values: Floats) -> Handle:
        return handle_of(self._context.buffer(values))

    def new_triangles(self, program: moderngl.Program, buffers: list[tuple[Any, int]], indices: Indices) -> Handle:
        content = [(buffer, f"{width}f", name) for (buffer, width), name in zip(buffers, ATTRIBUTES, strict=True)]
        index_buffer = self._context.buffer(indices)
        array = self._context.vertex_array(program, content, index_buffer)
        return Handle(array, lambda: (array.release(), index_buffer.release()))

    def draw_triangles(self, triangles: moderngl.VertexArray, instances: int) -> None:
        triangles.render(instances=instances)


def handle_of(item: Any) -> Handle:
    return Handle(item, item.release)
