"""Recording what a character does as a clip."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import esper
import numpy as np

from ..engine.arrays import Doubles, Floats, frozen
from ..engine.data.avatar import EXPRESSION_POINTER
from ..engine.data.clip import Channel, Clip
from ..engine.data.model import Model
from ..engine.data.pose_keys import channels_from_poses
from ..engine.errors import ArgumentError
from .animator import Animator
from .arguments import as_entity
from .transform import Transform
from .world.state import current_world


class _Frame(NamedTuple):
    tick: int
    time: float  # seconds since the recording began
    pose: Floats  # (nodes, 4, 4), column-major
    world_matrix: Doubles
    morph_weights: dict[int, Floats]  # by node
    pointer_values: dict[str, Any]


class Recording:
    """What `record` returns. It takes a frame when its `with` block begins, and one on each tick until that ends."""

    def __init__(self, entity: int, animator: Animator) -> None:
        self._world = current_world()
        self._entity = entity
        self._animator = animator
        self._model = animator.model
        self._morphed = [node.index for node in self._model.nodes if node.weights]
        self._frames: list[_Frame] = []
        self._clip: Clip | None = None

    def __enter__(self) -> Self:
        if self._frames:
            raise ArgumentError("a recording is used once: call gambol.record again")
        self._world.sync()
        self._frames.append(self._frame(0.0))
        self._world.recorders.append(self._take_frame)
        return self

    def __exit__(self, *_: object) -> None:
        self._world.recorders.remove(self._take_frame)

    @property
    def clip(self) -> Clip:
        """An ordinary clip of the frames taken so far, called "Recording"."""
        if not self._frames:
            raise ArgumentError("nothing is recorded yet: write `with gambol.record(entity) as recording:`")
        if self._clip is None:
            self._clip = _as_clip(self._model, self._frames)
        return self._clip

    def _take_frame(self) -> None:
        world = self._world
        frames = self._frames
        if world.member(self._entity, Animator) is not self._animator or self._animator.model is not self._model:
            return
        while len(frames) > 1 and frames[-1].tick >= world.ticks:  # the world was rewound
            frames.pop()
        frames.append(self._frame(frames[-1].time + (world.unscaled_dt if self._animator.unscaled else world.dt)))
        self._clip = None

    def _frame(self, time: float) -> _Frame:
        animator = self._animator
        transform = self._world.member(self._entity, Transform)
        return _Frame(
            tick=self._world.ticks,
            time=time,
            pose=animator.node_matrices,
            world_matrix=np.array(transform.world_matrix, np.float64) if transform else np.eye(4),
            morph_weights={node: animator.morph_weights(node) for node in self._morphed},
            pointer_values=animator.pointer_values,
        )


def record(entity: int) -> Recording:
    """Record a character's final pose and its own motion: `with gambol.record(entity) as recording:`.

    `recording.clip` then starts from the pose and the place that the character had when the block began.
    """
    entity = as_entity(entity, "what is recorded")
    animator = esper.try_component(entity, Animator)
    if animator is None:
        raise ArgumentError(f"entity {entity} has no Animator, so it has no pose to record")
    return Recording(entity, animator)


def _as_clip(model: Model, taken: Sequence[_Frame]) -> Clip:
    by_time = {np.float32(frame.time): frame for frame in taken}  # a tick of 0 s replaces the frame before it
    frames = list(by_time.values())
    times = frozen(np.array(list(by_time), np.float32))
    poses = np.array([frame.pose for frame in frames]).swapaxes(2, 3)
    places = np.array([frame.world_matrix for frame in frames])
    motion = np.linalg.inv(places[0]) @ places if np.linalg.det(places[0]) else places
    channels = [*channels_from_poses(model.nodes, times, poses, motion), *_scalar_channels(model, times, frames)]
    return Clip("Recording", float(times[-1]), None, model.nodes, partial(tuple, channels), _skeletons=model.skeletons)


def _scalar_channels(model: Model, times: Floats, frames: Sequence[_Frame]) -> Iterator[Channel]:
    """The morph weights and pointers that leave their rest values."""
    for node in frames[0].morph_weights:
        values = np.array([frame.morph_weights[node] for frame in frames], np.float32)
        if not np.allclose(values, model.nodes[node].weights):
            yield Channel(node, "weights", "LINEAR", times, frozen(values))
    for pointer, rest in model.pointers.items():
        values = np.array([frame.pointer_values[pointer] for frame in frames], np.float32).reshape(len(frames), -1)
        if not np.allclose(values, rest) and not pointer.startswith(EXPRESSION_POINTER):  # the morph weights hold those
            yield Channel(-1, "pointer", "LINEAR", times, frozen(values), pointer=pointer)
