"""A lit picture of one entity on the ground, with its shadow."""

from functools import cache
from typing import Any, NamedTuple

import esper
import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from ... import Animator, SkinnedMeshRenderer
from ...engine.arrays import Floats
from ...engine.data.material import Material
from ...engine.data.mesh import Mesh
from ..surface import Surface, bones_of, surface_of, texture_of
from .camera import Camera
from .raster import Canvas

_BACKDROP = (190, 210, 232)  # dark enough for a white model to stand out
_TILES = ((184, 200, 221), (169, 186, 211))
_SHADOW = (48, 60, 98)
_INK = (44, 54, 80)
_BONE = (255, 140, 26)
_JOINT = (255, 255, 255)
_SAMPLES = 3  # along each side of a pixel
_SILHOUETTE = Surface(cutoff=0, blended=False, double_sided=True, unlit=True)


class _Part(NamedTuple):
    mesh: Mesh
    material: Material
    positions: Floats
    normals: Floats | None
    uvs: Floats | None


class Subject:
    """An entity's present pose, as a picture needs it. With nothing else to show, it shows the skeleton."""

    def __init__(self, entity: int, *, skeleton: bool = False) -> None:
        self.animator = esper.component_for_entity(entity, Animator)
        self.renderer = esper.component_for_entity(entity, SkinnedMeshRenderer)
        solid = any(len(mesh.indices) for mesh in self.animator.model.meshes)
        self._nodes, self.bones = bones_of(self.animator.model) if skeleton or not solid else ([], [])

    def parts(self) -> list[_Part]:
        """The primitives to draw."""
        return [
            _Part(part.mesh, part.material, positions, part.normals, part.uvs)
            for part in self.renderer.primitives
            if part.visible and len(part.indices) and (positions := part.positions) is not None
        ]

    def joints(self) -> np.ndarray:
        """The skeleton's points, if it is shown."""
        return np.array([tuple(self.animator.node_matrix(node)[3].xyz) for node in self._nodes]).reshape(-1, 3)

    def points(self) -> np.ndarray:
        """Every point that the picture must hold."""
        return np.vstack([self.joints(), *(part.positions for part in self.parts())])


class FigureRenderer:
    """Draws a subject's parts, lit, on a transparent picture."""

    def __init__(self) -> None:
        self._textures: dict[bytes | None, np.ndarray] = {}

    def draw(self, camera: Camera, parts: list[_Part]) -> tuple[Image.Image, tuple[int, int]]:
        """One or more parts, on just enough of the camera's picture to hold them, and the corner of that."""
        projected = [(part, surface_of(part.material), camera.project(part.positions)) for part in parts]
        # A canvas that covers only the figure saves most of the time.
        spread = np.vstack([points[:, :2] for _, _, points in projected]).clip(0, camera.size).astype(int)
        left, top = spread.min(axis=0).tolist()
        canvas = Canvas(*((np.ptp(spread, axis=0) + 1) * _SAMPLES).tolist())
        for part, surface, points in sorted(projected, key=lambda each: (each[1].blended, each[2][:, 2].max())):
            triangles = part.mesh.indices.reshape(-1, 3)
            if surface.blended:
                triangles = triangles[np.argsort(points[triangles, 2].sum(axis=1))]
            canvas.draw(
                (points - (left, top, 0)) * _SAMPLES,
                triangles.ravel(),
                surface,
                normals=None if part.normals is None else part.normals @ camera.axes,
                uvs=part.uvs,
                colors=np.array(part.material.base_color) * (1 if part.mesh.colors is None else part.mesh.colors),
                texture=self._texture(part.material),
                sampler=part.material.sampler,
            )
        return canvas.image(_SAMPLES), (left, top)

    def _texture(self, material: Material) -> np.ndarray:
        if material.image not in self._textures:
            self._textures[material.image] = np.asarray(texture_of(material, largest=1024))
        return self._textures[material.image]


