"""The checked Python side of the track kernels: a property's samplers, and the playhead that evaluates them."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from ..math.crossing import TOLERANCE
from ..native.structs import Span, dtype_of
from . import shapes
from .codecs import Numbers, ValueCodec
from .easing import CODES, Easing, Spring, call_easing
from .playhead import CLAMP, play_one, playheads, seek
from .sampler import STEPPED, ZERO, Key, samplers, start_segment
from .spline import even_path

_EMPTY: Span[float] = Span(np.zeros(0))


def split_vec4s(numbers: Numbers) -> list[Any]:
    """The numbers in groups of four, the last padded with zeros."""
    if 0 < len(numbers) <= 4:
        return [(*numbers, 0.0, 0.0, 0.0)[:4]]
    padded = (*numbers, *ZERO)
    return [padded[first : first + 4] for first in range(0, len(numbers), 4)]


def join_values(states: Sequence[Any], width: int) -> list[float]:
    """The `value` of several samplers' or mixes' states, as one list."""
    return states[0].value[:width] if width <= 4 else [number for each in states for number in each.value[:]][:width]


class TrackInstance:
    """One animated property: a sampler for every four of its numbers."""

    __slots__ = ("callables", "codec", "samplers", "states")

    def __init__(self, codec: ValueCodec) -> None:
        self.codec = codec
        self.callables: list[Callable[[float], float]] = []  # the easings that are Python functions
        self.samplers: list[Any] = []
        self.states: list[Any] = []
        for _ in range(0, codec.width, 4):
            sampler = samplers.take()
            sampler.blend = codec.blend
            self.samplers.append(sampler)
            self.states.append(sampler.state)

    def _encode_easing(self, easing: Easing) -> tuple[int, float, float]:
        """An easing's code, damping and period."""
        if self.codec.blend == STEPPED:
            return shapes.STEP, 0.0, 0.0
        if isinstance(easing, str):
            return CODES[easing], 0.0, 0.0
        if isinstance(easing, Spring):
            return shapes.SPRING, easing.damping, easing.period or 0.0
        if easing not in self.callables:
            self.callables.append(easing)
        return ~self.callables.index(easing), 0.0, 0.0

    def set_keys(self, times: Sequence[float], values: Iterable[Any], easings: Iterable[Easing], what: str) -> Numbers:
        """Set one or more sorted keys, each with the easing that leads to it. Returns the first key's numbers."""
        encoded = [self.codec.encode(value, what) for value in values]
        vec4s = [*map(split_vec4s, encoded)]
        codes = [*map(self._encode_easing, easings)]
        for lane, sampler in enumerate(self.samplers):
            keys = [(time, value[lane], *code) for time, value, code in zip(times, vec4s, codes, strict=True)]
            sampler.keys = Span(np.array(keys, dtype_of(Key)))
            sampler.has_springs = any(code[0] == shapes.SPRING for code in codes)
        self.reset(active=True)
        return encoded[0]

    def reset(self, *, active: bool) -> None:
        """Forget the loaded segment. An inactive track has no value until playback reaches one of its keys."""
        for state in self.states:
            state.valid_from = math.inf
            state.active = active

    def set_value(self, numbers: Numbers) -> None:
        """Stand at a value, with no velocity."""
        for lane, value in enumerate(split_vec4s(numbers)):
            state = self.states[lane]
            state.value[:] = value
            state.easing = shapes.STEP

    def start_segment(self, now: float, goal: Numbers, length: float, easing: Easing) -> float:
        """Head from the value at `now` to a goal. The segment starts at time 0; returns when it ends."""
        code = self._encode_easing(easing)
        end = 0.0
        for lane, (x, y, z, w) in enumerate(split_vec4s(goal)):
            end = max(end, start_segment(self.samplers[lane], now, x, y, z, w, length, *code))
        return end

    def start_path(self, points: Sequence[Numbers], length: float, easing: Easing) -> float:
        """Follow a smooth curve from the first point to the last, starting at time 0. Returns when it ends."""
        fractions, path = even_path(points)
        for lane, sampler in enumerate(self.samplers):
            keys = np.zeros(len(fractions), dtype_of(Key))
            numbers = path[:, 4 * lane : 4 * lane + 4]
            keys["time"] = fractions
            keys["value"][:, : numbers.shape[1]] = numbers
            sampler.keys = Span(keys)
            sampler.follows_path = True
        self.set_value([0.0] * self.codec.width)
        end = self.start_segment(0.0, [1.0] * self.codec.width, length, easing)
        for state, value in zip(self.states, split_vec4s(points[0]), strict=True):
            state.value[:] = value
        return end

    @property
    def path_start(self) -> list[float]:
        """The first point of its path, if it follows one."""
        firsts = [sampler.keys.array["value"][0].tolist() for sampler in self.samplers if sampler.follows_path]
        return [number for first in firsts for number in first][: self.codec.width]

    def move_spring(self, numbers: Numbers) -> None:
        """Put a spring that has just started somewhere else, with the same velocity. Then start it again."""
        for state, value in zip(self.states, split_vec4s(numbers), strict=True):
            state.origin[:] = value
            state.value[:] = value
            state.end = math.inf

    def restart_spring(self, now: float, *, settled: bool) -> None:
        """Restart a moving spring from rest where it stands, or if `settled` put it on its goal."""
        for state in self.states:
            if state.easing == shapes.SPRING and now < state.end:
                state.origin = state.value
                state.velocity = ZERO
                state.start = now
                state.end = now if settled else now + shapes.settling_time(state.damping, state.omega)

    @property
    def settles_at(self) -> float:
        """When the loaded segment will be at rest if it is a spring, and else 0."""
        return max(state.end if state.easing == shapes.SPRING else 0.0 for state in self.states)

    @property
    def numbers(self) -> list[float]:
        return join_values(self.states, self.codec.width)

    @property
    def value(self) -> Any:
        return self.codec.decode(self.numbers)


