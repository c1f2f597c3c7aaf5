"""One function for each reader: it damages a sound input, loads it, and plays it."""

import base64
import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from pathlib import Path

import esper
from pyglm import glm

import gambol
from support import avatars
from support.characters import components, event, state, way
from support.gltf_builder import pack_glb, unpack_glb
from support.motion_capture import BVH
from support.mutation import models
from support.mutation.damage import DOUBLES, damage_bytes, damage_data, damage_numbers, damage_text, flip_bytes

MODELS = []  # (JSON data, binary chunk)
_FIRST_RELEASE = Path(__file__).parents[2] / "compatibility" / "samples" / "0.1"
_STEPS = [0, 1e-9, 1 / 60, 1 / 60, 0.3, 0.3, 1, 2.5, 40]
_GLTF_WORDS = ["SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4", "STEP", "LINEAR", "CUBICSPLINE", "translation"]
_GLTF_WORDS += ["rotation", "scale", "weights", "pointer", "nodes", "Hip", "Walk", "TRIANGLES", "COLOR", "OCTAHEDRAL"]
_BVH_WORDS = ["ROOT", "JOINT", "End", "OFFSET", "CHANNELS", "MOTION", "Frames", "Xscale", "Yrotation", "1e29", "9" * 12]
_VRM_WORDS = ["block", "blend", "X", "NegativeZ", "sphere", "plane", "inside", "center", "aim", "hips", "happy", "joy"]
_NAMES = ["Speed", "Turn", "Armed", "Go", "Walk", "Kick", "Move", "Free", "Hip", "Knee", "Body", "Upper", "Additive"]
_NAMES += ["Hero.glb#Animation/0", "Hero.glb#Skeleton/0"]
_PROPERTIES = ["position", "rotation", "euler", "scale", "weights", "color", "intensity", "lit", "label", "place", "x"]
_PROPERTIES += ["Lamp", "Hip", "Body", "Smile", "bone", "material", "materials", "Light", "Transform", "Animator", "IK"]
_PROPERTIES += ["parent", "speed", "model", "time", "constraints", "target", "weight", "palette", "primitives", "1"]

CONTROLLER = {
    "Parameters": {"Speed": 0.5, "Turn": 0.25, "Armed": True},
    "Triggers": ["Go"],
    "Start": "Move",
    "States": [
        {"Name": "Move", "Speed": "Speed", "Events": [event(0.25, "Step", 1, "left")],
         "Blend": {"X": "Speed", "Clips": [{"Clip": "Walk", "X": 0.0}, {"Clip": "Kick", "X": 2.0}]}},
        {"Name": "Free", "Blend": {"X": "Speed", "Y": "Turn", "Clips": [
            {"Clip": "Walk", "X": 0.0, "Y": 0.0, "Events": [event(0.0, "Step")]}, {"Clip": "Kick", "X": 1.0, "Y": 0.0},
            {"Clip": "Hero.glb#Animation/1", "X": 0.0, "Y": 1.0}, {"Clip": "Walk", "X": 1.5, "Y": 1.5}]}},
        state("Kick", Loop=False, Speed=-1.5, Events=[event(1.0, "Hit")]),
    ],
    "Transitions": [
        way("Any", "Kick", "Go and Armed", Fade=0.25, Self=True),
        way("Kick", "Free", AtEnd=True, Fade=0.5, Mode="Inertial"),
        way(["Free"], "Move", "Speed * 2 >= Turn - 1", After=0.5, Fade=0.5, Sync=True),
        way("Move", "Free", AtEnd=True, Fade=0.125),
    ],
    "Layers": [
        {"Name": "Upper", "Mask": {"Knee": 0.5, "Body": 1.0}, "Weight": "Turn",
         "States": [{"Name": "None"}, state("Kick")],
         "Transitions": [way("None", "Kick", "Go", Fade=1.0)]},
        {"Name": "Sway", "Mode": "Additive", "Reference": "Kick", "Mask": ["Hip"], "Weight": 0.5,
         "States": [state("Walk", Speed=2.0)]},
    ],
}  # fmt: skip
_CONDITIONS = ["Speed > 0.1 and Armed", "!(Go || Turn <= -1e-3) && true", "0 < Speed / (Turn - .25) * 2 != +Speed"]
_VALUES = [
    {"intensity": ("FloatValue", 1.0), "color": ("ColorValue", "#FF8000"), "position": ("PointValue", [0.0, 1.0, 2.0])},
    {"count": ("IntValue", 3), "label": ("StringValue", "on"), "lit": ("BooleanValue", True),
     "position[x]": ("FloatValue", 2.0)},
    {"rotation": ("RotationValue", [0.0, 1.0, 0.0, 1.0]), "since": ("DateTimeValue", "2030-01-31T18:00:00"),
     "scale": ("PointValue", {"x": 1.0, "y": 2.0, "z": 1.0})},
    {"Hip.position": ("PointValue", [1.0, 1.0, 0.0]), "Body.weights[Smile]": ("FloatValue", 1.0),
     "color": ("ColorValue", [0, 9, 255, 128]), "since": ("DateTimeValue", "9999-12-31T23:59:59")},
]  # fmt: skip
_CURVE_WORDS = [*_PROPERTIES, "clamp", "wrap", "mirror", "append", "Step", "BackIn", "0001-01-01T00:00:00+14:00"]
_SELECTORS = ["#Lamp", "Light.stage[label='off']", "#1Animator"]
_SELECTORS += ['.stage.warm[color="#FFFFFF"][place[x]=0]', "[lit=false]"]
_PATHS = ["Lamp.intensity", "Lamp.Light.color[r]", "Lamp.materials[1].color[0]", "Hip/Knee.position[x]", "scale"]
_PATHS += ["euler.y"]
_PATHS += [".bone[Foot].rotation", "Body.weights[Smile]", "Animator.speed", "IK.constraints[0].target", "Lamp.place.x"]


