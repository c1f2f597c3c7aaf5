"""Draws characters with moderngl, skinned on the GPU or on the CPU."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import esper
import moderngl
import numpy as np
from pyglm import glm

from ... import Instances, Runtime, SkinnedMeshRenderer, Transform
from ...components.arguments import as_vector
from ...engine.data.material import Material
from ...engine.data.model import Model
from ...engine.errors import ArgumentError
from ..surface import surface_of
from . import shaders
from .buffers import GpuResources

_SHADOW = (0.53, 0.59, 0.71, 1.0)
_IMAGE_UNIT, _CHARACTERS_UNIT, _VERTICES_UNIT = range(3)


class Renderer:
    """Draws into the context's current framebuffer, which needs a depth buffer and takes sRGB colours as they are.

    `light` points toward the sun. With a `ground` height, every character casts a flat shadow on that plane.
    Drawing leaves depth testing and blending on and face culling off, and uses texture units 0 to 2.
    """

    def __init__(
        self,
        context: moderngl.Context,
        *,
        light: glm.vec3 | Sequence[float] = (-0.3, 0.8, 0.55),
        ground: float | None = None,
    ) -> None:
        """Nothing is uploaded until the first draw."""
        self.light = light
        """The direction toward the sun, of any length."""
        self.ground = ground
        """The height of the plane that takes shadows, or None for no shadows."""
        self._context = context
        self._resources = GpuResources(context)

    def draw(self, runtime: Runtime, view_projection: glm.mat4, *, model: Model | None = None) -> None:
        """Draw every enabled character, or those of one model, skinned on the GPU.

        Each model costs one upload and one instanced call for each primitive, however many characters it has.
        """
        for each in runtime.models if model is None else [model]:
            self._draw_instances(each, runtime.instances(each), view_projection)

    def draw_entity(self, entity: int, view_projection: glm.mat4) -> None:
        """Draw one character from the vertices that the tick skinned, with its own animated materials."""
        character = esper.component_for_entity(entity, SkinnedMeshRenderer)
        if character.skinning != "cpu":
            raise ArgumentError(f'entity {entity} has no vertices: spawn it with skinning="cpu", or call draw()')
        if not character.enabled:
            return
        program = self._begin(shaders.POSED_VERTEX)
        placed = entity if esper.has_component(entity, Transform) else character.follow or entity
        transform = esper.try_component(placed, Transform)
        _set(program, world=transform.world_matrix if transform else glm.mat4())
        written: set[moderngl.Buffer] = set()  # primitives may share their vertices
        for part in sorted(character.primitives, key=lambda part: surface_of(part.material).blended):
            if part.visible and len(part.indices):
                shape = self._resources.shape(part.mesh, program)
                if shape not in written:
                    written.add(shape)
                    shape.write(part.positions)
                    if part.normals is not None:
                        shape.write(part.normals, offset=part.mesh.positions.nbytes)
                self._render(self._resources.triangles(part.mesh, program), part.material, view_projection, 1)

    def draw_backdrop(self, view_projection: glm.mat4, *, tile: float = 1.0) -> None:
        """Fill the view with a pale sky and endless tiled ground, for a scene that has none yet. It writes no depth."""
        program = self._resources.program(shaders.SCREEN_VERTEX, shaders.GROUND_FRAGMENT)
        ground_matrix = glm.translate(glm.vec3(0, self.ground or 0, 0)) * glm.scale(glm.vec3(tile))
        _set(program, screen_to_ground=glm.mat4(glm.inverse(glm.dmat4(view_projection * ground_matrix))))
        self._context.enable_only(moderngl.NOTHING)
        self._resources.screen(program).render(vertices=3)

    def release(self) -> None:
        """Free everything on the GPU, as when a level ends. A later draw uploads what it needs again."""
        self._resources.release()

    @property
    def _to_light(self) -> glm.vec3:
        light = glm.vec3(*as_vector(self.light, "light"))
        return light / (glm.length(light) or 1.0)

    def _draw_instances(self, model: Model, instances: Instances, view_projection: glm.mat4) -> None:
        count = len(instances.entities)
        if not count or not model.meshes:
            return
        matrices = [instances.world_matrices.reshape(count, -1), instances.palettes.reshape(count, -1)]
        columns = [*matrices, instances.morph_weights, instances.visible]
        _, weights_at, visible_at, floats = accumulate(block.shape[1] for block in columns)
        first_weights = [0, *accumulate(len(node.weights) for node in model.nodes)]
        self._resources.table(("characters", model), columns).use(_CHARACTERS_UNIT)
        program = self._begin(shaders.SKINNING_VERTEX)
        _set(program, characters=_CHARACTERS_UNIT, vertices=_VERTICES_UNIT, character_texels=math.ceil(floats / 4))
        shown = np.flatnonzero(instances.visible.any(axis=0)).tolist()
        for place in sorted(shown, key=lambda place: surface_of(model.meshes[place].material).blended):
            mesh = model.meshes[place]
            if len(mesh.indices):
                self._resources.deformers(mesh).use(_VERTICES_UNIT)
                _set(program, sets=mesh.joints.shape[1] // 4, targets=len(mesh.targets))
                _set(program, weights_at=weights_at + first_weights[mesh.node], visible_at=visible_at + place)
                self._render(self._resources.triangles(mesh, program), mesh.material, view_projection, count)

    def _begin(self, vertex_shader: str) -> moderngl.Program:
        self._context.enable_only(moderngl.DEPTH_TEST | moderngl.BLEND)
        self._context.blend_func = (  # pyright: ignore[reportAttributeAccessIssue]
            moderngl.SRC_ALPHA,
            moderngl.ONE_MINUS_SRC_ALPHA,
            moderngl.ONE,
            moderngl.ONE_MINUS_SRC_ALPHA,
        )
        program = self._resources.program(vertex_shader)
        _set(program, image=_IMAGE_UNIT, to_light=self._to_light)
        return program

    def _render(self, array: moderngl.VertexArray, material: Material, view_projection: glm.mat4, count: int) -> None:
        program = array.program
        light = self._to_light
        self._resources.image(material).use(_IMAGE_UNIT)
        _set(program, base_color=material.base_color, **surface_of(material)._asdict())
        if self.ground is not None and light.y > 0:
            flatten = glm.mat4()
            flatten[1] = glm.vec4(-light.x / light.y, 0, -light.z / light.y, 0)
            flatten[3] = glm.vec4(light * (self.ground / light.y), 1)
            _set(program, view_projection=view_projection * flatten, shadow=_SHADOW)
            array.render(instances=count)
        _set(program, view_projection=view_projection, shadow=(0, 0, 0, 0))
        array.render(instances=count)


def _set(program: Any, **uniforms: Any) -> None:
    for name, value in uniforms.items():
        if isinstance(value, glm.mat4 | glm.vec3 | glm.vec4):
            program[name].write(value.to_bytes())
        else:
            program[name].value = value
