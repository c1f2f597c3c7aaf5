"""Animations as clips of checked channels."""

from functools import partial
from itertools import pairwise
from typing import cast

import numpy as np

from ...engine.arrays import Floats, frozen
from ...engine.data.clip import Channel, ChannelPath, Clip, Interpolation, key_values
from ...engine.data.skeleton import Node, Skeleton
from . import schema
from .accessors import WIDTHS, Accessors
from .expression_keys import expression_pointer
from .hierarchy import UNIT_TOLERANCE
from .pointers import ChannelTarget, Pointers

_OUTPUT_TYPES = {"translation": ["VEC3"], "rotation": ["VEC4"], "scale": ["VEC3"], "weights": WIDTHS, "pointer": WIDTHS}
_BYTES_PER_CHANNEL = 256
_NUMBERED_INTERPOLATIONS: tuple[Interpolation, ...] = ("LINEAR", "STEP", "CUBICSPLINE")  # as Babylon's exporters write


def read_clips(
    accessors: Accessors, nodes: tuple[Node, ...], skeletons: tuple[Skeleton, ...]
) -> tuple[tuple[Clip, ...], dict[str, tuple[float, ...]]]:
    """Every clip in file order, and the rest value of each pointer that they drive."""
    reader = _ClipReader(accessors, nodes, skeletons)
    animations = accessors.document.gltf.animations
    for index, animation in enumerate(animations):
        _claim_keys(accessors, animation, f"animations[{index}]")
    return tuple(reader.clip(index, animation) for index, animation in enumerate(animations)), reader.pointers


def _claim_keys(accessors: Accessors, animation: schema.Animation, place: str) -> None:
    """Channels may share keys in the file, but each costs its own once it is compiled. Checks indices on the way."""
    document = accessors.document
    sizes = accessors.sizes
    samplers = animation.samplers
    for at, sampler in enumerate(samplers):
        if (index := max(sampler.input, sampler.output)) >= len(sizes):
            document.item(sizes, index, "accessor", f"{place}.samplers[{at}]")
    total = 0
    for at, channel in enumerate(animation.channels):
        if channel.sampler >= len(samplers):
            document.item(samplers, channel.sampler, "sampler", f"{place}.channels[{at}]")
        sampler = samplers[channel.sampler]
        total += sizes[sampler.input] + sizes[sampler.output] + _BYTES_PER_CHANNEL
    document.claim(total, place)


