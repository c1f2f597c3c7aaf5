"""Finding the left and right foot of a rig: by name on a humanoid, and otherwise by its shape."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.model import Model
from ..data.sampling import rest_pose
from .ground import node_vertices
from .naming import roles_by_name, side_of
from .roles import SIDES
from .root_node import visible_nodes
from .symmetry import find_symmetry

_LOW = 0.15  # of the body's height: what is this near its lowest point stands on the ground


class Foot(NamedTuple):
    node: int
    point: Doubles  # in the node's space: the ankle, or the sole of a leg that is all one piece
    toes: int | None = None


class Feet(NamedTuple):
    left: Foot
    right: Foot
    height: float  # of the body at rest, in model space
    ankle_height: float  # of the feet's points above their soles
    forward: Doubles  # the way that it faces at rest
    is_upright: bool  # taller than it is long, unlike most that go on four legs


def find_feet(model: Model) -> Feet | None:
    """Of four feet, the hind ones."""
    return model._prepared(_find_feet)


@np.errstate(all="ignore")
def _find_feet(model: Model) -> Feet | None:
    if len(model.nodes) < 2:
        return None
    rest = rest_pose(model.nodes)
    body = sorted(visible_nodes(model)) or list(range(len(model.nodes)))
    roles = roles_by_name(model.nodes)
    if "LeftFoot" not in roles or "RightFoot" not in roles:
        return _feet_by_shape(model, rest, body)
    left, right = (Foot(roles[f"{side}Foot"], np.zeros(3), roles.get(f"{side}Toes")) for side in SIDES)
    height = float(np.ptp(rest[[*body, left.node], :3, 3], axis=0).max())
    forward = _forward(rest[left.node, :3, 3] - rest[right.node, :3, 3])
    parts = [roles[role] for role in ("LeftFoot", "LeftToes") if role in roles]
    ankle_height = rest[left.node, 1, 3] - _soles(model, rest)[parts, 1].min()
    return Feet(left, right, height, ankle_height, forward, _is_upright(rest[body, :3, 3], forward))


def _is_upright(points: Doubles, forward: Doubles) -> bool:
    return bool(np.ptp(points[:, 1]) > np.ptp(points @ forward))


def _forward(leftward: Doubles) -> Doubles:
    forward = np.cross(leftward, (0, 1, 0))
    return forward / (np.linalg.norm(forward) or 1)


def _feet_by_shape(model: Model, rest: Doubles, body: Sequence[int]) -> Feet | None:
    """The rearmost pair of opposite joints near the ground, or else of opposite parts that reach down to it."""
    symmetry = find_symmetry(model.nodes, model.skeletons)
    pairs = [[a, b] for a in body if (b := symmetry.opposites[a]) is not None and a < b]
    if not pairs:
        return None
    joints = rest[:, :3, 3]
    soles = _soles(model, rest)
    heights = np.concatenate([joints[body, 1], soles[body, 1]])
    height = float(np.ptp(heights))
    leftward = symmetry.normal * np.sign(symmetry.normal @ (1, 0, -1e-3))  # unless names tell: it faces +Z, or else +X
    for pair in pairs:
        if sorted(sides := [side_of(model.nodes[index].name) for index in pair]) == list(SIDES):
            across = joints[pair[sides.index("Left")]] - joints[pair[sides.index("Right")]]
            leftward = symmetry.normal * (np.sign(symmetry.normal @ across) or np.sign(symmetry.normal @ leftward))
    forward = _forward(leftward)

    for points in (joints, soles):
        if low := [pair for pair in pairs if points[pair, 1].mean() - heights.min() < _LOW * height]:
            # Toes lie ahead of their ankle, so the rearmost pair is a pair of ankles too.
            pair = low[np.argmin(points[low].mean(axis=1) @ forward)]
            right, left = (
                Foot(node, (np.linalg.pinv(rest[node]) @ (*points[node], 1))[:3])
                for node in np.take(pair, np.argsort(points[pair] @ leftward)).tolist()
            )
            ankle_height = (points - soles)[pair, 1].mean()
            return Feet(left, right, height, ankle_height, forward, _is_upright(points[body], forward))
    return None


def _soles(model: Model, rest: Doubles) -> Doubles:
    """For each node, the middle of the lowest vertices that follow it, or else its own position."""
    soles = rest[:, :3, 3].copy()
    for node, vertices in node_vertices(model).items():
        points = np.nan_to_num(vertices @ rest[node, :3].T)
        heights = points[:, 1]
        soles[node] = points[heights <= heights.min() + 0.05 * np.ptp(heights)].mean(axis=0)
    return soles
