"""A clip as kernels see it, and sampling it.

LINEAR channels share one list of times and lie frame by frame, a vector of nodes at a time. Those that would lose
accuracy or memory that way are loose tracks, each with its own keys.
"""

from ..math.crossing import TOLERANCE
from ..math.geometry import Quat, normalize, slerp
from ..native.compiler import inline, routine
from ..native.structs import Float32, Int32, Span, Struct, struct
from ..native.vectors import WIDTH, load, store
from .blending import slerp_series, slide, turn_between_keys
from .layout import (
    BLOCK,
    ROTATION,
    SCALE,
    TRANSLATION,
    Layout,
    Pose,
    load_rotations,
    load_vectors,
    store_rotations,
    store_vectors,
)

STEP, LINEAR, CUBICSPLINE = range(3)


@struct
class Run(Struct):
    """Where a block's translations, rotations or scales, or a vector of scalars, lie in `Frames.values`."""

    start: Int32
    stride: Int32  # from one frame to the next; 0 if they never change


@struct
class LooseTrack(Struct):
    times: Span[Float32]
    values: Span[Float32]  # as in a Channel, but LINEAR and STEP rotations are unit
    width: int
    cell: int  # the first that it drives
    cell_stride: int
    interpolation: int
    is_rotation: bool


@struct
class Frames(Struct):
    duration: float
    identity: int  # the same for every form of one Clip, while that lives
    times: Span[Float32]  # at least two, increasing
    values: Span[Float32]
    runs: Span[Run]  # three for each block, then one for each vector of scalars
    loose: Span[LooseTrack]
    path_times: Span[Float32]  # with root motion: at least two, increasing
    path: Span[float]  # x, z and yaw of the ground frame at each of those times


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
def share_at(times: Span[Float32], key: int, time: float, nudge: float) -> float:
    """How far through a key's interval playback is. A nudge carries on its motion, even past the next key."""
    start, end = times[key] * 1.0, times[key + 1] * 1.0
    if time > end + TOLERANCE or end <= start:
        return 0.0 if time + TOLERANCE < start else 1.0
    if time < start - TOLERANCE:
        return 0.0
    return (min(max(time, start), end) - start + nudge) / (end - start)


@routine
def sample(layout: Layout, frames: Frames, time: float, nudge: float, out: Pose) -> None:
    """Write the pose at `time`, held outside the keys. Velocities come from nudges, so they never span a cut."""
    values, runs, blocks = frames.values, frames.runs, layout.blocks
    key = find_key(frames.times, time)
    share = share_at(frames.times, key, time, nudge)
    keeping, taking = slerp_series(1.0 - share), slerp_series(share)
    for block in range(blocks):
        for index, cell in ((0, TRANSLATION), (2, SCALE)):
            run = runs[3 * block + index]
            at = run.start + key * run.stride
            between = slide(load_vectors(values, at), load_vectors(values, at + run.stride), share)
            store_vectors(out, block * BLOCK + cell, between)
        run = runs[3 * block + 1]
        at = run.start + key * run.stride
        rotations = load_rotations(values, at)
        if run.stride:
            rotations = turn_between_keys(rotations, load_rotations(values, at + run.stride), keeping, taking)
        store_rotations(out, block * BLOCK + ROTATION, rotations)
    cell = blocks * BLOCK
    for run in runs.part(3 * blocks, len(runs) - 3 * blocks):
        at = run.start + key * run.stride
        store(out, cell, load(values, at) + (load(values, at + run.stride) - load(values, at)) * share)
        cell += WIDTH
    for track in frames.loose:
        _sample_loose(track, time, nudge, out)


@inline
def _rotation(values: Span[Float32], at: int, stride: int) -> Quat:
    return Quat(
        values[at] * 1.0, values[at + stride] * 1.0, values[at + 2 * stride] * 1.0, values[at + 3 * stride] * 1.0
    )


@routine
def _sample_loose(track: LooseTrack, time: float, nudge: float, out: Pose) -> None:
    times, values, width = track.times, track.values, track.width
    key = find_key(times, time + TOLERANCE)
    u = share_at(times, key, time, nudge)
    if track.interpolation == STEP:
        u = 1.0 if time + TOLERANCE >= times[key + 1] else 0.0
    if track.interpolation == CUBICSPLINE:
        rise, reach = u * u * (3 - 2 * u), (times[key + 1] - times[key]) * u * (1 - u)
        for element in range(width):
            at = (3 * key + 1) * width + element
            tangents = (1 - u) * values[at + width] - u * values[at + 2 * width]
            value = (1 - rise) * values[at] + rise * values[at + 3 * width] + reach * tangents
            out[track.cell + element * track.cell_stride] = value
    else:
        for element in range(width):
            at = key * width + element
            out[track.cell + element * track.cell_stride] = (1 - u) * values[at] + u * values[at + width]
    if track.is_rotation and track.interpolation != STEP:
        if track.interpolation == LINEAR:
            q = slerp(_rotation(values, 4 * key, 1), _rotation(values, 4 * key + 4, 1), u)
        else:
            q = normalize(_rotation(out, track.cell, WIDTH))
        at = track.cell
        out[at], out[at + WIDTH], out[at + 2 * WIDTH], out[at + 3 * WIDTH] = q
