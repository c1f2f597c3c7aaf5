"""The memory behind an actor's spans, which is replaced whole when its model, controller or root node changes."""

import ctypes

import numpy as np

from ..arrays import Floats
from ..data.clip import Clip
from ..math.geometry import clamp
from ..native.pool import aligned_floats
from ..native.structs import Span, address_in, point_span, span_over
from ..pose.skeleton import skeleton_of
from .actor import NONE, SETTLED, Actor, LayerState, Playhead
from .building import Plan, points_of
from .switching import play
from .tables import Exit, Motion

_LAYER_BYTES = ctypes.sizeof(LayerState)
_NO_POSE: Span[float] = Span(np.zeros(0, np.float32))


class Mind:
    """It takes over `actor`. Every layer starts in its first state, or without a controller at rest."""

    __slots__ = ("_played", "driven", "held", "held_velocity", "layers", "plan", "result", "state")

    def __init__(self, plan: Plan, actor: Actor) -> None:
        self.plan = plan
        self.state: Span[int] = span_over(plan.pool.take(), np.int64)
        self.layers = [
            LayerState.from_address(self.state.address + n * _LAYER_BYTES) for n in range(len(plan.machines))
        ]
        self.held = self.held_velocity = _NO_POSE
        self._played: dict[int, tuple[Clip | None, Motion]] = {}  # by address; keeps alive what snapshots point at
        self.result: Span[float] = skeleton_of(plan.model).results.take()
        self.driven = _NO_POSE
        self.state.array[:] = _first_state(plan)
        if plan.fades:
            self._make_room_to_hold(True in plan.fades)
        if not plan.controller:
            self._remember(None)
        self.inhabit(actor)

    def inhabit(self, actor: Actor) -> None:
        actor.layout, actor.portable = skeleton_of(self.plan.model).layout, self.plan.portable
        # Bare addresses, to save each character the references: whoever holds the actor holds its mind.
        for name in "state", "held", "held_velocity", "result", "driven":
            point_span(actor, name, getattr(self, name).address, getattr(self, name).length)
        actor.has_root_motion = self.plan.root is not None
        _aim_sections(actor, self.plan, self.state)

    def take_buffers(self, before: "Mind") -> None:
        """Keep the pose of the mind that this one replaces, and its buffer of driven values, which tweens write to."""
        self.result = before.result
        if len(before.driven):
            before.driven.array[:] = self.driven.array if len(self.driven) else np.nan
            self.driven = before.driven

    def section(self, name: str) -> np.ndarray:
        """A view of the layers, parameters, readings, eases or triggers."""
        return np.frombuffer(self.state.array, *self.plan.sections[name])

    def play_state(self, actor: Actor, layer: int, state: int, fade: float = 0.0, inertial: bool = False) -> None:
        motion = self.plan.machines[layer].motions[state]
        play(actor, layer, motion, Exit(fade=fade, inertial=inertial), motion.loop)

    def play_clip(
        self, actor: Actor, clip: Clip | None, *, loop: bool, fade: float = 0.0, inertial: bool = False
    ) -> None:
        play(actor, 0, self._remember(clip), Exit(fade=fade, inertial=inertial), loop)

    def _remember(self, clip: Clip | None) -> Motion:
        motion = self.plan.lone_motion(clip)
        self._played[motion.address] = clip, motion
        return motion

    def prepare_fade(self, actor: Actor, layer: int, inertial: bool) -> None:
        """Call before a switch that fades."""
        if inertial or self.layers[layer].fade != SETTLED:
            self.held_poses(actor, layer, inertial)

    def held_poses(self, actor: Actor, layer: int, inertial: bool) -> list[Floats]:
        """A layer's held pose, or its offset and that offset's velocity. Room for them is made on first use."""
        size, spans = skeleton_of(self.plan.model).pose_size, self._make_room_to_hold(inertial)
        self.inhabit(actor)
        return [span.array[layer * size :][:size] for span in spans]

    def _make_room_to_hold(self, inertial: bool) -> list[Span[float]]:
        size = len(self.layers) * skeleton_of(self.plan.model).pose_size
        self.held = self.held or Span(aligned_floats(size))
        if inertial:
            self.held_velocity = self.held_velocity or Span(aligned_floats(size))
        return [self.held, self.held_velocity] if inertial else [self.held]

    def driven_pose(self, actor: Actor) -> Span[float]:
        if not len(self.driven):
            self.driven = Span(aligned_floats(skeleton_of(self.plan.model).pose_size))
            self.driven.array[:] = np.nan
            self.inhabit(actor)
        return self.driven

    def clip_of(self, layer: int, head: Playhead) -> Clip | None:
        """Of a blend, the heaviest."""
        if not self.plan.controller:
            return self._played[address_in(head, "motion")][0]
        points = points_of(self.plan.layers[layer].states[head.state])
        return self.plan.clips[points[head.lead].use] if points else None

    @property
    def played_clips(self) -> list[Clip]:
        return [clip for clip, _ in self._played.values() if clip is not None]


def _aim_sections(actor: Actor, plan: Plan, state: Span[int]) -> None:
    for name, (_, count, offset) in plan.sections.items():
        point_span(actor, name, state.address + offset, count)


def _first_state(plan: Plan) -> np.ndarray:
    """What every new mind of a plan starts from. It is worked out once, because spawning is frequent."""
    if plan.first_state is None:
        state: Span[int] = Span(np.zeros(len(plan.portable), np.int64))
        actor, defaults = Actor(speed=1.0), np.frombuffer(state.array, *plan.sections["parameters"])
        _aim_sections(actor, plan, state)
        defaults[:] = list(plan.controller.parameters.values()) if plan.controller else []
        for index, machine in enumerate(plan.machines):
            layer, dial = LayerState.from_address(state.address + index * _LAYER_BYTES), machine.weight
            layer.machine, layer.announced, layer.trial.state = machine, NONE, NONE
            layer.weight = clamp(dial.constant if dial.parameter < 0 else defaults[dial.parameter], 0.0, 1.0)
            motion = machine.motions[plan.layers[index].start] if plan.controller else plan.lone_motion(None)
            play(actor, index, motion, Exit(), motion.loop or not plan.controller)
        plan.first_state = state.array
    return plan.first_state
