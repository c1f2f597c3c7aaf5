"""How long the KayKit Knight takes to load, against `json.loads`, and how that grows with its size.

    python benchmarks/loading.py [Knight.glb]

Exits with 1 if the load takes over 10 times `json.loads`, or if ten times the data costs over 20 times as much.
"""

import copy
import gc
import json
import struct
import sys
import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import gambol

KNIGHT = Path(__file__).resolve().parents[2] / "shared/conformance/models/KayKitKnight/Knight.glb"
MOST_TIMES_JSON = 10
FACTOR = 10
MOST_GROWTH = 20
Tree = dict[str, Any]


def least_seconds(work: Callable[[], object], runs: int) -> float:
    times = []
    for _ in range(runs):
        gc.collect()
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def as_glb(tree: Tree, blob: bytes) -> bytes:
    text = json.dumps(tree, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    body = struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(blob), b"BIN\0") + blob
    return struct.pack("<4sII", b"glTF", 2, 12 + len(body)) + body


def with_more_clips(tree: Tree, blob: bytes) -> bytes:
    """Each copy has its own accessors, buffer views and bytes, so that nothing is read once and shared."""
    grown = copy.deepcopy(tree)
    for number in range(1, FACTOR):
        accessors = number * len(tree["accessors"])
        views = number * len(tree["bufferViews"])
        grown["bufferViews"] += [
            v | {"byteOffset": v.get("byteOffset", 0) + number * len(blob)} for v in tree["bufferViews"]
        ]
        grown["accessors"] += [a | {"bufferView": a["bufferView"] + views} for a in tree["accessors"]]
        for clip in tree["animations"]:
            samplers = [
                s | {"input": s["input"] + accessors, "output": s["output"] + accessors} for s in clip["samplers"]
            ]
            grown["animations"].append(clip | {"samplers": samplers})
    return as_glb(grown | {"buffers": [{"byteLength": FACTOR * len(blob)}]}, blob * FACTOR)


def with_nodes(tree: Tree, copies: int) -> bytes:
    """The hierarchy alone, many times over."""
    count = len(tree["nodes"])
    nodes = [
        {key: node[key] for key in ("name", "translation", "rotation", "scale") if key in node}
        | {"children": [child + number * count for child in node.get("children", [])]}
        for number in range(copies)
        for node in tree["nodes"]
    ]
    return as_glb({"asset": tree["asset"], "nodes": nodes}, b"")


def with_vertices(tree: Tree, blob: bytes, copies: int) -> bytes:
    """The meshes without the clips, each array repeated end to end."""
    kept = {key: copy.deepcopy(tree[key]) for key in ("asset", "scenes", "nodes", "meshes", "skins")}
    accessors = []
    views = []
    data = bytearray()

    def repeated(index: int, times: int) -> int:
        accessor = tree["accessors"][index]
        view = tree["bufferViews"][accessor["bufferView"]]
        views.append({"buffer": 0, "byteOffset": len(data), "byteLength": view["byteLength"] * times})
        data.extend(blob[view.get("byteOffset", 0) :][: view["byteLength"]] * times)
        data.extend(bytes(-len(data) % 4))
        accessors.append(accessor | {"bufferView": len(views) - 1, "count": accessor["count"] * times})
        return len(accessors) - 1

    for skin in kept["skins"]:
        skin["inverseBindMatrices"] = repeated(skin["inverseBindMatrices"], 1)
    for mesh in kept["meshes"]:
        mesh["primitives"] = [
            {
                "attributes": {name: repeated(index, copies) for name, index in primitive["attributes"].items()},
                "indices": repeated(primitive["indices"], copies),
            }
            for primitive in mesh["primitives"]
        ]
    stored = {"accessors": accessors, "bufferViews": views, "buffers": [{"byteLength": len(data)}]}
    return as_glb(kept | stored, bytes(data))


def main() -> int:
    data = Path(sys.argv[1] if len(sys.argv) > 1 else KNIGHT).read_bytes()
    (length,) = struct.unpack_from("<I", data, 12)
    text = data[20 : 20 + length]
    blob = data[28 + length :]

    parse = least_seconds(partial(json.loads, text), 7)
    load = least_seconds(partial(gambol.load_model, data), 7)
    print(f"json.loads {parse * 1000:.1f} ms, load_model {load * 1000:.1f} ms")
    print(f"{load / parse:.1f} times json.loads (target: {MOST_TIMES_JSON})")
    passed = load <= MOST_TIMES_JSON * parse

    # The Knight's own nodes and vertices load too quickly to time, so those start from ten Knights' worth.
    tree = json.loads(text)
    sizes = {
        "clips": (data, with_more_clips(tree, blob)),
        "nodes": (with_nodes(tree, FACTOR), with_nodes(tree, FACTOR**2)),
        "vertices": (with_vertices(tree, blob, FACTOR), with_vertices(tree, blob, FACTOR**2)),
    }
    for name, files in sizes.items():
        small, large = (partial(gambol.load_model, file) for file in files)
        time_growth = least_seconds(large, 2) / least_seconds(small, 5)
        memory_growth = peak_bytes(large) / peak_bytes(small)
        print(f"{FACTOR} times the {name}: {time_growth:.1f} times the time, {memory_growth:.1f} times the memory")
        passed &= max(time_growth, memory_growth) <= MOST_GROWTH
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
