"""Saving a world's animation whole, rewinding to it, and digesting it."""

import hashlib
import json
import struct
from collections.abc import Iterable
from typing import Any

import esper
import numpy as np

from ..components.attachment import Attachment
from ..components.clock import clock_components
from ..components.guarded import Guarded
from ..components.ik import constraints_in_use
from ..components.outfit import Wearer
from ..components.skinned_mesh_renderer import SkinnedMeshRenderer
from ..components.transform import NO_SOCKET, Transform, TransformRegistry
from ..components.world.change_tracker import entity_tables
from ..components.world.characters import CharacterRegistry
from ..components.world.journal import Journal
from ..components.world.state import WorldState
from ..engine.construction import constructed_once
from ..engine.errors import ArgumentError
from ..engine.rewind import StateCopy, hash_state
from .spare_copies import SpareCopies


class EntityChanges(frozenset[int]):
    """The entities that were `created` or `deleted` since a snapshot. As a set, it holds both."""

    created: frozenset[int]
    deleted: frozenset[int]

    @classmethod
    def _of(cls, created: frozenset[int], deleted: frozenset[int]) -> "EntityChanges":
        changes = cls(created | deleted)
        changes.created = created
        changes.deleted = deleted
        return changes


@constructed_once("_world")
class Snapshot(Guarded):
    """Everything that Gambol changes in one world, at one moment. It lives in this process's memory alone."""

    def __init__(self, world: WorldState) -> None:
        characters = world.service(CharacterRegistry)
        transforms = world.service(TransformRegistry).row_set
        self._world = world
        self._clock = (world.time, world.ticks, world.time_scale)
        self._entities = _living_entities()
        self._generation = world.generation
        # The copy points into these, so holding them keeps a dead entity's rows from being reused.
        self._transforms: list[Transform] = transforms.owners.copy()
        self._animators = characters.animators.owners.copy()
        self._instances = [animator._instance for animator in self._animators]
        self._modifiers = [animator._modifiers for animator in characters.with_modifiers.owners]
        self._outside_poses = {animator: animator._outside_pose for animator in characters.with_outside_pose.owners}
        self._rows = StateCopy(characters.tick, transforms.span)
        self._links = {t: (t._parent, t._anchor, t._row.socket) for t in self._transforms if t._parent or t._anchor}
        self._attachments = _attachments(world)
        self._constraints = {each: each._capture() for each in constraints_in_use(world)}
        self._spares = SpareCopies()
        world.service(Journal)
        self._services = {kind: service.capture() for kind, service in list(world.services.items())}

    def _restore(self, world: WorldState) -> EntityChanges:
        if world is not self._world:
            raise ArgumentError("this snapshot was taken in another world")
        world.time, world.ticks, world.time_scale = self._clock
        world.deferred.clear()  # the rest of a tick that no longer happened
        for animator, instance in zip(self._animators, self._instances, strict=True):
            if animator._instance is not instance:
                renderer = world.member(animator._entity, SkinnedMeshRenderer) if animator._world is world else None
                if renderer and renderer.model is animator.model is not instance.graph.model:
                    renderer.model = instance.graph.model
                animator._change_instance(instance)
            if animator._outside_pose is not self._outside_poses.get(animator):
                animator._set_outside_pose(self._outside_poses.get(animator))
            if instance.driven.length:  # it may have had no such buffer then
                instance.driven.array[:] = np.nan
            if instance.local_pose.length:
                instance.local_pose.array[:] = np.nan
        is_same_world = world.generation == self._generation
        if is_same_world:
            self._restore_attachments(world)
        self._rows.restore(world.service(CharacterRegistry).tick)
        self._restore_links(world)
        for constraint, captured in self._constraints.items():
            constraint._restore(captured)
        self._spares.restore(world)
        for kind, service in sorted(world.services.items(), key=lambda pair: pair[0] is not Journal):
            service.restore(self._services.get(kind))
        living = _living_entities()
        kept = living & self._entities if is_same_world else frozenset()
        return EntityChanges._of(living - kept, self._entities - kept)

    def _restore_attachments(self, world: WorldState) -> None:
        """What was picked up or dropped since goes back, component and all: a prop's values mean nothing without it."""
        now = _attachments(world)
        changed = [n for n in sorted({*now, *self._attachments}) if now.get(n) != self._attachments.get(n)]
        changed = [entity for entity in changed if entity in self._entities and esper.entity_exists(entity)]
        if not changed:
            return
        for entity in changed:
            esper.try_remove_component(entity, Attachment)
        world.sync()
        for transform in self._transforms:  # a parent taken since could make a cycle with an old attachment
            if transform._parent and transform._parent is not self._links.get(transform, (None,))[0]:
                transform._follow(None, transform._anchor, transform._row.socket)
        for entity in changed:
            if entity in self._attachments and (kept := self._attachments[entity])[0]._world is None:
                attachment, anchor, node, inherits_scale = kept
                attachment.inherit_scale = inherits_scale
                attachment._set_anchor(anchor, node)
                esper.add_component(entity, attachment)
        world.sync()

    def _restore_links(self, world: WorldState) -> None:
        """Parents go back to what they were. One that has died since leaves its child where the snapshot had it."""
        unlinked = (None, None, NO_SOCKET)
        linked = [t for t in self._transforms if t._parent or t._anchor or t in self._links]
        moved = [t for t in linked if t._world is None]  # the dead too, since the living are placed through them
        moved += [t for t in linked if t._world is world and (t._parent, t._anchor) != self._links.get(t, unlinked)[:2]]
        anchors = {t: (t._anchor, t._row.socket) for t in moved if t._anchor and t._world is world}  # by Attachments
        for transform in moved:
            transform._follow(*unlinked)
        for transform in moved:
            parent, anchor, socket = self._links.get(transform, unlinked)
            anchor, socket = anchors.get(transform, (anchor, socket))
            if not any(leader and leader._descends_from(transform) for leader in (parent, anchor)):
                transform._follow(parent, anchor, socket)
        for transform in sorted(moved, key=lambda t: t._world is None):  # the living first, as when an entity dies
            parent = transform._parent
            living = parent if parent and parent._world is world else None
            if transform in anchors:
                transform._follow(living, transform._anchor, transform._row.socket)
            elif transform._anchor or living is not parent:
                transform._stay_in_place(living)