class _ClipReader:
    def __init__(self, accessors: Accessors, nodes: tuple[Node, ...], skeletons: tuple[Skeleton, ...]) -> None:
        self._accessors = accessors
        self._document = accessors.document
        self._nodes = nodes
        self._skeletons = skeletons
        self._times: dict[int, Floats] = {}
        self._pointers = Pointers(self._document)
        self.pointers: dict[str, tuple[float, ...]] = {}

    def clip(self, index: int, animation: schema.Animation) -> Clip:
        document = self._document
        place = f"animations[{index}]"
        channels: dict[ChannelTarget, Channel] = {}
        places: dict[ChannelTarget, str] = {}  # of each channel's sampler
        for at, entry in enumerate(animation.channels):
            where = f"{place}.channels[{at}]"
            sampler = animation.samplers[entry.sampler]
            sampler_place = f"{place}.samplers[{entry.sampler}]"
            target = self._target_of(entry.target, where)
            channel = target and self._channel(target, sampler, sampler_place)
            if target and channel:
                if channels.pop(target, None):
                    document.repair(where, "drives the same property as an earlier channel; the later one wins")
                channels[target] = channel
                places[target] = sampler_place
        self._check_values(channels, places)
        duration = max((float(channel.times[-1]) for channel in channels.values()), default=0.0)
        read = partial(tuple, _without_overlap(channels))
        source = document.container.path
        return Clip(animation.name, max(duration, 0.0), index, self._nodes, read, source, _skeletons=self._skeletons)

    def _target_of(self, target: schema.Target, place: str) -> ChannelTarget | None:
        if target.node is not None and target.path in _OUTPUT_TYPES and target.path != "pointer":
            self._document.item(self._nodes, target.node, "node", f"{place}.target.node")
            return ChannelTarget(target.node, cast(ChannelPath, target.path))
        if target.extensions and target.extensions.pointer:
            pointer = target.extensions.pointer.pointer
            if expression := expression_pointer(pointer):
                self.pointers[expression] = (0.0,)
                return ChannelTarget(-1, "pointer", pointer=expression)
            return self._pointers.target_of(pointer, f"{place}.target")
        self._document.repair(place, "aims at no node or no known property; left out")
        return None

    def _channel(self, target: ChannelTarget, sampler: schema.Sampler, place: str) -> Channel | None:
        times = self._times.get(sampler.input)
        if times is None:
            times = self._times[sampler.input] = self._read_times(sampler.input, f"{place}.input")
        self._accessors.describe(sampler.output, f"{place}.output", _OUTPUT_TYPES[target.path])
        values = self._accessors.floats(sampler.output)
        keys = len(times)
        if not keys and not len(values):
            self._document.repair(place, "has no keys; left out")
            return None
        interpolation = sampler.interpolation
        if isinstance(interpolation, int):
            interpolation = _NUMBERED_INTERPOLATIONS[interpolation]
            self._document.repair(f"{place}.interpolation", f"is a number; read as {interpolation}")
        cubic = interpolation == "CUBICSPLINE"
        rows = 3 * keys if cubic else keys
        if target.path in ("weights", "pointer") and rows and len(values) and len(values) % rows == 0:
            values = self._fit(target, values.reshape(rows, -1), place)
            if values is None:
                return None
        elif len(values) != rows:
            raise self._document.error(place, f"has {len(values):,} output values for {keys:,} {interpolation} keys")
        values = values.reshape(keys, 3, -1) if cubic else values
        return Channel(target.node, target.path, interpolation, times, values, target.element or 0, target.pointer)

    def _read_times(self, index: int, place: str) -> Floats:
        accessor = self._accessors.describe(index, place, ["SCALAR"])
        if accessor.buffer_view is None and accessor.count > 1 + (accessor.sparse.count if accessor.sparse else 0):
            raise self._document.error(place, f"accessor {index} has no data for its {accessor.count:,} key times")
        times = self._accessors.finite(index, place)[:, 0]
        backwards = times[1:] < times[:-1]
        if backwards.any():
            key = int(backwards.argmax()) + 1
            raise self._document.error(
                place, f"the key times are unsorted: key {key} at {times[key]:g} s follows one at {times[key - 1]:g} s"
            )
        if len(times) and times[0] < 0:
            self._document.repair(place, "has keys before 0 s; the clip starts at 0 s all the same")
        if (times[1:] == times[:-1]).any():
            self._document.repair(place, "has two keys at one time; played as a cut")
        return times

    def _fit(self, target: ChannelTarget, values: Floats, place: str) -> Floats | None:
        """Morph weights and pointers have no fixed width, so check the keys' width against what they drive."""
        width = values.shape[1]
        if target.path == "weights":
            wanted = len(self._nodes[target.node].weights)
        else:
            if target.pointer not in self.pointers:
                self.pointers[target.pointer] = self._pointers.rest_value(target.pointer, place) or (0.0,) * width
            wanted = len(self.pointers[target.pointer])
        if wanted == 0:
            self._document.repair(place, "drives the morph weights of a node that has none; left out")
            return None
        if target.element is not None:
            self._document.item(range(wanted), target.element, "morph weight", place)
            wanted = 1
        if width != wanted:
            self._document.repair(place, "its keys are not as wide as what they drive; the common part is played")
        return values if width <= wanted else frozen(values[:, :wanted].copy())

    def _check_values(self, channels: dict[ChannelTarget, Channel], places: dict[ChannelTarget, str]) -> None:
        """Test a whole clip in a few numpy calls, and go through its channels only to find a fault."""
        if channels and not np.isfinite(np.concatenate([channel.values for channel in channels.values()], None)).all():
            for target, channel in channels.items():
                if not np.isfinite(channel.values).all():
                    key = np.argwhere(~np.isfinite(channel.values))[0, 0]
                    raise self._document.error(f"{places[target]}.output", f"key {key} is not finite")
        rotations = {target: key_values(channel) for target, channel in channels.items() if target.path == "rotation"}
        if rotations and not _are_unit(np.concatenate(list(rotations.values()))):
            for target, keys in rotations.items():
                if not _are_unit(keys):
                    self._document.repair(f"{places[target]}.output", "has quaternions that are not unit; normalised")
                    channels[target] = _with_usable_rotations(channels[target])


def _are_unit(rotations: Floats) -> bool:
    return bool((np.abs(np.einsum("ij,ij->i", rotations, rotations) - 1) < 2 * UNIT_TOLERANCE).all())


def _with_usable_rotations(channel: Channel) -> Channel:
    """A cubic key keeps its length, which shapes the curve. One of no length becomes no rotation."""
    values = channel.values.astype(np.float64)
    keys = values[:, 1] if channel.interpolation == "CUBICSPLINE" else values
    keys[~keys.any(axis=1), 3] = 1
    if channel.interpolation != "CUBICSPLINE":
        keys /= np.linalg.norm(keys, axis=1, keepdims=True)
    return channel._replace(values=frozen(values.astype(np.float32)))


def _without_overlap(channels: dict[ChannelTarget, Channel]) -> list[Channel]:
    """Where one channel drives all of a value and another one element of it, the first gives that element up."""
    taken: dict[ChannelTarget, list[int]] = {}
    for target in channels:
        if target.element is not None:
            taken.setdefault(target._replace(element=None), []).append(target.element)
    kept = [channel for target, channel in channels.items() if target not in taken]
    for target, elements in taken.items():
        if whole := channels.get(target):
            width = whole.values.shape[-1]
            kept += [
                whole._replace(values=frozen(whole.values[..., after + 1 : before].copy()), first=after + 1)
                for after, before in pairwise(sorted([-1, *elements, width]))
                if after + 1 < before <= width
            ]
    return kept
