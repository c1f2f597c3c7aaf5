"""A mesh's arrays in the shapes that engines take."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any, TypeVar

import numpy as np

from ...engine.arrays import Floats, Indices
from ...engine.data.mesh import Mesh

_T = TypeVar("_T")
_Source = TypeVar("_Source")


class Shared:
    """Makes each thing when it is first wanted, so that all characters share one copy."""

    def __init__(self) -> None:
        self._made: dict[Hashable, Any] = {}

    def once(self, make: Callable[[], _T], *key: Hashable) -> _T:
        if key not in self._made:
            self._made[key] = make()
        return self._made[key]

    def converted(self, source: _Source, convert: Callable[[_Source], _T]) -> _T:
        """For an array that several meshes may hold. It is kept alive, since its id is the key."""
        return self.once(lambda: (source, convert(source)), convert, id(source))[1]

    def attributes(self, mesh: Mesh) -> list[Floats]:
        """In the order of `glsl.ATTRIBUTES`, with stand-ins for those that the mesh lacks."""
        count = len(mesh.positions)

        def filled(width: int, value: float) -> Floats:
            return self.once(lambda: np.full((count, width), value, np.float32), "stand-in", count, width)

        return [
            mesh.positions,
            filled(2, 0) if mesh.uvs is None else mesh.uvs,
            filled(3, 0) if mesh.normals is None else mesh.normals,
            filled(4, 1) if mesh.colors is None else mesh.colors,
        ]

    def clear(self) -> None:
        self._made.clear()


def split_triangles(indices: Indices, most_vertices: int) -> Iterator[tuple[Indices, Indices]]:
    """Runs of triangles, each as the vertices that it uses and its indices into those."""
    vertices, renumbered = np.unique(indices, return_inverse=True)
    if len(vertices) <= most_vertices:
        yield vertices, renumbered.astype(np.uint32)
    else:
        middle = len(indices) // 6 * 3
        yield from split_triangles(indices[:middle], most_vertices)
        yield from split_triangles(indices[middle:], most_vertices)


def strongest_four(mesh: Mesh) -> tuple[Indices, Floats]:
    """The joints and weights for an engine that takes four a vertex."""
    if mesh.joints.shape[1] == 4:
        return mesh.joints, mesh.weights
    strongest = np.argsort(-mesh.weights, axis=1)[:, :4]
    weights = np.take_along_axis(mesh.weights, strongest, axis=1)
    return np.take_along_axis(mesh.joints, strongest, axis=1), weights / weights.sum(axis=1, keepdims=True)
