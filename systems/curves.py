"""The tick of curve players."""

from collections.abc import Hashable
from typing import Any

from ..components.binding.selection import labels_of
from ..components.rewindable import by_start_order
from ..components.world.curves import CurveMixer, MixTarget


def tick_curves(mixer: CurveMixer) -> None:
    """Advance every running player, mix the players on each property, and write the results."""
    world = mixer.world
    _update_bindings(mixer)
    halting = mixer.moving.run(world.dt, world.unscaled_dt)
    for player in sorted(mixer.moving.with_callables, key=by_start_order):
        try:
            player._playback.call_easings()
        except Exception as error:
            player.stop()
            world.errors.append(error)
    for player in halting:
        clock = player._playback.clock
        player._playback.set_weight(player._weight, max(clock.leftover, 0.0) / (clock.speed or 1.0))
    if changed := mixer.mixes.run():
        _write_changed(mixer, dict.fromkeys(changed))
    for player in halting:
        if player._playback.clock.at_stop:  # unless a setter has set it going again
            player._halt()


def _update_bindings(mixer: CurveMixer) -> None:
    """Follow the entities that have changed, and the selectors and groups that can change unannounced."""
    mixer.world.sync()
    if mixer.world_changed:
        outdated = mixer.outdated_matches()
        changed, mixer.changed_entities = mixer.changed_entities, set()
        mixer.world_changed = False
        concerned = _concerned_bindings(mixer, changed)
        for bindings in sorted(concerned, key=by_start_order):
            bindings.update(concerned[bindings])
        mixer.rebind(outdated)
    for bindings in sorted(mixer.polling, key=by_start_order):
        bindings.update(())


def _concerned_bindings(mixer: CurveMixer, changed: set[int]) -> dict[Any, list[int]]:
    """For each selector, those of the changed entities that fit it until now or may fit it from now on."""
    concerned: dict[Any, list[int]] = {bindings: [] for bindings in mixer.unsettled}
    mixer.unsettled.clear()
    for entity in changed if mixer.selecting else ():
        for listed in filter(None, map(mixer.selecting.get, (entity, *labels_of(entity)))):
            for bindings in listed:
                concerned.setdefault(bindings, []).append(entity)
    return concerned


def _write_changed(mixer: CurveMixer, changed: dict[MixTarget, None]) -> None:
    """Write the changed results that no kernel could."""
    shared: dict[Hashable, None] = {}
    for target in changed:
        if target.has_siblings:
            shared[target.accessor.key] = None
        else:
            _write(mixer, target)
    # Writing a whole value would wipe out an element that has not changed, so that is written again.
    for key in shared:
        for _, target in sorted(mixer.targets.get(key, {}).items()):
            if not target.has_sink and (target.states[0].written or target in changed):
                _write(mixer, target)


def _write(mixer: CurveMixer, target: MixTarget) -> None:
    try:
        if target.inputs:  # an earlier setter may have stopped its players
            target.accessor.set(target.value)
    except Exception as error:
        mixer.world.errors.append(error)
        for source in [*target.inputs]:
            source.player.stop()
