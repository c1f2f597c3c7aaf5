"""Morphs and skins a surface, a vector of vertices at a time."""

from ..geometry import Affine, Vec3, add, cross, dot, map_point, map_vector, scaled
from ..native.compiler import inline, routine
from ..native.lanes import WIDTH, copysign, if_above, load, shuffle, splat, sqrt, store
from ..native.structs import Float32, Span
from ..pose.layout import load_vectors
from ..pose.matrices import Matrices, matrix_at
from .surface import NORMALS, POSITIONS, TANGENTS, Surface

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
def _unit_or(v: Vec3, sign: float, fallback: Vec3) -> Vec3:
    """`v` at length 1, times `sign`; the fallback where a scale of zero has left no direction."""
    size = sqrt(dot(v, v))
    factor = sign / size
    sound = size + factor * size * 0.0  # NaN if the size is 0 or has overflowed
    return Vec3(
        if_above(sound, 1e-18, v.x * factor, fallback.x),
        if_above(sound, 1e-18, v.y * factor, fallback.y),
        if_above(sound, 1e-18, v.z * factor, fallback.z),
    )


@inline
def _morphed(surface: Surface, attribute: int, rest: Vec3, morphs: range, scalars: Span[Float32]) -> Vec3:
    for morph in morphs:
        weight = scalars[surface.targets[morph]]
        if weight != 0.0:
            rest = add(rest, scaled(load_vectors(surface.shifts, morph * surface.shift_stride + attribute), weight))
    return rest


@routine
def skin_surface(surface: Surface, palette: Matrices, scalars: Span[Float32], out: Span[Float32]) -> None:
    rest, rows, weights = surface.rest, surface.rows, surface.weights
    rest_at = influence = morph = vertex = 0
    for block in surface.blocks:
        zero = Vec3(splat(0.0), splat(0.0), splat(0.0))
        x, y, z, origin = zero, zero, zero, zero
        for row in rows.part(influence, block.influences):
            joint, weight = matrix_at(palette, row), load(weights, influence * WIDTH)
            x, y = _add_column(x, joint, 0, weight), _add_column(y, joint, 4, weight)
            z, origin = _add_column(z, joint, 8, weight), _add_column(origin, joint, 12, weight)
            influence += 1
        matrix, morphs = Affine(x, y, z, origin), range(morph, morph + block.morphs)

        position = _morphed(surface, POSITIONS, load_vectors(rest, rest_at + POSITIONS), morphs, scalars)
        _store_interleaved(out, surface.positions_at + 3 * vertex, map_point(matrix, position))
        if surface.has_normals or surface.has_tangents:
            # Normals go through the inverse transpose, which is the cofactors over the determinant.
            cofactors = Affine(cross(y, z), cross(z, x), cross(x, y), origin)
            handedness = copysign(1.0, dot(x, cofactors.x) + 0.0)
            if surface.has_normals:
                normal = load_vectors(rest, rest_at + NORMALS)
                turned = map_vector(cofactors, _morphed(surface, NORMALS, normal, morphs, scalars))
                _store_interleaved(out, surface.normals_at + 3 * vertex, _unit_or(turned, handedness, normal))
            if surface.has_tangents:
                tangent = load_vectors(rest, rest_at + TANGENTS)
                turned = map_vector(matrix, _morphed(surface, TANGENTS, tangent, morphs, scalars))
                tangent = _unit_or(turned, 1.0, tangent)
                w = load(rest, rest_at + TANGENTS + 3 * WIDTH) * handedness
                store(
                    out,
                    surface.tangents_at + 4 * vertex,
                    _interleave4(_join(tangent.x, tangent.y), _join(tangent.z, w)),
                )
        rest_at += surface.rest_stride
        morph += block.morphs
        vertex += WIDTH
