"""The step that starts and updates scripts."""

from ..components.scripts import ScriptList
from ..components.world.state import WorldState
from .step import Step


class ScriptSystem(Step):
    """Calls `on_start` on new scripts, and then `on_update` on all."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._scripts = world.service(ScriptList)

    def run(self) -> None:
        world, listed = self.world, self._scripts
        if not (listed.unstarted or listed.updates):
            return
        dt, unscaled_dt = world.dt, world.unscaled_dt
        for scripts in list(listed.unstarted):
            world.call(listed.start, scripts)
        for scripts, updates in list(listed.updates.items()):
            for update in updates:
                if scripts._is_alive:
                    world.call(update, dt)
        world.dt, world.unscaled_dt = dt, unscaled_dt  # a script may have run a tick of its own
        world.sync()
