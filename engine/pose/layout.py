"""How a pose lies in memory.

A pose is a run of float32. Each block holds ten vectors (translation, rotation xyzw, scale) with one node in each
lane. After the blocks come the scalars: morph weights, and the values of KHR_animation_pointer targets.
"""

from functools import cache

from ..math.geometry import Quat, Vec3
from ..native.compiler import inline
from ..native.pool import aligned_floats
from ..native.structs import Float32, Int32, Ref, Span, Struct, struct
from ..native.vectors import WIDTH, load, store

TRANSLATION, ROTATION, SCALE, BLOCK = 0, 3 * WIDTH, 7 * WIDTH, 10 * WIDTH
MATRIX = 16  # floats, column by column

Pose = Span[Float32]


@struct
class Workspace(Struct):
    """One thread's scratch poses, named for what the pose kernels keep in them."""

    local: Pose
    layer: Pose
    previous: Pose
    term: Pose
    switch: Pose  # three poses, around the moment of an inertial switch
    affines: Pose  # two poses' room, for twelve vectors a block


@struct
class Layout(Struct):
    """A rig as kernels see it. Nodes are numbered by slot, parents first."""

    blocks: int
    rest: Pose
    identity: Pose  # the difference between a pose and itself
    everywhere: Span[Float32]  # a mask has a weight for each lane of each block, then one for each scalar
    parents: Span[Int32]  # for each slot: its parent's, or -1
    unit_matrix: Span[Float32]  # stands in for the parent of a topmost node
    work: Ref[Workspace]  # of the main thread


@cache
def _workspace(size: int, _thread: int) -> Workspace:
    work = Workspace()
    for name in Workspace.kinds:
        setattr(work, name, Span(aligned_floats(size * {"switch": 3, "affines": 2}.get(name, 1))))
    return work


def workspace(pose_size: int, thread: int = 0) -> Workspace:
    """Scratch for poses up to a size, shared by rigs of about that size."""
    return _workspace(BLOCK << (pose_size // BLOCK).bit_length(), thread)


@inline
def load_vectors(pose: Pose, at: int) -> Vec3:
    return Vec3(load(pose, at), load(pose, at + WIDTH), load(pose, at + 2 * WIDTH))


@inline
def store_vectors(pose: Pose, at: int, v: Vec3) -> None:
    store(pose, at, v.x)
    store(pose, at + WIDTH, v.y)
    store(pose, at + 2 * WIDTH, v.z)


@inline
def load_rotations(pose: Pose, at: int) -> Quat:
    return Quat(load(pose, at), load(pose, at + WIDTH), load(pose, at + 2 * WIDTH), load(pose, at + 3 * WIDTH))


@inline
def store_rotations(pose: Pose, at: int, q: Quat) -> None:
    store_vectors(pose, at, Vec3(q.x, q.y, q.z))
    store(pose, at + 3 * WIDTH, q.w)
