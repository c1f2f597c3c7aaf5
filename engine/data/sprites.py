"""Flipbooks, and the sheet that gives them to an animator as clips."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import accumulate
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..arrays import frozen
from ..construction import already_constructed
from ..errors import ArgumentError
from ..math.crossing import TOLERANCE
from .clip import Clip
from .model import Model
from .read_only import ReadOnlyDict

_SHORTEST_FRAME = 1e-5  # seconds; well above the tolerance within which a frame counts as reached
_LONGEST_FRAME = 1e9


class SpriteFrame(NamedTuple):
    """A frame of a loaded sheet. All are in pixels, rightward and downward."""

    rect: tuple[int, int, int, int]  # x, y, width and height in the sheet's picture
    offset: tuple[int, int]  # of the rect's corner from that of the untrimmed frame
    size: tuple[int, int]  # of the untrimmed frame


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Flipbook:
    """Frames, which may be any objects, shown one after another: `fps` a second, or each for its own `durations`."""

    frames: tuple[Any, ...]
    durations: tuple[float, ...]  # seconds
    duration: float  # of them all
    _starts: tuple[float, ...]  # less the tolerance, so that a boundary counts as reached just as an event's time does

    def __init__(self, frames: Iterable[Any], fps: float = 12, durations: Iterable[float] | None = None) -> None:
        if hasattr(self, "frames"):
            raise already_constructed(self)
        frames = _as_tuple(frames, "frames")
        if not frames:
            raise ArgumentError("a flipbook needs at least one frame")
        fps = _within(fps, "fps", 1 / _LONGEST_FRAME, 1 / _SHORTEST_FRAME)
        if durations is None:
            seconds = (1 / fps,) * len(frames)
            duration = len(frames) / fps
        else:
            seconds = tuple(
                _within(each, f"durations[{index}]", _SHORTEST_FRAME, _LONGEST_FRAME)
                for index, each in enumerate(_as_tuple(durations, "durations"))
            )
            duration = math.fsum(seconds)
        if len(seconds) != len(frames):
            raise ArgumentError(f"{len(frames)} frames need as many durations, not {len(seconds)}")
        starts = tuple(accumulate(seconds[:-1], initial=-TOLERANCE))
        vars(self).update(frames=frames, durations=seconds, duration=duration, _starts=starts)

    def _frame_at(self, time: float, loops: bool) -> Any:
        """Outside its length it repeats, or holds its first or last frame."""
        if loops and not -TOLERANCE <= time < self.duration - TOLERANCE:
            time = (time + TOLERANCE) % self.duration - TOLERANCE
        return self.frames[bisect_right(self._starts, time, 1) - 1]

    def __repr__(self) -> str:
        return f"Flipbook(frames={len(self.frames)}, duration={self.duration:g})"


@dataclass(frozen=True, eq=False)
class FlipbookClip(Clip):
    """A flipbook of a sheet. To the graph it is a clip that has a length and moves nothing."""

    flipbook: Flipbook = field(repr=False, kw_only=True)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class SpriteSheet(Model):
    """Flipbooks by name. It stands wherever a model does: its flipbooks are its clips, and it has no nodes."""

    flipbooks: Mapping[str, Flipbook] = field(init=False)
    image: Path | None = field(init=False)  # the picture of a sheet from `load_sprites`

    def __init__(self, flipbooks: Mapping[str, Flipbook]) -> None:
        if hasattr(self, "flipbooks"):
            raise already_constructed(self)
        example = '{"Run": gambol.Flipbook(frames)}'
        if not isinstance(flipbooks, Mapping) or not flipbooks:
            raise ArgumentError(f"a sprite sheet takes one or more flipbooks, as in {example}, not {flipbooks!r:.80}")
        for name, flipbook in flipbooks.items():
            if not (isinstance(name, str) and name and isinstance(flipbook, Flipbook)):
                raise ArgumentError(f"a sprite sheet maps names to flipbooks, as in {example}, not {name!r:.40}: "
                                    f"{flipbook!r:.40}")  # fmt: skip
        self._fill(flipbooks, name="sprite sheet")

    @classmethod
    def _loaded(cls, flipbooks: Mapping[str, Flipbook], **details: Any) -> "SpriteSheet":
        sheet = cls.__new__(cls)
        sheet._fill(flipbooks, **details)
        return sheet

    def _fill(
        self,
        flipbooks: Mapping[str, Flipbook],
        *,
        name: str,
        source: str = "",
        image: Path | None = None,
        repairs: tuple[str, ...] = (),
    ) -> None:
        clips = tuple(
            FlipbookClip(key, flipbook.duration, index, (), tuple, source, _fit=_refuse_model, flipbook=flipbook)
            for index, (key, flipbook) in enumerate(flipbooks.items())
        )
        no_rows = frozen(np.zeros(0, np.int32))
        no_binds = frozen(np.zeros((0, 4, 4), np.float32))
        Model.__init__(self, name, (), (), clips, (), (), no_rows, no_binds, repairs=repairs, source=source)
        vars(self).update(flipbooks=ReadOnlyDict(flipbooks), image=image)

    def __repr__(self) -> str:
        return f"SpriteSheet({self.name!r}, flipbooks={len(self.clips)})"


def _refuse_model(clip: Clip, model: Model) -> Clip:
    """It is called only for a model with nodes, as all sheets have the same ones: none."""
    raise ArgumentError(
        f'"{clip.label}" is a flipbook, which plays only on a sprite sheet, and {model.name} is a model'
    )


def _as_tuple(items: Any, what: str) -> tuple[Any, ...]:
    if isinstance(items, Mapping | set | frozenset) or not isinstance(items, Iterable):
        raise ArgumentError(f"{what} must be a list, not {items!r:.80}")
    return tuple(items)


def _within(value: Any, what: str, least: float, most: float) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not least <= value <= most:  # pyright: ignore[reportOperatorIssue]
        raise ArgumentError(f"{what} must be a number from {least:g} to {most:g}, not {value!r:.80}")
    return float(value)
