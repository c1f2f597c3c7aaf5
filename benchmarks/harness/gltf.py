"""Just enough of a glTF writer to make files of a given shape."""

from typing import Any

import numpy as np
from loading import as_glb
from numpy.typing import ArrayLike

_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4"}
_UINT32, _FLOAT = 5125, 5126


class GltfFile:
    """Nodes, meshes, and one clip that lasts a second."""

    def __init__(self, nodes: list[dict[str, Any]]) -> None:
        self.nodes = nodes
        self._blob = bytearray()
        self._lists: dict[str, list[Any]] = {"bufferViews": [], "accessors": [], "meshes": []}
        self._clip: dict[str, list[Any]] = {"samplers": [], "channels": []}

    def accessor(self, rows: ArrayLike) -> int:
        """Of floats, unless the rows are uint32."""
        array = np.asarray(rows)
        array = array if array.dtype == np.uint32 else array.astype(np.float32)
        kind = {"componentType": _UINT32 if array.dtype == np.uint32 else _FLOAT, "type": _TYPES[array.shape[1]]}
        return self._add("accessors", bufferView=self._view(array), count=len(array), **kind)

    def sparse_accessor(self, count: int, elements: np.ndarray, vectors: np.ndarray) -> int:
        sparse = {
            "count": len(elements),
            "indices": {"bufferView": self._view(elements.astype(np.uint32)), "componentType": _UINT32},
            "values": {"bufferView": self._view(vectors.astype(np.float32))},
        }
        return self._add("accessors", count=count, componentType=_FLOAT, type="VEC3", sparse=sparse)

    def mesh(self, node: int, primitives: list[dict[str, Any]]) -> None:
        self.nodes[node]["mesh"] = self._add("meshes", primitives=primitives)

    def channel(self, node: int, path: str, ends: ArrayLike, interpolation: str = "LINEAR") -> None:
        """With a key at each end of the clip."""
        samplers = self._clip["samplers"]
        self._clip["channels"].append({"sampler": len(samplers), "target": {"node": node, "path": path}})
        times = self.accessor([[0], [1]])
        samplers.append({"input": times, "output": self.accessor(ends), "interpolation": interpolation})

    def glb(self) -> bytes:
        tree = {"asset": {"version": "2.0"}, "nodes": self.nodes, "animations": [self._clip], **self._lists}
        return as_glb(tree | {"buffers": [{"byteLength": len(self._blob)}]}, bytes(self._blob))

    def _view(self, array: np.ndarray) -> int:
        start = len(self._blob)
        self._blob += array.tobytes()
        return self._add("bufferViews", buffer=0, byteOffset=start, byteLength=array.nbytes)

    def _add(self, kind: str, **fields: Any) -> int:
        self._lists[kind].append(fields)
        return len(self._lists[kind]) - 1
