"""One layer of an animator."""

from typing import Protocol

from ..engine.data.clip import Clip
from ..engine.data.controller import BASE_LAYER
from ..engine.errors import UnknownNameError, no_such
from ..engine.graph.building import SLOT
from ..engine.graph.instance import GraphInstance
from ..engine.graph.playback import is_finished, set_time
from ..engine.graph.state import NOT_FADING, LayerState
from ..engine.math.crossing import TOLERANCE
from .arguments import as_number
from .guarded import Guarded


class HasGraph(Protocol):
    """An Animator, as the handles that it gives out see it."""

    _instance: GraphInstance


class AnimatorLayer(Guarded):
    """What one layer is playing. An Animator has the same attributes, for its base layer."""

    __slots__ = ("_animator", "name")

    def __init__(self, animator: HasGraph, name: str) -> None:
        self._animator = animator
        self.name = name

    @property
    def _index(self) -> int:
        names = [layer.name for layer in self._animator._instance.graph.definition.layers]
        if self.name not in names:
            raise UnknownNameError(no_such("layer", self.name, names))
        return names.index(self.name)

    @property
    def _state(self) -> LayerState:
        return self._animator._instance.layer(0 if self.name == BASE_LAYER else self._index)

    @property
    def state(self) -> str | None:
        """The current state's name. Without a controller it is the clip's, or None at rest."""
        state = self._animator._instance.graph.states[self._state.current.state]
        if state is not SLOT:
            return state.name
        return clip.label if (clip := self.clip) else None

    @property
    def clip(self) -> Clip | None:
        """The current state's clip; of a blend, the heaviest."""
        return self._animator._instance.clip_of(self._state.current)

    @property
    def clip_weights(self) -> dict[str, float]:
        """The weight of each clip of the current state, by its name in the controller. They sum to 1."""
        instance = self._animator._instance
        playback = self._state.current
        weights = {point.use.text: 0.0 for point in instance.graph.states[playback.state].leaves}
        for entry, weight in instance.active_clips(playback):
            if entry.clip:
                weights[entry.name] = weights.get(entry.name, 0.0) + weight
        return weights

    @property
    def time(self) -> float:
        """Seconds into the current pass."""
        playback = self._state.current
        if self.finished and not playback.backward:
            return playback.duration
        return min(max(playback.time, 0.0), playback.duration)

    @property
    def phase(self) -> float:
        """The share of the current pass that has played, 0 to 1."""
        duration = self._state.current.duration
        return self.time / duration if duration > 0 else float(self.finished)

    @property
    def finished(self) -> bool:
        """Whether a clip that does not loop has reached its end."""
        playback = self._state.current
        return not playback.loop and is_finished(playback)

    @property
    def fading(self) -> bool:
        """Whether a fade into the current state is under way."""
        return self._state.fade.source != NOT_FADING

    @property
    def weight(self) -> float:
        """The layer's weight on the last tick, 0 to 1."""
        return self._state.weight

    def seek(self, seconds: float) -> None:
        """Move the playhead, firing nothing. The pose follows on the next tick."""
        playback = self._state.current
        seconds = as_number(seconds, "seconds")
        if playback.loop and playback.duration > 0 and not 0 <= seconds <= playback.duration + TOLERANCE:
            seconds %= playback.duration
        set_time(playback, min(max(seconds, 0.0), playback.duration))
        playback.just_entered = False

    def __repr__(self) -> str:
        return f"AnimatorLayer({self.name!r}, state={self.state!r})"
