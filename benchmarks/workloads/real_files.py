"""What exporters really write: many clips, rounding noise, shared vertex buffers and sparse morph targets."""

import gc
import time
import tracemalloc
from collections.abc import Iterator
from typing import Any

import esper
import numpy as np
from harness.figures import Figure, quantity
from harness.gltf import GltfFile
from harness.shared import shared_file
from harness.timing import race
from harness.worlds import World

import gambol

from .real_models import KNIGHT


def _fresh_knight() -> gambol.Animator:
    return gambol.Animator(gambol.load_model(shared_file(KNIGHT).read_bytes()))


def _play_all(animator: gambol.Animator) -> None:
    for clip in animator.model.clips:
        animator.play(clip)


def first_play() -> Iterator[Figure]:
    """The mean over the Knight's clips. Its target is against the released build."""

    def seconds() -> float:
        animator = _fresh_knight()
        start = time.thread_time()
        _play_all(animator)
        return (time.thread_time() - start) / len(animator.model.clips)

    with World():
        ours, theirs = race(seconds, lambda: _load_seconds(shared_file(KNIGHT).read_bytes()))
    yield Figure("The first play of a Knight clip", ours, "loading the Knight", theirs)


def _load_seconds(file: bytes) -> float:
    start = time.thread_time()
    gambol.load_model(file)
    return time.thread_time() - start


def prepared_clips() -> Iterator[Figure]:
    """All that playing every clip leaves allocated, Python's objects too. Its target is against the released build."""
    with World():
        _play_all(_fresh_knight())  # pays for the kernels
        animator = _fresh_knight()
        tracemalloc.start()
        _play_all(animator)
        gc.collect()
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
    keys = sum(channel.values.nbytes for clip in animator.model.clips for channel in clip.channels)
    yield Figure("The Knight's prepared clips", size, "their keys", keys, unit="B")


def _race_ticks(*files: bytes, count: int = 1, skinning: Any = "cpu") -> list[float]:
    """The tick of a crowd of each file."""
    worlds = []
    for file in files:
        worlds.append(World())
        model = gambol.load_model(file)
        for _ in range(count):
            gambol.spawn(model, clip=0, skinning=skinning)
    seconds = race(*(world.seconds for world in worlds))
    for world in worlds:
        world.assert_moving()
    return seconds


def _turning(nodes: int) -> GltfFile:
    """A chain of nodes, of which the first turns."""
    file = GltfFile([*({"children": [node], "translation": [0, 0.1, 0]} for node in range(1, nodes)), {}])
    file.channel(0, "rotation", [[0, 0, 0, 1], [0, 0.6, 0, 0.8]])
    return file


def _with_still_scales(noise: float) -> bytes:
    file = _turning(60)
    for node in range(60):
        file.channel(node, "scale", [[1, 1, 1], [1, 1 - noise, 1 + noise]], "STEP")
    file.mesh(59, [{"attributes": {"POSITION": file.accessor(np.eye(3))}}])
    return file.glb()


def _hair(strands: int, vertices: int = 24_000) -> bytes:
    file = _turning(2)
    points, normals = np.random.default_rng(1).random((2, vertices, 3))
    attributes = {"POSITION": file.accessor(points), "NORMAL": file.accessor(normals)}
    pieces = np.arange(vertices, dtype=np.uint32).reshape(strands, -1, 1)
    file.mesh(1, [{"attributes": attributes, "indices": file.accessor(piece)} for piece in pieces])
    return file.glb()


def _face(targets: int, vertices: int = 50_000, weighted: int = 5) -> bytes:
    """Each target moves a tenth of the vertices, scattered all over. The first few have weight."""
    chance = np.random.default_rng(1)
    file = _turning(2)
    attributes = {"POSITION": file.accessor(chance.random((vertices, 3)))}
    moved = [np.sort(chance.permutation(vertices)[: vertices // 10]) for _ in range(targets)]
    morphs = [{"POSITION": file.sparse_accessor(vertices, rows, chance.random((len(rows), 3)))} for rows in moved]
    file.mesh(1, [{"attributes": attributes, "targets": morphs, "mode": 0}])
    file.nodes[1]["weights"] = [0.5] * weighted + [0] * (targets - weighted)
    return file.glb()


def slow_paths() -> Iterator[Figure]:
    noisy, exact = _race_ticks(_with_still_scales(1e-7), _with_still_scales(0), count=1000, skinning="palette")
    yield Figure("1,000 with rounding in their STEP keys", noisy, "exact keys", exact, target=1.1)

    many, one = _race_ticks(_hair(100), _hair(1))
    yield Figure("100 primitives on one vertex buffer", many, "one primitive", one, target=1.1)

    face = _face(500)
    many, few = _race_ticks(face, _face(5))
    yield Figure("A face with 5 of 500 sparse morphs weighted", many, "only those 5", few, target=1.1)

    with World():
        tracemalloc.start()
        gambol.spawn(gambol.load_model(face))
        esper.process(0)
        size, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
    note = f"{quantity(peak, 'B')} at the peak"
    yield Figure("That face, loaded and spawned", size, "its file", len(face), target=3, unit="B", note=note)
