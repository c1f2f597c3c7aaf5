"""Small characters whose poses are easy to read, and shorthand for driving them."""

import esper
import numpy as np

import gambol
from support.gltf_builder import GltfBuilder, keys


def components(entity):
    kinds = gambol.Transform, gambol.Animator, gambol.SkinnedMeshRenderer
    return tuple(esper.component_for_entity(entity, kind) for kind in kinds)


def animator_of(model, **options):
    """Spawn a character in a world with Gambol installed, and return its Animator."""
    gambol.install()
    return components(gambol.spawn(model, **options))[1]


def tick(dt, times=1):
    """Returns the events of all the ticks."""
    events = []
    for _ in range(times):
        esper.process(dt)
        events += gambol.install().events
    return events


def sliders(**clips):
    """A model with one node, "Box", whose x each clip keys: a number for 1 s of standing still, or {time: x}."""
    build = GltfBuilder()
    box = build.node("Box", mesh=build.mesh())
    for name, xs in clips.items():
        xs = xs if isinstance(xs, dict) else {0: xs, 1: xs}
        build.clip(name, keys(box, "translation", {time: (x, 0, 0) for time, x in xs.items()}))
    return gambol.load_model(build.glb())


def matrix(animator, node="Box"):
    """A node's model-space matrix, in textbook layout."""
    return np.array(animator.node_matrix(node).to_list()).T


def point(animator, node="Box"):
    return matrix(animator, node)[:3, 3]


def x_of(animator, node="Box"):
    return point(animator, node)[0]


def yaw_of(animator, node="Box"):
    turned = matrix(animator, node)
    return np.degrees(np.arctan2(turned[0, 2], turned[2, 2]))


def state(name, clip=None, **fields):
    return {"Name": name, "Clip": clip or name, **fields}


def way(source, destination, when=None, **fields):
    return {"From": source, "To": destination, **({"When": when} if when else {}), **fields}


def event(time, function, *args):
    return {"Time": time, "Function": function, "Args": list(args)}
