"""Tweens, springs and timelines in a save.

Each has a definition, which is what the game gave it, and state. If the game has made one of the same definition on the
same properties again, the state goes into that, which thereby keeps its callbacks.
"""

import math
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Annotated, Any, ClassVar, Literal

import esper
import msgspec
from msgspec.structs import replace

from ...components.animation import CANCELLED, COMPLETED, STOPPED, Animation
from ...components.animator import Animator
from ...components.binding.accessors import Accessor
from ...components.binding.binding import accessor_on
from ...components.clip_identity import find_saved_clip, save_clip
from ...components.keyframe import Keyframe
from ...components.rewindable import by_start_order
from ...components.spring import SpringMotion
from ...components.timeline import Timeline
from ...components.tween import Tween, encode_goal
from ...components.world.entities import EntityRef
from ...components.world.tweens import TweenScheduler
from ...engine.data.overlay import Cue
from ...engine.errors import AssetError, GambolError
from ...engine.tracks.easing import Spring
from ...engine.tracks.playback import TrackInstance
from ...engine.tracks.track import LATEST
from .clocks import ClockLoader, ClockSaver
from .properties import Address, address_of, property_ids
from .references import Entity, Index, Loader, Saved, SavedObject, SavedTarget, Saver
from .rows import check_playback, load_rows, require, save_rows
from .values import (
    UNSAVABLE,
    SavedEasing,
    UnsavableError,
    as_json,
    has_unsavable,
    load_driven,
    load_easing,
    load_value,
    save_driven,
    save_easing,
    save_value,
)

Seconds = Annotated[float, msgspec.Meta(ge=0, le=LATEST)]


class _SavedAnimation(Saved, tag_field="kind", kw_only=True):
    """A subclass adds its definition, and the attributes that `state` lists, without their underscore."""

    handle: ClassVar[type[Any]]
    state: ClassVar[tuple[str, ...]]
    target: SavedTarget | None  # None for a timeline of clips whose keyframes are for the game's own object
    paths: list[str]
    characters: list[Entity] = []  # that a timeline plays clips on  # noqa: RUF012 (msgspec copies it)
    entities: list[Entity]  # the death of any of these cancels it
    owner: Entity | None = None
    clock: Index | None = None  # among the world's
    paused: bool = False
    values: list[Any]  # of the game's properties that it drives
    rows: list[Any]

    @staticmethod
    def paths_of(animation: Any) -> Sequence[Any]:
        return [animation._name]

    @staticmethod
    def definition_of(animation: Any) -> dict[str, Any]:
        raise NotImplementedError

    @staticmethod
    def functions_of(animation: Any) -> list[str]:
        """The kinds of the game's own functions that it has."""
        return []

    def make(self, target: Any, accessors: Sequence[Accessor], loader: Loader) -> Any:
        raise NotImplementedError

    def start(self, animation: Any, loader: Loader) -> None:
        """Give it the tracks that the rows are for, and have the scheduler list it."""
        raise NotImplementedError


class _SavedLink(Saved):
    goal: Any
    duration: Seconds
    easing: SavedEasing
    repeat: int = 0  # -1 for ever
    yoyo: bool = False


class SavedTween(_SavedAnimation, tag="tween", kw_only=True):
    handle = Tween
    state = ("delay", "link_index")
    links: Annotated[list[_SavedLink], msgspec.Meta(min_length=1)]
    component_of: Entity | None = None
    delay: Seconds
    link_index: Annotated[int, msgspec.Meta(ge=-1)]

    @staticmethod
    def definition_of(animation: Tween) -> dict[str, Any]:
        like = animation._accessors[0].get()
        links = [
            _SavedLink(
                goal=save_value(link.goal, like),
                duration=link.duration,
                easing=save_easing(link.easing),
                repeat=-1 if link.repeat == math.inf else int(link.repeat),
                yoyo=link.yoyo,
            )
            for link in animation._links
        ]
        return {"links": links}

    @staticmethod
    def functions_of(animation: Tween) -> list[str]:
        links = animation._links[max(animation._link_index, 0) :]
        callbacks = ["on_complete" for link in links if link.on_complete]
        return callbacks + ["easing function" for link in links if save_easing(link.easing) is None]

    def make(self, target: Any, accessors: Sequence[Accessor], loader: Loader) -> Tween:
        like = accessors[0].get()
        tween = None
        for link in self.links:
            move = load_value(link.goal, like), link.duration, load_easing(link.easing)
            options: dict[str, Any] = {"repeat": link.repeat, "yoyo": link.yoyo}
            tween = tween.then(*move, **options) if tween else Tween(self.paths[0], *move, **options)
        assert tween
        return tween

    def start(self, animation: Tween, loader: Loader) -> None:
        require(self.link_index < len(self.links), "its link_index")
        for link in animation._links:
            encode_goal(animation._accessors[0], link.goal, link.easing)
        animation._run(self.link_index)
        if self.component_of is not None:
            entity = loader.entity(self.component_of)
            require(animation._world is None or animation._entity == entity, "its component_of")
            esper.add_component(entity, animation)
            loader.world.sync()


