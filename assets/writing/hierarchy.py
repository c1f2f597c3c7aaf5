"""Nodes, skins and scenes for the written file, with glTF's rules restored and every pose unchanged."""

import math

from ...engine.data.hierarchy import parents_first
from ...engine.data.model import Model
from ...engine.data.skeleton import rest_value
from ..gltf import schema
from ..gltf.vertices import influence_sets

_UNIT_TOLERANCE = 1e-6


def repair_hierarchy(gltf: schema.Gltf, model: Model, tree: schema.Object) -> None:
    """Change `tree`, a copy of the source's JSON that has its new animations."""
    _repair_nodes(gltf, model, tree)
    # Say outright what Gambol assumes, so that other programs show the same.
    if not tree.get("scenes"):
        tree["scenes"] = [{"nodes": [node.index for node in model.nodes if node.parent is None]}]
    tree.setdefault("scene", 0)
    for scene in tree["scenes"]:
        listed = dict.fromkeys(scene.get("nodes", []))
        scene["nodes"] = [node for node in listed if model.nodes[node].parent not in listed]
    _gather_joints(gltf, model, tree)


def _repair_nodes(gltf: schema.Gltf, model: Model, tree: schema.Object) -> None:
    moved = {entry["target"].get("node") for animation in tree["animations"] for entry in animation["channels"]}
    skinned = [any(influence_sets(primitive) for primitive in mesh.primitives) for mesh in gltf.meshes]
    for node, typed, data in zip(model.nodes, gltf.nodes, tree.get("nodes", []), strict=True):
        data["children"] = list(node.children)
        if data.pop("weights", None):
            data["weights"] = list(node.weights)
        if typed.skin is not None and (typed.mesh is None or not skinned[typed.mesh]):
            del data["skin"]
        if typed.matrix:
            mixed = typed.translation or typed.rotation or typed.scale
            if node.sheared_matrix is None and (node.index in moved or mixed or not all(node.scale)):
                del data["matrix"]
                data |= {path: list(rest_value(node, path)) for path in ("translation", "rotation", "scale")}
        elif typed.rotation and abs(math.hypot(*typed.rotation) - 1) > _UNIT_TOLERANCE:
            data["rotation"] = list(rest_value(node, "rotation"))


def _gather_joints(gltf: schema.Gltf, model: Model, tree: schema.Object) -> None:
    """A skin's joints must share a root, which its `skeleton` must be, and lie in the scene that shows the skin."""
    tops = list(range(len(model.nodes)))
    for index in parents_first(model.nodes):
        if (parent := model.nodes[index].parent) is not None:
            tops[index] = tops[parent]
    with_meshes = {tops[index] for index, node in enumerate(gltf.nodes) if node.mesh is not None}
    users: list[set[int]] = [set() for _ in gltf.skins]
    for index, node in enumerate(gltf.nodes):
        if node.skin is not None:
            users[node.skin].add(tops[index])
    scattered: set[int] = set()
    for index, (skin, data) in enumerate(zip(gltf.skins, tree.get("skins", []), strict=True)):
        roots = {tops[joint] for joint in skin.joints}
        if len(roots) > 1:
            scattered |= roots
        if skin.skeleton is not None and not _is_above_all(model, skin.skeleton, skin.joints):
            del data["skeleton"]
        for scene in tree["scenes"]:
            if users[index].intersection(scene["nodes"]):
                scene["nodes"] += sorted(roots - with_meshes - set(scene["nodes"]))
    visible = scattered & with_meshes
    showing = [scene for scene in tree["scenes"] if scattered.intersection(scene["nodes"])]
    if scattered and all(visible.issubset(scene["nodes"]) for scene in showing):
        for scene in showing:
            scene["nodes"] = [node for node in scene["nodes"] if node not in scattered] + [len(tree["nodes"])]
        tree["nodes"].append({"name": "Skeleton root", "children": sorted(scattered)})


def _is_above_all(model: Model, top: int, joints: tuple[int, ...]) -> bool:
    below = {top}
    for index in parents_first(model.nodes, joints):
        if model.nodes[index].parent in below:
            below.add(index)
    return below.issuperset(joints)
