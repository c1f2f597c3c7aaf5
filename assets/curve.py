"""A curve: keyframes of named values, which a CurvePlayer plays."""

import bisect
import copy
import json
from collections.abc import Mapping
from functools import partial
from numbers import Integral
from types import MappingProxyType
from typing import Any, NamedTuple, Self

from ..engine.construction import constructed_once
from ..engine.errors import ArgumentError, AssetError, UnknownNameError, no_such
from ..engine.limits import limits
from ..engine.tracks.codecs import INTEGER, ValueCodec, is_number, is_vector_or_struct, natural_codec, stepping_integers
from ..engine.tracks.easing import Easing, Spring, checked_easing
from ..engine.tracks.host_types import copy_of
from ..engine.tracks.playhead import WRAPS
from ..engine.tracks.track import LATEST, Track, WrapName, checked_wrap
from .curve_json import VALUE_READERS, CurveValue, read_value, write_value
from .files import decode_text
from .json_text import Fields, Mistakes, describe, parse_json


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
    def codec(self) -> ValueCodec:
        codec = INTEGER if self.is_integer else natural_codec(self.values)
        return stepping_integers(codec, self.values) if any(each.easing == "Step" for each in self.entries) else codec


class CurveKeyframe:
    """A moment of a curve, made by `Curve.keyframe`."""

    __slots__ = ("_curve", "_entries", "_time", "title")

    def __init__(self, curve: "Curve", time: float, title: str) -> None:
        self._curve = curve
        self._time = time
        self.title = title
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

        `easing` shapes the segment that leaves the value. With `integer`, as with JSON's `IntValue`, results are
        rounded.
        """
        if not isinstance(name, str) or not name.strip():
            raise ArgumentError(f"a curve's value needs a name, not {name!r}")
        if isinstance(easing, Spring):
            raise ArgumentError("a curve cannot have a Spring, which has no shape to retrace; use gambol.animate")
        if integer and not isinstance(value, Integral):
            raise ArgumentError(f'"{name}" is marked as an integer, but is {value!r}')
        kept = copy_of(value) if is_vector_or_struct(value) else value
        self._put(name, CurveValue(kept, checked_easing(easing), "IntValue" if integer else ""))
        return self

    def keyframe(self, time: float, title: str = "") -> "CurveKeyframe":
        """Add another keyframe to the same curve, so that a whole curve can be one expression."""
        return self._curve.keyframe(time, title)

    def _put(self, name: str, entry: CurveValue) -> None:
        examples = self._curve._examples
        alike = [examples.get(name, entry.value), entry.value]
        natural_codec(alike).encode(entry.value, f'"{name}"')
        natural_codec(alike[::-1]).encode(alike[0], f'"{name}"')
        if examples.get(name) is None or not isinstance(entry.value, str | None):
            examples[name] = entry.value
        self._entries[name] = entry
        self._curve._tracks = None

    def __copy__(self) -> "CurveKeyframe":
        """The same keyframe of a copy of its curve."""
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"CurveKeyframe({self._time:g}, {self.title!r}, {dict(self.values)})"


@constructed_once("_keyframes")
class Curve:
    """Titled keyframes, each with named values. `wrap` says how a player that does not loop goes on after the end."""

    def __init__(self, title: str = "", wrap: WrapName = "clamp") -> None:
        self.title = _checked_title(title)
        self._keyframes: list[CurveKeyframe] = []
        self._examples: dict[str, Any] = {}  # a value of each name, which the next must be like
        self._tracks: dict[str, CurveTrack] | None = None  # a new object after every change
        self.wrap = wrap

    @property
    def wrap(self) -> WrapName:
        """`clamp`, `wrap`, `mirror` or `append`."""
        return self._wrap

    @wrap.setter
    def wrap(self, wrap: WrapName) -> None:
        self._wrap: WrapName = checked_wrap(wrap)
        self._tracks = None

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
        times = [self._keyframes[0].time, *keys.times, self.duration]
        entries = keys.entries
        easings = ["Step", *(entry.easing for entry in entries)]
        return Track(times, [entries[0].value, *keys.values, entries[-1].value], easing=easings, wrap=self._wrap)

    @staticmethod
    def from_json(text: str | bytes | Mapping[str, Any]) -> "Curve":
        """Read JSON text, or a dict of the same shape. An `AssetError` lists every mistake with its place."""
        return read_curve(text, "<curve>")

    def to_json(self) -> str:
        """The text that `from_json` reads."""
        line = partial(json.dumps, ensure_ascii=False)
        frames = []
        for keyframe in self._keyframes:
            values = ",".join(f"\n      {line(write_value(*pair))}" for pair in keyframe._entries.items())
            frames.append(f'\n    {{"Title": {line(keyframe.title)}, "Time": {keyframe.time!r}, "Values": [{values}]}}')
        wrap = "" if self.wrap == "clamp" else f'\n  "Wrap": "{self.wrap}",'
        return f'{{\n  "Title": {line(self.title)},{wrap}\n  "Keyframes": [{",".join(frames)}\n  ]\n}}\n'

    def _by_name(self) -> dict[str, CurveTrack]:
        if self._tracks is None:
            self._tracks = {}
            for keyframe in self._keyframes:
                for name, entry in keyframe._entries.items():
                    track = self._tracks.setdefault(name, CurveTrack([], []))
                    track.times.append(keyframe.time)
                    track.entries.append(entry)
        return self._tracks

    def __copy__(self) -> "Curve":
        """Keyframes belong to one curve, so a copy has its own."""
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        return f"Curve({self.title!r}, keyframes={len(self._keyframes)}, duration={self.duration:g})"


def read_curve(text: str | bytes | Mapping[str, Any], name: str) -> Curve:
    """Read a curve. Errors call it `name`, and list every mistake."""
    if isinstance(text, str | bytes) and len(text) > limits.text_bytes:
        raise AssetError(f"{name}: its {len(text):,} bytes exceed gambol.limits.text_bytes")
    text = decode_text(text, name) if isinstance(text, bytes) else text
    data = parse_json(text, name) if isinstance(text, str) else text
    mistakes = Mistakes(name)
    top = Fields(data, "", mistakes, ("Title", "Wrap", "Keyframes"), required=["Keyframes"])
    curve = Curve(top.text("Title", "", empty=True), checked_wrap(top.choice("Wrap", WRAPS, "clamp")))
    frames = [
        Fields(item, place, mistakes, ("Title", "Time", "Values"), required=["Time"])
        for place, item in top.items("Keyframes")
    ]
    timed = [(frame.number("Time", 0.0, least=0, most=LATEST), frame) for frame in frames]
    for time, frame in sorted(timed, key=lambda pair: pair[0]):
        keyframe = curve.keyframe(time, frame.text("Title", "", empty=True))
        for place, item in frame.items("Values"):
            fields = Fields(item, place, mistakes, ("Name", "Easing", *VALUE_READERS), required=["Name"])
            value_name = fields.text("Name", "").strip()  # a stray space would send the value to Properties unseen
            entry = read_value(fields) if isinstance(item, Mapping) else None
            if value_name in keyframe._entries:
                fields.refuse("Name", f"{describe(value_name)} is given twice in this keyframe")
            elif value_name and entry is not None:
                try:
                    keyframe._put(value_name, entry)
                except ArgumentError as error:
                    mistakes.add(place, f"{error}; every value of one name has one type")
    mistakes.raise_if_any()
    return curve


def _checked_title(title: object) -> str:
    if not isinstance(title, str):
        raise ArgumentError(f"a title is text, not {title!r}")
    return title
