"""The kernels of the sampling, poses and skinning steps. Threads may share each, with a workspace apiece."""

import threading

import numpy as np

from .graph.animator_data import AnimatorData, prefetch_after
from .graph.definitions import NONE
from .graph.nodes.layers import record_layers
from .graph.workspace import Workspace
from .modifiers.base import ModifierContext
from .modifiers.stack import ask_ground, run_modifiers
from .native.compiler import inline, kernel, routine, threaded_kernel
from .native.counter import claim
from .native.memory import prefetch, prefetch_words, words_of
from .native.structs import Span
from .pose.blending import copy
from .pose.local_to_model import local_to_model, write_model_pose
from .pose.release import blend_released
from .pose.tasks import pose_buffer, record_override, run_tasks
from .skin.skins import Skin, update_vertices, write_palettes
from .tick import TickContext
from .transform import TransformData, world_or_identity

ALWAYS = -1  # in place of a tick's number: pose whatever the interval
PREVIEW = -2  # likewise, but only into the workspace
_BATCH = 32  # animators that a thread claims at once


@threaded_kernel
def sample_poses(tick: TickContext, work: Workspace) -> None:
    """Record and run the pose tasks of each animator whose turn it is, and take the result to model space."""
    animators = tick.animators
    while True:
        start = claim(tick.sampled, _BATCH)
        if start >= len(animators):
            return
        for index in range(start, min(start + _BATCH, len(animators))):
            animator = animators[index]
            interval = animator.pose_interval
            is_due = interval == 1 or (interval > 1 and (tick.number + animator.entity) % interval == 0)
            if is_due or animator.needs_pose or tick.number < 0:
                animator.needs_pose &= tick.number < 0
                prefetch_after(animators, index)
                _sample(animator, work, tick.number)


@inline
def _sample(animator: AnimatorData, work: Workspace, tick_number: int) -> None:
    is_preview = tick_number == PREVIEW
    skeleton = animator.graph.skeleton
    skin = animator.first_skin
    if skin:
        prefetch_words(words_of(skin))
    record_layers(animator, work)
    work.tasks.remembers = tick_number >= 0  # or the pose after a load would change how a fade goes on
    outside = animator.outside_pose
    if outside:
        run_tasks(skeleton, work.tasks)
        blend_released(outside.released, outside.places, pose_buffer(skeleton, work.tasks, 0), not is_preview)
    if len(animator.driven):
        record_override(work.tasks, 0, animator.driven)
    run_tasks(skeleton, work.tasks)
    local = pose_buffer(skeleton, work.tasks, 0)
    if is_preview:
        local_to_model(skeleton, local, work.affines, work.preview)
        return
    write_model_pose(skeleton, local, work.affines, animator.model_pose)
    animator.times_posed += 1
    if len(animator.local_pose):
        copy(local, animator.local_pose)
    if not len(animator.modifiers):
        write_palettes(animator.first_skin)
    if len(animator.modifiers) or animator.awaits_modifiers:
        _set_awaits_modifiers(animator, len(animator.modifiers) > 0)


@inline
def _set_awaits_modifiers(animator: AnimatorData, awaits: bool) -> None:
    animator.awaits_modifiers = awaits
    transform = animator.transform
    if transform:
        transform.awaits_modifiers = awaits


@routine
def _follows_joint(transform: TransformData | None, own: TransformData | None, only_unfinished: bool) -> bool:
    """Whether a transform hangs from a joint of another character than `own`'s."""
    while transform:
        parent = transform.parent
        if parent and len(transform.socket):
            is_own = own.entity == parent.entity if own else False
            if not is_own and (parent.awaits_modifiers or not only_unfinished):
                return True
        transform = parent
    return False


@routine
def _depends_on_others(animator: AnimatorData, only_unfinished: bool) -> bool:
    """Whether it rides on another character's joint, or has a target that does."""
    depends = _follows_joint(animator.transform, animator.transform, only_unfinished)
    for modifier in animator.modifiers:
        for target in modifier.targets:
            depends |= _follows_joint(target.transform, animator.transform, only_unfinished)
    return depends


@routine
def _fill_context(context: ModifierContext, tick: TickContext, animator: AnimatorData) -> None:
    context.skeleton = animator.graph.skeleton
    context.model_pose = animator.model_pose
    context.world = world_or_identity(animator.transform)
    context.dt = (tick.unscaled_dt if animator.unscaled else tick.dt) * animator.pose_interval
    context.in_tick = tick.number >= 0
    context.has_matches = animator.graph.has_matches
    context.ground = tick.ground


