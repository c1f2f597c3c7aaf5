"""Shares compiled graphs, and decides how long one outlives its last animator."""

from collections.abc import Iterable
from weakref import ref

from ..cache import SharedCache
from ..data.controller import MAX_LAYERS, Controller
from ..data.model import Model
from ..data.overlay import Overlay
from ..errors import ArgumentError
from .building import CompiledGraph

_GRAPHS_KEPT = 32  # for each model, beside those that animators are using


def _graphs(_: Model) -> SharedCache[CompiledGraph]:
    return SharedCache(_GRAPHS_KEPT)


def _prepared_graphs(_: Model) -> set[CompiledGraph]:
    return set()


def compiled_graph(
    model: Model,
    controller: Controller | None,
    root: int | None,
    clip_source: Model,
    overlays: tuple[Overlay, ...] = (),
) -> CompiledGraph:
    """Compiled on first use."""
    graphs = model._prepared(_graphs)
    key = controller, root, clip_source, overlays
    if graph := graphs.get(key):
        return graph
    graph = CompiledGraph(model, *key)
    if clip_source is not model:  # keeping it would keep a reloaded file after the next reload
        return graphs.share(key, graph)
    return graphs.keep(key, graph, ref(controller) if controller and not overlays else None)


def with_overlays(graph: CompiledGraph, overlays: Iterable[Overlay]) -> CompiledGraph:
    ordered = tuple(sorted({each.name: each for each in overlays}.values(), key=lambda each: each.order))
    if len(graph.definition.layers) + len(ordered) > MAX_LAYERS:
        raise ArgumentError(f"an animator has at most {MAX_LAYERS} layers, counting one for each one-shot's mask")
    if ordered == graph.overlays:
        return graph
    return compiled_graph(graph.model, graph.controller, graph.root, graph.clip_source, ordered)


def keep_graph(graph: CompiledGraph) -> None:
    """Keep it as long as its model."""
    graph.model._prepared(_prepared_graphs).add(graph)


def forget_graph(graph: CompiledGraph) -> None:
    """Let it go with its last animator, and so too the same graph without its overlays."""
    graphs = graph.model._prepared(_graphs)
    for overlays in (graph.overlays, ()):
        key = graph.controller, graph.root, graph.clip_source, overlays
        graph.model._prepared(_prepared_graphs).discard(graphs.get(key))  # pyright: ignore[reportArgumentType]
        graphs.release(key)
