"""Vertices at rest, shared by every entity that shows a model."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Indices, frozen
from ..construction import constructed_once
from .material import Material


class Offsets(NamedTuple):
    """What a morph target adds to one attribute."""

    values: Floats  # (rows, 3)
    vertices: Indices | None = None  # that the rows belong to, increasing. None if every vertex has a row


@dataclass(frozen=True, eq=False, repr=False)
class MorphTarget:
    """Offsets from the rest vertices at weight 1, each (vertices, 3) or None. Sparse ones unpack when first read."""

    _vertex_count: int
    _offsets: tuple[Offsets | None, Offsets | None, Offsets | None]  # of positions, normals and tangents

    @cached_property
    def positions(self) -> Floats | None:
        return self._unpacked(self._offsets[0])

    @cached_property
    def normals(self) -> Floats | None:
        return self._unpacked(self._offsets[1])

    @cached_property
    def tangents(self) -> Floats | None:
        return self._unpacked(self._offsets[2])

    def _unpacked(self, offsets: Offsets | None) -> Floats | None:
        if offsets is None:
            return None
        if offsets.vertices is None:
            return offsets.values
        values = np.zeros((self._vertex_count, 3), np.float32)
        values[offsets.vertices] = offsets.values
        return frozen(values)


@constructed_once("node")
@dataclass(frozen=True, eq=False, repr=False)
class Mesh:
    """One primitive of one node, at rest. Arrays are C-contiguous, read-only and finite."""

    node: int
    index: int  # among the primitives of the node's glTF mesh
    positions: Floats  # (vertices, 3)
    normals: Floats | None  # (vertices, 3)
    tangents: Floats | None  # (vertices, 4)
    uvs: Floats | None  # (vertices, 2), from the top left of the base-colour texture, with its transform applied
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


def vertex_key(mesh: Mesh) -> Hashable:
    """Equal for meshes of a model whose vertices are the same in every pose, such as those that share a buffer."""
    arrays = mesh.positions, mesh.normals, mesh.tangents, mesh.joints, mesh.weights
    return *map(id, arrays), (mesh.node, id(mesh.targets)) if mesh.targets else None
