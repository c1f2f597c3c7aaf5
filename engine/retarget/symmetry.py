"""A rig's left and right: which node stands opposite which, and the plane between them."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, islice
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.hierarchy import parents_first
from ..data.sampling import rest_pose
from ..data.skeleton import Node, Skeleton

Opposites = list[int | None]  # for each node: itself on the centre line, and None below a limb whose opposite lacks it
_Pairs = list[tuple[int, int]]

_X, _, _Z = np.eye(3)
_SQUARE = np.cos(np.radians(20))  # a posed rig's plane within this angle of an axis is snapped to it
_PARALLEL = np.cos(np.radians(0.05))
_ALIKE = 0.25  # how far a node may be from another's mirror image, as a fraction of the distance between them
_MOST_SIBLINGS = 64  # that are compared by position
_MOST_PLANES = 16  # that are tried for a rig whose names tell nothing


class Symmetry(NamedTuple):
    opposites: Opposites
    normal: Doubles  # of the plane, in model space
    neutral: Doubles  # (nodes, 4, 4) model-space matrices of the pose that counts as its own mirror image


def find_symmetry(nodes: Sequence[Node], skeletons: Sequence[Skeleton]) -> Symmetry:
    """Nodes are paired by name, and failing that by where they stand.

    A file's rest pose is often a frame of some clip, so the pose in which its skin was bound is used if that is the
    more symmetric.
    """
    rest = rest_pose(nodes)
    at_rest = _symmetry_of(nodes, rest)
    if not skeletons or _asymmetry(at_rest) < 1e-4:
        return at_rest
    bound = _symmetry_of(nodes, bind_pose(nodes, skeletons, rest))
    return bound if _asymmetry(bound) < 0.9 * _asymmetry(at_rest) else at_rest


def _symmetry_of(nodes: Sequence[Node], pose: Doubles) -> Symmetry:
    pairing = _Pairing(nodes, pose[:, :3, 3])
    normal = pairing.normal_of(pairing.opposites(None))
    if normal is None:
        guess = max([_X, _Z, *islice(pairing.sibling_directions(), _MOST_PLANES)], key=pairing.fit)
        normal = pairing.normal_of(pairing.opposites(guess))
    normal = _X if normal is None else normal
    return Symmetry(pairing.opposites(normal), normal, pose)


def _asymmetry(symmetry: Symmetry) -> float:
    """The mean distance from a node to its opposite's mirror image, as a fraction of the rig's size."""
    paired = [index for index, opposite in enumerate(symmetry.opposites) if opposite is not None]
    ours = symmetry.neutral[paired, :3, 3]
    theirs = symmetry.neutral[[opposite for opposite in symmetry.opposites if opposite is not None], :3, 3]
    gaps = reflected(ours, symmetry.normal) - theirs
    return float(np.linalg.norm(gaps - np.median(gaps, axis=0), axis=1).mean() / (np.ptp(ours, axis=0).max() or 1))


def reflected(vectors: Doubles, normal: Doubles) -> Doubles:
    return vectors - 2 * (vectors @ normal)[..., None] * normal


def bind_pose(nodes: Sequence[Node], skeletons: Sequence[Skeleton], rest: Doubles) -> Doubles:
    """Each skeleton as it was bound, placed so that its topmost joint is at rest. Other nodes follow their parents."""
    order = parents_first(nodes)
    bound: dict[int, Doubles] = {}
    for skeleton in sorted(skeletons, key=lambda each: -len(each.joints)):
        inverses = dict(zip(skeleton.joints, skeleton.inverse_binds.transpose(0, 2, 1).astype(float), strict=True))
        top = next((index for index in order if index in inverses), None)
        if top is not None:
            placement = bound.get(top, rest[top]) @ inverses[top]
            bound = {joint: placement @ np.linalg.pinv(inverse) for joint, inverse in inverses.items()} | bound
    pose = rest.copy()
    for index in order:
        if index in bound:
            pose[index] = bound[index]
        elif (parent := nodes[index].parent) is not None:
            pose[index] = pose[parent] @ np.linalg.pinv(rest[parent]) @ rest[index]
    return np.nan_to_num(pose)


def sideless(name: str) -> str:
    """What the names of opposite nodes have in common, however the side is spelt: `LeftArm`, `arm.L` or `lfemur`."""
    return re.sub("left|right|r", "l", name.lower())


def _letters(name: str) -> str:
    return re.sub(r"[\W\d_]", "", name)


class _Pairing:
    """Pairs nodes from the top down, since opposite nodes have opposite parents."""

    def __init__(self, nodes: Sequence[Node], positions: Doubles) -> None:
        self._nodes = nodes
        self._positions = positions
        self._tops = [node.index for node in nodes if node.parent is None]
        self._epsilon = 1e-4 * float(np.ptp(positions, axis=0).max())
        self._sizes = np.ones(len(nodes))  # of each subtree
        sums = positions.copy()
        for index in reversed(parents_first(nodes)):
            if (parent := nodes[index].parent) is not None:
                self._sizes[parent] += self._sizes[index]
                sums[parent] += sums[index]
        self._centres = sums / self._sizes[:, None]  # two collar bones may start at one point, but their arms do not

    def opposites(self, normal: Doubles | None) -> Opposites:
        """With no `normal`, by name alone."""
        opposites: Opposites = [None] * len(self._nodes)
        waiting = self._pair_siblings(self._tops, normal)
        while waiting:
            a, b = waiting.pop()
            opposites[a] = b
            opposites[b] = a
            waiting += (
                self._pair_siblings(self._nodes[a].children, normal) if a == b else self._pair_across(a, b, normal)
            )
        return opposites

    def _pair_siblings(self, siblings: Sequence[int], normal: Doubles | None) -> _Pairs:
        """The children of a node on the centre line. Those with no opposite lie on it too."""
        pairs: _Pairs = []
        for key in (sideless, lambda name: sideless(_letters(name))):
            for group in self._groups(_unpaired(siblings, pairs), key).values():
                if len(group) == len({_letters(self._nodes[index].name).lower() for index in group}) == 2:
                    pairs.append((group[0], group[1]))
        others = _unpaired(siblings, pairs)
        if normal is not None and len(others) <= _MOST_SIBLINGS:
            misfits = {}
            for a, b in combinations(others, 2):
                across = self._centres[a] - self._centres[b]
                if self._sizes[a] == self._sizes[b] and abs(across @ normal) > self._epsilon:
                    misfits[a, b] = np.linalg.norm(np.cross(across, normal)) / np.linalg.norm(across)
            pairs += _best_pairs(misfits)
        return pairs + [(index, index) for index in _unpaired(siblings, pairs)]

    def _pair_across(self, left: int, right: int, normal: Doubles | None) -> _Pairs:
        """The children of two opposite nodes."""
        ours, theirs = self._nodes[left].children, self._nodes[right].children
        pairs: _Pairs = []
        if normal is not None and len(ours) == len(theirs) == 1 and self._sizes[left] == self._sizes[right] > 2:
            return [(ours[0], theirs[0])]
        for key in (sideless, lambda name: sideless(_letters(name))):
            # Numbers may run on from one side to the other, so a bare number or "Bone" tells nothing among several.
            their_groups = self._groups(_unpaired(theirs, pairs), key)
            for name, group in self._groups(_unpaired(ours, pairs), key).items():
                if len(group) == len(their_groups.get(name, ())) == 1:
                    pairs.append((group[0], their_groups[name][0]))
        ours, theirs = _unpaired(ours, pairs), _unpaired(theirs, pairs)
        if normal is not None and max(len(ours), len(theirs)) <= _MOST_SIBLINGS:
            misfits = {}
            for a in ours:
                image = reflected(self._centres[a] - self._positions[left], normal)
                for b in (b for b in theirs if self._sizes[a] == self._sizes[b]):
                    gap = np.linalg.norm(self._centres[b] - self._positions[right] - image)
                    misfits[a, b] = gap / (2 * np.linalg.norm(image) + self._epsilon or 1)
            pairs += _best_pairs(misfits)
        return pairs

    def _groups(self, indices: Sequence[int], key: Callable[[str], str]) -> dict[str, list[int]]:
        groups: dict[str, list[int]] = {}
        for index in indices:
            groups.setdefault(key(self._nodes[index].name), []).append(index)
        return groups

    def _directions(self, opposites: Opposites) -> Doubles:
        """Unit vectors between opposite nodes."""
        pairs = np.array([(a, b) for a, b in enumerate(opposites) if b is not None and a < b], int).reshape(-1, 2)
        across = self._positions[pairs[:, 0]] - self._positions[pairs[:, 1]]
        lengths = np.linalg.norm(across, axis=1, keepdims=True)
        apart = lengths[:, 0] > self._epsilon
        return across[apart] / lengths[apart]

    def normal_of(self, opposites: Opposites) -> Doubles | None:
        directions = self._directions(opposites)
        if not len(directions):
            return None
        mean = np.linalg.eigh(directions.T @ directions)[1][:, -1]
        typical = directions[np.abs(directions @ mean).argmax()]
        axis = np.eye(3)[np.abs(mean).argmax()]
        is_exact = np.mean(np.abs(directions @ typical) > _PARALLEL) > 0.75
        if is_exact and abs(typical @ axis) < _PARALLEL:
            return typical
        return axis if abs(mean @ axis) > _SQUARE else mean

    def fit(self, normal: Doubles) -> float:
        """Roughly, how many pairs of nodes a plane explains."""
        return round(float((np.abs(self._directions(self.opposites(normal)) @ normal) ** 64).sum()), 4)

    def sibling_directions(self) -> Iterator[Doubles]:
        for siblings in (self._tops, *(self._nodes[index].children for index in parents_first(self._nodes))):
            for a, b in combinations(siblings[:_MOST_SIBLINGS], 2):
                across = self._centres[a] - self._centres[b]
                if self._sizes[a] == self._sizes[b] and (length := np.linalg.norm(across)) > self._epsilon:
                    yield across / length


def _unpaired(indices: Sequence[int], pairs: _Pairs) -> list[int]:
    taken = {index for pair in pairs for index in pair}
    return [index for index in indices if index not in taken]


def _best_pairs(misfits: dict[tuple[int, int], float]) -> _Pairs:
    pairs: _Pairs = []
    for pair in sorted((pair for pair in misfits if misfits[pair] < _ALIKE), key=misfits.__getitem__):
        if len(_unpaired(pair, pairs)) == 2:
            pairs.append(pair)
    return pairs
