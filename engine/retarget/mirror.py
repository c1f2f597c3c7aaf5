"""`mirror`: a clip with left and right swapped.

In model space, a mirrored node is `reflection @ opposite node @ axes`, where `axes` is the constant change of basis
that makes the neutral pose its own mirror image. Within a parent that is linear in each key, so keys map one to one.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from itertools import permutations
from weakref import WeakKeyDictionary, ref

import numpy as np

from ..arrays import Doubles, frozen
from ..data.avatar import EXPRESSION_POINTER
from ..data.clip import Channel, ChannelPath, Clip, is_expression
from ..data.hierarchy import parents_first
from ..data.skeleton import Node, rest_value
from ..data.sprites import FlipbookClip
from ..errors import ArgumentError, warn_once
from ..math import quaternions
from .naming import side_of
from .symmetry import Symmetry, find_symmetry, reflected, sideless

SUFFIX = " (mirrored)"
# Stricter than for nodes, as no position confirms it: "eyeBlinkLeft", "blink_l" and "BrowR", but not the viseme "R".
_SIDE = re.compile(r"(?i:left|right)|(?<=.)(?<![A-Z])[LR](?![A-Za-z])|(?<![A-Za-z])(?:[LRlr](?=[^a-z])|(?<=.)[lr]$)")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l"}
_SIDED_PRESETS = ("blinkLeft", "blinkRight", "lookLeft", "lookRight")  # among VRM's expressions
_AT_REST = 1e-5

_mirrors: WeakKeyDictionary[Clip, Clip] = WeakKeyDictionary()
_originals: WeakKeyDictionary[Clip, ref[Clip]] = WeakKeyDictionary()  # weak, or neither clip would ever be freed


def mirror(clip: Clip) -> Clip:
    """The clip with left and right swapped, root motion, morph targets and VRM expressions included.

    Nodes are paired by name, or else by where they stand, and one with no opposite is mirrored in place. A clip has
    one mirror image, named like "Wave (mirrored)", and the mirror image of that is the clip again.
    """
    if not isinstance(clip, Clip):
        raise ArgumentError(f'mirror takes a Clip, such as model.clip("Walk"), not {type(clip).__name__}')
    if isinstance(clip, FlipbookClip):
        raise ArgumentError(f'"{clip.label}" is a flipbook, whose frames only the game can flip, as it draws them')
    if (known := original_of(clip) or _mirrors.get(clip)) is not None:
        return known
    name = clip.name.removesuffix(SUFFIX) if clip.index is None and clip.name.endswith(SUFFIX) else clip.label + SUFFIX
    channels = _with_expressions_swapped(_mirrored_channels(clip))
    # The model may lack an expression that only the mirror image keys. With a copy of its nodes, the clip is matched to
    # it like another model's, which leaves such a channel out.
    has_new_pointer = {each.pointer for each in channels} - {"", *(each.pointer for each in clip.channels)}
    nodes = (*clip.nodes,) if has_new_pointer else clip.nodes
    read = partial(tuple, channels)
    mirrored = Clip(name, clip.duration, None, nodes, read, _skeletons=clip._skeletons, _fit=clip._fit)
    _originals[mirrored] = ref(clip)
    return _mirrors.setdefault(clip, mirrored)


def original_of(clip: Clip) -> Clip | None:
    """The clip that `mirror` made this one from, if it did, and that one still exists."""
    return _originals[clip]() if clip in _originals else None


@np.errstate(all="ignore")
def _mirrored_channels(clip: Clip) -> list[Channel]:
    nodes = clip.nodes
    if all(channel.path == "pointer" for channel in clip.channels):
        return list(clip.channels)
    symmetry = find_symmetry(nodes, clip._skeletons)
    _warn_of_unpaired(clip, symmetry)
    reflection = _Reflection(nodes, symmetry)
    channels: list[Channel] = []
    for channel in clip.channels:
        opposite = None if channel.path == "pointer" else symmetry.opposites[channel.node]
        if opposite is None:
            channels.append(channel)
        elif channel.path == "weights":
            channels += _mirrored_weights(channel, nodes[channel.node], nodes[opposite])
        else:
            channels.append(reflection.of(channel, opposite))

    # Where the rest pose is not symmetric, a node that the clip leaves at rest has a mirror image that is not.
    keyed = {channel[:2] for channel in clip.channels}
    for node, opposite in zip(nodes, symmetry.opposites, strict=True):
        for path in ("translation", "rotation"):
            if opposite is not None and (node.index, path) not in keyed and node.sheared_matrix is None:
                still = reflection.of(_at_rest(node, path), opposite)
                if _differs(still, _at_rest(nodes[opposite], path)):
                    channels.append(still)
    return channels


def _warn_of_unpaired(clip: Clip, symmetry: Symmetry) -> None:
    moving = {channel.node for channel in clip.channels}
    unpaired: dict[str, Node] = {}
    for node, opposite in zip(clip.nodes, symmetry.opposites, strict=True):
        if opposite in (None, node.index) and side_of(node.name):
            other = unpaired.setdefault(sideless(node.name), node)
            if side_of(other.name) != side_of(node.name) and moving & {other.index, node.index}:
                cause = "their parents are not opposite each other"
                warn_once(f'mirroring "{clip.label}" cannot swap "{other.name}" and "{node.name}": {cause}')
                return


def _at_rest(node: Node, path: ChannelPath) -> Channel:
    values = np.array([rest_value(node, path)], np.float32)
    return Channel(node.index, path, "LINEAR", frozen(np.zeros(1, np.float32)), values)


def _differs(a: Channel, b: Channel) -> bool:
    signs = (1, -1) if a.path == "rotation" else (1,)
    return all(np.abs(a.values - sign * b.values).max() > _AT_REST * np.abs(b.values).max() + 1e-9 for sign in signs)


class _Reflection:
    """Carries the keys of a node to its opposite. Index -1 of each array is model space, the topmost nodes' parent."""

    def __init__(self, nodes: Sequence[Node], symmetry: Symmetry) -> None:
        self._nodes = nodes
        self._parents = [-1 if node.parent is None else node.parent for node in nodes]
        self._matrix = reflected(np.eye(3), symmetry.normal)
        pose = np.concatenate([symmetry.neutral, np.eye(4)[None]])
        self._bases = pose[:, :3, :3]
        self._inverse_bases = np.linalg.pinv(self._bases)
        offsets = pose[:-1, :3, 3] - pose[self._parents, :3, 3]
        self._positions = (self._inverse_bases[self._parents] @ offsets[:, :, None])[:, :, 0]
        self._scales = np.array([tuple(node.scale) for node in nodes])
        self._signs = np.where(self._scales < 0, -1.0, 1.0)

        # Each node's axes in model space, without scale but with its flips.
        self._frames = np.tile(np.eye(3), (len(nodes) + 1, 1, 1))
        within_parents = self._inverse_bases[self._parents] @ self._bases[:-1] * self._signs[:, None]
        rotations = quaternions.to_matrices(quaternions.from_matrices(within_parents))
        for index in parents_first(nodes):
            if np.linalg.matrix_rank(self._bases[index]) < 3:  # scaled to nothing, so its matrix has lost its axes
                rotations[index] = quaternions.to_matrices(rest_value(nodes[index], "rotation"))
            self._frames[index] = self._frames[self._parents[index]] @ rotations[index] * self._signs[index]

    def of(self, channel: Channel, target: int) -> Channel:
        source = channel.node
        values = channel.values.astype(np.float64)
        # A tangent is a difference of values, so it takes no offset.
        is_value = np.array([[0], [1], [0]]) if channel.interpolation == "CUBICSPLINE" else 1
        if channel.path == "translation":
            across = self._inverse_bases[self._parents[target]] @ self._matrix @ self._bases[self._parents[source]]
            values = values @ across.T + is_value * (self._positions[target] - across @ self._positions[source])
        elif channel.path == "rotation":
            before = self._axes(self._parents[source], self._parents[target]).T
            after = self._signs[source][:, None] * self._axes(source, target) * self._signs[target]
            # Both may be reflections, and negating both leaves their product alone.
            left, right = quaternions.from_matrices(np.array([before, after]) * np.sign(np.linalg.det(before)))
            values = quaternions.multiply(quaternions.multiply(left, values), right)
        else:
            order = _nearest_order(self._axes(source, target), is_own=source == target)
            ours, theirs = self._scales[target], self._scales[source, order]
            values = values[..., order] * np.divide(ours, theirs, out=np.ones(3), where=ours * theirs != 0)
        return channel._replace(node=target, values=frozen(np.nan_to_num(values.astype(np.float32))))

    def _axes(self, source: int, target: int) -> Doubles:
        """The columns are the target's axes, reflected, in the source's."""
        return self._frames[source].T @ self._matrix @ self._frames[target]


