"""What controllers, blends, layers, root motion and IK add to a crossfade."""

import time
import timeit
from collections.abc import Iterator
from typing import Any

import esper
import numpy as np
from harness.figures import Figure
from harness.shared import STANDARD, shared_file, standard_model
from harness.timing import race
from harness.worlds import FADE, World, compiled, crossfading, phases
from pyglm import glm

import gambol

COUNT = 1000
_LIMBS = (("Joint2", "Joint3", "Joint4"), ("Joint9", "Joint10", "Joint11"))


def _large_controller() -> dict[str, Any]:
    """Ten states and thirty transitions. Nine of those leave Walk, so each tick tries nine and finds none."""
    ring = ["Idle", "Walk", "Run", "Crouch", "Jump", "Fall", "Land", "Attack", "Hurt", "Dead"]
    from_any = {
        "Dead": "Health <= 0",
        "Hurt": "Hit and Health > 0",
        "Attack": "Swing and Grounded",
        "Jump": "Leap and Grounded",
        "Fall": "not Grounded and Rise < -0.1",
        "Crouch": "Grounded and Ducking",
    }
    onward = ("Speed > 2 and Grounded", "Speed <= 0.1 or Ducking", "Speed * Speed + Rise * Rise > 25")
    transitions = [{"From": "Any", "To": to, "When": when, "Fade": 0.1} for to, when in from_any.items()]
    transitions.append({"From": "Idle", "To": "Walk", "When": "Speed > 0.1", "Fade": FADE})
    transitions += [
        {"From": ring[state], "To": ring[(state + step) % len(ring)], "When": when, "Fade": 0.2}
        for state in range(1, len(ring))
        for step, when in enumerate(onward, 1)
    ]
    return {
        "Parameters": {"Speed": 1, "Rise": 0, "Health": 100, "Grounded": True, "Ducking": False},
        "Triggers": ["Hit", "Swing", "Leap"],
        "States": [{"Name": name, "Clip": ring[number % 2]} for number, name in enumerate(ring)],
        "Transitions": transitions[:30],
    }


def controller() -> Iterator[Figure]:
    with crossfading(COUNT, controller=_large_controller()) as steered, crossfading(COUNT, controller=None) as plain:
        assert np.allclose(steered.palettes(), plain.palettes(), atol=1e-5), "the two crowds are posed differently"
        ours, theirs = race(steered.seconds, plain.seconds, rounds=15)
        note = steered.profile()
    workload = f"10 states and 30 transitions, each of {COUNT:,}"
    yield Figure(workload, ours / COUNT, "no controller", theirs / COUNT, target=1.15, note=note)


class _Empty:
    def set(self, name: str, value: float) -> None:
        pass


def set_parameter() -> Iterator[Figure]:
    """The loop's own time is taken off both sides."""
    calls = 10
    passes = 5000

    def seconds(statement: str, subject: object) -> float:
        timer = timeit.Timer(statement * calls, "target = subject", time.thread_time, {"subject": subject})
        return min(timer.repeat(5, passes)) / (calls * passes)

    with crossfading(1) as world:
        (animator,) = world.every(gambol.Animator)
        call = "target.set('Speed', 0.5);"
        sides = lambda: seconds(call, animator), lambda: seconds(call, _Empty()), lambda: seconds("pass;", None)
        ours, theirs, loop = race(*sides, every_side=True)
        assert animator.get("Speed") == 0.5
    yield Figure("Animator.set", ours - loop, "an empty method", theirs - loop, target=3)


def _full_controller() -> dict[str, Any]:
    third = f"{shared_file(STANDARD)}#Animation/Idle"
    clips = [{"Clip": "Idle", "X": 0, "Y": 0}, {"Clip": "Walk", "X": 1, "Y": 0}, {"Clip": third, "X": 0, "Y": 1}]
    upper = {"Mask": ["Joint43", "Joint50", "Joint57"], "Weight": 0.8, "States": [{"Name": "Wave", "Clip": "Walk"}]}
    return {
        "Parameters": {"Speed": 0.4, "Turn": 0.3},
        "States": [{"Name": "Move", "Blend": {"X": "Speed", "Y": "Turn", "Clips": clips}}],
        "Layers": [{"Name": "Upper", **upper}],
    }


