"""An animator's calls that read its pose, or hold parts of it."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike
from pyglm import glm

from ..engine.arrays import Floats, Ints, frozen
from ..engine.data.model import Model
from ..engine.errors import UnknownNameError, no_such
from ..engine.modifiers.base import Modifier
from ..engine.modifiers.stack import CONSTRAINTS, NO_MODIFIERS, OUTSIDE_POSES, ModifierStack
from ..engine.native.structs import Float32, Span
from ..engine.outside_poses import OutsidePose
from ..engine.pose.layout import MATRIX
from ..engine.pose.release import fade_out
from ..engine.pose.skeleton import skeleton_of
from ..engine.posing import PREVIEW, pose_now
from .animator_base import AnimatorBase
from .arguments import as_count, as_number
from .expressions import Expressions
from .node_handle import NodeHandle
from .outside_pose import as_joints, as_matrices, release_values
from .transform import Transform
from .world.characters import CharacterRegistry
from .world.state import current_world


class AnimatorPose(AnimatorBase, abstract=True):
    __slots__ = ()

    @property
    def pose_interval(self) -> int:
        """Pose on every nth tick, staggered by entity; 0 is never. States, events and root motion run on every tick.

        When it leaves 0, the next tick poses the character.
        """
        return self._row.pose_interval

    @pose_interval.setter
    def pose_interval(self, ticks: int) -> None:
        before = self._row.pose_interval
        self._row.pose_interval = as_count(ticks, "pose_interval")
        if ticks and not before:
            self._row.needs_pose = True

    def _pose(self) -> None:
        pose_now(self._row, self._instance.graph.workspace)

    def _matrix_offset(self, node: str | int) -> int:
        graph = self._instance.graph
        return graph.skeleton.joints[graph.model.node(node).index] * MATRIX

    def _socket(self, node: str | int) -> Span[Float32]:
        return self._instance.model_pose.part(self._matrix_offset(node), MATRIX)

    @property
    def _scalars(self) -> Floats:
        return self._instance.model_pose.array[self._instance.graph.skeleton.joint_count * MATRIX :]

    def node_matrix(self, node: str | int, *, before_ik: bool = False) -> glm.mat4:
        """A node's matrix in model space, as last posed. A node is given by name or by glTF index.

        With `before_ik` it is worked out afresh from where playback now stands, and without any IK.
        """
        at = self._matrix_offset(node)
        matrices = self._instance.model_pose
        if before_ik:
            work = self._instance.graph.workspace
            pose_now(self._row, work, PREVIEW)
            matrices = work.preview
        return glm.mat4(*matrices.array[at : at + MATRIX].tolist())

    def node_world_matrix(self, node: str | int, *, before_ik: bool = False) -> glm.mat4:
        """`node_matrix` in the world, through its entity's Transform as that now stands."""
        current_world()  # before `install`, there may be none to adopt it
        world = self._settled()
        matrix = self.node_matrix(node, before_ik=before_ik)
        transform = world and world.member(self._entity, Transform)
        return transform.world_matrix * matrix if transform else matrix  # pyright: ignore[reportReturnType]

    @property
    def node_matrices(self) -> Floats:
        """Every `node_matrix` as a read-only (nodes, 4, 4) array, in glTF's node order and each column-major."""
        graph = self._instance.graph
        matrices = self._instance.model_pose.array[: graph.skeleton.joint_count * MATRIX].reshape(-1, 4, 4)
        return frozen(matrices[graph.model._prepared(_joints_in_file_order)])

    def morph_weights(self, node: str | int) -> Floats:
        """A copy of the present weights of a node's morph targets."""
        index = self._instance.graph.model.node(node).index
        starts = self._instance.graph.skeleton.morph_starts
        return self._scalars[starts[index] : starts[index + 1]].copy()

    @property
    def expressions(self) -> Expressions:
        """A VRM avatar's expressions, from 0 to 1: `expressions["happy"] = 1`. `del` gives one back to the clips."""
        return Expressions(self)

    def pointer_value(self, pointer: str) -> float | tuple[float, ...]:
        """The present value of a KHR_animation_pointer target, such as "/cameras/0/perspective/yfov"."""
        model = self._instance.graph.model
        if pointer not in model.pointers:
            raise UnknownNameError(f"{model.name}: {no_such('animated pointer', pointer, model.pointers)}")
        start = self._instance.graph.skeleton.pointer_starts[pointer]
        values = self._scalars[start : start + len(model.pointers[pointer])].tolist()
        return values[0] if len(values) == 1 else tuple(values)

    @property
    def pointer_values(self) -> dict[str, float | tuple[float, ...]]:
        """The present value of every material, light and camera property that the model's clips animate."""
        return {pointer: self.pointer_value(pointer) for pointer in self._instance.graph.model.pointers}

    def node(self, node: str | int) -> NodeHandle:
        """A handle that reads a node's local values, and drives them on top of the clip."""
        index = self._instance.graph.model.node(node).index
        if self._handles is None:
            self._handles = {}
        if index not in self._handles:
            self._handles[index] = NodeHandle(self, index)
        return self._handles[index]

    def _set_modifiers(self, modifiers: Sequence[Modifier] = (), group: int = CONSTRAINTS) -> None:
        """Replace one group of the stack."""
        groups = self._modifiers.groups.copy()
        groups[group] = tuple(modifiers)
        if groups == self._modifiers.groups:
            return
        self._modifiers = ModifierStack(groups) if any(groups) else NO_MODIFIERS
        self._row.modifiers = self._modifiers.rows
        if self._world:
            listed = self._world.service(CharacterRegistry).with_modifiers
            listed.add(self._row, self) if any(groups) else listed.discard(self._row)
        if self._row.awaits_modifiers:  # between two steps of a tick
            self._pose()

    # Poses from outside

    def set_pose(
        self, nodes: Iterable[str | int], matrices: ArrayLike | Sequence[glm.mat4], weight: float = 1.0
    ) -> None:
        """Hold nodes at world matrices, laid out as in `node_matrices`, until the next call or a release.

        They are blended over the animation by `weight`, from the next tick on. The nodes below them follow.
        """
        joints = as_joints(nodes, self._instance.graph.model)
        checked = as_matrices(matrices, len(joints))
        weight = min(max(as_number(weight, "weight"), 0.0), 1.0)
        self._ensure_outside_pose().hold(joints, checked, weight)

    def release_pose(self, fade: float = 0.0) -> None:
        """Give the nodes that `set_pose` holds back to the animation, over `fade` seconds."""
        fade = as_number(fade, "fade", least=0)
        if self._outside_pose:
            fade_out(self._outside_pose.weight, fade)

    def _fade_node(self, node: int, paths: Sequence[str], fade: float, *, is_whole: bool) -> None:
        """For a handle that is about to stop driving these properties."""
        if fade or self._outside_pose:
            outside = self._ensure_outside_pose()
            release_values(self._instance, outside, node, paths, fade)
            if is_whole:
                fade_out(outside.joint(node).weight, fade)

    def _ensure_outside_pose(self) -> OutsidePose:
        outside = self._outside_pose or OutsidePose(self._instance.graph.model)
        self._set_outside_pose(outside)
        return outside

    def _set_outside_pose(self, outside: OutsidePose | None) -> None:
        if outside is self._outside_pose:
            return
        self._outside_pose = outside
        self._row.outside_pose = outside and outside.tables
        if self._world:
            listed = self._world.service(CharacterRegistry).with_outside_pose
            listed.add(self._row, self) if outside else listed.discard(self._row)
        self._set_modifiers([outside] if outside else [], OUTSIDE_POSES)


def _joints_in_file_order(model: Model) -> Ints:
    return np.array(skeleton_of(model).joints, np.int32)
