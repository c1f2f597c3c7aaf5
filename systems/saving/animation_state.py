"""Saving one animation, and loading its state into a handle."""

from typing import Any

from ...components.animation import Animation
from ...components.binding.accessors import Accessor
from ...components.binding.binding import accessor_on
from ...components.world.entities import EntityRef
from .animation_formats import SavedDriver, SavedHandle, SavedTimeline, format_of
from .clocks import ClockLoader, ClockSaver
from .properties import Address
from .references import Loader, SavedObject, Saver
from .rows import check_playback, load_rows, require, save_rows
from .values import (
    as_json,
    has_unsavable,
    load_driven,
    save_driven,
)


def label_of(animation: Any) -> str:
    """For the warning."""
    form = format_of(animation)
    target = animation._target
    on = f"entity {target}" if isinstance(target, int) else f"a {type(target).__name__}"
    return (
        f"a {form.__struct_config__.tag} of {', '.join(map(repr, form.paths_of(animation))) or 'no property'} on {on}"
    )


def save_handle(animation: Animation, label: str, saver: Saver, clocks: ClockSaver) -> dict[str, Any]:
    """The fields of a `SavedHandle`."""
    clock = animation._parent_clock and clocks.number_of(animation._parent_clock)
    if clock is not None and clocks.saved[clock].place is None:
        saver.unsaved.append(f"the clock of {label}")
    owner = next((ref.entity for ref in animation._owner), None)
    return {"owner": owner, "clock": clock, "paused": animation._paused, "rows": save_rows(animation._rows())}


def save_driver(
    animation: Any, address: Address, label: str, saver: Saver, clocks: ClockSaver, *, is_planned: bool = False
) -> Any:
    form = format_of(animation)
    definition = form.definition_of(animation)
    parts = form.functions_of(animation) + ["values"] * has_unsavable(as_json(definition))
    saver.unsaved += [f"the {part} of {label}" for part in dict.fromkeys(parts)]
    # A sequence's move that is still to come is never live, but it will start from the value that is there.
    is_driving = (animation in animation._scheduler.live or is_planned) and address.target is not None
    leaves = [leaf for accessor in animation._accessors for leaf in accessor.leaves]
    saver.driven_keys.update(leaf.key for leaf in leaves)
    saved = form(
        target=address.target,
        paths=address.paths,
        characters=address.characters,
        entities=[ref.entity for ref in animation._entity_refs[len(animation._owner) :]],
        values=[*map(save_driven, leaves)] if is_driving else [],
        **save_handle(animation, label, saver, clocks),
        **definition,
        **{name: getattr(animation, f"_{name}") for name in form.state},
    )
    saved.add_state(animation, saver)
    return saved


def is_covered(address: Address, loader: Loader) -> bool:
    """Whether the save would have held an animation that is there."""
    members = address.target if isinstance(address.target, list) else [] if address.target is None else [address.target]
    members = [*members, *address.characters]
    return all(getattr(member, "entity", member) in loader.entities or member == SavedObject() for member in members)


def locate(saved: SavedDriver, loader: Loader) -> tuple[Any, list[Accessor]]:
    """Its target and its properties."""
    require(isinstance(saved, SavedTimeline) or (len(saved.paths) == 1 and not saved.characters), "its list of paths")
    require(saved.target is not None or len(saved.characters) > 0, "its target")
    if saved.target is None:
        return loader.entity(saved.characters[0]), []
    target = loader.target(saved.target)
    return target, [accessor_on(target, path) for path in saved.paths]


def has_definition(animation: Animation, saved: Any) -> bool:
    ours = saved.definition_of(animation)
    return as_json(ours) == as_json({name: getattr(saved, name) for name in ours})


def load_handle(animation: Animation, saved: SavedHandle, loader: Loader, clocks: ClockLoader) -> None:
    """All but its rows, into one that is not live."""
    animation._before_change()
    animation._owner = () if saved.owner is None else (EntityRef(loader.entity(saved.owner)),)
    animation._paused = saved.paused
    animation._put_on(clocks.clock(saved.clock))


def load_settings(animation: Animation, saved: SavedDriver, loader: Loader, clocks: ClockLoader) -> None:
    """All that it has before it starts."""
    load_handle(animation, saved, loader, clocks)
    animation._entity_refs = (*animation._owner, *(EntityRef(loader.entity(each)) for each in saved.entities))
    for name in saved.state:
        setattr(animation, f"_{name}", getattr(saved, name))


def load_driven_values(animation: Animation, saved: SavedDriver) -> None:
    leaves = [leaf for accessor in animation._accessors[: len(saved.paths)] for leaf in accessor.leaves]
    for leaf, value in zip(leaves if saved.target is not None else (), saved.values, strict=False):
        load_driven(leaf, value, animation._scheduler.history)


def resume_driver(animation: Animation, saved: SavedDriver, loader: Loader, clocks: ClockLoader) -> None:
    load_driven_values(animation, saved)
    load_settings(animation, saved, loader, clocks)
    saved.start(animation, loader)
    load_rows(animation._rows(), saved.rows)
    check_playback(animation._playback)
