"""An animator's calls that choose, steer and report what plays."""

from typing import Any

import numpy as np

from ..engine.data.clip import Clip
from ..engine.data.controller import BASE_LAYER
from ..engine.errors import ArgumentError, UnknownNameError, no_such
from ..engine.flipbooks import shown_frame
from ..engine.graph.building import SLOT
from ..engine.graph.clip_table import SlotClip
from ..engine.graph.explain import explain
from ..engine.graph.playback import update_directions
from .animator_base import AnimatorBase, ClipSource
from .animator_layer import AnimatorLayer
from .arguments import as_number
from .clip_lookup import find_clip
from .guarded import world_lock


class AnimatorPlayback(AnimatorBase, abstract=True):
    __slots__ = ()

    def layer(self, name: str | int) -> AnimatorLayer:
        """A layer by name or number. The file's own states are layer 0, "Base"."""
        names = [layer.name for layer in self.layers]
        if isinstance(name, int | np.integer) and 0 <= name < len(names):
            name = names[name]
        if not isinstance(name, str) or name not in names:
            raise UnknownNameError(no_such("layer", name, names))
        return AnimatorLayer(self, name)

    @property
    def layers(self) -> tuple[AnimatorLayer, ...]:
        """Every layer, the base first."""
        return tuple(AnimatorLayer(self, layer.name) for layer in self._instance.graph.definition.layers)

    @property
    def _base(self) -> AnimatorLayer:
        return AnimatorLayer(self, BASE_LAYER)

    @property
    def state(self) -> str | None:
        """The base layer's state. Without a controller it is the clip's name, or None at rest."""
        return self._base.state

    @property
    def clip(self) -> Clip | None:
        """The clip that plays; of a blend, the heaviest. Setting it cuts to another, and None stands at rest."""
        return self._base.clip

    @clip.setter
    def clip(self, clip: ClipSource | None) -> None:
        if self._instance.graph.controller:
            raise ArgumentError("the controller chooses this animator's clips: play a state, or set controller to None")
        self.play(clip)

    @property
    def frame(self) -> Any:
        """The frame that a sprite shows: of a blend the heaviest flipbook's, in a fade the new state's. Else None."""
        return shown_frame(self._instance)

    @property
    def loop(self) -> bool:
        """Whether the clip starts again at its end. Under a controller, setting it lasts until the next state."""
        return self._instance.layer(0).current.loop

    @loop.setter
    def loop(self, loop: bool) -> None:
        self._instance.layer(0).current.loop = bool(loop)

    @property
    def speed(self) -> float:
        """Scales playback and fades. A negative one plays backwards."""
        return self._row.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        before = self._row.speed
        self._row.speed = as_number(speed, "speed")
        if before * self._row.speed <= 0:  # which end counts as the end may have changed
            update_directions(self._row)

    @property
    def unscaled(self) -> bool:
        """Whether it ignores `runtime.time_scale`."""
        return self._row.unscaled

    @unscaled.setter
    def unscaled(self, unscaled: bool) -> None:
        self._row.unscaled = bool(unscaled)

    @property
    def time(self) -> float:
        """Seconds into the clip. Setting it is a `seek`."""
        return self._base.time

    @time.setter
    def time(self, seconds: float) -> None:
        self.seek(seconds)

    @property
    def phase(self) -> float:
        """The share of the clip that has played, 0 to 1. Setting it is a `seek`."""
        return self._base.phase

    @phase.setter
    def phase(self, phase: float) -> None:
        self.seek(as_number(phase, "phase") * self._instance.layer(0).current.duration)

    @property
    def finished(self) -> bool:
        """Whether a clip that does not loop has reached its end."""
        return self._base.finished

    @property
    def fading(self) -> bool:
        """Whether the base layer is in a fade."""
        return self._base.fading

    def seek(self, seconds: float) -> None:
        """Move the playhead, firing nothing. The pose follows on the next tick, even one of 0 s."""
        self._base.seek(seconds)

    def play(
        self,
        clip: ClipSource | None = None,
        fade: float = 0.0,
        restart: bool = False,
        *,
        state: str | None = None,
        layer: str | int = 0,
        inertial: bool = False,
    ) -> None:
        """Go to a clip, or under a controller to a state, fading over `fade` seconds from the present pose.

        Asking for what already plays changes nothing without `restart`, so this may be called on every frame.
        """
        wanted = clip if state is None else state
        fade = as_number(fade, "fade", least=0)
        with world_lock:
            instance = self._instance
            graph = instance.graph
            index = self.layer(layer)._index if layer != 0 else 0
            playback = instance.playback(index)
            if graph.states[playback.state] is SLOT:
                found = None if wanted is None else find_clip(graph.clip_source, wanted)
                clip_index = instance.clip_index(SlotClip(found))
                if restart or clip_index != playback.clip:
                    instance.play(index, playback.state, fade, bool(inertial), clip_index, playback.loop)
                return
            destination, is_there = self._find_state(index, wanted, playback.state)
            if restart or not is_there:
                instance.play(index, destination, fade, bool(inertial))
                instance.layer(index).skips_transitions = True

    def _find_state(self, layer: int, name: object, current: int) -> tuple[int, bool]:
        """The state that a name, or a group's, leads to, and whether the current one already counts as that."""
        states = self._instance.graph.state_indices[layer]
        groups = self._instance.graph.layers[layer].groups
        if isinstance(name, str) and name in groups:
            first = min(states.values())
            return first + groups[name].start, current - first in groups[name].members
        if isinstance(name, str) and name in states:
            return states[name], current == states[name]
        raise self._unknown("state", name, [*states, *groups])

    def explain(self) -> str:
        """Say which transitions the last tick tried, and why each did or did not hold."""
        return explain(self._instance)
