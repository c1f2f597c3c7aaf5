"""Recognising a humanoid by its skeleton's shape: two legs, two arms above them, and a trunk between.

Which side is the left is not decided here.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.hierarchy import ancestors, subtree
from .limbs import BoneTree, find_fingers, find_joints, twin_chains
from .posture import degrees_between, distance, normalize
from .roles import ARM, LEG, SIDES, Roles, numbered

_MOST_PAIRS = 24  # of arms, and of legs, that are tried together
_MOST_TWINS = 2000


class _Limbs(NamedTuple):
    """A pair of chains, read as arms or as legs."""

    chains: tuple[list[int], list[int]]
    places: dict[str, int]  # of each part, in either chain
    centre: Doubles  # between the two upper joints
    across: Doubles  # from one to the other
    length: float  # of one limb; 0 if it is of one piece
    cost: float

    def roles(self) -> Roles:
        sides = zip(SIDES, self.chains, strict=True)
        return {side + part: links[place] for side, links in sides for part, place in self.places.items()}


def roles_by_shape(tree: BoneTree, up: Doubles) -> Roles | None:
    """None unless the pose is roughly upright along `up`."""
    twins = list(islice(twin_chains(tree), _MOST_TWINS))
    all_legs = _likeliest([legs for twin in twins if (legs := _as_legs(tree, twin, up))])
    all_arms = _likeliest([arms for twin in twins if (arms := _as_arms(tree, twin))])
    bodies = [(legs, arms) for legs, arms in product(all_legs, all_arms) if _is_body(tree, legs, arms, up)]
    if not bodies:
        return None
    size = float(np.ptp(tree.points[tree.bones] @ up))
    legs, arms = max(bodies, key=lambda body: _score(tree, *body, up, size))
    if any(_stand_apart(tree, legs, other, up) for other in all_legs if other.chains != arms.chains):
        return None
    if not legs.length and (any(other.length for other in all_legs if other.chains != arms.chains) or len(twins) > 12):
        return None  # among many parts, any two could be taken for legs of one piece
    if arms.across @ legs.across < 0:
        arms = arms._replace(chains=(arms.chains[1], arms.chains[0]))
    trunk = _trunk(tree, legs, arms, up)
    if trunk is None:
        return None
    roles = trunk | legs.roles() | arms.roles()
    for side in SIDES:
        _finish_leg(tree, roles, side, up)
        _finish_arm(tree, roles, side)
    return roles


def has_four_legs(tree: BoneTree, up: Doubles) -> bool:
    """Whether the two longest pairs of legs stand one behind the other, as an animal's do."""
    pairs = _likeliest([legs for twin in islice(twin_chains(tree), _MOST_TWINS) if (legs := _as_legs(tree, twin, up))])
    return any(_stand_apart(tree, *two, up) for two in combinations(pairs[:2], 2))


def _likeliest(pairs: list[_Limbs]) -> list[_Limbs]:
    return sorted(pairs, key=lambda pair: -pair.length / (1 + max(pair.cost, 0)))[:_MOST_PAIRS]


def _limbs(tree: BoneTree, twin: tuple[list[int], list[int]], places: dict[str, int], cost: float) -> _Limbs | None:
    joints = [places[part] for part in (*ARM, *LEG) if part in places]
    ours, theirs = (tree.points[links][joints] for links in twin)
    if distance(ours[0], theirs[0]) <= 10 * tree.epsilon:
        return None
    length = float(np.linalg.norm(np.diff(ours, axis=0), axis=1).sum())
    return _Limbs(twin, places, (ours[0] + theirs[0]) / 2, ours[0] - theirs[0], length, cost)


def _as_legs(tree: BoneTree, twin: tuple[list[int], list[int]], up: Doubles) -> _Limbs | None:
    ours, theirs = (tree.points[links] for links in twin)
    steps = normalize(np.diff(ours, axis=0)) + normalize(np.diff(theirs, axis=0))
    # A bone from the middle of the pelvis out to the hip does not point down.
    start = next((place for place, step in enumerate(steps) if step @ up < -1), len(steps))
    if start > 2:
        return None
    links = twin[0][start:]
    if joints := find_joints(tree, links):
        places = dict(zip(LEG, (start + place for place in joints[:3]), strict=True))
        ankle = places["Foot"]
        if degrees_between((ours + theirs)[ankle] - (ours + theirs)[places["UpperLeg"]], -up) > 50:
            return None
        toes = (i for i in range(ankle + 1, len(ours)) if distance(ours[i], ours[ankle]) > tree.epsilon)
        if (toe := next(toes, None)) is not None:
            places["Toes"] = toe
        ends_in_foot = toe is not None and float(degrees_between(ours[-1] - ours[ankle], -up)) > 30
        return _limbs(tree, twin, places, joints.cost - 0.3 * ends_in_foot)
    return _limbs(tree, twin, dict(zip(LEG[:2], range(start, len(ours)), strict=False)), 0.6)


