"""Boxes that bound a posed model without skinning it.

A skinned vertex is a weighted mean of the places where its joints would each put it. So it lies within any box that
holds, for each joint, the box round the vertices that it moves.
"""

from collections.abc import Hashable

import numpy as np

from ..arrays import Doubles
from ..data.mesh import Mesh, vertex_key
from ..data.model import Model
from ..math.geometry import Affine, Vec3, add, map_point, scaled
from ..native.compiler import routine
from ..native.structs import Float32, Span, Struct, dtype_of, struct
from ..pose.skeleton import skeleton_of

_ROUNDING = 1e-5  # as a share of a box's size and offset: more than skinning in float32 can be off by


@struct
class Box(Struct):
    row: int  # of the palette; for a morph target's offsets, which of the pose's scalars weighs it
    center: Vec3
    extent: Vec3  # half its size


@struct
class MeshBoxes(Struct):
    boxes: Span[Box]  # at rest
    morphs: Span[Box]


@struct
class ModelBoxes(Struct):
    meshes: Span[MeshBoxes]


def model_boxes(model: Model) -> ModelBoxes:
    boxes = ModelBoxes()
    boxes.meshes = Span.of(MeshBoxes, len(model.meshes))
    shared: dict[Hashable, tuple[Span[Box], Span[Box]]] = {}
    for row, mesh in zip(boxes.meshes, model.meshes, strict=True):
        key = vertex_key(mesh)
        if key not in shared:
            shared[key] = _joint_boxes(mesh), _morph_boxes(mesh, skeleton_of(model).morph_starts[mesh.node])
        row.boxes, row.morphs = shared[key]
    return boxes


def _joint_boxes(mesh: Mesh) -> Span[Box]:
    vertices, sets = np.nonzero(mesh.weights)
    order = np.argsort(mesh.joints[vertices, sets], kind="stable")
    rows, starts = np.unique(mesh.joints[vertices, sets][order], return_index=True)
    groups = np.split(mesh.positions[vertices[order]], starts[1:])
    return _table([_box(row, points) for row, points in zip(rows, groups, strict=False)])


def _morph_boxes(mesh: Mesh, first_morph: int) -> Span[Box]:
    boxes = []
    for row, target in enumerate(mesh.targets, first_morph):
        offsets = target._offsets[0]
        if offsets is not None and len(offsets.values):
            unlisted = np.zeros((int(len(offsets.values) < len(mesh.positions)), 3), np.float32)
            boxes.append(_box(row, np.concatenate([offsets.values, unlisted])))
    return _table(boxes)


def _box(row: int, points: np.ndarray) -> tuple[int, Doubles, Doubles]:
    least = points.min(axis=0).astype(np.float64)
    most = points.max(axis=0).astype(np.float64)
    return row, (least + most) / 2, (most - least) / 2 + _ROUNDING * np.abs([least, most]).max()


def _table(boxes: list[tuple[int, Doubles, Doubles]]) -> Span[Box]:
    return Span(np.array(boxes, dtype_of(Box)))


@routine
def morph_reach(mesh: MeshBoxes, scalars: Span[Float32]) -> tuple[Vec3, Vec3]:
    """The centre and extent of a box round the offsets that the present weights give."""
    center = extent = Vec3(0.0, 0.0, 0.0)
    for box in mesh.morphs:
        weight = scalars[box.row] * 1.0
        center = add(center, scaled(box.center, weight))
        extent = add(extent, scaled(box.extent, abs(weight)))
    return center, extent


@routine
def enclose(m: Affine, box: Box, reach: tuple[Vec3, Vec3], bounds: Span[float]) -> None:
    """Grow the least x, y and z and the greatest, to hold a box that is morphed and then moved."""
    center = map_point(m, add(box.center, reach[0]))
    extent = add(box.extent, reach[1])
    for axis in range(3):
        half = abs(m.x[axis]) * extent.x + abs(m.y[axis]) * extent.y + abs(m.z[axis]) * extent.z
        bounds[axis] = min(bounds[axis], center[axis] - half)
        bounds[axis + 3] = max(bounds[axis + 3], center[axis] + half)
