"""The memory behind an actor's spans, which is replaced whole when its model, controller or root node changes."""

import ctypes
from typing import Any

import numpy as np

from ..arrays import Floats
from ..clip import Clip
from ..geometry import clamp
from ..native.pool import aligned_floats
from ..native.structs import Span, address_in, aim_span, view_of
from ..pose.rig import rig_of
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
        self.state: Span[int] = Span(view_of(plan.pool.take(), np.int64))
        self.layers: list[Any] = [
            LayerState.from_address(self.state.address + n * _LAYER_BYTES) for n in range(len(plan.machines))
        ]
        self.held = self.held_velocity = _NO_POSE
        self._played: dict[int, tuple[Clip | None, Motion]] = {}  # by address; keeps alive what snapshots point at
        self.result: Span[float] = Span(rig_of(plan.model).results.take())
        self.driven = _NO_POSE
        self.inhabit(actor)

        defaults = self.section("parameters")
        if plan.controller:
            defaults[:] = list(plan.controller.parameters.values())
        if plan.fades:
            self.held_poses(actor, 0, True in plan.fades)
        for index, (layer, machine) in enumerate(zip(self.layers, plan.machines, strict=True)):
            layer._machine, layer.announced, layer._trial.state = machine.address, NONE, NONE
            dial = machine.weight
            layer.weight = clamp(dial.constant if dial.parameter < 0 else defaults[dial.parameter], 0.0, 1.0)
            if plan.controller:
                self.play_state(actor, index, plan.layers[index].start)
            else:
                self.play_clip(actor, None, loop=True)

    def inhabit(self, actor: Actor) -> None:
        actor.layout, actor.portable = rig_of(self.plan.model).layout, self.plan.portable
        # Bare addresses, to save each character the references: whoever holds the actor holds its mind.
        for name in "state", "held", "held_velocity", "result", "driven":
            aim_span(actor, name, getattr(self, name).address, getattr(self, name).length)
        actor.has_root_motion = self.plan.root is not None
        for name, (_, count, offset) in self.plan.sections.items():
            aim_span(actor, name, self.state.address + offset, count)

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
        motion = self.plan.lone_motion(clip)
        self._played[motion.address] = clip, motion
        play(actor, 0, motion, Exit(fade=fade, inertial=inertial), loop)

    def prepare_fade(self, actor: Actor, layer: int, inertial: bool) -> None:
        """Call before a switch that fades."""
        if inertial or self.layers[layer].fade != SETTLED:
            self.held_poses(actor, layer, inertial)

    def held_poses(self, actor: Actor, layer: int, inertial: bool) -> list[Floats]:
        """A layer's held pose, or its offset and that offset's velocity. Room for them is made on first use."""
        names, size = ("held", "held_velocity")[: 1 + bool(inertial)], rig_of(self.plan.model).pose_size
        for name in names:
            if not len(getattr(self, name)):
                setattr(self, name, Span(aligned_floats(len(self.layers) * size)))
                self.inhabit(actor)
        return [getattr(self, name).array[layer * size :][:size] for name in names]

    def driven_pose(self, actor: Actor) -> Span[float]:
        if not len(self.driven):
            self.driven = Span(aligned_floats(rig_of(self.plan.model).pose_size))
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
