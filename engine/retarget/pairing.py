"""Deciding which bone of the target follows which bone of the source."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from typing import NamedTuple

from ..data.hierarchy import ancestors
from ..data.matching import match_nodes, without_prefix
from ..data.skeleton import Node
from ..errors import ArgumentError, UnknownNameError, no_such
from .posture import has_limbs
from .roles import Roles, chain, role_above, role_pointed_at

NodeMapping = Mapping[str, str | int | None] | Mapping[int, str | int | None] | Mapping[str | int, str | int | None]


class Pair(NamedTuple):
    """The same joint in both rigs."""

    source: int
    target: int


@dataclass
class Bone:
    """How one node of the target is driven."""

    source: int  # the source node that it follows
    role: str = ""  # as in `roles.py`, or "" for a bone paired by name
    next_source: int | None = None  # for a spine of another length: a second source bone to blend with
    blend_weight: float = 0.0  # of `next_source`, 0 to 1
    tip: Pair | None = None  # where the bone ends, and so which way it points
    anchor: int | None = None  # a target bone to stay attached to, which the file does not make an ancestor
    translates: bool = False  # it follows the source's translation too, as the hips do


@dataclass
class Pairing:
    """Two rigs, and the target's driven nodes by index."""

    source: Sequence[Node]
    target: Sequence[Node]
    source_roles: Roles
    target_roles: Roles
    bones: dict[int, Bone]
    excluded: set[int]  # source nodes that the caller left out
    followers: dict[int, int] = field(default_factory=dict)  # loose nodes with no source, and the bones that carry them

    def joints(self, *roles: str) -> list[Pair]:
        """The nodes that have these roles, or none unless both rigs have them all."""
        if all(role in self.source_roles and role in self.target_roles for role in roles):
            return [Pair(self.source_roles[role], self.target_roles[role]) for role in roles]
        return []

    def followed(self) -> set[int]:
        """The source's nodes whose rotations drive the target."""
        return {node for bone in self.bones.values() for node in (bone.source, bone.next_source) if node is not None}

    def driven_above(self, index: int) -> int | None:
        """The nearest driven node that this one hangs from."""
        if (anchor := self.bones[index].anchor) is not None:
            return anchor
        parent = self.target[index].parent
        while parent is not None and parent not in self.bones:
            parent = self.target[parent].parent
        return parent


def pair_bones(
    source: Sequence[Node],
    target: Sequence[Node],
    mapping: NodeMapping,
    *,
    roles: tuple[Roles, Roles],
    moving: Collection[int],
    translating: Collection[int],
    target_name: str,
) -> Pairing:
    """Pair by `mapping`, then by humanoid role, then by name.

    `roles` are the source's and the target's. The clip animates the `moving` nodes, and
    changes the positions of the `translating` ones.
    """
    chosen = _read_mapping(mapping, source, target, target_name)
    excluded = {src for src, dst in chosen.items() if dst is None}
    pairing = Pairing(source, target, dict(roles[0]), dict(roles[1]), {}, excluded)
    _adopt_roles(pairing, chosen)
    pairing.bones = {dst: Bone(src) for src, dst in chosen.items() if dst is not None}
    shared = pairing.source_roles.keys() & pairing.target_roles.keys()
    if _has_limb(shared):
        _pair_roles(pairing, chosen)
    else:
        pairing.source_roles, pairing.target_roles = {}, {}
    has_hips = any(bone.translates for bone in pairing.bones.values())
    unaimed = _pair_names(pairing, chosen, moving if has_hips else None)
    if len(pairing.bones) < (1 if chosen or len(source) < 2 else 2):
        rigs = zip(("the clip's rig", target_name), roles, strict=True)
        unrecognised = [name for name, found in rigs if not _has_limb(found)]
        cause = (
            f"no humanoid limb is recognised in {' or '.join(unrecognised)}" if unrecognised else "they share no limb"
        )
        raise ArgumentError(
            f"cannot retarget onto {target_name}: {cause}, and the rigs' names differ; "
            'pair their nodes with mapping={"source node": "target node", ...}'
        )
    if not has_hips:
        _choose_translating_bones(pairing, translating)
    _choose_tips(pairing, unaimed)
    return pairing


def _has_limb(roles: Collection[str]) -> bool:
    return has_limbs(roles) or any(role_pointed_at(role) in roles for role in roles)


def _read_mapping(
    mapping: NodeMapping, source: Sequence[Node], target: Sequence[Node], target_name: str
) -> dict[int, int | None]:
    chosen = {
        _find_node(src, source, "the clip's rig"): None if dst is None else _find_node(dst, target, target_name)
        for src, dst in mapping.items()
    }
    for dst, count in Counter(chosen.values()).items():
        if dst is not None and count > 1:
            raise ArgumentError(f'mapping: {count} nodes are mapped to "{target[dst].name or dst}"; it can follow one')
    return chosen


