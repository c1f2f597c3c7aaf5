"""A model's nodes and skeletons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from pyglm import glm

from ..arrays import Floats
from ..construction import constructed_once


@constructed_once("name")
@dataclass(frozen=True, eq=False, slots=True)
class Node:
    """A joint, a mesh holder or an empty, at rest and relative to its parent."""

    index: int  # in the file
    name: str  # "" when the file gives none
    parent: int | None
    children: tuple[int, ...] = field(repr=False)
    position: glm.vec3 = field(repr=False)
    rotation: glm.quat = field(repr=False)  # unit
    scale: glm.vec3 = field(repr=False)
    weights: tuple[float, ...] = field(default=(), repr=False)  # one for each morph target of its mesh
    morph_names: tuple[str, ...] = field(default=(), repr=False)  # as many as `weights`; "" for an unnamed one
    # Set only for a file's matrix with shear, which position, rotation and scale can merely approximate.
    sheared_matrix: glm.mat4 | None = field(default=None, repr=False)
    _human_bone: str = field(default="", repr=False)  # what the file's own VRM table calls it


@constructed_once("name")
@dataclass(frozen=True, eq=False, slots=True)
class Skeleton:
    """A glTF skin: the nodes that move a mesh's vertices."""

    index: int
    name: str
    joints: tuple[int, ...] = field(repr=False)  # node indices
    inverse_binds: Floats = field(repr=False)  # (joints, 4, 4), column-major as in the file


def rest_value(node: Node, path: str) -> tuple[float, ...]:
    """What a channel of this path has for a node at rest. A rotation is x, y, z, w."""
    if path == "rotation":
        return node.rotation.x, node.rotation.y, node.rotation.z, node.rotation.w
    return tuple({"translation": node.position, "scale": node.scale, "weights": node.weights}[path])


def joints_of(skeletons: Sequence[Skeleton]) -> set[int]:
    return {joint for skeleton in skeletons for joint in skeleton.joints}


class Animatable(Protocol):
    """What a clip needs of a `Model`. A model holds clips, so the code of clips cannot import it."""

    @property
    def name(self) -> str: ...
    @property
    def nodes(self) -> Sequence[Node]: ...
    @property
    def skeletons(self) -> Sequence[Skeleton]: ...
    @property
    def pointers(self) -> Mapping[str, tuple[float, ...]]: ...
    def node(self, name_or_index: str | int) -> Node: ...
