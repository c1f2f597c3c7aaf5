"""VRMC_node_constraint: a joint copies another's rotation, or only its roll, or aims at it."""

from ..math.affine import rotation_of
from ..math.geometry import Quat, Vec3, conjugate, multiply, subtract
from ..math.rotations import no_rotation, part_of, rotate, shortest_arc
from ..native.compiler import routine
from ..native.structs import Span, Struct, struct
from ..pose.local_to_model import matrix_at
from ..transform import read_matrix
from .base import ModifierContext, ModifierData, NoState, modifier_kind
from .joints import joint_position, move_joints

ROTATION, ROLL, AIM = range(3)


@struct
class ConstraintData(Struct):
    kind: int
    source: int  # a joint
    axis: Vec3
    weight: float
    rest: Quat  # each relative to its parent
    source_rest: Quat


@struct
class NodeConstraints(NoState):
    rows: Span[ConstraintData]  # one for each subtree of the modifier


@routine
def _rotation(context: ModifierContext, joint: int) -> Quat:
    return rotation_of(read_matrix(matrix_at(context.model_pose, joint))) if joint >= 0 else no_rotation()


@routine
def _product(a: Quat, b: Quat) -> Quat:
    """`multiply` as a call and not inlined, which keeps the kernel small."""
    return multiply(a, b)


@routine
def _solve(constraints: NodeConstraints, _: NoState, modifier: ModifierData, context: ModifierContext) -> None:
    parents = context.skeleton.parents
    for index, row in enumerate(constraints.rows):
        subtree = modifier.subtrees[index]
        joint = int(subtree.joints[0])
        position = joint_position(subtree, context)
        rest = _product(_rotation(context, int(parents[joint])), row.rest)
        if row.kind == AIM:
            toward = subtract(read_matrix(matrix_at(context.model_pose, row.source)).origin, position)
            change = shortest_arc(row.axis, rotate(conjugate(rest), toward), row.axis)
        else:
            source = _product(conjugate(_rotation(context, int(parents[row.source]))), _rotation(context, row.source))
            change = _product(conjugate(row.source_rest), source)
            if row.kind == ROLL:
                change = _product(_product(conjugate(row.rest), source), _product(conjugate(row.source_rest), row.rest))
                change = _product(shortest_arc(rotate(change, row.axis), row.axis, row.axis), change)
        wanted = _product(rest, part_of(change, row.weight))
        move_joints(subtree, _product(wanted, conjugate(_rotation(context, joint))), position, context)


KIND = modifier_kind(_solve, NoState)
