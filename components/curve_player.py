"""The CurvePlayer component."""

import math
from typing import Any

from ..assets.curve import Curve
from ..engine.errors import ArgumentError
from ..engine.tracks.mixing import RUNNING
from ..engine.tracks.paths import Selector, parse_selector
from ..engine.tracks.track import LATEST
from .animation import FASTEST
from .arguments import as_count, as_number
from .binding.accessors import AnimationHandle
from .binding.binding import Group
from .curve_playback import CurvePlayback
from .curve_targets import Projection
from .mixer import HEAVIEST_WEIGHT
from .world.curves import CurveMixer
from .world.entities import entity_refs_of
from .world.state import Component, WorldState, current_world


class CurvePlayer(Component, AnimationHandle):
    """Plays a curve while it is on an entity, and projects the values onto a selector's matches or a target.

    `loop` returns to the first keyframe, or in `reverse` to the last. Players on one property mix by `weight`.
    """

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
        self._curve, self._reel = _checked(curve), CurvePlayback(curve)
        self._selector: str | None = None
        self._parsed: Selector | None = None
        self._target, self._targets = None, Group()
        self._loop, self._reverse = bool(loop), bool(reverse)
        self._unscaled, self._speed, self._weight = False, 1.0, 1.0
        self._running = self._begun = False  # begun: it has been run, or its time has been set
        self._projection: Projection | None = None  # kept while it is halted, until `stop`
        self._serial = 0
        self.weight, self.speed, self.unscaled, self.selector, self.target = weight, speed, unscaled, selector, target

    def run(self) -> None:
        """Play on from the present time."""
        self._go(None)

    def step(self, n: int = 1) -> None:
        """Play on, and halt exactly on the nth keyframe ahead."""
        self._go(as_count(n, "the number of keyframes to step", least=1))

    def stop(self) -> None:
        """Stop playing and projecting. The targets keep their values."""
        self._halt()
        self._close()

    @property
    def running(self) -> bool:
        """Whether its time is moving."""
        return self._running

    @property
    def values(self) -> dict[str, Any]:
        """The present value of each property that playback has reached."""
        if not self._begun:
            return {}
        self._reel.playback.pose()
        return {name: strand.value for name, strand in self._reel.own.items() if strand.cursors[0].active}

    @property
    def time(self) -> float:
        """Seconds along the curve. A player in reverse starts at the end."""
        return self._reel.time

    @time.setter
    def time(self, time: float) -> None:
        self._reel.seek(as_number(time, "time", least=-LATEST, most=LATEST))
        self._begun = True
        self._reel.notice()

    @property
    def curve(self) -> Curve:
        """What it plays. Another curve starts from its beginning."""
        return self._curve

    @curve.setter
    def curve(self, curve: Curve) -> None:
        if curve is not self._curve:
            self._change(_curve=_checked(curve), _reel=CurvePlayback(curve))

    @property
    def selector(self) -> str | None:
        """Which entities it projects onto."""
        return self._selector

    @selector.setter
    def selector(self, selector: str | None) -> None:
        if selector != self._selector:
            self._change(_selector=selector, _parsed=None if selector is None else parse_selector(selector))

    @property
    def target(self) -> Any:
        """An entity, an object, a list or a Group that it projects onto, which must have every property."""
        return self._target

    @target.setter
    def target(self, target: Any) -> None:
        if target is not self._target:
            group = target if isinstance(target, Group) else Group() if target is None else Group(target)
            self._change(_target=target, _targets=group)

    @property
    def loop(self) -> bool:
        """Whether it returns to the first keyframe after the last."""
        return self._loop

    @loop.setter
    def loop(self, loop: bool) -> None:
        self._loop = bool(loop)
        self._steer()

    @property
    def reverse(self) -> bool:
        """Whether it runs backwards, over the same shape."""
        return self._reverse

    @reverse.setter
    def reverse(self, reverse: bool) -> None:
        self._reverse = bool(reverse)
        self._steer()

    @property
    def speed(self) -> float:
        """How fast its time runs. A negative speed turns it round."""
        return self._speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._speed = as_number(speed, "speed", least=-FASTEST, most=FASTEST)
        self._steer()

    @property
    def unscaled(self) -> bool:
        """Whether it ignores `runtime.time_scale`."""
        return self._unscaled

    @unscaled.setter
    def unscaled(self, unscaled: bool) -> None:
        self._unscaled = self._reel.head.unscaled = bool(unscaled)

    @property
    def weight(self) -> float:
        """Its share among the players on a property. The original value fills a total under 1."""
        return self._weight

    @weight.setter
    def weight(self, weight: float) -> None:
        self._weight = as_number(weight, "weight", least=0, most=HEAVIEST_WEIGHT)
        self._reel.weigh(self._weight, RUNNING if self._running else math.inf)

    def _steer(self) -> None:
        reel, backwards = self._reel, self._reverse != (self._speed < 0)
        reel.head.speed, reel.head.unscaled = abs(self._speed), self._unscaled
        turns = backwards != (reel.head.direction < 0)
        reel.steer(loop=self._loop, backwards=backwards)
        if turns and not self._begun:
            reel.seek(reel.head.end if backwards else 0.0)
        if self._begun:
            reel.notice()

    def _change(self, **fields: Any) -> None:
        """Replace what it plays or where, or else raise and stay as it was."""
        before, running, reel = vars(self).copy(), self._running, self._reel
        vars(self).update(fields)
        try:
            if self._reel is not reel:
                self._begun = False
                self._steer()
            if running or self._targets._members:
                self._new_projection().check()
        except Exception:
            vars(self).update(before)
            raise
        if self._world is not None:
            self._world.service(CurveMixer).moving.discard(reel.playback, self)
        self._running = False
        self._close()
        if running:
            self._running = self._begun = True
            self._engage()

    def _new_projection(self) -> Projection:
        return Projection(self, (self._world or current_world()).service(CurveMixer))

    def _go(self, steps: int | None) -> None:
        if self._world:  # an unseen move to another entity would stop it afterwards
            self._world.sync()
        if self._reel.tracks is not self._curve._by_name():  # the curve has been edited
            time, begun = self.time, self._begun
            self._change(_reel=CurvePlayback(self._curve))
            if begun:
                self.time = time
        if self._world is None:
            for life in entity_refs_of(self):
                current_world().sync_entity(life.entity)
        if self._projection is None:
            self._new_projection().check()
        self._reel.halt_after(steps)
        self._reel.head.rang = False
        if not self._running:
            self._begun = True
            self._engage()

    def _engage(self) -> None:
        self._running = True
        self._reel.weigh(self._weight, RUNNING)
        self._reel.notice()
        if self._world is not None:
            mixer = self._world.service(CurveMixer)
            mixer.moving.add(self._reel.playback, self)
            if self._projection is None:
                self._serial = mixer.serial = mixer.serial + 1
                self._open()
            else:
                self._projection.unsettle()

    def _open(self) -> None:
        self._projection = self._new_projection()
        self._projection.open()

    def _halt(self) -> None:
        self._running = False
        self._reel.weigh(self._weight, math.inf)
        if self._world is not None:
            self._world.service(CurveMixer).moving.discard(self._reel.playback, self)

    def _close(self) -> None:
        projection, self._projection = self._projection, None
        if projection is not None:
            projection.close()

    def _on_added(self, world: WorldState) -> None:
        world.service(CurveMixer).players[self] = None
        if self._running:
            self._engage()

    def _on_removed(self, world: WorldState) -> None:
        mixer = world.service(CurveMixer)
        del mixer.players[self]
        mixer.moving.discard(self._reel.playback, self)
        self.stop()

    def _capture(self) -> tuple[dict[str, Any], Any, Any]:
        return vars(self).copy(), self._reel.capture(), self._projection and frozenset(self._projection.selected)

    def _restore(self, captured: tuple[dict[str, Any], Any, Any] | None) -> None:
        if captured is None:
            return self.stop()
        fields, reel, selected = captured
        self._halt()
        if fields["_projection"] is not self._projection:
            self._close()
        reopens = self._projection is None and fields["_projection"] is not None
        vars(self).update(fields)
        self._reel.restore(reel)
        assert self._world is not None
        if self._running:
            self._world.service(CurveMixer).moving.add(self._reel.playback, self)
        if reopens:
            self._open()
        if self._projection is not None:
            self._projection.restore(selected)

    def _digest(self) -> bytes:
        return repr((self._reel.capture(), self._running, self._selector)).encode()

    def __repr__(self) -> str:
        return f"CurvePlayer({self._curve!r}, time={self.time:g}, running={self._running})"


def _checked(curve: Any) -> Curve:
    if not isinstance(curve, Curve):
        raise ArgumentError(f"a CurvePlayer plays a gambol.Curve, from Curve.from_json or gambol.load, not {curve!r}")
    return curve
