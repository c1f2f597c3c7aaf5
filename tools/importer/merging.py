"""Clips from other files, named and fitted to the model's nodes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...assets.clip_names import is_default_name, usable_stem
from ...assets.formats import GLTF_SUFFIXES, MODEL_SUFFIX_TEXT
from ...assets.gltf.reader import build_model, open_gltf
from ...assets.gltf.schema import Object
from ...assets.writing.writer import OutputClip
from ...engine.data.clip import Channel, Clip, with_channels
from ...engine.data.clip_matching import matched_to, within_width
from ...engine.data.matching import match_nodes
from ...engine.data.model import Model
from ...engine.errors import ArgumentError, AssetError, warn_once
from ...engine.retarget.baking import retarget_quietly
from ..terminal import first_few
from .progress import Progress

_LEAST_SHARED = 0.2  # of the smaller rig's nodes; unrelated rigs often both have a "root"


class ClipFile(NamedTuple):
    """A file whose clips are merged into the model."""

    path: Path
    model: Model
    animations: Sequence[Object]


def read_clip_files(paths: Iterable[Path], root: Path, progress: Progress) -> list[ClipFile]:
    """Each file, and the models in each folder in order of name."""
    clip_files = []
    for path in paths:
        files = [path]
        if path.is_dir():
            files = sorted(file for file in path.iterdir() if file.suffix.lower() in GLTF_SUFFIXES)
            files = [file for file in files if not file.name.startswith(".")]
            if not files:
                raise AssetError(f"{path}: has no {MODEL_SUFFIX_TEXT} file to merge")
        for done, file in enumerate(files):
            progress(f"reading {file.name}", done, len(files))
            opened = open_gltf(file, root=root)
            clip_files.append(ClipFile(file, build_model(opened), opened.document.tree.get("animations", [])))
    return clip_files


def named_clips(clip_file: ClipFile, taken: set[str]) -> Iterator[OutputClip]:
    """A file's clips, each under a meaningful name that is not `taken`."""
    # Mixamo puts an empty "Take 001" beside each clip.
    clips = [pair for pair in zip(clip_file.model.clips, clip_file.animations, strict=True) if pair[0].channels]
    if not clips:
        warn_once(f"{clip_file.model.name}: has no clips to merge")
    for clip, animation in clips:
        name = clip.name
        if is_default_name(name) or name in taken:
            name = usable_stem(clip_file.path) + ("" if len(clips) == 1 else f" {name or clip.index}")
        stem = name
        number = 1
        while name in taken:
            number += 1
            name = f"{stem} {number}"
        taken.add(name)
        # The rest of its JSON refers to another file's nodes.
        source = {"extras": animation["extras"]} if "extras" in animation else {}
        yield OutputClip(replace(clip, name=name), source)


def retargeted(model: Model, clip_file: ClipFile, clips: Iterable[Clip], mapping: Mapping[str, str]) -> list[Clip]:
    """The clips fitted to the model's rig, with one warning for the file in place of one for each clip."""
    if not mapping and all(clip._fit for clip in clip_file.model.clips):
        return [matched_to(clip, model) for clip in clips]
    try:
        fitted = [retarget_quietly(clip, model, dict(mapping.items()))[0] for clip in clips]
    except ArgumentError as error:
        cause = re.sub(r"mapping=\{.*\}", "--map THEIRS=OURS", str(error))
        raise ArgumentError(f"{clip_file.model.name}: {cause}") from None
    if unmapped := list(dict.fromkeys(str(node) for clip in fitted for node in clip.unmapped)):
        warn_once(f"{clip_file.model.name}: retargeting onto {model.name} left unmapped: {first_few(unmapped)}")
    return [*fitted]


def matched(model: Model, clip_file: ClipFile, clips: Sequence[Clip]) -> list[Clip]:
    """The clips on the model's nodes of the same names."""
    if all(clip._fit for clip in clips):
        return [matched_to(clip, model) for clip in clips]
    nodes = clip_file.model.nodes
    advice = "--retarget carries a clip to a rig with other names"
    pairs = match_nodes(nodes, model.nodes)
    remapped = []
    for clip in clips:
        channels = [moved for channel in clip.channels if (moved := _remapped_channel(channel, pairs, model))]
        if not channels:
            raise AssetError(f'{clip_file.model.name}: "{clip.label}" moves no node that {model.name} has; {advice}')
        remapped.append(with_channels(clip, channels, nodes=model.nodes))
    keyed = {channel.node for clip in clips for channel in clip.channels if channel.node >= 0}
    shared = len(keyed & pairs.keys())
    if shared < _LEAST_SHARED * min(len(keyed), len(model.nodes)):
        raise AssetError(
            f"{clip_file.model.name}: {model.name} has only {shared} of its {len(keyed)} keyed nodes; {advice}"
        )
    if unmatched := [nodes[node].name or f"node {node}" for node in sorted(keyed - pairs.keys())]:
        warn_once(f"{clip_file.model.name}: {model.name} has no {first_few(unmatched)}; their keys are left out")
    return remapped


def _remapped_channel(channel: Channel, pairs: Mapping[int, int], model: Model) -> Channel | None:
    if channel.path == "pointer":
        return within_width(channel, model)
    return within_width(channel._replace(node=pairs[channel.node]), model) if channel.node in pairs else None
