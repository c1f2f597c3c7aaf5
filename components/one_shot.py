"""One-shots: clips that play once over whatever an animator is doing."""

from collections.abc import Callable, Generator
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from ..engine.construction import constructed_once
from ..engine.data.overlay import Overlay
from ..engine.graph.overlays import is_playing_shot, stop_shot
from .animator_layer import HasGraph
from .guarded import Guarded
from .world.state import Service, WorldState
from .world.waiters import Waiters

_PLAYING, _COMPLETED, _CANCELLED = range(3)


@constructed_once("_status")
class OneShot(Guarded):
    """A clip that `Animator.play_once` started."""

    __slots__ = ("__weakref__", "_animator", "_on_end", "_overlay", "_registry", "_status")

    def __init__(
        self,
        registry: "OneShotRegistry",
        animator: HasGraph,
        overlay: Overlay,
        on_end: Callable[["OneShot"], object] | None,
    ) -> None:
        self._registry = registry
        self._animator = animator
        self._overlay = overlay
        self._on_end = on_end
        self._status = _PLAYING

    @property
    def done(self) -> bool:
        """Whether it has played to its end, or was cancelled."""
        return self._status != _PLAYING

    @property
    def cancelled(self) -> bool:
        """Whether it ended early: by `cancel`, by a new one with the same mask, or with its animator."""
        return self._status == _CANCELLED

    def cancel(self) -> None:
        """Fade it out now, over its `fade_out`. `on_end` is called in the next tick."""
        if not self.done:
            stop_shot(self._animator._instance, self._overlay)
            self._registry.end(self, completed=False)

    def __await__(self) -> Generator[Any, None, bool]:
        """In a coroutine of `gambol.start`, wait until it is done. The result is False if it was cancelled."""
        while not self.done:
            yield self
        return not self.cancelled

    def __repr__(self) -> str:
        return f"OneShot(done={self.done}, cancelled={self.cancelled})"


class OneShotRegistry(Service):
    """The handles of a world's one-shots. What they play is part of each animator's own state."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self._playing: dict[HasGraph, dict[str, OneShot]] = {}  # by the name of their layer
        self._handles: WeakSet[OneShot] = WeakSet()
        self.ended: list[OneShot] = []  # whose `on_end` is still to be queued

    def start(self, animator: HasGraph, overlay: Overlay, on_end: Callable[[OneShot], object] | None) -> OneShot:
        if interrupted := self._playing.get(animator, {}).get(overlay.name):
            self.end(interrupted, completed=False)
        shot = self._playing.setdefault(animator, {})[overlay.name] = OneShot(self, animator, overlay, on_end)
        self._handles.add(shot)
        return shot

    def resume(self, shot: OneShot) -> OneShot:
        """Make an ended handle stand for the one-shot that its animator has loaded."""
        shot._status = _PLAYING
        self._playing.setdefault(shot._animator, {})[shot._overlay.name] = shot
        return shot

    def end(self, shot: OneShot, *, completed: bool) -> None:
        shot._status = _COMPLETED if completed else _CANCELLED
        shots = self._playing[shot._animator]
        del shots[shot._overlay.name]
        if not shots:
            del self._playing[shot._animator]
        self.ended.append(shot)
        self.world.service(Waiters).notify(shot)

    def playing(self, animator: HasGraph) -> dict[str, OneShot]:
        return dict(self._playing.get(animator, {}))

    def queue_callbacks(self) -> None:
        for shot in self.ended:
            if shot._on_end:
                self.world.deferred.append(lambda shot=shot: shot._on_end and shot._on_end(shot))
        self.ended.clear()

    def recover(self) -> None:
        """The tick's report that one has ended may be lost."""
        for animator in [*self._playing]:
            for shot in self.playing(animator).values():
                if not is_playing_shot(animator._instance, shot._overlay):
                    self.end(shot, completed=True)

    def capture(self) -> Any:
        playing = {animator: shots.copy() for animator, shots in self._playing.items()}
        on_entities = [animator for animator in playing if getattr(animator, "_world", None)]
        return playing, on_entities, self.ended.copy(), WeakKeyDictionary({s: s._status for s in self._handles})

    def restore(self, captured: Any) -> None:
        playing, on_entities, ended, statuses = captured or ({}, [], [], {})
        self._playing = {animator: shots.copy() for animator, shots in playing.items()}
        self.ended[:] = ended
        for shot in self._handles:
            shot._status = statuses.get(shot, _CANCELLED)
        for animator in on_entities:
            for shot in self.playing(animator).values() if animator._world is None else ():  # it has died for good
                self.end(shot, completed=False)
