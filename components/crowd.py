"""A world's characters, listed for the kernels."""

from typing import Any

from ..engine.control.actor import NONE, Actor, Stage
from ..engine.model import Model
from ..engine.native.pool import Roster
from ..engine.skin.instances import Troupe
from ..engine.skin.skins import Skin
from .scene import Scene, Service


class Crowd(Service):
    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.stage = Stage(only_mesh=NONE)
        self.actors: Roster[Actor] = Roster(self.stage, "actors")
        self.movers: Roster[Actor] = Roster(self.stage, "movers")
        self.skins: Roster[Skin] = Roster(self.stage, "skins")
        self.troupes: dict[Model, Troupe] = {}  # the renderers of each model
        self.attached: dict[int, dict[int, None]] = {}  # for each anchor, the entities attached to it
        self.threads = 1
        self.largest_pose = 0
        self.slots = 0  # in all the actors' rigs, and
        self.vertices = 0  # in all the skins: what decides whether threads are worth waking
        self.parameter_cells: dict[Any, Any] = {}  # what `set_parameter` has looked up, until an animator changes

    def touch_attached(self, anchor: int) -> None:
        for entity in self.attached.get(anchor, ()):
            self.scene.touch(entity)
