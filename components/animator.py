"""The Animator component: its graph, and its place in the world. Its base classes hold the other calls."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from pyglm import glm

from ..assets.controller.reader import read_one_shot
from ..engine.avatars import own_modifiers
from ..engine.data.clip import Clip
from ..engine.data.controller import Controller
from ..engine.data.model import Model
from ..engine.data.overlay import MAX_SPEED, Overlay
from ..engine.errors import ArgumentError, AssetError
from ..engine.graph.animator_data import AnimatorData
from ..engine.graph.building import CompiledGraph, Overrides
from ..engine.graph.cache import compiled_graph
from ..engine.graph.clip_table import SlotClip
from ..engine.graph.instance import GraphInstance
from ..engine.graph.overlays import fits, is_idle, is_playing_shot, start_shot
from ..engine.graph.resolve import check_mask
from ..engine.graph.saving import StateWalker, load_instance
from ..engine.graph.state import AnimatorSettings, Warp
from ..engine.graph.warping import clock_to_phase
from ..engine.math.crossing import TOLERANCE
from ..engine.modifiers.stack import MODELS_OWN, NO_MODIFIERS, SPRINGS
from ..engine.native.pool import Pool
from ..engine.native.state import LARGEST, restore_row
from .animator_base import ClipSource
from .animator_events import AnimatorEvents
from .animator_parameters import AnimatorParameters
from .animator_playback import AnimatorPlayback
from .animator_pose import AnimatorPose
from .animator_saving import load_state, save_state
from .arguments import as_count, as_number, as_vector
from .callbacks import as_callback
from .clip_lookup import carried_clip, checked_overrides, find_clip, successor
from .guarded import world_lock
from .loading import ControllerSource, as_controller, as_model
from .one_shot import OneShot, OneShotRegistry
from .root_choice import root_of
from .scripts import Scripts
from .transform import Transform
from .vector_types import VectorLike
from .world.characters import CharacterRegistry
from .world.spares import add_spare, discard_spare
from .world.state import WorldState, current_world, existing_world

_rows = Pool(AnimatorData, AnimatorSettings(speed=1.0, apply_root_motion=True))
_OVERLAYS_KEPT = 8
_SLOT_CLIPS_KEPT = 128


class RootDelta(NamedTuple):
    """One tick's root motion, in the entity's own space as it stood before the move."""

    translation: glm.vec3  # `transform.rotation * (transform.scale * translation)` is what is added to its position
    rotation: glm.quat  # about +Y; it multiplies the entity's rotation from the right
    yaw: float  # the same turn, in degrees


class Animator(AnimatorPlayback, AnimatorParameters, AnimatorEvents, AnimatorPose):
    """Poses a model: it loops a clip, or runs a controller. With neither, the model stands at rest."""

    __slots__ = ()

    def __init__(
        self,
        model: Model,
        *,
        clip: ClipSource | None = None,
        controller: ControllerSource | None = None,
        loop: bool = True,
        speed: float = 1.0,
        unscaled: bool = False,
        root_motion: bool | str | int = False,
        pose_interval: int = 1,
        overrides: Mapping[str, ClipSource] | None = None,
    ) -> None:
        super().__init__()
        model = as_model(model)
        graph = compiled_graph(model, as_controller(controller), root_of(model, root_motion), model)
        self._row = _rows.take()
        self._row.unscaled = bool(unscaled)
        self._row.pose_interval = as_count(pose_interval, "pose_interval")
        self._listeners = None
        self._added_events = None
        self._handles = None
        self._modifiers = NO_MODIFIERS
        self._outside_pose = None
        self._use(GraphInstance(graph, self._row, checked_overrides(graph, overrides) if overrides else ()))
        if as_number(speed, "speed") != 1.0:
            self.speed = speed
        self._instance.begin(None if clip is None else find_clip(model, clip), bool(loop))
        if model._avatar.constraints or model._avatar.expressions:
            self._set_modifiers(own_modifiers(model), MODELS_OWN)
            self._pose()
        add_spare(self)

    @property
    def model(self) -> Model:
        """The model that it poses. Setting it keeps the state, time and parameters, by name."""
        return self._instance.graph.model

    @model.setter
    def model(self, model: Model) -> None:
        model = as_model(model)
        if model is not self.model:
            self._change_graph(compiled_graph(model, self.controller, root_of(model, self.root_motion), model))
            self._pose()

    @property
    def controller(self) -> Controller | None:
        """Set it to a path, a dict, a Controller or None. It starts afresh, but parameters carry over by name."""
        return self._instance.graph.controller

    @controller.setter
    def controller(self, source: ControllerSource | None) -> None:
        controller = as_controller(source)
        before = self._instance.graph
        if controller is not before.controller:
            clip = self.clip
            self._change_graph(compiled_graph(before.model, controller, before.root, before.clip_source), restart=True)
            if controller is None:
                self.play(clip)

    @property
    def overrides(self) -> Mapping[str, Clip]:
        """Clips that play in place of the controller's, by the names that it gives them. Set it whole."""
        return MappingProxyType(dict(self._instance.overrides))

    @overrides.setter
    def overrides(self, overrides: Mapping[str, ClipSource] | None) -> None:
        checked = checked_overrides(self._instance.graph, {} if overrides is None else overrides)
        if checked != self._instance.overrides:
            self._change_graph(self._instance.graph, overrides=checked)

    # One-shots

    def play_once(
        self,
        clip: ClipSource,
        *,
        fade_in: float = 0.1,
        fade_out: float = 0.2,
        mask: str | Sequence[str] | Mapping[str, float] | None = None,
        speed: float = 1,
        events: Sequence[Mapping[str, Any]] = (),
        windows: Sequence[Mapping[str, Any]] = (),
        on_end: Callable[[OneShot], object] | None = None,
    ) -> OneShot:
        """Play a clip over whatever the animator is doing, which runs on beneath. It has faded out when the clip ends.

        `mask`, `events` and `windows` are written as in a controller. A later one with the same mask interrupts it.
        """
        found = self._find_clip(clip)
        self._instance.graph.check_clip(found)
        fades = (
            as_number(fade_in, "fade_in", least=0, most=LARGEST),
            as_number(fade_out, "fade_out", least=0, most=LARGEST),
        )
        if not (speed := as_number(speed, "speed", least=-MAX_SPEED, most=MAX_SPEED)):
            raise ArgumentError("a one-shot at speed 0 would never end; for a pause, set the animator's speed")
        if on_end is not None:
            as_callback(on_end, "on_end")
        weights, keys, spans = read_one_shot(mask, events, windows)
        overlay = Overlay(tuple(sorted((weights or {}).items())))
        if weights and overlay not in self._instance.graph.overlays:
            check_mask(weights, self.model)
        self._add_overlay(overlay)
        start_shot(self._instance, overlay, SlotClip(found, keys, spans), *fades, speed)
        with world_lock:  # also while it is on no entity, since the handle belongs to a world
            return (self._world or current_world()).service(OneShotRegistry).start(self, overlay, on_end)

    def _add_overlay(self, overlay: Overlay) -> None:
        """Unless it has it. Now and then this also drops idle overlays, and the slot clips that no longer play."""
        instance = self._instance
        overlays = instance.graph.overlays
        is_cluttered = len(instance.clips.entries) > len(instance.graph.clip_table.entries) + _SLOT_CLIPS_KEPT
        if overlay not in overlays or is_cluttered:
            kept = [each for each in overlays if len(overlays) < _OVERLAYS_KEPT or not is_idle(instance, each)]
            self._change_graph(instance.graph, overlays=[*kept, overlay])

    def _end_lost_shots(self, world: WorldState | None = None, *, every: bool = False) -> None:
        """Cancel the handles of one-shots that this animator no longer plays."""
        if world := world or self._world or existing_world():
            registry = world.service(OneShotRegistry)
            for shot in registry.playing(self).values():
                if every or not is_playing_shot(self._instance, shot._overlay):
                    registry.end(shot, completed=False)

    # Root motion

    @property
    def root_motion(self) -> bool | str | int:
        """True, or a node, takes the root's travel on the ground and its turn about +Y out of the pose."""
        root = self._instance.graph.root
        if root is None or root == root_of(self.model, True):
            return root is not None
        name = self.model.nodes[root].name
        return name if name and self.model.node(name).index == root else root

    @root_motion.setter
    def root_motion(self, root_motion: bool | str | int) -> None:
        before = self._instance.graph
        root = root_of(before.model, root_motion)
        if root != before.root:
            self._change_graph(compiled_graph(before.model, before.controller, root, before.clip_source))

    @property
    def apply_root_motion(self) -> bool:
        """Whether root motion moves the Transform. False leaves that to the game, which reads `root_delta`."""
        return self._row.apply_root_motion

    @apply_root_motion.setter
    def apply_root_motion(self, applies: bool) -> None:
        self._row.apply_root_motion = bool(applies)

    @property
    def root_delta(self) -> RootDelta:
        """The last tick's root motion."""
        x, y, z, yaw = self._row.root_delta
        return RootDelta(glm.vec3(x, y, z), glm.angleAxis(yaw, glm.vec3(0, 1, 0)), glm.degrees(yaw))

    def warp_to(self, position: VectorLike, heading: float | None = None, until: float = 1.0) -> None:
        """Bend the rest of the current state's root motion, to reach a world position when its phase is `until`.

        `heading` is in degrees about +Y; None leaves the turning to the clip. Leaving the state ends the warp.
        """
        warp = Warp(True, heading is not None, as_vector(position, "position", LARGEST))
        warp.heading = math.radians(as_number(heading, "heading") % 360) if heading is not None else 0.0
        warp.until = as_number(until, "until", least=0, most=1)
        if self._instance.graph.root is None:
            raise ArgumentError("warp_to bends root motion, so set root_motion = True first")
        if self._instance.playback(0).state in self._instance.graph.matches:
            raise ArgumentError(f'warp_to bends a clip\'s course, and "{self.state}" is a Match; steer it instead')
        if clock_to_phase(self._instance.layer(0).current, warp.until) <= TOLERANCE:
            raise ArgumentError(f"until must be a phase still ahead, not {until!r}: the state is at {self.phase:g}")
        restore_row(self._row.warp, bytes(warp))

    # Saving, and changing graphs

    def save(self) -> dict[str, Any]:
        """Versioned, JSON-ready state, which `load` resumes in any process on the same model and controller."""
        self._settled()
        return save_state(self._instance, self.root_motion, self._modifiers, self._outside_pose)

    def load(self, state: Mapping[str, Any], clips: Iterable[Clip] = ()) -> None:
        """Resume from `save`, firing nothing. State that does not fit raises an AssetError, and changes nothing.

        `clips` supplies those that were made in memory, such as retargeted ones, if it was saved while playing them.
        """
        self._settled()
        loaded = load_state(state, clips, self._instance, self._modifiers)
        restore_row(self._row, bytes(loaded.settings))
        self._row.may_be_damping = self._row.may_have_triggers = True
        self._end_lost_shots(every=True)
        self._change_instance_keeping_pose(loaded.instance)
        self._set_outside_pose(loaded.outside_pose)
        self._modifiers.load(loaded.modifiers)
        self._pose()

    def _change_graph(
        self,
        graph: CompiledGraph,
        *,
        restart: bool = False,
        reloading: bool = False,
        overlays: list[Overlay] | None = None,
        overrides: Overrides | None = None,
    ) -> None:
        """Carry the state over by name, overlays and overrides too. A state that is gone gives way to the start."""
        before = self._instance.graph
        saved = StateWalker(self._instance).save()
        if graph.model is not before.model:  # their masks and clips may not fit
            saved.overlays = [each for each in saved.overlays if fits(each, graph)]
        saved.overlays = saved.overlays if overlays is None else overlays
        saved.overrides = saved.overrides if overrides is None else dict(overrides)
        kept = {each.name for each in saved.overlays} | {
            layer.name for layer in before.definition.layers if not restart
        }
        saved.layers = {name: layer for name, layer in saved.layers.items() if name in kept}
        if restart:
            saved.triggers = saved.nodes = {}
        find = partial(carried_clip, before, graph, reloading)
        instance, lost = load_instance(
            graph, saved, find, keeps_loops=not reloading, keeps_phases=overrides is not None
        )
        if reloading and lost and graph.controller is None:  # a clip that is gone had better keep playing
            raise AssetError(lost[0])
        if restart or lost or graph.root is None:
            restore_row(self._row.warp, bytes(Warp()))
        self._change_instance_keeping_pose(instance)
        if before.overlays:
            self._end_lost_shots()

    def _change_instance_keeping_pose(self, instance: GraphInstance) -> None:
        if instance.graph.model is self.model:
            instance.take_buffers(self._instance)
        self._change_instance(instance)

    def _change_instance(self, instance: GraphInstance) -> None:
        """Use another instance, and tell all that follows this animator."""
        world = self._world
        before = self._instance.graph
        if world:
            self._on_removed(world)
        if instance.graph.model is not before.model:
            self._set_modifiers((), MODELS_OWN)
        instance.attach(self._row)
        self._use(instance)
        if instance.graph.model is not before.model:
            self._handles = None
            self._set_outside_pose(self._outside_pose and self._outside_pose.carried_to(self.model))
            self._set_modifiers(own_modifiers(self.model), MODELS_OWN)
        if self._added_events:
            added = self._added_events.events
            self._add_events([each._replace(clip=successor(each.clip, before, instance)) for each in added], None)
        if world:
            self._on_added(world)
            world.relink([self._entity])

    def _capture_references(self) -> tuple[Any, ...]:
        """The objects that hold its rows, for a snapshot, which copies the rows themselves."""
        return self._instance, self._outside_pose

    def _restore_references(self, references: tuple[Any, ...]) -> None:
        instance, outside_pose = references
        if instance is not self._instance:
            self._change_instance(instance)
        self._set_outside_pose(outside_pose)
        if instance.driven.length:  # it may have had no such buffer then
            instance.driven.array[:] = np.nan
        if instance.local_pose.length:
            instance.local_pose.array[:] = np.nan

    def _use(self, instance: GraphInstance) -> None:
        words = instance.state.array.data.cast("B").cast("d") if instance.graph.parameter_words else None
        # `set` uses the last two without the lock, so no call may let another thread in between them.
        self._instance = instance
        self._parameter_words = instance.graph.parameter_words
        self._words = words

    # Its place in the world

    def _on_added(self, world: WorldState) -> None:
        characters = world.service(CharacterRegistry)
        graph = self._instance.graph
        self._row.entity = self._entity
        discard_spare(self)
        characters.animators.add(self._row, self)
        if graph.root is not None:
            characters.with_root_motion.add(self._row)
        if self._modifiers.modifiers:
            characters.with_modifiers.add(self._row, self)
        if self._outside_pose:
            characters.with_outside_pose.add(self._row, self)
        characters.make_room(graph.skeleton.pose_size, graph.most_active_clips)
        characters.joint_count += graph.skeleton.joint_count
        characters.touch_attached(self._entity)

    def _on_removed(self, world: WorldState) -> None:
        characters = world.service(CharacterRegistry)
        for listed in (characters.animators, characters.with_root_motion, characters.with_modifiers):
            listed.discard(self._row)
        characters.with_outside_pose.discard(self._row)
        characters.joint_count -= self._instance.graph.skeleton.joint_count
        characters.touch_attached(self._entity)
        self._set_modifiers()
        self._set_modifiers((), SPRINGS)
        characters.with_modifiers.discard(self._row)  # which the groups that stay have put it on again
        self._row.transform = self._row.first_skin = None
        add_spare(self)
        if self._row.reports_windows:
            self._row.reports_windows = False
            characters.window_listeners[world.members[Scripts].get(self._entity)] = None
        if self._world is None and self._instance.graph.overlays:
            self._end_lost_shots(world, every=True)

    def _on_siblings_changed(self, world: WorldState) -> None:
        transform = world.member(self._entity, Transform)
        self._row.transform = transform and transform._row
        scripts = world.member(self._entity, Scripts)
        self._row.reports_windows = scripts is not None
        if scripts:
            world.service(CharacterRegistry).window_listeners[scripts] = None

    def __repr__(self) -> str:
        return f"Animator({self.model.name!r}, state={self.state!r}, time={self.time:.3f})"
