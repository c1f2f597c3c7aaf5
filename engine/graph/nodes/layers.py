"""The layers node, at the root of every graph: state machines that advance together, each blended over the last."""

import math

from ...math.geometry import clamp
from ...math.root_step import compose_steps
from ...native.compiler import inline
from ...pose.tasks import record_blend, record_model_space, record_unwind
from ...tick import TickContext
from ..animator_data import AnimatorData, frozen_pose
from ..matching import advance_matches, plan_matches
from ..parameters import read_source
from ..recording import fades_coverage_only, layer_coverage, record_layer
from ..root_motion import root_step
from ..warping import time_to_arrival, warp_step
from ..workspace import Workspace
from .state_machine import plan_segment, play_segment


@inline
def advance_layers(tick: TickContext, animator: AnimatorData, work: Workspace, seconds: float) -> None:
    """The tick is split wherever a layer takes an AtEnd transition or searches, so its length changes nothing."""
    for index, layer in enumerate(animator.layers):
        layer.weight = clamp(read_source(animator, animator.graph.layers[index].weight), 0.0, 1.0)
    elapsed = 0.0
    time_to_split = 0.0
    while time_to_split < math.inf:
        left = max(seconds - elapsed, 0.0)
        time_to_split = math.inf
        for index in range(len(animator.layers)):
            time_to_split = min(time_to_split, plan_segment(tick, animator, index, work, elapsed, left))
        if animator.graph.has_matches:
            time_to_split = min(time_to_split, plan_matches(tick, animator, work, left))
        if animator.warp.is_active and animator.graph.has_root_motion and time_to_arrival(animator) < left:
            time_to_split = min(time_to_split, time_to_arrival(animator))
        length = min(time_to_split, left)
        if animator.graph.has_root_motion:
            step = root_step(animator, work.walk, length)
            if animator.warp.is_active:
                step = warp_step(animator, work.walk, step, length)
            animator.root_delta = compose_steps(animator.root_delta, step)
        if animator.graph.has_matches:
            advance_matches(animator, length)
        for index in range(len(animator.layers)):
            play_segment(tick, animator, index, work, elapsed, length)
        elapsed += length


@inline
def record_layers(animator: AnimatorData, work: Workspace) -> None:
    """Record the tasks that leave the whole pose in buffer 0."""
    record_layer(animator, 0, work, 0, 0.0)
    for index in range(1, len(animator.layers)):
        layer = animator.layers[index]
        weight = layer.weight * layer_coverage(animator, layer, 0.0)
        if weight > 0.0:
            definition = animator.graph.layers[index]
            record_layer(animator, index, work, 1, 0.0)
            if definition.model_space:
                record_model_space(work.tasks, 0, definition.mask)
            if fades_coverage_only(animator, layer) and layer.weight == 1.0 and not definition.additive:
                record_unwind(
                    work.tasks, 0, weight, definition.mask, layer.fade.winding, frozen_pose(animator, index, 1)
                )
            record_blend(work.tasks, 0, weight, definition.mask, definition.additive)
