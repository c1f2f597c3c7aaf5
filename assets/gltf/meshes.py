"""One mesh for each primitive of each node in the scene, bound to rows of the palette."""

import numpy as np

from ...engine.arrays import Indices, frozen
from ...engine.data.mesh import Mesh
from . import schema
from .accessors import Accessors
from .hierarchy import Hierarchy
from .materials import Surface, default_surface
from .primitives import TRIANGLES, Primitive, influence_sets
from .skins import Palette

# What one node's copy of a primitive costs, here and once it is bound for skinning.
_BYTES_PER_PRIMITIVE = 16_384
_BYTES_PER_VERTEX = 64
_BYTES_PER_INFLUENCE_SET = 32
_BYTES_PER_TARGET = 256


def read_meshes(
    accessors: Accessors, hierarchy: Hierarchy, surfaces: list[Surface], palette: Palette
) -> tuple[Mesh, ...]:
    """The meshes of the default scene, in node order."""
    document = accessors.document
    gltf = document.gltf
    holders = [(index, mesh) for index in hierarchy.shown if (mesh := gltf.nodes[index].mesh) is not None]
    sizes = [
        sum(checked_size(accessors, primitive, _place(index, at)) for at, primitive in enumerate(mesh.primitives))
        for index, mesh in enumerate(gltf.meshes)
    ]
    for node, mesh in holders:
        document.claim(sizes[mesh], f"nodes[{node}].mesh")
    default = default_surface()
    primitives = {
        mesh: {
            at: Primitive(
                accessors, part, default if part.material is None else surfaces[part.material], _place(mesh, at)
            )
            for at, part in enumerate(gltf.meshes[mesh].primitives)
            if "POSITION" in part.attributes
        }
        for mesh in dict.fromkeys(mesh for _, mesh in holders)
    }
    return tuple(
        _bind(accessors, primitive, node, at, hierarchy.mirrored[node], palette)
        for node, mesh in holders
        for at, primitive in primitives[mesh].items()
    )


def _place(mesh: int, primitive: int) -> str:
    return f"meshes[{mesh}].primitives[{primitive}]"


def checked_size(accessors: Accessors, primitive: schema.Primitive, place: str) -> int:
    """The bytes that showing a primitive once takes. Checks every index that it holds on the way."""
    document = accessors.document
    if primitive.material is not None:
        document.item(document.gltf.materials, primitive.material, "material", f"{place}.material")
    counts = {
        name: accessors.describe(index, f"{place}.attributes.{name[:40]}").count
        for name, index in primitive.attributes.items()
    }
    morphed = sum(
        accessors.describe(index, f"{place}.targets[{at}].{name[:40]}").count
        for at, target in enumerate(primitive.targets)
        for name, index in target.items()
    )
    vertices = counts.get("POSITION", 0)
    corners = vertices if primitive.indices is None else accessors.describe(primitive.indices, f"{place}.indices").count
    if "POSITION" not in counts:
        document.repair(place, "has no POSITION; left out")
        return 0
    return (
        _BYTES_PER_PRIMITIVE
        + vertices * (_BYTES_PER_VERTEX + _BYTES_PER_INFLUENCE_SET * max(influence_sets(primitive), 1))
        + corners * (4 if primitive.mode == TRIANGLES else 12)
        + morphed * 12
        + len(primitive.targets) * _BYTES_PER_TARGET
    )


def _bind(accessors: Accessors, primitive: Primitive, node: int, index: int, mirrored: bool, palette: Palette) -> Mesh:
    document = accessors.document
    skin = document.gltf.nodes[node].skin
    if skin is not None and not (primitive.sets and palette.skeletons[skin].joints):
        document.repair(f"nodes[{node}]", "has a skin, but a primitive with no joints; that one moves with the node")
        skin = None
    if skin is None:
        joints = np.full((len(primitive.positions), 4), palette.rigid_row(node), np.uint32)
        weights = primitive.rigid_weights
        indices = primitive.mirrored_indices if mirrored else primitive.indices
    else:
        joints = _joints_within(accessors, primitive, skin) + np.uint32(palette.first_rows[skin])
        weights = primitive.influences[1]
        indices = primitive.indices
    return Mesh(
        node=node,
        index=index,
        positions=primitive.positions,
        normals=primitive.normals,
        tangents=primitive.tangents,
        uvs=primitive.uvs,
        colors=primitive.colors,
        indices=indices,
        joints=frozen(joints),
        weights=weights,
        targets=primitive.targets,
        material=primitive.material,
        skeleton=skin,
    )


def _joints_within(accessors: Accessors, primitive: Primitive, skin: int) -> Indices:
    joints = primitive.influences[0]
    count = len(accessors.document.gltf.skins[skin].joints)
    if joints.max(initial=0) >= count:
        joints = np.where(primitive.unweighted[:, None] & (joints >= count), np.uint32(0), joints)
    if joints.max(initial=0) >= count:
        raise accessors.document.error(
            f"{primitive.place}.attributes.JOINTS_{joints.max(axis=0).argmax() // 4}",
            f"joint {joints.max()} is out of range: skin {skin} has {count}, counted from 0",
        )
    return joints
