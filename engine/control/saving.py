"""An animator's state by name, for saved games and for carrying it over to a changed controller.

Version 1 is the structs below as JSON. Poses are stored in file order, so they outlive any change of layout.
"""

import ctypes
import math
from collections.abc import Callable
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from ..arrays import Floats
from ..data.clip import Clip
from ..data.controller import BASE_LAYER
from ..errors import UnknownNameError, no_such
from ..math.crossing import TOLERANCE
from ..pose.skeleton import RuntimeSkeleton, skeleton_of
from .actor import FROM_HELD, FROM_OFFSET, FROM_STATE, NONE, Actor, Playhead
from .mind import Mind

VERSION = 1
_LARGEST = 1e300
Number = Annotated[float, msgspec.Meta(ge=-_LARGEST, le=_LARGEST)]
Seconds = Annotated[float, msgspec.Meta(ge=0, le=_LARGEST)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]
Single = Annotated[float, msgspec.Meta(ge=-3e38, le=3e38)]
Word = Annotated[int, msgspec.Meta(ge=0, lt=2**62)]
_FADES: dict[Literal["state", "held", "inertial"], int] = {
    "state": FROM_STATE,
    "held": FROM_HELD,
    "inertial": FROM_OFFSET,
}


class _Record(msgspec.Struct, forbid_unknown_fields=True):
    pass


class SavedClip(_Record):
    name: str
    index: Word | None
    file: str  # "" for one of the animator's own model, or one that has no file


class SavedPlayhead(_Record):
    state: str | None
    clip: SavedClip | None  # without a controller
    time: Number
    duration: Seconds
    played: Number
    pace: Number
    loop: bool
    backward: bool
    fresh: bool
    placed: bool
    weights: Annotated[list[tuple[Word, Share]], msgspec.Meta(min_length=3, max_length=3)]


class SavedFade(_Record):
    source: Literal["state", "held", "inertial"]
    time: Seconds
    length: Annotated[float, msgspec.Meta(gt=0, le=_LARGEST)]
    previous: SavedPlayhead | None
    poses: list[list[Single]]  # ten numbers for each node, then the morph weights and pointers
    cover: Share
    cover_rate: Number
    drift: tuple[Number, Number, Number]


class SavedLayer(_Record):
    current: SavedPlayhead
    fade: SavedFade | None
    weight: Share
    resting: bool
    announced: str | None
    unannounced: bool


class SavedMind(_Record):
    parameters: dict[str, Number]
    eases: dict[str, tuple[Number, Annotated[float, msgspec.Meta(gt=0, le=_LARGEST)]]]  # goal and damping
    triggers: dict[str, tuple[list[str], Seconds]]  # the layers yet to see it, and its hold
    layers: dict[str, SavedLayer]
    driven: list[Single | None]


def save_mind(mind: Mind, actor: Actor) -> SavedMind:
    plan, values, eases = mind.plan, mind.section("parameters").tolist(), mind.section("eases").tolist()
    saved = SavedMind({}, {}, {}, {}, [])
    for name, value, (eased, goal, damping) in zip(plan.parameters, values, eases, strict=True):
        saved.parameters[name] = min(max(eased if math.isnan(value) else value, -_LARGEST), _LARGEST)
        if math.isnan(value):
            saved.eases[name] = goal, damping
    names = _layer_names(mind)
    for name, trigger in zip(plan.triggers, mind.section("triggers"), strict=True):
        if trigger["unseen_by"] or trigger["hold"]:
            waiting = [layer for bit, layer in enumerate(names) if trigger["unseen_by"] >> bit & 1]
            saved.triggers[name] = waiting, float(trigger["hold"])
    saved.layers = {name: _save_layer(mind, actor, index) for index, name in enumerate(names)}
    if not np.isnan(mind.driven.array).all():
        driven = mind.driven.array[_file_order(skeleton_of(plan.model))].tolist()
        saved.driven = [None if math.isnan(value) else value for value in driven]
    return saved


