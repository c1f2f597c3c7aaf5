"""One animator's state as JSON-ready data, and back."""

import math
import operator
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NamedTuple

import msgspec

from ..engine.data.clip import Clip
from ..engine.errors import AssetError, GambolError
from ..engine.graph.cache import compiled_graph
from ..engine.graph.clip_table import as_builtin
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

_DEEPEST_ARGUMENT = 8  # levels of nesting, so that a list that holds itself ends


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
    playback = StateWalker(
        instance, partial(save_clip, instance.graph.clip_source), save_argument=_saved_argument
    ).save()
    saved = _Saved(VERSION, root_motion, playback, modifiers.save())
    if outside_pose:
        saved.outside_pose = outside_pose.save()
    return to_builtins(saved) | save_row(instance.row, {})


def to_builtins(saved: msgspec.Struct) -> Any:
    return msgspec.to_builtins(saved, enc_hook=_plain)


def _plain(value: Any) -> Any:
    """The game may give a name as any subclass of str, such as numpy's, and an index as any integer."""
    return str.__str__(value) if isinstance(value, str) else operator.index(value)


def _saved_argument(value: Any, depth: int = 0) -> Any:
    """A one-shot's event may carry anything. What JSON can hold is kept, and so are vectors; the rest is None."""
    value = as_builtin(value)
    if depth < _DEEPEST_ARGUMENT and (isinstance(value, list | tuple) or is_vector(value)):
        return [_saved_argument(each, depth + 1) for each in value]
    if depth < _DEEPEST_ARGUMENT and isinstance(value, Mapping) and all(type(key) is str for key in value):
        return {key: _saved_argument(each, depth + 1) for key, each in value.items()}
    return value if type(value) in (bool, int, str) or (type(value) is float and math.isfinite(value)) else None


def load_state(state: Any, clips: Iterable[Clip], present: GraphInstance, modifiers: ModifierStack) -> LoadedState:
    """For the animator that has `present` and `modifiers`, neither of which it changes."""
    before = present.graph
    find_clip = partial(find_saved_clip, before.clip_source, as_clips(clips), present.clips.clips[::-1])
    settings = AnimatorSettings()
    try:
        data = migrated(dict(state) if isinstance(state, Mapping) else state, before)
        saved = msgspec.convert(data, _Saved)
        load_row(settings, {key: data[key] for key in data if key not in _Saved.__struct_fields__}, {})
        modifiers.check(saved.modifiers)
        outside_pose = OutsidePose.loaded(before.model, saved.outside_pose) if saved.outside_pose else None
        root = root_of(before.model, saved.root_motion)
        graph = compiled_graph(before.model, before.controller, root, before.clip_source)
        instance, lost = load_instance(graph, saved.playback, find_clip)
        if lost:
            raise AssetError("; ".join(dict.fromkeys(lost)))
    except (msgspec.ValidationError, UnicodeError, GambolError) as error:
        raise AssetError(f"saved animator state: {error}") from error
    return LoadedState(settings, instance, outside_pose, saved.modifiers)