class TrackPlayback:
    """A playhead and the tracks that it evaluates."""

    __slots__ = ("clock", "playhead", "tracks")

    def __init__(self) -> None:
        self.playhead = playheads.take()
        self.clock = self.playhead.clock
        self.tracks: tuple[TrackInstance, ...] = ()

    def set_tracks(self, tracks: Iterable[TrackInstance]) -> None:
        self.tracks = tuple(tracks)
        following = None
        for track in reversed(self.tracks):
            for sampler in reversed(track.samplers):
                if following is not None or sampler._next:
                    sampler.next = following
                following = sampler
        self.playhead.samplers = following

    def set_range(self, start: float, end: float, wrap: int) -> None:
        """Set the times of one cycle, and what happens outside them. An empty cycle cannot repeat."""
        clock = self.clock
        clock.start = start
        clock.end = end
        clock.wrap = wrap if end - start > 2 * TOLERANCE else CLAMP

    def advance(self, step: float = math.nan) -> None:
        """Move on by some of the tracks' own seconds, by default not at all, and run the evaluator."""
        play_one(self.playhead, step, _EMPTY, _EMPTY)

    def call_easings(self) -> None:
        """Finish the values for which the evaluator is waiting on an easing that is a Python function."""
        called = False
        for track in self.tracks:
            for state in track.states if track.callables else ():
                if state.easing < 0 and state.callable_t >= 0 and math.isnan(state.callable_result):
                    state.callable_result = call_easing(track.callables[~state.easing], state.callable_t)
                    called = True
        if called:
            self.advance()

    def evaluate(self) -> None:
        """Work out every value where the playhead stands, and write the sinks."""
        self.advance()
        self.call_easings()

    def sample(self, times: np.ndarray) -> np.ndarray:
        """The (times, width) numbers of its only track."""
        (track,) = self.tracks
        out = np.empty((len(times), 4 * len(track.samplers)))
        numbers = out[:, : track.codec.width]
        if track.callables:
            for index, time in enumerate(times.tolist()):
                seek(self.clock, time)
                self.evaluate()
                numbers[index] = track.numbers
        else:
            play_one(self.playhead, math.nan, Span(np.ascontiguousarray(times, np.float64)), Span(out))
        return numbers
