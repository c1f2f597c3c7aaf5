"""The few OpenGL calls that instanced drawing needs, which each engine spells in its own way."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from ...engine.arrays import Floats, Indices
from ...engine.data.material import Pixels
from .uniforms import TextureState, Uniform


class Handle(NamedTuple):
    """Something on the GPU, and the call that frees it."""

    item: Any
    free: Callable[[], object]


class Device(ABC):
    """Its methods take the `item` of the handles that it gave."""

    largest_texture: int  # pixels a side
    most_vertices = 2**32  # that one draw call can index
    has_srgb_textures = True

    @abstractmethod
    @contextmanager
    def drawing(self, program: Any) -> Iterator[None]:
        """Use a program, with depth testing and blending on and face culling off."""

    @abstractmethod
    def new_program(self, vertex: str, fragment: str) -> Handle: ...

    @abstractmethod
    def set_uniform(self, program: Any, name: str, value: Uniform) -> None: ...

    @abstractmethod
    def new_image(self, pixels: Pixels, state: TextureState) -> Handle:
        """A texture with mipmaps."""

    @abstractmethod
    def new_table(self, width: int, height: int) -> Handle:
        """A texture of four floats a texel."""

    @abstractmethod
    def write_table(self, table: Any, texels: Floats) -> None:
        """Replace its first rows."""

    @abstractmethod
    def bind_texture(self, texture: Any, unit: int) -> None: ...

    @abstractmethod
    def new_buffer(self, values: Floats) -> Handle: ...

    @abstractmethod
    def new_triangles(self, program: Any, buffers: list[tuple[Any, int]], indices: Indices) -> Handle:
        """A vertex array, from a buffer and its floats a vertex for each of `glsl.ATTRIBUTES`."""

    @abstractmethod
    def draw_triangles(self, triangles: Any, instances: int) -> None: ...
