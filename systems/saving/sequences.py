"""Sequences in a save: the steps that are left, and the tweens that are under way.

One that the game has made again has all its steps, so it is the same if it began on the same property and ends alike.
Among several such, the one that was given the very same steps is preferred.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

import msgspec

from ...components.binding.binding import accessor_on
from ...components.sequence import Sequence, Step, StepTween, aimed
from ...components.tween import Tween
from ...components.tween_link import encode_link
from ...components.world.tweens import TweenScheduler
from ...engine.errors import GambolError
from .animation_formats import SavedHandle, SavedTween, Seconds, lost_callback
from .animation_state import (
    has_definition,
    is_covered,
    label_of,
    load_driven_values,
    load_handle,
    load_settings,
    locate,
    resume_driver,
    save_driver,
    save_handle,
)
from .clocks import ClockLoader, ClockSaver
from .properties import Address, address_of, property_ids, why_unsaved
from .references import Loader, Saved, SavedTarget, Saver
from .rows import check_playback, load_rows, require


class _SavedStep(Saved):
    moves: list[SavedTween] = []  # noqa: RUF012 (msgspec copies it)
    wait: Seconds = 0.0
    calls: bool = False


class SavedSequence(SavedHandle, tag="sequence", kw_only=True):
    steps: list[_SavedStep]
    tweens: list[SavedTween]  # one for each move of the first step
    first: tuple[SavedTarget, str] | None = None  # the property of its very first move
    outline: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 0
    slept: Annotated[str, msgspec.Meta(pattern="^[0-9]{1,60}$")] | None = None  # text, as JSON may round a long number

    def all_tweens(self) -> list[SavedTween]:
        return [*self.tweens, *(move for step in self.steps for move in step.moves)]


def _address(move: Tween | None, saver: Saver) -> Address | None:
    return address_of(move, [move._name], saver) if move and move._is_intact else None


def save_sequence(sequence: Sequence, saver: Saver, clocks: ClockSaver) -> SavedSequence | None:
    first = _address(sequence._first_move, saver)
    addresses: dict[Tween, Any] = {move: _address(move, saver) for move in sequence._planned_moves()}
    lost = [move for move, address in addresses.items() if address is None]
    if sequence.unscaled and (lost or not (first or addresses or sequence._owner)):
        return None  # a menu's, which is running whenever a player saves from it
    if lost:
        saver.unsaved.append(f"a sequence with {label_of(lost[0])}, which {why_unsaved(lost[0], saver)}")
        return None
    label = f"a sequence that began with {label_of(sequence._first_move)}" if sequence._first_move else "a sequence"

    def save(tween: Tween, move: Tween) -> SavedTween:
        return save_driver(tween, addresses[move], label, saver, clocks, is_planned=tween is move)

    if any(step.function not in (None, lost_callback) for step in sequence._steps):
        saver.unsaved.append(f"the calls of {label}")
    return SavedSequence(
        steps=[
            _SavedStep(moves=[save(move, move) for move in step.moves], wait=step.wait, calls=step.function is not None)
            for step in sequence._steps
        ],
        tweens=[save(tween, tween._move) for tween in sequence._tweens],
        first=(first.target, first.paths[0]) if first and first.target else None,
        outline=sequence._outline,
        slept=str(sequence._scheduler.sleepers.slept(sequence)) if sequence._sleep else None,
        **save_handle(sequence, label, saver, clocks),
    )


class SequenceLoader:
    """Cancels the game's sequences that a save would hold, and pairs each saved one with its namesake among them."""

    def __init__(self, present: Iterable[Sequence], loader: Loader, saver: Saver, clocks: ClockLoader) -> None:
        self._loader = loader
        self._clocks = clocks
        self._present: defaultdict[Hashable, dict[Sequence, None]] = defaultdict(dict)
        self._namesakes: dict[int, tuple[Sequence, list[Step]]] = {}  # by the id of a saved one
        for sequence in present:
            first = _address(sequence._first_move, saver)
            addresses = [_address(move, saver) for move in sequence._planned_moves()] + [first] * bool(first)
            owners = [ref.entity for ref in sequence._owner]
            if all(each and is_covered(each, loader) for each in addresses):
                key = _key(sequence._first_move if first else None, owners)
                self._present[key, sequence._outline][sequence] = self._present[key, None][sequence] = None
                if addresses or loader.entities.intersection(owners) or _is_timer(sequence):
                    sequence._cancel()

    def pair(self, saved: list[SavedSequence]) -> None:
        """Look for their namesakes. One that adds steps to itself is made again with fewer, so with another outline."""
        for is_exact in (True, False):
            for each in reversed(saved):  # newest first on both sides, since the game has just made those again
                if id(each) not in self._namesakes:
                    with suppress(GambolError):  # it is reported in its turn
                        self._pair(each, each.outline if is_exact else None)

    def _pair(self, saved: SavedSequence, outline: int | None) -> None:
        """Take the newest that matches, and offer that one's Clocks."""
        owners = [] if saved.owner is None else [self._loader.entity(saved.owner)]
        key = _key(self._first_move(saved), owners)
        for sequence in reversed(self._present[key, outline]):
            if (steps := self._matching_steps(saved, sequence)) is not None:
                del self._present[key, sequence._outline][sequence], self._present[key, None][sequence]
                self._namesakes[id(saved)] = sequence, steps
                self._clocks.offer(saved.clock, sequence._parent_clock)
                for saved_step, step in zip(saved.steps, steps, strict=True):
                    for saved_move, move in zip(saved_step.moves, step.moves, strict=True):
                        self._clocks.offer(saved_move.clock, move._parent_clock)
                return sequence._cancel()

    def _first_move(self, saved: SavedSequence) -> Tween | None:
        if saved.first:
            with suppress(GambolError):  # it may be long over, and the game need not have spawned its entity
                target = self._loader.target(saved.first[0])
                path = self._loader.renumbered_path(saved.first[1])
                scheduler = self._loader.world.service(TweenScheduler)
                return aimed(Tween(path, None, 0), scheduler, target, accessor_on(target, path))
        return None

    def _matching_steps(self, saved: SavedSequence, sequence: Sequence) -> list[Step] | None:
        """Its last steps, without what the saved one had finished of the first of them."""
        if not 0 < len(saved.steps) <= len(sequence._steps):
            return None
        steps: list[Step] = []
        for saved_step, step in zip(saved.steps, sequence._steps[-len(saved.steps) :], strict=True):
            moves = [next(filter(partial(self._is_move, each), step.moves), None) for each in saved_step.moves]
            is_whole = len(moves) == len(step.moves) and saved_step.calls == (step.function is not None)
            lacks_part = None in moves or (saved_step.calls and step.function is None)
            if saved_step.wait != step.wait or lacks_part or (steps and not is_whole):
                return None
            steps.append(Step(moves=filter(None, moves), wait=step.wait, function=step.function))
        return steps

    def _is_move(self, saved: SavedTween, move: Tween) -> bool:
        is_same_property = property_ids(locate(saved, self._loader)[1]) == property_ids(move._accessors)
        return is_same_property and has_definition(move, saved)

    def resume(self, saved: SavedSequence) -> Sequence:
        sequence, given = self._namesakes.get(id(saved), (None, [None] * len(saved.steps)))
        steps = tuple(map(self._step, saved.steps, given))
        moves = steps[0].moves if steps else ()
        require(len(saved.tweens) <= len(moves), "its list of tweens")
        sequence = sequence or Sequence()
        scheduler = sequence._scheduler
        scheduler.remove(sequence)
        load_handle(sequence, saved, self._loader, self._clocks)
        sequence._steps = steps
        sequence._tweens = ()
        sequence._first_move = self._first_move(saved)
        sequence._outline = saved.outline
        sequence._entity_refs = sequence._refs_needed()
        scheduler.add(sequence)
        scheduler.pause(sequence)
        load_rows(sequence._rows(), saved.rows)
        check_playback(sequence._playback)
        if sequence._may_move:
            scheduler.resume_waiting(sequence, None if saved.slept is None else int(saved.slept))
        for move, each in zip(moves, saved.tweens, strict=False):
            require(each.component_of is None and not sequence.done, "its list of tweens")
            tween = StepTween(sequence, move)
            sequence._add_tween(tween, partial(resume_driver, tween, each, self._loader, self._clocks))
        sequence._start_tweens(moves[len(saved.tweens) :])  # a setter may have saved while the step was beginning
        return sequence

    def _step(self, saved: _SavedStep, given: Step | None) -> Step:
        moves = map(self._move, saved.moves, given.moves if given else [None] * len(saved.moves))
        function = (given.function if given else lost_callback) if saved.calls else None
        return Step(moves=moves, wait=saved.wait, function=function)

    def _move(self, saved: SavedTween, given: Tween | None) -> Tween:
        require(len(saved.links) == 1, "a step")
        target, (accessor,) = locate(saved, self._loader)
        move = Tween(saved.paths[0], None, 0)
        move._links = (given or saved.make(target, [accessor], self._loader))._links
        encode_link(accessor, move._links[0])
        aimed(move, self._loader.world.service(TweenScheduler), target, accessor)
        load_driven_values(move, saved)
        load_settings(move, saved, self._loader, self._clocks)
        load_rows(move._rows(), saved.rows)
        return move


def _is_timer(sequence: Sequence) -> bool:
    """Whether one of only waits and calls belongs to the world as a whole, so that a save stands in for it.

    A menu's does not, and nor does the one whose call is loading the save.
    """
    return not (sequence._owner or sequence.unscaled or sequence._is_calling)


def _key(first_move: Tween | None, owners: list[int]) -> Hashable:
    return property_ids(first_move._accessors if first_move else ()), *owners
