"""Arrays of x, y, z, w quaternions in float64, for work done at load. Leading axes broadcast."""

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Doubles, frozen

IDENTITY = frozen(np.array([0.0, 0.0, 0.0, 1.0]))


def normalize(quaternions: ArrayLike) -> Doubles:
    """Scale to unit length. A zero quaternion becomes the identity."""
    q = np.asarray(quaternions, np.float64)
    length = np.linalg.norm(q, axis=-1, keepdims=True)
    return np.where(length > 0, q / np.where(length > 0, length, 1), IDENTITY)


def conjugate(quaternions: ArrayLike) -> Doubles:
    """The inverse of unit quaternions."""
    return np.asarray(quaternions, np.float64) * (-1, -1, -1, 1)


def multiply(left: ArrayLike, right: ArrayLike) -> Doubles:
    """The rotation `right` followed by `left`."""
    ax, ay, az, aw = np.moveaxis(np.asarray(left, np.float64), -1, 0)
    bx, by, bz, bw = np.moveaxis(np.asarray(right, np.float64), -1, 0)
    x = aw * bx + ax * bw + ay * bz - az * by
    y = aw * by - ax * bz + ay * bw + az * bx
    z = aw * bz + ax * by - ay * bx + az * bw
    return np.stack([x, y, z, aw * bw - ax * bx - ay * by - az * bz], axis=-1)


def rotate(quaternions: ArrayLike, vectors: ArrayLike) -> Doubles:
    """Turn vectors by unit quaternions."""
    q = np.asarray(quaternions, np.float64)
    v = np.asarray(vectors, np.float64)
    twice = 2 * np.cross(q[..., :3], v)
    return v + q[..., 3:] * twice + np.cross(q[..., :3], twice)


def between(start: ArrayLike, end: ArrayLike) -> Doubles:
    """The smallest rotation that turns the direction `start` onto `end`; the identity if either is zero."""
    a, b = np.broadcast_arrays(np.asarray(start, np.float64), np.asarray(end, np.float64))
    lengths = np.linalg.norm(a, axis=-1, keepdims=True) * np.linalg.norm(b, axis=-1, keepdims=True)
    w = lengths + np.sum(a * b, axis=-1, keepdims=True)
    opposite = w < 1e-14 * lengths
    any_normal = np.cross(a, np.eye(3)[np.argmin(np.abs(a), axis=-1)])
    axis = np.where(opposite, any_normal, np.cross(a, b))
    return normalize(np.concatenate([axis, np.where(opposite, 0, w)], axis=-1))


def slerp(start: ArrayLike, end: ArrayLike, t: ArrayLike) -> Doubles:
    """Turn the short way between unit quaternions at a constant rate. `t` has no last axis."""
    a, b = np.asarray(start, np.float64), np.asarray(end, np.float64)
    u = np.asarray(t, np.float64)[..., None]
    cosine = np.sum(a * b, axis=-1, keepdims=True)
    half_turns = np.arccos(np.minimum(np.abs(cosine), 1)) / np.pi
    # sinc keeps the ratio of the two weights right as the angle goes to 0.
    toward = np.where(cosine < 0, -b, b)
    return normalize(a * (1 - u) * np.sinc((1 - u) * half_turns) + toward * u * np.sinc(u * half_turns))


def align_signs(keys: ArrayLike) -> Doubles:
    """Negate keys, along the first axis, so that each lies on the same side as the one before."""
    q = np.array(keys, np.float64)
    q[1:] *= np.cumprod(np.where(np.sum(q[1:] * q[:-1], axis=-1, keepdims=True) < 0, -1, 1), axis=0)
    return q


def to_matrices(quaternions: ArrayLike) -> Doubles:
    """The (..., 3, 3) matrices of unit quaternions, which multiply column vectors."""
    x, y, z, w = np.moveaxis(np.asarray(quaternions, np.float64), -1, 0)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    return np.stack([np.stack(row, axis=-1) for row in rows], axis=-2)


def from_matrices(matrices: ArrayLike) -> Doubles:
    """The rotations of (..., 3, 3) or (..., 4, 4) matrices. Scale is divided out, and a mirror is taken to be in x."""
    m = np.asarray(matrices, np.float64)[..., :3, :3]
    lengths = np.linalg.norm(m, axis=-2, keepdims=True)
    m = m / np.where(lengths > 0, lengths, 1)
    m[..., 0] *= np.where(np.linalg.det(m) < 0, -1, 1)[..., None]
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(m, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its own components; the largest component loses least to rounding.
    rows = [
        [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
        [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
        [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
        [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
    ]
    products = np.stack([np.stack(row, axis=-1) for row in rows], axis=-2)
    largest = np.argmax(np.diagonal(products, axis1=-2, axis2=-1), axis=-1)
    return normalize(np.take_along_axis(products, largest[..., None, None], axis=-2)[..., 0, :])
