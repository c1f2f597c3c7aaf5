"""KHR_draco_mesh_compression, through the optional DracoPy package."""

from importlib import import_module
from typing import Any

import numpy as np

from ...engine.errors import AssetError

_INSTALL_HINT = 'needs the "draco" extra: pip install DracoPy'


class DracoMesh:
    """One decoded primitive, whose longest accessor has `elements`. Errors begin with `where`."""

    def __init__(self, data: memoryview, elements: int, where: str) -> None:
        self._where = where
        try:
            library = import_module("DracoPy")
        except ImportError as error:
            raise AssetError(f"{where} {_INSTALL_HINT}") from error
        try:
            stated = _Header(data).elements()
        except (IndexError, ValueError) as error:
            raise AssetError(f"{where}: the data is damaged, or older than Draco's format 2.2") from error
        # The decoder allocates what its header states. Encoders split vertices at seams, hence the slack.
        if stated > 3 * elements + 16:
            raise AssetError(f"{where}: the data claims {stated:,} vertices or faces, its accessors only {elements:,}")
        try:
            self._mesh: Any = library.decode(bytes(data))
        except Exception as error:  # its exceptions share no narrower base
            raise AssetError(f"{where}: the data is damaged ({error})") from error

    def indices(self) -> np.ndarray:
        return np.asarray(getattr(self._mesh, "faces", ()), np.uint32).reshape(-1, 1)

    def attribute(self, unique_id: int, width: int) -> np.ndarray:
        attribute = self._mesh.get_attribute_by_unique_id(unique_id)
        data = None if attribute is None else attribute["data"]
        if data is None or np.shape(data)[1:] != (width,):
            raise AssetError(f"{self._where}: has no attribute {unique_id} of {width} components")
        return np.asarray(data)


class _Header:
    """Reads as far into a Draco stream as its counts."""

    def __init__(self, data: memoryview) -> None:
        self._data = data
        self._at = 0

    def elements(self) -> int:
        """The larger of its counts of vertices and faces."""
        magic = self._take(5)
        major, minor, is_mesh, is_edgebreaker, _, flags = self._take(6)
        if magic != b"DRACO" or (major, minor) < (2, 2):
            raise ValueError
        if flags & 0x80:
            for _ in range(self._number()):
                self._number()
                self._skip_metadata()
            self._skip_metadata()
        if not is_mesh:
            return int.from_bytes(self._take(4), "little")
        self._take(1 if is_edgebreaker else 0)
        return max(self._number(), self._number())

    def _take(self, size: int) -> memoryview:
        self._at += size
        return self._data[self._at - size : self._at]

    def _number(self) -> int:
        number = 0
        for shift in range(0, 35, 7):
            byte = self._take(1)[0]
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise ValueError

    def _skip_metadata(self) -> None:
        nested = 0
        while True:
            for _ in range(self._number()):
                self._take(self._take(1)[0])
                self._take(self._number())
            nested += self._number()
            if not nested:
                return
            nested -= 1
            self._take(self._take(1)[0])
