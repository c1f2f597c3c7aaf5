"""Makes a model's skins by copying one, which is quicker than filling in each."""

import ctypes

import numpy as np

from ..data.model import Model
from ..native.pool import Pool
from ..native.structs import span_over
from ..pose.layout import ModelPose
from .skins import Skin, follow_pose, new_skin

_FLOAT32 = np.dtype(np.float32)
_BOOL = np.dtype(bool)


class SkinTemplate:
    """An enabled skin in a pose, with every mesh visible and no vertices."""

    def __init__(self, model: Model, pose: ModelPose) -> None:
        self._skin = skin = new_skin(model)
        follow_pose(skin, model, pose)
        self._skins = Pool(Skin, skin)
        self._palettes = Pool(ctypes.c_float * len(skin.palette), skin.palette.array)
        self._visible = Pool(ctypes.c_bool * len(skin.visible), skin.visible.array)

    def copy(self) -> Skin:
        skin = self._skins.take()
        vars(skin).update(vars(self._skin))  # what keeps its spans alive
        skin.palette = span_over(self._palettes.take(), _FLOAT32)
        skin.visible = span_over(self._visible.take(), _BOOL)
        return skin
