"""`gambol play`."""

from pathlib import Path
from typing import Annotated

import typer

from ..arguments import AssetRoot, ClipName, ModelFile, open_model, require_suffix, split_reference
from ..preview.recording import choose_clip, record
from ..terminal import first_few, plain


def command(
    model: ModelFile,
    clip: ClipName = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE.gif", help="[default: the model's name, in this folder]"),
    ] = None,
    root: AssetRoot = Path(),
) -> None:
    """Play one clip of a model into an animated GIF.

    It needs no display or GL. `gambol render` has more options, and `gambol view` opens a window.

    Example:
      gambol play Fox.glb --clip Run -o fox.gif
    """
    model, clip = split_reference(model, clip)
    loaded = open_model(model, root)
    output = output or Path(f"{model.stem}.gif")
    require_suffix(output, ".gif")
    chosen = choose_clip(loaded, clip, root)
    if clip is None and len(loaded.clips) > 1:
        print(plain(f"Clips for --clip: {first_few([each.label for each in loaded.clips])} (see gambol inspect)"))
    print(plain(record(loaded, chosen, output, size=400)))