def _layer_names(mind: Mind) -> list[str]:
    return [layer.name for layer in mind.plan.layers] or [BASE_LAYER]


def _file_order(rig: RuntimeSkeleton) -> list[int]:
    cells: list[int] = []
    for node in range(len(rig.slots)):
        at, stride, _ = rig.place(node, "translation")
        cells += range(at, at + 10 * stride, stride)
    scalars = rig.morph_starts[-1] + sum(map(len, rig.model.pointers.values()))
    return [*cells, *range(rig.scalars_at, rig.scalars_at + scalars)]


def _save_layer(mind: Mind, actor: Actor, index: int) -> SavedLayer:
    layer, fade = mind.layers[index], None
    for source, kind in _FADES.items():
        if layer.fade == kind:
            previous = _save_playhead(mind, index, layer.previous) if kind == FROM_STATE else None
            held = [] if previous else mind.held_poses(actor, index, kind == FROM_OFFSET)
            poses = [pose[_file_order(skeleton_of(mind.plan.model))].tolist() for pose in held]
            x, z, yaw = layer.drift
            cover = layer.held_cover, layer.held_cover_rate
            fade = SavedFade(source, layer.fade_time, layer.fade_length, previous, poses, *cover, (x, z, yaw))
    announced = None if layer.announced == NONE else mind.plan.layers[index].states[layer.announced].name
    current = _save_playhead(mind, index, layer.current)
    return SavedLayer(current, fade, layer.weight, layer.resting, announced, layer.unannounced)


def _save_playhead(mind: Mind, layer: int, head: Playhead) -> SavedPlayhead:
    state = saved_clip = None
    if mind.plan.controller:
        state = mind.plan.layers[layer].states[head.state].name
    elif clip := mind.clip_of(layer, head):
        saved_clip = SavedClip(clip.name, clip.index, "" if clip in mind.plan.catalogue.clips else clip.source)
    weights = [(term.take, term.weight) for term in (head.first, head.second, head.third)]
    flags = head.loop, head.backward, head.fresh, head.placed
    return SavedPlayhead(state, saved_clip, head.time, head.duration, head.played, head.pace, *flags, weights)