@kernel
def gather_feet(tick: TickContext, work: Workspace) -> None:
    """Lock the feet of the characters being posed, and list the points at which they need the ground's height."""
    for animator in tick.with_modifiers:
        if animator.awaits_modifiers:
            _fill_context(work.modifier_context, tick, animator)
            ask_ground(animator.modifiers, work.modifier_context)


@routine
def _modify(tick: TickContext, animator: AnimatorData, work: Workspace) -> None:
    context = work.modifier_context
    _fill_context(context, tick, animator)
    context.scratch = work.affines
    run_modifiers(animator.modifiers, context)
    write_palettes(animator.first_skin)
    _set_awaits_modifiers(animator, False)


@threaded_kernel
def modify_poses(tick: TickContext, work: Workspace, is_last: bool) -> None:
    """Run the modifiers of characters that depend on no other. The last call, on one thread, then does the rest."""
    animators = tick.with_modifiers
    while True:
        start = claim(tick.modified, _BATCH)
        if start >= len(animators):
            break
        for index in range(start, min(start + _BATCH, len(animators))):
            animator = animators[index]
            if animator.awaits_modifiers and not _depends_on_others(animator, False):
                _prefetch_modifiers_after(animators, index)
                _modify(tick, animator, work)
    while is_last and _modify_dependents(tick, work):
        pass


@inline
def _prefetch_modifiers_after(animators: Span[AnimatorData], index: int) -> None:
    """Each step of a chain of addresses is fetched one animator before the next step needs it."""
    if index + 3 < len(animators):
        prefetch_words(words_of(animators[index + 3]))
        prefetch_words(words_of(animators[index + 2].modifiers))
        following = animators[index + 1]
        for modifier in following.modifiers:
            prefetch(modifier.settings_words, 0)
            prefetch(modifier.targets, 0)
        transform = following.transform
        if transform:
            prefetch_words(words_of(transform))
        skin = following.first_skin
        if skin:
            prefetch_words(words_of(skin))


@inline
def _modify_dependents(tick: TickContext, work: Workspace) -> bool:
    """Finish those whose dependencies are finished, and return whether any others were found."""
    animators = tick.with_modifiers
    first_blocked = NONE
    has_progressed = False
    for index, animator in enumerate(animators):
        if animator.awaits_modifiers:
            if not _depends_on_others(animator, True):
                _modify(tick, animator, work)
                has_progressed = True
            elif first_blocked == NONE or animator.entity < animators[first_blocked].entity:
                first_blocked = index
    if first_blocked != NONE and not has_progressed:  # they wait for each other, as two who hold hands do
        _modify(tick, animators[first_blocked], work)
    return first_blocked != NONE


@threaded_kernel
def skin_meshes(tick: TickContext) -> None:
    """Bring vertices up to date with their palettes."""
    while True:
        index = claim(tick.skinned, 1)
        if index >= len(tick.skins):
            return
        if tick.skins[index].enabled or tick.only_mesh >= 0:
            update_vertices(tick.skins[index], tick.only_mesh)


class _OneRow(threading.local):
    """For work between ticks: a tick of one animator or skin. Each thread has its own."""

    def __init__(self) -> None:
        self.address = np.zeros(1, np.uint64)
        self.tick = tick = TickContext()
        tick.animators = tick.with_modifiers = Span(self.address)
        tick.skins = Span(self.address)


_one_row = _OneRow()


def pose_now(animator: AnimatorData, work: Workspace, number: int = ALWAYS) -> None:
    """A PREVIEW changes nothing: it leaves the local pose in buffer 0, and its matrices in `work.preview`."""
    tick = _one_row.tick
    _one_row.address[0] = animator.address
    tick.number = number
    tick.sampled.count = 0
    sample_poses(tick, work)
    if number != PREVIEW and animator.awaits_modifiers:
        tick.modified.count = 0
        modify_poses(tick, work, True)


def skin_now(skin: Skin, mesh: int) -> None:
    tick = _one_row.tick
    _one_row.address[0] = skin.address
    tick.only_mesh = mesh
    tick.skinned.count = 0
    skin_meshes(tick)
