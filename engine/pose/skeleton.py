"""A model's nodes, arranged for the pose kernels."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from ..arrays import Doubles, Floats, Ints
from ..data.clip import Channel
from ..data.model import Model
from ..data.skeleton import Node
from ..math.geometry import Quat, Vec3, compose
from ..math.quaternions import from_matrices
from ..native.pool import FloatPool, aligned_copy
from ..native.structs import Span
from ..native.vectors import WIDTH
from .layout import BLOCK, MATRIX, ROTATION, SCALE, TRANSLATION, SkeletonData

_STARTS = {"translation": TRANSLATION, "rotation": ROTATION, "scale": SCALE}


class RuntimeSkeleton:
    """Where each node, morph weight and pointer of a model lies in a pose. Get one with `skeleton_of`."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.joints, parents, rest_rows = _arrange(model)
        self.joint_count = len(parents)
        blocks = -(-self.joint_count // WIDTH)
        self.scalars_at = blocks * BLOCK

        values = [*(node.weights for node in model.nodes), *model.pointers.values()]
        starts = list(accumulate(map(len, values), initial=0))
        self.morph_starts = starts[: len(model.nodes) + 1]  # for each node, and then the total
        self.pointer_starts = dict(zip(model.pointers, starts[len(model.nodes) :], strict=False))
        self.scalar_count = -(-starts[-1] // WIDTH) * WIDTH
        self.pose_size = self.scalars_at + self.scalar_count

        self.data = SkeletonData()
        self.data.blocks = blocks
        self.data.parents = Span(np.array(parents, np.int32))
        self.data.rest = Span(self._pose(rest_rows, [number for value in values for number in value], scale=1))
        self.data.zero_difference = Span(self._pose(np.zeros((0, 10)), [], scale=0))
        self.data.full_mask = Span(aligned_copy(np.ones(blocks * WIDTH + self.scalar_count)))
        self.data.identity_matrix = Span(aligned_copy(np.eye(4)))
        self.model_poses = FloatPool(self.joint_count * MATRIX + self.scalar_count)
        self.driven_size = self.pose_size + -(-3 * len(model.nodes) // WIDTH) * WIDTH
        self._subtrees: dict[int, Ints] = {}
        self._chains: dict[tuple[int, ...], list[Ints]] = {}

    def _pose(self, rows: Doubles, scalars: Sequence[float], *, scale: float) -> Floats:
        lanes = np.tile([0.0, 0, 0, 0, 0, 0, 1, scale, scale, scale], (self.data.blocks * WIDTH, 1))
        lanes[: len(rows)] = rows
        padding = np.zeros(self.scalar_count - len(scalars))
        return aligned_copy(np.concatenate([lanes.reshape(-1, WIDTH, 10).transpose(0, 2, 1).ravel(), scalars, padding]))

    def locate(self, node: int, path: str) -> tuple[int, int, int]:
        """The offset of a node's property in a pose, the stride between its elements, and their number."""
        if path == "weights":
            return self.scalars_at + self.morph_starts[node], 1, len(self.model.nodes[node].weights)
        block, lane = divmod(self.joints[node], WIDTH)
        return block * BLOCK + _STARTS[path] + lane, WIDTH, 4 if path == "rotation" else 3

    def offsets(self, channel: Channel) -> range:
        """The floats of a pose that a channel of this model drives."""
        if channel.path == "pointer":
            at = self.scalars_at + self.pointer_starts[channel.pointer]
            stride = 1
            count = len(self.model.pointers[channel.pointer])
        else:
            at, stride, count = self.locate(channel.node, channel.path)
        return range(at, at + count * stride, stride)[channel.first :][: channel.values.shape[-1]]

    @cached_property
    def file_order(self) -> list[int]:
        """The offsets of a pose's floats as a save lists them: ten for each node, then the scalars."""
        offsets: list[int] = []
        for node in range(len(self.joints)):
            at, stride, _ = self.locate(node, "translation")
            offsets += range(at, at + 10 * stride, stride)
        scalars = self.morph_starts[-1] + sum(map(len, self.model.pointers.values()))
        return [*offsets, *range(self.scalars_at, self.scalars_at + scalars)]

    @cached_property
    def rest_matrices(self) -> Doubles:
        """Each node's matrix in model space, at rest. They multiply column vectors."""
        rows = self.data.rest.array[: self.scalars_at].reshape(-1, 10, WIDTH).transpose(1, 0, 2).reshape(10, -1)
        values = rows.astype(np.float64)
        columns = compose(Vec3(*values[:3]), Quat(*values[3:7]), Vec3(*values[7:]))
        matrices = np.tile(np.eye(4), (values.shape[1], 1, 1))
        matrices[:, :3] = np.transpose(columns)
        for joint, parent in enumerate(self.data.parents):
            if parent >= 0:
                matrices[joint] = matrices[parent] @ matrices[joint]
        return matrices[self.joints]

    def mask(self, node_weights: Floats) -> Floats:
        """A mask from a weight for each node. Pointers belong to no node, and take the least weight."""
        lanes = np.zeros(self.data.blocks * WIDTH)
        lanes[self.joints] = node_weights
        morphs = np.repeat(node_weights, np.diff(self.morph_starts))
        pointers = np.full(self.scalar_count - len(morphs), node_weights.min(initial=1))
        return aligned_copy(np.concatenate([lanes, morphs, pointers]))

    def subtree(self, node: int) -> Ints:
        """The joints of a node and of all below it, the node's first."""
        if node not in self._subtrees:
            found = [node]
            for index in found:
                found.extend(self.model.nodes[index].children)
            self._subtrees[node] = np.array([self.joints[index] for index in found], np.int32)
        return self._subtrees[node]

    def subtrees(self, chain: Sequence[int]) -> list[Ints]:
        """The subtree of each node of a chain, without those of the nodes after it."""
        key = tuple(chain)
        if key not in self._chains:
            whole = [self.subtree(node) for node in chain]
            self._chains[key] = [*(above[~np.isin(above, below)] for above, below in pairwise(whole)), whole[-1]]
        return self._chains[key]

    def locate_angles(self, node: int) -> int:
        """Where the three Euler angles that a node was given lie among driven values, which is after their pose."""
        return self.pose_size + 3 * node


def skeleton_of(model: Model) -> RuntimeSkeleton:
    return model._prepared(RuntimeSkeleton)


def _arrange(model: Model) -> tuple[list[int], list[int], Doubles]:
    """Each node's joint, and each joint's parent and ten rest values.

    Breadth first, so that neighbouring joints don't wait for each other's matrices.
    """
    order = [node for node in model.nodes if node.parent is None]
    for node in order:
        order.extend(model.nodes[child] for child in node.children)
    sheared = {node.index for node in order if node.sheared_matrix is not None}
    if sheared:
        sheared -= {each.node for clip in model.clips for each in clip.channels if each.path != "weights"}
    joints = [0] * len(order)
    parents = []
    rows = []
    for node in order:
        parent = -1 if node.parent is None else joints[node.parent]
        q = node.rotation
        for row in _unshear(node) if node.index in sheared else [(*node.position, q.x, q.y, q.z, q.w, *node.scale)]:
            parents.append(parent)
            rows.append(row)
            parent = joints[node.index] = len(rows) - 1
    return joints, parents, np.array(rows, np.float64).reshape(-1, 10)


def _unshear(node: Node) -> list[tuple[float, ...]]:
    """Any matrix is a rotation, a scale, a rotation and a translation, so two joints hold a sheared one exactly."""
    assert node.sheared_matrix is not None
    matrix = np.array(node.sheared_matrix.to_list()).T
    outer, scale, inner = np.linalg.svd(matrix[:3, :3])
    outer_sign, inner_sign = np.sign(np.linalg.det(outer)), np.sign(np.linalg.det(inner))
    return [
        (*matrix[:3, 3], *from_matrices(outer * outer_sign), *scale * outer_sign * inner_sign),
        (0, 0, 0, *from_matrices(inner * inner_sign), 1, 1, 1),
    ]
