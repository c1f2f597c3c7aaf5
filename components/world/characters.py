"""A world's characters, listed for the kernels."""

from typing import Any

from ...engine.data.model import Model
from ...engine.graph.animator_data import AnimatorData
from ...engine.graph.definitions import NONE
from ...engine.graph.workspace import scratch_for
from ...engine.native.pool import RowSet
from ...engine.skin.instances import InstanceBatch
from ...engine.skin.skins import Skin
from ...engine.tick import TickContext
from .state import Service, WorldState


class CharacterRegistry(Service):
    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.tick = TickContext(only_mesh=NONE)
        self.animators: RowSet[AnimatorData] = RowSet(self.tick, "animators")
        self.with_root_motion: RowSet[AnimatorData] = RowSet(self.tick, "with_root_motion")
        self.with_modifiers: RowSet[AnimatorData] = RowSet(self.tick, "with_modifiers")
        self.with_outside_pose: RowSet[AnimatorData] = RowSet(self.tick, "with_outside_pose")
        self.skins: RowSet[Skin] = RowSet(self.tick, "skins")
        self.batches: dict[Model, InstanceBatch] = {}  # the renderers of each model
        self.attached: dict[int, dict[int, None]] = {}  # for each anchor, the entities attached to it
        self.outfits: dict[int | None, dict[int, None]] = {}  # likewise for each wearer; None for those that have died
        self.window_listeners: dict[Any, None] = {}  # Scripts that may have missed a window's open or close
        self.threads = 1
        self.largest_pose = 0  # in floats
        self.most_active_clips = 0
        self.scratch = scratch_for(0, 0)  # for such graphs
        # These decide whether threads are worth waking.
        self.joint_count = 0
        self.vertex_count = 0

    def make_room(self, pose_size: int, active_clips: int) -> None:
        if pose_size > self.largest_pose or active_clips > self.most_active_clips:
            pose_size = max(self.largest_pose, pose_size)
            active_clips = max(self.most_active_clips, active_clips)
            self.scratch = scratch_for(pose_size, active_clips)
            self.largest_pose = pose_size
            self.most_active_clips = active_clips

    def touch_attached(self, anchor: int) -> None:
        for entity in (*self.attached.get(anchor, ()), *self.outfits.get(anchor, ())):
            self.world.touch(entity)
