"""The declared rows of property animation. Kernels trust them, so what is loaded is checked against its tracks."""

import math
from collections.abc import Sequence
from typing import Any

from ...engine.errors import AssetError
from ...engine.math.crossing import TOLERANCE
from ...engine.native.state import Codec, State, load_row, save_row
from ...engine.tracks import shapes
from ...engine.tracks.playback import TrackInstance, TrackPlayback, join_values
from ...engine.tracks.playhead import CLAMP, MIRROR, WRAP
from ...engine.tracks.sampler import STEPPED, TrackSampler

_CODECS = {"unbounded": Codec(lambda number: str(number) if math.isinf(number) else number, float)}  # pyright: ignore
_LARGEST = 1e150  # so that no product overflows


def save_rows(rows: Sequence[State]) -> list[Any]:
    return [save_row(row, _CODECS) for row in rows]


def load_rows(rows: Sequence[State], saved: Sequence[Any]) -> None:
    if len(rows) != len(saved):
        raise AssetError("it drove a value of another size than its property has now")
    for row, values in zip(rows, saved, strict=True):
        load_row(row, values, _CODECS)
        vectors = (getattr(row, name) for name, kind in row.kinds.items() if kind.form == "tuple")
        require(all(abs(number) < _LARGEST for vector in vectors for number in vector), "a value")


def require(is_sound: bool, what: str) -> None:
    if not is_sound:
        raise AssetError(f"{what} is damaged")


def check_playback(playback: TrackPlayback) -> None:
    """Of a tween, a spring or a timeline."""
    clock = playback.clock
    require(clock.direction == 1 and clock.loop_length == 0 and clock.stop_time > -math.inf, "its clock")
    require(clock.start == 0 and 0 <= clock.end < _LARGEST, "its clock's range")
    require(clock.wrap == CLAMP or (clock.wrap in (WRAP, MIRROR) and clock.end > TOLERANCE), "its clock's range")
    for track in playback.tracks:
        for sampler in track.samplers:
            _check_sampler(sampler, track)
        if track.codec.blend == STEPPED:
            _check_steps(track)


def _check_sampler(sampler: TrackSampler, track: TrackInstance) -> None:
    segment = sampler.state
    if segment.easing < -len(track.callables):  # the game's own function, which it has not given again
        segment.easing = shapes.LINEAR
    needs_no_keys = segment.active and segment.valid_from == -math.inf and segment.valid_until == math.inf
    require(segment.key_index <= len(sampler.keys) and (len(sampler.keys) > 0 or needs_no_keys), "a segment")
    require(segment.end >= segment.start and not abs(segment.callable_result) > _LARGEST, "a segment")


def _check_steps(track: TrackInstance) -> None:
    """Its numbers are indices into a list of objects."""
    (segment,) = track.states
    require(segment.easing in (shapes.LINEAR, shapes.STEP), "a segment")
    try:
        for numbers in (segment.origin, segment.goal, join_values(track.states, 1)):
            track.codec.decode(numbers)
    except (IndexError, OverflowError):
        require(False, "a segment")
