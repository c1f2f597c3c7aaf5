"""Finding the pairs of limbs in a skeleton, and the joints along each, from bone lengths alone."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.hierarchy import parents_first
from ..data.skeleton import Node
from .posture import normalize
from .roles import FINGERS, Roles, numbered

_MOST_BRANCHES = 24  # of one node, that are compared with each other
_MOST_LINKS = 16  # of one limb
_ALIKE = 0.75  # the least ratio of the lengths of a bone and its opposite


class BoneTree:
    """The bones of a rig in one pose. Leaves that lie on their parents are left out: they have no shape."""

    def __init__(self, nodes: Sequence[Node], bones: Collection[int], points: Doubles) -> None:
        self.nodes = nodes
        self.points = points
        self._tuples = points.tolist()
        order = parents_first(nodes, bones)
        self.epsilon = 1e-3 * float(np.ptp(points[order], axis=0).max())  # a length that counts as none
        self.children: dict[int | None, list[int]] = {index: [] for index in (None, *order)}
        self.reach: dict[int, float] = {}  # the longest way from a bone's parent, through it, to a leaf
        for index in reversed(order):
            below = max((self.reach[child] for child in self.children[index]), default=0.0)
            self.reach[index] = self.length(index) + below
            if self.reach[index] > self.epsilon:
                self.children[nodes[index].parent].append(index)
        for children in self.children.values():
            children.sort(key=lambda index: (-self.reach[index], self._tuples[index]))
        self.bones = [index for index in order if self.reach[index] > self.epsilon]

    def distance(self, a: int, b: int) -> float:
        return math.dist(self._tuples[a], self._tuples[b])

    def length(self, index: int) -> float:
        """From a bone's parent."""
        parent = self.nodes[index].parent
        return math.hypot(*self._tuples[index]) if parent is None else self.distance(parent, index)

    def longest_chain(self, index: int) -> list[int]:
        links = [index]
        while self.children[links[-1]]:
            links.append(self.children[links[-1]][0])
        return links


class Joints(NamedTuple):
    """Places in a chain of bones: the shoulder, elbow and wrist, or the hip, knee and ankle."""

    upper: int
    lower: int
    end: int
    cost: float  # how unlike a limb that is; 0 for a perfect one


def twin_chains(tree: BoneTree) -> Iterator[tuple[list[int], list[int]]]:
    """Chains that start as siblings and have bones of like lengths. What only one side has, such as a sword, is cut."""
    for siblings in tree.children.values():
        for a, b in combinations(siblings[:_MOST_BRANCHES], 2):
            if bool(tree.children[a]) != bool(tree.children[b]) and not _are_alike(tree, a, b):
                continue
            ours, theirs = [a], [b]
            while len(ours) < _MOST_LINKS:
                pairs = product(tree.children[ours[-1]][:8], tree.children[theirs[-1]][:8])
                alike = [pair for pair in pairs if _are_alike(tree, *pair)]
                if not alike:
                    break
                our, their = max(alike, key=lambda pair: _shared_reach(tree, *pair))
                ours.append(our)
                theirs.append(their)
            if len(ours) > 1 or _are_alike(tree, a, b):
                yield ours, theirs


def _are_alike(tree: BoneTree, a: int, b: int) -> bool:
    shorter, longer = sorted((tree.length(a), tree.length(b)))
    return shorter + tree.epsilon >= _ALIKE * longer


def _shared_reach(tree: BoneTree, a: int, b: int) -> float:
    return min(tree.reach[a], tree.reach[b]) - abs(tree.length(a) - tree.length(b))


def find_joints(tree: BoneTree, links: Sequence[int], offsets: Sequence[float] | None = None) -> Joints | None:
    """The three joints that best divide a chain into two long bones, with little before them or after.

    For an arm, `offsets` are the links' distances from the body's middle, where a collar bone starts and no arm does.
    """
    along = [0.0, *accumulate(tree.distance(a, b) for a, b in pairwise(links))]
    is_hand = [offsets is not None and len(finger_chains(tree, index)) > 1 for index in links]
    best = None
    for upper, lower, end in combinations(range(min(len(links), 10)), 3):
        first = tree.distance(links[upper], links[lower])
        second = tree.distance(links[lower], links[end])
        if min(first, second) <= max(tree.epsilon, 0.3 * max(first, second)):
            continue
        length = first + second
        cost = max(abs(math.log(first / second)) - 0.2, 0)
        cost += 2 * max(along[upper] / length - 0.45, 0) + 2 * max((along[-1] - along[end]) / length - 0.6, 0)
        cost += 3 * ((along[end] - along[upper]) / length - 1)  # a twist bone lies on the straight line
        skipped = [_links_between(along, *span, tree.epsilon) for span in ((upper, lower), (lower, end))]
        cost += 0.2 if skipped == [1, 1] else 0.5 * sum(skipped)
        cost += 0.01 * (end - upper - lower)  # of joints in one spot, the last starts a bone and the first is the hand
        if offsets is not None:
            cost += 4 * max(0.2 - offsets[upper] / length, 0)
            cost -= 0.4 * is_hand[end]
        if best is None or cost < best.cost:
            best = Joints(upper, lower, end, cost)
    return best


def _links_between(along: Sequence[float], start: int, end: int, epsilon: float) -> int:
    return sum(along[start] + epsilon < place < along[end] - epsilon for place in along[start:end])


def finger_chains(tree: BoneTree, hand: int) -> list[list[int]]:
    """The chains of two or more bones that leave a hand. A palm that forks gives each of its own."""
    chains = []
    for child in tree.children.get(hand, ())[:8]:
        forks = [index for index in tree.children[child] if tree.children[index]]
        chains += [tree.longest_chain(start) for start in (forks if len(forks) > 1 else [child])]
    return [links for links in chains if len(links) > 1]


def find_fingers(tree: BoneTree, side: str, holder: int, hand: int) -> Roles:
    """The thumb stands apart from the rest, which are in order of their distance from it.

    They hang from `holder`: the hand, or else the forearm, and then `hand` is any node at the wrist.
    """
    chains = finger_chains(tree, holder)
    if not 2 <= len(chains) <= len(FINGERS):
        return {}
    wrist = tree.points[hand]
    thumb = min(chains, key=lambda links: tree.distance(hand, links[1]) + tree.distance(hand, links[-1]))
    others = [without_metacarpal(tree.points, hand, links) for links in chains if links is not thumb]
    along = normalize(np.mean([tree.points[links[0]] - wrist for links in others], axis=0))
    others.sort(key=lambda links: np.linalg.norm(np.cross(tree.points[links[0]] - tree.points[thumb[1]], along)))
    names = ("Index", "Middle", "Little") if len(others) == 3 else FINGERS[1:]
    roles = numbered(f"{side}Thumb", thumb[:3])
    for name, links in zip(names, others, strict=False):
        roles |= numbered(side + name, links[:3])
    return roles


def without_metacarpal(points: Doubles, hand: int, links: list[int]) -> list[int]:
    """A finger from its knuckle on. A bone that starts nearer the wrist than it is long lies inside the palm."""
    if len(links) < 3:
        return links
    wrist, first, second = points[[hand, *links[:2]]]
    ratio = 0.8 if len(links) > 3 else 0.4
    return links[1:] if np.linalg.norm(first - wrist) < ratio * np.linalg.norm(second - first) else links
