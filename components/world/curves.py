"""A world's curve players, the properties that they land on, and the tick that mixes them there."""

import hashlib
from collections.abc import Hashable, Iterable, Set
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from ...engine.math.geometry import Quat, Vec3, from_euler, to_euler
from ...engine.tracks.codecs import ANGLES, ValueCodec
from ...engine.tracks.mixing import MIX_STATE_BYTES
from ...engine.tracks.playback import TrackInstance, read_state, write_state
from ...engine.tracks.sampler import PLAIN, TURNING
from ..binding.accessors import Accessor
from ..mixer import Blend, Blends
from ..world.directory import Directory
from .entities import Census
from .history import History
from .playbacks import Moving, in_order
from .state import Service, WorldState

if TYPE_CHECKING:
    from ..curve_player import CurvePlayer
    from ..curve_targets import Projection


class MixTarget(Blend):
    """A property with the players that land on it."""

    def __init__(self, slot: Accessor, form: ValueCodec) -> None:
        super().__init__(slot, form)
        self.is_rotation = form.blend == TURNING or form.wanted == ANGLES.wanted
        wanted = "a rotation" if self.is_rotation else form.wanted
        self.aspect = (slot.elements or (), str(slot.name) if slot.elements else "", wanted)
        self.forms: dict[int, ValueCodec] = {}  # those that its players have asked for, by how they blend
        self.feeds: list[tuple[CurvePlayer, str, TrackInstance]] = []
        self.alone = True  # no other landing overlaps it
        self.native = slot.connect_sinks(self.rows, form)

    def rewire(self) -> None:
        self.feeds.sort(key=lambda feed: (feed[0]._serial, feed[1]))
        self.listen_to([*dict.fromkeys(strand for _, _, strand in self.feeds)])
        if self.is_rotation:  # by angle, unless some player gives quaternions
            self.mix_in(self.forms[TURNING if any(each.form.blend == TURNING for each in self.strands) else PLAIN])
        self.unsettle()

    def mix_in(self, form: ValueCodec) -> None:
        """Change a rotation between Euler angles and quaternions, keeping its original."""
        if form.blend != self.form.blend:
            (row,) = self.rows
            x, y, z, w = row.original
            row.original = tuple(from_euler(Vec3(x, y, z))) if form.width == 4 else (*to_euler(Quat(x, y, z, w)), 0.0)
            self.form, row.blend, row.written = form, form.blend, False
            self.slot.connect_sinks(self.rows, form)

    def restore(self, form: ValueCodec, original: Any, states: list[bytes]) -> None:
        present, self.original = self.form, original
        if self.is_rotation:  # a player that chose the form of then may have been deleted
            self.mix_in(form)
        for row, state in zip(self.rows, states, strict=True):
            write_state(row, state)
        self.mix_in(present)

    def unsettle(self) -> None:
        """Write the next result even if it has not changed."""
        self.slot.prepare()
        for row in self.rows:
            row.written = False


