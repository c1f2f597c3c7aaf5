"""An FBX scene as plain data, in metres with Y up. Elements refer to each other by index."""

from typing import NamedTuple

from ...engine.arrays import Doubles, Ints
from ...engine.data.clip import ChannelPath


class Node(NamedTuple):
    name: str
    parent: int | None
    rest: dict[str, tuple[float, ...]]  # its translation, rotation and scale
    mesh: int | None
    materials: list[int]  # for each of its mesh's slots
    is_visible: bool


class Skin(NamedTuple):
    joints: list[int | None]  # None for a cluster that has lost its bone
    inverse_binds: Doubles  # (joints, 4, 4), column-major
    vertices: list[Ints]  # that each joint moves
    weights: list[Doubles]
    is_linear: bool  # and not by dual quaternions


class BlendShape(NamedTuple):
    name: str
    full_at: float  # the weight of its channel at which it shows alone
    vertices: Ints
    offsets: Doubles  # (vertices, 3)
    normal_offsets: Doubles  # the same, or empty


class BlendChannel(NamedTuple):
    """One slider. It passes through any in-between shapes on the way to its last."""

    id: int
    name: str
    weight: float  # at rest; 1 is full
    shapes: list[BlendShape]


class Mesh(NamedTuple):
    """Polygons. A corner is one vertex of one face."""

    name: str
    positions: Doubles  # (vertices, 3)
    corner_vertices: Ints
    faces: Ints  # (faces, 2): the first corner, and how many
    face_slots: Ints  # each face's material slot
    normals: Doubles | None  # (corners, 3)
    colors: Doubles | None  # (corners, 4)
    uv_sets: dict[str, Doubles]  # (corners, 2), with v upwards
    skins: list[Skin]
    blend_channels: list[BlendChannel]


class Texture(NamedTuple):
    file: str  # as the exporter wrote it
    content: bytes  # empty unless it is embedded
    uv_set: str
    uv_matrix: Doubles  # (4, 4), column-major


class Material(NamedTuple):
    name: str
    color: tuple[float, ...]  # RGB
    texture: Texture | None


class Keys(NamedTuple):
    """To be interpolated linearly."""

    times: Doubles  # seconds on the file's own timeline
    values: Doubles  # (times, width)


class Take(NamedTuple):
    name: str
    start: float
    end: float
    transforms: dict[tuple[int, ChannelPath], Keys]  # by node and glTF path
    authored: set[tuple[int, str]]  # those that have curves in the file; the others came of baking
    blend_weights: dict[int, Keys]  # by the id of a blend channel


class Scene(NamedTuple):
    nodes: list[Node]
    meshes: list[Mesh]
    materials: list[Material]
    takes: list[Take]  # only those that have keys
