"""Textures for fixture models."""

import io

import numpy as np
from PIL import Image


def encoded(rows):
    """A PNG of rows of RGB or RGBA bytes."""
    file = io.BytesIO()
    Image.fromarray(np.uint8(rows)).save(file, "PNG")
    return file.getvalue()


def with_sampler(build, **fields):
    """Give the last texture of a `GltfBuilder` a sampler."""
    build.json["textures"][-1]["sampler"] = build.add("samplers", **fields)
