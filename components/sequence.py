"""Sequences: tweens, waits and calls, one after another."""

import math
import zlib
from collections.abc import Callable, Hashable, Iterable
from typing import Any, Self

from ..engine.errors import ArgumentError
from ..engine.tracks.easing import Easing
from ..engine.tracks.track import LATEST
from .animation import AWAITING_CALLBACK, CANCELLED, COMPLETED, RUNNING, Animation, Waiting
from .arguments import as_number
from .binding.accessors import Accessor
from .binding.binding import accessor_on
from .callbacks import as_callback
from .clock import FASTEST, Clock
from .guarded import world_lock
from .rewindable import Hashed, digest_of
from .tween import Tween
from .tween_link import encode_link
from .world.entities import EntityRef
from .world.state import current_world
from .world.tweens import TweenScheduler, overlap, scheduler_for

_FEW_ENTITIES = 32


class Step(Hashed):
    """What a sequence does at one time: moves beside a wait, or a call. Its parts never change.

    A move is a Tween that has found its property and is never played: a `StepTween` plays a copy of it.
    """

    __slots__ = ("_claimed", "function", "moves", "wait")

    def __init__(
        self, *, moves: Iterable[Tween] = (), wait: float = 0.0, function: Callable[[], object] | None = None
    ) -> None:
        self.moves = tuple(moves)
        self.wait = wait
        self.function = function
        self._claimed: dict[Hashable, list[Accessor]] | None = None  # a cache of what its moves drive, by key

    def with_move(self, move: Tween) -> "Step":
        """A step with one more move. It takes over this one's cache, which is made again if a rewind needs it."""
        claimed = self._claimed or _add_claims({}, self.moves)
        if any(overlap(leaf, other) for leaf in move._claimed for key in leaf.keys for other in claimed.get(key, ())):
            (accessor,) = move._accessors
            raise ArgumentError(f"{accessor.label} is moved by the step before, so it cannot also be moved beside it")
        self._claimed = None
        step = Step(moves=self.moves + (move,), wait=self.wait)  # noqa: RUF005 (unpacking would copy it twice)
        step._claimed = _add_claims(claimed, [move])
        return step

    @property
    def outline(self) -> bytes:
        """Its times and its function's name, which are the same when another process makes it again."""
        durations = [move._links[0].duration for move in self.moves]
        return ascii((self.wait, durations, getattr(self.function, "__qualname__", ""))).encode()

    def _hashed(self) -> tuple[Any, ...]:
        return self.wait, self.function is not None, digest_of(self.moves)


# Stands in for a call from when it begins, so that a snapshot or a save that it takes does not repeat it.
_CALLED = Step()


class StepTween(Tween, abstract=True):
    """A move that is under way."""

    def __init__(self, sequence: "Sequence", move: Tween) -> None:
        super().__init__(move._name, None, 0, clock=move._parent_clock or sequence._parent_clock)
        self._sequence = sequence
        self._move = move
        self._links = move._links
        self._delay = move._delay
        self._bind(move._scheduler, move._target, move._accessors)
        self._entity_refs = move._entity_refs
        self._owner = move._owner
        self._update_rate()

    def _update_rate(self) -> None:
        own, shared = self._move._clock, self._sequence._clock
        self._clock.speed = min(own.speed * shared.speed, FASTEST)
        self._clock.unscaled = own.unscaled or shared.unscaled

    @property
    def _may_move(self) -> bool:
        return super()._may_move and not self._sequence._paused

    def _running_together(self) -> tuple[Animation, ...]:
        return self._sequence._tweens or (self,)

    def _on_stop(self) -> bool:
        goes_on = super()._on_stop()
        if self._phase in (AWAITING_CALLBACK, COMPLETED):
            self._sequence._end_step_if_over()
        return goes_on

    def _finish(self) -> None:
        super()._finish()
        self._sequence._drop(self)

    def _cancel(self) -> None:
        super()._cancel()
        if self in self._sequence._tweens and self._sequence._phase < COMPLETED:
            self._sequence._cancel()

    def _on_undone(self) -> None:
        super()._cancel()  # its sequence may be from before the snapshot


