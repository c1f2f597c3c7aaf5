"""Single vectors, rotations and affine maps in float64, as routines for kernels and functions for Python."""

import math
from typing import NamedTuple

from ..native.compiler import inline, routine


class Vec3(NamedTuple):
    x: float
    y: float
    z: float


class Quat(NamedTuple):
    x: float
    y: float
    z: float
    w: float


class Affine(NamedTuple):
    """The columns of a 4x4 matrix, without the last row."""

    x: Vec3
    y: Vec3
    z: Vec3
    origin: Vec3


@inline
def add(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.x + b.x, a.y + b.y, a.z + b.z)


@inline
def subtract(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.x - b.x, a.y - b.y, a.z - b.z)


@inline
def scaled(a: Vec3, factor: float) -> Vec3:
    return Vec3(a.x * factor, a.y * factor, a.z * factor)


@inline
def dot(a: Vec3, b: Vec3) -> float:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def cross(a: Vec3, b: Vec3) -> Vec3:
    return Vec3(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def length(a: Vec3) -> float:
    return math.sqrt(dot(a, a))


@inline
def lerp(a: Vec3, b: Vec3, t: float) -> Vec3:
    return add(a, scaled(subtract(b, a), t))


@inline
def quat_dot(a: Quat, b: Quat) -> float:
    return (a.x * b.x + a.y * b.y) + (a.z * b.z + a.w * b.w)


@inline
def quat_scaled(q: Quat, factor: float) -> Quat:
    return Quat(q.x * factor, q.y * factor, q.z * factor, q.w * factor)


@inline
def quat_sum(a: Quat, a_weight: float, b: Quat, b_weight: float) -> Quat:
    return Quat(
        a.x * a_weight + b.x * b_weight,
        a.y * a_weight + b.y * b_weight,
        a.z * a_weight + b.z * b_weight,
        a.w * a_weight + b.w * b_weight,
    )


@inline
def conjugate(q: Quat) -> Quat:
    """The inverse of a unit rotation."""
    return Quat(-q.x, -q.y, -q.z, q.w)


@inline
def clamp(value: float, least: float, most: float) -> float:
    """The nearest number in the range. NaN gives `least`."""
    if value > least:
        return value if value < most else most
    return least


@inline
def multiply(a: Quat, b: Quat) -> Quat:
    """The rotation by `b` and then by `a`. It serves for vectors of rotations too."""
    return Quat(
        a.w * b.x + a.x * b.w + a.y * b.z - a.z * b.y,
        a.w * b.y - a.x * b.z + a.y * b.w + a.z * b.x,
        a.w * b.z + a.x * b.y - a.y * b.x + a.z * b.w,
        a.w * b.w - a.x * b.x - a.y * b.y - a.z * b.z,
    )


@routine
def normalize(q: Quat) -> Quat:
    """The rotation that `q` stands for; the identity if it has no length."""
    size = math.sqrt(q.x * q.x + q.y * q.y + q.z * q.z + q.w * q.w)
    if size > 1e-30:
        return Quat(q.x / size, q.y / size, q.z / size, q.w / size)
    return Quat(0.0, 0.0, 0.0, 1.0)


@routine
def about(axis: Vec3, angle: float) -> Quat:
    """The rotation about a unit axis, in radians."""
    sine = math.sin(angle / 2)
    return Quat(axis.x * sine, axis.y * sine, axis.z * sine, math.cos(angle / 2))


@routine
def from_euler(degrees: Vec3) -> Quat:
    """Yaw (y) times pitch (x) times roll (z)."""
    yaw = about(Vec3(0.0, 1.0, 0.0), math.radians(degrees.y))
    if degrees.x == 0.0 and degrees.z == 0.0:
        return Quat(0.0, yaw.y, 0.0, yaw.w)
    pitch = about(Vec3(1.0, 0.0, 0.0), math.radians(degrees.x))
    return multiply(multiply(yaw, pitch), about(Vec3(0.0, 0.0, 1.0), math.radians(degrees.z)))


@routine
def slerp(a: Quat, b: Quat, t: float) -> Quat:
    """Between two unit rotations, the short way and at a constant rate."""
    cosine = a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w
    a_weight, b_weight = 1.0 - t, t
    if abs(cosine) < 1.0 - 1e-9:
        angle = math.acos(abs(cosine))
        a_weight, b_weight = math.sin(a_weight * angle), math.sin(b_weight * angle)
    if cosine < 0.0:
        b_weight = -b_weight
    return normalize(
        Quat(
            a.x * a_weight + b.x * b_weight,
            a.y * a_weight + b.y * b_weight,
            a.z * a_weight + b.z * b_weight,
            a.w * a_weight + b.w * b_weight,
        )
    )


@inline
def compose(position: Vec3, q: Quat, scale: Vec3) -> Affine:
    """Scale, then turn by a unit rotation, then move. It serves for vectors of transforms too."""
    x2, y2, z2 = q.x + q.x, q.y + q.y, q.z + q.z
    xx, yy, zz = q.x * x2, q.y * y2, q.z * z2
    xy, xz, yz = q.x * y2, q.x * z2, q.y * z2
    wx, wy, wz = q.w * x2, q.w * y2, q.w * z2
    return Affine(
        scaled(Vec3(1.0 - (yy + zz), xy + wz, xz - wy), scale.x),
        scaled(Vec3(xy - wz, 1.0 - (xx + zz), yz + wx), scale.y),
        scaled(Vec3(xz + wy, yz - wx, 1.0 - (xx + yy)), scale.z),
        position,
    )


@inline
def map_vector(m: Affine, v: Vec3) -> Vec3:
    return Vec3(
        m.x.x * v.x + m.y.x * v.y + m.z.x * v.z,
        m.x.y * v.x + m.y.y * v.y + m.z.y * v.z,
        m.x.z * v.x + m.y.z * v.y + m.z.z * v.z,
    )


@inline
def map_point(m: Affine, p: Vec3) -> Vec3:
    return add(add(add(m.origin, scaled(m.x, p.x)), scaled(m.y, p.y)), scaled(m.z, p.z))


@routine
def combine(outer: Affine, inner: Affine) -> Affine:
    """The map that applies `inner` and then `outer`."""
    x, y, z = map_vector(outer, inner.x), map_vector(outer, inner.y), map_vector(outer, inner.z)
    return Affine(x, y, z, map_point(outer, inner.origin))


@routine
def to_euler(rotation: Quat) -> Vec3:
    """Degrees that `from_euler` turns back into a unit rotation, with a pitch from -90 to 90."""
    x, y, z, _ = compose(Vec3(0.0, 0.0, 0.0), rotation, Vec3(1.0, 1.0, 1.0))
    level = math.hypot(z.x, z.z)
    pitch = math.atan2(-z.y, level)
    # Looking straight up or down, yaw and roll turn about one axis: yaw takes it all.
    yaw, roll = (math.atan2(z.x, z.z), math.atan2(x.y, y.y)) if level > 1e-6 else (math.atan2(-x.z, x.x), 0.0)
    return Vec3(math.degrees(pitch) + 0.0, math.degrees(yaw) + 0.0, math.degrees(roll) + 0.0)
