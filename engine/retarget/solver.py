"""The target's local rotations and translations for the source's pose, at many times at once."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.clip import Channel
from ..data.sampling import model_matrices
from ..math import quaternions
from .pairing import Bone
from .rest import RestPoses

Keys = dict[tuple[int, Literal["rotation", "translation"]], Doubles]


class RootTravel(NamedTuple):
    """The travel that the target's root takes over from its hips, so that root motion finds it."""

    target: int
    source: int
    on_ground: bool = False  # the source has only hips: take their travel on the ground, from the first frame
    with_turn: bool = True


class _Motion(NamedTuple):
    """A source node in the target's space: how it has turned from rest, where it is, and how far it has shifted."""

    turn: Doubles
    position: Doubles
    shift: Doubles


def solve(rest: RestPoses, channels: Sequence[Channel], root: RootTravel | None, times: Doubles) -> Keys:
    """One row for each time, for every driven property of the target."""
    pairing = rest.pairing
    wanted = pairing.followed() | {bone.tip.source for bone in pairing.bones.values() if bone.tip}
    motions = source_motions(rest, channels, sorted(wanted), times)
    keys: Keys = {}
    world: dict[int | None, Doubles] = {None: np.eye(4)[None]}

    for index in rest.order:
        node, bone = pairing.target[index], pairing.bones.get(index)
        parent, at_rest = world[node.parent], rest.target[index]
        local = np.linalg.pinv(rest.target[node.parent]) @ at_rest if node.parent is not None else at_rest
        if bone is not None:
            turn = quaternions.multiply(_turn_of(bone, motions), rest.alignments[index])
            position = _position_of(index, rest, motions, world)
        elif root is not None and index == root.target:
            turn, shift = _root_motion(rest, channels, root, times)
            position = at_rest[:3, 3] + rest.ratio * shift
        else:
            world[index] = parent @ local
            continue

        into_parent, scale = np.linalg.pinv(parent[:, :3, :3]), np.array(tuple(node.scale))
        # Signs are undone first: they are the node's own mirror, which is no part of its rotation.
        rotation = quaternions.from_matrices(
            into_parent @ quaternions.to_matrices(turn) @ at_rest[:3, :3] * np.where(scale < 0, -1, 1)
        )
        if bone is not None and bone.tip is not None:
            # Done in the parent's space, this is exact whatever stretches the source or scales the target.
            reach = (np.linalg.pinv(at_rest) @ rest.target[bone.tip.target, :, 3])[:3] * scale
            direction = motions[bone.tip.source].position - motions[bone.source].position
            swing = quaternions.between(quaternions.rotate(rotation, reach), _apply(into_parent, direction))
            rotation = quaternions.multiply(swing, rotation)

        local = np.tile(local, (len(times), 1, 1))
        keys[index, "rotation"] = rotation
        local[:, :3, :3] = quaternions.to_matrices(rotation) * scale
        if position is not None:
            keys[index, "translation"] = local[:, :3, 3] = _apply(into_parent, position - parent[:, :3, 3])
        world[index] = parent @ local
    return keys


def source_motions(
    rest: RestPoses, channels: Sequence[Channel], nodes: Sequence[int], times: Doubles
) -> dict[int, _Motion]:
    """What these nodes of the source do, as seen in the target's space."""
    matrices = model_matrices(rest.pairing.source, channels, times, nodes)
    at_rest = rest.source[list(nodes)]
    now, before = (quaternions.multiply(rest.facing, quaternions.from_matrices(m)) for m in (matrices, at_rest))
    turns = quaternions.multiply(now, quaternions.conjugate(before))
    positions, homes = (quaternions.rotate(rest.facing, m[..., :3, 3]) for m in (matrices, at_rest))
    return {node: _Motion(turns[:, i], positions[:, i], positions[:, i] - homes[i]) for i, node in enumerate(nodes)}


def heading_change(turns: Doubles, up: Doubles) -> Doubles:
    """The part about `up` of each turn since the first."""
    change = quaternions.multiply(turns, quaternions.conjugate(turns[0]))
    return quaternions.normalize(np.column_stack([np.outer(change[:, :3] @ up, up), change[:, 3]]))


def _apply(matrices: np.ndarray, vectors: Doubles) -> Doubles:
    return (matrices @ vectors[..., None])[..., 0]


def _turn_of(bone: Bone, motions: dict[int, _Motion]) -> Doubles:
    turn = motions[bone.source].turn
    return turn if bone.next_source is None else quaternions.slerp(turn, motions[bone.next_source].turn, bone.share)


def _position_of(
    index: int, rest: RestPoses, motions: dict[int, _Motion], world: dict[int | None, Doubles]
) -> Doubles | None:
    """Where a bone must be in model space, or None when its parent carries it."""
    bone, home = rest.pairing.bones[index], rest.target[index, :, 3]
    if bone.travels:
        return home[:3] + rest.lift + rest.ratio * motions[bone.source].shift
    if bone.anchor is not None:
        return (world[bone.anchor] @ (np.linalg.pinv(rest.target[bone.anchor]) @ home))[:, :3]
    return None


def _root_motion(
    rest: RestPoses, channels: Sequence[Channel], root: RootTravel, times: Doubles
) -> tuple[Doubles, Doubles]:
    turn, _, shift = source_motions(rest, channels, [root.source], np.append(0.0, times))[root.source]
    if root.on_ground:
        shift = shift - shift[0]
        turn, shift = heading_change(turn, rest.up), shift - np.outer(shift @ rest.up, rest.up)
    return (turn[1:] if root.with_turn else np.tile(quaternions.IDENTITY, (len(times), 1))), shift[1:]
