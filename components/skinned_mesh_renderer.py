"""The SkinnedMeshRenderer component."""

from typing import Literal, NamedTuple

from pyglm import glm

from ..engine.arrays import Floats
from ..engine.data.mesh import vertex_key
from ..engine.data.model import Model
from ..engine.errors import ArgumentError
from ..engine.graph.animator_data import AnimatorData, unlist_skin
from ..engine.native.structs import Span
from ..engine.pose.layout import ModelPose
from ..engine.pose.skeleton import skeleton_of
from ..engine.skin.copying import SkinTemplate
from ..engine.skin.fitting import fit_outfit
from ..engine.skin.instances import InstanceBatch
from ..engine.skin.skins import (
    Skin,
    allocate_vertices,
    box_around,
    follow_pose,
    follow_wearer,
    free_vertices,
    new_skin,
    update_palette,
)
from .animator import Animator
from .guarded import locked
from .loading import as_model
from .outfit import Wearer, as_wearer
from .primitive import Primitive
from .transform import Transform
from .world.change_tracker import discard_nested
from .world.characters import CharacterRegistry
from .world.journal import Journal, Journaled
from .world.state import Component, WorldState

Skinning = Literal["cpu", "palette"]


class Bounds(NamedTuple):
    """A box along the axes of model space."""

    minimum: glm.vec3
    maximum: glm.vec3


