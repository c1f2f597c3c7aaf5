"""Where a kernel writes a value itself, so that Transforms and joints need no Python."""

from ..math.geometry import Quat, Vec3, from_euler
from ..native.compiler import inline, routine
from ..native.structs import Float32, Int32, Span, Struct, struct
from ..transform import TransformData

NOWHERE, POSITION, SCALE, ROTATION, EULER, CELLS, EULER_CELLS = range(7)
WHOLE_VECTOR = -1


@struct
class Sink(Struct):
    kind: Int32  # NOWHERE if Python must write the value
    element: Int32  # the axis of the transform's vector, or WHOLE_VECTOR
    transform: TransformData | None
    cells: Span[Float32]  # up to four floats of an animator's node overrides, `stride` apart
    stride: int
    angles: Span[Float32]  # for EULER_CELLS, where the node remembers the three angles


@inline
def euler_rotation(degrees: Quat) -> Quat:
    """The rotation for Euler angles that are the first three of four numbers."""
    return from_euler(Vec3(degrees.x, degrees.y, degrees.z))


@inline
def _merged(present: Vec3, element: int, value: Quat) -> Vec3:
    """A vector with one axis replaced, or all three."""
    if element == WHOLE_VECTOR:
        return Vec3(value.x, value.y, value.z)
    return Vec3(
        value.x if element == 0 else present.x,
        value.x if element == 1 else present.y,
        value.x if element == 2 else present.z,
    )


@inline
def write_sink(sink: Sink, value: Quat) -> None:
    transform = sink.transform
    if not transform:
        if sink.kind != NOWHERE:
            _fill_cells(sink, value)
    elif sink.kind == POSITION:
        transform.position = _merged(transform.position, sink.element, value)
    elif sink.kind == SCALE:
        transform.scale = _merged(transform.scale, sink.element, value)
    elif sink.kind == ROTATION:
        transform.rotation = value
    else:
        transform.euler = _merged(transform.euler, sink.element, value)
        transform.rotation = from_euler(transform.euler)


@routine
def _fill_cells(sink: Sink, value: Quat) -> None:
    if sink.kind == EULER_CELLS:
        sink.angles[0] = value.x
        sink.angles[1] = value.y
        sink.angles[2] = value.z
        value = euler_rotation(value)
    at = 0
    for number in value:
        if at < len(sink.cells):
            sink.cells[at] = number
        at += sink.stride
