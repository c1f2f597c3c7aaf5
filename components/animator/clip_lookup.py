"""Finds the clip that another stood for, after a load, a reload or a change of model."""

from ...engine.control.building import Plan
from ...engine.control.mind import Mind
from ...engine.control.saving import SavedClip, SavedMind
from ...engine.data.clip import Clip
from ...engine.data.model import Model
from ..loading import load_model


def borrowed_clips(mind: Mind, saved: SavedMind, *, unless_in_a_file: bool) -> dict[int, Clip]:
    """The clips in play that are not the model's own, by the id of their record in what was just saved.

    Names cannot tell those apart, as every clip from Mixamo shows.
    """
    layer, kept = mind.layers[0], next(iter(saved.layers.values()))
    heads = (layer.current, kept.current), (layer.previous, kept.fade and kept.fade.previous)
    clips = {id(record.clip): mind.clip_of(0, head) for head, record in heads if record and record.clip}
    return {
        key: clip
        for key, clip in clips.items()
        if clip
        and clip not in mind.plan.catalogue.clips
        and not (unless_in_a_file and clip.source and clip.index is not None)
    }


def find_saved(before: Mind, plan: Plan, saved: SavedClip) -> Clip:
    """In its file if it has one, else among those made in code that `before` has played, else in the model."""
    if saved.file and saved.index is not None:
        return _clip_in(load_model(saved.file), saved)
    if saved.index is None or not any(clip.name == saved.name for clip in plan.catalogue.clips):
        for clip in reversed(before.played_clips):
            if clip.name == saved.name and clip not in before.plan.catalogue.clips:
                return clip
    return _clip_in(plan.catalogue, saved)


def _clip_in(model: Model, saved: SavedClip) -> Clip:
    """Names may repeat, so the index decides while the clip there has kept its name."""
    if saved.index is not None and saved.index < len(model.clips) and model.clips[saved.index].name == saved.name:
        return model.clips[saved.index]
    return model.clip(saved.name or saved.index or 0)


def successor(clip: Clip, before: Plan, mind: Mind) -> Clip:
    """The clip that `mind` plays in place of one from the plan `before`, or else that one."""
    plan = mind.plan
    in_use = [*plan.catalogue.clips, *mind.played_clips, *plan.clips.values()]
    if clip in in_use:
        return clip
    if clip in before.catalogue.clips:
        relatives = plan.catalogue.clips
    else:
        relatives = [other for other in in_use if clip.source and other.source == clip.source]
    return next((other for other in relatives if other.label == clip.label), clip)
