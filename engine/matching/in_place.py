"""Takes a path out of a take, which then plays round the origin and faces the model's front."""

from collections.abc import Iterator

import numpy as np

from ..arrays import Doubles
from ..data.clip import Channel, Clip
from ..data.hierarchy import ancestors
from ..data.model import Model
from ..data.pose_keys import channels_from_matrices
from ..data.sampling import model_matrices
from ..math import quaternions
from ..pose.key_times import key_times
from ..pose.root_path import about_y, channels_above, within_range
from ..pose.skeleton import skeleton_of
from ..retarget.root_node import visible_nodes
from .body import body_of
from .paths import path_at


def channels_in_place(clip: Clip, model: Model, times: Doubles, path: Doubles, hip_heights: Doubles) -> list[Channel]:
    """The clip's channels without the path, and with the hips at these heights.

    The empty nodes above the hips stay at rest. Takes head every way, so if those nodes kept their turns, the hips
    would turn against them and a blend would swing.
    """
    hips = body_of(model).hips
    above = ancestors(clip.nodes, hips)
    wrappers = above[: next((place for place, node in enumerate(above) if node in visible_nodes(model)), len(above))]
    moves = [channel for channel in clip.channels if channel.path in ("translation", "rotation", "scale")]
    animated = {node for each in moves for node in (*ancestors(clip.nodes, each.node), each.node)}
    tops = [node.index for node in clip.nodes if node.parent in (None, *wrappers) and node.index not in wrappers]
    tops = [node for node in tops if node in animated or node in (*above, hips)]
    replaced = {each[:2] for each in moves if each.node in (*wrappers, *tops)}
    kept = [channel for channel in clip.channels if channel[:2] not in replaced]
    return [*kept, *(channel for node in tops for channel in _moved_back(clip, model, node, times, path, hip_heights))]


def _moved_back(
    clip: Clip, model: Model, index: int, times: Doubles, path: Doubles, hip_heights: Doubles
) -> Iterator[Channel]:
    """Keys for a node whose parent is now at rest. They lie at its own times, and at the path's in any long gap."""
    channels = channels_above(clip, index)
    keys = key_times(channels, clip.duration)
    after = np.searchsorted(keys, times).clip(1, len(keys) - 1)
    is_in_gap = np.minimum(times - keys[after - 1], keys[after] - times) > times[1] / 2
    keys = np.union1d(keys, times[is_in_gap].astype(np.float32)).astype(np.float64)

    steps = path_at(keys, times, path)
    hips = body_of(model).hips
    keyed_heights = model_matrices(clip.nodes, channels_above(clip, hips), keys, [hips])[:, 0, 1, 3]
    steps[:, 1] = keyed_heights - np.interp(keys, times, hip_heights)
    matrices = model_matrices(clip.nodes, channels, keys, [index])[:, 0]
    matrices[:, :3, 3] -= steps[:, :3]
    matrices[:, :3] = quaternions.to_matrices(about_y(-steps[:, 3])) @ matrices[:, :3]
    node = clip.nodes[index]
    if node.parent is not None:
        matrices = np.linalg.pinv(skeleton_of(model).rest_matrices[node.parent]) @ matrices
    return channels_from_matrices(node, keys.astype(np.float32), within_range(matrices, clip), 0.0)
