"""The Transform component: an entity's place, and the hierarchy."""

from collections.abc import Sequence
from typing import Any, Protocol, cast
from weakref import WeakSet

import esper
import numpy as np
from pyglm import glm

from ..engine.errors import ArgumentError
from ..engine.native.pool import RowSet
from ..engine.native.structs import Float32, Span
from ..engine.transform import TransformData, move_to, read_euler, transforms, world_array, world_matrix, write_euler
from .arguments import QUATERNIONS, as_angles, as_entity, as_rotation, as_scale, as_vector
from .live_vector import HasVectors, exact, live_vector
from .vector_types import RotationLike, ScaleLike, VectorLike
from .world.spares import add_spare, discard_spare
from .world.state import Component, Service, WorldState, current_world

NO_SOCKET: Span[Float32] = Span(np.zeros(0, np.float32))
ORIGIN = (0, 0, 0)
UNIT_SCALE = (1, 1, 1)


class TransformRegistry(Service):
    """A world's Transforms."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.row_set: RowSet[TransformData] = RowSet()


class Follower(Protocol):
    """A child or attached Transform, an outfit or an IK target. Its leader is the Transform that it follows."""

    def _on_leader_removed(self, leader: "Transform", successor: "Transform | None", world: WorldState) -> None:
        """Its leader has left its entity. A successor is the Transform that replaces it there."""


class Transform(Component, HasVectors):
    """An entity's position, rotation and scale, relative to its `parent` entity if it has one."""

    __slots__ = ("_anchor", "_followers", "_is_orphaned", "_parent", "_row")
    _lock_free = ("position", "rotation", "euler", "scale", "world_matrix", "world_position")

    def __init__(
        self,
        position: VectorLike = ORIGIN,
        rotation: RotationLike | None = None,
        scale: ScaleLike = UNIT_SCALE,
        parent: int | None = None,
    ) -> None:
        super().__init__()
        self._row: Any = transforms.take()
        self._parent: Transform | None = None
        self._anchor: Transform | None = None  # takes the parent's place while an Attachment holds
        self._followers: WeakSet[Follower] | None = None
        self._is_orphaned = False  # it died with what it follows, and is still linked to that
        if position is not ORIGIN:
            self.position = position
        if scale is not UNIT_SCALE:
            self.scale = scale
        if rotation is not None:
            self.rotation = rotation
        if parent is not None:
            self.parent = parent
        add_spare(self)

    @property
    def _settled_row(self) -> Any:
        """A detaching or a death that is still unseen changes what the local values mean, so it is seen first."""
        if self._parent or self._anchor or self._followers is not None:
            if self._world:
                self._world.sync()
            if self._world is None:
                self._drop_dead_links()
        return self._row

    def _drop_dead_links(self, *, was_dead: bool = False) -> None:
        """Keeping a place in the world is slow, so those that die together stay linked until one is used again."""
        if (was_dead or self._world is None) and self._followers is not None:
            for follower in self._followers_in_order():
                if isinstance(follower, Transform):
                    follower._stop_following(self)
        self._stop_following(None)

    def _stop_following(self, dead: "Transform | None") -> None:
        if self._is_orphaned:
            self._is_orphaned = False
            parent = self._parent
            self._stay_in_place(parent if parent and parent._world and parent is not dead else None)

    @property
    def position(self) -> glm.vec3:
        """Metres. Set it with any three numbers, or one element at a time."""
        return live_vector(self._settled_row.position[:], self, "position")

    @position.setter
    def position(self, value: VectorLike) -> None:
        self._settled_row.position[:] = as_vector(exact(value), "position")

    @property
    def rotation(self) -> glm.quat:
        """A unit quaternion. Set it whole, with a `glm.quat` or three Euler degrees."""
        x, y, z, w = self._settled_row.rotation[:]
        return glm.quat(w, x, y, z)

    @rotation.setter
    def rotation(self, value: RotationLike) -> None:
        if isinstance(value, QUATERNIONS):
            self._settled_row.rotation[:] = as_rotation(value, "rotation")
        else:
            write_euler(self._settled_row, *as_angles(exact(value), "rotation"))

    @property
    def euler(self) -> glm.vec3:
        """The rotation in degrees (x, y, z), composed as yaw times pitch times roll. Written angles read back."""
        return live_vector(read_euler(self._settled_row), self, "euler")

    @euler.setter
    def euler(self, value: VectorLike) -> None:
        write_euler(self._settled_row, *as_vector(exact(value), "euler"))

    @property
    def scale(self) -> glm.vec3:
        """Set it with three numbers, or one for all three."""
        return live_vector(self._settled_row.scale[:], self, "scale")

    @scale.setter
    def scale(self, value: ScaleLike) -> None:
        self._settled_row.scale[:] = as_scale(exact(value), "scale")

    def _get_vector(self, name: str) -> list[float]:
        return [*read_euler(self._settled_row)] if name == "euler" else getattr(self._settled_row, name)[:]

    def _set_vector(self, name: str, numbers: Sequence[float]) -> None:
        if name == "euler":
            write_euler(self._row, *numbers)
        else:
            getattr(self._row, name)[:] = numbers

    @property
    def world_matrix(self) -> glm.mat4:
        """From this entity's space to the world's, through every parent. It is right straight after a write."""
        self._settled()
        return glm.mat4(*world_matrix(self._settled_row))

    @property
    def world_position(self) -> glm.vec3:
        """The entity's origin in the world."""
        self._settled()
        return glm.vec3(*world_matrix(self._settled_row)[12:15])

    @property
    def parent(self) -> int | None:
        """An entity with a Transform, or None. Setting it keeps the local values, and refuses a cycle."""
        self._settled()
        self._drop_dead_links()
        return None if self._parent is None else self._parent._entity

    @parent.setter
    def parent(self, entity: int | None) -> None:
        if self._world:
            self._world.sync()
        self._drop_dead_links()
        parent = None if entity is None else transform_of(entity, "parent")
        self._refuse_cycle(parent, "parent")
        self._follow(parent, self._anchor, self._row.socket)

    def _refuse_cycle(self, leader: "Transform | None", what: str) -> None:
        if leader is not None and leader._descends_from(self):
            raise ArgumentError(f"{what} cannot be entity {leader._entity}: that would make a cycle")

    def _follow(self, parent: "Transform | None", anchor: "Transform | None", socket: Span[Float32]) -> None:
        for leader in (self._parent, self._anchor):
            if leader is not None and leader._followers is not None:
                leader._followers.discard(self)
        self._parent = parent
        self._anchor = anchor
        for leader in (parent, anchor):
            if leader is not None:
                leader._add_follower(self)
        leader = anchor or parent
        self._row.parent = leader and leader._row
        self._row.socket = socket

    def _stay_in_place(self, parent: "Transform | None") -> None:
        """Follow only `parent`, without moving in the world."""
        world = world_array(self._row)
        try:
            self._follow(parent, None, NO_SOCKET)
            move_to(self._row, world)
        except KeyboardInterrupt:  # nothing else knows where it stood
            self._follow(parent, None, NO_SOCKET)
            move_to(self._row, world)
            raise

    def _on_added(self, world: WorldState) -> None:
        if self._is_orphaned or self._followers is not None:
            self._drop_dead_links(was_dead=True)
        self._row.entity = self._entity
        discard_spare(self)
        world.service(TransformRegistry).row_set.add(self._row, self)

    def _on_removed(self, world: WorldState) -> None:
        world.service(TransformRegistry).row_set.discard(self._row)
        add_spare(self)
        successor = world.replacement(self, Transform)
        for follower in self._followers_in_order():
            follower._on_leader_removed(self, successor, world)

    def _on_leader_removed(self, leader: "Transform", successor: "Transform | None", world: WorldState) -> None:
        if successor is None and world.has_died(self):
            self._is_orphaned = True
            return
        if self._anchor is leader:
            world.touch(self._entity)
        if self._parent is not leader:
            return
        if successor is not None and not successor._descends_from(self):
            self._follow(successor, self._anchor, self._row.socket)
        elif self._anchor is not None:
            self._follow(None, self._anchor, self._row.socket)
        else:
            self._stay_in_place(None)

    def _followers_in_order(self) -> list["Follower"]:
        """By entity, since where one comes to rest can depend on another, and a set's order is chance."""
        return sorted(self._followers or (), key=lambda each: (getattr(each, "_entity", 0), type(each).__name__))

    def _add_follower(self, follower: "Follower") -> None:
        if self._followers is None:
            self._followers = WeakSet()
        self._followers.add(follower)

    def _descends_from(self, other: "Transform") -> bool:
        waiting: list[Transform | None] = [self]
        seen = set()
        while waiting and other._followers:
            above = waiting.pop()
            if above is not None and above not in seen:
                seen.add(above)
                waiting += [above._parent, above._anchor]
        return other is self or other in seen

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the same local values and parent, and is on no entity."""
        row = self._settled_row
        values = {name: getattr(row, name)[:] for name in ("position", "rotation", "scale", "euler")}
        attributes, slots = cast(tuple[Any, Any], object.__getstate__(self))
        of_subclass = (attributes or {}) | {name: each for name, each in slots.items() if not hasattr(Transform, name)}
        return object.__new__, (type(self),), (values, self.parent, of_subclass)

    def __setstate__(self, state: tuple[dict[str, list[float]], int | None, dict[str, Any]]) -> None:
        values, parent, of_subclass = state
        Transform.__init__(self, parent=parent)
        for name, numbers in values.items():
            getattr(self._row, name)[:] = numbers
        for name, value in of_subclass.items():
            setattr(self, name, value)

    def __repr__(self) -> str:
        position, euler, scale = (tuple(round(x, 4) for x in v) for v in (self.position, self.euler, self.scale))
        return f"Transform(position={position}, rotation={euler}, scale={scale}, parent={self.parent})"


def transform_of(entity: Any, what: str) -> Transform:
    """The Transform of an entity that something is about to follow, adopted so that its death will be seen."""
    entity = as_entity(entity, what)
    transform = esper.try_component(entity, Transform)
    if transform is None:
        raise ArgumentError(f"{what} is entity {entity}, which has no Transform; add one to it first")
    if transform._world is None or transform._entity != entity:
        current_world().sync_entity(entity)
    return transform
