"""EXT_meshopt_compression and KHR_meshopt_compression, through the optional meshoptimizer package."""

from importlib import import_module
from types import ModuleType

import numpy as np

from ...engine.errors import AssetError
from .schema import Meshopt

INSTALL_HINT = 'needs the "meshopt" extra: pip install meshoptimizer'
_VERTEX_STRIDES = range(4, 257, 4)
_FILTER_STRIDES = {"OCTAHEDRAL": (4, 8), "QUATERNION": (8,), "COLOR": (4, 8)}


def is_installed() -> bool:
    return _library() is not None


def unpack(packed: Meshopt, data: memoryview, where: str) -> bytes:
    """The content of a compressed buffer view. Errors begin with `where`."""
    library = _library()
    if library is None:
        raise AssetError(f"{where} {INSTALL_HINT}")
    _check_layout(packed, where)
    if packed.count == 0:
        return b""
    count = packed.count
    stride = packed.byte_stride
    try:
        if packed.mode == "ATTRIBUTES":
            vertices = library.decode_vertex_buffer(count, stride, data).view(np.uint8).reshape(count, stride)
            return _filtered(library, vertices, packed.filter).tobytes()
        decode = library.decode_index_buffer if packed.mode == "TRIANGLES" else library.decode_index_sequence
        return decode(count, 4, data).astype(f"<u{stride}").tobytes()  # the package is wrong for a size of 2
    except (RuntimeError, ValueError) as error:
        raise AssetError(f"{where}: the data is damaged ({error})") from error


def _library() -> ModuleType | None:
    try:
        return import_module("meshoptimizer")
    except ImportError:
        return None


def _check_layout(packed: Meshopt, where: str) -> None:
    """The C library aborts the process on these faults."""
    strides = _FILTER_STRIDES.get(packed.filter, _VERTEX_STRIDES) if packed.mode == "ATTRIBUTES" else (2, 4)
    if packed.byte_stride not in strides:
        raise AssetError(f"{where}: byteStride {packed.byte_stride} does not suit its mode and filter")
    if packed.mode == "TRIANGLES" and packed.count % 3:
        raise AssetError(f"{where}: {packed.count} indices are not whole triangles")


def _filtered(library: ModuleType, vertices: np.ndarray, name: str) -> np.ndarray:
    if name == "NONE":
        return vertices
    if name == "COLOR":
        return _colors(vertices)
    filters = {
        "OCTAHEDRAL": library.decode_filter_oct,
        "QUATERNION": library.decode_filter_quat,
        "EXPONENTIAL": library.decode_filter_exp,
    }
    return filters[name](vertices, *vertices.shape)


def _colors(vertices: np.ndarray) -> np.ndarray:
    """YCoCg to RGBA, which the package does not offer. The top set bit of alpha marks the precision."""
    size = vertices.shape[1] // 4
    unsigned, signed = vertices.view(f"<u{size}").astype(np.int32), vertices.view(f"<i{size}").astype(np.int32)
    luma = unsigned[:, 0]
    orange = signed[:, 1]
    green = signed[:, 2]
    alpha = unsigned[:, 3]
    full = np.maximum((1 << np.frexp(alpha)[1]) - 1, 1)
    rgba = np.stack([luma + orange - green, luma + green, luma - orange - green, (alpha << 1) & full | alpha & 1], 1)
    top = 256**size - 1
    return np.clip(np.floor(rgba * (top / full)[:, None] + 0.5), 0, top).astype(f"<u{size}")
