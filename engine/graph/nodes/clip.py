"""The clip node: it plays one entry of the animator's clip table."""

from ...native.compiler import inline
from ...native.structs import Struct, struct
from ..animator_data import AnimatorData
from ..walk import Walk, add_active_clip, node_kind


@struct
class ClipNode(Struct):
    clip: int


@inline
def _visit(node: ClipNode, animator: AnimatorData, walk: Walk, weight: float) -> None:
    add_active_clip(walk, animator.clips[node.clip], weight)


KIND = node_kind(_visit)
