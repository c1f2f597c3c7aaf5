"""The blend-space node. Weights are barycentric inside its points, and those of the nearest edge outside them."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from ...math.geometry import clamp
from ...math.triangulation import triangulate
from ...native.compiler import inline, routine
from ...native.memory import row_reader
from ...native.state import UNSAVED, State, state
from ...native.structs import Int32, Span, Struct, dtype_of, struct
from ..animator_data import AnimatorData
from ..definitions import FloatSourceDef
from ..parameters import read_source
from ..state import Bounded
from ..walk import Walk, node_kind, push_node


@struct
class BlendSample(Struct):
    node: int
    x: float
    y: float


@struct
class BlendSpaceNode(Struct):
    x: FloatSourceDef
    y: FloatSourceDef
    samples: Span[BlendSample]
    triangles: Span[Int32]  # of samples, three each
    edges: Span[Int32]  # of the hull, two each
    state_offset: int


@state
class WeightedNode(State):
    node: int
    weight: float


@state
class BlendWeights(State):
    are_known: bool
    first: WeightedNode
    second: WeightedNode
    third: WeightedNode


@state
class BlendSpaceState(State):
    x: Bounded  # the parameters, as last read
    y: Bounded
    weights: Annotated[BlendWeights, UNSAVED]  # at that point


_state_at = row_reader(BlendSpaceState)


def build(samples: Sequence[tuple[int, float, float]], x: int, y: int, state_offset: int) -> BlendSpaceNode:
    """`samples` are two or more nodes, each with its point. `x` and `y` are parameters."""
    node = BlendSpaceNode(state_offset=state_offset)
    node.x.parameter = x
    node.y.parameter = y
    node.samples = Span(np.array(samples, dtype_of(BlendSample)))
    # Sorted corners blend in the same order on both sides of an edge, which keeps rotations continuous.
    shapes = triangulate([sample[1:] for sample in samples])
    node.triangles, node.edges = (Span(np.sort(shape, axis=1).astype(np.int32)) for shape in shapes)
    return node


@inline
def _set(weighted: WeightedNode, sample: BlendSample, weight: float) -> None:
    weighted.node = sample.node
    weighted.weight = weight


@routine
def _weigh_inside(node: BlendSpaceNode, x: float, y: float, weights: BlendWeights) -> bool:
    corners = node.triangles
    for at in range(0, len(corners), 3):
        a, b, c = node.samples[corners[at]], node.samples[corners[at + 1]], node.samples[corners[at + 2]]
        area = (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x)
        second = ((x - a.x) * (c.y - a.y) - (y - a.y) * (c.x - a.x)) / area
        third = ((b.x - a.x) * (y - a.y) - (b.y - a.y) * (x - a.x)) / area
        first = 1.0 - second - third
        if first >= -1e-9 and second >= -1e-9 and third >= -1e-9:  # rounding must not open a crack along an edge
            first, second, third = max(first, 0.0), max(second, 0.0), max(third, 0.0)
            total = first + second + third
            _set(weights.first, a, first / total)
            _set(weights.second, b, second / total)
            _set(weights.third, c, third / total)
            return True
    return False


@routine
def _weigh_on_edge(node: BlendSpaceNode, x: float, y: float, weights: BlendWeights) -> None:
    near_x = near_y = math.nan
    for at in range(0, len(node.edges), 2):
        a, b = node.samples[node.edges[at]], node.samples[node.edges[at + 1]]
        dx, dy = b.x - a.x, b.y - a.y
        t = clamp(((x - a.x) * dx + (y - a.y) * dy) / (dx * dx + dy * dy), 0.0, 1.0)
        on_x, on_y = a.x + dx * t, a.y + dy * t
        # The difference of two squared distances, factored so that a far point does not round it away.
        if at == 0 or (on_x - near_x) * (on_x + near_x - 2 * x) + (on_y - near_y) * (on_y + near_y - 2 * y) < 0.0:
            near_x, near_y = on_x, on_y
            _set(weights.first, a, 1.0 - t)
            _set(weights.second, b, t)
    weights.third.weight = 0.0


@routine
def _visit(node: BlendSpaceNode, animator: AnimatorData, walk: Walk, weight: float) -> None:
    blend = _state_at(animator.state, node.state_offset)
    weights = blend.weights
    if walk.reads_parameters:
        x, y = read_source(animator, node.x), read_source(animator, node.y)
        weights.are_known &= x == blend.x and y == blend.y
        blend.x, blend.y = x, y
    if not weights.are_known:
        weights.are_known = True
        if not _weigh_inside(node, blend.x, blend.y, weights):
            _weigh_on_edge(node, blend.x, blend.y, weights)
    for child in (weights.third, weights.second, weights.first):
        push_node(walk, child.node, weight * child.weight)


KIND = node_kind(_visit)
