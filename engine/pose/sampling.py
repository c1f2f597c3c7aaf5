"""A clip as kernels see it, and sampling it.

What stays at rest is not stored, and what stands still is stored once. LINEAR channels share one list of times and lie
frame by frame, a vector of nodes at a time. Those that would lose accuracy or memory that way are keyed tracks, each
with its own times.
"""

import math

from ..math.crossing import TOLERANCE
from ..math.geometry import Quat, Vec3, lerp, normalize, slerp
from ..native.compiler import inline, routine
from ..native.memory import prefetch_words, words_of
from ..native.structs import Float32, Int32, Span, Struct, struct
from ..native.vectors import WIDTH, Lanes, if_above, load, splat, store
from .blending import copy, slerp_keys, slerp_series
from .layout import Pose, load_rotations, load_vectors, rotation_at, store_rotations, store_vectors

STEP, LINEAR, CUBICSPLINE = range(3)
OVERHANG = 4 * WIDTH  # floats by which the still lanes of a stream may reach past the end of a frame
ALL_MOVE = -1
_SHORT_FRAME = 256  # floats. The processor fetches longer ones ahead by itself


@struct
class Stream(Struct):
    """A block's translations, rotations or scales, or a vector of scalars, of which some lane leaves the rest pose."""

    offset: Int32  # in a pose
    start: Int32  # in a frame. The lanes that stand still hold other streams' floats there
    still: Int32  # where its vectors lie in the clip's `still`, or ALL_MOVE


@struct
class KeyedTrack(Struct):
    times: Span[Float32]
    values: Span[Float32]  # as in a Channel, but LINEAR and STEP rotations are unit
    width: int
    offset: int  # in a pose, of the first float that it drives
    stride: int
    interpolation: int
    is_rotation: bool


@struct
class BakedClip(Struct):
    duration: float
    clip_id: int  # the `id` of its Clip
    times: Span[Float32]  # at least two, increasing
    rest: Pose  # for all that no stream drives; empty if they drive everything
    still: Span[Float32]  # of the streams that have still lanes: NaN in the lanes that the frames give
    frames: Span[Float32]  # one for each time
    frame_size: int
    vectors: Span[Stream]  # translations and scales
    rotations: Span[Stream]
    scalars: Span[Stream]
    keyed: Span[KeyedTrack]
    path_times: Span[Float32]  # with root motion: at least two, increasing
    path: Span[float]  # x, y, z and yaw of the root at each of those times; empty if it never moves
    path_turns: bool  # some yaw is not 0


@routine
def find_key(times: Span[Float32], time: float) -> int:
    """The key that starts the interval holding `time`, or else the nearest interval. Needs two keys."""
    last = len(times) - 2
    guess = (time - times[0]) / (times[last + 1] - times[0]) * (last + 1)  # most keys are evenly spaced
    if 0.0 <= guess < last + 1:
        key = int(guess)
        if times[key] <= time < times[key + 1]:
            return key
    low, high = 0, last
    while low < high:
        middle = (low + high + 1) >> 1
        if times[middle] <= time:
            low = middle
        else:
            high = middle - 1
    return low


@inline
def key_fraction(times: Span[Float32], key: int, time: float, time_offset: float) -> float:
    """How far through a key's interval playback is. A time offset extrapolates, even past the next key."""
    start, end = times[key] * 1.0, times[key + 1] * 1.0
    if time > end + TOLERANCE or end <= start:
        return 0.0 if time + TOLERANCE < start else 1.0
    if time < start - TOLERANCE:
        return 0.0
    return (min(max(time, start), end) - start + time_offset) / (end - start)


@routine
def sample(baked: BakedClip, time: float, time_offset: float, out: Pose) -> None:
    """Write the pose at `time`, held outside the keys. `time_offset` extrapolates, to measure a velocity."""
    key = find_key(baked.times, time)
    t = key_fraction(baked.times, key, time, time_offset)
    size = baked.frame_size
    before = baked.frames.part(key * size, size + OVERHANG)
    after = baked.frames.part((key + 1) * size, size + OVERHANG)
    still = baked.still
    if size <= _SHORT_FRAME:  # in a crowd that plays many clips, it has left the cache
        prefetch_words(words_of(baked.frames.part(key * size, 2 * size)))
    copy(baked.rest, out)
    for stream in baked.vectors:
        v = lerp(load_vectors(before, stream.start), load_vectors(after, stream.start), t)
        if stream.still != ALL_MOVE:
            held = load_vectors(still, stream.still)
            v = Vec3(_fill(held.x, v.x), _fill(held.y, v.y), _fill(held.z, v.z))
        store_vectors(out, stream.offset, v)
    from_terms = slerp_series(splat(1.0 - t))
    to_terms = slerp_series(splat(t))
    for stream in baked.rotations:
        q = slerp_keys(load_rotations(before, stream.start), load_rotations(after, stream.start), from_terms, to_terms)
        if stream.still != ALL_MOVE:
            p = load_rotations(still, stream.still)
            q = Quat(_fill(p.x, q.x), _fill(p.y, q.y), _fill(p.z, q.z), _fill(p.w, q.w))
        store_rotations(out, stream.offset, q)
    for stream in baked.scalars:
        first = load(before, stream.start)
        values = first + (load(after, stream.start) - first) * t
        store(out, stream.offset, values if stream.still == ALL_MOVE else _fill(load(still, stream.still), values))
    for track in baked.keyed:
        _sample_keyed(track, time, time_offset, out)


@inline
def _fill(still: Lanes, sampled: Lanes) -> Lanes:
    """The sampled value in the lanes that are NaN."""
    return if_above(still, -math.inf, still, sampled)


@routine
def _sample_keyed(track: KeyedTrack, time: float, time_offset: float, out: Pose) -> None:
    times = track.times
    values = track.values
    width = track.width
    key = find_key(times, time + TOLERANCE)
    u = key_fraction(times, key, time, time_offset)
    if track.interpolation == STEP:
        u = 1.0 if time + TOLERANCE >= times[key + 1] else 0.0
    if track.interpolation == CUBICSPLINE:
        value_weight = u * u * (3 - 2 * u)
        tangent_weight = (times[key + 1] - times[key]) * u * (1 - u)
        for element in range(width):
            at = (3 * key + 1) * width + element
            tangents = (1 - u) * values[at + width] - u * values[at + 2 * width]
            value = (1 - value_weight) * values[at] + value_weight * values[at + 3 * width] + tangent_weight * tangents
            out[track.offset + element * track.stride] = value
    else:
        for element in range(width):
            at = key * width + element
            out[track.offset + element * track.stride] = (1 - u) * values[at] + u * values[at + width]
    if track.is_rotation and track.interpolation != STEP:
        if track.interpolation == LINEAR:
            q = slerp(rotation_at(values, 4 * key, 1), rotation_at(values, 4 * key + 4, 1), u)
        else:
            q = normalize(rotation_at(out, track.offset, WIDTH))
        at = track.offset
        out[at], out[at + WIDTH], out[at + 2 * WIDTH], out[at + 3 * WIDTH] = q
