"""Compiles a controller into a graph for one model."""

import ctypes
import json
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from ..data.clip import Clip
from ..data.controller import BASE_LAYER, BlendClip, Condition, Controller, EventKey, FloatSource, Layer, Op, State
from ..data.model import Model
from ..data.sampling import sample_channel
from ..native.pool import Pool, aligned_copy
from ..native.state_layout import StateLayout
from ..native.structs import Span, Struct, dtype_of
from ..pose.baking import baked_clip, matched_to
from ..pose.layout import Pose
from ..pose.skeleton import skeleton_of
from .clip_table import ClipTable, TableEntry, clip_events, name_hash
from .definitions import (
    NONE,
    REST_CLIP,
    FloatSourceDef,
    Graph,
    GraphClip,
    Guard,
    Instruction,
    LayerDef,
    Node,
    StateDef,
    TransitionDef,
)
from .guards import guards_of
from .nodes import blend_space, slot
from .nodes import clip as clip_node
from .resolve import resolve
from .state import CLIP_INDEX, ConditionInput, LayerState, Parameter, Trigger
from .workspace import workspace

SLOT = State("", ())  # a state that plays whichever clip the game enters it with
_ONE_SLOT = Controller("", {}, (), (Layer(BASE_LAYER, (SLOT,), ()),))  # stands in for no controller
_REST = Clip("", 0.0, None, (), tuple)
_GRAPHS_KEPT = 32  # for each model, beside those that animators are using


class CompiledGraph:
    """What the animators of one model share when they have the same controller and root-motion node."""

    def __init__(self, model: Model, controller: Controller | None, root: int | None, clip_source: Model) -> None:
        self.model = model
        self.controller = controller
        self.root = root
        self.clip_source = clip_source  # where clips are found by name: the model, until its file is reloaded
        self.skeleton = skeleton_of(model)
        self.workspace = workspace(self.skeleton.pose_size)  # of the main thread
        self.definition = controller or _ONE_SLOT
        self.layers = self.definition.layers
        self.states = [state for layer in self.layers for state in layer.states]
        self.state_indices: list[dict[str, int]] = []  # for each layer, into `states`
        self.transitions: list[Span[TransitionDef]] = []  # each layer's, of which its states hold copies
        self.events: list[EventKey] = []  # by their numbers
        self.used_clips, masks = resolve(self.definition, replace(model, clips=clip_source.clips))
        self.layout = _lay_out_state(self.definition)
        self.initial_state: np.ndarray | None = None
        self._slot_clips: WeakKeyDictionary[Clip, GraphClip] = WeakKeyDictionary()
        self._first_frames: dict[Clip, Pose] = {}
        self._entries = [TableEntry(None, self._graph_clip(_REST), "")]
        self._nodes: list[tuple[int, Struct | None]] = []

        self.data = data = Graph(has_root_motion=root is not None)
        data.skeleton = self.skeleton.data
        data.layers = Span.of(LayerDef, len(self.layers))
        data.states = Span.of(StateDef, len(self.states))
        for index, mask in enumerate(masks):
            self._build_layer(index, mask)
        data.nodes = Span.of(Node, len(self._nodes))
        for node, (kind, definition) in zip(data.nodes, self._nodes, strict=True):
            node.kind = kind
            node.definition = definition
        transitions = [transition for layer in self.layers for transition in layer.transitions]
        data.condition_stack = Span(np.zeros(max((len(each.when.program) for each in transitions), default=0)))
        data.checksum_mask = self.layout.checksum_mask(CLIP_INDEX)
        data.clip_words = self.layout.marked_words(CLIP_INDEX)
        data.name_hash = name_hash([state.name for state in self.states])

        self.clip_table = ClipTable(self._entries)
        self.state_pool = Pool(ctypes.c_int64 * self.layout.words)
        self.parameter_words = {name: entry.offset for name, entry in self.layout.group("parameters").items()}
        self.has_fades = any(each.fade > 0 for each in transitions)
        self.has_inertial_fades = any(each.fade > 0 and each.inertial for each in transitions)

    def slot_entry(self, clip: Clip) -> TableEntry:
        if clip not in self._slot_clips:
            self._slot_clips[clip] = self._graph_clip(clip)
        return TableEntry(clip, self._slot_clips[clip], clip.label)

    def _graph_clip(self, clip: Clip) -> GraphClip:
        row = GraphClip(name_hash=name_hash((clip.label, clip.duration)))
        row.baked = baked_clip(clip, self.model, self.root)
        return row

    def _build_layer(self, index: int, mask: np.ndarray) -> None:
        layer = self.layers[index]
        first_state = sum(len(each.states) for each in self.layers[:index])
        self.state_indices.append({state.name: number for number, state in enumerate(layer.states, first_state)})
        row = self.data.layers[index]
        row.state_count = len(layer.states)
        row.mask = Span(self.skeleton.mask(mask))
        row.additive = layer.additive
        if not layer.additive:
            row.root_weight = mask[self.root] if self.root is not None and self.root >= 0 else mask.min(initial=1)
        _set_source(row.weight, layer.weight)

        table = self._build_transitions(layer, first_state)
        self.transitions.append(table)
        leaving: list[list[int]] = [[] for _ in layer.states]
        for number, transition in enumerate(layer.transitions):
            for source in transition.sources:
                leaving[source].append(number)
        for number, state in enumerate(layer.states):
            self._build_state(self.data.states[first_state + number], state, layer, Span(table.array[leaving[number]]))

    def _build_transitions(self, layer: Layer, first_state: int) -> Span[TransitionDef]:
        table = Span.of(TransitionDef, len(layer.transitions))
        for row, transition in zip(table, layer.transitions, strict=True):
            _set_condition(row, transition.when, len(self.definition.parameters))
            row.destination = first_state + transition.destination
            for name in ("fade", "after", "at_end", "sync", "inertial"):
                setattr(row, name, getattr(transition, name))
        return table

    def _build_state(self, row: StateDef, state: State, layer: Layer, transitions: Span[TransitionDef]) -> None:
        row.node = self._build_nodes(state, layer)
        row.loop = state.loop
        row.is_blend = len(state.clips) > 1
        row.is_announced = state is not SLOT
        row.has_events = any(point.events for point in state.clips)
        row.transitions = transitions
        row.has_end_transitions = bool(transitions.array["at_end"].any())
        _set_source(row.speed, state.speed)

    def _build_nodes(self, state: State, layer: Layer) -> int:
        """Returns the topmost."""
        if state is SLOT:
            return self._add_node(slot.KIND, None)
        if not state.clips:  # nothing lies below the base layer but the rest pose
            return self._add_node(clip_node.KIND, clip_node.ClipNode(REST_CLIP)) if layer is self.layers[0] else NONE
        samples = [(self._build_clip(point, state, layer), point.x, point.y) for point in sorted_points(state)]
        if len(samples) == 1:
            return samples[0][0]
        offset = self.layout.add("nodes", node_name(layer, state), blend_space.BlendSpaceState)
        return self._add_node(
            blend_space.KIND, blend_space.build(samples, state.x_parameter, state.y_parameter, offset)
        )

    def _build_clip(self, point: BlendClip, state: State, layer: Layer) -> int:
        clip = self.used_clips[point.use]
        row = self._graph_clip(clip)
        row.events = clip_events(clip, [(event.time, n) for n, event in enumerate(point.events, len(self.events))])
        self.events += point.events
        if layer.additive:
            row.reference = self._first_frame(self.used_clips[state.reference] if state.reference else clip)
        self._entries.append(TableEntry(clip, row, point.use.text))
        return self._add_node(clip_node.KIND, clip_node.ClipNode(len(self._entries) - 1))

    def _add_node(self, kind: int, definition: Struct | None) -> int:
        self._nodes.append((kind, definition))
        return len(self._nodes) - 1

    def _first_frame(self, clip: Clip) -> Pose:
        if clip not in self._first_frames:
            pose = aligned_copy(self.skeleton.data.rest.array)
            for channel in matched_to(clip, self.model).channels:
                offsets = self.skeleton.offsets(channel)
                pose[offsets] = sample_channel(channel, 0)[0, : len(offsets)]
            self._first_frames[clip] = Span(pose)
        return self._first_frames[clip]


