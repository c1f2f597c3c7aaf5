"""How two rigs differ at rest: which way they face, how big they are, and which way each bone points."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles
from ..data.clip import Clip
from ..data.hierarchy import parents_first
from ..data.model import Model
from ..data.sampling import rest_pose
from ..data.skeleton import joints_of
from ..errors import ArgumentError
from ..math import quaternions
from .ground import Surface, guessed_surface, lowest_points, mesh_surface
from .limb_ends import end_node, end_of_mesh
from .pairing import Pair, Pairing
from .posture import body_axes, distance, middle
from .reference import References
from .roles import ARM, LEG, SIDES, split_role

_FAR_HIPS = 0.4  # leg lengths between the hips and the thighs
_SAME_BUILD = 0.01  # leg lengths by which two rigs of one build may differ


class Aim(NamedTuple):
    """Where a bone ends, and so which way it points."""

    source: int | None  # None if the source's bone has no known end, and is taken to hang straight down at rest
    target: Doubles  # in model space, at rest


class Ground(NamedTuple):
    """Both bodies' surfaces, and the heights of the ground under them."""

    source: Surface
    source_height: float
    target: Surface
    target_height: float
    is_known: bool  # the source's height was not estimated from its feet


class RestPoses:
    """Both rigs at rest in model space, and the corrections that make the target stand as the source does."""

    def __init__(self, pairing: Pairing, references: References, clip: Clip, onto: Model) -> None:
        self.pairing = pairing
        self.source = references.source.pose
        self.target = references.target.pose
        self.unposed = rest_pose(pairing.target)  # the target where no channel moves it
        src = body_axes(self.source[:, :3, 3], pairing.source_roles)
        dst = body_axes(self.target[:, :3, 3], pairing.target_roles)
        self.source_up: Doubles = src[:, 1]
        self.up: Doubles = dst[:, 1]
        self.facing = quaternions.from_matrices(dst @ src.T)  # rotates the source's space into the target's
        self._source_positions = quaternions.rotate(self.facing, self.source[:, :3, 3])
        self._target_positions = self.target[:, :3, 3]
        self.ground = self._ground(references, onto) if references.keeps_ground else None
        surface = [node for parts in self.ground.target.values() for node in parts] if self.ground else []
        self.order = _solving_order(pairing, surface)
        self.legs = self._legs()
        self.size, self.ratio = self._sizes()
        self.aims = self._aims(clip, onto)
        self.alignments: dict[int, Doubles] = {}
        for index in self.order:
            if index in pairing.bones:
                self.alignments[index] = self._align(index)
        self.lift = self._lift()
        self.thighs = self._far_thighs()
        if self.ground and self._has_same_build(self.ground):  # the clip's own heights are then better than any guess
            self.ground = None

    def _ground(self, references: References, onto: Model) -> Ground:
        pairing = self.pairing
        source = guessed_surface(pairing.source, pairing.source_roles, self.source, references.source.ground)
        is_known = references.source.ground is not None
        if surface := mesh_surface(onto, pairing.target_roles, self.target):
            heights = lowest_points(surface, dict(enumerate(self.target[:, None])), self.up)
            return Ground(*source, surface, float(heights["legs"][0]), is_known)
        surface, height = guessed_surface(pairing.target, pairing.target_roles, self.target, None)
        if 0 < height < (self._target_positions[pairing.target_roles["Hips"]] @ self.up) / 2:
            surface, height = guessed_surface(pairing.target, pairing.target_roles, self.target, 0.0)
        return Ground(*source, surface, height, is_known)

    def _has_same_build(self, ground: Ground) -> bool:
        """Whether their limbs are alike but for one scale, as when a clip was made for this very character."""
        joints = self.pairing.joints
        arms = [link for side in SIDES for link in pairwise(joints(*(side + part for part in ARM)))]
        if not (ground.is_known and len(self.legs) == len(arms) == 4):
            return False
        dst, src = np.linalg.norm([self._spans(*link) for link in (*self.legs, *arms)], axis=-1).T
        return bool(np.abs(dst - src * self.ratio).max() < _SAME_BUILD * self.size)

    def _aims(self, clip: Clip, onto: Model) -> dict[int, Aim]:
        pairing = self.pairing
        source_joints, target_joints = joints_of(clip._skeletons), joints_of(onto.skeletons)
        aims = {}
        for index, bone in pairing.bones.items():
            part = split_role(bone.role)[1]
            if bone.tip is not None:
                aims[index] = Aim(bone.tip.source, self._target_positions[bone.tip.target])
            elif self.ground and part in (*ARM[:2], *LEG[:2]) and bone.role in pairing.source_roles:
                src = end_node(pairing.source, pairing.source_roles, source_joints, self._source_positions, bone.role)
                dst = end_node(pairing.target, pairing.target_roles, target_joints, self._target_positions, bone.role)
                if dst is not None:
                    end = self._target_positions[dst]
                elif part == "UpperLeg":
                    end = self._target_positions[index] - self.up * self.size
                else:
                    end = end_of_mesh(onto, self.target, index)
                if end is not None and (src is not None or (part in (ARM[0], LEG[0]) and dst is not None)):
                    aims[index] = Aim(src, end)
        return aims

    def _far_thighs(self) -> list[Pair]:
        """The thighs, if either rig's hips lie far from them. It is then they that keep to the source's path."""
        if not self.ground:
            return []
        rigs = (
            (self._source_positions * self.ratio, self.pairing.source_roles),
            (self._target_positions, self.pairing.target_roles),
        )
        gap = max(distance(points[roles["Hips"]], middle(points, roles, "UpperLeg")) for points, roles in rigs)
        return self.pairing.joints("LeftUpperLeg", "RightUpperLeg") if gap > _FAR_HIPS * self.size else []

    def _spans(self, start: Pair, end: Pair) -> tuple[Doubles, Doubles]:
        """From one joint to another, in the target and in the source."""
        dst = self._target_positions[end.target] - self._target_positions[start.target]
        src = self._source_positions[end.source] - self._source_positions[start.source]
        return dst, src

    def _legs(self) -> list[tuple[Pair, Pair]]:
        legs = (self.pairing.joints(f"{side}UpperLeg", f"{side}LowerLeg", f"{side}Foot") for side in SIDES)
        return [link for leg in legs for link in pairwise(leg)]

    def _sizes(self) -> tuple[float, float]:
        """The length of the target's legs, and their ratio to the source's. Without legs, all bones count."""
        bones = self.pairing.bones
        if self.ground and not self.legs:
            (thigh,) = self.pairing.joints("LeftUpperLeg")
            own = float(self._target_positions[thigh.target] @ self.up) - self.ground.target_height
            theirs = float(self._source_positions[thigh.source] @ self.up) - self.ground.source_height
            if min(own, theirs) > 0:
                return own, own / theirs
        links = self.legs or [
            (Pair(bones[above].source, above), Pair(bone.source, index))
            for index, bone in bones.items()
            if not bone.translates and (above := self.pairing.driven_above(index)) is not None
        ]
        dst, src = np.linalg.norm([self._spans(*link) for link in links], axis=-1).mean(axis=0) if links else (0, 0)
        return (2 * float(dst), float(dst / src)) if dst > 0 and src > 0 else (1.0, 1.0)

    def _align(self, index: int) -> Doubles:
        """The model-space rotation that points a target bone, at rest, the way its source bone points."""
        bone = self.pairing.bones[index]
        above = self.pairing.driven_above(index)
        joint = Pair(bone.source, index)
        joints = self.pairing.joints
        side = split_role(bone.role)[0]
        if bone.role == f"{side}Foot":
            # Both rigs stand flat at rest, however steeply their foot bones run down to the toes.
            toes = joints(f"{side}Toes")
            return _twist(self.up, *self._spans(joint, *toes)) if toes else quaternions.IDENTITY

        alignment = quaternions.IDENTITY if above is None else self.alignments[above]
        holds_fingers = bone.tip is None and bone.role in (f"{side}Hand", f"{side}LowerArm")
        knuckle = (joints(f"{side}Middle1") or joints(f"{side}Index1")) if holds_fingers else []
        if (aim := self.aims.get(index)) is not None:
            dst = aim.target - self._target_positions[index]
            start = self._source_positions[bone.source]
            src = -self.up if aim.source is None else self._source_positions[aim.source] - start
        elif knuckle:
            dst, src = self._spans(joint, *knuckle)
        else:
            return alignment
        alignment = quaternions.multiply(quaternions.between(quaternions.rotate(alignment, dst), src), alignment)
        if holds_fingers and (palm := joints(f"{side}Index1", f"{side}Little1")):
            target_across, source_across = self._spans(*palm)
            alignment = quaternions.multiply(
                _twist(src, quaternions.rotate(alignment, target_across), source_across), alignment
            )
        return alignment

    def _lift(self) -> Doubles:
        """How far the hips rise so that the feet stay on the ground, once the legs point as the source's do."""
        drop = 0.0
        for start, end in self.legs:
            span = self._spans(start, end)[0]
            alignment = self.alignments.get(start.target, quaternions.IDENTITY)
            drop += float((span - quaternions.rotate(alignment, span)) @ self.up)
        return self.up * drop / max(len(self.legs) // 2, 1)


def _solving_order(pairing: Pairing, also: list[int]) -> list[int]:
    """The driven nodes, some others and their ancestors, each after its parent and its anchor."""
    graph: TopologicalSorter[int] = TopologicalSorter()
    for index in parents_first(pairing.target, [*pairing.bones, *pairing.followers, *also]):
        anchor = pairing.bones[index].anchor if index in pairing.bones else pairing.followers.get(index)
        graph.add(index, *(node for node in (pairing.target[index].parent, anchor) if node is not None))
    try:
        return list(graph.static_order())
    except CycleError as error:
        names = ", ".join(f'"{pairing.target[index].name}"' for index in error.args[1][1:])
        raise ArgumentError(f"cannot retarget: {names} hang from one another in the wrong order for a body") from None


def _twist(axis: Doubles, start: Doubles, end: Doubles) -> Doubles:
    """The rotation about an axis that takes `start` nearest to `end`; none if either lies along the axis."""
    a, b = np.cross(axis, start), np.cross(axis, end)
    length = np.linalg.norm(axis)
    if any(np.linalg.norm(flat) <= 0.1 * length * np.linalg.norm(whole) for flat, whole in ((a, start), (b, end))):
        return quaternions.IDENTITY
    half = np.arctan2(np.cross(a, b) @ axis / length, a @ b) / 2
    return np.append(axis / length * np.sin(half), np.cos(half))
