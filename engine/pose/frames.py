"""Packs the floats of a pose that move into a frame, which holds little else.

A stream is loaded whole, a vector at a time, but only its moving lanes are used. So streams may overlap in a frame,
like the teeth of two combs, as long as their moving lanes do not.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..native.structs import Span, dtype_of
from ..native.vectors import WIDTH
from .layout import BLOCK, ROTATION, SCALE, TRANSLATION
from .sampling import Stream
from .skeleton import RuntimeSkeleton

_LOOK_BACK = 256  # floats from the end of a frame, within which a stream looks for gaps to fill
_STREAM_STARTS = np.repeat([TRANSLATION, ROTATION, SCALE], [3 * WIDTH, 4 * WIDTH, 3 * WIDTH])  # by float of a block


class FrameLayout(NamedTuple):
    size: int  # in floats
    columns: NDArray[np.intp]  # for each float of a pose that moves, its place in a frame
    vectors: Span[Stream]
    rotations: Span[Stream]
    scalars: Span[Stream]


def frame_layout(skeleton: RuntimeSkeleton, moving: NDArray[np.intp]) -> FrameLayout:
    """The layout for these floats of a pose."""
    in_blocks = moving - moving % BLOCK + _STREAM_STARTS[moving % BLOCK]
    offsets = np.where(moving < skeleton.scalars_at, in_blocks, moving - moving % WIDTH).tolist()
    streams: dict[int, list[int]] = {}
    for offset, each in zip(offsets, moving.tolist(), strict=True):
        streams.setdefault(offset, []).append(each - offset)
    starts, size = _interleave(streams)

    columns = np.zeros(skeleton.pose_size, np.intp)
    columns[moving] = moving + [starts[offset] - offset for offset in offsets]
    vectors, rotations, scalars = [], [], []
    for offset, start in sorted(starts.items()):
        kind = scalars if offset >= skeleton.scalars_at else rotations if offset % BLOCK == ROTATION else vectors
        kind.append((offset, start))
    tables = (Span(np.array(kind, dtype_of(Stream))) for kind in (vectors, rotations, scalars))
    return FrameLayout(size, columns, *tables)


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
        starts[offset] = closed + start
        for each in floats:
            taken |= 1 << (start + each)
        excess = max(taken.bit_length() - _LOOK_BACK, 0)
        closed += excess
        taken >>= excess
    return starts, -(-(closed + taken.bit_length()) // WIDTH) * WIDTH
