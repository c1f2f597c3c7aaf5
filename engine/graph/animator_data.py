"""The row behind an Animator."""

from ..modifiers.base import ModifierData
from ..modifiers.outside_pose import OutsidePoseData
from ..native.compiler import inline, routine
from ..native.memory import hash_word, hash_words, prefetch, prefetch_words, words_of
from ..native.structs import Ref, Span, struct
from ..pose.layout import ModelPose, Pose
from ..skin.skins import Skin
from ..transform import TransformData
from .definitions import ClipEvent, Graph, GraphClip, StateDef
from .state import AnimatorSettings, LayerState, Parameter, StatePlayback, Trigger


@struct
class AnimatorData(AnimatorSettings):
    entity: int
    graph: Ref[Graph]
    clips: Span[Ref[GraphClip]]  # its clip table
    overrides_hash: int  # which stands for the overrides in checksums
    state: Span[int]  # the next four lie in it, and after them the states of nodes
    layers: Span[LayerState]
    parameters: Span[Parameter]
    triggers: Span[Trigger]
    condition_inputs: Span[float]
    added_events: Span[ClipEvent]
    frozen_poses: Pose  # two for each layer, and then for each Match; empty until a fade may need them
    driven: Pose  # values that replace the clips', where not NaN; empty until one is set
    model_pose: ModelPose
    local_pose: Pose  # as last sampled; empty until a node handle is read
    times_posed: int  # not state: it tells a node handle whether a write has been posed yet
    modifiers: Span[ModifierData]
    outside_pose: OutsidePoseData | None  # of the first of them, while there is one
    awaits_modifiers: bool  # from the sampling step to the poses step
    reports_windows: bool  # its entity has scripts
    transform: TransformData | None
    first_skin: Skin | None  # of those that point at `model_pose`, so that they get it while it is in cache


@inline
def state_of(animator: AnimatorData, playback: StatePlayback) -> StateDef:
    return animator.graph.states[playback.state]


@routine
def timing_clip(animator: AnimatorData, playback: StatePlayback) -> int:
    """The entry of the clip table that times a state's own events and windows in this pass."""
    state = state_of(animator, playback)
    return state.first_clip + playback.timing_clip % state.clip_count if state.clip_count else playback.clip


@inline
def frozen_pose(animator: AnimatorData, slot: int, which: int) -> Pose:
    """A layer's or a Match's frozen pose or offset (0), or the offset's velocity or the fade's winding (1)."""
    size = len(animator.graph.skeleton.rest)
    return animator.frozen_poses.part((2 * slot + which) * size, size)


@routine
def prefetch_after(animators: Span[AnimatorData], index: int) -> None:
    """Fetch what the next animators will need while this one is at work. A crowd's state does not stay in cache."""
    if index + 2 < len(animators):
        following = animators[index + 1]
        prefetch_words(words_of(animators[index + 2]))
        prefetch_words(words_of(following.layers))
        prefetch(following.clips, 0)


@routine
def hash_graph_state(animator: AnimatorData, seed: int) -> int:
    graph = animator.graph
    seed = hash_words(animator.state, graph.checksum_mask, hash_word(seed, graph.name_hash + animator.overrides_hash))
    for word in graph.clip_words:
        seed = hash_word(seed, animator.clips[animator.state[word]].name_hash)
    return seed


def unlist_skin(animator: AnimatorData, skin: Skin) -> None:
    """Take a skin off an animator's list, if it is on it."""
    before = None
    listed = animator.first_skin
    while listed is not None and listed is not skin:
        before = listed
        listed = listed.next_skin
    if listed and before:
        before.next_skin = skin.next_skin
    elif listed:
        animator.first_skin = skin.next_skin
    skin.next_skin = None
