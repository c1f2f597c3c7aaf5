"""The step that finishes poses."""

import itertools

import numpy as np

from ..components.constraints.grounds import GroundFunction, by_number, foot_plants
from ..components.guarded import world_lock
from ..engine.arrays import Ints, distinct
from ..engine.graph.workspace import Workspace
from ..engine.modifiers.ground import ANKLE, POINTS_A_FOOT
from ..engine.native.structs import Span
from ..engine.posing import gather_feet, modify_poses
from .character_step import CharacterStep

_CHARACTERS_A_THREAD = 150
_serials = itertools.count(1)


class PoseSystem(CharacterStep):
    """Runs the modifiers of the characters that have any, and writes their palettes."""

    visits = "with_modifiers"

    def run(self) -> None:
        characters = self.characters
        with world_lock:
            count = len(characters.with_modifiers.rows)
            if foot_plants:
                self._find_ground()
            if characters.threads > 1 and count >= 2 * _CHARACTERS_A_THREAD:
                self.run_on_threads(self._modify_independent, count // _CHARACTERS_A_THREAD)
            modify_poses(characters.tick, characters.scratch.workspace, True)

    def _modify_independent(self, work: Workspace) -> None:
        modify_poses(self.characters.tick, work, False)

    def _find_ground(self) -> None:
        """Call each ground function once, for all the feet that stand on it."""
        queries = self.characters.tick.ground
        queries.serial = next(_serials)
        queries.count = 0
        while True:
            queries.has_overflowed = False
            gather_feet(self.characters.tick, self.characters.scratch.workspace)
            if not queries.has_overflowed:
                break
            self._make_room(max(4 * len(queries.functions), 16))
        numbers = queries.functions.array[: queries.count]
        in_use = distinct(numbers).tolist()
        for number in in_use:
            if function := by_number.get(number):
                feet = slice(len(numbers)) if len(in_use) == 1 else np.flatnonzero(numbers == number)
                self.world.call(self._ask, function, feet)

    def _make_room(self, feet: int) -> None:
        queries = self.characters.tick.ground
        # The kernel goes by the length of `functions`, so that grows last, in case of Ctrl-C.
        for name, width in ("normals", 3), ("points", 3 * POINTS_A_FOOT), ("heights", POINTS_A_FOOT), ("functions", 1):
            setattr(queries, name, Span(np.resize(getattr(queries, name).array, feet * width)))

    def _ask(self, function: GroundFunction, feet: slice | Ints) -> None:
        """If it fails, its feet have no ground on this tick."""
        queries = self.characters.tick.ground
        heights, normals = function.ask(queries.points.array.reshape(-1, POINTS_A_FOOT, 3)[feet].reshape(-1, 3).copy())
        queries.heights.array.reshape(-1, POINTS_A_FOOT)[feet] = heights.reshape(-1, POINTS_A_FOOT)
        if normals is not None:
            queries.normals.array.reshape(-1, 3)[feet] = normals[ANKLE::POINTS_A_FOOT]