def _as_arms(tree: BoneTree, twin: tuple[list[int], list[int]]) -> _Limbs | None:
    ours, theirs = (tree.points[links] for links in twin)
    offsets = np.linalg.norm(ours - theirs, axis=1) / 2
    joints = find_joints(tree, twin[0], offsets.tolist())
    bones = np.linalg.norm(np.diff(ours, axis=0), axis=1)
    has_collar = (len(ours) == 2 and offsets[0] < 0.25 * offsets[1]) or (
        len(ours) == 3 and offsets[0] < bones[0] < 0.6 * bones[1]
    )
    if joints and not has_collar:
        places = dict(zip(ARM, joints[:3], strict=True))
        cost = joints.cost
    else:
        places = dict(zip(ARM[:2], range(int(has_collar), len(ours)), strict=False))
        cost = 0.6
    if len(bones) > 5 and bones.max() < 1.5 * bones.min():
        cost += 1  # a strand of hair or cloth has many links of one length
    if places["UpperArm"]:
        places["Shoulder"] = int(np.argmax(bones[: places["UpperArm"]]))
    return _limbs(tree, twin, places, cost)


def _is_body(tree: BoneTree, legs: _Limbs, arms: _Limbs, up: Doubles) -> bool:
    spine = arms.centre - legs.centre
    height = float(np.linalg.norm(spine))
    tops = {links[0] for links in (*arms.chains, *legs.chains)}
    return bool(
        height > max(10 * tree.epsilon, 0.2 * legs.length)
        and degrees_between(spine, up) < 45
        and abs(normalize(legs.across) @ normalize(arms.across)) > 0.7
        and abs(normalize(legs.across) @ up) < 0.4
        and abs(normalize(legs.across) @ spine) < 0.35 * height
        and (arms.length > 0.3 * legs.length or (not arms.length and "Foot" not in legs.places))
        and (legs.length > (0.35 if "Foot" in legs.places else 0.2) * height or not legs.length)
        and (arms.length or np.linalg.norm(arms.across) > np.linalg.norm(legs.across))
        and len(tops) == 4
        and not any(tops.intersection(ancestors(tree.nodes, top)) for top in tops)
    )


def _score(tree: BoneTree, legs: _Limbs, arms: _Limbs, up: Doubles, size: float) -> float:
    """Long limbs of the right proportions win. Skirts end above the ground; hair hangs from the top of the body."""
    heights = tree.points[tree.bones] @ up
    lowest = float((tree.points[legs.chains[0]] @ up).min())
    clearance = (lowest - heights.min()) / size * ("Foot" in legs.places)
    headroom = (heights.max() - arms.centre @ up) / size
    width = np.linalg.norm(arms.across) / np.linalg.norm(legs.across)
    lengths = min(legs.length / size, 0.5) + min(arms.length / size, 0.35)
    shoulders = 3 * min(headroom, 0.1) + 0.3 * min(width, 1.5) + 0.2 * ("Shoulder" in arms.places)
    is_joined = tree.nodes[legs.chains[0][0]].parent in ancestors(tree.nodes, arms.chains[0][0])
    return float(4 * lengths - legs.cost - arms.cost - 3 * clearance + shoulders + 0.5 * is_joined)


def _stand_apart(tree: BoneTree, legs: _Limbs, other: _Limbs, up: Doubles) -> bool:
    """Whether a second pair of legs stands on the ground too, well ahead or behind."""
    if not other.length > 0.4 * legs.length > 0 or other.cost > 1:
        return False
    ours, theirs = ((tree.points[pair.chains[0]] @ up).min() for pair in (legs, other))
    apart = np.linalg.norm(np.cross(other.centre - legs.centre, up))
    return bool(abs(theirs - ours) < 0.3 * legs.length and apart > 0.7 * legs.length)


