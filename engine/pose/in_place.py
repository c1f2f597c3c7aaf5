"""Takes a root path out of a clip. The path times the pose that is left gives the clip back.

The root moves back along the path, and so does whatever hangs beside it, such as feet that are not below the legs.
The empty nodes above the root stay with the entity: if they moved back, the root would travel within them, and would
swing wide in a blend of turning clips.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from ..arrays import Doubles
from ..data.clip import Channel, Clip
from ..data.hierarchy import parents_first
from ..data.model import Model
from ..data.sampling import model_matrices, sample_channel
from ..math import quaternions
from ..retarget.root_node import visible_nodes
from .key_times import key_times, refined
from .root_path import RootPath, about_y, channels_above, within_range

# From times to model-space motions: a turn about the vertical through the path's pivot, and then a translation.
_Correction = Callable[[Doubles], tuple[Doubles, Doubles]]

_TOLERANCE = 5e-5  # between two keys: of a quaternion's parts, and of a position as a share of the model's size
_ROUND = 1e-4  # how unequal a scale may be and still count as uniform


def in_place(clip: Clip, model: Model, root: int, path: RootPath, ignored: Collection[int] = ()) -> Clip:
    """The clip, on the model's nodes, without its path. The `ignored` nodes get no new keys."""
    if not path.steps.any():
        return clip

    def move_back(times: Doubles) -> tuple[Doubles, Doubles]:
        steps = path.at(times)
        return np.zeros(len(times)), path.pivot - steps[:, :3] - quaternions.rotate(about_y(steps[:, 3]), path.pivot)

    def turn_back(times: Doubles) -> tuple[Doubles, Doubles]:
        return -path.at(times)[:, 3], np.zeros((len(times), 3))

    chain = parents_first(clip.nodes, [root])
    first_visible = next((place for place, node in enumerate(chain) if node in visible_nodes(model)), len(chain))
    chain = chain[: first_visible + 1]
    nodes = _covering(clip, chain[:-1], _anywhere)
    clip = _corrected(clip, model, [node for node in nodes if node not in ignored], path, move_back)
    if path.turns:
        nodes = _covering(clip, chain[:-1], lambda node: _keeps_turns(clip, node, path.times))
        clip = _corrected(clip, model, [node for node in nodes if node not in ignored], path, turn_back)
    return clip


def _anywhere(_: int) -> bool:
    return True


def _covering(clip: Clip, wrappers: Sequence[int], may_enter: Callable[[int], bool]) -> list[int]:
    """The topmost nodes, or in place of a wrapper its children. A sheared matrix takes no keys, so it is a wrapper."""
    nodes = clip.nodes
    deepest = next((place for place in reversed(range(len(wrappers))) if may_enter(wrappers[place])), -1)
    entered = set(wrappers[: deepest + 1])
    animated = {channel.node for channel in clip.channels if channel.path != "weights"}
    found = []
    waiting = [node.index for node in nodes if node.parent is None]
    while waiting:
        index = waiting.pop()
        if index in entered or (nodes[index].sheared_matrix is not None and index not in animated):
            waiting += nodes[index].children
        else:
            found.append(index)
    return sorted(found)


def _keeps_turns(clip: Clip, node: int, times: Doubles) -> bool:
    """Whether a turn about +Y is still a rotation inside a node. Under an uneven scale it would be a shear."""
    matrices = model_matrices(clip.nodes, clip.channels, times, [node])[:, 0, :3, :3]
    squares = matrices @ matrices.transpose(0, 2, 1)
    along_x = squares[:, 0, 0]
    errors = np.abs([squares[:, 2, 2] - along_x, squares[:, 0, 1], squares[:, 0, 2], squares[:, 1, 2]])
    return bool((errors <= _ROUND * along_x).all())


def _corrected(clip: Clip, model: Model, nodes: Sequence[int], path: RootPath, correction: _Correction) -> Clip:
    new = {each[:2]: each for node in nodes for each in _corrected_channels(clip, model, node, path, correction)}
    channels = [*(channel for channel in clip.channels if channel[:2] not in new), *new.values()]
    return replace(clip, _read_channels=lambda: channels)


def _corrected_channels(clip: Clip, model: Model, index: int, path: RootPath, correction: _Correction) -> list[Channel]:
    node = clip.nodes[index]
    yaw, offsets = correction(path.times)
    if not yaw.any() and not offsets.any():
        return []
    turns = bool(yaw.any())
    paths = ("translation", "rotation")[: 1 + turns]
    channels = [each for each in channels_above(clip, index) if each.node != index or each.path in paths]
    own = {channel.path: channel for channel in channels if channel.node == index}
    rest_rotation = node.rotation.x, node.rotation.y, node.rotation.z, node.rotation.w

    def solve(times: Doubles) -> tuple[Doubles, Doubles, Doubles]:
        """The new translations and rotations, and how much the parent magnifies."""
        above: Doubles = np.eye(4)[None]
        if node.parent is not None:
            above = within_range(model_matrices(clip.nodes, channels, times, [node.parent])[:, 0], clip)
            above = above[:1] if (above == above[0]).all() else above
        to_parent = np.asarray(np.linalg.pinv(above[:, :3, :3]), np.float64)
        translations = (
            sample_channel(own["translation"], times) if "translation" in own else np.array([node.position], float)
        )
        rotations = sample_channel(own["rotation"], times) if "rotation" in own else np.array([rest_rotation])
        yaw, offsets = correction(times)
        if turns:
            arms = _times_vectors(above[:, :3, :3], translations) + above[:, :3, 3] - path.pivot
            offsets = offsets + quaternions.rotate(about_y(yaw), arms) - arms
            up = to_parent[:, :, 1] * np.sign(np.linalg.det(above))[:, None]  # an axis of rotation flips in a mirror
            up /= np.maximum(np.linalg.norm(up, axis=1, keepdims=True), 1e-30)
            back = np.column_stack([up * np.sin(yaw / 2)[:, None], np.cos(yaw / 2)])
            rotations = quaternions.align_signs(quaternions.normalize(quaternions.multiply(back, rotations)))
        return translations + _times_vectors(to_parent, offsets), rotations, np.abs(above[:, :3, :3]).max()

    def errors_in(times: Doubles) -> Doubles:
        translations, rotations, magnification = solve(times)
        positions = translations * magnification / model._prepared(_size)
        return np.hstack([positions, rotations]) if turns else positions

    times = refined(np.union1d(key_times(channels, clip.duration), path.times), errors_in, _TOLERANCE)
    return [
        Channel(index, name, "LINEAR", times.astype(np.float32), within_range(values, clip).astype(np.float32))
        for name, values in zip(paths, solve(times), strict=False)
    ]


def _times_vectors(matrices: Doubles, vectors: Doubles) -> Doubles:
    return (matrices @ vectors[:, :, None])[:, :, 0]


def _size(model: Model) -> float:
    """How far the nodes spread at rest."""
    return float(np.ptp(model_matrices(model.nodes, (), [0])[0, :, :3, 3], axis=0).max()) or 1.0
