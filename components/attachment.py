"""The Attachment component."""

import esper
import numpy as np

from ..engine.data.model import Model
from ..engine.errors import ArgumentError, GambolError, warn_once
from ..engine.pose.skeleton import skeleton_of
from .animator import Animator
from .transform import NO_SOCKET, Transform, transform_of
from .world.change_tracker import discard_nested
from .world.characters import CharacterRegistry
from .world.spares import add_spare, discard_spare
from .world.state import Component, WorldState

_SUSPECT_SCALE = 9.9999  # a scale of ten or of a tenth, less rounding


class Attachment(Component):
    """Makes its entity's Transform follow a node of another entity, in place of any parent.

    The Transform's own position, rotation and scale are the offset. Detached, it keeps its place in the world.
    Without `inherit_scale`, the prop and its offset take the scale of the other entity, and not that of its node.
    """

    __slots__ = ("_anchor", "_carried", "_inherit_scale", "_node")

    def __init__(self, entity: int, node: str | int, inherit_scale: bool = True) -> None:
        super().__init__()
        self._inherit_scale = bool(inherit_scale)
        self._anchor: int | None = None
        self._carried: Transform | None = None
        self._attach_to(entity, node)
        add_spare(self)

    @property
    def entity(self) -> int | None:
        """The entity that it follows, which needs a Transform and an Animator. None once that has died."""
        return self._anchor

    @entity.setter
    def entity(self, entity: int | None) -> None:
        self._attach_to(entity, self._node)

    @property
    def node(self) -> str | int:
        """The node that it follows, by name or by glTF index."""
        return self._node

    @node.setter
    def node(self, node: str | int) -> None:
        self._attach_to(self._anchor, node)

    @property
    def inherit_scale(self) -> bool:
        """Whether the node's scale applies to the prop and its offset."""
        return self._inherit_scale

    @inherit_scale.setter
    def inherit_scale(self, inherits: bool) -> None:
        self._inherit_scale = bool(inherits)
        if self._carried:
            self._carried._row.ignores_socket_scale = not inherits

    def _attach_to(self, entity: int | None, node: str | int) -> None:
        """Check an anchor and its node, and then take them."""
        world = self._world
        if entity is not None:
            anchor = transform_of(entity, "an Attachment's entity")
            animator = esper.try_component(entity, Animator)
            if animator is None:
                raise ArgumentError(f"an Attachment follows a node of an Animator, and entity {entity} has none")
            animator.model.node(node)
            if world and (own := world.member(self._entity, Transform)):
                own._refuse_cycle(anchor, "an Attachment's entity")
            if self._inherit_scale:
                _warn_of_scale(animator.model, node)
        self._set_anchor(None if entity is None else int(entity), node)

    def _set_anchor(self, entity: int | None, node: str | int) -> None:
        world = self._world
        if world:
            self._unlist(world)
        self._anchor = entity
        self._node = node
        if world:
            self._on_added(world)
            if entity is not None:
                world.sync_entity(entity)
            self._on_siblings_changed(world)

    def _on_added(self, world: WorldState) -> None:
        discard_spare(self)
        if self._anchor is not None:
            world.service(CharacterRegistry).attached.setdefault(self._anchor, {})[self._entity] = None

    def _unlist(self, world: WorldState) -> None:
        discard_nested(world.service(CharacterRegistry).attached, self._anchor, self._entity)

    def _on_removed(self, world: WorldState) -> None:
        add_spare(self)
        self._unlist(world)
        if self._carried and world.has_died(self):
            self._carried._is_orphaned = True
            self._carried = None
        self._detach(in_place=not world.replacement(self, Attachment))  # a replacement takes the same offset

    def _detach(self, *, in_place: bool) -> None:
        carried, self._carried = self._carried, None
        if carried and in_place:
            carried._stay_in_place(carried._parent)
        elif carried:
            carried._follow(carried._parent, None, NO_SOCKET)

    def _on_siblings_changed(self, world: WorldState) -> None:
        own = world.member(self._entity, Transform)
        anchor = world.member(self._anchor or 0, Transform)
        animator = world.member(self._anchor or 0, Animator)
        if own is not self._carried:
            self._detach(in_place=True)
        try:
            if anchor and animator:
                if own:
                    own._refuse_cycle(anchor, "an Attachment's entity")
                    own._follow(own._parent, anchor, animator._socket(self._node))
                    own._row.ignores_socket_scale = not self._inherit_scale
                    self._carried = own
                return
        except GambolError:
            self._end(world)
            raise
        self._end(world)

    def _end(self, world: WorldState) -> None:
        self._unlist(world)
        self._detach(in_place=True)
        self._anchor = None

    def __repr__(self) -> str:
        return f"Attachment({self._anchor}, {self._node!r})"


def _rest_scales(model: Model) -> list[list[float]]:
    return np.linalg.norm(skeleton_of(model).rest_matrices[:, :3, :3], axis=1).tolist()


def _warn_of_scale(model: Model, key: str | int) -> None:
    node = model.node(key)
    for scale in model._prepared(_rest_scales)[node.index]:
        if not 1 / _SUSPECT_SCALE < scale < _SUSPECT_SCALE:
            return warn_once(
                f'{model.name}: node "{node.name or node.index}" has a scale of {scale:.3g} at rest, and so will what '
                "is attached to it. To keep a prop's size, give its Attachment inherit_scale=False."
            )
