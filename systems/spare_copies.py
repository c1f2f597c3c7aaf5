"""A snapshot's copies of the components and constraints that are on no entity."""

import ctypes
from collections.abc import Callable
from functools import partial
from itertools import filterfalse
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

import numpy as np

from ..components.animator import Animator
from ..components.attachment import Attachment
from ..components.ik import constraints_in_use
from ..components.transform import Transform
from ..components.world.spares import is_own_spare, spares_of_existing_worlds
from ..components.world.state import WorldState
from ..engine.native.state import restore_row
from ..engine.native.structs import Span
from ..engine.rewind import StateCopy
from ..engine.tick import TickContext
from ..engine.transform import TransformState

_NO_ROWS: Span[Any] = Span(np.zeros(0, np.uint64))
Rewind = Callable[[Any], None]  # it must not hold the object that it is given, or snapshots would keep that for ever


class SpareCopies:
    """A foreign spare, which is a loading thread's or another world's, is rewound only once this world has used it."""

    def __init__(self) -> None:
        things = spares_of_existing_worlds()
        self._rewinds = WeakKeyDictionary({thing: _COPIERS.get(type(thing), _copy_other)(thing) for thing in things})
        self._foreign = WeakSet(filterfalse(is_own_spare, things))

    def restore(self, world: WorldState) -> None:
        constraints = set(constraints_in_use(world)) if self._foreign else ()
        for thing, rewind in [*self._rewinds.items()]:
            its_world = getattr(thing, "_world", None)
            is_ours = thing not in self._foreign or is_own_spare(thing) or thing in constraints
            if its_world is world or (its_world is None and is_ours):
                rewind(thing)


def _copy_transform(transform: Transform) -> Rewind:
    values = ctypes.string_at(transform._settled_row.address, ctypes.sizeof(TransformState))
    parent = transform._parent

    def rewind(spare: Transform) -> None:
        restore_row(spare._settled_row, values)
        if spare._parent is not parent and not (parent and (parent._world is None or parent._descends_from(spare))):
            spare._follow(parent, spare._anchor, spare._row.socket)

    return rewind


def _copy_animator(animator: Animator) -> Rewind:
    tick = TickContext()
    tick.animators = Span(np.array([animator._row.address], np.uint64))
    rows = StateCopy(tick, _NO_ROWS)
    references = animator._capture_references()

    def rewind(spare: Animator) -> None:
        spare._restore_references(references)
        rows.restore(tick)

    return rewind


def _copy_attachment(attachment: Attachment) -> Rewind:
    return partial(_rewind_attachment, attachment.entity, attachment.node, attachment.inherit_scale)


def _rewind_attachment(anchor: int | None, node: str | int, inherits_scale: bool, spare: Attachment) -> None:
    if spare._world is None:
        spare.inherit_scale = inherits_scale
        spare._set_anchor(anchor, node)


def _copy_other(thing: Any) -> Rewind:
    """A subclass of a component, or else a constraint."""
    for kind, copier in _COPIERS.items():
        if isinstance(thing, kind):
            return copier(thing)
    captured = thing._capture()
    return lambda spare: spare._restore(captured)


_COPIERS: dict[type, Callable[[Any], Rewind]] = {
    Transform: _copy_transform,
    Animator: _copy_animator,
    Attachment: _copy_attachment,
}
