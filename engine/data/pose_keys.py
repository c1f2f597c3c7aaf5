"""Poses in model space as the channels that give them."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Doubles, Floats, frozen
from ..math import quaternions
from .clip import Channel, ChannelPath
from .skeleton import Node, rest_value

_NOISE = 2e-6  # relative; what float32 matrices leave


def channels_from_poses(nodes: Sequence[Node], times: Floats, poses: Floats, motion: Doubles) -> Iterator[Channel]:
    """Keys for all that leaves the rest pose. `motion` moves the whole model, and is keyed on its topmost nodes.

    `poses` is (times, nodes, 4, 4) and `motion` is (times, 4, 4). Both multiply column vectors.
    """
    extent = float(np.abs(poses[..., :3, 3]).max(initial=0))
    for node in nodes:
        pose = poses[:, node.index].astype(np.float64)
        parent = np.eye(4)[None] if node.parent is None else poses[:, node.parent].astype(np.float64)
        local = motion @ pose if node.parent is None else _relative_to(parent, pose)
        if node.sheared_matrix is not None and np.allclose(local, np.array(node.sheared_matrix), atol=1e-5):
            continue
        length_noise = _NOISE * extent / max(float(np.abs(parent[:, :3, :3]).max()), 1e-30)
        yield from channels_from_matrices(node, times, local, length_noise)


def channels_from_matrices(node: Node, times: Floats, local: Doubles, length_noise: float) -> Iterator[Channel]:
    """Keys for all of one node that leaves the rest pose. `local` is (times, 4, 4), relative to its parent."""
    for path, values in _moving_parts(node, local, length_noise):
        yield Channel(node.index, path, "LINEAR", times, frozen(values.astype(np.float32)))


def _relative_to(parents: Doubles, children: Doubles) -> Doubles:
    """A parent with a scale of 0 has no inverse, and there any answer gives the same pose."""
    local = children.copy()
    local[:, :3, 3] -= parents[:, :3, 3]
    local[:, :3] = np.linalg.pinv(parents[:, :3, :3]) @ local[:, :3]
    return local


def _moving_parts(node: Node, local: Doubles, length_noise: float) -> Iterator[tuple[ChannelPath, Doubles]]:
    rest_scale = np.array(node.scale)
    signs = np.where(rest_scale < 0, -1, 1)
    axes = local[:, :3, :3] * signs
    scales = np.linalg.norm(axes, axis=1) * signs
    scales[:, 0] *= np.where(np.linalg.det(axes) < 0, -1, 1)  # as `from_matrices` takes a mirror to be in x
    rotations = quaternions.align_signs([rest_value(node, "rotation"), *quaternions.from_matrices(axes)])
    if np.abs(local[:, :3, 3] - np.array(node.position)).max() > length_noise:
        yield "translation", local[:, :3, 3]
    if np.abs(rotations - rotations[0]).max() > _NOISE:
        yield "rotation", rotations[1:]
    if np.abs(scales - rest_scale).max() > _NOISE * np.abs(rest_scale).max():
        yield "scale", scales
