"""Timelines: keyframes played on one target, with a track for each property."""

import bisect
import math
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, NamedTuple

from ..engine.errors import ArgumentError, UnknownNameError, no_such, warn_once
from ..engine.limits import limits
from ..engine.math.crossing import TOLERANCE
from ..engine.tracks.codecs import Numbers
from ..engine.tracks.easing import Easing
from ..engine.tracks.playback import TrackInstance
from ..engine.tracks.playhead import CLAMP, WRAP
from ..engine.tracks.track import LATEST, refuse_stepping_springs
from .animation import Animation, world_for
from .arguments import as_number
from .binding.accessors import Accessor, Attribute
from .binding.binding import accessor_on
from .keyframe import Keyframe
from .listeners import Connection, Listeners
from .world.state import current_world


class _Event(NamedTuple):
    time: float
    name: str
    args: tuple[Any, ...]


class _Return(NamedTuple):
    """How a strand travels back in a smooth loop."""

    goal: Numbers
    easing: Easing


class Timeline(Animation):
    """Keyframes staged on a target, made by `animate`. The runtime owns it while it plays."""

    def __init__(self, target: Any, keyframes: Iterable[Keyframe], *, unscaled: bool, owner: int | None) -> None:
        super().__init__(unscaled=unscaled, owner=owner)
        frames: list[Any] = [*keyframes] if isinstance(keyframes, Iterable) else [keyframes]
        if not frames or not all(isinstance(frame, Keyframe) for frame in frames):
            raise ArgumentError(f"animate takes a list of one or more gambol.Keyframe, not {keyframes!r}")
        frames.sort(key=lambda frame: frame.time)
        self._duration = frames[-1].time
        self._events = tuple(_Event(frame.time, *event) for frame in frames for event in frame.events.items())
        self._listeners = Listeners()
        self._next_event = 0
        self._loop, self._smooth_loop, self._restage_time = False, False, 0.25
        self._restaging = self._jumped = self._destroyed = False
        self._lay_tracks(target, frames)
        self._scheduler.replayable.add(self)

    def _lay_tracks(self, target: Any, frames: list[Keyframe]) -> None:
        slots = {
            name: accessor_on(target, name) for name in dict.fromkeys(name for each in frames for name in each.values)
        }
        tracks: dict[Hashable, tuple[Accessor, list[tuple[float, Any, Easing]]]] = {}
        for frame in frames:
            for name, value in frame.values.items():
                slot = slots[name]
                identity = (slot.key, slot.elements, slot.name if slot.elements else None)
                tracks.setdefault(identity, (slot, []))[1].append((frame.time, value, frame.easing))
        strands, waiting, returns = [], [], []
        for slot, keys in tracks.values():
            times, values, easings = zip(*keys, strict=True)
            strand = TrackInstance(slot.codec(values))
            refuse_stepping_springs(strand.form, easings[1:] or easings, slot.label)
            first = strand.set_keys(times, values, easings, slot.label)
            strands.append(strand)
            waiting += [strand] if len(keys) == 1 else []
            returns.append(_Return(first, easings[-1]))
        self._waiting, self._returns = tuple(waiting), tuple(returns)
        self._bind(current_world(), target, [slot for slot, _ in tracks.values()])
        self._carry(strands, waiting=waiting)
        self._rewind(0.0)

    @property
    def duration(self) -> float:
        """The time of the last keyframe."""
        return self._duration

    @property
    def time(self) -> float:
        """Where the playhead is, in seconds. Setting it is a `jump`."""
        return 0.0 if self._restaging else min(max(self._playback.head.time, 0.0), self._duration)

    @time.setter
    def time(self, time: float) -> None:
        self.jump(time)

    @property
    def playing(self) -> bool:
        """Whether it is alive, even at speed 0."""
        return self._moving and self._survives()

    @property
    def loop(self) -> bool:
        """Whether it starts again at its end. Turned off, the present pass finishes."""
        return self._loop

    @loop.setter
    def loop(self, loop: bool) -> None:
        self._loop = bool(loop)
        self._plan()

    @property
    def smooth_loop(self) -> bool:
        """Whether, between two passes of a loop, each property travels back on its last key's easing."""
        return self._smooth_loop

    @smooth_loop.setter
    def smooth_loop(self, smooth: bool) -> None:
        self._smooth_loop = bool(smooth)
        self._plan()

    @property
    def restage_time(self) -> float:
        """The seconds that a smooth loop takes to travel back; a spring may take longer. 0 cuts."""
        return self._restage_time

    @restage_time.setter
    def restage_time(self, seconds: float) -> None:
        self._restage_time = as_number(seconds, "restage_time", least=0, most=LATEST)
        self._plan()

    def bind(self, event: str, handler: Callable[..., object]) -> Connection:
        """Call `handler(target, *args)` when playback passes an event. Returns a handle with `.disconnect()`."""
        names = [each.name for each in self._events]
        if event not in names:
            raise UnknownNameError(f"this timeline has {no_such('event', event, names)}")
        return (Listeners() if self._destroyed else self._listeners).add(event, handler)

    def play(self) -> None:
        """Go on from the playhead, apply the pose at once, and cancel what else drives its properties."""
        if self._moving or self._destroyed or not self._intact:
            return
        if self._scheduler.world.is_current:
            world_for(self._target)
        self._scheduler.enter(self)
        self._scheduler.wake(self)
        self._apply()

    def stop(self) -> None:
        """Freeze where it is, and let go of its properties. `play` resumes."""
        self._scheduler.leave(self)

    def jump(self, time: float) -> None:
        """Move the playhead, firing nothing. The pose follows at once if it is playing, or else at the next `play`."""
        time = self._duration if time == math.inf else min(max(as_number(time, "time"), 0.0), self._duration)
        if not self._destroyed:
            self._rewind(time)
            self._jumped = True
            if self.playing:
                self._apply()

    def destroy(self) -> None:
        """Stop for good, and drop the listeners."""
        self._cancel()
        self._scheduler.history.remember([Attribute(self, "_listeners")])
        self._destroyed, self._listeners = True, Listeners()

    def _rewind(self, time: float) -> None:
        self._restaging = False
        after = bisect.bisect_right(self._events, time + TOLERANCE, key=lambda event: event.time)
        self._next_event = after if time > 0 else 0
        self._playback.place(time)
        for strand in self._playback.strands:
            strand.rewind(waiting=strand in self._waiting)

    def _apply(self) -> None:
        try:
            for slot in self._slots:
                slot.prepare()
            self._playback.pose()
            if self._jumped:
                self._jumped, now = False, self._playback.head.time
                for strand in self._playback.strands:
                    strand.restart_spring(now, parked=now >= self._duration > 0)
                self._playback.pose()
            self._plan()
            self._write()
        except Exception:
            self._cancel()
            raise

    @property
    def _restages(self) -> bool:
        return self._smooth_loop and self._restage_time > 0

    def _plan(self) -> None:
        if self._restaging:
            return
        head, strands = self._playback.head, self._playback.strands
        sprung = any(strand.cursors[0].sprung for strand in strands)
        # A plain loop needs no Python at its seam.
        plain = self._loop and head.speed > 0 and not (self._events or self._waiting or sprung or self._restages)
        self._playback.repeat(0.0, self._duration, WRAP if plain else CLAMP)
        head.cycle = 0.0
        if self._next_event < len(self._events):
            head.alarm = self._events[self._next_event].time
        elif head.wrap == WRAP or head.speed == 0:
            head.alarm = math.inf
        elif self._loop or head.time < self._duration - TOLERANCE:
            head.alarm = max(self._duration, head.time)
        else:
            head.alarm = max([self._duration, *(strand.settles_at for strand in strands)])

    def _reach(self) -> bool:
        head = self._playback.head
        if self._restaging:
            self._rewind(0.0)
        elif self._next_event < len(self._events):
            self._scheduler.call_later(self, partial(self._fire, self._events[self._next_event]))
            self._next_event += 1
        elif self._loop:
            if not self._cross_seam():
                return False
        elif all(strand.settles_at <= head.time + TOLERANCE for strand in self._playback.strands):
            self._playback.consult()
            self._write()
            if head.time == head.alarm:  # unless a setter has jumped it
                self._scheduler.leave(self)
            return False
        self._plan()
        return True

    def _cross_seam(self) -> bool:
        """Returns False if a pass takes no time, so that it makes one a tick."""
        head, length = self._playback.head, self._duration
        if self._restages:
            pairs = zip(self._playback.strands, self._returns, strict=True)
            ends = [strand.set_out(head.time, way.goal, self._restage_time, way.easing) for strand, way in pairs]
            self._restaging, head.time, head.alarm = True, 0.0, max([self._restage_time, *ends])
            length += head.alarm
        else:
            self._rewind(0.0)
        if length <= 2 * TOLERANCE:
            self._plan()
            return False
        heard = any(self._listeners.hears(event.name) for event in self._events)
        most = limits.events_per_tick // len(self._events) if heard else 0
        if head.spare > (most + 1) * length:
            head.spare = head.spare % length + max(most - 2, 0) * length
            if heard:
                warn_once("A timeline passed more than gambol.limits.events_per_tick events; some were dropped.")
        return True

    def _fire(self, event: _Event) -> None:
        listeners = self._listeners
        for handler in listeners.of(event.name):
            if listeners is self._listeners:
                self._scheduler.world.call(handler, self._target, *event.args)

    def _vanish(self) -> None:
        super()._vanish()
        self._rewind(0.0)

    def _digest(self) -> bytes:
        return super()._digest() + repr((self._next_event, self._loop, self._smooth_loop, self._restage_time)).encode()

    def __repr__(self) -> str:
        return f"Timeline(time={self.time:g}, duration={self._duration:g}, playing={self.playing})"


def animate(
    target: Any,
    keyframes: Iterable[Keyframe],
    *,
    loop: bool = False,
    smooth_loop: bool = False,
    restage_time: float = 0.25,
    speed: float = 1.0,
    unscaled: bool = False,
    owner: int | None = None,
) -> Timeline:
    """Stage keyframes on an entity, a component, an object or a mapping. Nothing is written until `.play()`."""
    timeline = Timeline(target, keyframes, unscaled=unscaled, owner=owner)
    timeline._loop, timeline._smooth_loop = bool(loop), bool(smooth_loop)
    timeline.restage_time, timeline.speed = restage_time, speed
    return timeline
