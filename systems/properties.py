"""The step that animates properties."""

from ..components.properties.director import Director
from ..components.properties.projector import Projector
from ..components.scene import Scene
from .step import Step


class PropertySystem(Step):
    """Plays curves, and then timelines, springs and tweens, which therefore win on a property that both drive."""

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._projector, self._director = scene.service(Projector), scene.service(Director)
        self._playing, self._live = self._projector.moving.owners, self._director.live

    def run(self) -> None:
        if self._playing or self._projector.stale:
            self._projector.tick()
        if self._live:
            self._director.tick()
