"""A curve: keyframes of named values, which a CurvePlayer plays."""

import bisect
import copy
from collections.abc import Mapping
from numbers import Integral
from types import MappingProxyType
from typing import Any, NamedTuple, Self

from ..engine.errors import ArgumentError, UnknownNameError, no_such
from ..engine.tracks.codecs import INTEGER, ValueCodec, is_number, is_vector, natural_form
from ..engine.tracks.easing import Easing, Spring, checked_easing
from ..engine.tracks.track import LATEST, Track, checked_wrap


class CurveValue(NamedTuple):
    """One property's value at a keyframe."""

    value: Any
    easing: Easing  # of the leg that leaves it
    field: str = ""  # "IntValue" or "ResourceValue", which the value's type does not show


class CurveTrack(NamedTuple):
    """One property's keys."""

    times: list[float]
    entries: list[CurveValue]

    @property
    def values(self) -> list[Any]:
        return [entry.value for entry in self.entries]

    @property
    def is_integer(self) -> bool:
        return all(entry.field == "IntValue" for entry in self.entries)

    @property
    def form(self) -> ValueCodec:
        return INTEGER if self.is_integer else natural_form(self.values)


class CurveKeyframe:
    """A moment of a curve, made by `Curve.keyframe`."""

    __slots__ = ("_curve", "_entries", "_time", "title")

    def __init__(self, curve: "Curve", time: float, title: str) -> None:
        self._curve, self._time, self.title = curve, time, title
        self._entries: dict[str, CurveValue] = {}

    @property
    def time(self) -> float:
        """Seconds from the start."""
        return self._time

    @property
    def values(self) -> Mapping[str, Any]:
        """The values that it sets, by name."""
        return MappingProxyType({name: entry.value for name, entry in self._entries.items()})

    def value(self, name: str, value: Any, easing: Easing = "Linear", *, integer: bool = False) -> Self:
        """Set a property here, and return the keyframe.

        `easing` shapes the leg that leaves the value. With `integer`, as with JSON's `IntValue`, results are rounded.
        """
        if not isinstance(name, str) or not name.strip():
            raise ArgumentError(f"a curve's value needs a name, not {name!r}")
        if isinstance(easing, Spring):
            raise ArgumentError("a curve cannot have a Spring, which has no shape to retrace; use gambol.animate")
        if integer and not isinstance(value, Integral):
            raise ArgumentError(f'"{name}" is marked as an integer, but is {value!r}')
        kept = copy.copy(value) if is_vector(value) else value
        self._put(name, CurveValue(kept, checked_easing(easing), "IntValue" if integer else ""))
        return self

    def keyframe(self, time: float, title: str = "") -> "CurveKeyframe":
        """Add another keyframe to the same curve, so that a whole curve can be one expression."""
        return self._curve.keyframe(time, title)

    def _put(self, name: str, entry: CurveValue) -> None:
        examples = self._curve._examples
        alike = [examples.get(name, entry.value), entry.value]
        natural_form(alike).encode(entry.value, f'"{name}"')
        natural_form(alike[::-1]).encode(alike[0], f'"{name}"')
        if examples.get(name) is None or not isinstance(entry.value, str | None):
            examples[name] = entry.value
        self._entries[name] = entry
        self._curve._tracks = None

    def __repr__(self) -> str:
        return f"CurveKeyframe({self._time:g}, {self.title!r}, {dict(self.values)})"


class Curve:
    """Titled keyframes, each with named values. `wrap` says how a player that does not loop goes on after the end."""

    def __init__(self, title: str = "", wrap: str = "clamp") -> None:
        self.title = _checked_title(title)
        self._keyframes: list[CurveKeyframe] = []
        self._examples: dict[str, Any] = {}  # a value of each name, which the next must be like
        self._tracks: dict[str, CurveTrack] | None = None  # a new object after every change
        self.wrap = wrap

    @property
    def wrap(self) -> str:
        """`clamp`, `wrap`, `mirror` or `append`."""
        return self._wrap

    @wrap.setter
    def wrap(self, wrap: str) -> None:
        self._wrap, self._tracks = checked_wrap(wrap), None

    @property
    def keyframes(self) -> tuple[CurveKeyframe, ...]:
        """Sorted by time."""
        return tuple(self._keyframes)

    @property
    def duration(self) -> float:
        """The time of the last keyframe."""
        return self._keyframes[-1].time if self._keyframes else 0.0

    @property
    def names(self) -> tuple[str, ...]:
        """The properties that it animates."""
        return tuple(self._by_name())

    def keyframe(self, time: float, title: str = "") -> CurveKeyframe:
        """Add a keyframe, in any order. A second one at the same time makes a cut."""
        if not (is_number(time) and 0 <= time <= LATEST):
            raise ArgumentError(f"a keyframe's time must be a finite number of seconds, 0 or more, not {time!r}")
        keyframe = CurveKeyframe(self, float(time) + 0.0, _checked_title(title))
        bisect.insort(self._keyframes, keyframe, key=lambda each: each.time)
        self._tracks = None
        return keyframe

    def track(self, name: str) -> Track:
        """One property from the first keyframe to the last, to sample without a player."""
        keys = self._by_name().get(name)
        if keys is None:
            raise UnknownNameError(no_such("value", name, self.names))
        times, entries = [self._keyframes[0].time, *keys.times, self.duration], keys.entries
        easings = ["Step", *(entry.easing for entry in entries)]
        return Track(times, [entries[0].value, *keys.values, entries[-1].value], easing=easings, wrap=self._wrap)

    @staticmethod
    def from_json(text: str | bytes | Mapping[str, Any]) -> "Curve":
        """Read JSON text, or a dict of the same shape. An `AssetError` lists every mistake with its place."""
        from .curve_json import read_curve

        return read_curve(text, "<curve>")

    def to_json(self) -> str:
        """The text that `from_json` reads."""
        from .curve_json import write_curve

        return write_curve(self)

    def _by_name(self) -> dict[str, CurveTrack]:
        if self._tracks is None:
            self._tracks = {}
            for keyframe in self._keyframes:
                for name, entry in keyframe._entries.items():
                    track = self._tracks.setdefault(name, CurveTrack([], []))
                    track.times.append(keyframe.time)
                    track.entries.append(entry)
        return self._tracks

    def __repr__(self) -> str:
        return f"Curve({self.title!r}, keyframes={len(self._keyframes)}, duration={self.duration:g})"


def _checked_title(title: object) -> str:
    if not isinstance(title, str):
        raise ArgumentError(f"a title is text, not {title!r}")
    return title