class SkinnedMeshRenderer(Component, Journaled):
    """A model's meshes in the pose of the entity's Animator, or at rest without one.

    With `skinning="palette"` it stops at the skinning matrices, for a GPU or a server, and has no vertices.
    With `follow` it is an outfit: it takes the pose and the place of that entity.
    """

    __slots__ = ("_carried", "_first_snapshot", "_followed", "_model", "_primitives", "_row", "_skinning", "_wearer")

    def __init__(
        self, model: Model, *, skinning: Skinning = "cpu", enabled: bool = True, follow: int | None = None
    ) -> None:
        super().__init__()
        model = as_model(model)
        self._first_snapshot = Journal.next_snapshot
        self._skinning: Skinning = _as_skinning(skinning)
        self._followed: AnimatorData | None = None  # whose list of skins it is on
        self._wearer = None if follow is None else as_wearer(follow, model, None)
        self._carried: Transform | None = None  # that it has made a child of the wearer
        self._show(model)
        self._row.enabled = bool(enabled)

    def _show(self, model: Model) -> None:
        self._model = model
        self._row = model._prepared(_at_rest).copy()
        self._primitives: list[Primitive] | None = None
        if self._skinning == "cpu":
            allocate_vertices(self._row, model)

    @property
    def model(self) -> Model:
        """The model that it shows. Setting it makes new `primitives`."""
        return self._model

    @model.setter
    def model(self, model: Model) -> None:
        model = as_model(model)
        world = self._world
        enabled = self.enabled
        if world:
            self._on_removed(world)
        self._show(model)
        self._row.enabled = enabled
        if world:
            self._on_added(world)
            world.relink([self._entity])

    @property
    def follow(self) -> int | None:
        """The entity that wears it, or None. When that dies, the outfit keeps its last pose and place."""
        self._settled()
        return self._wearer and self._wearer.entity

    @follow.setter
    def follow(self, entity: int | None) -> None:
        world = self._settled()
        own = world and world.member(self._entity, Transform)
        wearer = None if entity is None else as_wearer(entity, self._model, own)
        self._before_change(world)
        if own and wearer and not self._carried:  # its values were a place, and from now on are an offset
            own.position = own.rotation = (0, 0, 0)
            own.scale = 1
        self._detach(in_place=wearer is None)
        self._set_wearer(wearer)
        if world:
            world.relink([self._entity])

    @property
    def skinning(self) -> Skinning:
        """Either "cpu" or "palette"."""
        return self._skinning

    @skinning.setter
    def skinning(self, skinning: Skinning) -> None:
        if _as_skinning(skinning) != self._skinning:
            self._skinning = skinning
            allocate_vertices(self._row, self._model) if skinning == "cpu" else free_vertices(self._row)
            if self._world:
                self._list_for_skinning(self._world, skinning == "cpu")

    @property
    def enabled(self) -> bool:
        """False skips all its work, and leaves the palette and the vertices as they are.

        Once it is enabled again, the next tick poses the character, whatever its `pose_interval`.
        """
        return self._row.enabled

    @enabled.setter
    def enabled(self, enabled: bool) -> None:
        if enabled and not self._row.enabled:
            update_palette(self._row)
            if self._followed:
                self._followed.needs_pose = True
        self._row.enabled = bool(enabled)

    @property
    def primitives(self) -> list[Primitive]:
        """One for every primitive of every node in the scene, rigid ones too."""
        if self._primitives is None:
            self._primitives = [Primitive(self._row, self._model, number) for number in range(len(self._model.meshes))]
        return self._primitives

    @property
    def palette(self) -> Floats:
        """The skinning matrices as (rows, 4, 4), each column-major. A mesh's `joints` are rows of it."""
        return self._row.palette.array.reshape(-1, 4, 4)

    @property
    @locked  # also before it is on an entity, since a model's renderers share the scratch skin
    def bounds(self) -> Bounds:
        """The tightest box round the visible primitives in their present pose. It is worked out on each read."""
        skin = self._row
        if self._skinning == "palette":
            skin = self._model._prepared(_scratch_skin)
            skin.palette = self._row.palette
            skin.scalars = self._row.scalars
            skin.version += 1
        meshes = {vertex_key(part.mesh): part._number for part in self.primitives if part.visible}
        shown = [Primitive(skin, self._model, number).positions for number in meshes.values()]
        boxes = [box_around(Span(points)) for points in shown if points is not None and len(points)]
        ends = list(zip(*boxes or [(0.0,) * 6], strict=True))
        return Bounds(glm.vec3(*map(min, ends[:3])), glm.vec3(*map(max, ends[3:])))

    def set_visible(self, node: str | int, shown: bool) -> None:
        """Show or hide the primitives of a node and of all below it, such as one of a character's props."""
        skeleton = skeleton_of(self._model)
        joints = set(skeleton.subtree(self._model.node(node).index).tolist())
        for part in self.primitives:
            if skeleton.joints[part.node] in joints:
                part.visible = shown

    def _list_for_skinning(self, world: WorldState, listed: bool) -> None:
        characters = world.service(CharacterRegistry)
        if listed != (self._row in characters.skins):
            characters.skins.add(self._row) if listed else characters.skins.discard(self._row)
            characters.vertex_count += (1 if listed else -1) * self._model._prepared(count_vertices)

    def _on_added(self, world: WorldState) -> None:
        batches = world.service(CharacterRegistry).batches
        if self._model not in batches:
            batches[self._model] = InstanceBatch(self._model)
        self._row.entity = self._entity
        batches[self._model].skins.add(self._row)
        if self._skinning == "cpu":
            self._list_for_skinning(world, True)
        self._list_as_outfit(world, True)

    def _on_removed(self, world: WorldState) -> None:
        batches = world.service(CharacterRegistry).batches
        if batch := batches.get(self._model):
            batch.skins.discard(self._row)
            if not batch.skins:
                del batches[self._model]
        self._list_for_skinning(world, False)
        self._list_as_outfit(world, False)
        self._subscribe(None)

    def _subscribe(self, animator: AnimatorData | None) -> None:
        """Have an animator write the palette whenever its pose changes, in place of the last one."""
        if self._followed:
            unlist_skin(self._followed, self._row)
        self._followed = animator
        if animator:
            self._row.next_skin = animator.first_skin
            animator.first_skin = self._row

    def _on_siblings_changed(self, world: WorldState) -> None:
        transform = world.member(self._entity, Transform)
        self._row.transform = transform and transform._row
        if self._wearer and self._wearer.entity is not None:
            self._find_wearer(world, self._wearer, transform)
        self._find_pose(world)

    def _find_pose(self, world: WorldState) -> None:
        wearer = self._wearer
        animator = world.member((wearer.entity or 0) if wearer else self._entity, Animator)
        try:
            if wearer or (animator and animator._instance.graph.model is not self._model):
                self._refuse_mismatch()
        except ArgumentError:
            # Raised at the end of the tick, so that a game can change the two models one after the other.
            world.deferred.append(self._refuse_mismatch)
            wearer = animator = None
        # While no animator was writing the palette, the pose may have moved on.
        is_stale = animator is not None and animator._row is not self._followed
        if wearer:
            fit = fit_outfit(self._model, wearer.model)
            if is_stale or wearer.pose is not self._row.pose or fit.joints is not self._row.joints:
                follow_wearer(self._row, fit, wearer.pose)
        else:
            pose = animator._instance.model_pose if animator else self._model._prepared(_rest_pose)
            if is_stale or pose is not self._row.pose:
                follow_pose(self._row, self._model, pose)
        self._subscribe(animator and animator._row)

    def _refuse_mismatch(self) -> None:
        animator = self._world and self._world.member(self._entity, Animator)
        if self._world and self._wearer:
            fit_outfit(self._model, self._wearer.model)
        elif animator and not _same_skeleton(animator.model, self._model):
            raise ArgumentError(
                f"entity {self._entity} has an Animator of {animator.model.name} and a SkinnedMeshRenderer of "
                f"{self._model.name}, whose nodes differ; give both one model, and play the other's clips on it"
            )

    # As an outfit

    def _set_wearer(self, wearer: Wearer | None) -> None:
        if self._world:
            self._list_as_outfit(self._world, False)
        self._wearer = wearer
        if self._world:
            self._list_as_outfit(self._world, True)

    def _list_as_outfit(self, world: WorldState, listed: bool) -> None:
        if self._wearer and listed:
            world.service(CharacterRegistry).outfits.setdefault(self._wearer.entity, {})[self._entity] = None
        elif self._wearer:
            discard_nested(world.service(CharacterRegistry).outfits, self._wearer.entity, self._entity)

    def _find_wearer(self, world: WorldState, wearer: Wearer, own: Transform | None) -> None:
        """It may have died, or have another model, Animator or Transform."""
        self._before_change(world)
        entity = wearer.entity or 0
        animator = world.member(entity, Animator)
        place = world.member(entity, Transform)
        if animator is None or place is None:
            self._detach(in_place=True)
            return self._set_wearer(wearer.last_pose())
        self._wearer = Wearer.of(entity, animator)
        place._add_follower(self)
        if own is None:
            self._row.transform = place._row
        elif own is not self._carried:
            own._refuse_cycle(place, "follow")
            own._follow(place, own._anchor, own._row.socket)
            self._carried = own

    def _on_leader_removed(self, leader: Transform, successor: Transform | None, world: WorldState) -> None:
        world.touch(self._entity)

    def _detach(self, *, in_place: bool) -> None:
        carried = self._carried
        self._carried = None
        if in_place and carried and self._wearer and not carried._anchor:
            parent = carried._parent
            if parent and parent._entity == self._wearer.entity:
                carried._stay_in_place(None)

    def _load_wearer(self, world: WorldState, wearer: Wearer | None) -> None:
        """For a save, which places the Transform by itself."""
        self._before_change(world)
        is_worn = wearer is not None and wearer.entity is not None
        self._revert((wearer, world.member(self._entity, Transform) if is_worn else None))

    def _capture(self) -> tuple[Wearer | None, Transform | None]:
        return self._wearer, self._carried

    def _revert(self, captured: tuple[Wearer | None, Transform | None]) -> None:
        """A wearer that has died since leaves it as the snapshot had it."""
        wearer, self._carried = captured
        self._set_wearer(wearer)
        if self._world:
            self._on_siblings_changed(self._world)

    def __repr__(self) -> str:
        return f"SkinnedMeshRenderer({self._model.name!r}, skinning={self._skinning!r})"


