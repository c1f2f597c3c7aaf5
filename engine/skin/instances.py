"""Gathers the characters of one model into arrays that a GPU takes in one upload."""

from dataclasses import dataclass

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


@struct
class _BatchData(Struct):
    skins: Span[Ref[Skin]]
    morph_count: int
    entities: Span[int]
    world_matrices: Span[Float32]
    palettes: Span[Float32]
    morph_weights: Span[Float32]
    visible: Span[bool]


@kernel
def _gather(into: _BatchData, stamp: int) -> int:
    count = 0
    for skin in into.skins:
        if skin.enabled:
            into.entities[count] = skin.entity
            write_matrix(shared_world_of(skin.transform, stamp), matrix_at(into.world_matrices, count))
            copy(skin.palette, into.palettes.part(count * len(skin.palette), len(skin.palette)))
            for index in range(into.morph_count):
                into.morph_weights[count * into.morph_count + index] = skin.scalars[index]
            for index in range(len(skin.visible)):
                into.visible[count * len(skin.visible) + index] = skin.visible[index]
            count += 1
    return count


class InstanceBatch:
    """The skins of one model in one world."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._data = _BatchData(morph_count=skeleton_of(model).morph_starts[-1])
        self._arrays: Instances | None = None
        self.skins: RowSet[Skin] = RowSet(self._data, "skins")

    def gather(self) -> Instances:
        if self._arrays is None or len(self._arrays.entities) < len(self.skins):
            size, rows = len(self.skins) * 5 // 4, len(self._model.palette_nodes)
            self._arrays = Instances(
                np.zeros(size, np.int64),
                np.zeros((size, 4, 4), np.float32),
                aligned_floats(size * rows * MATRIX).reshape(size, rows, 4, 4),
                np.zeros((size, self._data.morph_count), np.float32),
                np.zeros((size, len(self._model.meshes)), bool),
            )
            for name, array in vars(self._arrays).items():
                setattr(self._data, name, Span(array))
        count = _gather(self._data, next_stamp())
        return Instances(**{name: array[:count] for name, array in vars(self._arrays).items()})
