"""The steps that animate characters. Each is one kernel over all of them."""

import numpy as np

from ..components.world.characters import CharacterRegistry
from ..components.world.state import WorldState
from ..engine.control.actor import Notice
from ..engine.control.stepping import step_actors
from ..engine.errors import GambolError
from ..engine.limits import limits
from ..engine.native.structs import Span, dtype_of
from ..engine.pose.layout import workspace
from ..engine.posing import locate_goals, move_actors, pose_actors, skin_meshes
from .events import EventQueue
from .step import Step
from .workers import share

# Each about 150 microseconds of work: with less than that for a thread, waking it costs more than it saves.
_SLOTS_A_THREAD, _VERTICES_A_THREAD = 8_000, 60_000


class _CrowdStep(Step):
    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._characters = world.service(CharacterRegistry)
        self._stage = self._characters.stage


class ControllerSystem(_CrowdStep):
    """Takes transitions, advances clocks, weighs blends and queues events."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._queue = world.service(EventQueue)
        self._make_room()

    def _make_room(self) -> None:
        self._room = limits.events_per_tick
        self._stage.notices = Span(np.zeros(self._room, dtype_of(Notice)))

    def run(self) -> None:
        world, stage, queue = self.world, self._stage, self._queue
        if queue.events or queue.state_changes:
            queue.clear()
        if self._room != limits.events_per_tick:
            self._make_room()
        stage.dt, stage.unscaled_dt, stage.tick = world.dt, world.unscaled_dt, world.ticks
        stage.most_transitions = limits.transitions_per_tick
        if count := step_actors(stage):
            queue.receive(stage.notices.array[:count])
        if stage.overflowed:
            problem = f"more than {self._room:,} events and state changes fired in one tick, and the rest were dropped"
            world.errors.append(
                GambolError(f"{problem}; tick in smaller steps, or raise gambol.limits.events_per_tick")
            )
        if stage.runaway:
            problem = f"entity {stage.runaway} met {stage.most_transitions:,} clip ends in one tick, and stopped there"
            advice = "tick in smaller steps, or raise gambol.limits.transitions_per_tick"
            world.errors.append(GambolError(f"{problem}; {advice}"))


class RootMotionSystem(_CrowdStep):
    """Moves Transforms by root motion."""

    def run(self) -> None:
        if self._characters.movers.rows:
            move_actors(self._stage)


class PoseSystem(_CrowdStep):
    """Samples, blends and layers clips, applies driven values and IK, and writes node matrices and palettes."""

    def run(self) -> None:
        characters = self._characters
        if characters.movers.rows:
            locate_goals(self._stage)
        if characters.threads > 1 and characters.slots >= 2 * _SLOTS_A_THREAD:
            share(self._pose, characters.slots // _SLOTS_A_THREAD, of=characters.threads)
        elif characters.actors.rows:
            self._pose(0)

    def _pose(self, thread: int) -> None:
        pose_actors(self._stage, workspace(self._characters.largest_pose, thread))


class SkinningSystem(_CrowdStep):
    """Morphs and skins the vertices of every renderer whose palette has changed."""

    def run(self) -> None:
        characters = self._characters
        if characters.threads > 1 and characters.vertices >= 2 * _VERTICES_A_THREAD:
            share(lambda _: skin_meshes(self._stage), characters.vertices // _VERTICES_A_THREAD, of=characters.threads)
        elif characters.skins.rows:
            skin_meshes(self._stage)
