"""The step that samples poses."""

from functools import partial

from ..components.guarded import world_lock
from ..components.world.state import WorldState
from ..components.world.tweens import TweenScheduler
from ..engine.outside_poses import advance_releases
from ..engine.posing import sample_poses
from .character_step import CharacterStep
from .shakes import add_shakes

_JOINTS_A_THREAD = 8_000


class SamplingSystem(CharacterStep):
    """Runs each graph's pose tasks and writes node matrices. A character with no modifiers gets its palette too."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._sample_poses = sample_poses.load()  # calling it directly saves a Python frame
        self._scheduler = world.service(TweenScheduler)

    def run(self) -> None:
        if self._scheduler.shakes:  # only now, since root motion adds to a Transform
            add_shakes(self._scheduler)
        characters = self.characters
        with world_lock:
            if characters.with_outside_pose.rows and advance_releases(characters.tick):
                self._drop_finished_poses()
            if characters.threads > 1 and characters.joint_count >= 2 * _JOINTS_A_THREAD:
                self.run_on_threads(partial(sample_poses, characters.tick), characters.joint_count // _JOINTS_A_THREAD)
            elif characters.animators.rows:
                self._sample_poses(characters.tick, characters.scratch.workspace)

    def _drop_finished_poses(self) -> None:
        """Take away the outside poses that have nothing held or fading any more."""
        for animator in self.characters.with_outside_pose.owners.copy():
            if animator._outside_pose.tables.is_over:
                animator._set_outside_pose(None)
