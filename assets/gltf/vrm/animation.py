"""VRMC_vrm_animation: clips that play on any humanoid, and key expressions by the x of a node's translation."""

from ....engine.arrays import frozen
from ....engine.data.avatar import EXPRESSION_POINTER
from ....engine.data.clip import Clip, with_channels
from ....engine.data.skeleton import Node
from ....engine.retarget.vrm_animation import fit_to_humanoid
from ..document import Document, find
from .parts import Part, Reader


class _Keyed(Part):
    node: int


def as_vrm_animations(
    document: Document, nodes: tuple[Node, ...], clips: tuple[Clip, ...]
) -> tuple[tuple[Clip, ...], list[str]]:
    """The clips, and the names of the expressions that they may key. Those of any other file stay as they are."""
    if "VRMC_vrm_animation" not in document.container.text:
        return clips, []
    if not find(document.tree, "extensions", "VRMC_vrm_animation"):
        return clips, []
    reader = Reader(document, nodes)
    keyed = {
        name: node
        for group in ("custom", "preset")
        for name, data, place in reader.entries(f"VRMC_vrm_animation.expressions.{group}", dict)
        if (node := reader.read(data, place, _Keyed, lambda entry: reader.node(entry.node))) is not None
    }
    return tuple(_with_expressions(reader, clip, keyed) for clip in clips), [*keyed]


def _with_expressions(reader: Reader, clip: Clip, keyed: dict[str, int]) -> Clip:
    channels = [*clip.channels]
    translations = {channel.node: channel for channel in channels if channel.path == "translation"}
    reader.claim(len(keyed))
    for name, node in keyed.items():
        if channel := translations.get(node):
            reader.claim(len(channel.times))
            weights = frozen(channel.values[..., :1].copy())
            channels.append(
                channel._replace(node=-1, path="pointer", values=weights, pointer=EXPRESSION_POINTER + name)
            )
    return with_channels(clip, channels, _fit=fit_to_humanoid)
