"""A graph instance's state by name: for saved games, and for carrying it over to another graph.

The format is the declarations in `state.py` and in the nodes, as `save_row` writes them. Poses are in file order, so
they outlive any change of layout.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any

import msgspec
import numpy as np

from ..arrays import Floats
from ..data.clip import Clip
from ..data.controller import MAX_WINDOWS, EventKey, Window
from ..data.overlay import Overlay
from ..errors import UnknownNameError, no_such
from ..math.crossing import TOLERANCE
from ..native.state import Codec, Count, Seconds, Weight, load_row, restore_row, save_row
from ..pose.winding import EVERY_BLOCK
from .animator_data import AnimatorData
from .building import SHOT, SLOT, CompiledGraph
from .cache import with_overlays
from .clip_table import SlotClip, TableEntry
from .definitions import NONE, REST_CLIP
from .instance import GraphInstance
from .state import FROM_FROZEN_POSE, FROM_OFFSET, FROM_STATE, NOT_FADING, Fade, SavedPoses, StatePlayback

_FADE_SOURCES = {"none": NOT_FADING, "state": FROM_STATE, "frozen": FROM_FROZEN_POSE, "inertial": FROM_OFFSET}
_POSES_NEEDED = {FROM_STATE: 0, FROM_FROZEN_POSE: 1, FROM_OFFSET: 2}
Rows = dict[str, Any]
_Degrees = Annotated[float, msgspec.Meta(ge=-3e38, le=3e38)]


class SavedInstance(msgspec.Struct, forbid_unknown_fields=True):
    """The groups of the graph's state layout, and the driven values."""

    parameters: Rows
    triggers: Rows
    layers: Rows
    nodes: Rows
    driven: list[Annotated[float, msgspec.Meta(ge=-3e38, le=3e38)] | None]
    overlays: list[Overlay] = []
    overrides: dict[str, Any] = {}  # each a clip
    angles: list[tuple[Count, _Degrees, _Degrees, _Degrees]] = []  # nodes, with the Euler angles that they were given


class _SavedSlotClip(msgspec.Struct, forbid_unknown_fields=True):
    """A clip that came with events or windows."""

    clip: Any
    events: tuple[tuple[Seconds, str, tuple[Any, ...], Weight | None], ...]
    windows: Annotated[tuple[tuple[str, Seconds, Seconds, bool], ...], msgspec.Meta(max_length=MAX_WINDOWS)]


def _bounded(numbers: Floats) -> list[float]:
    """In float64, since the nearest float32 to the bound lies beyond it."""
    return numbers.astype(np.float64).clip(-3e38, 3e38).tolist()


def _with_clips(overlay: Overlay, convert: Callable[[Any], Any]) -> Overlay:
    return Overlay(overlay.mask, tuple(msgspec.structs.replace(cue, clip=convert(cue.clip)) for cue in overlay.cues))


def load_instance(
    graph: CompiledGraph,
    saved: SavedInstance,
    find_clip: Callable[[Any], Clip],
    *,
    keeps_loops: bool = True,
    keeps_phases: bool = False,
) -> tuple[GraphInstance, list[str]]:
    """A new instance, of the graph with the saved overlays, and what has no namesake in it.

    Without `keeps_loops`, the controller says which states loop. With `keeps_phases`, a state whose clip has another
    length keeps its phase, not its time.
    """
    graph = with_overlays(graph, [_with_clips(overlay, find_clip) for overlay in saved.overlays])
    overrides = tuple((name, find_clip(clip)) for name, clip in sorted(saved.overrides.items()))
    instance = GraphInstance(graph, AnimatorData(), overrides)
    instance.allocate_frozen_poses()  # a saved fade needs them for its winding, even if it froze no pose
    walker = StateWalker(instance, find_clip=find_clip)
    walker.load(saved, keeps_loops, keeps_phases)
    return instance, walker.lost


_GROUPS = {"parameters": "parameter", "triggers": "trigger", "layers": "layer", "nodes": "node"}


