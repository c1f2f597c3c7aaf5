"""`retarget`: solve a clip on another rig at enough times, and keep the results as keys."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from ..construction import constructed_once
from ..data.clip import Channel, Clip, is_expression, key_values
from ..data.hierarchy import ancestors, parents_first
from ..data.matching import match_nodes
from ..data.model import Model
from ..data.read_only import ReadOnlyDict
from ..data.skeleton import Node, joints_of, rest_value
from ..errors import ArgumentError, warn_once
from ..math import quaternions
from .humanoid import find_humanoid
from .keying import solved_channels
from .loose import attach_loose_bones
from .naming import roles_by_name
from .pairing import NodeMapping, Pairing, pair_bones
from .reference import find_references
from .rest import RestPoses
from .root_node import find_root, visible_nodes
from .solver import RootTransfer, heading_change, solve, source_motions

_LEAST_DISPLACEMENT = 0.1  # leg lengths from a clip's start to its end; less is swaying on the spot
_LEAST_HEADING_CHANGE = np.radians(15)
_NAMES_LISTED = 12


@constructed_once("nodes")
@dataclass(frozen=True, eq=False)
class RetargetedClip(Clip):
    """What `retarget` returns: a clip like any other, which also tells how its bones were paired."""

    # The name of each source node that was used, to that of the node which follows it. An index stands for no name.
    mapping: Mapping[str | int, str | int] = field(default_factory=dict, repr=False)
    unmapped: tuple[str | int, ...] = field(default=(), repr=False)  # source nodes that move, and that none follows


def retarget(
    clip: Clip, onto: Model, *, mapping: NodeMapping | None = None, rest: Model | Clip | None = None
) -> RetargetedClip:
    """Carry a clip to a rig with other names, rest pose, bone axes, units and proportions.

    Humanoid bones are recognised as for `Model.humanoid`. `mapping` adds to that or overrides it, from a node of the
    clip's rig to a node of `onto`, or to None to leave it out. What moves but has no counterpart is warned of, and
    listed in the result's `unmapped`.

    `rest` gives the true rest pose of the clip's rig, where its file has none: a model's, or a clip's first frame.
    """
    fitted, names = retarget_quietly(clip, onto, mapping, rest)
    if names:
        more = f" and {len(names) - _NAMES_LISTED} more" if len(names) > _NAMES_LISTED else ""
        listed = ", ".join(names[:_NAMES_LISTED])
        warn_once(f'retargeting "{clip.label}" onto {onto.name} left unmapped: {listed}{more}')
    return fitted


def retarget_quietly(
    clip: Clip, onto: Model, mapping: NodeMapping | None, true_rest: Model | Clip | None = None
) -> tuple[RetargetedClip, list[str]]:
    """The clip, and the names to warn of: the unmapped nodes that `mapping` did not leave out on purpose."""
    if not isinstance(clip, Clip):
        raise ArgumentError(f'retarget takes a Clip, such as model.clip("Walk"), not {type(clip).__name__}')
    if not isinstance(onto, Model):
        raise ArgumentError(f"onto must be a Model, such as load_model gives, not {type(onto).__name__}")
    if mapping is not None and not isinstance(mapping, Mapping):
        raise ArgumentError(f"mapping must be a dict from source nodes to target nodes, not {type(mapping).__name__}")
    if true_rest is not None and not isinstance(true_rest, Model | Clip):
        raise ArgumentError(f"rest must be a Model or a Clip, not {type(true_rest).__name__}")

    active = [channel for channel in clip.channels if channel.node >= 0 and _leaves_rest(channel, clip.nodes)]
    if clip._fit:  # the other nodes of a VRM animation only stand for its expressions and its gaze
        active = [channel for channel in active if clip.nodes[channel.node]._human_bone]
    moving = {channel.node for channel in active if channel.path != "weights"}
    translating = {channel.node for channel in active if channel.path == "translation"}
    rest = _match_rigs(clip, onto, mapping or {}, true_rest, moving, translating)
    pairing = rest.pairing
    root = _root_transfer(rest, clip, onto, moving)

    used = pairing.followed()
    involved = set(parents_first(clip.nodes, used))
    sources = [channel for channel in active if channel.node in involved]
    channels = solved_channels(partial(solve, rest, clip.channels, root), sources, clip.duration)

    morphs = _morph_channels([channel for channel in active if channel.path == "weights"], clip.nodes, onto.nodes)
    channels += morphs.values()
    channels += [each for each in clip.channels if is_expression(each) and each.pointer in onto.pointers]
    above_translating = {
        node for bone in pairing.bones.values() if bone.translates for node in ancestors(clip.nodes, bone.source)
    }
    lost = moving - used - above_translating
    lost |= {each.node for each in active if each.path == "weights" and (each.node, each.first) not in morphs}
    unmapped = [clip.nodes[index] for index in parents_first(clip.nodes) if index in lost]
    fitted = RetargetedClip(
        name=clip.label,
        duration=clip.duration,
        index=None,
        nodes=onto.nodes,
        mapping=_describe(pairing, root),
        unmapped=tuple(map(_label, unmapped)),
        _read_channels=partial(tuple, channels),
        _skeletons=onto.skeletons,
    )
    return fitted, [str(_label(node)) for node in unmapped if node.index not in pairing.excluded]


def _match_rigs(
    clip: Clip,
    onto: Model,
    mapping: NodeMapping,
    true_rest: Model | Clip | None,
    moving: set[int],
    translating: set[int],
) -> RestPoses:
    """Pair the bones and compare the rest poses, and warn of whatever had to be guessed."""
    source = find_humanoid(clip.nodes, clip._skeletons, [clip])
    target = onto._roles
    joints = joints_of(onto.skeletons)
    roles = source or roles_by_name(clip.nodes, joints_of(clip._skeletons)), target or roles_by_name(onto.nodes, joints)
    pairing = pair_bones(
        clip.nodes, onto.nodes, mapping, roles=roles, moving=moving, translating=translating, target_name=onto.name
    )
    references = find_references(pairing, clip, onto, true_rest, are_humanoids=bool(source and target))
    attach_loose_bones(pairing, references.target.pose, joints, visible_nodes(onto))
    rest = RestPoses(pairing, references, clip, onto)

    doubts = []
    if bool(source) != bool(target) and not mapping:
        unknown = onto.name if source else "the clip's rig"
        doubts.append(f"{unknown} is not recognised as a humanoid, so only bones with known names are paired")
    if not references.source.stands:
        doubts.append("the clip's rig stands neither at rest nor in the clip; give its true rest pose as rest=")
    if not references.target.stands:
        doubts.append(f"{onto.name} does not stand at rest, so the result will be as crooked")
    if any(aim.source is None and pairing.bones[index].role.endswith("Arm") for index, aim in rest.aims.items()):
        doubts.append("the clip's arms are of one piece, and are taken to hang straight down at rest")
    for doubt in doubts:
        warn_once(f'retargeting "{clip.label}" onto {onto.name}: {doubt}')
    return rest


def _label(node: Node) -> str | int:
    return node.name or node.index


def _describe(pairing: Pairing, root: RootTransfer | None) -> Mapping[str | int, str | int]:
    # Several bones of a longer spine may follow one source bone. The closest follower comes last, so the dict keeps it.
    pairs = [
        (bone.source, index) for index, bone in sorted(pairing.bones.items(), key=lambda item: -item[1].blend_weight)
    ]
    pairs += [(root.source, root.target)] if root and not root.on_ground else []
    return ReadOnlyDict({_label(pairing.source[src]): _label(pairing.target[dst]) for src, dst in pairs})


def _leaves_rest(channel: Channel, nodes: Sequence[Node]) -> bool:
    """Exporters key every bone, and many of those keys only repeat the rest pose."""
    node = nodes[channel.node]
    values = key_values(channel).astype(np.float64)
    if channel.interpolation == "CUBICSPLINE" and channel.values[:, ::2].any():
        return True
    at_rest = np.array(rest_value(node, channel.path))[channel.first :][: values.shape[1]]
    if channel.path == "rotation":
        change = quaternions.multiply(quaternions.normalize(values), quaternions.conjugate(at_rest))
        return bool(np.abs(change[:, :3]).max() > 1e-4)
    return bool(np.abs(values - at_rest).max() > 1e-4 * np.abs(at_rest).max() + 1e-6)


def _root_transfer(rest: RestPoses, clip: Clip, onto: Model, moving: Iterable[int]) -> RootTransfer | None:
    """Put the displacement on the node that has it in the target's own clips, since root motion reads that node."""
    hips = rest.pairing.target_roles.get("Hips")
    if hips not in rest.pairing.bones:
        return None
    above = ancestors(onto.nodes, hips)
    own_root = find_root(onto)
    candidates = _named_roots(onto.nodes, above) if own_root is None else list({own_root} & set(above))
    if not candidates or rest.pairing.bones.keys() & above:
        return None

    source_hips = rest.pairing.bones[hips].source
    source_ancestors = ancestors(clip.nodes, source_hips)
    if moving_ancestors := [index for index in source_ancestors if index in moving]:
        return RootTransfer(candidates[0], moving_ancestors[-1])
    if _named_roots(clip.nodes, source_ancestors):
        return None  # the source has a root, and its author left it in place
    ends = source_motions(rest, clip.channels, [source_hips], np.array([0, clip.duration]))[source_hips]
    changes_heading = abs(heading_change(ends.rotation_delta, rest.up)[1, 3]) < np.cos(_LEAST_HEADING_CHANGE / 2)
    displacement = rest.ratio * np.linalg.norm(np.cross(ends.offset[1] - ends.offset[0], rest.up))
    if changes_heading or displacement > _LEAST_DISPLACEMENT * rest.size:
        return RootTransfer(candidates[0], source_hips, on_ground=True, with_rotation=changes_heading)
    return None


def _named_roots(nodes: Sequence[Node], among: Iterable[int]) -> list[int]:
    return [index for index in among if nodes[index].name.lower().endswith("root")][-1:]


def _morph_channels(
    channels: Sequence[Channel], source: Sequence[Node], target: Sequence[Node]
) -> dict[tuple[int, int], Channel]:
    """Morph weights carry over to a node of the same name that has the same morph targets."""
    pairs = match_nodes(source, target) if channels else {}
    return {
        (channel.node, channel.first): channel._replace(node=pairs[channel.node])
        for channel in channels
        if channel.node in pairs and target[pairs[channel.node]].morph_names == source[channel.node].morph_names
    }
