"""Compiles a controller into a graph for one model."""

import ctypes
import itertools
import json
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import numpy as np
from msgspec.structs import astuple

from ..cache import SharedCache
from ..data.clip import Clip
from ..data.clip_matching import matched_to
from ..data.controller import (
    BASE_LAYER,
    Blend,
    BlendClip,
    Condition,
    Controller,
    FloatSource,
    Layer,
    MatchState,
    Op,
    State,
    Transition,
)
from ..data.model import Model
from ..data.overlay import Overlay
from ..native.pool import FloatPool, Pool
from ..native.state_layout import StateLayout
from ..native.structs import Span, Struct, dtype_of
from ..pose.skeleton import skeleton_of
from .behaviour import behaviour_hash
from .clip_table import ClipTable, SlotClip, TableEntry, name_hash
from .definitions import (
    NONE,
    REST_CLIP,
    FloatSourceDef,
    Graph,
    GraphClip,
    Guard,
    Instruction,
    LayerDef,
    MatchNode,
    Node,
    StateDef,
    TransitionDef,
)
from .guards import guards_of
from .nodes import blend_space, cutscene, match, slot
from .nodes import clip as clip_node
from .resolve import resolve, with_every_clip
from .state import CLIP_INDEX, ConditionInput, LayerState, Parameter, Trigger
from .state_clips import StateSource, graph_clip, slot_entry, state_entries
from .walk import MAX_ACTIVE_CLIPS
from .workspace import own_workspace, scratch_for

SLOT = State(name="")  # a state that plays whichever clip the game enters it with
OFF = State(name="Off")
SHOT = State(name="Shot", loop=False)  # a slot too
_CUTSCENE = State(name="Cutscene", speed=FloatSource(0.0))
_ONE_SLOT = Controller("", {}, (), (Layer(BASE_LAYER, (SLOT,), ()),))  # stands in for no controller
_REST = Clip("", 0.0, None, (), tuple)
_MOST_COPIES = 16  # of a transition, in the states of one run
_TABLES_KEPT = 64  # for each graph, beside those that animators are using

Overrides = tuple[tuple[str, Clip], ...]  # sorted by name


