"""A clip as kernels see it, and sampling it.

LINEAR channels share one list of times and lie frame by frame, a vector of nodes at a time. Those that would lose
accuracy or memory that way are keyed tracks, each with its own times.
"""

from ..math.crossing import TOLERANCE
from ..math.geometry import Quat, lerp, normalize, slerp
from ..native.compiler import inline, routine
from ..native.structs import Float32, Int32, Span, Struct, struct
from ..native.vectors import WIDTH, load, store
from .blending import slerp_keys, slerp_series
from .layout import (
    BLOCK,
    ROTATION,
    SCALE,
    TRANSLATION,
    Pose,
    SkeletonData,
    load_rotations,
    load_vectors,
    store_rotations,
    store_vectors,
)

STEP, LINEAR, CUBICSPLINE = range(3)


@struct
class Stream(Struct):
    """Where a block's translations, rotations or scales, or a vector of scalars, lie in `BakedClip.values`."""

    start: Int32
    stride: Int32  # from one frame to the next; 0 if they never change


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
    values: Span[Float32]
    streams: Span[Stream]  # three for each block, then one for each vector of scalars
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
def sample(skeleton: SkeletonData, baked: BakedClip, time: float, time_offset: float, out: Pose) -> None:
    """Write the pose at `time`, held outside the keys. `time_offset` extrapolates, to measure a velocity."""
    values = baked.values
    streams = baked.streams
    blocks = skeleton.blocks
    key = find_key(baked.times, time)
    t = key_fraction(baked.times, key, time, time_offset)
    from_terms, to_terms = slerp_series(1.0 - t), slerp_series(t)
    for block in range(blocks):
        for index, offset in ((0, TRANSLATION), (2, SCALE)):
            stream = streams[3 * block + index]
            at = stream.start + key * stream.stride
            between = lerp(load_vectors(values, at), load_vectors(values, at + stream.stride), t)
            store_vectors(out, block * BLOCK + offset, between)
        stream = streams[3 * block + 1]
        at = stream.start + key * stream.stride
        rotations = load_rotations(values, at)
        if stream.stride:
            rotations = slerp_keys(rotations, load_rotations(values, at + stream.stride), from_terms, to_terms)
        store_rotations(out, block * BLOCK + ROTATION, rotations)
    offset = blocks * BLOCK
    for stream in streams.part(3 * blocks, len(streams) - 3 * blocks):
        at = stream.start + key * stream.stride
        store(out, offset, load(values, at) + (load(values, at + stream.stride) - load(values, at)) * t)
        offset += WIDTH
    for track in baked.keyed:
        _sample_keyed(track, time, time_offset, out)


@inline
def _rotation(values: Span[Float32], at: int, stride: int) -> Quat:
    return Quat(
        values[at] * 1.0, values[at + stride] * 1.0, values[at + 2 * stride] * 1.0, values[at + 3 * stride] * 1.0
    )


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
            q = slerp(_rotation(values, 4 * key, 1), _rotation(values, 4 * key + 4, 1), u)
        else:
            q = normalize(_rotation(out, track.offset, WIDTH))
        at = track.offset
        out[at], out[at + WIDTH], out[at + 2 * WIDTH], out[at + 3 * WIDTH] = q
