"""Lays out a model's spring bones, node constraints and expressions as the rows that their modifiers read."""

import ctypes
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from .data.avatar import EXPRESSION_POINTER, ZERO, Collider, Spring, SpringJoint
from .data.model import Model
from .graph.clip_table import name_hash
from .math.affine import rotation_of
from .math.geometry import Affine, Quat, Vec3, conjugate, multiply
from .modifiers import expressions, node_constraints, spring_bones
from .modifiers.base import NO_TARGETS, Modifier, NoState
from .native.structs import Span, Struct, dtype_of, struct
from .pose.layout import MATRIX
from .pose.skeleton import skeleton_of

_LEAF_LENGTH = 0.07  # metres, as in VRM 0.x
_SHAPES = {"capsule": spring_bones.CAPSULE, "inside": spring_bones.INSIDE, "plane": spring_bones.PLANE}
_KINDS = {"rotation": node_constraints.ROTATION, "roll": node_constraints.ROLL, "aim": node_constraints.AIM}
_OVERRIDABLE = (
    ("blink", "blinkLeft", "blinkRight"),
    ("lookUp", "lookDown", "lookLeft", "lookRight"),
    ("aa", "ih", "ou", "ee", "oh"),
)


def _table(row_type: type[Struct], rows: Iterable[tuple[Any, ...]]) -> Span[Any]:
    """From the values of each row's fields, in order."""
    return Span(np.array(list(rows), dtype_of(row_type)))


def own_modifiers(model: Model) -> tuple[Modifier, ...]:
    """Those that every animator of a model runs. They have no state, so all share them."""
    return model._prepared(_own_modifiers)


def _own_modifiers(model: Model) -> tuple[Modifier, ...]:
    modifiers = []
    if model._avatar.constraints:
        modifiers.append(_constraint_modifier(model))
    if any(expression.binds for expression in model._avatar.expressions):
        modifiers.append(_expression_modifier(model))
    return tuple(modifiers)


def _constraint_modifier(model: Model) -> Modifier:
    skeleton = skeleton_of(model)
    constraints = model._avatar.constraints
    rows = []
    for each in constraints:
        rests = _rest_rotation(model, each.node), _rest_rotation(model, each.source)
        rows.append((_KINDS[each.kind], skeleton.joints[each.source], each.axis, each.weight, *rests))
    subtrees = [skeleton.subtree(each.node) for each in constraints]
    modifier = Modifier(node_constraints.KIND, NoState(), NO_TARGETS, subtrees)
    modifier.data = data = node_constraints.NodeConstraints()
    data.rows = _table(node_constraints.ConstraintData, rows)
    return modifier


def _rest_rotation(model: Model, node: int) -> Quat:
    """Relative to its parent, worked out as the kernel does, so that a negative scale counts alike in both."""

    def in_model(index: int) -> Quat:
        return rotation_of(Affine(*map(Vec3._make, skeleton_of(model).rest_matrices[index, :3].T.tolist())))

    parent = model.nodes[node].parent
    return in_model(node) if parent is None else multiply(conjugate(in_model(parent)), in_model(node))


def _expression_modifier(model: Model) -> Modifier:
    skeleton = skeleton_of(model)
    scalars = skeleton.joint_count * MATRIX
    listed = model._avatar.expressions
    at = {each.name: scalars + skeleton.pointer_starts[EXPRESSION_POINTER + each.name] for each in listed}
    overrides = {}
    for number, group in enumerate(_OVERRIDABLE):
        others = [each for each in listed if each.overrides[number] != "none" and each.name not in group]
        overrides |= dict.fromkeys(
            group, tuple((at[each.name], each.is_binary, each.overrides[number] == "block") for each in others)
        )
    modifier = Modifier(expressions.KIND, NoState(), NO_TARGETS, ())
    modifier.data = data = expressions.Expressions()
    data.rows = Span.of(expressions.ExpressionData, len(listed))
    for row, each in zip(data.rows, listed, strict=True):
        binds = [(scalars + skeleton.morph_starts[bind.node] + bind.morph, bind.weight) for bind in each.binds]
        row.at = at[each.name]
        row.is_binary = each.is_binary
        row.binds = _table(expressions.Bind, binds)
        row.overridden_by = _table(expressions.Override, overrides.get(each.name, ()))
    return modifier


@struct
class _SpringsHash(NoState):
    """Stands in checksums for the springs' settings and colliders, which never change."""

    value: int


class SpringRig:
    """Springs on one model, which any number of characters may share."""

    def __init__(self, model: Model, springs: Sequence[Spring]) -> None:
        self._model = model
        self._skeleton = skeleton = skeleton_of(model)
        # Joints are numbered parents first, so a chain that hangs from another comes after it.
        springs = sorted((each for each in springs if each.joints), key=lambda s: skeleton.joints[s.joints[0].node])
        self._hash = _SpringsHash(value=name_hash(springs))
        self._chains = Span.of(spring_bones.ChainData, len(springs))
        self._most_colliders = max((len(spring.colliders) for spring in springs), default=0)
        self._subtrees = [skeleton.subtree(joint.node) for spring in springs for joint in spring.joints]
        bones = []
        for chain, spring in zip(self._chains, springs, strict=True):
            chain.first = len(bones)
            places: dict[int, int] = {}
            for joint in spring.joints:
                bones.append((self._bone_above(joint.node, places), *self._tail(joint), *joint.settings))
                places[joint.node] = len(bones) - 1
            chain.stop = len(bones)
            chain.center = -1 if spring.center is None else skeleton.joints[spring.center]
            chain.colliders = _table(spring_bones.ColliderData, map(self._collider, spring.colliders))
        self._bones = _table(spring_bones.Bone, bones)

    def _bone_above(self, node: int, places: dict[int, int]) -> int:
        above = self._model.nodes[node].parent
        while above is not None and above not in places:
            above = self._model.nodes[above].parent
        return -1 if above is None else places[above]

    @np.errstate(all="ignore")  # a leaf with no direction or no size gets no length, and stays still
    def _tail(self, joint: SpringJoint) -> tuple[int, Sequence[float]]:
        """A joint, and a point in its space. A leaf carries on the way that it came from its parent."""
        skeleton = self._skeleton
        if joint.tail is not None:
            return skeleton.joints[joint.tail], ZERO
        node = self._model.nodes[joint.node]
        way = np.array(node.position * node.rotation) / np.array(node.scale)
        offset = way * _LEAF_LENGTH / np.linalg.norm(skeleton.rest_matrices[joint.node, :3, :3] @ way)
        return skeleton.joints[joint.node], offset.tolist() if np.isfinite(offset).all() else ZERO

    def _collider(self, collider: Collider) -> tuple[Any, ...]:
        joint = self._skeleton.joints[collider.node]
        return joint, _SHAPES[collider.shape], collider.start, collider.end, collider.radius

    def modifier(self) -> Modifier:
        """For one character."""
        count = len(self._bones)
        modifier = Modifier(spring_bones.KIND, self._hash, NO_TARGETS, self._subtrees, [spring_bones.Particle] * count)
        after_clock = modifier._memory.view(np.uint8)[ctypes.sizeof(spring_bones.SpringClock) :]
        modifier.data = data = spring_bones.SpringData()
        data.chains = self._chains
        data.bones = self._bones
        data.particles = Span(after_clock.view(dtype_of(spring_bones.Particle)))
        data.scratch = Span(np.zeros(count, dtype_of(spring_bones.BoneScratch)))
        data.placed = Span(np.zeros(self._most_colliders, dtype_of(spring_bones.PlacedCollider)))
        return modifier
