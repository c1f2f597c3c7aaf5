"""One drawable part of a character."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from pyglm import glm

from ..engine.arrays import Floats, Indices
from ..engine.construction import constructed_once
from ..engine.data.material import Material
from ..engine.data.mesh import Mesh
from ..engine.data.model import Model
from ..engine.pose.skeleton import skeleton_of
from ..engine.posing import skin_now
from ..engine.skin.skins import Skin, mesh_surface
from .guarded import Guarded
from .material_animation import MaterialAnimation, material_animations


@constructed_once("_skin")
class Primitive(Guarded):
    """A primitive of a node, with its vertices in the file's order and in model space, valid until the next tick."""

    __slots__ = ("_model", "_number", "_skin")
    _lock_free = ("mesh", "node", "index", "indices", "colors", "visible")

    def __init__(self, skin: Skin, model: Model, number: int) -> None:
        self._skin = skin
        self._model = model
        self._number = number

    @property
    def mesh(self) -> Mesh:
        """The shared rest vertices, joints and weights, for GPU skinning."""
        return self._model.meshes[self._number]

    @property
    def node(self) -> int:
        """The glTF index of its node."""
        return self.mesh.node

    @property
    def index(self) -> int:
        """Its place among the primitives of its node's mesh."""
        return self.mesh.index

    @property
    def positions(self) -> Floats | None:
        """(vertices, 3). None with `skinning="palette"`, as are the normals and tangents."""
        return self._vertices("positions", 3)

    @property
    def normals(self) -> Floats | None:
        """(vertices, 3), unit. None when the file has none."""
        return self._vertices("normals", 3)

    @property
    def tangents(self) -> Floats | None:
        """(vertices, 4): a unit direction, and the handedness. None when the file has none."""
        return self._vertices("tangents", 4)

    def _vertices(self, name: str, width: int) -> Floats | None:
        skin = self._skin
        number = self._number
        rest = getattr(self.mesh, name)
        if rest is None or not len(skin.surfaces):
            return None
        surface = mesh_surface(self._model, number)
        if skin.skinned[surface.first_mesh] != skin.version:  # it is hidden, or has had no tick yet
            skin_now(skin, number)
        at = surface.output_at + getattr(surface, f"{name}_at")
        return skin.vertices.array[at : at + rest.size].reshape(-1, width)

    @property
    def indices(self) -> Indices:
        """Three to a triangle, flat."""
        return self.mesh.indices

    @property
    def uvs(self) -> Floats | None:
        """(vertices, 2), from the top left of the base-colour texture. They follow its transform if a clip moves it."""
        uvs = self.mesh.uvs
        animation = self._material_animation
        if uvs is None or animation is None or not animation.moves_uvs:
            return uvs
        matrix = animation.uv_matrices(self._skin.scalars.array[None])[0]
        with np.errstate(all="ignore"):
            return (uvs @ matrix[:, :2].T + matrix[:, 2]).astype(np.float32)

    @property
    def colors(self) -> Floats | None:
        """(vertices, 4), linear."""
        return self.mesh.colors

    @property
    def material(self) -> Material:
        """Where a clip animates it, a copy with this entity's present values."""
        material = self.mesh.material
        pointers = self._model.pointers
        prefix = f"/materials/{material.index}/"
        animated = [pointer for pointer in pointers if pointer.startswith(prefix)]
        if not animated:
            return material
        data = copy.deepcopy(dict(material.data))
        starts = skeleton_of(self._model).pointer_starts
        for pointer in animated:
            values = self._skin.scalars.array[starts[pointer] :][: len(pointers[pointer])].tolist()
            _put(data, pointer.removeprefix(prefix).split("/"), values if len(values) > 1 else values[0])
        animation = self._material_animation
        color = animation.base_colors(self._skin.scalars.array[None])[0] if animation else material.base_color
        return replace(material, data=data, base_color=glm.vec4(*color))

    @property
    def _material_animation(self) -> MaterialAnimation | None:
        return self._model._prepared(material_animations).get(self.mesh.material)

    @property
    def visible(self) -> bool:
        """Whether to draw it. A tick skips a hidden one."""
        return self._skin.visible[self._number]

    @visible.setter
    def visible(self, shown: bool) -> None:
        self._skin.visible[self._number] = bool(shown)

    def __repr__(self) -> str:
        return f"Primitive(node={self._model.nodes[self.node].name or self.node!r}, index={self.index})"


def _put(data: dict[str, Any], keys: list[str], value: Any) -> None:
    for key in keys[:-1]:
        if not isinstance(data.get(key), dict):
            data[key] = {}
        data = data[key]
    data[keys[-1]] = value
