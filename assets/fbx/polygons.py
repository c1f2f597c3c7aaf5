"""Polygons as triangles."""

import numpy as np

from ...engine.arrays import Doubles, Ints


def triangulate(faces: Ints, corner_positions: Doubles) -> tuple[Ints, Ints]:
    """The (triangles, 3) corners, and the face that each triangle is part of. Points and lines are left out."""
    triangles = [np.zeros((0, 3), np.int32)]
    owners = [np.zeros(0, np.int32)]
    for size in np.unique(faces[faces[:, 1] >= 3, 1]).tolist():
        chosen = np.flatnonzero(faces[:, 1] == size)
        corners = faces[chosen, :1] + np.arange(size)
        split = _split(corner_positions[corners])
        triangles.append((faces[chosen, 0, None, None] + split).reshape(-1, 3))
        owners.append(np.repeat(chosen.astype(np.int32), size - 2))
    order = np.argsort(np.concatenate(owners), kind="stable")
    return np.concatenate(triangles)[order], np.concatenate(owners)[order]


def _split(polygons: Doubles) -> Ints:
    """The (polygons, size - 2, 3) triangles of polygons of one size: a fan, wherever that does not fold over."""
    size = polygons.shape[1]
    fan = np.column_stack([np.zeros(size - 2, np.int32), np.arange(1, size - 1), np.arange(2, size)])
    triangles = np.tile(fan, (len(polygons), 1, 1))
    spokes = polygons[:, 1:] - polygons[:, :1]
    areas = np.cross(spokes[:, :-1], spokes[:, 1:])
    normals = areas.sum(axis=1)
    for index in np.flatnonzero((np.einsum("ptk,pk->pt", areas, normals) < 0).any(axis=1)):
        triangles[index] = (fan + 1) % 4 if size == 4 else _clip_ears(_flattened(polygons[index], normals[index]))
    return triangles


def _flattened(polygon: Doubles, normal: Doubles) -> Doubles:
    """Its (size, 2) outline, anticlockwise."""
    axis = int(np.abs(normal).argmax())
    return polygon[:, [(axis + 1) % 3, (axis + 2) % 3]] * (1, np.sign(normal[axis]))


def _clip_ears(outline: Doubles) -> list[list[int]]:
    left = list(range(len(outline)))
    triangles = []
    misses = 0
    while len(left) > 3:
        # An outline that crosses itself may have no ear at all.
        if _is_ear(outline[left[:3]], outline[left[3:]]) or misses > len(left):
            triangles.append(left[:3])
            del left[1]
            misses = 0
        else:
            misses += 1
        left.append(left.pop(0))
    return [*triangles, left]


def _is_ear(triangle: Doubles, others: Doubles) -> bool:
    """Whether a triangle turns left, and holds none of the other points."""
    edges = np.roll(triangle, -1, axis=0) - triangle
    offsets = others[:, None] - triangle
    is_inside = (edges[:, 0] * offsets[..., 1] >= edges[:, 1] * offsets[..., 0]).all(axis=1)
    is_corner = (offsets == 0).all(axis=2).any(axis=1)
    return bool(edges[0, 0] * edges[1, 1] > edges[0, 1] * edges[1, 0] and not (is_inside & ~is_corner).any())