class Sequence(Waiting):
    """Steps that follow one another: `Sequence().to(panel, "alpha", 1, 0.3).wait(2).call(close)`. It starts at once.

    A step claims its property, and reads its start, only when it begins. Time left over carries into the next step.
    A later claim on a property that it is driving cancels it whole, as does deleting the entity of a step still to end.
    """

    def __init__(
        self, *, speed: float = 1.0, unscaled: bool = False, owner: int | None = None, clock: Clock | None = None
    ) -> None:
        super().__init__(unscaled=unscaled, owner=owner, clock=clock)
        self._steps: tuple[Step, ...] = ()  # what is left of the present one, and those to come
        self._tweens: tuple[StepTween, ...] = ()  # one for each move of the present step
        # By these two, a save tells it from others that end alike.
        self._first_move: Tween | None = None
        self._outline = 0  # a hash of each step as it was first added
        self._clock.speed = as_number(speed, "speed", least=0, most=FASTEST)
        self._clock.stop_time = 0.0
        with world_lock:
            self._bind(current_world().service(TweenScheduler), None, ())
            self._scheduler.add(self)

    def to(
        self,
        target: Any,
        name: str,
        goal: Any,
        duration: float,
        easing: Easing = "Linear",
        on_complete: Callable[[], object] | None = None,
        *,
        start: Any = None,
        relative: bool = False,
        integer: bool = False,
        delay: float = 0,
        repeat: float = 0,
        yoyo: bool = False,
        speed: float = 1.0,
        unscaled: bool = False,
        owner: int | None = None,
        clock: Clock | None = None,
    ) -> Self:
        """Add a step that does what `Tween.to` does, and return this sequence."""
        move = Tween(
            name, goal, duration, easing, on_complete, start=start, relative=relative, integer=integer,
            delay=delay, repeat=repeat, yoyo=yoyo, speed=speed, unscaled=unscaled, owner=owner, clock=clock,
        )  # fmt: skip
        return self._add_step(Step(moves=[self._aimed(move, target)]))

    def also(
        self,
        target: Any,
        name: str,
        goal: Any,
        duration: float,
        easing: Easing = "Linear",
        on_complete: Callable[[], object] | None = None,
        *,
        start: Any = None,
        relative: bool = False,
        integer: bool = False,
        delay: float = 0,
        repeat: float = 0,
        yoyo: bool = False,
        speed: float = 1.0,
        unscaled: bool = False,
        owner: int | None = None,
        clock: Clock | None = None,
    ) -> Self:
        """Like `to`, but beside the step before it. The next step waits for both."""
        move = Tween(
            name, goal, duration, easing, on_complete, start=start, relative=relative, integer=integer,
            delay=delay, repeat=repeat, yoyo=yoyo, speed=speed, unscaled=unscaled, owner=owner, clock=clock,
        )  # fmt: skip
        return self._add_move(self._aimed(move, target))

    def wait(self, seconds: float) -> Self:
        """Add a step that only lets time pass, and return this sequence."""
        return self._add_step(Step(wait=as_number(seconds, "seconds", least=0, most=LATEST)))

    def call(self, function: Callable[[], object]) -> Self:
        """Add a step that calls `function()` at the tick's end, before the next step begins. Returns this sequence."""
        return self._add_step(Step(function=as_callback(function, "what a sequence calls")))

    # Adding steps

    def _aimed(self, move: Tween, target: Any) -> Tween:
        if scheduler_for(target) is not self._scheduler:
            raise ArgumentError("this sequence's world is not the current one: call esper.switch_world first")
        accessor = accessor_on(target, move._name)
        encode_link(accessor, move._links[0])
        return aimed(move, self._scheduler, target, accessor)

    def _add_step(self, step: Step) -> Self:
        # A step that begins later does nothing yet, so it need not check the entity of each step before it.
        if self._phase == CANCELLED or not (self._steps or self._is_intact):
            return self
        self._before_change()
        if self._phase == COMPLETED:
            self._scheduler.add(self)
        self._steps += (step,)
        self._outline = zlib.crc32(step.outline, self._outline)
        self._plan(step.moves)
        if len(self._steps) == 1:
            self._begin_step()
        return self

    def _add_move(self, move: Tween) -> Self:
        """Add it to the last step, or else as a new step if the last is a call or is over."""
        last_has_begun = len(self._steps) == 1
        if last_has_begun:
            self._cancel_if_deleted()
        is_over = self._phase >= COMPLETED or (last_has_begun and self._phase != RUNNING)
        if is_over or not self._steps or self._steps[-1].function:
            return self._add_step(Step(moves=[move]))
        self._steps = self._steps[:-1] + (self._steps[-1].with_move(move),)  # noqa: RUF005
        self._plan([move])
        if last_has_begun:
            self._start_tweens([move])
        return self

    def _cancel_if_deleted(self) -> None:
        """Check its own entities, or if they are many, the world's changes."""
        if len(self._entity_refs) <= _FEW_ENTITIES:
            self._validate()
            return
        world = self._scheduler.world
        world.sync()
        if world.changes.watchers_of(world.changes.doomed, [self]):
            self._cancel()

    def _plan(self, moves: Iterable[Tween]) -> None:
        """Have `cancel_animations`, and the deaths of their entities, find the sequence by these moves."""
        changes = self._scheduler.world.changes
        for move in moves:
            self._first_move = self._first_move or move
            self._scheduler.add_plan(self, move)
            for ref in move._entity_refs:
                if not changes.watchers_of([ref.entity], [self]):
                    self._entity_refs += (ref,)
                    changes.watch(ref.entity, self)

    def _planned_moves(self) -> list[Tween]:
        return [move for step in self._steps for move in step.moves]

    def _refs_needed(self) -> tuple[EntityRef, ...]:
        return _distinct([*self._owner, *(ref for move in self._planned_moves() for ref in move._entity_refs)])

    @property
    def _follows_group(self) -> bool:
        return any(move._follows_group for move in self._planned_moves())

    # Playing

    def _begin_step(self) -> None:
        step = self._steps[0]
        only_moves = step.moves and not step.wait  # then its last tween ends it
        self._wait(math.inf if only_moves else step.wait)
        self._start_tweens(step.moves)

    def _start_tweens(self, moves: Iterable[Tween]) -> None:
        """Claim each move's property, and play it. Any setter that this calls may cancel the sequence."""
        scheduler = self._scheduler
        try:
            for move in moves:
                if self._phase == RUNNING:
                    for rival in scheduler.claimants(move._accessors[0]):
                        scheduler.stops.take_over(rival)
                if self._phase == RUNNING:
                    tween = StepTween(self, move)
                    self._add_tween(tween, tween._play)
        except Exception:
            self._cancel()
            raise

    def _add_tween(self, tween: StepTween, start: Callable[[], None]) -> None:
        self._tweens += (tween,)
        start()
        self._order_tweens()

    def _order_tweens(self) -> None:
        """Rank its tweens just before itself, so that the order of callbacks does not depend on when they began."""
        for place in reversed(range(len(self._tweens))):
            order = self._order - 1 / (place + 2)
            if self._tweens[place]._order == order:  # so none before it has been dropped
                break
            self._tweens[place]._order = order

    def _drop(self, tween: StepTween) -> None:
        """Take a tween that has completed, and its move, out of the present step."""
        if tween in self._tweens:
            step = self._steps[0]
            moves = [move for move in step.moves if move is not tween._move]
            steps = (Step(moves=moves, wait=step.wait), *self._steps[1:])
            self._tweens = tuple([each for each in self._tweens if each is not tween])
            self._steps = steps
            self._scheduler.remove_plan(tween._move)
            if tween._move._entity_refs:
                self._scheduler.set_entity_refs(self, self._refs_needed())

    def _on_stop(self) -> bool:
        self._wait(math.inf)
        self._end_step_if_over()
        return False

    def _end_step_if_over(self) -> None:
        is_waiting = self._clock.stop_time < math.inf
        if self._phase != RUNNING or is_waiting or any(tween._phase == RUNNING for tween in self._tweens):
            return
        if self._steps and (self._steps[0].function or self._tweens or self._next_step_must_wait()):
            self._wait(0.0)  # so that it comes here again, should its callback be lost
            self._await_callback(self._call_and_go_on)
        else:
            self._scheduler.stops.carry(self._next_step)

    def _next_step_must_wait(self) -> bool:
        """Whether it would take a property from a tween that has ended, and is waiting for its `on_complete`."""
        accessors = [move._accessors[0] for step in self._steps[1:2] for move in step.moves]
        return any(each._phase == AWAITING_CALLBACK for one in accessors for each in self._scheduler.claimants(one))

    def _call_and_go_on(self) -> None:
        self._scheduler.stops.carry(self._call_then_next_step)

    def _call_then_next_step(self) -> None:
        world = self._scheduler.world
        if self._may_go_on() and (function := self._steps[0].function):
            self._steps = (_CALLED, *self._steps[1:])
            world.call(function)
        with world_lock:
            if world.is_current and self._may_go_on():
                self._phase = RUNNING
                self._next_step()

    @property
    def _is_calling(self) -> bool:
        return self._phase == AWAITING_CALLBACK and self._steps[0] is _CALLED

    def _may_go_on(self) -> bool:
        """False if a callback has rewound, cancelled or paused it. If paused, it reaches its stop again on resuming."""
        parent = self._parent_clock
        if self._phase == AWAITING_CALLBACK and (self._paused or (parent and parent._paused)):
            self._phase = RUNNING
        return self._phase == AWAITING_CALLBACK and self._validate()

    def _next_step(self) -> None:
        self._steps = self._steps[1:]
        if self._steps:
            self._begin_step()
        else:
            self._finish()

    def _update_clock(self) -> None:
        for tween in self._tweens:
            tween._update_rate()

    def _update_moving(self) -> None:
        super()._update_moving()
        for tween in self._tweens:
            tween._update_moving()

    def _cancel(self) -> None:
        super()._cancel()
        for tween in self._tweens:
            tween._cancel()

    def _on_undone(self) -> None:
        super()._cancel()  # each of its tweens is undone by itself

    def _on_recovered(self) -> None:
        """The present step may be half begun, or half ended."""
        for tween in self._tweens:
            if tween._phase == COMPLETED:
                self._drop(tween)
        self._tweens = tuple(tween for tween in self._tweens if tween in self._scheduler.live)
        super()._on_recovered()  # after the filter, or it would resume a tween that was never registered
        begun = [tween._move for tween in self._tweens]
        moves = [move for step in self._steps[:1] for move in step.moves if move not in begun]
        self._scheduler.world.call(self._start_tweens, moves)
        if self._clock.stop_time == math.inf:
            self._wait(0.0)

    def __repr__(self) -> str:
        return f"Sequence(steps_left={len(self._steps)}, done={self.done})"


def aimed(move: Tween, scheduler: TweenScheduler, target: Any, accessor: Accessor) -> Tween:
    """Make a new Tween the move of a step."""
    move._bind(scheduler, target, (accessor,))
    move._claimed = tuple(accessor.leaves)
    return move


def _add_claims(claimed: dict[Hashable, list[Accessor]], moves: Iterable[Tween]) -> dict[Hashable, list[Accessor]]:
    for move in moves:
        for leaf in move._claimed:
            for key in leaf.keys:
                claimed.setdefault(key, []).append(leaf)
    return claimed


def _distinct(refs: Iterable[EntityRef]) -> tuple[EntityRef, ...]:
    return tuple({ref.entity: ref for ref in refs}.values())
