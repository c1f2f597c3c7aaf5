"""Packs the floats of a pose that move into a frame, which holds little else.

A stream is loaded whole, a vector at a time, but only its moving lanes are used. So streams may overlap in a frame,
like the teeth of two combs, as long as their moving lanes do not.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats, distinct
from ..data.model import Model
from ..native.structs import Span, dtype_of
from ..native.vectors import WIDTH
from .layout import BLOCK, ROTATION, SCALE, TRANSLATION
from .sampling import ALL_MOVE, Stream
from .skeleton import RuntimeSkeleton, skeleton_of

_LOOK_BACK = 256  # floats from the end of a frame, within which a stream looks for gaps to fill
_WIDTHS = 3 * WIDTH, 4 * WIDTH, WIDTH  # of a stream of vectors, of rotations and of scalars


class FrameLayout(NamedTuple):
    size: int  # in floats
    columns: NDArray[np.intp]  # for each float of a pose, its place in a frame, or -1 if it stands still
    vectors: Span[Stream]
    rotations: Span[Stream]
    scalars: Span[Stream]
    still_floats: NDArray[np.intp]  # of a pose: those of each stream that has still lanes, in turn
    drives_all: bool  # the streams cover the whole pose


def frame_layout(skeleton: RuntimeSkeleton, pose: Floats) -> FrameLayout:
    """The layout for a clip, from a pose that has its still values, and NaN in the floats that move."""
    stream_offsets, stream_widths = skeleton.model._prepared(_streams)
    driven = distinct(stream_offsets[pose != skeleton.data.rest.array])
    moving = np.flatnonzero(np.isnan(pose))
    offsets = stream_offsets[moving]
    streams: dict[int, list[int]] = {offset: [] for offset in driven.tolist()}
    for offset, each in zip(offsets.tolist(), (moving - offsets).tolist(), strict=True):
        streams[offset].append(each)
    starts, size = _interleave(streams)

    widths = stream_widths[driven]
    has_still = np.array([len(floats) for floats in streams.values()]) < widths
    still_widths = widths * has_still
    table = np.zeros(len(driven), dtype_of(Stream))
    table["offset"] = driven
    table["start"] = [starts[offset] for offset in streams]
    table["still"] = np.where(has_still, np.cumsum(still_widths) - still_widths, ALL_MOVE)
    columns = np.full(len(pose), -1, np.intp)
    columns[moving] = table["start"][np.searchsorted(driven, offsets)] + moving - offsets
    vectors, rotations, scalars = (Span(table[widths == width]) for width in _WIDTHS)
    still_floats = np.flatnonzero(np.isin(stream_offsets, driven[has_still], kind="table"))
    return FrameLayout(size, columns, vectors, rotations, scalars, still_floats, widths.sum() == len(pose))


def _streams(model: Model) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """For each float of a pose, the offset of its stream, and how many floats that has."""
    skeleton = skeleton_of(model)
    in_block = [ROTATION - TRANSLATION, SCALE - ROTATION, BLOCK - SCALE]
    widths = np.array(in_block * skeleton.data.blocks + [WIDTH] * (skeleton.scalar_count // WIDTH), np.intp)
    return np.repeat(np.cumsum(widths) - widths, widths), np.repeat(widths, widths)


def _interleave(streams: dict[int, list[int]]) -> tuple[dict[int, int], int]:
    """Put each stream, fullest first, where its moving floats first fit. Returns their starts, and the frame's size."""
    starts = {}
    closed = 0  # floats that are no longer searched
    taken = 0  # a bit for each float after those
    for offset, floats in sorted(streams.items(), key=lambda item: -len(item[1])):
        blocked = 0  # a bit for each start that would collide
        for each in floats:
            blocked |= taken >> each
        start = (~blocked & (blocked + 1)).bit_length() - 1
        starts[offset] = closed + start if floats else 0
        for each in floats:
            taken |= 1 << (start + each)
        excess = max(taken.bit_length() - _LOOK_BACK, 0)
        closed += excess
        taken >>= excess
    size = closed + taken.bit_length()
    padding = -size % WIDTH if size > _LOOK_BACK else 0  # a long frame is mostly whole streams, worth keeping aligned
    return starts, size + padding
