"""The registry of a world's curve players, and of the properties that they drive."""

from collections.abc import Hashable, Set
from operator import attrgetter
from typing import Any, NamedTuple

from ...engine.math.geometry import Quat, to_euler
from ...engine.native.state import restore_row
from ...engine.tracks.batches import KernelBatch, PlaybackBatch
from ...engine.tracks.codecs import ANGLES, ValueCodec
from ...engine.tracks.mixing import MixTable, mix_all
from ...engine.tracks.playback import TrackInstance
from ...engine.tracks.sampler import LERP, SLERP
from ...engine.tracks.sink import euler_rotation
from ..binding.accessors import Accessor
from ..mixer import PropertyMix
from ..rewindable import by_start_order, digest_of
from .change_tracker import discard_nested
from .history import History
from .state import Service, WorldState


class MixInput(NamedTuple):
    """One of a CurvePlayer's values, as an input to a property's mix."""

    order: int  # the player's, by when it started
    name: str  # of the value in its curve
    player: Any
    track: TrackInstance


class MixTarget(PropertyMix):
    """A property that curve players drive. Its siblings drive other parts of the same value, or all of it."""

    def __init__(self, accessor: Accessor, codec: ValueCodec) -> None:
        super().__init__(accessor, codec)
        self.is_rotation = codec.blend == SLERP or codec.wanted == ANGLES.wanted
        kind = "a rotation" if self.is_rotation else codec.wanted
        # What tells it from its siblings. A whole value sorts before its elements.
        self.part = (accessor.elements or (), str(accessor.name) if accessor.elements else "", kind)
        self.codecs: dict[int, ValueCodec] = {}  # those that its players have asked for, by how they blend
        self.inputs: list[MixInput] = []
        self.has_siblings = False
        self.has_sink = accessor.connect_sinks(self.rows, codec)

    def inputs_changed(self) -> None:
        self.inputs.sort(key=lambda source: source[:2])
        before = [*self.tracks]
        self.set_inputs([*dict.fromkeys(source.track for source in self.inputs)])
        if self.is_rotation:  # by Euler angles, unless some player gives quaternions
            self._use_codec(self.codecs[SLERP if any(each.codec.blend == SLERP for each in self.tracks) else LERP])
        if before == [*self.tracks]:  # only bound anew, which must not show: a loaded game does not repeat that
            self.accessor.prepare()
        else:
            self.invalidate()

    def _use_codec(self, codec: ValueCodec) -> None:
        """Change a rotation between Euler angles and quaternions, keeping its original."""
        if codec.blend != self.codec.blend:
            (state,) = self.states
            original = Quat(*state.original)
            state.original = euler_rotation(original) if codec.width == 4 else (*to_euler(original), 0.0)
            state.written = False
            self.rows[0].blend = codec.blend
            self.codec = codec
            self.accessor.connect_sinks(self.rows, codec)

    def invalidate(self) -> None:
        """Have the next result written even if it has not changed."""
        self.accessor.prepare()
        for state in self.states:
            state.written = False

    def restore(self, codec: ValueCodec, original: Any, copies: list[bytes]) -> None:
        present = self.codec
        self.original = original
        if self.is_rotation:  # the player that chose the snapshot's codec may have been deleted
            self._use_codec(codec)
        for state, copy in zip(self.states, copies, strict=True):
            restore_row(state, copy)
        self._use_codec(present)


