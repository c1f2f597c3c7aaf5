"""Import one model: read it, edit and reduce its clips, check what was made, and write it."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...assets.files import write_atomically
from ...assets.gltf.reader import build_model, open_gltf, read_model
from ...assets.writing.writer import write_glb
from ...engine.data.clip import Clip
from ...engine.data.model import Model
from ...engine.errors import AssetError
from .deviation import ErrorMeter
from .editing import Edits, edited_clips
from .progress import Progress, each_clip
from .reduction import Reducer
from .space import in_metres_y_up
from .starter import starter_controller


class Job(NamedTuple):
    source: Path
    glb: Path
    controller: Path | None


class Outcome(NamedTuple):
    model: Model  # as it loads from the written file
    bytes_before: int  # with its buffers, textures and the merged files
    bytes_after: int
    keys_before: int
    keys_after: int
    error: float  # the furthest that a node or a vertex deviates, in metres
    worst_place: str  # the clip and the node where it does
    repairs: tuple[str, ...]


def run(job: Job, edits: Edits, *, tolerance: float | None, root: Path, force: bool, progress: Progress) -> Outcome:
    """Nothing is written until all has been made and read back."""
    progress("reading", 0, 1)
    reads: list[Path] = []
    opened = in_metres_y_up(open_gltf(job.source, root=root, reads=reads), edits.space)
    _check_free(job, force)
    model = build_model(opened)
    output_clips = edited_clips(model, opened.document.tree.get("animations", []), edits, progress)
    wanted = [output_clip.clip for output_clip in output_clips]
    with np.errstate(all="ignore"):  # a hierarchy whose scales overflow is measured as infinitely wrong
        meter = ErrorMeter(model)
        if tolerance is not None:
            reducer = Reducer(meter, wanted, tolerance)
            for index, clip in enumerate(each_clip(progress, "reducing", wanted)):
                output_clips[index] = output_clips[index]._replace(clip=reducer.reduce(clip))
        progress("packing", 0, 1)
        data = write_glb(opened, model, output_clips)
        written = read_model(data, root=root, name=str(job.glb))
        error, place = _measure(meter, wanted, written, progress)
    inputs = {file.resolve() for file in (job.source, *reads, *(clip_file.path for clip_file in edits.clip_files))}
    before = sum(file.stat().st_size for file in inputs if file.is_file())
    write_atomically(job.glb, data)
    if job.controller:
        write_atomically(job.controller, starter_controller(written, job.glb.name).encode())
    repairs = opened.document.repairs()
    return Outcome(written, before, len(data), _keys(wanted), _keys(written.clips), error, place, repairs)


def _check_free(job: Job, force: bool) -> None:
    for path in filter(None, (job.glb, job.controller)):
        if path.is_dir():
            raise AssetError(f"{path}: is a folder, so the file cannot be written")
        if os.path.lexists(path) and not force:
            raise AssetError(f"{path}: exists already; --force replaces it")


def _keys(clips: Iterable[Clip]) -> int:
    return sum(len(channel.times) for clip in clips for channel in clip.channels)


def _measure(meter: ErrorMeter, wanted: Sequence[Clip], written: Model, progress: Progress) -> tuple[float, str]:
    worst = 0.0
    place = ""
    changed = [pair for pair in zip(wanted, written.clips, strict=False) if not _has_same_keys(*pair)]
    for done, (expected, clip) in enumerate(changed):
        progress(f"measuring {clip.label}", done, len(changed))
        errors = np.nan_to_num(meter.against(expected.channels).errors(clip.channels, written.nodes), nan=np.inf)
        if errors.max() > worst:
            node = written.nodes[int(errors.argmax())]
            worst = float(errors.max())
            place = f"{clip.label}, {node.name or f'node {node.index}'}"
    return worst, place


def _has_same_keys(one: Clip, other: Clip) -> bool:
    return len(one.channels) == len(other.channels) and all(
        a[:3] == b[:3] and np.array_equal(a.times, b.times) and np.array_equal(a.values, b.values)
        for a, b in zip(one.channels, other.channels, strict=True)
    )
