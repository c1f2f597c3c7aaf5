"""The slot node: it plays whichever clip the game's code entered its state with."""

from ...native.compiler import inline
from ...native.structs import Struct
from ..animator_data import AnimatorData
from ..walk import Walk, add_active_clip, node_kind


@inline
def _visit(_: Struct, animator: AnimatorData, walk: Walk, weight: float) -> None:
    add_active_clip(walk, animator.clips[walk.playback.clip], weight)


KIND = node_kind(_visit)
