"""A state's clock."""

from ..math.crossing import TOLERANCE
from ..math.geometry import clamp
from ..native.compiler import inline, kernel, routine
from .active_clips import heaviest, walk_state
from .animator_data import AnimatorData, state_of
from .parameters import read_source
from .state import StatePlayback
from .walk import Walk


@routine
def enter_state(animator: AnimatorData, playback: StatePlayback, walk: Walk, state: int, clip: int, loop: bool) -> None:
    playback.state = state
    playback.clip = clip
    playback.loop = loop
    playback.just_entered = True
    playback.has_start_time = False
    playback.backward = False
    playback.time = playback.played = playback.elapsed = 0.0
    playback.timing_clip = 0
    playback.speed = 1.0
    playback.fade_out = 0.0
    update_duration(animator, playback, walk)
    playback.rate = update_direction(animator, playback)


@routine
def update_duration(animator: AnimatorData, playback: StatePlayback, walk: Walk) -> None:
    """Let the state's nodes read the parameters, and take the mean duration of its clips. The phase is kept."""
    walk.reads_parameters = True
    total = total_weight = 0.0
    clips = walk_state(animator, playback, walk)
    if playback.just_entered and len(clips):
        playback.timing_clip = heaviest(clips).clip.index
    for active in clips:
        weight = active.weight * active.clip.cycle_weight
        total += weight * active.clip.cycle
        total_weight += weight
    walk.reads_parameters = False
    duration = total / total_weight if total_weight > 0.0 else 0.0
    if duration != playback.duration:
        playback.time = phase_of(playback) * duration
        playback.duration = duration


@routine
def update_direction(animator: AnimatorData, playback: StatePlayback) -> float:
    """Follow the signs of the state's and the animator's speeds, and return the rate."""
    rate = read_source(animator, state_of(animator, playback).speed) * playback.speed
    if animator.speed < 0.0:
        rate = -rate
    if rate != 0.0 and animator.speed != 0.0:
        playback.backward = rate < 0.0
    if playback.just_entered and not playback.has_start_time:
        playback.time = playback.duration if playback.backward and not playback.loop else 0.0
    return rate


@inline
def follow_parameters(animator: AnimatorData, playback: StatePlayback, walk: Walk) -> None:
    if state_of(animator, playback).is_blend:
        update_duration(animator, playback, walk)
    playback.rate = update_direction(animator, playback)


@kernel
def update_directions(animator: AnimatorData) -> None:
    for layer in animator.layers:
        update_direction(animator, layer.current)


@kernel
def list_active_clips(animator: AnimatorData, playback: StatePlayback, walk: Walk) -> int:
    """Leave them in the walk, and return how many there are."""
    return len(walk_state(animator, playback, walk))


@inline
def phase_of(playback: StatePlayback) -> float:
    return playback.time / playback.duration if playback.duration > 0.0 else 0.0


@inline
def set_time(playback: StatePlayback, time: float) -> None:
    playback.time = playback.elapsed = time
    phase = phase_of(playback)
    playback.played = (1.0 - phase) % 1.0 if playback.backward else phase
    playback.has_start_time = True


@inline
def is_cyclic(playback: StatePlayback) -> bool:
    return playback.loop and playback.duration > TOLERANCE


@inline
def time_to_end(playback: StatePlayback) -> float:
    """Seconds on its clock to the end ahead, or to a loop's next seam."""
    if not playback.backward:
        return playback.duration - playback.time
    return playback.time + playback.duration if is_cyclic(playback) and playback.time <= TOLERANCE else playback.time


@inline
def is_finished(playback: StatePlayback) -> bool:
    return not is_cyclic(playback) and not playback.just_entered and time_to_end(playback) <= TOLERANCE


@inline
def played_after(playback: StatePlayback, seconds: float) -> float:
    """The passes played once its clock has run some seconds more."""
    if is_cyclic(playback):
        return playback.played + (seconds + TOLERANCE) / playback.duration
    left = time_to_end(playback) - seconds - TOLERANCE
    return 1.0 - left / playback.duration if left > 0.0 else 1.0


@inline
def time_after(playback: StatePlayback, seconds: float) -> float:
    """Its clock after some of the animator's seconds. A loop runs on past its seams."""
    time = playback.time + seconds * playback.rate
    return time if is_cyclic(playback) else clamp(time, 0.0, playback.duration)


@inline
def end_of_pass(playback: StatePlayback) -> float:
    return playback.time - time_to_end(playback) if playback.backward else playback.duration


@inline
def advance_clock(playback: StatePlayback, seconds: float, stops_at_end: bool) -> None:
    """With `stops_at_end` it goes to the end of its pass, short of the seam."""
    before = playback.time
    duration = playback.duration
    after = end_of_pass(playback) if stops_at_end else before + seconds * playback.rate
    playback.just_entered = False
    playback.elapsed += after - before
    if is_cyclic(playback):
        playback.played += abs(after - before) / duration
        if after != before and not -TOLERANCE <= after < duration - TOLERANCE:
            after = clamp(after - (after + TOLERANCE) // duration * duration, -TOLERANCE, duration)
    else:
        if not -TOLERANCE <= after <= duration + TOLERANCE:
            playback.rate = 0.0
        after = clamp(after, 0.0, duration)
    playback.time = (0.0 if playback.backward else duration) if stops_at_end else after
