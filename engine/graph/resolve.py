"""Fit a controller to one model: find its clips, and turn its masks into a weight for each node."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, frozen
from ..data.clip import Clip
from ..data.controller import EVERY_CLIP, Blend, BlendClip, ClipUse, Controller, MatchState, State
from ..data.hierarchy import parents_first
from ..data.matching import match_nodes, without_prefix
from ..data.model import Model, index_or_name
from ..errors import AssetError, GambolError, Lines, UnknownNameError, no_such
from ..matching.database import check_clips
from ..math.crossing import TOLERANCE
from ..retarget.mirror import mirror

_MOST_MISTAKES = 200
_MOST_COMPARISONS = 10_000  # of wrong names with right ones
_OWN_REFERENCE = "#animation/"


class Resolved(NamedTuple):
    """What a controller's names mean in one model."""

    clips: dict[ClipUse, Clip]
    masks: tuple[Floats, ...]  # for each layer, a weight for each node in file order


def with_every_clip(controller: Controller, model: Model) -> Controller:
    """With the model's clips in place of each "*" in a Match."""

    def expanded(point: BlendClip | Blend) -> list[BlendClip | Blend]:
        if not (isinstance(point, BlendClip) and _is_every_clip(point.use) and model.clips):
            return [point]
        return [replace(point, use=ClipUse(clip.label, point.use.place, clip)) for clip in model.clips]

    def filled(state: State) -> State:
        if not isinstance(state, MatchState):
            return state
        return replace(state, clips=tuple(each for point in state.clips for each in expanded(point)))

    layers = tuple(replace(layer, states=tuple(map(filled, layer.states))) for layer in controller.layers)
    return controller if layers == controller.layers else replace(controller, layers=layers)


def _is_every_clip(use: ClipUse) -> bool:
    return use.clip is None and use.text.lower() in (EVERY_CLIP, _OWN_REFERENCE + EVERY_CLIP)


def resolve(controller: Controller, model: Model, clip_source: Model | None = None) -> Resolved:
    """Look up every clip and mask, or raise one AssetError that lists all that the model lacks."""
    named = clip_source or model  # where clips are found by name
    mistakes: list[str] = []
    clips: dict[ClipUse, Clip] = {}
    fits: dict[Clip, bool] = {}
    for use in clip_uses(controller):
        if len(mistakes) >= _MOST_MISTAKES:
            break
        try:
            clip = clips[use] = use.clip or own_clip(use.text, named)
        except UnknownNameError as error:
            mistakes.append(f"{use.place}: {error}")
            continue
        if clip not in fits:
            fits[clip] = _moves_something(clip, model)
        if not fits[clip]:
            mistakes.append(
                f'{use.place}: "{use.text}" animates no node that {model.name} has; '
                "gambol.retarget carries a clip to a rig with other names"
            )

    for point in (point for layer in controller.layers for state in layer.states for point in state.leaves):
        if point.use in clips and len(mistakes) < _MOST_MISTAKES:
            mistakes += _point_mistakes(point, clips[point.use])

    for state in (state for layer in controller.layers for state in layer.states if isinstance(state, MatchState)):
        found = [clips.get(point.use) for point in state.leaves]
        if found and all(clip and fits[clip] for clip in found):
            try:
                check_clips([clip for clip in found if clip], model)
            except GambolError as error:
                mistakes.append(f"{state.place}.Match: {error}")

    masks = tuple(
        frozen(_mask_weights(layer.mask, model, f"Layers[{number - 1}].Mask", mistakes))
        for number, layer in enumerate(controller.layers)
    )
    if mistakes:
        raise AssetError(Lines.of(f"{controller.name}: {mistake}" for mistake in mistakes))
    return Resolved(clips, masks)


def _point_mistakes(point: BlendClip, clip: Clip) -> Iterator[str]:
    place = point.use.place.removesuffix(".Clip")
    latest = max((time for times in (point.markers or {}).values() for time in times), default=0)
    if latest > clip.duration + TOLERANCE:
        yield f'{place}.Markers: {latest:g} s is past the end of "{clip.label}", which lasts {clip.duration:g} s'
    if point.mirror:
        try:
            mirror(clip)
        except GambolError as error:
            yield f"{place}.Mirror: {error}"


def check_mask(mask: Mapping[str, float], model: Model) -> None:
    """Raise unless a one-shot's mask fits the model."""
    mistakes: list[str] = []
    _mask_weights(mask, model, "mask", mistakes)
    if mistakes:
        raise UnknownNameError(Lines.of(mistakes))


def clip_uses(controller: Controller) -> Iterator[ClipUse]:
    """Every place where a controller names a clip, once each."""
    uses = (
        use
        for layer in controller.layers
        for state in layer.states
        for use in (*(point.use for point in state.leaves), state.reference)
    )
    return (use for use in dict.fromkeys(uses) if use is not None)


def own_clip(text: str, model: Model) -> Clip:
    """The model's clip for a bare name, `#Animation/1` or `#Animation/Walk`."""
    if not text.lower().startswith(_OWN_REFERENCE):
        return model.clip(text)
    return model.clip(index_or_name(text[len(_OWN_REFERENCE) :]))


def _moves_something(clip: Clip, model: Model) -> bool:
    if clip.nodes is model.nodes or not clip.channels:
        return True
    pairs = match_nodes(clip.nodes, model.nodes)
    return bool(clip._fit) or any(
        channel.node in pairs or channel.pointer in model.pointers for channel in clip.channels
    )


def _mask_weights(mask: Mapping[str, float] | None, model: Model, place: str, mistakes: list[str]) -> Floats:
    if mask is None:
        return np.ones(len(model.nodes), np.float32)
    exact: dict[str, list[int]] = {}
    loose: dict[str, list[int]] = {}
    for node in model.nodes:
        exact.setdefault(node.name, []).append(node.index)
        loose.setdefault(without_prefix(node.name), []).append(node.index)

    given: dict[int, float] = {}
    all_found = True
    for name, weight in mask.items():
        found = exact.get(name) or loose.get(without_prefix(name), [])
        given.update(dict.fromkeys(found, weight))
        all_found = all_found and bool(found)
        if not found and len(mistakes) < _MOST_MISTAKES:
            suggests = len(mistakes) * len(exact) <= _MOST_COMPARISONS
            cause = no_such("node", name, exact) if suggests else f'no node "{name}"'
            mistakes.append(f"{place}: {model.name}: {cause}")

    weights = np.zeros(len(model.nodes), np.float32)
    for index in parents_first(model.nodes):
        parent = model.nodes[index].parent
        weights[index] = given.get(index, 0 if parent is None else weights[parent])
    if all_found and not weights.any():
        mistakes.append(f"{place}: matches nothing in {model.name}: it gives every node a weight of 0")
    return weights
