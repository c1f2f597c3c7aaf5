"""`gambol view`."""

import importlib.util
import os
from pathlib import Path
from typing import Annotated

import typer

from ... import install, sample_controller, sample_model
from ...assets.formats import MODEL_SUFFIX_TEXT
from ...engine.errors import GambolError
from ...systems.worlds import scratch_world
from ..arguments import AssetRoot, ClipName, as_typed, open_model, require_suffix, split_reference
from ..preview.recording import choose_clip


def command(
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help=f"A {MODEL_SUFFIX_TEXT} file.  [default: the sample]")
    ] = None,
    controller: Annotated[Path | None, typer.Option(metavar="FILE", help="A .cairnanimator file to play.")] = None,
    clip: ClipName = None,
    skeleton: Annotated[bool, typer.Option("--skeleton", help="Start with the joints shown.")] = False,
    crowd: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="Show N, skinned on the GPU.")] = 1,
    frames: Annotated[int | None, typer.Option(min=1, metavar="N", help="Close after N frames of 1/60 s.")] = None,
    screenshot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Save the last frame.")] = None,
    root: AssetRoot = Path(),
) -> None:
    """Open a model in a window, to orbit it, pick and scrub clips, and try a controller.

    States and events show as they happen, and a saved edit to the controller or a clip takes effect at once.
    It needs OpenGL 3.3 and two packages: pip install moderngl pygame-ce.

    Examples:
      gambol view
      gambol view Hero.glb --controller Hero.cairnanimator
      gambol view Fox.glb --clip Run --crowd 500
    """
    if not all(map(importlib.util.find_spec, ("moderngl", "pygame"))):
        raise GambolError("the viewer needs moderngl and pygame-ce: pip install moderngl pygame-ce")
    if screenshot:
        require_suffix(screenshot, ".png")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from ..viewer.scene import Scene
    from ..viewer.window import show

    if model:
        model, clip = split_reference(model, clip)
    loaded = open_model(model, root) if model else sample_model()
    driver = as_typed(controller, root) if controller else None if model else sample_controller()
    chosen = None if driver and clip is None else choose_clip(loaded, clip, root)
    with scratch_world():
        scene = Scene(install(asset_root=root), loaded, clip=chosen, controller=driver, crowd=crowd)
        show(scene, skeleton=skeleton, frames=frames, screenshot=screenshot)
