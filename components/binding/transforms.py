"""The slots of a Transform, which kernels write."""

from collections.abc import Sequence
from typing import Any

from pyglm import glm

from ...engine.errors import UnknownNameError, no_such
from ...engine.tracks import sink
from ...engine.tracks.codecs import ANGLES, NUMBER, SCALE, VECTOR, Numbers, ValueCodec, is_rotation, rotation_codec
from ...engine.transform import euler_of
from .accessors import Accessor

PLACED = ("position", "rotation", "scale", "euler")
AXES = {"x": 0, "y": 1, "z": 2, "0": 0, "1": 1, "2": 2}
_SINKS = {"position": sink.POSITION, "scale": sink.SCALE, "rotation": sink.EULER}


def folded(name: str) -> str:
    return name.replace("_", "").casefold()


def index_in(text: str, count: int) -> int | None:
    """The index that some text spells, if it is in range."""
    digits = text.removeprefix("-")
    spelt = digits.isascii() and digits.isdigit() and len(digits) < 19
    return int(text) % count if spelt and -count <= int(text) < count else None


class Spatial(Accessor):
    """The position, rotation or scale of a Transform or a joint, or one element. A rotation's are its Euler angles."""

    def __init__(self, holder: Any, name: str, axis: int | None = None) -> None:
        self.field = "rotation" if name == "euler" else name
        self.holder, self.name, self.key, self.axis = holder, name, (id(holder), self.field), axis
        if axis is not None:
            self.name, self.elements = "euler" if name == "rotation" else name, (axis,)

    @property
    def unset(self) -> bool:
        return False

    def element(self, name: str) -> Accessor:
        if name.lower() not in AXES or self.axis is not None:
            raise UnknownNameError(f"{self.label} has {no_such('element', name, 'xyz' if self.axis is None else ())}")
        return type(self)(self.holder, self.name, AXES[name.lower()])

    def get(self) -> Any:
        value = getattr(self.holder, self.name)
        return value if is_rotation(value) else glm.vec3(value) if self.axis is None else self.numbers(NUMBER)[0]

    def set(self, value: Any) -> None:
        if self.axis is not None:
            whole = [*self._whole()]
            whole[self.axis] = value
            value = whole
        setattr(self.holder, self.field, value)

    def assign(self, value: Any) -> None:
        self.codec((value,)).encode(value, self.label)
        self.set(value)

    def codec(self, values: Sequence[Any]) -> ValueCodec:
        if self.axis is not None:
            return NUMBER
        if self.field != "rotation":
            return VECTOR if self.field == "position" else SCALE
        by_angle = not any(map(is_rotation, values)) if values else self.name == "euler"
        return ANGLES if by_angle else rotation_codec(glm.quat, False)

    def numbers(self, form: ValueCodec) -> Numbers:
        if form.width == 4:
            return self._quaternion()
        return self._whole() if self.axis is None else (self._whole()[self.axis],)

    def _whole(self) -> Numbers:
        return [*getattr(self.holder, "euler" if self.field == "rotation" else self.field)]

    def _quaternion(self) -> Numbers:
        turn = self.holder.rotation
        return turn.x, turn.y, turn.z, turn.w


class Placed(Spatial):
    """It reads the row itself, which has more digits than a PyGLM value."""

    def __init__(self, holder: Any, name: str, axis: int | None = None) -> None:
        super().__init__(holder, name, axis)
        _ = holder._settled_row  # a detaching that is still unseen moves the value that an animation starts from

    @property
    def in_snapshots(self) -> bool:
        return bool(self.entity_refs)

    def save(self) -> Any:
        row = self.holder._row
        return {field: tuple(getattr(row, field)) for field in (self.field, "euler")[: 1 + (self.field == "rotation")]}

    def load(self, saved: Any) -> None:
        for field, numbers in saved.items():
            setattr(self.holder._row, field, numbers)

    def connect_sinks(self, rows: Sequence[Any], form: ValueCodec) -> bool:
        outlet = rows[0].sink
        outlet.kind = sink.ROTATION if form.width == 4 else _SINKS[self.field]
        outlet.element, outlet.transform = sink.WHOLE_VECTOR if self.axis is None else self.axis, self.holder._row
        return True

    def prepare(self) -> None:
        if self.field == "rotation" and self.axis is not None:  # the kernel takes the other two angles from the row
            self.holder._row.euler = tuple(self._whole())

    def _whole(self) -> Numbers:
        row = self.holder._row
        return euler_of(row) if self.field == "rotation" else getattr(row, self.field)[:]

    def _quaternion(self) -> Numbers:
        return self.holder._row.rotation[:]
