"""The nodes at rest, and which of them the default scene shows."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from pyglm import glm

from ...engine.data.skeleton import Node
from ...engine.limits import limits
from ...engine.math.decomposition import decompose
from . import schema
from .document import Document
from .human_bones import read_human_bones

_Item = TypeVar("_Item")
LARGEST_FLOAT = 3.4e38
UNIT_TOLERANCE = 0.005  # of a quaternion's length; what rounding to a signed byte leaves
_IDENTITY = (1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0)
_BYTES_PER_WEIGHT = 64


class Hierarchy(NamedTuple):
    nodes: tuple[Node, ...]
    shown: list[int]  # the nodes of the default scene, in file order
    mirrored: list[bool]  # whether each node's model-space matrix turns its mesh inside out


class _Morphs(NamedTuple):
    weights: tuple[float, ...] = ()
    names: tuple[str, ...] = ()


def read_hierarchy(document: Document) -> Hierarchy:
    """Check that the nodes form trees, and read them."""
    gltf = document.gltf
    parents = _parents(document)
    order = _parents_first(document, parents)
    morphs = [_mesh_morphs(document, mesh, f"meshes[{index}]") for index, mesh in enumerate(gltf.meshes)]
    bones = read_human_bones(document)
    nodes = tuple(_node(document, index, parent, morphs, bones.get(index, "")) for index, parent in enumerate(parents))

    listed = _scene_nodes(document)
    shown = [listed is None] * len(nodes)
    mirrored = [False] * len(nodes)
    for index in order:
        parent = parents[index]
        scale = nodes[index].scale
        shown[index] = listed is None or index in listed or (parent is not None and shown[parent])
        mirrored[index] = (scale.x < 0) ^ (scale.y < 0) ^ (scale.z < 0) ^ (parent is not None and mirrored[parent])
    return Hierarchy(nodes, [index for index in range(len(nodes)) if shown[index]], mirrored)


def _parents(document: Document) -> list[int | None]:
    nodes = document.gltf.nodes
    parents: list[int | None] = [None] * len(nodes)
    for index, node in enumerate(nodes):
        place = f"nodes[{index}].children"
        children = dict.fromkeys(node.children)
        if len(children) < len(node.children):
            document.repair(place, "lists a child twice; counted once")
        for child in children:
            if (parent := document.item(parents, child, "node", place)) is not None:
                raise document.error(
                    place, f"node {child} is already a child of node {parent}: a second parent, or a cycle"
                )
            parents[child] = index
    return parents


def _parents_first(document: Document, parents: list[int | None]) -> list[int]:
    nodes = document.gltf.nodes
    level = [index for index, parent in enumerate(parents) if parent is None]
    order: list[int] = []
    for _ in range(limits.depth):
        if not level:
            break
        order += level
        level = [child for index in level for child in dict.fromkeys(nodes[index].children)]
    if level:
        raise document.error(f"nodes[{level[0]}]", f"lies over {limits.depth:,} nodes deep, past gambol.limits.depth")
    if len(order) < len(nodes):
        index = min(set(range(len(nodes))) - set(order))
        seen = set()
        while index is not None and index not in seen:
            seen.add(index)
            index = parents[index]
        raise document.error(f"nodes[{index}]", "is its own ancestor: the nodes form a cycle")
    return order


def _scene_nodes(document: Document) -> set[int] | None:
    """The roots of the default scene, or None to show every node."""
    gltf = document.gltf
    for index, scene in enumerate(gltf.scenes):
        if scene.nodes:
            document.item(gltf.nodes, max(scene.nodes), "node", f"scenes[{index}].nodes")
    if gltf.scenes or gltf.scene:
        return set(document.item(gltf.scenes, gltf.scene or 0, "scene", "scene").nodes)
    if gltf.meshes:
        document.repair("scenes", "there are none; every node is shown")
    return None


def _mesh_morphs(document: Document, mesh: schema.Mesh, place: str) -> _Morphs:
    counts = {len(primitive.targets) for primitive in mesh.primitives}
    count = max(counts, default=0)
    if len(counts) > 1:
        document.repair(place, "its primitives differ in their number of morph targets; the missing ones do nothing")
    names = _target_names([mesh.extras, *(primitive.extras for primitive in mesh.primitives)])
    return _Morphs(_weights(document, mesh.weights, count, f"{place}.weights"), _resized(names, count, ""))


def _target_names(extras: Iterable[object]) -> list[str]:
    for extra in extras:
        if isinstance(extra, dict) and isinstance(names := extra.get("targetNames"), list):
            return [name if isinstance(name, str) else "" for name in names]
    return []


def _weights(document: Document, weights: tuple[float, ...], count: int, place: str) -> tuple[float, ...]:
    if weights and len(weights) != count:
        document.repair(place, "does not have one weight for each morph target; cut, or filled with 0")
    return _resized(_numbers(document, weights, len(weights), place), count, 0.0)


def _resized(items: Sequence[_Item], count: int, filler: _Item) -> tuple[_Item, ...]:
    return tuple(items[:count]) + (filler,) * (count - len(items))


def _numbers(document: Document, numbers: tuple[float, ...], count: int, place: str) -> tuple[float, ...]:
    if len(numbers) != count:
        raise document.error(place, f"has {len(numbers)} numbers, not {count}")
    if not math.hypot(*numbers) < LARGEST_FLOAT:
        raise document.error(place, "holds a number that is not finite as a 32-bit float")
    return numbers


def _node(document: Document, index: int, parent: int | None, mesh_morphs: list[_Morphs], bone: str) -> Node:
    node = document.gltf.nodes[index]
    place = f"nodes[{index}]"
    morphs = _Morphs() if node.mesh is None else document.item(mesh_morphs, node.mesh, "mesh", f"{place}.mesh")
    if node.skin is not None:
        document.item(document.gltf.skins, node.skin, "skin", f"{place}.skin")
    document.claim(len(morphs.weights) * _BYTES_PER_WEIGHT, place)
    weights = morphs.weights
    if node.weights:
        weights = _weights(document, node.weights, len(weights), f"{place}.weights")
    position, rotation, scale, sheared = _transform(document, node, place)
    children = tuple(dict.fromkeys(node.children))
    return Node(index, node.name, parent, children, position, rotation, scale, weights, morphs.names, sheared, bone)


def _transform(
    document: Document, node: schema.Node, place: str
) -> tuple[glm.vec3, glm.quat, glm.vec3, glm.mat4 | None]:
    if node.matrix and (node.translation or node.rotation or node.scale):
        document.repair(place, "has a matrix beside translation, rotation or scale; a matrix that moves it wins")
    if node.matrix and node.matrix != _IDENTITY:
        matrix = glm.dmat4(*_numbers(document, node.matrix, 16, f"{place}.matrix"))
        matrix[0, 3], matrix[1, 3], matrix[2, 3], matrix[3, 3] = 0, 0, 0, 1
        position, (x, y, z, w), scale, has_shear = decompose(np.array(matrix))
        if has_shear:
            document.repair(f"{place}.matrix", "has shear, which is kept only while no clip moves the node")
        return glm.vec3(*position), glm.quat(w, x, y, z), glm.vec3(*scale), glm.mat4(matrix) if has_shear else None
    position = glm.vec3(*_numbers(document, node.translation or (0.0, 0.0, 0.0), 3, f"{place}.translation"))
    scale = glm.vec3(*_numbers(document, node.scale or (1.0, 1.0, 1.0), 3, f"{place}.scale"))
    x, y, z, w = _numbers(document, node.rotation or (0.0, 0.0, 0.0, 1.0), 4, f"{place}.rotation")
    length = math.hypot(x, y, z, w)
    if abs(length - 1) > UNIT_TOLERANCE:
        document.repair(f"{place}.rotation", "is not a unit quaternion; normalised")
    return position, glm.quat(w / length, x / length, y / length, z / length) if length else glm.quat(), scale, None
