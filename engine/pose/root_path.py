"""Splits a clip in two: its root's travel on the ground, and the pose that is left.

The ground frame is a move along x and z and a turn about +Y, in model space. It starts at the identity, and the frame
times the pose that is left gives the clip back.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Doubles
from ..data.clip import Channel, Clip, key_values
from ..data.model import Model
from ..data.sampling import model_matrices, parents_first, sample_channel
from ..data.skeleton import Node
from ..errors import AssetError
from ..math import quaternions

_NOISE = 1e-5  # of a translation, relative to its size
_CUTS = 8  # into which a curved or turning interval is cut
_SLIGHT_TURN = np.radians(2)
_UPRIGHT = 0.1  # the squared cosine of half the tilt beyond which a heading means little


def find_root(model: Model) -> int | None:
    """The topmost node whose translation varies in any of the model's clips."""
    return model._prepared(_own_root)


def _own_root(model: Model) -> int | None:
    return topmost_moving_node(model.nodes, model.clips)


def topmost_moving_node(nodes: Sequence[Node], clips: Iterable[Clip]) -> int | None:
    """Of travellers equally near the top, the one that carries most nodes."""
    moving = {channel.node for clip in clips for channel in clip.channels if _translates(channel)}
    order, depths, sizes = parents_first(nodes), [0] * len(nodes), [1] * len(nodes)
    for index in order:
        parent = nodes[index].parent
        depths[index] = 0 if parent is None else depths[parent] + 1
    for index in reversed(order):
        if (parent := nodes[index].parent) is not None:
            sizes[parent] += sizes[index]
    return min(moving, key=lambda index: (depths[index], -sizes[index], index), default=None)


def _translates(channel: Channel) -> bool:
    if channel.path != "translation":
        return False
    keys = key_values(channel)
    return bool(np.abs(keys - keys[0].astype(np.float64)).max() > _NOISE * max(1.0, float(np.abs(keys[0]).max())))


def ground_path(clip: Clip, root: int) -> tuple[Doubles, Doubles]:
    """Increasing times, and at each the ground frame's x, z and unwrapped yaw in radians."""
    above = set(parents_first(clip.nodes, [root]))
    channels = [channel for channel in clip.channels if channel.node in above and channel.path != "weights"]
    keys = [np.array([0, clip.duration or 1], np.float32), *(channel.times for channel in channels)]
    steps = [
        channel.times for channel in channels if channel.interpolation == "STEP" or not np.diff(channel.times).all()
    ]
    times = np.unique(np.concatenate([*keys, *(np.nextafter(each, -np.inf) for each in steps)]).clip(0))
    path = _path_at(clip, channels, root, times)
    if any(channel.interpolation == "CUBICSPLINE" for channel in channels) or _turns_fast(path):
        finer = np.interp(np.arange((len(times) - 1) * _CUTS + 1) / _CUTS, np.arange(len(times)), times)
        times = np.unique(finer.astype(np.float32))
        path = _path_at(clip, channels, root, times)
    return times.astype(np.float64), path


def _turns_fast(path: Doubles) -> bool:
    return bool(np.abs(np.diff(path[:, 2])).max() > _SLIGHT_TURN)


def _path_at(clip: Clip, channels: Sequence[Channel], root: int, times: np.ndarray) -> Doubles:
    matrices = _within_range(model_matrices(clip.nodes, channels, times, [root])[:, 0], clip)
    rotations = quaternions.from_matrices(matrices)
    turned = quaternions.multiply(rotations, quaternions.conjugate(rotations[0]))
    # Upside down, as in a roll, the slightest wobble would read as a spin, so the heading is bridged across.
    upright = turned[:, 1] ** 2 + turned[:, 3] ** 2 > _UPRIGHT
    upright[0] = True
    yaw = np.interp(times, times[upright], np.unwrap(2 * np.arctan2(turned[upright, 1], turned[upright, 3])))
    yaw -= yaw[0]
    origin = matrices[:, :3, 3] - quaternions.rotate(_about_y(yaw), matrices[0, :3, 3])
    return np.column_stack([origin[:, 0], origin[:, 2], yaw])


def _within_range(numbers: Doubles, clip: Clip) -> Doubles:
    """What overflows here would spread from the pose to the entity's Transform, and stay there."""
    if not (np.abs(numbers) <= np.finfo(np.float32).max).all():
        raise AssetError(f'clip "{clip.label}" has no root motion: its root lies beyond the range of 32-bit floats')
    return numbers


def _about_y(yaw: Doubles) -> Doubles:
    return np.column_stack([0 * yaw, np.sin(yaw / 2), 0 * yaw, np.cos(yaw / 2)])


def in_place(clip: Clip, root: int) -> Clip:
    """The clip with the root kept over the spot, and at the heading, of its first frame."""
    times, path = ground_path(clip, root)
    if not path.any():
        return clip
    node = clip.nodes[root]
    own = {channel.path: channel for channel in clip.channels if channel.node == root}
    above = np.eye(4)[None]
    if node.parent is not None:
        above = model_matrices(clip.nodes, clip.channels, times, [node.parent])[:, 0]
    spots = model_matrices(clip.nodes, clip.channels, times, [root])[:, 0, :, 3]
    spots[:, [0, 2]] = spots[0, [0, 2]]
    to_parent = np.linalg.pinv(_within_range(above, clip))
    replaced = {"translation": (to_parent @ spots[:, :, None])[:, :3, 0]}
    if np.abs(path[:, 2]).max() > 1e-9:
        # An axis of rotation flips in a mirror.
        up = to_parent[:, :3, 1] * np.sign(np.linalg.det(above))[:, None]
        up /= np.maximum(np.linalg.norm(up, axis=1, keepdims=True), 1e-30)
        back = np.column_stack([up * np.sin(-path[:, 2:] / 2), np.cos(path[:, 2] / 2)])
        rest = [[node.rotation.x, node.rotation.y, node.rotation.z, node.rotation.w]]
        rotations = sample_channel(own["rotation"], times) if "rotation" in own else rest
        replaced["rotation"] = quaternions.multiply(back, rotations)
    channels = [channel for channel in clip.channels if channel.node != root or channel.path not in replaced]
    channels += [
        Channel(root, path, "LINEAR", times.astype(np.float32), _within_range(replaced[path], clip).astype(np.float32))
        for path in ("translation", "rotation")
        if path in replaced
    ]
    return replace(clip, _read_channels=lambda: channels)
