"""The commands. Each reads all of its arguments before it changes anything."""

import json
import math
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import esper

from ... import (
    Animator,
    AnimatorLayer,
    Model,
    Runtime,
    Transform,
    install,
    load_model,
    sample_controller,
    sample_model,
    spawn,
)
from ...assets.files import is_network_share, write_atomically
from ...assets.formats import CONTROLLER_SUFFIX, VRM_ANIMATION_SUFFIX
from ...assets.json_text import Fields, describe
from ...assets.library import clip_finder, is_clip_reference
from ...engine.data.controller import BASE_LAYER
from ...engine.errors import ArgumentError, AssetError, Lines, UnknownNameError, no_such
from ...engine.limits import limits
from ...systems.trace import Trace, steps
from ..controllers.review import review

Answer = dict[str, Any]

_SAMPLE = "sample"
_UNTIL_TIMEOUT = 10.0


class Session:
    """The entities that a command file has spawned in the current world."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self._names: dict[int, str | None] = {}

    @cached_property
    def runtime(self) -> Runtime:
        """Installed on first use, so that a file which only writes controllers waits for no kernel."""
        return install(asset_root=self.root)

    def write(self, fields: Fields) -> Answer:
        """Check a controller, and replace its file whole."""
        written = _path(fields, "path")
        model_path = _path(fields, "model")
        data = fields.get("data")
        if not isinstance(data, Mapping):
            fields.mistakes.expected("data", "a controller in braces", data)
        fields.mistakes.raise_if_any()
        path = self._place_to_write(written)
        model = self._model(model_path) if model_path else None
        found = review(data, name=written, find_clip=clip_finder(path.parent, self.root), model=model)
        if found.mistakes:
            raise AssetError(Lines.of(found.mistakes))
        content = f"{json.dumps(data, indent=2, ensure_ascii=False)}\n".encode()
        if len(content) > limits.text_bytes:
            raise AssetError(f"{written}: its {len(content):,} bytes would exceed gambol.limits.text_bytes")
        write_atomically(path, content)
        return {"path": path.relative_to(self.root).as_posix(), "warnings": found.warnings}

    def spawn(self, fields: Fields) -> Answer:
        """Make a character."""
        name = fields.text("name")
        model_path = _path(fields, "model")
        root_motion = fields.get("root_motion", False)
        controller = fields.get("controller")
        clip = _local_clip("clip", fields.get("clip"))
        if controller is not None and not isinstance(controller, Mapping):
            controller = _path(fields, "controller")
        if not isinstance(clip, str | int | None):
            fields.mistakes.expected("clip", "a name or an index", clip)
        if not isinstance(root_motion, bool | str):
            fields.mistakes.expected("root_motion", "true, false or the name of a node", root_motion)
        if name is not None and name in self._names.values():
            fields.refuse("name", f"an entity is already called {describe(name)}")
        fields.mistakes.raise_if_any()

        placement = {key: fields.get(key) for key in ("position", "rotation", "scale") if key in fields}
        model = self._model(model_path)
        _ = self.runtime
        controller = sample_controller() if controller == _SAMPLE else controller
        entity = spawn(model, clip=clip, controller=controller, skinning="palette", **placement)
        animator = esper.component_for_entity(entity, Animator)
        try:
            animator.root_motion = root_motion
        except BaseException:
            esper.delete_entity(entity, immediate=True)
            raise
        self._names[entity] = name
        return {"entity": name or entity, "state": animator.state}

    def delete(self, fields: Fields) -> Answer:
        """Remove a character."""
        entity, _ = self._animator(fields)
        esper.delete_entity(entity, immediate=True)
        return {"entity": self._names.pop(entity) or entity}

    def set(self, fields: Fields) -> Answer:
        """Set a parameter."""
        name = fields.text("name", "")
        value = fields.get("value")
        damping = fields.number("damping", 0.0, least=0)
        value = value if isinstance(value, bool) else fields.number("value", 0.0)
        self._animator(fields)[1].set(name, value, damping=damping)
        return {}

    def trigger(self, fields: Fields) -> Answer:
        """Set a trigger."""
        name = fields.text("name", "")
        hold = fields.number("hold", 0.0, least=0)
        self._animator(fields)[1].trigger(name, hold=hold)
        return {}

    def play(self, fields: Fields) -> Answer:
        """Go to a state or, with no controller, to a clip."""
        state = _local_clip("state", fields.text("state", ""))
        layer = fields.text("layer", BASE_LAYER)
        fade = fields.number("fade", 0.0, least=0)
        restart = fields.flag("restart")
        inertial = fields.flag("inertial")
        self._animator(fields)[1].play(state, fade=fade, restart=restart, layer=layer, inertial=inertial)
        return {}

    def seek(self, fields: Fields) -> Answer:
        """Move within the current clip."""
        time = fields.number("time", 0.0)
        self._animator(fields)[1].seek(time)
        return {}

    def tick(self, fields: Fields) -> Answer:
        """Let time pass, and list what happened."""
        until = fields.text("until")
        layer = fields.text("layer", BASE_LAYER)
        dt = fields.number("dt", 1 / 60, least=0)
        seconds = fields.number("seconds", least=0)
        count = fields.number("count", 1, least=0)
        most = limits.ticks_per_command
        too_many = f"more than {most:,} ticks (gambol.limits.ticks_per_command)"
        if count > most:
            fields.refuse("count", f"is {too_many}")
        if count != int(count):
            fields.mistakes.expected("count", "a whole number", count)
        if "count" in fields and seconds is not None:
            fields.refuse("count", 'give "count" or "seconds", not both')
        if until is None and ("entity" in fields or "layer" in fields):
            fields.mistakes.add("", 'a tick moves every entity; "entity" and "layer" only go with "until"')
        if until is not None and seconds is None and "count" not in fields:
            seconds = _UNTIL_TIMEOUT
        if seconds is not None and not (dt > 0 and seconds <= dt * most):
            fields.refuse("dt", f"{seconds:g} s in steps of {dt:g} s is {too_many}")
        fields.mistakes.raise_if_any()

        arrived = (lambda: False) if until is None else self._watch(fields, layer, until)
        trace = Trace()
        for step in repeat(dt, int(count)) if seconds is None else steps(seconds, dt):
            if arrived():
                break
            trace._tick(self.runtime, step)
            if len(trace.entries) > limits.events_per_tick:
                raise ArgumentError(f"stopped after {trace.seconds:g} s, with too many events for one answer")
        if until is not None and not arrived():
            explanation = self._animator(fields)[1].explain()
            raise ArgumentError(Lines.of([f'"{until}" was not reached in {trace.seconds:g} s', explanation]))
        return {"time": _rounded(self.runtime.time), "ticks": trace.ticks, **self._tick_report(trace)}

    def query(self, fields: Fields) -> Answer:
        """A character's states, parameters and place, and the world positions of some of its nodes."""
        nodes = [node for _, node in fields.items("nodes")]
        entity, animator = self._animator(fields)
        transform = esper.component_for_entity(entity, Transform)
        controller = animator.controller
        return {
            "entity": self._names[entity] or entity,
            **_playback(animator.layers[0]),
            "layers": {layer.name: _playback(layer) for layer in animator.layers[1:]},
            "parameters": {name: animator.get(name) for name in (controller.parameters if controller else ())},
            "position": [_rounded(number) for number in transform.world_position],
            "rotation": [_rounded(number) for number in transform.euler],
            "nodes": {str(node): [_rounded(n) for n in animator.node_world_matrix(node)[3].xyz] for node in nodes},
        }

    def explain(self, fields: Fields) -> Answer:
        """Why each transition does or does not hold."""
        return {"explanation": self._animator(fields)[1].explain().split("\n")}

    def expect(self, fields: Fields) -> Answer:
        """Fail unless a character is in a state."""
        state = fields.text("state", "")
        layer = fields.text("layer", BASE_LAYER)
        if not self._watch(fields, layer, state)():
            animator = self._animator(fields)[1]
            raise ArgumentError(
                Lines.of([f'expected "{state}", but it is in "{animator.layer(layer).state}"', animator.explain()])
            )
        return {}

    def _place_to_write(self, written: str) -> Path:
        try:
            path = (self.root / written).resolve()
        except (OSError, RuntimeError, ValueError) as error:
            raise AssetError(f"path: {describe(written)} cannot be used: {error}") from error
        if not path.is_relative_to(self.root):
            raise AssetError(f"path: {describe(written)} lies outside the asset root, {self.root}; see --root")
        if path.suffix.lower() != CONTROLLER_SUFFIX:
            raise AssetError(
                f"path: {describe(written)} must end in {CONTROLLER_SUFFIX}, so that no other file can be replaced"
            )
        return path

    def _model(self, path: str) -> Model:
        if path in ("", _SAMPLE):
            return sample_model()
        _ = self.runtime
        return load_model(path)

    def _animator(self, fields: Fields) -> tuple[int, Animator]:
        """The entity that a command names, or the only one. Raises for the mistakes noted so far."""
        fields.mistakes.raise_if_any()
        wanted = fields.get("entity")
        if wanted is None and len(self._names) != 1:
            raise ArgumentError(
                '"entity" is missing, and there are several' if self._names else "spawn an entity first"
            )
        for entity, name in self._names.items():
            if wanted in (None, name) or (type(wanted) is int and wanted == entity):
                return entity, esper.component_for_entity(entity, Animator)
        raise UnknownNameError(no_such("entity", wanted, (name or str(entity) for entity, name in self._names.items())))

    def _watch(self, fields: Fields, layer: str, state: str) -> Callable[[], bool]:
        """A test of whether a layer is in a state, after checking both names."""
        animator = self._animator(fields)[1]
        if animator.controller is None:
            raise ArgumentError("this entity has no controller, and so no states")
        playback = animator.layer(layer)
        known = [each.name for found in animator.controller.layers if found.name == layer for each in found.states]
        if state not in known:
            raise UnknownNameError(no_such("state", state, known))
        return lambda: playback.state == state

    def _tick_report(self, trace: Trace) -> Answer:
        found: Answer = {"states": [], "events": []}
        for entry in trace:
            where = {"time": _rounded(entry.time), "entity": self._names[entry.entity] or entry.entity}
            where["layer"] = entry.layer
            if entry.kind == "state":
                found["states"].append(where | {"from": entry.state, "to": entry.name})
            else:
                found["events"].append(where | {"state": entry.state, "name": entry.name, "args": entry.args})
        return found


