"""Making a whole character in one call."""

from collections.abc import Mapping

import esper

from ..engine.data.model import Model
from ..engine.data.sprites import SpriteSheet
from ..engine.errors import ArgumentError
from .animator import Animator
from .animator_base import ClipSource
from .loading import ControllerSource
from .skinned_mesh_renderer import SkinnedMeshRenderer, Skinning
from .spring_bones import SpringBones
from .transform import ORIGIN, UNIT_SCALE, Transform
from .vector_types import RotationLike, ScaleLike, VectorLike
from .world.state import current_world


def spawn(
    model: Model,
    *,
    clip: ClipSource | None = None,
    controller: ControllerSource | None = None,
    position: VectorLike = ORIGIN,
    rotation: RotationLike | None = None,
    scale: ScaleLike = UNIT_SCALE,
    parent: int | None = None,
    skinning: Skinning = "cpu",
    follow: int | None = None,
    overrides: Mapping[str, ClipSource] | None = None,
    springs: bool = True,
) -> int:
    """Create an entity with a Transform, an Animator and a SkinnedMeshRenderer. With no clip it stands at rest.

    With `follow` it is an outfit, which has no Animator: it takes the pose and the place of that entity.
    A model with spring bones of its own also gets SpringBones, unless `springs` is False. A sprite sheet has no
    meshes, and so gets no SkinnedMeshRenderer.
    """
    if follow is None:
        animator = Animator(model, clip=clip, controller=controller, overrides=overrides)
        model = animator._instance.graph.model
        components = (animator,)
        if not isinstance(model, SpriteSheet):
            components += (SkinnedMeshRenderer(model, skinning=skinning),)
        if springs and model._avatar.springs:
            components += (SpringBones(),)
    elif clip is None and controller is None and parent is None and overrides is None:
        components = (SkinnedMeshRenderer(model, skinning=skinning, follow=follow),)
    else:
        raise ArgumentError("with follow, the pose and the place are the wearer's: give no clip, controller or parent")
    entity = esper.create_entity(Transform(position, rotation, scale, parent), *components)
    current_world().sync_entity(entity)
    return entity
