"""A shake, added to whatever else drives a property."""

import math
from random import Random
from typing import Any

from ..engine.errors import ArgumentError
from ..engine.tracks.codecs import LARGEST, Numbers, ValueCodec, is_number
from ..engine.tracks.playback import TrackInstance
from ..engine.tracks.playhead import WRAP
from ..engine.tracks.sampler import LERP, SLERP, STEPPED
from ..engine.tracks.track import LATEST
from .animation import Animation
from .arguments import as_count, as_number
from .binding.accessors import Accessor, copy_value
from .binding.binding import Group, accessor_on
from .clock import Clock
from .guarded import locked
from .offsets import Offset, additive_codec
from .tween_link import encode_offset
from .world.tweens import scheduler_for

_KEYS_A_SECOND = 25
_MOST_KEYS = 50  # after which the noise repeats


class Shake(Animation):
    """A shake that is dying down, made by `shake`.

    Its track is the noise. Each tick takes the last offset off before the scripts run, and adds the next one when all
    else has written.
    """

    _claims_properties = False

    def __init__(
        self,
        name: str,
        strength: Any,
        duration: float,
        seed: int,
        *,
        unscaled: bool,
        owner: int | None,
        clock: Clock | None,
    ) -> None:
        super().__init__(unscaled=unscaled, owner=owner, clock=clock)
        self._name = name
        self._strength = copy_value(strength)
        self._duration = as_number(duration, "duration", least=0, most=LATEST)
        self._seed = as_count(seed, "seed", least=-(2**62))
        self._offsets: tuple[Offset, ...] = ()  # that are on its properties now

    def _run(self) -> None:
        strengths = _encode_strength(self._accessors[0], self._strength)
        count = min(math.ceil(self._duration * _KEYS_A_SECOND) + 1, _MOST_KEYS)
        random = Random(self._seed % 2**63).random
        rest = [0.0] * len(strengths)
        noise = [[strength * (2 * random() - 1) for strength in strengths] for _ in range(count - 1)]
        track = TrackInstance(ValueCodec("finite numbers", len(strengths), LERP, tuple, tuple))
        times = [key / _KEYS_A_SECOND for key in range(count + 1)]
        track.set_keys(times, [rest, *noise, rest], ["Smooth" for _ in times], "a shake")
        self._tracks = (track,)
        self._link_rows()
        self._playback.set_range(0.0, times[-1], WRAP)
        self._clock.stop_cycle, self._clock.stop_time = divmod(self._duration, times[-1])
        self._scheduler.add(self)

    def _add_offsets(self) -> None:
        clock = self._clock
        played = clock.cycle * clock.end + clock.time
        size = 1 - played / self._duration if played < self._duration else 0.0
        amounts = [size * number for number in self._tracks[0].numbers]
        if any(amounts) and not self._offsets:
            for leaf in self._accessors[0].leaves:
                self._offsets += (Offset.add(leaf, amounts),)
        if self not in self._scheduler.live:  # a setter has cancelled it
            self._remove_offsets()

    def _remove_offsets(self) -> None:
        offsets, self._offsets = self._offsets, ()
        try:
            for offset in reversed(offsets):
                offset.remove()
        except KeyboardInterrupt:  # the next tick removes the rest, and removing one twice does nothing
            self._offsets = offsets
            raise

    def _on_stop(self) -> bool:
        self._finish()
        self._remove_offsets()
        return False

    def _cancel(self) -> None:
        """The offsets of later shakes lie on top of its own, so they come off first, and go back on."""
        scheduler = self._scheduler
        shakes = [each for each in scheduler.shakes_on(self._accessors[0]) if each._offsets] if self._offsets else []
        super()._cancel()
        for each in reversed(shakes or [self]):
            scheduler.world.call(each._remove_offsets)
        for each in shakes:
            if each is not self:
                scheduler.world.call(each._add_offsets)

    def _on_undone(self) -> None:
        self._offsets = ()  # the restore has put the values back already
        self._cancel()

    def __repr__(self) -> str:
        return f"Shake({self._name!r}, {self._strength!r}, {self._duration:g}, done={self.done})"


def _encode_strength(accessor: Accessor, strength: Any) -> Numbers:
    """A number for each of the property's."""
    label = accessor.label
    codecs = [*map(additive_codec, accessor.leaves)]
    if any(codec.blend == STEPPED for codec in codecs):
        raise ArgumentError(f"{label} holds values that step, which cannot shake")
    if any(codec.blend == SLERP for codec in codecs):
        raise ArgumentError(f"{label} holds a quaternion that has no Euler angles to shake; shake the angles instead")
    if len({codec.width for codec in codecs}) > 1:
        raise ArgumentError(f"{label} must have as many numbers on each member of the group")
    for leaf, codec in zip(accessor.leaves, codecs, strict=True):
        leaf.numbers(codec)  # refuses a value that is not finite
    if is_number(strength):
        width = codecs[0].width if codecs else 1
        return [as_number(strength, "strength", least=0, most=LARGEST / 1e10)] * width
    return encode_offset(codecs[0], strength, label) if codecs else [0.0]  # an empty group has no codec


@locked
def shake(
    target: Any,
    name: str,
    strength: Any,
    duration: float,
    seed: int = 0,
    *,
    unscaled: bool = False,
    owner: int | None = None,
    clock: Clock | None = None,
) -> Shake:
    """Add noise that dies down to whatever else drives a property, and leave no offset. A seed gives the same noise.

    `strength` is the largest offset: one number, or one for each of the property's. A rotation's is in degrees.
    """
    target = [*target] if isinstance(target, Group) else target  # it stays with the members of now
    made = Shake(name, strength, duration, seed, unscaled=unscaled, owner=owner, clock=clock)
    made._bind(scheduler_for(target), target, (accessor_on(target, name),))
    made._run()
    return made
