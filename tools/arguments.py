"""The arguments that several commands share, and what they name."""

import os
import re
from pathlib import Path
from typing import Annotated

import typer

from ..assets.files import read_text
from ..assets.formats import GLTF_SUFFIXES, MODEL_SUFFIX_TEXT
from ..assets.library import load_asset, model_at
from ..engine.data.clip import Clip
from ..engine.data.model import Model, index_or_name
from ..engine.data.sprites import SpriteSheet
from ..engine.errors import ArgumentError, AssetError

_CLIP_REFERENCE = re.compile(r"(?:(.*?)#|)animation[/\\](.*)", re.IGNORECASE | re.DOTALL)

ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help=f"A {MODEL_SUFFIX_TEXT} file.")]
ClipName = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="A clip's name, number or reference.  [default: the first that moves]"),
]
AssetRoot = Annotated[
    Path,
    typer.Option(
        metavar="DIR", exists=True, file_okay=False, help="The asset root, which URIs and references may reach."
    ),
]


def as_typed(path: Path, root: Path) -> Path:
    """A path from the command line starts in the current folder, whatever the asset root."""
    return path if root == Path() else path.absolute()


def split_reference(model: Path, clip: str | None) -> tuple[Path, str | None]:
    """The file and the clip, which may be given together as `inspect` prints them: Fox.glb#Animation/Run."""
    match = _CLIP_REFERENCE.fullmatch(model.as_posix())
    if match and match[1] and not os.path.exists(model):
        return Path(match[1]), clip or match[2]
    return model, clip


def open_model(path: Path, root: Path) -> Model:
    """One that can be drawn."""
    model = model_at(as_typed(path, root), root.resolve())
    if isinstance(model, SpriteSheet):
        raise AssetError(f"{path}: is a sprite sheet, and this command takes a {MODEL_SUFFIX_TEXT} file")
    return model


def find_clip(model: Model, wanted: str, root: Path) -> Clip:
    """A clip by name, by number, or by a reference to this file or another."""
    if any(clip.name == wanted for clip in model.clips):
        return model.clip(wanted)
    match = _CLIP_REFERENCE.fullmatch(wanted)
    if match and match[1]:
        return load_asset(f"{as_typed(Path(match[1]), root)}#Animation/{match[2]}", root.resolve())
    key = match[2] if match else wanted
    return model.clip(index_or_name(key))


def controller_text(file: Path) -> str:
    if file.suffix.lower() in GLTF_SUFFIXES:
        raise AssetError(f"{file}: is a model, not a controller; `gambol import` writes a controller for it")
    return read_text(file)


def require_suffix(output: Path, *allowed: str) -> str:
    """Refuse an output's name before any work is done, so that a slip cannot replace a model with a picture."""
    if output.suffix.lower() not in allowed:
        raise ArgumentError(f"{output}: the name of the output must end in {' or '.join(allowed)}")
    return output.suffix.lower()
