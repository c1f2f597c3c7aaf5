"""Timelines: keyframes played on one target, with a track for each property."""

import bisect
import math
from collections.abc import Callable, Hashable, Iterable
from functools import partial
from typing import Any, Concatenate, NamedTuple

from ..engine.errors import ArgumentError, UnknownNameError, no_such, warn_once
from ..engine.limits import limits
from ..engine.math.crossing import TOLERANCE
from ..engine.tracks.codecs import stepping_integers
from ..engine.tracks.easing import Easing
from ..engine.tracks.playback import TrackInstance
from ..engine.tracks.playhead import CLAMP, WRAP, seek
from ..engine.tracks.track import LATEST, refuse_stepped_springs
from .animation import RUNNING, STOPPED, Animation, setting
from .animator_base import ClipSource
from .arguments import as_number
from .binding.accessors import Accessor, Attribute
from .binding.binding import accessor_on
from .clock import Clock
from .cutscene import CutsceneTime, checked_cue
from .guarded import locked
from .keyframe import Keyframe
from .listeners import Connection, Listeners
from .rewindable import Constant
from .world.entities import EntityRef
from .world.state import current_world
from .world.tweens import TweenScheduler, scheduler_for


class _Event(NamedTuple):
    time: float
    name: str
    args: tuple[Any, ...]


