"""Keeps a node for each character in an engine's scene graph."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from ... import Instances, Runtime, SkinnedMeshRenderer, Transform
from ...components.world.change_tracker import components_of
from ...engine.arrays import Floats
from ...engine.data.model import Model
from ...engine.errors import ArgumentError
from .characters import gather

_Node = TypeVar("_Node")
_Body = TypeVar("_Body", bound="Body")


class Body(ABC):
    """The meshes of one model under one character's node. Each is made when it is first visible."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.parts: dict[int, Any] = {}  # by their numbers in `model.meshes`
        self._visible = [False] * len(model.meshes)

    def show(self, visible: list[bool]) -> None:
        if visible == self._visible:
            return
        for number, shown in enumerate(visible):
            if number in self.parts:
                self._show_part(self.parts[number], shown)
            elif shown and len(self.model.meshes[number].indices):
                self.parts[number] = self._new_part(number)
        self._visible = visible

    @abstractmethod
    def remove(self) -> None: ...

    @abstractmethod
    def _new_part(self, number: int) -> Any: ...

    @abstractmethod
    def _show_part(self, part: Any, shown: bool) -> None: ...


@dataclass
class _Character(Generic[_Node, _Body]):
    node: _Node
    components: object  # esper's dict of them, which tells the entity from a later one with its number
    body: _Body | None = None
    is_enabled: bool = True  # of the node


class _Drawn(NamedTuple):
    """The characters of one model, as the last draw left them."""

    entities: list[int]
    nodes: list[Any]
    bodies: list[Any]
    world_matrices: Floats
    visible: np.ndarray


class SceneGraphRenderer(ABC, Generic[_Node, _Body]):
    """The base of the Panda3D, Ursina and pygfx renderers."""

    def __init__(self) -> None:
        self._characters: dict[int, _Character[_Node, _Body]] = {}
        self._drawn: dict[Model, _Drawn] = {}
        self._undrawn: set[int] = set()  # disabled, dead, or asked for before their first draw

    def draw(self, runtime: Runtime) -> None:
        """Bring the scene graph up to date with every character. Call it once a frame, after the tick."""
        crowds = gather(runtime)
        components = runtime._world.changes.entities
        self._begin_frame()
        for entity in [key for key, each in self._characters.items() if components.get(key) is not each.components]:
            self._forget(entity)
        for model in self._drawn.keys() - crowds.keys():
            self._regroup_later(model)
        for model, instances in crowds.items():
            self._update(model, instances, components)
        if self._undrawn:
            self._retire(runtime)

    def node(self, entity: int) -> _Node:
        """The engine's own node, which has a character's place and lasts as long as it. Attach your own nodes to it."""
        components = components_of(entity)
        if SkinnedMeshRenderer not in components:
            raise ArgumentError(f"entity {entity!r:.80} has no SkinnedMeshRenderer, so it has no node")
        if entity in self._characters and self._characters[entity].components is not components:
            self._forget(entity)
        if entity not in self._characters:
            node = self._character(entity, components).node
            self._undrawn.add(entity)
            if transform := components.get(Transform):
                self._place([node], np.array([transform.world_matrix.to_list()], np.float32))
        return self._characters[entity].node

    def release(self) -> None:
        """Remove every node and free every mesh, as when a level ends. A later draw makes what it needs again."""
        for entity in list(self._characters):
            self._forget(entity)

    def _character(self, entity: int, components: object) -> _Character[_Node, _Body]:
        if entity not in self._characters:
            self._characters[entity] = _Character(self._new_node(f"entity {entity}"), components)
        return self._characters[entity]

    def _update(self, model: Model, instances: Instances, components: Mapping[int, object]) -> None:
        entities = instances.entities.tolist()
        drawn = self._drawn.get(model)
        if drawn and drawn.entities == entities:
            moved = np.flatnonzero((drawn.world_matrices != instances.world_matrices).any(axis=(1, 2))).tolist()
            toggled = np.flatnonzero((drawn.visible != instances.visible).any(axis=1)).tolist()
        else:
            self._regroup_later(model)
            characters = [self._character(entity, components[entity]) for entity in entities]
            drawn = self._regroup(model, characters, instances)
            moved = toggled = list(range(len(entities)))
        self._place([drawn.nodes[row] for row in moved], instances.world_matrices[moved])
        for row, visible in zip(toggled, instances.visible[toggled].tolist(), strict=True):
            drawn.bodies[row].show(visible)
        drawn.world_matrices[:] = instances.world_matrices
        drawn.visible[:] = instances.visible
        self._drawn[model] = drawn
        self._pose(model, drawn.bodies, instances)

    def _regroup(self, model: Model, characters: list[_Character[_Node, _Body]], instances: Instances) -> _Drawn:
        for character in characters:
            self._enable(character, True)
            if character.body and character.body.model is not model:
                character.body.remove()
                character.body = None
            character.body = character.body or self._new_body(model, character.node)
        nodes = [character.node for character in characters]
        bodies = [character.body for character in characters]
        return _Drawn(
            instances.entities.tolist(), nodes, bodies, instances.world_matrices.copy(), instances.visible.copy()
        )

    def _regroup_later(self, model: Model) -> None:
        if model in self._drawn:
            self._undrawn.update(self._drawn.pop(model).entities)

    def _retire(self, runtime: Runtime) -> None:
        """Hide the nodes of disabled characters, and remove those of dead ones."""
        self._undrawn.difference_update(*(drawn.entities for drawn in self._drawn.values()))
        world = runtime._settled()
        for entity in list(self._undrawn):
            if world.member(entity, SkinnedMeshRenderer) is None:
                self._forget(entity)
            else:
                self._enable(self._characters[entity], False)

    def _enable(self, character: _Character[_Node, _Body], enabled: bool) -> None:
        if character.is_enabled != enabled:
            character.is_enabled = enabled
            self._enable_node(character.node, enabled)

    def _forget(self, entity: int) -> None:
        character = self._characters.pop(entity)
        if character.body:
            character.body.remove()
            self._regroup_later(character.body.model)
        self._undrawn.discard(entity)
        self._remove_node(character.node)

    @abstractmethod
    def _begin_frame(self) -> None: ...

    @abstractmethod
    def _new_node(self, name: str) -> _Node: ...

    @abstractmethod
    def _enable_node(self, node: _Node, enabled: bool) -> None: ...

    @abstractmethod
    def _remove_node(self, node: _Node) -> None: ...

    @abstractmethod
    def _place(self, nodes: list[_Node], world_matrices: Floats) -> None:
        """The matrices are column-major, on Gambol's axes."""

    @abstractmethod
    def _new_body(self, model: Model, node: _Node) -> _Body: ...

    @abstractmethod
    def _pose(self, model: Model, bodies: list[_Body], instances: Instances) -> None:
        """Give each body the palette, the morph weights and the animated materials of its row."""