class SavedSpring(_SavedAnimation, tag="spring", kw_only=True):
    handle = SpringMotion
    state = ()
    goal: Any
    spring: tuple[float, float]  # its damping and period
    numbers: list[float]  # of the goal, which may be finer than the goal as saved

    @staticmethod
    def definition_of(animation: SpringMotion) -> dict[str, Any]:
        *numbers, spring = animation._request
        return {"goal": save_value(animation._goal), "spring": save_easing(spring), "numbers": [*map(float, numbers)]}

    def make(self, target: Any, accessors: Sequence[Accessor], loader: Loader) -> SpringMotion:
        motion = SpringMotion(unscaled=False, owner=None, clock=None)
        motion._name = self.paths[0]
        motion._goal = load_value(self.goal)
        motion._request = (*self.numbers, Spring(*self.spring))
        return motion

    def start(self, animation: SpringMotion, loader: Loader) -> None:
        codec, _ = encode_goal(animation._accessors[0], animation._goal, animation._request[-1])
        animation._set_tracks([TrackInstance(codec)])
        animation._scheduler.add(animation)


class SavedTimeline(_SavedAnimation, tag="timeline", kw_only=True):
    handle = Timeline
    state = ("next_event", "loop", "smooth_loop", "restage_time", "restaging", "jumped")
    duration: Seconds
    keys: list[Annotated[list[tuple[Seconds, Any, SavedEasing]], msgspec.Meta(min_length=1)]]  # for each path
    events: list[tuple[Seconds, str, list[Any]]]
    cues: list[Annotated[list[Cue], msgspec.Meta(min_length=1)]]  # for each character
    playing: bool = False
    ended: Literal["completed", "cancelled"] | None = None
    next_event: Index
    loop: bool
    smooth_loop: bool
    restage_time: Seconds
    restaging: bool
    jumped: bool
    twins_before: int = 0  # how many timelines just like it were made earlier

    @staticmethod
    def paths_of(animation: Timeline) -> Sequence[Any]:
        return animation._paths

    @staticmethod
    def definition_of(animation: Timeline) -> dict[str, Any]:
        keys = [
            [[time, save_value(value, accessor.get()), save_easing(easing)] for time, value, easing in track]
            for track, accessor in zip(animation._keys.values[0], animation._accessors, strict=False)
        ]
        events = [[event.time, event.name, [*map(save_value, event.args)]] for event in animation._events]
        cues = [
            [replace(cue, clip=save_clip(each.animator._instance.graph.clip_source, cue.clip)) for cue in each.cues]
            for each in animation._cutscenes
        ]
        return {"duration": animation._duration, "keys": keys, "events": events, "cues": cues}

    @staticmethod
    def functions_of(animation: Timeline) -> list[str]:
        handlers = ["handlers" for event in animation._events if animation._listeners.has(event.name)]
        return handlers + ["easing function" for track in animation._tracks if track.callables]

    def make(self, target: Any, accessors: Sequence[Accessor], loader: Loader) -> Timeline:
        require(len(self.keys) == len(self.paths) and len(self.cues) == len(self.characters), "its list of tracks")
        frames = [Keyframe(self.duration)]
        for path, keys, accessor in zip(self.paths, self.keys, accessors, strict=False):
            like = accessor.get()
            frames += [Keyframe(time, {path: load_value(value, like)}, load_easing(e)) for time, value, e in keys]
        for time, name, args in self.events:
            given = [None if arg == UNSAVABLE else load_value(arg) for arg in args]
            frames.append(Keyframe(time, events={name: given}))
        timeline = Timeline(target, frames, unscaled=False, owner=None, clock=None)
        for character, cues in zip(self.characters, self.cues, strict=True):
            instance = loader.component(character, Animator)._instance
            for cue in cues:
                clip = find_saved_clip(instance.graph.clip_source, [*loader.clips, *instance.clips.clips], cue.clip)
                options = {"duration": cue.duration, "fade": cue.fade, "speed": cue.speed}
                timeline.add_clip(loader.entity(character), clip, cue.start, **options)
        if self.target is None:  # it goes on without the tracks of the game's own object
            self.rows = [*self.rows[:1], *self.rows[-len(self.characters) :]]
        return timeline

    def start(self, animation: Timeline, loader: Loader) -> None:
        require(self.next_event <= len(self.events), "its next_event")
        animation._is_undone = False
        animation._phase = {None: STOPPED, "completed": COMPLETED, "cancelled": CANCELLED}[self.ended]
        if self.playing:
            animation._scheduler.add(animation)


