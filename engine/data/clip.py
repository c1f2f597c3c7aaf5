"""A clip as it was authored: channels of keys, which target the nodes of its own model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, NamedTuple

from numpy.typing import ArrayLike

from ..arrays import Floats
from ..construction import constructed_once
from ..errors import ArgumentError
from .avatar import EXPRESSION_POINTER
from .key_arrays import NodeArrays, key_times, keys_by_node
from .skeleton import Animatable, Node, Skeleton

Interpolation = Literal["STEP", "LINEAR", "CUBICSPLINE"]
ChannelPath = Literal["translation", "rotation", "scale", "weights", "pointer"]


class Channel(NamedTuple):
    """The keys of one property. All numbers are finite."""

    node: int  # an index into the clip's nodes; -1 for a pointer
    path: ChannelPath
    interpolation: Interpolation
    times: Floats  # (keys,), at least one, never decreasing; two equal times make a cut
    # (keys, width), or for CUBICSPLINE (keys, 3, width): in-tangent, value, out-tangent.
    # Rotations are x, y, z, w, of either sign and not always unit.
    values: Floats
    first: int = 0  # the first morph weight, or element of a pointer's value, that the keys drive
    pointer: str = ""  # a key of the model's `pointers`


def key_values(channel: Channel) -> Floats:
    """(keys, width), without any tangents."""
    return channel.values[:, 1] if channel.interpolation == "CUBICSPLINE" else channel.values


def is_expression(channel: Channel) -> bool:
    """Whether it keys the weight of a VRM expression."""
    return channel.pointer.startswith(EXPRESSION_POINTER)


@constructed_once("nodes")
@dataclass(frozen=True, eq=False)
class Clip:
    """An animation, which runs from 0 to `duration` seconds."""

    name: str  # "" when the file gives none
    duration: float
    index: int | None  # in its file; None for a clip made in code
    nodes: Sequence[Node] = field(repr=False)  # of the model that it was made for
    _read_channels: Callable[[], Sequence[Channel]] = field(repr=False)
    source: str = field(default="", repr=False)  # the absolute path of its file, if it has one
    _skeletons: Sequence[Skeleton] = field(default=(), repr=False, kw_only=True)  # of the same model as `nodes`
    # For a clip that plays on any humanoid: gives it for a model, in place of matching nodes by name.
    _fit: "Callable[[Clip, Any], Clip] | None" = field(default=None, repr=False, kw_only=True)

    @staticmethod
    def from_arrays(
        model: Animatable,
        times: ArrayLike,
        *,
        translations: NodeArrays | None = None,
        rotations: NodeArrays | None = None,
        scales: NodeArrays | None = None,
        weights: NodeArrays | None = None,
        name: str = "",
    ) -> "Clip":
        """A clip for a model, with linear keys at `times`, in seconds.

        Each dict maps a node's name or index to an array with a row for each time, relative to the node's parent.
        Rotations are quaternions in the order x, y, z, w. Weights have a column for each of the node's morph targets.
        """
        if not hasattr(model, "skeletons"):
            raise ArgumentError(f"model must be a Model from gambol.load_model, not {model!r:.80}")
        if not isinstance(name, str):
            raise ArgumentError(f"name must be text, not {name!r:.80}")
        seconds = key_times(times)
        given: list[tuple[ChannelPath, str, NodeArrays | None]] = [
            ("translation", "translations", translations),
            ("rotation", "rotations", rotations),
            ("scale", "scales", scales),
            ("weights", "weights", weights),
        ]
        channels = [
            Channel(node, path, "LINEAR", seconds, values)
            for path, argument, arrays in given
            for node, values in keys_by_node(model, arrays, argument, len(seconds)).items()
        ]
        return Clip(name, float(seconds[-1]), None, model.nodes, partial(tuple, channels), _skeletons=model.skeletons)

    @cached_property
    def channels(self) -> Sequence[Channel]:
        """The keys, at most one channel for each property."""
        return self._read_channels()

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_read_channels": partial(tuple, self.channels)}

    @property
    def label(self) -> str:
        """The name, or for an unnamed clip its place in the file."""
        return self.name or f"Animation/{self.index}"


def with_channels(clip: Clip, channels: Iterable[Channel], **changes: object) -> Clip:
    """A copy with other keys, and any other fields changed."""
    return replace(clip, _read_channels=partial(tuple, list(channels)), **changes)
