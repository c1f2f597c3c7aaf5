"""The kernels that read and write one property of many entities. Arrays have a row for each member, end to end."""

import math

from .graph.animator_data import AnimatorData
from .graph.state import Parameter, Trigger
from .math.geometry import Quat, Vec3, combine, map_point
from .native.compiler import kernel, routine
from .native.memory import row_reader
from .native.structs import Float32, Ref, Span, Struct, struct
from .pose.layout import MATRIX, ModelPose
from .pose.local_to_model import matrix_at, multiply_matrices
from .skin.boxes import ModelBoxes, enclose, morph_reach
from .skin.skins import Skin, write_palette
from .transform import TransformData, euler_of, read_matrix, set_euler, shared_world_of

POSITION, ROTATION, HEADING, ALIVE = range(4)
WIDTHS = (3, 4, 1, 1)  # of each of those
MISSING = -1  # in place of an offset


@struct
class Member(Struct):
    """One entity of a crowd."""

    is_alive: bool
    transform: TransformData | None
    animator: AnimatorData | None
    skin: Skin | None
    wearer: AnimatorData | None  # that poses the skin: its own animator, unless it is an outfit
    state: Span[int]  # of `animator`
    pose: ModelPose  # likewise


@struct
class Members(Struct):
    """Members with the same graph and model are one group, so that a name is looked up once for them all."""

    rows: Span[Ref[Member]]
    groups: Span[int]  # of each row
    identity: Span[Float32]  # the matrix of a MISSING joint


_parameter_at = row_reader(Parameter)
_trigger_at = row_reader(Trigger)


@kernel
def read_transforms(members: Members, field: int, out: Span[float]) -> None:
    for row, member in enumerate(members.rows):
        transform = member.transform
        if field == ALIVE:
            out[row] = member.is_alive
        elif transform and field == POSITION:
            out[3 * row], out[3 * row + 1], out[3 * row + 2] = transform.position
        elif transform and field == ROTATION:
            out[4 * row], out[4 * row + 1], out[4 * row + 2], out[4 * row + 3] = transform.rotation
        elif transform:
            out[row] = euler_of(transform).y


@kernel
def write_transforms(members: Members, field: int, values: Span[float]) -> None:
    for row, member in enumerate(members.rows):
        transform = member.transform
        if not (transform and member.is_alive):
            continue
        if field == POSITION:
            transform.position = Vec3(values[3 * row], values[3 * row + 1], values[3 * row + 2])
        elif field == ROTATION:
            transform.rotation = Quat(values[4 * row], values[4 * row + 1], values[4 * row + 2], values[4 * row + 3])
        else:
            is_upright = transform.rotation.x == 0.0 and transform.rotation.z == 0.0
            tilt = Vec3(0.0, 0.0, 0.0) if is_upright else euler_of(transform)
            set_euler(transform, tilt.x, values[row], tilt.z)


@kernel
def read_states(members: Members, offsets: Span[int], width: int, out: Span[int]) -> None:
    """Copy `width` words of each graph's state, from its group's offset."""
    for row, member in enumerate(members.rows):
        offset = offsets[members.groups[row]]
        for word in range(0 if offset == MISSING else width):
            out[row * width + word] = member.state[offset + word]


@kernel
def write_inputs(members: Members, offsets: Span[int], values: Span[float], damping: float, is_trigger: bool) -> None:
    """Set a parameter to the values, or a trigger for that many layers."""
    for row, member in enumerate(members.rows):
        animator = member.animator
        if not (animator and member.is_alive):
            continue
        offset = offsets[members.groups[row]]
        if not is_trigger:
            _set_parameter(_parameter_at(member.state, offset), values[row], damping)
            animator.may_be_damping |= damping > 0.0
        elif values[row] != 0.0:
            trigger = _trigger_at(member.state, offset)
            trigger.hold = 0.0
            trigger.unseen_by = (1 << int(values[row])) - 1
            animator.may_have_triggers = True


@routine
def _set_parameter(parameter: Parameter, value: float, damping: float) -> None:
    if damping > 0.0:
        if not math.isnan(parameter.value):
            parameter.damped_value = parameter.value
        parameter.goal = value
        parameter.damping = damping
        value = math.nan
    parameter.value = value


@kernel
def write_level_of_detail(members: Members, values: Span[int], sets_enabled: bool) -> None:
    """Set each renderer's `enabled`, or else each animator's `pose_interval`."""
    for row, member in enumerate(members.rows):
        animator = member.wearer if sets_enabled else member.animator
        skin = member.skin
        comes_into_view = False
        if member.is_alive and sets_enabled and skin:
            comes_into_view = values[row] != 0 and not skin.enabled
            skin.enabled = values[row] != 0
            if comes_into_view:
                write_palette(skin)
        elif member.is_alive and animator:
            comes_into_view = values[row] != 0 and animator.pose_interval == 0
            animator.pose_interval = values[row]
        if comes_into_view and animator:
            animator.needs_pose = True


@kernel
def read_nodes(members: Members, joints: Span[int], count: int, whole: bool, stamp: int, out: Span[float]) -> None:
    """World matrices, or unless `whole` their origins, of `count` joints for each group."""
    at = 0
    for row, member in enumerate(members.rows):
        world = shared_world_of(member.transform, stamp)
        for joint in joints.part(members.groups[row] * count, count):
            matrix = read_matrix(matrix_at(member.pose, joint) if joint != MISSING else members.identity)
            if whole:
                for index, column in enumerate(combine(world, matrix)):
                    _write_vector(column, out, at + 4 * index)
                    out[at + 4 * index + 3] = index // 3
            else:
                _write_vector(map_point(world, matrix.origin), out, at)
            at += MATRIX if whole else 3


@kernel
def read_bounds(
    members: Members, models: Span[Ref[ModelBoxes]], scratch: Span[Float32], stamp: int, out: Span[float]
) -> None:
    """Each box in `out` must start inside out, and grows to hold the visible meshes of its group's model."""
    for row, member in enumerate(members.rows):
        skin = member.skin
        world = shared_world_of(skin.transform if skin and not member.transform else member.transform, stamp)
        bounds = out.part(6 * row, 6)
        for number, mesh in enumerate(models[members.groups[row]].meshes):
            if skin and skin.visible[number]:
                reach = morph_reach(mesh, skin.scalars)
                for box in mesh.boxes:
                    # Not from the palette, which stands still while the renderer is disabled.
                    matrix = matrix_at(skin.binds, box.row)
                    if skin.joints[box.row] >= 0:
                        multiply_matrices(matrix_at(skin.pose, skin.joints[box.row]), matrix, scratch)
                        matrix = scratch
                    enclose(combine(world, read_matrix(matrix)), box, reach, bounds)
        if bounds[0] == math.inf:
            _write_vector(world.origin, bounds, 0)
            _write_vector(world.origin, bounds, 3)


@routine
def _write_vector(vector: Vec3, out: Span[float], at: int) -> None:
    out[at], out[at + 1], out[at + 2] = vector
