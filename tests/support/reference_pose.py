"""A slow and obvious evaluator in float64, written from the glTF specification, to hold the kernels against.

    pose = sample(model, model.clip("Walk"), 0.3)      # or rest(model)
    pose.matrices()[node]                              # model space; matrix @ column vector
    pose.vertices(model.meshes[0]).positions

Quaternions are x, y, z, w. Matrices here are as in a textbook: transpose one to compare it with column-major memory.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np


class Vertices(NamedTuple):
    positions: np.ndarray
    normals: np.ndarray | None
    tangents: np.ndarray | None


@dataclass
class Pose:
    """Parent-relative values, one row a node, which a test may change before it asks for matrices."""

    model: object
    translation: np.ndarray
    rotation: np.ndarray
    scale: np.ndarray
    weights: list  # an array for each node
    pointers: dict
    sheared: dict  # node to matrix, for the sheared nodes that no clip has moved

    def local_matrix(self, node):
        if node in self.sheared:
            return self.sheared[node]
        return compose(self.translation[node], self.rotation[node], self.scale[node])

    def matrices(self):
        """(nodes, 4, 4), in model space."""
        nodes = self.model.nodes
        matrices = np.zeros((len(nodes), 4, 4))
        waiting = [(node, np.eye(4)) for node in nodes if node.parent is None]
        while waiting:
            node, parent = waiting.pop()
            matrices[node.index] = parent @ self.local_matrix(node.index)
            waiting += [(nodes[child], matrices[node.index]) for child in node.children]
        return matrices

    def palette(self):
        """(rows, 4, 4)."""
        return self.matrices()[self.model.palette_nodes] @ self.model.palette_binds.transpose(0, 2, 1)

    def vertices(self, mesh, palette=None):
        """A mesh morphed, then skinned. Pass `palette()` to save working it out for every mesh."""
        palette = self.palette() if palette is None else palette
        blended = np.einsum("vi,vijk->vjk", mesh.weights.astype(float), palette[mesh.joints])
        linear = blended[:, :3, :3]
        positions = _times(linear, self._morphed(mesh, "positions")) + blended[:, :3, 3]
        handedness = np.where(np.linalg.det(linear) < 0, -1.0, 1.0)[:, None]
        normals = tangents = None
        if mesh.normals is not None:
            # The cofactors are the inverse transpose times the determinant, and exist at zero scale too.
            x, y, z = linear.transpose(2, 0, 1)
            cofactors = np.stack([np.cross(y, z), np.cross(z, x), np.cross(x, y)], axis=2)
            normals = unit(_times(cofactors, self._morphed(mesh, "normals")) * handedness)
        if mesh.tangents is not None:
            along = unit(_times(linear, self._morphed(mesh, "tangents")))
            tangents = np.hstack([along, mesh.tangents[:, 3:] * handedness])
        return Vertices(positions, normals, tangents)

    def _morphed(self, mesh, attribute):
        values = getattr(mesh, attribute)[:, :3].astype(float)
        for weight, target in zip(self.weights[mesh.node], mesh.targets, strict=False):
            if getattr(target, attribute) is not None:
                values += weight * getattr(target, attribute).astype(float)
        return values


def rest(model):
    nodes = model.nodes
    return Pose(
        model,
        translation=np.array([tuple(node.position) for node in nodes]).reshape(-1, 3),
        rotation=np.array([(q.x, q.y, q.z, q.w) for q in (node.rotation for node in nodes)]).reshape(-1, 4),
        scale=np.array([tuple(node.scale) for node in nodes]).reshape(-1, 3),
        weights=[np.array(node.weights, float) for node in nodes],
        pointers={pointer: np.array(value, float) for pointer, value in model.pointers.items()},
        sheared={n.index: np.array(n.sheared_matrix.to_list()).T for n in nodes if n.sheared_matrix is not None},
    )


def sample(model, clip, time):
    """The pose of one of the model's own clips, held at its ends."""
    pose = rest(model)
    for channel in clip.channels:
        value = sample_channel(channel, min(max(time, 0.0), clip.duration))
        if channel.path == "pointer":
            pose.pointers[channel.pointer][channel.first : channel.first + len(value)] = value
        elif channel.path == "weights":
            pose.weights[channel.node][channel.first : channel.first + len(value)] = value
        else:
            getattr(pose, channel.path)[channel.node] = value
            pose.sheared.pop(channel.node, None)
    return pose


