"""Seeded random rigs, with any axes, scales and hierarchy."""

import numpy as np

from support.gltf_builder import keys, turn


def random_rotation(chance):
    q = chance.normal(size=4)
    return q / np.linalg.norm(q)


def small_turn(chance, degrees=40):
    return turn(chance.normal(size=3), chance.uniform(-degrees, degrees))


def random_keys(chance, node, path, make_value, interpolations=("LINEAR", "LINEAR", "STEP", "CUBICSPLINE")):
    """One second of keys at uneven times. `make_value` takes a time."""
    times = [0, *np.sort(chance.uniform(0.05, 0.95, chance.integers(0, 5))), 1]
    values = np.array([make_value(time) for time in times])
    interpolation = str(chance.choice(interpolations))
    if interpolation == "CUBICSPLINE":
        tangents = chance.normal(size=(2, *values.shape)) * np.ptp(values, axis=0) / 4
        values = np.stack([tangents[0], values, tangents[1]], axis=1)
    return keys(node, path, zip(times, values, strict=True), interpolation)
