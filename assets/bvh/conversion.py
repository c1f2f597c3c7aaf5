"""A BVH take as a GLB: a node for each joint and end site, a skin over the joints, and one animation."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...engine.arrays import Doubles
from ...engine.math import quaternions
from ..files import decode_text
from ..glb import Binary, Converted, Track
from .parser import POSITIONS, ROTATIONS, SCALES, Joint, Take, parse

_PADDING = "\0\x1a"  # that old programs end a text file with


def convert_bvh(data: bytes, name: str, clip_name: str) -> Converted:
    """The file's units and axes are kept. Errors call it `name`."""
    take = parse(decode_text(data, name).rstrip(_PADDING), name)
    binary = Binary()
    tree = {
        "asset": {"version": "2.0", "generator": "Gambol"},
        "scene": 0,
        "scenes": [{"nodes": [index for index, joint in enumerate(take.joints) if joint.parent is None]}],
        "nodes": _nodes(take.joints),
        "skins": [_skin(take.joints, binary)],
        "animations": [_animation(take, binary) | {"name": clip_name}] if len(take.frames) else [],
    }
    repairs = []
    if len(take.frames) != take.stated_frames:
        repairs.append(("Frames", f"states {take.stated_frames:,}, but there are {len(take.frames):,}; all are played"))
    return Converted(binary.glb(tree), repairs)


def _nodes(joints: Sequence[Joint]) -> list[dict[str, Any]]:
    nodes: list[dict[str, Any]] = [{"name": joint.name, "translation": joint.offset} for joint in joints]
    for index, joint in enumerate(joints):
        if joint.parent is not None:
            nodes[joint.parent].setdefault("children", []).append(index)
            if joint.is_end_site:
                nodes[index]["name"] = f"{joints[joint.parent].name}_End"
    return nodes


def _skin(joints: Sequence[Joint], binary: Binary) -> dict[str, Any]:
    positions = np.array([joint.offset for joint in joints])
    for index, joint in enumerate(joints):
        if joint.parent is not None:
            positions[index] += positions[joint.parent]
    indices = [index for index, joint in enumerate(joints) if not joint.is_end_site]
    inverse_binds = np.tile(np.eye(4, dtype=np.float32), (len(indices), 1, 1))
    inverse_binds[:, 3, :3] = -positions[indices]
    return {"joints": indices, "inverseBindMatrices": binary.accessor(inverse_binds.reshape(-1, 16), "binds")}


def _animation(take: Take, binary: Binary) -> dict[str, Any]:
    times = np.arange(len(take.frames)) * take.frame_time
    return binary.animation(
        Track(index, path, times, values)
        for index, joint in enumerate(take.joints)
        for path, values in _keys(joint, take.frames)
    )


def _keys(joint: Joint, frames: Doubles) -> Iterator[tuple[str, Doubles]]:
    for path, channels, rest in (("translation", POSITIONS, joint.offset), ("scale", SCALES, (1.0, 1.0, 1.0))):
        if joint.columns.keys() & channels:
            values = np.tile(rest, (len(frames), 1))
            for axis, channel in enumerate(channels):
                if channel in joint.columns:
                    values[:, axis] = frames[:, joint.columns[channel]]  # it replaces the offset
            yield path, values
    if joint.columns.keys() & ROTATIONS:
        yield "rotation", _rotations(joint, frames)


def _rotations(joint: Joint, frames: Doubles) -> Doubles:
    """The channel that is listed first is the outermost rotation."""
    rotations = quaternions.IDENTITY
    for channel, column in joint.columns.items():
        if channel in ROTATIONS:
            half_angles = np.radians(frames[:, column]) / 2
            about_axis = np.zeros((len(frames), 4))
            about_axis[:, ROTATIONS.index(channel)] = np.sin(half_angles)
            about_axis[:, 3] = np.cos(half_angles)
            rotations = quaternions.multiply(rotations, about_axis)
    return quaternions.align_signs(rotations)
