"""Gambol's characters in pyglet 2.1. It needs OpenGL 3.3."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
from pyglm import glm

from ... import Runtime
from ...engine.arrays import Floats, Indices
from ...engine.data.material import Filter, Pixels, Wrap
from ...engine.data.model import Model
from ...engine.errors import ArgumentError
from ..drawing.device import Device, Handle
from ..drawing.instanced import InstancedRenderer
from ..drawing.requirements import importing, require_opengl
from ..drawing.uniforms import DEFAULT_LIGHT, Direction, TextureState, Uniform

with importing("pyglet", for_module=__name__):
    import pyglet  # noqa: F401

__all__ = ["Renderer"]

_UNFILTERED = TextureState(Filter.NEAREST, Filter.NEAREST, Wrap.REPEAT, Wrap.REPEAT)


class Renderer(InstancedRenderer):
    """Draws into a pyglet window, which needs a depth buffer, and leaves OpenGL's switches as it found them.

    `light` points toward the sun. With a `ground` height, every character casts a flat shadow on that plane.
    """

    def __init__(self, window: Any, *, light: Direction = DEFAULT_LIGHT, ground: float | None = None) -> None:
        """Nothing is uploaded until the first draw."""
        if not hasattr(window, "switch_to"):
            raise ArgumentError(f"a pyglet Renderer takes the window that it draws into, not {window!r:.80}")
        window.switch_to()
        super().__init__(_PygletDevice(), light, ground)
        self._window = window

    def draw(
        self, runtime: Runtime, view_projection: glm.mat4 | Sequence[float] | None = None, *, model: Model | None = None
    ) -> None:
        """Draw every enabled character, or those of one model, in `on_draw`.

        The matrix is pyglet's or PyGLM's, and by default the window's `projection @ view`.
        """
        matrix: Any = self._window.projection @ self._window.view if view_projection is None else view_projection
        self._draw_characters(runtime, glm.mat4(*matrix), model)


class _PygletDevice(Device):
    def __init__(self) -> None:
        from pyglet import gl  # only now, since this import opens a hidden window

        self._gl: Any = gl
        require_opengl(self._gl.gl_info.get_version())
        self.largest_texture = self._integer(gl.GL_MAX_TEXTURE_SIZE)

    @contextmanager
    def drawing(self, program: Any) -> Iterator[None]:
        gl = self._gl
        wanted = {gl.GL_DEPTH_TEST: True, gl.GL_BLEND: True, gl.GL_CULL_FACE: False}
        switches = {switch: gl.glIsEnabled(switch) for switch in wanted}
        factors = gl.GL_BLEND_SRC_RGB, gl.GL_BLEND_DST_RGB, gl.GL_BLEND_SRC_ALPHA, gl.GL_BLEND_DST_ALPHA
        blending = list(map(self._integer, factors))
        last_program = self._integer(gl.GL_CURRENT_PROGRAM)
        self._switch(wanted)
        gl.glBlendFuncSeparate(gl.GL_SRC_ALPHA, gl.GL_ONE_MINUS_SRC_ALPHA, gl.GL_ONE, gl.GL_ONE_MINUS_SRC_ALPHA)
        gl.glUseProgram(program.id)
        try:
            yield
        finally:
            gl.glBindVertexArray(0)
            gl.glActiveTexture(gl.GL_TEXTURE0)
            gl.glUseProgram(last_program)
            gl.glBlendFuncSeparate(*blending)
            self._switch(switches)

    def new_program(self, vertex: str, fragment: str) -> Handle:
        from pyglet.graphics.shader import Shader, ShaderProgram

        program = ShaderProgram(Shader(vertex, "vertex"), Shader(fragment, "fragment"))
        return Handle(program, program.delete)

    def set_uniform(self, program: Any, name: str, value: Uniform) -> None:
        program[name] = np.frombuffer(value.to_bytes(), np.float32).tolist() if isinstance(value, glm.mat4) else value

    def new_image(self, pixels: Pixels, state: TextureState) -> Handle:
        gl = self._gl
        height, width, _ = pixels.shape
        texture = self._new_texture(state)
        kind = gl.GL_RGBA, gl.GL_UNSIGNED_BYTE
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_SRGB8_ALPHA8, width, height, 0, *kind, pixels.ctypes.data)
        gl.glGenerateMipmap(gl.GL_TEXTURE_2D)
        return texture

    def new_table(self, width: int, height: int) -> Handle:
        gl = self._gl
        texture = self._new_texture(_UNFILTERED)
        gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA32F, width, height, 0, gl.GL_RGBA, gl.GL_FLOAT, None)
        return texture

    def write_table(self, table: int, texels: Floats) -> None:
        gl = self._gl
        height, width, _ = texels.shape
        gl.glBindTexture(gl.GL_TEXTURE_2D, table)
        gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, width, height, gl.GL_RGBA, gl.GL_FLOAT, texels.ctypes.data)

    def bind_texture(self, texture: int, unit: int) -> None:
        self._gl.glActiveTexture(self._gl.GL_TEXTURE0 + unit)
        self._gl.glBindTexture(self._gl.GL_TEXTURE_2D, texture)

    def new_buffer(self, values: Floats) -> Handle:
        return self._new_buffer(self._gl.GL_ARRAY_BUFFER, values)

    def new_triangles(self, program: Any, buffers: list[tuple[Any, int]], indices: Indices) -> Handle:
        gl = self._gl
        array = self._new(gl.glGenVertexArrays, gl.glDeleteVertexArrays)
        gl.glBindVertexArray(array.item)
        for location, (buffer, width) in enumerate(buffers):
            gl.glBindBuffer(gl.GL_ARRAY_BUFFER, buffer)
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribPointer(location, width, gl.GL_FLOAT, False, 0, 0)
        index_buffer = self._new_buffer(gl.GL_ELEMENT_ARRAY_BUFFER, indices)
        return Handle((array.item, len(indices)), lambda: (array.free(), index_buffer.free()))

    def draw_triangles(self, triangles: tuple[int, int], instances: int) -> None:
        gl = self._gl
        array, count = triangles
        gl.glBindVertexArray(array)
        gl.glDrawElementsInstanced(gl.GL_TRIANGLES, count, gl.GL_UNSIGNED_INT, None, instances)

    def _integer(self, name: int) -> int:
        value = self._gl.GLint()
        self._gl.glGetIntegerv(name, value)
        return value.value

    def _switch(self, switches: dict[int, bool]) -> None:
        for switch, is_on in switches.items():
            self._gl.glEnable(switch) if is_on else self._gl.glDisable(switch)

    def _new(self, generate: Callable[..., None], delete: Callable[..., None]) -> Handle:
        name = self._gl.GLuint()
        generate(1, name)
        return Handle(name.value, lambda: delete(1, name))

    def _new_buffer(self, target: int, values: np.ndarray) -> Handle:
        gl = self._gl
        buffer = self._new(gl.glGenBuffers, gl.glDeleteBuffers)
        gl.glBindBuffer(target, buffer.item)
        gl.glBufferData(target, values.nbytes, values.ctypes.data, gl.GL_STATIC_DRAW)
        return buffer

    def _new_texture(self, state: TextureState) -> Handle:
        """It is left bound."""
        gl = self._gl
        texture = self._new(gl.glGenTextures, gl.glDeleteTextures)
        gl.glBindTexture(gl.GL_TEXTURE_2D, texture.item)
        for parameter, value in state.by_gl_parameter():
            gl.glTexParameteri(gl.GL_TEXTURE_2D, parameter, value)
        return texture
