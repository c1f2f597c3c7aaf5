"""Finds the clip that the game names, or that another stood for before a reload or a change of model."""

from collections.abc import Mapping
from typing import Any

from ..assets.formats import VRM_ANIMATION_SUFFIX
from ..assets.library import is_clip_reference
from ..engine.data.clip import Clip
from ..engine.data.model import Model
from ..engine.data.sprites import Flipbook
from ..engine.errors import ArgumentError, UnknownNameError, no_such
from ..engine.graph.building import CompiledGraph, Overrides
from ..engine.graph.instance import GraphInstance
from ..engine.graph.resolve import own_clip
from ..engine.retarget.mirror import mirror, original_of
from .loading import load, load_model


def find_clip(model: Model, clip: Clip | str | int) -> Clip:
    """A clip itself, one of the model's by name or index, or a reference to one in a file."""
    if isinstance(clip, Clip):
        return clip
    if isinstance(clip, str) and clip in model._clips_by_name:
        return model._clips_by_name[clip]
    if isinstance(clip, str) and is_clip_reference(clip):
        return own_clip(clip, model) if clip.startswith("#") else load(clip)
    if isinstance(clip, str) and clip.lower().endswith(VRM_ANIMATION_SUFFIX):
        return load_model(clip).clip(0)
    if isinstance(clip, Flipbook):
        raise ArgumentError(
            'a flipbook plays by its name in a sheet: gambol.SpriteSheet({"Run": flipbook}).clip("Run")'
        )
    return model.clip(clip)


def checked_overrides(graph: CompiledGraph, overrides: Any) -> Overrides:
    if not isinstance(overrides, Mapping):
        raise ArgumentError(f'overrides map names to clips, such as {{"Attack": clip}}, not {overrides!r:.80}')
    names = dict.fromkeys(use.text for use in graph.used_clips)
    for name in overrides:
        if name not in names and graph.controller is None:
            raise UnknownNameError(f'no clip "{name}" to override: this animator has no controller')
        if name not in names:
            raise UnknownNameError(f"{graph.definition.name}: {no_such('clip', name, names)}")
    return tuple((name, find_clip(graph.clip_source, overrides[name])) for name in sorted(overrides))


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
