"""Recognising a humanoid: by its file's own table, or else by names as far as they agree with its shape."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..arrays import Doubles
from ..data.clip import Clip
from ..data.hierarchy import ancestors, parents_first, subtree
from ..data.sampling import model_matrices, rest_pose
from ..data.skeleton import Node, Skeleton, joints_of
from . import posture
from .limbs import BoneTree, find_fingers, without_metacarpal
from .naming import finger_links, roles_by_name, shared_words, side_of
from .posture import X, Y, Z, distance, has_limbs, leftward, limb_length, normalize
from .roles import (
    ARM,
    FINGERS,
    LEG,
    SIDES,
    Roles,
    chain,
    limb,
    numbered,
    region_of,
    role_above,
    roles_of_bones,
    split_role,
)
from .shape import has_four_legs, roles_by_shape
from .standing import upright_bind_pose

_FRAMES_TRIED = 6
_MOST_BONES = 4096  # that are searched for a shape
_MOST_POSED_BONES = 512  # that are searched again in frames of a clip, and with other axes up
_CLEARLY_AHEAD = 0.04  # leg lengths that toes and knees must jut out by, to overrule names


def stated_bones(nodes: Sequence[Node]) -> dict[str, int]:
    """The file's own table, by VRM's names."""
    return {node._human_bone: node.index for node in nodes if node._human_bone}


@np.errstate(all="ignore")
def find_humanoid(nodes: Sequence[Node], skeletons: Sequence[Skeleton], clips: Sequence[Clip]) -> Roles | None:
    """The node of each role, or None. The first clip is looked at if the rig does not stand at rest."""
    if table := stated_bones(nodes):
        return roles_of_bones(table)
    if len(nodes) < 5:
        return None
    joints = joints_of(skeletons)
    rest = rest_pose(nodes)
    named = roles_by_name(nodes, joints, shared_words(nodes, joints))
    if found := _find_shape(nodes, joints, _poses(nodes, skeletons, clips, rest)):
        tree, shaped = found
        roles = _merge(tree, named, _with_sides(tree, shaped))
    else:
        tree = BoneTree(nodes, joints or range(len(nodes)), rest[:, :3, 3])
        is_sound = has_limbs(named) and all(_is_in_order(nodes, named, region) for region in ("trunk", "arms", "legs"))
        is_sound = is_sound and all(
            np.linalg.norm(leftward(tree.points, named, part)) > tree.epsilon for part in (ARM[0], LEG[0])
        )
        if not is_sound or posture.is_on_all_fours(tree.points, named):
            return None
        roles = named
    _refine_fingers(tree, roles)
    return roles


def _poses(
    nodes: Sequence[Node], skeletons: Sequence[Skeleton], clips: Sequence[Clip], rest: Doubles
) -> Iterator[Doubles]:
    yield rest[:, :3, 3]
    if skeletons and not np.allclose(bound := upright_bind_pose(nodes, skeletons, rest), rest, atol=1e-4):
        yield bound[:, :3, 3]
    for clip in clips[:1] if len(nodes) <= _MOST_POSED_BONES else ():
        times = np.linspace(0, clip.duration, _FRAMES_TRIED)
        yield from np.nan_to_num(model_matrices(nodes, clip.channels, times)[..., :3, 3])


def _find_shape(nodes: Sequence[Node], joints: set[int], poses: Iterator[Doubles]) -> tuple[BoneTree, Roles] | None:
    """In the first pose that stands, or else the straightest. Skin joints are tried before all nodes."""
    groups = [joints, range(len(nodes))] if 0 < len(joints) < len(nodes) else [range(len(nodes))]
    found: list[tuple[float, BoneTree, Roles]] = []
    trees: list[BoneTree] = []

    def try_tree(tree: BoneTree, up: Doubles) -> bool:
        roles = roles_by_shape(tree, up)
        # Too many things have the shape of a body with limbs of one piece, when they may lie any way up.
        if roles is None or (up is not Y and not roles.keys() >= {"LeftFoot", "LeftLowerArm", "Head"}):
            return False
        found.append((posture.standing_error(tree.points, roles), tree, roles))
        return found[-1][0] <= 1

    for points in poses:
        for bones in (bones for bones in groups if len(bones) <= _MOST_BONES):
            trees.append(BoneTree(nodes, bones, points))
            before = len(found)
            if try_tree(trees[-1], Y):
                return found[-1][1:]
            if len(found) > before:
                break
        if not found and 0 < len(trees) <= len(groups) and has_four_legs(trees[0], Y):
            return None  # an animal is no humanoid when it rears, nor when it is seen as lying on its front
    if not found and len(nodes) <= _MOST_POSED_BONES:
        # A file with Z up may stand only in its clip. One with any other axis up must stand at rest.
        tries = [(tree, Z) for tree in trees[:: len(groups)]] + [(tree, up) for tree in trees[:1] for up in (-Z, X, -X)]
        for tree, up in tries:
            if try_tree(tree, up):
                break
    return min(found, key=lambda each: each[0])[1:] if found else None


def _forward_evidence(tree: BoneTree, roles: Roles) -> float:
    """How far the toes and knees jut out on the side that the roles take for the front, in leg lengths."""
    points = tree.points
    forward = normalize(np.cross(leftward(points, roles), posture.trunk(points, roles)))
    total = 0.0
    for side in SIDES:
        if (foot := roles.get(side + "Foot")) is not None:
            below = [roles[side + "Toes"]] if side + "Toes" in roles else subtree(tree.nodes, foot)
            total += max(((points[index] - points[foot]) @ forward for index in below), key=abs)
        if len(joints := limb(roles, side, LEG)) == 3:
            hip, knee, ankle = points[joints]
            leg = normalize(ankle - hip)
            total += 0.5 * (knee - hip - leg * ((knee - hip) @ leg)) @ forward
    return float(total) / 2 / posture.leg_length(points, roles)


def _swapped(roles: Roles) -> Roles:
    other = {"Left": "Right", "Right": "Left", "": ""}
    return {other[split_role(role)[0]] + split_role(role)[1]: index for role, index in roles.items()}


def _with_sides(tree: BoneTree, roles: Roles) -> Roles:
    """Left and right as the feet clearly tell, or else the names, or else as it would be facing glTF's +Z."""
    evidence = _forward_evidence(tree, roles)
    if abs(evidence) < _CLEARLY_AHEAD:
        sides = [(split_role(role)[0], side_of(tree.nodes[index].name)) for role, index in roles.items()]
        votes = sum(1 if ours == named else -1 for ours, named in sides if ours and named)
        forward = normalize(np.cross(leftward(tree.points, roles), posture.trunk(tree.points, roles)))
        evidence += votes if abs(votes) >= 4 else 0.03 * forward @ (Z + 0.01 * X - 0.1 * Y)
    return roles if evidence >= 0 else _swapped(roles)


