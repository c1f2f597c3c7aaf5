"""Models and clips made in memory, with no file."""

import numpy as np
from pyglm import glm

from gambol.engine.data.clip import Channel, Clip
from gambol.engine.data.model import Model
from gambol.engine.data.skeleton import Node


def make_nodes(*rows):
    """Each row is (name, parent), then optionally position, rotation (glm.quat) and scale."""
    defaults = ((0, 0, 0), glm.quat(), (1, 1, 1))
    nodes = []
    for index, (name, parent, *given) in enumerate(rows):
        position, rotation, scale = (*given, *defaults[len(given) :])
        children = tuple(child for child, row in enumerate(rows) if row[1] == index)
        nodes.append(Node(index, name, parent, children, glm.vec3(*position), glm.quat(rotation), glm.vec3(*scale)))
    return tuple(nodes)


def make_channel(node, path, times, values, interpolation="LINEAR"):
    return Channel(node, path, interpolation, np.array(times, np.float32), np.array(values, np.float32))


def make_clip(nodes, name, channels, index=None):
    duration = max((float(channel.times[-1]) for channel in channels), default=0.0)
    return Clip(name, duration, index, nodes, lambda: tuple(channels))


def make_model(nodes, clips=(), name="Hero.glb"):
    return Model(name, nodes, (), tuple(clips), (), (), np.zeros(0, np.int32), np.zeros((0, 4, 4), np.float32))
