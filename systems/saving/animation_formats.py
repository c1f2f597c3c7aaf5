"""The format of each kind of animation that drives properties: its definition, as the game gave it, and its state."""

import math
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal

import esper
import msgspec
from msgspec.structs import replace

from ...components.animation import CANCELLED, COMPLETED, STOPPED, Animation
from ...components.animator import Animator
from ...components.arguments import LARGEST_FLOAT32
from ...components.binding.accessors import Accessor
from ...components.binding.spatial import NodeProperty
from ...components.clip_identity import find_saved_clip, save_clip
from ...components.keyframe import Keyframe
from ...components.offsets import Offset, stored_numbers
from ...components.shake import Shake
from ...components.spring import SpringMotion
from ...components.timeline import Timeline
from ...components.tween import Tween
from ...components.tween_link import Link, checked_link, encode_goal, encode_link
from ...engine.data.overlay import Cue
from ...engine.tracks.codecs import LARGEST
from ...engine.tracks.easing import Spring
from ...engine.tracks.playback import TrackInstance
from ...engine.tracks.track import LATEST
from .references import Entity, Index, Loader, Saved, SavedTarget, Saver
from .rows import require
from .values import (
    UNSAVABLE,
    SavedEasing,
    load_easing,
    load_value,
    save_easing,
    save_value,
)

Seconds = Annotated[float, msgspec.Meta(ge=0, le=LATEST)]
_Number = Annotated[float, msgspec.Meta(ge=-10 * LARGEST, le=10 * LARGEST)]


def lost_callback() -> None:
    """Stands for one that the game has not given again, so that what waited for it goes on in the same order."""


class SavedHandle(Saved, tag_field="kind", kw_only=True):
    """What all kinds have."""

    owner: Entity | None = None
    clock: Index | None = None  # among the world's
    paused: bool = False
    rows: list[Any]


class SavedDriver(SavedHandle, kw_only=True):
    """A subclass adds its definition, and the attributes that `state` lists, without their underscore."""

    handle: ClassVar[type[Any]]
    state: ClassVar[tuple[str, ...]]
    target: SavedTarget | None  # None for a timeline of clips whose keyframes are for the game's own object
    paths: list[str]
    characters: list[Entity] = []  # that a timeline plays clips on  # noqa: RUF012 (msgspec copies it)
    entities: list[Entity]  # the death of any of these cancels it
    values: list[Any]  # of the game's properties that it drives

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

    def add_state(self, animation: Any, saver: Saver) -> None:
        """Fill in what is not simply an attribute."""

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
    start: Any = None
    relative: bool = False
    integer: bool = False
    via: list[Any] = []  # noqa: RUF012 (msgspec copies it)

    def link(self, like: Any) -> Link:
        move = load_value(self.goal, like), self.duration, load_easing(self.easing), None, self.repeat, self.yoyo
        link = checked_link(*move, load_value(self.start, like), self.relative, self.integer)
        return link._replace(via=tuple(load_value(point, like) for point in self.via))


class SavedTween(SavedDriver, tag="tween", kw_only=True):
    handle = Tween
    state = ("delay", "link_index")
    links: Annotated[list[_SavedLink], msgspec.Meta(min_length=1)]
    component_of: Entity | None = None
    delay: Seconds
    link_index: Annotated[int, msgspec.Meta(ge=-1)]
    calls_back: bool = False  # at its end
    path_start: list[_Number] = []  # if the present link follows a path  # noqa: RUF012 (msgspec copies it)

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
                start=save_value(link.start, like),
                relative=link.relative,
                integer=link.integer,
                via=[save_value(point, like) for point in link.via],
            )
            for link in animation._links
        ]
        return {"links": links}

    @staticmethod
    def functions_of(animation: Tween) -> list[str]:
        links = animation._links[max(animation._link_index, 0) :]
        callbacks = ["on_complete" for link in links if link.on_complete not in (None, lost_callback)]
        return callbacks + ["easing function" for link in links if save_easing(link.easing) is None]

    def add_state(self, animation: Tween, saver: Saver) -> None:
        self.component_of = saver.entity_of(animation)
        self.calls_back = animation._links[-1].on_complete is not None
        self.path_start = [number for track in animation._tracks for number in track.path_start]

    def make(self, target: Any, accessors: Sequence[Accessor], loader: Loader) -> Tween:
        like = accessors[0].get()
        tween = Tween(self.paths[0], None, 0)
        *links, last = (link.link(like) for link in self.links)
        tween._links = (*links, last._replace(on_complete=lost_callback if self.calls_back else None))
        return tween

    def start(self, animation: Tween, loader: Loader) -> None:
        require(self.link_index < len(animation._links), "its link_index")
        codecs = [encode_link(animation._accessors[0], link)[0] for link in animation._links]
        require(len(self.path_start) in (0, codecs[self.link_index].width), "its path_start")
        animation._run(self.link_index, self.path_start)
        if self.component_of is not None:
            entity = loader.entity(self.component_of)
            require(animation._world is None or animation._entity == entity, "its component_of")
            esper.add_component(entity, animation)
            loader.world.sync()


class SavedSpring(SavedDriver, tag="spring", kw_only=True):
    handle = SpringMotion
    state = ()
    goal: Any
    spring: tuple[float, float]  # its damping and period
    numbers: list[_Number]  # of the goal, which may be finer than the goal as saved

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


class SavedTimeline(SavedDriver, tag="timeline", kw_only=True):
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

    def add_state(self, animation: Timeline, saver: Saver) -> None:
        self.playing = animation.playing
        self.ended = "cancelled" if animation.cancelled else "completed" if animation.done else None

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
                clip = find_saved_clip(instance.graph.clip_source, loader.clips, instance.clips.clips, cue.clip)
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


class SavedShake(SavedDriver, tag="shake", kw_only=True):
    handle = Shake
    state = ()
    strength: Any
    duration: Seconds
    seed: int
    offsets: list[tuple[list[_Number | None], list[_Number | None]]] = []  # noqa: RUF012 (msgspec copies it)

    @staticmethod
    def definition_of(animation: Shake) -> dict[str, Any]:
        return {"strength": save_value(animation._strength), "duration": animation._duration, "seed": animation._seed}

    def add_state(self, animation: Shake, saver: Saver) -> None:
        leaves = animation._accessors[0].leaves
        self.offsets = [([*each.before], [*each.after]) for each in animation._offsets if each.leaf in leaves]

    def make(self, target: Any, accessors: Sequence[Accessor], loader: Loader) -> Shake:
        definition = self.paths[0], load_value(self.strength), self.duration, self.seed
        return Shake(*definition, unscaled=False, owner=None, clock=None)

    def start(self, animation: Shake, loader: Loader) -> None:
        animation._run()
        for leaf, (before, after) in zip(animation._accessors[0].leaves, self.offsets, strict=False):
            if isinstance(leaf, NodeProperty):
                is_sound = all(abs(number or 0) <= LARGEST_FLOAT32 for number in before)
            else:
                is_sound = None not in before
            require(is_sound and len(before) == len(after) == len(stored_numbers(leaf)), "an offset")
            animation._offsets += (Offset(leaf, tuple(before), tuple(after)),)


_FORMATS: dict[type, Any] = {each.handle: each for each in (SavedTween, SavedSpring, SavedTimeline, SavedShake)}


def format_of(animation: Animation) -> Any:
    return next(_FORMATS[kind] for kind in type(animation).__mro__ if kind in _FORMATS)
