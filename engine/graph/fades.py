"""Goes from one state to another without a jump.

Interrupting a fade freezes the present pose on the spot. So any number of interruptions take constant memory, whether
or not the character is being posed. It is the only time that the controllers step runs pose tasks.
"""

import math

from ..math.crossing import TOLERANCE
from ..math.root_step import RootStep, mix_steps, no_step
from ..native.compiler import kernel, routine
from ..native.memory import clear, state_words
from ..pose.blending import copy
from ..pose.tasks import run_tasks
from .active_clips import active_clips
from .animator_data import AnimatorData, frozen_pose, hash_graph_state, state_of
from .definitions import TransitionDef
from .gait_sync import cadence, gait_position, leading_gait, phase_at_position
from .matching import enter_match
from .offsets import AFTER, BEFORE, NOW, VELOCITY_STEP, buffer_of, measure_offset
from .playback import enter_state, phase_of, set_time
from .recording import layer_coverage, record_layer
from .root_motion import layer_step
from .state import FROM_FROZEN_POSE, FROM_OFFSET, FROM_STATE, NOT_FADING, LayerState, StatePlayback
from .workspace import Workspace

_CADENCE_STAGES = 16
_HASH_BITS = 2**52 - 1  # as many as survive any JSON reader


@routine
def start_transition(
    animator: AnimatorData, index: int, work: Workspace, transition: TransitionDef, clip: int, loop: bool
) -> None:
    layer = animator.layers[index]
    fade = layer.fade
    phase = phase_of(layer.current)
    gait = _gait_position(animator, layer.current, work) if transition.sync_feet else math.nan
    match = animator.graph.states[transition.destination].match
    root_velocity = _root_velocity(animator, layer, work) if match else no_step()
    if index == 0:
        clear(state_words(animator.warp))
    if transition.fade <= TOLERANCE:
        clear(state_words(fade))
    else:
        # A Match has one state, so it cannot play on while it is entered again.
        is_reentered = transition.destination == layer.current.state if match else False
        if transition.inertial or fade.source != NOT_FADING or is_reentered:
            _freeze(animator, index, work, transition.inertial)
        else:
            fade.source = FROM_STATE
            fade.previous = layer.current
        fade.time = 0.0
        fade.length = transition.fade
    enter_state(animator, layer.current, work.walk, transition.destination, clip, loop)
    if match:
        enter_match(animator, match, layer.current, work, root_velocity)
    elif transition.sync:
        phase = 0.0 if phase >= 1.0 and loop else phase
        set_time(layer.current, phase * layer.current.duration)
        layer.current.just_entered = phase <= 0.0
    if not math.isnan(gait):
        fade.keeps_in_step = _enter_in_step(animator, layer.current, work, gait) and fade.source == FROM_STATE
    if fade.source == FROM_OFFSET:
        measure_offset(animator, layer.current, work, index, fade.coverage != 0.0)


@routine
def _gait_position(animator: AnimatorData, playback: StatePlayback, work: Workspace) -> float:
    """NaN for a state that has no footfalls."""
    clips = active_clips(animator, playback, work.walk, playback.time, playback.time)
    gait = leading_gait(clips)
    return gait_position(clips[gait]) if gait >= 0 else math.nan


@routine
def _enter_in_step(animator: AnimatorData, playback: StatePlayback, work: Workspace, position: float) -> bool:
    clips = active_clips(animator, playback, work.walk, 0.0, 0.0)
    gait = leading_gait(clips)
    if gait >= 0:
        set_time(playback, phase_at_position(clips, clips[gait], position) * playback.duration)
        playback.just_entered = False
    return gait >= 0


@routine
def _cadence(animator: AnimatorData, playback: StatePlayback, work: Workspace) -> float:
    clips = active_clips(animator, playback, work.walk, 0.0, 0.0)
    gait = leading_gait(clips)
    return cadence(clips[gait], playback) if gait >= 0 else 0.0


@routine
def keep_in_step(animator: AnimatorData, layer: LayerState, work: Workspace) -> float:
    """Give both states of a fade one cadence, and return for how many seconds it holds.

    It goes from the old state's to the new one's in fixed stages, so the tick's length changes nothing.
    """
    fade = layer.fade
    old = _cadence(animator, fade.previous, work)
    new = _cadence(animator, layer.current, work)
    if not 0.0 < old * new < math.inf:
        return math.inf
    stage = math.floor(fade.time / fade.length * _CADENCE_STAGES + 1e-9)
    shared = old + (new - old) * (stage + 0.5) / _CADENCE_STAGES
    fade.previous.rate *= shared / old
    layer.current.rate *= shared / new
    return (stage + 1) / _CADENCE_STAGES * fade.length - fade.time


@routine
def _root_velocity(animator: AnimatorData, layer: LayerState, work: Workspace) -> RootStep:
    step = layer_step(animator, layer, work.walk, 0.0, VELOCITY_STEP)
    return mix_steps(step, 1 / VELOCITY_STEP, step, 0.0)


@routine
def _freeze(animator: AnimatorData, index: int, work: Workspace, inertial: bool) -> None:
    """Keep the layer's pose, coverage and root velocity. An inertial fade's poses are left in the buffers."""
    layer = animator.layers[index]
    fade = layer.fade
    for buffer in range(BEFORE, AFTER + 1):
        if inertial or buffer == NOW:
            record_layer(animator, index, work, buffer, (buffer - NOW) * VELOCITY_STEP)
            run_tasks(animator.graph.skeleton, work.tasks)
    copy(buffer_of(animator, work, NOW), frozen_pose(animator, index, 0))
    if animator.graph.has_root_motion:
        fade.root_velocity = _root_velocity(animator, layer, work)
    fade.poses_hash = hash_graph_state(animator, 0) & _HASH_BITS
    change = layer_coverage(animator, layer, VELOCITY_STEP) - layer_coverage(animator, layer, -VELOCITY_STEP)
    fade.coverage = layer_coverage(animator, layer, 0.0)
    fade.coverage_rate = change / (2 * VELOCITY_STEP)
    fade.source = FROM_OFFSET if inertial else FROM_FROZEN_POSE
    fade.poses = 2 if inertial else 1
    fade.keeps_in_step = False
    fade.winding.is_tracked = 0
    clear(state_words(fade.previous))


@kernel
def play(animator: AnimatorData, index: int, work: Workspace, transition: TransitionDef, clip: int, loop: bool) -> None:
    """A transition that the game asks for. If it freezes the pose, the animator must have room for that."""
    start_transition(animator, index, work, transition, clip, loop)
    layer = animator.layers[index]
    layer.unannounced = state_of(animator, layer.current).is_announced
