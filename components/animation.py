"""What tweens, springs and timelines have in common."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import esper

from ..engine.tracks.playback import TrackInstance, TrackPlayback
from .arguments import as_number
from .binding.accessors import Accessor, AnimationHandle
from .binding.binding import accessor_on, is_many
from .binding.lookup import is_entity
from .world.change_tracker import components_of
from .world.entities import EntityRef
from .world.state import Component, WorldState, current_world
from .world.tweens import TweenScheduler

FASTEST = 1e30


class Write(NamedTuple):
    """A strand whose slot no kernel can reach."""

    slot: Accessor
    strand: TrackInstance
    batched: bool


class Animation(AnimationHandle):
    """A snapshot is a shallow copy of its fields, so they hold only what is replaced whole, never changed in place."""

    def __init__(self, *, unscaled: bool, owner: int | None) -> None:
        self._playback = TrackPlayback()
        self._playback.head.unscaled = bool(unscaled)
        self._scheduler: Any = None
        self._target: Any = None
        self._slots: tuple[Accessor, ...] = ()
        self._leaves: tuple[Accessor, ...] = ()  # what it has claimed
        self._writes: tuple[Write, ...] = ()
        self._owner = () if owner is None else (EntityRef(owner, "owner"),)
        self._lives: tuple[EntityRef, ...] = self._owner
        self._placed = False  # its target is known to be on an entity
        self._moving = False
        self._serial = 0
        self._era = 0  # counts its cancellations

    @property
    def speed(self) -> float:
        """How fast its time runs: 0 or more."""
        return self._playback.head.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        self._playback.head.speed = as_number(speed, "speed", least=0, most=FASTEST)
        self._plan()

    @property
    def unscaled(self) -> bool:
        """Whether it ignores `runtime.time_scale`, as a menu should."""
        return self._playback.head.unscaled

    @unscaled.setter
    def unscaled(self, unscaled: bool) -> None:
        self._playback.head.unscaled = bool(unscaled)

    @property
    def target(self) -> Any:
        """The entity or object that it animates."""
        return self._target

    def _bind(self, world: WorldState, target: Any, slots: Sequence[Accessor]) -> None:
        lives = [life for slot in slots for life in slot.entity_refs] or (
            [EntityRef(target)] if is_entity(target) else []
        )
        self._scheduler, self._target, self._slots = world.service(TweenScheduler), target, tuple(slots)
        self._lives, self._placed = (*self._owner, *lives), bool(lives)

    def _carry(self, strands: Sequence[TrackInstance], *, waiting: Sequence[TrackInstance] = ()) -> None:
        """Take a strand for each slot, or none."""
        moving = self._moving
        self._scheduler.rest(self)
        self._playback.carry(strands)
        self._writes = tuple(
            Write(slot, strand, slot.plain_setter is not None and strand.form.is_simple and strand not in waiting)
            for slot, strand in zip(self._slots, strands, strict=False)
            if not slot.connect_sinks(strand.cursors, strand.form)
        )
        if moving:
            self._scheduler.wake(self)

    def _write(self) -> None:
        """Give Python's slots the values that have been worked out since it last did."""
        for slot, strand, _ in self._writes:
            first = strand.cursors[0]
            if first.fresh and self._moving:
                first.fresh = False
                slot.set(strand.value)

    def _catch_up(self) -> None:
        """Answer the alarm, and spend the rest of the tick, through any number of further alarms."""
        head = self._playback.head
        while head.rang and self._moving:
            head.rang = False
            if self._reach() and self._moving:
                self._playback.advance(head.spare)

    def _reach(self) -> bool:
        """Its playhead stands on the alarm. Set the next one and return True to go on within this tick."""
        raise NotImplementedError

    def _plan(self) -> None:
        """Set the alarm anew, after a setting has changed."""

    @property
    def _intact(self) -> bool:
        """Whether its entities live, and its joints are still of their animator's model."""
        return all(self._lives) and not any(slot.stale for slot in self._slots)

    def _survives(self) -> bool:
        """Whether it is intact. If not, it is cancelled now and need not wait for the tick."""
        if self._intact:
            return True
        self._cancel()
        return False

    def _cancel(self) -> None:
        self._era += 1
        if self._scheduler is not None:
            self._scheduler.leave(self)

    def _vanish(self) -> None:
        """A snapshot from before it began has been restored."""
        self._cancel()

    def _revive(self) -> None:
        """A snapshot in which it was live has been restored."""

    def _digest(self) -> bytes:
        return b"".join(self._playback.state()) + repr((self._moving, [slot.name for slot in self._slots])).encode()


def world_for(target: Any) -> WorldState:
    """The current scene, once a Tween just added to the target has started, so that the last call wins."""
    world = current_world()
    if type(target) is int:
        for component in components_of(target).values():
            if isinstance(component, Animation) and isinstance(component, Component) and component._world is None:
                world.sync_entity(target)
                break
    return world


def cancel_animations(target: Any, name: str | None = None) -> None:
    """Stop the tweens, springs and timelines of a target, or those that drive one property. None completes."""
    target = int(target) if is_entity(target) else target
    scheduler = world_for(target).service(TweenScheduler)
    if name is None:
        found = scheduler.concerning(target)
        for each in target if is_many(target) else ():
            cancel_animations(each)
    else:
        gone = type(target) is int and not esper.entity_exists(target)
        found = [] if gone else scheduler.claimants(accessor_on(target, name))
    for animation in found:
        animation._cancel()
