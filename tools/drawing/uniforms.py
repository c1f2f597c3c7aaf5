"""Materials and the light, as the shaders take them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyglm import glm

from ...components.arguments import as_vector
from ...engine.data.material import Filter, Material, Wrap
from ..surface import surface_of

Uniform = int | float | tuple[float, ...] | glm.mat4
Direction = glm.vec3 | Sequence[float]

DEFAULT_LIGHT = (-0.3, 0.8, 0.55)
NO_SHADOW = (0.0, 0.0, 0.0, 0.0)
_GL_TEXTURE_MAG_FILTER = 0x2800  # MIN_FILTER, WRAP_S and WRAP_T follow it


class TextureState(NamedTuple):
    """A sampler as a GL texture holds it. The shader mirrors, since not every engine can."""

    mag_filter: Filter
    min_filter: Filter
    wrap_s: Wrap
    wrap_t: Wrap

    @staticmethod
    def of(material: Material) -> "TextureState":
        mag_filter, min_filter, *wraps = material.sampler
        wrap_s, wrap_t = (Wrap.REPEAT if wrap == Wrap.REPEAT else Wrap.CLAMP_TO_EDGE for wrap in wraps)
        return TextureState(mag_filter, min_filter, wrap_s, wrap_t)

    def by_gl_parameter(self) -> Iterator[tuple[int, int]]:
        """The arguments of glTexParameteri."""
        return enumerate(self, _GL_TEXTURE_MAG_FILTER)


def material_uniforms(material: Material) -> dict[str, Uniform]:
    wraps = material.sampler.wrap_s, material.sampler.wrap_t
    return {
        "base_color": tuple(material.base_color),
        "mirrored_wrap": tuple(float(wrap == Wrap.MIRRORED_REPEAT) for wrap in wraps),
        **surface_of(material)._asdict(),
    }


def unit_light(light: Direction) -> glm.vec3:
    vector = glm.vec3(*as_vector(light, "light"))
    return vector / (glm.length(vector) or 1.0)
