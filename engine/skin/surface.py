"""A mesh as the skinning kernel sees it: in blocks of as many vertices as a vector has lanes.

Neighbouring vertices mostly share their joints. A block lists each joint that any of its vertices uses, with a vector
of weights, so the kernel never gathers, and serves any number of weights a vertex.
"""

import numpy as np

from ..arrays import Floats
from ..data.mesh import Mesh
from ..native.pool import aligned_copy
from ..native.structs import Float32, Int32, Span, Struct, struct
from ..native.vectors import WIDTH
from .morphs import Morph, morph_table


@struct
class Surface(Struct):
    first_mesh: int  # of those in its model that have these vertices
    output_at: int  # in a character's vertex buffer
    rest: Span[Float32]  # blocks of positions, of normals, and of tangents; the output takes as much room
    positions_at: int  # in both
    normals_at: int
    tangents_at: int
    influences: Span[Int32]  # for each block, how many of the `rows` and `weights` are its own
    rows: Span[Int32]  # of the palette
    weights: Span[Float32]  # a vector for each of `rows`
    morphs: Span[Morph]


def fill_surface(surface: Surface, mesh: Mesh, first_morph: int) -> None:
    """`first_morph` is the pose's scalar that weighs the mesh's first morph target."""
    count = -(-len(mesh.positions) // WIDTH)
    attributes = [_in_blocks(values, count) for values in (mesh.positions, _unit(mesh.normals), _unit(mesh.tangents))]
    surface.rest = Span(aligned_copy(np.concatenate(attributes)))
    surface.normals_at = len(attributes[0])
    surface.tangents_at = surface.normals_at + len(attributes[1])
    _fill_influences(surface, mesh, count)
    places = (surface.positions_at, 3 * WIDTH), (surface.normals_at, 3 * WIDTH), (surface.tangents_at, 4 * WIDTH)
    surface.morphs = morph_table(mesh.targets, first_morph, places)


def _unit(directions: Floats | None) -> Floats | None:
    """The kernel falls back on a rest direction where a pose leaves none, so even a file's zeros must be unit."""
    if directions is None:
        return None
    result = directions.copy()
    lengths = np.linalg.norm(directions[:, :3].astype(np.float64), axis=1, keepdims=True)
    result[:, :3] = np.where(lengths > 0, directions[:, :3] / np.where(lengths > 0, lengths, 1), (0, 1, 0))
    return result


def _in_blocks(values: Floats | None, count: int) -> Floats:
    """An attribute as (blocks, elements, lanes), flat."""
    if values is None:
        return np.zeros(0, np.float32)
    table = np.zeros((count * WIDTH, values.shape[1]), np.float32)
    table[: len(values)] = values
    return table.reshape(count, WIDTH, values.shape[1]).transpose(0, 2, 1).ravel()


def _fill_influences(surface: Surface, mesh: Mesh, count: int) -> None:
    vertices, sets = np.nonzero(mesh.weights)
    rows = mesh.joints[vertices, sets].astype(np.int64)
    pairs, influence = np.unique(vertices // WIDTH << 32 | rows, return_inverse=True)
    weights = np.bincount(influence * WIDTH + vertices % WIDTH, mesh.weights[vertices, sets], len(pairs) * WIDTH)
    surface.rows = Span((pairs & 0xFFFFFFFF).astype(np.int32))
    surface.weights = Span(aligned_copy(weights))
    surface.influences = Span(np.bincount(pairs >> 32, minlength=count).astype(np.int32))
