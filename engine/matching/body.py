"""The nodes of a model that motion matching measures."""

from typing import NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.hierarchy import ancestors, subtree
from ..data.model import Model
from ..errors import AssetError
from ..pose.skeleton import skeleton_of
from ..retarget.feet import Feet, find_feet
from ..retarget.root_node import find_root

_SHORTEST_LEG = 0.1  # of the body's height
# Where each part is among the points that are measured in a frame.
FEET = 0, 1
HIPS = 2
HANDS = 3, 4
TOES = 5, 6  # the fingertips follow


class Body(NamedTuple):
    feet: Feet
    hips: int
    sides: list[tuple[int, int]]  # a humanoid's left and right hip and shoulder joints, which tell its heading
    hands: list[int]  # a humanoid's; for any other body, its hips twice
    tips: list[int]  # the ends of the limbs, which move fastest
    left_of_hips: Doubles  # in their own space; it tells the heading of any other body
    leg_length: float  # from the hips to a foot, at rest
    front: float  # radians about +Y from +Z to where it faces at rest
    hips_at_rest: Doubles  # on the ground
    floor_heights: Doubles  # of the two feet and the two toes, when they stand on the floor

    @property
    def has_toes(self) -> bool:
        return self.tips[0] != self.feet.left.node


def body_of(model: Model) -> Body:
    return model._prepared(_find_body)


def _find_body(model: Model) -> Body:
    feet = find_feet(model)
    if feet is None:
        raise AssetError(
            f"{model.name} has no feet, and motion matching compares frames by them; "
            'it needs a left and a right leg, best with ankles named like "LeftFoot" and "RightFoot"'
        )
    bones = model.humanoid or {}
    hips = bones["hips"] if "hips" in bones else _above_feet(model, feet)
    parts = [part for part in ("UpperLeg", "UpperArm") if bones.keys() >= {f"left{part}", f"right{part}"}]
    sides = [(bones[f"left{part}"], bones[f"right{part}"]) for part in parts]
    hands = [bones.get(hand, hips) for hand in ("leftHand", "rightHand")]
    tips = [_farthest_below(model, end) for end in (feet.left.node, feet.right.node, *hands)]
    x, _, z = model.facing if sides else feet.forward
    at_rest = skeleton_of(model).rest_matrices
    rest = at_rest[hips]
    ankles = [at_rest[foot.node, :3] @ (*foot.point, 1) for foot in (feet.left, feet.right)]
    floor_heights = np.vstack([ankles, at_rest[tips[:2], :3, 3]])[:, 1].clip(0)
    leg_length = max(float(np.linalg.norm(ankles[0] - rest[:3, 3])), _SHORTEST_LEG * feet.height)
    on_ground = rest[:3, 3] * (1, 0, 1)
    is_at_origin = np.linalg.norm(on_ground) < feet.height  # a capture's rig may rest anywhere
    left = np.linalg.pinv(rest[:3, :3]) @ (z, 0, -x)
    front = float(np.arctan2(x, z))
    return Body(feet, hips, sides, hands, tips, left, leg_length, front, on_ground * is_at_origin, floor_heights)


def _farthest_below(model: Model, node: int) -> int:
    below = subtree(model.nodes, node)
    positions = skeleton_of(model).rest_matrices[below, :3, 3]
    return below[np.linalg.norm(positions - positions[0], axis=1).argmax()]


def _above_feet(model: Model, feet: Feet) -> int:
    """The node where the legs meet, or the root if that lies below it, as when the feet hang beside the body."""
    left, right = (ancestors(model.nodes, foot.node) for foot in (feet.left, feet.right))
    shared = [node for node in left if node in right]
    root = find_root(model)
    if root is not None and root not in shared:
        return root
    return shared[-1] if shared else feet.left.node
