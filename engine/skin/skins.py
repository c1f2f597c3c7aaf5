"""A character's palette and skinned vertices."""

from collections.abc import Hashable

import numpy as np

from ..data.mesh import vertex_key
from ..data.model import Model
from ..native.compiler import inline, kernel, routine
from ..native.memory import prefetch
from ..native.pool import FloatPool, Pool, aligned_copy, aligned_floats
from ..native.structs import Float32, Int32, Ref, Span, Struct, struct
from ..pose.layout import MATRIX, ModelPose
from ..pose.local_to_model import Matrices, matrix_at, multiply_matrices
from ..pose.skeleton import skeleton_of
from ..transform import TransformData
from .fitting import NO_SOURCE, Fit
from .surface import Surface, fill_surface
from .vertices import skin_surface


@struct
class Skin(Struct):
    """The row behind a SkinnedMeshRenderer."""

    enabled: bool
    entity: int
    transform: TransformData | None
    version: int  # counts the palettes written
    palette: Matrices
    joints: Span[Int32]  # of the pose, for each row of the palette; shared
    binds: Matrices  # likewise
    pose: ModelPose  # that it follows
    scalars: Span[Float32]  # of that pose, or an outfit's own
    morph_sources: Span[Int32]  # of an outfit: where in the pose each of its morph weights is
    next_skin: "Skin | None"  # that follows the same one
    visible: Span[bool]  # for each mesh
    surfaces: Span[Ref[Surface]]  # for each mesh, shared; none when skinning stops at the palette
    skinned: Span[int]  # at each surface's first mesh, the version that its vertices show
    vertices: Span[Float32]


_skins = Pool(Skin)
_NO_SOURCES: Span[Int32] = Span(np.zeros(0, np.int32))


class _Palettes:
    def __init__(self, model: Model) -> None:
        self.joints: Span[int] = Span(np.array(skeleton_of(model).joints, np.int32)[model.palette_nodes])
        self.binds: Span[float] = Span(aligned_copy(model.palette_binds))
        self.pool = FloatPool(len(model.palette_nodes) * MATRIX)
        self.scalars_at = skeleton_of(model).joint_count * MATRIX


class _Surfaces:
    def __init__(self, model: Model) -> None:
        shared: dict[Hashable, Surface] = {}
        self.floats = 0
        for number, mesh in enumerate(model.meshes):
            if vertex_key(mesh) not in shared:
                surface = shared[vertex_key(mesh)] = Surface(first_mesh=number, output_at=self.floats)
                fill_surface(surface, mesh, skeleton_of(model).morph_starts[mesh.node])
                self.floats += len(surface.rest)
        self.of_meshes = [shared[vertex_key(mesh)] for mesh in model.meshes]
        self.table: Span[Surface] = Span(np.array([surface.address for surface in self.of_meshes], np.uint64))


def new_skin(model: Model) -> Skin:
    palettes = model._prepared(_Palettes)
    skin = _skins.take()
    skin.enabled = True
    skin.palette = palettes.pool.take()
    skin.joints = palettes.joints
    skin.binds = palettes.binds
    skin.visible = Span(np.ones(len(model.meshes), bool))
    return skin


def follow_pose(skin: Skin, model: Model, pose: ModelPose) -> None:
    """Show a pose of the skin's own model."""
    palettes = model._prepared(_Palettes)
    if skin.joints is not palettes.joints:  # it was an outfit
        skin.joints = palettes.joints
        skin.binds = palettes.binds
        skin.morph_sources = _NO_SOURCES
    skin.pose = pose
    skin.scalars = pose.part(palettes.scalars_at, len(pose) - palettes.scalars_at)
    update_palette(skin)


def follow_wearer(skin: Skin, fit: Fit, pose: ModelPose) -> None:
    """Show a pose of another model."""
    skin.joints = fit.joints
    skin.binds = fit.binds
    skin.morph_sources = fit.morph_sources
    skin.pose = pose
    skin.scalars = Span(aligned_copy(fit.scalars.array))
    skin.palette.array[:] = fit.binds.array  # for the rows that follow no joint
    update_palette(skin)


def allocate_vertices(skin: Skin, model: Model) -> None:
    surfaces = model._prepared(_Surfaces)
    skin.vertices = Span(aligned_floats(surfaces.floats))
    skin.skinned = Span(np.full(len(model.meshes), -1, np.int64))
    skin.surfaces = surfaces.table


def mesh_surface(model: Model, mesh: int) -> Surface:
    """Meshes with the same vertices have the same surface."""
    return model._prepared(_Surfaces).of_meshes[mesh]


def free_vertices(skin: Skin) -> None:
    skin.surfaces = Span(np.zeros(0, np.uint64))
    skin.vertices = Span(aligned_floats(0))


@routine
def write_palette(skin: Skin) -> None:
    matrices = skin.pose
    palette = skin.palette
    binds = skin.binds
    for row, joint in enumerate(skin.joints):
        prefetch(palette, row * MATRIX + len(palette))  # in their pools, the next character's
        prefetch(matrices, row * MATRIX + len(matrices))
        if joint != NO_SOURCE:
            multiply_matrices(matrix_at(matrices, joint), matrix_at(binds, row), matrix_at(palette, row))
    for index in range(len(skin.morph_sources)):
        if skin.morph_sources[index] != NO_SOURCE:
            skin.scalars[index] = matrices[skin.morph_sources[index]]
    skin.version += 1


@inline
def write_palettes(skin: Skin | None) -> None:
    """Of a skin and those after it, once their pose has changed."""
    while skin:
        if skin.enabled:
            write_palette(skin)
        skin = skin.next_skin


@routine
def update_vertices(skin: Skin, only: int) -> None:
    """Skin what has fallen behind the palette: the mesh `only`, or if that is -1, every visible one."""
    for index, surface in enumerate(skin.surfaces):
        is_wanted = index == only or (only < 0 and skin.visible[index])
        if is_wanted and skin.skinned[surface.first_mesh] != skin.version:
            skin_surface(surface, skin.palette, skin.scalars, skin.vertices.part(surface.output_at, len(surface.rest)))
            skin.skinned[surface.first_mesh] = skin.version


@kernel
def update_palette(skin: Skin) -> None:
    write_palette(skin)


@kernel
def box_around(points: Span[Float32]) -> tuple[float, ...]:
    """The least x, y and z of one point or more, and then the greatest."""
    x, y, z = points[0], points[1], points[2]
    box = x, y, z, x, y, z
    for at in range(3, len(points), 3):
        x, y, z = points[at], points[at + 1], points[at + 2]
        box = min(box[0], x), min(box[1], y), min(box[2], z), max(box[3], x), max(box[4], y), max(box[5], z)
    return box
