"""The same crowd in Gambol and in another runtime, whose results must agree before either is timed."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np
from harness.figures import Figure
from harness.shared import VERTICES
from harness.timing import race
from harness.worlds import World, crossfading, phases, tick
from peers.panda import PandaCrowd
from peers.three import ThreeCrowd

import gambol

Peer = ThreeCrowd | PandaCrowd
_LOOP = 120  # ticks in one pass of the clips
_CHECKED_TICKS = 3
_CHECKED_CHARACTERS = 10
_TOLERANCE = 0.01  # runtimes blend rotations by slerp or by nlerp; a wrong phase or weight is off by far more


def _largest_gap(world: World, peer: Peer, skinned: bool) -> float:
    renderers = world.every(gambol.SkinnedMeshRenderer)
    gap = 0.0
    # panda3d-gltf drops a clip's last key, so the peers are compared away from the seam.
    checked = [number for number, phase in enumerate(phases(len(renderers))) if phase < 0.9][:_CHECKED_CHARACTERS]
    assert checked
    for _ in range(_CHECKED_TICKS):
        tick()
        peer.tick()
        for number in checked:
            ours = renderers[number].primitives[0].positions if skinned else renderers[number].palette
            gap = np.maximum(gap, np.abs(ours - peer.result(number)).max())
    return float(gap)


def _compare(kind: type[Peer], count: int, *, skinned: bool = False, target: float | None = None) -> Figure:
    skinning = "cpu" if skinned else "palette"
    with closing(kind(count, skinned)) as peer, crossfading(count, skinning=skinning) as world:
        gap = _largest_gap(world, peer, skinned)
        assert gap < _TOLERANCE, f"{peer.name} is {gap:.2g} away from our pose"
        batches = {"calls": _LOOP, "repeats": 10} if count == 1 else {"calls": 1, "repeats": 3}
        ours, theirs = race(lambda: world.seconds(**batches), lambda: peer.seconds(**batches))
    if skinned:
        workload, parts = f"Skinning {count} with unit normals, a vertex", count * VERTICES
    else:
        workload, parts = f"Crossfade, each of {count:,}" if count > 1 else "One crossfading character, the tick", count
    return Figure(workload, ours / parts, peer.name, theirs / parts, target=target, note=f"they agree within {gap:.1g}")


def one_character() -> Iterator[Figure]:
    yield _compare(ThreeCrowd, 1, target=0.5)


def three() -> Iterator[Figure]:
    yield _compare(ThreeCrowd, 1000)
    yield _compare(ThreeCrowd, 100, skinned=True)


def panda() -> Iterator[Figure]:
    yield _compare(PandaCrowd, 1)
    yield _compare(PandaCrowd, 1000)
    yield _compare(PandaCrowd, 100, skinned=True)
