"""What `gambol inspect` says about a model, as data and as text."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ...engine.data.clip import Clip
from ...engine.data.mesh import Mesh
from ...engine.data.model import Model
from ...engine.pose.gait import footfalls, ground_speed
from ...engine.pose.root_path import root_path
from ...engine.retarget.root_node import find_root
from ..extent import rest_bounds
from ..terminal import plain
from .starter import clip_reference

Summary = dict[str, Any]
_DEEPEST_INDENT = 32


def summarize(model: Model, file_name: str) -> Summary:
    """JSON-ready data. References begin with `file_name`."""
    root = find_root(model)
    box = rest_bounds(model)
    return {
        "file": file_name,
        "bounds": None if box is None else {"min": _rounded(box[0]), "max": _rounded(box[1])},
        "nodes": [
            {
                "index": node.index,
                "name": node.name,
                "parent": node.parent,
                "children": list(node.children),
                "morph_targets": list(node.morph_names),
            }
            for node in model.nodes
        ],
        "skeletons": [
            {
                "index": skeleton.index,
                "name": skeleton.name,
                "reference": f"{file_name}#Skeleton/{skeleton.index}",
                "joints": list(skeleton.joints),
            }
            for skeleton in model.skeletons
        ],
        "meshes": [_mesh(mesh) for mesh in model.meshes],
        "root": root,
        "humanoid": None if model.humanoid is None else dict(model.humanoid),
        "facing": _rounded(np.array(model.facing)),
        "clips": [_clip(model, clip, root, file_name) for clip in model.clips],
        "repairs": list(model.repairs),
    }


def _mesh(mesh: Mesh) -> Summary:
    return {
        "node": mesh.node,
        "index": mesh.index,
        "vertices": len(mesh.positions),
        "triangles": len(mesh.indices) // 3,
        "skeleton": mesh.skeleton,
        "morph_targets": len(mesh.targets),
        "material": mesh.material.name,
        "textured": mesh.material.image is not None,
    }


def _clip(model: Model, clip: Clip, root: int | None, file_name: str) -> Summary:
    travel, turn = _root_travel(clip, root)
    speed = ground_speed(clip, model)
    return {
        "index": clip.index,
        "name": clip.name,
        "reference": clip_reference(model, clip, file_name),
        "duration": clip.duration,
        "channels": len(clip.channels),
        "keys": sum(len(channel.times) for channel in clip.channels),
        "root_travel": travel,
        "root_turn": turn,
        "ground_speed": None if speed is None else round(speed, 6),
        "footfalls": {side: _rounded(np.array(times)) for side, times in footfalls(clip, model).items()},
    }


def _root_travel(clip: Clip, root: int | None) -> tuple[list[float], float]:
    """What root motion moves an entity by in one pass: metres, and degrees about +Y."""
    if root is None:
        return [0.0, 0.0, 0.0], 0.0
    with np.errstate(all="ignore"):
        x, _, z, yaw = root_path(clip, root).steps[-1]
    *travel, turn = _rounded(np.array([x, 0, z, np.degrees(yaw)]))
    return travel, turn


def _rounded(numbers: np.ndarray) -> list[float]:
    return [round(number, 6) + 0.0 for number in np.nan_to_num(numbers).tolist()]


def as_text(summary: Summary) -> Iterator[str]:
    """Lines for a person. No name from the file can break one or steer the terminal."""
    nodes = summary["nodes"]
    yield plain(summary["file"])
    if bounds := summary["bounds"]:
        sides = (f"{high - low:.3g}" for low, high in zip(bounds["min"], bounds["max"], strict=True))
        yield "At rest it is {} m wide, {} m tall and {} m deep.".format(*sides)
    yield from _section("Nodes", len(nodes), _tree(summary))
    yield from _humanoid(summary)
    rows = [(item["reference"], item["name"], len(item["joints"])) for item in summary["skeletons"]]
    yield from _section("Skeletons", len(rows), _table(("reference", "name", "joints"), rows))
    rows = [
        (
            _label(nodes[mesh["node"]]),
            *(mesh[key] for key in ("index", "vertices", "triangles")),
            "rigid" if mesh["skeleton"] is None else f"skeleton {mesh['skeleton']}",
            mesh["morph_targets"],
            (mesh["material"] + " (textured)" * mesh["textured"]).strip(),
        )
        for mesh in summary["meshes"]
    ]
    heads = "node", "primitive", "vertices", "triangles", "moved as", "morphs", "material"
    yield from _section("Meshes", len(rows), _table(heads, rows))
    rows = [
        (clip["index"], clip["reference"], clip["duration"], clip["keys"], _travel(clip)) for clip in summary["clips"]
    ]
    root = "" if summary["root"] is None else f" (of {_label(nodes[summary['root']])})"
    yield from _section("Clips", len(rows), _table(("#", "reference", "seconds", "keys", f"root travel{root}"), rows))
    yield from _section("Repairs", len(summary["repairs"]), iter(summary["repairs"]))


def _humanoid(summary: Summary) -> Iterator[str]:
    yield ""
    if not (bones := summary["humanoid"]):
        yield "Humanoid: no"
        return
    facing = summary["facing"]
    axes = [("+" if value > 0 else "-") + axis for axis, value in zip("XYZ", facing, strict=True) if abs(value) == 1]
    direction = axes[0] if axes else "({:.2f}, {:.2f}, {:.2f})".format(*facing)
    yield f"Humanoid: {len(bones)} bones, facing {direction}"
    rows = [(bone, _label(summary["nodes"][index])) for bone, index in bones.items()]
    yield from (f"  {plain(line)}".rstrip() for line in _table(("bone", "node"), rows))


def _section(title: str, count: int, lines: Iterator[str]) -> Iterator[str]:
    yield ""
    yield f"{title}: {count or 'none'}"
    if count:
        yield from (f"  {plain(line)}".rstrip() for line in lines)


def _label(node: Summary) -> str:
    return node["name"] or f"node {node['index']}"


def _travel(clip: Summary) -> str:
    x, _, z = (round(number, 3) + 0.0 for number in clip["root_travel"])
    parts = [f"{np.hypot(x, z):.3f} m (x {x:g}, z {z:g})"] * bool(x or z)
    parts += [f"turns {clip['root_turn']:.0f} degrees"] * bool(round(clip["root_turn"]))
    gait = "" if clip["ground_speed"] is None else f"; ground speed {clip['ground_speed']:.2f} m/s"
    return (", ".join(parts) or "in place") + gait


def _tree(summary: Summary) -> Iterator[str]:
    nodes = summary["nodes"]
    joints = {joint for skeleton in summary["skeletons"] for joint in skeleton["joints"]}
    holders = {mesh["node"] for mesh in summary["meshes"]}
    waiting = [(node, 0) for node in reversed(nodes) if node["parent"] is None]
    while waiting:
        node, depth = waiting.pop()
        roles = ["joint"] * (node["index"] in joints) + ["mesh"] * (node["index"] in holders)
        if morphs := [name or str(index) for index, name in enumerate(node["morph_targets"])]:
            roles.append("morphs: " + ", ".join(morphs))
        indent = "  " * depth if depth <= _DEEPEST_INDENT else "  " * _DEEPEST_INDENT + f"(depth {depth}) "
        yield f"{indent}{node['name'] or '(unnamed)'} [{node['index']}]" + (f"  {', '.join(roles)}" if roles else "")
        waiting += [(nodes[child], depth + 1) for child in reversed(node["children"])]


def _table(heads: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """Numbers to the right and text to the left. Nothing is cut or wrapped, so that references can be copied."""
    cells = [heads, *([_cell(value) for value in row] for row in rows)]
    widths = [min(max(map(len, column)), 100) for column in zip(*cells, strict=True)]
    aligns = [str.ljust if isinstance(value, str) else str.rjust for value in rows[0]]
    for row in cells:
        yield "  ".join(align(cell, width) for align, cell, width in zip(aligns, row, widths, strict=True))


def _cell(value: object) -> str:
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else plain(value)
