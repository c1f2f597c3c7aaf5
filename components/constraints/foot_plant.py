"""The FootPlant constraint."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ...engine.data.model import Model
from ...engine.errors import ArgumentError
from ...engine.modifiers import foot_plant
from ...engine.modifiers.base import Modifier
from ...engine.modifiers.ground import LEVEL, Ground
from ...engine.modifiers.legs import LegFinder
from ...engine.native.structs import Span
from ..arguments import as_number
from .constraint import Constraint, NodeKey
from .grounds import GroundFunction, foot_plants, ground_function


class FootPlant(Constraint):
    """Puts a character's feet on uneven ground, and holds each where it landed until it lifts."""

    # A class default, since a snapshot may read it while a loading thread is still in `__init__`.
    _function: GroundFunction | None = None

    def __init__(
        self,
        ground: float | Callable[[Any], Any],
        *,
        feet: Sequence[NodeKey] | None = None,
        lock: bool = True,
        max_step: float = 0.5,
        weight: float = 1.0,
    ) -> None:
        if feet is not None and (isinstance(feet, str) or not isinstance(feet, Iterable) or not (feet := [*feet])):
            raise ArgumentError(f"feet must be a list of one ankle or more, or None for a humanoid's, not {feet!r}")
        super().__init__(foot_plant.KIND, feet or ())
        self._ground = Ground()
        self.ground = ground
        self.lock = lock
        self.max_step = max_step
        self.weight = weight
        foot_plants.add(self)

    @property
    def ground(self) -> float | Callable[[Any], Any]:
        """A height, or a function from (n, 3) world points to n heights, or to heights and (n, 3) normals."""
        return self._function.function if self._function else self._settings.height

    @ground.setter
    def ground(self, ground: float | Callable[[Any], Any]) -> None:
        self._settings.height = 0.0 if callable(ground) else as_number(ground, "ground, unless it is a function,")
        self._use(ground_function(ground) if callable(ground) else None)

    @property
    def feet(self) -> tuple[NodeKey, ...] | None:
        """The ankles as given, or None for a humanoid's."""
        return self._nodes or None

    @property
    def lock(self) -> bool:
        """Whether a planted foot stays where it landed."""
        return self._settings.lock

    @lock.setter
    def lock(self, lock: bool) -> None:
        self._settings.lock = bool(lock)

    @property
    def max_step(self) -> float:
        """Ground that is further than this above or below the entity is ignored."""
        return self._settings.max_step

    @max_step.setter
    def max_step(self, max_step: float) -> None:
        self._settings.max_step = as_number(max_step, "max_step", least=0)

    def _use(self, function: GroundFunction | None) -> None:
        self._function = function
        self._ground.function = function.number if function else LEVEL

    def _capture(self) -> tuple[Any, ...]:
        return super()._capture(), self._function

    def _restore(self, captured: tuple[Any, ...]) -> None:
        super()._restore(captured[0])
        self._use(captured[1])

    def _modifier_for(self, model: Model) -> Modifier:
        legs = model._prepared(LegFinder).legs(tuple(model.node(foot).index for foot in self._nodes) or None)
        count = len(legs.rows)
        modifier = Modifier(self._kind, self._settings, self._target_rows, [legs.body], [foot_plant.Foot] * count)
        modifier.moved_joints = legs.joints
        data = modifier.data = foot_plant.FootPlantData()
        data.settings = self._settings
        data.ground = self._ground
        data.legs = legs.rows
        data.feet = Span.at(foot_plant.Foot, modifier.states[1].address, count)
        return modifier
