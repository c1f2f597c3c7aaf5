"""The kernels that turn a stage's decisions into motion, matrices and vertices."""

import math

import numpy as np

from .control.actor import ALWAYS, NONE, PREVIEW, Actor, Stage
from .control.layer_pose import layer_cover, layer_pose
from .control.travel import carry
from .native.compiler import inline, kernel, threaded_kernel
from .native.counter import claim
from .native.structs import Span
from .native.vectors import WIDTH, if_above, load, store
from .pose.blending import add_difference, blend, copy
from .pose.ik import locate, solve
from .pose.layout import MATRIX, Workspace
from .pose.matrices import Matrices, local_to_model
from .skin.skins import Skin, update_vertices, write_palette
from .transform import world_or_identity

_ACTORS_A_CLAIM = 32


@kernel
def move_actors(stage: Stage) -> None:
    """Apply root motion."""
    for actor in stage.movers:
        transform = actor.transform
        if transform and actor.has_root_motion and actor.applies_root_motion:
            carry(transform, actor.travel)


@kernel
def locate_goals(stage: Stage) -> None:
    """Find IK's goals in each character's model space, before any pose changes under an attached one."""
    for actor in stage.movers:
        if len(actor.chains):
            world = world_or_identity(actor.transform)
            for chain in actor.chains:
                chain.target = locate(chain.constraint.target, world)
                if chain.constraint.has_pole:
                    chain.pole = locate(chain.constraint.pole, world)


@inline
def matrices_of(actor: Actor) -> Matrices:
    return actor.result.part(0, len(actor.layout.parents) * MATRIX)


@inline
def _local_pose(actor: Actor, work: Workspace) -> None:
    layout, local = actor.layout, work.local
    for index in range(len(actor.layers)):
        layer = actor.layers[index]
        share = layer.weight * layer_cover(layer, 0.0) if index else 1.0
        if share > 0.0:
            layer_pose(actor, index, 0.0, work, work.layer if index else local)
            if layer.machine.additive:
                add_difference(layout, local, work.layer, share, layer.machine.mask)
            elif index:
                blend(layout, local, work.layer, share, layer.machine.mask, local)
    for at in range(0, len(actor.driven), WIDTH):
        driven = load(actor.driven, at)
        store(local, at, if_above(driven, -math.inf, driven, load(local, at)))


@inline
def _model_pose(actor: Actor, work: Workspace) -> None:
    layout, matrices = actor.layout, matrices_of(actor)
    local_to_model(layout, work.local, work.affines, matrices)
    scalar_count = len(actor.result) - len(matrices)
    copy(work.local.part(len(layout.rest) - scalar_count, scalar_count), actor.result.part(len(matrices), scalar_count))
    for chain in actor.chains:
        solve(chain, matrices, work.affines)
    skin = actor.skin
    if skin and skin.enabled:
        write_palette(skin, matrices)


@threaded_kernel
def pose_actors(stage: Stage, work: Workspace) -> None:
    """Pose those whose turn it is. Any number of threads may share the job, each with its own workspace."""
    actors, tick = stage.actors, stage.tick
    while True:
        start = claim(stage.actors_claimed, _ACTORS_A_CLAIM)
        if start >= len(actors):
            return
        for actor in actors.part(start, min(_ACTORS_A_CLAIM, len(actors) - start)):
            interval = actor.pose_interval
            if tick < 0 or interval == 1 or (interval > 1 and (tick + actor.entity) % interval == 0):
                _local_pose(actor, work)
                if tick == PREVIEW:
                    local_to_model(actor.layout, work.local, work.affines, work.switch)
                else:
                    _model_pose(actor, work)


@threaded_kernel
def skin_meshes(stage: Stage) -> None:
    """Bring vertices up to date with their palettes. Any number of threads may share the job."""
    while True:
        index = claim(stage.skins_claimed, 1)
        if index >= len(stage.skins):
            return
        if stage.skins[index].enabled or stage.only_mesh != NONE:
            update_vertices(stage.skins[index], stage.only_mesh)


_stage_of_one = Stage()  # for work outside a tick
_stage_of_one.actors, _stage_of_one.skins = Span(np.zeros(1, np.uint64)), Span(np.zeros(1, np.uint64))


def pose_now(actor: Actor, tick: int = ALWAYS) -> None:
    """Outside a tick. A PREVIEW changes nothing: the workspace gets the `local` pose, and its matrices in `switch`."""
    _stage_of_one.actors.array[0], _stage_of_one.tick, _stage_of_one.actors_claimed.count = actor.address, tick, 0
    pose_actors(_stage_of_one, actor.layout.work)


def skin_now(skin: Skin, mesh: int) -> None:
    _stage_of_one.skins.array[0], _stage_of_one.only_mesh, _stage_of_one.skins_claimed.count = skin.address, mesh, 0
    skin_meshes(_stage_of_one)
