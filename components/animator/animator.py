"""The Animator component."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

import msgspec
import numpy as np
from pyglm import glm

from ...engine.arrays import Floats
from ...engine.control.actor import PREVIEW
from ...engine.control.building import plan_for
from ...engine.control.saving import VERSION, Number, SavedMind, save_mind
from ...engine.data.controller import Controller
from ...engine.data.model import Model
from ...engine.errors import AssetError, GambolError, UnknownNameError, no_such
from ...engine.native.structs import Float32, Span
from ...engine.pose.baking import ANY_ROOT
from ...engine.pose.layout import MATRIX
from ...engine.pose.root_motion import find_root
from ...engine.pose.skeleton import skeleton_of
from ...engine.posing import pose_now
from ..arguments import as_count
from ..loading import ControllerSource, as_controller, as_model
from ..node_handle import NodeHandle
from ..transform import Transform
from ..world.state import current_world
from .explaining import explain
from .parameters import Parameters
from .playback import ClipSource, Playback


class RootDelta(NamedTuple):
    """One tick's root motion, in the entity's own space as it stood before the move."""

    translation: glm.vec3  # `transform.rotation * (transform.scale * translation)` is what is added to its position
    rotation: glm.quat  # about +Y; it multiplies the entity's rotation from the right
    yaw: float  # the same turn, in degrees


class _Saved(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    speed: Number
    unscaled: bool
    pose_interval: Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
    root_motion: bool | str | int
    apply_root_motion: bool
    playback: SavedMind


class Animator(Playback, Parameters):
    """Poses a model: it loops a clip, or runs a controller. With neither, the model stands at rest."""

    __slots__ = ()

    def __init__(
        self,
        model: Model,
        *,
        clip: ClipSource | None = None,
        controller: ControllerSource | None = None,
        loop: bool = True,
        speed: float = 1.0,
        unscaled: bool = False,
        root_motion: bool | str | int = False,
        pose_interval: int = 1,
    ) -> None:
        model = as_model(model)
        super().__init__(plan_for(model, as_controller(controller), _root_of(model, root_motion), model))
        self.speed, self.unscaled, self.pose_interval = speed, unscaled, pose_interval
        found = None if clip is None else self._find_clip(clip)
        if controller is None:
            self._mind.play_clip(self._row, found, loop=bool(loop))
        self._pose()

    @property
    def model(self) -> Model:
        """The model that it poses. Setting it keeps the state, time and parameters, by name."""
        return self._mind.plan.model

    @model.setter
    def model(self, model: Model) -> None:
        model, before = as_model(model), self._mind.plan
        if model is not before.model:
            self._follow_plan(plan_for(model, before.controller, _root_of(model, self.root_motion), model))
            self._pose()

    @property
    def controller(self) -> Controller | None:
        """Set it to a path, a dict, a Controller or None. It starts afresh, but parameters carry over by name."""
        return self._mind.plan.controller

    @controller.setter
    def controller(self, source: ControllerSource | None) -> None:
        controller, before, clip = as_controller(source), self._mind.plan, self.clip
        if controller is not before.controller:
            saved = save_mind(self._mind, self._row)
            saved.layers, saved.triggers = {}, {}
            self._follow_plan(plan_for(before.model, controller, before.root, before.catalogue), saved)
            if controller is None:
                self.play(clip)

    @property
    def pose_interval(self) -> int:
        """Pose on every nth tick, staggered by entity; 0 is never. States, events and root motion run on every tick."""
        return self._row.pose_interval

    @pose_interval.setter
    def pose_interval(self, ticks: int) -> None:
        self._row.pose_interval = as_count(ticks, "pose_interval")

    @property
    def root_motion(self) -> bool | str | int:
        """True, or a node, takes the root's travel on the ground and its turn about +Y out of the pose."""
        root = self._mind.plan.root
        if root is None or root == _root_of(self.model, True):
            return root is not None
        name = self.model.nodes[root].name
        return name if name and self.model.node(name).index == root else root

    @root_motion.setter
    def root_motion(self, root_motion: bool | str | int) -> None:
        before = self._mind.plan
        root = _root_of(before.model, root_motion)
        if root != before.root:
            self._follow_plan(plan_for(before.model, before.controller, root, before.catalogue))

    @property
    def apply_root_motion(self) -> bool:
        """Whether root motion moves the Transform. False leaves that to the game, which reads `root_delta`."""
        return self._row.applies_root_motion

    @apply_root_motion.setter
    def apply_root_motion(self, applies: bool) -> None:
        self._row.applies_root_motion = bool(applies)

    @property
    def root_delta(self) -> RootDelta:
        """The last tick's root motion."""
        x, z, yaw = self._row.travel
        return RootDelta(glm.vec3(x, 0, z), glm.angleAxis(yaw, glm.vec3(0, 1, 0)), glm.degrees(yaw))

    def _socket(self, node: str | int) -> Span[Float32]:
        return self._mind.result.part(skeleton_of(self.model).slots[self.model.node(node).index] * MATRIX, MATRIX)

    @property
    def _scalars(self) -> Floats:
        return self._mind.result.array[skeleton_of(self.model).slot_count * MATRIX :]

    def node_matrix(self, node: str | int, *, before_ik: bool = False) -> glm.mat4:
        """A node's matrix in model space, as last posed. A node is given by name or by glTF index.

        With `before_ik` it is worked out afresh from where playback now stands, and without any IK.
        """
        model, matrices = self._mind.plan.model, self._mind.result
        at = skeleton_of(model).slots[model.node(node).index] * MATRIX
        if before_ik:
            pose_now(self._row, PREVIEW)
            matrices = self._row.layout.work.switch
        return glm.mat4(*matrices.array[at : at + MATRIX].tolist())

    def node_world_matrix(self, node: str | int, *, before_ik: bool = False) -> glm.mat4:
        """`node_matrix` in the world, through its entity's Transform as that now stands."""
        current_world()  # before `install`, there may be none to adopt it
        world, matrix = self._settled(), self.node_matrix(node, before_ik=before_ik)
        transform = world and world.member(self._entity, Transform)
        return transform.world_matrix * matrix if transform else matrix  # pyright: ignore[reportReturnType]

    def morph_weights(self, node: str | int) -> Floats:
        """A copy of the present weights of a node's morph targets."""
        index, starts = self.model.node(node).index, skeleton_of(self.model).morph_starts
        return self._scalars[starts[index] : starts[index + 1]].copy()

    def pointer_value(self, pointer: str) -> float | tuple[float, ...]:
        """The present value of a KHR_animation_pointer target, such as "/cameras/0/perspective/yfov"."""
        if pointer not in self.model.pointers:
            raise UnknownNameError(f"{self.model.name}: {no_such('animated pointer', pointer, self.model.pointers)}")
        values = self._scalars[skeleton_of(self.model).pointer_starts[pointer] :][
            : len(self.model.pointers[pointer])
        ].tolist()
        return values[0] if len(values) == 1 else tuple(values)

    @property
    def pointer_values(self) -> dict[str, float | tuple[float, ...]]:
        """The present value of every material, light and camera property that the model's clips animate."""
        return {pointer: self.pointer_value(pointer) for pointer in self.model.pointers}

    def node(self, node: str | int) -> NodeHandle:
        """A handle that reads a node's local values, and drives them on top of the clip."""
        index = self.model.node(node).index
        if self._handles is None:
            self._handles = {}
        if index not in self._handles:
            self._handles[index] = NodeHandle(self, index)
        return self._handles[index]

    def explain(self) -> str:
        """Say which transitions the last tick tried, and why each did or did not hold."""
        return explain(self._mind)

    def save(self) -> dict[str, Any]:
        """Versioned, JSON-ready state, which `load` resumes in any process on the same model and controller."""
        settings = self.speed, self.unscaled, self.pose_interval, self.root_motion, self.apply_root_motion
        return msgspec.json.decode(msgspec.json.encode(_Saved(VERSION, *settings, save_mind(self._mind, self._row))))

    def load(self, state: Mapping[str, Any]) -> None:
        """Resume from `save`, firing nothing. State that does not fit raises an AssetError, and changes nothing."""
        before = self._mind.plan
        try:
            if isinstance(state, Mapping) and state.get("version") != VERSION:
                raise AssetError(f"its version is {state.get('version')!r}, and this release reads version {VERSION}")
            saved = msgspec.convert(state, _Saved)
            plan = plan_for(
                before.model, before.controller, _root_of(before.model, saved.root_motion), before.catalogue
            )
            if lost := self._follow_plan(plan, saved.playback, whole=True):
                raise AssetError("; ".join(dict.fromkeys(lost)))
        except (msgspec.ValidationError, UnicodeError, GambolError) as error:
            raise AssetError(f"saved animator state: {error}") from error
        self.speed, self.unscaled, self.pose_interval = saved.speed, saved.unscaled, saved.pose_interval
        self.apply_root_motion = saved.apply_root_motion
        self._pose()

    def __repr__(self) -> str:
        return f"Animator({self.model.name!r}, state={self.state!r}, time={self.time:.3f})"


def _root_of(model: Model, root_motion: bool | str | int | None) -> int | None:
    if root_motion is None or isinstance(root_motion, bool | np.bool_):
        found = find_root(model) if root_motion else None
        return ANY_ROOT if root_motion and found is None else found
    return model.node(root_motion).index