@dataclass
class Light:
    intensity: float = 0.0
    count: int = 0
    color: gambol.Color = field(default_factory=lambda: gambol.Color("#FFFFFF"))
    place: glm.vec3 = field(default_factory=glm.vec3)
    label: str = "off"
    lit: bool = False
    since: datetime = datetime(2030, 1, 1)
    materials: list = field(default_factory=lambda: [{"color": [0.0, 0.0, 0.0]} for _ in range(2)])


@contextmanager
def refusal_allowed():
    """Go on after one of our own errors, since what was refused must leave the rest sound."""
    try:
        yield
    except* gambol.GambolError:
        pass


def _tick(random, times=1):
    for _ in range(times):
        with refusal_allowed():
            esper.process(random.choice(_STEPS))


def _rewind(random):
    runtime = gambol.install()
    snapshot = runtime.snapshot()
    _tick(random)
    runtime.restore(snapshot)
    runtime.checksum()


@cache
def hero_glb():
    return models.character().glb()


def _hero(**options):
    entity = gambol.spawn(gambol.load_model("Hero.glb"), **options)
    return entity, components(entity)[1]


def _as_file(random, data, words):
    """JSON text with damage to its structure, or now and then to its bytes."""
    if random.random() < 0.12:
        return damage_bytes(random, json.dumps(data, indent=random.choice([None, 1])).encode())
    return json.dumps(damage_data(random, data, words)).encode()


def _damaged_model(random):
    document, blob = random.choice(MODELS)
    packed = [view["extensions"] for view in document["bufferViews"] if "extensions" in view]
    spans = [each for extensions in packed for each in extensions.values()]
    for primitive in (primitive for mesh in document.get("meshes", ()) for primitive in mesh["primitives"]):
        if draco := primitive.get("extensions", {}).get("KHR_draco_mesh_compression"):
            spans.append(document["bufferViews"][draco["bufferView"]])
    chance = random.random()
    if spans and chance < 0.5:
        span = random.choice(spans)
        start = span.get("byteOffset", 0)
        return pack_glb(document, flip_bytes(random, blob, start, start + span["byteLength"]))
    if chance > 0.92:
        return damage_bytes(random, pack_glb(document, blob))
    if random.random() < 0.35:
        return pack_glb(document, damage_numbers(random, blob))
    if random.random() < 0.75:
        return pack_glb(_as_file(random, document, _GLTF_WORDS), blob)
    embedded = {
        "byteLength": len(blob),
        "uri": "data:application/octet-stream;base64," + base64.b64encode(blob).decode(),
    }
    return _as_file(random, document | {"buffers": [embedded, *document["buffers"][1:]]}, _GLTF_WORDS)


