"""A humanoid's reference pose: the standing pose from which its motion is measured.

That is usually the file's rest pose. But a file may rest at a stray frame, and motion capture in no pose at all.
Poses here are (nodes, 4, 4) matrices in model space.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.clip import Clip
from ..data.hierarchy import ancestors, parents_first, subtree
from ..data.sampling import model_matrices, rest_pose
from ..data.skeleton import Node, Skeleton
from ..math import quaternions
from . import posture, symmetry
from .posture import Y, Z, degrees_between, has_limbs, leftward, nearest_axis, normalize
from .roles import LEG, SIDES, Roles, limb, role_above

_MOST_FRAMES = 240
_UPRIGHT = 45  # degrees that the trunk may lean in a frame that counts as upright
_NEAR = 0.5  # leg lengths


class Reference(NamedTuple):
    pose: Doubles
    stands: bool = True  # False if no standing pose was found, and `pose` is merely the rest pose
    is_captured: bool = False  # it comes from a clip's frames, so it knows the ground's height only roughly
    ground: float | None = None  # the height of the ground under it, if that is not simply its lowest point


def upright_bind_pose(nodes: Sequence[Node], skeletons: Sequence[Skeleton], rest: Doubles) -> Doubles:
    """The pose in which the skin was bound, without the lean or the travel that its top joint has at rest."""
    pose = symmetry.bind_pose(nodes, skeletons, rest)
    skeleton = max(skeletons, key=lambda each: len(each.joints))
    tops = [index for index in skeleton.joints if nodes[index].parent not in skeleton.joints]
    if not tops:
        return pose
    top = max(tops, key=lambda index: len(subtree(nodes, index)))
    inverse_bind = skeleton.inverse_binds[skeleton.joints.index(top)].T
    placement = np.nan_to_num(rest[top] @ inverse_bind)
    turn = _nearest_rotation(placement[:3, :3])
    first = nearest_axis(turn[:, 0])
    second = nearest_axis(turn[:, 1] - first * (first @ turn[:, 1]))
    placement[:3, :3] = np.stack([first, second, np.cross(first, second)], axis=1) @ turn.T @ placement[:3, :3]
    placement[:3, 3] = 0
    body = list({index for top in tops for index in subtree(nodes, top)})
    pose[body] = placement @ np.linalg.pinv(np.nan_to_num(pose[top] @ inverse_bind)) @ pose[body]
    return pose


@np.errstate(all="ignore")
def reference_pose(
    nodes: Sequence[Node], skeletons: Sequence[Skeleton], roles: Roles, clips: Sequence[Clip]
) -> Reference:
    """The rest pose if it stands, or else the bind pose, or else one worked out from the first clip."""
    rest = rest_pose(nodes)
    if not has_limbs(roles) or posture.standing_error(rest[:, :3, 3], roles) <= 1:
        return Reference(rest)
    if skeletons and posture.standing_error((bound := upright_bind_pose(nodes, skeletons, rest))[:, :3, 3], roles) <= 1:
        return Reference(bound)
    for clip in clips[:1]:
        frames = _frames(clip, range(len(nodes)))
        spine = nearest_axis(normalize(posture.trunk(frames[..., :3, 3], roles)).mean(axis=0))
        for up in Y, spine:
            if (upright := _is_upright(frames[..., :3, 3], roles, up)).any():
                return Reference(_mean_stance(nodes, roles, frames[upright], rest, up), is_captured=True)
    return Reference(rest, stands=False)


@np.errstate(all="ignore")
def placed_for(clip: Clip, roles: Roles, reference: Reference, *, may_turn: bool) -> Reference:
    """A reference pose, moved to where the clip plays if it plainly stands somewhere else."""
    pose = reference.pose
    frames = _frames(clip, [index for role, index in roles.items() if not role[-1].isdigit()])[..., :3, 3]
    body = _body(clip.nodes, roles)
    hips = roles["Hips"]
    size = posture.leg_length(pose[:, :3, 3], roles)
    _, up, forward = posture.body_axes(pose[:, :3, 3], roles).T

    if may_turn and up @ Y < 0.9 and _is_upright(frames, roles, Y).mean() > 0.5:
        turn = quaternions.to_matrices(quaternions.between(up, Y))
        pose = _moved(pose, body, turn, np.zeros(3), pose[hips, :3, 3])
        up = Y
        forward = turn @ forward
    headings = normalize(np.cross(leftward(frames, roles), up))
    from_usual, from_own = (degrees_between(headings[[0, len(headings) // 2]], way).max() for way in (Z, forward))
    if may_turn and up @ Y > 0.9 and from_usual < min(30, from_own - 20):
        pose = _moved(pose, body, _heading_frames(pose[:, :3, 3], roles, up).T, np.zeros(3), pose[hips, :3, 3])

    shift, is_on_ground = _shift_to_ground(clip.nodes, roles, reference._replace(pose=pose), frames, up)
    here, start = (point - up * (point @ up) for point in (pose[hips, :3, 3], frames[0, hips]))
    is_astray = np.linalg.norm(here) > _NEAR * size / 2
    if is_astray and np.linalg.norm(start) < min(_NEAR * size, np.linalg.norm(start - here)):
        shift -= here
    elif (is_astray or not is_on_ground) and np.linalg.norm(start - here) > _NEAR * size:
        shift += start - here
    pose = _moved(pose, body, np.eye(3), shift, np.zeros(3))
    return reference._replace(pose=pose, ground=0.0 if is_on_ground else None)


def _shift_to_ground(
    nodes: Sequence[Node], roles: Roles, reference: Reference, frames: Doubles, up: Doubles
) -> tuple[Doubles, bool]:
    """What takes a pose's feet to the level of a clip's, and whether they are known to stand on a ground at 0."""
    feet = [index for side in SIDES for index in limb(roles, side, ("Foot", "Toes"))]
    if not feet:
        return np.zeros(3), bool(reference.pose[roles["LeftUpperLeg"], :3, 3] @ up > 0)
    points = reference.pose[:, :3, 3]
    size = posture.leg_length(points, roles)
    level = (points[feet] @ up).min()
    lowest = min((points[subtree(nodes, foot)] @ up).min() for foot in feet)
    if not reference.is_captured and -0.05 < lowest / size < (0.15 if len(feet) > 2 else 0.3):
        return np.zeros(3), True
    upright = _is_upright(frames, roles, up)
    played = np.percentile((frames[upright][:, feet] @ up).min(axis=1), 25) if upright.any() else 0.0
    is_near = abs(played - level) < 0.1 * size or (not upright.any() and frames[:, roles["Hips"]].dot(up).min() < 0)
    return up * (0.0 if is_near and not reference.is_captured else played - level), False


def facing_forward(nodes: Sequence[Node], roles: Roles, pose: Doubles) -> Doubles:
    """A captured pose, turned to face exactly the way that counts as its forward."""
    points = pose[:, :3, 3]
    axes = posture.body_axes(points, roles)
    turn = axes @ _heading_frames(points, roles, axes[:, 1]).T
    return _moved(pose, _body(nodes, roles), turn, np.zeros(3), points[roles["Hips"]])


def _frames(clip: Clip, wanted: Sequence[int]) -> Doubles:
    """(frames, nodes, 4, 4), and zero for the nodes that are not wanted."""
    times = np.linspace(0, clip.duration, int(min(clip.duration * 30 + 2, _MOST_FRAMES)))
    frames = np.zeros((len(times), len(clip.nodes), 4, 4))
    frames[:, wanted] = np.nan_to_num(model_matrices(clip.nodes, clip.channels, times, wanted))
    return frames


def _body(nodes: Sequence[Node], roles: Roles) -> list[int]:
    """Every node but those that the hips hang from."""
    carriers = set(ancestors(nodes, roles["Hips"]))
    return [index for index in parents_first(nodes) if index not in carriers]


def _moved(pose: Doubles, indices: Sequence[int], turn: Doubles, shift: Doubles, pivot: Doubles) -> Doubles:
    change = np.eye(4)
    change[:3, :3] = turn
    change[:3, 3] = pivot - turn @ pivot + shift
    pose = pose.copy()
    pose[list(indices)] = change @ pose[list(indices)]
    return pose


def _is_upright(points: Doubles, roles: Roles, up: Doubles) -> np.ndarray:
    legs = sum(posture.limb_span(points, roles, side, LEG) for side in SIDES)
    leans = degrees_between(posture.trunk(points, roles), up), degrees_between(np.asarray(legs), -up)
    return np.maximum(*leans) < _UPRIGHT


def _heading_frames(points: Doubles, roles: Roles, up: Doubles) -> Doubles:
    """Matrices whose columns are the pelvis's level left, up and forward."""
    forward = normalize(np.cross(leftward(points, roles), up))
    return np.stack([np.cross(up, forward), np.broadcast_to(up, forward.shape), forward], axis=-1)


