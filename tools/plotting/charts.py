"""What to draw: curves, easings and clips, sampled by the code that plays them."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...assets.curve import Curve
from ...assets.library import load_asset
from ...engine.data.clip import Channel, Clip
from ...engine.data.model import Model
from ...engine.data.sampling import sample_channel
from ...engine.errors import ArgumentError, AssetError, UnknownNameError, log, no_such
from ...engine.math import quaternions
from ...engine.tracks.codecs import is_color
from ...engine.tracks.easing import Easing, Spring, checked_easing
from ...engine.tracks.track import Track
from ..arguments import find_clip

MOST_PANELS = 24
MOST_LINES = 16  # in one panel
_SAMPLES = 600
_SPRING = re.compile(r"spring(?:\(\s*(\d*\.?\d+)?\s*(?:,\s*(\d*\.?\d+)\s*)?\))?", re.IGNORECASE)


class Line(NamedTuple):
    label: str
    values: np.ndarray  # numbers, datetimes, or text for values that step
    keys: np.ndarray  # the values at the panel's key times


class Panel(NamedTuple):
    title: str
    times: np.ndarray
    key_times: np.ndarray
    lines: list[Line]
    colors: np.ndarray | None = None  # (times, 4), for a strip that shows the colour itself


class Chart(NamedTuple):
    title: str
    stem: str  # of the default file name
    panels: list[Panel]


def chart_of(subjects: Sequence[str], *, clip: str | None, nodes: Sequence[str], root: Path) -> Chart:
    first = subjects[0]
    is_file = not _SPRING.fullmatch(first) and (bool(re.search(r"[./\\#]", first)) or Path(first).is_file())
    if is_file and len(subjects) > 1:
        raise ArgumentError("plot draws one file at a time, or any number of easings")
    asset = load_asset(first if root == Path() else Path(first).absolute(), root.resolve()) if is_file else None
    if isinstance(asset, Model):
        if not asset.clips:
            raise AssetError(f"{first}: has no clips to draw")
        asset = asset.clips[0] if clip is None else find_clip(asset, clip, root)
    elif clip is not None or (nodes and not isinstance(asset, Clip)):
        raise ArgumentError("--clip and --node choose from a model, and the subject is not one")
    stem = Path(first.partition("#")[0]).stem
    if asset is None:
        stem = re.sub(r"\W+", "_", first).strip("_") if len(subjects) == 1 else "easings"
        return Chart("", stem, [_easings(subjects)])
    if isinstance(asset, Curve):
        chart = Chart(asset.title or stem, stem, [_value(asset, name) for name in _few(asset.names, "values")])
    elif isinstance(asset, Clip):
        chart = Chart(f"{stem}: {asset.label}", stem, [_channel(asset, each) for each in _channels(asset, nodes)])
    else:
        raise ArgumentError(f"{first}: plot draws curves, clips and easings, not a {type(asset).__name__.lower()}")
    if not chart.panels:
        raise AssetError(f"{first}: animates nothing{' on those nodes' if nodes else ''}, so there is nothing to draw")
    return chart


def _few(items: Sequence[Any], advice: str) -> Sequence[Any]:
    if len(items) > MOST_PANELS:
        log.warning("drawing the first %d of %d %s", MOST_PANELS, len(items), advice)
    return items[:MOST_PANELS]


def _easing(text: str) -> Easing:
    found = _SPRING.fullmatch(text)
    return Spring(float(found[1] or 1), float(found[2] or 1)) if found else checked_easing(text)


def _easings(names: Sequence[str]) -> Panel:
    easings: list[Easing] = [*map(_easing, names)]
    times = np.linspace(0, 2 if any(isinstance(each, Spring) for each in easings) else 1, _SAMPLES)
    tracks = [Track([0, 1], [0, 1], easing=each) for each in easings]
    lines = [Line(name, track.sample(times), np.zeros(0)) for name, track in zip(names, tracks, strict=True)]
    return Panel(names[0] if len(names) == 1 else "Easings", times, np.zeros(0), lines)


def _times(start: float, end: float, keys: np.ndarray) -> np.ndarray:
    """Even samples, and both sides of each key so that cuts stay sharp."""
    near = np.concatenate([keys, keys - 1e-5]) if len(keys) <= _SAMPLES else []
    return np.unique(np.clip(np.concatenate([np.linspace(start, end, _SAMPLES), near]), start, end))


def _lines(values: np.ndarray, keys: np.ndarray, labels: Sequence[str]) -> list[Line]:
    values, keys = values.reshape(len(values), -1), keys.reshape(len(keys), -1)
    width = values.shape[1]
    if width == 1 and len(labels) != 1:
        labels = [""]
    elif width > len(labels):
        labels = [*map(str, range(width))]
    return [Line(labels[index], values[:, index], keys[:, index]) for index in range(min(width, MOST_LINES))]


def _value(curve: Curve, name: str) -> Panel:
    keys = curve._by_name()[name]
    track = curve.track(name)
    start = curve.keyframes[0].time
    key_times = np.array(keys.times)
    cycles = 1 if curve.wrap == "clamp" else 3  # enough to show the wrap
    times = _times(start, start + cycles * (curve.duration - start), key_times)
    values, at_keys = (_drawable(track.sample(each)) for each in (times, key_times))
    values = np.rint(values) if keys.is_integer else values
    coloured = any(map(is_color, keys.values))
    lines = _lines(values, at_keys, "rgba" if coloured else "xyzw")
    return Panel(name, times, key_times, lines, values / 255 if coloured else None)


def _drawable(values: np.ndarray) -> np.ndarray:
    first = values.flat[0]
    if values.dtype != object:
        return values
    if isinstance(first, datetime):
        return np.array(
            [(each.astimezone(UTC) if each.tzinfo else each).replace(tzinfo=None) for each in values], "M8[us]"
        )
    if hasattr(first, "w"):
        return np.array([(each.x, each.y, each.z, each.w) for each in values])
    return np.array([*map(str, values)])


def _channels(clip: Clip, nodes: Sequence[str]) -> Sequence[Channel]:
    """Those of some nodes, or else those that move."""
    if not nodes:
        moving = [each for each in clip.channels if np.ptp(each.values, axis=0).max() > 1e-6]
        return _few(moving or clip.channels, "channels; choose others with --node")
    wanted = set()
    for name in nodes:
        found = [each.index for each in clip.nodes if each.name == name]
        found = found or [each.index for each in clip.nodes if str(each.index) == name]
        if not found:
            raise UnknownNameError(no_such("node", name, [each.name for each in clip.nodes]))
        wanted.update(found)
    return _few([each for each in clip.channels if each.node in wanted], "channels")


def _channel(clip: Clip, channel: Channel) -> Panel:
    key_times = channel.times.astype(np.float64)
    times = _times(0, clip.duration, key_times)
    labels = "xyzw"
    title = channel.pointer
    if channel.node >= 0:
        node = clip.nodes[channel.node]
        title = f"{node.name or f'node {node.index}'}: {channel.path}"
        if channel.path == "weights":
            labels = [name or str(index) for index, name in enumerate(node.morph_names)][channel.first :]
    values = sample_channel(channel, times)
    if channel.path == "rotation":  # q and -q are one rotation, so a change of sign is no jump
        values = quaternions.align_signs(values)
    shown = key_times if len(key_times) <= 60 else key_times[:1]
    at_keys = values[np.searchsorted(times, shown).clip(max=len(times) - 1)]
    return Panel(title, times, shown, _lines(values, at_keys, "rgba" if "color" in channel.pointer.lower() else labels))
