"""`gambol import` over several models: progress, a report for each, and no stop at a bad one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...assets.clip_names import usable_stem
from ...assets.formats import CONTROLLER_SUFFIX
from ...engine.errors import AssetError, GambolError
from ..terminal import counted, plain, report
from .editing import Edits
from .pipeline import Job, Outcome, run
from .progress import progress_display


def import_all(
    sources: Sequence[Path],
    folder: Path,
    edits: Edits,
    *,
    tolerance: float | None,
    root: Path,
    force: bool,
    controller: bool,
) -> bool:
    """Whether every model was written."""
    written: dict[str, Path] = {}
    for number, source in enumerate(sources, 1):
        stem = usable_stem(source)
        job = Job(source, folder / f"{stem}.glb", folder / f"{stem}{CONTROLLER_SUFFIX}" if controller else None)
        print(plain(f"[{number}/{len(sources)}] {source}"), flush=True)
        try:
            if earlier := written.get(stem.casefold()):
                raise AssetError(f"{source}: would replace {job.glb}, just made from {earlier}; rename one of them")
            with progress_display() as progress:
                outcome = run(job, edits, tolerance=tolerance, root=root, force=force, progress=progress)
        except GambolError as error:
            report(f"error: {error}")
            continue
        written[stem.casefold()] = source
        print("\n".join(f"  {plain(line)}" for line in _report(job, outcome)), flush=True)
    if len(sources) > 1:
        print(f"Imported {len(written)} of {len(sources)} models.")
    return len(written) == len(sources)


def _report(job: Job, outcome: Outcome) -> Iterator[str]:
    for repair in outcome.repairs:
        yield f"repaired {repair}"
    fraction = outcome.bytes_after / outcome.bytes_before
    yield f"wrote {job.glb}: {outcome.bytes_after:,} bytes, {fraction:.0%} of {outcome.bytes_before:,}"
    yield f"{counted(len(outcome.model.clips), 'clip')} with {outcome.keys_after:,} of {outcome.keys_before:,} keys"
    yield f"largest measured error: {outcome.error:.3g} m" + (f" ({outcome.worst_place})" if outcome.error else "")
    if job.controller:
        yield f"wrote {job.controller}"
