"""Drawing for engines with no scene graph: one upload a model, and one instanced call a primitive."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from pyglm import glm

from ... import Instances, Runtime
from ...engine.data.material import Material
from ...engine.data.model import Model
from . import glsl
from .characters import gather
from .device import Device
from .resources import GpuResources, Program
from .tables import CharacterLayout, Part
from .uniforms import NO_SHADOW, Direction, unit_light

_SHADOW = (0.53, 0.59, 0.71, 1.0)
_IMAGE_UNIT, _CHARACTERS_UNIT, _VERTICES_UNIT = range(3)


class InstancedRenderer:
    """The base of the moderngl, pyglet and raylib renderers."""

    def __init__(self, device: Device, light: Direction, ground: float | None) -> None:
        unit_light(light)
        self.light = light
        """The direction toward the sun, of any length."""
        self.ground = ground
        """The height of the plane that takes shadows, or None for no shadows."""
        self._device = device
        self._resources = GpuResources(device)

    def release(self) -> None:
        """Free everything on the GPU, as when a level ends. A later draw uploads what it needs again."""
        self._resources.release()

    def _draw_characters(self, runtime: Runtime, view_projection: glm.mat4, only: Model | None) -> None:
        crowds = gather(runtime, only)
        with self._drawing(glsl.VERTEX, glsl.SKINNING, glsl.INSTANCED_MAIN) as program:
            program.set(characters=_CHARACTERS_UNIT, vertices=_VERTICES_UNIT)
            views = self._views(view_projection)
            calls: list[tuple[Part, Any, int]] = []
            for model, instances in crowds.items():
                parts = model._prepared(CharacterLayout).parts
                is_seen = np.any(instances.visible, axis=0)
                shown = [part for number, part in parts.items() if is_seen[number]]
                if shown:
                    characters = self._upload_characters(model, instances, view_projection)
                    calls += [(part, characters, len(instances.entities)) for part in shown]
            for part, characters, count in sorted(calls, key=lambda call: call[0].blended):
                program.set(visible_at=part.visible_at, **part.uniforms)
                pieces = self._resources.pieces(part.mesh, program)
                self._bind_image(part.mesh.material)
                self._device.bind_texture(characters, _CHARACTERS_UNIT)
                for triangles, deformers in pieces:
                    self._device.bind_texture(deformers, _VERTICES_UNIT)
                    self._render(program, triangles, views, count)

    def _upload_characters(self, model: Model, instances: Instances, view_projection: glm.mat4) -> Any:
        layout = model._prepared(CharacterLayout)
        columns = layout.columns(instances)
        if layout.has_blended_parts:
            depths = instances.world_matrices[:, 3] @ np.array(glm.row(view_projection, 2))
            farthest_first = np.argsort(-depths, kind="stable")
            columns = [block[farthest_first] for block in columns]
        return self._resources.table(model, columns)

    @contextmanager
    def _drawing(self, *vertex_parts: str) -> Iterator[Program]:
        light = unit_light(self.light)
        program = self._resources.program(*vertex_parts)
        with self._device.drawing(program.item):
            program.set(image=_IMAGE_UNIT, to_light=tuple(light))
            yield program

    def _views(self, view_projection: glm.mat4) -> list[tuple[glm.mat4, tuple[float, ...]]]:
        """The `view_projection` and the `shadow` of each pass."""
        light = unit_light(self.light)
        views = [(glm.mat4(view_projection), NO_SHADOW)]  # a copy, since the program remembers it
        if self.ground is None or light.y <= 0:
            return views
        flatten = glm.mat4()
        flatten[1] = glm.vec4(-light.x / light.y, 0, -light.z / light.y, 0)
        flatten[3] = glm.vec4(light * (self.ground / light.y), 1)
        return [(view_projection * flatten, _SHADOW), *views]

    def _bind_image(self, material: Material) -> None:
        self._device.bind_texture(self._resources.image(material), _IMAGE_UNIT)

    def _render(
        self, program: Program, triangles: Any, views: list[tuple[glm.mat4, tuple[float, ...]]], count: int
    ) -> None:
        for view_projection, shadow in views:
            program.set(view_projection=view_projection, shadow=shadow)
            self._device.draw_triangles(triangles, count)
