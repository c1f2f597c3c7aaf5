"""The handles of one-shots across a load. What they play is part of each animator's own state."""

from collections.abc import Hashable, Sequence

from ...components.animator import Animator
from ...components.one_shot import OneShot, OneShotRegistry
from ...engine.data.overlay import Overlay
from ...engine.graph.overlays import is_playing_shot, shot_clip
from .entities import SavedEntity
from .references import Loader


class OneShotLoader:
    """Made before the animators are loaded, to note what they were playing."""

    def __init__(self, saved: Sequence[SavedEntity], loader: Loader) -> None:
        self._registry = loader.world.service(OneShotRegistry)
        found = [loader.world.member(loader.entity(each.entity), Animator) for each in saved if each.animator]
        self._animators = dict.fromkeys(filter(None, found))
        self._present = {
            _key(animator, shot._overlay): shot
            for animator in self._animators
            for shot in self._registry.playing(animator).values()
        }

    def resume(self) -> list[OneShot]:
        """One that was playing the same clip under the same mask keeps its handle. The others end with no call."""
        registry = self._registry
        registry.ended[:] = [shot for shot in registry.ended if shot._animator not in self._animators]
        return [
            self._handle_for(animator, overlay)
            for animator in self._animators
            for overlay in animator._instance.graph.overlays
            if is_playing_shot(animator._instance, overlay)
        ]

    def _handle_for(self, animator: Animator, overlay: Overlay) -> OneShot:
        namesake = self._present.get(_key(animator, overlay))
        return self._registry.resume(namesake) if namesake else self._registry.start(animator, overlay, None)


def _key(animator: Animator, overlay: Overlay) -> Hashable:
    return animator, overlay.name, shot_clip(animator._instance, overlay)
