"""Spring bones: VRMC_springBone with its extended colliders, and the secondary animation of VRM 0.x."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import msgspec

from ....engine.data.avatar import ZERO, Collider, JointSettings, Spring, SpringJoint, Triple, joints_from
from ..document import find
from .parts import DamageError, Number, Part, Reader, Vector

_Groups = Sequence[Sequence[Collider] | None]
_USES_PER_JOINT = 32


class _Round(Part):
    offset: Vector = ZERO
    radius: Number = 0.0
    tail: Vector = ZERO
    inside: bool = False


class _Plane(Part):
    offset: Vector = ZERO
    normal: Vector = (0.0, 0.0, 1.0)


class _Shape(Part):
    sphere: _Round | None = None
    capsule: _Round | None = None
    plane: _Plane | None = None


class _Collider(Part):
    node: int
    shape: Any = None
    extensions: Any = None


class _Group(Part):
    colliders: tuple[int, ...] = ()


class _Joint(Part):
    node: int
    hit_radius: Number = 0.0
    stiffness: Number = 1.0
    gravity_power: Number = 0.0
    gravity_dir: Vector = (0.0, -1.0, 0.0)
    drag_force: Number = 0.5


class _Spring(Part):
    joints: tuple[_Joint, ...] = ()
    collider_groups: tuple[int, ...] = ()
    center: int = -1


class _Vrm0Vector(Part):
    x: Number = 0.0
    y: Number = 0.0
    z: Number = 0.0


class _Vrm0Sphere(Part):
    offset: _Vrm0Vector = msgspec.field(default_factory=_Vrm0Vector)
    radius: Number = 0.0


class _Vrm0Group(Part):
    node: int
    colliders: tuple[_Vrm0Sphere, ...] = ()


class _Vrm0Spring(Part):
    bones: tuple[int, ...] = ()
    stiffiness: Number = 1.0  # so spelt
    gravity_power: Number = 0.0
    gravity_dir: _Vrm0Vector = msgspec.field(default_factory=lambda: _Vrm0Vector(y=-1.0))
    drag_force: Number = 0.4
    hit_radius: Number = 0.0
    collider_groups: tuple[int, ...] = ()
    center: int = -1


def read_springs(reader: Reader, is_vrm0: bool) -> tuple[Spring, ...]:
    if is_vrm0:
        groups = reader.read_list("VRM.secondaryAnimation.colliderGroups", _Vrm0Group, partial(_vrm0_group, reader))
        lists = reader.read_list(
            "VRM.secondaryAnimation.boneGroups", _Vrm0Spring, partial(_vrm0_springs, reader, groups)
        )
        springs = [spring for each in lists for spring in each or ()]
    else:
        colliders = reader.read_list("VRMC_springBone.colliders", _Collider, partial(_collider, reader))
        groups = reader.read_list(
            "VRMC_springBone.colliderGroups", _Group, lambda group: _chosen(reader, colliders, group.colliders)
        )
        springs = reader.read_list("VRMC_springBone.springs", _Spring, partial(_spring, reader, groups))
    return tuple(_without_repeats(reader, filter(None, springs)))


def _chosen(reader: Reader, items: Sequence[Any], indices: Sequence[int]) -> list[Any]:
    if not all(0 <= index < len(items) for index in indices):
        reader.document.repair("spring bones", "list a collider or a group that the file lacks; ignored")
    return [items[index] for index in dict.fromkeys(indices) if 0 <= index < len(items) and items[index]]


def _colliders(reader: Reader, groups: _Groups, indices: Sequence[int], joints: int) -> tuple[Collider, ...]:
    chosen = _chosen(reader, groups, indices)
    reader.claim(sum(map(len, chosen)) * max(joints, 1))
    return tuple(collider for group in chosen for collider in group)


def _collider(reader: Reader, collider: _Collider) -> Collider:
    node = reader.node(collider.node)
    extended = find(collider.extensions, "VRMC_springBone_extended_collider", "shape")
    shape = msgspec.convert(extended or collider.shape, _Shape)
    if solid := shape.sphere or shape.capsule:
        end = solid.offset if shape.sphere else solid.tail
        return Collider(node, "inside" if solid.inside else "capsule", solid.offset, end, max(solid.radius, 0.0))
    if shape.plane and any(shape.plane.normal):
        x, y, z = map(sum, zip(shape.plane.offset, shape.plane.normal, strict=True))
        return Collider(node, "plane", shape.plane.offset, (x, y, z), 0.0)
    raise DamageError("has no usable shape")


def _vrm0_group(reader: Reader, group: _Vrm0Group) -> list[Collider]:
    """Offsets are in Unity's axes."""
    node = reader.node(group.node)
    spheres = [((each.offset.x, each.offset.y, -each.offset.z), max(each.radius, 0.0)) for each in group.colliders]
    return [Collider(node, "capsule", center, center, radius) for center, radius in spheres]


def _settings(reader: Reader, source: _Joint | _Vrm0Spring, stiffness: float, direction: Triple) -> JointSettings:
    if min(stiffness, source.hit_radius, source.drag_force, 1 - source.drag_force) < 0:
        reader.document.repair("spring bones", "have a stiffness, a drag or a radius out of range; clamped")
    x, y, z = (source.gravity_power * part for part in direction)
    drag = min(max(source.drag_force, 0.0), 1.0)
    return JointSettings(max(stiffness, 0.0), drag, (x, y, z), max(source.hit_radius, 0.0))


def _center(reader: Reader, node: int) -> int | None:
    return None if node == -1 else reader.node(node)


def _spring(reader: Reader, groups: _Groups, spring: _Spring) -> Spring:
    """The last joint is only the tail of the one before it."""
    joints = []
    for joint, tail in pairwise(spring.joints):
        if reader.node(joint.node) not in reader.ancestors(reader.node(tail.node)):
            raise DamageError(f"node {tail.node} is not below node {joint.node}")
        joints.append(SpringJoint(joint.node, tail.node, _settings(reader, joint, joint.stiffness, joint.gravity_dir)))
    colliders = _colliders(reader, groups, spring.collider_groups, len(joints))
    return Spring(tuple(joints), colliders, _center(reader, spring.center))


def _vrm0_springs(reader: Reader, groups: _Groups, spring: _Vrm0Spring) -> list[Spring]:
    direction = spring.gravity_dir
    settings = _settings(reader, spring, spring.stiffiness, (direction.x, direction.y, direction.z))
    springs = []
    for root in spring.bones:
        if root != -1:  # how exporters list a bone that was deleted
            reader.claim_subtree(reader.node(root))
            joints = joints_from(reader.nodes, root, settings)
            colliders = _colliders(reader, groups, spring.collider_groups, len(joints))
            springs.append(Spring(joints, colliders, _center(reader, spring.center)))
    return springs


def _without_repeats(reader: Reader, springs: Iterable[Spring]) -> Iterable[Spring]:
    taken: set[int] = set()
    for spring in springs:
        joints = tuple(joint for joint in spring.joints if joint.node not in taken)
        if len(joints) < len(spring.joints):
            reader.document.repair("spring bones", "list a node twice; the first is kept")
        for joint in joints:
            taken.add(joint.node)
            reader.claim(_USES_PER_JOINT)
            reader.claim_subtree(joint.node)
        if joints:
            yield spring._replace(joints=joints)
