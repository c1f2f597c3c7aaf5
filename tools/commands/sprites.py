"""`gambol sprites`."""

from pathlib import Path
from typing import Annotated

import typer

from ...assets.clip_names import usable_stem
from ..arguments import AssetRoot, ModelFile, find_clip, open_model, split_reference
from ..terminal import counted, plain


def command(
    model: ModelFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the PNG and the JSON.")],
    directions: Annotated[int, typer.Option(min=1, max=64, metavar="N", help="Headings, evenly spaced.")] = 1,
    clip: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A clip's name, number or reference. Repeatable.  [default: all]"),
    ] = None,
    size: Annotated[
        int, typer.Option(min=8, max=1024, metavar="PIXELS", help="The model's longest side, at rest.")
    ] = 64,
    fps: Annotated[float, typer.Option(min=1, max=120, metavar="RATE", help="Frames a second.")] = 12,
    heading: Annotated[
        float, typer.Option(metavar="DEGREES", help="The first: 0 faces right, 90 away and 270 the viewer.")
    ] = 0,
    pitch: Annotated[
        float | None,
        typer.Option(
            min=-90, max=90, metavar="DEGREES", help="How far to look down.  [default: 30; 0 for 1 or 2 headings]"
        ),
    ] = None,
    hide: Annotated[
        list[str] | None,
        typer.Option(metavar="NODE", help="Leave out a node's mesh, such as a spare prop. Repeatable."),
    ] = None,
    root: AssetRoot = Path(),
) -> None:
    """Draw a model's clips as a sprite sheet, with Aseprite's JSON.

    It needs no display or GL. The picture is transparent, and gambol.load_sprites reads the JSON. With several
    directions, a clip has a tag for each heading: Run_0, Run_45 and so on. The model's origin is at the centre of every
    untrimmed frame.

    Examples:
      gambol sprites Knight.glb --directions 8 -o Sprites
      gambol sprites Fox.glb --clip Walk --clip Run --size 48 -o Sprites
    """
    from ..importer.progress import progress_display
    from ..sprites.baking import Options, bake
    from ..sprites.packing import refuse_other_files, write_sprites

    model, referred = split_reference(model, None)
    loaded = open_model(model, root)
    wanted = clip or ([referred] if referred else [])
    clips = [*dict.fromkeys(find_clip(loaded, each, root) for each in wanted)] or loaded.clips
    path = output / f"{usable_stem(model)}.json"
    refuse_other_files(path)
    pitch = 30.0 * (directions > 2) if pitch is None else pitch
    with progress_display() as progress:
        tags = bake(loaded, clips, Options(directions, heading, pitch, size, fps, hide or ()), progress)
    width, height = write_sprites(path, tags)
    frames = counted(sum(map(len, tags.values())), "frame")
    print(plain(f"Wrote {path} and its PNG: {counted(len(tags), 'tag')}, {frames}, {width} x {height} pixels"))
