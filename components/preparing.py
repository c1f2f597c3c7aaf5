"""Doing a model's first-use work ahead of time."""

from collections.abc import Iterable

from ..engine.data.clip import Clip
from ..engine.data.model import Model
from ..engine.errors import ArgumentError
from ..engine.graph.cache import keep_graph
from ..engine.graph.clip_table import SlotClip
from .animator import Animator
from .animator_base import ClipSource
from .loading import ControllerSource
from .skinned_mesh_renderer import SkinnedMeshRenderer, count_vertices


def prepare(
    model: Model, clips: Iterable[ClipSource] | ClipSource | None = None, controller: ControllerSource | None = None
) -> None:
    """Do now all that a first `spawn` or `play` would. It changes no world, so it may run on a loading thread.

    With neither `clips` nor a `controller`, it prepares all of the model's clips.
    """
    animator = Animator(model)
    graph = animator._instance.graph
    if clips is None:
        clips = graph.model.clips if controller is None else ()
    elif isinstance(clips, Clip | str | int):
        clips = [clips]
    elif not isinstance(clips, Iterable):
        raise ArgumentError(f"clips must be a list of clips or of their names, not {clips!r:.80}")
    for clip in [*map(animator._find_clip, clips)]:
        graph.slot_entry(SlotClip(clip))
    SkinnedMeshRenderer(graph.model)
    graph.model._prepared(count_vertices)
    if controller is not None:
        keep_graph(Animator(graph.model, controller=controller)._instance.graph)
