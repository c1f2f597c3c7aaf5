"""The Tween component: a chain of moves, each from a property's present value to a goal."""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, Self

from ..engine.errors import ArgumentError
from ..engine.tracks.codecs import Numbers
from ..engine.tracks.easing import Easing
from ..engine.tracks.playback import TrackInstance
from ..engine.tracks.playhead import CLAMP, MIRROR, WRAP
from ..engine.tracks.sampler import STEPPED
from ..engine.tracks.track import LATEST
from .animation import AWAITING_CALLBACK, CANCELLED, COMPLETED, RUNNING, STOPPED, Animation
from .arguments import as_number
from .binding.accessors import Accessor
from .binding.binding import accessor_on
from .callbacks import as_callback
from .clock import Clock
from .guarded import world_lock
from .rewindable import Captured
from .setter import Setter
from .tween_link import Link, checked_link, checked_points, encode_link, with_offset
from .world.state import Component, WorldState, current_world
from .world.tweens import TweenScheduler, scheduler_for

_DELAY = -1  # the link index during the delay
_AFTER_HANDLES = 2**62  # a start order beyond that of any animation that is no component


class Tween(Component, Animation):
    """Takes a property from its present value to a goal. Start one with `Tween.to`, or add one to an entity.

    It waits `delay` seconds, and then plays once and `repeat` times more (-1 for ever), every other time backwards
    with `yoyo`. `start` replaces the present value at once, `relative` adds the goal to that, and `integer` rounds.
    As a component it stays on its entity when it is `done`, and removing or replacing it cancels it.
    """

    def __init__(
        self,
        name: str,
        goal: Any,
        duration: float,
        easing: Easing = "Linear",
        on_complete: Callable[[], object] | None = None,
        *,
        start: Any = None,
        relative: bool = False,
        integer: bool = False,
        delay: float = 0,
        repeat: float = 0,
        yoyo: bool = False,
        speed: float = 1.0,
        unscaled: bool = False,
        owner: int | None = None,
        clock: Clock | None = None,
    ) -> None:
        Component.__init__(self)
        Animation.__init__(self, unscaled=unscaled, owner=owner, clock=clock)
        self._name = name
        link = checked_link(goal, duration, easing, on_complete, repeat, yoyo, start, relative, integer)
        self._links: tuple[Link, ...] = (link,)
        self._delay = 0.0 if delay == 0 else as_number(delay, "delay", least=0, most=LATEST)
        self._link_index = _DELAY
        self._removed = False  # so that adding it again plays it again
        if speed != 1.0:
            self.speed = speed

    @classmethod
    def to(
        cls,
        target: Any,
        name: str,
        goal: Any,
        duration: float,
        easing: Easing = "Linear",
        on_complete: Callable[[], object] | None = None,
        *,
        start: Any = None,
        relative: bool = False,
        integer: bool = False,
        delay: float = 0,
        repeat: float = 0,
        yoyo: bool = False,
        speed: float = 1.0,
        unscaled: bool = False,
        owner: int | None = None,
        clock: Clock | None = None,
    ) -> Self:
        """Start a tween on an entity, a component, an object or a mapping, and cancel what drove that property.

        Deleting the target's entity, or `owner`, stops it. The handle may be dropped.
        """
        tween = cls(
            name, goal, duration, easing, on_complete, start=start, relative=relative, integer=integer,
            delay=delay, repeat=repeat, yoyo=yoyo, speed=speed, unscaled=unscaled, owner=owner, clock=clock,
        )  # fmt: skip
        with world_lock:
            tween._start(scheduler_for(target), target, accessor_on(target, name))
        return tween

    @classmethod
    def through(
        cls,
        target: Any,
        name: str,
        points: Iterable[Any],
        duration: float,
        easing: Easing = "Linear",
        on_complete: Callable[[], object] | None = None,
        *,
        start: Any = None,
        relative: bool = False,
        integer: bool = False,
        delay: float = 0,
        repeat: float = 0,
        yoyo: bool = False,
        speed: float = 1.0,
        unscaled: bool = False,
        owner: int | None = None,
        clock: Clock | None = None,
    ) -> Self:
        """Like `to`, along a smooth curve from the present value through some points, at an even speed."""
        *via, goal = checked_points(points)
        tween = cls(
            name, goal, duration, easing, on_complete, start=start, relative=relative, integer=integer,
            delay=delay, repeat=repeat, yoyo=yoyo, speed=speed, unscaled=unscaled, owner=owner, clock=clock,
        )  # fmt: skip
        tween._links = (tween._links[0]._replace(via=tuple(via)),)
        with world_lock:
            tween._start(scheduler_for(target), target, accessor_on(target, name))
        return tween

    @classmethod
    def call(
        cls,
        setter: Callable[[Any], object],
        start: Any,
        goal: Any,
        duration: float,
        easing: Easing = "Linear",
        on_complete: Callable[[], object] | None = None,
        *,
        relative: bool = False,
        integer: bool = False,
        delay: float = 0,
        repeat: float = 0,
        yoyo: bool = False,
        speed: float = 1.0,
        unscaled: bool = False,
        owner: int | None = None,
        clock: Clock | None = None,
    ) -> Self:
        """Like `to`, for a value that a function sets, such as `surface.set_alpha`. It is given `start` at once."""
        as_callback(setter, "the setter")
        if start is None:
            raise ArgumentError("a setter cannot be read, so Tween.call needs a start value")
        with world_lock:
            accessor = Setter(setter, start)
            tween = cls(
                accessor.name, goal, duration, easing, on_complete, start=start, relative=relative, integer=integer,
                delay=delay, repeat=repeat, yoyo=yoyo, speed=speed, unscaled=unscaled, owner=owner, clock=clock,
            )  # fmt: skip
            tween._start(current_world().service(TweenScheduler), accessor.holder, accessor)
        return tween

    def then(
        self,
        goal: Any,
        duration: float,
        easing: Easing = "Linear",
        on_complete: Callable[[], object] | None = None,
        *,
        relative: bool = False,
        repeat: float = 0,
        yoyo: bool = False,
    ) -> Self:
        """Add a link, which starts where the last one ends, and return this tween. A completed tween starts again."""
        link = checked_link(goal, duration, easing, on_complete, repeat, yoyo, None, relative, self._links[0].integer)
        for accessor in self._accessors:
            encode_link(accessor, link)
        self._before_change()
        if self._phase == COMPLETED and not self._removed and self._is_intact:
            self._links = (link,)
            self._delay = 0.0
            self._run(0)
        else:
            self._links += (link,)
        return self

    def _start(self, scheduler: TweenScheduler, target: Any, accessor: Accessor) -> None:
        if self._delay or len(self._links) > 1:  # the link that begins at once is checked as it does
            for link in self._links:
                encode_link(accessor, link)
        self._bind(scheduler, target, (accessor,))
        self._play()

    def _play(self) -> None:
        self._run(_DELAY if self._delay else 0)
        if self._links[0].start is not None:
            self._write_start()

    def _write_start(self) -> None:
        """At once, so that no frame shows the old value, not even during the delay."""
        (accessor,) = self._accessors
        codec, start, _ = encode_link(accessor, self._links[0])
        try:
            accessor.set(codec.decode(start or ()))
        except Exception:
            self._cancel()
            raise

    def _run(self, link_index: int, origin: Numbers | None = None) -> None:
        self._begin_link(link_index, origin)
        self._scheduler.add(self)
        if self._world is not None:
            self._order_by_entity()

    def _order_by_entity(self) -> None:
        """When a component is adopted depends on reads, so that must not decide the order of callbacks."""
        self._order = _AFTER_HANDLES + self._entity

    def _begin_link(self, index: int, origin: Numbers | None = None, *, continues: bool = False) -> None:
        """Set the track and the clock for one link, or for the delay, which has no track."""
        tracks = []
        length = self._delay
        wrap = CLAMP
        repeat = 0.0
        if index != _DELAY:
            (accessor,) = self._accessors
            link = self._links[index]
            codec, start, points = encode_link(accessor, link)
            track = TrackInstance(codec)
            tracks.append(track)
            # Going on from the last goal keeps what the property cannot hold, such as whole turns.
            if continues and self._tracks and self._tracks[0].codec.wanted == codec.wanted and codec.blend != STEPPED:
                origin = self._tracks[0].numbers
            first: Numbers = origin or start or self._scheduler.unshaken_numbers(accessor, codec)
            if link.relative:
                points = [with_offset(codec, first, offset) for offset in points]
            if link.via:
                end = track.start_path([first, *points], link.duration, link.easing)
            else:
                track.set_value(first)
                end = track.start_segment(0.0, points[0], link.duration, link.easing)
            length = end if end > link.duration else link.duration
            if link.repeat and length < math.inf:
                wrap = MIRROR if link.yoyo else WRAP
                repeat = link.repeat
            accessor.prepare()
        self._set_tracks(tracks)
        self._playback.set_range(0.0, length if length < LATEST else LATEST, wrap)
        self._link_index = index  # after the last call, so that Ctrl-C cannot part it from the clock
        clock = self._clock
        clock.time = clock.cycle = 0.0
        clock.stop_time, clock.stop_cycle = (math.inf, 0.0) if repeat == math.inf else (length, repeat)

    def _on_stop(self) -> bool:
        self._call_easings_and_write()
        if not self._moving:
            return False
        callback = None if self._link_index == _DELAY else self._links[self._link_index].on_complete
        has_next_link = self._link_index + 1 < len(self._links)
        if has_next_link:
            if callback is not None:
                self._scheduler.stops.call_later(self, callback)
            self._begin_link(self._link_index + 1, continues=True)
        elif callback is None:
            self._finish()
        else:
            self._await_callback(partial(self._complete, callback))
        return has_next_link

    @property
    def _has_completed(self) -> bool:
        return self._phase == COMPLETED

    def _complete(self, callback: Callable[[], object]) -> object:
        with world_lock:
            if self._phase != AWAITING_CALLBACK:  # a sequence has claimed its property since, later in the tick
                pass
            elif self._link_index + 1 < len(self._links):  # an earlier callback of this tick added a link
                self._phase = RUNNING
                self._begin_link(self._link_index + 1, continues=True)
                self._update_moving()
            else:
                self._finish()
        return callback()

    def _revert(self, captured: Captured) -> None:
        super()._revert(captured)
        if self._world is not None:  # the game has left it on an entity, so it plays again only if it is added again
            self._removed = False
            self._cancel()

    def _on_recovered(self) -> None:
        self._set_tracks(self._tracks)
        super()._on_recovered()

    def _on_added(self, world: WorldState) -> None:
        if (self._phase == STOPPED or self._removed) and all(self._owner):
            self._before_change(world)
            self._phase = CANCELLED  # unless the start succeeds
            self._removed = False
            try:
                self._start(world.service(TweenScheduler), self._entity, accessor_on(self._entity, self._name))
                self._scheduler.stops.forget_start(self)  # as for its order
            except KeyboardInterrupt:
                self._on_removed(world)  # so that the second attempt starts it
                raise
        self._order_by_entity()

    def _on_removed(self, world: WorldState) -> None:
        self._before_change(world)
        self._cancel()
        self._removed = True

    def __repr__(self) -> str:
        link = self._links[max(self._link_index, 0)]
        return f"Tween({self._name!r}, {link.goal!r}, {link.duration:g}, done={self.done})"
