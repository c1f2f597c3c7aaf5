"""Morphs and skins a surface, a vector of vertices at a time."""

from ..math.geometry import Affine, Vec3, add, cross, dot, map_point, map_vector, scaled, subtract
from ..native.compiler import inline, routine
from ..native.memory import prefetch
from ..native.structs import Float32, Span
from ..native.vectors import WIDTH, copysign, if_above, load, shuffle, splat, sqrt, store
from ..pose.layout import load_vectors, store_vectors
from ..pose.local_to_model import Matrices, matrix_at
from .morphs import apply_morphs
from .surface import Surface

_TILE = 32  # blocks
_AHEAD = 16 * 3 * WIDTH  # floats by which the output is fetched before it is written
_TINY = 1e-36  # a squared length that float32 cannot take the root of accurately
_join = shuffle(range(2 * WIDTH))
_interleave4 = shuffle([element * WIDTH + lane for lane in range(WIDTH) for element in range(4)])
# Two lanes of one vector and two of another, within each half. Shuffles that cross the halves are slower.
_evens, _odds, _evens_odds = (
    shuffle([half + lane for half in (0, 4) for lane in (first, first + 2, WIDTH + second, WIDTH + second + 2)])
    for first, second in ((0, 0), (1, 1), (0, 1))
)
_low, _high = shuffle(range(4)), shuffle(range(4, 8))


@inline
def _store_interleaved(out: Span[Float32], at: int, v: Vec3) -> None:
    """Eight x, y and z become x y z x y z ..."""
    xy, yz, zx = _evens(v.x, v.y), _odds(v.y, v.z), _evens_odds(v.z, v.x)
    xyzx, yzxy, zxyz = _evens(xy, zx), _evens_odds(yz, xy), _odds(zx, yz)
    store(out, at, _low(xyzx))
    store(out, at + 4, _low(yzxy))
    store(out, at + 8, _low(zxyz))
    store(out, at + 12, _high(xyzx))
    store(out, at + 16, _high(yzxy))
    store(out, at + 20, _high(zxyz))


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
def skin_surface(surface: Surface, palette: Matrices, scalars: Span[Float32], out: Span[Float32]) -> None:
    """Directions are left in the output's place as raw vectors, and normalised a tile at a time, while still in cache.

    In one loop, the square root would wait for the whole blend, and the processor could not overlap the blocks.
    """
    rest = surface.rest
    source = out if apply_morphs(surface.morphs, scalars, rest, out) else rest
    influences = surface.influences
    rows = surface.rows
    weights = surface.weights
    normals_at = surface.normals_at
    tangents_at = surface.tangents_at
    has_normals = tangents_at > normals_at
    has_tangents = len(rest) > tangents_at
    influence = 0
    for start in range(0, len(influences), _TILE):
        stop = min(start + _TILE, len(influences))
        for block in range(start, stop):
            zero = Vec3(splat(0.0), splat(0.0), splat(0.0))
            x, y, z, origin = zero, zero, zero, zero
            for row in rows.part(influence, influences[block]):
                joint = matrix_at(palette, row)
                weight = load(weights, influence * WIDTH)
                x, y = _add_column(x, joint, 0, weight), _add_column(y, joint, 4, weight)
                z, origin = _add_column(z, joint, 8, weight), _add_column(origin, joint, 12, weight)
                influence += 1
            matrix = Affine(x, y, z, origin)
            at = 3 * WIDTH * block
            for ahead in (_AHEAD, _AHEAD + 2 * WIDTH):
                prefetch(out, at + ahead)
                prefetch(out, normals_at + at + ahead)
            _store_interleaved(out, at, map_point(matrix, load_vectors(source, at)))

            if has_normals:
                # The inverse transpose is the cofactors over the determinant, of which only the sign matters.
                n = load_vectors(source, normals_at + at)
                across = cross(y, z)
                turned = add(scaled(across, n.x), cross(subtract(scaled(z, n.y), scaled(y, n.z)), x))
                store_vectors(out, normals_at + at, scaled(turned, _sign(dot(x, across))))
            if has_tangents:
                at = tangents_at + 4 * WIDTH * block
                store_vectors(out, at, map_vector(matrix, load_vectors(source, at)))
                store(out, at + 3 * WIDTH, load(source, at + 3 * WIDTH) * _sign(dot(x, cross(y, z))))

        for block in range(start, stop if has_normals else start):
            at = normals_at + 3 * WIDTH * block
            _store_interleaved(out, at, _unit_or(load_vectors(out, at), load_vectors(rest, at)))
        for block in range(start, stop if has_tangents else start):
            at = tangents_at + 4 * WIDTH * block
            along = _unit_or(load_vectors(out, at), load_vectors(rest, at))
            store(out, at, _interleave4(_join(along.x, along.y), _join(along.z, load(out, at + 3 * WIDTH))))


@inline
def _sign(determinant: float) -> float:
    return copysign(1.0, determinant + 0.0)  # the sum makes -0 positive
