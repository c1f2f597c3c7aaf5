"""The JSON and the binary chunk of a model file or a pygltflib object. Other formats are converted to glTF first."""

import json
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...engine.errors import ArgumentError, AssetError
from ...engine.limits import limits
from ..clip_names import usable_stem
from ..files import decode_text, read_bytes
from ..formats import BVH_START, BVH_SUFFIX, FBX_STARTS, FBX_SUFFIX
from ..glb import BINARY_CHUNK, CHUNK_HEADER, FILE_HEADER, JSON_CHUNK, MAGIC, Converted

_CHUNKS_SEARCHED = 1000  # for the binary one, which the format puts second
_OTHER_FORMATS = {
    b"BLENDER": "a Blender file; export it as glTF first",
    b"PK\3\4": "a zip archive; unpack it first",
    b"version https://git-lfs": 'a Git LFS pointer; run "git lfs pull" to fetch the model',
}


class Container(NamedTuple):
    name: str  # what errors call the file
    text: str
    blob: memoryview | None
    folder: Path | None  # where relative URIs start, if not at the asset root
    path: str  # absolute, or "" for a model that is not a file
    repairs: Sequence[tuple[str, str]] = ()  # made in converting it from another format

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.name, self.text, None if self.blob is None else bytes(self.blob), *self[3:])


def _unpickled(name: str, text: str, blob: bytes | None, *rest: Any) -> Container:
    return Container(name, text, None if blob is None else memoryview(blob), *rest)


def open_container(source: Any, name: str | None) -> Container:
    """Accept each kind of source that `read_model` does."""
    if isinstance(source, str | os.PathLike):
        name = name or str(source)
        data = read_bytes(Path(source), name=name)
        return _from_bytes(data, name, Path(source).absolute())
    if isinstance(source, bytes | bytearray | memoryview):
        name = name or "<bytes>"
        if (size := memoryview(source).nbytes) > limits.file_bytes:
            raise AssetError(f"{name}: its {size:,} bytes exceed gambol.limits.file_bytes")
        return _from_bytes(bytes(source), name, None)
    if hasattr(source, "binary_blob") and not isinstance(source, type):
        return _from_pygltflib(source, name or getattr(source, "_name", None) or "<GLTF2>")
    raise ArgumentError(f"a model is a path, bytes or a pygltflib.GLTF2, not {type(source).__name__}")


def _from_bytes(data: bytes, name: str, path: Path | None) -> Container:
    gltf, repairs = _as_gltf(data, name, path)
    text, blob = _split(gltf, name)
    return Container(name, text, blob, path and path.parent, str(path or ""), repairs)


def _as_gltf(data: bytes, name: str, path: Path | None) -> Converted:
    """The content tells the format. Where it does not, the suffix chooses the reader that will say what is wrong."""
    if not data:
        raise AssetError(f"{name}: is empty")
    for magic, kind in _OTHER_FORMATS.items():
        if data.startswith(magic):
            raise AssetError(f"{name}: is not a model but {kind}")
    suffix = "" if path is None or data.startswith(MAGIC) else path.suffix.lower()
    if data.startswith(FBX_STARTS) or (suffix == FBX_SUFFIX and not BVH_START.match(data)):
        from ..fbx import convert_fbx  # few games need either reader, and each would slow every start

        return convert_fbx(data, name, path)
    if BVH_START.match(data) or suffix == BVH_SUFFIX:
        from ..bvh import convert_bvh

        return convert_bvh(data, name, usable_stem(path) if path else "")
    return Converted(data, [])


def _split(data: bytes, name: str) -> tuple[str, memoryview | None]:
    if data.startswith(MAGIC):
        text, blob = _chunks(memoryview(data), name)
        return decode_text(text, name).rstrip("\0"), blob
    if b"{" not in data[:1024] and not data[:1024].isspace():
        raise AssetError(f"{name}: is not a glTF file: it begins with neither the GLB mark nor a JSON object")
    return decode_text(data, f"{name}: is not a GLB file, and as a .gltf file"), None


def _chunks(data: memoryview, name: str) -> tuple[memoryview, memoryview | None]:
    if len(data) < FILE_HEADER.size + CHUNK_HEADER.size:
        raise AssetError(f"{name}: is truncated: {len(data)} bytes are less than a GLB header")
    _, version, length = FILE_HEADER.unpack_from(data)
    if version != 2:
        raise AssetError(f"{name}: is GLB version {version}, and only glTF 2.0 can be read")
    if length > len(data):
        raise AssetError(f"{name}: is truncated: it has {len(data):,} of the {length:,} bytes that its header states")
    chunks: dict[bytes, memoryview] = {}
    offset = FILE_HEADER.size
    for number in range(_CHUNKS_SEARCHED):
        if offset + CHUNK_HEADER.size > length or (JSON_CHUNK in chunks and BINARY_CHUNK in chunks):
            break
        size, kind = CHUNK_HEADER.unpack_from(data, offset)
        offset += CHUNK_HEADER.size
        if size > len(data) - offset:
            raise AssetError(f"{name}: is truncated: chunk {number} has {len(data) - offset:,} of its {size:,} bytes")
        chunks.setdefault(kind, data[offset : offset + size])
        offset += size
        # Some writers pad a chunk without counting the padding in its length.
        if offset % 4 and data[offset + 4 : offset + 8] != BINARY_CHUNK:
            offset += -offset % 4
    if JSON_CHUNK not in chunks:
        raise AssetError(f"{name}: is a GLB file with no JSON chunk")
    return chunks[JSON_CHUNK], chunks.get(BINARY_CHUNK)


def _from_pygltflib(gltf: Any, name: str) -> Container:
    # Its own to_json is slow and drops what its classes do not declare; its save methods change the object.
    try:
        text = json.dumps(gltf, default=_plain, allow_nan=False)
        blob = gltf.binary_blob()
        blob = None if blob is None else memoryview(bytes(memoryview(blob)))
    except (TypeError, ValueError, RecursionError) as error:
        raise AssetError(f"{name}: holds a value that glTF cannot: {error}") from error
    folder = getattr(gltf, "_path", None)
    return Container(name, text, blob, None if folder is None else Path(folder).absolute(), "")


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable):
        return list(value)
    return {key: item for key, item in vars(value).items() if item is not None and not key.startswith("_")}
