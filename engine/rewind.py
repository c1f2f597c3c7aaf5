"""Copies and digests all the rows of a world that change."""

import numpy as np

from .control.actor import FROM_HELD, FROM_OFFSET, Actor, Stage
from .control.layer_pose import held_pose
from .native.compiler import inline, kernel
from .native.memory import copy_words, digest, stir, words_of
from .native.structs import Ref, Span, Struct, dtype_of, struct
from .pose.ik import Constraint
from .posing import matrices_of
from .skin.skins import write_palette
from .transform import TransformData

_PLACEMENT_WORDS, _ACTOR_WORDS = TransformData.offsets["entity"] // 8, Actor.offsets["entity"] // 8
_CONSTRAINT_WORDS = Constraint.offsets["target"] // 8


@struct
class _Region(Struct):
    words: Span[int]


@inline
def _list(regions: Span[_Region], count: int, words: Span[int]) -> int:
    if count < len(regions):
        regions[count].words = words
    return count + 1


@kernel
def _list_regions(stage: Stage, transforms: Span[Ref[TransformData]], regions: Span[_Region]) -> int:
    """Returns how many there are, which may be more than fitted."""
    count = 0
    for transform in transforms:
        count = _list(regions, count, words_of(transform).part(0, _PLACEMENT_WORDS))
    for actor in stage.actors:
        # The result is state too: attachments read it, and with a pose interval it may be several ticks old.
        for words in (
            words_of(actor).part(0, _ACTOR_WORDS),
            actor.state,
            words_of(actor.result),
            words_of(actor.driven),
        ):
            count = _list(regions, count, words)
        for index in range(len(actor.layers)):
            if actor.layers[index].fade in (FROM_HELD, FROM_OFFSET):
                for which in range(2 if actor.layers[index].fade == FROM_OFFSET else 1):
                    count = _list(regions, count, words_of(held_pose(actor, index, which)))
    return count


@kernel
def _copy_regions(regions: Span[_Region], copy: Span[int], restoring: bool) -> None:
    at = 0
    for region in regions:
        kept = copy.part(at, len(region.words))
        copy_words(kept if restoring else region.words, region.words if restoring else kept)
        at += len(kept)


@kernel
def _rewrite_palettes(stage: Stage) -> None:
    for actor in stage.actors:
        skin = actor.skin
        if skin and skin.enabled:
            write_palette(skin, matrices_of(actor))


class RowsCopy:
    """Whoever keeps one must also keep alive the rows that it was taken from."""

    def __init__(self, stage: Stage, transforms: Span[Ref[TransformData]]) -> None:
        table = np.empty(_list_regions(stage, transforms, Span(np.empty(0, dtype_of(_Region)))), dtype_of(_Region))
        self._regions: Span[_Region] = Span(table)
        _list_regions(stage, transforms, self._regions)
        self._copy: Span[int] = Span(np.empty(table["_words"]["length"].sum(), np.int64))
        _copy_regions(self._regions, self._copy, False)

    def restore(self, stage: Stage) -> None:
        _copy_regions(self._regions, self._copy, True)
        _rewrite_palettes(stage)


@kernel
def digest_rows(stage: Stage, transforms: Span[Ref[TransformData]]) -> int:
    """A sum over entities, so the order of the rosters, which depends on history, does not count."""
    total, unmasked = 0, words_of(stage).part(0, 0)
    for transform in transforms:
        parent = transform.parent
        seed = stir(stir(transform.entity, parent.entity if parent else 0), len(transform.socket))
        total += digest(words_of(transform).part(0, _PLACEMENT_WORDS), unmasked, seed)
    for actor in stage.actors:
        seed = digest(words_of(actor).part(0, _ACTOR_WORDS), unmasked, ~actor.entity)
        seed, driven = digest(actor.state, actor.portable, seed), words_of(actor.driven)
        for index in range(len(driven)):
            first, second = actor.driven[2 * index], actor.driven[2 * index + 1]
            if first == first or second == second:  # a buffer of nothing but NaN is the same as none
                seed = stir(stir(seed, index), driven[index])
        for chain in actor.chains:
            seed = digest(words_of(chain.constraint).part(0, _CONSTRAINT_WORDS), unmasked, seed)
            for goal in (chain.constraint.target, chain.constraint.pole):
                followed = goal.transform
                seed = stir(seed, followed.entity) if followed else digest(words_of(goal), unmasked, seed)
        total += seed
    return total
