"""Which node of one model stands for which node of another."""

import re
from collections import deque
from collections.abc import Sequence

from .skeleton import Node

# Exporters that dislike the colon turn "mixamorig:Hips" into "mixamorig_Hips" or "mixamorigHips".
_PREFIX = re.compile(r"^(?:.*[:|](?=.))?(?:mixamorig\d*_?(?=.))?", re.DOTALL)


def without_prefix(name: str) -> str:
    """A node's name without a namespace such as `mixamorig:` or `Armature|`."""
    return _PREFIX.sub("", name, count=1)


def match_nodes(clip_nodes: Sequence[Node], model_nodes: Sequence[Node]) -> dict[int, int]:
    """Pair a clip's nodes with a model's, one to one: by exact name first, and then ignoring prefixes."""
    if len(clip_nodes) == len(model_nodes) and all(
        (ours.name, ours.parent) == (theirs.name, theirs.parent)
        for ours, theirs in zip(clip_nodes, model_nodes, strict=True)
    ):
        return {index: index for index in range(len(clip_nodes))}

    pairs: dict[int, int] = {}
    for key in (str, without_prefix):
        taken = set(pairs.values())
        free: dict[str, deque[int]] = {}
        for node in model_nodes:
            if node.name and node.index not in taken:
                free.setdefault(key(node.name), deque()).append(node.index)
        for node in clip_nodes:
            if node.index not in pairs and (namesakes := free.get(key(node.name))):
                pairs[node.index] = namesakes.popleft()
    return dict(sorted(pairs.items()))
