"""Leaving one state for another without a jump.

This is the one place where a controller touches joints. An interruption holds the present pose on the spot, so any
number of them take constant memory, whether or not the character is being posed.
"""

from ..math.crossing import TOLERANCE
from ..native.compiler import inline, kernel, routine
from ..native.memory import digest
from ..pose.blending import copy, take_difference, weighted_sum
from ..pose.layout import Pose
from .actor import FROM_HELD, FROM_OFFSET, FROM_STATE, SETTLED, Actor
from .layer_pose import held_pose, layer_cover, layer_pose, state_pose
from .playhead import enter
from .tables import Exit, Motion
from .travel import layer_travel, mix

_NUDGE = 2.0**-10  # seconds either side of a switch, between which velocities are measured


@inline
def _around(actor: Actor, moment: int) -> Pose:
    """Scratch for the pose just before the switch (-1), at it (0) or just after it (1)."""
    size = len(actor.layout.rest)
    return actor.layout.work.switch.part((moment + 1) * size, size)


@routine
def switch(actor: Actor, index: int, motion: Motion, exit: Exit, loop: bool) -> None:
    layer = actor.layers[index]
    head, fades = layer.current, exit.fade > TOLERANCE
    phase = head.time / head.duration if head.duration > 0.0 else 0.0
    if not fades:
        layer.fade = SETTLED
    elif exit.inertial or layer.fade != SETTLED:
        _hold(actor, index, exit.inertial)
    else:
        layer.fade, layer.previous = FROM_STATE, head
    layer.fade_time, layer.fade_length = 0.0, exit.fade
    enter(actor, head, motion, loop)
    if exit.sync:
        phase = 0.0 if phase >= 1.0 and loop else phase
        head.time, head.placed, head.fresh = phase * head.duration, True, phase <= 0.0
        head.played = (1.0 - phase) % 1.0 if head.backward else phase
    if layer.fade == FROM_OFFSET:
        _measure_offset(actor, index)


@routine
def _hold(actor: Actor, index: int, inertial: bool) -> None:
    layer, reach = actor.layers[index], 1 if inertial else 0
    for moment in range(-reach, reach + 1):
        layer_pose(actor, index, moment * _NUDGE, actor.layout.work, _around(actor, moment))
    if not inertial:
        copy(_around(actor, 0), held_pose(actor, index, 0))
    if actor.has_root_motion:
        travel = layer_travel(layer, _NUDGE)
        layer.drift = mix(travel, 1 / _NUDGE, travel, 0.0)
    layer.held_stamp = digest(actor.state, actor.portable, 0)
    rate = (layer_cover(layer, _NUDGE) - layer_cover(layer, -_NUDGE)) / (2 * _NUDGE)
    layer.held_cover, layer.held_cover_rate = layer_cover(layer, 0.0), rate
    layer.fade = FROM_OFFSET if inertial else FROM_HELD


@routine
def _measure_offset(actor: Actor, index: int) -> None:
    """Keep how the old pose, which `_hold` left in the scratch, differs from the new one, and how fast that changes."""
    layout, layer = actor.layout, actor.layers[index]
    offset, velocity, new = held_pose(actor, index, 0), held_pose(actor, index, 1), layout.work.layer
    for moment in (0, -1, 1):
        old = _around(actor, moment)
        state_pose(layout, layer.current, moment * _NUDGE, layout.work, new)
        if layer.held_cover == 0.0:
            copy(layout.identity, old)
        else:
            take_difference(layout, old, new, _around(actor, 0) if moment else layout.identity)
    copy(_around(actor, 0), offset)
    weighted_sum(_around(actor, 1), 0.5 / _NUDGE, _around(actor, -1), -0.5 / _NUDGE, velocity)


@kernel
def play(actor: Actor, index: int, motion: Motion, exit: Exit, loop: bool) -> None:
    """Switch from Python. The animator must have room for held poses if `exit` fades."""
    switch(actor, index, motion, exit, loop)
    actor.layers[index].unannounced = motion.index >= 0