class CompiledGraph:
    """What the animators of one model share when they have the same controller, root-motion node and overlays."""

    workspace = own_workspace

    def __init__(
        self,
        model: Model,
        controller: Controller | None,
        root: int | None,
        clip_source: Model,
        overlays: tuple[Overlay, ...],
    ) -> None:
        self.model = model
        self.controller = controller
        self.root = root
        self.clip_source = clip_source  # where clips are found by name: the model, until its file is reloaded
        self.overlays = overlays
        self.skeleton = skeleton_of(model)
        self.definition = with_every_clip(controller, clip_source) if controller else _ONE_SLOT
        self.layers = (*self.definition.layers, *map(_overlay_layer, overlays))
        self.states = [state for layer in self.layers for state in layer.states]
        self._cues = sorted((cue for overlay in overlays for cue in overlay.cues), key=lambda cue: cue.start)
        self.most_active_clips = max(*map(_most_active_clips, self.states), min(len(self._cues), MAX_ACTIVE_CLIPS))
        self._scratch = scratch_for(self.skeleton.pose_size, self.most_active_clips)
        self.state_indices: list[dict[str, int]] = []  # for each layer, into `states`
        with_overlays = replace(self.definition, layers=self.layers)
        self.used_clips, masks = resolve(with_overlays, model, clip_source)
        self.layout = _lay_out_state(with_overlays)
        self._inputs = {name: index for index, name in enumerate(self.layout.group("condition_inputs"))}
        self._window_inputs = {name: self._inputs[name] for name in self.definition._windows}
        self.initial_state: np.ndarray | None = None
        self._slot_rows: WeakKeyDictionary[Clip, GraphClip] = WeakKeyDictionary()
        self.matches: dict[int, str] = {}  # for each Match among `states`, the name of its node's state
        self._sources: list[StateSource] = []
        self._clip_count = REST_CLIP + 1
        self._nodes: list[tuple[int, Struct | None]] = []

        self.data = data = Graph(has_root_motion=root is not None)
        data.skeleton = self.skeleton.data
        data.layers = Span.of(LayerDef, len(self.layers))
        data.states = Span.of(StateDef, len(self.states))
        for index, mask in enumerate(masks):
            self._build_layer(index, mask)
        data.has_matches = bool(self.matches)
        data.nodes = Span.of(Node, len(self._nodes))
        for node, (kind, definition) in zip(data.nodes, self._nodes, strict=True):
            node.kind = kind
            node.definition = definition
        transitions = [transition for layer in self.layers for transition in layer.transitions]
        data.reads_windows = any(op == Op.WINDOW for each in transitions for op, _ in each.when.program)
        data.condition_stack = Span(np.zeros(max((len(each.when.program) for each in transitions), default=0)))
        data.checksum_mask = self.layout.checksum_mask()
        data.clip_words = self.layout.marked_words(CLIP_INDEX)
        cues = [(cue.clip.label, *astuple(cue)[1:]) for cue in self._cues]
        data.name_hash = name_hash((behaviour_hash(self.definition), root, [each.mask for each in overlays], cues))

        self.clip_table = self._build_table(())
        self._overridden_tables: SharedCache[ClipTable] = SharedCache(_TABLES_KEPT)
        self._longer_tables: WeakValueDictionary[Any, ClipTable] = WeakValueDictionary()
        # The spans of an animator's row that lie in its state: each one's name, offset in bytes, and length.
        self.state_spans = [
            (name, 8 * self.layout.starts.get(name, 0), len(self.layout.group(name)))
            for name in ("layers", "parameters", "triggers", "condition_inputs")
        ]
        self.state_pool = Pool(ctypes.c_int64 * self.layout.words)
        self.parameter_words = {name: entry.offset for name, entry in self.layout.group("parameters").items()}
        self.has_fades = bool(self.overlays or self.matches) or any(each.fade > 0 for each in transitions)
        self.frozen_pose_pool = FloatPool(2 * (len(self.layers) + len(self.matches)) * self.skeleton.pose_size)

    def check_clip(self, clip: Clip) -> None:
        """Raise unless it animates this model."""
        matched_to(clip, self.model)

    def slot_entry(self, wanted: SlotClip) -> TableEntry:
        clip = wanted.clip
        assert clip
        if wanted.events or wanted.windows:
            return slot_entry(wanted, self.model, self.root, self._window_inputs)
        if clip not in self._slot_rows:
            self._slot_rows[clip] = graph_clip(clip, self.model, self.root)
        return TableEntry(clip, self._slot_rows[clip], clip.label, (), wanted)

    def longer_table(self, table: ClipTable, wanted: SlotClip) -> ClipTable:
        """With one more clip. Animators that have played the same clips in the same order share one."""
        key = None if wanted.events or wanted.windows else (table.number, wanted.clip)
        longer = self._longer_tables.get(key)
        if longer is None:
            longer = ClipTable([*table.entries, self.slot_entry(wanted)])
            if key:
                self._longer_tables[key] = longer
        return longer

    def table_with(self, overrides: Overrides) -> ClipTable:
        """Animators with the same overrides share one."""
        if not overrides:
            return self.clip_table
        tables = self._overridden_tables
        return tables.get(overrides) or tables.keep(overrides, self._build_table(overrides))

    def _build_table(self, overrides: Overrides) -> ClipTable:
        by_name = dict(overrides)
        replaced = {use: by_name[use.text] for use in self.used_clips if use.text in by_name}
        clips = self.used_clips | replaced
        entries = [TableEntry(None, graph_clip(_REST, self.model, None), "", (), SlotClip(None))]
        for source in self._sources:
            if source.state is _CUTSCENE:  # the root's motion stays in the pose, which then depends on time alone
                entries += [
                    TableEntry(cue.clip, graph_clip(cue.clip, self.model, None), cue.clip.label) for cue in self._cues
                ]
            entries += state_entries(source._replace(overridden=replaced), clips, self.model, self.root)
        return ClipTable(entries)

    def _build_layer(self, index: int, mask: np.ndarray) -> None:
        layer = self.layers[index]
        first_state = sum(len(each.states) for each in self.layers[:index])
        self.state_indices.append({state.name: number for number, state in enumerate(layer.states, first_state)})
        row = self.data.layers[index]
        row.state_count = len(layer.states)
        row.mask = Span(self.skeleton.mask(mask))
        row.additive = layer.additive
        row.model_space = layer.model_space
        if not layer.additive:
            row.root_weight = mask[self.root] if self.root is not None and self.root >= 0 else mask.min(initial=1)
        _set_source(row.weight, layer.weight)

        row.transitions = self._build_transitions(layer, first_state)
        leaving, shared = _by_source(layer, row.transitions.array, first_state)
        row.shared_transitions = Span(shared)
        has_end_transitions = np.zeros(len(layer.states), bool)
        is_synced = np.zeros(len(layer.states), bool)
        for transition in layer.transitions:
            for run in transition.source_runs if transition.at_end or transition.sync_feet else ():
                has_end_transitions[run.start : run.stop] |= transition.at_end
                is_synced[run.start : run.stop] |= transition.sync_feet
            is_synced[transition.destination] |= transition.sync_feet
        for number, state in enumerate(layer.states):
            self._sources.append(StateSource(state, layer.additive, bool(is_synced[number]), self._window_inputs))
            state_row = self.data.states[first_state + number]
            state_row.transitions = Span(leaving[number])
            state_row.has_end_transitions = has_end_transitions[number]
            self._build_state(state_row, state, layer)
            if isinstance(state, MatchState):
                self._build_match(first_state + number, state, layer)

    def _build_transitions(self, layer: Layer, first_state: int) -> Span[TransitionDef]:
        table = Span.of(TransitionDef, len(layer.transitions))
        for number, (row, transition) in enumerate(zip(table, layer.transitions, strict=True)):
            row.number = number
            row.end_source = len(self.states)
            _set_condition(row, transition.when, self.definition)
            row.destination = first_state + transition.destination
            for name in ("fade", "after", "at_end", "sync", "sync_feet", "inertial"):
                setattr(row, name, getattr(transition, name))
        return table

    def _build_state(self, row: StateDef, state: State, layer: Layer) -> None:
        leaves = state.leaves
        row.first_clip = self._clip_count if leaves else REST_CLIP
        row.clip_count = len(leaves)
        row.node = self._build_nodes(state, layer, row.first_clip)
        self._clip_count += len(leaves)
        if state is _CUTSCENE:
            row.cues = cutscene.build(self._cues, self._clip_count)
            self._clip_count += len(self._cues)
        row.loop = state.loop
        row.is_blend = len(leaves) > 1
        row.is_retimed = any(point.sync_feet or point.speed <= 0 for point in leaves)
        row.has_one_clip = (len(leaves) == 1 and not row.is_retimed) or state is SLOT or state is SHOT
        row.is_announced = state is not SLOT
        row.has_events = state is SHOT or any(point.events for point in leaves)
        row.has_windows = state is SHOT or bool(state.windows)
        _set_source(row.speed, state.speed)

    def _build_match(self, index: int, state: MatchState, layer: Layer) -> None:
        row = self.data.states[index]
        node = MatchNode(first_clip=row.first_clip, slot=len(self.layers) + len(self.matches))
        node.x.parameter = state.match.x_parameter
        node.z.parameter = state.match.z_parameter
        node.facing.parameter = state.match.facing_parameter
        self.matches[index] = node_name(layer, state, "match")
        node.state_offset = self.layout.add("nodes", self.matches[index], match.Matcher)
        row.match = node
        row.node = self._add_node(match.KIND, node)
        row.is_blend = row.has_one_clip = row.has_end_transitions = False

    def _build_nodes(self, state: State, layer: Layer, first_clip: int) -> int:
        """Returns the topmost."""
        if isinstance(state, MatchState):
            return NONE
        if state is SLOT or state is SHOT:
            return self._add_node(slot.KIND, None)
        if state is _CUTSCENE:
            return self._add_node(cutscene.KIND, None)
        if not state.clips:  # nothing lies below the base layer but the rest pose
            return self._add_node(clip_node.KIND, clip_node.ClipNode(REST_CLIP)) if layer is self.layers[0] else NONE
        clip_indices = itertools.count(first_clip)
        blend_numbers = itertools.count()

        def build(source: Blend | BlendClip) -> int:
            if isinstance(source, BlendClip):
                return self._add_node(clip_node.KIND, clip_node.ClipNode(next(clip_indices)))
            name = node_name(layer, state, next(blend_numbers))
            samples = [(build(point), point.x, point.y) for point in source.points]
            if len(samples) == 1:
                return samples[0][0]
            offset = self.layout.add("nodes", name, blend_space.BlendSpaceState)
            node = blend_space.build(samples, source.x_parameter, source.y_parameter, offset)
            return self._add_node(blend_space.KIND, node)

        return build(state)

    def _add_node(self, kind: int, definition: Struct | None) -> int:
        self._nodes.append((kind, definition))
        return len(self._nodes) - 1


