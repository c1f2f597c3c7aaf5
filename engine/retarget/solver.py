"""The target's local rotations and translations for the source's pose, at many times at once."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.clip import Channel
from ..data.sampling import model_matrices
from ..math import quaternions
from .ground import correction, lowest_points
from .pairing import Bone
from .rest import Ground, RestPoses

Keys = dict[tuple[int, Literal["rotation", "translation"]], Doubles]
_Matrices = dict[int | None, Doubles]  # of the target's nodes in model space, at each time


class RootTransfer(NamedTuple):
    """Moves the character's displacement from the target's hips to its root, where root motion reads it."""

    target: int  # the target's root node
    source: int  # the source node that has the displacement
    on_ground: bool = False  # the source has no root: use its hips' motion along the ground since the first frame
    with_rotation: bool = True


class _NodeMotion(NamedTuple):
    """A source node in the target's space: its rotation from rest, its position, and its offset from rest."""

    rotation_delta: Doubles
    position: Doubles
    offset: Doubles


def solve(rest: RestPoses, channels: Sequence[Channel], root: RootTransfer | None, times: Doubles) -> Keys:
    """One row for each time, for every driven property of the target."""
    pairing = rest.pairing
    wanted = pairing.followed() | {aim.source for aim in rest.aims.values() if aim.source is not None}
    wanted |= {thigh.source for thigh in rest.thighs}
    motions = source_motions(rest, channels, sorted(wanted), times)
    keys: Keys = {}
    world: _Matrices = {None: np.eye(4)[None]}

    for index in rest.order:
        node = pairing.target[index]
        bone = pairing.bones.get(index)
        parent = world[node.parent]
        at_rest = rest.target[index]
        local = rest.unposed[index]
        local = local if node.parent is None else np.linalg.pinv(rest.unposed[node.parent]) @ local
        if bone is not None:
            rotation_delta = quaternions.multiply(_rotation_delta_of(bone, motions), rest.alignments[index])
            position = _position_of(index, rest, rotation_delta, motions, world)
        elif (carrier := pairing.followers.get(index)) is not None:
            change = world[carrier] @ np.linalg.pinv(rest.target[carrier])
            rotation_delta = quaternions.from_matrices(change)
            position = (change @ at_rest[:, 3])[:, :3]
        elif root is not None and index == root.target:
            rotation_delta, offset = _root_motion(rest, channels, root, times)
            position = at_rest[:3, 3] + rest.ratio * offset
        else:
            world[index] = parent @ local
            continue

        into_parent = np.linalg.pinv(parent[:, :3, :3])
        scale = np.array(tuple(node.scale))
        # Signs are undone first: they are the node's own mirror, which is no part of its rotation.
        rotation = quaternions.from_matrices(
            into_parent @ quaternions.to_matrices(rotation_delta) @ at_rest[:3, :3] * np.where(scale < 0, -1, 1)
        )
        if bone is not None and (aim := rest.aims.get(index)) and aim.source is not None:
            # Done in the parent's space, this is exact whatever stretches the source or scales the target.
            reach = (np.linalg.pinv(at_rest) @ np.append(aim.target, 1))[:3] * scale
            direction = motions[aim.source].position - motions[bone.source].position
            swing = quaternions.between(quaternions.rotate(rotation, reach), _apply(into_parent, direction))
            rotation = quaternions.multiply(swing, rotation)

        local = np.tile(local, (len(times), 1, 1))
        keys[index, "rotation"] = rotation
        local[:, :3, :3] = quaternions.to_matrices(rotation) * scale
        if position is not None:
            keys[index, "translation"] = local[:, :3, 3] = _apply(into_parent, position - parent[:, :3, 3])
        world[index] = parent @ local
    if rest.ground:
        _raise_body(rest, keys, world, _ground_correction(rest, rest.ground, channels, world, times))
    return keys


def _ground_correction(
    rest: RestPoses, ground: Ground, channels: Sequence[Channel], world: _Matrices, times: Doubles
) -> Doubles:
    nodes = [node for parts in ground.source.values() for node in parts]
    matrices = model_matrices(rest.pairing.source, channels, times, nodes).swapaxes(0, 1)
    source = lowest_points(ground.source, dict(zip(nodes, matrices, strict=True)), rest.source_up)
    target = lowest_points(ground.target, world, rest.up)
    return correction(
        {region: (heights - ground.source_height) * rest.ratio for region, heights in source.items()},
        {region: heights - ground.target_height for region, heights in target.items()},
        rest.size,
        is_floor_known=ground.is_known,
    )


