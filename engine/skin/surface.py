"""A mesh as the skinning kernel sees it: in blocks of as many vertices as a vector has lanes.

Neighbouring vertices mostly share their joints. A block lists each joint that any of its vertices uses, with a vector
of weights, so the kernel never gathers, and serves any number of weights a vertex.
"""

import numpy as np

from ..arrays import Floats
from ..data.mesh import Mesh
from ..native.pool import aligned_copy
from ..native.structs import Float32, Int32, Span, Struct, dtype_of, struct
from ..native.vectors import WIDTH

POSITIONS, NORMALS, TANGENTS = 0, 3 * WIDTH, 6 * WIDTH  # in a block of rest vertices or of morph offsets


@struct
class Block(Struct):
    influences: Int32  # how many of the surface's `rows` and `weights` are this block's
    morphs: Int32  # and how many of its `targets` and `shifts`


@struct
class Surface(Struct):
    blocks: Span[Block]
    rest: Span[Float32]
    rest_stride: int
    rows: Span[Int32]  # of the palette
    weights: Span[Float32]  # a vector for each of `rows`
    targets: Span[Int32]  # which of the pose's scalars weighs the morph
    morph_deltas: Span[Float32]  # a block for each of `targets`
    morph_stride: int
    has_normals: bool
    has_tangents: bool
    positions_at: int  # in a character's vertex buffer
    normals_at: int
    tangents_at: int


def fill_surface(surface: Surface, mesh: Mesh, first_morph: int, output_at: int) -> int:
    """Returns where the next surface's vertices begin in a character's vertex buffer."""
    count = -(-len(mesh.positions) // WIDTH)
    surface.has_normals, surface.has_tangents = mesh.normals is not None, mesh.tangents is not None
    surface.morph_stride = 9 * WIDTH if surface.has_tangents else 6 * WIDTH if surface.has_normals else 3 * WIDTH
    surface.rest_stride = surface.morph_stride + WIDTH * surface.has_tangents
    attributes = (mesh.positions, _unit(mesh.normals), _unit(mesh.tangents))
    surface.rest = Span(aligned_copy(_in_blocks(attributes, count, surface.rest_stride)))

    blocks = np.zeros(count, dtype_of(Block))
    blocks["influences"] = _fill_influences(surface, mesh, count)
    blocks["morphs"] = _fill_morphs(surface, mesh, count, first_morph)
    surface.blocks = Span(blocks)

    surface.positions_at = output_at
    surface.normals_at = output_at + count * WIDTH * 3
    surface.tangents_at = surface.normals_at + count * WIDTH * 3 * surface.has_normals
    return surface.tangents_at + count * WIDTH * 4 * surface.has_tangents


def _unit(directions: Floats | None) -> Floats | None:
    """The kernel falls back on a rest direction where a pose leaves none, so even a file's zeros must be unit."""
    if directions is None:
        return None
    result = directions.copy()
    lengths = np.linalg.norm(directions[:, :3].astype(np.float64), axis=1, keepdims=True)
    result[:, :3] = np.where(lengths > 0, directions[:, :3] / np.where(lengths > 0, lengths, 1), (0, 1, 0))
    return result


def _in_blocks(attributes: tuple[Floats | None, ...], count: int, stride: int) -> Floats:
    """Positions, normals and tangents as (blocks, elements, lanes), as far as the stride has room."""
    table = np.zeros((count * WIDTH, stride // WIDTH), np.float32)
    for column, values in zip((0, 3, 6), attributes, strict=True):
        if values is not None and column < table.shape[1]:
            table[: len(values), column : column + values.shape[1]] = values
    return table.reshape(count, WIDTH, stride // WIDTH).transpose(0, 2, 1)


def _fill_influences(surface: Surface, mesh: Mesh, count: int) -> np.ndarray:
    vertices, sets = np.nonzero(mesh.weights)
    rows = mesh.joints[vertices, sets].astype(np.int64)
    pairs, influence = np.unique(vertices // WIDTH << 32 | rows, return_inverse=True)
    weights = np.bincount(influence * WIDTH + vertices % WIDTH, mesh.weights[vertices, sets], len(pairs) * WIDTH)
    surface.rows = Span((pairs & 0xFFFFFFFF).astype(np.int32))
    surface.weights = Span(aligned_copy(weights))
    return np.bincount(pairs >> 32, minlength=count)


def _fill_morphs(surface: Surface, mesh: Mesh, count: int, first_morph: int) -> np.ndarray:
    """Only the blocks that a target moves are kept: a face's targets leave most of a body alone."""
    blocks, targets = [np.zeros(0, np.intp)], [np.zeros(0)]
    offsets: list[np.ndarray] = [np.zeros((0, surface.morph_stride))]
    for index, target in enumerate(mesh.targets):
        attributes = (target.positions, target.normals, target.tangents)
        if any(values is not None for values in attributes):
            table = _in_blocks(attributes, count, surface.morph_stride).reshape(count, surface.morph_stride)
            blocks.append(np.flatnonzero(table.any(axis=1)))
            targets.append(np.full(len(blocks[-1]), first_morph + index))
            offsets.append(table[blocks[-1]])
    owners = np.concatenate(blocks)
    order = np.argsort(owners, kind="stable")
    surface.targets = Span(np.concatenate(targets)[order].astype(np.int32))
    surface.morph_deltas = Span(aligned_copy(np.concatenate(offsets, dtype=np.float32)[order]))
    return np.bincount(owners, minlength=count)
