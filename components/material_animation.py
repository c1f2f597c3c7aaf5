"""What clips do to a material's look through KHR_animation_pointer, for any number of characters at once."""

import numpy as np
from numpy.typing import ArrayLike

from ..engine.arrays import Doubles, Floats
from ..engine.data.material import Material, UvTransform
from ..engine.data.model import Model
from ..engine.pose.skeleton import skeleton_of

_COLORS = ("pbrMetallicRoughness/baseColorFactor", "extensions/KHR_materials_pbrSpecularGlossiness/diffuseFactor")


class MaterialAnimation:
    """Reads one material's present values from `scalars`: (characters, the scalars of a pose)."""

    def __init__(self, model: Model, material: Material) -> None:
        self._material = material
        self._pointers = model.pointers
        self._starts = skeleton_of(model).pointer_starts
        prefix = f"/materials/{material.index}/"
        self._color = next(filter(None, (self._columns(prefix + path, 4) for path in _COLORS)), None)
        self._cutoff = self._columns(prefix + "alphaCutoff", 1)
        rest = material._uv_transform or UvTransform("")
        self._uv_parts = [
            (self._columns(f"{rest.pointer}/{name}", np.size(value)) if rest.pointer else None, value)
            for name, value in (("offset", rest.offset), ("rotation", [rest.rotation]), ("scale", rest.scale))
        ]
        rest_matrix = _uv_matrices(*(np.array([value], float) for _, value in self._uv_parts))[0]
        is_reversible = np.isfinite(rest_matrix).all() and np.linalg.det(rest_matrix) != 0
        self.moves_uvs = bool(is_reversible) and any(columns for columns, _ in self._uv_parts)
        self._undo_rest = np.linalg.inv(rest_matrix) if self.moves_uvs else np.eye(3)
        self.is_animated = bool(self.moves_uvs or self._color or self._cutoff)

    def base_colors(self, scalars: Floats) -> Doubles:
        """(characters, 4)"""
        return _read(scalars, self._color, tuple(self._material.base_color))

    def alpha_cutoffs(self, scalars: Floats) -> Doubles:
        """(characters, 1)"""
        return _read(scalars, self._cutoff, [self._material.alpha_cutoff])

    def uv_matrices(self, scalars: Floats) -> Doubles:
        """(characters, 2, 3): from (u, v, 1) of a mesh's `uvs` to the present u and v."""
        if not self.moves_uvs:
            return np.broadcast_to(np.eye(2, 3), (len(scalars), 2, 3))
        present = _uv_matrices(*(_read(scalars, columns, rest) for columns, rest in self._uv_parts))
        return present[:, :2] @ self._undo_rest

    def _columns(self, pointer: str, width: int) -> slice | None:
        if len(self._pointers.get(pointer, ())) != width:
            return None
        return slice(self._starts[pointer], self._starts[pointer] + width)


def material_animations(model: Model) -> dict[Material, MaterialAnimation]:
    """For the materials whose colour, cutoff or texture transform some clip changes."""
    indices = {pointer.split("/")[2] for pointer in model.pointers if pointer.startswith("/materials/")}
    found = {each: MaterialAnimation(model, each) for each in model.materials if str(each.index) in indices}
    return {material: animation for material, animation in found.items() if animation.is_animated}


def _read(scalars: Floats, columns: slice | None, rest: ArrayLike) -> Doubles:
    if columns is None:
        return np.tile(np.array(rest, float), (len(scalars), 1))
    return scalars[:, columns].astype(float)


def _uv_matrices(offsets: Doubles, rotations: Doubles, scales: Doubles) -> Doubles:
    """(n, 3, 3), each of which scales, then turns, then offsets."""
    cosines = np.cos(rotations[:, 0])
    sines = np.sin(rotations[:, 0])
    matrices = np.zeros((len(offsets), 3, 3))
    matrices[:, 0, :2] = np.column_stack([cosines, sines]) * scales
    matrices[:, 1, :2] = np.column_stack([-sines, cosines]) * scales
    matrices[:, :2, 2] = offsets
    matrices[:, 2, 2] = 1
    return matrices
