"""`--scale` and `--up`: a model in other units, or with another axis upwards."""

import math
from typing import NamedTuple

import msgspec

from ...assets.gltf.accessors import Accessors
from ...assets.gltf.document import Document, find, objects
from ...assets.gltf.hierarchy import LARGEST_FLOAT, read_hierarchy
from ...assets.gltf.schema import Object
from ...engine.errors import ArgumentError

_HALF = math.sqrt(0.5)
_TURNS = {  # that bring each axis onto +Y, as x, y, z, w
    "X": (0.0, 0.0, _HALF, _HALF),
    "Y": (0.0, 0.0, 0.0, 1.0),
    "Z": (-_HALF, 0.0, 0.0, _HALF),
    "-X": (0.0, 0.0, -_HALF, _HALF),
    "-Y": (0.0, 0.0, 1.0, 0.0),
    "-Z": (_HALF, 0.0, 0.0, _HALF),
}

# VRM's numbers that are lengths, or lengths a second, in model space. A collider's offset is in its node's space.
_SPRING_LENGTHS = ("radius", "hitRadius", "gravityPower", "stiffness", "stiffiness")


class Space(NamedTuple):
    scale: float = 1.0  # metres in one of the file's units
    up: str = "Y"  # the file's axis that points upwards


def checked_space(scale: float, up: str) -> Space:
    if not 1e-12 <= scale <= 1e12:
        raise ArgumentError(f"--scale is the metres in one of the file's units, such as 0.01, not {scale:g}")
    axis = up.upper().removeprefix("+")
    if axis not in _TURNS:
        raise ArgumentError(f'--up is the axis of the file that points upwards, X, Y or Z, not "{up}"')
    return Space(scale, axis)


def in_metres_y_up(opened: Accessors, space: Space) -> Accessors:
    """The file with its topmost nodes under a new last node that converts them, so that no key or vertex changes."""
    if space == Space():
        return opened
    document = opened.document
    tops = [node.index for node in read_hierarchy(document).nodes if node.parent is None]
    tree = msgspec.json.decode(msgspec.json.encode(document.tree))
    scenes = tree.get("scenes", [])
    listed = [set(scene.get("nodes", [])) for scene in scenes]
    groups: dict[tuple[int, ...], list[int]] = {}  # by the scenes that show them, since a scene lists only roots
    for top in tops:
        groups.setdefault(tuple(at for at, nodes in enumerate(listed) if top in nodes), []).append(top)
    for scene, nodes in zip(scenes, listed, strict=True):
        scene["nodes"] = sorted(nodes.difference(tops))
    for showing, children in groups.items():
        for at in showing:
            scenes[at]["nodes"].append(len(tree["nodes"]))
        tree["nodes"].append(
            {"name": "Conversion", "rotation": _TURNS[space.up], "scale": [space.scale] * 3, "children": children}
        )
    _scale_springs(tree, space.scale)
    converted = Document(document.container._replace(text=msgspec.json.encode(tree).decode()))
    return Accessors(opened.storage.reopener()(converted))


def _scale_springs(tree: Object, scale: float) -> None:
    """The scale of a node does not reach a spring bone's radius or forces, so those are converted themselves."""
    springs = [find(tree, "extensions", "VRMC_springBone"), find(tree, "extensions", "VRM", "secondaryAnimation")]
    for part in objects(springs):
        for joint in objects(part.get("joints")):
            if "node" in joint:
                joint.setdefault("stiffness", 1)
        if "bones" in part:
            part.setdefault("stiffiness", 1)  # as VRM 0.x spells it
        part.update({key: part[key] * scale for key in _SPRING_LENGTHS if _is_scalable(part.get(key))})


def _is_scalable(value: object) -> bool:
    """Any other value is damage, which the loader reports."""
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < LARGEST_FLOAT
