"""One character's poses from outside: the joints that the game holds, and what it has released with a fade."""

import ctypes
from typing import Any

import msgspec
import numpy as np

from .arrays import Doubles, Ints
from .data.matching import match_nodes
from .data.model import Model
from .errors import AssetError
from .modifiers import outside_pose
from .modifiers.base import NO_TARGETS, Modifier, ModifierData
from .modifiers.outside_pose import HeldJoint, JointScratch, OutsidePoseData
from .native.compiler import kernel
from .native.state import checksum_mask, load_row, save_row
from .native.structs import Span, dtype_of
from .pose.release import FadingWeight, PropertyPlace, ReleasedValue, advance
from .pose.skeleton import skeleton_of
from .tick import TickContext

PATHS = ("translation", "rotation", "scale")


class SavedOutsidePose(msgspec.Struct, forbid_unknown_fields=True):
    """Only the rows that are in use."""

    weight: Any
    joints: dict[str, Any]  # by glTF index
    released: dict[str, Any]  # by the same and a property, such as "3 rotation" or "5 weights 0"


class _Properties:
    """Every property of a model's nodes that can be driven. Each morph weight is one."""

    def __init__(self, model: Model) -> None:
        skeleton = skeleton_of(model)
        places = {}
        for node in model.nodes:
            places |= {f"{node.index} {path}": skeleton.locate(node.index, path)[::2] for path in PATHS}
            at, _, count = skeleton.locate(node.index, "weights")
            places |= {f"{node.index} weights {number}": (at + number, 1) for number in range(count)}
        self.rows = {name: row for row, name in enumerate(places)}
        self.places: Span[PropertyPlace] = Span(np.array(list(places.values()), dtype_of(PropertyPlace)))


def _checksum_mask(model: Model) -> Span[int]:
    joints = np.tile(checksum_mask(HeldJoint), skeleton_of(model).joint_count)
    released = np.tile(checksum_mask(ReleasedValue), len(model._prepared(_Properties).rows))
    return Span(np.concatenate([checksum_mask(FadingWeight), joints, released]))


class OutsidePose(Modifier):
    """Its tables lie in one block, which is the modifier's state to snapshots and checksums."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.tables = OutsidePoseData()
        super().__init__(outside_pose.KIND, self.tables, NO_TARGETS, ())
        self._properties = model._prepared(_Properties)
        joint_count = skeleton_of(model).joint_count
        self.moved_joints = frozenset(range(joint_count))
        layout = [
            ("weight", dtype_of(FadingWeight)),
            ("joints", dtype_of(HeldJoint), (joint_count,)),
            ("released", dtype_of(ReleasedValue), (len(self._properties.rows),)),
        ]
        block = np.zeros(1, layout)
        self._words: Span[int] = Span(block.view(np.int64))
        self._words_mask = model._prepared(_checksum_mask)
        self.weight = self.tables.weight = FadingWeight.from_buffer(block.view(np.uint8).data)
        self.tables.joints = Span(block["joints"][0])
        self.tables.released = Span(block["released"][0])
        self.tables.places = self._properties.places
        self.tables.scratch = Span(np.zeros(joint_count, dtype_of(JointScratch)))

    def fill(self, row: ModifierData) -> None:
        super().fill(row)
        row.settings_words = self._words.part(0, 0)
        row.state_words = self._words
        row.state_checksum_mask = self._words_mask

    def hold(self, joints: Ints, matrices: Doubles, weight: float) -> None:
        """Hold these joints and no others. The matrices are (joints, 4, 4), column-major."""
        table = self.tables.joints.array
        table.view(np.int64)[:] = 0
        table["matrix"][joints] = matrices[:, :, :3].reshape(-1, 12)
        table["_weight"]["value"][joints] = 1
        self.weight.value = weight
        self.weight.rate = 0

    def joint(self, node: int) -> HeldJoint:
        joint = skeleton_of(self.model).joints[node]
        return HeldJoint.from_address(self.tables.joints.address + joint * ctypes.sizeof(HeldJoint))

    def released(self, name: str) -> ReleasedValue:
        row = self._properties.rows[name]
        return ReleasedValue.from_address(self.tables.released.address + row * ctypes.sizeof(ReleasedValue))

    def carried_to(self, model: Model) -> "OutsidePose":
        """For another model, whose nodes of the same names are held."""
        other = OutsidePose(model)
        other.weight.value = self.weight.value
        other.weight.rate = self.weight.rate
        for ours, theirs in match_nodes(self.model.nodes, model.nodes).items():
            row = self.tables.joints.array[skeleton_of(self.model).joints[ours]]
            other.tables.joints.array[skeleton_of(model).joints[theirs]] = row
        return other

    def save(self) -> SavedOutsidePose:
        joints = {str(node.index): self.joint(node.index) for node in self.model.nodes}
        released = {name: self.released(name) for name in self._properties.rows}
        tables = (
            {name: save_row(row, {}) for name, row in rows.items() if any(bytes(row))} for rows in (joints, released)
        )
        return SavedOutsidePose(save_row(self.weight, {}), *tables)

    @classmethod
    def loaded(cls, model: Model, saved: SavedOutsidePose) -> "OutsidePose":
        pose = cls(model)
        nodes = {str(node.index): node.index for node in model.nodes}
        if not (saved.joints.keys() <= nodes.keys() and saved.released.keys() <= pose._properties.rows.keys()):
            raise AssetError(f"it holds a pose of another model than {model.name}")
        load_row(pose.weight, saved.weight, {})
        for name, row in saved.joints.items():
            load_row(pose.joint(nodes[name]), row, {})
        for name, row in saved.released.items():
            load_row(pose.released(name), row, {})
        return pose


@kernel
def advance_releases(tick: TickContext) -> bool:
    """On every tick, posed or not. Returns whether any character's outside pose is over."""
    is_any_over = False
    for animator in tick.with_outside_pose:
        dt = tick.unscaled_dt if animator.unscaled else tick.dt
        outside = animator.outside_pose
        if outside:
            is_holding = False
            for joint in outside.joints:
                is_holding |= advance(joint.weight, dt)
            is_in_use = advance(outside.weight, dt) and is_holding
            for value in outside.released:
                is_in_use |= advance(value.weight, dt)
            outside.is_over = not is_in_use
            is_any_over |= outside.is_over
    return is_any_over
