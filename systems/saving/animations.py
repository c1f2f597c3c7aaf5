"""A world's tweens, springs, timelines, shakes and sequences in a save.

Each has a definition, which is what the game gave it, and state. If the game has made one of the same definition on the
same properties again, the state goes into that, which thereby keeps its callbacks.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from operator import attrgetter
from typing import Any

import msgspec

from ...components.animation import Animation
from ...components.rewindable import by_start_order
from ...components.sequence import Sequence, StepTween
from ...components.timeline import Timeline
from ...components.world.coroutines import CoroutineScheduler
from ...components.world.tweens import TweenScheduler
from ...engine.errors import AssetError, GambolError
from .animation_formats import SavedShake, SavedSpring, SavedTimeline, SavedTween, format_of
from .animation_state import has_definition, is_covered, label_of, locate, resume_driver, save_driver
from .clocks import ClockLoader, ClockSaver
from .properties import address_of, property_ids, why_unsaved
from .references import Loader, Saver
from .sequences import SavedSequence, SequenceLoader, save_sequence
from .values import UnsavableError, as_json

SavedAnimation = SavedTween | SavedSpring | SavedTimeline | SavedShake | SavedSequence


def _resumable(scheduler: TweenScheduler) -> list[Animation]:
    """The live ones in the order of their starts, and then the timelines that stand still. No step of a sequence."""
    live = [each for each in scheduler.live if not isinstance(each, StepTween)]
    stopped = [each for each in scheduler.timelines if each not in scheduler.live and not each._destroyed]
    stopped.sort(key=attrgetter("_is_undone"))  # a replay makes its like, which the game's new one should match
    return [each for each in (*sorted(live, key=by_start_order), *stopped) if each._is_intact]


def _in_order_of_making(scheduler: TweenScheduler) -> list[Any]:
    """Its timelines. Those that a restore has undone come last, since the game will not make them again."""
    return sorted(scheduler.timelines, key=_is_undone)


def _is_undone(animation: Animation) -> bool:
    return isinstance(animation, Timeline) and animation._is_undone and animation not in animation._scheduler.live


def save_animations(saver: Saver, clocks: ClockSaver) -> list[SavedAnimation]:
    scheduler = saver.world.service(TweenScheduler)
    saved = {each: _save(each, saver, clocks) for each in _resumable(scheduler)}
    coroutines: Any = saver.world.service(CoroutineScheduler).live
    saver.unsaved += [f"the coroutine {each._code.__qualname__}" for each in coroutines if not each.unscaled]
    twins: Counter[str] = Counter()
    for timeline in _in_order_of_making(scheduler):
        if isinstance(entry := saved.get(timeline), SavedTimeline):
            likeness = repr((entry.target, entry.paths, entry.characters, as_json(entry.definition_of(timeline))))
            entry.twins_before = twins[likeness]
            twins[likeness] += 1
    return [each for each in saved.values() if each]


def _save(animation: Animation, saver: Saver, clocks: ClockSaver) -> SavedAnimation | None:
    if isinstance(animation, Sequence):
        return save_sequence(animation, saver, clocks)
    paths = format_of(animation).paths_of(animation)
    label = label_of(animation)
    address = address_of(animation, paths, saver)
    if address is None and animation.unscaled:
        return None  # a menu's, which is running whenever a player saves from it
    if animation in animation._scheduler.live and (address is None or (address.target is None and paths)):
        saver.unsaved.append(f"{label}, which {why_unsaved(animation, saver)}")
    return address and save_driver(animation, address, label, saver, clocks)


def load_animations(saved: list[SavedAnimation], loader: Loader, clocks: ClockLoader) -> list[Any]:
    """Returns their handles. Any other animation of the saved entities is cancelled."""
    for each in saved:
        for driver in each.all_tweens() if isinstance(each, SavedSequence) else [each]:
            driver.paths = [loader.renumbered_path(path, driver.entities) for path in driver.paths]
    scheduler = loader.world.service(TweenScheduler)
    saver = Saver(loader.world, loader.runtime)
    made = {timeline: number for number, timeline in enumerate(_in_order_of_making(scheduler))}
    present = sorted(_resumable(scheduler), key=lambda each: made.get(each, -1))
    sequences = SequenceLoader([each for each in present if isinstance(each, Sequence)], loader, saver, clocks)
    drivers = _DriverLoader([each for each in present if not isinstance(each, Sequence)], loader, saver, clocks)
    work: list[tuple[int, Any, Any]] = [
        (index, each, sequences if isinstance(each, SavedSequence) else drivers) for index, each in enumerate(saved)
    ]
    # One animation that the game has made again on its Clock brings all that were on that Clock to it.
    drivers.pair([each for each in saved if not isinstance(each, SavedSequence)])
    sequences.pair([each for each in saved if isinstance(each, SavedSequence)])
    handles = {}
    # Tween components go first, since another animation may have one for its target.
    for index, each, kind in sorted(work, key=lambda entry: getattr(entry[1], "component_of", None) is None):
        try:
            handles[index] = kind.resume(each)
        except UnsavableError:
            pass  # the save warned of it
        except (GambolError, msgspec.ValidationError) as error:
            raise AssetError(f"animations[{index}]: {error}") from error
    for animation in [*scheduler.live]:  # a load drops the callbacks that any other is waiting for
        animation._on_restored()
    return [handles[index] for index in sorted(handles)]


class _DriverLoader:
    """Cancels the game's other animations on the saved entities, and pairs each saved one with its namesake."""

    def __init__(self, present: list[Animation], loader: Loader, saver: Saver, clocks: ClockLoader) -> None:
        self._loader = loader
        self._clocks = clocks
        self._present: defaultdict[Any, list[Animation]] = defaultdict(list)
        self._namesakes: dict[int, Animation] = {}  # by the id of a saved one
        self._undone = {each for each in present if _is_undone(each)}
        for animation in present:
            form = format_of(animation)
            address = address_of(animation, form.paths_of(animation), saver)
            if address and is_covered(address, loader):
                keyed = animation._accessors[: len(address.paths)] if address.target is not None else ()
                self._present[form, property_ids(keyed), *address.characters].append(animation)
                animation._on_undone()

    def pair(self, saved: Iterable[Any]) -> None:
        """Look for those that the game has given the same definitions. Twins pair up in the order of their making."""
        twins: defaultdict[tuple[Animation, ...], list[Any]] = defaultdict(list)
        for each in saved:
            with suppress(GambolError):  # it is reported in its turn, unless it only waits for a Tween component
                twins[self._namesakes_of(each)].append(each)
        for namesakes, group in twins.items():
            # If the game has made fewer, it has more likely left out those that are over.
            remade = sorted(group, key=lambda each: (_has_ended(each), _twins_before(each)))[: len(namesakes)]
            # If it has more, it has just made the newest again. Those that a restore has undone come last.
            usable = max(len(remade), sum(each not in self._undone for each in namesakes))
            newest = namesakes[usable - len(remade) : usable]
            for each, namesake in zip(sorted(remade, key=_twins_before), newest, strict=True):
                self._namesakes[id(each)] = namesake
                self._clocks.offer(each.clock, namesake._parent_clock)

    def _namesakes_of(self, saved: Any) -> tuple[Animation, ...]:
        characters = map(self._loader.entity, saved.characters)
        candidates = self._present.get((type(saved), property_ids(locate(saved, self._loader)[1]), *characters), ())
        return tuple(each for each in candidates if _is_namesake(saved, each))

    def resume(self, saved: Any) -> Animation:
        target, accessors = locate(saved, self._loader)
        animation = self._namesakes.get(id(saved)) or saved.make(target, accessors, self._loader)
        if animation._scheduler is None:
            animation._bind(self._loader.world.service(TweenScheduler), target, accessors)
        resume_driver(animation, saved, self._loader, self._clocks)
        return animation


def _has_ended(saved: Any) -> bool:
    return isinstance(saved, SavedTimeline) and saved.ended is not None


def _twins_before(saved: Any) -> int:
    return saved.twins_before if isinstance(saved, SavedTimeline) else 0


def _is_namesake(saved: Any, animation: Animation) -> bool:
    is_component = getattr(animation, "_world", None) is not None
    return is_component == (getattr(saved, "component_of", None) is not None) and has_definition(animation, saved)
