"""Reading joints relative to their parents. A character stores only its model pose until somebody does."""

import math

import numpy as np
from pyglm import glm

from .arrays import Floats
from .graph.instance import GraphInstance
from .native.vectors import WIDTH
from .pose.layout import BLOCK, MATRIX, joint_offset
from .posing import PREVIEW, pose_now

_PARTS = {"translation": slice(0, 3), "rotation": slice(3, 7), "scale": slice(7, 10)}  # of a joint's ten values


def previewed_pose(instance: GraphInstance) -> Floats:
    """The local pose where playback now stands, before modifiers. It lasts until something else is posed."""
    work = instance.graph.workspace
    pose_now(instance.row, work, PREVIEW)
    return work.tasks.buffers.array[: instance.graph.skeleton.pose_size]


def last_local_pose(instance: GraphInstance) -> Floats:
    """The local pose behind the model pose, except at joints that modifiers have moved."""
    pose = instance.local_pose.array
    if not len(pose) or math.isnan(pose[0]):
        pose = instance.keep_local_pose().array
        _recover(instance, pose)
    return pose


def modified_values(instance: GraphInstance, joint: int, path: str) -> list[float]:
    """A property of a joint that modifiers have moved."""
    sampled = last_local_pose(instance)[_lane(joint)].tolist()
    return _from_matrices(instance, joint, sampled)[_PARTS[path]]


def _lane(joint: int) -> slice:
    """A joint's ten values in a pose."""
    at = joint_offset(joint)
    return slice(at, at + BLOCK - WIDTH + 1, WIDTH)


def _recover(instance: GraphInstance, pose: Floats) -> None:
    """Work out a local pose that was not stored. Playback may have moved on since, and then the matrices decide."""
    skeleton = instance.graph.skeleton
    size = skeleton.joint_count * MATRIX
    posed = instance.model_pose.array
    pose[:] = previewed_pose(instance)
    pose[skeleton.scalars_at :] = posed[size:]
    if not np.array_equal(instance.graph.workspace.preview.array[:size], posed[:size]):
        for joint in range(skeleton.joint_count):
            pose[_lane(joint)] = _from_matrices(instance, joint, pose[_lane(joint)].tolist())


def _from_matrices(instance: GraphInstance, joint: int, likely: list[float]) -> list[float]:
    """A joint's ten values. Each of `likely` stands where it fits, or where the matrices cannot tell."""
    parent = instance.graph.skeleton.data.parents[joint]
    above = _matrix(instance, parent) if parent >= 0 else glm.dmat4()
    local = glm.inverse(above) * _matrix(instance, joint)
    axes = glm.dmat3(local)
    x, y, z = (math.copysign(glm.length(axes[axis]), likely[7 + axis]) for axis in range(3))
    if not 0 < abs(x * y * z) < math.inf:
        return likely
    x *= math.copysign(1, glm.determinant(axes) * x * y * z)
    q = glm.normalize(glm.quat_cast(glm.dmat3(*axes[0] / x, *axes[1] / y, *axes[2] / z)))
    sign = math.copysign(1, q.x * likely[3] + q.y * likely[4] + q.z * likely[5] + q.w * likely[6])
    position = [*local[3].xyz]
    found = position, [sign * q.x, sign * q.y, sign * q.z, sign * q.w], [x, y, z]
    noise = 1e-6 * (glm.length(above[3].xyz) / glm.length(above[0]) + math.hypot(*position)), 1e-6, 1e-5 * abs(x)
    values = []
    for part, numbers, tolerance in zip(_PARTS.values(), found, noise, strict=True):
        values += likely[part] if math.dist(numbers, likely[part]) <= tolerance else numbers
    return values


def _matrix(instance: GraphInstance, joint: int) -> glm.dmat4:
    return glm.dmat4(*instance.model_pose.array[joint * MATRIX : (joint + 1) * MATRIX].tolist())
