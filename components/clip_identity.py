"""How a save names a clip: by its place in a file, or by its content if it was made in memory."""

import math
import os
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from ..assets.files import is_network_share
from ..assets.library import alias_of
from ..engine.data.clip import Clip, key_values
from ..engine.data.model import Model
from ..engine.data.sprites import FlipbookClip, SpriteSheet
from ..engine.errors import ArgumentError, AssetError
from .clip_lookup import clip_in
from .loading import load_model
from .world.state import asset_root, has_asset_root

Fingerprint = tuple[float, ...]
_FREQUENCIES = np.array([[2.3], [5.9], [11.7]])  # radians over a clip's length, of the waves that weigh its keys
_SAMPLES = 256  # of each of a clip's values, for the sums that tell fast motions apart
_TOLERANCE = 1e-4  # a clip that is retargeted on another processor differs by less
_fingerprints: WeakKeyDictionary[Clip, Fingerprint] = WeakKeyDictionary()


class _SavedClip(msgspec.Struct, forbid_unknown_fields=True, omit_defaults=True):
    name: str
    index: Annotated[int, msgspec.Meta(ge=0)] | None
    file: str  # from the asset root; "" for one of the animator's own model, or one that has no file
    from_model: str = ""  # the same file from the model's folder, if the root was only the working folder
    # Of one that was made in memory. Some saves hold only its first four numbers.
    fingerprint: Annotated[Fingerprint, msgspec.Meta(min_length=4, max_length=6)] | None = None


def as_clips(clips: Iterable[Clip]) -> tuple[Clip, ...]:
    given = tuple(clips) if isinstance(clips, Iterable) else (clips,)
    for clip in given:
        if not isinstance(clip, Clip):
            raise ArgumentError(f"clips must be a list of the Clips that were made in memory, not of {clip!r:.80}")
    return given


def save_clip(own: Model, clip: Clip) -> dict[str, Any]:
    if clip in own.clips:
        return {"name": clip.name, "index": own.clips.index(clip), "file": ""}
    file = _relative(clip.source, asset_root()) if clip.source and clip.index is not None else ""
    saved = {"name": clip.name, "index": clip.index, "file": file}
    if not file:
        return saved | {"fingerprint": [*fingerprint(clip)]}
    if own.source and not has_asset_root():
        return saved | {"from_model": _relative(clip.source, Path(own.source).parent)}
    return saved


def find_saved_clip(own: Model, supplied: Sequence[Clip], played: Sequence[Clip], saved: Any) -> Clip:
    """A clip from memory is one that the game has supplied, or else one that the animator has played."""
    wanted = msgspec.convert(saved, _SavedClip)
    namesakes = [clip for clip in (*supplied, *played) if clip.name == wanted.name and clip not in own.clips]
    if wanted.fingerprint and isinstance(own, SpriteSheet):
        return _only_flipbook([clip for clip in namesakes if clip in supplied], namesakes, wanted)
    if wanted.fingerprint:
        # Another load of the model's own bytes has given the same clips.
        twins = [clip for clip in own.clips if (clip.name, clip.index) == (wanted.name, wanted.index)]
        return _by_content([*namesakes, *twins], wanted)
    if wanted.file and wanted.index is not None:
        return _from_file(own, namesakes, wanted)
    # The first release saved no fingerprint, so its clips from memory go by name alone.
    if wanted.index is None or (namesakes and all(clip.name != wanted.name for clip in own.clips)):
        return namesakes[0] if namesakes else _by_content([], wanted)
    return clip_in(own, wanted.name, wanted.index)


def _from_file(own: Model, namesakes: Sequence[Clip], wanted: _SavedClip) -> Clip:
    """If the file is not where the save says, a clip at hand will do whose own path ends alike."""
    file = _located(own, wanted)
    if not os.path.isfile(asset_root() / file):
        tail = _parts_of(wanted.file)
        for clip in namesakes:
            if clip.index == wanted.index and _parts_of(clip.source)[-len(tail) :] == tail:
                return clip
    return clip_in(load_model(file), wanted.name, wanted.index)


