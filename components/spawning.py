"""Making a whole character in one call."""

from typing import Any

import esper

from ..engine.data.model import Model
from .animator import Animator, ClipSource
from .loading import ControllerSource
from .skinned_mesh_renderer import SkinnedMeshRenderer, Skinning
from .transform import Transform
from .world.state import current_world


def spawn(
    model: Model,
    *,
    clip: ClipSource | None = None,
    controller: ControllerSource | None = None,
    position: Any = (0, 0, 0),
    rotation: Any = None,
    scale: Any = (1, 1, 1),
    parent: int | None = None,
    skinning: Skinning = "cpu",
) -> int:
    """Create an entity with a Transform, an Animator and a SkinnedMeshRenderer. With no clip it stands at rest."""
    animator = Animator(model, clip=clip, controller=controller)
    renderer = SkinnedMeshRenderer(animator.model, skinning=skinning)
    entity = esper.create_entity(Transform(position, rotation, scale, parent), animator, renderer)
    current_world().sync_entity(entity)
    return entity
