"""Compiles a controller, or a lone clip, into tables for one model."""

import ctypes
import zlib
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from ..data.clip import Clip
from ..data.controller import BlendClip, ClipUse, Condition, Controller, EventKey, FloatSource, Layer, Op, State
from ..data.model import Model
from ..data.sampling import sample_channel
from ..graph.guards import guards_of
from ..graph.resolve import resolve
from ..math.crossing import TOLERANCE
from ..math.triangulation import triangulate
from ..native.pool import Pool, aligned_copy
from ..native.structs import Span, addressless_mask, dtype_of
from ..pose.baking import fitted, frames_of
from ..pose.skeleton import skeleton_of
from .actor import Ease, LayerState, Trigger
from .tables import Dial, Exit, Guard, Instruction, Machine, Mark, Motion, Take

_PLANS_KEPT = 32  # for each model, beside those that animators are using
_REST = Clip("", 0.0, None, (), tuple)


class Plan:
    """What animators of one model share when they have the same controller, or none, and the same root node."""

    def __init__(self, model: Model, controller: Controller | None, root: int | None, catalogue: Model) -> None:
        self.model, self.controller, self.root = model, controller, root
        self.catalogue = catalogue  # where clips are found by name: the model, until its file is reloaded
        self.layers: Sequence[Layer] = controller.layers if controller else ()
        self.parameters = {name: index for index, name in enumerate(controller.parameters if controller else ())}
        self.triggers = {name: index for index, name in enumerate(controller.triggers if controller else ())}
        self.states = [{state.name: index for index, state in enumerate(layer.states)} for layer in self.layers]
        self.first_state: np.ndarray | None = None
        self.clips: dict[ClipUse, Clip] = {}
        self.events: list[EventKey] = []  # by the number in their marks
        self.fades = {way.inertial for layer in self.layers for way in layer.transitions if way.fade > 0}  # by kind
        self.machines = Span.of(Machine, max(len(self.layers), 1))
        self.exits: list[Span[Exit]] = []  # each layer's transitions, of which its states hold copies
        self._lone_motions: WeakKeyDictionary[Clip, Motion] = WeakKeyDictionary()
        self._references: dict[Clip, Span[float]] = {}
        _set_dial(self.machines[0].weight, FloatSource())
        self.machines[0].root_weight = 1
        if controller:
            self.clips, masks = resolve(controller, replace(model, clips=catalogue.clips))
            for index, mask in enumerate(masks):
                self._fill_machine(index, mask)
        self._lay_out_state()

    def _lay_out_state(self) -> None:
        """An animator's changing state is one row, so that a snapshot is a copy."""
        parameters, triggers = len(self.parameters), len(self.triggers)
        tables = {
            "layers": (LayerState, len(self.machines)),
            "parameters": (ctypes.c_double, parameters),
            "readings": (ctypes.c_double, parameters + triggers),
            "eases": (Ease, parameters),
            "triggers": (Trigger, triggers),
        }
        self.sections: dict[str, tuple[np.dtype, int, int]] = {}  # type, count and byte offset
        size = 0
        for name, (kind, count) in tables.items():
            self.sections[name] = dtype_of(kind), count, size
            size += ctypes.sizeof(kind) * count
        self.pool = Pool(ctypes.c_int64 * (size // 8))

        # Checksums leave out addresses, and what is kept only for `explain`.
        layer = addressless_mask(LayerState)
        layer[LayerState.offsets["trial"] // 8 :] = 0
        masks = [np.tile(layer, len(self.machines)), np.full(parameters, -1), np.zeros(parameters + triggers, np.int64)]
        self.portable: Span[int] = Span(np.concatenate([*masks, np.full(size // 8 - sum(map(len, masks)), -1)]))

    def lone_motion(self, clip: Clip | None) -> Motion:
        """The state that plays a clip, or stands at rest, without a controller."""
        clip = clip or _REST
        if clip not in self._lone_motions:
            motion = Motion()
            motion.index, motion.stamp = -1, _stamp(f"{clip.label} {clip.duration!r}")
            _set_dial(motion.speed, FloatSource())
            motion.takes = Span.of(Take, 1)
            motion.takes[0].frames = frames_of(clip, self.model, self.root)
            self._lone_motions[clip] = motion
        return self._lone_motions[clip]

    def _fill_machine(self, index: int, mask: np.ndarray) -> None:
        layer, machine = self.layers[index], self.machines[index]
        machine.mask, machine.additive = Span(skeleton_of(self.model).mask(mask)), layer.additive
        machine.root_weight = mask[self.root] if self.root is not None and self.root >= 0 else mask.min(initial=1)
        _set_dial(machine.weight, layer.weight)
        machine.stack = Span(np.zeros(max((len(way.when.program) for way in layer.transitions), default=0)))
        machine.motions = Span.of(Motion, len(layer.states))

        table = Span.of(Exit, len(layer.transitions))
        self.exits.append(table)
        leaving: list[list[int]] = [[] for _ in layer.states]
        for number, (exit, way) in enumerate(zip(table, layer.transitions, strict=True)):
            self._fill_condition(exit, way.when)
            exit.destination, exit.fade, exit.after = way.destination, way.fade, way.after
            exit.at_end, exit.sync, exit.inertial = way.at_end, way.sync, way.inertial
            for source in way.sources:
                leaving[source].append(number)
        for number, (motion, state) in enumerate(zip(machine.motions, layer.states, strict=True)):
            motion.index, motion.stamp, motion.loop = number, _stamp(state.name), state.loop
            motion.exits = Span(table.array[leaving[number]])
            motion.waits_for_end = bool(motion.exits.array["at_end"].any())
            _set_dial(motion.speed, state.speed)
            self._fill_takes(motion, state, index)

    def _fill_condition(self, exit: Exit, condition: Condition) -> None:
        def reading(op: Op, operand: float) -> int:
            return {Op.PARAMETER: 0, Op.TRIGGER: len(self.parameters)}[op] + int(operand)

        program = [(op, reading(op, x) if op in (Op.PARAMETER, Op.TRIGGER) else 0, x) for op, x in condition.program]
        guards = [(reading(*source), *limits) for source, *limits in guards_of(condition)]
        exit.condition = Span(np.array(program, dtype_of(Instruction)))
        exit.guards = Span(np.array(guards, dtype_of(Guard)))

    def _fill_takes(self, motion: Motion, state: State, layer: int) -> None:
        if not state.clips and layer == 0:
            motion.takes = self.lone_motion(None).takes  # nothing lies below the base layer but the rest pose
            return
        points = points_of(state)
        motion.takes = Span.of(Take, len(points))
        for take, point in zip(motion.takes, points, strict=True):
            clip = self.clips[point.use]
            take.frames, take.x, take.y = frames_of(clip, self.model, self.root), point.x, point.y
            take.marks = marks_in(clip, [(event.time, len(self.events) + n) for n, event in enumerate(point.events)])
            self.events += point.events
            if self.layers[layer].additive:
                take.reference = self._first_frame(self.clips[state.reference] if state.reference else clip)
        _set_dial(motion.x, FloatSource(0.0, state.x_parameter))
        _set_dial(motion.y, FloatSource(0.0, state.y_parameter))
        if len(points) > 1:
            # Sorted corners blend in the same order on both sides of an edge, which keeps rotations continuous.
            shapes = triangulate([(point.x, point.y) for point in points])
            motion.triangles, motion.edges = (Span(np.sort(shape, axis=1).astype(np.int32)) for shape in shapes)

    def _first_frame(self, clip: Clip) -> Span[float]:
        if clip not in self._references:
            rig = skeleton_of(self.model)
            pose = aligned_copy(rig.layout.rest.array)
            for channel in fitted(clip, self.model).channels:
                cells = rig.cells(channel)
                pose[cells] = sample_channel(channel, 0)[0, : len(cells)]
            self._references[clip] = Span(pose)
        return self._references[clip]


def plan_for(model: Model, controller: Controller | None, root: int | None, catalogue: Model) -> Plan:
    plans, key = model._prepared(_recent_plans), (controller, root, catalogue)
    plans[key] = plans.pop(key, None) or Plan(model, controller, root, catalogue)
    if len(plans) > _PLANS_KEPT:
        del plans[next(iter(plans))]
    return plans[key]


def _recent_plans(_: Model) -> dict[tuple[Controller | None, int | None, Model], Plan]:
    return {}


def points_of(state: State) -> list[BlendClip]:
    """A state's clips in the order of its takes: by place, so that the order in the file changes nothing."""
    return sorted(state.clips, key=lambda point: (point.x, point.y))


def marks_in(clip: Clip, events: Sequence[tuple[float, int]], identity: int = 0) -> Span[Mark]:
    """Marks for (time, number) pairs. Playback never passes one that lies beyond the clip."""
    within = sorted((time, number) for time, number in events if time <= clip.duration + TOLERANCE)
    rows = [(min(time / (clip.duration or 1), 1), number, identity) for time, number in within]
    return Span(np.array(rows, dtype_of(Mark)))


def _set_dial(dial: Dial, amount: FloatSource) -> None:
    dial.constant, dial.parameter = amount


def _stamp(name: str) -> int:
    return zlib.crc32(ascii(name).encode())
