"""Draws a model's clips from several directions, at one scale and about one origin."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import esper
import numpy as np
from PIL import Image

from ... import install, spawn
from ...engine.arrays import Doubles
from ...engine.data.clip import Clip
from ...engine.data.model import Model
from ...engine.errors import ArgumentError
from ...systems.worlds import scratch_world
from ..importer.progress import Progress
from ..preview.camera import Camera
from ..preview.rendering import FigureRenderer, Subject

_MOST_PIXELS = 400_000_000  # by an estimate of frames at rest
_WIDEST_FRAME = 4096


@dataclass(frozen=True)
class Options:
    """As `gambol sprites` describes them."""

    directions: int
    heading: float  # degrees
    pitch: float
    size: int
    fps: float
    hidden: Sequence[str]


class Picture(NamedTuple):
    """One frame, trimmed."""

    image: Image.Image
    corner: tuple[int, int]  # in pixels from the model's origin
    milliseconds: int


class _Pass(NamedTuple):
    """How one clip is sampled."""

    times: Doubles
    velocity: Doubles  # of its travel, which is taken out
    milliseconds: list[int]


def bake(model: Model, clips: Sequence[Clip], options: Options, progress: Progress) -> dict[str, list[Picture]]:
    """Each clip's frames from each direction, by the name of their tag. With no clips, the rest pose."""
    if not all(map(math.isfinite, (options.fps, options.heading, options.pitch))):
        raise ArgumentError("--fps, --heading and --pitch must be finite numbers")
    count = sum(_frame_count(clip, options.fps) for clip in clips) * options.directions
    if count * options.size**2 > _MOST_PIXELS:
        raise ArgumentError(f"{count:,} frames are too many at --size {options.size}; choose some clips with --clip")
    with scratch_world():
        install()
        subject = Subject(spawn(model, springs=False))  # no time passes between poses, for them to follow in
        subject.animator.loop = False
        for node in options.hidden:
            subject.renderer.set_visible(node, False)
        cameras = _cameras(model, _points(subject, None, 0.0), options)
        renderer = FigureRenderer()
        tags: dict[str, list[Picture]] = {}
        for done, (name, clip) in enumerate(_named(clips)):
            progress(f"Drawing {name}", done, len(clips))
            sampled = _plan(subject, clip, options.fps)
            for time, milliseconds in zip(sampled.times, sampled.milliseconds, strict=True):
                _pose(subject, clip, time)
                parts = [part._replace(positions=part.positions - sampled.velocity * time) for part in subject.parts()]
                for suffix, camera in cameras.items():
                    image, corner = _trimmed(*renderer.draw(camera, parts), name)
                    tags.setdefault(name + suffix, []).append(Picture(image, corner, milliseconds))
    return tags


def _named(clips: Sequence[Clip]) -> Iterator[tuple[str, Clip | None]]:
    """Names may repeat in a model, and not in a sheet."""
    taken = set()
    for clip in clips or [None]:
        name = clip.label if clip else "Rest"
        while name in taken:
            name += f" {len(taken)}"
        taken.add(name)
        yield name, clip


def _frame_count(clip: Clip | None, fps: float) -> int:
    return max(round(clip.duration * fps), 1) if clip else 1


def _pose(subject: Subject, clip: Clip | None, time: float) -> None:
    subject.animator.play(clip)
    subject.animator.seek(float(time))
    esper.process(0)


def _points(subject: Subject, clip: Clip | None, time: float) -> Doubles:
    _pose(subject, clip, time)
    clouds = [part.positions for part in subject.parts()]
    if not clouds:
        raise ArgumentError(f"{subject.animator.model.name} shows no mesh, so there is nothing to draw")
    return np.nan_to_num(np.vstack(clouds).astype(np.float64), posinf=0, neginf=0)


def _plan(subject: Subject, clip: Clip | None, fps: float) -> _Pass:
    """A clip that ends as it began is a loop: it plays in place, and stops short of showing its first pose again."""
    count = _frame_count(clip, fps)
    duration = clip.duration if clip else 0.0
    first, before_last, last = (_points(subject, clip, duration * share) for share in (0, 1 - 1 / count, 1))
    travel = np.median(last - first, axis=0) * (1, 0, 1)
    mismatch = np.abs(last - first - travel).max()
    last_step = np.abs(last - before_last - travel / count).max()
    is_loop = mismatch <= last_step + 0.02 * np.ptp(first, axis=0).max()
    ends = np.round(np.linspace(0, (duration or 1 / fps) * 1000, count + 1))
    return _Pass(
        np.linspace(0, duration, count, endpoint=not is_loop),
        travel / duration if is_loop and duration else np.zeros(3),
        np.diff(ends).clip(1).astype(int).tolist(),
    )


def _cameras(model: Model, at_rest: Doubles, options: Options) -> dict[str, Camera]:
    """By the suffix of their tags. Each has the origin in the middle of its picture."""
    low = at_rest.min(axis=0)
    high = at_rest.max(axis=0)
    longest = (high - low).max() or 1.0
    is_near_origin = np.maximum(low, -high).max() <= longest
    origin = np.zeros(3) if is_near_origin else np.array([(low[0] + high[0]) / 2, low[1], (low[2] + high[2]) / 2])
    front = math.degrees(math.atan2(model.facing.x, model.facing.z)) - 180 * model._avatar.faces_back
    cameras = {}
    for number in range(options.directions):
        heading = (options.heading + 360 * number / options.directions) % 360
        camera = Camera.fit(model, (), size=_WIDEST_FRAME, yaw=front + 270 - heading, pitch=options.pitch)
        suffix = f"_{round(heading) % 360}" if options.directions > 1 else ""
        cameras[suffix] = replace(camera, center=origin, scale=options.size / longest)
    return cameras


def _trimmed(image: Image.Image, corner: tuple[int, int], name: str) -> tuple[Image.Image, tuple[int, int]]:
    """With its corner from the origin. An empty frame keeps one clear pixel, as Aseprite's do."""
    left, top = corner
    if min(corner) <= 0 or max(left + image.width, top + image.height) >= _WIDEST_FRAME:
        raise ArgumentError(f'"{name}" goes over {_WIDEST_FRAME // 2} pixels from the origin; lower --size')
    box = image.getbbox() or (0, 0, 1, 1)
    return image.crop(box), (left + box[0] - _WIDEST_FRAME // 2, top + box[1] - _WIDEST_FRAME // 2)