SavedAnimation = SavedTween | SavedSpring | SavedTimeline
_FORMATS: dict[type, Any] = {each.handle: each for each in (SavedTween, SavedSpring, SavedTimeline)}


def _format_of(animation: Animation) -> Any:
    return next(_FORMATS[kind] for kind in type(animation).__mro__ if kind in _FORMATS)


def _resumable(scheduler: TweenScheduler) -> list[Animation]:
    """The live ones in the order of their starts, and then the timelines that stand still."""
    stopped = [each for each in scheduler.timelines if each not in scheduler.live and not each._destroyed]
    stopped.sort(key=attrgetter("_is_undone"))  # a replay makes its like, which the game's new one should match
    return [each for each in (*sorted(scheduler.live, key=by_start_order), *stopped) if each._is_intact]


def _in_order_of_making(scheduler: TweenScheduler) -> list[Any]:
    """Its timelines. Those that a restore has undone come last, since the game will not make them again."""
    return sorted(scheduler.timelines, key=lambda each: each._is_undone and each not in scheduler.live)


def save_animations(saver: Saver, clocks: ClockSaver) -> list[SavedAnimation]:
    scheduler = saver.world.service(TweenScheduler)
    saved = {each: _save(each, saver, clocks, is_live=each in scheduler.live) for each in _resumable(scheduler)}
    twins: Counter[str] = Counter()
    for timeline in _in_order_of_making(scheduler):
        if isinstance(entry := saved.get(timeline), SavedTimeline):
            likeness = repr((entry.target, entry.paths, entry.characters, as_json(entry.definition_of(timeline))))
            entry.twins_before = twins[likeness]
            twins[likeness] += 1
    return [each for each in saved.values() if each]


def _save(animation: Any, saver: Saver, clocks: ClockSaver, *, is_live: bool) -> SavedAnimation | None:
    form = _format_of(animation)
    paths = form.paths_of(animation)
    kind = form.__struct_config__.tag
    target = animation._target
    on = f"entity {target}" if isinstance(target, int) else f"a {type(target).__name__}"
    label = f"a {kind} of {', '.join(map(repr, paths)) or 'no property'} on {on}"
    address = address_of(animation, paths, saver)
    if address is None and animation.unscaled:
        return None  # a menu's, which is running whenever a player saves from it
    if is_live and (address is None or (address.target is None and paths)):
        saver.unsaved.append(f"{label}, which drives something that is on no entity")
    if address is None:
        return None
    definition = form.definition_of(animation)
    parts = form.functions_of(animation) + ["values"] * has_unsavable(as_json(definition))
    clock = animation._parent_clock and clocks.number_of(animation._parent_clock)
    parts += ["clock"] * (clock is not None and clocks.saved[clock].place is None)
    saver.unsaved += [f"the {part} of {label}" for part in dict.fromkeys(parts)]
    leaves = [leaf for accessor in animation._accessors for leaf in accessor.leaves]
    saved = form(
        target=address.target,
        paths=address.paths,
        characters=address.characters,
        entities=[ref.entity for ref in animation._entity_refs[len(animation._owner) :]],
        owner=next((ref.entity for ref in animation._owner), None),
        clock=clock,
        paused=animation._paused,
        values=[*map(save_driven, leaves)] if is_live and address.target is not None else [],
        rows=save_rows(animation._rows()),
        **definition,
        **{name: getattr(animation, f"_{name}") for name in form.state},
    )
    if isinstance(saved, SavedTween):
        saved.component_of = saver.entity_of(animation)
    if isinstance(saved, SavedTimeline):
        saved.playing = is_live
        saved.ended = "cancelled" if animation.cancelled else "completed" if animation.done else None
    return saved