def _region(roles: Roles, region: str) -> Roles:
    return {role: index for role, index in roles.items() if region_of(role) == region}


def _merge(tree: BoneTree, named: Roles, shaped: Roles) -> Roles:
    """The shape's arms, legs and trunk, each replaced by the named ones if those are as complete and fit the body."""
    roles = dict(shaped)
    for region, parts in ("legs", LEG), ("arms", ARM):
        if _limbs_fit(tree, named, shaped, region, parts):
            limbs = _region(named, region)
            is_crossed = leftward(tree.points, named, parts[0]) @ leftward(tree.points, shaped, parts[0]) < 0
            roles = {role: index for role, index in roles.items() if region_of(role) != region}
            roles |= _swapped(limbs) if is_crossed else limbs
    limbs = _region(roles, "arms") | _region(roles, "legs")
    trunk = _region(named, "trunk")
    if not _trunk_fits(tree, trunk | limbs):
        trunk = {role: index for role, index in _region(shaped, "trunk").items() if index not in limbs.values()}
    return {"Hips": shaped["Hips"]} | trunk | limbs


def _is_in_order(nodes: Sequence[Node], roles: Roles, region: str) -> bool:
    """Each bone hangs from the one before it, or is loose: it hangs from no other bone of a limb."""
    in_limbs = {index for role, index in roles.items() if region_of(role) != "trunk"}
    for role, index in _region(roles, region).items():
        if (above := role_above(role, roles)) is None or split_role(role)[1].startswith(FINGERS):
            continue
        own = ancestors(nodes, index)
        if index in ancestors(nodes, roles[above]) or (roles[above] not in own and in_limbs.intersection(own)):
            return False
    return len(set(roles.values())) == len(roles)


def _limbs_fit(tree: BoneTree, named: Roles, shaped: Roles, region: str, parts: tuple[str, ...]) -> bool:
    if any(side + parts[0] not in named for side in SIDES):
        return False
    if not _is_in_order(tree.nodes, _region(named, region), region):
        return False
    points = tree.points
    other_part = (ARM if parts is LEG else LEG)[0]
    start = posture.middle(points, named, parts[0])
    ours, others = (distance(start, posture.middle(points, shaped, part)) for part in (parts[0], other_part))
    across = normalize(leftward(points, named, parts[0])) @ normalize(leftward(points, shaped, parts[0]))
    if ours > others or abs(across) < 0.7:
        return False
    for side in SIDES:
        joints = limb(named, side, parts)
        bones = [tree.distance(a, b) for a, b in pairwise(joints)]
        if bones and min(bones) <= 0.3 * max(bones):
            return False
        if len(joints) < len(limb(shaped, side, parts)):
            return False
        if len(joints) == 3 and sum(bones) < 0.5 * limb_length(points, shaped, side, parts):
            return False
    return True


def _trunk_fits(tree: BoneTree, roles: Roles) -> bool:
    if not roles.keys() >= {"Hips", "Head", "Spine1"} or not _is_in_order(tree.nodes, roles, "trunk"):
        return False
    spine = posture.trunk(tree.points, roles)
    links = [roles[role] for role in ("Hips", *chain(roles, "Spine"), *chain(roles, "Neck"), "Head")]
    heights = (tree.points[links] - posture.middle(tree.points, roles, "UpperLeg")) @ spine / (spine @ spine)
    in_order = [index for index in parents_first(tree.nodes, links) if index in links]
    return bool(heights[0] < 0.6 and heights[-1] > 0.8 and np.diff(heights).min() > -0.3 and in_order == links)


def _refine_fingers(tree: BoneTree, roles: Roles) -> None:
    """Find fingers whose names tell nothing, and start a named one at its knuckle."""
    for side in SIDES:
        knuckles = limb(roles, side, [f"{finger}1" for finger in FINGERS[1:]])
        hand = roles.get(side + "Hand")
        if hand is not None and not knuckles:
            if found := find_fingers(tree, side, hand, hand):
                for link in "123":
                    roles.pop(f"{side}Thumb{link}", None)
                roles.update({role: index for role, index in found.items() if index not in roles.values()})
            continue
        if hand is None and len(knuckles) > 1 and tree.distance(*knuckles[:2]) < tree.epsilon:
            hand = knuckles[0]  # the fingers fan out from the wrist
        for name in (side + finger for finger in FINGERS[1:]):
            if hand is not None and f"{name}3" in roles:
                links = finger_links(tree.nodes, limb(roles, name, "123"))
                del roles[f"{name}3"]
                roles.update(numbered(name, without_metacarpal(tree.points, hand, links)[:3]))
