"""Other people's characters, each fading between its own pair of clips."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import esper
from harness.figures import Figure
from harness.shared import shared_file, yardstick_pose, yardstick_skinning
from harness.timing import race
from harness.worlds import BLEND, FADE, World

import gambol

KNIGHT = "conformance/models/KayKitKnight/Knight.glb"
UAL = "conformance/models/QuaterniusUAL/AnimationLibrary_Godot_Standard.gltf"
_POSED = 1000
_SKINNED = 100
_SHORTEST = 0.3  # seconds: the Knight's shorter clips are still poses


@contextmanager
def crossfading_crowd(model: gambol.Model, count: int, skinning: Any) -> Iterator[World]:
    chance = random.Random(1)
    clips = [clip for clip in model.clips if clip.duration > _SHORTEST]
    with World() as world:
        for _ in range(count):
            old, new = chance.sample(clips, 2)
            animator = esper.component_for_entity(gambol.spawn(model, clip=old, skinning=skinning), gambol.Animator)
            animator.phase = chance.random()
            animator.play(new, fade=FADE)
            animator.phase = chance.random()
        esper.process(BLEND * FADE)
        yield world
        assert all(animator.fading for animator in world.every(gambol.Animator)), "a character is not crossfading"
        world.assert_moving()


def _measure(name: str, file: str, target: float | None = None) -> Iterator[Figure]:
    model = gambol.load_model(shared_file(file))
    with crossfading_crowd(model, _POSED, "palette") as world:
        ours, theirs = race(lambda: world.seconds() / _POSED, lambda: yardstick_pose(_POSED))
        clips = len({animator.clip for animator in world.every(gambol.Animator)})
        profile = world.profile()
    workload = f"{name}, {clips} clips crossfading, each of {_POSED:,}"
    note = f"{len(model.nodes)} nodes, to the yardstick's 64; {profile}"
    yield Figure(workload, ours, "yardstick", theirs, target=target, note=note)
    vertices = sum(len(mesh.positions) for mesh in model.meshes)
    with crossfading_crowd(model, _SKINNED, "cpu") as world:
        ours, theirs = race(lambda: world.seconds() / (_SKINNED * vertices), lambda: yardstick_skinning(_SKINNED))
        normals = "with" if any(mesh.normals is not None for mesh in model.meshes) else "without"
        note = f"{vertices:,} vertices {normals} normals; {world.profile()}"
    yield Figure(f"{name}, skinning {_SKINNED}, a vertex", ours, "yardstick", theirs, note=note)


def knight() -> Iterator[Figure]:
    return _measure("KayKit Knight", KNIGHT, target=1)


def ual() -> Iterator[Figure]:
    return _measure("Quaternius UAL", UAL, target=1)


def fox() -> Iterator[Figure]:
    return _measure("Fox", "conformance/models/Fox/Fox.glb")
