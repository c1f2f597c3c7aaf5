"""A camera that circles a point."""

import math
from dataclasses import dataclass

from pyglm import glm

_FIELD_OF_VIEW = math.radians(32)


@dataclass
class Orbit:
    """Looks at `center` from far enough to hold a ball of `radius`, times `zoom`. Angles are radians."""

    center: glm.vec3
    radius: float
    yaw: float = 0.6
    pitch: float = 0.28
    zoom: float = 1.0

    def turn(self, right: float, down: float) -> None:
        """Follow a drag, in pixels."""
        self.yaw -= right * 0.008
        self.pitch = min(max(self.pitch + down * 0.008, -1.5), 1.5)

    def pan(self, right: float, down: float) -> None:
        """Follow a drag, in heights of the view."""
        height = 2 * self._distance * math.tan(_FIELD_OF_VIEW / 2)
        self.center += self._rotation * glm.vec3(-right, down, 0) * height

    def dolly(self, notches: float) -> None:
        """Follow the wheel."""
        self.zoom = min(max(self.zoom * 0.88**notches, 0.005), 30)

    def view_projection(self, aspect: float) -> glm.mat4:
        """From the world to clip space."""
        distance = self._distance
        eye = glm.translate(self.center) * glm.mat4_cast(self._rotation) * glm.translate(glm.vec3(0, 0, distance))
        lens = glm.perspective(_FIELD_OF_VIEW, aspect, distance / 40, distance + 60 * self.radius)
        return lens * glm.affineInverse(eye)

    def from_camera(self, direction: glm.vec3) -> glm.vec3:
        """A direction that goes round with the camera, but does not tilt with it."""
        return glm.rotateY(direction, self.yaw)

    @property
    def _distance(self) -> float:
        return self.zoom * self.radius / math.sin(_FIELD_OF_VIEW / 2)

    @property
    def _rotation(self) -> glm.quat:
        return glm.quat(glm.vec3(-self.pitch, self.yaw, 0))
