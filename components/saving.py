"""Saving a model, under the current world's asset root."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from ..assets.files import write_atomically
from ..assets.formats import OTHER_THAN_GLB_SUFFIXES
from ..engine.data.model import Model
from ..engine.errors import ArgumentError
from .animator_base import ClipSource
from .clip_lookup import find_clip
from .loading import PathLike, as_model
from .world.state import asset_root


def save_model(
    path: PathLike, model: Model, clips: Iterable[ClipSource] | Mapping[str, ClipSource] | None = None
) -> None:
    """Write a model as one self-contained GLB, whole or not at all. A file that exists is replaced.

    `clips` take the place of the model's own. Each is a clip, a name, an index or a reference; a dict names them anew.
    """
    from ..assets.writing.saving import model_as_glb  # not at a game's start, which it would slow

    if not isinstance(path, str | os.PathLike):
        raise ArgumentError(f"save_model takes a path first, not {path!r:.80}")
    if Path(path).suffix.lower() in OTHER_THAN_GLB_SUFFIXES:
        raise ArgumentError(f"{path}: save_model writes only GLB; end the name in .glb")
    model = as_model(model)
    if isinstance(clips, Mapping):
        named = [(str(name), find_clip(model, clip)) for name, clip in clips.items()]
    else:
        listed = model.clips if clips is None else [clips] if isinstance(clips, str) else clips
        found = [find_clip(model, clip) for clip in (listed if isinstance(listed, Iterable) else [listed])]
        named = [(clip.name, clip) for clip in found]
    write_atomically(asset_root() / path, model_as_glb(model, named))