def load_animations(saved: Sequence[SavedAnimation], loader: Loader, clocks: ClockLoader) -> list[Any]:
    """Returns their handles. Any other animation of the saved entities is cancelled."""
    scheduler = loader.world.service(TweenScheduler)
    saver = Saver(loader.world, loader.runtime)
    present: defaultdict[Any, deque[Animation]] = defaultdict(deque)
    made = {timeline: number for number, timeline in enumerate(_in_order_of_making(scheduler))}
    for animation in sorted(_resumable(scheduler), key=lambda each: made.get(each, -1)):
        form = _format_of(animation)
        address = address_of(animation, form.paths_of(animation), saver)
        if address and _is_covered(address, loader):
            keyed = animation._accessors[: len(address.paths)] if address.target is not None else ()
            present[form, property_ids(keyed), *address.characters].append(animation)
            animation._on_undone()
    taken: set[Animation] = set()
    # Tween components go first, since another animation may have one for its target.
    handles = {}
    _offer_clocks(saved, present, loader, clocks)
    for index, each in sorted(enumerate(saved), key=lambda pair: getattr(pair[1], "component_of", None) is None):
        try:
            handles[index] = _resume(each, present, taken, loader, clocks)
        except UnsavableError:
            pass  # the save warned of it
        except (GambolError, msgspec.ValidationError) as error:
            raise AssetError(f"animations[{index}]: {error}") from error
    return [handles[index] for index in sorted(handles)]


def _is_covered(address: Address, loader: Loader) -> bool:
    """Whether the save would have held an animation that is there."""
    members = address.target if isinstance(address.target, list) else [] if address.target is None else [address.target]
    members = [*members, *address.characters]
    return all(getattr(member, "entity", member) in loader.entities or member == SavedObject() for member in members)


def _locate(
    saved: Any, present: dict[Any, deque[Animation]], loader: Loader
) -> tuple[Any, list[Accessor], deque[Animation]]:
    """Its target and its properties, and the game's own animations of its kind on these."""
    require(isinstance(saved, SavedTimeline) or (len(saved.paths) == 1 and not saved.characters), "its list of paths")
    require(saved.target is not None or len(saved.characters) > 0, "its target")
    characters = [*map(loader.entity, saved.characters)]
    target = characters[0] if saved.target is None else loader.target(saved.target)
    accessors = [] if saved.target is None else [accessor_on(target, path) for path in saved.paths]
    return target, accessors, present.get((type(saved), property_ids(accessors), *characters), deque())


def _offer_clocks(
    saved: Sequence[SavedAnimation], present: dict[Any, deque[Animation]], loader: Loader, clocks: ClockLoader
) -> None:
    """One animation that the game has made again on its Clock is enough to bring all that were on that Clock to it."""
    taken: set[Animation] = set()
    for each in saved:
        with suppress(GambolError):  # it is reported in its turn, unless it only waits for a Tween component
            if each.clock is not None and (namesake := _take_namesake(each, _locate(each, present, loader)[2], taken)):
                clocks.offer(each.clock, namesake._parent_clock)


def _resume(
    saved: Any, present: dict[Any, deque[Animation]], taken: set[Animation], loader: Loader, clocks: ClockLoader
) -> Animation:
    scheduler = loader.world.service(TweenScheduler)
    target, accessors, candidates = _locate(saved, present, loader)
    animation = _take_namesake(saved, candidates, taken) or saved.make(target, accessors, loader)
    if animation._scheduler is None:
        animation._bind(scheduler, target, accessors)
    leaves = [leaf for accessor in accessors for leaf in accessor.leaves]
    for leaf, value in zip(leaves, saved.values, strict=False):
        load_driven(leaf, value, scheduler.history)
    animation._before_change()
    animation._owner = () if saved.owner is None else (EntityRef(loader.entity(saved.owner)),)
    animation._entity_refs = (*animation._owner, *(EntityRef(loader.entity(each)) for each in saved.entities))
    animation._paused = saved.paused
    animation._put_on(clocks.clock(saved.clock))
    for name in saved.state:
        setattr(animation, f"_{name}", getattr(saved, name))
    saved.start(animation, loader)
    load_rows(animation._rows(), saved.rows)
    check_playback(animation._playback)
    return animation


def _take_namesake(saved: Any, candidates: deque[Animation], taken: set[Animation]) -> Any:
    """One that the game has given the same definition. Twin timelines pair up in the order of their making."""
    namesakes = [each for each in candidates if _is_namesake(saved, each)]
    first = max(min(getattr(saved, "twins_before", 0), len(namesakes) - 1), 0)  # the game may have made fewer
    free = (each for each in namesakes[first:] if each not in taken)
    if found := next(free, None):
        taken.add(found)
    return found


def _is_namesake(saved: Any, animation: Animation) -> bool:
    ours = saved.definition_of(animation)
    theirs = {name: getattr(saved, name) for name in ours}
    is_component = getattr(animation, "_world", None) is not None
    return is_component == (getattr(saved, "component_of", None) is not None) and as_json(ours) == as_json(theirs)
