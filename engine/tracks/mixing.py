"""The weighted mean of several cursors on one property."""

import math

from ..math.crossing import TOLERANCE
from ..math.geometry import Quat, Vec3, from_euler, multiply, normalize
from ..native.compiler import inline, kernel, routine
from ..native.pool import Pool
from ..native.structs import Ref, Span, Struct, struct
from .sampler import STEPPING, TURNING, Four, TrackSampler, difference, inverse, overlap, weighted
from .sink import NOWHERE, Sink, deliver

ORIGINAL = -1
RUNNING = -1.0  # the age of a player that has not halted, below that of one that halted this very instant


@struct
class Mix(Struct):
    original: Four
    value: Four
    has_original: bool  # without one, nothing fills a total under 1
    written: bool  # the property holds `value`
    heaviest: int  # among the inputs, or ORIGINAL
    # The rest is wiring, which a snapshot leaves alone.
    rank: int  # of those that overlap, the higher rank is written later
    blend: int
    inputs: Span[Ref[TrackSampler]]  # the later one wins a tie
    sink: Sink


@struct
class Mixes(Struct):
    rows: Span[Ref[Mix]]
    changed: Span[int]  # as long: the places of those that Python must write
    ranks: int


MIX_STATE_BYTES = Mix.offsets["rank"]
mixes = Pool(Mix)


@inline
def _weight(source: TrackSampler, oldest: float) -> float:
    return source.weight if source.active and source.age <= oldest else 0.0


@routine
def _as_rotation(source: TrackSampler) -> Quat:
    """Euler angles travel by angle, and become a quaternion only to meet one in a mix."""
    value = source.value
    return value if source.blend == TURNING else from_euler(Vec3(value.x, value.y, value.z))


@routine
def _turn_between(a: Quat, b: Quat) -> Four:
    """Half the rotation vector that takes `a` to `b` the short way."""
    q = multiply(inverse(a), b)
    sine = math.sqrt(q.x * q.x + q.y * q.y + q.z * q.z)
    factor = math.copysign(math.atan2(sine, abs(q.w)) / sine, q.w) if sine > 0.0 else 0.0
    return Quat(q.x * factor, q.y * factor, q.z * factor, 0.0)


@routine
def _mean_rotation(mix: Mix, mean: Quat, oldest: float, rest: float, total: float) -> Quat:
    """Refine a guess until the inputs pull on it evenly. For two rotations that is their slerp."""
    for _ in range(16):
        pull = weighted(_turn_between(mean, mix.original), rest / total, mean, 0.0)
        for source in mix.inputs:
            pull = weighted(pull, 1.0, _turn_between(mean, _as_rotation(source)), _weight(source, oldest) / total)
        angle = math.sqrt(overlap(pull, pull))
        if angle < 1e-9:
            break
        mean = normalize(
            multiply(mean, weighted(pull, math.sin(angle) / angle, Quat(0.0, 0.0, 0.0, 1.0), math.cos(angle)))
        )
    return mean


@inline
def _resolve(mix: Mix) -> bool:
    """Work out the result, and say whether it is news."""
    # A player that halted within this tick counts only if no other went on longer, as it would with shorter ticks.
    oldest = math.inf
    for source in mix.inputs:
        if source.active and source.age + TOLERANCE < oldest:
            oldest = source.age + TOLERANCE
    total, most, heaviest, result = 0.0, 0.0, ORIGINAL, mix.original
    for place in range(len(mix.inputs)):
        weight = _weight(mix.inputs[place], oldest)
        total += weight
        if weight > 0.0 and weight >= most:
            most, heaviest, result = weight, place, mix.inputs[place].value
    if oldest == math.inf or (total == 0.0 and not (mix.written and mix.has_original)):
        mix.written = False
        return False
    rest = 1.0 - total if total < 1.0 and mix.has_original else 0.0
    if rest > most:
        most, heaviest, result = rest, ORIGINAL, mix.original
    elif mix.blend == TURNING:
        result = _as_rotation(mix.inputs[heaviest])
    if most < total + rest and mix.blend == TURNING:
        result = _mean_rotation(mix, result, oldest, rest, total + rest)
    elif most < total + rest and mix.blend != STEPPING:
        # Summing offsets from the heaviest keeps equal inputs exact.
        pull = weighted(difference(mix.original, result), rest, result, 0.0)
        for source in mix.inputs:
            pull = weighted(pull, 1.0, difference(source.value, result), _weight(source, oldest))
        result = weighted(result, 1.0, pull, 1.0 / (total + rest))
    moved = difference(result, mix.value)
    news = not mix.written or overlap(moved, moved) > 0.0 or (mix.blend == STEPPING and heaviest != mix.heaviest)
    mix.value, mix.heaviest, mix.written = result, heaviest, total > 0.0
    return news or mix.sink.kind != NOWHERE


@kernel
def mix_all(every: Mixes) -> int:
    """Write each result to its sink, and return how many changed that have none."""
    changed = 0
    for rank in range(every.ranks):
        for place in range(len(every.rows)):
            mix = every.rows[place]
            if mix.rank == rank and _resolve(mix):
                deliver(mix.sink, mix.value)
                if mix.sink.kind == NOWHERE:
                    every.changed[changed] = place
                    changed += 1
    return changed
