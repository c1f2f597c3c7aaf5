"""A model's bounds, and the height of the ground under it."""

import numpy as np

from ..engine.arrays import Doubles
from ..engine.data.mesh import Mesh
from ..engine.data.model import Model
from ..engine.data.sampling import model_matrices

_DIP = 0.06  # how far a standing character's lowest point may be from y = 0, as a fraction of its height


def rest_bounds(model: Model) -> Doubles | None:
    """(2, 3): the box round the vertices at rest, before any morph. None if there are none."""
    meshes = [mesh for mesh in model.meshes if len(mesh.positions)]
    if not meshes:
        return None
    with np.errstate(all="ignore"):
        palette = model_matrices(model.nodes, (), [0.0], model.palette_nodes.tolist())[0] @ model.palette_binds.mT
        corners = np.concatenate([posed_corners(mesh, palette) for mesh in meshes])
    return np.array([corners.min(axis=0), corners.max(axis=0)])


def posed_corners(mesh: Mesh, palette: np.ndarray) -> np.ndarray:
    """(2, 3): the box round a mesh under a palette of row-major matrices, before any morph."""
    positions = np.zeros(mesh.positions.shape)
    for rows, weights in zip(mesh.joints.T, mesh.weights.T, strict=True):
        if weights.any():
            moved = np.einsum("vij,vj->vi", palette[rows, :3, :3], mesh.positions) + palette[rows, :3, 3]
            positions += weights[:, None] * moved
    return np.array([positions.min(axis=0), positions.max(axis=0)])


def ground_height(model: Model, lowest: float, highest: float) -> float:
    """The ground's y for a clip that spans these heights. It is 0 for a model that stands there, even if parts dip."""
    box = rest_bounds(model)
    spans = [(lowest, highest)] + ([] if box is None else [tuple(box[:, 1].tolist())])
    return 0.0 if any(abs(low) < _DIP * (high - low) for low, high in spans) else lowest
