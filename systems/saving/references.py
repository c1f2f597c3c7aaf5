"""How a save refers to entities, and to the objects that live on them."""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any

import esper
import msgspec

from ...components.animator import Animator
from ...components.animator_layer import AnimatorLayer
from ...components.binding.binding import is_many
from ...components.binding.lookup import is_entity
from ...components.ik import IK
from ...components.node_handle import NodeHandle
from ...components.world.change_tracker import components_of
from ...components.world.state import Component, WorldState
from ...engine.data.clip import Clip
from ...engine.errors import ArgumentError, AssetError, no_such
from .attributes import attributes_with, stored_attributes

Entity = Annotated[int, msgspec.Meta(ge=1, le=2**62)]
Index = Annotated[int, msgspec.Meta(ge=0, le=2**31)]


class Saved(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    """The base of every part of the format. A field that a later release adds needs a default."""


class SavedObject(Saved):
    """A component of an entity, or one thing in it. With no entity, it is the runtime."""

    entity: Entity | None = None
    component: str = ""
    node: Index | None = None
    layer: str | None = None
    constraint: Index | None = None
    attribute: str | None = None


SavedTarget = Entity | SavedObject | list[Entity | SavedObject]


class Saver:
    """One save in the making."""

    def __init__(self, world: WorldState, runtime: object) -> None:
        self.world = world
        self.runtime = runtime
        self.entities = sorted(filter(esper.entity_exists, esper.get_entities()))
        self.unsaved: list[str] = []  # for the warning
        self.driven_keys: set[Hashable] = set()  # of the accessors of the saved animations

    def entity_of(self, component: Component | None) -> int | None:
        """None also for an entity that the next tick will delete."""
        is_on_one = component is not None and component._world is self.world
        return component._entity if component and is_on_one and esper.entity_exists(component._entity) else None

    def target(self, target: Any) -> SavedTarget | None:
        """None if it is, or has a member that is, on no entity."""
        if not is_many(target):
            return self.place_of(target)
        members = [self.place_of(each) for each in target if not is_entity(each) or esper.entity_exists(each)]
        return self.place_of(target) if None in members else [each for each in members if each is not None]

    def place_of(self, thing: Any) -> Entity | SavedObject | None:
        """Of one entity or object. A list is one object here."""
        if is_entity(thing):
            return int(thing) if esper.entity_exists(thing) else None
        if isinstance(thing, NodeHandle | AnimatorLayer):
            owner = self._objects.get(id(thing._animator))
            part = {"node": thing.index} if isinstance(thing, NodeHandle) else {"layer": thing.name}
            return owner and msgspec.structs.replace(owner, **part)
        return self._objects.get(id(thing))

    def objects_on_entities(self) -> Iterator[tuple[Any, int, str, dict[str, Any]]]:
        """Each component, and each thing in one: with its entity, its component's name, and its place in that."""
        for entity in self.entities:
            for name, component in _named_components(entity).items():
                yield component, entity, name, {}
                for thing, part in _parts_of(component):
                    yield thing, entity, name, part

    @cached_property
    def _objects(self) -> dict[int, SavedObject]:
        """By id. It is made only if some animation has an object for its target."""
        found = {id(self.runtime): SavedObject()}
        for thing, entity, name, part in sorted(self.objects_on_entities(), key=lambda each: _rank_of(each[3])):
            if id(thing) not in found:
                found[id(thing)] = SavedObject(entity=entity, component=name, **part)
        return found


def _rank_of(part: dict[str, Any]) -> tuple[bool, bool]:
    """For an object in several places: a component comes first, and a private attribute last."""
    return bool(part), part.get("attribute", "").startswith("_")


def _named_components(entity: int) -> dict[str, Any]:
    """Types that share a name are left out, as a save could not tell them apart."""
    components = components_of(entity)
    names = [kind.__name__ for kind in components]
    return {name: each for name, each in zip(names, components.values(), strict=True) if names.count(name) == 1}


def _parts_of(component: Any) -> Iterator[tuple[Any, dict[str, Any]]]:
    if issubclass(type(component), IK):
        yield from ((each, {"constraint": index}) for index, each in enumerate(component.constraints))
    else:
        yield from ((each, {"attribute": name}) for name, each in stored_attributes(component).items())


class Loader:
    """One load under way."""

    def __init__(self, world: WorldState, runtime: object, entities: Any, clips: Sequence[Clip]) -> None:
        entities = {} if entities is None else entities
        if not (isinstance(entities, Mapping) and all(map(is_entity, [*entities, *entities.values()]))):
            raise ArgumentError(f"entities must be a dict from saved entity numbers to new ones, not {entities!r:.80}")
        self.world = world
        self.runtime = runtime
        self.clips = clips
        self._numbers = {int(saved): int(new) for saved, new in entities.items()}
        self._saved_numbers: dict[int, int] = {}
        self.entities: set[int] = set()  # those that the save speaks for, by their new numbers

    def cover(self, needed: Sequence[int], others: Sequence[int]) -> list[int]:
        """Fill `entities`. Returns those of the others that are there: given a new number, or all if none is given."""
        others = [each for each in others if not self._numbers or each in self._numbers]
        others = [each for each in others if esper.entity_exists(self._numbers.get(each, each))]
        self.entities = {*map(self.entity, [*needed, *others])}
        return others

    def covers(self, saved: int | None) -> bool:
        return self._numbers.get(saved or 0, saved) in self.entities

    def entity(self, saved: int) -> int:
        entity = self._numbers.get(saved, saved)
        if not esper.entity_exists(entity):
            raise AssetError(f"there is no entity {entity}; spawn it first, or give its new number in entities={{...}}")
        if (other := self._saved_numbers.setdefault(entity, saved)) != saved:
            raise AssetError(f"the saved entities {other} and {saved} would both be entity {entity}")
        self.entities.add(entity)
        return entity

    def renumbered_selector(self, selector: str) -> str:
        """`#12` selects an entity by its number, except within brackets, where it is part of a value."""

        def renumbered(found: re.Match[str]) -> str:
            return f"#{self._numbers.get(int(found[1]), found[1])}" if found[1] else found[0]

        return re.sub(r"\[[^\]]*|#([0-9]{1,18})", renumbered, selector)

    def renumbered_path(self, path: str, entities: Collection[int] | None = None) -> str:
        """`12.glow` names one of an animation's entities by its number. Any other number is a joint's."""
        numbers = {str(each): str(self._numbers.get(each, each)) for each in entities or self._numbers}
        return re.sub(r"(?<![^/])[0-9]+(?=\.)", lambda found: numbers.get(found[0], found[0]), path, count=1)

    def component(self, saved: int, kind: Any) -> Any:
        entity = self.entity(saved)
        component = self.world.member(entity, kind)
        if component is None:
            raise AssetError(f"entity {entity} has no {kind.__name__}, and had one when it was saved")
        return component

    def target(self, saved: SavedTarget) -> Any:
        if isinstance(saved, list):
            return [*map(self.target, saved)]
        if isinstance(saved, int):
            return self.entity(saved)
        if saved.entity is None:
            return self.runtime
        if saved.node is not None:
            return self.component(saved.entity, Animator).node(saved.node)
        if saved.layer is not None:
            return self.component(saved.entity, Animator).layer(saved.layer)
        entity = self.entity(saved.entity)
        found = _one_of("component", saved.component, _named_components(entity), entity)
        if saved.constraint is not None:
            constraints = self.component(saved.entity, IK).constraints
            return _one_of("constraint", str(saved.constraint), {str(n): c for n, c in enumerate(constraints)}, entity)
        if saved.attribute is not None:
            return _one_of("attribute", saved.attribute, attributes_with(saved.attribute, found), entity)
        return found


def _one_of(kind: str, name: str, known: Mapping[str, Any], entity: int) -> Any:
    if name not in known:
        raise AssetError(f"entity {entity} has {no_such(kind, name, known)}")
    return known[name]
