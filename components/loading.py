"""Loading assets, from the current world's asset root."""

import os
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ..assets import library
from ..assets.gltf import read_model
from ..engine.data.controller import Controller
from ..engine.data.model import Model
from ..engine.data.sprites import SpriteSheet
from ..engine.errors import ArgumentError
from .world.state import asset_root

PathLike = str | os.PathLike[str]
ControllerSource = Controller | Mapping[str, Any] | PathLike


def load_model(source: Any) -> Model:
    """Load glTF, FBX or BVH from a path or bytes, or a `pygltflib.GLTF2`. A file is shared until it changes."""
    if isinstance(source, str | os.PathLike):
        return library.model_at(os.fspath(source), asset_root())
    return read_model(source, root=asset_root())


def load_sprites(path: PathLike) -> SpriteSheet:
    """Load the JSON that Aseprite exports with a sprite sheet. Each tag is a flipbook, and `image` is the picture."""
    if not isinstance(path, str | os.PathLike):
        raise ArgumentError(f"load_sprites takes the path of a JSON file, not {path!r:.80}")
    return library.sprites_at(os.fspath(path), asset_root())


def load(reference: PathLike) -> Any:
    """Load a model, `Hero.gltf#Animation/Walk`, `Hero.gltf#Skeleton/0`, a `.cairnanimator` or a `.json` curve."""
    if not isinstance(reference, str | os.PathLike):
        raise ArgumentError(f"load takes a path or a reference, not {reference!r:.80}")
    return library.load_asset(os.fspath(reference), asset_root())


def unload(path: PathLike | None = None) -> None:
    """Stop caching a file, or all files. What is still in use stays valid, and is freed with its last user."""
    library.forget(None if path is None else os.fspath(path), asset_root())


@cache
def sample_model() -> Model:
    """The bundled character, with the clips Idle, Walk, Run, Jump, Wave, Attack, Hit and Death."""
    from ..assets.sample import sample_glb  # it imports pygltflib, which is slow

    return read_model(sample_glb(), root=Path(), name="sample")


def sample_controller() -> dict[str, Any]:
    """A controller for the bundled character, with a `Speed` parameter in metres a second and a `Jump` trigger."""
    from ..assets import sample

    return sample.sample_controller()


def as_model(source: Any) -> Model:
    if isinstance(source, Model):
        return source
    if not isinstance(source, str | os.PathLike):
        raise ArgumentError(
            f"model must be a Model from gambol.load_model, a SpriteSheet or a path, not {source!r:.80}"
        )
    return load_model(source)


def as_controller(source: ControllerSource | None) -> Controller | None:
    if source is None or isinstance(source, Controller):
        return source
    if isinstance(source, Mapping):
        return library.controller_from(source, asset_root())
    if not isinstance(source, str | os.PathLike):
        raise ArgumentError(f"controller must be a path, a dict or a Controller, not {source!r:.80}")
    return library.controller_at(os.fspath(source), asset_root())
