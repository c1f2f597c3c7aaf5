"""Smooth, coloured, weighted surfaces, each a stack of rings."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...engine.arrays import Doubles
from .rig import JOINT_INDEX

Weigh = Callable[[Doubles], Doubles]  # positions to (vertices, joints)


class Shape(NamedTuple):
    """Vertices in model space, and counter-clockwise triangles."""

    positions: Doubles
    normals: Doubles
    colors: Doubles  # linear RGB
    weights: Doubles  # (vertices, joints)
    triangles: np.ndarray


class Ring(NamedTuple):
    """An ellipse around the y axis. Two alike in all but colour make a sharp stripe."""

    y: float
    width: float  # radius along x
    depth: float  # radius along z
    color: int  # 0xRRGGBB
    z: float = 0.0


def chain(axis: int, first: str, *links: tuple[float, float, str]) -> Weigh:
    """Weights that start on one joint and pass smoothly to the next over each (from, to, joint) along an axis."""

    def weigh(positions: Doubles) -> Doubles:
        weights = np.zeros((len(positions), len(JOINT_INDEX)))
        weights[:, JOINT_INDEX[first]] = 1
        for start, end, joint in links:
            weight = np.clip((positions[:, axis] - start) / (end - start), 0, 1)
            weight = weight * weight * (3 - 2 * weight)
            weights *= 1 - weight[:, None]
            weights[:, JOINT_INDEX[joint]] += weight
        return weights

    return weigh


def rigid(joint: str) -> Weigh:
    """Weights for a part that follows one joint."""
    return chain(0, joint)


def surface(grid: Doubles, colors: Sequence[int], weigh: Weigh) -> Shape:
    """Skin (rings, points, 3), whose rings rise along an axis and run counter-clockwise seen from its top."""
    rings, points, _ = grid.shape
    positions = grid.reshape(-1, 3)
    here = np.arange((rings - 1) * points).reshape(-1, points)
    beside = np.roll(here, -1, axis=1)
    triangles = np.stack([here, beside, beside + points, here, beside + points, here + points], -1).reshape(-1, 3)
    a, b, c = positions[triangles].transpose(1, 0, 2)
    faces = np.cross(b - a, c - a)
    # Vertices in one place share a normal, which closes the poles and keeps stripes smooth.
    _, places = np.unique(np.round(positions * 1e6).astype(np.int64), axis=0, return_inverse=True)
    sums = np.zeros_like(positions)
    np.add.at(sums, places.ravel()[triangles], faces[:, None])
    normals = sums[places.ravel()]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    srgb = (np.repeat(colors, points)[:, None] >> np.array([16, 8, 0]) & 255) / 255
    linear = np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)
    return Shape(positions, normals, linear, weigh(positions), triangles[np.linalg.norm(faces, axis=1) > 1e-12])


def around(points: int) -> Doubles:
    """Angles around the y axis, starting from +Z."""
    return np.linspace(0, 2 * np.pi, points, endpoint=False)


def loft(
    rings: Sequence[Ring], weigh: Weigh, *, at: Sequence[float] = (0, 0, 0), roll: float = 0.0, points: int = 12
) -> Shape:
    """A tube through rings listed bottom to top, rolled about z by degrees and moved to `at`."""
    y, width, depth, _, z = np.array(rings).T[:, :, None]
    angles = around(points)
    grid = np.stack(np.broadcast_arrays(width * np.sin(angles), y, z + depth * np.cos(angles)), -1)
    cos, sin = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    return surface(grid @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]) + at, [r.color for r in rings], weigh)


def ball(at: Sequence[float], radii: Sequence[float], color: int, weigh: Weigh, *, points: int = 10) -> Shape:
    """An ellipsoid."""
    width, height, depth = radii
    angles = np.linspace(0, np.pi, points * 2 // 3 + 1)
    rings = [Ring(-height * np.cos(angle), width * np.sin(angle), depth * np.sin(angle), color) for angle in angles]
    return loft(rings, weigh, at=at, points=points)


def join(shapes: Sequence[Shape]) -> Shape:
    """Several shapes as one."""
    starts = np.cumsum([0, *(len(shape.positions) for shape in shapes[:-1])])
    moved = [shape._replace(triangles=shape.triangles + start) for shape, start in zip(shapes, starts, strict=True)]
    return Shape(*(np.concatenate(column) for column in zip(*moved, strict=True)))
