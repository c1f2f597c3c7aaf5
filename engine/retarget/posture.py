"""How a humanoid holds itself in one pose: which way is up and forward, and whether it stands.

`points` are the model-space positions of a rig's nodes. They may have leading axes, for many poses at once.
"""

from collections.abc import Collection
from itertools import pairwise

import numpy as np

from ..arrays import Doubles
from .roles import ARM, LEG, SIDES, Roles, limb

X, Y, Z = np.eye(3)
_UPRIGHT = np.cos(np.radians(35))  # a trunk within this angle of an axis is snapped to it
_SQUARE = np.cos(np.radians(20))  # the same, for the forward direction


def normalize(vectors: Doubles) -> Doubles:
    """A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def distance(a: Doubles, b: Doubles) -> float:
    return float(np.linalg.norm(a - b))


def degrees_between(a: Doubles, b: Doubles) -> Doubles:
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), (a * b).sum(axis=-1)))


def nearest_axis(vector: Doubles) -> Doubles:
    axis = np.argmax(np.abs(vector))
    return np.eye(3)[axis] * (np.sign(vector[axis]) or 1)


def has_limbs(roles: Collection[str]) -> bool:
    """Whether the rig has the hips, arms and legs that the measures below need."""
    return set(roles) >= {"Hips", "LeftUpperLeg", "RightUpperLeg", "LeftUpperArm", "RightUpperArm"}


def middle(points: Doubles, roles: Roles, part: str) -> Doubles:
    """Halfway between the left and the right one."""
    return (points[..., roles["Left" + part], :] + points[..., roles["Right" + part], :]) / 2


def leftward(points: Doubles, roles: Roles, part: str = "UpperLeg") -> Doubles:
    return points[..., roles["Left" + part], :] - points[..., roles["Right" + part], :]


def trunk(points: Doubles, roles: Roles) -> Doubles:
    """From between the thighs to between the upper arms."""
    return middle(points, roles, "UpperArm") - middle(points, roles, "UpperLeg")


def limb_span(points: Doubles, roles: Roles, side: str, parts: tuple[str, ...]) -> Doubles:
    """From a limb's first joint to its last: zero, if it is of one piece."""
    joints = limb(roles, side, parts)
    return points[..., joints[-1], :] - points[..., joints[0], :]


def limb_length(points: Doubles, roles: Roles, side: str, parts: tuple[str, ...]) -> float:
    return sum(distance(points[a], points[b]) for a, b in pairwise(limb(roles, side, parts)))


def leg_length(points: Doubles, roles: Roles) -> float:
    """A leg that lacks an ankle is taken to be as long as the trunk."""
    is_whole = all(side + "Foot" in roles for side in SIDES)
    length = sum(limb_length(points, roles, side, LEG) for side in SIDES) / 2 if is_whole else 0.0
    return length or float(np.linalg.norm(trunk(points, roles))) or 1.0


def standing_error(points: Doubles, roles: Roles) -> float:
    """How far a pose is from standing straight along the nearest axis. Up to 1, it stands."""
    spine = trunk(points, roles)
    up = nearest_axis(spine)
    left, right = (limb_span(points, roles, side, LEG) for side in SIDES)
    across = normalize(leftward(points, roles))
    stride = np.linalg.norm(np.cross(left - right, across)) / leg_length(points, roles)
    return max(
        float(degrees_between(spine, up)) / 30,
        *(float(degrees_between(leg, -up)) / 35 for leg in (left, right)),
        float(degrees_between(across, leftward(points, roles, "UpperArm"))) / 25,
        float(stride) / 0.25,
    )


def is_on_all_fours(points: Doubles, roles: Roles) -> bool:
    """The trunk lies across the legs, and the arms reach down beside them."""
    legs = limb_span(points, roles, "Left", LEG) + limb_span(points, roles, "Right", LEG)
    arms = [limb_span(points, roles, side, ARM) for side in SIDES]
    is_level = degrees_between(trunk(points, roles), -legs) > 50
    return bool(is_level and all(arm.any() and degrees_between(arm, legs) < 40 for arm in arms))


def body_axes(points: Doubles, roles: Roles) -> Doubles:
    """The columns are a rig's left, up and forward. An axis that the bones do not determine is glTF's."""

    def span(*choices: tuple[str, str]) -> Doubles | None:
        spans = (points[roles[b]] - points[roles[a]] for a, b in choices if a in roles and b in roles)
        return next((span for span in spans if span.any()), None)

    spine = span(("Hips", "Head"), ("Hips", "Neck1"), ("LeftFoot", "LeftUpperLeg"), ("LeftLowerLeg", "LeftUpperLeg"))
    if has_limbs(roles) and not is_on_all_fours(points, roles) and standing_error(points, roles) <= 1:
        spine = nearest_axis(trunk(points, roles))
    up = Y if spine is None else _snapped(spine, _UPRIGHT)
    across = span(("RightUpperLeg", "LeftUpperLeg"), ("RightUpperArm", "LeftUpperArm"))
    forward = np.cross(X if across is None else across, up)
    if not forward.any():
        return np.eye(3)
    left = normalize(np.cross(up, _snapped(forward, _SQUARE)))
    return np.stack([left, up, np.cross(left, up)], axis=1)


def _snapped(vector: Doubles, least_cosine: float) -> Doubles:
    """A direction, put exactly on an axis if it is near one: a rest pose may lean, but the ground does not."""
    axis = nearest_axis(vector)
    return axis if normalize(vector) @ axis > least_cosine else normalize(vector)
