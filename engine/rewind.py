"""Copies and hashes the declared state of a world's transforms and characters."""

import math

import numpy as np

from .graph.animator_data import AnimatorData, frozen_pose, hash_graph_state
from .graph.state import AnimatorSettings
from .native.compiler import inline, kernel
from .native.memory import copy_words, hash_word, hash_words, state_words, words_of
from .native.state import checksum_mask
from .native.structs import Ref, Span, Struct, dtype_of, struct
from .skin.skins import write_palettes
from .tick import TickContext
from .transform import TransformData

Transforms = Span[Ref[TransformData]]
_SETTINGS_MASK: Span[int] = Span(checksum_mask(AnimatorSettings))


@struct
class _Region(Struct):
    words: Span[int]


@inline
def _list(regions: Span[_Region], count: int, words: Span[int]) -> int:
    if len(words) and count < len(regions):
        regions[count].words = words
    return count + (len(words) > 0)


@kernel
def _list_regions(tick: TickContext, transforms: Transforms, regions: Span[_Region]) -> int:
    """Returns how many there are, which may be more than fitted."""
    count = 0
    for transform in transforms:
        count = _list(regions, count, state_words(transform))
    for animator in tick.animators:
        count = _list(regions, count, state_words(animator))
        count = _list(regions, count, animator.state)
        # Poses are copied too: attachments read them, and with a pose interval they may be several ticks old.
        for pose in (animator.model_pose, animator.local_pose, animator.driven):
            count = _list(regions, count, words_of(pose))
        for index, layer in enumerate(animator.layers):
            for which in range(2 if layer.fade.winding.is_tracked else layer.fade.poses):
                count = _list(regions, count, words_of(frozen_pose(animator, index, which)))
        if animator.graph.has_matches:
            of_layers = 2 * len(animator.layers) * len(animator.graph.skeleton.rest)
            offsets = animator.frozen_poses.part(of_layers, len(animator.frozen_poses) - of_layers)
            count = _list(regions, count, words_of(offsets))
        for modifier in animator.modifiers:
            count = _list(regions, count, modifier.state_words)
    return count


@kernel
def _copy_regions(regions: Span[_Region], copy: Span[int], restoring: bool) -> None:
    at = 0
    for region in regions:
        kept = copy.part(at, len(region.words))
        copy_words(kept if restoring else region.words, region.words if restoring else kept)
        at += len(kept)


@kernel
def rewrite_palettes(tick: TickContext) -> None:
    for animator in tick.animators:
        write_palettes(animator.first_skin)


class StateCopy:
    """Whoever keeps one must also keep alive the rows that it was taken from."""

    def __init__(self, tick: TickContext, transforms: Transforms) -> None:
        table = np.empty(_list_regions(tick, transforms, Span(np.empty(0, dtype_of(_Region)))), dtype_of(_Region))
        self._regions: Span[_Region] = Span(table)
        _list_regions(tick, transforms, self._regions)
        self._copy: Span[int] = Span(np.empty(table["_words"]["length"].sum(), np.int64))
        _copy_regions(self._regions, self._copy, False)

    def restore(self, tick: TickContext) -> None:
        _copy_regions(self._regions, self._copy, True)
        rewrite_palettes(tick)


@inline
def _hash_animator(animator: AnimatorData, settings_mask: Span[int], ticks: int) -> int:
    unmasked = settings_mask.part(0, 0)
    seed = hash_graph_state(animator, hash_words(state_words(animator), settings_mask, ~animator.entity))
    if animator.pose_interval > 1:  # the count of ticks decides when it is next posed
        seed = hash_word(seed, ticks % animator.pose_interval)
    for index, word in enumerate(words_of(animator.driven)):
        # A buffer of nothing but NaN is the same as none.
        if not (math.isnan(animator.driven[2 * index]) and math.isnan(animator.driven[2 * index + 1])):
            seed = hash_word(hash_word(seed, index), word)
    for modifier in animator.modifiers:
        seed = hash_words(modifier.settings_words, unmasked, hash_word(seed, modifier.kind + modifier.joints_hash))
        seed = hash_words(modifier.state_words, modifier.state_checksum_mask, seed)
        for subtree in modifier.subtrees:
            seed = hash_word(seed, subtree.joints[0])
        for target in modifier.targets:
            followed = target.transform
            seed = hash_word(seed, followed.entity) if followed else hash_words(state_words(target), unmasked, seed)
    return seed


@kernel
def _hash_rows(tick: TickContext, transforms: Transforms, settings_mask: Span[int], ticks: int) -> int:
    total = 0
    for transform in transforms:
        parent = transform.parent
        seed = hash_word(hash_word(transform.entity, parent.entity if parent else 0), len(transform.socket))
        total += hash_words(state_words(transform), settings_mask.part(0, 0), seed)
    for animator in tick.animators:
        total += _hash_animator(animator, settings_mask, ticks)
    return total


def hash_state(tick: TickContext, transforms: Transforms, ticks: int) -> int:
    """A sum over entities, so the order of the rows, which depends on history, does not count."""
    return _hash_rows(tick, transforms, _SETTINGS_MASK, ticks)
