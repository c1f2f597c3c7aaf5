"""Tweens: from the present value to a goal, link by link."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from ..engine.errors import ArgumentError
from ..engine.tracks.codecs import Numbers, ValueCodec, natural_codec
from ..engine.tracks.easing import Easing, Spring, checked_easing
from ..engine.tracks.playback import TrackInstance
from ..engine.tracks.playhead import CLAMP, MIRROR, WRAP
from ..engine.tracks.sampler import STEPPING
from ..engine.tracks.track import LATEST, refuse_stepping_springs
from .animation import Animation, world_for
from .arguments import as_count, as_number
from .binding.accessors import Accessor, copy_value
from .binding.binding import accessor_on
from .world.state import Component, WorldState

_UNSTARTED, _RUNNING, _LANDED, _COMPLETED, _CANCELLED = range(5)
_DELAY = -1  # the link before the first


class _Link(NamedTuple):
    goal: Any
    duration: float
    easing: Easing
    on_complete: Callable[[], object] | None
    repeat: float = 0
    yoyo: bool = False


def _link(goal: Any, duration: float, easing: Easing, on_complete: Any, repeat: float = 0, yoyo: bool = False) -> _Link:
    if on_complete is not None and not callable(on_complete):
        raise ArgumentError(f"on_complete must be a function of no arguments, not {on_complete!r}")
    duration = as_number(duration, "duration", least=0, most=LATEST)
    if type(repeat) is not int or repeat:
        endless = isinstance(repeat, int | float) and repeat in (-1, math.inf)
        repeat = math.inf if endless else as_count(repeat, "repeat (-1 for ever)")
    return _Link(copy_value(goal), duration, checked_easing(easing), on_complete, repeat, bool(yoyo))


def course(slot: Accessor, goal: Any, easing: Easing) -> tuple[ValueCodec, Numbers]:
    """The form and numbers for taking a slot from its present value to a goal."""
    form = natural_codec([None]) if slot.unset else slot.codec((goal,))
    if isinstance(easing, Spring):
        refuse_stepping_springs(form, [easing], slot.label)
    return form, form.encode(goal, slot.label)


class Tween(Component, Animation):
    """Takes a property from its present value to a goal. Start one with `Tween.to`, or add one to an entity.

    It waits `delay` seconds, and then plays once and `repeat` times more (-1 for ever), every other time backwards
    with `yoyo`. As a component it stays on its entity when it is `done`, and removing or replacing it cancels it.
    """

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
    ) -> None:
        Component.__init__(self)
        Animation.__init__(self, unscaled=unscaled, owner=owner)
        self._name = name
        self._links = (_link(goal, duration, easing, on_complete, repeat, yoyo),)
        self._delay = 0.0 if delay == 0 else as_number(delay, "delay", least=0, most=LATEST)
        self._at, self._phase, self._paused = _DELAY, _UNSTARTED, False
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
    ) -> Self:
        """Start a tween on an entity, a component, an object or a mapping, and cancel what drove that property.

        Deleting the target's entity, or `owner`, stops it. The handle may be dropped.
        """
        tween = cls(
            name, goal, duration, easing, on_complete,
            delay=delay, repeat=repeat, yoyo=yoyo, speed=speed, unscaled=unscaled, owner=owner,
        )  # fmt: skip
        tween._start(world_for(target), target)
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
        link = _link(goal, duration, easing, on_complete, repeat, yoyo)
        for slot in self._slots:
            course(slot, link.goal, link.easing)
        if self._phase == _COMPLETED and not self._removed and self._intact:
            self._links, self._delay = (link,), 0.0
            self._run()
        else:
            self._links += (link,)
        return self

    def cancel(self) -> None:
        """Stop for good where it is, with every later link, and complete nothing."""
        self._cancel()

    def pause(self) -> None:
        """Stop the clock. It keeps its claim on the property."""
        self._paused = True
        if self._phase == _RUNNING:
            self._scheduler.rest(self)

    def resume(self) -> None:
        """Go on after `pause`."""
        self._paused = False
        if self._phase == _RUNNING:
            self._scheduler.wake(self)

    @property
    def paused(self) -> bool:
        """Whether it waits for `resume`."""
        return self._paused

    @property
    def done(self) -> bool:
        """Whether it is over: completed or cancelled."""
        return self._phase >= _COMPLETED or not self._survives()

    @property
    def cancelled(self) -> bool:
        """Whether it was stopped before its end: by hand, by a later claim, or by a deletion."""
        return self.done and self._phase != _COMPLETED

    def _start(self, world: WorldState, target: Any) -> None:
        slot = accessor_on(target, self._name)
        for link in self._links[0 if self._delay else 1 :]:
            course(slot, link.goal, link.easing)
        self._bind(world, target, (slot,))
        self._run()

    def _run(self) -> None:
        self._begin(_DELAY if self._delay else 0, None)
        self._phase = _RUNNING
        self._scheduler.enter(self)
        if not self._paused:
            self._scheduler.wake(self)

    def _begin(self, at: int, previous: TrackInstance | None) -> None:
        strands, length, wrap, repeat = [], self._delay, CLAMP, 0.0
        if at != _DELAY:
            (slot,), link = self._slots, self._links[at]
            form, goal = course(slot, link.goal, link.easing)
            # Going on from the last goal keeps what the property cannot hold, such as whole turns.
            goes_on = previous is not None and previous.form.wanted == form.wanted and form.blend != STEPPING
            strands = [TrackInstance(form)]
            strands[0].hold(previous.numbers if previous and goes_on else slot.numbers(form))
            length = max(link.duration, strands[0].set_out(0.0, goal, link.duration, link.easing))
            if link.repeat and length < math.inf:
                wrap, repeat = MIRROR if link.yoyo else WRAP, link.repeat
            slot.prepare()
        self._at = at
        self._carry(strands)
        head = self._playback.head
        self._playback.repeat(0.0, min(length, LATEST), wrap)
        head.time, head.cycle = 0.0, 0.0
        head.alarm, head.alarm_cycle = (math.inf, 0.0) if repeat == math.inf else (length, repeat)

    def _reach(self) -> bool:
        self._playback.consult()
        self._write()
        if not self._moving:
            return False
        callback = None if self._at == _DELAY else self._links[self._at].on_complete
        if self._at + 1 < len(self._links):
            if callback is not None:
                self._scheduler.call_later(self, callback)
            self._begin(self._at + 1, next(iter(self._playback.strands), None))
            return True
        if callback is None:
            self._finish()
        else:  # it is not done until its callback runs, so that an earlier callback can still cancel it
            self._phase = _LANDED
            self._scheduler.rest(self)
            self._scheduler.call_later(self, self._complete)
        return False

    def _finish(self) -> None:
        self._phase = _COMPLETED
        self._scheduler.leave(self)

    def _complete(self) -> None:
        callback = self._links[self._at].on_complete
        if self._at + 1 < len(self._links):  # an earlier callback of this tick added a link
            self._phase = _RUNNING
            self._begin(self._at + 1, self._playback.strands[0])
            if not self._paused:
                self._scheduler.wake(self)
        else:
            self._finish()
        assert callback is not None
        callback()

    def _cancel(self) -> None:
        if self._phase < _COMPLETED:
            self._phase = _CANCELLED
        super()._cancel()

    def _revive(self) -> None:
        if self._phase == _LANDED:  # the snapshot was taken among the callbacks, before its own
            self._phase = _RUNNING
            self._scheduler.wake(self)

    def _on_added(self, world: WorldState) -> None:
        if (self._phase == _UNSTARTED or self._removed) and all(self._owner):
            self._phase, self._removed = _CANCELLED, False  # unless the start succeeds
            self._start(world, self._entity)

    def _on_removed(self, world: WorldState) -> None:
        self._cancel()
        self._removed = True

    def _digest(self) -> bytes:
        links = [(link.duration, link.repeat, link.yoyo) for link in self._links[max(self._at, 0) :]]
        return super()._digest() + repr(links).encode()

    def __repr__(self) -> str:
        link = self._links[max(self._at, 0)]
        return f"Tween({self._name!r}, {link.goal!r}, {link.duration:g}, done={self.done})"
