"""Weighted means of one property, for curve players and for a game's own use."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
from pyglm import glm

from ..engine.construction import constructed_once
from ..engine.errors import ArgumentError
from ..engine.native.structs import Span
from ..engine.tracks.batches import KernelBatch
from ..engine.tracks.codecs import ANGLES, INTEGER, NUMBER, STEPPING_INTEGER, ValueCodec, same
from ..engine.tracks.mixing import ORIGINAL, MixTable, mix_all, mixes
from ..engine.tracks.playback import TrackInstance, join_values, split_vec4s
from ..engine.tracks.sampler import ROUNDED, SLERP, STEPPED
from .arguments import as_number
from .binding.accessors import ABSENT, Accessor, copy_value
from .binding.binding import Binding
from .guarded import Guarded

HEAVIEST_WEIGHT = 1e30


class PropertyMix:
    """The weighted mean of some tracks, for one property: a row for every four of its numbers."""

    def __init__(self, accessor: Accessor, codec: ValueCodec) -> None:
        self.accessor = accessor
        self.codec = codec
        self.rows = [mixes.take() for _ in range(0, codec.width, 4)]
        self.states: list[Any] = [row.state for row in self.rows]
        self.tracks: Sequence[TrackInstance] = ()
        self.original: Any = ABSENT  # the property's value before it was driven
        self._number_codec = NUMBER  # for a property that takes any number
        for row in self.rows:
            row.blend = codec.blend

    def save_original(self) -> None:
        self.original = copy_value(self.accessor.get())
        try:
            numbers = [0.0] if self.codec.blend == STEPPED else self.accessor.numbers(self.codec)
        except ArgumentError:  # it is unset, or not finite
            self.original = ABSENT
            numbers = [0.0] * self.codec.width
        for state, original in zip(self.states, split_vec4s(numbers), strict=True):
            state.original = original
            state.has_original = self.original is not ABSENT
            state.written = False

    def set_inputs(self, tracks: Sequence[TrackInstance]) -> None:
        self.tracks = tracks
        steps = all(track.codec is STEPPING_INTEGER for track in tracks)
        rounds = all(track.codec.blend == ROUNDED for track in tracks)
        self._number_codec = INTEGER if rounds else STEPPING_INTEGER if steps else NUMBER
        for lane, row in enumerate(self.rows):
            row.inputs = Span(np.array([track.samplers[lane].address for track in tracks], np.uint64))

    @property
    def value(self) -> Any:
        """The last result, in the property's type."""
        first = self.states[0]
        if self.codec is NUMBER:
            return self._number_codec.decode(first.value)
        if self.codec.blend == STEPPED:
            return self.original if first.heaviest == ORIGINAL else self.tracks[first.heaviest].value
        return self.codec.decode(join_values(self.states, self.codec.width))


class _Member(PropertyMix):
    """One property that a Mixer writes. A rotation mixes the short way, however it is given."""

    def __init__(self, accessor: Accessor) -> None:
        codec = accessor.codec(())
        super().__init__(accessor, accessor.codec([glm.quat()]) if codec.wanted == ANGLES.wanted else codec)
        self.save_original()
        self.last_written = self.original

    def codec_for(self, values: Sequence[Any]) -> ValueCodec:
        return self.codec if self.codec.blend == SLERP else self.accessor.codec(values)

    def mean(self, inputs: Sequence[tuple[Any, float]]) -> Any:
        """Mix some pairs of a value and a weight."""
        codec = self.codec_for([value for value, _ in inputs])
        fits = (codec.width, codec.blend) == (self.codec.width, self.codec.blend)  # unless the property was None
        mix = self if fits else PropertyMix(self.accessor, codec)
        mix.codec = codec
        mix.set_inputs([TrackInstance(codec) for _ in inputs])
        for track, (value, weight) in zip(mix.tracks, inputs, strict=True):
            track.set_value(codec.encode(value, self.accessor.label))
            for sampler in track.samplers:
                sampler.weight = weight
        batch = KernelBatch(MixTable(ranks=1), mix_all)
        for row in mix.rows:
            batch.add(row)
        batch.run()
        return mix.value

    def write(self, value: Any) -> None:
        if value is not ABSENT:
            self.last_written = copy_value(value)
            self.accessor.set(copy_value(value))


@constructed_once("_binding")
class Mixer(Guarded):
    """Blends values into a bound property by weight. The original value fills a total weight under 1."""

    def __init__(self, binding: Binding) -> None:
        if not isinstance(binding, Binding):
            raise ArgumentError(f"a Mixer takes what gambol.bind returns, not {binding!r}")
        self._binding = binding
        self._inputs: list[tuple[Any, float]] = []
        self._by_key: dict[Hashable, _Member] = {}
        self.save()

    @property
    def binding(self) -> Binding:
        """The property that it writes."""
        return self._binding

    def accumulate(self, value: Any, weight: float = 1.0) -> None:
        """Add a value to the next `apply`. A weight of 0 does nothing."""
        weight = as_number(weight, "weight", least=0, most=HEAVIEST_WEIGHT)
        for member in self._members():
            member.codec_for([value]).encode(value, member.accessor.label)
        if weight > 0:
            self._inputs.append((copy_value(value), weight))

    def apply(self) -> None:
        """Write the weighted mean, unless it is what was last written, and clear the sum."""
        # Sorted, so that the order of the calls changes no bit and settles no tie.
        inputs = sorted(self._inputs, key=lambda each: (each[1], repr(each[0])))
        self._inputs = []
        for member in self._members():
            value = member.mean(inputs) if inputs else member.original
            if not same(value, member.last_written):
                member.write(value)

    def save(self) -> None:
        """Take the present value as the original."""
        self._by_key = {}
        self._members()

    def restore(self) -> None:
        """Write the original back."""
        for member in self._members():
            member.last_written = ABSENT
            member.write(member.original)

    def _members(self) -> list[_Member]:
        """Each member of a group has its own original, from when it was first seen."""
        accessors = {(accessor.key, accessor.elements): accessor for accessor in self._binding._accessor.leaves}
        self._by_key = {key: self._by_key.get(key) or _Member(accessor) for key, accessor in accessors.items()}
        return [*self._by_key.values()]
