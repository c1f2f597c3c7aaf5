"""Where a limb's bone ends, when the rig has no joint there: a limb of one piece, or a forearm with no hand."""

from collections.abc import Collection, Sequence

import numpy as np

from ..arrays import Doubles
from ..data.hierarchy import subtree
from ..data.model import Model
from ..data.skeleton import Node
from .ground import node_vertices
from .posture import degrees_between, distance, nearest_axis, normalize
from .roles import ARM, LEG, Roles, limb, split_role


def end_node(nodes: Sequence[Node], roles: Roles, joints: Collection[int], points: Doubles, role: str) -> int | None:
    """The node at the far end of the whole limb that has this role."""
    side, part = split_role(role)
    parts = ARM if part in ARM else LEG
    last = limb(roles, side, parts)[-1]
    if side + parts[-1] in roles:
        return last
    ends = [child for child in nodes[last].children if child in joints or nodes[child].name.lower().endswith("end")]
    end = max(ends, key=lambda child: distance(points[child], points[last]), default=last)
    return end if distance(points[end], points[roles[role]]) > 0 else None


def end_of_mesh(model: Model, pose: Doubles, index: int) -> Doubles | None:
    """How far a bone's vertices reach, in model space. None if it has none, or if they lie all round its joint."""
    vertices = node_vertices(model)
    parts = [(vertices[node] @ pose[node].T)[:, :3] for node in subtree(model.nodes, index) if node in vertices]
    if not parts:
        return None
    offsets = np.concatenate(parts) - pose[index, :3, 3]
    centre = (offsets.min(axis=0) + offsets.max(axis=0)) / 2
    if np.linalg.norm(centre) <= 0.2 * np.ptp(offsets, axis=0).max():
        return None
    axis = nearest_axis(centre)  # the joint of a box often lies on an edge
    direction = axis if degrees_between(centre, axis) < 30 else normalize(centre)
    return pose[index, :3, 3] + direction * (offsets @ direction).max()
