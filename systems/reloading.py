"""Picks up controllers and clips whose files have changed."""

from functools import cache
from typing import Any, NamedTuple

from ..assets.library import newest
from ..components.animator import Animator
from ..components.loading import load_model
from ..components.world.state import WorldState
from ..engine.control.actor import FROM_STATE
from ..engine.control.building import Plan, plan_for
from ..engine.errors import AssetError, GambolError, log


class Reloaded(NamedTuple):
    """What `runtime.reload()` did."""

    entities: list[int]  # those that now run something newer
    errors: list[GambolError]  # one for each broken file, whose old version keeps running


class Reloader:
    def __init__(self, world: WorldState) -> None:
        self._world = world
        self._reported: set[str] = set()

    def reload(self) -> Reloaded:
        errors: dict[str, GambolError] = {}

        @cache
        def attempt(step: Any, *args: Any) -> Any:
            try:
                return step(*args)
            except GambolError as error:
                errors.setdefault(str(error), error)
                return None

        entities = []
        for entity, animator in sorted(self._world.members[Animator].items()):
            before = animator._mind.plan
            controller = before.controller and (attempt(newest, before.controller) or before.controller)
            catalogue = attempt(newest, before.catalogue) or before.catalogue
            plan: Plan | None = attempt(plan_for, before.model, controller, before.root, catalogue)
            stale = any(
                (model := attempt(load_model, clip.source)) and clip not in model.clips for clip in _borrowed(animator)
            )
            changed = plan is not None and ((controller, catalogue) != (before.controller, before.catalogue) or stale)
            if changed and attempt(_move, animator, plan):
                entities.append(entity)
        # A game may poll, so a file that stays broken is logged once.
        for message in errors.keys() - self._reported:
            log.warning("Not reloaded: %s", message)
        self._reported = set(errors)
        return Reloaded(entities, list(errors.values()))


def _borrowed(animator: Animator) -> list[Any]:
    """The clips from other files that an animator without a controller is playing."""
    mind = animator._mind
    if mind.plan.controller:
        return []
    layer = mind.layers[0]
    clips = [mind.clip_of(0, head) for head in (layer.current, layer.previous)[: 1 + (layer.fade == FROM_STATE)]]
    return [
        clip
        for clip in clips
        if clip and clip.source and clip.index is not None and clip not in mind.plan.catalogue.clips
    ]


def _move(animator: Animator, plan: Plan) -> bool:
    """A state that is gone gives way to its layer's start. A lone clip that is gone keeps playing, and is reported."""
    lost = animator._follow_plan(plan, whole=plan.controller is None, reloading=True)
    if lost and plan.controller is None:
        raise AssetError(lost[0])
    return True
