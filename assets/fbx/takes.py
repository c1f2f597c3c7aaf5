"""FBX takes as glTF animations."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...engine.data.clip import Channel, ChannelPath
from ...engine.data.sampling import sample_channel
from ...engine.math import quaternions
from ..clip_names import is_default_name
from ..glb import Binary, Object, Track
from .blend_shapes import weight_keys
from .scene import Keys, Scene, Take

_SAME_TIME = 1e-6  # seconds


def write_takes(scene: Scene, shown: Sequence[int], stem: str, binary: Binary) -> list[Object]:
    """An animation for each take that moves something. `shown` lists the nodes that have a mesh."""
    moving = [(take.name, tracks) for take in scene.takes if (tracks := list(_tracks(scene, shown, take)))]
    names = _clip_names([name for name, _ in moving], stem)
    return [{"name": name} | binary.animation(tracks) for name, (_, tracks) in zip(names, moving, strict=True)]


def _clip_names(names: list[str], stem: str) -> list[str]:
    """A take that nobody named is named after its file."""
    is_alone = sum(map(is_default_name, names)) == 1 and stem not in names
    return [(stem if is_alone else f"{stem} {name}") if stem and is_default_name(name) else name for name in names]


def _tracks(scene: Scene, shown: Sequence[int], take: Take) -> Iterator[Track]:
    for (index, path), keys in take.transforms.items():
        # Without the keys that only repeat the rest pose, a clip leaves another character's bones their own lengths.
        if (index, path) in take.authored or not np.allclose(keys.values, scene.nodes[index].rest[path], 1e-7, 1e-9):
            yield _track(take, index, path, keys)
    for index in shown:
        mesh = scene.nodes[index].mesh
        if mesh is not None and (keys := weight_keys(scene.meshes[mesh].blend_channels, take.blend_weights)):
            yield _track(take, index, "weights", keys)


def _track(take: Take, node: int, path: ChannelPath, keys: Keys) -> Track:
    """The keys from the take's start to its end, timed from 0."""
    key_times = (keys.times - take.start).astype(np.float32)
    duration = np.float32(take.end - take.start)
    is_constant = (keys.values == keys.values[0]).all()
    is_inside = (key_times > _SAME_TIME) & (key_times < duration - _SAME_TIME) & ~is_constant
    times = np.unique(np.array([0, *key_times[is_inside], duration]))
    values = sample_channel(Channel(node, path, "LINEAR", key_times, keys.values.astype(np.float32)), times)
    return Track(node, path, times, quaternions.align_signs(values) if path == "rotation" else values)