class PreviewRenderer:
    """Renders pictures through one camera."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._figures = FigureRenderer()
        self._ground = camera.ground_under_pixels().astype(np.float32)
        seen_from_above = camera.axes[1, 2] > 0.02
        reach = np.linalg.norm(self._ground, axis=-1) / (0.62 * camera.size)
        self._ground_opacity = np.clip((1 - reach) * 2.2, 0, 1) * seen_from_above
        self._shadow_strength = 0.34 * seen_from_above
        self._last_backdrop: tuple[float, Image.Image] | None = None

    def picture(self, subject: Subject, *, caption: str = "", travelled: float = 0.0) -> Image.Image:
        """The subject as it stands now, on ground that has slid `travelled` metres toward -Z."""
        picture = self._backdrop(travelled).copy()
        parts = subject.parts()
        picture.paste(_SHADOW, mask=self._shadow(parts))
        if parts:
            figure, corner = self._figures.draw(self._camera, parts)
            picture.paste(figure, corner, mask=figure)
        if len(joints := subject.joints()):
            picture = Image.blend(picture, self._backdrop(travelled), 0.45)
            bones = self._skeleton(joints, subject.bones)
            picture.paste(bones, mask=bones)
        size = self._camera.size
        ImageDraw.Draw(picture).text((size * 0.035, size * 0.025), caption, _INK, _font(max(size // 22, 10)))
        return picture

    def _backdrop(self, travelled: float) -> Image.Image:
        if self._last_backdrop is None or self._last_backdrop[0] != travelled:
            tile = self._camera.size / 5
            slid = self._ground + np.array([0, travelled * self._camera.scale % (2 * tile)], np.float32)
            # Each axis's square wave takes a pixel or so to turn, which smooths the tiles' edges.
            slopes = np.abs([self._ground[0, 1], self._ground[1, 0]] - self._ground[0, 0]).sum(axis=0) + 1e-6
            waves = np.clip(np.sin(slid * np.float32(np.pi / tile)) * (2 * tile / np.pi / slopes), -1, 1)
            size = self._ground.shape[:2]
            backdrop = Image.new("RGB", size, _BACKDROP)
            ground = Image.new("RGB", size, _TILES[0])
            ground.paste(_TILES[1], mask=_mask(0.5 + 0.5 * waves[..., 0] * waves[..., 1]))
            backdrop.paste(ground, mask=_mask(self._ground_opacity))
            self._last_backdrop = travelled, backdrop
        return self._last_backdrop[1]

    def _shadow(self, parts: list[_Part]) -> Image.Image:
        camera = self._camera
        canvas = Canvas(camera.size, camera.size)
        right = camera.axes[:, 0]
        toward = camera.axes[:, 2] * (1, 0, 1)
        fall = 0.3 * right - 0.32 * toward - (0, 1, 0)  # the shadow's offset, for each metre of height
        for part in parts:
            with np.errstate(invalid="ignore"):
                on_ground = part.positions + (part.positions[:, 1:2] - camera.floor[1]) * fall
            canvas.draw(camera.project(on_ground) * (1, 1, 0), part.mesh.indices, _SILHOUETTE)
        soft = canvas.image().getchannel("A").filter(ImageFilter.GaussianBlur(camera.size / 200))
        return soft.point([round(level * self._shadow_strength) for level in range(256)])

    def _skeleton(self, joints: np.ndarray, bones: list[tuple[int, int]]) -> Image.Image:
        side = self._camera.size * _SAMPLES
        layer = Image.new("RGBA", (side, side))
        pen = ImageDraw.Draw(layer)
        line = max(side // 200, 4)
        points = (self._camera.project(joints)[:, :2] * _SAMPLES).clip(-side, 2 * side).tolist()
        for color, width in ((_INK, line * 2), (_BONE, line)):
            for parent, child in bones:
                pen.line([*points[parent], *points[child]], color, width)
        for point in points:
            pen.circle(point, line * 1.5, _JOINT, _INK, line // 2 + 1)
        return layer.reduce(_SAMPLES)


def _mask(opacities: np.ndarray) -> Image.Image:
    return Image.fromarray((opacities * 255 + 0.5).astype(np.uint8))


@cache
def _font(size: int) -> Any:
    return ImageFont.load_default(size)
