"""A curve on a playhead: where it is, which way it runs, and where it must halt."""

import bisect
import math
from typing import Any

from ..assets.curve import Curve
from ..engine.math.crossing import TOLERANCE
from ..engine.tracks.codecs import ValueCodec
from ..engine.tracks.playback import TrackInstance, TrackPlayback, write_state
from ..engine.tracks.playhead import CLAMP, MIRROR, WRAP, WRAPS
from ..engine.tracks.sampler import PLAIN, WHOLE


class CurvePlayback:
    """It has a strand for each value of the curve, and another for each further form that a target wants it in."""

    def __init__(self, curve: Curve) -> None:
        self.tracks, self._wrap = curve._by_name(), WRAPS.index(curve.wrap)
        self._marks = sorted({keyframe.time for keyframe in curve.keyframes}) or [0.0]
        self.playback = TrackPlayback()
        self.head = self.playback.head
        self.own: dict[str, TrackInstance] = {}
        self._strands: dict[tuple[str, str], TrackInstance] = {}
        self._share = (1.0, math.inf)
        self._loop = False
        self._halt: int | None = None  # the count of the keyframe that a step is bound for
        for name, track in self.tracks.items():
            self.own[name] = self._build(name, track.codec)
        self.playback.carry(self._strands.values())
        self.steer(loop=False, backwards=False)

    def strand(self, name: str, form: ValueCodec) -> TrackInstance:
        if (name, form.wanted) not in self._strands:
            for cursor in self._build(name, form).cursors:
                cursor.active = self.own[name].cursors[0].active
            self.playback.carry(self._strands.values())
            self.weigh(*self._share)
        return self._strands[name, form.wanted]

    def _build(self, name: str, form: ValueCodec) -> TrackInstance:
        track = self.tracks[name]
        rounds = track.is_integer and form.width == 1 and form.blend == PLAIN
        strand = TrackInstance(form._replace(blend=WHOLE) if rounds else form)
        leaving = [entry.easing for entry in track.entries]
        strand.set_keys(track.times, track.values, [leaving[-1], *leaving[:-1]], f'"{name}" on this target')
        strand.rewind(waiting=True)
        self._strands[name, form.wanted] = strand
        return strand

    def weigh(self, weight: float, age: float) -> None:
        self._share = weight, age
        for strand in self.playback.strands:
            for cursor in strand.cursors:
                cursor.weight, cursor.age = weight, age

    @property
    def time(self) -> float:
        head = self.head
        time = min(max(head.time, head.start if head.cycle else 0.0), head.end)
        return time if self._loop else time + head.cycle * (head.end - head.start)

    def seek(self, time: float) -> None:
        head, steps = self.head, self._steps_left()
        if head.wrap == CLAMP or 0 <= time <= head.start:
            head.time, head.cycle = min(max(time, 0.0), head.end), 0.0
        else:
            self.playback.place(time)
        self._set_active(dict.fromkeys(self.own, False))
        self.halt_after(steps)

    def notice(self) -> None:
        """Start the properties that the playhead has reached, so that merely reading them later changes nothing."""
        self.playback.advance(math.nan)

    def steer(self, *, loop: bool, backwards: bool) -> None:
        head, steps = self.head, self._steps_left()
        if loop != self._loop:
            if head.wrap == MIRROR and head.cycle % 2:
                head.time = head.start + head.end - head.time
            self._loop, head.cycle = loop, 0.0
            self._set_active(self._active())
        self.playback.repeat(self._marks[0], self._marks[-1], WRAP if loop else self._wrap)
        head.seam = head.end - head.start if loop else 0.0
        head.direction = -1.0 if backwards else 1.0
        self.halt_after(steps)

    def halt_after(self, steps: int | None) -> None:
        """Set the alarm on the nth keyframe ahead, or for None at the end, if there is one."""
        head, forward = self.head, self.head.direction > 0
        legs = len(self._marks) - 1
        self._halt = None if steps is None else self._position() + (steps if forward else -steps)
        head.alarm_cycle = 0.0
        if self._halt is None and (self._loop or self._wrap != CLAMP):
            head.alarm = math.inf * head.direction
        elif head.wrap == CLAMP:
            index = (legs if forward else 0) if self._halt is None else min(max(self._halt, 0), legs)
            head.alarm = self._marks[index] if forward else min(self._marks[index], head.time)
        else:
            assert self._halt is not None
            # At a seam it halts on the keyframe that ends the pass, not on the one that begins the next.
            ends_pass = forward and (self._halt != 0 or head.cycle != 0)
            cycle, index = divmod(self._halt - ends_pass, legs)
            head.alarm_cycle, head.alarm = cycle, self._marks_of(cycle)[index + ends_pass]

    def _marks_of(self, cycle: float) -> list[float]:
        head, marks = self.head, self._marks
        return [head.start + head.end - mark for mark in marks[::-1]] if head.wrap == MIRROR and cycle % 2 else marks

    def _position(self) -> int:
        """The count of the last keyframe that playback has reached, over all passes."""
        head, marks = self.head, self._marks_of(self.head.cycle)
        if head.direction > 0:
            within = bisect.bisect_right(marks, head.time + TOLERANCE) - 1
        else:
            within = bisect.bisect_left(marks, head.time - TOLERANCE)
        return int(head.cycle) * (len(marks) - 1) + within

    def _steps_left(self) -> int | None:
        return None if self._halt is None else max(abs(self._halt - self._position()), 1)

    def _active(self) -> dict[str, bool]:
        return {name: strand.cursors[0].active for name, strand in self.own.items()}

    def _set_active(self, active: dict[str, bool]) -> None:
        for (name, _), strand in self._strands.items():
            strand.rewind(waiting=not active[name])

    def capture(self) -> tuple[Any, ...]:
        """Its values follow from this."""
        return self.playback.state()[-1], self._active(), self._loop, self._halt, self._share

    def restore(self, captured: tuple[Any, ...]) -> None:
        head, active, self._loop, self._halt, share = captured
        write_state(self.head, head)
        self._set_active(active)
        self.weigh(*share)
