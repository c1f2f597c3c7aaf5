"""What the parts of the Animator class share."""

from collections.abc import Iterable
from typing import Any

from ..engine.data.clip import Clip
from ..engine.errors import UnknownNameError, no_such
from ..engine.graph.added_events import AddedEvents
from ..engine.graph.animator_data import AnimatorData
from ..engine.graph.instance import GraphInstance
from ..engine.modifiers.stack import ModifierStack
from ..engine.outside_poses import OutsidePose
from .clip_lookup import find_clip
from .listeners import Listeners
from .node_handle import NodeHandle
from .world.state import Component

ClipSource = Clip | str | int


class AnimatorBase(Component, abstract=True):
    __slots__ = (
        "_added_events",
        "_handles",
        "_instance",
        "_listeners",
        "_modifiers",
        "_outside_pose",
        "_parameter_words",
        "_row",
        "_words",
    )
    _lock_free = ("set", "unscaled", "pose_interval", "root_delta", "node", "on")
    _lock_free += ("state", "clip", "time", "finished", "fading", "seek")  # its base layer takes the lock
    _lock_free += ("play",)  # it takes the lock itself, which is quicker with keyword arguments

    _row: AnimatorData
    _instance: GraphInstance
    _parameter_words: dict[str, int]  # where each parameter lies in `_words`
    _words: Any  # the instance's state, as float64s
    _listeners: Listeners | None
    _added_events: AddedEvents | None
    _handles: dict[int, NodeHandle] | None
    _modifiers: ModifierStack
    _outside_pose: OutsidePose | None

    def _find_clip(self, clip: ClipSource) -> Clip:
        return find_clip(self._instance.graph.clip_source, clip)

    def _unknown(self, kind: str, name: object, known: Iterable[str]) -> UnknownNameError:
        controller = self._instance.graph.controller
        if controller is None:
            return UnknownNameError(f'no {kind} "{name}": this animator has no controller')
        return UnknownNameError(f"{controller.name}: {no_such(kind, name, known)}")
