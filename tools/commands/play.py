"""`gambol play`."""

from pathlib import Path
from typing import Annotated

import typer

from ... import load_model
from ..cli import plain
from ..preview.film import choose_clip, record, require_suffix

_CLIPS_LISTED = 12


def command(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A .glb, .gltf or .vrm file.")],
    clip: Annotated[
        str | None, typer.Option(metavar="NAME", help="A clip's name or index.  [default: the first that moves]")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.gif", help="[default: the model's name, in this folder]"),
    ] = None,
) -> None:
    """Play one clip of a model into an animated GIF.

    It needs no display or GL. `gambol render` has more options, and `gambol view` opens a window.

    Example:
      gambol play Fox.glb --clip Run -o fox.gif
    """
    loaded = load_model(model)
    output = output or Path(f"{model.stem}.gif")
    require_suffix(output, ".gif")
    chosen = choose_clip(loaded, clip)
    if clip is None and len(loaded.clips) > 1:
        names = ", ".join(each.label for each in loaded.clips[:_CLIPS_LISTED])
        more = len(loaded.clips) - _CLIPS_LISTED
        print(plain(f"Clips for --clip: {names}" + (f" and {more} more (see gambol inspect)" if more > 0 else "")))
    print(plain(record(loaded, chosen, output, size=400)))