def _nearest_rotation(matrices: Doubles) -> Doubles:
    left, _, right = np.linalg.svd(matrices)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def _parents_below(nodes: Sequence[Node], top: int) -> dict[int, int]:
    return {child: index for index in subtree(nodes, top) for child in nodes[index].children}


def _mean_stance(nodes: Sequence[Node], roles: Roles, frames: Doubles, rest: Doubles, up: Doubles) -> Doubles:
    """The mean of some upright frames, with the trunk and legs made straight and the feet as they are when planted.

    It stands at the origin, with its lowest joint exactly on the ground.
    """
    points = frames[..., :3, 3]
    forward = Z if abs(up @ Z) < 0.5 else -Y
    axes = np.stack([np.cross(up, forward), up, forward], axis=1)
    turns = quaternions.to_matrices(quaternions.from_matrices(frames))
    aligned = (axes @ _heading_frames(points, roles, up).swapaxes(1, 2))[:, None] @ turns
    mean = _nearest_rotation(aligned.mean(axis=0))
    level = {roles["Head"]} if "Head" in roles else set()  # bones that keep their mean when the rest is straightened
    for foot in (roles[side + "Foot"] for side in SIDES if side + "Foot" in roles):
        heights = points[:, foot] @ up
        planted = heights <= np.percentile(heights, 15)
        below = subtree(nodes, foot)
        mean[below] = _nearest_rotation(aligned[planted][:, below].mean(axis=0))
        level.add(foot)

    hips = roles["Hips"]
    parents = _parents_below(nodes, hips)
    for role, index in roles.items():
        if index != hips and index not in parents and (above := role_above(role, roles)):
            parents |= _parents_below(nodes, index) | {index: roles[above]}
    order = [hips]
    for index in order:
        order.extend(child for child, parent in parents.items() if parent == index)

    def assemble(corrections: dict[int, Doubles]) -> Doubles:
        pose = rest.copy()
        applied = {}
        for index in order:
            parent = parents.get(index, index)
            applied[index] = corrections[index] if index in corrections else applied[parent]
            stretch = turns[0, index].T @ frames[0, index, :3, :3]
            pose[index, :3, :3] = applied[index] @ mean[index] @ stretch
            offset = np.einsum("tji,tj->i", turns[:, parent], points[:, index] - points[:, parent]) / len(points)
            pose[index, :3, 3] = (pose[parent, :3, 3] + applied[parent] @ mean[parent] @ offset) * (index != hips)
        return pose

    def onto(start: Doubles, end: Doubles) -> Doubles:
        return quaternions.to_matrices(quaternions.between(start, end))

    bent = assemble({hips: np.eye(3)})[:, :3, 3]
    neck = bent[roles["Neck1"]] - posture.middle(bent, roles, "UpperLeg") if "Neck1" in roles else None
    corrections = dict.fromkeys(level, np.eye(3))
    corrections[hips] = onto(posture.trunk(bent, roles) if neck is None else neck, up)
    for joints in (limb(roles, side, LEG) for side in SIDES):
        corrections |= {a: onto(bent[b] - bent[a], -up) for a, b in pairwise(joints)}
    pose = assemble(corrections)
    legs = [index for side in SIDES for index in limb(roles, side, (*LEG, "Toes"))]
    pose[order, :3, 3] -= up * (pose[legs, :3, 3] @ up).min()
    return pose
