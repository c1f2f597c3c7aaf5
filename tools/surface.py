"""What the previews and the GL renderer read from a model to draw it."""

import io
import math
import warnings
from typing import Any, NamedTuple

from PIL import Image

from ..engine.data.mesh import Material
from ..engine.data.model import Model
from ..engine.errors import warn_once

_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF")  # those that glTF and its extensions allow
_MOST_PIXELS = 8192 * 8192


class Surface(NamedTuple):
    """How a material covers what is behind it, and whether light reaches it."""

    cutoff: float  # a fragment with less alpha is not drawn
    blended: bool
    double_sided: bool
    unlit: bool


def surface_of(material: Material) -> Surface:
    """Read a material's settings. One of the wrong type counts as absent."""
    data: Any = material.data
    mode = data.get("alphaMode")
    cutoff = data.get("alphaCutoff")
    extensions = data.get("extensions")
    if not (isinstance(cutoff, int | float) and abs(cutoff) < 1e6):
        cutoff = 0.5
    return Surface(
        cutoff=float(cutoff) if mode == "MASK" else 1 / 255 if mode == "BLEND" else -math.inf,
        blended=mode == "BLEND",
        double_sided=data.get("doubleSided") is True,
        unlit=isinstance(extensions, dict) and "KHR_materials_unlit" in extensions,
    )


def texture_of(material: Material, *, largest: int) -> Image.Image:
    """The base-colour texture as RGBA, shrunk to `largest` pixels a side. White if there is none to be had."""
    if material.image is not None:
        try:
            with warnings.catch_warnings(action="ignore"):
                image = Image.open(io.BytesIO(material.image), formats=_IMAGE_FORMATS)
                if image.width * image.height > _MOST_PIXELS:
                    raise ValueError("too large")
                image = image.convert("RGBA")
            if max(image.size) > largest:
                # Band by band, because Pillow would blacken the colour under an alpha that an opaque material ignores.
                size = (min(image.width, largest), min(image.height, largest))
                image = Image.merge("RGBA", [band.resize(size, Image.Resampling.BOX) for band in image.split()])
            return image
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            warn_once(
                f'the texture of material "{material.name or material.index}" is left out: '
                "it is not a whole PNG, JPEG, WebP or AVIF image of at most 8192 x 8192 pixels"
            )
    return Image.new("RGBA", (1, 1), "white")


def bones_of(model: Model) -> tuple[list[int], list[tuple[int, int]]]:
    """The nodes that show a model's skeleton, and (parent, child) places in that list. With no skin, every node."""
    nodes = sorted({joint for skeleton in model.skeletons for joint in skeleton.joints}) or range(len(model.nodes))
    places = {node: place for place, node in enumerate(nodes)}
    parents = [model.nodes[node].parent for node in nodes]
    return list(nodes), [(places[parent], place) for place, parent in enumerate(parents) if parent in places]
