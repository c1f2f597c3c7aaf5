"""What the viewer shows and can be told to do. It knows nothing of windows."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

import esper
import numpy as np
from pyglm import glm

from ... import Animator, Runtime, SkinnedMeshRenderer, Transform, spawn
from ...components.skinned_mesh_renderer import Skinning
from ...engine.data.clip import Clip
from ...engine.data.controller import BASE_LAYER, Controller
from ...engine.data.model import Model
from ..extent import ground_height
from ..surface import bones_of
from ..terminal import plain
from .steering import Steering


class Scene:
    """One character or a crowd that does the same, playing a controller or one clip. The first is the one reported."""

    def __init__(self, runtime: Runtime, model: Model, *, clip: Clip | None, controller: Any, crowd: int) -> None:
        self.runtime = runtime
        self.paused = False
        self.log: deque[str] = deque(maxlen=12)
        self.skinning: Skinning = "cpu" if crowd == 1 else "palette"
        self.entities = [spawn(model, controller=controller, skinning=self.skinning) for _ in range(crowd)]
        self._animators = [esper.component_for_entity(entity, Animator) for entity in self.entities]
        self.lead = self._animators[0]
        self.transform = esper.component_for_entity(self.entities[0], Transform)
        self._suspended_controller: Controller | None = None  # the controller, while a clip plays in its place
        self._clock = 0.0
        if clip:
            self.play_clip(clip)
        else:
            self._stagger()
        low, high = self.measure()
        self.size = glm.length(high - low) or 1.0
        self.ground = ground_height(model, low.y, high.y)
        self._spacing = glm.max(high - low, self.size * 0.4) * 1.15
        self._columns = min(math.ceil(math.sqrt(crowd * self._spacing.z / self._spacing.x)), crowd)
        for place, entity in enumerate(self.entities):
            row, column = divmod(place, self._columns)
            esper.component_for_entity(entity, Transform).position = glm.vec3(column, 0, -row) * self._spacing

    @property
    def controller(self) -> Controller | None:
        """The controller, whether or not it is playing."""
        return self.lead.controller or self._suspended_controller

    @property
    def steering(self) -> Steering | None:
        """While a controller with a Match is playing. The characters then move about."""
        return Steering.of(self.lead)

    @property
    def clips(self) -> Sequence[Clip]:
        """The model's clips, as its file was when last reloaded."""
        return self.lead._instance.graph.clip_source.clips

    @property
    def playing(self) -> int | None:
        """The place in `clips` of the one that plays without a controller."""
        clip = None if self.lead.controller else self.lead.clip
        return clip.index if clip and clip in self.clips else None

    @property
    def duration(self) -> float:
        """Seconds in one pass of what is playing."""
        lead = self.lead
        return lead.time / lead.phase if lead.phase > 1e-6 else lead.clip.duration if lead.clip else 0.0

    def tick(self, dt: float) -> None:
        """Advance, and note the first character's states and events."""
        self._clock += dt
        if (is_steered := self.steering is not None) != self.lead.root_motion:
            for animator in self._animators:
                animator.root_motion = is_steered
        esper.process(dt)
        for change in self.runtime.state_changes:
            if change.entity == self.entities[0]:
                self._note(f"state {'' if change.layer == BASE_LAYER else change.layer + '/'}{change.state}")
        for event in self.runtime.events:
            if event.entity == self.entities[0]:
                self._note(f"event {event.name}" + (f" {list(event.args)}" if event.args else ""))

    def play_clip(self, clip: Clip) -> None:
        """Loop one clip, setting the controller aside."""
        self._suspended_controller = self.controller
        for animator in self._animators:
            animator.controller = None
            animator.play(clip, restart=True)
            animator.loop = True
        self._stagger()
        self._note(f"clip {clip.label}")

    def step_clip(self, step: int) -> None:
        """Play the next or the previous clip of the model."""
        if clips := self.clips:
            self.play_clip(clips[0 if self.playing is None else (self.playing + step) % len(clips)])

    def play_state(self, layer: str, state: str) -> None:
        for animator in self._controlled():
            animator.play(state, fade=0.0 if self.paused else 0.15, layer=layer)

    def set(self, name: str, value: float | bool) -> None:
        for animator in self._controlled():
            animator.set(name, value)

    def get(self, name: str) -> float | bool:
        assert self.controller
        return self.lead.get(name) if self.lead.controller else self.controller.parameters[name]

    def trigger(self, name: str) -> None:
        for animator in self._controlled():
            animator.trigger(name)

    def scrub(self, phase: float) -> None:
        """Pause at a phase, 0 to 1, of what is playing."""
        self.paused = True
        for animator in self._animators:
            animator.phase = min(phase, 0.9999)  # a loop's very end is its start

    def joints(self) -> tuple[list[glm.vec3], list[tuple[int, int]]]:
        """The first character's joints in model space, and which of them are linked."""
        nodes, bones = bones_of(self.lead.model)
        return [self.lead.node_matrix(node)[3].xyz for node in nodes], bones

    def measure(self) -> tuple[glm.vec3, glm.vec3]:
        """The box round the first character, through all of a clip or in a controller's present pose."""
        lead = self.lead
        points = []
        renderer = esper.component_for_entity(self.entities[0], SkinnedMeshRenderer)
        now = lead.time
        times = np.linspace(0, lead.clip.duration * 0.9999, 16).tolist() if lead.clip and not lead.controller else []
        for time in [*times, now]:
            if times:
                lead.seek(time)
            self.tick(0)
            points += renderer.bounds if lead.model.meshes else self.joints()[0]
        cloud = np.nan_to_num(np.array([tuple(point) for point in points] or [(0, 0, 0)]), posinf=0, neginf=0)
        return glm.vec3(*cloud.min(axis=0)), glm.vec3(*cloud.max(axis=0))

    def framing(self) -> tuple[glm.vec3, float]:
        """The middle and the radius of a sphere round all the characters."""
        low, high = self.measure()
        low.z -= (len(self.entities) - 1) // self._columns * self._spacing.z
        high.x += (self._columns - 1) * self._spacing.x
        return self.transform.position + (low + high) / 2, glm.length(high - low) * (
            0.4 + 0.22 / math.sqrt(len(self.entities))
        ) or 1.0

    def _controlled(self) -> list[Animator]:
        if self.lead.controller is None:
            for animator in self._animators:
                animator.controller = self._suspended_controller
            self._stagger()
        return self._animators

    def _stagger(self) -> None:
        for place, animator in enumerate(() if self.steering else self._animators):
            animator.phase = place * 0.618034 % 1

    def _note(self, text: str) -> None:
        line = plain(f"{self._clock:6.2f} s  {text}")
        self.log.append(line)
        print(line, flush=True)