class CurveMixer(Service):
    def __init__(self, world: WorldState) -> None:
        super().__init__(world)
        self.players: dict[CurvePlayer, None] = {}  # those on entities
        self.moving: Moving[CurvePlayer] = Moving()
        self.selecting: dict[Projection, None] = {}
        self.polling: dict[Projection, None] = {}
        self.directory = world.service(Directory)
        self.serial = 0
        self._history = world.service(History)
        self._blends = Blends()
        self._landings: dict[Hashable, dict[Any, MixTarget]] = {}  # by slot key, then aspect
        self._census = Census()
        self._watchers: dict[int, dict[tuple[Projection, Hashable], None]] = {}
        self._suspects: set[int] = set()  # the entities that may have changed since the last tick
        self.stale = False

    def land(self, slot: Accessor, form: ValueCodec, feed: tuple["CurvePlayer", str, TrackInstance]) -> MixTarget:
        siblings = self._landings.setdefault(slot.key, {})
        landing = MixTarget(slot, form)
        if landing.aspect in siblings:
            landing = siblings[landing.aspect]
            slot.connect_sinks(
                landing.rows, landing.form
            )  # a joint's cells move when its model is swapped and swapped back
        else:
            siblings[landing.aspect] = landing
            self._rank(siblings)
            self._blends.add(landing)
            self._history.begin(slot)
        if not any(player._running or player is feed[0] for player, _, _ in landing.feeds):
            landing.save_original()
        landing.feeds.append(feed)
        landing.forms[form.blend] = form
        landing.rewire()
        return landing

    def lift(self, landing: MixTarget, feed: tuple["CurvePlayer", str, TrackInstance]) -> None:
        landing.feeds.remove(feed)
        if landing.feeds:
            return landing.rewire()
        self._blends.discard(landing)
        self._history.end(landing.slot)
        siblings = self._landings[landing.slot.key]
        del siblings[landing.aspect]
        if siblings:
            self._rank(siblings)
        else:
            del self._landings[landing.slot.key]

    def _rank(self, siblings: dict[Any, MixTarget]) -> None:
        """A whole property is written before its elements."""
        self._blends.table.ranks = max(self._blends.table.ranks, len(siblings))
        for rank, aspect in enumerate(sorted(siblings)):
            siblings[aspect].alone = len(siblings) == 1
            for row in siblings[aspect].rows:
                row.rank = rank

    def watch(self, entities: Iterable[int], watcher: tuple["Projection", Hashable]) -> None:
        for entity in entities:
            if entity not in self._watchers:
                self._census.note(entity)
            self._watchers.setdefault(entity, {})[watcher] = None

    def unwatch(self, entities: Iterable[int], watcher: tuple["Projection", Hashable]) -> None:
        for entity in entities:
            watchers = self._watchers.get(entity, {})
            if watchers.pop(watcher, True) is None and not watchers:
                del self._watchers[entity]
                self._census.forget(entity)

    def world_changed(self) -> None:
        self.stale = bool(self.selecting or self._watchers)

    def entities_changed(self, entities: Set[int]) -> None:
        self.world_changed()
        if self.stale:
            self._suspects.update(entities)

    def tick(self) -> None:
        world = self.world
        self._follow_world()
        halted = self.moving.advance(world.dt, world.unscaled_dt)
        for player in sorted(self.moving.consulting, key=in_order) if self.moving.consulting else ():
            try:
                player._reel.playback.consult()
            except Exception as error:
                player.stop()
                world.errors.append(error)
        for player in halted:
            head = player._reel.head
            player._reel.weigh(player._weight, max(head.spare, 0.0) / (head.speed or 1.0))
        if changed := self._blends.resolve():
            self._write(changed)
        for player in halted:
            if player._reel.head.rang:  # unless a setter has set it going again
                player._halt()

    def _follow_world(self) -> None:
        self.world.sync()
        if self.stale:
            suspects, self._suspects, self.stale = self._suspects, set(), False
            changed = self._census.changed(suspects)
            for projection in [*self.selecting]:
                projection.follow(suspects)
            self._rebind(changed)
        for projection in [*self.polling] if self.polling else ():
            projection.follow(())

    def _rebind(self, changed: list[int]) -> None:
        for entity in changed:
            if entity in self._watchers:
                self._census.note(entity)
                for projection, key in [*self._watchers[entity]]:
                    projection.rebind(key)

    def _write(self, changed: list[MixTarget]) -> None:
        overlapping: dict[Hashable, None] = {}
        for landing in changed:
            if not landing.alone:
                overlapping[landing.slot.key] = None
            elif landing.feeds:  # an earlier setter may have stopped its players
                self._write_one(landing)
        # A whole value would wipe out an element that has not changed, so that is written again.
        due = {*changed} if overlapping else ()
        for key in overlapping:
            for _, landing in sorted(self._landings.get(key, {}).items()):
                if landing.feeds and not landing.native and (landing.rows[0].written or landing in due):
                    self._write_one(landing)

    def _write_one(self, landing: MixTarget) -> None:
        try:
            landing.slot.set(landing.value)
        except Exception as error:
            self.world.errors.append(error)
            for player, _, _ in [*landing.feeds]:
                player.stop()

    def _all_landings(self) -> dict[Hashable, MixTarget]:
        return {(key, each.aspect): each for key, siblings in self._landings.items() for each in siblings.values()}

    def capture(self) -> Any:
        landings = {
            key: (each, each.form, each.original, [read_state(row, MIX_STATE_BYTES) for row in each.rows])
            for key, each in self._all_landings().items()
        }
        return self.serial, {player: player._capture() for player in self.players}, landings

    def restore(self, captured: Any) -> None:
        serial, players, landings = captured or (0, {}, {})
        for player in [*self.players]:
            player._restore(players.get(player))
        self._rebind(self._census.changed(self._suspects))
        # Who lands first decides a property's original, so those reopened go back to their places.
        by_player = attrgetter("_player._serial")
        self.selecting, self.polling = (
            dict.fromkeys(sorted(each, key=by_player)) for each in (self.selecting, self.polling)
        )
        self.stale, self.serial = True, serial
        for key, landing in self._all_landings().items():
            if key in landings:
                landing.restore(*landings[key][1:])

    def digest(self) -> bytes:
        players = sorted((each for each in self.players if each._projection), key=in_order)
        if not players:
            return b""
        originals = sorted(bytes(row.original) for each in self._all_landings().values() for row in each.rows)
        return hashlib.sha256(b"".join([*(each._digest() for each in players), *originals])).digest()
