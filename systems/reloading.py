"""Picks up controllers and clips whose files have changed."""

from functools import cache
from typing import Any, NamedTuple

from ..assets.library import newest
from ..components.animator import Animator
from ..components.loading import load_model
from ..components.world.state import WorldState
from ..engine.data.clip import Clip
from ..engine.errors import GambolError, log
from ..engine.graph.building import CompiledGraph
from ..engine.graph.cache import compiled_graph, forget_graph


class Reloaded(NamedTuple):
    """What `runtime.reload()` did."""

    entities: list[int]  # those that now run something newer
    errors: list[GambolError]  # one for each broken file, whose old version keeps running


class Reloader:
    def __init__(self, world: WorldState) -> None:
        self._world = world
        self._reported: set[str] = set()

    def reload(self) -> Reloaded:
        errors: dict[str, GambolError] = {}

        @cache
        def attempt(step: Any, *args: Any) -> Any:
            try:
                return step(*args)
            except GambolError as error:
                errors.setdefault(str(error), error)
                return None

        entities = []
        for entity, animator in sorted(self._world.members[Animator].items()):
            before = animator._instance.graph
            controller = before.controller and (attempt(newest, before.controller) or before.controller)
            clip_source = attempt(newest, before.clip_source) or before.clip_source
            graph = attempt(compiled_graph, before.model, controller, before.root, clip_source)
            has_changed = (controller, clip_source) != (before.controller, before.clip_source) or any(
                (model := attempt(load_model, clip.source)) and clip not in model.clips for clip in _borrowed(animator)
            )
            if graph and has_changed and attempt(_reload, animator, graph):
                entities.append(entity)
        # A game may poll, so a file that stays broken is logged once.
        for message in errors.keys() - self._reported:
            log.warning("Not reloaded: %s", message)
        self._reported = set(errors)
        return Reloaded(entities, list(errors.values()))


def _borrowed(animator: Animator) -> list[Clip]:
    """The clips from other files that an animator is playing in a slot."""
    instance = animator._instance
    layer = instance.layer(0)
    clips = [instance.clips.entries[playback.clip].clip for playback in (layer.current, layer.fade.previous)]
    own = instance.graph.clip_source.clips
    return [clip for clip in clips if clip and clip.source and clip.index is not None and clip not in own]


def _reload(animator: Animator, graph: CompiledGraph) -> bool:
    before = animator._instance.graph
    animator._change_graph(graph, reloading=True)
    if before.controller is not graph.controller:
        forget_graph(before)
    return True
