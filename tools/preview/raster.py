"""The triangle rasteriser: a depth buffer, textures and lighting for each pixel."""

import math

import numpy as np
from PIL import Image

from ...engine.arrays import Floats, Indices
from ...engine.data.material import Filter, Sampler, Wrap
from ...engine.native.compiler import inline, kernel, routine
from ...engine.native.structs import Float32, Int32, Span, Struct, dtype_of, struct
from ..surface import Surface

_DEFAULT_SAMPLER = Sampler()
_CLAMP = int(Wrap.CLAMP_TO_EDGE)
_MIRROR = int(Wrap.MIRRORED_REPEAT)
_LEVELS = 4096  # of linear light in the table that encodes it
_linear = np.linspace(0, 1, _LEVELS)
_encoded = np.arange(256) / 255
_TO_SRGB = 255 * np.where(_linear <= 0.0031308, _linear * 12.92, 1.055 * _linear ** (1 / 2.4) - 0.055)
_TO_LINEAR = np.where(_encoded <= 0.04045, _encoded / 12.92, ((_encoded + 0.055) / 1.055) ** 2.4)


@struct
class _Vertex(Struct):
    x: Float32  # pixels rightward
    y: Float32  # pixels downward
    z: Float32  # pixels toward the eye
    nx: Float32  # the normal, on the same axes; zero for a flat face
    ny: Float32
    nz: Float32
    u: Float32
    v: Float32
    red: Float32  # linear
    green: Float32
    blue: Float32
    alpha: Float32


@struct
class _Pixels(Struct):
    packed: Span[Int32]  # sRGB, with red in the low byte
    width: int
    height: int


@struct
class _DrawState(Struct):
    target: _Pixels  # with premultiplied alpha
    depths: Span[Float32]
    texture: _Pixels
    nearest: bool
    wrap_s: int
    wrap_t: int
    to_linear: Span[float]
    to_srgb: Span[float]
    cutoff: float
    blended: bool
    double_sided: bool
    unlit: bool


class Canvas:
    """Transparent pixels that triangles are drawn on."""

    def __init__(self, width: int, height: int) -> None:
        self._pixels = np.zeros((height, width), np.int32)
        self._draw_state = _DrawState()
        _point_at(self._draw_state.target, self._pixels)
        self._draw_state.depths = Span(np.full((height, width), -np.inf, np.float32))
        self._draw_state.to_linear = Span(_TO_LINEAR)
        self._draw_state.to_srgb = Span(_TO_SRGB)

    def draw(
        self,
        points: np.ndarray,
        indices: Indices,
        surface: Surface,
        *,
        normals: np.ndarray | None = None,
        uvs: Floats | None = None,
        colors: np.ndarray | float = 1.0,
        texture: np.ndarray | None = None,
        sampler: Sampler = _DEFAULT_SAMPLER,
    ) -> None:
        """Draw triangles whose points are in pixels. `texture` is (height, width, 4) bytes."""
        if len(indices) and int(indices.max()) >= len(points):
            raise IndexError("a triangle names a vertex that does not exist")
        columns = np.zeros((len(points), 12), np.float32)
        for start, stop, values in ((0, 3, points), (3, 6, normals), (6, 8, uvs), (8, 12, colors)):
            if values is not None:
                columns[:, start:stop] = values
        # The kernel turns these into addresses, so none may be NaN or too large for an integer.
        np.clip(np.nan_to_num(columns, copy=False), -1e6, 1e6, out=columns)
        draw_state = self._draw_state
        _point_at(
            draw_state.texture, np.full((1, 1), -1, np.int32) if texture is None else texture.view(np.int32)[..., 0]
        )
        draw_state.cutoff, draw_state.blended, draw_state.double_sided, draw_state.unlit = surface
        draw_state.nearest = sampler.mag_filter == Filter.NEAREST
        draw_state.wrap_s = sampler.wrap_s
        draw_state.wrap_t = sampler.wrap_t
        _draw(draw_state, Span(columns.view(dtype_of(_Vertex))), Span(indices.view(np.int32)))

    def image(self, shrink: int = 1) -> Image.Image:
        """The RGBA picture, with each square of `shrink` pixels averaged into one."""
        height, width = self._pixels.shape
        return Image.frombuffer("RGBa", (width, height), self._pixels.tobytes()).reduce(shrink).convert("RGBA")


def warmup() -> None:
    """Compile the rasteriser, which `gambol.warmup` leaves out because no game needs it."""
    _draw.load()


def _point_at(pixels: _Pixels, array: np.ndarray) -> None:
    pixels.packed = Span(array)
    pixels.height, pixels.width = array.shape


@routine
def _wrapped(texel: int, size: int, wrap: int) -> int:
    if wrap == _CLAMP:
        return min(max(texel, 0), size - 1)
    if wrap == _MIRROR and texel // size % 2:
        return size - 1 - texel % size
    return texel % size


