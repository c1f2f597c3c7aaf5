"""Fits an outfit to a wearer, once for each pair of models, so that a tick skins it like any other mesh."""

import math
from collections.abc import Mapping
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Doubles
from ..data.matching import match_nodes
from ..data.model import Model
from ..errors import ArgumentError, no_such
from ..native.pool import aligned_copy
from ..native.structs import Float32, Int32, Span
from ..pose.layout import MATRIX
from ..pose.local_to_model import Matrices
from ..pose.skeleton import skeleton_of

NO_SOURCE = -1
_OTHER_UNITS = math.log(10)  # sizes further apart than this are not those of a giant and a dwarf
_SAME_DIRECTION = 1e-3  # the mean distance between unit vectors that rounding explains


class Fit(NamedTuple):
    """How a model's palette and morph weights come from another model's pose."""

    joints: Span[Int32]  # for each row of the palette, the wearer's joint, or NO_SOURCE for one that stays at rest
    binds: Matrices  # for each row
    morph_sources: Span[Int32]  # for each morph weight, its place in the wearer's pose, or NO_SOURCE
    scalars: Span[Float32]  # the outfit's own, at rest


def fit_outfit(outfit: Model, wearer: Model) -> Fit:
    """Raises if they have no joint in common."""
    fits = outfit._prepared(_fits)
    if wearer not in fits:
        fits[wearer] = _fit(outfit, wearer)
    return fits[wearer]


def _fits(_: Model) -> WeakKeyDictionary[Model, Fit]:
    return WeakKeyDictionary()


def _fit(outfit: Model, wearer: Model) -> Fit:
    pairs = match_nodes(outfit.nodes, wearer.nodes)
    nodes = outfit.palette_nodes.tolist()
    anchors = [_nearest_matched(outfit, node, pairs) for node in nodes]
    joints = [joint for skeleton in outfit.skeletons for joint in skeleton.joints]
    if nodes and not (pairs.keys() & joints if joints else set(anchors) - {None}):
        missing = no_such("node", outfit.nodes[nodes[0]].name, wearer._nodes_by_name)
        raise ArgumentError(f"{outfit.name} has no joint in common with {wearer.name}, which has {missing}")

    rest = skeleton_of(outfit).rest_matrices
    corrections = _corrections(outfit, wearer, pairs)
    sources = np.full(len(nodes), NO_SOURCE, np.int32)
    binds = outfit.palette_binds.transpose(0, 2, 1).astype(np.float64)
    for row, (node, anchor) in enumerate(zip(nodes, anchors, strict=True)):
        if anchor is None:
            binds[row] = rest[node] @ binds[row]
            continue
        sources[row] = skeleton_of(wearer).joints[pairs[anchor]]
        below_anchor = np.eye(4) if node == anchor else np.linalg.pinv(rest[anchor]) @ rest[node]
        binds[row] = corrections[anchor] @ below_anchor @ binds[row]
    own = skeleton_of(outfit)
    return Fit(
        Span(sources),
        Span(aligned_copy(binds.transpose(0, 2, 1))),
        Span(np.array(_morph_sources(outfit, wearer, pairs), np.int32)),
        own.data.rest.part(own.scalars_at, own.scalar_count),
    )


def _nearest_matched(model: Model, node: int | None, pairs: Mapping[int, int]) -> int | None:
    while node is not None and node not in pairs:
        node = model.nodes[node].parent
    return node


def _corrections(outfit: Model, wearer: Model, pairs: Mapping[int, int]) -> dict[int, Doubles]:
    """For each matched node, the matrix from its own axes and units to those of the wearer's node.

    It is the identity between files from one rig, whatever their rest poses. The bones tell when they are not.
    """
    ours = skeleton_of(outfit).rest_matrices
    theirs = np.tile(np.eye(4), (len(ours), 1, 1))
    theirs[list(pairs)] = skeleton_of(wearer).rest_matrices[list(pairs.values())]
    used = {_nearest_matched(outfit, node, pairs) for node in outfit.palette_nodes.tolist()}
    ends = [(_nearest_matched(outfit, outfit.nodes[node].parent, pairs), node) for node in pairs if node in used]
    heads, tails = np.array([end for end in ends if end[0] is not None and end[0] in used], int).reshape(-1, 2).T
    our_bones, their_bones = (rest[tails, :3, 3] - rest[heads, :3, 3] for rest in (ours, theirs))

    nodes = [node for node in pairs if node in used]
    armature_scale = _median_ratio(*(np.cbrt(np.abs(np.linalg.det(rest[nodes]))) for rest in (theirs, ours))) or 1.0
    measured = _median_ratio(np.linalg.norm(their_bones, axis=1), np.linalg.norm(our_bones, axis=1))
    size = _size_when_worn(armature_scale, measured)

    our_axes, their_axes = ours[:, :3, :3], theirs[:, :3, :3]
    in_own_axes = (
        np.einsum("nij,nj->ni", np.linalg.pinv(axes[heads]), bones)
        for axes, bones in ((our_axes, our_bones), (their_axes, their_bones))
    )
    has_other_axes = _disagreement(*in_own_axes) > 2 * _disagreement(our_bones, their_bones) + _SAME_DIRECTION
    corrections = np.tile(np.eye(4), (len(ours), 1, 1))
    if has_other_axes:
        corrections[:, :3, :3] = np.linalg.pinv(their_axes) @ our_axes * size
    else:
        corrections[:, :3, :3] *= size / armature_scale
    return {node: corrections[node] for node in pairs}


def _size_when_worn(armature_scale: float, measured: float | None) -> float:
    """The outfit takes on the scale of the wearer's armature, or keeps its own: whichever suits the wearer's bones."""
    if measured is None:
        return armature_scale if abs(math.log(armature_scale)) < _OTHER_UNITS else 1.0
    size = min(armature_scale, 1.0, key=lambda each: abs(math.log(each / measured)))
    return size if abs(math.log(size / measured)) < _OTHER_UNITS else measured


def _median_ratio(above: Doubles, below: Doubles) -> float | None:
    known = (above > 0) & (below > 0) & np.isfinite(above + below)
    return float(np.median(above[known] / below[known])) if known.any() else None


def _disagreement(ours: Doubles, theirs: Doubles) -> float:
    """The mean distance between the directions of pairs of bones. Long ones count for more."""
    our_lengths, their_lengths = (np.linalg.norm(bones, axis=1, keepdims=True) for bones in (ours, theirs))
    total = (our_lengths * their_lengths).sum()
    return float(np.linalg.norm(ours * their_lengths - theirs * our_lengths, axis=1).sum() / total) if total else 0.0


def _morph_sources(outfit: Model, wearer: Model, pairs: Mapping[int, int]) -> list[int]:
    """A target follows its namesake: on the matching node if that has one, and else on the first that has."""
    skeleton = skeleton_of(wearer)
    places: dict[tuple[int | None, str | int], int] = {}
    for node in wearer.nodes:
        for index, name in enumerate(node.morph_names):
            place = skeleton.joint_count * MATRIX + skeleton.morph_starts[node.index] + index
            places.setdefault((node.index, name or index), place)
            if name:
                places.setdefault((None, name), place)
    return [
        places.get((pairs.get(node.index), name or index), places.get((None, name), NO_SOURCE))
        for node in outfit.nodes
        for index, name in enumerate(node.morph_names)
    ]
