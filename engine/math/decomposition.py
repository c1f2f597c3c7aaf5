"""A matrix as a position, a rotation and a scale."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pyglm import glm

from ..arrays import Doubles

_SHEAR = 5e-6  # how far a unit axis may be from the rotation's, which is more than float32 rounding explains
_ERASED_AXES = 1e-12 * np.eye(3)  # stand in for axes of zero scale, too short to pull on the others


class Decomposed(NamedTuple):
    position: Doubles
    rotation: Doubles  # a unit quaternion: x, y, z, w
    scale: Doubles
    has_shear: bool  # if so, the other three only approximate the matrix


def decompose(matrix: Doubles, scale_signs: ArrayLike = 1) -> Decomposed:
    """Split a finite 4x4 matrix that multiplies column vectors. The rotation is the one nearest to its axes.

    The scale takes `scale_signs`, each 1 or -1. If those do not account for a mirror, x changes sign.
    """
    basis = matrix[:3, :3]
    scale = np.linalg.norm(basis, axis=0) * np.asarray(scale_signs)
    axes = np.divide(basis, scale, out=_ERASED_AXES.copy(), where=scale != 0)
    if scale.all() and np.linalg.det(axes) < 0:
        scale[0] *= -1
        axes[:, 0] *= -1
    left, _, right = np.linalg.svd(axes)
    left[:, 2] *= np.sign(np.linalg.det(left @ right))
    nearest = left @ right
    has_shear = np.linalg.norm(axes - nearest, axis=0).max(initial=0, where=scale != 0) > _SHEAR
    rotation = glm.normalize(glm.quat_cast(glm.dmat3(*nearest.T.ravel().tolist())))
    return Decomposed(matrix[:3, 3], np.array([rotation.x, rotation.y, rotation.z, rotation.w]), scale, bool(has_shear))
