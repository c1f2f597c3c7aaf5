"""Which node is a model's root: the one whose travel is the whole body's."""

from collections.abc import Iterable

import numpy as np

from ..data.clip import Channel, Clip, key_values
from ..data.hierarchy import ancestors, parents_first
from ..data.model import Model
from ..data.sampling import model_matrices
from .naming import roles_by_name, side_of, words_of

_NOISE = 1e-5  # of a value, relative to its size
_BODY_PARTS = {"hand", "hands", "finger", "eye", "eyes", "eyeball", "head", "jaw", "foot", "feet", "tail"}


def find_root(model: Model) -> int | None:
    """The root that the model's own clips move."""
    return model._prepared(_own_root)


def _own_root(model: Model) -> int | None:
    return moving_root(model, model.clips)


def moving_root(model: Model, clips: Iterable[Clip], path: str = "translation") -> int | None:
    """The topmost node that carries the body, and whose translation, or other `path`, varies in one of the clips."""
    channels = (channel for clip in clips for channel in clip.channels if channel.path == path)
    carriers = model._prepared(_body_carriers)
    moving = {channel.node for channel in channels if channel.node in carriers and _varies(channel, model)}
    return next((node for node in carriers if node in moving), None)


def _varies(channel: Channel, model: Model) -> bool:
    keys = key_values(channel).astype(np.float64)
    change = np.abs(keys - keys[0]).max()
    size = np.abs(keys[0]).max()
    if change <= _NOISE * size:
        return False
    if change > _NOISE or (parent := model.nodes[channel.node].parent) is None:
        return bool(change > _NOISE)
    magnification = np.abs(model_matrices(model.nodes, (), [0], [parent])[0, 0, :3, :3]).max()
    return bool(change * magnification > _NOISE)


def visible_nodes(model: Model) -> frozenset[int]:
    """The nodes that move some vertex. Control bones, empties and the holders of skinned meshes move none."""
    return model._prepared(_visible_nodes)


def _visible_nodes(model: Model) -> frozenset[int]:
    used = np.zeros(len(model.palette_nodes), bool)
    for mesh in model.meshes:
        used[mesh.joints[mesh.weights > 0]] = True
    return frozenset(model.palette_nodes[used].tolist())


def _body_carriers(model: Model) -> dict[int, None]:
    """From the top down: a humanoid's hips, what they hang from, and any other node with most of the body below it."""
    nodes = model.nodes
    order = parents_first(nodes)
    visible = visible_nodes(model)
    hips = roles_by_name(nodes).get("Hips")
    depths = [0] * len(nodes)
    is_part = [False] * len(nodes)
    for index in order:
        node = nodes[index]
        if node.parent is not None:
            depths[index] = depths[node.parent] + 1
            words = words_of(node.name)
            is_named_part = bool((side_of(node.name) and len(node.name) > 1) or _BODY_PARTS & {*words})
            is_part[index] = is_named_part or node.parent == hips or is_part[node.parent]
    carried = [int(index in visible or not visible) for index in range(len(nodes))]
    for index in reversed(order):
        if (parent := nodes[index].parent) is not None:
            carried[parent] += carried[index]

    def carries_most(index: int) -> bool:
        # With no mesh to tell by, the nodes above may be mere wrappers, so they do not count.
        return 2 * carried[index] >= (len(visible) or len(nodes) - depths[index])

    found = {index for index in order if not is_part[index] and carries_most(index)}
    if hips is not None:
        found.update(ancestors(nodes, hips), [hips])
    return dict.fromkeys(sorted(found, key=lambda index: (depths[index], -carried[index], index)))
