"""A clip on another model's nodes of the same names."""

from ..errors import ArgumentError
from .clip import Channel, Clip, with_channels
from .matching import match_nodes
from .skeleton import Animatable


def matched_to(clip: Clip, model: Animatable) -> Clip:
    """The clip with its channels aimed at the model's nodes of the same names."""
    if clip.nodes is model.nodes:
        return clip
    if clip._fit:
        return clip._fit(clip, model)
    pairs = match_nodes(clip.nodes, model.nodes)
    channels = [
        channel._replace(node=pairs.get(channel.node, -1))
        for channel in clip.channels
        if channel.node in pairs or channel.pointer in model.pointers
    ]
    if clip.channels and not channels:
        raise ArgumentError(
            f'clip "{clip.label}" animates no node that {model.name} has; '
            "gambol.retarget carries a clip to a rig with other names"
        )
    return with_channels(clip, channels, nodes=model.nodes, _skeletons=model.skeletons)


def within_width(channel: Channel, model: Animatable) -> Channel | None:
    """A channel on the model's nodes, less the morph weights or elements that the model lacks; None if that is all."""
    if channel.path not in ("weights", "pointer"):
        return channel
    rest = model.nodes[channel.node].weights if channel.path == "weights" else model.pointers.get(channel.pointer, ())
    width = len(rest) - channel.first
    return channel._replace(values=channel.values[..., :width]) if width > 0 else None
