"""A world's characters, listed for the kernels."""

from typing import Any

from ...engine.control.actor import NONE, Actor, Stage
from ...engine.data.model import Model
from ...engine.native.pool import RowSet
from ...engine.skin.instances import InstanceBatch
from ...engine.skin.skins import Skin
from .state import Service, WorldState


class CharacterRegistry(Service):
    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.stage = Stage(only_mesh=NONE)
        self.actors: RowSet[Actor] = RowSet(self.stage, "actors")
        self.movers: RowSet[Actor] = RowSet(self.stage, "movers")
        self.skins: RowSet[Skin] = RowSet(self.stage, "skins")
        self.batches: dict[Model, InstanceBatch] = {}  # the renderers of each model
        self.attached: dict[int, dict[int, None]] = {}  # for each anchor, the entities attached to it
        self.threads = 1
        self.largest_pose = 0
        self.slots = 0  # in all the actors' rigs, and
        self.vertices = 0  # in all the skins: what decides whether threads are worth waking
        self.parameter_cells: dict[Any, Any] = {}  # what `set_parameter` has looked up, until an animator changes

    def touch_attached(self, anchor: int) -> None:
        for entity in self.attached.get(anchor, ()):
            self.world.touch(entity)