class StateWalker:
    """Saves or loads one instance. `save_clip` and `find_clip` turn a slot's clip into what is stored, and back."""

    def __init__(
        self,
        instance: GraphInstance,
        save_clip: Callable[[Clip], Any] = lambda clip: clip,
        find_clip: Callable[[Any], Clip] = lambda clip: clip,
        save_argument: Callable[[Any], Any] = lambda argument: argument,  # of a one-shot's event
    ) -> None:
        self._instance = instance
        self._save_argument = save_argument
        self._graph = instance.graph
        self._save_clip = save_clip
        self._find_clip = find_clip
        self._layer_names = [layer.name for layer in self._graph.layers]
        self._layer = 0  # whose row is being walked; for a Match's, its slot of the frozen poses
        self._matched: Sequence[TableEntry] = ()  # the clips of that Match
        self.lost: list[str] = []  # what was loaded but has no namesake here, and is left at its default
        self._codecs: Mapping[str, Codec] = {
            "state": Codec(self._state_name, self._state_index),
            "clip": Codec(self._saved_clip, self._clip_index),
            "matched clip": Codec(lambda index: [self._matched_names()[index], index], self._matched_index),
            "layers": Codec(self._layers_in, self._layer_mask),
            "fade source": Codec(lambda source: [*_FADE_SOURCES][source], self._fade_source),
            "winding": Codec(self._saved_winding, self._load_winding),
            "frozen poses": Codec(self._saved_poses, self._load_poses),
        }

    def save(self) -> SavedInstance:
        groups = {
            group: {name: save_row(self._row(group, name), self._codecs) for name in self._graph.layout.group(group)}
            for group in _GROUPS
        }
        # A trigger that is not set may be taken out of the controller without breaking the save.
        groups["triggers"] = {name: saved for name, saved in groups["triggers"].items() if any(saved.values())}
        driven = self._instance.driven.array
        values = [] if np.isnan(driven).all() else self._in_file_order(driven)
        given = driven[self._graph.skeleton.pose_size :][: 3 * len(self._graph.model.nodes)].reshape(-1, 3)
        nodes = np.flatnonzero(~np.isnan(given).any(axis=1)).tolist()
        angles: Any = [[node, *_bounded(given[node])] for node in nodes]
        return SavedInstance(
            **groups,
            angles=angles,
            driven=[None if math.isnan(value) else value for value in values],
            overlays=[_with_clips(overlay, self._save_clip) for overlay in self._graph.overlays],
            overrides={name: self._save_clip(clip) for name, clip in self._instance.overrides},
        )

    def load(self, saved: SavedInstance, keeps_loops: bool, keeps_phases: bool) -> None:
        self._first_state = self._instance.state.array.tobytes()
        self._keeps_loops = keeps_loops
        self._keeps_phases = keeps_phases
        for group, kind in _GROUPS.items():
            known = self._graph.layout.group(group)
            for name, values in getattr(saved, group).items():
                if name in known:
                    load_row(self._row(group, name), values, self._codecs)
                elif group != "nodes":  # a node's state matters only while its own state plays
                    self.lost.append(no_such(kind, name, known))
        for index in range(len(self._layer_names)):
            self._repair_layer(index)
        if saved.driven and self._load_pose(saved.driven, self._instance.driven_pose().array):
            for node, *angles in saved.angles:
                if node < len(self._graph.model.nodes):
                    self._instance.driven.array[self._graph.skeleton.locate_angles(node) :][:3] = angles

    def _row(self, group: str, name: str) -> Any:
        self._layer = self._layer_names.index(name) if group == "layers" else 0
        for state, node in self._graph.matches.items():
            if (group, name) == ("nodes", node):
                self._layer = self._instance.match_node(state).slot
                self._matched = self._instance.entries_of(state)
        return self._instance.state_row(group, name)

    def _repair_layer(self, index: int) -> None:
        """Fields that are each sound may still disagree with each other, or with clips that have changed."""
        layer = self._instance.layer(index)
        fade = layer.fade
        if not self._repair_playback(index, layer.current):
            start = layer.address - self._instance.state.address
            return restore_row(layer, self._first_state[start:][: len(bytes(layer))])
        is_whole = fade.poses == _POSES_NEEDED.get(fade.source) and fade.time < fade.length
        if not is_whole or (fade.source == FROM_STATE and not self._repair_playback(index, fade.previous)):
            # A one-shot that is fading out has a winding, though no fade is under way.
            is_tracked = fade.source == NOT_FADING and layer.current.fade_out > 0 and fade.winding.is_tracked
            restore_row(fade, bytes(Fade()))
            fade.winding.is_tracked = is_tracked
        elif fade.source != FROM_STATE:
            restore_row(fade.previous, bytes(StatePlayback()))
            fade.keeps_in_step = False
        layer.unannounced &= self._graph.states[layer.current.state] is not SLOT

    def _repair_playback(self, index: int, playback: StatePlayback) -> bool:
        if playback.state not in self._graph.state_indices[index].values() or playback.clip == NONE:
            return False
        state = self._graph.states[playback.state]
        if not (self._keeps_loops or state is SLOT):
            playback.loop = state.loop
        if state is not SLOT and state is not SHOT:
            playback.clip = REST_CLIP
        if state is not SHOT:
            playback.fade_out = 0.0
        if playback.state in self._graph.matches:
            playback.timing_clip = self._instance.matcher(playback.state).clip
        saved_duration = playback.duration
        if not self._graph.data.states[playback.state].is_blend:  # a blend finds its own on the next tick
            playback.duration = sum(entry.row.cycle for entry, _ in self._instance.active_clips(playback))
        if self._keeps_phases and playback.duration != saved_duration:
            playback.time = playback.time / saved_duration * playback.duration if saved_duration else 0.0
        time, duration = playback.time, playback.duration
        if (duration != saved_duration and not self._keeps_phases) or not -TOLERANCE <= time <= duration + TOLERANCE:
            playback.time = time % duration if playback.loop and duration > 0 else min(max(time, 0.0), duration)
        return True

    def _state_name(self, state: int) -> str | None:
        return None if state == NONE else self._graph.states[state].name

    def _state_index(self, name: str | None) -> int:
        states = self._graph.state_indices[self._layer]
        if name is None or name in states:
            return NONE if name is None else states[name]
        if SLOT.name in (name, *states):
            self.lost.append(f"it was saved with{'out' * (name == SLOT.name)} a controller, unlike this animator")
        else:
            self.lost.append(no_such("state", name, states))
        return NONE

    def _saved_clip(self, index: int) -> Any:
        clip, events, windows = self._instance.clips.entries[index].slot_clip or SlotClip(None)
        saved = clip and self._save_clip(clip)
        events = tuple(key._replace(args=tuple(map(self._save_argument, key.args))) for key in events)
        return {"clip": saved, "events": events, "windows": windows} if events or windows else saved

    def _clip_index(self, saved: Any) -> int:
        try:
            if not (isinstance(saved, dict) and "events" in saved):
                return REST_CLIP if saved is None else self._instance.clip_index(SlotClip(self._find_clip(saved)))
            shot = msgspec.convert(saved, _SavedSlotClip)
            events = tuple(EventKey(*event) for event in shot.events)
            windows = tuple(Window(*window) for window in shot.windows)
            return self._instance.clip_index(SlotClip(self._find_clip(shot.clip), events, windows))
        except UnknownNameError as error:
            self.lost.append(str(error))
            return NONE

    def _matched_names(self) -> list[str]:
        return [entry.clip.label for entry in self._matched if entry.clip]

    def _matched_index(self, saved: tuple[str, int]) -> int:
        """Names may repeat, so the index decides while the clip there has kept its name. A search mends a lost one."""
        name, index = saved
        names = self._matched_names()
        return index if names[index : index + 1] == [name] else names.index(name) if name in names else 0

    def _layers_in(self, mask: int) -> list[str]:
        return [name for bit, name in enumerate(self._layer_names) if mask >> bit & 1]

    def _layer_mask(self, names: tuple[str, ...]) -> int:
        return sum(1 << bit for bit, name in enumerate(self._layer_names) if name in names)

    def _fade_source(self, name: str) -> int:
        if name not in _FADE_SOURCES:
            raise UnknownNameError(no_such("fade source", name, _FADE_SOURCES))
        return _FADE_SOURCES[name]

    def _in_file_order(self, pose: Floats) -> list[float]:
        return _bounded(pose[self._graph.skeleton.file_order])

    def _saved_poses(self, count: int) -> list[list[float]]:
        poses = self._instance.frozen(self._layer)[:count] if count else ()
        return [self._in_file_order(np.nan_to_num(pose)) for pose in poses]

    def _load_poses(self, saved: tuple[tuple[float, ...], ...]) -> int:
        """Returns how many fitted."""
        skeleton = self._graph.skeleton.data
        poses = self._instance.frozen(self._layer)[: len(saved)]
        # For the lanes that hold no node.
        poses[:] = skeleton.rest.array if len(saved) == 1 else skeleton.zero_difference.array
        poses[1:] = 0
        return sum(map(self._load_pose, saved, poses))

    def _saved_winding(self, is_tracked: int) -> list[float] | None:
        return self._in_file_order(np.nan_to_num(self._instance.frozen(self._layer)[1])) if is_tracked else None

    def _load_winding(self, saved: Any) -> int:
        if saved is None:
            return 0
        (values,) = msgspec.convert([saved], SavedPoses)
        vectors = self._instance.frozen(self._layer)[1]
        vectors[:] = self._graph.skeleton.data.zero_difference.array
        return EVERY_BLOCK if self._load_pose(values, vectors) else 0

    def _load_pose(self, values: Any, out: Floats) -> bool:
        offsets = self._graph.skeleton.file_order
        if len(values) != len(offsets):
            self.lost.append(f"it holds a pose of another model than {self._graph.model.name}")
            return False
        out[offsets] = np.array(values, np.float64)
        return True
