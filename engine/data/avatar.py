"""What VRM adds to a model: spring bones, node constraints and expressions. Nodes are given by index."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from pyglm import glm

from .hierarchy import subtree
from .skeleton import Node

Triple = tuple[float, float, float]
ZERO: Triple = (0.0, 0.0, 0.0)
# An expression's weight lies in a pose beside the values of pointers, so clips, fades and layers treat it as one.
EXPRESSION_POINTER = "/expressions/"


class Collider(NamedTuple):
    """A sphere is a capsule of no length. A plane passes through `start`, and faces `end`."""

    node: int
    shape: Literal["capsule", "inside", "plane"]  # "inside" is a capsule that keeps joints in
    start: Triple  # in the node's space
    end: Triple
    radius: float


class JointSettings(NamedTuple):
    stiffness: float
    drag: float
    gravity: Triple  # in the world
    radius: float


class SpringJoint(NamedTuple):
    node: int
    tail: int | None  # the node below it that it points at; None for a leaf
    settings: JointSettings


class Spring(NamedTuple):
    joints: tuple[SpringJoint, ...]  # parents first
    colliders: tuple[Collider, ...]
    center: int | None = None  # the node whose motion causes no swing


class NodeConstraint(NamedTuple):
    node: int
    kind: Literal["rotation", "roll", "aim"]
    source: int
    axis: Triple
    weight: float


class MorphBind(NamedTuple):
    node: int
    morph: int
    weight: float


class Expression(NamedTuple):
    name: str
    binds: tuple[MorphBind, ...] = ()
    is_binary: bool = False
    overrides: tuple[str, ...] = ("none", "none", "none")  # of blinking, looking and the mouth; or "block" or "blend"


class Avatar(NamedTuple):
    springs: tuple[Spring, ...] = ()
    constraints: tuple[NodeConstraint, ...] = ()  # each after those that it depends on
    expressions: tuple[Expression, ...] = ()
    faces_back: bool = False  # toward -Z, as in VRM 0.x


def joints_from(nodes: Sequence[Node], root: int, settings: JointSettings) -> tuple[SpringJoint, ...]:
    """A node and all below it, each pointing at its first child that lies elsewhere."""
    joints = []
    for index in subtree(nodes, root):
        children = nodes[index].children
        tail = next((child for child in children if glm.length(nodes[child].position) > 0), None)
        if tail is not None or not children:
            joints.append(SpringJoint(index, tail, settings))
    return tuple(joints)