def _rest_pose(model: Model) -> ModelPose:
    return Animator(model)._instance.model_pose


def count_vertices(model: Model) -> int:
    return sum({vertex_key(mesh): len(mesh.positions) for mesh in model.meshes}.values())


def _as_skinning(skinning: Skinning) -> Skinning:
    if skinning not in ("cpu", "palette"):
        raise ArgumentError(f'skinning must be "cpu" or "palette", not {skinning!r}')
    return skinning


def _at_rest(model: Model) -> SkinTemplate:
    return SkinTemplate(model, model._prepared(_rest_pose))


def _scratch_skin(model: Model) -> Skin:
    skin = new_skin(model)
    allocate_vertices(skin, model)
    return skin


def _same_skeleton(one: Model, other: Model) -> bool:
    """Two loads of one file are as good as one."""
    if one is other:
        return True
    shapes = [
        (skeleton.joints, skeleton.morph_starts, dict(skeleton.model.pointers).keys())
        for skeleton in map(skeleton_of, (one, other))
    ]
    hierarchies = [[(node.name, node.parent) for node in model.nodes] for model in (one, other)]
    return (
        shapes[0] == shapes[1]
        and hierarchies[0] == hierarchies[1]
        and skeleton_of(one).pose_size == skeleton_of(other).pose_size
    )
