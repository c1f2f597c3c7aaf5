"""Checks the poses that a game gives from outside, and starts their release."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from pyglm import glm

from ..engine.arrays import Doubles, Ints
from ..engine.data.model import Model
from ..engine.errors import ArgumentError
from ..engine.graph.instance import GraphInstance
from ..engine.local_values import previewed_pose
from ..engine.math.geometry import Quat
from ..engine.native.vectors import WIDTH
from ..engine.outside_poses import OutsidePose
from ..engine.pose.release import fade_out
from ..engine.pose.skeleton import skeleton_of
from .arguments import LARGEST_FLOAT32

_LAST_ROW = np.array([0, 0, 0, 1])
_ROUNDING = 1e-4  # in the last row of a matrix that has been inverted in float32


def _joints_by_key(model: Model) -> dict[str | int, int]:
    joints = skeleton_of(model).joints
    return {name: joints[node.index] for name, node in model._nodes_by_name.items()} | dict(enumerate(joints))


def as_joints(nodes: Any, model: Model) -> Ints:
    """Names or glTF indices, each of another node."""
    if isinstance(nodes, str) or not isinstance(nodes, Iterable) or getattr(nodes, "ndim", 1) != 1:
        raise ArgumentError(f"nodes must be a list of names or glTF indices, not {nodes!r:.80}")
    known = model._prepared(_joints_by_key)
    keys = nodes.tolist() if isinstance(nodes, np.ndarray) else list(nodes)
    joints = [known[key] if type(key) in (str, int) and key in known else known[model.node(key).index] for key in keys]
    if len(set(joints)) < len(joints):
        twice = next(key for key, joint in zip(keys, joints, strict=True) if joints.count(joint) > 1)
        raise ArgumentError(f'node "{twice}" is given twice')
    return np.array(joints, np.int32)


def as_matrices(matrices: Any, count: int) -> Doubles:
    """Column-major affine matrices, as an array or as `glm.mat4`s."""
    wanted = f"matrices must be ({count}, 4, 4) numbers, one matrix for each node"
    try:
        if not isinstance(matrices, np.ndarray):  # numpy alone would read a glm matrix row by row
            matrices = [each.to_list() if isinstance(each, glm.mat4 | glm.dmat4) else each for each in matrices]
        array = np.asarray(matrices, np.float64) if len(matrices) else np.zeros((0, 4, 4))
    except (TypeError, ValueError, OverflowError):
        raise ArgumentError(f"{wanted}, not {matrices!r:.80}") from None
    if array.shape != (count, 4, 4):
        raise ArgumentError(f"{wanted}, not {array.shape}")
    if not (is_finite := np.abs(array) <= LARGEST_FLOAT32).all():
        raise ArgumentError(f"matrices[{np.argwhere(~is_finite)[0, 0]}] must hold finite numbers")
    if not (is_affine := np.abs(array[:, :, 3] - _LAST_ROW) <= _ROUNDING).all():
        raise ArgumentError(
            f"matrices[{np.argwhere(~is_affine)[0, 0]}] must be column-major, with its position in [3, :3] and "
            "(0, 0, 0, 1) in [:, 3]; is it transposed?"
        )
    return array


def release_values(instance: GraphInstance, outside: OutsidePose, node: int, paths: Sequence[str], fade: float) -> None:
    """Fade some properties of a node from where they are, if they are driven or already fading."""
    graph = instance.graph
    present = previewed_pose(instance)
    for path in paths:
        at, _, count = graph.skeleton.locate(node, path)
        if path == "weights":
            properties = {f"{node} weights {number}": slice(at + number, at + number + 1) for number in range(count)}
        else:
            properties = {f"{node} {path}": slice(at, at + count * WIDTH, WIDTH)}
        for name, floats in properties.items():
            row = outside.released(name)
            driven = np.flatnonzero(~np.isnan(instance.driven.array[floats])).tolist()
            if driven:
                row.value = Quat(*[*np.nan_to_num(present[floats]).tolist(), 0, 0, 0][:4])
                row.elements = sum(1 << element for element in driven) | (row.elements if row.weight.value else 0)
                row.weight.value = 1
                row.weight.rate = 0
                row.arc.last_turn = Quat(0, 0, 0, 0)
            fade_out(row.weight, fade)