def gltf(random):
    _play_model(random, gambol.load_model(_damaged_model(random)))


def bvh(random):
    chance = random.random()
    if chance < 0.2:
        data = damage_bytes(random, BVH.encode())
    elif chance < 0.6:
        data = damage_text(random, BVH, _BVH_WORDS).encode(errors="surrogatepass")
    else:  # only numbers, which gets past the parser
        data = re.sub(r"-?\d+\.\d", lambda old: old[0] if random.random() < 0.95 else str(random.choice(DOUBLES)), BVH)
        data = data.encode()
    _play_model(random, gambol.load_model(data))


def _damaged_extensions(random, builder):
    """Mostly those of the file, and now and then those of its nodes."""
    document, blob = unpack_glb(builder.glb())
    owner = random.choice([document] * 6 + [node for node in document["nodes"] if "extensions" in node])
    owner["extensions"] = damage_data(random, owner["extensions"], _VRM_WORDS)
    if random.random() < 0.3:
        return pack_glb(_as_file(random, document, _VRM_WORDS), blob)
    return pack_glb(json.dumps(document).encode(), blob)


def vrm(random):
    model = gambol.load_model(_damaged_extensions(random, avatars.avatar(random.randrange(2))))
    dance = avatars.animation()
    clips = gambol.load_model(_damaged_extensions(random, dance) if random.random() < 0.5 else dance.glb()).clips
    animator = components(gambol.spawn(model))[1]
    animator.expressions.update(dict.fromkeys(animator.expressions, random.random()))
    for clip in clips:
        with refusal_allowed():
            animator.play(clip, fade=0.5)
    _play_model(random, model)


def _play_model(random, model):
    entity = gambol.spawn(model, skinning=random.choice(["cpu", "cpu", "palette"]))
    _, animator, renderer = components(entity)
    animator.root_motion = random.choice(
        [True, True, False, random.randrange(len(model.nodes)) if model.nodes else True]
    )
    animator.speed = random.choice([1, 1, -1])
    for clip in random.choices(model.clips, k=3) if model.clips else ():
        animator.play(clip, fade=random.choice([0, 0.5]), restart=True, inertial=random.random() < 0.4)
        _tick(random)
    if model.nodes:
        esper.add_component(entity, gambol.IK(gambol.LookAt(random.randrange(len(model.nodes)), (1, 2, 3))))
        esper.create_entity(gambol.Transform(), gambol.Attachment(entity, len(model.nodes) - 1))
    _rewind(random)
    _ = renderer.bounds, animator.pointer_values, [(part.positions, part.normals) for part in renderer.primitives]
    gambol.install().instances(model)
    with refusal_allowed():
        animator.load(animator.save())
    if model.clips and random.random() < 0.2:
        with refusal_allowed():
            _hero(clip=random.choice(model.clips))[1].root_motion = True
        _tick(random)


def _drive(random, animator):
    controller = animator.controller
    for _ in range(3):
        for name in controller.parameters if controller else ():
            if random.random() < 0.3:
                animator.set(name, random.choice([0, 0.25, -1, 3, 1e300]), damping=random.choice([0, 0.2]))
        if controller and controller.triggers and random.random() < 0.4:
            animator.trigger(random.choice(controller.triggers), hold=random.choice([0, 1]))
        _tick(random)
        animator.explain()
    _rewind(random)
    _ = [(layer.state, layer.clip, layer.clip_weights, layer.time, layer.phase) for layer in animator.layers]
    with refusal_allowed():
        animator.load(json.loads(json.dumps(animator.save())))
    _tick(random)


