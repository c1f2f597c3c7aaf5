"""Which clips an import writes: merged from other files, chosen, trimmed, renamed and made to play in place."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from ...assets.gltf.schema import Object
from ...engine.clip import Channel, Clip
from ...engine.errors import ArgumentError, AssetError, UnknownNameError, no_such, warn_once
from ...engine.model import Model
from ...engine.pose.matching import match_nodes
from .trimming import trim, with_channels
from .writer import Take

# What exporters call a clip that nobody named.
_UNNAMED = re.compile(
    r"|.*mixamo\.com.*|(.*\|)?(unreal )?(take|anim|animation|action|scene|layer)[ _.]?\d*", re.IGNORECASE
)
_OVERRUN = 1e-3  # seconds; a duration copied from `inspect` is rounded


class Donor(NamedTuple):
    """A file that gives only its clips."""

    path: Path
    model: Model
    animations: Sequence[Object]


@dataclass(frozen=True)
class Edits:
    """A clip is named by its name, before or after renaming, or by its place once the files are merged."""

    donors: Sequence[Donor] = ()
    retarget: bool = False
    mapping: Mapping[str, str] = field(default_factory=dict)  # a donor's node names to the model's
    chosen: Sequence[str] = ()  # all, if empty
    trims: Mapping[str, tuple[float, float | None]] = field(default_factory=dict)
    renames: Mapping[str, str] = field(default_factory=dict)
    in_place: bool = False


def edited_takes(model: Model, animations: Sequence[Object], edits: Edits) -> list[Take]:
    """The model's own clips in their order, and then each donor's."""
    takes = [Take(clip, source) for clip, source in zip(model.clips, animations, strict=True)]
    for donor in edits.donors:
        if not donor.path.samefile(model.source):
            takes += _merged(model, donor, edits, {take.clip.name for take in takes})
    clips = [take.clip for take in takes]
    old_names = [clip.name for clip in clips]
    for old, new in edits.renames.items():
        index = _find(model, old, old_names)
        clips[index] = replace(clips[index], name=new)
    new_names = [clip.name for clip in clips]
    for key, (start, end) in edits.trims.items():
        index = _find(model, key, old_names, new_names)
        clips[index] = _trimmed(model, clips[index], start, end)
    kept = sorted({_find(model, key, old_names, new_names) for key in edits.chosen}) or range(len(clips))
    for new in edits.renames.values():
        if sum(new_names[index] == new for index in kept) > 1:
            raise ArgumentError(f'{model.name}: --rename would give two clips the name "{new}"')
    clips = _in_place(model, clips) if edits.in_place else clips
    return [Take(clips[index], takes[index].source) for index in kept]


def _find(model: Model, key: str, *namings: list[str]) -> int:
    for names in namings:
        if key in names:
            return names.index(key)
    number = key.removeprefix("Animation/")
    if number.isdecimal() and len(number) < 10 and int(number) < len(namings[0]):
        return int(number)
    raise UnknownNameError(f"{model.name}: {no_such('clip', key, (name for names in namings for name in names))}")


def _trimmed(model: Model, clip: Clip, start: float, end: float | None) -> Clip:
    end = clip.duration if end is None else end
    if max(start, end) > clip.duration + _OVERRUN:
        raise ArgumentError(
            f'{model.name}: --trim reaches {max(start, end):g} s, but "{clip.label}" lasts {clip.duration:g} s'
        )
    return trim(clip, min(start, clip.duration), min(end, clip.duration))


def _in_place(model: Model, clips: list[Clip]) -> list[Clip]:
    from ...engine.pose.root_motion import find_root, in_place

    root = find_root(replace(model, clips=tuple(clips)))
    return clips if root is None else [in_place(clip, root) for clip in clips]


def _merged(model: Model, donor: Donor, edits: Edits, taken: set[str]) -> Iterator[Take]:
    # Mixamo puts an empty "Take 001" beside each clip.
    clips = [clip for clip in donor.model.clips if clip.channels]
    if not clips:
        warn_once(f"{donor.model.name}: has no clips to merge")
    for clip in clips:
        name = clip.name
        if _UNNAMED.fullmatch(name) or name in taken:
            name = donor.path.stem if len(clips) == 1 else f"{donor.path.stem} {name or clip.index}"
        stem, number = name, 1
        while name in taken:
            name = f"{stem} {(number := number + 1)}"
        taken.add(name)
        if edits.retarget:
            from ...engine.retarget import retarget

            carried = retarget(clip, onto=model, mapping=edits.mapping or None)
        else:
            carried = _matched(model, donor, clip)
        yield Take(replace(carried, name=name), _on_model(donor.animations[clip.index or 0]))


def _on_model(animation: Object) -> Object:
    """Its channels and extensions speak of another file's nodes."""
    return {"extras": animation["extras"]} if "extras" in animation else {}


def _matched(model: Model, donor: Donor, clip: Clip) -> Clip:
    """The clip on the model's nodes of the same names."""
    pairs = match_nodes(clip.nodes, model.nodes)
    channels = [moved for channel in clip.channels if (moved := _moved(channel, pairs, model))]
    if not channels:
        raise AssetError(
            f'{donor.model.name}: "{clip.label}" moves no node that {model.name} has; '
            "--retarget carries a clip to a rig with other names"
        )
    strays = sorted({channel.node for channel in clip.channels if channel.node >= 0} - pairs.keys())
    if strays:
        names = ", ".join(clip.nodes[node].name or f"node {node}" for node in strays[:5])
        more = f" and {len(strays) - 5} more" if len(strays) > 5 else ""
        warn_once(f"{donor.model.name}: {model.name} has no {names}{more}; their keys are left out")
    return with_channels(clip, channels, nodes=model.nodes)


def _moved(channel: Channel, pairs: Mapping[int, int], model: Model) -> Channel | None:
    if channel.path == "pointer":
        room = len(model.pointers.get(channel.pointer, ())) - channel.first
    elif channel.node in pairs:
        channel = channel._replace(node=pairs[channel.node])
        room = len(model.nodes[channel.node].weights) - channel.first if channel.path == "weights" else 4
    else:
        return None
    return channel._replace(values=channel.values[..., :room]) if room > 0 else None
