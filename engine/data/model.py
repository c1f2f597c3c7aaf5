"""A loaded glTF file: immutable, and shared by any number of entities and worlds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from numbers import Integral
from typing import Any, Protocol, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from pyglm import glm

from ..arrays import Floats, Ints
from ..construction import constructed_once
from ..errors import UnknownNameError, no_such
from ..retarget.humanoid import find_humanoid, stated_bones
from ..retarget.posture import body_axes
from ..retarget.roles import Roles, bones_of_roles
from ..retarget.standing import reference_pose
from .avatar import Avatar
from .clip import Clip
from .clip_matching import matched_to
from .key_arrays import as_times
from .material import Material
from .mesh import Mesh
from .sampling import model_matrices
from .skeleton import Node, Skeleton

_Derived = TypeVar("_Derived")
_MATRICES_AT_ONCE = 2**18  # that `sample` works out in float64


@constructed_once("nodes")
@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Nodes, skeletons and clips in file order, and the meshes of the default scene in node order."""

    name: str  # what errors call it: the path as given, or "<bytes>"
    nodes: tuple[Node, ...]
    skeletons: tuple[Skeleton, ...]
    clips: tuple[Clip, ...]
    meshes: tuple[Mesh, ...]
    materials: tuple[Material, ...]
    # Row i of a palette is the model-space matrix of node palette_nodes[i] times palette_binds[i]. The joints of
    # every skeleton come first, in file order, and then a row with the identity for each node with a rigid primitive.
    palette_nodes: Ints
    palette_binds: Floats  # (rows, 4, 4), column-major
    # The rest value of each KHR_animation_pointer target outside the nodes' transforms and morph weights.
    pointers: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    repairs: tuple[str, ...] = ()  # the rules that the file broke, and what was done about each
    source: str = ""  # the absolute path of its file, if it has one
    _decoded_bytes: int = field(default=0, kw_only=True)  # that loading counted against the limit
    _reopen: Callable[[], Any] | None = field(default=None, kw_only=True)  # gives its glTF document again, to save
    _avatar: Avatar = field(default=Avatar(), kw_only=True)
    _derived: dict[Any, Any] = field(default_factory=dict, init=False)

    def _prepared(self, make: Callable[["Model"], _Derived]) -> _Derived:
        """What `make` works out from this model: made once, and kept as long as the model."""
        if make not in self._derived:
            self._derived.setdefault(make, make(self))  # if two threads race, both use the first
        return self._derived[make]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_derived": {}}

    @property
    def humanoid(self) -> Mapping[str, int] | None:
        """From VRM's names of bones, such as "hips" and "leftUpperArm", to node indices. None if it is no humanoid."""
        return stated_bones(self.nodes) or (bones_of_roles(self._roles) if self._roles else None)

    @property
    def facing(self) -> glm.vec3:
        """The direction that a humanoid faces at rest, in model space. For any other model it is glTF's front, +Z."""
        return glm.vec3(*self._prepared(_facing))

    @cached_property
    def _roles(self) -> Roles | None:
        return find_humanoid(self.nodes, self.skeletons, self.clips)

    def clip(self, name_or_index: str | int) -> Clip:
        """The clip at an index, or the first with a name."""
        return self._find("clip", name_or_index, self.clips, self._clips_by_name)

    def node(self, name_or_index: str | int) -> Node:
        """The node at a glTF index, or the first with a name."""
        return self._find("node", name_or_index, self.nodes, self._nodes_by_name)

    def skeleton(self, name_or_index: str | int) -> Skeleton:
        """The skeleton at an index, or the first with a name."""
        return self._find("skeleton", name_or_index, self.skeletons, _first_by_name(self.skeletons))

    def sample(self, clip: Clip | str | int, times: ArrayLike) -> Floats:
        """Every node's model-space matrix at each of `times`, as (times, nodes, 4, 4), each column-major.

        It needs no world. The clip does not loop: before 0 and after its duration it holds its pose.
        """
        clip = matched_to(clip if isinstance(clip, Clip) else self.clip(clip), self)
        seconds = np.clip(as_times(times), 0, clip.duration)
        matrices = np.empty((len(seconds), len(self.nodes), 4, 4), np.float32)
        step = _MATRICES_AT_ONCE // (len(self.nodes) + 1) + 1
        for start in range(0, len(seconds), step):
            part = slice(start, start + step)
            matrices[part] = model_matrices(self.nodes, clip.channels, seconds[part]).swapaxes(2, 3)
        return matrices

    @cached_property
    def _clips_by_name(self) -> dict[str, Clip]:
        return _first_by_name(self.clips)

    @cached_property
    def _nodes_by_name(self) -> dict[str, Node]:
        return _first_by_name(self.nodes)

    def _find(self, kind: str, key: object, items: Sequence["_Item"], by_name: Mapping[str, "_Item"]) -> "_Item":
        if isinstance(key, str) and key in by_name:
            return by_name[key]
        if isinstance(key, Integral) and not isinstance(key, bool):
            if 0 <= int(key) < len(items):
                return items[int(key)]
            raise UnknownNameError(f"{self.name}: no {kind} {key}; it has {len(items)}, counted from 0")
        raise UnknownNameError(f"{self.name}: {no_such(kind, key, by_name)}")

    def __repr__(self) -> str:
        return f"Model({self.name!r}, nodes={len(self.nodes)}, clips={len(self.clips)})"


def _facing(model: Model) -> list[float]:
    roles = model._roles or {}
    pose = reference_pose(model.nodes, model.skeletons, roles, model.clips).pose
    return (body_axes(pose[:, :3, 3], roles)[:, 2] + 0.0).tolist()


def index_or_name(key: str) -> int | str:
    """What some text in a reference or an option means. A long run of digits is a name."""
    return int(key) if key.isdecimal() and len(key) < 10 else key


class _Named(Protocol):
    @property
    def name(self) -> str: ...


_Item = TypeVar("_Item", bound=_Named)


def _first_by_name(items: Sequence[_Item]) -> dict[str, _Item]:
    found: dict[str, _Item] = {}
    for item in items:
        if item.name:
            found.setdefault(item.name, item)
    return found
