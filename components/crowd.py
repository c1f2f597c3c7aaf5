"""The Crowd: many entities, read and written as arrays."""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from operator import attrgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ..engine import crowd as kernels
from ..engine.arrays import Doubles, frozen
from ..engine.construction import constructed_once
from ..engine.crowd import ALIVE, HEADING, MISSING, POSITION, ROTATION, WIDTHS, Members
from ..engine.data.controller import BASE_LAYER
from ..engine.data.model import Model
from ..engine.errors import ArgumentError, GambolError, UnknownNameError, no_such
from ..engine.graph.building import SLOT, CompiledGraph
from ..engine.graph.state import LayerState, Parameter, StatePlayback, Trigger
from ..engine.native.pool import aligned_floats
from ..engine.native.structs import Span, dtype_of
from ..engine.pose.layout import MATRIX
from ..engine.skin.boxes import ModelBoxes, model_boxes
from ..engine.transform import next_stamp
from .arguments import LARGEST_FLOAT32, as_number
from .array_arguments import as_entities, as_mask, as_numbers, as_quaternions
from .crowd_members import Archetype, CrowdMembers
from .guarded import Guarded
from .world.state import WorldState

_NO_BOXES = ModelBoxes()
_IDENTITY: Span[float] = Span(np.eye(4, dtype=np.float32))


