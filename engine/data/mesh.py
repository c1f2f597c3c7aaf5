"""Vertices at rest and their materials, shared by every entity that shows a model."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pyglm import glm

from ..arrays import Floats, Indices
from ..construction import constructed_once


@constructed_once("name")
@dataclass(frozen=True, eq=False, slots=True)
class Material:
    """What a simple renderer needs, and the whole glTF material for a better one."""

    index: int | None  # None for glTF's default material
    name: str
    base_color: glm.vec4  # linear RGBA, 0 to 1
    image: bytes | None = field(repr=False)  # the base-colour texture, still encoded (PNG, JPEG, ...)
    data: Mapping[str, Any] = field(repr=False)


@dataclass(frozen=True, eq=False, slots=True)
class MorphTarget:
    """Offsets from the rest vertices at weight 1, each (vertices, 3) or None."""

    positions: Floats | None
    normals: Floats | None
    tangents: Floats | None


@constructed_once("node")
@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """One primitive of one node, at rest. Arrays are C-contiguous, read-only and finite."""

    node: int
    index: int  # among the primitives of the node's glTF mesh
    positions: Floats  # (vertices, 3)
    normals: Floats | None  # (vertices, 3)
    tangents: Floats | None  # (vertices, 4)
    uvs: Floats | None  # (vertices, 2): the set that the base-colour texture uses, with its transform applied
    colors: Floats | None  # (vertices, 4), linear
    indices: Indices  # flat, three to a triangle; empty for points and lines
    # (vertices, 4 * sets): rows of the model's palette, and weights that sum to 1. A rigid primitive has one set,
    # with all its weight on the row that holds its node's matrix.
    joints: Indices
    weights: Floats
    targets: tuple[MorphTarget, ...]  # at most as many as its node has weights
    material: Material
    skeleton: int | None  # None for a rigid primitive

    def __repr__(self) -> str:
        return f"Mesh(node={self.node}, index={self.index}, vertices={len(self.positions)})"
