"""What a clip's feet tell: whether it is a gait, when each foot lands, and how fast the ground goes by.

In a gait the feet take turns: each moves back under the body while it is low, and then swings forward.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..arrays import Doubles, Ints
from ..data.clip import Clip
from ..data.clip_matching import matched_to
from ..data.hierarchy import parents_first
from ..data.model import Model
from ..data.sampling import model_matrices
from ..retarget.feet import Feet, Foot, find_feet
from ..retarget.root_node import moving_root
from .root_path import root_path

_SAMPLES_A_SECOND = 120
_LEAST_SAMPLES = 120
_MOST_MATRICES = 2**17
_LEAST_STRIDE = 0.08  # of the body's height
_LOW = 0.15  # of a foot's lift: this near its lowest, it is on the ground
_LEVEL = np.array([1.0, 0.0, 1.0])


class _Gait(NamedTuple):
    footfalls: dict[str, tuple[float, ...]]
    ground_speed: float | None
    stance: float


class _Travel(NamedTuple):
    positions: Doubles  # of the root
    speed: float


class _Track(NamedTuple):
    """One foot at evenly spaced times."""

    ahead: Doubles  # of the body, along the way that it goes
    height: Doubles


_NO_GAIT = _Gait({}, None, 0.0)


def footfalls(clip: Clip, model: Model) -> dict[str, tuple[float, ...]]:
    """The seconds at which the "Left" and the "Right" foot land, in order. Empty for a clip that is no gait."""
    return dict(_gait(clip, model).footfalls)


def ground_speed(clip: Clip, model: Model) -> float | None:
    """The speed in m/s at which a gait covers the ground, whether it travels or plays in place."""
    return _gait(clip, model).ground_speed


def stance_share(clip: Clip, model: Model) -> float:
    """The share of a stride for which a foot is flat on the ground, from its footfall on."""
    return _gait(clip, model).stance


def _gait(clip: Clip, model: Model) -> _Gait:
    gaits = model._prepared(_gaits)
    if clip not in gaits:
        gaits[clip] = _find_gait(matched_to(clip, model), model)
    return gaits[clip]


def _gaits(_: Model) -> WeakKeyDictionary[Clip, _Gait]:
    return WeakKeyDictionary()


@np.errstate(all="ignore")
def _find_gait(clip: Clip, model: Model) -> _Gait:
    feet = find_feet(model)
    if feet is None or clip.duration <= 0:
        return _NO_GAIT
    most = _MOST_MATRICES // len(parents_first(model.nodes, [feet.left.node, feet.right.node]))
    count = max(min(clip.duration * _SAMPLES_A_SECOND, most), _LEAST_SAMPLES)
    times = np.linspace(0, clip.duration, 2 * int(count / 2) + 1)  # even, so that both feet are sampled alike
    matrices = model_matrices(clip.nodes, clip.channels, times, [feet.left.node, feet.right.node]).swapaxes(0, 1)
    ankles = np.array([matrices[0, :, :3] @ (*feet.left.point, 1), matrices[1, :, :3] @ (*feet.right.point, 1)])
    if not np.abs(matrices).max() < 1e30 or np.ptp(ankles, axis=1).max(axis=1).min() < _LEAST_STRIDE * feet.height:
        return _NO_GAIT

    travel = _travel(clip, model, times, feet)
    body = travel.positions if travel else np.zeros((len(times), 3))
    direction = _unit(np.diff(body, axis=0) * _LEVEL) if travel else _direction_in_place(ankles, feet)
    climb = np.linspace(0, body[-1, 1] - body[0, 1], len(times))
    advances = (np.diff(ankles - body, axis=1) * direction).sum(axis=2)
    tracks = [_Track(np.append(0, advances[side].cumsum()), ankles[side, :, 1] - climb) for side in (0, 1)]
    loops = all(_ends_meet(track) for track in tracks)
    stances = [_stances(track, loops) for track in tracks]
    if not (loops or travel) or not _take_turns(tracks, stances, loops, feet):
        return _NO_GAIT

    left, right = (tuple(sorted(float(times[stance[0]]) for stance in own)) for own in stances)
    landings = {"Left": left, "Right": right}
    share = sum(len(stance) for own in stances for stance in own) / (2 * len(times) - 2)
    if travel:
        return _Gait(landings, travel.speed, share)
    planted = [np.concatenate(own) for own in stances]
    flat = [_toes_down(clip, feet.left, times, planted[0]), _toes_down(clip, feet.right, times, planted[1])]
    # A foot is slow as it lands and lifts, so each way of leaving those moments out can only be too slow itself.
    step = max(_ground_step(matrices, ankles, samples, direction, feet) for samples in (planted, flat))
    if not _keeps_pace(tracks, step, len(left), feet):
        return _NO_GAIT
    return _Gait(landings, float(step / times[1]), share)


def _travel(clip: Clip, model: Model, times: Doubles, feet: Feet) -> _Travel | None:
    """None unless the root goes somewhere, and keeps going for most of the clip."""
    root = moving_root(model, [clip])
    if root is None:
        return None
    positions = model_matrices(clip.nodes, clip.channels, times, [root])[:, 0, :3, 3]
    distances = np.linalg.norm((positions - positions[0]) * _LEVEL, axis=1)
    if distances[-1] <= _LEAST_STRIDE * feet.height and distances.max() <= feet.height:
        return None
    steps = np.linalg.norm(np.diff(positions * _LEVEL, axis=0), axis=1)
    if sorted(part.mean() for part in np.array_split(steps, 8))[1] < 0.3 * steps.mean():
        return None  # a lunge or a roll
    # The hips of a straight walk sway from side to side, which is not distance covered.
    is_straight = distances[-1] > 0.8 * steps.sum() and not root_path(clip, root).turns
    return _Travel(positions, float(distances[-1] if is_straight else steps.sum()) / clip.duration)


def _direction_in_place(ankles: Doubles, feet: Feet) -> Doubles:
    """Against the way that the feet move while they are low. Legs that swing like pendulums are taken to go forward."""
    moves = np.concatenate([np.diff(ankle, axis=0)[_is_low(ankle[:, 1])[:-1]] for ankle in ankles]) * _LEVEL
    total = moves.sum(axis=0)
    is_clear = np.linalg.norm(total) > 0.6 * np.linalg.norm(moves, axis=1).sum()
    return -_unit(total) if is_clear else feet.forward


def _unit(vectors: Doubles) -> Doubles:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def _is_low(heights: Doubles) -> NDArray[np.bool_]:
    return heights <= heights.min() + _LOW * np.ptp(heights)


def _ends_meet(track: _Track) -> bool:
    """Nearly, as many loops leave out their last frame."""
    return all(abs(values[-1] - values[0]) <= 0.35 * np.ptp(values) + 1e-9 for values in (track.ahead, track.height))


def _stances(track: _Track, loops: bool) -> list[Ints]:
    """For each stroke of the foot from front to back, the samples at which it is down."""
    count = len(track.ahead) - 1
    samples = np.arange(count + 1, dtype=np.int32)
    if loops:
        samples = np.roll(samples[:-1], -track.ahead[:-1].argmax()).take(samples % count)
    lift = np.ptp(track.height)
    stances = []
    for start, end in _falls(track.ahead[samples]):
        stroke = samples[start:end]
        lowest = track.height[stroke].min()
        down = stroke[track.height[stroke] <= lowest + _LOW * lift]
        landed_before_clip = not loops and down[0] == 0
        if not landed_before_clip and lowest <= track.height.min() + 0.5 * lift:
            stances.append(down)
    return stances


def _falls(values: Doubles) -> Iterator[tuple[int, int]]:
    """The places of each peak and the trough after it, ignoring wobbles."""
    wobble = 0.25 * np.ptp(values)
    numbers = values.tolist()
    peak = 0
    trough = None
    for place, value in enumerate(numbers):
        if trough is None:
            if value > numbers[peak]:
                peak = place
            elif value < numbers[peak] - wobble:
                trough = place
        elif value < numbers[trough]:
            trough = place
        elif value > numbers[trough] + wobble:
            yield peak, trough
            peak = place
            trough = None
    if trough is not None:
        yield peak, trough


def _take_turns(tracks: Sequence[_Track], stances: Sequence[list[Ints]], loops: bool, feet: Feet) -> bool:
    """Whether the feet take steps of a like size, one after the other. In a jump they move together."""
    left, right = tracks
    shorter, longer = sorted(np.ptp(track.ahead) for track in tracks)
    least_apart = longer if feet.is_upright else 0.4 * longer  # a gallop's hind feet land nearly together
    if shorter < max(_LEAST_STRIDE * feet.height, 0.6 * longer) or np.ptp(left.ahead - right.ahead) < least_apart:
        return False
    sides = [side for _, side in sorted((stance[0], side) for side in (0, 1) for stance in stances[side])]
    return len(sides) >= 2 and all(a != b for a, b in pairwise(sides + sides[:loops]))


def _toes_down(clip: Clip, foot: Foot, times: Doubles, samples: Ints) -> Ints:
    """The samples of a stance at which the foot is flat. A running foot is low for a while before it bears weight."""
    if foot.toes is None:
        return samples
    is_down = _is_low(model_matrices(clip.nodes, clip.channels, times, [foot.toes])[:, 0, 1, 3])[samples]
    return samples[is_down] if is_down.any() else samples


def _ground_step(matrices: Doubles, ankles: Doubles, planted: Sequence[Ints], direction: Doubles, feet: Feet) -> float:
    """How far the ground goes by from one sample to the next, in a gait that plays in place.

    A sole that rolls from heel to toe keeps the ground's speed, while its ankle lags. But many animators keep the ankle
    steady and let the sole slip, or keep neither, and then the ankle's mean speed slides least.
    """
    of_ankles = []
    of_soles = []
    for matrix, ankle, samples in zip(matrices[:, :, :3, :3], ankles, planted, strict=True):
        to_ground = np.outer(ankle[:, 1].min() - feet.ankle_height - ankle[samples, 1], (0, 1, 0))
        turned = matrix[samples + 1] @ np.linalg.pinv(matrix[samples]) @ to_ground[:, :, None]
        of_ankles.append(ankle[samples] - ankle[samples + 1])
        of_soles.append(of_ankles[-1] + to_ground - turned[:, :, 0])
    sole_steps = np.concatenate(of_soles) @ direction
    typical = np.median(sole_steps)
    if np.mean(np.abs(sole_steps - typical) < 0.03 * typical) > 0.7:
        return float(typical)
    ankle_steps = np.concatenate(of_ankles) @ direction
    return float(ankle_steps[ankle_steps >= min(0.3 * np.median(ankle_steps), ankle_steps.max())].mean())


def _keeps_pace(tracks: Sequence[_Track], step: float, strides: int, feet: Feet) -> bool:
    """Whether the ground goes by steadily, `step` at each sample. In an attack the feet step out and return."""
    planted = np.array([_is_low(track.height)[:-1] for track in tracks])
    moving_back = -np.diff([track.ahead for track in tracks]) > 0.25 * step
    stalled = planted.any(axis=0) & ~(planted & moving_back).any(axis=0)
    # A stride is longer than a foot's stroke, as the ground also goes by while it swings: on four legs, by much.
    least_stride = np.ptp(tracks[0].ahead) * (1.0 if feet.is_upright else 1.5)
    return bool(stalled.mean() < 0.17 and step * stalled.size / strides > least_stride)
