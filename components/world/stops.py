"""What happens within one tick, in time order: the stops that clocks reach, and the callbacks that these queue."""

import bisect
import heapq
import math
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, NamedTuple

from ...engine.errors import warn_once
from ...engine.limits import limits
from ...engine.math.crossing import TOLERANCE
from ...engine.tracks.playhead import seek
from ..animation import AWAITING_CALLBACK, Animation
from ..arguments import new_tuple
from ..guarded import world_lock
from .state import Service, WorldState

_MOST_AT_ONE_MOMENT = 256  # callbacks that lead to one another with no time between, before the rest waits for a tick
_FIRST = (-math.inf, 0)  # the place of the callbacks that are not ours, such as those of animators' events


class _Chain(NamedTuple):
    """The callbacks of this tick that have led to one another."""

    length: int
    at_one_moment: int  # how many of the last had no time between them
    moment: float


_NO_CHAIN = _Chain(0, 0, math.nan)


class _Callback(NamedTuple):
    place: tuple[float, float]  # its moment, and its animation's order
    queue: "StopQueue"
    animation: Animation
    cancellations: int
    function: Callable[[], object]
    time_left: float
    chain: _Chain

    def __call__(self) -> object:
        animation = self.animation
        if not (animation._validate() and self.cancellations == animation._cancellations):
            return None
        queue = self.queue
        outer = queue.time_left, queue.chain
        try:
            queue.time_left = self.time_left
            queue.chain = self.chain
            return self.function()
        finally:
            queue.time_left, queue.chain = outer


class _LastCallback(NamedTuple):
    function: Callable[[], object]
    place: tuple[float, float] = (math.inf, 0)

    def __call__(self) -> object:
        return self.function()


def _moment(time_left: float) -> float:
    """Sorts times within a tick. Those within a microsecond are one moment."""
    return -round(time_left, 6)


def _place_of(callback: object) -> tuple[float, float]:
    return getattr(callback, "place", _FIRST)


class StopQueue(Service):
    """A kernel takes each clock to the tick's end, or to its stop. This handles the stops and spends the time left."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        # The unscaled seconds from the stop or the callback at hand to the tick's end, if there is one at hand.
        self.time_left: float | None = None
        self.chain = _NO_CHAIN
        self.started: dict[Animation, None] | None = None  # within `carry`
        self._stops: list[tuple[float, float, int, float, Animation]] = []
        self._numbers = count()
        self._is_handling = False
        self._unwritten: list[Animation] = []  # that have caught up

    def handle(self, animations: Iterable[Animation]) -> None:
        """Handle the stops that these have reached, and all that follow from them in this tick."""
        for animation in animations:
            self._add(animation)
        outer = self.time_left, self._is_handling
        try:
            self._is_handling = True
            while self._stops:
                _, _, _, self.time_left, animation = heapq.heappop(self._stops)
                animation._attempt(self._handle_stop)
        finally:
            self.time_left, self._is_handling = outer
        unwritten, self._unwritten = self._unwritten, []
        for animation in unwritten:
            animation._attempt(Animation._call_easings_and_write)

    def _handle_stop(self, animation: Animation) -> None:
        clock = animation._clock
        if clock.at_stop:
            clock.at_stop = False
            if animation._on_stop() and animation._moving:
                animation._playback.advance(clock.leftover)
                self._add(animation)

    def _add(self, animation: Animation) -> None:
        if animation._clock.at_stop:
            time_left = self._time_left_at_stop(animation)
            stop = _moment(time_left), animation._order, next(self._numbers), time_left, animation
            heapq.heappush(self._stops, stop)

    def _rate_of(self, animation: Animation) -> float:
        """Its own seconds in an unscaled second of this tick."""
        world = self.world
        if world.dt == world.unscaled_dt or animation._clock.unscaled:
            return animation._total_speed
        return animation._total_speed * (world.dt / world.unscaled_dt)

    def _time_left_at_stop(self, animation: Animation) -> float:
        rate = self._rate_of(animation)
        if not rate:  # its time stands still, so it has been at its stop all along
            return self.world.unscaled_dt if self.time_left is None else self.time_left
        time_left = animation._clock.leftover / rate
        return time_left if time_left > -TOLERANCE else -TOLERANCE

    def call_later(self, animation: Animation, function: Callable[[], object]) -> None:
        """Queue a call for the tick's end, in time order. It is dropped if the animation is cancelled first."""
        time_left = self.time_left or 0.0
        moment = _moment(time_left)
        length, at_one_moment, last_moment = self.chain
        chain = new_tuple(_Chain, (length + 1, at_one_moment + 1 if moment == last_moment else 1, moment))
        place = moment, animation._order
        callback = new_tuple(_Callback, (place, self, animation, animation._cancellations, function, time_left, chain))
        deferred = self.world.deferred
        if deferred and place < _place_of(deferred[-1]):
            bisect.insort(deferred, callback, key=_place_of)
        else:
            deferred.append(callback)

    def call_last(self, function: Callable[[], object]) -> None:
        """Queue a call for after those of all animations."""
        self.world.deferred.append(_LastCallback(function))

    def carry(self, work: Callable[[], object]) -> None:
        """Do some work at the moment at hand, and then advance whatever it has started by the rest of the tick."""
        outer = self.started
        started = self.started = {}
        try:
            work()
        finally:
            self.started = outer
        with world_lock:
            if started and self.time_left is not None and self._may_go_on():
                self._catch_up([each for each in started if each._moving], self.time_left)

    def _may_go_on(self) -> bool:
        if self.chain.length > limits.events_per_tick:
            warn_once("A sequence or a coroutine passed gambol.limits.events_per_tick calls in a tick, and lost time.")
            return False
        return self.chain.at_one_moment < _MOST_AT_ONE_MOMENT

    def _catch_up(self, animations: list[Animation], time_left: float) -> None:
        for animation in animations:
            animation._scheduler.advance(animation, time_left * self._rate_of(animation))
            self._add(animation)
        self._unwritten += animations
        if not self._is_handling:  # in a callback, when the tick's own writes are over
            self.handle(())

    def note_start(self, animation: Animation) -> None:
        """Have `carry` advance an animation that was live already, but has started a new wait."""
        if self.started is not None:
            self.started[animation] = None

    def forget_start(self, animation: Animation) -> None:
        if self.started:
            self.started.pop(animation, None)

    def forget_starts(self) -> None:
        if self.started:
            self.started.clear()

    def take_over(self, rival: Animation) -> None:
        """Cancel an animation as of the moment at hand, though the tick has taken it further."""
        if self.started is None or self.time_left is None:
            return rival._cancel()
        cancellations = {each: each._cancellations for each in rival._running_together()}
        for animation in cancellations:
            self._rewind(animation, self.time_left)
        rival._cancel()
        if self._is_handling:  # the callbacks that they have queued are all of earlier moments
            for animation, number in cancellations.items():
                animation._cancellations = number

    def _rewind(self, animation: Animation, time_left: float) -> None:
        clock = animation._clock
        is_halted = clock.at_stop or animation._phase == AWAITING_CALLBACK
        if animation._tracks and (animation._moving or is_halted) and animation not in (self.started or ()):
            ahead = time_left - (self._time_left_at_stop(animation) if is_halted else 0.0)
            if ahead > 0:
                played = clock.cycle * (clock.end - clock.start) + clock.time
                seek(clock, max(played - ahead * self._rate_of(animation), 0.0))
                animation._playback.advance()
            animation._call_easings_and_write()

    def restore(self, captured: Any) -> None:
        self._stops.clear()

    def recover(self) -> None:
        self._stops.clear()  # the kernel will find those clocks at their stops again
