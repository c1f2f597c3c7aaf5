"""Clips as glTF animations."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...engine.data.clip import Channel, Clip, is_expression
from ...engine.data.model import Model
from ...engine.data.trimming import trim_channel, with_unit_keys
from ..glb import Binary
from ..gltf.accessors import normalized
from ..gltf.expression_keys import stored_pointer
from ..gltf.schema import POINTER, Object

_FLAGS = ("/visible", "/selectable", "/hoverable")  # pointers to booleans, which glTF keys as bytes


def write_animation(clip: Clip, source: Object, model: Model, binary: Binary) -> Object:
    """The JSON of a clip on `model`'s nodes. Extras are taken from `source`, the animation that it came from."""
    # A VRM animation has no expressions of its own: there, the channel of a node stands for each.
    storable = [channel for channel in clip.channels if model._avatar.expressions or not is_expression(channel)]
    channels = [_valid_for_gltf(channel, clip.duration) for channel in storable] or [_placeholder(model)]
    if max(channel.times[-1] for channel in channels) < np.float32(clip.duration):
        channels[0] = _held_until(channels[0], clip.duration)
    sources = {_key(entry["target"]): entry for entry in source.get("channels", [])}
    samplers: list[Object] = []
    plain_samplers: dict[tuple[object, ...], int] = {}
    entries = []
    for target, channel, output in _targets(channels, model):
        sampler: Object = {
            "input": binary.accessor(channel.times[:, None], "keys", bounds=True),
            "output": _store(output, channel, binary),
        }
        if channel.interpolation != "LINEAR":
            sampler["interpolation"] = channel.interpolation
        old = sources.get(_key(target), {})
        kept = _extras(source["samplers"][old["sampler"]]) if old else {}
        index = len(samplers) if kept else plain_samplers.setdefault(tuple(sampler.values()), len(samplers))
        if index == len(samplers):
            samplers.append(sampler | kept)
        entries.append({"sampler": index, "target": target | _extras(old.get("target", {}))} | _extras(old))
    others = {key: source[key] for key in ("extras", "extensions") if key in source}
    return ({"name": clip.name} if clip.name else {}) | {"channels": entries, "samplers": samplers} | others


def as_shorts(rotations: np.ndarray) -> np.ndarray:
    """Quaternions in the 16 bits a component that glTF allows for keys."""
    return np.round(np.clip(rotations, -1, 1) * np.iinfo(np.int16).max).astype(np.int16)


def _store(rows: np.ndarray, channel: Channel, binary: Binary) -> int:
    if channel.path == "rotation" and len(rows) > 2 and np.array_equal(normalized(shorts := as_shorts(rows)), rows):
        return binary.accessor(shorts, "keys", normalized=True)
    return binary.accessor(rows, "keys")


def _key(target: Object) -> tuple[object, ...]:
    return target.get("node"), target["path"], target.get("extensions", {}).get(POINTER, {}).get("pointer")


def _extras(part: Object) -> Object:
    return {"extras": part["extras"]} if "extras" in part else {}


def _valid_for_gltf(channel: Channel, duration: float) -> Channel:
    """glTF wants times that rise from 0, two keys for a spline, and unit rotations."""
    if channel.times[0] < 0 or channel.times[-1] > np.float32(duration):
        channel = trim_channel(channel, 0, duration)
    if channel.interpolation == "CUBICSPLINE" and channel.path == "rotation":
        channel = with_unit_keys(channel)
    if (channel.times[1:] == channel.times[:-1]).any():
        # A cut: move each earlier key back by the least step. Floats that are not negative order as their bits do.
        steps = np.arange(len(channel.times))
        bits = np.minimum.accumulate((np.abs(channel.times).view(np.int32) - steps)[::-1])[::-1] + steps
        kept = bits >= 0
        channel = channel._replace(times=bits[kept].astype(np.int32).view(np.float32), values=channel.values[kept])
    if channel.interpolation == "CUBICSPLINE" and len(channel.times) == 1:
        channel = channel._replace(interpolation="LINEAR", values=channel.values[:, 1])
    return channel


def _placeholder(model: Model) -> Channel:
    """glTF has no animation without a channel."""
    node = next((node for node in model.nodes if node.sheared_matrix is None), model.nodes[0])
    return Channel(node.index, "translation", "LINEAR", np.zeros(1, np.float32), np.array([node.position], np.float32))


def _held_until(channel: Channel, time: float) -> Channel:
    """A clip is as long as its last key."""
    values = np.concatenate([channel.values, channel.values[-1:]])
    if channel.interpolation == "CUBICSPLINE":
        values[-2, 2] = values[-1, 0] = 0
    return channel._replace(times=np.append(channel.times, np.float32(time)), values=values)


def _targets(channels: list[Channel], model: Model) -> Iterator[tuple[Object, Channel, np.ndarray]]:
    """Each glTF target, with its channel and its output accessor's rows."""
    morphed = Counter(channel.node for channel in channels if channel.path == "weights")
    for channel in channels:
        rows = channel.values.reshape(-1, channel.values.shape[-1])
        if is_expression(channel):
            yield _pointing(stored_pointer(channel.pointer)), channel, rows
        elif channel.path == "pointer" and rows.shape[1] == len(model.pointers[channel.pointer]):
            yield _pointing(channel.pointer), channel, _pointer_rows(channel.pointer, rows)
        elif channel.path == "pointer" or (channel.path == "weights" and morphed[channel.node] > 1):
            whole = channel.pointer or f"/nodes/{channel.node}/weights"
            for column in range(rows.shape[1]):
                yield _pointing(f"{whole}/{channel.first + column}"), channel, rows[:, column : column + 1]
        else:
            rows = _all_weights(channel, model).reshape(-1, 1) if channel.path == "weights" else rows
            yield {"node": channel.node, "path": channel.path}, channel, rows


def _pointer_rows(pointer: str, rows: np.ndarray) -> np.ndarray:
    """Keys of a whole value, in the accessor type that glTF has for it."""
    if pointer.endswith("/weights") or rows.shape[1] not in (1, 2, 3, 4, 16):
        rows = rows.reshape(-1, 1)
    return (rows != 0).astype(np.uint8) if pointer.endswith(_FLAGS) else rows


def _pointing(pointer: str) -> Object:
    return {"path": "pointer", "extensions": {POINTER: {"pointer": pointer}}}


def _all_weights(channel: Channel, model: Model) -> np.ndarray:
    """The keys, widened with the rest weights of the morph targets that they leave alone."""
    rest = model.nodes[channel.node].weights
    values = np.zeros((*channel.values.shape[:-1], len(rest)), np.float32)
    (values[:, 1] if channel.interpolation == "CUBICSPLINE" else values)[:] = rest
    values[..., channel.first : channel.first + channel.values.shape[-1]] = channel.values
    return values
