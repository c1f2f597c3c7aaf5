"""Directions and the rotations between them, in float64. Degenerate input gives zero or the identity, never NaN."""

import math

from ..native.compiler import inline, routine
from .geometry import Affine, Quat, Vec3, add, clamp, cross, dot, length, scaled, subtract

PARALLEL = 1e-4  # the sine below which float32 noise would choose the direction from one line to another


@inline
def no_rotation() -> Quat:
    return Quat(0.0, 0.0, 0.0, 1.0)


@inline
def smoothstep(value: float, start: float, end: float) -> float:
    """0 up to `start`, 1 from `end`, and an S between."""
    t = clamp((value - start) / (end - start), 0.0, 1.0)
    return t * t * (3.0 - 2.0 * t)


@routine
def wrapped(angle: float) -> float:
    """The same angle, from -pi to pi."""
    return math.atan2(math.sin(angle), math.cos(angle))


@routine
def direction(v: Vec3) -> Vec3:
    """Unit, or zero for a vector that points nowhere."""
    size = length(v)
    return scaled(v, 1.0 / size) if 1e-12 < size < math.inf else Vec3(0.0, 0.0, 0.0)


@inline
def rejection(v: Vec3, axis: Vec3) -> Vec3:
    """The part of `v` at right angles to a unit axis."""
    return subtract(v, scaled(axis, dot(v, axis)))


@routine
def perpendicular(axis: Vec3, preferred: Vec3, fallback: Vec3) -> Vec3:
    """A unit vector at right angles to a unit axis: the nearest to `preferred`, unless that lies along the axis."""
    for candidate in (preferred, fallback, Vec3(1.0, 0.0, 0.0)):
        rest = rejection(candidate, axis)
        if dot(rest, rest) > PARALLEL * PARALLEL * dot(candidate, candidate):
            return scaled(rest, 1.0 / length(rest))
    return Vec3(0.0, 1.0, 0.0)


@routine
def rotate(q: Quat, v: Vec3) -> Vec3:
    axis = Vec3(q.x, q.y, q.z)
    twice = scaled(cross(axis, v), 2.0)
    return add(add(v, scaled(twice, q.w)), cross(axis, twice))


@routine
def shortest_arc(start: Vec3, end: Vec3, preferred_axis: Vec3) -> Quat:
    """From the direction of one vector onto that of another. Only opposite ones leave a choice of axis."""
    lengths = math.sqrt(dot(start, start) * dot(end, end))
    w = lengths + dot(start, end)
    if not 1e-30 < lengths < math.inf:
        return no_rotation()
    if w > 1e-12 * lengths:
        axis = cross(start, end)
        scale = 1.0 / math.sqrt(dot(axis, axis) + w * w)
        return Quat(axis.x * scale, axis.y * scale, axis.z * scale, w * scale)
    axis = perpendicular(direction(start), preferred_axis, preferred_axis)
    return Quat(axis.x, axis.y, axis.z, 0.0)


@routine
def angle_between(a: Vec3, b: Vec3) -> float:
    return math.atan2(length(cross(a, b)), dot(a, b))


@routine
def part_of(q: Quat, weight: float) -> Quat:
    """A unit rotation with its angle, taken the short way, times `weight`."""
    sine = length(Vec3(q.x, q.y, q.z))
    if weight == 1.0 or sine == 0.0:
        return q
    half = math.atan2(sine, abs(q.w)) * weight
    scale = math.copysign(math.sin(half) / sine, q.w)
    return Quat(q.x * scale, q.y * scale, q.z * scale, math.cos(half))


@inline
def handedness(m: Affine) -> float:
    """1, or -1 for a mirror."""
    return math.copysign(1.0, dot(m.x, cross(m.y, m.z)))


@routine
def unmap_vector(m: Affine, v: Vec3) -> Vec3:
    """The vector that `m` takes to `v`. It is not finite if `m` flattens space."""
    across = cross(m.y, m.z)
    return scaled(Vec3(dot(v, across), dot(v, cross(m.z, m.x)), dot(v, cross(m.x, m.y))), 1.0 / dot(m.x, across))
