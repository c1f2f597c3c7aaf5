"""One animator's state as JSON-ready data, and back."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import msgspec
import numpy as np

from ..engine.data.clip import Clip
from ..engine.errors import AssetError, GambolError
from ..engine.graph.cache import compiled_graph
from ..engine.graph.instance import GraphInstance
from ..engine.graph.migration import VERSION, migrated
from ..engine.graph.saving import SavedInstance, StateWalker, load_instance
from ..engine.graph.state import AnimatorSettings
from ..engine.modifiers.stack import ModifierStack
from ..engine.native.state import load_row, save_row
from ..engine.outside_poses import OutsidePose, SavedOutsidePose
from ..engine.tracks.codecs import is_vector
from .clip_identity import as_clips, find_saved_clip, save_clip
from .root_choice import root_of


class _Saved(msgspec.Struct):
    """The other keys of a save are the fields of `AnimatorSettings`."""

    version: int
    root_motion: bool | str | int
    playback: SavedInstance
    modifiers: dict[str, Any]
    outside_pose: SavedOutsidePose | msgspec.UnsetType = msgspec.UNSET


class LoadedState(NamedTuple):
    """Checked, so that an animator can take it over without failing halfway."""

    settings: AnimatorSettings
    instance: GraphInstance
    outside_pose: OutsidePose | None
    modifiers: dict[str, Any]


def save_state(
    instance: GraphInstance, root_motion: bool | str | int, modifiers: ModifierStack, outside_pose: OutsidePose | None
) -> dict[str, Any]:
    playback = StateWalker(instance, partial(save_clip, instance.graph.clip_source)).save()
    saved = _Saved(VERSION, root_motion, playback, modifiers.save())
    if outside_pose:
        saved.outside_pose = outside_pose.save()
    return msgspec.to_builtins(saved, enc_hook=_event_argument) | save_row(instance.row, {})


def _event_argument(value: Any) -> Any:
    """A one-shot's event may carry anything. Numbers and vectors are kept, and any other object is saved as null."""
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    return [*value] if is_vector(value) else None


def load_state(state: Any, clips: Iterable[Clip], present: GraphInstance, modifiers: ModifierStack) -> LoadedState:
    """For the animator that has `present` and `modifiers`, neither of which it changes."""
    at_hand = [*as_clips(clips), *reversed(present.clips.clips)]
    before = present.graph
    settings = AnimatorSettings()
    try:
        data = migrated(dict(state) if isinstance(state, Mapping) else state, before)
        saved = msgspec.convert(data, _Saved)
        load_row(settings, {key: data[key] for key in data if key not in _Saved.__struct_fields__}, {})
        modifiers.check(saved.modifiers)
        outside_pose = OutsidePose.loaded(before.model, saved.outside_pose) if saved.outside_pose else None
        root = root_of(before.model, saved.root_motion)
        graph = compiled_graph(before.model, before.controller, root, before.clip_source)
        instance, lost = load_instance(graph, saved.playback, partial(find_saved_clip, graph.clip_source, at_hand))
        if lost:
            raise AssetError("; ".join(dict.fromkeys(lost)))
    except (msgspec.ValidationError, UnicodeError, GambolError) as error:
        raise AssetError(f"saved animator state: {error}") from error
    return LoadedState(settings, instance, outside_pose, saved.modifiers)
