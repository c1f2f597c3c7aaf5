"""The real humanoids beside the checkout, and ways to disguise a rig."""

import functools
import random
from dataclasses import replace

import numpy as np

import gambol
from gambol.engine.data.sampling import model_matrices

from .shared import conformance_model, shared_file

HUMANOIDS = (
    *("CesiumMan", "KayKitKnight", "KenneyCharacter", "QuaterniusUAL", "RaylibGreenman", "RiggedFigure"),
    *("RobotExpressive", "rigs/Adventurer.glb", "rigs/EnemyLarge.glb", "rigs/Swat.glb", "formats/vrm/godette_vrm0.vrm"),
    *(f"formats/bvh/{name}.bvh" for name in ("cmu_01_01", "cmu_05_20_daz", "jlpm_tpose", "blender_z_up_metres_6ch")),
)


@functools.cache
def real_model(name):
    """By a path in the shared folder, or by the name of a conformance model."""
    return gambol.load_model(shared_file(name) if "/" in name else conformance_model(name))


def disguised(model, seed=0, names=None):
    """The model with no table, other names and its nodes shuffled. Also each old node's new index."""
    chance = random.Random(seed)
    new = chance.sample(range(len(model.nodes)), len(model.nodes))
    names = names or [f"{chance.getrandbits(32):08x}" for _ in new]
    nodes = [
        replace(
            node,
            index=new[node.index],
            name=names[node.index],
            parent=None if node.parent is None else new[node.parent],
            children=tuple(sorted(new[child] for child in node.children)),
            _human_bone="",
        )
        for node in model.nodes
    ]
    nodes = tuple(sorted(nodes, key=lambda node: node.index))
    skeletons = tuple(replace(each, joints=tuple(new[joint] for joint in each.joints)) for each in model.skeletons)

    def moved(clip):
        return [channel._replace(node=new[channel.node]) for channel in clip.channels if channel.node >= 0]

    clips = tuple(
        replace(clip, nodes=nodes, _skeletons=skeletons, _read_channels=functools.partial(moved, clip))
        for clip in model.clips
    )
    meshes = tuple(replace(mesh, node=new[mesh.node]) for mesh in model.meshes)
    palette = np.array(new, np.int32)[model.palette_nodes]
    return replace(model, nodes=nodes, skeletons=skeletons, clips=clips, meshes=meshes, palette_nodes=palette), new


def points(clip, times):
    """(times, nodes, 3) in model space."""
    return model_matrices(clip.nodes, clip.channels, times)[..., :3, 3]


def vertex_heights(model, clip=None, time=0.0):
    """The heights of all skinned vertices, at rest or in a clip."""
    pose = model_matrices(model.nodes, clip.channels if clip else (), [time])[0]
    rows = (pose[model.palette_nodes] @ model.palette_binds.transpose(0, 2, 1))[:, 1]
    heights = []
    for mesh in model.meshes:
        blended = np.einsum("vk,vki->vi", mesh.weights, rows[mesh.joints])
        heights.append(np.einsum("vi,vi->v", blended[:, :3], mesh.positions) + blended[:, 3])
    return np.concatenate(heights)
