"""A curve on a playhead: where it is, which way it runs, and where it must halt."""

import bisect
import ctypes
import math
from typing import Any
from weakref import WeakKeyDictionary

from ..assets.curve import Curve
from ..engine.math.crossing import TOLERANCE
from ..engine.tracks.codecs import ValueCodec
from ..engine.tracks.easing import Easing
from ..engine.tracks.playback import TrackInstance, TrackPlayback
from ..engine.tracks.playhead import CLAMP, MIRROR, WRAP, WRAPS, seek
from ..engine.tracks.sampler import LERP, ROUNDED
from .rewindable import Captured, Constant, Rewindable

_keys: WeakKeyDictionary[Curve, tuple[object, Constant]] = WeakKeyDictionary()


def _keys_of(curve: Curve) -> Constant:
    """What a checksum takes of a curve. Its players share it until the curve is edited."""
    tracks = curve._by_name()
    if curve not in _keys or _keys[curve][0] is not tracks:
        values = [(name, tuple(keys.times), tuple(keys.entries)) for name, keys in tracks.items()]
        _keys[curve] = tracks, Constant((*values, *(keyframe.time for keyframe in curve.keyframes)))
    return _keys[curve][1]


class CurvePlayback(TrackPlayback, Rewindable):
    """It has a track for each value of the curve, and another for each further codec that a target needs it in.

    The values follow from the clock and from which tracks are active, so a snapshot holds no more of the samplers.
    """

    def __init__(self, curve: Curve) -> None:
        super().__init__()
        self.curve_tracks = curve._by_name()
        self._wrap = WRAPS.index(curve.wrap)
        self._key_times = sorted({keyframe.time for keyframe in curve.keyframes}) or [0.0]
        self._keys = _keys_of(curve)
        self._by_codec: dict[tuple[str, str], TrackInstance] = {}  # a cache, by name and by what the codec wants
        self._weight = (1.0, math.inf)  # as given to `set_weight`
        self._loop = False
        self._stop_key: int | None = None  # the keyframe that a step halts on, counted over all cycles
        self.by_name = {name: self._add_track(name, keys.codec) for name, keys in self.curve_tracks.items()}
        self.set_tracks(self._by_codec.values())
        self.set_mode(loop=False, backwards=False)

    def track_for(self, name: str, codec: ValueCodec) -> TrackInstance:
        if (name, codec.wanted) not in self._by_codec:
            self._add_track(name, codec).reset(active=self.by_name[name].states[0].active)
            self.set_tracks(self._by_codec.values())
            self.set_weight(*self._weight)
        return self._by_codec[name, codec.wanted]

    def _add_track(self, name: str, codec: ValueCodec) -> TrackInstance:
        keys = self.curve_tracks[name]
        rounds = keys.is_integer and codec.width == 1 and codec.blend == LERP
        track = TrackInstance(codec._replace(blend=ROUNDED) if rounds else codec)
        # A curve's easing leaves its key, and a track's leads to it.
        easings: list[Easing] = [entry.easing for entry in keys.entries]
        track.set_keys(keys.times, keys.values, [easings[-1], *easings[:-1]], f'"{name}" on this target')
        track.reset(active=False)
        self._by_codec[name, codec.wanted] = track
        return track

    def set_weight(self, weight: float, halted_for: float) -> None:
        """Set how its values count in a mix."""
        self._weight = weight, halted_for
        for track in self.tracks:
            for sampler in track.samplers:
                sampler.weight = weight
                sampler.halted_for = halted_for

    @property
    def time(self) -> float:
        clock = self.clock
        time = min(max(clock.time, clock.start if clock.cycle else 0.0), clock.end)
        return time if self._loop else time + clock.cycle * (clock.end - clock.start)

    def seek(self, time: float) -> None:
        clock = self.clock
        steps = self._steps_left()
        if clock.wrap == CLAMP or 0 <= time <= clock.start:
            clock.time = min(max(time, 0.0), clock.end)
            clock.cycle = 0.0
        else:
            seek(clock, time)
        for track in self.tracks:
            track.reset(active=False)
        self.stop_after(steps)

    def set_mode(self, *, loop: bool, backwards: bool) -> None:
        clock = self.clock
        steps = self._steps_left()
        if loop != self._loop:
            if clock.wrap == MIRROR and clock.cycle % 2:
                clock.time = clock.start + clock.end - clock.time
            self._loop = loop
            clock.cycle = 0.0
            self._reset_tracks()
        self.set_range(self._key_times[0], self._key_times[-1], WRAP if loop else self._wrap)
        clock.loop_length = clock.end - clock.start if loop else 0.0
        clock.direction = -1.0 if backwards else 1.0
        self.stop_after(steps)

    def stop_after(self, steps: int | None) -> None:
        """Put the clock's stop on the nth keyframe ahead, or for None at the end, if there is one."""
        clock = self.clock
        forward = clock.direction > 0
        last = len(self._key_times) - 1
        key = self._stop_key = None if steps is None else self._reached_key() + (steps if forward else -steps)
        clock.stop_cycle = 0.0
        if key is None and (self._loop or self._wrap != CLAMP):
            clock.stop_time = math.inf * clock.direction
        elif key is None or clock.wrap == CLAMP:
            time = self._key_times[(last if forward else 0) if key is None else min(max(key, 0), last)]
            clock.stop_time = time if forward else min(time, clock.time)
        else:
            # Between two cycles it halts on the keyframe that ends the one, not on that which begins the next.
            ends_cycle = forward and (key != 0 or clock.cycle != 0)
            clock.stop_cycle, index = divmod(key - ends_cycle, last)
            clock.stop_time = self._key_times_in(clock.stop_cycle)[index + ends_cycle]

    def _key_times_in(self, cycle: float) -> list[float]:
        clock = self.clock
        if clock.wrap == MIRROR and cycle % 2:
            return [clock.start + clock.end - time for time in self._key_times[::-1]]
        return self._key_times

    def _reached_key(self) -> int:
        """The last keyframe that playback has reached, counted over all cycles."""
        clock = self.clock
        times = self._key_times_in(clock.cycle)
        if clock.direction > 0:
            index = bisect.bisect_right(times, clock.time + TOLERANCE) - 1
        else:
            index = bisect.bisect_left(times, clock.time - TOLERANCE)
        return int(clock.cycle) * (len(times) - 1) + index

    def _steps_left(self) -> int | None:
        return None if self._stop_key is None else max(abs(self._stop_key - self._reached_key()), 1)

    def _reset_tracks(self) -> None:
        for (name, _), track in self._by_codec.items():
            track.reset(active=self.by_name[name].states[0].active)

    def _rows(self) -> list[Any]:
        states = [track.states[0] for track in self.by_name.values()]
        return [self.clock, *(ctypes.c_bool.from_buffer(state, state.offsets["active"]) for state in states)]

    def _restore(self, captured: Captured) -> None:
        super()._restore(captured)
        self._reset_tracks()
        self.set_weight(*self._weight)
