"""An Animator's row and mind, and how they are tied to the rest of its entity."""

from typing import Any

import numpy as np

from ...engine.control.actor import Actor
from ...engine.control.building import Plan, marks_in
from ...engine.control.mind import Mind
from ...engine.control.saving import SavedClip, SavedMind, load_mind, save_mind
from ...engine.control.tables import Mark
from ...engine.data.clip import Clip
from ...engine.data.controller import EventKey
from ...engine.native.pool import Pool
from ...engine.native.structs import Span, dtype_of
from ...engine.pose.ik import Chain
from ...engine.pose.skeleton import skeleton_of
from ...engine.posing import pose_now
from ..listeners import Listeners
from ..transform import Transform
from ..world.characters import CharacterRegistry
from ..world.state import Component, WorldState
from .clip_lookup import borrowed_clips, find_saved, successor

_actors = Pool(Actor)
_NO_CHAINS = Span.of(Chain, 0)


class AnimatorBase(Component, abstract=True):
    __slots__ = ("_added_events", "_handles", "_listeners", "_mind", "_row", "_slots", "_values")

    def __init__(self, plan: Plan) -> None:
        super().__init__()
        self._row = _actors.take()
        self._row.speed, self._row.pose_interval, self._row.applies_root_motion = 1.0, 1, True
        self._listeners: Listeners | None = None
        self._added_events: tuple[tuple[Clip, EventKey], ...] = ()
        self._handles: dict[int, Any] | None = None
        self._use(Mind(plan, self._row))

    def _use(self, mind: Mind) -> None:
        self._mind = mind
        self._slots = mind.plan.parameters
        self._values: Any = mind.section("parameters").data if self._slots else None

    def _change_mind(self, mind: Mind) -> None:
        """Take on another mind, and tell all that follows this animator."""
        world, before = self._world, self._mind.plan
        if world:
            self._on_removed(world)
        mind.inhabit(self._row)
        self._use(mind)
        if mind.plan.model is not before.model:
            self._handles = None
        self._set_added_events(tuple((successor(clip, before, mind), key) for clip, key in self._added_events))
        if world:
            self._on_added(world)
            world.relink([self._entity])

    def _follow_plan(
        self, plan: Plan, saved: SavedMind | None = None, *, whole: bool = False, reloading: bool = False
    ) -> list[str]:
        """Change plans, carrying state over by name. Returns what was lost; with `whole`, a loss changes nothing."""
        before, trial = self._mind, Actor(speed=self._row.speed)
        mind = Mind(plan, trial)
        playing: dict[int, Clip] = {}
        if saved is None:
            saved = save_mind(before, self._row)
            playing = borrowed_clips(before, saved, unless_in_a_file=reloading)

        def find(clip: SavedClip) -> Clip:
            return playing.get(id(clip)) or find_saved(before, plan, clip)

        lost = load_mind(mind, trial, saved, find, keeps_loops=not reloading)
        if not (whole and lost):
            if plan.model is before.plan.model:
                mind.take_buffers(before)
            self._row.easing, self._row.triggered = trial.easing, trial.triggered
            self._change_mind(mind)
        return lost

    def _set_added_events(self, events: tuple[tuple[Clip, EventKey], ...]) -> None:
        self._added_events = events
        marks = [marks_in(clip, [(key.time, ~n)], id(clip)).array for n, (clip, key) in enumerate(events)]
        self._row.marks = Span(np.concatenate([np.zeros(0, dtype_of(Mark)), *marks]))

    def _pose(self) -> None:
        pose_now(self._row)

    def _on_added(self, world: WorldState) -> None:
        characters, rig = world.service(CharacterRegistry), skeleton_of(self._mind.plan.model)
        self._row.entity = self._entity
        characters.actors.add(self._row, self)
        characters.largest_pose = max(characters.largest_pose, rig.pose_size)
        characters.slots += rig.slot_count
        characters.parameter_cells.clear()
        characters.touch_attached(self._entity)

    def _on_removed(self, world: WorldState) -> None:
        characters, row = world.service(CharacterRegistry), self._row
        characters.actors.discard(row)
        characters.movers.discard(row)
        characters.slots -= skeleton_of(self._mind.plan.model).slot_count
        characters.parameter_cells.clear()
        characters.touch_attached(self._entity)
        row.transform = row.skin = None
        self._set_chains()

    def _on_siblings_changed(self, world: WorldState) -> None:
        transform = world.member(self._entity, Transform)
        self._row.transform = transform and transform._row
        self._list_as_mover(world)

    def _set_chains(self, chains: Span[Chain] = _NO_CHAINS) -> None:
        self._row.chains = chains
        if self._world:
            self._list_as_mover(self._world)

    def _list_as_mover(self, world: WorldState) -> None:
        characters, row = world.service(CharacterRegistry), self._row
        if row in characters.actors and (row.has_root_motion or len(row.chains)):
            characters.movers.add(row)
        else:
            characters.movers.discard(row)
