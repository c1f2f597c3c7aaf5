"""The match node: it plays whichever of its state's clips the last search chose. `matching.py` does the choosing."""

import math
from typing import Annotated

import msgspec

from ...math.geometry import Vec3
from ...math.root_step import RootStep, compose_steps, mix_steps
from ...native.compiler import inline, routine
from ...native.memory import row_reader
from ...native.state import LARGEST, UNSAVED, Count, SavedAs, Seconds, State, Weight, state
from ...pose.inertialization import decay
from ..animator_data import AnimatorData
from ..definitions import MatchNode
from ..state import SavedPoses
from ..walk import Walk, add_active_clip, node_kind

OFFSET_SECONDS = 0.3  # in which the pose's offset from before a jump decays
# The old velocities fade by a factor of e in these times.
_OFFSET_VELOCITY_SECONDS = 0.032  # the pose's: short, or a running foot would carry on through the floor
_ROOT_OFFSET_SECONDS = 0.06


@state
class SearchLog(State):
    has_searched: bool
    has_jumped: bool
    pose_cost: float  # of the frame that it chose or kept
    trajectory_cost: float
    cost_to_beat: float  # of playing on


@state
class Matcher(State):
    """One animator's state for a Match. The time in the clip is its playback's."""

    clip: Annotated[int, SavedAs("matched clip", tuple[str, Count])]  # among its state's
    has_started: bool  # it has searched since the state was entered
    until_search: Seconds  # the next regular one
    since_search: Seconds
    pose_share: Weight = 1.0  # of the pose's cost that counts. It falls while what plays goes the wrong way
    # The wanted motion in the world, as of the last search.
    asked: Vec3  # the velocity that the parameters gave
    facing: float  # likewise, in radians
    goal: Vec3  # that velocity, within what the clips can do
    velocity: Vec3  # which follows the goal like a spring
    acceleration: Vec3
    # What brings the clip's motion nearer to that.
    rate: Annotated[float, msgspec.Meta(ge=0.1, le=10)] = 1.0  # of play
    freedom: Weight  # how much of the clip's root motion is kept: none once it should stand
    pull: RootStep  # added to that, for each second of the clip
    # What is left of the motion from before, so that none of it changes at once.
    root_offset: RootStep  # a velocity, as of the last search
    poses: Annotated[int, SavedAs("frozen poses", SavedPoses)]  # 2 while the pose has an offset, with its velocity
    since_jump: Seconds
    jump_cost: Annotated[float, msgspec.Meta(ge=0, le=LARGEST)]  # of the pose, which tells how large that offset is
    log: Annotated[SearchLog, UNSAVED]


matcher_at = row_reader(Matcher)


@inline
def _visit(node: MatchNode, animator: AnimatorData, walk: Walk, weight: float) -> None:
    add_active_clip(walk, animator.clips[node.first_clip + matcher_at(animator.state, node.state_offset).clip], weight)


@inline
def offset_weights(matcher: Matcher, time_offset: float) -> tuple[float, float]:
    """Of the pose's offset, and in seconds of its velocity."""
    time = matcher.since_jump + time_offset
    weight, _ = decay(min(time / OFFSET_SECONDS, 1.0))
    return weight, time * math.exp(-time / _OFFSET_VELOCITY_SECONDS)  # a cubic this short would whip a limb back


@routine
def steered_step(matcher: Matcher, step: RootStep, clip_seconds: float, start: float, end: float) -> RootStep:
    """The clip's step between two moments, in seconds from now, with the pull and the root's offset."""
    early = math.exp(-(matcher.since_search + start) / _ROOT_OFFSET_SECONDS)
    late = math.exp(-(matcher.since_search + end) / _ROOT_OFFSET_SECONDS)
    extra = mix_steps(matcher.pull, clip_seconds, matcher.root_offset, (early - late) * _ROOT_OFFSET_SECONDS)
    half_turn = RootStep(0.0, 0.0, 0.0, extra.yaw / 2)  # on either side, so that a longer tick makes the same curve
    moved = mix_steps(step, matcher.freedom, RootStep(extra.x, 0.0, extra.z, 0.0), 1.0)
    return compose_steps(compose_steps(half_turn, moved), half_turn)


KIND = node_kind(_visit)
