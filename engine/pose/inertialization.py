"""Inertialization: the old pose's offset from the new one decays to nothing, starting at the old velocity."""

from ..native.compiler import inline, routine
from ..native.vectors import WIDTH, absolute, copysign, if_above, load, store
from .blending import add_pose, weighted_sum
from .layout import BLOCK, SCALE, Pose, SkeletonData


@inline
def decay(t: float) -> tuple[float, float]:
    """The weights of an offset, and of its velocity times the fade's length, at `t` from 0 to 1.

    They make a cubic that ends at rest.
    """
    left = (1.0 - t) * (1.0 - t)
    return left * (1.0 + 2.0 * t), left * t


@routine
def inertialize(
    skeleton: SkeletonData,
    pose: Pose,
    offset: Pose,
    offset_weight: float,
    velocity: Pose,
    seconds: float,
    is_additive: bool,
) -> None:
    """Add part of an offset to a pose, and `seconds` of its velocity. `velocity` is overwritten."""
    change = velocity
    weighted_sum(velocity, seconds, offset, offset_weight, change)
    weighted_sum(skeleton.zero_difference, 1.0 - offset_weight, change, 1.0, change)
    # A scale stops at zero, since beyond it the joint would show inside out. A difference holds its ratio less 1.
    for block in range(0, skeleton.blocks * BLOCK, BLOCK):
        for at in range(block + SCALE, block + BLOCK, WIDTH):
            scale = load(pose, at) + (1.0 if is_additive else 0.0)
            side = if_above(absolute(scale), 0.0, scale, load(offset, at) + 1e-30)
            store(change, at, if_above(0.0, (scale + load(change, at)) * copysign(1.0, side), -scale, load(change, at)))
    add_pose(skeleton, pose, change, 1.0, skeleton.full_mask, False)
