"""Curve players in a save, with their curves and the mixes that they feed."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import esper

from ...assets.curve import Curve
from ...assets.curve_json import CurveValue
from ...components.binding.accessors import ABSENT
from ...components.binding.binding import Group
from ...components.curve_playback import CurvePlayback
from ...components.curve_player import CurvePlayer
from ...components.world.curves import MixTarget
from ...components.world.entities import EntityRef
from ...components.world.history import History
from ...engine.tracks.paths import parse_selector
from ...engine.tracks.playhead import TrackClock
from ...engine.tracks.sampler import STEPPED
from ...engine.tracks.track import checked_wrap
from .references import Entity, Index, Loader, Saved, SavedTarget, Saver
from .rows import load_rows, require, save_rows
from .values import (
    UNSAVABLE,
    UnsavableError,
    as_json,
    has_unsavable,
    in_type_of,
    load_driven,
    load_easing,
    load_value,
    save_driven,
    save_easing,
    save_value,
)

_SETTINGS = ("selector", "loop", "reverse", "speed", "weight", "unscaled")
_PLAYHEAD = ("time", "cycle", "stop_time", "stop_cycle", "leftover", "at_stop")  # the rest follows from the settings


class SavedCurve(Saved):
    title: str
    wrap: str
    keyframes: list[tuple[float, str, dict[str, tuple[Any, str | None, str]]]]  # time, title, and each CurveValue


class _SavedMix(Saved):
    rows: list[Any]
    original: tuple[Any] | None = None  # of a value that steps
    value: Any = None  # that the game's property has


class _SavedMatch(Saved, kw_only=True):
    """An entity that the selector matched, or a member of the target."""

    entity: Entity | None = None
    member: Index | None = None
    mixes: list[_SavedMix]


class SavedPlayer(Saved, kw_only=True):
    entity: Entity
    curve: Index  # into the save's curves
    target: SavedTarget | None = None
    has_own_target: bool = False  # one that is on no entity, which the game gives again
    selector: str | None
    loop: bool
    reverse: bool
    speed: float
    weight: float
    unscaled: bool
    running: bool
    has_time: bool
    clock: Any
    stop_key: int | None
    active: list[str]  # the values that playback has reached
    matches: list[_SavedMatch] | None  # None unless it is bound to its properties


def _save_curve(curve: Curve) -> SavedCurve:
    def save(entry: CurveValue) -> Any:
        return [save_value(entry.value), save_easing(entry.easing), entry.field]

    frames: list[Any] = [
        [frame.time, frame.title, {name: save(entry) for name, entry in frame._entries.items()}]
        for frame in curve.keyframes
    ]
    return SavedCurve(title=curve.title, wrap=curve.wrap, keyframes=frames)


def _load_curve(saved: SavedCurve) -> Curve:
    curve = Curve(saved.title, checked_wrap(saved.wrap))
    for time, title, entries in saved.keyframes:
        frame = curve.keyframe(time, title)
        for name, (value, easing, field) in entries.items():
            frame.value(name, load_value(value), load_easing(easing), integer=field == "IntValue")
            if field == "ResourceValue":
                frame._put(name, frame._entries[name]._replace(field=field))
    return curve


def save_players(saver: Saver) -> tuple[list[SavedCurve], list[SavedPlayer]]:
    """The players are in the order of their starts."""
    players = [each for each in saver.world.members[CurvePlayer].values() if saver.entity_of(each)]
    players.sort(key=lambda each: (each._order if each._bindings else 0, each._entity))
    numbers = {curve: number for number, curve in enumerate(dict.fromkeys(each.curve for each in players))}
    curves = [*map(_save_curve, numbers)]
    for curve in curves:
        entries = [entry for frame in curve.keyframes for entry in frame[2].values()]
        parts = ["easing function" for _, easing, _ in entries if easing is None] + ["values"] * has_unsavable(entries)
        saver.unsaved += [f"the {part} of the curve {curve.title!r}" for part in dict.fromkeys(parts)]
    return curves, [_save_player(each, numbers[each.curve], saver) for each in players]


def _save_player(player: CurvePlayer, curve: int, saver: Saver) -> SavedPlayer:
    playback = player._playback
    target = None if player.target is None else saver.target(player.target if len(player._group) else [])
    has_own_target = target is None and player.target is not None
    if has_own_target:
        saver.unsaved.append(f"the target of the CurvePlayer of entity {player._entity}, which is on no entity")
    matches = [
        _SavedMatch(entity=entity, member=member, mixes=[*map(_save_mix, mixes)])
        for (entity, member), mixes in _matches(player)
    ]
    return SavedPlayer(
        entity=player._entity,
        curve=curve,
        target=target,
        has_own_target=has_own_target,
        running=player._running,
        has_time=player._has_time,
        clock=save_rows([playback.clock])[0],
        stop_key=playback._stop_key,
        active=[name for name, track in playback.by_name.items() if track.states[0].active],
        matches=matches if player._bindings else None,
        **{name: getattr(player, name) for name in _SETTINGS},
    )


def _matches(player: CurvePlayer) -> Iterator[tuple[tuple[int | None, int | None], list[MixTarget]]]:
    """Each selected entity's number or member's place, with the mixes of its properties."""
    if bindings := player._bindings:
        keys: dict[Any, Any] = {(n, None): n for n in sorted(bindings.selected) if esper.entity_exists(n)}
        members = [key for key, member in bindings._members.items() if not isinstance(member, EntityRef) or member]
        keys |= {(None, place): key for place, key in enumerate(members)}
        for subject, key in keys.items():
            match = bindings._matches.get(key)
            yield subject, [mix for mix, _ in match.connections] if match else []


def _save_mix(mix: MixTarget) -> _SavedMix:
    steps = mix.codec.blend == STEPPED and mix.original is not ABSENT
    original = save_value(mix.original, mix.accessor.get()) if steps else UNSAVABLE
    return _SavedMix(
        rows=save_rows(mix.states),
        original=None if original == UNSAVABLE else (original,),
        value=save_driven(mix.accessor),
    )


def place_players(curves: Sequence[SavedCurve], saved: Sequence[SavedPlayer], loader: Loader) -> list[Any]:
    """Give the saved entities their players, stopped. One that is there stays, and so does its curve if it is the same.

    Returns each saved player with its component.
    """
    present = loader.world.members[CurvePlayer]
    forms = {curve: as_json(_save_curve(curve)) for curve in dict.fromkeys(each.curve for each in present.values())}
    found: dict[int, Curve | None] = {}
    placed = {}
    for each in saved:
        entity = loader.entity(each.entity)
        require(each.curve < len(curves) and entity not in placed, f"the CurvePlayer of entity {entity}")
        if each.curve not in found:
            form = as_json(curves[each.curve])
            found[each.curve] = next((curve for curve in forms if forms[curve] == form), None)
            with suppress(UnsavableError):  # the save warned of it
                found[each.curve] = found[each.curve] or _load_curve(curves[each.curve])
        player = loader.world.member(entity, CurvePlayer)
        is_same = player and forms[player.curve] == as_json(curves[each.curve])
        if curve := player.curve if player and is_same else found[each.curve]:
            placed[entity] = each, player or CurvePlayer(curve), curve
    for entity in sorted(loader.entities & present.keys() - placed.keys()):
        esper.remove_component(entity, CurvePlayer)
    for entity, (_, player, curve) in placed.items():
        player.stop()
        player._curve = curve
        esper.add_component(entity, player)
    loader.world.sync()
    return [(each, player) for each, player, _ in placed.values()]


def resume_players(placed: Sequence[tuple[SavedPlayer, CurvePlayer]], loader: Loader) -> None:
    for saved, player in placed:
        _load_playback(saved, player, loader)
        if saved.matches is not None:
            player._resume(
                frozenset(loader.entity(each.entity) for each in saved.matches if each.entity), saved.running
            )
    # Only now, since a player that joins a mix takes the original anew.
    for saved, player in placed:
        bound = dict(_matches(player))
        for match in saved.matches or ():
            mixes = bound.get((match.entity and loader.entity(match.entity), match.member), [])
            if len(mixes) == len(match.mixes):  # else its components had changed, and the next tick was to bind it anew
                for mix, saved_mix in zip(mixes, match.mixes, strict=True):
                    _load_mix(mix, saved_mix, loader)


def _load_playback(saved: SavedPlayer, player: CurvePlayer, loader: Loader) -> None:
    playback = player._playback = CurvePlayback(player.curve)
    player._has_time = False
    if not saved.has_own_target:
        target = None if saved.target is None else loader.target(saved.target)
        if not (isinstance(target, list) and player.target is not None and _is_same_members(target, player._group)):
            player._target = target
            player._group = Group() if target is None else Group(target)
    saved.selector = saved.selector and loader.renumbered_selector(saved.selector)
    player._selector = saved.selector
    player._parsed_selector = None if saved.selector is None else parse_selector(saved.selector)
    for name in _SETTINGS:
        setattr(player, name, getattr(saved, name))
    clock = TrackClock()
    load_rows([clock], [saved.clock])
    require(
        clock.stop_time * playback.clock.direction > -math.inf and abs(saved.stop_key or 0) < 1e150, "a curve's clock"
    )
    for name in _PLAYHEAD:
        setattr(playback.clock, name, getattr(clock, name))
    playback._stop_key = saved.stop_key
    for name, track in playback.by_name.items():
        track.reset(active=name in saved.active)
    player._has_time = saved.has_time


def _is_same_members(members: list[Any], group: Group) -> bool:
    """Then the game's own Group stays the target, and goes on being followed."""
    return len(members) == len(group) and all(member in group for member in members)


def _load_mix(mix: MixTarget, saved: _SavedMix, loader: Loader) -> None:
    if len(saved.rows) != len(mix.states):
        return
    load_rows(mix.states, saved.rows)
    if saved.original is not None:
        mix.original = in_type_of(mix.accessor, saved.original[0])
    if mix.codec.blend == STEPPED and mix.original is ABSENT:
        mix.states[0].has_original = False
    load_driven(mix.accessor, saved.value, loader.world.service(History))
