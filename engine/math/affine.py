"""Taking affine maps apart, in float64, for kernels."""

from ..native.compiler import routine
from .geometry import (
    Affine,
    Quat,
    Vec3,
    combine,
    compose,
    conjugate,
    cross,
    dot,
    length,
    map_vector,
    multiply,
    normalize,
    scaled,
)
from .rotations import handedness

_TINY = 1e-150  # added to a length, so that an axis of no length stays at zero


@routine
def rotation_of(m: Affine) -> Quat:
    """Its rotation, less any scale. A mirror counts as a negative scale in x."""
    x = scaled(m.x, handedness(m) / (length(m.x) + _TINY))
    y = scaled(m.y, 1.0 / (length(m.y) + _TINY))
    z = scaled(m.z, 1.0 / (length(m.z) + _TINY))
    # Each case divides by an element that is known to be large.
    if z.z < 0.0 and x.x > y.y:
        q = Quat(1.0 + x.x - y.y - z.z, x.y + y.x, z.x + x.z, y.z - z.y)
    elif z.z < 0.0:
        q = Quat(x.y + y.x, 1.0 - x.x + y.y - z.z, y.z + z.y, z.x - x.z)
    elif x.x < -y.y:
        q = Quat(z.x + x.z, y.z + z.y, 1.0 - x.x - y.y + z.z, x.y - y.x)
    else:
        q = Quat(y.z - z.y, z.x - x.z, x.y - y.x, 1.0 + x.x + y.y + z.z)
    return normalize(q)


@routine
def rigid(origin: Vec3, rotation: Quat) -> Affine:
    return compose(origin, rotation, Vec3(1.0, 1.0, 1.0))


@routine
def relative_to(frame: Affine, m: Affine) -> Affine:
    """The map that, combined with `frame`, gives `m`. If `frame` flattens space there is none, and it is zero."""
    a = cross(frame.y, frame.z)
    b = cross(frame.z, frame.x)
    c = cross(frame.x, frame.y)
    volume = dot(frame.x, a)
    factor = 1.0 / volume if abs(volume) > _TINY else 0.0
    inverse = Affine(
        scaled(Vec3(a.x, b.x, c.x), factor),
        scaled(Vec3(a.y, b.y, c.y), factor),
        scaled(Vec3(a.z, b.z, c.z), factor),
        frame.origin,
    )
    return combine(Affine(inverse.x, inverse.y, inverse.z, scaled(map_vector(inverse, frame.origin), -1.0)), m)


@routine
def turned(m: Affine, before: Quat, after: Quat) -> Affine:
    """Its axes, with one rotation in place of another."""
    return combine(rigid(m.origin, multiply(after, conjugate(before))), m)
