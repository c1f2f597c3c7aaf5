"""Gambol's characters in raylib, as `pyray` or `raylib`. It needs OpenGL 3.3."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from pyglm import glm

from ... import Runtime
from ...engine.arrays import Floats, Indices
from ...engine.data.material import Pixels
from ...engine.data.model import Model
from ...engine.errors import GambolError
from ..drawing.device import Device, Handle
from ..drawing.instanced import InstancedRenderer
from ..drawing.requirements import INSTALL_OPENGL, importing, require_opengl
from ..drawing.uniforms import DEFAULT_LIGHT, Direction, TextureState, Uniform

with importing("raylib", for_module=__name__):
    import raylib

__all__ = ["Renderer"]

_rl: Any = raylib  # its stubs do not know what cffi accepts
_GL_FLOAT = 0x1406
_VERSIONS = {_rl.RL_OPENGL_21: (2, 1), _rl.RL_OPENGL_33: (3, 3), _rl.RL_OPENGL_43: (4, 3)}
_FLOAT_TYPES = [getattr(_rl, f"SHADER_UNIFORM_{name}") for name in ("FLOAT", "VEC2", "VEC3", "VEC4")]


class Renderer(InstancedRenderer):
    """Draws into raylib's window or render texture. Make it after `init_window`.

    `light` points toward the sun. With a `ground` height, every character casts a flat shadow on that plane.
    """

    def __init__(self, *, light: Direction = DEFAULT_LIGHT, ground: float | None = None) -> None:
        """Nothing is uploaded until the first draw."""
        super().__init__(_RaylibDevice(), light, ground)

    def draw(self, runtime: Runtime, *, model: Model | None = None) -> None:
        """Draw every enabled character, or those of one model, between `begin_mode_3d` and `end_mode_3d`."""
        _require_window()
        projection = _from_raylib(_rl.rlGetMatrixProjection())
        view = _from_raylib(_rl.rlGetMatrixModelview()) * _from_raylib(_rl.rlGetMatrixTransform())
        self._draw_characters(runtime, projection * view, model)

    def release(self) -> None:
        """Free everything on the GPU, as when a level ends. A later draw uploads what it needs again."""
        if _rl.IsWindowReady():
            super().release()
        else:  # all of it went with the window
            self._resources.clear()


class _RaylibDevice(Device):
    largest_texture = 8192  # raylib cannot ask the driver
    most_vertices = 2**16 - 1
    has_srgb_textures = False

    def __init__(self) -> None:
        require_opengl(
            _VERSIONS.get(_rl.rlGetVersion(), (1, 1)), advice="use raylib's desktop build: pip install raylib"
        )
        _require_window()

    @contextmanager
    def drawing(self, program: Any) -> Iterator[None]:
        """Depth testing and blending are on already, in raylib's 3D mode."""
        _rl.rlDrawRenderBatchActive()  # what the game has drawn so far may show through blended parts
        _rl.rlDisableBackfaceCulling()
        _rl.rlEnableShader(program.id)
        try:
            yield
        finally:
            _rl.rlDisableVertexArray()
            _rl.rlActiveTextureSlot(0)
            _rl.rlDisableShader()
            _rl.rlEnableBackfaceCulling()

    def new_program(self, vertex: str, fragment: str) -> Handle:
        shader = _rl.LoadShaderFromMemory(vertex.encode(), fragment.encode())
        if shader.id in (0, _rl.rlGetShaderIdDefault()):
            raise GambolError(f"the shaders, which need OpenGL 3.3, did not compile: {INSTALL_OPENGL}")
        return Handle(shader, partial(_rl.UnloadShader, shader))

    def set_uniform(self, program: Any, name: str, value: Uniform) -> None:
        location = _rl.rlGetLocationUniform(program.id, name.encode())
        if isinstance(value, glm.mat4):
            _rl.rlSetUniformMatrix(location, np.array(value).ravel().tolist())  # raylib's fields go row by row
        elif isinstance(value, int):
            _rl.rlSetUniform(location, _rl.ffi.new("int *", value), _rl.SHADER_UNIFORM_INT, 1)
        else:
            numbers = value if isinstance(value, tuple) else (value,)
            _rl.rlSetUniform(location, _rl.ffi.new("float[]", numbers), _FLOAT_TYPES[len(numbers) - 1], 1)

    def new_image(self, pixels: Pixels, state: TextureState) -> Handle:
        height, width, _ = pixels.shape
        kind = _rl.PIXELFORMAT_UNCOMPRESSED_R8G8B8A8
        texture = _rl.rlLoadTexture(_rl.ffi.from_buffer(pixels), width, height, kind, 1)
        _rl.rlGenTextureMipmaps(texture, width, height, kind, _rl.ffi.new("int *"))
        for parameter, value in state.by_gl_parameter():
            _rl.rlTextureParameters(texture, parameter, value)
        return Handle(texture, partial(_rl.rlUnloadTexture, texture))

    def new_table(self, width: int, height: int) -> Handle:
        texture = _rl.rlLoadTexture(_rl.ffi.NULL, width, height, _rl.PIXELFORMAT_UNCOMPRESSED_R32G32B32A32, 1)
        return Handle(texture, partial(_rl.rlUnloadTexture, texture))

    def write_table(self, table: int, texels: Floats) -> None:
        height, width, _ = texels.shape
        kind = _rl.PIXELFORMAT_UNCOMPRESSED_R32G32B32A32
        _rl.rlUpdateTexture(table, 0, 0, width, height, kind, _rl.ffi.from_buffer(texels))

    def bind_texture(self, texture: int, unit: int) -> None:
        _rl.rlActiveTextureSlot(unit)
        _rl.rlEnableTexture(texture)

    def new_buffer(self, values: Floats) -> Handle:
        buffer = _rl.rlLoadVertexBuffer(_rl.ffi.from_buffer(values), values.nbytes, False)
        return Handle(buffer, partial(_rl.rlUnloadVertexBuffer, buffer))

    def new_triangles(self, program: Any, buffers: list[tuple[Any, int]], indices: Indices) -> Handle:
        array = _rl.rlLoadVertexArray()
        _rl.rlEnableVertexArray(array)
        for location, (buffer, width) in enumerate(buffers):
            _rl.rlEnableVertexBuffer(buffer)
            _rl.rlSetVertexAttribute(location, width, _GL_FLOAT, False, 0, 0)
            _rl.rlEnableVertexAttribute(location)
        narrow = indices.astype(np.uint16)
        index_buffer = _rl.rlLoadVertexBufferElement(_rl.ffi.from_buffer(narrow), narrow.nbytes, False)
        return Handle(
            (array, len(indices)), lambda: (_rl.rlUnloadVertexArray(array), _rl.rlUnloadVertexBuffer(index_buffer))
        )

    def draw_triangles(self, triangles: tuple[int, int], instances: int) -> None:
        array, count = triangles
        _rl.rlEnableVertexArray(array)
        _rl.rlDrawVertexArrayElementsInstanced(0, count, _rl.ffi.NULL, instances)


def _require_window() -> None:
    """With no context, raylib's calls would crash the process."""
    if not _rl.IsWindowReady():
        raise GambolError(
            f"raylib has no window: call init_window first. If that failed, it needs OpenGL 3.3: {INSTALL_OPENGL}"
        )


def _from_raylib(matrix: Any) -> glm.mat4:
    return glm.transpose(glm.mat4.from_bytes(_rl.ffi.buffer(_rl.ffi.addressof(matrix))[:]))