class CurveMixer(Service):
    """Lists a world's CurvePlayers, their CurveBindings and matches, and a MixTarget for each driven property."""

    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.players: dict[Any, None] = {}  # those on entities
        self.moving = PlaybackBatch()  # of the running players
        # The bindings that have a selector: by its label, and by each entity that fits it now.
        self.selecting: dict[str | int, dict[Any, None]] = {}
        self.unsettled: dict[Any, None] = {}  # the bindings that the next change updates, whichever entities it is of
        self.polling: dict[Any, None] = {}  # the bindings that are updated on every tick
        self.matches: dict[Any, None] = {}  # of all bindings
        self.targets: dict[Hashable, dict[Any, MixTarget]] = {}  # by accessor key, then part
        self.mixes = KernelBatch(MixTable(), mix_all)
        self.world_changed = False  # since the last tick, so the bindings need an update
        self.changed_entities: set[int] = set()
        self._history = world.service(History)

    def connect(self, accessor: Accessor, codec: ValueCodec, source: MixInput) -> MixTarget:
        """Add an input to a property's mix."""
        siblings = self.targets.setdefault(accessor.key, {})
        new = MixTarget(accessor, codec)
        target = siblings.setdefault(new.part, new)
        if target is new:
            self._rank_siblings(accessor.key)
            self._history.begin(accessor)
            for row in target.rows:
                self.mixes.add(row, target)
        else:  # a joint's overrides move in memory when its model is swapped and swapped back
            accessor.connect_sinks(target.rows, target.codec)
        if not any(each.player.running or each.player is source.player for each in target.inputs):
            target.save_original()
        target.inputs.append(source)
        target.codecs[codec.blend] = codec
        target.inputs_changed()
        return target

    def disconnect(self, target: MixTarget, source: MixInput) -> None:
        target.inputs.remove(source)
        if target.inputs:
            return target.inputs_changed()
        for row in target.rows:
            self.mixes.discard(row)
        self._history.end(target.accessor)
        discard_nested(self.targets, target.accessor.key, target.part)
        self._rank_siblings(target.accessor.key)

    def _rank_siblings(self, key: Hashable) -> None:
        """Have a whole value written before its elements."""
        siblings = self.targets.get(key, {})
        self.mixes.table.ranks = max(self.mixes.table.ranks, len(siblings))
        for rank, (_, target) in enumerate(sorted(siblings.items())):
            target.has_siblings = len(siblings) > 1
            for row in target.rows:
                row.rank = rank

    def entities_changed(self, entities: Set[int]) -> None:
        if self.selecting or self.matches:
            self.world_changed = True
            self.changed_entities.update(entities)

    def outdated_matches(self) -> list[Any]:
        """The matches whose entities no longer have the components that they were bound to."""
        watchers = self.world.changes.watchers_of(self.changed_entities, self.matches)
        return [match for match in watchers if match.is_outdated]

    def rebind(self, matches: list[Any]) -> None:
        for match in matches:
            if match in self.matches:
                match.bindings.rebind(match.key)

    def capture(self) -> Any:
        waiting = [(match.bindings._player, match.key) for match in self.outdated_matches()]
        return {player: player._capture() for player in self.players}, self._capture_targets(), waiting

    def _capture_targets(self) -> dict[Any, Any]:
        # Each target is kept too, since its key holds the id of an object that must stay alive.
        return {
            (each.accessor.key, each.part): (each, each.codec, each.original, [*map(bytes, each.states)])
            for each in set(self.mixes.owners)
            if each.inputs  # Ctrl-C can leave one half made
        }

    def restore(self, captured: Any) -> None:
        players, targets, waiting = captured or ({}, {}, ())
        for player in [*self.players]:
            if player in players:
                player._restore(players[player])
            else:
                player.stop()
        self.rebind(self.outdated_matches())
        for player, key in waiting:
            if player._bindings:
                player._bindings.postpone(key, targets)
        self.unsettled |= {player._bindings: None for player in self.players if player._bindings}
        self._restore_targets(targets)

    def _restore_targets(self, targets: dict[Any, Any]) -> None:
        self.world_changed = True
        for target in set(self.mixes.owners):
            if saved := targets.get((target.accessor.key, target.part)):
                target.restore(*saved[1:])

    def recover(self) -> None:
        """Bind every player afresh. Properties keep their originals."""
        targets = self._capture_targets()
        for match in self.matches:
            for entity in match.entities:
                self.world.changes.unwatch(entity, match)
        for target in self.mixes.owners:
            self._history.end(target.accessor)
        for table in self.moving, self.mixes, self.selecting, self.unsettled, self.polling, self.matches, self.targets:
            table.clear()
        for player in sorted(self.players, key=by_start_order):
            player._on_recovered()
        self._restore_targets(targets)
        for target in self.mixes.owners:
            target.invalidate()

    def digest(self) -> bytes:
        players = sorted(self.players, key=attrgetter("_entity"))
        bound = sorted((each for each in players if each._bindings), key=by_start_order)
        entities = [[each._entity for each in players], [each._entity for each in bound]] if players else []
        originals = sorted(bytes(row.state.original) for row in self.mixes.rows)
        states = digest_of([*players, *(each._playback for each in players)])
        return b"".join([states, *originals, *(repr(each).encode() for each in entities)])