def controller(random):
    path = gambol.install().asset_root / "Hero.cairnanimator"
    path.write_bytes(_as_file(random, CONTROLLER, _NAMES))
    gambol.unload(path)
    _, animator = _hero(controller=path)
    animator.root_motion = random.random() < 0.7
    _drive(random, animator)


def condition(random):
    text = damage_text(random, random.choice(_CONDITIONS), _NAMES[:4])
    ways = [way("Walk", "Kick", text, Fade=0.25), way("Kick", "Walk", text, AtEnd=True)]
    data = {"Parameters": CONTROLLER["Parameters"], "Triggers": ["Go"], "States": [state("Walk"), state("Kick")]}
    _drive(random, _hero(controller=data | {"Transitions": ways})[1])


def saved_state(random):
    with_controller = random.random() < 0.7
    _, animator = _hero(controller=CONTROLLER) if with_controller else _hero(clip="Hero.glb#Animation/0")
    animator.root_motion = True
    for name in random.choices(["Move", "Kick", "Free"] if with_controller else ["Walk", "Kick"], k=2):
        animator.play(name, fade=1, inertial=random.random() < 0.3)
        esper.process(0.125)
    if with_controller:
        animator.set("Speed", 2, damping=0.5), animator.trigger("Go", hold=1)
    if random.random() < 0.2:
        animator.node("Knee").euler = (0, 20, 0)
    animator.load(damage_data(random, animator.save(), _NAMES))
    _drive(random, animator)


@cache
def _first_release_saves():
    return [json.loads(path.read_text()) for path in sorted(_FIRST_RELEASE.glob("saved_*.json"))]


def first_release_state(random):
    saved = random.choice(_first_release_saves())
    controller = _FIRST_RELEASE / "Hero.cairnanimator" if saved["playback"]["parameters"] else None
    _, animator, _ = components(gambol.spawn(gambol.load_model(_FIRST_RELEASE / "Hero.gltf"), controller=controller))
    animator.load(damage_data(random, saved, [*_NAMES, "Idle", "Roam", "Jump", "held", "inertial", "state"]))
    _drive(random, animator)


def saved_world(random):
    """It loads, or it is refused and changes nothing."""
    runtime, hero = gambol.install(), _stage()
    lamp, light = gambol.select("#Lamp")[0], esper.component_for_entity(hero, Light)
    prop = esper.create_entity(gambol.Transform(), gambol.Attachment(hero, "Foot"), gambol.Tween("scale", 2, 1))
    gambol.Tween.to(lamp, "label", "on", 1, repeat=1, yoyo=True).then("dim", 1)
    gambol.Tween.to([hero, lamp], "color", gambol.Color("#FF0000"), 2, "BackOut", delay=random.choice([0, 1]))
    gambol.spring(prop, "rotation", glm.angleAxis(1.0, glm.vec3(0, 1, 0)), 0.5, 2, owner=lamp)
    values = [{"place": (1, 2, 3), "lit": True}, {"place": glm.vec3(2), "since": datetime(2031, 1, 1)}, {"lit": False}]
    frames = [gambol.Keyframe(n, each, "Smooth", {"Cue": n}) for n, each in enumerate(values)]
    gambol.animate(light, frames, loop=True, smooth_loop=True).play()
    esper.add_component(prop, clock := gambol.Clock())
    sequence = (
        gambol.Sequence(clock=clock).wait(random.choice([0, 1])).to(prop, "position", (1, 2, 3), 1, relative=True)
    )
    sequence.also(hero, "scale", 2, 2, start=1, integer=True).call(list).wait(0.5).to(prop, "position.x", 0, 1)
    gambol.Tween.through(hero, "position", [(1, 0, 0), (1, 1, 0)], 2, clock=clock)
    gambol.shake(hero, random.choice(["position", "Foot.euler", "Light.intensity"]), 0.1, 2)
    esper.add_component(prop, loose := gambol.Properties(aim=(0.0, 1.0)))
    gambol.Tween.to(prop, "aim[0]", 3, 2)
    esper.component_for_entity(hero, gambol.Animator).play_once("Walk", mask=["Foot"])
    players = [
        gambol.CurvePlayer(_ramp("intensity", 0.0, 1.0), selector="Light", loop=True, weight=0.5),
        gambol.CurvePlayer(_ramp("label", "one", "two"), target=hero),
    ]
    for player in players:
        esper.create_entity(player)
        player.step(3)
    esper.process(0.25)
    saved = runtime.save()
    parts = ["entities", "animations", "animations", "curves", "curve_players", "clocks", "loose_values"]
    part = random.choice([None, *parts])
    words = [*_PROPERTIES, "tween", "spring", "timeline", "shake", "sequence", "inf", "-inf", "mirror", "Step"]
    damaged = saved | {part: damage_data(random, saved[part], words)} if part else damage_data(random, saved, words)
    esper.process(0.25)
    if random.random() < 0.5:  # as in a new world, where no curve has added the key yet
        gambol.cancel_animations(prop)
        loose.clear()
    before = runtime.checksum(), runtime.save(), repr([esper.get_component(Light), loose])
    try:
        runtime.load(damaged)
    except gambol.GambolError:
        assert (runtime.checksum(), runtime.save(), repr([esper.get_component(Light), loose])) == before
        raise
    _tick(random, 3)
    _rewind(random)
    json.dumps(runtime.save(), allow_nan=False)


