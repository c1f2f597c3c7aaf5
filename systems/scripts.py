"""The step that starts and updates scripts."""

from ..components.scene import Scene
from ..components.scripts import ScriptList
from .step import Step


class ScriptSystem(Step):
    """Calls `on_start` on new scripts, and then `on_update` on all."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._scripts = scene.service(ScriptList)

    def run(self) -> None:
        scene, listed = self.scene, self._scripts
        if not (listed.unstarted or listed.updates):
            return
        dt, unscaled_dt = scene.dt, scene.unscaled_dt
        for scripts in list(listed.unstarted):
            scene.call(listed.start, scripts)
        for scripts, updates in list(listed.updates.items()):
            for update in updates:
                if scripts._is_alive:
                    scene.call(update, dt)
        scene.dt, scene.unscaled_dt = dt, unscaled_dt  # a script may have run a tick of its own
        scene.sync()
