"""Coroutines that run on game time, with no asyncio."""

import inspect
import math
from collections.abc import Callable, Coroutine, Generator
from types import CoroutineType, coroutine
from typing import Any, NamedTuple

from ..engine.errors import ArgumentError
from ..engine.tracks.track import LATEST
from .animation import COMPLETED, Animation, Waiting
from .arguments import as_number
from .callbacks import as_callback
from .clock import Clock
from .guarded import world_lock
from .one_shot import OneShot
from .world.coroutines import CoroutineScheduler
from .world.state import WorldState, current_world


class _Timer(NamedTuple):
    seconds: float


_NEXT_TICK = _Timer(0.0)


class RunningCoroutine(Waiting):
    """A coroutine that `start` runs. Cancelling it closes it."""

    def __init__(self, code: CoroutineType, *, unscaled: bool, owner: int | None, clock: Clock | None) -> None:
        super().__init__(unscaled=unscaled, owner=owner, clock=clock)
        self._code = code
        self._awaited: Any = None  # what it last yielded
        self._is_ready = False  # the next tick resumes it, unless it is paused

    def cancel(self) -> None:
        """Close it where it waits, which runs its `finally` blocks. What it has started plays on."""
        self._cancel()
        self._close()

    def _resume(self) -> None:
        """Run it to its next `await`. An await of a handle or a condition checks that, and yields again if need be."""
        self._cancellations += 1  # drops any other resumption that is queued for this tick
        try:
            awaited = self._code.send(None)
            while not isinstance(awaited, _Timer | Animation | OneShot) or awaited is self:
                awaited = self._code.throw(_not_awaitable(awaited))
        except StopIteration:
            with world_lock:
                if self._phase < COMPLETED:
                    self._finish()
            return
        except BaseException:
            with world_lock:
                self._cancel()
            raise
        is_still_polling = awaited is _NEXT_TICK and self._awaited is _NEXT_TICK
        if self._phase >= COMPLETED:  # it has cancelled itself
            self._close()
        elif not is_still_polling:
            with world_lock:
                self._wait_for(awaited)

    def _wait_for(self, awaited: Any) -> None:
        self._scheduler.waiters.discard(self._awaited, self)
        self._awaited = awaited
        if isinstance(awaited, _Timer):
            self._is_ready = awaited is _NEXT_TICK
            self._wait(awaited.seconds or math.inf)
        else:
            self._is_ready = not _will_notify(awaited, self._scheduler.world)
            self._scheduler.waiters.add(awaited, self)
            self._wait(math.inf)

    def _wake(self) -> None:
        """What it waits for has ended. If that was at some moment of a tick, it goes on from that moment."""
        self._is_ready = True
        self._update_moving()
        stops = self._scheduler.stops
        if stops.time_left is not None:
            stops.call_later(self, lambda: stops.carry(self._resume) if self._may_resume else None)

    @property
    def _may_resume(self) -> bool:
        return self._moving and not self._code.cr_running

    def _on_stop(self) -> bool:
        self._wake()
        self._wait(math.inf)
        return False

    def _update_moving(self) -> None:
        super()._update_moving()
        if self._is_ready and self._moving:
            self._scheduler.ready[self] = None
        else:
            self._scheduler.ready.pop(self, None)

    def _finish(self) -> None:
        super()._finish()
        self._stop_waiting()

    def _cancel(self) -> None:
        """Closing it runs the game's code, so that waits for the tick's end."""
        super()._cancel()
        self._stop_waiting()
        if self._code.cr_frame is not None:
            self._scheduler.to_close[self] = None

    def _stop_waiting(self) -> None:
        self._scheduler.ready.pop(self, None)
        self._scheduler.waiters.discard(self._awaited, self)
        self._awaited = None

    def _close(self) -> None:
        if self._code.cr_running:
            return
        self._scheduler.to_close.pop(self, None)
        try:
            self._code.close()
        except RuntimeError as error:
            if "ignored GeneratorExit" not in str(error):
                raise
            raise ArgumentError(
                f"{self._code.__qualname__} was cancelled, so its finally and except blocks cannot await; "
                "run that part with gambol.start"
            ) from error

    def _before_change(self, world: WorldState | None = None) -> None:
        """No snapshot holds it."""

    def _on_recovered(self) -> None:
        if self._code.cr_frame is None:  # it had returned
            return self._finish()
        self._is_ready |= self._clock.stop_time == math.inf
        super()._on_recovered()

    def __repr__(self) -> str:
        return f"RunningCoroutine({self._code.__qualname__}, done={self.done})"


def _will_notify(handle: Animation | OneShot, world: WorldState) -> bool:
    """A handle that is not playing, or is of another world, has to be asked on each tick."""
    if isinstance(handle, OneShot):
        return handle._registry.world is world
    scheduler = handle._scheduler
    return scheduler is not None and scheduler.world is world and handle in scheduler.live


def _not_awaitable(awaited: object) -> ArgumentError:
    if isinstance(awaited, RunningCoroutine):
        return ArgumentError("a coroutine cannot await its own handle")
    return ArgumentError(
        "a coroutine of gambol.start runs without asyncio: it can await Gambol's handles, gambol.wait, gambol.until "
        "and other coroutines that do"
    )


def start(
    coroutine: Coroutine[Any, Any, object],
    owner: int | None = None,
    *,
    unscaled: bool = False,
    clock: Clock | None = None,
) -> RunningCoroutine:
    """Run an `async def` on game time: at once as far as its first `await`, and from then on at the ends of ticks.

    It can await a handle, `wait` and `until`. Deleting `owner` closes it. No snapshot or save can hold it.
    """
    if not inspect.iscoroutine(coroutine):
        raise ArgumentError(
            f"start takes what calling an async def returns, as in start(intro()), not {coroutine!r:.80}"
        )
    if inspect.getcoroutinestate(coroutine) != inspect.CORO_CREATED:
        raise ArgumentError(f"this {coroutine.__qualname__}() has been started already; call it again for a new one")
    with world_lock:
        try:
            running = RunningCoroutine(coroutine, unscaled=unscaled, owner=owner, clock=clock)
        except ArgumentError:
            coroutine.close()  # or Python would warn of it as well
            raise
        running._bind(current_world().service(CoroutineScheduler), None, ())
        running._scheduler.add(running)
        if not running._moving:  # its Clock is paused
            running._wait(0.0)
            return running
    running._resume()
    return running


@coroutine
def _suspend(timer: _Timer) -> Generator[_Timer, None, None]:
    yield timer


def wait(seconds: float) -> Coroutine[Any, Any, None]:
    """In a coroutine, `await wait(2)` lets two of its seconds pass, and `await wait(0)` waits for the next tick."""
    timer = _Timer(as_number(seconds, "seconds", least=0, most=LATEST))

    async def wait() -> None:
        await _suspend(timer if timer.seconds else _NEXT_TICK)

    return wait()


def until(condition: Callable[[], object]) -> Coroutine[Any, Any, None]:
    """In a coroutine, `await until(f)` waits for a tick at whose end `f()` is true."""
    as_callback(condition, "the condition")

    async def until() -> None:
        await _suspend(_NEXT_TICK)
        while not condition():
            await _suspend(_NEXT_TICK)

    return until()
