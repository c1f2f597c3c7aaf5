"""Deciding which bone of the target follows which bone of the source."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

from ..data.matching import match_nodes, without_prefix
from ..data.skeleton import Node
from ..errors import ArgumentError, UnknownNameError, no_such
from .humanoid import Roles, ancestors, chain, find_roles, role_above, role_pointed_at

NodeMapping = Mapping[str, str | int | None] | Mapping[int, str | int | None] | Mapping[str | int, str | int | None]


class Pair(NamedTuple):
    """The same joint in both rigs."""

    source: int
    target: int


@dataclass
class Bone:
    """How one node of the target is driven."""

    source: int
    role: str = ""
    next_source: int | None = None  # for a spine of another length: turn `share` of the way toward this one's turn
    share: float = 0.0
    tip: Pair | None = None  # where the bone ends, and so which way it points
    anchor: int | None = None  # a target bone to stay attached to, which the file does not make an ancestor
    travels: bool = False


@dataclass
class Pairing:
    """Two rigs, and the target's driven nodes by index."""

    source: Sequence[Node]
    target: Sequence[Node]
    source_roles: Roles
    target_roles: Roles
    bones: dict[int, Bone]
    declined: set[int]  # source nodes that the caller left out

    def joints(self, *roles: str) -> list[Pair]:
        """The nodes that have these roles, or none unless both rigs have them all."""
        if all(role in self.source_roles and role in self.target_roles for role in roles):
            return [Pair(self.source_roles[role], self.target_roles[role]) for role in roles]
        return []

    def followed(self) -> set[int]:
        """The source's nodes whose turns reach the target."""
        return {node for bone in self.bones.values() for node in (bone.source, bone.next_source) if node is not None}

    def driven_above(self, index: int) -> int | None:
        """The nearest driven node that carries this one."""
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
    moving: Collection[int],
    shifting: Collection[int],
    target_name: str,
) -> Pairing:
    """Pair by `mapping`, then by humanoid role, then by name. `moving` and `shifting` nodes leave their rest."""
    chosen = _read_mapping(mapping, source, target, target_name)
    declined = {old for old, new in chosen.items() if new is None}
    pairing = Pairing(source, target, find_roles(source), find_roles(target), {}, declined)
    _adopt_roles(pairing, chosen)
    pairing.bones = {new: Bone(old) for old, new in chosen.items() if new is not None}
    shared = pairing.source_roles.keys() & pairing.target_roles.keys()
    if any(role_pointed_at(role) in shared for role in shared):
        _pair_roles(pairing, chosen)
    else:
        pairing.source_roles, pairing.target_roles = {}, {}
    has_hips = any(bone.travels for bone in pairing.bones.values())
    unaimed = _pair_names(pairing, chosen, moving if has_hips else None)
    if len(pairing.bones) < (1 if chosen or len(source) < 2 else 2):
        strangers = [name for name, rig in (("the clip's rig", source), (target_name, target)) if not _has_limb(rig)]
        cause = f"no humanoid limb is recognised in {' or '.join(strangers)}" if strangers else "they share no limb"
        raise ArgumentError(
            f"cannot retarget onto {target_name}: {cause}, and the rigs' names differ; "
            'pair their nodes with mapping={"source node": "target node", ...}'
        )
    if not has_hips:
        _let_the_trunk_travel(pairing, shifting)
    _choose_tips(pairing, unaimed)
    return pairing


def _has_limb(nodes: Sequence[Node]) -> bool:
    roles = find_roles(nodes)
    return any(role_pointed_at(role) in roles for role in roles)


def _read_mapping(
    mapping: NodeMapping, source: Sequence[Node], target: Sequence[Node], target_name: str
) -> dict[int, int | None]:
    chosen = {
        _find_node(old, source, "the clip's rig"): None if new is None else _find_node(new, target, target_name)
        for old, new in mapping.items()
    }
    for new, count in Counter(chosen.values()).items():
        if new is not None and count > 1:
            raise ArgumentError(f'mapping: {count} nodes are mapped to "{target[new].name or new}"; it can follow one')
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
    old_roles = {index: role for role, index in pairing.source_roles.items()}
    new_roles = {index: role for role, index in pairing.target_roles.items()}
    for old, new in chosen.items():
        if new is None or not (role := old_roles.get(old) or new_roles.get(new)):
            continue
        for roles, index in ((pairing.source_roles, old), (pairing.target_roles, new)):
            if role.startswith(("Spine", "Neck")) and (role in roles or index in roles.values()):
                continue  # the links of a recognised chain keep their order
            for other in [other for other, holder in roles.items() if holder == index]:
                del roles[other]
            roles[role] = index


