"""One layer of an animator."""

from typing import TYPE_CHECKING

from ...engine.control.actor import SETTLED, LayerState
from ...engine.control.building import points_of
from ...engine.control.playhead import is_finished
from ...engine.data.clip import Clip
from ...engine.data.controller import BASE_LAYER
from ...engine.errors import UnknownNameError, no_such
from ...engine.math.crossing import TOLERANCE
from ..arguments import as_number

if TYPE_CHECKING:
    from .base import AnimatorBase


class AnimatorLayer:
    """What one layer is playing. An Animator has the same attributes, for its base layer."""

    __slots__ = ("_animator", "name")

    def __init__(self, animator: "AnimatorBase", name: str) -> None:
        self._animator = animator
        self.name = name

    @property
    def _index(self) -> int:
        names = [layer.name for layer in self._animator._mind.plan.layers] or [BASE_LAYER]
        if self.name not in names:
            raise UnknownNameError(no_such("layer", self.name, names))
        return names.index(self.name)

    @property
    def _state(self) -> LayerState:
        return self._animator._mind.layers[0 if self.name == BASE_LAYER else self._index]

    @property
    def state(self) -> str | None:
        """The current state's name. Without a controller it is the clip's, or None at rest."""
        layers = self._animator._mind.plan.layers
        if layers:
            return layers[self._index].states[self._state.current.state].name
        return clip.label if (clip := self.clip) else None

    @property
    def clip(self) -> Clip | None:
        """The current state's clip; of a blend, the heaviest."""
        return self._animator._mind.clip_of(self._index, self._state.current)

    @property
    def clip_weights(self) -> dict[str, float]:
        """The weight of each clip of the current state, by its name in the controller. They sum to 1."""
        layers, head = self._animator._mind.plan.layers, self._state.current
        if not layers:
            return {clip.label: 1.0} if (clip := self.clip) else {}
        points = points_of(layers[self._index].states[head.state])
        weights = {point.use.text: 0.0 for point in points}
        for term in (head.first, head.second, head.third) if points else ():
            weights[points[term.take].use.text] += term.weight
        return weights

    @property
    def time(self) -> float:
        """Seconds into the current pass."""
        head = self._state.current
        return head.duration if self.finished and not head.backward else min(max(head.time, 0.0), head.duration)

    @property
    def phase(self) -> float:
        """The share of the current pass that has played, 0 to 1."""
        duration = self._state.current.duration
        return self.time / duration if duration > 0 else float(self.finished)

    @property
    def finished(self) -> bool:
        """Whether a clip that does not loop has reached its end."""
        head = self._state.current
        return not head.loop and is_finished(head)

    @property
    def fading(self) -> bool:
        """Whether a fade into the current state is under way."""
        return self._state.fade != SETTLED

    @property
    def weight(self) -> float:
        """The layer's weight on the last tick, 0 to 1."""
        return self._state.weight

    def seek(self, seconds: float) -> None:
        """Move the playhead, firing nothing. The pose follows on the next tick."""
        head, seconds = self._state.current, as_number(seconds, "seconds")
        if head.loop and head.duration > 0 and not 0 <= seconds <= head.duration + TOLERANCE:
            seconds %= head.duration
        head.time, head.fresh, head.placed = min(max(seconds, 0.0), head.duration), False, True
        phase = head.time / head.duration if head.duration > 0 else 0.0
        head.played = (1 - phase) % 1 if head.backward else phase

    def __repr__(self) -> str:
        return f"AnimatorLayer({self.name!r}, state={self.state!r})"
