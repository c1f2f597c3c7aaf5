"""Keeping a retargeted body on the ground, by raising or lowering its hips."""

import math
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from ..arrays import Doubles
from ..data.hierarchy import ancestors, subtree
from ..data.model import Model
from ..data.skeleton import Node, joints_of
from . import posture
from .posture import normalize
from .roles import LEG, SIDES, Roles, limb, region_of, split_role

# For each region of the body, points on its surface: from a node to (points, 4), in the node's own space.
Surface = dict[str, dict[int, Doubles]]

_BALL = normalize(np.array([point for point in product(range(-1, 2), repeat=3) if any(point)], float))
# A mesh keeps its outermost vertex in each of these directions. With fewer, a large round head sinks between them.
_HULL_DIRECTIONS = np.array([point for point in product(range(-3, 4), repeat=3) if math.gcd(*point) == 1], float)
# How far flesh lies from a joint, in leg lengths.
_RADII = {"trunk": 0.14, "arms": 0.05, "legs": 0.07}
# All of these are in leg lengths too.
_TOLERANCE = 0.012  # an error that is left alone
_GUESSED = 0.12  # how far a guessed surface may sink, and still count as lying on the ground
_AIRBORNE = (0.1, 0.5)  # between these heights the correction fades out, so that a jump keeps its arc
_ARMS_LAST = 0.1  # arms bear a body only if they are this much lower than the rest of it
_UNLIKELY = 3  # how fast a region stops counting as it rises above the source's lowest


def node_vertices(model: Model) -> dict[int, Doubles]:
    """The vertices that mostly follow each node, as (vertices, 4) in its own space."""
    return model._prepared(_node_vertices)


def _node_vertices(model: Model) -> dict[int, Doubles]:
    parts: dict[int, list[np.ndarray]] = {}
    for mesh in model.meshes:
        rows = np.take_along_axis(mesh.joints, mesh.weights.argmax(axis=1)[:, None], 1)[:, 0]
        vertices = np.column_stack([mesh.positions, np.ones(len(rows))])
        for row in np.unique(rows):
            parts.setdefault(int(model.palette_nodes[row]), []).append(vertices[rows == row] @ model.palette_binds[row])
    return {node: np.nan_to_num(np.concatenate(vertices)) for node, vertices in parts.items()}


def mesh_surface(model: Model, roles: Roles, pose: Doubles) -> Surface | None:
    """The outermost vertices of the body itself: props, capes and tails must not hold it up."""
    vertices = node_vertices(model)
    joints = joints_of(model.skeletons)
    role_of = {index: role for role, index in roles.items()}
    inner = {above for index in role_of for above in ancestors(model.nodes, index)}
    surface: Surface = {}
    for node, own in vertices.items():
        line = [node, *reversed(ancestors(model.nodes, node))]
        steps = next((steps for steps, index in enumerate(line) if index in role_of), None)
        if steps is None:
            continue
        bone = line[steps]
        if node in joints:
            is_flesh = steps <= 1 or region_of(role_of[bone]) == "legs"
        else:
            is_flesh = bone not in vertices or role_of[bone] == "Head"  # a rigid body part, or a helmet
        if not steps or node in inner or is_flesh:
            points = pose[node, :3] @ own.T
            outermost = np.unique([(direction @ points).argmax() for direction in _HULL_DIRECTIONS])
            surface.setdefault(region_of(role_of[bone]), {})[node] = own[outermost]
    return surface if "legs" in surface else None


def guessed_surface(nodes: Sequence[Node], roles: Roles, pose: Doubles, ground: float | None) -> tuple[Surface, float]:
    """For a rig with no mesh: balls round its joints, and flat soles. Also the height of the ground."""
    points = pose[:, :3, 3]
    _, up, forward = posture.body_axes(points, roles).T
    size = posture.leg_length(points, roles)
    ends = {side: limb(roles, side, LEG)[-1] for side in SIDES}
    lowest = min(float(points[index] @ up) for end in ends.values() for index in subtree(nodes, end))
    floor = lowest if ground is None else ground

    def under(index: int, ahead: float) -> Doubles:
        return points[index] - up * (points[index] @ up - floor) + forward * ahead * size

    found: dict[str, Doubles] = {}
    for role, index in roles.items():
        side, part = split_role(role)
        if part == "Toes":
            found[role] = np.array([under(index, 0)])
        elif part == "Foot":
            found[role] = np.array([under(index, -0.04), under(index, 0.15 * (side + "Toes" not in roles))])
        elif index in ends.values():
            found[role] = np.array([under(index, 0)])
        elif not part[-1].isdigit() or not side:
            centre = points[index] + up * 0.1 * size * (part == "Head")
            found[role] = centre + _BALL * _RADII[region_of(role)] * size
    surface: Surface = {}
    for role, own in found.items():
        local = np.column_stack([own, np.ones(len(own))]) @ np.linalg.pinv(pose[roles[role]]).T
        surface.setdefault(region_of(role), {})[roles[role]] = local
    return surface, floor


def lowest_points(surface: Surface, matrices: Mapping[Any, Doubles], up: Doubles) -> dict[str, Doubles]:
    """The height of each region at each time, from its nodes' (times, 4, 4) matrices."""
    heights = {}
    for region, parts in surface.items():
        each = [(up @ matrices[node][:, :3] @ points.T).min(axis=1) for node, points in parts.items()]
        heights[region] = np.min(np.broadcast_arrays(*each), axis=0)
    return heights


def correction(source: dict[str, Doubles], target: dict[str, Doubles], size: float, *, is_floor_known: bool) -> Doubles:
    """How far to raise the target, so that it touches the ground with what the source does.

    The heights of both rigs' regions are above their grounds, and in the target's units, as is `size`, its legs'.
    Feet that sink into a known floor were meant to. Into one that was estimated, as for motion capture, they were not.
    """
    heights = {
        region: height if region == "legs" and is_floor_known else height - height.clip(-_GUESSED * size, 0)
        for region, height in source.items()
        if region in target
    }
    # Large feet on short legs dip a little, which must not be magnified.
    heights["legs"] = np.maximum(heights["legs"], np.minimum(target["legs"], 0))
    ranks = {region: height + _ARMS_LAST * size * (region == "arms") for region, height in heights.items()}
    lowest = np.min(list(ranks.values()), axis=0)
    needs = [heights[region] - target[region] - _UNLIKELY * (ranks[region] - lowest) for region in heights]
    lift = np.max(needs, axis=0)
    in_air = np.interp(lowest / size, _AIRBORNE, (0, 1))
    lift = np.maximum(lift * (1 - in_air), lift - np.maximum(lowest, 0) * in_air)
    return lift - lift.clip(-_TOLERANCE * size, _TOLERANCE * size)