def _stage():
    hero, _ = _hero(clip="Walk")
    esper.add_component(hero, gambol.IK(gambol.LookAt("Foot", (1, 1, 1))))
    esper.add_component(hero, Light())
    esper.create_entity(gambol.Transform(parent=hero), gambol.Identity("Lamp", "stage warm"), Light())
    return hero


def _play(random, curve, **options):
    player = gambol.CurvePlayer(curve, loop=random.random() < 0.4, reverse=random.random() < 0.3, **options)
    esper.create_entity(player)
    player.run() if random.random() < 0.8 else player.step(2)
    _tick(random, 3)
    _rewind(random)
    _ = player.values


def curve(random):
    frames = [
        {"Title": "Key", "Time": number * 0.5, "Values": [
            {"Name": name, key: value, "Easing": random.choice([0, 3, 5, "ElasticOut"])}
            for name, (key, value) in values.items()]}
        for number, values in enumerate(random.choices(_VALUES, k=3))
    ]  # fmt: skip
    data = {"Title": "Show", "Wrap": random.choice(["clamp", "mirror", "append"]), "Keyframes": frames}
    loaded = gambol.Curve.from_json(_as_file(random, data, _CURVE_WORDS))
    gambol.Curve.from_json(loaded.to_json())
    for name in loaded.names:
        loaded.track(name).sample(random.choice(_STEPS))
    _play(random, loaded, **random.choice([{}, {"target": _stage()}, {"selector": "Light", "weight": 0.5}]))


def selector(random):
    text = damage_text(random, random.choice(_SELECTORS), [*_PROPERTIES, "stage"])
    _stage()
    gambol.select(text)
    _play(random, _ramp("intensity", 0.0, 1.0), selector=text)


def _ramp(name, first, last):
    ramp = gambol.Curve()
    ramp.keyframe(0).value(name, first).keyframe(1).value(name, last)
    return ramp


def path(random):
    hero = _stage()
    for _ in range(10):  # few damaged paths lead anywhere
        text = damage_text(random, random.choice(_PATHS), _PROPERTIES)
        with refusal_allowed():
            gambol.parse_path(text)
        with refusal_allowed():
            gambol.bind(hero, text)
            break
    binding = gambol.bind(hero, text)
    goal = random.choice([binding.get(), binding.get(), 2.0, (1, 2, 3)])
    with refusal_allowed():
        binding.set(goal)
    with refusal_allowed():
        random.choice([gambol.Tween.to, gambol.spring])(hero, text, goal, 0.5)
    _tick(random, 2)
    _play(random, _ramp(text, goal, goal), target=hero)


READERS = [gltf] * 8 + [controller] * 3 + [curve] * 3 + [saved_state] * 2 + [path] * 2 + [condition, selector]
READERS += [saved_world] * 3 + [first_release_state] + [bvh] * 2
READERS += [vrm] * 2
