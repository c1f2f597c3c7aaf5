"""An FBX mesh as a glTF mesh, with a primitive for each material, and its skin."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...engine.arrays import Doubles, Ints
from ..glb import Binary, Object
from .blend_shapes import rest_weights, target_names
from .polygons import triangulate
from .scene import BlendShape, Material, Mesh, Node, Skin


class Influences(NamedTuple):
    """A skin as glTF has it."""

    nodes: list[int]  # its joints
    inverse_binds: Doubles
    joints: Ints  # (vertices, 4 * sets): indices into `nodes`, the strongest first
    weights: Doubles  # the same shape; each row sums to 1


def influences_of(skin: Skin, vertex_count: int, holder: int) -> Influences:
    """A vertex with no weight follows `holder`, the mesh's own node, which then joins the skin."""
    binds: dict[int, Doubles] = {}
    entries = [np.zeros((0, 3))]  # rows of vertex, joint and weight
    for node, bind, vertices, weights in zip(skin.joints, skin.inverse_binds, skin.vertices, skin.weights, strict=True):
        if node is not None:
            binds.setdefault(node, bind)
            rows = np.column_stack([vertices, np.full(len(vertices), list(binds).index(node)), weights])
            entries.append(rows[(vertices >= 0) & (vertices < vertex_count) & (weights > 0) & np.isfinite(weights)])
    loose = np.setdiff1d(np.arange(vertex_count), np.concatenate(entries)[:, 0])
    if len(loose):
        binds.setdefault(holder, np.eye(4))
        entries.append(np.column_stack([loose, np.full(len(loose), list(binds).index(holder)), np.ones(len(loose))]))

    rows = np.concatenate(entries)
    rows = rows[np.lexsort((-rows[:, 2], rows[:, 0]))]
    vertices = rows[:, 0].astype(np.int32)
    ranks = np.arange(len(rows)) - np.searchsorted(vertices, vertices)
    width = 4 * (int(ranks.max(initial=0)) // 4 + 1)
    joints = np.zeros((vertex_count, width), np.int32)
    weights = np.zeros((vertex_count, width))
    joints[vertices, ranks] = rows[:, 1]
    weights[vertices, ranks] = rows[:, 2]
    return Influences(list(binds), np.array(list(binds.values())), joints, weights / weights.sum(axis=1, keepdims=True))


def write_mesh(
    mesh: Mesh, node: Node, materials: Sequence[Material], influences: Influences | None, binary: Binary
) -> Object:
    """The mesh as one node shows it. It must have a face."""
    triangles, faces = triangulate(mesh.faces, mesh.positions[mesh.corner_vertices])
    slots = mesh.face_slots[faces]
    primitives = []
    for slot in np.unique(slots).tolist():
        index = node.materials[slot] if 0 <= slot < len(node.materials) else None
        shading = _shading(mesh, None if index is None else materials[index])
        primitive = _primitive(mesh, triangles[slots == slot].ravel(), shading, influences, binary)
        primitives.append(primitive | ({} if index is None else {"material": index}))
    data = {"name": mesh.name or node.name, "primitives": primitives}
    if channels := mesh.blend_channels:
        data |= {"weights": rest_weights(channels), "extras": {"targetNames": target_names(channels)}}
    return data


def _shading(mesh: Mesh, material: Material | None) -> dict[str, Doubles]:
    """The attributes that each corner has for itself."""
    attributes = {}
    if mesh.normals is not None:
        lengths = np.linalg.norm(mesh.normals, axis=1, keepdims=True)
        attributes["NORMAL"] = np.where(lengths > 0, mesh.normals / lengths, (0, 1, 0))
    if mesh.colors is not None and mesh.colors[:, :3].any():  # a set that nobody painted is black
        attributes["COLOR_0"] = np.clip(mesh.colors[:, :3], 0, 1)
    if mesh.uv_sets:
        uvs = next(iter(mesh.uv_sets.values()))
        if material and (texture := material.texture):
            uvs = mesh.uv_sets.get(texture.uv_set, uvs) @ texture.uv_matrix[:2, :2] + texture.uv_matrix[3, :2]
        attributes["TEXCOORD_0"] = uvs * (1, -1) + (0, 1)
    return attributes


def _primitive(
    mesh: Mesh, corners: Ints, shading: dict[str, Doubles], influences: Influences | None, binary: Binary
) -> Object:
    # Corners that agree in everything become one vertex.
    table = np.column_stack([mesh.corner_vertices[corners], *(values[corners] for values in shading.values())])
    _, firsts, indices = np.unique(table.view(f"V{table[0].nbytes}").ravel(), return_index=True, return_inverse=True)
    kept = corners[firsts]
    vertices = mesh.corner_vertices[kept]

    attributes = {"POSITION": binary.accessor(mesh.positions[vertices].astype(np.float32), "vertices", bounds=True)}
    for name, values in shading.items():
        attributes[name] = binary.accessor(values[kept].astype(np.float32), "vertices")
    if influences:
        for number in range(influences.joints.shape[1] // 4):
            part = np.s_[vertices, 4 * number : 4 * number + 4]
            attributes[f"JOINTS_{number}"] = binary.accessor(influences.joints[part].astype(np.uint16), "vertices")
            attributes[f"WEIGHTS_{number}"] = binary.accessor(influences.weights[part].astype(np.float32), "vertices")
    shapes = [shape for channel in mesh.blend_channels for shape in channel.shapes]
    return {
        "attributes": attributes,
        "indices": binary.accessor(indices.astype(np.uint32)[:, None], "indices"),
        "targets": [_target(shape, len(mesh.positions), vertices, binary) for shape in shapes],
    }


def _target(shape: BlendShape, vertex_count: int, vertices: Ints, binary: Binary) -> Object:
    target = {}
    exists = (shape.vertices >= 0) & (shape.vertices < vertex_count)
    for name, offsets in ("POSITION", shape.offsets), ("NORMAL", shape.normal_offsets):
        if name == "POSITION" or (len(offsets) == len(exists) and offsets.any()):
            dense = np.zeros((vertex_count, 3), np.float32)
            dense[shape.vertices[exists]] = offsets[exists]
            target[name] = binary.accessor(dense[vertices], "vertices", bounds=name == "POSITION", sparse=True)
    return target
