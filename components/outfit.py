"""What ties a renderer to the character that wears it."""

from typing import Any, NamedTuple

import esper

from ..engine.data.model import Model
from ..engine.errors import ArgumentError
from ..engine.native.pool import aligned_copy
from ..engine.native.structs import Span
from ..engine.pose.layout import ModelPose
from ..engine.skin.fitting import fit_outfit
from .animator import Animator
from .transform import Transform, transform_of
from .world.state import current_world


class Wearer(NamedTuple):
    """A character, and the pose that it gives to an outfit."""

    entity: int | None  # None once it has died
    model: Model
    pose: ModelPose

    @classmethod
    def of(cls, entity: int, animator: Animator) -> "Wearer":
        return cls(entity, animator.model, animator._instance.model_pose)

    def last_pose(self) -> "Wearer":
        """What is left when it dies."""
        return Wearer(None, self.model, Span(aligned_copy(self.pose.array)))


def as_wearer(entity: Any, outfit: Model, place: Transform | None) -> Wearer:
    """Check that an entity can wear a model, and be the parent of the outfit's Transform."""
    transform = transform_of(entity, "follow")
    animator = esper.try_component(entity, Animator)
    if animator is None:
        raise ArgumentError(f"an outfit follows the pose of an Animator, and entity {entity} has none")
    if place:
        place._refuse_cycle(transform, "follow")
    fit_outfit(outfit, animator.model)
    current_world().sync_entity(int(entity))  # an Animator that has not joined would pass for a dead one
    return Wearer.of(int(entity), animator)
