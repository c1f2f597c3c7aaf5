"""Which clips an import writes: merged from other files, chosen, trimmed, renamed and made to play in place."""

import math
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
from ...engine.pose.root_motion import ground_path, in_place, topmost_traveller
from ...engine.retarget import retarget
from .trimming import trim, with_channels
from .writer import Take

# What exporters call a clip that nobody named.
_UNNAMED = re.compile(
    r"|.*mixamo\.com.*|(.*\|)?(unreal )?(take|anim|animation|action|scene|layer)[ _.]?\d*", re.IGNORECASE
)
_SAME_HEADING = math.radians(1)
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


class _Candidate(NamedTuple):
    clip: Clip
    source: Object
    donor: Donor | None = None


def edited_takes(model: Model, animations: Sequence[Object], edits: Edits) -> list[Take]:
    """The model's own clips in their order, and then each donor's."""
    candidates = [_Candidate(clip, source) for clip, source in zip(model.clips, animations, strict=True)]
    for donor in edits.donors:
        if not donor.path.samefile(model.source):
            candidates += _offered(donor, {candidate.clip.name for candidate in candidates})
    old_names = [candidate.clip.name for candidate in candidates]
    names = old_names.copy()
    for old, new in edits.renames.items():
        names[_find(model, old, old_names)] = new
    trims = {_find(model, key, old_names, names): span for key, span in edits.trims.items()}
    kept = sorted({_find(model, key, old_names, names) for key in edits.chosen}) or range(len(names))
    for new in edits.renames.values():
        if sum(names[index] == new for index in kept) > 1:
            raise ArgumentError(f'{model.name}: --rename would give two clips the name "{new}"')

    clips = {index: _carried(model, candidates[index], edits) for index in kept}
    root = topmost_traveller(model.nodes, [*model.clips, *clips.values()]) if edits.in_place else None
    takes = []
    for index, clip in clips.items():
        clip = _trimmed(model, clip, *trims[index]) if index in trims else clip
        clip = clip if root is None else _in_place(clip, root)
        takes.append(Take(replace(clip, name=names[index]), candidates[index].source))
    return takes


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


def _in_place(clip: Clip, root: int) -> Clip:
    """A clip that ends facing as it began keeps its turning, so that a spin attack spins and hips still twist."""
    still = in_place(clip, root)
    if abs(math.remainder(ground_path(clip, root)[1][-1, 2], math.tau)) > _SAME_HEADING:
        return still
    turning = root, "rotation"
    channels = [channel for channel in still.channels if channel[:2] != turning]
    return with_channels(clip, channels + [channel for channel in clip.channels if channel[:2] == turning])


def _offered(donor: Donor, taken: set[str]) -> Iterator[_Candidate]:
    """A donor's clips, each under a name that says something and is not `taken`."""
    # Mixamo puts an empty "Take 001" beside each clip.
    clips = [pair for pair in zip(donor.model.clips, donor.animations, strict=True) if pair[0].channels]
    if not clips:
        warn_once(f"{donor.model.name}: has no clips to merge")
    for clip, animation in clips:
        name = clip.name
        if _UNNAMED.fullmatch(name) or name in taken:
            name = donor.path.stem if len(clips) == 1 else f"{donor.path.stem} {name or clip.index}"
        stem, number = name, 1
        while name in taken:
            name = f"{stem} {(number := number + 1)}"
        taken.add(name)
        # The rest of its JSON speaks of another file's nodes.
        source = {"extras": animation["extras"]} if "extras" in animation else {}
        yield _Candidate(replace(clip, name=name), source, donor)


def _carried(model: Model, candidate: _Candidate, edits: Edits) -> Clip:
    if candidate.donor is None:
        return candidate.clip
    if edits.retarget:
        return retarget(candidate.clip, onto=model, mapping=dict(edits.mapping.items()))
    return _matched(model, candidate.donor, candidate.clip)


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
