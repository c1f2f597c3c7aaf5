"""Loading: the measurements of loading.py, and two shapes of file that invite quadratic cost."""

import json
import struct
from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle, islice

import loading
import numpy as np
from harness.figures import Figure
from harness.shared import shared_file
from harness.timing import race
from loading import FACTOR, MOST_GROWTH, least_seconds, peak_bytes

import gambol

_MOST_BVH_GROWTH = 1.3 * FACTOR
_ASSET = {"asset": {"version": "2.0"}}


def _knight() -> tuple[bytes, bytes, bytes]:
    """The file, its JSON and its binary chunk."""
    data = shared_file("conformance/models/KayKitKnight/Knight.glb").read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    return data, data[20 : 20 + length], data[28 + length :]


def _race(*works: Callable[[], object], rounds: int) -> list[float]:
    return race(*(partial(least_seconds, work, 1) for work in works), rounds=rounds)


def knight() -> Iterator[Figure]:
    data, text, _ = _knight()
    ours, theirs = _race(partial(gambol.load_model, data), partial(json.loads, text), rounds=15)
    yield Figure("Loading the KayKit Knight", ours, "json.loads", theirs, target=loading.MOST_TIMES_JSON)


def _with_unrelated_times(tracks: int, keys: int = 30) -> bytes:
    """One clip, in which no two tracks share a key time."""
    chance = np.random.default_rng(1)
    times = (np.arange(keys) + chance.permutation(tracks)[:, None] / tracks) / keys
    blob = np.concatenate([times, chance.random((tracks, 3 * keys))], axis=1).astype("<f4").tobytes()
    accessors = [
        {
            "bufferView": 0,
            "byteOffset": 4 * keys * (4 * track + skip),
            "componentType": 5126,
            "count": keys,
            "type": kind,
        }
        for track in range(tracks)
        for skip, kind in enumerate(("SCALAR", "VEC3"))
    ]
    clip = {
        "samplers": [{"input": 2 * track, "output": 2 * track + 1} for track in range(tracks)],
        "channels": [{"sampler": track, "target": {"node": track, "path": "translation"}} for track in range(tracks)],
    }
    stored = {"bufferViews": [{"buffer": 0, "byteLength": len(blob)}], "buffers": [{"byteLength": len(blob)}]}
    return loading.as_glb(
        _ASSET | stored | {"nodes": [{}] * tracks, "accessors": accessors, "animations": [clip]}, blob
    )


def _with_chain(nodes: int) -> bytes:
    links = [{"children": [number], "translation": [0, 0.1, 0]} for number in range(1, nodes)]
    return loading.as_glb(_ASSET | {"nodes": [*links, {}]}, b"")


def _load_and_pose(file: bytes) -> None:
    """Rigs and clips compile on first use, so that counts too."""
    model = gambol.load_model(file)
    gambol.Animator(model, clip=0 if model.clips else None)


def growth() -> Iterator[Figure]:
    data, text, blob = _knight()
    tree = json.loads(text)
    load = gambol.load_model
    # The Knight's own nodes and vertices load too quickly to time, so those start from ten Knights' worth.
    cases = {
        "the clips": (load, data, loading.with_more_clips(tree, blob)),
        "the nodes": (load, *(loading.with_nodes(tree, FACTOR**power) for power in (1, 2))),
        "the vertices": (load, *(loading.with_vertices(tree, blob, FACTOR**power) for power in (1, 2))),
        "the tracks, with unrelated key times": (_load_and_pose, *map(_with_unrelated_times, (100, 100 * FACTOR))),
        "the chain, 10,000 nodes": (_load_and_pose, _with_chain(10_000 // FACTOR), _with_chain(10_000)),
    }
    for name, (read, *files) in cases.items():
        small, large = (partial(read, file) for file in files)
        workload = f"Loading {FACTOR} times {name}"
        against = "the smaller file"
        ours, theirs = _race(large, small, rounds=3)
        yield Figure(f"{workload}: time", ours, against, theirs, target=MOST_GROWTH)
        yield Figure(f"{workload}: memory", peak_bytes(large), against, peak_bytes(small), target=MOST_GROWTH, unit="B")


def _with_frames(frames: int) -> bytes:
    """A real take, repeated to this many frames."""
    header, _, motion = shared_file("mocap/Male1_B3_Walk.bvh").read_text().partition("Frames:")
    _, frame_time, *rows = motion.strip().splitlines()
    return "\n".join([f"{header}Frames: {frames}", frame_time, *islice(cycle(rows), frames)]).encode()


def bvh() -> Iterator[Figure]:
    small, large = (partial(_load_and_pose, _with_frames(frames)) for frames in (3000, 3000 * FACTOR))
    workload = f"Loading {FACTOR} times the frames of BVH"
    against = "the smaller file"
    ours, theirs = _race(large, small, rounds=3)
    yield Figure(f"{workload}: time", ours, against, theirs, target=_MOST_BVH_GROWTH)
    yield Figure(
        f"{workload}: memory", peak_bytes(large), against, peak_bytes(small), target=_MOST_BVH_GROWTH, unit="B"
    )
