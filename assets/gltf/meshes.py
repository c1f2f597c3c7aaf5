"""One mesh for each primitive of each node in the scene, bound to rows of the palette."""

from collections.abc import Hashable, Iterable

import numpy as np

from ...engine.arrays import Indices, frozen
from ...engine.data.mesh import Mesh
from . import schema
from .accessors import Accessors
from .hierarchy import Hierarchy
from .materials import Surface, default_surface
from .primitives import TRIANGLES, Primitive
from .skins import Palette
from .vertices import Vertices, buffer_key, influence_sets

# What one node's copy of a primitive costs, here and once it is bound for skinning.
_BYTES_PER_PRIMITIVE = 16_384
_BYTES_PER_VERTEX = 64
_BYTES_PER_INFLUENCE_SET = 32
_BYTES_PER_TARGET = 256
_BYTES_PER_MORPHED_ATTRIBUTE = 2048
_BYTES_PER_OFFSET = 16
_BYTES_PER_SPARSE_OFFSET = 36  # with the vertices beside it that stand still


def read_meshes(
    accessors: Accessors, hierarchy: Hierarchy, surfaces: list[Surface], palette: Palette
) -> tuple[Mesh, ...]:
    """The meshes of the default scene, in node order."""
    document = accessors.document
    gltf = document.gltf
    holders = [(index, mesh) for index in hierarchy.shown if (mesh := gltf.nodes[index].mesh) is not None]
    sizes = [_mesh_size(accessors, index) for index in range(len(gltf.meshes))]
    for node, mesh in holders:
        document.claim(sizes[mesh], f"nodes[{node}].mesh")
    primitives = _read_primitives(accessors, surfaces, dict.fromkeys(mesh for _, mesh in holders))
    binder = _Binder(accessors, palette)
    return tuple(
        binder.bind(primitive, node, at, hierarchy.mirrored[node])
        for node, mesh in holders
        for at, primitive in primitives[mesh].items()
    )


def _read_primitives(
    accessors: Accessors, surfaces: list[Surface], meshes: Iterable[int]
) -> dict[int, dict[int, Primitive]]:
    """By mesh, and by place in it."""
    default = default_surface()
    buffers: dict[Hashable, Vertices] = {}
    primitives: dict[int, dict[int, Primitive]] = {}
    for mesh in meshes:
        primitives[mesh] = {}
        for at, part in enumerate(accessors.document.gltf.meshes[mesh].primitives):
            if "POSITION" in part.attributes:
                surface = default if part.material is None else surfaces[part.material]
                primitives[mesh][at] = Primitive(accessors, part, surface, _place(mesh, at), buffers)
    return primitives


def _place(mesh: int, primitive: int) -> str:
    return f"meshes[{mesh}].primitives[{primitive}]"


def _mesh_size(accessors: Accessors, mesh: int) -> int:
    size = 0
    counted: set[Hashable] = set()
    for at, primitive in enumerate(accessors.document.gltf.meshes[mesh].primitives):
        key = buffer_key(primitive)
        size += checked_size(accessors, primitive, _place(mesh, at), with_vertices=key not in counted)
        counted.add(key)
    return size


def checked_size(accessors: Accessors, primitive: schema.Primitive, place: str, *, with_vertices: bool = True) -> int:
    """The bytes that showing a primitive once takes. Checks every index that it holds on the way."""
    document = accessors.document
    if primitive.material is not None:
        document.item(document.gltf.materials, primitive.material, "material", f"{place}.material")
    counts = {
        name: accessors.describe(index, f"{place}.attributes.{name[:40]}").count
        for name, index in primitive.attributes.items()
    }
    targets = enumerate(primitive.targets if with_vertices else ())
    morphs = sum(_target_size(accessors, target, f"{place}.targets[{at}]") for at, target in targets)
    vertices = counts.get("POSITION", 0)
    corners = vertices if primitive.indices is None else accessors.describe(primitive.indices, f"{place}.indices").count
    if "POSITION" not in counts:
        document.repair(place, "has no POSITION; left out")
        return 0
    size = _BYTES_PER_PRIMITIVE + corners * (4 if primitive.mode == TRIANGLES else 12)
    if with_vertices:
        size += vertices * (_BYTES_PER_VERTEX + _BYTES_PER_INFLUENCE_SET * max(influence_sets(primitive), 1))
        size += morphs
    return size


def _target_size(accessors: Accessors, target: dict[str, int], place: str) -> int:
    size = _BYTES_PER_TARGET + len(target) * _BYTES_PER_MORPHED_ATTRIBUTE
    for name, index in target.items():
        accessor = accessors.describe(index, f"{place}.{name[:40]}")
        if not accessors.stays_sparse(index):
            size += accessor.count * _BYTES_PER_OFFSET
        elif accessor.sparse:
            size += accessor.sparse.count * _BYTES_PER_SPARSE_OFFSET
    return size


class _Binder:
    """Makes meshes. Those with the same vertices and the same rows of the palette share their `joints`."""

    def __init__(self, accessors: Accessors, palette: Palette) -> None:
        self._accessors = accessors
        self._palette = palette
        self._joints: dict[tuple[Vertices, str, int], Indices] = {}

    def bind(self, primitive: Primitive, node: int, index: int, mirrored: bool) -> Mesh:
        document = self._accessors.document
        vertices = primitive.vertices
        skin = document.gltf.nodes[node].skin
        if skin is not None and not (vertices.sets and self._palette.skeletons[skin].joints):
            document.repair(
                f"nodes[{node}]", "has a skin, but a primitive with no joints; that one moves with the node"
            )
            skin = None
        key = (vertices, "node", node) if skin is None else (vertices, "skin", skin)
        if key not in self._joints:
            self._joints[key] = frozen(self._palette_rows(vertices, node, skin))
        return Mesh(
            node=node,
            index=index,
            positions=vertices.positions,
            normals=vertices.normals,
            tangents=vertices.tangents,
            uvs=primitive.uvs,
            colors=vertices.colors,
            indices=primitive.mirrored_indices if mirrored and skin is None else primitive.indices,
            joints=self._joints[key],
            weights=vertices.rigid_weights if skin is None else vertices.influences[1],
            targets=vertices.targets,
            material=primitive.material,
            skeleton=skin,
        )

    def _palette_rows(self, vertices: Vertices, node: int, skin: int | None) -> Indices:
        if skin is None:
            return np.full((len(vertices.positions), 4), self._palette.rigid_row(node), np.uint32)
        return _joints_within(self._accessors, vertices, skin) + np.uint32(self._palette.first_rows[skin])


def _joints_within(accessors: Accessors, vertices: Vertices, skin: int) -> Indices:
    joints = vertices.influences[0]
    count = len(accessors.document.gltf.skins[skin].joints)
    if joints.max(initial=0) >= count:
        joints = np.where(vertices.unweighted[:, None] & (joints >= count), np.uint32(0), joints)
    if joints.max(initial=0) >= count:
        raise accessors.document.error(
            f"{vertices.place}.attributes.JOINTS_{joints.max(axis=0).argmax() // 4}",
            f"joint {joints.max()} is out of range: skin {skin} has {count}, counted from 0",
        )
    return joints