def _trunk(tree: BoneTree, legs: _Limbs, arms: _Limbs, up: Doubles) -> Roles | None:
    nodes = tree.nodes
    points = tree.points
    height = distance(arms.centre, legs.centre)
    in_limbs = {index for links in (*legs.chains, *arms.chains) for index in subtree(nodes, links[0])}
    chest = nodes[arms.chains[0][0]].parent
    sideways = normalize(arms.across)
    central = [
        index
        for index in (tree.bones if chest is None else subtree(nodes, chest))
        if index not in in_limbs and tree.reach.get(index, 0) > tree.epsilon
        if abs((points[index] - arms.centre) @ sideways) < 0.3 * np.linalg.norm(arms.across)
    ]
    ahead = np.cross(sideways, up)
    top = max(central, key=lambda i: points[i] @ up - 0.3 * abs((points[i] - arms.centre) @ ahead), default=chest)
    if top is None:
        return None
    path = [*ancestors(nodes, top), top]

    above_legs = set(ancestors(nodes, legs.chains[0][0]))
    hips = max((place for place, index in enumerate(path) if index in above_legs), default=None)
    gaps = [distance(points[index], legs.centre) for index in path]
    if hips is None or gaps[hips] > 0.7 * height:  # the legs may hang beside the trunk, from the rig's root
        nearest = int(np.argmin(gaps[hips or 0 :])) + (hips or 0)
        hips = nearest if gaps[nearest] < 0.7 * height and (hips is None or nearest < len(path) - 2) else hips
    if hips is None:
        return None

    if chest in path[hips + 1 :]:
        neck = path.index(chest) + 1
    else:
        neck = hips + 1 + sum(bool((points[index] - arms.centre) @ up < -0.05 * height) for index in path[hips + 1 :])
    return {"Hips": path[hips]} | numbered("Spine", path[hips + 1 : neck]) | _neck_and_head(tree, path[neck:])


def _neck_and_head(tree: BoneTree, links: Sequence[int]) -> Roles:
    """The head is where the face branches off, or where a long bone runs to the crown."""

    def signs_of_head() -> Iterator[int]:
        for place, index in enumerate(links[:-1]):
            is_long = tree.length(links[place + 1]) > 1.3 * tree.length(index)
            if len(tree.children[index]) > (1 if place else 3) or (place and is_long):
                yield place

    head = min(next(signs_of_head(), len(links) - 1), 3)
    return numbered("Neck", links[:head]) | {"Head": links[head]} if links else {}


def _finish_leg(tree: BoneTree, roles: Roles, side: str, up: Doubles) -> None:
    """A leg of two bones may have a foot that hangs beside the body, or its second bone may be the foot."""
    if side + "Foot" in roles or side + "LowerLeg" not in roles:
        return
    hip, knee = roles[side + "UpperLeg"], roles[side + "LowerLeg"]
    thigh = tree.distance(hip, knee)
    ankle = tree.points[knee] - up * thigh
    carriers = {None, *ancestors(tree.nodes, hip)}
    loose = [
        index
        for index in tree.bones
        if tree.nodes[index].parent in carriers and index not in carriers and index not in roles.values()
        if (tree.points[knee] - tree.points[index]) @ up > 0.3 * thigh
    ]
    foot = min(loose, key=lambda index: distance(tree.points[index], ankle), default=None)
    if foot is not None and distance(tree.points[foot], ankle) < thigh:
        roles[side + "Foot"] = foot
    elif abs(tree.points[knee] @ up) < 0.35 * thigh:
        roles[side + "Foot"] = roles.pop(side + "LowerLeg")


def _finish_arm(tree: BoneTree, roles: Roles, side: str) -> None:
    """Add the fingers. Where they hang straight from the forearm, what was taken for the hand is one of them."""
    if (hand := roles.get(side + "Hand")) is None:
        return
    elbow = roles[side + "LowerArm"]
    near = 0.3 * tree.distance(elbow, hand)
    beside = [i for i in tree.children[elbow] if tree.children[i] and tree.distance(i, hand) < near]
    if hand in beside and len(beside) > 1 and len(tree.children[hand]) == 1:
        del roles[side + "Hand"]
    roles.update(find_fingers(tree, side, roles.get(side + "Hand", elbow), hand))
