"""The Animator component."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pyglm import glm

from ..assets.controller.reader import read_one_shot
from ..engine.arrays import Floats
from ..engine.avatars import own_modifiers
from ..engine.data.clip import Clip
from ..engine.data.controller import BASE_LAYER, Controller, EventKey
from ..engine.data.model import Model
from ..engine.data.overlay import MAX_SPEED, Overlay
from ..engine.errors import ArgumentError, AssetError, UnknownNameError, no_such
from ..engine.graph.added_events import AddedEvents
from ..engine.graph.animator_data import AnimatorData
from ..engine.graph.building import SLOT, CompiledGraph, Overrides
from ..engine.graph.cache import compiled_graph
from ..engine.graph.clip_table import SlotClip
from ..engine.graph.explain import explain
from ..engine.graph.instance import GraphInstance
from ..engine.graph.overlays import fits, is_idle, is_playing_shot, start_shot
from ..engine.graph.playback import update_directions
from ..engine.graph.resolve import check_mask
from ..engine.graph.saving import StateWalker, load_instance
from ..engine.graph.state import AnimatorSettings, Warp
from ..engine.graph.warping import clock_to_phase
from ..engine.math.crossing import TOLERANCE
from ..engine.modifiers.base import Modifier
from ..engine.modifiers.stack import CONSTRAINTS, MODELS_OWN, NO_MODIFIERS, OUTSIDE_POSES, SPRINGS, ModifierStack
from ..engine.native.pool import Pool
from ..engine.native.state import LARGEST, restore_row
from ..engine.native.structs import Float32, Span
from ..engine.outside_poses import OutsidePose
from ..engine.pose.layout import MATRIX
from ..engine.pose.release import fade_out
from ..engine.posing import PREVIEW, pose_now
from .animator_layer import AnimatorLayer
from .animator_saving import load_state, save_state
from .arguments import as_count, as_number, as_vector
from .clip_lookup import carried_clip, checked_overrides, find_clip, successor
from .expressions import Expressions
from .listeners import Connection, Handler, Listeners
from .loading import ControllerSource, as_controller, as_model
from .node_handle import NodeHandle
from .one_shot import OneShot, OneShotRegistry
from .outside_pose import as_joints, as_matrices, node_matrices, release_values
from .root_choice import root_of
from .scripts import Scripts
from .transform import Transform
from .world.characters import CharacterRegistry
from .world.spares import add_spare, discard_spare
from .world.state import Component, WorldState, current_world, existing_world

ClipSource = Clip | str | int
_rows = Pool(AnimatorData, AnimatorSettings(speed=1.0, apply_root_motion=True))
_OVERLAYS_KEPT = 8
_SLOT_CLIPS_KEPT = 128


class RootDelta(NamedTuple):
    """One tick's root motion, in the entity's own space as it stood before the move."""

    translation: glm.vec3  # `transform.rotation * (transform.scale * translation)` is what is added to its position
    rotation: glm.quat  # about +Y; it multiplies the entity's rotation from the right
    yaw: float  # the same turn, in degrees


class Animator(Component):
    """Poses a model: it loops a clip, or runs a controller. With neither, the model stands at rest."""

    __slots__ = (
        "_added_events",
        "_handles",
        "_instance",
        "_listeners",
        "_modifiers",
        "_outside_pose",
        "_parameter_words",
        "_row",
        "_words",
    )
    _lock_free = ("set", "unscaled", "pose_interval", "root_delta", "node", "on")
    _lock_free += ("state", "clip", "time", "finished", "fading", "seek")  # its base layer takes the lock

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
        self._listeners: Listeners | None = None
        self._added_events: AddedEvents | None = None
        self._handles: dict[int, NodeHandle] | None = None
        self._modifiers = NO_MODIFIERS
        self._outside_pose: OutsidePose | None = None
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

    # Playback

    def layer(self, name: str | int) -> AnimatorLayer:
        """A layer by name or number. The file's own states are layer 0, "Base"."""
        names = [layer.name for layer in self.layers]
        if isinstance(name, int) and 0 <= name < len(names):
            name = names[name]
        if not isinstance(name, str) or name not in names:
            raise UnknownNameError(no_such("layer", name, names))
        return AnimatorLayer(self, name)

    @property
    def layers(self) -> tuple[AnimatorLayer, ...]:
        """Every layer, the base first."""
        return tuple(AnimatorLayer(self, layer.name) for layer in self._instance.graph.definition.layers)

    @property
    def _base(self) -> AnimatorLayer:
        return AnimatorLayer(self, BASE_LAYER)

    @property
    def state(self) -> str | None:
        """The base layer's state. Without a controller it is the clip's name, or None at rest."""
        return self._base.state

    @property
    def clip(self) -> Clip | None:
        """The clip that plays; of a blend, the heaviest. Setting it cuts to another, and None stands at rest."""
        return self._base.clip

    @clip.setter
    def clip(self, clip: ClipSource | None) -> None:
        if self.controller:
            raise ArgumentError("the controller chooses this animator's clips: play a state, or set controller to None")
        self.play(clip)

    @property
    def loop(self) -> bool:
        """Whether the clip starts again at its end. Under a controller, setting it lasts until the next state."""
        return self._instance.layer(0).current.loop

    @loop.setter
    def loop(self, loop: bool) -> None:
        self._instance.layer(0).current.loop = bool(loop)

    @property
    def speed(self) -> float:
        """Scales playback and fades. A negative one plays backwards."""
        return self._row.speed

    @speed.setter
    def speed(self, speed: float) -> None:
        before = self._row.speed
        self._row.speed = as_number(speed, "speed")
        if before * self._row.speed <= 0:  # which end counts as the end may have changed
            update_directions(self._row)

    @property
    def unscaled(self) -> bool:
        """Whether it ignores `runtime.time_scale`."""
        return self._row.unscaled

    @unscaled.setter
    def unscaled(self, unscaled: bool) -> None:
        self._row.unscaled = bool(unscaled)

    @property
    def time(self) -> float:
        """Seconds into the clip. Setting it is a `seek`."""
        return self._base.time

    @time.setter
    def time(self, seconds: float) -> None:
        self.seek(seconds)

    @property
    def phase(self) -> float:
        """The share of the clip that has played, 0 to 1. Setting it is a `seek`."""
        return self._base.phase

    @phase.setter
    def phase(self, phase: float) -> None:
        self.seek(as_number(phase, "phase") * self._instance.layer(0).current.duration)

    @property
    def finished(self) -> bool:
        """Whether a clip that does not loop has reached its end."""
        return self._base.finished

    @property
    def fading(self) -> bool:
        """Whether the base layer is in a fade."""
        return self._base.fading

    def seek(self, seconds: float) -> None:
        """Move the playhead, firing nothing. The pose follows on the next tick, even one of 0 s."""
        self._base.seek(seconds)

    def play(
        self,
        clip: ClipSource | None = None,
        fade: float = 0.0,
        restart: bool = False,
        *,
        state: str | None = None,
        layer: str | int = 0,
        inertial: bool = False,
    ) -> None:
        """Go to a clip, or under a controller to a state, fading over `fade` seconds from the present pose.

        Asking for what already plays changes nothing without `restart`, so this may be called on every frame.
        """
        instance = self._instance
        wanted = clip if state is None else state
        fade = as_number(fade, "fade", least=0)
        index = self.layer(layer)._index if layer != 0 else 0
        playback = instance.playback(index)
        if instance.graph.states[playback.state] is SLOT:
            found = None if wanted is None else find_clip(instance.graph.clip_source, wanted)
            clip_index = instance.clip_index(SlotClip(found))
            if restart or clip_index != playback.clip:
                instance.play(index, playback.state, fade, bool(inertial), clip_index, playback.loop)
            return
        states = instance.graph.state_indices[index]
        groups = instance.graph.layers[index].groups
        if isinstance(wanted, str) and wanted in groups:
            first = min(states.values())
            destination = first + groups[wanted].start
            is_there = playback.state - first in groups[wanted].members
        elif isinstance(wanted, str) and wanted in states:
            destination = states[wanted]
            is_there = playback.state == destination
        else:
            raise self._unknown("state", wanted, [*states, *groups])
        if restart or not is_there:
            instance.play(index, destination, fade, bool(inertial))
            instance.layer(index).skips_transitions = True

    def _find_clip(self, clip: ClipSource) -> Clip:
        return find_clip(self._instance.graph.clip_source, clip)

    def explain(self) -> str:
        """Say which transitions the last tick tried, and why each did or did not hold."""
        return explain(self._instance)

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
        if on_end is not None and not callable(on_end):
            raise ArgumentError(f"on_end must be a function that takes the one-shot, not {on_end!r}")
        weights, keys, spans = read_one_shot(mask, events, windows)
        overlay = Overlay(tuple(sorted((weights or {}).items())))
        if weights and overlay not in self._instance.graph.overlays:
            check_mask(weights, self.model)
        self._add_overlay(overlay)
        start_shot(self._instance, overlay, SlotClip(found, keys, spans), *fades, speed)
        return (self._world or current_world()).service(OneShotRegistry).start(self, overlay, on_end)

    def _add_overlay(self, overlay: Overlay) -> None:
        """Unless it has it. Now and then this also drops idle overlays, and the slot clips that no longer play."""
        instance = self._instance
        overlays = instance.graph.overlays
        is_cluttered = len(instance.clips.entries) > len(instance.graph.clip_table.entries) + _SLOT_CLIPS_KEPT
        if overlay not in overlays or is_cluttered:
            kept = [each for each in overlays if len(overlays) < _OVERLAYS_KEPT or not is_idle(instance, each)]
            self._change_graph(instance.graph, overlays=[*kept, overlay])

    def _end_lost_shots(self, *, every: bool = False) -> None:
        """Cancel the handles of one-shots that this animator no longer plays."""
        if world := self._world or existing_world():
            registry = world.service(OneShotRegistry)
            for shot in registry.playing(self).values():
                if every or not is_playing_shot(self._instance, shot._overlay):
                    registry.end(shot, completed=False)

    # Parameters and triggers

    def set(self, name: str, value: float | bool, damping: float = 0.0) -> None:
        """Set a parameter, or with `damping` ease it: its gap to `value` shrinks to 37% in that many seconds."""
        try:
            if value < 1e999 and value > -1e999 and not damping:  # the infinities, as constants; NaN fails too
                self._words[self._parameter_words[name]] = value
                return
        except (KeyError, TypeError, ValueError, OverflowError):
            pass
        parameter = self._parameter(name)
        goal = as_number(value, f'parameter "{name}"')
        if as_number(damping, "damping", least=0) > 0:
            parameter.damped_value = self.get(name)
            parameter.goal = goal
            parameter.damping = damping
            parameter.value = math.nan
            self._row.may_be_damping = True
        else:
            parameter.value = goal

    def get(self, name: str) -> Any:
        """A parameter's present value, or whether a trigger is waiting to be seen."""
        controller = self._instance.graph.definition
        if name in controller.triggers:
            trigger = self._trigger(name)
            return bool(trigger.unseen_by or trigger.hold)
        parameter = self._parameter(name)
        if math.isnan(value := parameter.value):
            return parameter.damped_value
        return bool(value) if isinstance(controller.parameters[name], bool) and value in (0, 1) else value

    def trigger(self, name: str, hold: float = 0.0) -> None:
        """Set a trigger for the next time transitions are tried. Unused, it waits `hold` seconds for one to use it."""
        trigger = self._trigger(name)
        trigger.hold = as_number(hold, "hold", least=0)
        trigger.unseen_by = (1 << len(self._instance.graph.definition.layers)) - 1
        self._row.may_have_triggers = True

    def reset_trigger(self, name: str) -> None:
        """Take back a trigger that is waiting."""
        trigger = self._trigger(name)
        trigger.hold = trigger.unseen_by = 0

    def _trigger(self, name: str) -> Any:
        controller = self._instance.graph.definition
        if name in controller.parameters:
            raise ArgumentError(f'"{name}" is a parameter, not a trigger: call set("{name}", value)')
        if name not in controller.triggers:
            raise self._unknown("trigger", name, controller.triggers)
        return self._instance.state_row("triggers", name)

    def _parameter(self, name: str) -> Any:
        controller = self._instance.graph.definition
        if name in controller.triggers:
            raise ArgumentError(f'"{name}" is a trigger, not a parameter: call trigger("{name}")')
        if name not in controller.parameters:
            raise self._unknown("parameter", name, controller.parameters)
        return self._instance.state_row("parameters", name)

    def _unknown(self, kind: str, name: object, known: Iterable[str]) -> UnknownNameError:
        if self.controller is None:
            return UnknownNameError(f'no {kind} "{name}": this animator has no controller')
        return UnknownNameError(f"{self.controller.name}: {no_such(kind, name, known)}")

    # Events and windows

    @property
    def windows(self) -> frozenset[str]:
        """The names of the windows that are open, as of the last tick."""
        return frozenset(self._instance.open_windows().values())

    def on(self, name: str, handler: Handler) -> Connection:
        """Call `handler(event)` whenever an event of this name fires. The result has `.disconnect()`."""
        if self._listeners is None:
            self._listeners = Listeners()
        return self._listeners.add(name, handler)

    def add_event(self, clip: ClipSource, time: float, name: str, *args: Any) -> None:
        """Fire an event whenever this animator passes `time` seconds in a clip, with or without a controller."""
        entries = self._instance.clips.entries[: len(self._instance.graph.clip_table.entries)]
        named = [each.clip for each in entries if each.clip and clip in (each.name, each.clip.name)]
        found = named[0] if named else self._find_clip(clip)
        time = as_number(time, f'the time of an event in "{found.label}"', least=0, most=found.duration + TOLERANCE)
        if not isinstance(name, str) or not name or name.startswith("_"):
            raise ArgumentError(f"an event's name must be text that does not start with an underscore, not {name!r}")
        self._add_events([(found, EventKey(time, name, args))], self._added_events)

    def _add_events(self, events: Iterable[tuple[Clip, EventKey]], to: AddedEvents | None) -> None:
        added = to or AddedEvents()
        for clip, key in events:
            added.add(clip, key)
        self._row.added_events = added.span
        self._added_events = added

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

    def warp_to(self, position: Any, heading: float | None = None, until: float = 1.0) -> None:
        """Bend the rest of the current state's root motion, to reach a world position when its phase is `until`.

        `heading` is in degrees about +Y; None leaves the turning to the clip. Leaving the state ends the warp.
        """
        warp = Warp(True, heading is not None, as_vector(position, "position", LARGEST))
        warp.heading = math.radians(as_number(heading, "heading") % 360) if heading is not None else 0.0
        warp.until = as_number(until, "until", least=0, most=1)
        if self._instance.graph.root is None:
            raise ArgumentError("warp_to bends root motion, so set root_motion = True first")
        if clock_to_phase(self._instance.layer(0).current, warp.until) <= TOLERANCE:
            raise ArgumentError(f"until must be a phase still ahead, not {until!r}: the state is at {self.phase:g}")
        restore_row(self._row.warp, bytes(warp))

    # The pose

    @property
    def pose_interval(self) -> int:
        """Pose on every nth tick, staggered by entity; 0 is never. States, events and root motion run on every tick.

        When it leaves 0, the next tick poses the character.
        """
        return self._row.pose_interval

    @pose_interval.setter
    def pose_interval(self, ticks: int) -> None:
        before = self._row.pose_interval
        self._row.pose_interval = as_count(ticks, "pose_interval")
        if ticks and not before:
            self._row.needs_pose = True

    def _pose(self) -> None:
        pose_now(self._row, self._instance.graph.workspace)

    def _matrix_offset(self, node: str | int) -> int:
        graph = self._instance.graph
        return graph.skeleton.joints[graph.model.node(node).index] * MATRIX

    def _socket(self, node: str | int) -> Span[Float32]:
        return self._instance.model_pose.part(self._matrix_offset(node), MATRIX)

    @property
    def _scalars(self) -> Floats:
        return self._instance.model_pose.array[self._instance.graph.skeleton.joint_count * MATRIX :]

    def node_matrix(self, node: str | int, *, before_ik: bool = False) -> glm.mat4:
        """A node's matrix in model space, as last posed. A node is given by name or by glTF index.

        With `before_ik` it is worked out afresh from where playback now stands, and without any IK.
        """
        at = self._matrix_offset(node)
        matrices = self._instance.model_pose
        if before_ik:
            work = self._instance.graph.workspace
            pose_now(self._row, work, PREVIEW)
            matrices = work.preview
        return glm.mat4(*matrices.array[at : at + MATRIX].tolist())

    def node_world_matrix(self, node: str | int, *, before_ik: bool = False) -> glm.mat4:
        """`node_matrix` in the world, through its entity's Transform as that now stands."""
        current_world()  # before `install`, there may be none to adopt it
        world = self._settled()
        matrix = self.node_matrix(node, before_ik=before_ik)
        transform = world and world.member(self._entity, Transform)
        return transform.world_matrix * matrix if transform else matrix  # pyright: ignore[reportReturnType]

    @property
    def node_matrices(self) -> Floats:
        """Every `node_matrix` as a read-only (nodes, 4, 4) array, in glTF's node order and each column-major."""
        return node_matrices(self._instance)

    def morph_weights(self, node: str | int) -> Floats:
        """A copy of the present weights of a node's morph targets."""
        index = self.model.node(node).index
        starts = self._instance.graph.skeleton.morph_starts
        return self._scalars[starts[index] : starts[index + 1]].copy()

    @property
    def expressions(self) -> Expressions:
        """A VRM avatar's expressions, from 0 to 1: `expressions["happy"] = 1`. `del` gives one back to the clips."""
        return Expressions(self)

    def pointer_value(self, pointer: str) -> float | tuple[float, ...]:
        """The present value of a KHR_animation_pointer target, such as "/cameras/0/perspective/yfov"."""
        if pointer not in self.model.pointers:
            raise UnknownNameError(f"{self.model.name}: {no_such('animated pointer', pointer, self.model.pointers)}")
        start = self._instance.graph.skeleton.pointer_starts[pointer]
        values = self._scalars[start : start + len(self.model.pointers[pointer])].tolist()
        return values[0] if len(values) == 1 else tuple(values)

    @property
    def pointer_values(self) -> dict[str, float | tuple[float, ...]]:
        """The present value of every material, light and camera property that the model's clips animate."""
        return {pointer: self.pointer_value(pointer) for pointer in self.model.pointers}

    def node(self, node: str | int) -> NodeHandle:
        """A handle that reads a node's local values, and drives them on top of the clip."""
        index = self.model.node(node).index
        if self._handles is None:
            self._handles = {}
        if index not in self._handles:
            self._handles[index] = NodeHandle(self, index)
        return self._handles[index]

    def _set_modifiers(self, modifiers: Sequence[Modifier] = (), group: int = CONSTRAINTS) -> None:
        """Replace one group of the stack."""
        groups = self._modifiers.groups.copy()
        groups[group] = tuple(modifiers)
        if groups == self._modifiers.groups:
            return
        self._modifiers = ModifierStack(groups) if any(groups) else NO_MODIFIERS
        self._row.modifiers = self._modifiers.rows
        if self._world:
            listed = self._world.service(CharacterRegistry).with_modifiers
            listed.add(self._row, self) if any(groups) else listed.discard(self._row)
        if self._row.awaits_modifiers:  # between two steps of a tick
            self._pose()

    # Poses from outside

    def set_pose(
        self, nodes: Iterable[str | int], matrices: ArrayLike | Sequence[glm.mat4], weight: float = 1.0
    ) -> None:
        """Hold nodes at world matrices, laid out as in `node_matrices`, until the next call or a release.

        They are blended over the animation by `weight`, from the next tick on. The nodes below them follow.
        """
        joints = as_joints(nodes, self.model)
        checked = as_matrices(matrices, len(joints))
        weight = min(max(as_number(weight, "weight"), 0.0), 1.0)
        self._needed_outside_pose().hold(joints, checked, weight)

    def release_pose(self, fade: float = 0.0) -> None:
        """Give the nodes that `set_pose` holds back to the animation, over `fade` seconds."""
        fade = as_number(fade, "fade", least=0)
        if self._outside_pose:
            fade_out(self._outside_pose.weight, fade)

    def _fade_node(self, node: int, paths: Sequence[str], fade: float, *, is_whole: bool) -> None:
        """For a handle that is about to stop driving these properties."""
        if fade or self._outside_pose:
            outside = self._needed_outside_pose()
            release_values(self._instance, outside, node, paths, fade)
            if is_whole:
                fade_out(outside.joint(node).weight, fade)

    def _needed_outside_pose(self) -> OutsidePose:
        outside = self._outside_pose or OutsidePose(self.model)
        self._set_outside_pose(outside)
        return outside

    def _set_outside_pose(self, outside: OutsidePose | None) -> None:
        if outside is self._outside_pose:
            return
        self._outside_pose = outside
        self._row.outside_pose = outside and outside.tables
        if self._world:
            listed = self._world.service(CharacterRegistry).with_outside_pose
            listed.add(self._row, self) if outside else listed.discard(self._row)
        self._set_modifiers([outside] if outside else [], OUTSIDE_POSES)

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
        self._take_over(loaded.instance)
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
        self._take_over(instance)
        if before.overlays:
            self._end_lost_shots()

    def _take_over(self, instance: GraphInstance) -> None:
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
            self._add_events([(successor(clip, before, instance), key) for clip, key in self._added_events.keys], None)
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
        self._instance = instance
        # For `set`, which a game calls many times a frame.
        self._parameter_words = instance.graph.parameter_words
        self._words: Any = instance.state.array.data.cast("B").cast("d") if self._parameter_words else None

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
            self._end_lost_shots(every=True)

    def _on_siblings_changed(self, world: WorldState) -> None:
        transform = world.member(self._entity, Transform)
        self._row.transform = transform and transform._row
        scripts = world.member(self._entity, Scripts)
        self._row.reports_windows = scripts is not None
        if scripts:
            world.service(CharacterRegistry).window_listeners[scripts] = None

    def __repr__(self) -> str:
        return f"Animator({self.model.name!r}, state={self.state!r}, time={self.time:.3f})"
