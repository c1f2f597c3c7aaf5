"""What windows and one-shots add to a crossfade, and that they add nothing to a character that uses none."""

from collections.abc import Iterator
from typing import Any

import esper
from harness.figures import Figure
from harness.shared import standard_model
from harness.timing import race
from harness.worlds import CROSSFADE, FADE, crossfading

import gambol

COUNT = 1000
WINDOWS = 20


def _with_windows() -> dict[str, Any]:
    """Each state has windows that overlap all through its clip, so a character crosses an edge every third tick."""
    starts = [0.9 * number / WINDOWS for number in range(WINDOWS)]
    marks = [{"Name": f"Window{number}", "Phase": [start, start + 0.12]} for number, start in enumerate(starts)]
    return CROSSFADE | {"States": [state | {"Windows": marks} for state in CROSSFADE["States"]]}


def windows() -> Iterator[Figure]:
    with crossfading(COUNT, controller=_with_windows()) as marked, crossfading(COUNT) as plain:
        ours, theirs = race(marked.seconds, plain.seconds, rounds=15)
        note = marked.profile()
        opened = [animator.windows for animator in marked.every(gambol.Animator)]
        assert len(set().union(*opened)) == WINDOWS and sum(map(bool, opened)) > 0.9 * COUNT, "windows stay shut"
    workload = f"{WINDOWS} windows, each of {COUNT:,}"
    yield Figure(workload, ours / COUNT, "no windows", theirs / COUNT, target=1.1, note=note)


def bystanders() -> Iterator[Figure]:
    """A plain crowd, in a world where one character has windows, an override, a one-shot, a cutscene and an outfit."""
    model = standard_model()
    with crossfading(COUNT) as plain, crossfading(COUNT) as mixed:
        guest = gambol.spawn(model, controller=_with_windows(), overrides={"Idle": "Walk"}, skinning="palette")
        outfit = gambol.spawn(model, follow=guest, skinning="palette")
        shot = esper.component_for_entity(guest, gambol.Animator).play_once("Idle", speed=1 / FADE)
        scene = gambol.animate(guest, [gambol.Keyframe(0, {"position.x": 0})])
        scene.add_clip(guest, "Walk", 0, duration=FADE)
        scene.play()
        ours, theirs = race(mixed.seconds, plain.seconds, rounds=15)
        mixed.enter()
        assert scene.playing and not shot.done
        for entity in (outfit, guest):
            esper.delete_entity(entity, immediate=True)
    workload = f"Crossfade beside one action hero, each of {COUNT:,}"
    yield Figure(workload, ours / COUNT, "without it", theirs / COUNT)