@constructed_once("_entities")
class Crowd(Guarded):
    """Some entities as arrays, from `runtime.crowd`. Row `i` is always `entities[i]`.

    A write takes one value or one a row, and checks all of them before it changes anything. A read gives a new array.
    A dead entity's row ignores writes, and keeps its last values.
    """

    def __init__(self, world: WorldState, entities: Iterable[int] | ArrayLike) -> None:
        self._entities = frozen(as_entities(entities))
        self._service = world.service(CrowdMembers)
        self._members = self._service.of(self._entities.tolist())
        self._data = Members()
        self._data.identity = _IDENTITY
        self._data.rows = Span(np.fromiter(map(attrgetter("address"), self._members), np.uint64, len(self)))
        self._group()

    def __len__(self) -> int:
        return len(self._members)

    @property
    def entities(self) -> NDArray[np.int64]:
        """(n,), read-only."""
        return self._entities

    @property
    def alive(self) -> NDArray[np.bool_]:
        """(n,): whether each entity still exists."""
        self._service.update()
        alive = np.empty(len(self))
        kernels.read_transforms(self._data, ALIVE, Span(alive))
        return alive != 0

    # Transforms

    def positions(self) -> Doubles:
        """(n, 3): each Transform's `position`."""
        return self._read_transforms(POSITION)

    def set_positions(self, values: ArrayLike) -> None:
        """Set each Transform's `position`."""
        self._write_transforms(POSITION, as_numbers(values, (len(self), 3), "positions", LARGEST_FLOAT32))

    def rotations(self) -> Doubles:
        """(n, 4): each Transform's `rotation`, as x, y, z, w."""
        return self._read_transforms(ROTATION)

    def set_rotations(self, xyzw: ArrayLike) -> None:
        """Set each Transform's `rotation` to a quaternion, which is normalized."""
        self._write_transforms(ROTATION, as_quaternions(xyzw, len(self), "rotations"))

    def headings(self) -> Doubles:
        """(n,): degrees about +Y, which is each Transform's `euler.y`. At 0 a character faces +Z, and at 90 +X."""
        return self._read_transforms(HEADING)[:, 0]

    def set_headings(self, degrees: ArrayLike) -> None:
        """Set each Transform's `euler.y`, keeping its pitch and roll."""
        self._write_transforms(HEADING, as_numbers(degrees, (len(self),), "headings", LARGEST_FLOAT32))

    def _read_transforms(self, field: int) -> Doubles:
        self._look_up(_require_transform, None)
        values = np.zeros((len(self), WIDTHS[field]))
        kernels.read_transforms(self._data, field, Span(values))
        return values

    def _write_transforms(self, field: int, values: Doubles) -> None:
        self._look_up(_require_transform, None)
        kernels.write_transforms(self._data, field, Span(values))

    # Controllers

    def get(self, name: str) -> NDArray[Any]:
        """(n,): a parameter's present values, or whether a trigger is waiting to be seen."""
        self._update()
        definitions = [each.graph.definition for each in self._archetypes if each.graph]
        if any(name in each.triggers for each in definitions):
            triggers = self._read_states(self._input_offsets("triggers", name), Trigger)
            return (triggers["unseen_by"] != 0) | (triggers["hold"] > 0)
        parameters = self._read_states(self._input_offsets("parameters", name), Parameter)
        values = np.where(np.isnan(parameters["value"]), parameters["damped_value"], parameters["value"])
        is_flag = definitions and all(isinstance(each.parameters.get(name), bool) for each in definitions)
        return values != 0 if is_flag and np.isin(values, (0, 1)).all() else values

    def set(self, name: str, values: ArrayLike, damping: float = 0.0) -> None:
        """Set a parameter, or with `damping` ease it, as `Animator.set` does."""
        self._set(name, as_numbers(values, (len(self),), f'parameter "{name}"'), as_number(damping, "damping", least=0))

    def _set(self, name: str, values: Doubles, damping: float) -> None:
        kernels.write_inputs(self._data, self._input_offsets("parameters", name), Span(values), damping, False)

    def trigger(self, name: str, where: ArrayLike | None = None) -> None:
        """Set a trigger in every row, or in those where a mask is true."""
        mask = as_mask(True if where is None else where, len(self), "where")
        offsets = self._input_offsets("triggers", name)
        layers = np.array(self._look_up(lambda archetype: len(_graph_of(archetype).definition.layers), 0))
        kernels.write_inputs(self._data, offsets, Span(mask * layers[self._data.groups.array]), 0.0, True)

    def states(self, layer: str | int = BASE_LAYER) -> NDArray[np.object_]:
        """(n,): the names of a layer's current states. Without a controller that is the clip's, or None at rest."""
        offsets = self._look_up(lambda archetype: _playback_offset(_graph_of(archetype), layer), MISSING)
        playbacks = self._read_states(Span(np.array(offsets, np.int64)), StatePlayback)
        states = [
            [None] if offset == MISSING else _graph_of(archetype).states
            for offset, archetype in zip(offsets, self._archetypes, strict=True)
        ]
        numbers = np.cumsum([0, *map(len, states)])[self._data.groups.array] + playbacks["state"]
        table = [state for group in states for state in group]
        names = np.array([state and state.name for state in table], object)[numbers]
        slots = np.flatnonzero(np.array([state is SLOT for state in table], bool)[numbers])
        for row, clip in zip(slots.tolist(), playbacks["clip"][slots].tolist(), strict=True):
            names[row] = self._members[row].clip_name(clip)
        return names

    def _input_offsets(self, group: str, name: str) -> Span[int]:
        offsets = self._look_up(lambda archetype: _input_offset(_graph_of(archetype), group, name), MISSING)
        return Span(np.array(offsets, np.int64))

    def _read_states(self, offsets: Span[int], row_type: type[Any]) -> np.ndarray:
        rows = np.zeros(len(self), dtype_of(row_type))
        kernels.read_states(self._data, offsets, ctypes.sizeof(row_type) // 8, Span(rows.view(np.int64)))
        return rows

    # Poses

    def node_positions(self, nodes: Sequence[str | int]) -> Doubles:
        """(n, k, 3): where k nodes are in the world, as last posed. Each is found by name in each row's model."""
        return self._read_nodes(nodes, (3,))

    def node_matrices(self, nodes: Sequence[str | int]) -> Doubles:
        """(n, k, 4, 4): the world matrices of k nodes, each column-major."""
        return self._read_nodes(nodes, (4, 4))

    def _read_nodes(self, nodes: Sequence[str | int], shape: tuple[int, ...]) -> Doubles:
        if isinstance(nodes, str) or not isinstance(nodes, Iterable):
            raise ArgumentError(f"nodes must be a list of names, such as [{nodes!r}]")
        nodes = list(nodes)
        joints = self._look_up(lambda archetype: _joints_of(_graph_of(archetype), nodes), [MISSING] * len(nodes))
        values = np.empty((len(self), len(nodes), *shape))
        table = Span(np.array(joints, np.int64))
        kernels.read_nodes(self._data, table, len(nodes), shape == (4, 4), next_stamp(), Span(values))
        return values

    def bounds(self) -> Doubles:
        """(n, 2, 3): the least and greatest corners of a box in the world round each renderer's visible primitives.

        It comes from the joints as last posed, also while a renderer is disabled, and is never too small.
        """
        boxes = self._look_up(lambda archetype: _model_of(archetype)._prepared(model_boxes), _NO_BOXES)
        values = np.empty((len(self), 2, 3))
        values[:] = [[np.inf], [-np.inf]]
        table = Span(np.array([each.address for each in boxes], np.uint64))
        kernels.read_bounds(self._data, table, Span(aligned_floats(MATRIX)), next_stamp(), Span(values))
        return values

    def set_pose_intervals(self, values: ArrayLike) -> None:
        """Set each Animator's `pose_interval`."""
        intervals = as_numbers(values, (len(self),), "pose intervals", 2**53)
        if (intervals < 0).any() or (intervals != np.floor(intervals)).any():
            raise ArgumentError(f"pose intervals must be whole numbers, 0 or more, not {values!r:.80}")
        self._look_up(_graph_of, None)
        kernels.write_level_of_detail(self._data, Span(intervals.astype(np.int64)), False)

    def set_enabled(self, mask: ArrayLike) -> None:
        """Set each SkinnedMeshRenderer's `enabled`."""
        enabled = as_mask(mask, len(self), "mask").astype(np.int64)
        self._look_up(_model_of, None)
        kernels.write_level_of_detail(self._data, Span(enabled), True)

    # Groups

    def _group(self) -> None:
        archetypes = [*map(attrgetter("archetype"), self._members)]
        numbers = dict(zip(dict.fromkeys(archetypes), count()))
        self._archetypes = [*numbers]
        self._data.groups = Span(np.fromiter(map(numbers.__getitem__, archetypes), np.int64, len(self)))
        self._grouped_at = self._service.archetype_changes

    def _update(self) -> None:
        self._service.update()
        if self._grouped_at != self._service.archetype_changes:
            self._group()

    def _look_up(self, find: Callable[[Archetype], Any], for_the_dead: Any) -> list[Any]:
        """Something for each group. What `find` raises counts only if some entity of that group lives."""
        self._update()
        found = []
        for number, archetype in enumerate(self._archetypes):
            try:
                found.append(find(archetype))
            except GambolError as error:
                if len(living := self._entities[(self._data.groups.array == number) & self.alive]):
                    raise type(error)(f"entity {living[0]} {error}") from None
                found.append(for_the_dead)
        return found

    def __repr__(self) -> str:
        return f"Crowd({len(self)} entities, {self.alive.sum()} alive)"


def _require_transform(archetype: Archetype) -> None:
    if not archetype.has_transform:
        raise ArgumentError("has no Transform")


def _graph_of(archetype: Archetype) -> CompiledGraph:
    if archetype.graph is None:
        raise ArgumentError("has no Animator")
    return archetype.graph


def _model_of(archetype: Archetype) -> Model:
    if archetype.model is None:
        raise ArgumentError("has no SkinnedMeshRenderer")
    return archetype.model


def _input_offset(graph: CompiledGraph, group: str, name: str) -> int:
    if name in graph.layout.group(group):
        return graph.layout.group(group)[name].offset
    if name in graph.definition.triggers:
        raise ArgumentError(f'has "{name}" as a trigger, not a parameter: call trigger("{name}")')
    if name in graph.definition.parameters:
        raise ArgumentError(f'has "{name}" as a parameter, not a trigger: call set("{name}", values)')
    if graph.controller is None:
        raise UnknownNameError(f'has no controller, so no {group[:-1]} "{name}"')
    raise UnknownNameError(f"has {no_such(group[:-1], name, graph.layout.group(group))}")


def _playback_offset(graph: CompiledGraph, layer: str | int) -> int:
    layers = [each.name for each in graph.definition.layers]
    name = layers[layer] if isinstance(layer, int | np.integer) and 0 <= layer < len(layers) else layer
    if not isinstance(name, str) or name not in layers:
        raise UnknownNameError(f"has {no_such('layer', layer, layers)}")
    return graph.layout.group("layers")[name].offset + LayerState.offsets["current"] // 8


def _joints_of(graph: CompiledGraph, nodes: Sequence[str | int]) -> list[int]:
    try:
        return [graph.skeleton.joints[graph.model.node(node).index] for node in nodes]
    except UnknownNameError as error:
        raise UnknownNameError(f"has the model {error}") from None