def node_name(layer: Layer, state: State, number: int | str) -> str:
    """Under which a node's state is saved. A state's blends are numbered from the topmost."""
    return json.dumps([layer.name, state.name, number])


def _most_active_clips(source: Blend | BlendClip) -> int:
    if isinstance(source, BlendClip | MatchState):
        return 1
    return sum(sorted(map(_most_active_clips, source.clips))[-3:])


def _lay_out_state(controller: Controller) -> StateLayout:
    layout = StateLayout()
    for name in controller.parameters:
        layout.add("parameters", name, Parameter)
    for name in (*controller.parameters, *controller.triggers, *controller._windows):
        layout.add("condition_inputs", name, ConditionInput)
    for layer in controller.layers:
        layout.add("layers", layer.name, LayerState)
    for name in controller.triggers:
        layout.add("triggers", name, Trigger)
    return layout


def _by_source(layer: Layer, table: np.ndarray, first_state: int) -> tuple[list[np.ndarray], np.ndarray]:
    """Copies of the transitions: each state's own, and one for each long run of states, such as `Any` gives."""
    own: list[list[int]] = [[] for _ in layer.states]
    runs: list[tuple[int, int, int]] = []
    for number, transition in enumerate(layer.transitions):
        for run in transition.source_runs:
            if len(run) > _MOST_COPIES:
                runs.append((number, first_state + run.start, first_state + run.stop))
            else:
                for state in run:
                    own[state].append(number)
    numbers, starts, ends = np.array(runs, np.intp).reshape(-1, 3).T
    shared = table[numbers]
    shared["first_source"] = starts
    shared["end_source"] = ends
    return [table[each] for each in own], shared


def _set_condition(row: TransitionDef, condition: Condition, controller: Controller) -> None:
    parameters = len(controller.parameters)
    first_inputs = {Op.PARAMETER: 0, Op.TRIGGER: parameters, Op.WINDOW: parameters + len(controller.triggers)}

    def input_of(op: Op, operand: float) -> int:
        return first_inputs[op] + int(operand) if op in first_inputs else 0

    # To the kernel a window is one more input, like a parameter.
    program = [(Op.PARAMETER if op == Op.WINDOW else op, input_of(op, x), x) for op, x in condition.program]
    guards = [(input_of(*source), *limits) for source, *limits in guards_of(condition)]
    row.condition = Span(np.array(program, dtype_of(Instruction)))
    row.guards = Span(np.array(guards, dtype_of(Guard)))


def _overlay_layer(overlay: Overlay) -> Layer:
    if overlay.cues:
        return Layer(overlay.name, (_CUTSCENE,), ())
    return Layer(
        overlay.name, (OFF, SHOT), (Transition((range(1, 2),), 0, "", at_end=True),), mask=dict(overlay.mask) or None
    )


def _set_source(row: FloatSourceDef, source: FloatSource) -> None:
    row.constant, row.parameter = source
