"""The poses from which a clip's motion is measured, and to which it is added."""

from typing import NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.clip import Channel, Clip
from ..data.matching import match_nodes
from ..data.model import Model
from ..data.sampling import model_matrices, rest_pose, sample_channel
from ..data.skeleton import rest_value
from ..errors import ArgumentError
from .humanoid import stated_bones
from .pairing import Pairing
from .posture import has_limbs
from .roles import Roles
from .standing import Reference, facing_forward, placed_for, reference_pose


class References(NamedTuple):
    source: Reference
    target: Reference
    keeps_ground: bool  # the rigs are two different humanoids


def find_references(
    pairing: Pairing, clip: Clip, onto: Model, rest: Model | Clip | None, *, are_humanoids: bool
) -> References:
    source = Reference(rest_pose(clip.nodes))
    target = Reference(rest_pose(onto.nodes))
    is_same_rig = source.pose.shape == target.pose.shape and np.allclose(source.pose, target.pose)
    roles = pairing.source_roles
    if rest is not None:
        source = Reference(_given_pose(clip, rest, roles), is_captured=isinstance(rest, Clip))
    if not (are_humanoids and has_limbs(roles) and has_limbs(pairing.target_roles)) or (is_same_rig and rest is None):
        return References(source, target, False)

    if rest is None:
        source = reference_pose(clip.nodes, clip._skeletons, roles, [clip])
    elif source.is_captured:
        source = source._replace(pose=facing_forward(clip.nodes, roles, source.pose))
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
        for path in ("translation", "rotation", "scale"):
            channel = keyed.get((theirs, path))
            values = sample_channel(channel, [0]) if channel else [rest_value(rest.nodes[theirs], path)]
            channels.append(Channel(ours, path, "STEP", np.zeros(1, np.float32), np.array(values, np.float32)))
    return model_matrices(clip.nodes, channels, [0])[0]
