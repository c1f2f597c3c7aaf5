"""The step that starts and updates scripts."""

import esper

from ..components.scene import Scene
from ..components.scripts import ScriptList, Scripts, method_of
from .step import Step


def is_alive(scripts: Scripts) -> bool:
    """An earlier callback of this tick may have deleted the entity, or removed the component."""
    return esper.entity_exists(scripts._entity) and esper.try_component(scripts._entity, Scripts) is scripts


class ScriptSystem(Step):
    """Calls `on_start` on new scripts, and then `on_update` on all."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._scripts = scene.service(ScriptList)

    def run(self) -> None:
        scene, listed = self.scene, self._scripts
        if not (listed.unstarted or listed.updates):
            return
        unstarted, listed.unstarted = listed.unstarted, {}
        for scripts in unstarted:
            scene.call(self._start, scripts)
        for scripts, updates in list(listed.updates.items()):
            for update in updates:
                if is_alive(scripts):
                    scene.call(update, scene.dt)
        scene.sync()

    def _start(self, scripts: Scripts) -> None:
        if not is_alive(scripts):
            return
        if updates := [method for script in scripts.objects if (method := method_of(script, "OnUpdate"))]:
            self._scripts.updates[scripts] = updates
        else:
            self._scripts.updates.pop(scripts, None)
        for script in scripts.objects:
            if is_alive(scripts) and not any(script is started for started in scripts._started):
                scripts._started.append(script)
                if start := method_of(script, "OnStart"):
                    self.scene.call(start, scripts._entity)
