"""Finding the left and right foot of a rig: by name on a humanoid, and otherwise by its shape."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.model import Model
from ..data.sampling import model_matrices, parents_first
from .humanoid import SIDES, find_roles, side_of
from .root_node import visible_nodes
from .symmetry import find_symmetry

_LOW = 0.15  # of the body's height: what is this near its lowest point stands on the ground


class Foot(NamedTuple):
    node: int
    point: Doubles  # in the node's space: the ankle, or the sole of a leg that is all one piece


class Feet(NamedTuple):
    left: Foot
    right: Foot
    height: float  # of the body at rest, in model space


def find_feet(model: Model) -> Feet | None:
    """Of four feet, the hind ones."""
    return model._prepared(_find_feet)


@np.errstate(all="ignore")
def _find_feet(model: Model) -> Feet | None:
    if len(model.nodes) < 2:
        return None
    rest = np.nan_to_num(model_matrices(model.nodes, (), [0])[0])
    body = sorted(visible_nodes(model)) or list(range(len(model.nodes)))
    roles = find_roles(model.nodes)
    if "LeftFoot" in roles and "RightFoot" in roles:
        left, right = (Foot(roles[f"{side}Foot"], np.zeros(3)) for side in SIDES)
        return Feet(left, right, float(np.ptp(rest[[*body, left.node], :3, 3], axis=0).max()))

    points = rest[:, :3, 3].copy()
    soles = dict(_soles(model, rest))
    heights = [*points[body, 1], *(sole[1] for sole in soles.values())]
    height = float(np.ptp(heights))
    for node, sole in soles.items():
        if points[node, 1] - sole[1] > _LOW * height:
            points[node] = sole
    symmetry = find_symmetry(model.nodes, model.skeletons)
    pairs = [(a, b) for a in body if (b := symmetry.opposites[a]) is not None and a < b]
    if not pairs or height == 0:
        return None
    floor = min(points[list(pair), 1].mean() for pair in pairs)
    if floor - min(heights) > 2 * _LOW * height:
        return None  # wings, or the arms of something that has no legs
    low = [pair for pair in pairs if points[list(pair), 1].mean() <= floor + _LOW * height]
    leftward = symmetry.normal * np.sign(symmetry.normal @ (1, 0, -1e-3))  # a glTF model faces +Z, or else +X
    forward = np.cross(leftward, (0, 1, 0))
    # Toes lie ahead of their ankle, so the rearmost pair is a pair of ankles too.
    pair = min(low, key=lambda pair: points[list(pair)].mean(axis=0) @ forward)

    def is_left(node: int) -> tuple[bool, float]:
        sides = [side for index in parents_first(model.nodes, [node]) if (side := side_of(model.nodes[index].name))]
        return sides[-1:] == ["Left"], points[node] @ leftward

    right, left = (
        Foot(node, (np.linalg.pinv(rest[node]) @ (*points[node], 1))[:3]) for node in sorted(pair, key=is_left)
    )
    return Feet(left, right, height)


def _soles(model: Model, rest: Doubles) -> Iterator[tuple[int, Doubles]]:
    """For each node, the middle of the lowest vertices that follow it, in model space."""
    if not model.meshes:
        return
    palette = rest[model.palette_nodes] @ model.palette_binds.transpose(0, 2, 1)
    rows = np.concatenate(
        [mesh.joints[np.arange(len(mesh.joints)), mesh.weights.argmax(axis=1)] for mesh in model.meshes]
    )
    vertices = np.concatenate([mesh.positions for mesh in model.meshes])
    for row in np.unique(rows):
        own = vertices[rows == row] @ palette[row, :3, :3].T + palette[row, :3, 3]
        if np.isfinite(own).all():
            yield (
                int(model.palette_nodes[row]),
                own[own[:, 1] <= own[:, 1].min() + 0.05 * np.ptp(own[:, 1])].mean(axis=0),
            )
