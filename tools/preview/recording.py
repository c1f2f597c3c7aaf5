"""One pass of a clip, drawn frame by frame."""

import math
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import esper
import numpy as np
from rich.console import Console
from rich.progress import track

from ... import install, spawn
from ...engine.data.clip import Clip
from ...engine.data.model import Model
from ...engine.errors import ArgumentError
from ...systems.worlds import scratch_world
from ..arguments import find_clip, require_suffix
from ..terminal import counted, plain
from .camera import Camera
from .encoding import write_gif, write_sheet
from .rendering import PreviewRenderer, Subject

_MOST_PIXELS = 100_000_000  # in all the frames of one file
_MOST_FRAMES = 500  # unless more are asked for


def choose_clip(model: Model, wanted: str | None, root: Path) -> Clip | None:
    """The clip asked for, else the first that moves; None for a model with no clips."""
    if wanted is None:
        return next(chain(filter(_moves, model.clips), model.clips), None)
    return find_clip(model, wanted, root)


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
    duration = clip.duration if clip else 0.0
    most_frames = _MOST_PIXELS // size**2
    if frames is None:
        frames = (8 if sheet else min(round(duration * fps), _MOST_FRAMES, most_frames)) if duration else 1
    elif frames > most_frames:
        raise ArgumentError(f"--frames {frames} is too many at --size {size}; at most {most_frames} fit")
    # A sheet ends on the last key. A GIF stops one frame short of it, so that a loop shows no pose twice.
    times = np.linspace(0, duration, max(frames, 1), endpoint=sheet).tolist()
    with scratch_world():
        install()
        subject = Subject(spawn(model, clip=clip), skeleton=skeleton)
        subject.animator.loop = False
        for node in hidden:
            subject.renderer.set_visible(node, False)

        def at(time: float) -> Subject:
            if clip:
                subject.animator.seek(time)
            esper.process(0)
            return subject

        previewer = PreviewRenderer(
            Camera.fit(model, (at(time).points() for time in times), size=size, yaw=yaw, pitch=pitch)
        )
        label = plain(clip.label[:60]) if clip else ""
        console = Console(stderr=True)
        pictures = [
            previewer.picture(at(time), caption=f"{label}  {time:.2f} s" if sheet and clip else label)
            for time in (track(times, "Drawing", console=console, transient=True) if console.is_terminal else times)
        ]
    if sheet:
        write_sheet(output, pictures)
    else:
        write_gif(output, pictures, duration / len(times))
    shown = f"{clip.label}, {duration:.2f} s" if clip else "the rest pose, for the model has no clips"
    return f"Wrote {output}: {shown}, {counted(len(pictures), 'frame')}"
