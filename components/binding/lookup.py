"""Finds the slot that a path names on a target: an entity, its children and joints, or any object."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from ...engine.data.model import Model
from ...engine.errors import ArgumentError, GambolError, UnknownNameError, no_such
from ...engine.tracks.codecs import is_number
from ...engine.tracks.paths import Part, split_node, split_path
from ..animator import Animator
from ..identity import Identity
from ..live_vector import LiveVector
from ..node_handle import NodeHandle
from ..properties import Properties
from ..transform import Transform
from ..values import Values
from ..world.entities import EntityRef, entity_refs_of
from .accessors import Accessor, AnimationHandle, Root
from .joints import morphs_of, node_slot
from .members import follow, member, names_in, spelling
from .transforms import AXES, PLACED, Placed, folded, index_in

_PARENTS_COMPARED = 32


class _Node(NamedTuple):
    life: EntityRef
    names: tuple[str, ...]  # its own, and then its parents'
    joint: int | None = None  # a node of its entity's model, or None for the entity itself


def is_entity(target: object) -> bool:
    return type(target) is int or (isinstance(target, Integral) and not isinstance(target, bool))


def find_accessor(target: Any, path: Any) -> Accessor:
    """`target` is an entity, its EntityRef, or an object."""
    if not isinstance(path, str) and not (isinstance(target, Mapping) and path in [*target]):
        raise ArgumentError(f"a property's name is text, not {path!r}")
    if isinstance(target, EntityRef) or is_entity(target):
        slot = _on_entity(target if isinstance(target, EntityRef) else EntityRef(target), path)
    else:
        slot = _on_object(target, path)
    return writable(slot, path)


def writable(slot: Accessor, path: str) -> Accessor:
    if not slot.writable:
        raise ArgumentError(f'"{path}" is read-only on this {type(slot.holder).__name__}')
    return slot


def steps_of(parts: Sequence[Part]) -> list[str]:
    return [step for part in parts for step in (part.name, *part.indices) if step]


def _on_object(target: Any, path: str) -> Accessor:
    if target is None or isinstance(target, str | bytes | bool) or is_number(target):
        raise ArgumentError(f"a target is an entity, a component, an object or a mapping, not {target!r}")
    if isinstance(target, LiveVector):
        target, name = target._source
        path = f"{name}.{path}"
    # A key may be any text, and need not read as a path.
    whole = spelling(target, path) if isinstance(target, Mapping | Values) else None
    if whole is not None:
        slot = member(target, whole)
    else:
        steps = steps_of(split_path(path))
        if len(steps) > 1 and steps[0] == type(target).__name__ and spelling(target, steps[0]) is None:
            del steps[0]
        slot = follow(Root(target), steps)
    holder = slot.holder._animator if isinstance(slot.holder, NodeHandle) else slot.holder
    slot.entity_refs = entity_refs_of(target) or (() if holder is target else entity_refs_of(holder))
    return slot


def match_accessor(life: EntityRef, path: str) -> Accessor | None:
    """A property of a selector's match, or None. It costs no wording of an error, since many matches may lack it."""
    try:
        return _on_entity(life, path, brief=True)
    except UnknownNameError:
        return None


def _on_entity(life: EntityRef, path: str, *, brief: bool = False) -> Accessor:
    transform, (name, _, axis) = life.components.get(Transform), path.partition(".")
    if transform is not None and name in PLACED and (path == name or axis in AXES):
        slot, lives = Placed(transform, name, AXES.get(axis)), (life,)
    else:
        slot, lives = _by_path(life, path, brief)
    slot.entity_refs = lives
    return slot


def _by_path(life: EntityRef, path: str, brief: bool) -> tuple[Accessor, tuple[EntityRef, ...]]:
    """Any leading parts may be a node's name, so each reading is tried, the longest name first."""
    parts, failures = split_path(path), []
    nodes = [*_nodes_under(life)] if len(parts) > 1 and parts[0].name else []
    plain = next((index for index, part in enumerate(parts) if part.indices), len(parts) - 1)
    for count in range(plain if nodes else 0, -1, -1):
        node = _choose(nodes, ".".join(part.name for part in parts[:count])) if count else None
        try:
            if node is not None:
                return _on_node(node, steps_of(parts[count:])), (life, node.life)
            if not count:
                return _among_components(life, steps_of(parts), None if brief else nodes), (life,)
        except GambolError as error:
            failures.append(error)
    loose = life.components.get(Properties, {})
    name = spelling(loose, path) if isinstance(failures[0], UnknownNameError) else None
    if name is None:
        raise failures[0]
    return member(loose, name), (life,)


def _nodes_under(root: EntityRef) -> Iterator[_Node]:
    """The root and the entities below it, nearest first."""
    level = [(root, ())]
    while level:
        below = []
        for life, above in level:
            identity, transform = life.components.get(Identity), life.components.get(Transform)
            node = _Node(life, ("" if identity is None else identity.name, *above[:_PARENTS_COMPARED]))
            yield node
            followers = () if transform is None else transform._followers or ()
            for child in [each for each in followers if type(each) is Transform]:
                below += [(found, node.names) for found in entity_refs_of(child, thorough=not child._entity)]
        level = sorted(below, key=lambda pair: pair[0].entity)


