"""The arena: an eight-sided floor with a fence round it, and stairs up to a platform in the middle."""

import numpy as np
from pyglm import glm

import gambol

from .shapes import build_model, tube

RADIUS = 14.0  # metres, as far as anyone can go
STAIRS_START = 4.4  # from the middle to the edge of the lowest step
STEPS = 6
TREAD = 0.45
RISER = 0.14
_SIDES = 8
_ANGLES = np.arange(_SIDES) * 2 * np.pi / _SIDES
_OUTWARD = np.stack([np.sin(_ANGLES), np.zeros(_SIDES), np.cos(_ANGLES)])


def ground(points: np.ndarray) -> np.ndarray:
    """The height of the tread under each of (n, 3) points. Feet stand on this."""
    return RISER * np.ceil(_steps_climbed(points)).clip(0, STEPS)


def walkable(points: np.ndarray) -> np.ndarray:
    """Points moved inside the fence, and onto a ramp through the stairs. Bodies follow this, so they never jolt."""
    placed = points * (RADIUS / np.maximum(_distance(points), RADIUS))[:, None]
    placed[:, 1] = RISER * (_steps_climbed(placed) + 0.5).clip(0, STEPS)
    return placed


def _distance(points: np.ndarray) -> np.ndarray:
    """From the middle, measured square to the nearest side."""
    return (points @ _OUTWARD).max(axis=1)


def _steps_climbed(points: np.ndarray) -> np.ndarray:
    return (STAIRS_START - _distance(points)) / TREAD


def model() -> gambol.Model:
    """All that stands on the floor."""
    parts = []
    for step in range(STEPS):
        radii = [STAIRS_START - step * TREAD] * 2
        color = ("#F0D9A8", "#FBEBC8")[step % 2]
        parts.append(tube((0, step * RISER, 0), (0, (step + 1) * RISER, 0), radii, color, sides=_SIDES))
    corner = glm.vec3(0, 0, (RADIUS + 0.7) / np.cos(np.pi / _SIDES))
    up = glm.vec3(0, 1, 0)
    for angle in _ANGLES:
        first, last = (glm.rotateY(corner, angle + side * np.pi / _SIDES) for side in (-1, 1))
        parts.append(tube(first + 0.8 * up, last + 0.8 * up, (0.07, 0.07), "#D9573B", sides=4))
        parts.append(tube(first, first + 2.2 * up, (0.4, 0.3, 0.3, 0.3, 0.3, 0.4), "#FBEBC8", sides=_SIDES))
        parts.append(tube(first + 2.2 * up, first + 2.9 * up, (0.5, 0), "#D9573B", sides=_SIDES))
        for post in (glm.mix(first, last, number / 6) for number in range(1, 6)):
            parts.append(tube(post, post + up, (0.1, 0.1), "#FBEBC8", sides=4))
    return build_model(parts)
