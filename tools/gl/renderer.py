"""Draws characters with moderngl, skinned on the GPU or on the CPU."""

from typing import Any

import esper
import moderngl
from pyglm import glm

from ... import Primitive, Runtime, SkinnedMeshRenderer, Transform
from ...engine.data.mesh import Mesh, vertex_key
from ...engine.data.model import Model
from ...engine.errors import ArgumentError
from ..drawing import glsl
from ..drawing.instanced import InstancedRenderer
from ..drawing.resources import Program
from ..drawing.uniforms import DEFAULT_LIGHT, Direction, material_uniforms
from . import shaders
from .device import ModernGlDevice, handle_of


class Renderer(InstancedRenderer):
    """Draws into the context's current framebuffer, which needs a depth buffer and takes sRGB colours as they are.

    `light` points toward the sun. With a `ground` height, every character casts a flat shadow on that plane.
    Drawing leaves depth testing and blending on and face culling off, and uses texture units 0 to 2.
    """

    def __init__(
        self, context: moderngl.Context, *, light: Direction = DEFAULT_LIGHT, ground: float | None = None
    ) -> None:
        """Nothing is uploaded until the first draw."""
        super().__init__(ModernGlDevice(context), light, ground)
        self._context = context

    def draw(self, runtime: Runtime, view_projection: glm.mat4, *, model: Model | None = None) -> None:
        """Draw every enabled character, or those of one model, skinned on the GPU.

        Each model costs one upload and one instanced call for each primitive, however many characters it has.
        """
        self._draw_characters(runtime, view_projection, model)

    def draw_entity(self, entity: int, view_projection: glm.mat4) -> None:
        """Draw one character from the vertices that the tick skinned."""
        character = esper.component_for_entity(entity, SkinnedMeshRenderer)
        if character.skinning != "cpu":
            raise ArgumentError(f'entity {entity} has no vertices: spawn it with skinning="cpu", or call draw()')
        if not character.enabled:
            return
        placed = entity if esper.has_component(entity, Transform) else character.follow or entity
        transform = esper.try_component(placed, Transform)
        parts = [part for part in character.primitives if part.visible and len(part.indices)]
        with self._drawing(glsl.VERTEX, shaders.POSED_MAIN) as program:
            program.set(world=glm.mat4(transform.world_matrix) if transform else glm.mat4())
            views = self._views(view_projection)
            written: set[moderngl.Buffer] = set()  # primitives may share their vertices
            for part in sorted(parts, key=lambda part: part.mesh.material.alpha_mode == "BLEND"):
                triangles = self._posed_triangles(part, program, written)
                program.set(**material_uniforms(part.material))
                self._bind_image(part.mesh.material)
                self._render(program, triangles, views, 1)

    def draw_backdrop(self, view_projection: glm.mat4, *, tile: float = 1.0) -> None:
        """Fill the view with a pale sky and endless tiled ground, for a scene that has none yet. It writes no depth."""
        screen = self._resources.once(self._new_backdrop, "backdrop")
        ground_matrix = glm.translate(glm.vec3(0, self.ground or 0, 0)) * glm.scale(glm.vec3(tile))
        screen_to_ground = glm.mat4(glm.inverse(glm.dmat4(view_projection * ground_matrix)))
        self._device.set_uniform(screen.program, "screen_to_ground", screen_to_ground)
        self._context.enable_only(moderngl.NOTHING)
        screen.render(vertices=3)

    def _new_backdrop(self) -> moderngl.VertexArray:
        program = self._resources.keep(self._device.new_program(shaders.SCREEN_VERTEX, shaders.GROUND_FRAGMENT))
        return self._resources.keep(handle_of(self._context.vertex_array(program, [])))

    def _posed_triangles(self, part: Primitive, program: Program, written: set[moderngl.Buffer]) -> Any:
        """A vertex array with the primitive's present vertices."""
        triangles, buffers = self._resources.once(lambda: self._new_posed(part.mesh, program), "posed", part.mesh)
        uvs = part.uvs
        present = part.positions, None if uvs is part.mesh.uvs else uvs, part.normals
        for buffer, values in zip(buffers, present, strict=True):
            if values is not None and buffer not in written:
                written.add(buffer)
                buffer.write(values)
        return triangles

    def _new_posed(self, mesh: Mesh, program: Program) -> tuple[Any, list[moderngl.Buffer]]:
        """A vertex array, and its buffers of positions, uvs and normals, which the GPU path does not share."""
        resources = self._resources
        positions, uvs, normals, colors = resources.attributes(mesh)

        def dynamic(values: Any, *key: Any) -> tuple[moderngl.Buffer, int]:
            buffer = resources.once(lambda: resources.keep(handle_of(self._context.buffer(values, dynamic=True))), *key)
            return buffer, values.shape[1]

        buffers = [
            dynamic(positions, "positions", vertex_key(mesh)),
            dynamic(uvs, "uvs", id(uvs), mesh.material),
            dynamic(normals, "normals", vertex_key(mesh)),
        ]
        triangles = self._device.new_triangles(program.item, [*buffers, resources.buffer(colors)], mesh.indices)
        return resources.keep(triangles), [buffer for buffer, _ in buffers]
