"""The SpringBones component."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any
from weakref import WeakValueDictionary

from ..engine.avatars import SpringRig
from ..engine.construction import constructed_once
from ..engine.data.avatar import Collider, JointSettings, Spring, joints_from
from ..engine.data.model import Model
from ..engine.errors import ArgumentError
from ..engine.modifiers.base import Modifier
from ..engine.modifiers.stack import SPRINGS
from .animator import Animator
from .arguments import as_number, as_vector
from .transform import Transform
from .world.state import Component, WorldState

_LARGEST = 1e9


def _check_node(node: object, what: str) -> None:
    if not isinstance(node, str | Integral) or isinstance(node, bool):
        raise ArgumentError(f"{what} must be a node's name or index, not {node!r:.80}")


@constructed_once("root")
@dataclass(frozen=True)
class SpringChain:
    """A node and all below it, which swing. It is immutable, and any number of characters may share it."""

    root: str | int
    _: KW_ONLY
    stiffness: float = 1  # how hard each bone is pulled back to its animated direction
    drag: float = 0.4  # the share of its speed that it loses in 1/60 s, from 0 to 1
    gravity: Any = 0  # a pull downward, in the units of `stiffness`; or a vector in the world
    radius: float = 0  # of the ball at the end of each bone, which colliders push

    def __post_init__(self) -> None:
        _check_node(self.root, "root")
        if not isinstance(self.gravity, Real):
            object.__setattr__(self, "gravity", tuple(as_vector(self.gravity, "gravity, unless a number,", _LARGEST)))
        self._settings()

    def _settings(self) -> JointSettings:
        gravity: Any = self.gravity
        if not isinstance(gravity, tuple):
            gravity = 0.0, -as_number(gravity, "gravity", least=-_LARGEST, most=_LARGEST), 0.0
        stiffness = as_number(self.stiffness, "stiffness", least=0, most=_LARGEST)
        drag = as_number(self.drag, "drag", least=0, most=1)
        return JointSettings(stiffness, drag, gravity, as_number(self.radius, "radius", least=0, most=_LARGEST))


@constructed_once("node")
@dataclass(frozen=True)
class SpringCollider:
    """A sphere that spring bones stay out of, at `offset` in a node's space. With a `tail` it is a capsule to there."""

    node: str | int
    radius: float
    _: KW_ONLY
    offset: Any = (0, 0, 0)
    tail: Any = None

    def __post_init__(self) -> None:
        _check_node(self.node, "node")
        object.__setattr__(self, "radius", as_number(self.radius, "radius", least=0, most=_LARGEST))
        object.__setattr__(self, "offset", tuple(as_vector(self.offset, "offset", _LARGEST)))
        if self.tail is not None:
            object.__setattr__(self, "tail", tuple(as_vector(self.tail, "tail", _LARGEST)))


class SpringBones(Component):
    """Makes hair, tails and capes swing on the entity's Animator, after its IK. With no chains, the model's own do.

    Nodes are looked up when it meets that Animator: a wrong one is raised by the next `esper.process`.
    """

    __slots__ = ("_chains", "_colliders", "_in_use", "_modifiers")

    def __init__(self, *chains: SpringChain, colliders: Iterable[SpringCollider] = ()) -> None:
        super().__init__()
        self._chains = chains
        self._colliders = tuple(colliders) if isinstance(colliders, Iterable) else (colliders,)
        for given, kind in (self._chains, SpringChain), (self._colliders, SpringCollider):
            for each in given:
                if not isinstance(each, kind):
                    raise ArgumentError(f"SpringBones needs a {kind.__name__} in place of {each!r:.80}")
        self._in_use: Modifier | None = None
        # That of an earlier model lives as long as a snapshot holds it, so that the change can be rewound.
        self._modifiers: WeakValueDictionary[Model, Modifier] = WeakValueDictionary()

    @property
    def chains(self) -> tuple[SpringChain, ...]:
        """As given. To change them, add another SpringBones."""
        return self._chains

    @property
    def colliders(self) -> tuple[SpringCollider, ...]:
        """As given. Each pushes every chain."""
        return self._colliders

    def reset(self) -> None:
        """Put the bones at rest on the next tick, wherever the character then is. Call it for a teleport."""
        world = self._settled()
        if world and self._in_use:
            self._restart(self._in_use, world)

    def _restart(self, modifier: Modifier, world: WorldState) -> None:
        modifier.reset()
        if transform := world.member(self._entity, Transform):
            matrix = transform.world_matrix
            modifier.state.start = tuple(number for column in matrix.to_list() for number in column[:3])

    def _on_siblings_changed(self, world: WorldState) -> None:
        if animator := world.member(self._entity, Animator):
            model = animator.model
            modifier = self._modifiers[model] = self._modifiers.get(model) or self._rig(model).modifier()
            if modifier is not self._in_use:
                self._restart(modifier, world)
            self._in_use = modifier
            animator._set_modifiers([modifier], SPRINGS)

    def _on_removed(self, world: WorldState) -> None:
        self._in_use = None
        if animator := world.member(self._entity, Animator):
            animator._set_modifiers((), SPRINGS)

    def _rig(self, model: Model) -> SpringRig:
        if not self._chains and not self._colliders:
            return model._prepared(_own_rig)
        colliders = tuple(
            Collider(model.node(each.node).index, "capsule", each.offset, each.tail or each.offset, each.radius)
            for each in self._colliders
        )
        if not self._chains:
            return SpringRig(
                model, [own._replace(colliders=own.colliders + colliders) for own in model._avatar.springs]
            )
        chains = [joints_from(model.nodes, model.node(each.root).index, each._settings()) for each in self._chains]
        # Where one chain starts inside another, the lower one has its own nodes.
        taken: set[int] = set()
        springs = []
        for joints in sorted(chains, key=len):
            springs.append(Spring(tuple(joint for joint in joints if joint.node not in taken), colliders))
            taken.update(joint.node for joint in joints)
        return SpringRig(model, springs)


def _own_rig(model: Model) -> SpringRig:
    return SpringRig(model, model._avatar.springs)
