"""From a clip to frames, and from frames to a GIF or a contact sheet."""

import io
import math
import re
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TypeVar

import esper
import numpy as np
from PIL import Image
from rich.console import Console
from rich.progress import track

from ... import Runtime, install, spawn
from ...assets.files import write_atomically
from ...engine.clip import Clip
from ...engine.errors import ArgumentError
from ...engine.model import Model
from ..cli import plain
from .camera import Camera
from .studio import Studio, Subject

_T = TypeVar("_T")
_MOST_PIXELS = 100_000_000  # in all the frames of one file
_MOST_FRAMES = 500  # unless more are asked for
_LONGEST_FRAME = 600.0  # seconds; a GIF can hold little more


@contextmanager
def own_world() -> Iterator[Runtime]:
    """An esper world that lasts for one block."""
    previous, name = esper.current_world, f"gambol {uuid.uuid4().hex}"
    esper.switch_world(name)
    try:
        yield install()
    finally:
        esper.switch_world(previous)
        esper.delete_world(name)


def with_progress(items: Sequence[_T], description: str) -> Iterable[_T]:
    """Show a bar while someone is watching."""
    console = Console(stderr=True)
    return track(items, description, console=console, transient=True) if console.is_terminal else items


def choose_clip(model: Model, wanted: str | None) -> Clip | None:
    """A clip by name or index. Unasked, the first that moves; None for a model with no clips."""
    if wanted is None:
        return next(chain(filter(_moves, model.clips), model.clips), None)
    number = re.fullmatch(r"(?:Animation/)?([0-9]{1,9})", wanted)
    return model.clip(int(number[1]) if number and all(clip.name != wanted for clip in model.clips) else wanted)


def _moves(clip: Clip) -> bool:
    varies = (not np.allclose(channel.values, channel.values[0], atol=1e-5) for channel in clip.channels)
    return clip.duration > 0 and any(varies)


def record(
    model: Model,
    clip: Clip | None,
    output: Path,
    *,
    size: int,
    frames: int | None = None,
    fps: float = 25.0,
    skeleton: bool = False,
    hidden: Sequence[str] = (),
    yaw: float = 35.0,
    pitch: float = 15.0,
) -> str:
    """Write one pass of a clip as a GIF, or as a sheet if `output` is a PNG. Returns a line that says what was done."""
    sheet = require_suffix(output, ".gif", ".png") == ".png"
    if not all(map(math.isfinite, (fps, yaw, pitch))):
        raise ArgumentError("--fps, --yaw and --pitch must be finite numbers")
    duration, room = clip.duration if clip else 0.0, _MOST_PIXELS // size**2
    if frames is None:
        frames = (8 if sheet else min(round(duration * fps), _MOST_FRAMES, room)) if duration else 1
    elif frames > room:
        raise ArgumentError(f"--frames {frames} is too many at --size {size}; at most {room} fit")
    # A sheet ends on the last key. A GIF stops one frame short of it, so that a loop shows no pose twice.
    times = np.linspace(0, duration, max(frames, 1), endpoint=sheet).tolist()
    with own_world():
        subject = Subject(spawn(model, clip=clip), skeleton=skeleton)
        subject.animator.loop = False
        for node in hidden:
            subject.renderer.set_visible(node, False)

        def at(time: float) -> Subject:
            if clip:
                subject.animator.seek(time)
            esper.process(0)
            return subject

        studio = Studio(Camera.fit((at(time).points() for time in times), size=size, yaw=yaw, pitch=pitch))
        label = plain(clip.label[:60]) if clip else ""
        pictures = [
            studio.picture(at(time), caption=f"{label}  {time:.2f} s" if sheet and clip else label)
            for time in with_progress(times, "Drawing")
        ]
    if sheet:
        write_sheet(output, pictures)
    else:
        write_gif(output, pictures, duration / len(times))
    shown = f"{clip.label}, {duration:.2f} s" if clip else "the rest pose, for the model has no clips"
    return f"Wrote {output}: {shown}, {len(pictures)} frame{'s' * (len(pictures) > 1)}"


def require_suffix(output: Path, *allowed: str) -> str:
    """Refuse an output's name before any work is done, so that a slip cannot replace a model with a picture."""
    if output.suffix.lower() not in allowed:
        raise ArgumentError(f"{output}: the name of the output must end in {' or '.join(allowed)}")
    return output.suffix.lower()


def write_gif(path: Path, pictures: Sequence[Image.Image], interval: float) -> None:
    """Write a looping GIF. One palette serves every frame, so nothing flickers and still pixels are stored once."""
    sampled = _tile(pictures[:: math.ceil(len(pictures) / 8)], columns=1)
    # One method keeps rare colours, such as an eye's, and the other keeps wide gradients smooth.
    shares = [sampled.quantize(175, Image.Quantize.MAXCOVERAGE), sampled.quantize(80, Image.Quantize.MEDIANCUT)]
    colors = np.concatenate([np.asarray(share.getpalette()) for share in shares]).reshape(-1, 3)
    nearest = np.full(1 << 24, 255, np.uint8)  # by packed colour, filled as colours turn up
    first, *rest = (_indexed(picture, colors, nearest) for picture in pictures)
    # A GIF counts in hundredths of a second, and players slow down anything under two.
    ends = np.round(np.arange(len(pictures) + 1) * min(max(interval, 0.02), _LONGEST_FRAME / len(pictures)) * 100)
    durations = (np.diff(ends).clip(2) * 10).astype(int).tolist()
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations if rest else durations[0], loop=0)
    write_atomically(path, file.getvalue())


def _indexed(picture: Image.Image, colors: np.ndarray, nearest: np.ndarray) -> Image.Image:
    # Pillow's own lookup drops two bits of each channel, which bands the pale ground.
    packed = np.asarray(picture.convert("RGBX")).view("<u4")[..., 0] & 0xFFFFFF
    new = np.unique(packed[nearest[packed] == 255])
    channels = (new[:, None] >> np.array([0, 8, 16]) & 255).astype(np.float32)
    nearest[new] = np.argmin((colors**2).sum(axis=1) - 2 * channels @ colors.T, axis=1)
    indexed = Image.fromarray(nearest[packed])
    indexed.putpalette(colors.astype(np.uint8).tobytes())
    return indexed


def write_sheet(path: Path, pictures: Sequence[Image.Image]) -> None:
    """Write pictures side by side as a PNG, about twice as wide as it is high."""
    rows = max(round(math.sqrt(len(pictures) / 2)), 1)
    file = io.BytesIO()
    _tile(pictures, columns=math.ceil(len(pictures) / rows)).save(file, "PNG")
    write_atomically(path, file.getvalue())


def _tile(pictures: Sequence[Image.Image], *, columns: int) -> Image.Image:
    width, height = pictures[0].size
    sheet = Image.new("RGB", (width * columns, height * math.ceil(len(pictures) / columns)), "white")
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (place % columns * width, place // columns * height))
    return sheet
