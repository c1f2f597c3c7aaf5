"""An FBX scene as a GLB."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..clip_names import usable_stem
from ..glb import Binary, Converted, Object
from .materials import write_materials
from .meshes import influences_of, write_mesh
from .scene import Mesh, Node, Scene
from .takes import write_takes


def write_glb(scene: Scene, path: Path | None) -> Converted:
    """`path` is the FBX file's, which names clips and leads to textures."""
    binary = Binary()
    nodes: list[Object] = [{"name": node.name} | node.rest for node in scene.nodes]
    for index, node in enumerate(scene.nodes):
        if node.parent is not None:
            nodes[node.parent].setdefault("children", []).append(index)

    meshes: list[Object] = []
    skins: list[Object] = []
    repairs: list[tuple[str, str]] = []
    for index, node in enumerate(scene.nodes):
        mesh = None if node.mesh is None else scene.meshes[node.mesh]
        if mesh is None or not (mesh.faces[:, 1] >= 3).any():
            continue
        influences = influences_of(mesh.skins[0], len(mesh.positions), index) if mesh.skins else None
        nodes[index]["mesh"] = _index_of(write_mesh(mesh, node, scene.materials, influences, binary), meshes)
        if influences:
            binds = binary.accessor(influences.inverse_binds.astype(np.float32).reshape(-1, 16), "binds")
            nodes[index]["skin"] = _index_of({"joints": influences.nodes, "inverseBindMatrices": binds}, skins)
        repairs += ((node.name or f"nodes[{index}]", what) for what in _not_applied(node, mesh))

    shown = [index for index, data in enumerate(nodes) if "mesh" in data]
    tree = {
        "asset": {"version": "2.0", "generator": "Gambol"},
        "scene": 0,
        "scenes": [{"nodes": [index for index, node in enumerate(scene.nodes) if node.parent is None]}],
        "nodes": nodes,
        "meshes": meshes,
        "skins": skins,
        "animations": write_takes(scene, shown, usable_stem(path) if path else "", binary),
    }
    return Converted(binary.glb(tree | write_materials(scene.materials, path, binary)), repairs)


def _index_of(item: Object, items: list[Object]) -> int:
    """The index of an item, which is added unless it has an equal."""
    if item not in items:
        items.append(item)
    return items.index(item)


def _not_applied(node: Node, mesh: Mesh) -> Iterator[str]:
    if not node.is_visible:
        yield "is hidden in the file; shown until set_visible hides it"
    if len(mesh.skins) > 1:
        yield "has several skins; the first is used"
    if mesh.skins and not mesh.skins[0].is_linear:
        yield "is skinned by dual quaternions; blended linearly"
