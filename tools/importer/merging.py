"""Clips from other files, named and carried to the model's nodes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...assets.formats import GLTF_SUFFIXES
from ...assets.gltf.reader import build_model, open_gltf
from ...assets.gltf.schema import Object
from ...engine.data.clip import Channel, Clip
from ...engine.data.matching import match_nodes
from ...engine.data.model import Model
from ...engine.errors import ArgumentError, AssetError, warn_once
from ...engine.retarget.baking import retarget_quietly
from ..terminal import first_few
from .starter import usable_stem
from .trimming import with_channels
from .writer import Take

# What exporters call a clip that nobody named.
_UNNAMED = re.compile(
    r"|.*mixamo\.com.*|(.*\|)?(unreal )?(take|anim|animation|action|scene|layer)[ _.]?\d*", re.IGNORECASE
)
_LEAST_SHARED = 0.2  # of the smaller rig's nodes; two strangers often share a "root"


class Donor(NamedTuple):
    """A file that gives only its clips."""

    path: Path
    model: Model
    animations: Sequence[Object]


def read_donors(paths: Iterable[Path], root: Path) -> list[Donor]:
    """Each file, and the models in each folder in order of name."""
    donors = []
    for path in paths:
        files = [path]
        if path.is_dir():
            files = sorted(file for file in path.iterdir() if file.suffix.lower() in GLTF_SUFFIXES)
            files = [file for file in files if not file.name.startswith(".")]
            if not files:
                raise AssetError(f"{path}: has no .glb or .gltf file to merge")
        for file in files:
            opened = open_gltf(file, root=root)
            donors.append(Donor(file, build_model(opened), opened.document.tree.get("animations", [])))
    return donors


def offered(donor: Donor, taken: set[str]) -> Iterator[Take]:
    """A donor's clips, each under a name that says something and is not `taken`."""
    # Mixamo puts an empty "Take 001" beside each clip.
    clips = [pair for pair in zip(donor.model.clips, donor.animations, strict=True) if pair[0].channels]
    if not clips:
        warn_once(f"{donor.model.name}: has no clips to merge")
    for clip, animation in clips:
        name = clip.name
        if _UNNAMED.fullmatch(name) or name in taken:
            name = usable_stem(donor.path) + ("" if len(clips) == 1 else f" {name or clip.index}")
        stem, number = name, 1
        while name in taken:
            name = f"{stem} {(number := number + 1)}"
        taken.add(name)
        # The rest of its JSON speaks of another file's nodes.
        source = {"extras": animation["extras"]} if "extras" in animation else {}
        yield Take(replace(clip, name=name), source)


def retargeted(model: Model, donor: Donor, clips: Sequence[Clip], mapping: Mapping[str, str]) -> list[Clip]:
    """The clips fitted to the model's rig, with one warning for the file in place of one for each clip."""
    try:
        fitted = [retarget_quietly(clip, model, dict(mapping.items()))[0] for clip in clips]
    except ArgumentError as error:
        cause = re.sub(r"mapping=\{.*\}", "--map THEIRS=OURS", str(error))
        raise ArgumentError(f"{donor.model.name}: {cause}") from None
    if unmapped := list(dict.fromkeys(str(node) for clip in fitted for node in clip.unmapped)):
        warn_once(f"{donor.model.name}: retargeting onto {model.name} left unmapped: {first_few(unmapped)}")
    return [*fitted]


def matched(model: Model, donor: Donor, clips: Sequence[Clip]) -> list[Clip]:
    """The clips on the model's nodes of the same names."""
    nodes, advice = donor.model.nodes, "--retarget carries a clip to a rig with other names"
    pairs = match_nodes(nodes, model.nodes)
    carried = []
    for clip in clips:
        channels = [moved for channel in clip.channels if (moved := _moved(channel, pairs, model))]
        if not channels:
            raise AssetError(f'{donor.model.name}: "{clip.label}" moves no node that {model.name} has; {advice}')
        carried.append(with_channels(clip, channels, nodes=model.nodes))
    keyed = {channel.node for clip in clips for channel in clip.channels if channel.node >= 0}
    shared = len(keyed & pairs.keys())
    if shared < _LEAST_SHARED * min(len(keyed), len(model.nodes)):
        raise AssetError(
            f"{donor.model.name}: {model.name} has only {shared} of its {len(keyed)} keyed nodes; {advice}"
        )
    if strays := [nodes[node].name or f"node {node}" for node in sorted(keyed - pairs.keys())]:
        warn_once(f"{donor.model.name}: {model.name} has no {first_few(strays)}; their keys are left out")
    return carried


def _moved(channel: Channel, pairs: Mapping[int, int], model: Model) -> Channel | None:
    if channel.path == "pointer":
        room = len(model.pointers.get(channel.pointer, ())) - channel.first
    elif channel.node in pairs:
        channel = channel._replace(node=pairs[channel.node])
        room = len(model.nodes[channel.node].weights) - channel.first if channel.path == "weights" else 4
    else:
        return None
    return channel._replace(values=channel.values[..., :room]) if room > 0 else None
