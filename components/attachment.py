"""The Attachment component."""

import esper

from ..engine.errors import ArgumentError, GambolError
from .animator import Animator
from .transform import NO_SOCKET, Transform, transform_of
from .world.characters import CharacterRegistry
from .world.state import Component, WorldState


class Attachment(Component):
    """Makes its entity's Transform follow a node of another entity, in place of any parent.

    The Transform's own position, rotation and scale are the offset. Detached, it keeps its place in the world.
    """

    __slots__ = ("_anchor", "_carried", "_node")

    def __init__(self, entity: int, node: str | int) -> None:
        super().__init__()
        self._anchor: int | None = None
        self._carried: Transform | None = None
        self._aim(entity, node)

    @property
    def entity(self) -> int | None:
        """The entity that it follows, which needs a Transform and an Animator. None once that has died."""
        return self._anchor

    @entity.setter
    def entity(self, entity: int | None) -> None:
        self._aim(entity, self._node)

    @property
    def node(self) -> str | int:
        """The node that it follows, by name or by glTF index."""
        return self._node

    @node.setter
    def node(self, node: str | int) -> None:
        self._aim(self._anchor, node)

    def _aim(self, entity: int | None, node: str | int) -> None:
        world = self._world
        if entity is not None:
            anchor, animator = transform_of(entity, "an Attachment's entity"), esper.try_component(entity, Animator)
            if animator is None:
                raise ArgumentError(f"an Attachment follows a node of an Animator, and entity {entity} has none")
            animator.model.node(node)
            if world and (own := world.member(self._entity, Transform)):
                own._refuse_cycle(anchor, "an Attachment's entity")
        self._point_at(None if entity is None else int(entity), node)

    def _point_at(self, entity: int | None, node: str | int) -> None:
        world = self._world
        if world:
            self._unlist(world)
        self._anchor, self._node = entity, node
        if world:
            self._on_added(world)
            if entity is not None:
                world.sync_entity(entity)
            self._on_siblings_changed(world)

    def _on_added(self, world: WorldState) -> None:
        if self._anchor is not None:
            world.service(CharacterRegistry).attached.setdefault(self._anchor, {})[self._entity] = None

    def _unlist(self, world: WorldState) -> None:
        attached = world.service(CharacterRegistry).attached
        if self._anchor in attached:
            attached[self._anchor].pop(self._entity, None)
            if not attached[self._anchor]:
                del attached[self._anchor]

    def _on_removed(self, world: WorldState) -> None:
        self._unlist(world)
        self._let_go(in_place=not world.replacement(self, Attachment))  # a replacement takes the same offset

    def _let_go(self, *, in_place: bool) -> None:
        carried, self._carried = self._carried, None
        if carried and in_place:
            carried._stay_in_place(carried._parent)
        elif carried:
            carried._follow(carried._parent, None, NO_SOCKET)

    def _on_siblings_changed(self, world: WorldState) -> None:
        own = world.member(self._entity, Transform)
        anchor, animator = (world.member(self._anchor or 0, kind) for kind in (Transform, Animator))
        if own is not self._carried:
            self._let_go(in_place=True)
        try:
            if isinstance(anchor, Transform) and isinstance(animator, Animator):
                if own:
                    own._refuse_cycle(anchor, "an Attachment's entity")
                    own._follow(own._parent, anchor, animator._socket(self._node))
                    self._carried = own
                return
        except GambolError:
            self._end(world)
            raise
        self._end(world)

    def _end(self, world: WorldState) -> None:
        self._unlist(world)
        self._let_go(in_place=True)
        self._anchor = None

    def __repr__(self) -> str:
        return f"Attachment({self._anchor}, {self._node!r})"
