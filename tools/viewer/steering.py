"""Steering a controller's motion matching, and the paths to draw for it."""

import math
from typing import NamedTuple

from pyglm import glm

from ... import Animator
from ...engine.data.controller import Match, MatchState
from ...engine.graph.match_report import trajectories

_DEAD_ZONE = 0.1  # of the pad's radius


class Steering(NamedTuple):
    """One Match of an animator's controller."""

    match: Match
    parameters: list[str]  # the controller's
    top_speed: float  # of its clips

    @staticmethod
    def of(animator: Animator) -> "Steering | None":
        """The one that is playing, or else the first."""
        instance = animator._instance
        graph = instance.graph
        playing = [instance.playback(index).state for index in range(len(graph.layers))]
        for index in (*playing, *graph.matches):
            if isinstance(state := graph.states[index], MatchState):
                return Steering(state.match, [*graph.definition.parameters], instance.database_of(index).top_speed)
        return None

    @property
    def axes(self) -> tuple[str, str]:
        """The parameters along the world's X and Z."""
        return self.parameters[self.match.x_parameter], self.parameters[self.match.z_parameter]

    def slider_range(self, name: str) -> tuple[float, float] | None:
        if name in self.axes:
            return -math.ceil(self.top_speed), math.ceil(self.top_speed)
        return (-180, 180) if self.parameters.index(name) == self.match.facing_parameter else None

    def velocity_at(self, stick: glm.vec2, camera_yaw: float) -> glm.vec3:
        """For a place on the pad, rightward and downward from its middle. Its rim is at 1."""
        reach = glm.length(stick)
        if reach < _DEAD_ZONE:
            return glm.vec3()
        return glm.rotateY(glm.vec3(stick.x, 0, stick.y), camera_yaw) * self.top_speed / max(reach, 1)

    def stick_at(self, velocity: glm.vec3, camera_yaw: float) -> glm.vec2:
        return glm.rotateY(velocity, -camera_yaw).xz / max(self.top_speed, glm.length(velocity))


def paths_of(animator: Animator, world: glm.mat4) -> tuple[list[glm.vec3], list[glm.vec3]]:
    """The wanted and the chosen path in the world, if a Match is playing."""
    instance = animator._instance
    for playback in map(instance.playback, range(len(instance.graph.layers))):
        if playback.state in instance.graph.matches:
            wanted, chosen = ([glm.vec3(*point) for point in path] for path in trajectories(instance, playback))
            return [world[3].xyz + point for point in wanted], [(world * glm.vec4(point, 1)).xyz for point in chosen]
    return [], []
