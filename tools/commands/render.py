"""`gambol render`."""

from pathlib import Path
from typing import Annotated

import typer

from ..arguments import AssetRoot, ClipName, ModelFile, open_model, split_reference
from ..preview.recording import choose_clip, record
from ..terminal import plain


def command(
    model: ModelFile,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="A .gif for an animation, a .png for a sheet.")
    ],
    clip: ClipName = None,
    skeleton: Annotated[bool, typer.Option("--skeleton", help="Draw the joints over the model.")] = False,
    hide: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE", help="Leave out a node's mesh, such as a spare prop. Repeatable."),
    ] = None,
    size: Annotated[int, typer.Option(min=32, max=2048, metavar="PIXELS", help="The side of one frame.")] = 400,
    frames: Annotated[
        int | None, typer.Option(min=1, max=10_000, metavar="N", help="[default: 8 on a sheet, by --fps in a GIF]")
    ] = None,
    fps: Annotated[float, typer.Option(min=1, max=50, metavar="RATE", help="Frames a second in a GIF.")] = 25,
    yaw: Annotated[float, typer.Option(metavar="DEGREES", help="0 is from the front, 90 from its left.")] = 35,
    pitch: Annotated[float, typer.Option(min=-90, max=90, metavar="DEGREES", help="How far to look down.")] = 15,
    root: AssetRoot = Path(),
) -> None:
    """Draw a clip as an animated GIF or a PNG contact sheet.

    It needs no display or GL. The picture is framed to hold the whole clip.

    Examples:
      gambol render Fox.glb --clip Run -o run.gif
      gambol render Fox.glb --clip Walk --skeleton --yaw 90 -o walk.png
    """
    model, clip = split_reference(model, clip)
    loaded = open_model(model, root)
    summary = record(
        loaded,
        choose_clip(loaded, clip, root),
        output,
        size=size,
        frames=frames,
        fps=fps,
        skeleton=skeleton,
        hidden=hide or (),
        yaw=yaw,
        pitch=pitch,
    )
    print(plain(summary))
