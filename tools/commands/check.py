"""`gambol check`."""

from pathlib import Path
from typing import Annotated

import typer

from ...engine.errors import GambolError
from ..arguments import AssetRoot, controller_text
from ..terminal import counted, plain, report


def command(
    files: Annotated[list[Path], typer.Argument(help=".cairnanimator files.", metavar="FILE...")],
    model: Annotated[
        Path | None, typer.Option("--model", "-m", help="The model or sprite sheet whose clips the controllers name.")
    ] = None,
    root: AssetRoot = Path(),
    strict: Annotated[bool, typer.Option("--strict", help="Fail on warnings too.")] = False,
) -> None:
    """Report every mistake in controllers, missing clips included.

    Also warns of states that cannot be reached, transitions that are never taken, and events past a clip's end.

    Example:
      gambol check Assets/Animators/*.cairnanimator --model Assets/Models/Hero.glb
    """
    from ...assets.aseprite import is_sprite_json, read_sprites
    from ...assets.gltf import read_model
    from ...assets.library import clip_finder
    from ..controllers.review import Review, review

    root = root.resolve()
    character = None
    if model is not None:
        character = read_sprites(model, str(model)) if is_sprite_json(model) else read_model(model, root=root)
    failed = False
    for file in files:
        try:
            found = review(
                controller_text(file),
                name=str(file),
                find_clip=clip_finder(file.absolute().parent, root),
                model=character,
            )
        except GambolError as error:
            found = Review([str(error)], [])
        for kind, lines in ("error", found.mistakes), ("warning", found.warnings):
            for line in lines:
                report(plain(f"{kind}: {line}"))
        verdict = counted(len(found.mistakes), "mistake") if found.mistakes else "ok"
        warned = f", {counted(len(found.warnings), 'warning')}" if found.warnings else ""
        unchecked = "; give --model to check its names of clips and nodes too" * found.needs_model
        print(plain(f"{file}: {verdict}{warned}{unchecked}"), flush=True)
        failed = failed or bool(found.mistakes or (strict and found.warnings))
    if failed:
        raise typer.Exit(1)
