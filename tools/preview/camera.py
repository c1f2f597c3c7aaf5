"""An orthographic camera that fits whatever it is shown, at any scale."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...engine.arrays import Doubles
from ...engine.data.model import Model
from ..extent import ground_height

_MARGIN = 0.09  # of the picture, on each side


@dataclass(frozen=True)
class Camera:
    """Maps model space to pixels rightward, downward and toward the eye."""

    size: int  # of the square picture
    axes: Doubles  # (3, 3): those three directions, as columns
    center: Doubles  # the point in the middle of the picture
    scale: float  # pixels a metre
    floor: Doubles  # the middle of the ground under the subject

    @staticmethod
    def fit(model: Model, clouds: Iterable[np.ndarray], *, size: int, yaw: float, pitch: float) -> "Camera":
        """Frame a model's points in each of its poses. Yaw 0 looks at its face, and pitch looks down on it."""
        yaw, pitch = np.radians([yaw + 180 * model._avatar.faces_back, pitch])
        right = np.array([np.cos(yaw), 0, -np.sin(yaw)])
        toward = np.array([np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)])
        axes = np.stack([right, np.cross(right, toward), toward], axis=1)
        extremes = []
        for cloud in clouds:
            points = cloud[np.isfinite(cloud).all(axis=1)].astype(np.float64)
            if len(points):
                both = np.hstack([points @ axes, points])
                extremes += [both.min(axis=0), both.max(axis=0)]
        ends = np.array(extremes or [np.zeros(6)])
        (view_low, low), (view_high, high) = ends.min(axis=0).reshape(2, 3), ends.max(axis=0).reshape(2, 3)
        floor = (low + high) / 2
        floor[1] = ground_height(model, low[1], high[1])
        span = (view_high - view_low)[:2].max() or 1.0
        return Camera(size, axes, axes @ (view_low + view_high) / 2, size * (1 - 2 * _MARGIN) / span, floor)

    def project(self, points: np.ndarray) -> Doubles:
        """Where points lie in the picture."""
        with np.errstate(invalid="ignore"):
            pixels = (points - self.center) @ (self.axes * self.scale) + (self.size / 2, self.size / 2, 0)
        return np.nan_to_num(pixels, posinf=0, neginf=0)

    def ground_under_pixels(self) -> Doubles:
        """(size, size, 2): the x and z of the ground that each pixel shows, in pixels from `floor`."""
        offsets = np.moveaxis(np.mgrid[: self.size, : self.size][::-1], 0, -1) + 0.5 - self.project(self.floor)[:2]
        return offsets @ np.linalg.pinv(self.axes[::2, :2], rtol=1e-6)
