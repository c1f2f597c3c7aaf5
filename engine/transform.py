"""Where an entity stands. World matrices are worked out when asked for, so they are never out of date."""

import math

import numpy as np

from .arrays import Doubles
from .math.affine import rigid, rotation_of
from .math.decomposition import decompose
from .math.geometry import Affine, Quat, Vec3, combine, compose, from_euler, to_euler
from .native.compiler import inline, kernel, routine
from .native.pool import Pool
from .native.state import State, state
from .native.structs import Float32, Span, struct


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


transforms = Pool(TransformData)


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
def world_of(transform: TransformData) -> Affine:
    world = compose(transform.position, transform.rotation, transform.scale)
    while True:
        if len(transform.socket):
            socket = read_matrix(transform.socket)
            if transform.ignores_socket_scale:
                socket = rigid(socket.origin, rotation_of(socket))
            world = combine(socket, world)
        parent = transform.parent
        if not parent:
            return world
        transform = parent
        world = combine(compose(transform.position, transform.rotation, transform.scale), world)


@routine
def world_or_identity(transform: TransformData | None) -> Affine:
    if transform:
        return world_of(transform)
    return Affine(Vec3(1.0, 0.0, 0.0), Vec3(0.0, 1.0, 0.0), Vec3(0.0, 0.0, 1.0), Vec3(0.0, 0.0, 0.0))


def euler_of(transform: TransformData) -> Vec3:
    """The rotation in degrees: as they were written, if those still give it."""
    written, rotation = Vec3(*transform.euler), Quat(*transform.rotation)
    return written if math.dist(from_euler(written), rotation) < 1e-12 else to_euler(rotation)


@kernel
def world_matrix(transform: TransformData) -> tuple[float, ...]:
    """Sixteen numbers, column by column."""
    x, y, z, at = world_of(transform)
    return x.x, x.y, x.z, 0.0, y.x, y.y, y.z, 0.0, z.x, z.y, z.z, 0.0, at.x, at.y, at.z, 1.0


def world_array(transform: TransformData) -> Doubles:
    return np.reshape(world_matrix(transform), (4, 4)).T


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
