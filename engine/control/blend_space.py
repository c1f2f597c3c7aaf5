"""The weights of a state's clips: barycentric inside a blend space, and those of the nearest edge outside it."""

import math

from ..math.crossing import TOLERANCE
from ..math.geometry import clamp
from ..native.compiler import inline, routine
from .actor import Actor, Playhead, Term
from .parameters import read_dial
from .tables import Motion


@inline
def _put(term: Term, take: int, weight: float) -> None:
    term.take, term.weight = take, weight


@routine
def _weigh_inside(head: Playhead, motion: Motion, x: float, y: float) -> bool:
    corners = motion.triangles
    for at in range(0, len(corners), 3):
        a, b, c = motion.takes[corners[at]], motion.takes[corners[at + 1]], motion.takes[corners[at + 2]]
        area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)
        second = ((x - a.x) * (c.y - a.y) - (y - a.y) * (c.x - a.x)) / area
        third = ((b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x)) / area
        first = 1.0 - second - third
        if first >= -1e-9 and second >= -1e-9 and third >= -1e-9:  # rounding must not open a crack along an edge
            first, second, third = max(first, 0.0), max(second, 0.0), max(third, 0.0)
            total = first + second + third
            _put(head.first, corners[at], first / total)
            _put(head.second, corners[at + 1], second / total)
            _put(head.third, corners[at + 2], third / total)
            return True
    return False


@routine
def _weigh_on_edge(head: Playhead, motion: Motion, x: float, y: float) -> None:
    ends, near_x, near_y = motion.edges, math.nan, math.nan
    for at in range(0, len(ends), 2):
        a, b = motion.takes[ends[at]], motion.takes[ends[at + 1]]
        dx, dy = b.x - a.x, b.y - a.y
        share = clamp(((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy), 0.0, 1.0)
        on_x, on_y = a.x + dx * share, a.y + dy * share
        # The difference of two squared distances, factored so that a far point does not round it away.
        if at == 0 or (on_x - near_x) * (on_x + near_x - 2 * x) + (on_y - near_y) * (on_y + near_y - 2 * y) < 0.0:
            near_x, near_y = on_x, on_y
            _put(head.first, ends[at], 1.0 - share)
            _put(head.second, ends[at + 1], share)
    _put(head.third, 0, 0.0)


@routine
def weigh(actor: Actor, head: Playhead) -> None:
    """Set a blend's terms from the parameters, and its duration from those, keeping its phase."""
    motion = head.motion
    x, y = read_dial(actor, motion.x), read_dial(actor, motion.y)
    if not _weigh_inside(head, motion, x, y):
        _weigh_on_edge(head, motion, x, y)
    duration = moving = heaviest = 0.0
    for term in (head.first, head.second, head.third):
        length = motion.takes[term.take].frames.duration
        if length > TOLERANCE:  # a single pose has no pace, and as a length of 0 it would race the other clips
            duration, moving = duration + term.weight * length, moving + term.weight
        if term.weight > heaviest:
            head.lead, heaviest = term.take, term.weight
    duration = duration / moving if moving > 0.0 else 0.0
    if duration != head.duration:
        head.time = head.time / head.duration * duration if head.duration > 0.0 else 0.0
        head.duration = duration
