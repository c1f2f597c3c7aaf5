"""How two rigs differ at rest: which way they face, how big they are, and which way each bone points."""

from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

import numpy as np

from ..arrays import Doubles
from ..data.sampling import model_matrices, parents_first
from ..errors import ArgumentError
from ..math import quaternions
from .humanoid import SIDES, Roles
from .pairing import Pair, Pairing

_X, _Y = np.eye(3)[:2]
_UPRIGHT = np.cos(np.radians(35))  # a trunk within this angle of an axis is snapped to it
_SQUARE = np.cos(np.radians(20))  # the same, for the forward direction


class RestPoses:
    """Both rigs at rest in model space, and the corrections that make the target stand as the source does."""

    def __init__(self, pairing: Pairing) -> None:
        self.pairing = pairing
        self.source = model_matrices(pairing.source, (), [0])[0]
        self.target = model_matrices(pairing.target, (), [0])[0]
        self.order = _solving_order(pairing)
        src = _body_axes(self.source, pairing.source_roles)
        dst = _body_axes(self.target, pairing.target_roles)
        self.up: Doubles = dst[:, 1]
        self.facing = quaternions.from_matrices(dst @ src.T)  # rotates the source's space into the target's
        self._source_positions = quaternions.rotate(self.facing, self.source[:, :3, 3])
        self._target_positions = self.target[:, :3, 3]
        self.legs = self._legs()
        self.size, self.ratio = self._sizes()
        self.alignments: dict[int, Doubles] = {}
        for index in self.order:
            if index in pairing.bones:
                self.alignments[index] = self._align(index)
        self.lift = self._lift()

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
        side = next((side for side in SIDES if bone.role.startswith(side)), "")
        if bone.role == f"{side}Foot":
            # Both rigs stand flat at rest, however steeply their foot bones run down to the toes.
            toes = joints(f"{side}Toes")
            return _twist(self.up, *self._spans(joint, *toes)) if toes else quaternions.IDENTITY

        alignment = quaternions.IDENTITY if above is None else self.alignments[above]
        holds_fingers = bone.tip is None and bone.role in (f"{side}Hand", f"{side}LowerArm")
        knuckle = (joints(f"{side}Middle1") or joints(f"{side}Index1")) if holds_fingers else []
        if (tip := knuckle[0] if knuckle else bone.tip) is None:
            return alignment
        dst, src = self._spans(joint, tip)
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


def _solving_order(pairing: Pairing) -> list[int]:
    """The driven nodes and their ancestors, each after its parent and its anchor."""
    graph: TopologicalSorter[int] = TopologicalSorter()
    for index in parents_first(pairing.target, pairing.bones):
        anchor = pairing.bones[index].anchor if index in pairing.bones else None
        graph.add(index, *(node for node in (pairing.target[index].parent, anchor) if node is not None))
    try:
        return list(graph.static_order())
    except CycleError as error:
        names = ", ".join(f'"{pairing.target[index].name}"' for index in error.args[1][1:])
        raise ArgumentError(f"cannot retarget: {names} hang from one another in the wrong order for a body") from None


def _body_axes(rest: Doubles, roles: Roles) -> Doubles:
    """The columns are a rig's left, up and forward. An axis that the bones do not determine is glTF's."""

    def span(*choices: tuple[str, str]) -> Doubles | None:
        spans = (rest[roles[b], :3, 3] - rest[roles[a], :3, 3] for a, b in choices if a in roles and b in roles)
        return next((span for span in spans if span.any()), None)

    trunk = span(("Hips", "Head"), ("Hips", "Neck1"), ("LeftFoot", "LeftUpperLeg"), ("LeftLowerLeg", "LeftUpperLeg"))
    up = _Y if trunk is None else _snapped(trunk, _UPRIGHT)
    across = span(("RightUpperLeg", "LeftUpperLeg"), ("RightUpperArm", "LeftUpperArm"))
    forward = np.cross(_X if across is None else across, up)
    if not forward.any():
        return np.eye(3)
    left = np.cross(up, _snapped(forward, _SQUARE))
    left /= np.linalg.norm(left)
    return np.stack([left, up, np.cross(left, up)], axis=1)


def _snapped(vector: Doubles, least_cosine: float) -> Doubles:
    """A direction, put exactly on an axis if it is near one: a rest pose may lean, but the ground does not."""
    direction = vector / np.linalg.norm(vector)
    axis = np.argmax(np.abs(direction))
    return np.eye(3)[axis] * np.sign(direction[axis]) if abs(direction[axis]) > least_cosine else direction


def _twist(axis: Doubles, start: Doubles, end: Doubles) -> Doubles:
    """The rotation about an axis that takes `start` nearest to `end`; none if either lies along the axis."""
    a, b = np.cross(axis, start), np.cross(axis, end)
    length = np.linalg.norm(axis)
    if any(np.linalg.norm(flat) <= 0.1 * length * np.linalg.norm(whole) for flat, whole in ((a, start), (b, end))):
        return quaternions.IDENTITY
    half = np.arctan2(np.cross(a, b) @ axis / length, a @ b) / 2
    return np.append(axis / length * np.sin(half), np.cos(half))
