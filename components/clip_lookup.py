"""Finds the clip that another stood for, after a load, a reload or a change of model."""

from typing import Annotated, Any

import msgspec

from ..engine.data.clip import Clip
from ..engine.data.model import Model
from ..engine.graph.building import CompiledGraph
from ..engine.graph.instance import GraphInstance
from ..engine.retarget.mirror import SUFFIX, mirror, original_of
from .loading import load_model


class _SavedClip(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    index: Annotated[int, msgspec.Meta(ge=0)] | None
    file: str  # "" for one of the animator's own model, or one that has no file


def save_clip(graph: CompiledGraph, clip: Clip) -> dict[str, Any]:
    return {"name": clip.name, "index": clip.index, "file": "" if clip in graph.clip_source.clips else clip.source}


def find_saved_clip(before: GraphInstance, saved: Any) -> Clip:
    """In its file if it has one, else among those made in code that `before` has played, else in the model."""
    wanted = msgspec.convert(saved, _SavedClip)
    own = before.graph.clip_source
    if wanted.file and wanted.index is not None:
        return _clip_in(load_model(wanted.file), wanted.name, wanted.index)
    if wanted.index is None or not any(clip.name == wanted.name for clip in own.clips):
        for clip in reversed(before.clips.clips):
            if clip.name == wanted.name and clip not in own.clips:
                return clip
    if wanted.index is None:
        for clip in own.clips:
            if clip.label + SUFFIX == wanted.name:
                return mirror(clip)
    return _clip_in(own, wanted.name, wanted.index)


def carried_clip(before: CompiledGraph, after: CompiledGraph, reloading: bool, clip: Clip) -> Clip:
    """What plays on in place of a clip. One that is not the model's own stays, unless its file is being reloaded."""
    if (original := original_of(clip)) is not None:
        return mirror(carried_clip(before, after, reloading, original))
    if clip in before.clip_source.clips:
        return _clip_in(after.clip_source, clip.name, clip.index)
    if reloading and clip.source and clip.index is not None:
        return _clip_in(load_model(clip.source), clip.name, clip.index)
    return clip


def _clip_in(model: Model, name: str, index: int | None) -> Clip:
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
