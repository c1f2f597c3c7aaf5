"""Saving a world's animation whole, rewinding to it, and digesting it."""

import hashlib
import struct
from collections.abc import Iterable
from typing import Any

import esper
import numpy as np

from ..components.attachment import Attachment
from ..components.crowd import Crowd
from ..components.ik import IK
from ..components.scene import Scene
from ..components.transform import NO_SOCKET, Places, Transform
from ..engine.errors import ArgumentError
from ..engine.rewind import RowsCopy, digest_rows


class EntityChanges(frozenset[int]):
    """The entities that were `created` or `deleted` since a snapshot. As a set, it holds both."""

    created: frozenset[int]
    deleted: frozenset[int]

    @classmethod
    def between(cls, before: frozenset[int], after: frozenset[int]) -> "EntityChanges":
        """Compare two sets of entities."""
        changes = cls(before ^ after)
        changes.created, changes.deleted = after - before, before - after
        return changes


class Snapshot:
    """Everything that Gambol changes in one world, at one moment. It lives in this process's memory alone."""

    def __init__(self, scene: Scene) -> None:
        crowd, places = scene.service(Crowd), scene.service(Places).roster
        self._scene, self._clock = scene, (scene.time, scene.ticks, scene.time_scale)
        self._entities = _living_entities()
        # The copy points into these, so holding them keeps a dead entity's rows from being reused.
        self._transforms: list[Transform] = places.owners.copy()
        self._animators = crowd.actors.owners.copy()
        self._minds = [animator._mind for animator in self._animators]
        self._rows = RowsCopy(crowd.stage, places.span)
        self._links = {t: (t._parent, t._anchor, t._row.socket) for t in self._transforms if t._parent or t._anchor}
        self._attachments = [(each, each.entity, each.node) for each in scene.members[Attachment].values()]
        self._constraints = {each: each._capture() for ik in scene.members[IK].values() for each in ik.constraints}
        self._services = {kind: service.capture() for kind, service in list(scene.services.items())}

    def _restore(self, scene: Scene) -> EntityChanges:
        if scene is not self._scene:
            raise ArgumentError("this snapshot was taken in another world")
        scene.time, scene.ticks, scene.time_scale = self._clock
        for animator, mind in zip(self._animators, self._minds, strict=True):
            if animator._mind is not mind:
                animator._change_mind(mind)
            if mind.driven.length:  # it may have had no such buffer then
                mind.driven.array[:] = np.nan
        self._restore_attachments(scene)
        self._rows.restore(scene.service(Crowd).stage)
        self._restore_links(scene)
        for constraint, captured in self._constraints.items():
            constraint._restore(captured)
        for kind, service in list(scene.services.items()):
            service.restore(self._services.get(kind))
        return EntityChanges.between(self._entities, _living_entities())

    def _restore_attachments(self, scene: Scene) -> None:
        moved = [
            entry
            for entry in self._attachments
            if entry[0]._scene is scene and entry[1:] != (entry[0].entity, entry[0].node)
        ]
        for attachment, _, _ in moved:
            attachment.entity = None
        for attachment, entity, node in moved:
            attachment._point_at(entity, node)

    def _restore_links(self, scene: Scene) -> None:
        """Parents go back to what they were. One that has died since leaves its child where the snapshot had it."""
        unlinked = (None, None, NO_SOCKET)
        linked = [t for t in self._transforms if t._parent or t._anchor or t in self._links]
        moved = [t for t in linked if t._scene is None]  # the dead too, since the living are placed through them
        moved += [t for t in linked if t._scene is scene and (t._parent, t._anchor) != self._links.get(t, unlinked)[:2]]
        anchors = {t: (t._anchor, t._row.socket) for t in moved if t._anchor and t._scene is scene}  # by Attachments
        for transform in moved:
            transform._follow(*unlinked)
        for transform in moved:
            parent, anchor, socket = self._links.get(transform, unlinked)
            anchor, socket = anchors.get(transform, (anchor, socket))
            if not any(leader and leader._descends_from(transform) for leader in (parent, anchor)):
                transform._follow(parent, anchor, socket)
        for transform in moved:
            parent = transform._parent
            living = parent if parent and parent._scene is scene else None
            if transform in anchors:
                transform._follow(living, transform._anchor, transform._row.socket)
            elif transform._anchor or living is not parent:
                transform._stay_in_place(living)


def _living_entities() -> frozenset[int]:
    return frozenset(filter(esper.entity_exists, esper.get_entities()))


def checksum(scene: Scene) -> int:
    rows = digest_rows(scene.service(Crowd).stage, scene.service(Places).roster.span)
    services: Iterable[Any] = sorted(scene.services.values(), key=lambda service: type(service).__name__)
    state = struct.pack("<qd", rows, scene.time_scale) + b"".join(service.digest() for service in services)
    return int.from_bytes(hashlib.blake2b(state, digest_size=8).digest())
