"""The poses from which a clip's motion is measured, and to which it is added."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.clip import Channel, ChannelPath, Clip
from ..data.matching import match_nodes
from ..data.model import Model
from ..data.sampling import model_matrices, sample_channel
from ..errors import ArgumentError
from .humanoid import stated_bones
from .pairing import Pairing
from .posture import has_limbs
from .roles import Roles
from .standing import Reference, placed_for, reference_pose, squared


class References(NamedTuple):
    source: Reference
    target: Reference
    keeps_ground: bool  # the rigs are two different humanoids


def find_references(
    pairing: Pairing, clip: Clip, onto: Model, rest: Model | Clip | None, *, are_humanoids: bool
) -> References:
    source = Reference(model_matrices(clip.nodes, (), [0])[0])
    target = Reference(model_matrices(onto.nodes, (), [0])[0])
    is_same_rig = source.pose.shape == target.pose.shape and np.allclose(source.pose, target.pose)
    roles = pairing.source_roles
    if rest is not None:
        source = Reference(_given_pose(clip, rest, roles), is_captured=isinstance(rest, Clip))
    if not (are_humanoids and has_limbs(roles) and has_limbs(pairing.target_roles)) or (is_same_rig and rest is None):
        return References(source, target, False)

    if rest is None:
        source = reference_pose(clip.nodes, clip._skeletons, roles, [clip])
    elif source.is_captured:
        source = source._replace(pose=squared(clip.nodes, roles, source.pose))
    source = placed_for(clip, roles, source, may_turn=rest is None and not stated_bones(clip.nodes))
    return References(source, reference_pose(onto.nodes, onto.skeletons, pairing.target_roles, onto.clips), True)


def _given_pose(clip: Clip, rest: Model | Clip, roles: Roles) -> Doubles:
    """The clip's rig with each node as its namesake is in a model's rest pose, or in a clip's first frame."""
    pairs = match_nodes(rest.nodes, clip.nodes)
    lacking = [clip.nodes[index] for role, index in roles.items() if not role[-1].isdigit()]
    lacking = [node.name or str(node.index) for node in lacking if node.index not in pairs.values()]
    if lacking or not pairs:
        cause = f'has no node "{lacking[0]}"' if lacking else "shares no node with it"
        raise ArgumentError(f'rest must be for the same rig as "{clip.label}", but it {cause}')
    keyed = {(each.node, each.path): each for each in rest.channels} if isinstance(rest, Clip) else {}
    channels = []
    for theirs, ours in pairs.items():
        node = rest.nodes[theirs]
        q = node.rotation
        own: dict[ChannelPath, Iterable[float]] = {
            "translation": node.position,
            "rotation": (q.x, q.y, q.z, q.w),
            "scale": node.scale,
        }
        for path, value in own.items():
            values = sample_channel(keyed[theirs, path], [0]) if (theirs, path) in keyed else [tuple(value)]
            channels.append(Channel(ours, path, "STEP", np.zeros(1, np.float32), np.array(values, np.float32)))
    return model_matrices(clip.nodes, channels, [0])[0]
