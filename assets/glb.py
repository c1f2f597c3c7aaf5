"""The layout of a GLB file, and the accessors, buffer views and binary chunk of one that is being written."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any, Literal, NamedTuple

import msgspec
import numpy as np

MAGIC = b"glTF"
JSON_CHUNK = b"JSON"
BINARY_CHUNK = b"BIN\0"
FILE_HEADER = struct.Struct("<4sII")  # magic, version, length
CHUNK_HEADER = struct.Struct("<I4s")  # length, type
COMPONENT_TYPES = {
    code: np.dtype(name)
    for code, name in {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}.items()
}

Object = dict[str, Any]
Use = Literal["vertices", "indices", "binds", "keys", "instances", "sparse"]  # glTF lets a buffer view have only one
_TARGETS = {"vertices": 34962, "indices": 34963}
_CODES = {dtype: code for code, dtype in COMPONENT_TYPES.items()}
_TYPES = {1: "SCALAR", 2: "VEC2", 3: "VEC3", 4: "VEC4", 9: "MAT3", 16: "MAT4"}


class Converted(NamedTuple):
    """A file of another format, as a GLB."""

    glb: bytes
    repairs: list[tuple[str, str]]  # a place in the original, and what was done about it


class Track(NamedTuple):
    """The linear keys of one property of a node."""

    node: int
    path: str
    times: np.ndarray  # seconds
    values: np.ndarray  # (times, width)


@dataclass
class _View:
    index: int
    fields: Object
    data: bytearray = field(default_factory=bytearray)


class Binary:
    """Stores equal arrays once, and arrays of one kind in one buffer view, which keeps the JSON small."""

    def __init__(self) -> None:
        self._accessors: list[Object] = []
        self._accessors_by_content: dict[bytes, int] = {}
        self._views: dict[object, _View] = {}

    def view(self, data: bytes) -> int:
        """A buffer view of its own, as an image needs."""
        key = sha256(data).digest()
        return self._views.setdefault(key, _View(len(self._views), {}, bytearray(data))).index

    def accessor(
        self,
        array: np.ndarray,
        use: Use,
        *,
        bounds: bool = False,
        sparse: bool = False,
        **fields: Any,
    ) -> int:
        """Store a (count, width) array. With `sparse`, store only its rows that are not zero, if that is smaller."""
        array = np.ascontiguousarray(array)
        accessor = {"componentType": _CODES[array.dtype], "count": len(array), "type": _TYPES[array.shape[1]]} | fields
        if bounds:
            accessor |= {"min": array.min(axis=0).tolist(), "max": array.max(axis=0).tolist()}
        key = sha256(msgspec.json.encode([accessor, use]) + array.tobytes()).digest()
        if key not in self._accessors_by_content:
            self._accessors_by_content[key] = len(self._accessors)
            self._accessors.append(accessor | (self._sparse(array, use) if sparse else self._dense(array, use)))
        return self._accessors_by_content[key]

    def animation(self, tracks: Iterable[Track]) -> Object:
        """Store the keys, and return the JSON of an animation."""
        samplers: list[Object] = []
        channels: list[Object] = []
        for node, path, times, values in tracks:
            rows = values.reshape(-1, 1) if path == "weights" else values
            channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            samplers.append(
                {
                    "input": self.accessor(times.astype(np.float32)[:, None], "keys", bounds=True),
                    "output": self.accessor(rows.astype(np.float32), "keys"),
                }
            )
        return {"samplers": samplers, "channels": channels}

    def glb(self, tree: Object) -> bytes:
        """The whole file, with `tree` as the rest of its JSON."""
        blob = bytearray()
        views = []
        for view in self._views.values():
            views.append({"buffer": 0, "byteOffset": len(blob), "byteLength": len(view.data)} | view.fields)
            blob += view.data + _padding(len(view.data))
        if blob:
            tree = tree | {"accessors": self._accessors, "bufferViews": views, "buffers": [{"byteLength": len(blob)}]}
        text = msgspec.json.encode({key: value for key, value in tree.items() if value != [] or key == "extras"})
        chunks = [(JSON_CHUNK, text + _padding(len(text), b" ")), (BINARY_CHUNK, blob)]
        body = b"".join(CHUNK_HEADER.pack(len(data), kind) + data for kind, data in chunks if data)
        return FILE_HEADER.pack(MAGIC, 2, FILE_HEADER.size + len(body)) + body

    def _dense(self, array: np.ndarray, use: Use) -> Object:
        rows = array.view(np.uint8)
        fields: Object = {"target": _TARGETS[use]} if use in _TARGETS else {}
        if use == "vertices":
            rows = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4)))
            fields["byteStride"] = rows.shape[1]
        view = self._views.setdefault((use, *fields.values()), _View(len(self._views), fields))
        view.data += _padding(len(view.data))
        place = {"bufferView": view.index, "byteOffset": len(view.data)}
        view.data += rows.tobytes()
        return place

    def _sparse(self, array: np.ndarray, use: Use) -> Object:
        rows = np.flatnonzero(array.any(axis=1)).astype(np.uint16 if len(array) < 2**16 else np.uint32)
        if len(rows) == 0:
            return {}
        if rows.nbytes + array[rows].nbytes >= array.nbytes:
            return self._dense(array, use)
        indices = self._dense(rows[:, None], "sparse") | {"componentType": _CODES[rows.dtype]}
        return {"sparse": {"count": len(rows), "indices": indices, "values": self._dense(array[rows], "sparse")}}


def _padding(size: int, filler: bytes = b"\0") -> bytes:
    return filler * (-size % 4)