def compiled_graph(model: Model, controller: Controller | None, root: int | None, clip_source: Model) -> CompiledGraph:
    """Compiled on first use, and kept with the model."""
    graphs = model._prepared(_recent_graphs)
    key = controller, root, clip_source
    graphs[key] = graphs.pop(key, None) or CompiledGraph(model, controller, root, clip_source)
    if len(graphs) > _GRAPHS_KEPT:
        del graphs[next(iter(graphs))]
    return graphs[key]


def _recent_graphs(_: Model) -> dict[tuple[Controller | None, int | None, Model], CompiledGraph]:
    return {}


def sorted_points(state: State) -> Sequence[BlendClip]:
    """By place, so that their order in the file changes nothing."""
    return sorted(state.clips, key=lambda point: (point.x, point.y))


def node_name(layer: Layer, state: State) -> str:
    """Under which the state of a state's topmost node is saved."""
    return json.dumps([layer.name, state.name])


def _lay_out_state(controller: Controller) -> StateLayout:
    layout = StateLayout()
    for name in controller.parameters:
        layout.add("parameters", name, Parameter)
    for name in (*controller.parameters, *controller.triggers):
        layout.add("condition_inputs", name, ConditionInput)
    for layer in controller.layers:
        layout.add("layers", layer.name, LayerState)
    for name in controller.triggers:
        layout.add("triggers", name, Trigger)
    return layout


def _set_condition(row: TransitionDef, condition: Condition, parameter_count: int) -> None:
    def input_of(op: Op, operand: float) -> int:
        return int(operand) if op == Op.PARAMETER else parameter_count + int(operand) if op == Op.TRIGGER else 0

    program = [(op, input_of(op, operand), operand) for op, operand in condition.program]
    guards = [(input_of(*source), *limits) for source, *limits in guards_of(condition)]
    row.condition = Span(np.array(program, dtype_of(Instruction)))
    row.guards = Span(np.array(guards, dtype_of(Guard)))


def _set_source(row: FloatSourceDef, source: FloatSource) -> None:
    row.constant, row.parameter = source
