"""What a clip's feet tell: whether it is a gait, when each foot lands, and how fast the ground goes by."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from ..arrays import Doubles
from ..data.clip import Clip
from ..data.model import Model
from ..data.sampling import model_matrices
from ..retarget.feet import find_feet
from .baking import matched_to


class Gait(NamedTuple):
    footfalls: dict[str, tuple[float, ...]]
    ground_speed: float | None


_NO_GAIT = Gait({}, None)


def footfalls(clip: Clip, model: Model) -> dict[str, tuple[float, ...]]:
    """The seconds at which the "Left" and the "Right" foot land, in order. Empty for a clip that is no gait."""
    return dict(_gait(clip, model).footfalls)


def ground_speed(clip: Clip, model: Model) -> float | None:
    """The speed in m/s at which a gait covers the ground, whether it travels or plays in place."""
    return _gait(clip, model).ground_speed


def _gait(clip: Clip, model: Model) -> Gait:
    gaits = model._prepared(_gaits)
    if clip not in gaits:
        gaits[clip] = _find_gait(matched_to(clip, model), model)
    return gaits[clip]


def _gaits(_: Model) -> WeakKeyDictionary[Clip, Gait]:
    return WeakKeyDictionary()


def _find_gait(clip: Clip, model: Model) -> Gait:
    feet = find_feet(model)
    if feet is None or clip.duration <= 0:
        return _NO_GAIT
    times = np.linspace(0, clip.duration, 129)
    found = {}
    speeds = []
    for side, foot in ("Left", feet.left), ("Right", feet.right):
        track: Doubles = model_matrices(clip.nodes, clip.channels, times, [foot.node])[:, 0, :3] @ (*foot.point, 1)
        low = track[:-1, 1] <= track[:, 1].min() + 0.15 * np.ptp(track[:, 1])
        found[side] = tuple(times[:-1][low & ~np.roll(low, 1)].tolist())
        belt = np.median(np.diff(track, axis=0)[low], axis=0) / times[1]
        speeds.append(np.linalg.norm(((track[-1] - track[0]) / clip.duration - belt)[::2]))
    return Gait(found, float(np.mean(speeds))) if min(speeds) > 0.1 * feet.height and all(found.values()) else _NO_GAIT
