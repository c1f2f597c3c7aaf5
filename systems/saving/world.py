"""The format of a saved world, and loading it whole or not at all."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any

import esper
import msgspec

from ...components.clip_identity import as_clips
from ...components.world.change_tracker import components_of
from ...components.world.characters import CharacterRegistry
from ...components.world.state import WorldState
from ...components.world.stops import StopQueue
from ...components.world.tweens import TweenScheduler
from ...engine.data.clip import Clip
from ...engine.errors import AssetError, GambolError
from ...engine.native.state import Count
from ...engine.rewind import rewrite_palettes
from ..events import EventQueue
from ..shakes import remove_shakes
from ..snapshots import Snapshot
from .animations import SavedAnimation, load_animations, save_animations
from .clocks import ClockLoader, ClockSaver, SavedClock
from .curves import SavedCurve, SavedPlayer, place_players, resume_players, save_players
from .entities import SavedEntity, load_entities, load_values, save_entity
from .loose_values import SavedLooseValue, add_missing_loose_values, save_loose_values
from .one_shots import OneShotLoader
from .references import Entity, Loader, Saved, Saver
from .values import as_json

VERSION = 1
_UNSAVED_NAMED = 10
_NotNegative = Annotated[float, msgspec.Meta(ge=0, le=sys.float_info.max)]


class _SavedWorld(Saved):
    version: int
    time: _NotNegative
    ticks: Count
    time_scale: _NotNegative
    entities: list[SavedEntity]
    other_entities: list[Entity]  # that had no state of ours, and need not be there to load it
    animations: list[SavedAnimation]
    curves: list[SavedCurve]
    curve_players: list[SavedPlayer]
    clocks: list[SavedClock] = []  # noqa: RUF012 (msgspec copies it)
    loose_values: list[SavedLooseValue] = []  # noqa: RUF012


def save_world(world: WorldState, runtime: object) -> tuple[dict[str, Any], str]:
    """The state, and a warning that is empty if it lacks nothing."""
    saver = Saver(world, runtime)
    entities = [save_entity(entity, saver) for entity in saver.entities]
    curves, players = save_players(saver)
    clocks = ClockSaver(saver)
    saved = _SavedWorld(
        version=VERSION,
        time=min(world.time, sys.float_info.max),
        ticks=world.ticks,
        time_scale=world.time_scale,
        entities=[each for each in entities if each != SavedEntity(entity=each.entity)],
        other_entities=[each.entity for each in entities if each == SavedEntity(entity=each.entity)],
        animations=save_animations(saver, clocks),
        curves=curves,
        curve_players=players,
        clocks=clocks.saved,
        loose_values=save_loose_values(saver),
    )
    unsaved = [*dict.fromkeys(saver.unsaved)]
    more = f"; and {len(unsaved) - _UNSAVED_NAMED} more" if len(unsaved) > _UNSAVED_NAMED else ""
    warning = f"Not saved, and the game's to set up again: {'; '.join(unsaved[:_UNSAVED_NAMED])}{more}."
    return as_json(saved), warning if unsaved else ""


def load_world(world: WorldState, runtime: object, state: Any, entities: Any, clips: Iterable[Clip]) -> list[Any]:
    loader = Loader(world, runtime, entities, as_clips(clips))
    try:
        saved = _checked(state)
        with _all_or_nothing(world):
            return _apply(saved, loader)
    except (msgspec.ValidationError, UnicodeError, GambolError) as error:
        raise AssetError(f"saved world: {error}") from error


def _checked(state: Any) -> _SavedWorld:
    if isinstance(state, Mapping):
        state = dict(state)
        if "playback" in state:
            raise AssetError("this is the state of one animator, which is for animator.load")
        if state.get("version") != VERSION:
            raise AssetError(f"its version is {state.get('version')!r:.80}, and this release reads version {VERSION}")
    return msgspec.convert(state, _SavedWorld)


def _apply(saved: _SavedWorld, loader: Loader) -> list[Any]:
    world = loader.world
    world.time = saved.time
    world.ticks = saved.ticks
    world.time_scale = saved.time_scale
    others = loader.cover([each.entity for each in saved.entities], saved.other_entities)
    remove_shakes(world.service(TweenScheduler))
    one_shots = OneShotLoader(saved.entities, loader)
    load_entities([*saved.entities, *(SavedEntity(entity=each) for each in others)], loader)
    add_missing_loose_values(saved.loose_values, loader)
    players = place_players(saved.curves, saved.curve_players, loader)
    handles = load_animations(saved.animations, loader, ClockLoader(saved.clocks, loader))
    resume_players(players, loader)
    load_values(saved.entities, loader)
    rewrite_palettes(world.service(CharacterRegistry).tick)
    world.service(EventQueue).windows.drop_queued()
    world.deferred.clear()  # the rest of a tick of the game that was left
    world.service(StopQueue).forget_starts()  # nor does a sequence or a coroutine that is loading advance these
    world.service(EventQueue).clear()
    return handles + one_shots.resume()


@contextmanager
def _all_or_nothing(world: WorldState) -> Iterator[None]:
    """Whether state fits shows only as it is applied, so a failure rewinds."""
    snapshot = Snapshot(world)
    components = {entity: components_of(entity).copy() for entity in esper.get_entities()}
    queue = world.service(EventQueue)
    pending = queue.events, queue.state_changes, [*world.deferred]
    errors = [*world.errors]
    scheduler = world.service(TweenScheduler)
    timelines = scheduler.timelines.copy()
    try:
        yield
    except BaseException:
        for entity, before in components.items():
            for kind in components_of(entity).keys() - before.keys():
                esper.remove_component(entity, kind)
            for kind, component in before.items():
                if components_of(entity).get(kind) is not component:
                    esper.add_component(entity, component, kind)
        world.sync()
        snapshot._restore(world)
        scheduler.timelines = timelines
        queue.events, queue.state_changes, deferred = pending
        world.deferred += deferred
        raise
    finally:
        world.errors = errors  # what cannot be bound was reported in the game that was saved
