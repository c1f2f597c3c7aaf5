"""A clip's exact values at many times at once, in float64, for work done at load."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Doubles
from ..math import quaternions
from .clip import Channel
from .hierarchy import parents_first
from .skeleton import Node, rest_value


def sample_channel(channel: Channel, times: ArrayLike) -> Doubles:
    """The (times, width) values of a channel, held outside its keys. At a cut the later key wins."""
    at = np.asarray(times, np.float64).reshape(-1)
    keys = channel.times.astype(np.float64)
    values = channel.values
    passed = np.searchsorted(keys, at, side="right")
    before, after = np.maximum(passed - 1, 0), np.minimum(passed, len(keys) - 1)
    span = keys[after] - keys[before]
    fraction = np.divide(at - keys[before], span, out=np.zeros_like(at), where=span > 0)
    start, end = values[before].astype(np.float64), values[after].astype(np.float64)
    is_rotation = channel.path == "rotation"
    u = fraction[:, None]

    if channel.interpolation == "STEP":
        result = start
    elif channel.interpolation == "CUBICSPLINE":
        rise = u * u * (3 - 2 * u)
        tangents = (1 - u) * start[:, 2] - u * end[:, 0]
        result = (1 - rise) * start[:, 1] + rise * end[:, 1] + span[:, None] * u * (1 - u) * tangents
    elif is_rotation:
        result = quaternions.slerp(quaternions.normalize(start), quaternions.normalize(end), fraction)
    else:
        result = start + u * (end - start)
    return quaternions.normalize(result) if is_rotation else result


def model_matrices(
    nodes: Sequence[Node], channels: Iterable[Channel], times: ArrayLike, wanted: Iterable[int] | None = None
) -> Doubles:
    """The (times, wanted, 4, 4) model-space matrices, translation in `[..., :3, 3]`. By default, every node."""
    at = np.asarray(times, np.float64).reshape(-1)
    indices = range(len(nodes)) if wanted is None else list(wanted)
    keyed: dict[int, dict[str, Channel]] = {}
    for channel in channels:
        if channel.path in ("translation", "rotation", "scale"):
            keyed.setdefault(channel.node, {})[channel.path] = channel

    matrices: dict[int, Doubles] = {}
    for index in parents_first(nodes, indices):
        node = nodes[index]
        local = _local_matrices(node, keyed.get(index, {}), at)
        matrices[index] = local if node.parent is None else matrices[node.parent] @ local

    result = np.empty((len(at), len(indices), 4, 4))
    for column, index in enumerate(indices):
        result[:, column] = matrices[index]
    return result


def rest_pose(nodes: Sequence[Node]) -> Doubles:
    """The (nodes, 4, 4) model-space matrices at rest, finite even where the nodes' scales overflow."""
    return np.nan_to_num(model_matrices(nodes, (), [0])[0])


def _local_matrices(node: Node, keyed: Mapping[str, Channel], times: Doubles) -> Doubles:
    """(times, 4, 4), or (1, 4, 4) for a node that stays at rest."""
    if not keyed and node.sheared_matrix is not None:
        return np.array(node.sheared_matrix.to_list()).T[None]

    def values(path: str) -> Doubles:
        return sample_channel(keyed[path], times) if path in keyed else np.array([rest_value(node, path)])

    rotations = quaternions.normalize(values("rotation"))
    local = np.zeros((len(times) if keyed else 1, 4, 4))
    local[:, :3, :3] = quaternions.to_matrices(rotations) * values("scale")[:, None, :]
    local[:, :3, 3] = values("translation")
    local[:, 3, 3] = 1
    return local