def _nearest_order(axes: Doubles, is_own: bool) -> list[int]:
    """For each of the target's axes, the source's that lies along it. A node's own axes can only swap in pairs."""
    orders = [list(order) for order in permutations(range(3)) if not is_own or order[order[0]] == 0]
    return max(orders, key=lambda order: float((axes[order, range(3)] ** 2).sum()))


def _mirrored_weights(channel: Channel, source: Node, target: Node) -> Iterator[Channel]:
    """A weight goes to the morph target with the opposite name, or else with the same name or place."""
    theirs = [name.lower() for name in target.morph_names]
    swapped = [_opposite_name(name, theirs) for name in source.morph_names]
    places = [theirs.index(name) if name and name in theirs else place for place, name in enumerate(swapped)]
    if sorted(places) != list(range(len(theirs))):  # names repeat, or the two meshes have little in common
        places = list(range(len(swapped)))
        target = target if len(swapped) == len(theirs) else source
    driven = places[channel.first :][: channel.values.shape[-1]]
    order = np.argsort(driven)
    for run in np.split(order, np.flatnonzero(np.diff(np.sort(driven)) > 1) + 1) if driven else ():
        yield channel._replace(node=target.index, values=frozen(channel.values[..., run]), first=driven[run[0]])


def _with_expressions_swapped(channels: Sequence[Channel]) -> list[Channel]:
    """A clip does not know its avatar's own expressions, so those swap only if it keys both sides."""
    names = [each.pointer.removeprefix(EXPRESSION_POINTER) for each in channels if is_expression(each)]
    known = {name.lower(): name for name in (*_SIDED_PRESETS, *names)}
    opposites = {name: known[_opposite_name(name, known)] for name in known.values()}
    pairs = [(name, other) for name, other in opposites.items() if opposites[other] == name]
    pointers = {EXPRESSION_POINTER + name: EXPRESSION_POINTER + other for name, other in pairs}
    return [each._replace(pointer=pointers.get(each.pointer, each.pointer)) for each in channels]


def _opposite_name(name: str, known: Collection[str]) -> str:
    """In lower case: the name with its sides swapped if that is known, or else the name itself."""
    # Whole words are tried second, for a name that only seems to have another side, such as "BROW_RAISE_L".
    for pattern in (_SIDE, _WORD) if len(name) > 1 else ():
        swapped = pattern.sub(lambda part: _OTHER_SIDE.get(part[0].lower(), part[0]), name).lower()
        if swapped != name.lower() and swapped in known:
            return swapped
    return name.lower()
