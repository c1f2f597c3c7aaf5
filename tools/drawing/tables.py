"""What the skinning shader reads from float textures. Unlike uniforms and attributes, these hold any amount."""

import math
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ...components.material_animation import material_animations
from ...engine.arrays import Floats
from ...engine.data.mesh import Mesh
from ...engine.data.model import Model
from ...engine.errors import GambolError
from ...engine.pose.skeleton import skeleton_of
from ...engine.skin.instances import Instances
from ..surface import surface_of
from .uniforms import Uniform, material_uniforms

TABLE_WIDTH = 4096  # texels in a row of a texture
_MATERIAL_FLOATS = 12  # a colour; a row of the uv matrix, and the cutoff; the other row, and the cutoff again


class Part(NamedTuple):
    """A primitive with triangles, and the uniforms that are the same for every character."""

    mesh: Mesh
    blended: bool
    visible_at: int  # in a character's record, in floats
    uniforms: dict[str, Uniform]


class CharacterLayout:
    """A record for each character: world matrix, palette, animated materials, morph weights and what is visible."""

    def __init__(self, model: Model) -> None:
        self._animations = model._prepared(material_animations)
        morph_starts = skeleton_of(model).morph_starts
        sizes = 16 * (1 + len(model.palette_nodes)), _MATERIAL_FLOATS * len(self._animations), morph_starts[-1]
        materials_at, weights_at, visible_at = accumulate(sizes)
        material_texels = {each: (materials_at + _MATERIAL_FLOATS * n) // 4 for n, each in enumerate(self._animations)}
        self.parts: dict[int, Part] = {}  # by their numbers in `model.meshes`
        for number, mesh in enumerate(model.meshes):
            if len(mesh.indices):
                uniforms = material_uniforms(mesh.material) | {
                    "character_texels": math.ceil((visible_at + len(model.meshes)) / 4),
                    "material_at": material_texels.get(mesh.material, 0),
                    "weights_at": weights_at + morph_starts[mesh.node],
                    "sets": mesh.joints.shape[1] // 4,
                    "targets": len(mesh.targets),
                }
                blended = mesh.material.alpha_mode == "BLEND"
                self.parts[number] = Part(mesh, blended, visible_at + number, uniforms)
        self.has_blended_parts = any(part.blended for part in self.parts.values())

    def columns(self, instances: Instances) -> list[np.ndarray]:
        """Blocks of (characters, floats), for `pack`. There must be a character or more."""
        count = len(instances.entities)
        scalars = instances._scalars
        blocks = [instances.world_matrices.reshape(count, -1), instances.palettes.reshape(count, -1)]
        for material, animation in self._animations.items():
            matrices = animation.uv_matrices(scalars)
            if material.alpha_mode == "MASK":
                cutoffs = animation.alpha_cutoffs(scalars)
            else:
                cutoffs = np.full((count, 1), surface_of(material).cutoff)
            blocks += [animation.base_colors(scalars), matrices[:, 0], cutoffs, matrices[:, 1], cutoffs]
        return [*blocks, instances.morph_weights, instances.visible]


def deformers_of(mesh: Mesh) -> Floats:
    """A record for each vertex: the joints and the weights of each set, then each target's position and normal."""
    count = len(mesh.positions)
    sets = mesh.joints.shape[1] // 4
    records = np.zeros((count, sets + len(mesh.targets), 2, 4), np.float32)
    records[:, :sets, 0] = mesh.joints.reshape(count, -1, 4)
    records[:, :sets, 1] = mesh.weights.reshape(count, -1, 4)
    for place, target in enumerate(mesh.targets, sets):
        for column, offsets in enumerate(target._offsets[:2]):
            if offsets is not None:
                rows = slice(None) if offsets.vertices is None else offsets.vertices
                records[rows, place, column, :3] = offsets.values
    return records.reshape(count, -1)


def pack(columns: list[np.ndarray], *, largest: int) -> Floats:
    """Blocks of (records, floats) side by side, each record padded to whole texels, as (height, TABLE_WIDTH, 4)."""
    count = len(columns[0])
    floats = sum(block.shape[1] for block in columns)
    texels = math.ceil(floats / 4)
    height = math.ceil(count * texels / TABLE_WIDTH)
    if height > largest:
        raise GambolError(f"{count:,} records of {floats:,} numbers do not fit in one texture of this GPU")
    table = np.empty(height * TABLE_WIDTH * 4, np.float32)
    np.concatenate(columns, axis=1, out=table[: count * texels * 4].reshape(count, -1)[:, :floats])
    return table.reshape(height, TABLE_WIDTH, 4)
