"""How far one version of a clip deviates from another, as a distance in model space."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from ...engine.arrays import Doubles
from ...engine.data.clip import Channel
from ...engine.data.hierarchy import parents_first
from ...engine.data.model import Model
from ...engine.data.sampling import model_matrices, rest_pose
from ...engine.data.skeleton import Node

_SMALLEST_BOX = 0.02  # half its side, as a fraction of the model's diagonal
_MATRICES_AT_ONCE = 200_000
_CORNERS = np.array(list(product((False, True), repeat=3)))


class ErrorMeter:
    """Measures a clip's error at the corners of a box round each node and the vertices that it moves.

    No point inside a box deviates further than its corners do, so this bounds the node and its skin, and it sees the
    rotation of a fingertip or a prop socket, which moves no node at all.
    """

    def __init__(self, model: Model) -> None:
        self.nodes = model.nodes
        self.order = parents_first(model.nodes)
        rest = rest_pose(model.nodes)
        scales = np.linalg.norm(rest[:, :3, :3], axis=1).max(axis=1, initial=0)
        self.scales = np.where(scales > 0, scales, 1)  # of each node in model space, at rest
        low, high = _skin_boxes(model)
        size = np.linalg.norm(np.ptp(_transformed(rest, _corners(low, high)), axis=(0, 2))) if model.nodes else 0
        margin = (_SMALLEST_BOX * (size or 1) / self.scales)[:, None]
        self._corners = _corners(np.minimum(low, -margin), np.maximum(high, margin))
        # Each node's lever arm: the distance to the furthest corner below it, with the limbs straight.
        self.reach = np.linalg.norm(self._corners[:, :3], axis=1).max(axis=1) * self.scales
        for index in reversed(self.order):
            if (parent := model.nodes[index].parent) is not None:
                bone = np.linalg.norm(rest[index, :3, 3] - rest[parent, :3, 3])
                self.reach[parent] = max(self.reach[parent], bone + self.reach[index])

    def against(self, channels: Sequence[Channel]) -> "ReferenceClip":
        return ReferenceClip(self, channels)

    def corners(self, nodes: Sequence[Node], channels: Sequence[Channel], times: Doubles) -> Doubles:
        """(times, nodes, 3, 8), in model space."""
        return _transformed(model_matrices(nodes, channels, times, range(len(self.nodes))), self._corners)


class ReferenceClip:
    """The unreduced clip, sampled at every key and between the keys."""

    def __init__(self, meter: ErrorMeter, channels: Sequence[Channel]) -> None:
        self._meter = meter
        self._channels = channels
        keys = np.unique(np.concatenate([[0.0], *(channel.times for channel in channels)]).clip(0))
        # Far-apart keys leave room for the error to peak between them.
        spans = np.diff(keys)
        pieces = np.clip(np.ceil(spans * 60 - 0.01), 2, 16).astype(int)
        first_of_span = np.repeat(np.cumsum(pieces) - pieces, pieces)
        fractions = (np.arange(pieces.sum()) - first_of_span) / np.repeat(pieces, pieces)
        times = np.append(np.repeat(keys[:-1], pieces) + fractions * np.repeat(spans, pieces), keys[-1])
        times = np.unique(times.astype(np.float32)).astype(np.float64)
        self._batches = np.array_split(times, min(len(times), 1 + len(times) * len(meter.nodes) // _MATRICES_AT_ONCE))
        self._first = meter.corners(meter.nodes, channels, self._batches[0])

    def errors(self, channels: Sequence[Channel], nodes: Sequence[Node] | None = None) -> Doubles:
        """Each node's largest distance from the reference under other channels, on these nodes or a copy of them."""
        meter = self._meter
        worst = np.zeros(len(meter.nodes))
        for number, times in enumerate(self._batches):
            expected = meter.corners(meter.nodes, self._channels, times) if number else self._first
            offsets = meter.corners(nodes or meter.nodes, channels, times) - expected
            worst = np.maximum(worst, np.einsum("tnic,tnic->tnc", offsets, offsets).max(axis=(0, 2)))
        return np.sqrt(worst)


def _skin_boxes(model: Model) -> tuple[Doubles, Doubles]:
    """The bounds, in each node's own space, of its origin and the vertices that it moves."""
    low, high = np.zeros((2, len(model.nodes), 3))
    for mesh in model.meshes:
        for rows, weights in zip(mesh.joints.T, mesh.weights.T, strict=True):
            binds = model.palette_binds[rows[weights > 0]]
            local = np.einsum("vi,vij->vj", mesh.positions[weights > 0], binds[:, :3, :3]) + binds[:, 3, :3]
            nodes = model.palette_nodes[rows[weights > 0]]
            np.minimum.at(low, nodes, local.astype(np.float64))
            np.maximum.at(high, nodes, local.astype(np.float64))
    return low, high


def _corners(low: Doubles, high: Doubles) -> Doubles:
    """(nodes, 4, 8): homogeneous columns."""
    points = np.where(_CORNERS.T, high[:, :, None], low[:, :, None])
    return np.concatenate([points, np.ones((len(low), 1, 8))], axis=1)


def _transformed(matrices: Doubles, corners: Doubles) -> Doubles:
    return matrices[..., :3, :] @ corners
