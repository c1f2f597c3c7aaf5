"""Materials and their base-colour textures."""

import io
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyglm import glm

from ..arrays import frozen
from ..construction import constructed_once
from ..errors import warn_once

Pixels = NDArray[np.uint8]  # (height, width, 4): sRGB and straight alpha, with the top row first
AlphaMode = Literal["OPAQUE", "MASK", "BLEND"]

_IMAGE_FORMATS = ("PNG", "JPEG", "WEBP", "AVIF")  # those that glTF and its extensions allow
_MOST_PIXELS = 8192 * 8192


class Filter(IntEnum):
    """By glTF's numbers, which are OpenGL's."""

    NEAREST = 9728
    LINEAR = 9729
    NEAREST_MIPMAP_NEAREST = 9984
    LINEAR_MIPMAP_NEAREST = 9985
    NEAREST_MIPMAP_LINEAR = 9986
    LINEAR_MIPMAP_LINEAR = 9987


class Wrap(IntEnum):
    """By glTF's numbers, which are OpenGL's."""

    REPEAT = 10497
    CLAMP_TO_EDGE = 33071
    MIRRORED_REPEAT = 33648


class Sampler(NamedTuple):
    """How a texture is filtered, and what lies beyond its edges."""

    mag_filter: Filter = Filter.LINEAR
    min_filter: Filter = Filter.LINEAR_MIPMAP_LINEAR
    wrap_s: Wrap = Wrap.REPEAT  # along u
    wrap_t: Wrap = Wrap.REPEAT  # along v


class UvTransform(NamedTuple):
    """The KHR_texture_transform that is already applied to a mesh's `uvs`."""

    pointer: str  # to that extension, whether the file has it or not
    offset: tuple[float, float] = (0.0, 0.0)
    rotation: float = 0.0  # radians
    scale: tuple[float, float] = (1.0, 1.0)


class EncodedImage:
    """An image that materials share. It is decoded when first read."""

    def __init__(self, data: bytes) -> None:
        self.data = data

    def __reduce__(self) -> tuple[Any, ...]:
        return EncodedImage, (self.data,)  # without the pixels

    @cached_property
    def pixels(self) -> Pixels | None:
        from PIL import Image  # here, since a server never needs it

        try:
            with warnings.catch_warnings(action="ignore"):
                Image.init()
                image = Image.open(
                    io.BytesIO(self.data), formats=[each for each in _IMAGE_FORMATS if each in Image.OPEN]
                )
                if image.width * image.height > _MOST_PIXELS:
                    return None
                if image.mode.startswith("I"):
                    return frozen(_from_16_bit_grey(np.asarray(image), image.info.get("transparency")))
                return frozen(np.asarray(image.convert("RGBA")))
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return None


def _from_16_bit_grey(levels: np.ndarray, transparent_level: int | None) -> Pixels:
    """Pillow narrows the other 16-bit formats itself, but would clip this one to white."""
    pixels = np.empty((*levels.shape, 4), np.uint8)
    pixels[..., :3] = (levels >> 8)[..., None]
    pixels[..., 3] = 255 * (levels != transparent_level)
    return pixels


@constructed_once("name")
@dataclass(frozen=True, eq=False, slots=True)
class Material:
    """What a simple renderer needs, and the whole glTF material for a better one."""

    index: int | None  # None for glTF's default material
    name: str
    base_color: glm.vec4  # linear RGBA, 0 to 1
    data: Mapping[str, Any] = field(repr=False)
    sampler: Sampler = field(default=Sampler(), repr=False)  # of the base-colour texture
    _image: EncodedImage | None = field(default=None, repr=False, kw_only=True)
    _uv_transform: UvTransform | None = field(default=None, repr=False, kw_only=True)  # None with no texture

    @property
    def image(self) -> bytes | None:
        """The base-colour texture, still encoded (PNG, JPEG, ...), or None."""
        return self._image and self._image.data

    @property
    def pixels(self) -> Pixels | None:
        """The base-colour texture as (height, width, 4) bytes of sRGB and alpha, with the top row first.

        It is decoded on the first read, shared and read-only. None if there is none, or, with a warning, if it cannot
        be decoded.
        """
        if self._image and self._image.pixels is None:
            warn_once(
                f'the texture of material "{self.name or self.index}" is left out: '
                "it is not a whole PNG, JPEG, WebP or AVIF image of at most 8192 x 8192 pixels"
            )
        return self._image and self._image.pixels

    @property
    def double_sided(self) -> bool:
        """Whether the backs of its triangles are drawn too."""
        return self.data.get("doubleSided") is True

    @property
    def alpha_mode(self) -> AlphaMode:
        """Whether alpha is ignored ("OPAQUE"), tested against `alpha_cutoff` ("MASK") or blended ("BLEND")."""
        mode = self.data.get("alphaMode")
        return mode if mode in ("MASK", "BLEND") else "OPAQUE"

    @property
    def alpha_cutoff(self) -> float:
        """With the alpha mode "MASK", what has less alpha than this is not drawn."""
        cutoff = self.data.get("alphaCutoff")
        return float(cutoff) if isinstance(cutoff, int | float) and abs(cutoff) < 1e6 else 0.5