@inline
def _texel(draw_state: _DrawState, u: float, v: float) -> tuple[float, float, float, float]:
    """The texture, wrapped and filtered, as linear RGBA."""
    texture = draw_state.texture
    x, y = u * texture.width - 0.5, v * texture.height - 0.5
    if draw_state.nearest:
        x = math.floor(x + 0.5)
        y = math.floor(y + 0.5)
    left, top = math.floor(x), math.floor(y)
    red = green = blue = alpha = 0.0
    for row in range(top, top + 2):
        first = _wrapped(row, texture.height, draw_state.wrap_t) * texture.width
        for column in range(left, left + 2):
            packed = texture.packed[first + _wrapped(column, texture.width, draw_state.wrap_s)]
            weight = (1 - abs(x - column)) * (1 - abs(y - row))
            red += weight * draw_state.to_linear[packed & 255]
            green += weight * draw_state.to_linear[packed >> 8 & 255]
            blue += weight * draw_state.to_linear[packed >> 16 & 255]
            alpha += weight * (packed >> 24 & 255) / 255
    return red, green, blue, alpha


@inline
def _light(x: float, y: float, z: float) -> tuple[float, float, float]:
    """A warm key from the upper left, a cool fill from the right, and the sky, on a unit normal."""
    key = 0.55 * max(-0.42 * x - 0.52 * y + 0.74 * z + 0.2, 0.0)
    fill = 0.16 * max(0.9 * x - 0.1 * y + 0.2 * z, 0.0)
    sky = 0.35 - 0.08 * y
    return sky + key * 1.03 + fill * 0.8, sky + key + fill * 0.95, sky * 1.08 + key * 0.9 + fill * 1.2


@inline
def _channel(draw_state: _DrawState, value: float, alpha: float, behind: int) -> int:
    encoded = draw_state.to_srgb[int(min(max(value, 0.0), 1.0) * (_LEVELS - 1) + 0.5)]
    return int(encoded * alpha + (behind & 255) * (1 - alpha) + 0.5)


@inline
def _paint(draw_state: _DrawState, at: int, red: float, green: float, blue: float, alpha: float) -> None:
    behind = draw_state.target.packed[at] >> 0
    draw_state.target.packed[at] = (
        _channel(draw_state, red, alpha, behind)
        | _channel(draw_state, green, alpha, behind >> 8) << 8
        | _channel(draw_state, blue, alpha, behind >> 16) << 16
        | int(255 * alpha + (behind >> 24 & 255) * (1 - alpha) + 0.5) << 24
    )


@kernel
def _draw(draw_state: _DrawState, vertices: Span[_Vertex], indices: Span[Int32]) -> None:
    width, height = draw_state.target.width, draw_state.target.height
    one_texel = len(draw_state.texture.packed) == 1
    texel = _texel(draw_state, 0.5, 0.5)
    for first in range(0, len(indices) - 2, 3):
        a, b, c = vertices[indices[first]], vertices[indices[first + 1]], vertices[indices[first + 2]]
        abx, aby, abz = b.x * 1.0 - a.x, b.y * 1.0 - a.y, b.z * 1.0 - a.z
        acx, acy, acz = c.x * 1.0 - a.x, c.y * 1.0 - a.y, c.z * 1.0 - a.z
        area = abx * acy - aby * acx  # negative for a front face, because y runs down
        if abs(area) < 1e-9:
            continue
        flat_x, flat_y = (aby * acz - abz * acy) / area, (abz * acx - abx * acz) / area  # with 1 for z
        facing = (a.nx + b.nx + c.nx) * flat_x + (a.ny + b.ny + c.ny) * flat_y + a.nz + b.nz + c.nz
        # A mirrored node reverses the winding but not the normals, so a face is hidden only when both turn away.
        if area > 0 and facing < 0 and not draw_state.double_sided:
            continue
        side = -1.0 if facing < 0 else 1.0
        left, right = max(int(min(a.x, b.x, c.x)), 0), min(int(max(a.x, b.x, c.x)) + 1, width)
        for y in range(max(int(min(a.y, b.y, c.y)), 0), min(int(max(a.y, b.y, c.y)) + 1, height)):
            for x in range(left, right):
                dx, dy = x + 0.5 - a.x, y + 0.5 - a.y
                q, r = (dx * acy - dy * acx) / area, (abx * dy - aby * dx) / area
                p = 1 - q - r
                at = y * width + x
                depth = a.z + q * abz + r * acz
                if min(p, q, r) < -1e-9 or depth <= draw_state.depths[at]:
                    continue
                if not one_texel:
                    texel = _texel(draw_state, p * a.u + q * b.u + r * c.u, p * a.v + q * b.v + r * c.v)
                alpha = texel[3] * (p * a.alpha + q * b.alpha + r * c.alpha)
                if alpha < draw_state.cutoff:
                    continue
                light = (1.0, 1.0, 1.0)
                if not draw_state.unlit:
                    nx, ny = p * a.nx + q * b.nx + r * c.nx, p * a.ny + q * b.ny + r * c.ny
                    nz = p * a.nz + q * b.nz + r * c.nz
                    if nx * nx + ny * ny + nz * nz < 1e-12:
                        nx, ny, nz = flat_x * side, flat_y * side, side
                    scale = side / math.sqrt(nx * nx + ny * ny + nz * nz)
                    light = _light(nx * scale, ny * scale, nz * scale)
                red = light[0] * texel[0] * (p * a.red + q * b.red + r * c.red)
                green = light[1] * texel[1] * (p * a.green + q * b.green + r * c.green)
                blue = light[2] * texel[2] * (p * a.blue + q * b.blue + r * c.blue)
                _paint(draw_state, at, red, green, blue, min(alpha, 1.0) if draw_state.blended else 1.0)
                draw_state.depths[at] = depth
