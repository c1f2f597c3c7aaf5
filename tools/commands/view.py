"""`gambol view`."""

import importlib.util
import os
from pathlib import Path
from typing import Annotated

import typer

from ... import load_model, sample_controller, sample_model
from ...engine.errors import GambolError
from ..preview.film import choose_clip, own_world, require_suffix


def command(
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="A .glb, .gltf or .vrm file.  [default: the sample]")
    ] = None,
    controller: Annotated[Path | None, typer.Option(metavar="FILE", help="A .cairnanimator file to play.")] = None,
    clip: Annotated[str | None, typer.Option(metavar="NAME", help="The clip to start on, by name or index.")] = None,
    skeleton: Annotated[bool, typer.Option("--skeleton", help="Start with the joints shown.")] = False,
    crowd: Annotated[int, typer.Option(min=1, max=100_000, metavar="N", help="Show N, skinned on the GPU.")] = 1,
    frames: Annotated[int | None, typer.Option(min=1, metavar="N", help="Close after N frames of 1/60 s.")] = None,
    screenshot: Annotated[Path | None, typer.Option(metavar="FILE.png", help="Save the last frame.")] = None,
) -> None:
    """Open a model in a window, to orbit it, pick and scrub clips, and try a controller.

    States and events show as they happen, and a saved edit to the controller or a clip takes effect at once.
    It needs OpenGL 3.3 and the viewer extra: pip install "gambol[viewer]".

    Examples:
      gambol view
      gambol view Hero.glb --controller Hero.cairnanimator
      gambol view Fox.glb --clip Run --crowd 500
    """
    if not all(map(importlib.util.find_spec, ("moderngl", "pygame"))):
        raise GambolError('the viewer needs moderngl and pygame-ce: pip install "gambol[viewer]"')
    if screenshot:
        require_suffix(screenshot, ".png")
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    from ..viewer.scene import Scene
    from ..viewer.window import show

    loaded = load_model(model) if model else sample_model()
    driver = controller or (None if model else sample_controller())
    chosen = None if driver and clip is None else choose_clip(loaded, clip)
    with own_world() as runtime:
        scene = Scene(runtime, loaded, clip=chosen, controller=driver, crowd=crowd)
        show(scene, skeleton=skeleton, frames=frames, screenshot=screenshot)
