"""Compiles a controller into a graph for one model."""

import ctypes
import itertools
import json
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from ..data.clip import Clip
from ..data.controller import (
    BASE_LAYER,
    Blend,
    BlendClip,
    Condition,
    Controller,
    EventKey,
    FloatSource,
    Layer,
    Op,
    State,
)
from ..data.model import Model
from ..native.pool import FloatPool, Pool
from ..native.state_layout import StateLayout
from ..native.structs import Span, Struct, dtype_of
from ..pose.skeleton import skeleton_of
from .clip_table import ClipTable, TableEntry, name_hash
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
from .state_clips import StateSource, graph_clip, state_entries
from .workspace import workspace

SLOT = State(name="")  # a state that plays whichever clip the game enters it with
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
        self.definition = controller or _ONE_SLOT
        self.layers = self.definition.layers
        self.states = [state for layer in self.layers for state in layer.states]
        self.most_active_clips = max(map(_most_active_clips, self.states))
        self.workspace = workspace(self.skeleton.pose_size, self.most_active_clips)  # of the main thread
        self.state_indices: list[dict[str, int]] = []  # for each layer, into `states`
        self.transitions: list[Span[TransitionDef]] = []  # each layer's, of which its states hold copies
        self.events: list[EventKey] = []  # by their numbers
        self.used_clips, masks = resolve(self.definition, replace(model, clips=clip_source.clips))
        self.layout = _lay_out_state(self.definition)
        self.initial_state: np.ndarray | None = None
        self._slot_clips: WeakKeyDictionary[Clip, GraphClip] = WeakKeyDictionary()
        self._event_numbers: dict[int, int] = {}
        self._entries = [TableEntry(None, graph_clip(_REST, model, None), "")]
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
        data.checksum_mask = self.layout.checksum_mask()
        data.clip_words = self.layout.marked_words(CLIP_INDEX)
        data.name_hash = name_hash([state.name for state in self.states])

        self.clip_table = ClipTable(self._entries)
        self.state_pool = Pool(ctypes.c_int64 * self.layout.words)
        self.parameter_words = {name: entry.offset for name, entry in self.layout.group("parameters").items()}
        self.has_fades = any(each.fade > 0 for each in transitions)
        self.frozen_pose_pool = FloatPool(2 * len(self.layers) * self.skeleton.pose_size)

    def slot_entry(self, clip: Clip) -> TableEntry:
        if clip not in self._slot_clips:
            self._slot_clips[clip] = graph_clip(clip, self.model, self.root)
        return TableEntry(clip, self._slot_clips[clip], clip.label)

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

        table = self._build_transitions(layer, first_state)
        self.transitions.append(table)
        leaving: list[list[int]] = [[] for _ in layer.states]
        for number, transition in enumerate(layer.transitions):
            for source in transition.sources:
                leaving[source].append(number)
        synced = {end for each in layer.transitions if each.sync_feet for end in (*each.sources, each.destination)}
        for number, state in enumerate(layer.states):
            source = StateSource(state, layer, number in synced, self._event_number)
            self._build_state(self.data.states[first_state + number], source, Span(table.array[leaving[number]]))

    def _build_transitions(self, layer: Layer, first_state: int) -> Span[TransitionDef]:
        table = Span.of(TransitionDef, len(layer.transitions))
        for row, transition in zip(table, layer.transitions, strict=True):
            _set_condition(row, transition.when, len(self.definition.parameters))
            row.destination = first_state + transition.destination
            for name in ("fade", "after", "at_end", "sync", "sync_feet", "inertial"):
                setattr(row, name, getattr(transition, name))
        return table

    def _build_state(self, row: StateDef, source: StateSource, transitions: Span[TransitionDef]) -> None:
        state = source.state
        leaves = state.leaves
        row.first_clip = len(self._entries)
        row.clip_count = len(leaves)
        self._entries += state_entries(source, self.used_clips, self.model, self.root)
        row.node = self._build_nodes(state, source.layer, row.first_clip)
        row.loop = state.loop
        row.is_blend = len(leaves) > 1
        row.is_retimed = any(point.sync_feet or point.speed <= 0 for point in leaves)
        row.is_announced = state is not SLOT
        row.has_events = any(point.events for point in leaves)
        row.transitions = transitions
        row.has_end_transitions = bool(transitions.array["at_end"].any())
        _set_source(row.speed, state.speed)

    def _build_nodes(self, state: State, layer: Layer, first_clip: int) -> int:
        """Returns the topmost."""
        if state is SLOT:
            return self._add_node(slot.KIND, None)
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

    def _event_number(self, event: EventKey) -> int:
        if id(event) not in self._event_numbers:
            self._event_numbers[id(event)] = len(self.events)
            self.events.append(event)
        return self._event_numbers[id(event)]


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


def node_name(layer: Layer, state: State, number: int) -> str:
    """Under which a blend's state is saved. A state's blends are numbered from the topmost."""
    return json.dumps([layer.name, state.name, number])


def _most_active_clips(source: Blend | BlendClip) -> int:
    if isinstance(source, BlendClip):
        return 1
    return sum(sorted(map(_most_active_clips, source.clips))[-3:])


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
