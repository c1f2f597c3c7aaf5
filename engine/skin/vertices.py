"""Morphs and skins a surface, a vector of vertices at a time."""

from ..math.geometry import Affine, Vec3, add, cross, dot, map_point, map_vector, scaled, subtract
from ..native.compiler import inline, routine
from ..native.structs import Float32, Span
from ..native.vectors import WIDTH, if_above, load, shuffle, splat, sqrt, stack_floats, store
from ..pose.blending import copy, weighted_sum
from ..pose.layout import load_vectors, store_vectors
from ..pose.local_to_model import Matrices, matrix_at
from .surface import NORMALS, POSITIONS, TANGENTS, Surface

_TILE = 32  # blocks
_TINY = 1e-36  # a squared length that float32 cannot take the root of accurately
_join = shuffle(range(2 * WIDTH))
_interleave4 = shuffle([element * WIDTH + lane for lane in range(WIDTH) for element in range(4)])
# Eight x, y and z become x y z x y z ... by one permutation of each and then blends, which are cheap.
_spread_x, _spread_y, _spread_z = (shuffle([3 * (lane - shift) % WIDTH for lane in range(WIDTH)]) for shift in range(3))
_blend0, _blend1, _blend2 = (shuffle([lane + WIDTH * (lane % 3 == k) for lane in range(WIDTH)]) for k in range(3))


@inline
def _store_interleaved(out: Span[Float32], at: int, v: Vec3) -> None:
    x, y, z = _spread_x(v.x), _spread_y(v.y), _spread_z(v.z)
    store(out, at, _blend2(_blend1(x, y), z))
    store(out, at + WIDTH, _blend0(_blend2(x, y), z))
    store(out, at + 2 * WIDTH, _blend1(_blend0(x, y), z))


@inline
def _add_column(total: Vec3, matrix: Matrices, at: int, weight: float) -> Vec3:
    return Vec3(total.x + weight * matrix[at], total.y + weight * matrix[at + 1], total.z + weight * matrix[at + 2])


@inline
def _unit_or(v: Vec3, fallback: Vec3) -> Vec3:
    """`v` at length 1, or the fallback where a scale of zero has left no direction."""
    square = dot(v, v)
    factor = 1.0 / sqrt(square)
    checked = square - square * 0.5  # NaN if it has overflowed
    return Vec3(
        if_above(checked, _TINY, v.x * factor, fallback.x),
        if_above(checked, _TINY, v.y * factor, fallback.y),
        if_above(checked, _TINY, v.z * factor, fallback.z),
    )


@routine
def _morph(
    surface: Surface, rest: Span[Float32], first: int, count: int, scalars: Span[Float32], out: Span[Float32]
) -> None:
    """Write one block of rest vertices with its morphs added."""
    copy(rest, out)
    for morph in range(first, first + count):
        weight = scalars[surface.targets[morph]]
        if weight != 0.0:
            weighted_sum(
                surface.morph_deltas.part(morph * surface.morph_stride, surface.morph_stride), weight, out, 1.0, out
            )


@routine
def skin_surface(surface: Surface, palette: Matrices, scalars: Span[Float32], out: Span[Float32]) -> None:
    """Directions are left in the output's place as raw vectors, and normalised a tile at a time, while still in cache.

    In one loop, the square root would wait for the whole blend, and the processor could not overlap the blocks.
    """
    blocks, rows, weights, stride = surface.blocks, surface.rows, surface.weights, surface.rest_stride
    has_normals, has_tangents, rest = surface.has_normals, surface.has_tangents, surface.rest
    positions = out.part(surface.positions_at, 3 * WIDTH * len(blocks))
    normals = out.part(surface.normals_at, 3 * WIDTH * len(blocks) * has_normals)
    tangents = out.part(surface.tangents_at, 4 * WIDTH * len(blocks) * has_tangents)
    morphed, influence, morph = stack_floats(), 0, 0
    for start in range(0, len(blocks), _TILE):
        stop = min(start + _TILE, len(blocks))
        for index in range(start, stop):
            block, source = blocks[index], rest.part(index * stride, stride)
            if block.morphs:
                _morph(surface, source, morph, block.morphs, scalars, morphed)
                source, morph = morphed, morph + block.morphs

            zero = Vec3(splat(0.0), splat(0.0), splat(0.0))
            x, y, z, origin = zero, zero, zero, zero
            for row in rows.part(influence, block.influences):
                joint, weight = matrix_at(palette, row), load(weights, influence * WIDTH)
                x, y = _add_column(x, joint, 0, weight), _add_column(y, joint, 4, weight)
                z, origin = _add_column(z, joint, 8, weight), _add_column(origin, joint, 12, weight)
                influence += 1
            matrix = Affine(x, y, z, origin)
            _store_interleaved(positions, 3 * WIDTH * index, map_point(matrix, load_vectors(source, POSITIONS)))

            if has_normals:
                # The inverse transpose is the cofactors over the determinant, of which only the sign matters.
                n, across = load_vectors(source, NORMALS), cross(y, z)
                turned = add(scaled(across, n.x), cross(subtract(scaled(z, n.y), scaled(y, n.z)), x))
                store_vectors(normals, 3 * WIDTH * index, scaled(turned, _sign(dot(x, across))))
            if has_tangents:
                along, sign = map_vector(matrix, load_vectors(source, TANGENTS)), _sign(dot(x, cross(y, z)))
                store_vectors(tangents, 4 * WIDTH * index, along)
                store(tangents, 4 * WIDTH * index + 3 * WIDTH, load(source, TANGENTS + 3 * WIDTH) * sign)

        for index in range(start, stop if has_normals else start):
            at = 3 * WIDTH * index
            _store_interleaved(
                normals, at, _unit_or(load_vectors(normals, at), load_vectors(rest, index * stride + NORMALS))
            )
        for index in range(start, stop if has_tangents else start):
            at = 4 * WIDTH * index
            along = _unit_or(load_vectors(tangents, at), load_vectors(rest, index * stride + TANGENTS))
            store(tangents, at, _interleave4(_join(along.x, along.y), _join(along.z, load(tangents, at + 3 * WIDTH))))


@inline
def _sign(determinant: float) -> float:
    return if_above(-determinant, 0.0, -1.0, 1.0)
