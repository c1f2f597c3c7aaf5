"""The bytes behind a file's URIs, buffers and buffer views."""

import base64
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import unquote, unquote_to_bytes

from ...engine.errors import AssetError
from ..files import is_network_share, read_bytes
from . import meshopt, schema
from .document import Document

_SCHEME = re.compile(r"[a-z][a-z0-9+.-]+:", re.IGNORECASE)


class Storage:
    """Reads each file, buffer and view once, when it is first needed."""

    def __init__(self, document: Document, root: Path, reads: list[Path]) -> None:
        self.document = document
        self._root = root
        self._reads = reads
        self._files: dict[Path, bytes] = {}
        self._buffers: dict[int, memoryview] = {}
        self._unpacked: dict[int, memoryview] = {}
        for index, view in enumerate(document.gltf.buffer_views):
            if packed := _meshopt_of(view):
                document.claim(packed.count * packed.byte_stride, f"bufferViews[{index}]")

    def view(self, index: int, place: str) -> memoryview:
        """The bytes of the buffer view that `place` points at, unpacked."""
        view = self.document.item(self.document.gltf.buffer_views, index, "buffer view", place)
        packed = _meshopt_of(view)
        if packed is None or self._needs_fallback(view):
            return self._slice(view, index)
        if index not in self._unpacked:
            extension = schema.MESHOPT[bool(view.extensions and view.extensions.khr_meshopt)]
            where = f"{self.document.name}: bufferViews[{index}]: {extension}"
            self._unpacked[index] = memoryview(meshopt.unpack(packed, self._slice(packed, index), where))
        return self._unpacked[index]

    def fetch(self, uri: str, place: str) -> bytes:
        """The content of a data URI, or of a file in the model's folder or under the asset root."""
        if uri[:5].lower() == "data:":
            return self._embedded(uri, place)
        if _SCHEME.match(uri) or is_network_share(unquote(uri)):
            raise self.document.error(place, f"{uri[:200]!r} is not a relative path, and the network is never used")
        path = self._locate(uri, place)
        if path not in self._files:
            self._reads.append(path)  # before the read, so that a missing texture is noticed when it arrives
            self._files[path] = read_bytes(path, name=f"{self.document.name}: {place}: {uri[:200]!r}")
        return self._files[path]

    def reopener(self) -> Callable[[Document], "Storage"]:
        """Makes a storage that has the files which this one has read, whatever has become of them since."""
        return partial(_with_files, self._root, self._reads, self._files)

    def _needs_fallback(self, view: schema.BufferView) -> bool:
        buffers = self.document.gltf.buffers
        return view.buffer < len(buffers) and bool(buffers[view.buffer].uri) and not meshopt.is_installed()

    def _slice(self, span: schema.BufferView | schema.Meshopt, index: int) -> memoryview:
        buffer = self._buffers.get(span.buffer)
        if buffer is None:
            buffer = self._buffers[span.buffer] = self._read_buffer(span.buffer, f"bufferViews[{index}].buffer")
        end = span.byte_offset + span.byte_length
        if end > len(buffer):
            raise self.document.error(
                f"bufferViews[{index}]", f"ends at byte {end:,}, beyond the {len(buffer):,} of buffer {span.buffer}"
            )
        return buffer[span.byte_offset : end]

    def _read_buffer(self, index: int, referrer: str) -> memoryview:
        document = self.document
        place = f"buffers[{index}]"
        buffer = document.item(document.gltf.buffers, index, "buffer", referrer)
        data = memoryview(self.fetch(buffer.uri, f"{place}.uri")) if buffer.uri else document.container.blob
        if data is None:
            raise document.error(place, "has no URI, and the file has no binary chunk")
        if buffer.byte_length > len(data) + 3:  # some writers count padding that they never wrote
            raise document.error(place, f"is truncated: it has {len(data):,} of its {buffer.byte_length:,} bytes")
        return data

    def _embedded(self, uri: str, place: str) -> bytes:
        header, _, payload = uri.partition(",")
        try:
            data = unquote_to_bytes(payload)
            return base64.b64decode(data + b"==") if header.lower().endswith(";base64") else data
        except ValueError as error:
            raise self.document.error(place, "its data URI is not valid base64") from error

    def _locate(self, uri: str, place: str) -> Path:
        try:
            root = self._root.resolve()
            folder = (self.document.container.folder or root).resolve()
            # Exporters also write file names as they are, with a bare % or with Windows separators.
            paths = [(folder / name.replace("\\", "/")).resolve() for name in dict.fromkeys((unquote(uri), uri))]
            allowed = [path for path in paths if path.is_relative_to(folder) or path.is_relative_to(root)]
            found = [path for path in allowed if path.exists()]
        except (OSError, ValueError, RuntimeError) as error:
            raise AssetError(f"{self.document.name}: {place}: {uri[:200]!r} is not a usable path") from error
        if not found and paths[0] not in allowed:
            raise self.document.error(place, f"{uri[:200]!r} lies outside the model's folder and the asset root")
        return (found or allowed)[0]


def _with_files(root: Path, reads: list[Path], files: dict[Path, bytes], document: Document) -> Storage:
    storage = Storage(document, root, reads)
    storage._files.update(files)
    return storage


def _meshopt_of(view: schema.BufferView) -> schema.Meshopt | None:
    return view.extensions and (view.extensions.khr_meshopt or view.extensions.ext_meshopt)
