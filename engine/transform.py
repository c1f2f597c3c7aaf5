"""Where an entity stands. World matrices are worked out when asked for, so they are never out of date."""

import itertools

import numpy as np

from .arrays import Doubles
from .math.affine import rigid, rotation_of
from .math.decomposition import decompose
from .math.geometry import Affine, Quat, Vec3, combine, compose, from_euler, quat_dot, quat_sum, to_euler
from .native.compiler import inline, kernel, routine
from .native.pool import Pool
from .native.state import State, state
from .native.structs import Float32, Ref, Span, struct


@state
class TransformState(State):
    position: Vec3
    rotation: Quat  # unit
    scale: Vec3
    euler: Vec3  # the degrees last written, which count only while they still give `rotation`
    ignores_socket_scale: bool


@struct
class TransformData(TransformState):
    """The row behind a Transform."""

    entity: int
    awaits_modifiers: bool  # its entity's pose is sampled but not yet final, so what is attached to it must wait
    parent: "TransformData | None"  # never part of a cycle
    socket: Span[Float32]  # when attached: the matrix of a node of the parent's model
    # Scratch for `shared_world_of`.
    world: Affine
    stamp: int  # of the pass that worked out `world`
    waiting_child: Ref["TransformData"]


transforms = Pool(TransformData, TransformData(rotation=(0, 0, 0, 1), scale=(1, 1, 1)))
next_stamp = itertools.count(1).__next__


@inline
def read_matrix(m: Span[Float32]) -> Affine:
    """A column-major 4x4 of float32."""
    return Affine(_column(m, 0), _column(m, 4), _column(m, 8), _column(m, 12))


@inline
def _column(m: Span[Float32], at: int) -> Vec3:
    return Vec3(m[at] * 1.0, m[at + 1] * 1.0, m[at + 2] * 1.0)  # times a float64, to widen them


@routine
def write_matrix(matrix: Affine, out: Span[Float32]) -> None:
    at = 0
    for column in matrix:
        out[at], out[at + 1], out[at + 2], out[at + 3] = column.x, column.y, column.z, at // 12
        at += 4


@routine
def _local_of(transform: TransformData) -> Affine:
    """From its own space to its parent's."""
    local = compose(transform.position, transform.rotation, transform.scale)
    if not len(transform.socket):
        return local
    socket = read_matrix(transform.socket)
    if transform.ignores_socket_scale:
        socket = rigid(socket.origin, rotation_of(socket))
    return combine(socket, local)


@routine
def world_of(transform: TransformData) -> Affine:
    world = _local_of(transform)
    parent = transform.parent
    while parent:
        world = combine(_local_of(parent), world)
        parent = parent.parent
    return world


@routine
def world_or_identity(transform: TransformData | None) -> Affine:
    if transform:
        return world_of(transform)
    return Affine(Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0), Vec3(0.0, 0.0, 0.0))


@routine
def shared_world_of(transform: TransformData | None, stamp: int) -> Affine:
    """For a pass over many Transforms, with a `next_stamp` of its own. It visits each ancestor once in the pass."""
    if not (transform and transform.parent):
        return world_or_identity(transform)
    depth = 0
    parent = transform.parent
    while parent and transform.stamp != stamp:
        parent.waiting_child = transform
        transform = parent
        parent = transform.parent
        depth += 1
    world = transform.world if transform.stamp == stamp else _local_of(transform)
    for _ in range(depth):
        transform = transform.waiting_child
        world = transform.world = combine(world, _local_of(transform))
        transform.stamp = stamp
    return world


@routine
def euler_of(transform: TransformData) -> Vec3:
    """The rotation in degrees: as they were written, if those still give it."""
    gap = quat_sum(from_euler(transform.euler), 1.0, transform.rotation, -1.0)
    return transform.euler if quat_dot(gap, gap) < 1e-24 else to_euler(transform.rotation)


@routine
def set_euler(transform: TransformData, x: float, y: float, z: float) -> None:
    transform.euler = Vec3(x, y, z)
    transform.rotation = from_euler(transform.euler)


@kernel
def read_euler(transform: TransformData) -> tuple[float, float, float]:
    x, y, z = euler_of(transform)
    return x, y, z


@kernel
def write_euler(transform: TransformData, x: float, y: float, z: float) -> None:
    set_euler(transform, x, y, z)


@kernel
def world_matrix(transform: TransformData) -> tuple[float, ...]:
    """Sixteen numbers, column by column."""
    x, y, z, at = world_of(transform)
    return x.x, x.y, x.z, 0.0, y.x, y.y, y.z, 0.0, z.x, z.y, z.z, 0.0, at.x, at.y, at.z, 1.0


def world_array(transform: TransformData) -> Doubles:
    return np.reshape(world_matrix(transform), (4, 4)).T


def frozen_copy(transform: TransformData) -> TransformData:
    """With the same local values and place in the world, whatever happens to its ancestors."""
    copy = TransformData.from_buffer_copy(transform)
    if transform.parent:
        frame = TransformData.from_buffer_copy(transform)
        frame.position = Vec3(0, 0, 0)
        frame.rotation = Quat(0, 0, 0, 1)
        frame.scale = Vec3(1, 1, 1)
        matrix = world_matrix(frame)
        # A socket can hold shear, and a position keeps the precision of float64.
        copy.socket = Span(np.clip((*matrix[:12], 0, 0, 0, 1), -3e38, 3e38).astype(np.float32))
        copy.ignores_socket_scale = False
        copy.parent = TransformData(matrix[12:15], frame.rotation, frame.scale)
    return copy


def move_to(transform: TransformData, world: Doubles) -> None:
    """Set the local values that give a world matrix under the present parent. Shear cannot be kept."""
    above = world_array(transform.parent) if transform.parent else np.eye(4)
    if not np.abs([above, world]).max() < 1e38:  # it has overflowed, and has no place to keep
        return
    local = np.linalg.pinv(above) @ world if transform.parent else world
    position, rotation, scale, _ = decompose(local, np.where(np.array(transform.scale[:]) < 0, -1, 1))
    row = {"position": position, "rotation": rotation, "scale": scale}
    for name, values in row.items():
        setattr(transform, name, tuple(values))
