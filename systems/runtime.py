"""Installing the systems in a world."""

from pathlib import Path

import esper

from ..components.scene import current_scene
from ..engine.native.compiler import warmup
from .lifecycle import AdoptionSystem, CallbackSystem
from .properties import PROPERTY_STEPS


def install(*, priority: int = 0, asset_root: str | Path = ".") -> object:
    """Add the systems to the current esper world."""
    scene = current_scene()
    if esper.get_processor(AdoptionSystem) is None:
        warmup()
        scene.asset_root = Path(asset_root).resolve()
        for step in (AdoptionSystem, *PROPERTY_STEPS, CallbackSystem):
            esper.add_processor(step(scene), priority)
    return scene