def _spawn_full(shared_controller: gambol.Controller | None, phase: float) -> int:
    entity = gambol.spawn(standard_model(), controller=shared_controller, skinning="palette")
    animator = esper.component_for_entity(entity, gambol.Animator)
    animator.root_motion = True
    animator.phase = phase
    animator.layer("Upper").seek(2 * (1 - phase))
    limbs = []
    for upper, middle, end in _LIMBS:
        root, tip = (glm.vec3(animator.node_world_matrix(node)[3]) for node in (upper, end))
        limbs.append(gambol.TwoBone(upper, middle, end, glm.mix(root, tip, 0.8)))
    esper.add_component(entity, gambol.IK(*limbs))
    return entity


def _assert_full(world: World) -> None:
    """Every feature is at work in every character."""
    world.assert_moving()
    for animator in world.every(gambol.Animator):
        assert sum(weight > 0.2 for weight in animator.layer(0).clip_weights.values()) == 3
        assert animator.layer("Upper").weight > 0 and glm.length(animator.root_delta.translation) > 0
    for limb in range(len(_LIMBS)):
        solved = world.palettes()
        for component in world.every(gambol.IK):
            component.constraints[limb].weight = 0
        esper.process(0.0)
        assert (world.palettes() != solved).any(axis=(1, 2, 3)).all(), "an IK chain does nothing"


def full_character() -> Iterator[Figure]:
    with crossfading(COUNT) as plain, World() as full:
        shared_controller = compiled(_full_controller())
        for phase in phases(COUNT):
            _spawn_full(shared_controller, phase)
        ours, theirs = race(full.seconds, plain.seconds)
        note = full.profile()
        _assert_full(full)
    workload = f"Blend of 3, layer, root motion, 2 IK, each of {COUNT:,}"
    yield Figure(workload, ours / COUNT, "a crossfade", theirs / COUNT, target=3, note=note)


def _hills(points: np.ndarray) -> np.ndarray:
    return 0.1 * np.sin(points[:, 0]) + 0.1 * np.sin(points[:, 2])


def planted_feet() -> Iterator[Figure]:
    """The standard character's clips have no footfalls to find, so markers give them."""
    markers = {"Left": [0.1], "Right": [0.6]}
    clips = [{"Clip": name, "X": x, "Markers": markers} for x, name in enumerate(("Idle", "Walk"))]
    move = {"Name": "Move", "Blend": {"X": "Speed", "Sync": "Feet", "Clips": clips}}
    with crossfading(COUNT) as plain, World() as planted:
        shared_controller = compiled({"Parameters": {"Speed": 0.6}, "States": [move]})
        feet = gambol.FootPlant(_hills, feet=[end for _, _, end in _LIMBS])
        for number, phase in enumerate(phases(COUNT)):
            place = (number % 100, 0, number // 100)
            entity = gambol.spawn(standard_model(), controller=shared_controller, position=place, skinning="palette")
            esper.component_for_entity(entity, gambol.Animator).phase = phase
            esper.add_component(entity, gambol.IK(feet))
        ours, theirs = race(planted.seconds, plain.seconds)
        note = planted.profile()
        planted.assert_moving()
        solved = planted.palettes()
        feet.weight = 0
        esper.process(0.0)
        assert (planted.palettes() != solved).any(axis=(1, 2, 3)).all(), "a character's feet are not planted"
    workload = f"Synced blend with FootPlant, each of {COUNT:,}"
    yield Figure(workload, ours / COUNT, "a crossfade", theirs / COUNT, target=3, note=note)


def bystanders() -> Iterator[Figure]:
    """A crowd that uses none of those features, in a world where one character uses them all."""
    with crossfading(COUNT) as plain, crossfading(COUNT) as mixed:
        guest = _spawn_full(compiled(_full_controller()), 0.5)
        ours, theirs = race(mixed.seconds, plain.seconds, rounds=15)
        mixed.enter()
        esper.delete_entity(guest, immediate=True)
    workload = f"Crossfade beside one such character, each of {COUNT:,}"
    yield Figure(workload, ours / COUNT, "without it", theirs / COUNT)
