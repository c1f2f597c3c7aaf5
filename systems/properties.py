"""The step that animates properties."""

from ..components.guarded import world_lock
from ..components.world.coroutines import CoroutineScheduler
from ..components.world.curves import CurveMixer
from ..components.world.state import WorldState
from ..components.world.tweens import TweenScheduler
from .coroutines import tick_coroutines
from .curves import tick_curves
from .step import Step
from .tweens import tick_tweens


class PropertySystem(Step):
    """Plays curves, and then timelines, springs and tweens, which therefore win on a property that both drive."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._mixer = world.service(CurveMixer)
        self._scheduler = world.service(TweenScheduler)
        self._coroutines = world.service(CoroutineScheduler)
        self._running_players = self._mixer.moving.owners
        self._live_animations = self._scheduler.live

    def run(self) -> None:
        if self._running_players or self._mixer.world_changed:
            with world_lock:
                tick_curves(self._mixer)
        if self._live_animations:
            with world_lock:
                tick_tweens(self._scheduler)
        if self._coroutines.live or self._coroutines.to_close:
            with world_lock:
                tick_coroutines(self._coroutines)
