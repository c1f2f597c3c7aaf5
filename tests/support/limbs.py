"""Seeded random chains of bones, and measures of how their poses change."""

import esper
import numpy as np

import gambol
from support.characters import components, tick
from support.gltf_builder import GltfBuilder


def unit(vector):
    return vector / np.linalg.norm(vector)


def random_chain(rng, bones, straight=False):
    """Nodes "J0" to "J<bones>", with any axes and scales, a side branch on each, and sometimes a mirror above."""
    build = GltfBuilder()
    scale = 10 ** rng.uniform(-2, 2)
    mirror = rng.choice([1, 1, -1])
    parent = build.node("Armature", rotation=unit(rng.normal(size=4)).tolist(), scale=(mirror * scale, scale, scale))
    line = unit(rng.normal(size=3))
    for index in range(bones + 1):
        offset = (line if straight else unit(rng.normal(size=3))) * rng.uniform(0.3, 0.5) / scale
        rotation = [0, 0, 0, 1] if straight else unit(rng.normal(size=4)).tolist()
        grown = rng.uniform(0.8, 1.25)
        parent = build.node(
            f"J{index}", parent=parent, translation=offset.tolist(), rotation=rotation, scale=(grown,) * 3
        )
        scale *= grown
        build.node(f"Branch{index}", parent=parent, translation=(rng.normal(size=3) * 0.1 / scale).tolist())
    return gambol.load_model(build.glb())


def constrained(model, *constraints, **options):
    """Spawn a character with IK, and pose it. Returns its Transform and its Animator."""
    gambol.install()
    entity = gambol.spawn(model, **options)
    esper.add_component(entity, gambol.IK(*constraints))
    tick(0)
    return components(entity)[:2]


def world_point(animator, node):
    return np.array(animator.node_world_matrix(node)[3].xyz, float)


def world_axes(animator, node):
    """Its unit x, y and z, as rows."""
    axes = np.array(animator.node_world_matrix(node), float)[:3, :3].T
    return axes / np.linalg.norm(axes, axis=1, keepdims=True)


def largest_step(animator, change, steps=300):
    """The most that any node's unit axes move in one tick, while `change` is given values from 0 to 1."""
    nodes = [node.index for node in animator.model.nodes if node.name.startswith("J")]
    poses = []
    for t in np.linspace(0, 1, steps):
        change(t)
        tick(1 / 60)
        poses.append([animator.node_matrix(node).to_list() for node in nodes])
    axes = np.array(poses)[:, :, :3, :3]
    axes /= np.linalg.norm(axes, axis=-1, keepdims=True)
    return np.linalg.norm(np.diff(axes, axis=0), axis=-1).max()
