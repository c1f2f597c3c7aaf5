"""One animator's memory for a compiled graph. It is replaced whole when the model, controller or root node changes."""

import ctypes
import math
from typing import Any

import numpy as np

from ..arrays import Floats
from ..data.clip import Clip
from ..data.controller import Window
from ..data.model import Model
from ..matching.search import Database
from ..math.geometry import clamp
from ..native.pool import FloatPool
from ..native.state import set_defaults
from ..native.structs import Span, point_span, span_over
from ..pose.layout import ModelPose, Pose
from ..pose.skeleton import skeleton_of
from ..posing import pose_now
from .animator_data import AnimatorData
from .building import SLOT, CompiledGraph, Overrides
from .clip_table import SlotClip, TableEntry, clip_identity, name_hash
from .definitions import NONE, REST_CLIP, MatchNode, TransitionDef
from .fades import play
from .nodes.match import Matcher
from .playback import list_active_clips
from .state import LayerState, StatePlayback

_NO_POSE: Pose = Span(np.zeros(0, np.float32))
_CURRENT = LayerState.offsets["current"]
_WORD = np.dtype(np.int64)
_LAYER_BYTES = ctypes.sizeof(LayerState)


class GraphInstance:
    """Every layer starts in its first state."""

    __slots__ = ("clips", "driven", "frozen_poses", "graph", "local_pose", "model_pose", "overrides", "row", "state")

    def __init__(self, graph: CompiledGraph, row: AnimatorData, overrides: Overrides = ()) -> None:
        self.graph = graph
        self.overrides: Overrides = ()
        self.clips = graph.clip_table
        self.state: Span[int] = span_over(graph.state_pool.take(), _WORD)
        self.model_pose: ModelPose = graph.skeleton.model_poses.take()
        self.local_pose = self.driven = self.frozen_poses = _NO_POSE
        if graph.initial_state is None:  # worked out once, because spawning is frequent
            self._start()
            graph.initial_state = self.state.array.copy()
        self.state.array[:] = graph.initial_state
        self.overrides = overrides
        self.clips = graph.table_with(overrides) if overrides else self.clips
        self.attach(row)
        for index in range(len(graph.layers) if overrides else 0):  # the first states may have other lengths now
            self.play(index, self.layer(index).current.state)
        if graph.has_fades:
            self.allocate_frozen_poses()

    def _start(self) -> None:
        graph = self.graph
        self.attach(AnimatorData(speed=1.0))
        for row_type, offset in graph.layout.entries():
            set_defaults(row_type.from_address(self.state.address + 8 * offset))
        defaults = graph.definition.parameters
        for name, value in defaults.items():
            self.state_row("parameters", name).value = value
        for index, definition in enumerate(graph.layers):
            constant, parameter = definition.weight
            self.layer(index).weight = clamp(constant if parameter == NONE else [*defaults.values()][parameter], 0, 1)
            self.layer(index).announced = NONE
            self.play(index, graph.state_indices[index][definition.states[definition.start].name])

    def begin(self, clip: Clip | None, loop: bool) -> None:
        """Start a new animator, on a clip if it has no controller, and pose it. Most copy an earlier one's result."""
        has_slot = self.graph.states[0] is SLOT
        index = self.clip_index(SlotClip(clip)) if has_slot else REST_CLIP
        key = loop, math.copysign(self.row.speed != 0, self.row.speed)
        if key in self.clips.first_frames:
            self.state.array[:], self.model_pose.array[:] = self.clips.first_frames[key]
            return
        if has_slot:
            self.play(0, 0, clip=index, loop=loop)
        pose_now(self.row, self.graph.workspace)
        self.clips.first_frames[key] = self.state.array.copy(), self.model_pose.array.copy()

    def attach(self, row: AnimatorData) -> None:
        """Point a row at this memory. It holds bare addresses, so whoever keeps the row must keep the instance."""
        is_in_use = row._graph != 0  # or else its spans are still empty
        self.row = row
        row.graph = self.graph.data
        row.overrides_hash = name_hash([(n, clip_identity(c)) for n, c in self.overrides]) if self.overrides else 0
        for name in ("state", "model_pose", "local_pose", "driven", "frozen_poses"):
            span = getattr(self, name)
            if span.length or is_in_use:
                point_span(row, name, span.address, span.length)
        point_span(row, "clips", self.clips.span.address, self.clips.span.length)
        for name, offset, length in self.graph.state_spans:
            if length or is_in_use:
                point_span(row, name, self.state.address + offset, length)

    def take_buffers(self, before: "GraphInstance") -> None:
        """Keep the pose of the instance that this one replaces, and its driven values, which tweens write to."""
        self.model_pose = before.model_pose
        self.local_pose = before.local_pose
        if len(before.driven):
            before.driven.array[:] = self.driven.array if len(self.driven) else np.nan
            self.driven = before.driven

    def state_row(self, group: str, name: str) -> Any:
        return self.graph.layout.row(self.state, group, name)

    def layer(self, index: int) -> LayerState:
        return LayerState.from_address(
            self.state.address + 8 * self.graph.layout.starts["layers"] + index * _LAYER_BYTES
        )

    def playback(self, index: int) -> StatePlayback:
        """A layer's current one."""
        start = self.state.address + 8 * self.graph.layout.starts["layers"]
        return StatePlayback.from_address(start + index * _LAYER_BYTES + _CURRENT)

    def match_node(self, state: int) -> MatchNode:
        node = self.graph.data.states[state].match
        assert node
        return node

    def matcher(self, state: int) -> Matcher:
        return self.state_row("nodes", self.graph.matches[state])

    def database_of(self, state: int) -> Database:
        return self.entries_of(state)[0].row.database

    def entries_of(self, state: int) -> tuple[TableEntry, ...]:
        row = self.graph.data.states[state]
        return self.clips.entries[row.first_clip : row.first_clip + row.clip_count]

    def play(
        self,
        index: int,
        state: int,
        fade: float = 0.0,
        inertial: bool = False,
        clip: int = REST_CLIP,
        loop: bool | None = None,
    ) -> None:
        """Go to a state. A slot takes a clip. By default the state says whether to loop."""
        if fade > 0 and self.frozen_poses is _NO_POSE:
            self.allocate_frozen_poses()
        transition = TransitionDef()
        transition.destination = state
        transition.fade = fade
        transition.inertial = inertial
        loop = self.graph.states[state].loop if loop is None else loop
        play(self.row, index, self.graph.workspace, transition, clip, loop)

    def clip_index(self, wanted: SlotClip) -> int:
        """Its place in the clip table. That only grows, so the indices in snapshots stay good."""
        index = self.clips.index(wanted)
        if index is None:
            index = len(self.clips.entries)
            self.clips = self.graph.longer_table(self.clips, wanted)
            point_span(self.row, "clips", self.clips.span.address, self.clips.span.length)
        return index

    def windows_of(self, state: int, clip: int) -> tuple[Window, ...]:
        """Those of a state, or of the clip in its slot."""
        slot_clip = self.clips.entries[clip].slot_clip
        return slot_clip.windows if slot_clip and slot_clip.clip else self.graph.states[state].windows

    def open_windows(self) -> dict[tuple[str, int], str]:
        """Their names, by the name of their layer and their place in its state."""
        found = {}
        for index, definition in enumerate(self.graph.layers):
            layer = self.layer(index)
            if layer.open_windows and not layer.unannounced:
                windows = enumerate(self.windows_of(layer.current.state, layer.current.clip))
                found |= {(definition.name, bit): each.name for bit, each in windows if layer.open_windows >> bit & 1}
        return found

    def active_clips(self, playback: StatePlayback) -> list[tuple[TableEntry, float]]:
        """With their weights."""
        walk = self.graph.workspace.walk
        rows = walk.clips.array[: list_active_clips(self.row, playback, walk)]
        addresses = self.clips.span.array.tolist()
        return [
            (self.clips.entries[addresses.index(clip)], weight) for clip, weight in rows[["_clip", "weight"]].tolist()
        ]

    def clip_of(self, playback: StatePlayback) -> Clip | None:
        """Of a blend, the heaviest."""
        clips = self.active_clips(playback)
        return max(clips, key=lambda pair: pair[1])[0].clip if clips else None

    def frozen(self, slot: int) -> Floats:
        """A layer's or a Match's two frozen poses."""
        self.allocate_frozen_poses()
        return self.frozen_poses.array.reshape(len(self.graph.layers) + len(self.graph.matches), 2, -1)[slot]

    def allocate_frozen_poses(self) -> None:
        if self.frozen_poses is _NO_POSE:
            self.frozen_poses = self.graph.frozen_pose_pool.take(filled=False)  # most fades never write them
            point_span(self.row, "frozen_poses", self.frozen_poses.address, self.frozen_poses.length)

    def driven_pose(self) -> Pose:
        if self.driven is _NO_POSE:
            self.driven = self.graph.model._prepared(_driven_poses).take(filled=False)
            self.driven.array.fill(np.nan)
            point_span(self.row, "driven", self.driven.address, self.driven.length)
        return self.driven

    def keep_local_pose(self) -> Pose:
        """Have each sampled pose stored from now on. Until one is, this holds NaN."""
        if self.local_pose is _NO_POSE:
            self.local_pose = self.graph.model._prepared(_local_poses).take(filled=False)
            self.local_pose.array.fill(np.nan)
            point_span(self.row, "local_pose", self.local_pose.address, self.local_pose.length)
        return self.local_pose


def _driven_poses(model: Model) -> FloatPool:
    return FloatPool(skeleton_of(model).driven_size)


def _local_poses(model: Model) -> FloatPool:
    return FloatPool(skeleton_of(model).pose_size)
