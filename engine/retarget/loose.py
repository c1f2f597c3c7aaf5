"""Keeping loose bones attached: those that a file hangs beside the body, as it does feet that IK moves."""

from collections.abc import Collection

import numpy as np

from ..arrays import Doubles
from ..data.hierarchy import ancestors, parents_first, subtree
from .pairing import Pairing
from .posture import degrees_between, distance

_IN_LINE = 8  # degrees between a bone's axis and the way to a node at its end


def attach_loose_bones(pairing: Pairing, pose: Doubles, joints: Collection[int], visible: Collection[int]) -> None:
    """Give an anchor to each loose bone of the target. `visible` nodes move vertices; with no mesh, it is empty."""
    nodes = pairing.target
    bones = pairing.bones
    above_driven = {above for index in bones for above in ancestors(nodes, index)}
    if not (hips := [index for index, bone in bones.items() if bone.role == "Hips"]):
        tips = [index for index in bones if index not in above_driven]
        for index in parents_first(nodes):
            if index in bones or (index in joints and any(each in visible for each in subtree(nodes, index))):
                _attach_to_tip(pairing, pose, index, tips)
        return

    carriers = {None, *ancestors(nodes, hips[0])}
    for node in nodes:
        if node.parent in carriers and node.index not in carriers and node.index not in bones:
            below = subtree(nodes, node.index)
            if any(index in joints and index in visible and not _is_carried(pairing, index) for index in below):
                pairing.followers[node.index] = _nearest_bone(pairing, pose, node.index, set(below))


def _is_carried(pairing: Pairing, index: int) -> bool:
    return any(each in pairing.bones for each in (index, *ancestors(pairing.target, index)))


def _nearest_bone(pairing: Pairing, pose: Doubles, index: int, own: set[int]) -> int:
    """Of the driven bones that do not themselves depend on this node. A limb is nearest where it ends, too."""

    def is_independent(bone: int | None) -> bool:
        while bone is not None and bone not in own:
            bone = pairing.driven_above(bone)
        return bone is None

    point = pose[index, :3, 3]

    def gap(bone: int) -> float:
        tip = pairing.bones[bone].tip
        start = pose[bone, :3, 3]
        span = np.zeros(3) if tip is None else pose[tip.target, :3, 3] - start
        along = np.clip((point - start) @ span / (span @ span or 1), 0, 0.9)
        return distance(point, start + along * span)

    return min(filter(is_independent, pairing.bones), key=gap)


def _attach_to_tip(pairing: Pairing, pose: Doubles, index: int, tips: list[int]) -> None:
    """Anchor a node that lies at the end of a limb which it is no part of."""
    nodes = pairing.target
    point = pose[index, :3, 3]
    for tip in sorted(tips, key=lambda tip: distance(pose[tip, :3, 3], point))[:4]:
        line = ancestors(nodes, tip)
        if len(line) < 2 or tip == index or index in line or nodes[index].parent not in (None, *line[:-2]):
            continue
        bone = distance(pose[tip, :3, 3], pose[line[-1], :3, 3])
        reach = distance(pose[tip, :3, 3], point)
        is_at_end = reach < 0.05 * bone
        is_at_end |= any(distance(pose[child, :3, 3], point) < 0.1 * reach for child in nodes[tip].children)
        # Most rigs run every bone along the same local axis, so the tip's own offset tells its direction.
        direction = pose[tip, :3, :3] @ np.array(tuple(nodes[tip].position))
        is_in_line = degrees_between(direction, point - pose[tip, :3, 3]) < _IN_LINE and point[1] < pose[tip, 1, 3]
        if not (is_at_end or (is_in_line and 0.3 * bone < reach < 2.5 * bone)):
            continue
        if any(each in pairing.followers or _is_anchored(pairing, each) for each in (*line, tip)):
            continue
        if index in pairing.bones:
            pairing.bones[index].anchor = tip
            pairing.bones[index].translates = False
        else:
            pairing.followers[index] = tip
        return


def _is_anchored(pairing: Pairing, index: int) -> bool:
    return index in pairing.bones and pairing.bones[index].anchor is not None
