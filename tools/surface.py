"""What the previews and the renderers read from a model to draw it."""

import math
from typing import NamedTuple

import numpy as np
from PIL import Image

from ..engine.data.material import Material
from ..engine.data.model import Model


class Surface(NamedTuple):
    """How a material covers what is behind it, and whether light reaches it."""

    cutoff: float  # a fragment with less alpha is not drawn
    blended: bool
    double_sided: bool
    unlit: bool


def surface_of(material: Material) -> Surface:
    extensions = material.data.get("extensions")
    return Surface(
        cutoff={"OPAQUE": -math.inf, "MASK": material.alpha_cutoff, "BLEND": 1 / 255}[material.alpha_mode],
        blended=material.alpha_mode == "BLEND",
        double_sided=material.double_sided,
        unlit=isinstance(extensions, dict) and "KHR_materials_unlit" in extensions,
    )


def texture_of(material: Material, *, largest: int) -> Image.Image:
    """The base-colour texture as RGBA, shrunk to `largest` pixels a side. White if there is none to be had."""
    pixels = material.pixels
    image = Image.fromarray(np.full((1, 1, 4), 255, np.uint8) if pixels is None else pixels)
    if max(image.size) <= largest:
        return image
    # Band by band, because Pillow would blacken the colour under an alpha that an opaque material ignores.
    size = (min(image.width, largest), min(image.height, largest))
    return Image.merge("RGBA", [band.resize(size, Image.Resampling.BOX) for band in image.split()])


def bones_of(model: Model) -> tuple[list[int], list[tuple[int, int]]]:
    """The nodes that show a model's skeleton, and (parent, child) places in that list. With no skin, every node."""
    nodes = sorted({joint for skeleton in model.skeletons for joint in skeleton.joints}) or range(len(model.nodes))
    places = {node: place for place, node in enumerate(nodes)}
    parents = [model.nodes[node].parent for node in nodes]
    return list(nodes), [(places[parent], place) for place, parent in enumerate(parents) if parent in places]
