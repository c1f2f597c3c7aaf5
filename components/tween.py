"""The Tween component: a chain of moves, each from a property's present value to a goal."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, Self

from ..engine.errors import ArgumentError
from ..engine.tracks.codecs import Numbers, ValueCodec, natural_codec
from ..engine.tracks.easing import Easing, Spring, checked_easing
from ..engine.tracks.playback import TrackInstance
from ..engine.tracks.playhead import CLAMP, MIRROR, WRAP
from ..engine.tracks.sampler import STEPPED
from ..engine.tracks.track import LATEST, refuse_stepped_springs
from .animation import CANCELLED, COMPLETED, RUNNING, STOPPED, Animation
from .arguments import as_count, as_number
from .binding.accessors import Accessor, copy_value
from .binding.binding import accessor_on
from .clock import Clock
from .guarded import world_lock
from .rewindable import Captured
from .world.state import Component, WorldState
from .world.tweens import TweenScheduler, scheduler_for

_DELAY = -1  # the link index during the delay
_AFTER_HANDLES = 2**62  # a start order beyond that of any animation that is no component


class _Link(NamedTuple):
    """One move of a tween's chain."""

    goal: Any
    duration: float
    easing: Easing
    on_complete: Callable[[], object] | None
    repeat: float
    yoyo: bool


def _checked_link(goal: Any, duration: float, easing: Easing, on_complete: Any, repeat: float, yoyo: bool) -> _Link:
    if on_complete is not None and not callable(on_complete):
        raise ArgumentError(f"on_complete must be a function of no arguments, not {on_complete!r}")
    duration = as_number(duration, "duration", least=0, most=LATEST)
    if type(repeat) is not int or repeat:
        endless = isinstance(repeat, int | float) and repeat in (-1, math.inf)
        repeat = math.inf if endless else as_count(repeat, "repeat (-1 for ever)")
    return _Link(copy_value(goal), duration, checked_easing(easing), on_complete, repeat, bool(yoyo))


def encode_goal(accessor: Accessor, goal: Any, easing: Easing) -> tuple[ValueCodec, Numbers]:
    """The codec for taking a property from its present value to a goal, and the goal's numbers."""
    codec = natural_codec([None]) if accessor.unset else accessor.codec((goal,))
    if isinstance(easing, Spring):
        refuse_stepped_springs(codec, [easing], accessor.label)
    return codec, codec.encode(goal, accessor.label)


class Tween(Component, Animation):
    """Takes a property from its present value to a goal. Start one with `Tween.to`, or add one to an entity.

    It waits `delay` seconds, and then plays once and `repeat` times more (-1 for ever), every other time backwards
    with `yoyo`. As a component it stays on its entity when it is `done`, and removing or replacing it cancels it.
    """

    _is_shared = True  # on no entity too

    def __init__(
        self,
        name: str,
        goal: Any,
        duration: float,
        easing: Easing = "Linear",
        on_complete: Callable[[], object] | None = None,
        *,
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
        self._links = (_checked_link(goal, duration, easing, on_complete, repeat, yoyo),)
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
            name, goal, duration, easing, on_complete,
            delay=delay, repeat=repeat, yoyo=yoyo, speed=speed, unscaled=unscaled, owner=owner, clock=clock,
        )  # fmt: skip
        with world_lock:
            tween._start(scheduler_for(target), target)
        return tween

    def then(
        self,
        goal: Any,
        duration: float,
        easing: Easing = "Linear",
        on_complete: Callable[[], object] | None = None,
        *,
        repeat: float = 0,
        yoyo: bool = False,
    ) -> Self:
        """Add a link, which starts where the last one ends, and return this tween. A completed tween starts again."""
        link = _checked_link(goal, duration, easing, on_complete, repeat, yoyo)
        for accessor in self._accessors:
            encode_goal(accessor, link.goal, link.easing)
        self._before_change()
        if self._phase == COMPLETED and not self._removed and self._is_intact:
            self._links = (link,)
            self._delay = 0.0
            self._run(0)
        else:
            self._links += (link,)
        return self

    def _start(self, scheduler: TweenScheduler, target: Any) -> None:
        accessor = accessor_on(target, self._name)
        for link in self._links[0 if self._delay else 1 :]:
            encode_goal(accessor, link.goal, link.easing)
        self._bind(scheduler, target, (accessor,))
        self._run(_DELAY if self._delay else 0)

    def _run(self, link_index: int) -> None:
        self._begin_link(link_index, continues=False)
        self._scheduler.add(self)
        self._order_by_entity()

    def _order_by_entity(self) -> None:
        """When a component is adopted depends on reads, so that must not decide the order of callbacks."""
        if self._world is not None:
            self._order = _AFTER_HANDLES + self._entity

    def _begin_link(self, index: int, *, continues: bool) -> None:
        """Set the track and the clock for one link, or for the delay, which has no track."""
        tracks = []
        length = self._delay
        wrap = CLAMP
        repeat = 0.0
        if index != _DELAY:
            (accessor,) = self._accessors
            link = self._links[index]
            codec, goal = encode_goal(accessor, link.goal, link.easing)
            track = TrackInstance(codec)
            tracks.append(track)
            # Going on from the last goal keeps what the property cannot hold, such as whole turns.
            if continues and self._tracks and self._tracks[0].codec.wanted == codec.wanted and codec.blend != STEPPED:
                track.set_value(self._tracks[0].numbers)
            else:
                track.set_value(accessor.numbers(codec))
            length = max(link.duration, track.start_segment(0.0, goal, link.duration, link.easing))
            if link.repeat and length < math.inf:
                wrap = MIRROR if link.yoyo else WRAP
                repeat = link.repeat
            accessor.prepare()
        self._set_tracks(tracks)
        self._playback.set_range(0.0, min(length, LATEST), wrap)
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

    def _complete(self, callback: Callable[[], object]) -> None:
        if self._link_index + 1 < len(self._links):  # an earlier callback of this tick added a link
            self._phase = RUNNING
            self._begin_link(self._link_index + 1, continues=True)
            self._update_moving()
        else:
            self._finish()
        callback()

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
                self._start(world.service(TweenScheduler), self._entity)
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