def _attachments(world: WorldState) -> dict[int, tuple[Attachment, int | None, str | int, bool]]:
    return {n: (each, each.entity, each.node, each.inherit_scale) for n, each in world.members[Attachment].items()}


def _wearers(world: WorldState) -> dict[int, Wearer]:
    renderers = world.members[SkinnedMeshRenderer]
    return {n: renderers[n]._wearer for worn in world.service(CharacterRegistry).outfits.values() for n in worn}


def _living_entities() -> frozenset[int]:
    entities, doomed = entity_tables()
    return frozenset(entities).difference(doomed)


def checksum(world: WorldState) -> int:
    rows = hash_state(world.service(CharacterRegistry).tick, world.service(TransformRegistry).row_set.span, world.ticks)
    services: Iterable[Any] = sorted(world.services.values(), key=lambda service: type(service).__name__)
    state = bytearray(struct.pack("<qd", rows, world.time_scale))
    state += b"".join(service.digest() for service in services)
    state += b"".join(struct.pack("<qq", n, wearer.entity or 0) for n, wearer in sorted(_wearers(world).items()))
    state += b"".join(struct.pack("<qd?", entity, clock.speed, clock.paused) for entity, clock in clock_components())
    for entity, attachment in sorted(world.members[Attachment].items()):
        own = world.member(entity, Transform)
        parent = own and own._parent and own._parent._entity  # which it goes back to when it is dropped
        link = entity, attachment.entity, attachment.node, attachment.inherit_scale, parent
        state += json.dumps(link, default=int).encode()
    return int.from_bytes(hashlib.blake2b(state, digest_size=8).digest())
