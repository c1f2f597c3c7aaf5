"""Clocks, which pause, slow down or cancel many animations at once."""

from contextlib import ExitStack
from typing import Any
from weakref import WeakSet

import esper

from ..engine.construction import constructed_once
from ..engine.errors import ArgumentError
from ..engine.tracks.playhead import SharedSpeed
from .arguments import as_number
from .binding.accessors import AnimationHandle
from .guarded import Guarded
from .world.journal import Journal, Journaled
from .world.state import existing_world

FASTEST = 1e30


@constructed_once("_row")
class Clock(Guarded, Journaled, AnimationHandle):
    """The time of a menu or a level. Give it as `clock=` to tweens, springs, timelines, sequences and coroutines."""

    __slots__ = ("__weakref__", "_first_snapshot", "_paused", "_row", "_schedulers")  # so that a misspelling raises

    def __init__(self) -> None:
        self._first_snapshot = Journal.next_snapshot
        self._row = SharedSpeed(speed=1.0)
        self._paused = False
        self._schedulers: WeakSet[Any] = WeakSet()  # that have, or had, an animation on it

    @property
    def paused(self) -> bool:
        """Whether all that is on it stands still, including what starts meanwhile."""
        return self._paused

    @paused.setter
    def paused(self, paused: bool) -> None:
        self._change(self._row.speed, bool(paused))

    @property
    def speed(self) -> float:
        """Multiplies the speed of all that is on it: 0 or more."""
        return self._row.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._change(as_number(speed, "speed", least=0, most=FASTEST), self._paused)

    def cancel_all(self) -> None:
        """Cancel all that is on it. The clock can be used again."""
        animations = [each for scheduler in self._schedulers for each in scheduler.on_clock(self)]
        with ExitStack() as stack:  # which goes on to the rest if a coroutine's `finally` block raises
            for animation in reversed(animations):
                stack.callback(animation.cancel)

    def _change(self, speed: float, paused: bool) -> None:
        for world in {existing_world(), *(scheduler.world for scheduler in self._schedulers)}:
            self._before_change(world)
        self._revert((speed, paused))

    def _capture(self) -> tuple[float, bool]:
        return self._row.speed, self._paused

    def _revert(self, captured: tuple[float, bool]) -> None:
        speed, paused = captured
        if speed != self._row.speed:
            for scheduler in self._schedulers:
                scheduler.wake_on_clock(self)
            self._row.speed = speed
        if paused != self._paused:
            self._paused = paused
            for scheduler in self._schedulers:
                for animation in [*scheduler.by_clock.get(self, ())]:
                    animation._update_moving()

    def __repr__(self) -> str:
        return f"Clock(speed={self.speed:g}, paused={self._paused})"


def clock_components() -> list[tuple[int, Clock]]:
    """An (entity, clock) pair for each Clock that is a component, in order of entity."""
    return [(entity, clock) for entity, clock in sorted(esper.get_component(Clock)) if esper.entity_exists(entity)]


def as_clock(clock: Any) -> Clock | None:
    if clock is not None and not isinstance(clock, Clock):
        raise ArgumentError(f"clock must be a gambol.Clock, not {clock!r:.80}")
    return clock
