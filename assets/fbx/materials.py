"""FBX materials as glTF materials with a base colour and its texture."""

import os
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from urllib.parse import quote

import numpy as np

from ..glb import Binary, Object
from .scene import Material, Texture


def write_materials(materials: Sequence[Material], path: Path | None, binary: Binary) -> Object:
    """The document's materials, textures and images. `path` is the FBX file's."""
    images: list[Object] = []
    written = []
    for material in materials:
        surface: Object = {"metallicFactor": 0}
        if material.texture and (material.texture.content or material.texture.file):  # it replaces the colour
            image = _image(material.texture, path, binary)
            if image not in images:
                images.append(image)
            surface["baseColorTexture"] = {"index": images.index(image)}
        else:
            surface["baseColorFactor"] = [*np.clip(np.nan_to_num(material.color), 0, 1).tolist(), 1]
        written.append({"name": material.name, "pbrMetallicRoughness": surface})
    return {"materials": written, "textures": [{"source": index} for index in range(len(images))], "images": images}


def _image(texture: Texture, path: Path | None, binary: Binary) -> Object:
    if texture.content:
        return {"bufferView": binary.view(texture.content)}
    return {"uri": quote(os.fsencode(_find_file(PureWindowsPath(texture.file), path)))}


def _find_file(written: PureWindowsPath, path: Path | None) -> str:
    """The path in the file is often one on the artist's machine, so look first where textures are usually put."""
    if path is None:
        return written.name
    places = [written.name, *(f"{folder}/{written.name}" for folder in (f"{path.stem}.fbm", "textures", "Textures"))]
    if not written.anchor:
        places.insert(len(places) if ".." in written.parts else 0, written.as_posix())
    return next((place for place in places if os.path.isfile(path.parent / place)), written.name)
