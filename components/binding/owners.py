"""Finds what owns the property that a path names on an entity: a component, its own or a child's, or a joint."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from ...engine.data.model import Model
from ...engine.errors import ArgumentError, UnknownNameError, no_such
from ...engine.tracks.paths import Part, split_node
from ..animator import Animator
from ..identity import Identity
from ..node_handle import NodeHandle
from ..properties import Properties
from ..transform import Transform
from ..world.entities import EntityRef, entity_refs_of
from .accessors import AnimationHandle
from .names import TRANSFORM_PROPERTIES, names_in, normalized, spelling

_PARENTS_COMPARED = 32

# An object; its member that the path goes through, or None to start at the object itself; and the remaining steps.
Owner = tuple[Any, str | None, Sequence[str]]


class Node(NamedTuple):
    """An entity, or a joint of its model."""

    ref: EntityRef
    names: tuple[str, ...] = ()  # its own, and then its parents'
    joint: int | None = None  # the index of a node of the model, or None for the entity itself


def readings(root: EntityRef, parts: Sequence[Part]) -> Iterator[tuple[Node, Sequence[Part]]]:
    """Each way to read a path as a node and a property on it, ending with the root and the whole path.

    A node's name may have dots, as in `Bone.001.position`, so the longest name comes first.
    """
    longest = next((index for index, part in enumerate(parts) if part.indices), len(parts) - 1)
    if longest and parts[0].name:
        entities = [*_entities_under(root)]
        for count in range(longest, 0, -1):
            text = ".".join(part.name for part in parts[:count])
            joints = [joint for entity in entities for joint in _joints_like(entity, text)]
            if node := _best_match(entities + joints, text):
                yield node, parts[count:]
    yield Node(root), parts


def plainly_named_joint(root: EntityRef, name: str) -> NodeHandle | None:
    """The node of an entity's own model that has exactly this name, unless an entity has it too."""
    animator = root.components.get(Animator)
    node = animator and animator._instance.graph.model._nodes_by_name.get(name)
    if not (animator and node):
        return None
    is_alone = Identity not in root.components and not getattr(root.components.get(Transform), "_followers", None)
    if is_alone or all(each.names[0] != name for each in _entities_under(root)):
        return animator.node(node.index)
    return None


def _entities_under(root: EntityRef) -> Iterator[Node]:
    """The root and its descendants, nearest first."""
    level = [(root, ())]
    while level:
        below = []
        for ref, above in level:
            name = getattr(ref.components.get(Identity), "name", "")
            node = Node(ref, (name, *above[:_PARENTS_COMPARED]))
            yield node
            for child in getattr(ref.components.get(Transform), "_followers", None) or ():
                if type(child) is Transform:
                    below += [(found, node.names) for found in entity_refs_of(child, thorough=not child._entity)]
        level = sorted(below, key=lambda pair: pair[0].entity)


def _bare_name(name: str) -> str:
    """`mixamorig:Left_Hand` as `lefthand`."""
    return normalized(split_node(name)[1])


def _joint_index(model: Model) -> dict[str, list[int]]:
    """A model's nodes, by bare name and by number."""
    joints: dict[str, list[int]] = {}
    for node in model.nodes:
        for key in (_bare_name(node.name), str(node.index)):
            joints.setdefault(key, []).append(node.index)
    return joints


def _joints_like(entity: Node, text: str) -> Iterator[Node]:
    """The joints of an entity's model that a name or a number may mean."""
    animator = entity.ref.components.get(Animator)
    if animator is not None and split_node(text)[1]:
        model = animator.model
        for joint in model._prepared(_joint_index).get(_bare_name(text), ()):
            above = joint
            names = []
            while above is not None and len(names) <= _PARENTS_COMPARED:
                names.append(model.nodes[above].name)
                above = model.nodes[above].parent
            yield Node(entity.ref, (*names, *entity.names), joint)


def _best_match(nodes: Sequence[Node], text: str) -> Node | None:
    """The node that `Desk/Lamp` means: by exact name, else by number, else by bare name. Parents break a tie."""
    parents, name = split_node(text)
    found = (
        [node for node in nodes if node.names[0] == text]
        or [node for node in nodes if name and node.names[0] == name]
        or [node for node in nodes if str(node.ref.entity if node.joint is None else node.joint) == name]
        or [node for node in nodes if _bare_name(node.names[0]) == normalized(name) != ""]
    )

    def matching_parents(node: Node) -> tuple[int, int]:
        """How many of the parents are above it at all, and how many at the right depth."""
        above = node.names[1:]
        return sum(parent in above for parent in parents), sum(map(str.__eq__, reversed(parents), above))

    return max(found, key=matching_parents, default=None)


def find_owner(node: Node, steps: Sequence[str], *, selected: bool = False) -> Owner:
    """What owns a property of a node. On an entity that a selector has `selected`, animation handles are left out."""
    first, *rest = steps
    ref = node.ref
    animator: Any = ref.components.get(Animator)
    if node.joint is not None:
        return animator.node(node.joint), first, rest

    def with_member(candidates: Sequence[Any], exact: bool = False) -> Owner | None:
        found = [(each, name, rest) for each in candidates if (name := spelling(each, first, exact=exact)) is not None]
        if len(found) > 1:
            choices = " or ".join(f'"{type(each).__name__}.{name}"' for each, name, _ in found)
            raise ArgumentError(f'several components of entity {ref.entity} have "{first}"; write {choices}')
        return found[0] if found else None

    components = ref.components.values()
    ordinary = [each for each in components if not isinstance(each, AnimationHandle | Properties)]
    if normalized(first) == "frame":  # an animator's cannot be written, and must not hide the game's own
        ordinary = [each for each in ordinary if each is not animator]
    for spell in (str, normalized):  # the exact spelling first
        for component in components:
            if rest and spell(type(component).__name__) == spell(first):
                return component, None, rest
        if spell(first) in TRANSFORM_PROPERTIES and Transform in ref.components:
            return ref.components[Transform], spell(first), rest
        if owner := with_member(ordinary, spell is str):
            return owner
    if animator is not None and normalized(first) == "weights":
        return animator, "weights", rest
    joint_names = (each.name for each in animator.model.nodes) if animator else ()
    if animator is not None and normalized(first) in ("bone", "bones") and len(rest) > 1:
        if joint := _best_match([*_joints_like(node, rest[0])], rest[0]):
            return find_owner(joint, rest[1:])
        raise UnknownNameError(f"{animator.model.name} has {no_such('node', rest[0], [*joint_names])}")
    properties = [each for each in components if isinstance(each, Properties)]
    if owner := with_member(properties):
        return owner
    if animator is not None and normalized(first) == "parameters" and rest:
        return animator, "parameters", rest
    if selected:  # many matches may lack the property, so no time goes on wording the error
        raise UnknownNameError(first)
    if owner := with_member([each for each in components if isinstance(each, AnimationHandle)]):
        return owner
    known = [name for each in ordinary + properties for name in names_in(each)]
    if rest:
        known += [each.names[0] for each in _entities_under(ref)]
        known += [*(type(each).__name__ for each in components), *joint_names]
    kind = "node, component or property" if rest else "property"
    raise UnknownNameError(f"entity {ref.entity} has {no_such(kind, first, known)}")
