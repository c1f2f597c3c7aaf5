"""A value as a function of time."""

import reprlib
from collections.abc import Iterable, Sequence
from typing import Any, Literal, TypeAlias, cast

import numpy as np

from ..construction import constructed_once
from ..errors import ArgumentError, UnknownNameError, no_such
from .codecs import ValueCodec, is_color, is_number, is_vector, natural_codec, stepping_integers
from .easing import Easing, Spring, checked_easing
from .playback import TrackInstance, TrackPlayback
from .playhead import WRAPS
from .sampler import LERP, STEPPED

LATEST = 1e15  # seconds
WrapName: TypeAlias = Literal[
    "clamp", "wrap", "mirror", "append", "Clamp", "Wrap", "Mirror", "Append", "CLAMP", "WRAP", "MIRROR", "APPEND"
]


@constructed_once("_times")
class Track:
    """Values at times that never decrease. Two equal times make a cut.

    `easing` shapes every segment between two keys, or is a list with one for each. `wrap` says what happens outside
    the keys: `clamp` holds the ends, `wrap` repeats, `mirror` runs back and forth, and `append` repeats from where the
    last cycle ended.
    """

    def __init__(
        self,
        times: Any,
        values: Iterable[Any],
        *,
        easing: Easing | Sequence[Easing] = "Linear",
        wrap: WrapName = "clamp",
    ) -> None:
        seconds = _as_times(times, "times")
        self._times: tuple[float, ...] = tuple(seconds.ravel().tolist())
        self._values: tuple[Any, ...] = tuple(values if isinstance(values, Iterable) else [])
        if seconds.ndim != 1 or not 0 < len(self._times) == len(self._values):
            counts = f"{len(self._times)} and {len(self._values)}"
            raise ArgumentError(f"a track needs a list of times and as many values, one or more, not {counts}")
        if (np.diff(seconds) < 0).any():
            raise ArgumentError(f"a track's times must not decrease, as {reprlib.repr(self._times)} do")
        self._playback = TrackPlayback()
        self.easing = easing
        self.wrap = wrap

    @property
    def times(self) -> tuple[float, ...]:
        """The keys' seconds."""
        return self._times

    @property
    def values(self) -> tuple[Any, ...]:
        """The keys' values."""
        return self._values

    @property
    def easing(self) -> Easing | Sequence[Easing]:
        """The easing of every segment, or of each."""
        return self._easing

    @easing.setter
    def easing(self, easing: Easing | Sequence[Easing]) -> None:
        count = len(self._times) - 1
        several = isinstance(easing, list | tuple)
        easings: list[Easing] = [*map(checked_easing, easing)] if several else [checked_easing(easing)] * count
        if len(easings) != count:
            raise ArgumentError(f"this track has {count} legs, so it takes one easing or {count}, not {len(easings)}")
        codec = natural_codec(self._values)
        track = TrackInstance(stepping_integers(codec, self._values) if "Step" in easings else codec)
        refuse_stepped_springs(track.codec, easings, "this track")
        track.set_keys(self._times, self._values, ["Linear", *easings], "this track")
        self._playback.set_tracks([track])
        self._easing: Easing | Sequence[Easing] = easing

    @property
    def wrap(self) -> WrapName:
        """`clamp`, `wrap`, `mirror` or `append`."""
        return self._wrap

    @wrap.setter
    def wrap(self, wrap: WrapName) -> None:
        self._wrap: WrapName = checked_wrap(wrap)
        self._playback.set_range(self._times[0], self._times[-1], WRAPS.index(self._wrap))

    def sample(self, time: Any) -> Any:
        """The value at a time, in the keys' type. An array of times gives an array, with a row for each vector."""
        times = _as_times(time, "the time to sample")
        first = self._values[0]
        codec = self._playback.tracks[0].codec
        numbers = self._playback.sample(times.ravel())
        if times.ndim == 0:
            return codec.decode(numbers[0].tolist())
        if codec.blend == LERP and is_color(codec.decode([0.0] * codec.width)):
            return np.rint(numbers).clip(0, 255).astype(np.int64).reshape(*times.shape, codec.width)
        if codec.blend == LERP and (is_number(first) or is_vector(first)):
            shape = first.shape if isinstance(first, np.ndarray) else () if is_number(first) else (codec.width,)
            return np.ascontiguousarray(numbers).reshape(times.shape + shape)
        return np.fromiter(map(codec.decode, numbers.tolist()), object, len(numbers)).reshape(times.shape)

    def __reduce__(self) -> tuple[Any, ...]:
        return Track, (self._times, self._values), (None, {"easing": self._easing, "wrap": self._wrap})

    def __repr__(self) -> str:
        return f"Track({reprlib.repr(self._times)}, {reprlib.repr(self._values)}, wrap={self._wrap!r})"


def checked_wrap(wrap: object) -> WrapName:
    if not isinstance(wrap, str) or wrap.lower() not in WRAPS:
        raise UnknownNameError(no_such("wrap mode", wrap, WRAPS))
    return cast(WrapName, wrap.lower())


def refuse_stepped_springs(codec: ValueCodec, easings: Iterable[Easing], what: str) -> None:
    if codec.blend == STEPPED and any(isinstance(easing, Spring) for easing in easings):
        raise ArgumentError(f"{what} holds values that step, which a spring cannot move; give it another easing")


def _as_times(times: Any, what: str) -> np.ndarray:
    try:
        array = np.asarray(times)
        if array.dtype.kind in "fiu" and (np.abs(array) <= LATEST).all():
            return array.astype(np.float64)
    except ValueError:
        pass
    raise ArgumentError(f"{what} must be in finite seconds, not {reprlib.repr(times)}")
