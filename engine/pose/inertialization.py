"""Inertialization: the old pose's offset from the new one decays to nothing, starting at the old velocity."""

from ..native.compiler import inline, routine
from .blending import add_pose, weighted_sum
from .layout import Pose, SkeletonData


@inline
def decay(t: float) -> tuple[float, float]:
    """The weights of an offset, and of its velocity times the fade's length, at `t` from 0 to 1.

    They make a cubic that ends at rest.
    """
    left = (1.0 - t) * (1.0 - t)
    return left * (1.0 + 2.0 * t), left * t


@routine
def inertialize(
    skeleton: SkeletonData, pose: Pose, offset: Pose, offset_weight: float, velocity: Pose, seconds: float
) -> None:
    """Add part of an offset to a pose, and `seconds` of its velocity. `velocity` is overwritten."""
    weighted_sum(velocity, seconds, offset, offset_weight, velocity)
    weighted_sum(skeleton.zero_difference, 1.0 - offset_weight, velocity, 1.0, velocity)
    add_pose(skeleton, pose, velocity, 1.0, skeleton.full_mask)
