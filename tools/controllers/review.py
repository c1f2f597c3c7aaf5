"""A controller's mistakes, and the parts of it that load but can never take effect."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from ...assets.controller import read_draft
from ...assets.controller.scope import ClipFinder
from ...assets.json_text import Mistakes
from ...engine.data.clip import Clip
from ...engine.data.controller import ClipUse, Controller, Layer, MatchState, State, Transition
from ...engine.data.model import Model
from ...engine.errors import AssetError, GambolError, UnknownNameError
from ...engine.graph.resolve import clip_uses, own_clip, resolve, with_every_clip
from ...engine.pose.gait import footfalls
from ..terminal import first_few

_MOST_LISTED_APART = 5  # unreachable states; a starter controller has dozens, which would bury a mistake
_REACHED = 1e-6  # seconds within which the runtime counts a time as reached


class Review(NamedTuple):
    """Lines that each start with the file's name and the place in it."""

    mistakes: list[str]
    warnings: list[str]
    needs_model: bool = False  # some names of clips or nodes went unchecked, for want of a model


def review(source: str | Mapping[str, Any], *, name: str, find_clip: ClipFinder, model: Model | None = None) -> Review:
    """Read a controller and, given a model, fit it to that. One kind of mistake does not hide another."""
    mistakes = Mistakes(name)
    try:
        controller = read_draft(source, mistakes, find_clip=find_clip)
    except AssetError as error:
        return Review(str(error).split("\n"), [])
    if model is not None:
        controller = with_every_clip(controller, model)
        try:
            resolve(controller, model)
        except AssetError as error:
            mistakes.lines += str(error).split("\n")

    warnings = []
    for number, layer in enumerate(controller.layers):
        prefix = f"Layers[{number - 1}]." if number else ""
        warnings += _unreachable_states(layer, prefix)
        warnings += _unused_transitions(layer)
        for state in layer.states:
            warnings += _late_events(state, model)
            warnings += _late_windows(state, model)
            warnings += _unsynced_blends(state, model)
    return Review(mistakes.lines, [f"{name}: {line}" for line in warnings], model is None and _needs_model(controller))


def _needs_model(controller: Controller) -> bool:
    return any(use.clip is None for use in clip_uses(controller)) or any(layer.mask for layer in controller.layers)


def _unreachable_states(layer: Layer, prefix: str) -> Iterator[str]:
    exits: dict[int, list[int]] = {}
    from_many: list[Transition] = []
    for transition in layer.transitions:
        if sum(map(len, transition.source_runs)) > _MOST_LISTED_APART:
            from_many.append(transition)
        else:
            for source in transition.sources:
                exits.setdefault(source, []).append(transition.destination)
    reached = {layer.start}
    frontier = [layer.start]
    for state in frontier:
        new = {*exits.get(state, ()), *(each.destination for each in from_many if each.leaves(state))} - reached
        reached |= new
        frontier += new
        from_many = [each for each in from_many if each.destination not in reached]
    lost = {index: f'"{state.name}"' for index, state in enumerate(layer.states) if index not in reached and state.name}
    start = layer.states[layer.start].name if lost else ""
    if len(lost) > _MOST_LISTED_APART:
        names = first_few(list(lost.values()))
        yield f'{prefix}States: {names} are unreachable from "{start}"; only play() can enter them'
    else:
        for index, name in lost.items():
            yield f'{layer.states[index].place}: {name} is unreachable from "{start}"; only play() can enter it'


def _unused_transitions(layer: Layer) -> Iterator[str]:
    always_left = np.full(len(layer.states), -1)  # for each state, the transition that leaves it at once
    loops = np.array([state.loop for state in layer.states])
    is_match = np.array([isinstance(state, MatchState) for state in layer.states])
    for number, transition in enumerate(layer.transitions if layer.states else ()):
        runs = [slice(run.start, run.stop) for run in transition.source_runs]
        place = transition.place
        if runs and all(always_left[run].min() >= 0 for run in runs):
            earlier = layer.transitions[always_left[runs[0].start]].place
            yield f"{place}: is never taken, because {earlier} comes first and always holds"
        elif runs and transition.at_end and all(is_match[run].all() for run in runs):
            yield f"{place}.AtEnd: is never taken, because a Match has no end"
        elif runs and transition.after > 1 and not any(loops[run].any() for run in runs):
            yield f'{place}.After: is a share of the clip, not seconds, and a clip with "Loop": false ends at 1'
        if not (transition.when.text or transition.at_end or transition.after):
            for run in runs:
                always_left[run] = np.where(always_left[run] < 0, number, always_left[run])


def _late_events(state: State, model: Model | None) -> Iterator[str]:
    clips = [_clip_of(point.use, model) for point in state.leaves]
    longest = max((clip.duration if clip else math.inf for clip in clips), default=0)
    for point, clip in zip(state.leaves, clips, strict=True):
        for event in point.events if clip else ():
            assert clip
            # A blend's own event fires at the end of a clip that is too short for it, unless all are.
            if event.time > (longest if event in state.events else clip.duration) + _REACHED:
                yield (
                    f'{point.use.place.removesuffix(".Clip")}: the event "{event.function}" at {event.time:g} s is '
                    f'past the end of "{clip.label}", which lasts {clip.duration:g} s'
                )


def _late_windows(state: State, model: Model | None) -> Iterator[str]:
    clips = [_clip_of(point.use, model) for point in state.leaves]
    longest = max((clip.duration if clip else math.inf for clip in clips), default=math.inf)
    for window in state.windows:
        if not window.is_phase and window.start >= longest - _REACHED:
            yield f'{state.place}.Windows: "{window.name}" never opens, because the state lasts only {longest:g} s'


def _unsynced_blends(state: State, model: Model | None) -> Iterator[str]:
    synced = [point for point in state.leaves if point.sync_feet]
    clips = [_clip_of(point.use, model) for point in synced]
    if model is None or not synced or any(any((point.markers or {}).values()) for point in synced):
        return
    with suppress(GambolError):  # a clip that does not fit is a mistake, and is listed as one
        if all(clip and not footfalls(clip, model) for clip in clips):
            place = synced[0].use.place.rpartition(".Clips[")[0]
            yield f'{place}.Sync: no footfalls were found in its clips, so each runs on its own clock; give "Markers"'


def _clip_of(use: ClipUse, model: Model | None) -> Clip | None:
    if use.clip is None and model is not None:
        with suppress(UnknownNameError):
            return own_clip(use.text, model)
    return use.clip