def _loosely(name: str) -> str:
    return folded(split_node(name)[1])


def _loose_names(model: Model) -> dict[str, list[int]]:
    indices: dict[str, list[int]] = {}
    for node in model.nodes:
        indices.setdefault(_loosely(node.name), []).append(node.index)
    return indices


def _joints_like(entity: _Node, name: str) -> Iterator[_Node]:
    """The nodes of an entity's model that a name or a number may mean."""
    animator = entity.life.components.get(Animator)
    if animator is not None:
        nodes = animator.model.nodes
        numbered = index_in(name, len(nodes)) if name.isdigit() else None
        for index in [*animator.model._prepared(_loose_names).get(folded(name), ()), numbered]:
            above, names = index, []
            while above is not None and len(names) <= _PARENTS_COMPARED:
                names.append(nodes[above].name)
                above = nodes[above].parent
            if names:
                yield _Node(entity.life, (*names, *entity.names), index)


def _choose(entities: Sequence[_Node], text: str, *, joints_only: bool = False) -> _Node | None:
    parents, name = split_node(text)
    joints = [joint for entity in entities for joint in _joints_like(entity, name)] if name else []
    nodes = joints if joints_only else [*entities, *joints]
    found = (
        [node for node in nodes if node.names[0] == text]
        or [node for node in nodes if name and node.names[0] == name]
        or [node for node in nodes if str(node.life.entity if node.joint is None else node.joint) == name]
        or [node for node in nodes if folded(name) and _loosely(node.names[0]) == folded(name)]
    )

    def parents_met(node: _Node) -> tuple[int, int]:
        above = node.names[1:]
        return sum(parent in above for parent in parents), sum(map(str.__eq__, reversed(parents), above))

    return max(found, key=parents_met, default=None)


def _among_components(life: EntityRef, steps: Sequence[str], nodes: Sequence[_Node] | None = ()) -> Accessor:
    """`nodes` are offered in place of a wrong name. None is for a selector's match, which needs no advice."""
    first, rest = steps[0], steps[1:]
    components = [*life.components.values()]
    minor = [each for each in components if isinstance(each, AnimationHandle | Properties)]
    major = [each for each in components if not isinstance(each, AnimationHandle | Properties)]
    for exact in (True, False):
        wanted = first if exact else folded(first)
        for component in components if rest else ():
            name = type(component).__name__
            if (name if exact else folded(name)) == wanted:
                return follow(Root(component), rest)
        if wanted in PLACED and Transform in life.components:
            return follow(Placed(life.components[Transform], wanted), rest)
        if slot := _the_one(life, major, first, exact):
            return follow(slot, rest)
    animator = life.components.get(Animator)
    if animator is not None and (slot := _in_model(life, animator, steps)):
        return slot
    if slot := _the_one(life, [each for each in minor if isinstance(each, Properties)], first, False):
        return follow(slot, rest)
    if nodes is None:
        raise UnknownNameError(first)
    if slot := _the_one(life, minor, first, False):
        return follow(slot, rest)
    known = [name for each in major for name in names_in(each)] + [*life.components.get(Properties, ())]
    known += [*(node.names[0] for node in nodes), *(type(each).__name__ for each in components)] if rest else []
    known += [node.name for node in animator.model.nodes] if rest and animator else []
    kind = "node, component or property" if rest else "property"
    raise UnknownNameError(f"entity {life.entity} has {no_such(kind, first, known)}")


def _the_one(life: EntityRef, components: Sequence[Any], name: str, exact: bool) -> Accessor | None:
    found = [(each, spelt) for each in components if (spelt := spelling(each, name, exact=exact)) is not None]
    if len(found) > 1:
        choices = " or ".join(f'"{type(each).__name__}.{spelt}"' for each, spelt in found)
        raise ArgumentError(f'several components of entity {life.entity} have "{name}"; write {choices}')
    return member(*found[0]) if found else None


def _on_node(node: _Node, steps: Sequence[str]) -> Accessor:
    if node.joint is None:
        return _among_components(node.life, steps)
    return follow(node_slot(node.life.components[Animator].node(node.joint), steps[0]), steps[1:])


def _in_model(life: EntityRef, animator: Animator, steps: Sequence[str]) -> Accessor | None:
    """`bone[Hips].position` and `weights[Smile]`."""
    first = folded(steps[0])
    if first == "weights":
        return follow(morphs_of(animator, steps[1] if len(steps) > 1 else None), steps[2:])
    if first not in ("bone", "bones") or len(steps) < 3:
        return None
    node = _choose([_Node(life, ())], steps[1], joints_only=True)
    if node is None:
        known = [each.name for each in animator.model.nodes]
        raise UnknownNameError(f"{animator.model.name} has {no_such('node', steps[1], known)}")
    return _on_node(node, steps[2:])
