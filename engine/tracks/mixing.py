"""The weighted mean of several samplers on one property."""

import math

from ..math.crossing import TOLERANCE
from ..math.geometry import Quat, multiply, normalize
from ..native.compiler import inline, kernel, routine
from ..native.pool import Pool
from ..native.state import State, state
from ..native.structs import Ref, Span, Struct, struct
from .sampler import IDENTITY, SLERP, STEPPED, TrackSampler, Vec4, conjugate, difference, dot4, weighted_sum
from .sink import NOWHERE, Sink, euler_rotation, write_sink

ORIGINAL = -1  # in place of an input's index
RUNNING = -1.0  # the `halted_for` of a player that has not halted, below that of one that halted this very instant


@state
class MixState(State):
    original: Vec4  # the property's value before it was driven, which fills a total weight under 1
    value: Vec4  # the last result
    has_original: bool
    written: bool  # the property holds `value`
    heaviest: int  # the input with the most weight, or ORIGINAL


@struct
class Mix(Struct):
    state: MixState
    rank: int  # among mixes on the same property, a higher rank is written later
    blend: int  # as in TrackSampler
    inputs: Span[Ref[TrackSampler]]  # the later one wins a tie
    sink: Sink


@struct
class MixTable(Struct):
    """The mixes that one call resolves."""

    rows: Span[Ref[Mix]]
    reported: Span[int]  # filled with the indices of those that Python must write
    ranks: int  # one more than the highest rank


mixes = Pool(Mix)


@inline
def _weight(source: TrackSampler, cutoff: float) -> float:
    """An input's weight, or 0 if it has been halted for longer than `cutoff`."""
    return source.weight if source.state.active and source.halted_for <= cutoff else 0.0


@routine
def _as_rotation(source: TrackSampler) -> Quat:
    """Euler angles are interpolated as angles, and become a quaternion only to be mixed with one."""
    value = source.state.value
    return value if source.blend == SLERP else euler_rotation(value)


@routine
def _log_between(a: Quat, b: Quat) -> Vec4:
    """Half the rotation vector that takes `a` to `b` the short way."""
    q = multiply(conjugate(a), b)
    sine = math.sqrt(q.x * q.x + q.y * q.y + q.z * q.z)
    factor = math.copysign(math.atan2(sine, abs(q.w)) / sine, q.w) if sine > 0.0 else 0.0
    return Vec4(q.x * factor, q.y * factor, q.z * factor, 0.0)


@routine
def _mean_rotation(mix: Mix, mean: Quat, cutoff: float, original_weight: float, total: float) -> Quat:
    """Refine a guess until the inputs' weighted offsets from it cancel out. For two rotations that is their slerp."""
    for _ in range(16):
        offset = weighted_sum(_log_between(mean, mix.state.original), original_weight / total, mean, 0.0)
        for source in mix.inputs:
            offset = weighted_sum(
                offset, 1.0, _log_between(mean, _as_rotation(source)), _weight(source, cutoff) / total
            )
        angle = math.sqrt(dot4(offset, offset))
        if angle < 1e-9:
            break
        mean = normalize(multiply(mean, weighted_sum(offset, math.sin(angle) / angle, IDENTITY, math.cos(angle))))
    return mean


@inline
def _resolve(mix: Mix) -> bool:
    """Work out the result, and return whether it must be written."""
    output = mix.state
    # A player that halted within this tick counts only if no other went on longer, as it would with shorter ticks.
    cutoff = math.inf
    for source in mix.inputs:
        if source.state.active:
            cutoff = min(cutoff, source.halted_for + TOLERANCE)
    total = most = 0.0
    heaviest = ORIGINAL
    for index in range(len(mix.inputs)):
        weight = _weight(mix.inputs[index], cutoff)
        total += weight
        if weight > 0.0 and weight >= most:
            most = weight
            heaviest = index
    if cutoff == math.inf or (total == 0.0 and not (output.written and output.has_original)):
        output.written = False
        return False
    original_weight = 1.0 - total if total < 1.0 and output.has_original else 0.0
    if original_weight > most:
        most = original_weight
        heaviest = ORIGINAL
        result = output.original
    else:
        source = mix.inputs[heaviest]
        result = _as_rotation(source) if mix.blend == SLERP else source.state.value
    output_weight = total + original_weight
    if most < output_weight and mix.blend == SLERP:
        result = _mean_rotation(mix, result, cutoff, original_weight, output_weight)
    elif most < output_weight and mix.blend != STEPPED:
        # Summing offsets from the heaviest keeps equal inputs exact.
        offset = weighted_sum(difference(output.original, result), original_weight, result, 0.0)
        for source in mix.inputs:
            offset = weighted_sum(offset, 1.0, difference(source.state.value, result), _weight(source, cutoff))
        result = weighted_sum(result, 1.0, offset, 1.0 / output_weight)
    moved = difference(result, output.value)
    changed = not output.written or dot4(moved, moved) > 0.0 or (mix.blend == STEPPED and heaviest != output.heaviest)
    output.value = result
    output.heaviest = heaviest
    output.written = total > 0.0
    return changed or mix.sink.kind != NOWHERE


@kernel
def mix_all(table: MixTable) -> int:
    """Write each result to its sink, and return how many changed that have none."""
    count = 0
    for rank in range(table.ranks):
        for index in range(len(table.rows)):
            mix = table.rows[index]
            if mix.rank == rank and _resolve(mix):
                write_sink(mix.sink, mix.state.value)
                if mix.sink.kind == NOWHERE:
                    table.reported[count] = index
                    count += 1
    return count