def _pair_roles(pairing: Pairing, chosen: Mapping[int, int | None]) -> None:
    old = {role: index for role, index in pairing.source_roles.items() if index not in pairing.declined}
    new, bones = pairing.target_roles, pairing.bones
    for role, index in new.items():
        if role in old and old[role] not in chosen and not role.startswith(("Spine", "Neck")):
            bones.setdefault(index, Bone(old[role]))

    old_spine, new_spine = chain(old, "Spine"), chain(new, "Spine")
    old_spine = ["Hips", *old_spine] if "Hips" in old else old_spine[:1] + old_spine
    _spread(bones, [old[role] for role in old_spine], [new[role] for role in new_spine], len(new_spine))
    old_neck = [old[role] for role in (*old_spine[-1:], *chain(old, "Neck"), "Head") if role in old]
    new_neck = chain(new, "Neck")
    _spread(bones, old_neck, [new[role] for role in new_neck], len(new_neck) + ("Head" in old))

    driven = {role: index for role, index in new.items() if index in bones}
    for role, index in driven.items():
        bones[index].role, bones[index].travels = role, role == "Hips"
        if (above := role_above(role, driven)) is not None:
            # A limb may hang from any link of the trunk, as long as the hips carry it.
            carrier = driven.get("Hips") if above.startswith("Spine") else driven[above]
            if carrier is not None and carrier not in ancestors(pairing.target, index):
                bones[index].anchor = driven[above]


def _spread(bones: dict[int, Bone], old: list[int], new: list[int], steps: int) -> None:
    """Share out the turns of a chain, which starts at its base, over the links of one of another length."""
    for number, index in enumerate(new if old else (), 1):
        link, remainder = divmod(number * (len(old) - 1), steps)
        bone = Bone(old[link + 1], "", old[link], 1 - remainder / steps) if remainder else Bone(old[link])
        bones.setdefault(index, bone)


def _pair_names(pairing: Pairing, chosen: Collection[int], only: Collection[int] | None) -> set[int]:
    """Pair the nodes left over by name. On a humanoid, `only` those that move and hang from a paired bone."""
    taken = {*chosen, *(bone.source for bone in pairing.bones.values())}
    paired = set(pairing.bones)
    extras = set()
    for old, new in match_nodes(pairing.source, pairing.target).items():
        if old in taken or new in paired:
            continue
        if only is None:
            pairing.bones[new] = Bone(old)
        elif old in only and paired.intersection(ancestors(pairing.target, new)):
            pairing.bones[new] = Bone(old)
            extras.add(new)
    return extras


def _let_the_trunk_travel(pairing: Pairing, shifting: Collection[int]) -> None:
    """With no known hips, a bone that carries nearly all of the rig may leave its place."""
    carried = Counter(above for index in pairing.bones for above in ancestors(pairing.target, index))
    most = max(carried[index] for index in pairing.bones)
    for index, bone in pairing.bones.items():
        is_top = pairing.driven_above(index) is None
        above = ancestors(pairing.source, bone.source) if is_top else []
        shifts = any(node in shifting for node in (bone.source, *above))
        bone.travels = shifts and (is_top or carried[index] >= 0.6 * most)


def _choose_tips(pairing: Pairing, unaimed: Collection[int]) -> None:
    bones = pairing.bones
    below: dict[int | None, list[Pair]] = {}
    for index, bone in bones.items():
        below.setdefault(pairing.driven_above(index), []).append(Pair(bone.source, index))
    trunk = {node for index in bones if bones[index].travels for node in (*ancestors(pairing.target, index), index)}

    for index, bone in bones.items():
        children = below.get(index, [])
        if bone.role:
            for end in pairing.joints(role_pointed_at(bone.role) or ""):
                # A driven bone on the way, such as a wrist before the hand, is where this one ends.
                on_the_way = set(ancestors(pairing.target, end.target))
                bone.tip = next((child for child in children if child.target in on_the_way), end)
        elif len(children) == 1 and index not in unaimed and index not in trunk:
            bone.tip = children[0]
