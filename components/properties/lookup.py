"""Finds the slot that a path names on a target: an entity, its children and joints, or any object."""

from collections.abc import Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

from ...engine.errors import ArgumentError, UnknownNameError, no_such
from ...engine.properties.forms import is_number
from ...engine.properties.paths import Part, split_node, split_path
from ..live_vector import LiveVector
from ..transform import Transform
from .identity import Identity, Properties
from .members import folded, follow, member, names_in, spelling
from .placed import PLACED, Placed
from .slots import Root, Slot
from .values import Values
from .world import Life, lives_of

_PARENTS_COMPARED = 32


class Transient:
    """Marks the components that animate, whose own `speed` or `weight` a bare name means only as a last resort."""


class _Node(NamedTuple):
    life: Life
    names: tuple[str, ...]  # its own, and then its parents'


def is_entity(target: object) -> bool:
    return type(target) is int or (isinstance(target, Integral) and not isinstance(target, bool))


def find_slot(target: Any, path: Any, *, writing: bool = True) -> Slot:
    """`target` is an entity, its Life, or an object."""
    if not isinstance(path, str) and not (isinstance(target, Mapping) and path in [*target]):
        raise ArgumentError(f"a property's name is text, not {path!r}")
    if isinstance(target, Life) or is_entity(target):
        slot = _on_entity(target if isinstance(target, Life) else Life(target), path)
    else:
        slot = _on_object(target, path)
    if writing and not slot.writable:
        raise ArgumentError(f'"{path}" is read-only on this {type(slot.holder).__name__}')
    return slot


def steps_of(parts: Sequence[Part]) -> list[str]:
    return [step for part in parts for step in (part.name, *part.indices) if step]


def _on_object(target: Any, path: str) -> Slot:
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
    slot.lives = lives_of(target) or lives_of(slot.holder)
    return slot


def _on_entity(life: Life, path: str) -> Slot:
    transform = life.components.get(Transform)
    if transform is not None and path in PLACED:
        slot, lives = Placed(transform, path), (life,)
    else:
        slot, lives = _by_path(life, path)
    slot.lives = lives
    return slot


def _by_path(life: Life, path: str) -> tuple[Slot, tuple[Life, ...]]:
    loose = life.components.get(Properties, {})
    try:
        parts = split_path(path)
        nodes = [*_nodes_under(life)] if len(parts) > 1 and parts[0].name else []
        plain = next((index for index, part in enumerate(parts) if part.indices), len(parts) - 1)
        for count in range(plain if nodes else 0, 0, -1):
            node = _choose(nodes, ".".join(part.name for part in parts[:count]))
            if node is not None:
                return _among_components(node.life, steps_of(parts[count:])), (life, node.life)
        return _among_components(life, steps_of(parts), [node.names[0] for node in nodes]), (life,)
    except UnknownNameError:
        name = spelling(loose, path)
        if name is None:
            raise
        return member(loose, name), (life,)


def _nodes_under(root: Life) -> Iterator[_Node]:
    """The root and the entities below it, nearest first."""
    level = [(root, ())]
    while level:
        below = []
        for life, above in level:
            identity, transform = life.components.get(Identity), life.components.get(Transform)
            node = _Node(life, ("" if identity is None else identity.name, *above[:_PARENTS_COMPARED]))
            yield node
            followers = () if transform is None else transform._followers or ()
            below += [(child, node.names) for follower in followers for child in lives_of(follower)]
        level = sorted(below, key=lambda pair: pair[0].entity)


def _choose(nodes: Sequence[_Node], text: str) -> _Node | None:
    parents, name = split_node(text)
    loosely = folded(name)
    found = (
        [node for node in nodes if node.names[0] == text]
        or [node for node in nodes if name and node.names[0] == name]
        or [node for node in nodes if str(node.life.entity) == name]
        or [node for node in nodes if loosely and folded(node.names[0]) == loosely]
    )

    def parents_met(node: _Node) -> tuple[int, int]:
        above = node.names[1:]
        return sum(parent in above for parent in parents), sum(map(str.__eq__, reversed(parents), above))

    return max(found, key=parents_met, default=None)


def _among_components(life: Life, steps: Sequence[str], nodes: Sequence[str] = ()) -> Slot:
    first, rest = steps[0], steps[1:]
    components = [*life.components.values()]
    minor = [each for each in components if isinstance(each, Transient | Properties)]
    major = [each for each in components if not isinstance(each, Transient | Properties)]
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
    if slot := _the_one(life, [each for each in minor if isinstance(each, Properties)], first, False):
        return follow(slot, rest)
    if slot := _the_one(life, minor, first, False):
        return follow(slot, rest)
    known = [name for each in major for name in names_in(each)] + [*life.components.get(Properties, ())]
    known += [*nodes, *(type(each).__name__ for each in components)] if rest else []
    kind = "node, component or property" if rest else "property"
    raise UnknownNameError(f"entity {life.entity} has {no_such(kind, first, known)}")


def _the_one(life: Life, components: Sequence[Any], name: str, exact: bool) -> Slot | None:
    found = [(each, spelt) for each in components if (spelt := spelling(each, name, exact=exact)) is not None]
    if len(found) > 1:
        choices = " or ".join(f'"{type(each).__name__}.{spelt}"' for each, spelt in found)
        raise ArgumentError(f'several components of entity {life.entity} have "{name}"; write {choices}')
    return member(*found[0]) if found else None