class _Loader:
    """Fills a new mind. What has no namesake there is left at its default, and listed in `lost`."""

    def __init__(self, mind: Mind, actor: Actor, find_clip: Callable[[SavedClip], Clip], keeps_loops: bool) -> None:
        self.mind, self.actor, self.find_clip, self.keeps_loops = mind, actor, find_clip, keeps_loops
        self.lost: list[str] = []

    def index(self, kind: str, name: str, indices: dict[str, int]) -> int | None:
        if name not in indices:
            self.lost.append(no_such(kind, name, indices))
        return indices.get(name)

    def load(self, saved: SavedMind) -> None:
        mind, plan = self.mind, self.mind.plan
        layers = {name: index for index, name in enumerate(_layer_names(mind))}
        for name, value in saved.parameters.items():
            if (index := self.index("parameter", name, plan.parameters)) is not None:
                mind.section("parameters")[index] = math.nan if name in saved.eases else value
                if name in saved.eases:
                    mind.section("eases")[index] = (value, *saved.eases[name])
        for name, (waiting, hold) in saved.triggers.items():
            if (index := self.index("trigger", name, plan.triggers)) is not None:
                mind.section("triggers")[index] = sum(1 << layers[each] for each in {*waiting} & {*layers}), 0, 0, hold
        self.actor.easing, self.actor.triggered = bool(saved.eases), bool(saved.triggers)
        for name, layer in saved.layers.items():
            if (index := self.index("layer", name, layers)) is not None:
                self.load_layer(index, layer)
        if saved.driven:
            self.load_pose(saved.driven, mind.driven_pose(self.actor).array)

    def load_pose(self, values: list[Any], out: Floats) -> bool:
        cells = _file_order(skeleton_of(self.mind.plan.model))
        if len(values) != len(cells):
            self.lost.append(f"it holds a pose of another model than {self.mind.plan.model.name}")
            return False
        out[cells] = np.array(values, np.float64)
        return True

    def load_layer(self, index: int, saved: SavedLayer) -> None:
        mind, layer, fade = self.mind, self.mind.layers[index], saved.fade
        if not self.load_playhead(index, saved.current):
            return
        if fade and fade.time < fade.length and self.load_fade_source(index, fade, saved.current):
            layer.fade, layer.fade_time, layer.fade_length = _FADES[fade.source], fade.time, fade.length
            layer.held_cover, layer.held_cover_rate, layer.drift = fade.cover, fade.cover_rate, fade.drift  # pyright: ignore[reportAttributeAccessIssue]
        layer.weight, layer.resting = saved.weight, saved.resting
        if mind.plan.controller:
            layer.announced, layer.unannounced = (
                mind.plan.states[index].get(saved.announced or "", NONE),
                saved.unannounced,
            )

    def load_fade_source(self, index: int, fade: SavedFade, current: SavedPlayhead) -> bool:
        layer, layout = self.mind.layers[index], skeleton_of(self.mind.plan.model).layout
        if fade.source == "state":
            if not (fade.previous and self.load_playhead(index, fade.previous)):
                return False
            ctypes.memmove(layer.previous.address, layer.current.address, ctypes.sizeof(Playhead))
            return self.load_playhead(index, current)
        held = self.mind.held_poses(self.actor, index, fade.source == "inertial")
        held[0][:] = (layout.rest if fade.source == "held" else layout.identity).array
        return bool(fade.poses) and all(map(self.load_pose, fade.poses, held))

    def load_playhead(self, index: int, saved: SavedPlayhead) -> bool:
        """Cuts the layer to a saved playhead."""
        mind, plan, head = self.mind, self.mind.plan, self.mind.layers[index].current
        if (saved.state is None) != (plan.controller is None):
            self.lost.append(f"it was saved with{'out' * (saved.state is None)} a controller, unlike this animator")
            return False
        if saved.state is None:
            try:
                mind.play_clip(self.actor, saved.clip and self.find_clip(saved.clip), loop=saved.loop)
            except UnknownNameError as error:
                self.lost.append(str(error))
                return False
        elif (state := self.index("state", saved.state, plan.states[index])) is not None:
            mind.play_state(self.actor, index, state)
            head.loop = saved.loop if self.keeps_loops else head.loop
            self.load_weights(head, saved, len(plan.machines[index].motions[state].takes))
        else:
            return False
        time = saved.time
        if head.duration != saved.duration or not -TOLERANCE <= time <= head.duration + TOLERANCE:
            time = time % head.duration if head.loop and head.duration > 0 else min(max(time, 0.0), head.duration)
        head.time, head.played, head.pace = time, saved.played, min(max(saved.pace, -1e12), 1e12)
        head.backward, head.fresh, head.placed = saved.backward, saved.fresh, saved.placed
        return True

    @staticmethod
    def load_weights(head: Playhead, saved: SavedPlayhead, takes: int) -> None:
        """Those of the last tick, which parameters set since have not changed yet."""
        total = sum(weight for _, weight in saved.weights)
        if takes > 1 and all(take < takes for take, _ in saved.weights) and abs(total - 1) < 1e-6:
            for term, pair in zip((head.first, head.second, head.third), saved.weights, strict=True):
                term.take, term.weight = pair
            head.lead = max(saved.weights, key=lambda pair: pair[1])[0]
            head.duration = saved.duration  # if the clips have changed, the next tick keeps the phase


def load_mind(
    mind: Mind, actor: Actor, saved: SavedMind, find_clip: Callable[[SavedClip], Clip], *, keeps_loops: bool
) -> list[str]:
    """Fill a new mind by name, and return what was lost. Without `keeps_loops`, the controller says what loops."""
    loader = _Loader(mind, actor, find_clip, keeps_loops)
    loader.load(saved)
    return loader.lost
