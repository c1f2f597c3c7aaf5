"""The CurvePlayer component."""

import math
from functools import partial
from itertools import count
from typing import Any

from ..assets.curve import Curve
from ..engine.errors import ArgumentError
from ..engine.tracks.mixing import RUNNING
from ..engine.tracks.paths import Selector, parse_selector
from ..engine.tracks.track import LATEST
from .animation import setting
from .arguments import as_count, as_number
from .binding.accessors import AnimationHandle
from .binding.binding import Group
from .clock import FASTEST
from .curve_playback import CurvePlayback
from .curve_targets import CurveBindings
from .mixer import HEAVIEST_WEIGHT
from .rewindable import Rewindable
from .world.curves import CurveMixer
from .world.entities import entity_refs_of
from .world.journal import Journal
from .world.state import Component, WorldState, current_world

_start_orders = count(1)


class CurvePlayer(Component, Rewindable, AnimationHandle):
    """Plays a curve while it is on an entity, and writes the values to a selector's matches or a target.

    `loop` returns to the first keyframe, or in `reverse` to the last. Players on one property mix by `weight`.
    """

    _speed: float

    def __init__(
        self,
        curve: Curve,
        *,
        selector: str | None = None,
        target: Any = None,
        loop: bool = False,
        reverse: bool = False,
        weight: float = 1.0,
        speed: float = 1.0,
        unscaled: bool = False,
    ) -> None:
        super().__init__()
        self._first_snapshot = Journal.next_snapshot
        self._curve = _checked(curve)
        self._playback = CurvePlayback(curve)
        self._selector: str | None = None
        self._parsed_selector: Selector | None = None
        self._target: Any = None
        self._group = Group()  # the target's members
        self._loop = bool(loop)
        self._reverse = bool(reverse)
        self._unscaled = bool(unscaled)
        self._running = False
        self._has_time = False  # it has been run, or its time has been set
        self._bindings: CurveBindings | None = None  # kept while it is halted, until `stop`
        self._order = 0  # among its world's players, by when they started
        self.weight = weight
        self.speed = speed
        self.selector = selector
        self.target = target

    def run(self) -> None:
        """Play on from the present time."""
        self._play(None)

    def step(self, n: int = 1) -> None:
        """Play on, and halt exactly on the nth keyframe ahead."""
        self._play(as_count(n, "the number of keyframes to step", least=1))

    def stop(self) -> None:
        """Stop playing and writing. The targets keep their values."""
        self._before_change()
        self._halt()
        self._close()

    @property
    def running(self) -> bool:
        """Whether its time is moving."""
        return self._running

    @property
    def values(self) -> dict[str, Any]:
        """The present value of each property that playback has reached."""
        if not self._has_time:
            return {}
        self._playback.evaluate()
        return {name: track.value for name, track in self._playback.by_name.items() if track.states[0].active}

    @property
    def time(self) -> float:
        """Seconds along the curve. A player in reverse starts at the end."""
        return self._playback.time

    @time.setter
    def time(self, time: float) -> None:
        self._before_change()
        self._playback.seek(as_number(time, "time", least=-LATEST, most=LATEST))
        self._has_time = True
        self._playback.advance()

    @property
    def curve(self) -> Curve:
        """What it plays. Another curve starts from its beginning."""
        return self._curve

    @curve.setter
    def curve(self, curve: Curve) -> None:
        if curve is not self._curve:
            self._change(_curve=_checked(curve), _playback=CurvePlayback(curve))

    @property
    def selector(self) -> str | None:
        """Which entities it drives."""
        return self._selector

    @selector.setter
    def selector(self, selector: str | None) -> None:
        if selector != self._selector:
            self._change(_selector=selector, _parsed_selector=None if selector is None else parse_selector(selector))

    @property
    def target(self) -> Any:
        """An entity, an object, a list or a Group that it drives, which must have every property."""
        return self._target

    @target.setter
    def target(self, target: Any) -> None:
        if target is not self._target:
            group = target if isinstance(target, Group) else Group() if target is None else Group(target)
            self._change(_target=target, _group=group)

    loop = setting("_loop", bool, "Whether it returns to the first keyframe after the last.")
    reverse = setting("_reverse", bool, "Whether it runs backwards, over the same shape.")
    speed = setting(
        "_speed",
        partial(as_number, what="speed", least=-FASTEST, most=FASTEST),
        "How fast its time runs. A negative speed turns it round.",
    )

    @property
    def unscaled(self) -> bool:
        """Whether it ignores `runtime.time_scale`."""
        return self._unscaled

    @unscaled.setter
    def unscaled(self, unscaled: bool) -> None:
        self._before_change()
        self._unscaled = self._playback.clock.unscaled = bool(unscaled)

    @property
    def weight(self) -> float:
        """Its weight among the players on a property. The original value fills a total under 1."""
        return self._weight

    @weight.setter
    def weight(self, weight: float) -> None:
        self._before_change()
        self._weight = as_number(weight, "weight", least=0, most=HEAVIEST_WEIGHT)
        self._playback.set_weight(self._weight, RUNNING if self._running else math.inf)

    def _update_clock(self) -> None:
        playback = self._playback
        clock = playback.clock
        clock.speed = abs(self._speed)
        clock.unscaled = self._unscaled
        backwards = self._reverse != (self._speed < 0)
        turns = backwards != (clock.direction < 0)
        playback.set_mode(loop=self._loop, backwards=backwards)
        if self._has_time:
            playback.advance()  # activates the tracks that it has reached, so that reading them later changes nothing
        elif turns:
            playback.seek(clock.end if backwards else 0.0)

    def _change(self, **attributes: Any) -> None:
        """Replace what it plays or where, or else raise and stay as it was."""
        self._before_change()
        before = vars(self).copy()
        running = self._running
        playback = self._playback
        vars(self).update(attributes)
        try:
            if self._playback is not playback:
                self._has_time = False
                self._update_clock()
            if running or self._group._members:
                CurveBindings(self, self._mixer).check()
        except Exception:
            vars(self).update(before)
            raise
        if self._world is not None:
            self._mixer.moving.stop(playback, self)
        self._running = False
        self._close()
        if running:
            self._start_moving()

    @property
    def _mixer(self) -> CurveMixer:
        return (self._world or current_world()).service(CurveMixer)

    def _play(self, steps: int | None) -> None:
        """Run for some keyframes, or for None to the end."""
        if self._world:  # an unseen move to another entity would stop it afterwards
            self._world.sync()
        self._before_change()
        if self._playback.curve_tracks is not self._curve._by_name():  # the curve has been edited
            time = self.time
            had_time = self._has_time
            self._change(_playback=CurvePlayback(self._curve))
            if had_time:
                self.time = time
        if self._world is None:
            for ref in entity_refs_of(self):
                current_world().sync_entity(ref.entity)
        if self._bindings is None:
            CurveBindings(self, self._mixer).check()
        self._playback.stop_after(steps)
        self._playback.clock.at_stop = False
        if not self._running:
            self._start_moving()

    def _start_moving(self) -> None:
        if self._bindings is None and not self._running:  # not when it is adopted, which depends on reads
            self._order = next(_start_orders)
        self._running = self._has_time = True
        self._playback.set_weight(self._weight, RUNNING)
        self._playback.advance()
        if self._world is not None:
            mixer = self._mixer
            mixer.moving.start(self._playback, self)
            if self._bindings is None:
                self._open()
            else:
                self._bindings.invalidate()

    def _resume(self, selected: frozenset[int], running: bool) -> None:
        """Bind it as a save had it, leaving its clock and tracks as they are."""
        self._order = next(_start_orders)
        self._running = running
        self._playback.set_weight(self._weight, RUNNING if running else math.inf)
        if running:
            self._mixer.moving.start(self._playback, self)
        self._open().restore(selected)

    def _open(self) -> CurveBindings:
        bindings = self._bindings = CurveBindings(self, self._mixer)
        bindings.open()
        return bindings

    def _halt(self) -> None:
        """Stop the clock, but stay bound to the properties."""
        self._running = False
        self._playback.set_weight(self._weight, math.inf)
        if self._world is not None:
            self._mixer.moving.stop(self._playback, self)

    def _close(self) -> None:
        bindings, self._bindings = self._bindings, None
        if bindings is not None:
            bindings.close()

    def _on_added(self, world: WorldState) -> None:
        super()._before_change(world)
        world.service(CurveMixer).players[self] = None
        if self._running:
            self._start_moving()

    def _on_removed(self, world: WorldState) -> None:
        mixer = world.service(CurveMixer)
        mixer.players.pop(self, None)
        mixer.moving.stop(self._playback, self)
        self._halt()
        self._close()

    def _before_change(self, world: WorldState | None = None) -> None:
        if self._world is None:
            super()._before_change(world)

    def _revert(self, captured: Any) -> None:
        own, playback, _ = captured
        self._halt()
        self._close()
        super()._restore(own)
        self._playback._restore(playback)
        self._bindings = None

    def _on_recovered(self) -> None:
        """The mixer has dropped every binding."""
        was_bound = self._bindings is not None
        self._bindings = None
        if self._running:
            self._mixer.moving.start(self._playback, self)
        if self._running or was_bound:
            self._open().update(())

    def _capture(self) -> Any:
        return super()._capture(), self._playback._capture(), self._bindings and frozenset(self._bindings.selected)

    def _restore(self, captured: Any) -> None:
        own, playback, selected = captured
        self._halt()
        if own[0]["_bindings"] is not self._bindings:
            self._close()
        was_closed = self._bindings is None
        super()._restore(own)
        self._playback._restore(playback)
        if self._running:
            self._mixer.moving.start(self._playback, self)
        if was_closed and self._bindings:
            self._open()
        if self._bindings:
            self._bindings.restore(selected)

    def __repr__(self) -> str:
        return f"CurvePlayer({self._curve!r}, time={self.time:g}, running={self._running})"


def _checked(curve: Any) -> Curve:
    if not isinstance(curve, Curve):
        raise ArgumentError(f"a CurvePlayer plays a gambol.Curve, from Curve.from_json or gambol.load, not {curve!r}")
    return curve
