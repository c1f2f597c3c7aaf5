"""Brings saved animator state from an earlier version to the present one."""

from typing import Any

from ..errors import AssetError
from .building import SLOT, CompiledGraph, node_name

VERSION = 2
_RENAMED = {
    "pace": "rate",
    "fresh": "just_entered",
    "placed": "has_start_time",
    "resting": "skips_transitions",
    "cover": "coverage",
    "cover_rate": "coverage_rate",
}


def migrated(saved: Any, graph: CompiledGraph) -> Any:
    """What it returns is still to be checked."""
    version = saved.get("version") if isinstance(saved, dict) else VERSION
    if version == VERSION:
        return saved
    if version != 1:
        raise AssetError(f"its version is {version!r}, and this release reads versions 1 to {VERSION}")
    try:
        return _from_version_1(saved, graph)
    except KeyError as error:
        raise AssetError(f"{error} is missing") from error
    except (TypeError, ValueError, IndexError, AttributeError, ArithmeticError) as error:
        raise AssetError(f"it does not have the shape of version 1: {error}") from error


def _from_version_1(saved: dict[str, Any], graph: CompiledGraph) -> dict[str, Any]:
    playback = dict(saved["playback"])
    damped = playback.pop("eases")
    playback["parameters"] = {
        name: _parameter(value, damped.get(name)) for name, value in playback["parameters"].items()
    }
    playback["triggers"] = {
        name: {"unseen_by": layers, "hold": hold} for name, (layers, hold) in playback["triggers"].items()
    }
    nodes = playback["nodes"] = {}
    playback["layers"] = {name: _layer(name, layer, graph, nodes) for name, layer in playback["layers"].items()}
    return saved | {
        "version": 2,
        "root_delta": [0, 0, 0, 0],
        "warp": None,
        "cutscene_time": 0,
        "playback": playback,
        "modifiers": {},
    }


def _parameter(value: Any, damped: Any) -> dict[str, Any]:
    goal, damping = damped or (0, 0)
    return {
        "value": None if damped else value,
        "damped_value": value if damped else 0,
        "goal": goal,
        "damping": damping,
    }


def _renamed(fields: dict[str, Any]) -> dict[str, Any]:
    return {_RENAMED.get(name, name): value for name, value in fields.items()}


def _layer(name: str, saved: dict[str, Any], graph: CompiledGraph, nodes: dict[str, Any]) -> dict[str, Any]:
    layer: dict[str, Any] = _renamed(saved) | {"open_windows": 0}
    if layer["fade"] is not None:
        fade = layer["fade"] = _renamed(layer["fade"])
        x, z, yaw = fade.pop("drift")
        fade |= {
            "root_velocity": [x, 0, z, yaw],
            "poses_hash": 0,
            "winding": {"is_tracked": None},
            "keeps_in_step": False,
        }
        fade["source"] = "frozen" if fade["source"] == "held" else fade["source"]
        fade["previous"] = fade["previous"] and _playback(name, fade["previous"], graph, nodes)
    layer["current"] = _playback(name, layer["current"], graph, nodes)
    return layer


def _playback(layer_name: str, saved: dict[str, Any], graph: CompiledGraph, nodes: dict[str, Any]) -> dict[str, Any]:
    """Version 1 holds a blend's weights, which give its point."""
    playback = _renamed(saved)
    weights = playback.pop("weights")
    heaviest, _ = max(weights, key=lambda pair: pair[1], default=(0, 0))
    playback |= {"elapsed": 0, "speed": 1, "fade_out": 0, "timing_clip": heaviest}
    playback["state"] = SLOT.name if playback["state"] is None else playback["state"]
    for layer in (layer for layer in graph.layers if layer.name == layer_name):
        for state in (state for state in layer.states if state.name == playback["state"]):
            points = state.points
            if all(0 <= index < len(points) for index, _ in weights):
                x = sum(points[index].x * weight for index, weight in weights)
                y = sum(points[index].y * weight for index, weight in weights)
                nodes[node_name(layer, state, 0)] = {"x": x, "y": y}
    return playback
