"""Goes from one state to another without a jump.

Interrupting a fade freezes the present pose on the spot. So any number of interruptions take constant memory, whether
or not the character is being posed. It is the only time that the controllers step runs pose tasks.
"""

import math

from ..math.crossing import TOLERANCE
from ..math.root_step import mix_steps
from ..native.compiler import inline, kernel, routine
from ..native.memory import clear, state_words
from ..pose.blending import copy, subtract_pose, weighted_sum
from ..pose.layout import Pose
from ..pose.tasks import pose_buffer, run_tasks
from .active_clips import active_clips
from .animator_data import AnimatorData, frozen_pose, hash_graph_state, state_of
from .definitions import TransitionDef
from .gait_sync import cadence, gait_position, leading_gait, phase_at_position
from .playback import enter_state, phase_of, set_time
from .recording import layer_coverage, record_layer, record_state
from .root_motion import layer_step
from .state import FROM_FROZEN_POSE, FROM_OFFSET, FROM_STATE, NOT_FADING, LayerState, StatePlayback
from .workspace import Workspace

_VELOCITY_STEP = 2.0**-10  # seconds either side of a transition, between which velocities are measured
_BEFORE, _NOW, _AFTER, _NEW_POSE = range(4)  # pose buffers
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
    if index == 0:
        clear(state_words(animator.warp))
    if transition.fade <= TOLERANCE:
        clear(state_words(fade))
    else:
        if transition.inertial or fade.source != NOT_FADING:
            _freeze(animator, index, work, transition.inertial)
        else:
            fade.source = FROM_STATE
            fade.previous = layer.current
        fade.time = 0.0
        fade.length = transition.fade
    enter_state(animator, layer.current, work.walk, transition.destination, clip, loop)
    if transition.sync:
        phase = 0.0 if phase >= 1.0 and loop else phase
        set_time(layer.current, phase * layer.current.duration)
        layer.current.just_entered = phase <= 0.0
    if not math.isnan(gait):
        fade.keeps_in_step = _enter_in_step(animator, layer.current, work, gait) and fade.source == FROM_STATE
    if fade.source == FROM_OFFSET:
        _measure_offset(animator, index, work)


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


@inline
def _buffer(animator: AnimatorData, work: Workspace, buffer: int) -> Pose:
    return pose_buffer(animator.graph.skeleton, work.tasks, buffer)


@routine
def _freeze(animator: AnimatorData, index: int, work: Workspace, inertial: bool) -> None:
    """Keep the layer's pose, coverage and root velocity. An inertial fade's poses are left in the buffers."""
    layer = animator.layers[index]
    fade = layer.fade
    for buffer in range(_BEFORE, _AFTER + 1):
        if inertial or buffer == _NOW:
            record_layer(animator, index, work, buffer, (buffer - _NOW) * _VELOCITY_STEP)
            run_tasks(animator.graph.skeleton, work.tasks)
    copy(_buffer(animator, work, _NOW), frozen_pose(animator, index, 0))
    if animator.graph.has_root_motion:
        step = layer_step(animator, layer, work.walk, 0.0, _VELOCITY_STEP)
        fade.root_velocity = mix_steps(step, 1 / _VELOCITY_STEP, step, 0.0)
    fade.poses_hash = hash_graph_state(animator, 0) & _HASH_BITS
    change = layer_coverage(animator, layer, _VELOCITY_STEP) - layer_coverage(animator, layer, -_VELOCITY_STEP)
    fade.coverage = layer_coverage(animator, layer, 0.0)
    fade.coverage_rate = change / (2 * _VELOCITY_STEP)
    fade.source = FROM_OFFSET if inertial else FROM_FROZEN_POSE
    fade.poses = 2 if inertial else 1
    fade.keeps_in_step = False
    fade.winding.is_tracked = 0
    clear(state_words(fade.previous))


@routine
def _measure_offset(animator: AnimatorData, index: int, work: Workspace) -> None:
    """Keep how the old poses in the buffers differ from the new state's, and how fast that changes."""
    skeleton = animator.graph.skeleton
    layer = animator.layers[index]
    offset = _buffer(animator, work, _NOW)
    for buffer in (_NOW, _BEFORE, _AFTER):
        old = _buffer(animator, work, buffer)
        if layer.fade.coverage == 0.0:
            copy(skeleton.zero_difference, old)
        else:
            record_state(animator, layer.current, work, _NEW_POSE, (buffer - _NOW) * _VELOCITY_STEP)
            run_tasks(skeleton, work.tasks)
            side = skeleton.zero_difference if buffer == _NOW else offset
            subtract_pose(skeleton, old, _buffer(animator, work, _NEW_POSE), side, False)
    copy(offset, frozen_pose(animator, index, 0))
    before, after = _buffer(animator, work, _BEFORE), _buffer(animator, work, _AFTER)
    weighted_sum(after, 0.5 / _VELOCITY_STEP, before, -0.5 / _VELOCITY_STEP, frozen_pose(animator, index, 1))


@kernel
def play(animator: AnimatorData, index: int, work: Workspace, transition: TransitionDef, clip: int, loop: bool) -> None:
    """A transition that the game asks for. If it freezes the pose, the animator must have room for that."""
    start_transition(animator, index, work, transition, clip, loop)
    layer = animator.layers[index]
    layer.unannounced = state_of(animator, layer.current).is_announced
