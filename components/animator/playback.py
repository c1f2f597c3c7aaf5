"""The part of an Animator that chooses what plays."""

from typing import Any

from ...engine.control.playhead import aim_layers
from ...engine.data.clip import Clip
from ...engine.data.controller import BASE_LAYER, EventKey
from ...engine.errors import ArgumentError, UnknownNameError, no_such
from ...engine.math.crossing import TOLERANCE
from ..arguments import as_number
from ..listeners import Connection, Handler, Listeners
from ..loading import load
from .base import AnimatorBase
from .layer import AnimatorLayer

ClipSource = Clip | str | int


class Playback(AnimatorBase, abstract=True):
    __slots__ = ()

    def layer(self, name: str | int) -> AnimatorLayer:
        """A layer by name or number. The file's own states are layer 0, "Base"."""
        names = [layer.name for layer in self.layers]
        if isinstance(name, int) and 0 <= name < len(names):
            name = names[name]
        if not isinstance(name, str) or name not in names:
            raise UnknownNameError(no_such("layer", name, names))
        return AnimatorLayer(self, name)

    @property
    def layers(self) -> tuple[AnimatorLayer, ...]:
        """Every layer, the base first."""
        names = [layer.name for layer in self._mind.plan.layers] or [BASE_LAYER]
        return tuple(AnimatorLayer(self, name) for name in names)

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
        if self._mind.plan.controller:
            raise ArgumentError("the controller chooses this animator's clips: play a state, or set controller to None")
        self.play(clip)

    @property
    def loop(self) -> bool:
        """Whether the clip starts again at its end. Under a controller, setting it lasts until the next state."""
        return self._mind.layers[0].current.loop

    @loop.setter
    def loop(self, loop: bool) -> None:
        self._mind.layers[0].current.loop = bool(loop)

    @property
    def speed(self) -> float:
        """Scales playback and fades. A negative one plays backwards."""
        return self._row.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        before, self._row.speed = self._row.speed, as_number(speed, "speed")
        if before * self._row.speed <= 0:  # which end counts as the end may have changed
            aim_layers(self._row)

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
        self.seek(as_number(phase, "phase") * self._mind.layers[0].current.duration)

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
        mind, row, wanted = self._mind, self._row, clip if state is None else state
        fade, index = as_number(fade, "fade", least=0), self.layer(layer)._index if layer != 0 else 0
        head = mind.layers[index].current
        if mind.plan.controller:
            states = mind.plan.states[index]
            if not isinstance(wanted, str) or wanted not in states:
                raise UnknownNameError(f"{mind.plan.controller.name}: {no_such('state', wanted, states)}")
            if restart or states[wanted] != head.state:
                if fade > 0:
                    mind.prepare_fade(row, index, inertial)
                mind.play_state(row, index, states[wanted], fade, bool(inertial))
                mind.layers[index].resting = True
        else:
            found = None if wanted is None else self._find_clip(wanted)
            if restart or found is not mind.clip_of(0, head):
                if fade > 0:
                    mind.prepare_fade(row, 0, inertial)
                mind.play_clip(row, found, loop=head.loop, fade=fade, inertial=bool(inertial))

    def _find_clip(self, clip: ClipSource) -> Clip:
        if isinstance(clip, Clip):
            return clip
        catalogue = self._mind.plan.catalogue
        if isinstance(clip, str) and "#animation/" in clip.lower() and clip not in catalogue._clips_by_name:
            return load(clip)
        return catalogue.clip(clip)

    def on(self, name: str, handler: Handler) -> Connection:
        """Call `handler(event)` whenever an event of this name fires. The result has `.disconnect()`."""
        if self._listeners is None:
            self._listeners = Listeners()
        return self._listeners.add(name, handler)

    def add_event(self, clip: ClipSource, time: float, name: str, *args: Any) -> None:
        """Fire an event whenever this animator passes `time` seconds in a clip, with or without a controller."""
        named = [each for use, each in self._mind.plan.clips.items() if clip in (use.text, each.name)]
        found = named[0] if named else self._find_clip(clip)
        time = as_number(time, f'the time of an event in "{found.label}"', least=0, most=found.duration + TOLERANCE)
        if not isinstance(name, str) or not name or name.startswith("_"):
            raise ArgumentError(f"an event's name must be text that does not start with an underscore, not {name!r}")
        self._set_added_events((*self._added_events, (found, EventKey(time, name, args))))
