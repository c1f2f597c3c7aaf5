"""Morph targets as the skinning kernel sees them: each lists only what it moves.

Where a target moves much of a block of vertices, the whole block is added at once. Elsewhere it goes vertex by vertex.
"""

from collections.abc import Sequence

import numpy as np

from ..data.mesh import MorphTarget, Offsets
from ..native.compiler import routine
from ..native.pool import aligned_floats
from ..native.structs import Float32, Int32, Span, Struct, dtype_of, struct
from ..native.vectors import WIDTH, load, store
from ..pose.blending import copy

_FEWEST_IN_BLOCK = 3  # moved vertices, for the block to be stored whole


@struct
class VertexOffset(Struct):
    at: Int32  # of the vertex's x, in a surface's rest vertices
    x: Float32
    y: Float32
    z: Float32


@struct
class Morph(Struct):
    """What one target does to one attribute."""

    scalar: int  # of the pose, which weighs it
    blocks: Span[Int32]  # where each begins in a surface's rest vertices
    block_offsets: Span[Float32]  # vectors of x, y and z for each
    vertices: Span[VertexOffset]


def morph_table(targets: Sequence[MorphTarget], first_scalar: int, places: Sequence[tuple[int, int]]) -> Span[Morph]:
    """`places` has, for positions, normals and tangents, where their blocks begin and the floats in each."""
    parts = [
        (scalar, offsets, place)
        for scalar, target in enumerate(targets, first_scalar)
        for offsets, place in zip(target._offsets, places, strict=True)
        if offsets is not None and offsets.values.any()
    ]
    table = Span.of(Morph, len(parts))
    for row, (scalar, offsets, place) in zip(table, parts, strict=True):
        row.scalar = scalar
        _fill_morph(row, offsets, *place)
    return table


def _fill_morph(row: Morph, offsets: Offsets, start: int, stride: int) -> None:
    moved = np.flatnonzero(offsets.values.any(axis=1))
    values = offsets.values[moved]
    blocks, lanes = np.divmod(moved if offsets.vertices is None else offsets.vertices[moved], WIDTH)
    numbers, counts = np.unique(blocks, return_counts=True)
    is_whole = counts >= _FEWEST_IN_BLOCK
    in_whole = np.repeat(is_whole, counts)

    table = aligned_floats(3 * WIDTH * int(is_whole.sum())).reshape(-1, 3, WIDTH)
    table[np.repeat(np.arange(len(table)), counts[is_whole]), :, lanes[in_whole]] = values[in_whole]
    row.blocks = Span((start + numbers[is_whole] * stride).astype(np.int32))
    row.block_offsets = Span(table)

    vertices = np.zeros(len(values) - int(in_whole.sum()), dtype_of(VertexOffset))
    vertices["at"] = (start + blocks * stride + lanes)[~in_whole]
    vertices["x"], vertices["y"], vertices["z"] = values[~in_whole].T
    row.vertices = Span(vertices)


@routine
def apply_morphs(morphs: Span[Morph], scalars: Span[Float32], rest: Span[Float32], out: Span[Float32]) -> bool:
    """Write the morphed vertices to `out`. Where every weight is 0, write nothing and return False."""
    is_morphed = False
    for morph in morphs:
        weight = scalars[morph.scalar]
        if weight == 0.0:
            continue
        if not is_morphed:
            copy(rest, out)
            is_morphed = True
        offsets = morph.block_offsets
        for index, block in enumerate(morph.blocks):
            for at in (0, WIDTH, 2 * WIDTH):
                store(out, block + at, load(out, block + at) + load(offsets, 3 * WIDTH * index + at) * weight)
        for vertex in morph.vertices:
            out[vertex.at] += vertex.x * weight
            out[vertex.at + WIDTH] += vertex.y * weight
            out[vertex.at + 2 * WIDTH] += vertex.z * weight
    return is_morphed