def _raise_body(rest: RestPoses, keys: Keys, world: _Matrices, heights: Doubles) -> None:
    """Move the whole body up: its hips, and the loose bones that do not hang from them."""
    pairing = rest.pairing
    raised: set[int | None] = set()
    for index in rest.order:
        parent = pairing.target[index].parent
        if parent in raised:
            raised.add(index)
        elif (index, "translation") in keys and (index in pairing.bones or index in pairing.followers):
            raised.add(index)
            keys[index, "translation"] += heights[:, None] * (np.linalg.pinv(world[parent][:, :3, :3]) @ rest.up)


def source_motions(
    rest: RestPoses, channels: Sequence[Channel], nodes: Sequence[int], times: Doubles
) -> dict[int, _NodeMotion]:
    """The motion of some of the source's nodes, in the target's space."""
    matrices = model_matrices(rest.pairing.source, channels, times, nodes)
    at_rest = rest.source[list(nodes)]
    now, before = (quaternions.multiply(rest.facing, quaternions.from_matrices(m)) for m in (matrices, at_rest))
    rotation_deltas = quaternions.multiply(now, quaternions.conjugate(before))
    positions, rest_positions = (quaternions.rotate(rest.facing, m[..., :3, 3]) for m in (matrices, at_rest))
    return {
        node: _NodeMotion(rotation_deltas[:, i], positions[:, i], positions[:, i] - rest_positions[i])
        for i, node in enumerate(nodes)
    }


def heading_change(rotation_deltas: Doubles, up: Doubles) -> Doubles:
    """The part about `up` of each rotation, relative to the first."""
    change = quaternions.multiply(rotation_deltas, quaternions.conjugate(rotation_deltas[0]))
    return quaternions.normalize(np.column_stack([np.outer(change[:, :3] @ up, up), change[:, 3]]))


def _apply(matrices: np.ndarray, vectors: Doubles) -> Doubles:
    return (matrices @ vectors[..., None])[..., 0]


def _rotation_delta_of(bone: Bone, motions: dict[int, _NodeMotion]) -> Doubles:
    rotation_delta = motions[bone.source].rotation_delta
    if bone.next_source is None:
        return rotation_delta
    return quaternions.slerp(rotation_delta, motions[bone.next_source].rotation_delta, bone.blend_weight)


def _position_of(
    index: int, rest: RestPoses, rotation_delta: Doubles, motions: dict[int, _NodeMotion], world: _Matrices
) -> Doubles | None:
    """Where a bone must be in model space, or None if it keeps its rest offset from its parent."""
    bone = rest.pairing.bones[index]
    rest_position = rest.target[index, :, 3]
    if bone.translates and rest.thighs:
        centre = np.mean([rest.target[thigh.target, :3, 3] for thigh in rest.thighs], axis=0)
        offset = np.mean([motions[thigh.source].offset for thigh in rest.thighs], axis=0)
        return centre + rest.lift + rest.ratio * offset + quaternions.rotate(rotation_delta, rest_position[:3] - centre)
    if bone.translates:
        return rest_position[:3] + rest.lift + rest.ratio * motions[bone.source].offset
    if bone.anchor is not None:
        return (world[bone.anchor] @ (np.linalg.pinv(rest.target[bone.anchor]) @ rest_position))[:, :3]
    return None


def _root_motion(
    rest: RestPoses, channels: Sequence[Channel], root: RootTransfer, times: Doubles
) -> tuple[Doubles, Doubles]:
    rotation_delta, _, offset = source_motions(rest, channels, [root.source], np.append(0.0, times))[root.source]
    if root.on_ground:
        offset = offset - offset[0]
        rotation_delta = heading_change(rotation_delta, rest.up)
        offset = offset - np.outer(offset @ rest.up, rest.up)
    return (rotation_delta[1:] if root.with_rotation else np.tile(quaternions.IDENTITY, (len(times), 1))), offset[1:]
