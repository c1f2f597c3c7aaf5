"""KHR_draco_mesh_compression, through the optional DracoPy package."""

from importlib import import_module
from typing import Any

import numpy as np

from ...engine.errors import AssetError
from .meshopt import INSTALL_HINT


class DracoMesh:
    """One decoded primitive. Errors begin with `where`."""

    def __init__(self, data: memoryview, where: str) -> None:
        self._where = where
        try:
            library = import_module("DracoPy")
        except ImportError as error:
            raise AssetError(f"{where} {INSTALL_HINT}") from error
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
