"""Skeletons, and the rows of the model's palette."""

from itertools import accumulate

import numpy as np

from ...engine.arrays import Floats, Ints, frozen
from ...engine.data.skeleton import Skeleton
from . import schema
from .accessors import Accessors

_BYTES_PER_JOINT = 256


def read_skeletons(accessors: Accessors) -> tuple[Skeleton, ...]:
    """Every skin, in file order."""
    return tuple(_skeleton(accessors, index, skin) for index, skin in enumerate(accessors.document.gltf.skins))


def _skeleton(accessors: Accessors, index: int, skin: schema.Skin) -> Skeleton:
    document = accessors.document
    place = f"skins[{index}]"
    count = len(skin.joints)
    document.claim(count * _BYTES_PER_JOINT, place)
    if skin.joints:
        document.item(document.gltf.nodes, max(skin.joints), "node", f"{place}.joints")
    if skin.skeleton is not None:
        document.item(document.gltf.nodes, skin.skeleton, "node", f"{place}.skeleton")
    if skin.inverse_bind_matrices is None:
        return Skeleton(index, skin.name, skin.joints, frozen(_identities(count)))
    place += ".inverseBindMatrices"
    accessors.describe(skin.inverse_bind_matrices, place, ["MAT4"])
    binds = accessors.floats(skin.inverse_bind_matrices)[:count].reshape(-1, 4, 4).copy()
    if len(binds) < count:
        raise document.error(place, f"has {len(binds)} matrices for {count} joints")
    if not np.isfinite(binds).all():
        raise document.error(place, "holds a number that is not finite")
    if np.abs(binds[:, :, 3] - (0, 0, 0, 1)).max(initial=0) > 1e-3:
        document.repair(place, "has a last row other than 0, 0, 0, 1; replaced")
    binds[:, :, 3] = 0, 0, 0, 1
    return Skeleton(index, skin.name, skin.joints, frozen(binds))


def _identities(count: int) -> Floats:
    return np.tile(np.eye(4, dtype=np.float32), (count, 1, 1))


class Palette:
    """The joints of every skeleton, and then a row for each node that asks for one."""

    def __init__(self, skeletons: tuple[Skeleton, ...]) -> None:
        self.skeletons = skeletons
        self.first_rows = [0, *accumulate(len(skeleton.joints) for skeleton in skeletons)]
        self._rigid_rows: dict[int, int] = {}

    def rigid_row(self, node: int) -> int:
        return self._rigid_rows.setdefault(node, self.first_rows[-1] + len(self._rigid_rows))

    def nodes(self) -> Ints:
        joints = [joint for skeleton in self.skeletons for joint in skeleton.joints]
        return frozen(np.array([*joints, *self._rigid_rows], np.int32))

    def binds(self) -> Floats:
        binds = [skeleton.inverse_binds for skeleton in self.skeletons]
        return frozen(np.concatenate([*binds, _identities(len(self._rigid_rows))]))