def _find_node(key: object, nodes: Sequence[Node], rig: str) -> int:
    if isinstance(key, Integral) and not isinstance(key, bool):
        if not 0 <= int(key) < len(nodes):
            raise UnknownNameError(f"mapping: {rig}: no node {key}; it has {len(nodes)}, counted from 0")
        return int(key)
    for spelling in (str, without_prefix):
        for node in nodes:
            if node.name and spelling(node.name) == spelling(str(key)):
                return node.index
    raise UnknownNameError(f"mapping: {rig}: {no_such('node', key, (node.name for node in nodes))}")


def _adopt_roles(pairing: Pairing, chosen: Mapping[int, int | None]) -> None:
    """A node that is mapped to a recognised bone is that bone too."""
    source_role_of = {index: role for role, index in pairing.source_roles.items()}
    target_role_of = {index: role for role, index in pairing.target_roles.items()}
    for src, dst in chosen.items():
        if dst is None or not (role := source_role_of.get(src) or target_role_of.get(dst)):
            continue
        for roles, index in ((pairing.source_roles, src), (pairing.target_roles, dst)):
            if role.startswith(("Spine", "Neck")) and (role in roles or index in roles.values()):
                continue  # the links of a recognised chain keep their order
            for other in [other for other, holder in roles.items() if holder == index]:
                del roles[other]
            roles[role] = index


def _pair_roles(pairing: Pairing, chosen: Mapping[int, int | None]) -> None:
    src = {role: index for role, index in pairing.source_roles.items() if index not in pairing.excluded}
    dst = pairing.target_roles
    bones = pairing.bones
    for role, index in dst.items():
        if role in src and src[role] not in chosen and not role.startswith(("Spine", "Neck")):
            bones.setdefault(index, Bone(src[role]))

    source_spine, target_spine = chain(src, "Spine"), chain(dst, "Spine")
    source_spine = ["Hips", *source_spine] if "Hips" in src else source_spine[:1] + source_spine
    _distribute(bones, [src[role] for role in source_spine], [dst[role] for role in target_spine], len(target_spine))
    source_neck = [src[role] for role in (*source_spine[-1:], *chain(src, "Neck"), "Head") if role in src]
    target_neck = chain(dst, "Neck")
    _distribute(bones, source_neck, [dst[role] for role in target_neck], len(target_neck) + ("Head" in src))

    driven = {role: index for role, index in dst.items() if index in bones}
    for role, index in driven.items():
        bones[index].role = role
        bones[index].translates = role == "Hips"
        if (above := role_above(role, driven)) is not None:
            # A limb may hang from any link of the trunk, as long as it is below the hips.
            required_ancestor = driven.get("Hips") if above.startswith("Spine") else driven[above]
            if required_ancestor is not None and required_ancestor not in ancestors(pairing.target, index):
                bones[index].anchor = driven[above]


def _distribute(bones: dict[int, Bone], src: list[int], dst: list[int], steps: int) -> None:
    """Spread the rotations of a source chain, listed from its base, over a target chain of another length."""
    for number, index in enumerate(dst if src else (), 1):
        link, remainder = divmod(number * (len(src) - 1), steps)
        bone = Bone(src[link + 1], "", src[link], 1 - remainder / steps) if remainder else Bone(src[link])
        bones.setdefault(index, bone)


def _pair_names(pairing: Pairing, chosen: Collection[int], only: Collection[int] | None) -> set[int]:
    """Pair the nodes left over by name. On a humanoid, `only` those that move and hang from a paired bone."""
    taken = {*chosen, *(bone.source for bone in pairing.bones.values())}
    paired = set(pairing.bones)
    extras = set()
    for src, dst in match_nodes(pairing.source, pairing.target).items():
        if src in taken or dst in paired:
            continue
        if only is None:
            pairing.bones[dst] = Bone(src)
        elif src in only and paired.intersection(ancestors(pairing.target, dst)):
            pairing.bones[dst] = Bone(src)
            extras.add(dst)
    return extras


def _choose_translating_bones(pairing: Pairing, translating: Collection[int]) -> None:
    """With no known hips, a top bone, or one with most of the rig below it, follows the source's translation."""
    descendants = Counter(above for index in pairing.bones for above in ancestors(pairing.target, index))
    most = max(descendants[index] for index in pairing.bones)
    for index, bone in pairing.bones.items():
        is_top = pairing.driven_above(index) is None
        above = ancestors(pairing.source, bone.source) if is_top else []
        is_translated = any(node in translating for node in (bone.source, *above))
        bone.translates = is_translated and (is_top or descendants[index] >= 0.6 * most)


def _choose_tips(pairing: Pairing, unaimed: Collection[int]) -> None:
    bones = pairing.bones
    below: dict[int | None, list[Pair]] = {}
    for index, bone in bones.items():
        below.setdefault(pairing.driven_above(index), []).append(Pair(bone.source, index))
    trunk = {node for index in bones if bones[index].translates for node in (*ancestors(pairing.target, index), index)}

    for index, bone in bones.items():
        children = below.get(index, [])
        if bone.role:
            for end in pairing.joints(role_pointed_at(bone.role) or ""):
                # A driven bone on the way, such as a wrist before the hand, is where this one ends.
                on_the_way = set(ancestors(pairing.target, end.target))
                bone.tip = next((child for child in children if child.target in on_the_way), end)
        elif len(children) == 1 and index not in unaimed and index not in trunk:
            bone.tip = children[0]