def _only_flipbook(supplied: Sequence[Clip], namesakes: Sequence[Clip], wanted: _SavedClip) -> Clip:
    """Frames are the game's own objects, so a flipbook's fingerprint holds only its length. A tie is refused."""
    found = _by_content(namesakes, wanted)
    rivals = supplied if found in supplied else namesakes
    ties = [clip for clip in rivals if isinstance(clip, FlipbookClip) and fingerprint(clip) == fingerprint(found)]
    if len({tuple(map(id, clip.flipbook.frames)) for clip in ties}) > 1:
        raise AssetError(
            f'several flipbooks called "{wanted.name}" have one length, so a save cannot tell them apart; '
            "give only the right one in clips=[...], or give each a name of its own"
        )
    return found


def _by_content(namesakes: Sequence[Clip], wanted: _SavedClip) -> Clip:
    numbers = wanted.fingerprint or ()

    def distance(clip: Clip) -> float:
        return math.dist(fingerprint(clip)[: len(numbers)], numbers)

    nearest = min(namesakes, key=distance, default=None)
    if nearest is None or not distance(nearest) <= _TOLERANCE * (1 + math.hypot(*fingerprint(nearest)) / 100):
        others = "; those of that name that are here have other keys" if namesakes else ""
        raise AssetError(f'the clip "{wanted.name}" was made in memory, so give it to load in clips=[...]{others}')
    return nearest


def fingerprint(clip: Clip) -> Fingerprint:
    """Its length, and five weighted sums of its keys. Unlike a hash, it hardly moves when their last bits do."""
    if clip not in _fingerprints:
        sums = np.zeros(5)
        for channel in clip.channels:
            values = key_values(channel).astype(np.float64)
            phases = channel.times.astype(np.float64) / (clip.duration or 1)
            name = channel.node, channel.path, channel.first, channel.pointer, channel.interpolation
            offsets = zlib.crc32(ascii(name).encode()) % 1000 + np.arange(values.shape[1])
            sums += [*_slow_sums(phases, values, offsets), *_fast_sums(phases, values, offsets)]
        _fingerprints[clip] = float(clip.duration), *sums.tolist()
    return _fingerprints[clip]


def _slow_sums(phases: np.ndarray, values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Over every key, each by the time that it stands for."""
    spans = np.diff(phases, prepend=0) + np.diff(phases, append=1) + 1e-3 / len(phases)
    waves = np.cos(_FREQUENCIES[:, :, None] * (phases[:, None] + offsets))
    return (waves * values * spans[:, None]).sum(axis=(1, 2))


def _fast_sums(phases: np.ndarray, values: np.ndarray, offsets: np.ndarray) -> tuple[float, float]:
    """A shake or a nod cancels out of the slow sums. These weigh by noise, which has every frequency."""
    steps = np.arange(_SAMPLES)
    samples = np.array([np.interp(steps / _SAMPLES, phases, column) for column in values.T]).reshape(-1, _SAMPLES)
    noise = np.exp(1j * (steps**2 + offsets[:, None]))
    total = (noise * samples).sum() * 4 / _SAMPLES
    return total.real, total.imag


def _relative(source: str, folder: Path) -> str:
    """Empty for a file on another drive, which must then be supplied like a clip from memory."""
    folder = folder.resolve()
    alias = alias_of(source)
    is_linked_in = alias.is_relative_to(folder) and not Path(source).is_relative_to(folder)
    try:
        return Path(os.path.relpath(alias if is_linked_in else source, folder)).as_posix()
    except ValueError:
        return ""


def _located(own: Model, wanted: _SavedClip) -> str:
    """Where a saved file is now. The first release saved absolute paths, whose longest tail under the root counts."""
    file = wanted.file
    if own.source and wanted.from_model and not _is_absolute(wanted.from_model):
        beside_model = Path(own.source).parent / wanted.from_model
        if os.path.isfile(beside_model):
            return str(beside_model)
    if not _is_absolute(file):
        return file
    parts = _parts_of(file)
    tails = ("/".join(parts[first:]) for first in range(max(len(parts) - 64, 0), len(parts)))
    found = next((tail for tail in tails if os.path.isfile(asset_root() / tail)), None)
    if found is None and is_network_share(file):
        raise AssetError(f"{file!r} is on a network share; put it under the asset root")
    return found or file


def _is_absolute(file: str) -> bool:
    """On any system."""
    return bool(re.match(r"[/\\]|[A-Za-z]:", file))


def _parts_of(file: str) -> list[str]:
    return [part for part in re.split(r"[/\\]", file) if part not in ("", "..") and ":" not in part]