def _path(fields: Fields, key: str) -> str:
    """A path that means the same on every system."""
    return _local_path(key, fields.text(key, "")).replace("\\", "/")


def _local_clip(key: str, name: Any) -> Any:
    """The name of a clip or a state, refused if it refers to a file on a network share."""
    is_file = isinstance(name, str) and (is_clip_reference(name) or name.lower().endswith(VRM_ANIMATION_SUFFIX))
    return _local_path(key, name) if is_file else name


def _local_path(key: str, path: str) -> str:
    if is_network_share(path):
        raise AssetError(f"{key}: {describe(path)} is on a network share; give a path from the asset root")
    return path


def _rounded(number: float) -> float | None:
    """Never -0.0, and null for what has overflowed, since JSON has no infinity."""
    return round(number, 6) + 0.0 if math.isfinite(number) else None


def _playback(layer: AnimatorLayer) -> Answer:
    clips = {name: _rounded(weight) for name, weight in layer.clip_weights.items()}
    return {"state": layer.state, "time": _rounded(layer.time), "phase": _rounded(layer.phase), "clips": clips}


class Command(NamedTuple):
    """What a command does, and the keys that it takes."""

    run: Callable[[Session, Fields], Answer]
    required: tuple[str, ...]
    optional: tuple[str, ...]


COMMANDS = {
    "animator.write": Command(Session.write, ("path", "data"), ("model",)),
    "spawn": Command(
        Session.spawn, (), ("name", "model", "controller", "clip", "position", "rotation", "scale", "root_motion")
    ),
    "set": Command(Session.set, ("name", "value"), ("entity", "damping")),
    "trigger": Command(Session.trigger, ("name",), ("entity", "hold")),
    "play": Command(Session.play, ("state",), ("entity", "layer", "fade", "restart", "inertial")),
    "seek": Command(Session.seek, ("time",), ("entity",)),
    "tick": Command(Session.tick, (), ("dt", "count", "seconds", "until", "entity", "layer")),
    "query": Command(Session.query, (), ("entity", "nodes")),
    "explain": Command(Session.explain, (), ("entity",)),
    "expect": Command(Session.expect, ("state",), ("entity", "layer")),
    "delete": Command(Session.delete, (), ("entity",)),
}
