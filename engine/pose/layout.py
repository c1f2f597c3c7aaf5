"""How a pose lies in memory.

A pose is a run of float32. Each block holds ten vectors (translation, rotation xyzw, scale) with one joint in each
lane. After the blocks come the scalars: morph weights, and the values of KHR_animation_pointer targets.
"""

from ..math.geometry import Quat, Vec3
from ..native.compiler import inline, routine
from ..native.structs import Float32, Int32, Span, Struct, struct
from ..native.vectors import WIDTH, load, store

TRANSLATION, ROTATION, SCALE, BLOCK = 0, 3 * WIDTH, 7 * WIDTH, 10 * WIDTH
MATRIX = 16  # floats, column by column

Pose = Span[Float32]  # relative to the parents
ModelPose = Span[Float32]  # a model-space matrix for each joint, then the scalars


@struct
class SkeletonData(Struct):
    """A model's nodes as kernels see them: joints, numbered parents first."""

    blocks: int
    rest: Pose
    zero_difference: Pose  # between a pose and itself
    full_mask: Span[Float32]  # a mask has a weight for each lane of each block, then one for each scalar
    parents: Span[Int32]  # for each joint, or -1
    identity_matrix: Span[Float32]  # stands in for the parent of a topmost joint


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


@inline
def joint_offset(joint: int) -> int:
    """Where one joint's floats begin. They lie `WIDTH` apart."""
    return joint // WIDTH * BLOCK + joint % WIDTH


@inline
def rotation_at(floats: Span[Float32], at: int, stride: int) -> Quat:
    """One rotation, whose elements lie `stride` apart, widened to float64."""
    return Quat(
        floats[at] * 1.0, floats[at + stride] * 1.0, floats[at + 2 * stride] * 1.0, floats[at + 3 * stride] * 1.0
    )


@routine
def read_rotation(pose: Pose, joint: int) -> Quat:
    return rotation_at(pose, joint_offset(joint) + ROTATION, WIDTH)


@routine
def write_rotation(pose: Pose, joint: int, q: Quat) -> None:
    at = joint_offset(joint) + ROTATION
    pose[at], pose[at + WIDTH], pose[at + 2 * WIDTH], pose[at + 3 * WIDTH] = q
