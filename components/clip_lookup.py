"""Finds the clip that another stood for, after a reload or a change of model."""

from ..engine.data.clip import Clip
from ..engine.data.model import Model
from ..engine.graph.building import CompiledGraph
from ..engine.graph.instance import GraphInstance
from ..engine.retarget.mirror import mirror, original_of
from .loading import load_model


def carried_clip(before: CompiledGraph, after: CompiledGraph, reloading: bool, clip: Clip) -> Clip:
    """What plays on in place of a clip. One that is not the model's own stays, unless its file is being reloaded."""
    if (original := original_of(clip)) is not None:
        return mirror(carried_clip(before, after, reloading, original))
    if clip in before.clip_source.clips:
        return clip_in(after.clip_source, clip.name, clip.index)
    if reloading and clip.source and clip.index is not None:
        return clip_in(load_model(clip.source), clip.name, clip.index)
    return clip


def clip_in(model: Model, name: str, index: int | None) -> Clip:
    """Names may repeat, so the index decides while the clip there has kept its name."""
    if index is not None and index < len(model.clips) and model.clips[index].name == name:
        return model.clips[index]
    return model.clip(name or index or 0)


def successor(clip: Clip, before: CompiledGraph, after: GraphInstance) -> Clip:
    """The clip to which an event that was added to `clip` now belongs."""
    own = after.graph.clip_source.clips
    in_use = [*own, *after.clips.clips]
    if clip in in_use:
        return clip
    if (original := original_of(clip)) is not None:
        return mirror(successor(original, before, after))
    relatives = (
        own
        if clip in before.clip_source.clips
        else [each for each in in_use if clip.source and each.source == clip.source]
    )
    return next((other for other in relatives if other.label == clip.label), clip)
