"""The properties that a tween, a spring or a timeline drives, as a target and paths that lead to them again."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from ...components.animation import Animation
from ...components.binding.accessors import Accessor, ControllerParameter, Element, ExpressionWeight, Root
from ...components.binding.binding import accessor_on
from ...components.setter import Setter
from ...components.world.history import property_id
from ...engine.errors import GambolError
from .references import SavedTarget, Saver


def property_ids(accessors: Sequence[Accessor]) -> tuple[Any, ...]:
    return tuple(property_id(leaf) for accessor in accessors for leaf in accessor.leaves)


class Address(NamedTuple):
    target: SavedTarget | None  # None if only its characters are on entities
    paths: list[str]
    characters: list[int]  # that a timeline plays clips on


def address_of(animation: Animation, paths: Sequence[Any], saver: Saver) -> Address | None:
    """None if it drives nothing that is on an entity."""
    keyed = animation._accessors[: len(paths)]
    cutscenes: Any = animation._accessors[len(paths) :]
    characters = [saver.entity_of(cutscene.animator) or 0 for cutscene in cutscenes]
    if not all(characters) or not all(isinstance(path, str) for path in paths):
        return None
    for target, names in _candidates(animation._target, paths, keyed):
        is_indexed = isinstance(target, list) and any(accessor.holder is target for accessor in keyed)
        saved = saver.place_of(target) if is_indexed else saver.target(target)
        with suppress(GambolError):
            if saved not in (None, []) and property_ids([accessor_on(target, n) for n in names]) == property_ids(keyed):
                return Address(saved, [*names], characters)
    return Address(None, [*paths], characters) if characters else None


def why_unsaved(animation: Animation, saver: Saver) -> str:
    """The reason, for the warning, why a save cannot name what an animation drives."""
    if any(isinstance(accessor, Setter) for accessor in animation._accessors):
        return "calls a function"
    is_target_known = saver.target(animation._target) not in (None, [])
    if is_target_known and all(accessor.entity_refs for accessor in animation._accessors):
        return "drives something that its path no longer leads to"
    return "drives something that is on no entity"


def _candidates(target: Any, paths: Sequence[str], keyed: Sequence[Accessor]) -> Iterator[tuple[Any, Sequence[str]]]:
    """The paths as given may lead elsewhere by now, as when a child has got another parent."""
    yield target, paths
    if keyed:
        yield keyed[0].holder, [*map(_path_on_holder, keyed)]


def _path_on_holder(accessor: Accessor) -> str:
    if isinstance(accessor, ControllerParameter):
        return f"parameters[{accessor.name}]"
    if isinstance(accessor, ExpressionWeight):
        return f"expressions[{accessor.name}]"
    if isinstance(accessor, Element):
        return (
            str(accessor.name)
            if isinstance(accessor.whole, Root)
            else f"{_path_on_holder(accessor.whole)}[{accessor.name}]"
        )
    return f"{accessor.name}[{accessor.elements[0]}]" if accessor.elements else str(accessor.name)
