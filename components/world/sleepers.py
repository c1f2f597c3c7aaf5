"""Animations that only wait. They lie in a heap by when they are due, and no tick visits them before."""

import heapq
from collections.abc import Callable
from itertools import count
from math import floor, inf
from typing import Any

from ...engine.math.crossing import TOLERANCE
from ...engine.tracks.playhead import LONGEST_STEP
from ..animation import Animation, Sleep
from ..clock import Clock
from .change_tracker import discard_nested

# Time is counted in whole units, so a difference is exact, whenever the count began and whoever else has slept.
_UNITS = 2.0**64  # in a second
_LONGEST_SLEEP = 1e60  # seconds


class Sleepers:
    """The sleeping animations of one scheduler. While one sleeps, its clock's row stays as it was."""

    def __init__(self) -> None:
        self.now = 0, 0  # scaled and unscaled
        self.entries: dict[Animation, list[Any]] = {}  # its entry in a heap: when it is due, a number, and itself
        self.by_clock: dict[Clock, dict[Animation, None]] = {}
        self._heaps: tuple[list[list[Any]], ...] = ([], [])
        self._numbers = count()

    def plan(self, animation: Animation, slept: int) -> Sleep:
        """The sleep that lasts until its clock's stop."""
        clock = animation._clock
        left = clock.stop_time - clock.time - TOLERANCE
        speed = animation._total_speed
        seconds = 0.0 if left <= 0 else left / speed if speed else inf
        since = self.now[clock.unscaled] - slept
        return Sleep(since, since + int(min(seconds, _LONGEST_SLEEP) * _UNITS), clock.unscaled)

    def slept(self, animation: Animation) -> int:
        """The units of time that it has slept so far."""
        sleep = animation._sleep
        return self.now[sleep.unscaled] - sleep.since if sleep else 0

    def add(self, animation: Animation, sleep: Sleep) -> None:
        entry = self.entries[animation] = [sleep.until, next(self._numbers), animation]
        heapq.heappush(self._heaps[sleep.unscaled], entry)
        if animation._parent_clock:
            self.by_clock.setdefault(animation._parent_clock, {})[animation] = None

    def remove(self, animation: Animation) -> None:
        """Bring its clock up to date."""
        clock = animation._clock
        time = clock.time + self.slept(animation) / _UNITS * animation._total_speed
        clock.time = min(time, clock.stop_time, LONGEST_STEP)
        animation._sleep = None
        discard_nested(self.by_clock, animation._parent_clock, animation)
        if entry := self.entries.pop(animation, None):
            entry[-1] = None  # it leaves its heap later
        for heap in self._heaps:
            if len(heap) > 2 * len(self.entries) + 64:
                heap[:] = sorted(each for each in heap if each[-1])

    def advance(self, dt: float, unscaled_dt: float, wake: Callable[[Animation], None]) -> None:
        """Let a tick's time pass. Before that, `wake` removes each that is due within it."""
        step = floor((dt if dt < LONGEST_STEP else LONGEST_STEP) * _UNITS)
        unscaled_step = step if unscaled_dt == dt else floor(min(unscaled_dt, LONGEST_STEP) * _UNITS)
        scaled, unscaled = self.now
        scaled += step
        unscaled += unscaled_step
        scaled_heap, unscaled_heap = self._heaps
        if scaled_heap and scaled_heap[0][0] <= scaled:
            _wake_due(scaled_heap, scaled, wake)
        if unscaled_heap and unscaled_heap[0][0] <= unscaled:
            _wake_due(unscaled_heap, unscaled, wake)
        self.now = scaled, unscaled

    def clear(self) -> None:
        for table in (self.entries, self.by_clock, *self._heaps):
            table.clear()


def _wake_due(heap: list[list[Any]], now: int, wake: Callable[[Animation], None]) -> None:
    while heap and heap[0][0] <= now:
        if animation := heapq.heappop(heap)[-1]:
            wake(animation)
