"""The LookAt constraint."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from pyglm import glm

from ...engine.arrays import Doubles
from ...engine.data.model import Model
from ...engine.data.sampling import model_matrices
from ...engine.errors import ArgumentError
from ...engine.math.geometry import Vec3
from ...engine.modifiers import look_at
from ...engine.modifiers.base import Modifier
from ...engine.native.state import LARGEST
from ...engine.pose.skeleton import skeleton_of
from ..arguments import as_number, as_vector
from ..live_vector import live_vector
from ..vector_types import PlaceLike, VectorLike
from .constraint import NodeKey, TargetConstraint


class LookAt(TargetConstraint):
    """Turns a node's `forward` axis toward the target, and keeps it level.

    A list of nodes shares the turn, and the lowest one looks.
    """

    def __init__(
        self,
        node: NodeKey | Sequence[NodeKey],
        target: PlaceLike,
        *,
        forward: VectorLike = (0, 0, 1),
        max_angle: float | None = None,
        weight: float = 1.0,
    ) -> None:
        super().__init__(look_at.KIND, node if isinstance(node, list | tuple) else [node], ("target",))  # pyright: ignore[reportArgumentType]
        if not self._nodes:
            raise ArgumentError("LookAt needs at least one node")
        self.target = target
        self.weight = weight
        self.forward = forward
        self.max_angle = max_angle

    @property
    def forward(self) -> glm.vec3 | Literal["rest"]:
        """The direction in which the node looks, in its own axes. "rest" is whichever points along +Z at rest."""
        if self._settings.uses_rest_forward:
            return "rest"
        return live_vector(self._settings.forward[:], self, "forward")

    @forward.setter
    def forward(self, forward: VectorLike) -> None:
        at_rest = isinstance(forward, str) and forward == "rest"
        direction = (0, 0, 1) if at_rest else as_vector(forward, 'forward, unless it is "rest",')
        if not any(direction):
            raise ArgumentError("forward must be a direction, not (0, 0, 0)")
        self._settings.forward = direction
        self._settings.uses_rest_forward = at_rest

    @property
    def max_angle(self) -> float | None:
        """The most that it turns from the clip's pose, in degrees, or None for no limit."""
        return None if self._settings.max_angle >= LARGEST else round(math.degrees(self._settings.max_angle), 10)

    @max_angle.setter
    def max_angle(self, degrees: float | None) -> None:
        self._settings.max_angle = (
            LARGEST if degrees is None else math.radians(as_number(degrees, "max_angle", least=0))
        )

    def _ordered(self, nodes: list[int], model: Model) -> list[int]:
        return sorted(nodes, key=skeleton_of(model).joints.__getitem__)

    def _modifier_for(self, model: Model) -> Modifier:
        modifier = super()._modifier_for(model)
        data = modifier.data = look_at.LookAtData()
        data.settings = self._settings
        data.rest_forward = Vec3(*model._prepared(_rest_forwards)[self._chain_in(model)[-1]])
        return modifier


def _rest_forwards(model: Model) -> Doubles:
    """For each node, the model's +Z at rest in the node's own axes."""
    rest = np.nan_to_num(model_matrices(model.nodes, (), [0.0])[0, :, :3, :3], posinf=0, neginf=0)
    return np.linalg.pinv(rest)[:, :, 2].astype(np.float64)
