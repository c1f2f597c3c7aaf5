"""A VRM animation on any humanoid."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Doubles, frozen
from ..data.clip import Channel, Clip, with_channels
from ..data.model import Model
from ..data.sampling import rest_pose
from ..data.skeleton import Node
from ..math import quaternions
from .baking import retarget_quietly
from .humanoid import stated_bones

_HALF_TURN = np.diag([-1.0, 1.0, -1.0, 1.0])


def fit_to_humanoid(clip: Clip, model: Model) -> Clip:
    """The clip for a model, with those of its expressions that the model has. It is made once."""
    fitted = model._prepared(_fitted)
    if clip not in fitted:
        channels = [*_bone_channels(clip, model), *(each for each in clip.channels if each.pointer in model.pointers)]
        fitted[clip] = with_channels(clip, channels, nodes=model.nodes, _skeletons=model.skeletons, _fit=None)
    return fitted[clip]


def _fitted(_: Model) -> WeakKeyDictionary[Clip, Clip]:
    return WeakKeyDictionary()


def _bone_channels(clip: Clip, model: Model) -> Sequence[Channel]:
    keyed = [each for each in clip.channels if each.node >= 0 and clip.nodes[each.node]._human_bone]
    bones = stated_bones(model.nodes)
    names = {clip.nodes[each.node]._human_bone for each in keyed}
    # A missing finger, toe or eye costs nothing. A missing bone of the trunk has its turn shared among the others.
    lacks_trunk = (names - bones.keys()) & {"hips", "spine", "chest", "upperChest", "neck"}
    if keyed and (lacks_trunk or not bones):
        return retarget_quietly(with_channels(clip, keyed), model, None)[0].channels
    return [*_between_t_poses(keyed, clip.nodes, model, bones)]


@np.errstate(all="ignore")
def _between_t_poses(
    channels: Sequence[Channel], nodes: Sequence[Node], model: Model, bones: dict[str, int]
) -> Iterator[Channel]:
    """VRM's own rule, for an avatar: both rest in a T-pose, so each bone turns alike in model space.

    It is linear in the keys, so they keep their times and their interpolation.
    """
    theirs = _rest_matrices(nodes)
    ours = _rest_matrices(model.nodes)
    if model._avatar.faces_back:
        ours = _HALF_TURN @ ours
    for channel in channels:
        source = nodes[channel.node]
        if source._human_bone not in bones:
            continue
        target = model.nodes[bones[source._human_bone]]
        their_parent = theirs[-1 if source.parent is None else source.parent]
        our_parent = ours[-1 if target.parent is None else target.parent]
        if channel.path == "rotation":
            before = _relative_rotation(our_parent, their_parent)
            after = _relative_rotation(theirs[source.index], ours[target.index])
            values = quaternions.multiply(quaternions.multiply(before, channel.values), after)
        elif channel.path == "translation" and source._human_bone == "hips":
            height = theirs[source.index, 1, 3]
            scale = ours[target.index, 1, 3] / height if height > 0 else 1.0
            move = np.linalg.pinv(np.nan_to_num(our_parent)) @ np.diag([scale, scale, scale, 1]) @ their_parent
            values = channel.values @ move[:3, :3].T
            (values[:, 1] if channel.interpolation == "CUBICSPLINE" else values)[...] += move[:3, 3]
        else:
            continue
        if np.isfinite(keys := values.astype(np.float32)).all():
            yield channel._replace(node=target.index, values=frozen(keys))


def _rest_matrices(nodes: Sequence[Node]) -> Doubles:
    """In model space, and then the identity, which stands for the parent of a topmost node."""
    return np.concatenate([rest_pose(nodes), np.eye(4)[None]])


def _relative_rotation(frame: Doubles, other: Doubles) -> Doubles:
    """The rotation of one matrix, relative to that of another."""
    first, second = quaternions.from_matrices([frame, other])
    return quaternions.multiply(quaternions.conjugate(first), second)
