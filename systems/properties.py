"""The step that animates properties."""

from ..components.world.curves import CurveMixer
from ..components.world.state import WorldState
from ..components.world.tweens import TweenScheduler
from .step import Step


class PropertySystem(Step):
    """Plays curves, and then timelines, springs and tweens, which therefore win on a property that both drive."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._mixer, self._scheduler = world.service(CurveMixer), world.service(TweenScheduler)
        self._playing, self._live = self._mixer.moving.owners, self._scheduler.live

    def run(self) -> None:
        if self._playing or self._mixer.stale:
            self._mixer.tick()
        if self._live:
            self._scheduler.tick()