def sample_channel(channel, time):
    times, values = channel.times.astype(float), channel.values.astype(float)
    cubic = channel.interpolation == "CUBICSPLINE"
    points = values[:, 1] if cubic else values
    key = int((times <= time).sum()) - 1
    if key < 0 or key == len(times) - 1 or channel.interpolation == "STEP":
        value = points[max(key, 0)]
    else:
        span = times[key + 1] - times[key]
        t = (time - times[key]) / span
        if cubic:
            value = (
                (2 * t**3 - 3 * t**2 + 1) * points[key]
                + (t**3 - 2 * t**2 + t) * span * values[key, 2]
                + (-2 * t**3 + 3 * t**2) * points[key + 1]
                + (t**3 - t**2) * span * values[key + 1, 0]
            )
        elif channel.path == "rotation":
            value = slerp(points[key], points[key + 1], t)
        else:
            value = (1 - t) * points[key] + t * points[key + 1]
    return unit(value) if channel.path == "rotation" else value


def slerp(a, b, t):
    """The short way round, at a constant rate."""
    a, b = unit(np.asarray(a, float)), unit(np.asarray(b, float))
    if a @ b < 0:
        b = -b
    angle = 2 * np.arctan2(np.linalg.norm(a - b), np.linalg.norm(a + b))
    if angle < 1e-12:
        return a
    return (np.sin((1 - t) * angle) * a + np.sin(t * angle) * b) / np.sin(angle)


def compose(translation, rotation, scale):
    x, y, z, w = unit(np.asarray(rotation, float))
    matrix = np.eye(4)
    matrix[:3, :3] = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - z * w), 2 * (x * z + y * w)],
        [2 * (x * y + z * w), 1 - 2 * (x * x + z * z), 2 * (y * z - x * w)],
        [2 * (x * z - y * w), 2 * (y * z + x * w), 1 - 2 * (x * x + y * y)],
    ]
    matrix[:3, :3] *= scale
    matrix[:3, 3] = translation
    return matrix


def unit(vectors):
    """Vectors of no length stay as they are."""
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return vectors / np.where(lengths > 0, lengths, 1)


def _times(matrices, vectors):
    return np.einsum("vjk,vk->vj", matrices, vectors)


def conformance_tolerance(expected):
    """The tolerance of a file from `support.shared.expected_poses`."""
    return 1e-4 + 2 * min(expected.get("references_differ_by", 0), 1e-4)


def conformance_error(expected, wanted, *, matrix, weights, positions):
    """The worst error, in the conformance folder's measure, against `wanted`: `expected["rest"]` or a sample.

    `matrix(node)` gives a textbook 4 by 4, `weights(node)` morph weights, and `positions(node, primitive)` vertices.
    """
    errors = [0.0]
    for node, numbers in wanted["world"].items():
        right, got = np.reshape(numbers, (4, 4)).T, np.asarray(matrix(int(node)), float)
        errors.append(np.linalg.norm(got[:3, 3] - right[:3, 3]) / expected["diagonal"])
        errors.append(np.abs(got - right)[:3, :3].max() / (np.linalg.norm(right[:3, :3], axis=0).max() or 1))
    for node, right in wanted.get("weights", {}).items():
        errors.append(np.abs(np.subtract(weights(int(node)), right)).max())
    for key, right in wanted.get("positions", {}).items():
        got = positions(*map(int, key.split("/")))[expected["vertices"][key]]
        errors.append(np.linalg.norm(got - right, axis=1).max() / expected["diagonal"])
    return float(np.max(errors))


def worst_conformance_error(model, expected):
    """How far this evaluator puts a model from all the poses of a file from `support.shared.expected_poses`."""
    meshes = {(mesh.node, mesh.index): mesh for mesh in model.meshes}

    def error(pose, wanted):
        matrices, palette = pose.matrices(), pose.palette()
        return conformance_error(
            expected,
            wanted,
            matrix=matrices.__getitem__,
            weights=pose.weights.__getitem__,
            positions=lambda *key: pose.vertices(meshes[key], palette).positions,
        )

    errors = [
        error(sample(model, model.clips[animation["index"]], wanted["time"]), wanted)
        for animation in expected["animations"]
        for wanted in animation["samples"]
    ]
    return float(np.max([error(rest(model), expected["rest"]), *errors]))
