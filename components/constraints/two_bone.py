"""The TwoBone constraint."""

from typing import Literal

from pyglm import glm

from ...engine.errors import ArgumentError
from ...engine.modifiers import two_bone
from ..arguments import as_rotation
from ..vector_types import PlaceLike, RotationLike
from .constraint import NodeKey, TargetConstraint


class TwoBone(TargetConstraint):
    """Bends a limb so that `end` reaches the target, or stretches it toward one that is out of reach."""

    def __init__(
        self,
        upper: NodeKey,
        middle: NodeKey,
        end: NodeKey,
        target: PlaceLike,
        *,
        pole: PlaceLike | None = None,
        weight: float = 1.0,
        rotation: RotationLike | Literal["keep"] | None = None,
    ) -> None:
        super().__init__(two_bone.KIND, (upper, middle, end), ("target", "pole"))
        self.target = target
        self.weight = weight
        self.pole = pole
        self.rotation = rotation

    @property
    def pole(self) -> glm.vec3 | int | None:
        """A position or an entity that the middle joint bends toward. None keeps the clip's own bend."""
        return self._goal("pole") if self._settings.has_pole else None

    @pole.setter
    def pole(self, pole: PlaceLike | None) -> None:
        self._set_goal("pole", (0, 0, 0) if pole is None else pole)
        self._settings.has_pole = pole is not None

    @property
    def rotation(self) -> glm.quat | Literal["keep"] | None:
        """The end's rotation in the world, as a `glm.quat` or Euler degrees.

        "keep" holds it as the clip had it, and with None it turns with the bone above.
        """
        if self._settings.end_mode != two_bone.SET:
            return "keep" if self._settings.end_mode == two_bone.KEEP else None
        x, y, z, w = self._settings.end_rotation
        return glm.quat(w, x, y, z)

    @rotation.setter
    def rotation(self, rotation: RotationLike | Literal["keep"] | None) -> None:
        if isinstance(rotation, str) and rotation != "keep":
            raise ArgumentError(f'rotation must be None, "keep" or a rotation, not {rotation!r}')
        if rotation is None or isinstance(rotation, str):
            self._settings.end_rotation = (0, 0, 0, 1)
            self._settings.end_mode = two_bone.FOLLOW if rotation is None else two_bone.KEEP
        else:
            self._settings.end_rotation = as_rotation(rotation, "rotation")
            self._settings.end_mode = two_bone.SET
