"""Gathers the characters of one model into arrays that a GPU takes in one upload."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from ..arrays import Floats
from ..data.model import Model
from ..native.compiler import kernel
from ..native.pool import RowSet, aligned_floats
from ..native.structs import Float32, Ref, Span, Struct, struct
from ..pose.blending import copy
from ..pose.layout import MATRIX
from ..pose.local_to_model import matrix_at
from ..pose.skeleton import skeleton_of
from ..transform import next_stamp, shared_world_of, write_matrix
from .skins import Skin


@dataclass(frozen=True, eq=False)
class Instances:
    """Every enabled renderer of a model, one to a row. The arrays are reused by the next call for that model."""

    entities: NDArray[np.int64]
    world_matrices: Floats  # (characters, 4, 4), column-major
    palettes: Floats  # (characters, rows, 4, 4), column-major
    morph_weights: Floats  # (characters, weights): those of every node, in node order
    visible: NDArray[np.bool_]  # (characters, meshes)
    _scalars: Floats = field(repr=False)  # the morph weights, and where clips animate materials, the pointers' values


@struct
class _BatchData(Struct):
    skins: Span[Ref[Skin]]
    scalar_count: int
    entities: Span[int]
    world_matrices: Span[Float32]
    palettes: Span[Float32]
    scalars: Span[Float32]
    visible: Span[bool]


@kernel
def _gather(into: _BatchData, stamp: int) -> int:
    count = 0
    for skin in into.skins:
        if skin.enabled:
            into.entities[count] = skin.entity
            write_matrix(shared_world_of(skin.transform, stamp), matrix_at(into.world_matrices, count))
            copy(skin.palette, into.palettes.part(count * len(skin.palette), len(skin.palette)))
            for index in range(into.scalar_count):
                into.scalars[count * into.scalar_count + index] = skin.scalars[index]
            for index in range(len(skin.visible)):
                into.visible[count * len(skin.visible) + index] = skin.visible[index]
            count += 1
    return count


class InstanceBatch:
    """The skins of one model in one world."""

    def __init__(self, model: Model) -> None:
        self._model = model
        skeleton = skeleton_of(model)
        self._morph_count = skeleton.morph_starts[-1]
        animates_materials = any(pointer.startswith("/materials/") for pointer in model.pointers)
        self._data = _BatchData(scalar_count=skeleton.scalar_count if animates_materials else self._morph_count)
        self._arrays: dict[str, np.ndarray] = {}
        self.skins: RowSet[Skin] = RowSet(self._data, "skins")

    def gather(self) -> Instances:
        if not self._arrays or len(self._arrays["entities"]) < len(self.skins):
            self._allocate(len(self.skins) * 5 // 4)
        count = _gather(self._data, next_stamp())
        arrays = {name: array[:count] for name, array in self._arrays.items()}
        scalars = arrays.pop("scalars")
        weights = np.ascontiguousarray(scalars[:, : self._morph_count])
        return Instances(**arrays, morph_weights=weights, _scalars=scalars)

    def _allocate(self, size: int) -> None:
        rows = len(self._model.palette_nodes)
        self._arrays = {
            "entities": np.zeros(size, np.int64),
            "world_matrices": np.zeros((size, 4, 4), np.float32),
            "palettes": aligned_floats(size * rows * MATRIX).reshape(size, rows, 4, 4),
            "scalars": np.zeros((size, self._data.scalar_count), np.float32),
            "visible": np.zeros((size, len(self._model.meshes)), bool),
        }
        for name, array in self._arrays.items():
            setattr(self._data, name, Span(array))
