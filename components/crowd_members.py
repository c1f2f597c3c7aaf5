"""Keeps the rows behind crowds pointing at their entities' components."""

from collections.abc import Set
from typing import NamedTuple

from ..engine.crowd import Member
from ..engine.data.model import Model
from ..engine.graph.building import CompiledGraph
from ..engine.graph.instance import GraphInstance
from ..engine.native.pool import Pool
from ..engine.transform import frozen_copy
from .animator import Animator
from .skinned_mesh_renderer import SkinnedMeshRenderer
from .transform import Transform
from .world.entities import EntityRef
from .world.state import Service, WorldState

_rows = Pool(Member)


class Archetype(NamedTuple):
    """What decides where an entity's values lie."""

    has_transform: bool
    graph: CompiledGraph | None  # of its Animator
    model: Model | None  # of its SkinnedMeshRenderer


class CrowdMember:
    """One entity, in any number of crowds. It keeps alive all that its row points at, also after the entity's death."""

    __slots__ = ("address", "archetype", "instance", "ref", "row")

    def __init__(self, ref: EntityRef, world: WorldState) -> None:
        self.ref = ref
        self.row = _rows.take()
        self.row.is_alive = True
        self.address = self.row.address
        self.find_components(world)

    def find_components(self, world: WorldState) -> None:
        entity = self.ref.entity
        transform = world.member(entity, Transform)
        renderer = world.member(entity, SkinnedMeshRenderer)
        animator = world.member(entity, Animator)
        self.instance: GraphInstance | None = animator and animator._instance
        self.archetype = Archetype(
            transform is not None, self.instance and self.instance.graph, renderer and renderer._model
        )
        self.row.transform = transform and transform._row
        self.row.animator = animator and animator._row
        self.row.skin = renderer and renderer._row
        self.row.wearer = renderer and renderer._followed
        if self.instance:
            self.row.state = self.instance.state
            self.row.pose = self.instance.model_pose

    def clip_name(self, index: int) -> str | None:
        """Of an entry of its clip table."""
        clip = self.instance and self.instance.clips.entries[index].clip
        return clip.label if clip else None

    def die(self) -> None:
        self.row.is_alive = False
        if self.row.transform:
            self.row.transform = frozen_copy(self.row.transform)


class CrowdMembers(Service):
    """The living entities that have been in a crowd."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._members: dict[int, CrowdMember] = {}
        self.archetype_changes = 0

    def of(self, entities: list[int]) -> list[CrowdMember]:
        self.update()
        if not all(map(self._members.__contains__, entities)):
            new = sorted(set(entities).difference(self._members))
            refs = [EntityRef(each, "a crowd's member", self.world) for each in new]
            for ref in refs:
                self._members[ref.entity] = CrowdMember(ref, self.world)
                self.world.changes.watch(ref.entity, self)
        return [*map(self._members.__getitem__, entities)]

    def update(self) -> None:
        """Catch up with the world, and with deletions that wait for the next tick."""
        self.world.sync()
        if self.world.changes.doomed:
            self.entities_changed(self.world.changes.doomed)

    def entities_changed(self, entities: Set[int]) -> None:
        for entity in self._members.keys() & entities:
            member = self._members[entity]
            if member.ref:
                before = member.archetype
                member.find_components(self.world)
                self.archetype_changes += member.archetype != before
            else:
                self._members.pop(entity).die()
                self.world.changes.unwatch(entity, self)