class Timeline(Animation):
    """Keyframes staged on a target, made by `animate`. The runtime owns it while it plays."""

    def __init__(
        self, target: Any, keyframes: Iterable[Keyframe], *, unscaled: bool, owner: int | None, clock: Clock | None
    ) -> None:
        super().__init__(unscaled=unscaled, owner=owner, clock=clock)
        frames: list[Any] = [*keyframes] if isinstance(keyframes, Iterable) else [keyframes]
        if not frames or not all(isinstance(frame, Keyframe) for frame in frames):
            raise ArgumentError(f"animate takes a list of one or more gambol.Keyframe, not {keyframes!r}")
        frames.sort(key=lambda frame: frame.time)
        self._duration = frames[-1].time
        self._events = tuple(_Event(frame.time, *event) for frame in frames for event in frame.events.items())
        self._listeners = Listeners()
        self._next_event = 0
        self._loop = self._smooth_loop = False
        self._restage_time = 0.25
        self._restaging = False  # it is between two cycles of a smooth loop, on its way back
        self._jumped = False  # since it last applied its values
        self._destroyed = False
        self._is_undone = False  # by a restore to before it was made
        self._frames = tuple(frames)
        self._cutscenes: tuple[CutsceneTime, ...] = ()
        self._build_tracks(target)
        self._seek(0.0)
        self._scheduler.timelines[self] = None

    def _build_tracks(self, target: Any) -> None:
        frames = self._frames
        names = dict.fromkeys(name for frame in frames for name in frame.values)
        accessors = {name: accessor_on(target, name) for name in names}
        # Two names may spell one property, which gets one track.
        properties: dict[Hashable, tuple[Accessor, list[tuple[float, Any, Easing]]]] = {}
        paths = {}
        for frame in frames:
            for name, value in frame.values.items():
                accessor = accessors[name]
                identity = (accessor.key, accessor.elements, accessor.name if accessor.elements else None)
                properties.setdefault(identity, (accessor, []))[1].append((frame.time, value, frame.easing))
                paths.setdefault(identity, name)
        self._paths = tuple(paths.values())
        track_keys = tuple(tuple(keys) for _, keys in properties.values())
        self._keys = Constant((track_keys, tuple((event.time, event.name) for event in self._events)))
        for cutscene in self._cutscenes:
            properties[cutscene.key] = cutscene, [(time, float(time), "Linear") for time in (0.0, self._duration)]
        ways_back = {}  # for a smooth loop: the numbers of each track's first key, and the easing of its last
        for accessor, keys in properties.values():
            times, values, easings = zip(*keys, strict=True)
            codec = accessor.codec(values)
            track = TrackInstance(stepping_integers(codec, values) if "Step" in easings or len(keys) == 1 else codec)
            refuse_stepped_springs(track.codec, easings[1:] or easings, accessor.label)
            ways_back[track] = track.set_keys(times, values, easings, accessor.label), easings[-1]
        self._ways_back = tuple(ways_back.items())
        # A property with a single key is left alone until playback reaches it.
        self._single_keyed = tuple(track for track in ways_back if len(track.samplers[0].keys) == 1)
        self._bind(current_world().service(TweenScheduler), target, [accessor for accessor, _ in properties.values()])
        self._set_tracks([*ways_back], inactive=self._single_keyed)

    @property
    def duration(self) -> float:
        """The time of the last keyframe, or the end of the last clip."""
        return self._duration

    @property
    def time(self) -> float:
        """Where the playhead is, in seconds. Setting it is a `jump`."""
        return 0.0 if self._restaging else min(max(self._clock.time, 0.0), self._duration)

    @time.setter
    def time(self, time: float) -> None:
        self.jump(time)

    @property
    def playing(self) -> bool:
        """Whether it is alive, even while it is paused or at speed 0."""
        return self._phase == RUNNING and self._validate()

    loop = setting("_loop", bool, "Whether it starts again at its end. Turned off, the present cycle finishes.")
    smooth_loop = setting(
        "_smooth_loop", bool, "Whether, between two cycles of a loop, each property returns on its last key's easing."
    )
    restage_time = setting(
        "_restage_time",
        partial(as_number, what="restage_time", least=0, most=LATEST),
        "The seconds that a smooth loop takes to return; a spring may take longer. 0 cuts.",
    )

    def bind(self, event: str, handler: Callable[Concatenate[Any, ...], object]) -> Connection:
        """Call `handler(target, *args)` when playback passes an event. Returns a handle with `.disconnect()`."""
        names = [each.name for each in self._events]
        if event not in names:
            raise UnknownNameError(f"this timeline has {no_such('event', event, names)}")
        return (Listeners() if self._destroyed else self._listeners).add(event, handler)

    def add_clip(
        self,
        entity: int,
        clip: ClipSource,
        start: float,
        *,
        duration: float | None = None,
        fade: float = 0.2,
        speed: float = 1,
    ) -> None:
        """Play a clip on a character from `start`, over what its animator is doing. Clips that overlap crossfade.

        By default it plays once; with a longer `duration` it loops. `fade` is the seconds to fade in, and out.
        """
        cue = checked_cue(entity, clip, start, duration, fade, speed)
        for path in self._paths:  # its tracks are built anew, so refuse a lost property before anything changes
            accessor_on(self._target, path)
        added = CutsceneTime(EntityRef(entity), (cue,))
        others = []
        for cutscene in self._cutscenes:
            if cutscene.animator is added.animator:
                added.cues = (*cutscene.cues, cue)
            else:
                others.append(cutscene)
        was_playing = self.playing
        time = self.time
        self.stop()
        self._before_change()
        self._cutscenes = (*others, added)
        self._duration = max(self._duration, cue.start + cue.duration)
        self._build_tracks(self._target)
        self._seek(time)
        if was_playing:
            self._start()

    def play(self) -> None:
        """Go on from the playhead, write the values at once, and cancel what else drives its properties."""
        if self._paused:
            self.resume()
        self._start()

    def _start(self) -> None:
        if self._phase == RUNNING or self._destroyed or not self._is_intact:
            return
        if self._scheduler.world.is_current:
            scheduler_for(self._target)
        self._scheduler.add(self)
        self._apply()

    def stop(self) -> None:
        """Freeze where it is, and let go of its properties. `play` resumes."""
        if self._phase == RUNNING:
            self._phase = STOPPED
        self._scheduler.remove(self)

    def jump(self, time: float) -> None:
        """Move the playhead, firing nothing. The values follow at once if it is playing, or else at the next `play`."""
        time = self._duration if time == math.inf else min(max(as_number(time, "time"), 0.0), self._duration)
        if not self._destroyed:
            self._seek(time)
            self._jumped = True
            if self.playing:
                self._apply()

    def destroy(self) -> None:
        """Stop for good, and drop the listeners."""
        self._cancel()
        self._scheduler.history.save([Attribute(self, "_listeners")])
        self._destroyed = True
        self._listeners = Listeners()

    def _seek(self, time: float) -> None:
        self._restaging = False
        after = bisect.bisect_right(self._events, time + TOLERANCE, key=lambda event: event.time)
        self._next_event = after if time > 0 else 0
        seek(self._clock, time)
        for track in self._tracks:
            track.reset(active=track not in self._single_keyed)

    def _apply(self) -> None:
        """Write the values for the present time, without waiting for a tick."""
        try:
            for accessor in self._accessors:
                accessor.prepare()
            self._playback.evaluate()
            if self._jumped:
                self._jumped = False
                now = self._clock.time
                for track in self._tracks:
                    track.restart_spring(now, settled=now >= self._duration > 0)
                self._playback.evaluate()
            self._update_clock()
            self._write()
        except Exception:
            self._cancel()
            raise

    @property
    def _restages(self) -> bool:
        return self._smooth_loop and self._restage_time > 0

    def _update_clock(self) -> None:
        """Put the stop on the next event, or else on the end, which waits for springs to settle."""
        if self._restaging:
            return
        clock = self._clock
        tracks = self._tracks
        has_springs = any(track.samplers[0].has_springs for track in tracks)
        # A plain loop needs no Python between its cycles, and so no stop.
        wraps_in_kernel = (
            self._loop and clock.speed > 0 and not (self._events or self._single_keyed or has_springs or self._restages)
        )
        self._playback.set_range(0.0, self._duration, WRAP if wraps_in_kernel else CLAMP)
        clock.cycle = 0.0
        if self._next_event < len(self._events):
            clock.stop_time = self._events[self._next_event].time
        elif clock.wrap == WRAP or clock.speed == 0:
            clock.stop_time = math.inf
        elif self._loop or clock.time < self._duration - TOLERANCE:
            clock.stop_time = max(self._duration, clock.time)
        else:
            clock.stop_time = max([self._duration, *(track.settles_at for track in tracks)])

    def _on_stop(self) -> bool:
        clock = self._clock
        if self._restaging:
            self._seek(0.0)
        elif self._next_event < len(self._events):
            self._scheduler.stops.call_later(self, partial(self._fire, self._events[self._next_event]))
            self._next_event += 1
        elif self._loop:
            if not self._start_next_cycle():
                return False
        elif all(track.settles_at <= clock.time + TOLERANCE for track in self._tracks):
            self._call_easings_and_write()
            if self._moving and clock.time == clock.stop_time:  # unless a setter has jumped it
                self._finish()
            return False
        self._update_clock()
        return True

    def _start_next_cycle(self) -> bool:
        """Loop, or start on the way back. Returns False if a cycle takes no time, so that it plays one a tick."""
        clock = self._clock
        length = self._duration
        if self._restages:
            seconds = self._restage_time
            ends = [track.start_segment(clock.time, goal, seconds, easing) for track, (goal, easing) in self._ways_back]
            self._restaging = True
            clock.time = 0.0
            clock.stop_time = max([seconds, *ends])
            length += clock.stop_time
        else:
            self._seek(0.0)
        if length <= 2 * TOLERANCE:
            self._update_clock()
            return False
        has_listeners = any(self._listeners.has(event.name) for event in self._events)
        most = limits.events_per_tick // len(self._events) if has_listeners else 0
        if clock.leftover > (most + 1) * length:  # skip whole cycles, which would only repeat events
            clock.leftover = clock.leftover % length + max(most - 2, 0) * length
            if has_listeners:
                warn_once("A timeline passed more than gambol.limits.events_per_tick events; some were dropped.")
        return True

    def _fire(self, event: _Event) -> None:
        listeners = self._listeners
        for handler in listeners.of(event.name):
            if listeners is self._listeners:
                self._scheduler.world.call(handler, self._target, *event.args)

    def _cancel(self) -> None:
        super()._cancel()
        for cutscene in self._cutscenes:
            cutscene.release()

    def _on_undone(self) -> None:
        super()._cancel()  # the restore has put the characters back already
        self._is_undone = True
        self._seek(0.0)

    def __repr__(self) -> str:
        return f"Timeline(time={self.time:g}, duration={self._duration:g}, playing={self.playing})"


@locked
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
    clock: Clock | None = None,
) -> Timeline:
    """Stage keyframes on an entity, a component, an object or a mapping. Nothing is written until `.play()`."""
    timeline = Timeline(target, keyframes, unscaled=unscaled, owner=owner, clock=clock)
    timeline.loop = loop
    timeline.smooth_loop = smooth_loop
    timeline.restage_time = restage_time
    timeline.speed = speed
    return timeline
