"""Finding a model's legs from its ankles, at load."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Doubles, Ints
from ..data.hierarchy import ancestors
from ..data.model import Model
from ..data.sampling import rest_pose
from ..errors import ArgumentError
from ..math.geometry import Vec3
from ..native.structs import Span
from ..pose.skeleton import skeleton_of
from ..retarget.naming import roles_by_name
from ..retarget.roles import SIDES
from .base import subtree_rows
from .foot_lock import Leg

_TOE = 0.18  # of the leg's length: how far a foot with no toe joint is taken to reach in front of its ankle
_CLEARLY_BENT = 0.06  # of the leg's length: how far a knee sticks out
_SAME_PLACE = 0.02  # of a bone's length


class Legs(NamedTuple):
    rows: Span[Leg]
    body: Ints  # the pelvis, and every joint that moves with it
    joints: frozenset[int]  # of the thighs, shins and feet


class _Bones(NamedTuple):
    thigh: int
    shin: int
    foot: int  # which need not be below the shin: some rigs hang their feet beside the body


class LegFinder:
    """Get one with `model._prepared(LegFinder)`."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._rest = rest_pose(model.nodes)
        self._at: Doubles = self._rest[:, :3, 3]
        self._roles = model._roles or roles_by_name(model.nodes)
        names = [[side + part for part in ("UpperLeg", "LowerLeg", "Foot")] for side in SIDES]
        found = [_Bones(*(self._roles[name] for name in leg)) for leg in names if self._roles.keys() >= {*leg}]
        self._humanoid = {leg.foot: leg for leg in found if leg.thigh in ancestors(model.nodes, leg.shin)}
        self._found: dict[tuple[int, ...] | None, Legs] = {}

    def legs(self, ankles: tuple[int, ...] | None) -> Legs:
        """Those that end in some nodes, or else a humanoid's."""
        if ankles is None and len(self._humanoid) < 2:
            raise ArgumentError(
                f"{self._model.name}: FootPlant finds no humanoid's legs here; name the ankles with feet=[...]"
            )
        if ankles not in self._found:
            self._found[ankles] = self._build([self._bones_of(ankle) for ankle in ankles or self._humanoid])
        return self._found[ankles]

    def _label(self, node: int) -> str:
        return f'"{self._model.nodes[node].name or node}"'

    def _bones_of(self, ankle: int) -> _Bones:
        if ankle in self._humanoid:
            return self._humanoid[ankle]
        above = ancestors(self._model.nodes, ankle)
        own = self._leg_ending_in(above, ankle)
        if own and self._stands(own):
            return own._replace(foot=self._loose_foot_at(own))
        found = self._leg_over(ankle) or own
        if not found:
            raise ArgumentError(
                f"{self._model.name}: FootPlant needs an ankle, but {self._label(ankle)} has no shin and thigh"
            )
        return found

    def _leg_ending_in(self, above: Sequence[int], foot: int) -> _Bones | None:
        """The lowest two of some nodes that are bones of some length."""
        chain = [foot]
        for node in reversed(above):
            if len(chain) < 3 and self._distance(node, chain[-1]) > 1e-6 * np.abs(self._at).max():
                chain.append(node)
        return _Bones(*reversed(chain)) if len(chain) == 3 else None

    def _distance(self, a: int, b: int) -> float:
        return float(np.linalg.norm(self._at[a] - self._at[b]))

    def _stands(self, leg: _Bones) -> bool:
        return self._at[leg.thigh, 1] > self._at[leg.shin, 1] > self._at[leg.foot, 1]

    def _is_at_ankle(self, node: int, leg: _Bones) -> bool:
        return self._distance(node, leg.foot) < _SAME_PLACE * self._distance(leg.shin, leg.foot)

    def _loose_foot_at(self, leg: _Bones) -> int:
        """A shin may end in a bare tip, while the true foot hangs elsewhere and is keyed to stay on that tip."""
        nodes = self._model.nodes
        if nodes[leg.foot].children:
            return leg.foot
        loose = (each.index for each in nodes if each.children and leg.thigh not in ancestors(nodes, each.index))
        return next((node for node in loose if self._is_at_ankle(node, leg)), leg.foot)

    def _leg_over(self, foot: int) -> _Bones | None:
        """For a foot that hangs beside the body: the leg that ends nearest to it."""
        nodes = self._model.nodes
        # Given a hoof below such a foot, take the whole foot.
        while (parent := nodes[foot].parent) is not None and self._at[parent, 1] > self._at[foot, 1]:
            if len(nodes[parent].children) > 1:
                break
            foot = parent
        candidates = []
        for tip in (each.index for each in nodes if not each.children and each.index != foot):
            above = ancestors(nodes, tip)
            with_tip = self._leg_ending_in(above, foot)
            leg = (
                with_tip if with_tip and self._is_at_ankle(tip, with_tip) else self._leg_ending_in([*above, tip], foot)
            )
            if leg and foot not in above and self._stands(leg):
                across = np.linalg.norm((self._at[tip] - self._at[foot])[::2])
                candidates.append((self._distance(tip, foot) + 4 * across, leg))
        return min(candidates)[1] if candidates else None

    def _build(self, legs: Sequence[_Bones]) -> Legs:
        skeleton = skeleton_of(self._model)
        rows = Span.of(Leg, len(legs))
        taken: dict[int, int] = {}
        for row, leg in zip(rows, legs, strict=True):
            parts = skeleton.subtrees(leg)
            for joint in np.concatenate(parts).tolist():
                if taken.setdefault(joint, id(row)) != id(row):
                    raise ArgumentError(f"{self._model.name}: {self._label(leg.foot)} shares its leg with another foot")
            row.bones = subtree_rows(parts)
            row.length = self._distance(leg.thigh, leg.shin) + self._distance(leg.shin, leg.foot)
            row.ankle_height = self._at[leg.foot, 1]
            row.toe = row.ball = Vec3(*self._toe(leg.foot, row.length))
            for toes in (self._roles.get(f"{side}Toes") for side in SIDES):
                if leg.foot in self._humanoid and toes in self._model.nodes[leg.foot].children:
                    row.ball = Vec3(*(np.linalg.pinv(self._rest[leg.foot]) @ self._rest[toes, :, 3])[:3])
                    row.ball_height = self._at[toes, 1]
                    row.kneecap = Vec3(*self._kneecap(leg, toes, row.length))
                    row.has_toes = True
        tops = [*self._pelvis(legs), *(leg.foot for leg in legs)]
        body = dict.fromkeys(joint for top in tops for joint in skeleton.subtree(top).tolist())
        joints = frozenset(skeleton.joints[node] for node in (*tops, *(node for leg in legs for node in leg)))
        return Legs(rows, np.array([*body], np.int32), joints)

    def _toe(self, foot: int, leg_length: float) -> Doubles:
        children = [self._at[child] for child in self._model.nodes[foot].children]
        forward = np.array(self._model.facing, np.float64)
        x, _, z = max(children, key=lambda at: at @ forward, default=self._at[foot] + forward * _TOE * leg_length)
        return (np.linalg.pinv(self._rest[foot]) @ (x, 0, z, 1))[:3]

    def _kneecap(self, leg: _Bones, toes: int, leg_length: float) -> Doubles:
        """It faces as the toes do, unless the knee clearly bends the other way at rest, like a bird's."""
        ahead = (self._at[toes] - self._at[leg.foot]) * (1, 0, 1)
        knee = self._at[leg.shin] - (self._at[leg.thigh] + self._at[leg.foot]) / 2
        is_backward = knee @ ahead < -_CLEARLY_BENT * leg_length * np.linalg.norm(ahead)
        return np.linalg.pinv(self._rest[leg.thigh, :3, :3]) @ (-ahead if is_backward else ahead)

    def _pelvis(self, legs: Sequence[_Bones]) -> list[int]:
        """The lowest node that carries the legs and the trunk; failing that, the top of each."""
        nodes = self._model.nodes
        paths = [ancestors(nodes, leg.thigh) or [leg.thigh] for leg in legs]
        trunk = [self._roles[role] for role in ("Hips", "Head") if role in self._roles]
        paths += [[*ancestors(nodes, node), node] for node in trunk]
        shared = [level[0] for level in zip(*paths, strict=False) if len({*level}) == 1]
        return shared[-1:] or [path[0] for path in paths]
