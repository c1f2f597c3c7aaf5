"""Which clips an import writes: merged from other files, chosen, trimmed, renamed and made to play in place."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

from ...assets.gltf.schema import Object
from ...assets.writing.writer import OutputClip
from ...engine.data.clip import Clip
from ...engine.data.model import Model, index_or_name
from ...engine.data.trimming import trim
from ...engine.errors import ArgumentError, UnknownNameError, no_such
from ...engine.pose.in_place import in_place
from ...engine.pose.root_path import LEAST_TURN, root_path
from ...engine.retarget.root_node import moving_root, visible_nodes
from .merging import ClipFile, matched, named_clips, retargeted
from .progress import Progress, each_clip
from .space import Space

_OVERRUN = 1e-3  # seconds; a duration copied from `inspect` is rounded


@dataclass(frozen=True)
class Edits:
    """A clip is named by its name, before or after renaming, or by its place once the files are merged."""

    clip_files: Sequence[ClipFile] = ()
    retarget: bool = False
    mapping: Mapping[str, str] = field(default_factory=dict)  # a merged file's node names to the model's
    chosen: Sequence[str] = ()  # all, if empty
    trims: Mapping[str, tuple[float, float | None]] = field(default_factory=dict)
    renames: Mapping[str, str] = field(default_factory=dict)
    in_place: bool = False
    space: Space = field(default_factory=Space)  # of the model, which is converted before anything else


class _Candidate(NamedTuple):
    clip: Clip
    source: Object
    clip_file: ClipFile | None = None


def edited_clips(model: Model, animations: Sequence[Object], edits: Edits, progress: Progress) -> list[OutputClip]:
    """The model's own clips in their order, and then each merged file's."""
    candidates = [_Candidate(clip, source) for clip, source in zip(model.clips, animations, strict=True)]
    for clip_file in edits.clip_files:
        if not clip_file.path.samefile(model.source):
            taken = {candidate.clip.name for candidate in candidates}
            candidates += (_Candidate(*output_clip, clip_file) for output_clip in named_clips(clip_file, taken))
    old_names = [candidate.clip.name for candidate in candidates]
    names = old_names.copy()
    for old, new in edits.renames.items():
        names[_find(model, old, old_names)] = new
    trims = {_find(model, key, old_names, names): span for key, span in edits.trims.items()}
    kept = sorted({_find(model, key, old_names, names) for key in edits.chosen}) or range(len(names))
    for new in edits.renames.values():
        if sum(names[index] == new for index in kept) > 1:
            raise ArgumentError(f'{model.name}: --rename would give two clips the name "{new}"')

    clips = _fitted_clips(model, {index: candidates[index] for index in kept}, edits, progress)
    root = moving_root(model, [*model.clips, *clips.values()]) if edits.in_place else None
    output_clips = []
    for done, (index, clip) in enumerate(clips.items()):
        if root is not None:
            progress(f"taking the travel out of {clip.label}", done, len(clips))
        clip = _trimmed(model, clip, *trims[index]) if index in trims else clip
        clip = clip if root is None else _in_place(clip, model, root)
        output_clips.append(OutputClip(replace(clip, name=names[index]), candidates[index].source))
    return output_clips


def _find(model: Model, key: str, *namings: list[str]) -> int:
    for names in namings:
        if key in names:
            return names.index(key)
    if "Animation/" in key:  # a reference, as `inspect` prints it
        return _find(model, key.partition("Animation/")[2], *namings)
    if isinstance(index := index_or_name(key), int) and index < len(namings[0]):
        return index
    raise UnknownNameError(f"{model.name}: {no_such('clip', key, (name for names in namings for name in names))}")


def _trimmed(model: Model, clip: Clip, start: float, end: float | None) -> Clip:
    end = clip.duration if end is None else end
    if max(start, end) > clip.duration + _OVERRUN:
        raise ArgumentError(
            f'{model.name}: --trim reaches {max(start, end):g} s, but "{clip.label}" lasts {clip.duration:g} s'
        )
    return trim(clip, min(start, clip.duration), min(end, clip.duration))


def _in_place(clip: Clip, model: Model, root: int) -> Clip:
    """A clip that ends facing as it began keeps its rotation, so that a spin attack spins."""
    path = root_path(clip, root)
    if abs(math.remainder(path.steps[-1, 3], math.tau)) <= LEAST_TURN:
        path = root_path(clip, root, frozenset({"XZ"}))
    # A skinned mesh ignores its node's transform, and the validator warns of keys on it.
    holders = {mesh.node for mesh in model.meshes if mesh.skeleton is not None and not model.nodes[mesh.node].children}
    return in_place(clip, model, root, path, ignored=holders - visible_nodes(model))


def _fitted_clips(
    model: Model, candidates: Mapping[int, _Candidate], edits: Edits, progress: Progress
) -> dict[int, Clip]:
    """Each candidate's clip, on the model's nodes."""
    clips = {index: candidate.clip for index, candidate in candidates.items()}
    merged = [candidate.clip for candidate in candidates.values() if candidate.clip_file]  # in the files' order
    announced = each_clip(progress, "retargeting", merged)
    for clip_file in edits.clip_files:
        places = [index for index, candidate in candidates.items() if candidate.clip_file is clip_file]
        theirs = [clips[index] for index in places]
        if edits.retarget:
            ours = retargeted(model, clip_file, islice(announced, len(theirs)), edits.mapping)
        else:
            ours = matched(model, clip_file, theirs)
        clips |= zip(places, ours, strict=True)
    return clips
