"""A game that uses every feature at random. An action is a method's name and a seed, so a history can be replayed."""

import hashlib
from dataclasses import dataclass, field
from functools import cache, partial
from random import Random
from typing import NamedTuple

import esper
import numpy as np
from pyglm import glm

import gambol
from support.characters import event, state, way
from support.gltf_builder import GltfBuilder, keys, turn
from support.mutation.cases import refusal_allowed

_WINDOWS = [{"Name": "Open", "Phase": [0.1, 0.7]}]
CONTROLLER = {
    "Parameters": {"Speed": 1, "Turn": 0, "Arms": 1},
    "Triggers": ["Jump", "Wave"],
    "States": [
        {"Name": "Move", "Events": [event(0.1, "OnStep")],
         "Blend": {"X": "Speed", "Sync": "Feet", "Clips": [{"Clip": "Walk", "X": 1}, {"Clip": "Run", "X": 3}]}},
        {"Name": "Roam", "Speed": "Speed", "Blend": {"X": "Speed", "Y": "Turn", "Clips": [
            {"Clip": clip, "X": x, "Y": y}
            for clip, x, y in [("Idle", 0, 0), ("Walk", 2, 0), ("Run", 0, 2), ("Wave", 3, 3)]]}},
        state("Jump", Loop=False, Events=[event(0, "OnLeap", 2), event(0.4, "OnStep")], Windows=_WINDOWS),
        state("Idle"),
        {"Name": "Steer", "Events": [event(0.2, "OnStep")], "Match": {
            "Clips": ["Idle", "Walk", "Run", "Wave"], "Velocity": ["Turn", "Speed"], "Facing": "Arms", "Mirror": True}},
        {"Name": "Fight", "States": [state("Left", "Attack", Mirror=True, Windows=_WINDOWS), state("Hit", Loop=False)],
         "Transitions": [way("Left", "Hit", "Wave and Open", Fade=0.2)]},
    ],
    "Transitions": [
        way("Any", "Jump", "Jump", After=0.2, Fade=0.4),
        way("Jump", "Move", AtEnd=True, Fade=0.3, Mode="Inertial"),
        way("Fight", "Move", "Speed < 0", Fade=0.3, Sync="Feet"),
        way(["Move", "Roam"], "Steer", "Wave", Fade=0.4),
        way("Steer", "Move", "Speed > 3.5", Fade=0.5),
        way("Move", "Roam", "Turn > 1", Fade=0.5, Sync=True),
        way(["Roam", "Idle"], "Move", "Speed > 2 and not Turn > 1", Fade=0.5),
    ],
    "Layers": [
        {"Name": "Upper", "Mask": ["Chest"], "Weight": "Arms", "States": [{"Name": "Idle"}, state("Wave", Loop=False)],
         "Transitions": [way("Idle", "Wave", "Wave", Fade=0.3),
                         way("Wave", "Idle", AtEnd=True, Fade=0.3, Mode="Inertial")]},
        {"Name": "Sway", "Mode": "Additive", "Weight": 0.5, "States": [state("Idle"), state("Wave")]},
    ],
}  # fmt: skip
SHEET = gambol.SpriteSheet(
    {
        name: gambol.Flipbook([f"{name} {number}" for number in range(len(durations))], durations=durations)
        for name, durations in {"Idle": [0.3, 0.1], "Walk": [0.1] * 4, "Run": [0.05] * 6, "Jump": [0.1, 0.4]}.items()
    }
)
SPRITE_CONTROLLER = {
    "Parameters": {"Speed": 1},
    "Triggers": ["Jump"],
    "States": [
        {"Name": "Move", "Events": [event(0.1, "OnStep")], "Blend": {"X": "Speed", "Clips": [
            {"Clip": "Walk", "X": -1, "Speed": -1}, {"Clip": "Idle", "X": 0}, {"Clip": "Run", "X": 3}]}},
        state("Jump", Loop=False, Windows=_WINDOWS),
    ],
    "Transitions": [way("Any", "Jump", "Jump", Fade=0.2), way("Jump", "Move", AtEnd=True, Fade=0.3, Mode="Inertial")],
}  # fmt: skip
_CLIPS = ["Idle", "Walk", "Run", "Jump", "Wave"]
_NODES = ["Head", "LeftHand", "RightFoot"]
_EASINGS = ["Linear", "Step", "BackOut", "Smooth", lambda share: share**3]
_ON_ANY = ["position", "position[x]", "euler", "scale", "Lamp.glow", "Lamp.tint", "Lamp.spot", "Lamp.spot.y"]
_ON_CHARACTERS = ["Head.euler", "Hips.position[y]", "Face.weights[Smile]", "Animator.speed", "IK.constraints[0].weight"]
_ON_CHARACTERS += ["parameters[Turn]"]


@cache
def swerve():
    """A clip with no file, whose root travels and turns."""
    build = GltfBuilder()
    root = build.node("Root")
    travel = keys(root, "translation", {0: (0, 0, 0), 1: (1, 0, 2)})
    build.clip("Swerve", travel, keys(root, "rotation", {0: turn("y", 0), 1: turn("y", 70)}))
    return gambol.load_model(build.glb()).clips[0]


@cache
def mirrored_wave():
    return gambol.mirror(gambol.sample_model().clip("Wave"))


def made_clips():
    """The controller's mirror images play on in an animator whose controller is taken away."""
    return [swerve(), *map(gambol.mirror, [swerve(), *gambol.sample_model().clips])]


@dataclass
class Lamp:
    glow: float = 0.0
    tint: gambol.Color = field(default_factory=lambda: gambol.Color("#102030"))
    spot: glm.vec3 = field(default_factory=glm.vec3)


class Brain:
    """A script with no state of its own, which steers its character from callbacks."""

    def __init__(self, game, entity, animator):
        self.game, self.entity, self.animator = game, entity, animator

    def on_start(self, entity):
        self.game.heard.append((entity, "start"))
        self.animator.speed = 1.25

    def on_update(self, dt):
        self.game.heard.append((self.entity, "update"))
        if self.animator.controller and self.animator.phase > 0.9:
            self.animator.trigger("Wave", hold=dt)

    def on_state_enter(self, name):
        self.game.heard.append((self.entity, name))

    def on_window_open(self, name):
        self.game.hear_of_window(self.entity, name, "opens")

    def on_window_close(self, name):
        self.game.hear_of_window(self.entity, name, "closes")

    def on_step(self):
        self.game.heard.append((self.entity, "step"))

    def on_leap(self, height):
        gambol.spring(self.entity, "position[y]", height)


class Recipe(NamedTuple):
    """What the game remembers of an animation that it made, to tell whether a save can hold it."""

    target: object
    name: str
    holder: object  # the component or constraint that the entity had then
    keys: object  # a tween's easing, or a timeline's keyframes


class Save(NamedTuple):
    """A snapshot, and what the game itself must remember: which entities have which components."""

    snapshot: gambol.Snapshot
    components: dict
    classes: dict
    handles: list
    cues: list
    shelf: dict
    removing: bool
    was_saved: bool


def _hills(points):
    return 0.2 * np.sin(points[:, 0] + points[:, 2])


def _point(random):
    return tuple(random.uniform(0.5, 2) for _ in range(3))


def _goal(random, name):
    if name == "Lamp.tint":
        return gambol.Color([random.randrange(256) for _ in range(3)])
    if name.endswith("euler"):
        return tuple(90 * each for each in _point(random))
    return _point(random) if name.endswith(("position", "scale", "spot")) else random.uniform(0, 2)


class Game:
    """Lives in the current world. Its first entities are kept for reuse, as rollback games keep theirs."""

    def __init__(self, *, threads=1, crowd=0, equipped=4):
        self.runtime = gambol.install()
        self.runtime.threads = threads
        self.heard, self.handles = [], []
        self.recipes = {}
        self.cues = []  # each timeline that was given a clip, with the animator and the arguments
        self.shelf = {}  # the components that were taken off each emptied entity
        self.was_saved = False  # since the last tick, in which new scripts hear of the windows that are open
        self.era = 0  # counts the saved games, each of which loses the tweens' callbacks
        self.removing = False  # what was deleted or removed since the last tick is only let go of by the next
        self.kept = [esper.create_entity(Lamp()) for _ in range(6)]
        self.entities = list(self.kept)
        self.sprite = self.newest = gambol.spawn(SHEET, controller=SPRITE_CONTROLLER)  # it is never deleted
        self.values = gambol.Values(charge=0.0)
        self.clock = gambol.Clock()
        esper.add_component(self.sprite, self.clock)
        for number in range(crowd):
            skinning = "palette" if number % 4 else "cpu"
            self.newest = gambol.spawn(gambol.sample_model(), controller=CONTROLLER, skinning=skinning)
            esper.component_for_entity(self.newest, gambol.Animator).set("Speed", number / 200)
        for entity in self.kept[:equipped]:
            self._equip(Random(entity), entity)

    def do(self, name, seed):
        """Returns all that can be seen afterwards."""
        self.heard = []
        try:
            getattr(self, name)(Random(seed) if name in ACTIONS else seed)
        except* gambol.GambolError:
            self.heard.append("refused")
        return {"heard": self.heard, **self.look()}

    def look(self):
        seen = {"checksum": self.runtime.checksum(), "clock": (self.runtime.time, self.runtime.ticks)}
        palettes = self.runtime.instances(gambol.sample_model())
        order = palettes.entities.argsort()
        seen |= {"charge": self.values.charge, "palettes": _digest(palettes.palettes[order])}
        seen["handles"] = [_look_at_handle(handle) for handle in self.handles[-4:]]
        sprite = esper.component_for_entity(self.sprite, gambol.Animator)
        seen["level clock"] = self.clock.speed, self.clock.paused
        seen["sprite"] = sprite.frame, sorted(sprite.windows)
        for entity in self.entities:
            for kind, look in _LOOKS.items():
                if (component := esper.try_component(entity, kind)) not in (None, {}):
                    seen[f"{kind.__name__} of {entity}"] = look(component)
        return seen

    def save(self):
        components = {entity: esper.components_for_entity(entity) for entity in self.entities}
        classes = {identity: identity.classes for _, identity in esper.get_component(gambol.Identity)}
        return Save(
            self.runtime.snapshot(),
            components,
            classes,
            list(self.handles),
            self.cues,
            dict(self.shelf),
            self.removing,
            self.was_saved,
        )

    def rewind(self, save):
        """Returns the entities that are gone for good."""
        self._delete([entity for entity in self.entities if entity not in save.components])
        esper.clear_dead_entities()
        for entity in self.entities:
            for component in esper.components_for_entity(entity):
                if not any(component is each for each in save.components[entity]):
                    esper.remove_component(entity, type(component))
            for component in save.components[entity]:
                esper.add_component(entity, component)
        for identity, classes in save.classes.items():
            identity.classes = classes
        self.handles = list(save.handles)
        self.cues = save.cues
        self.shelf = dict(save.shelf)
        self.was_saved = save.was_saved
        changes = self.runtime.restore(save.snapshot)
        assert (changes.created, changes.deleted) == (set(), save.components.keys() - self.entities)
        return sorted(changes.deleted)

    def catch_up(self, facts):
        """Do what a rewind cannot undo: delete entities, and use up entity numbers."""
        deleted, newest = facts
        self._delete([entity for entity in deleted if entity in self.entities])
        while self.newest < newest:
            self.newest = esper.create_entity(Lamp())
            esper.delete_entity(self.newest, immediate=True)
        self._process(0)

    def settle(self, _):
        """Let go of what was removed, and start the new scripts."""
        self._process(0)

    def drop_unsavable(self, _):
        """Leave only what lives on entities, and what the game can make again."""
        for handle in self.handles:
            if not isinstance(handle, gambol.OneShot) and not self._is_savable(handle):
                handle.destroy() if isinstance(handle, gambol.Timeline) else handle.cancel()
        for entity, player in esper.get_component(gambol.CurvePlayer):
            if player.target is not None and not self._is_savable(player):
                esper.remove_component(entity, gambol.CurvePlayer)
        for entity, tween in esper.get_component(gambol.Tween):
            if tween.done:  # it would play again if it were put back on an entity, and the new world lacks it
                esper.remove_component(entity, gambol.Tween)
        self.handles = [each for each in self.handles if self._is_savable(each) and not getattr(each, "done", False)]
        self.shelf = {}
        self.era += 1
        self.was_saved = True

    def _remember(self, handle, target, name, keys=None):
        self.recipes[handle] = Recipe(target, name, self._holder(target, name), keys)

    def _holder(self, target, name):
        if target not in self.entities:
            return None
        if name.startswith("parameters") and not getattr(esper.try_component(target, gambol.Animator), "controller", 0):
            return None
        ik = esper.try_component(target, gambol.IK)
        return ik and ik.constraints[0] if name.startswith("IK") else esper.try_component(target, gambol.Transform)

    def _is_savable(self, handle):
        if isinstance(handle, gambol.OneShot):
            return False  # it plays on, but the game lets go of it
        for timeline, animator, entity, *_ in self.cues:
            if timeline is handle and not (entity in self.entities and animator in esper.components_for_entity(entity)):
                return False
        target, name, holder, keys = self.recipes[handle]
        return holder is not None and holder is self._holder(target, name) and not callable(keys)

    def _process(self, dt):
        self.removing = False
        with refusal_allowed():  # a bad Attachment is reported by one tick, and not again after a rewind
            esper.process(dt)
        self.was_saved = False

    def _delete(self, entities, immediate=True):
        for entity in entities:
            esper.delete_entity(entity, immediate)
            self.entities.remove(entity)

    def _equip(self, random, entity):
        parts = [gambol.Transform(_point(random)), gambol.Identity(classes=random.choice(["red", "blue"]))]
        if entity in self.kept[:3] or random.random() < 0.6:
            source = {"controller": CONTROLLER} if entity % 3 else {"clip": swerve()}
            animator = gambol.Animator(gambol.sample_model(), **source, root_motion=random.choice([False, "Root"]))
            animator.add_event("Walk", 0.3, "OnStep")
            renderer = gambol.SkinnedMeshRenderer(gambol.sample_model(), skinning=random.choice(["cpu", "palette"]))
            parts += [animator, renderer, gambol.Scripts(Brain(self, entity, animator))]
            parts += [gambol.IK(gambol.LookAt("Head", _point(random), weight=0.5))]
            parts += [gambol.SpringBones(gambol.SpringChain("LeftLowerArm", gravity=0.5))]
        for part in parts:
            esper.add_component(entity, part)

    def _pick(self, random, kind=gambol.Transform):
        found = [(entity, esper.try_component(entity, kind)) for entity in self.entities]
        found = [pair for pair in found if pair[1] is not None]
        if not found:
            raise gambol.GambolError("there is none")
        return random.choice(found)

    def _property(self, random):
        if random.random() < 0.1:
            return self.values, "charge"
        entity, _ = self._pick(random)
        return entity, random.choice(_ON_ANY + _ON_CHARACTERS * esper.has_component(entity, gambol.Animator))

    def _hear(self, *what):
        self.heard.append(what)

    def hear_of_window(self, *what):
        if not self.was_saved:
            self._hear(*what)

    def _hear_in(self, era, *what):
        if era == self.era:
            self._hear(*what)

    def tick(self, random):
        self._process(random.choice([0, 1 / 60, 0.05, 0.1, 0.1, 0.25, 1.3]))
        self.heard += [*self.runtime.events, *self.runtime.state_changes]

    def spawn(self, random):
        self.newest = esper.create_entity(Lamp())
        self.entities.append(self.newest)
        self._equip(random, self.newest)

    def delete(self, random):
        if len(self.entities) > 3:
            self._delete([random.choice(self.entities)], immediate=random.random() < 0.5)
            self.removing = True

    def reuse(self, random):
        """Empty an entity, or fill an empty one with new components or with those that it had."""
        entity = random.choice(self.entities)
        if esper.has_component(entity, gambol.Transform):
            self.removing = True
            gambol.cancel_animations(entity, "position[y]")  # a leap's spring, of which it keeps no recipe
            parts = [each for each in esper.components_for_entity(entity) if not isinstance(each, Lamp)]
            self.shelf[entity] = sorted(
                parts, key=lambda each: type(each).__name__
            )  # a load adds them in its own order
            for component in self.shelf[entity]:
                esper.remove_component(entity, type(component))
        elif (shelved := self.shelf.pop(entity, None)) and random.random() < 0.7:
            for component in shelved:
                esper.add_component(entity, component)
        else:
            self._equip(random, entity)

    def handle_shelved(self, random):
        for component in random.choice([*self.shelf.values()] or [()]):
            if isinstance(component, gambol.Transform):
                component.scale = _point(random)
            elif isinstance(component, gambol.Animator | gambol.CurvePlayer | gambol.Tween):
                component.speed = random.choice([0.5, 2])
            elif isinstance(component, gambol.IK):
                component.constraints[0].weight = random.random()
            elif isinstance(component, gambol.SkinnedMeshRenderer) and random.random() < 0.3:
                component.follow = self._pick(random, gambol.Animator)[0] if random.random() < 0.7 else None

    def play(self, random):
        _, animator = self._pick(random, gambol.Animator)
        layer = random.choice(animator.layers).name
        names = (
            [each.name for each in animator.controller.layers[0].states]
            if animator.controller
            else [*_CLIPS, swerve(), mirrored_wave()]
        )
        for _ in range(random.choice([1, 1, 2])):  # the second interrupts the first
            name = random.choice(names if layer == "Base" else ["Idle", "Wave"])
            animator.play(
                name, random.choice([0, 0.5, 2]), random.random() < 0.5, layer=layer, inertial=random.random() < 0.4
            )

    def play_once(self, random):
        entity, animator = self._pick(random, gambol.Animator)
        shot = animator.play_once(
            random.choice(["Attack", "Hit", swerve(), mirrored_wave()]),
            mask=random.choice([None, "Chest"]),
            speed=random.choice([1, 0.3, -1]),
            events=[event(0.1, "OnStep")],
            windows=_WINDOWS,
            on_end=lambda shot, era=self.era: self._hear_in(era, entity, "shot", shot.cancelled),
        )
        self.handles.append(shot)

    def override(self, random):
        clips = random.choice([{}, {"Walk": "Run"}, {"Jump": mirrored_wave(), "Idle": swerve()}])
        self._pick(random, gambol.Animator)[1].overrides = clips

    def warp(self, random):
        self._pick(random, gambol.Animator)[1].warp_to(_point(random), random.choice([None, 90]))

    def add_clip(self, random):
        entity, animator = self._pick(random, gambol.Animator)
        timelines = [each for each in self.handles[-4:] if isinstance(each, gambol.Timeline)]
        if timelines:
            cue, duration = (random.choice(["Wave", swerve()]), random.uniform(0, 1)), random.choice([None, 3])
            timelines[-1].add_clip(entity, *cue, duration=duration)
            self.cues = [*self.cues, (timelines[-1], animator, entity, cue, duration)]

    def steer(self, random):
        _, animator = self._pick(random, gambol.Animator)
        animator.set(random.choice(["Speed", "Turn", "Arms"]), random.uniform(-1, 4), random.choice([0, 0.3]))

    def steer_crowd(self, random):
        crowd = self.runtime.crowd([self._pick(random, gambol.Animator)[0]])
        write, value = random.choice([
            (crowd.set_positions, _point(random)), (crowd.set_headings, random.uniform(-400, 400)),
            (partial(crowd.set, "Speed", damping=0.2), random.uniform(-1, 4)), (crowd.trigger, "Jump"),
            (crowd.set_pose_intervals, random.randrange(4)),
        ])  # fmt: skip
        write(value)
        self._hear("crowd", _digest(crowd.positions(), crowd.node_positions(_NODES), crowd.bounds()))

    def steer_sprite(self, random):
        sprite = esper.component_for_entity(self.sprite, gambol.Animator)
        random.choice([
            partial(sprite.set, "Speed", random.uniform(-1, 4), 0.2), partial(sprite.trigger, "Jump"),
            partial(sprite.play_once, "Walk", speed=random.choice([0.3, -1])),
            partial(setattr, sprite, "overrides", random.choice([{}, {"Run": "Walk"}])),
        ])()  # fmt: skip

    def record(self, random):
        with gambol.record(self._pick(random, gambol.Animator)[0]) as recording:
            self.tick(random)
        self._hear("recorded", _digest(*(channel.values for channel in recording.clip.channels)))

    def trigger(self, random):
        self._pick(random, gambol.Animator)[1].trigger(random.choice(["Jump", "Wave"]), random.choice([0, 0.5]))

    def configure(self, random):
        _, animator = self._pick(random, gambol.Animator)
        name, choices = random.choice([
            ("speed", [-1, 0, 2]), ("pose_interval", [0, 1, 2, 3]), ("time", [0, 0.4]), ("loop", [False, True]),
            ("root_motion", [False, True, "Root"]), ("apply_root_motion", [False, True]), ("unscaled", [False, True]),
            ("controller", [None, CONTROLLER]),
        ])  # fmt: skip
        self.removing |= name == "controller"  # and with it, the parameters that a curve may drive
        setattr(animator, name, random.choice(choices))

    def scale_time(self, random):
        self.runtime.time_scale = random.choice([0, 0.5, 1, 1, 2])

    def save_and_load(self, random):
        self._pick(random, gambol.Animator)[1].load(self._pick(random, gambol.Animator)[1].save(), made_clips())

    def drive_joint(self, random):
        node = self._pick(random, gambol.Animator)[1].node(random.choice(_NODES))
        node.release(fade=random.choice([0, 0.5])) if random.random() < 0.3 else setattr(
            node, random.choice(["euler", "position"]), _point(random)
        )

    def hold_pose(self, random):
        _, animator = self._pick(random, gambol.Animator)
        if random.random() < 0.4:
            return animator.release_pose(random.choice([0, 0.3, 2]))
        nodes = random.sample(_NODES, 2)
        matrices = [glm.rotate(glm.translate(_point(random)), 2, _point(random)) for _ in nodes]
        animator.set_pose(nodes, matrices, random.choice([0.5, 1]))

    def wear(self, random):
        _, renderer = self._pick(random, gambol.SkinnedMeshRenderer)
        renderer.follow = self._pick(random, gambol.Animator)[0] if random.random() < 0.7 else None

    def move(self, random):
        setattr(self._pick(random)[1], random.choice(["position", "euler", "scale"]), _point(random))

    def adopt(self, random):
        self._pick(random)[1].parent = self._pick(random)[0] if random.random() < 0.8 else None

    def attach(self, random):
        (entity, _), (anchor, _) = self._pick(random), self._pick(random, gambol.Animator)
        if attachment := esper.try_component(entity, gambol.Attachment):
            attachment.entity, attachment.node = random.choice([anchor, None]), random.choice(_NODES)
        elif entity > anchor:
            esper.add_component(entity, gambol.Attachment(anchor, random.choice(_NODES), random.random() < 0.5))

    def reach(self, random):
        entity, ik = self._pick(random, gambol.IK)
        target = random.choice([_point(random), self._pick(random)[0]])
        roll = random.random()
        self.removing |= roll >= 0.3  # its IK is replaced
        if roll < 0.3:
            ik.constraints[0].target = target
            if roll < 0.1 and (springs := esper.try_component(entity, gambol.SpringBones)):
                springs.reset()
        elif roll < 0.6:
            feet = gambol.FootPlant(random.choice([0.1, _hills]), lock=random.random() < 0.8)
            esper.add_component(entity, gambol.IK(gambol.Chain("Spine", "RightHand", target, weight=0.7), feet))
        else:
            arm = gambol.TwoBone(
                "LeftUpperArm",
                "LeftLowerArm",
                "LeftHand",
                target,
                pole=random.choice([None, (0, 0, 1)]),
                rotation=random.choice([None, "keep", (0, 90, 0)]),
            )
            esper.add_component(entity, gambol.IK(arm, *ik.constraints[:1]))

    def _some_clock(self, random):
        return random.choice([None, self.clock])

    def _tween_options(self, random, name):
        return {
            "delay": random.choice([0, 0, 0.2]),
            "yoyo": random.random() < 0.5,
            "start": random.choice([None, None, None, _goal(random, name)]),
            "relative": random.random() < 0.2,
            "integer": random.random() < 0.1 and name != "scale",
            "clock": self._some_clock(random),
        }

    def sequence(self, random):
        target, name = self._property(random)
        sequence = gambol.Sequence(
            clock=self._some_clock(random), unscaled=random.random() < 0.2 and target in self.entities
        )
        self._remember(sequence, target, name)
        self.handles.append(sequence)
        self._add_move(random, sequence.to, target, name)
        for _ in range(random.randrange(6)):
            self._add_step(random, sequence)

    def _add_move(self, random, add, target, name):
        course = _goal(random, name), random.choice([0, 0.15, 0.4]), random.choice(_EASINGS[:4])
        on_complete = random.choice([None, partial(self._hear_in, self.era, "step", name)])
        add(target, name, *course, on_complete, **self._tween_options(random, name))

    def _add_step(self, random, sequence):
        target, name, *_ = self.recipes[sequence]
        steps = [
            partial(self._add_move, random, sequence.to, target, name),
            partial(self._add_move, random, sequence.also, target, "Lamp.glow" if target in self.entities else name),
            partial(sequence.wait, random.choice([0, 0.1, 0.7, 3])),
            partial(sequence.call, partial(self._hear_in, self.era, "call", name)),
        ]
        random.choice(steps)()

    def shake(self, random):
        target, name = self._property(random)
        course = random.uniform(0, 0.3), random.choice([0.2, 1, 3]), random.randrange(9)
        self.handles.append(gambol.shake(target, name, *course, clock=self._some_clock(random)))
        self._remember(self.handles[-1], target, name)

    def control_clock(self, random):
        changes = [("paused", True), ("paused", False), ("paused", False), ("speed", 0.5), ("speed", 2)]
        random.choice([self.clock.cancel_all, *(partial(setattr, self.clock, *each) for each in changes)])()

    def tween(self, random):
        target, name = self._property(random)
        course = (
            name,
            _goal(random, name),
            random.choice([0, 0.3, 1]),
            random.choice(_EASINGS),
            partial(self._hear_in, self.era, name),
        )
        options = self._tween_options(random, name) | {"repeat": random.choice([0, 0, 1, -1])}
        if isinstance(target, int) and random.random() < 0.2:
            esper.add_component(target, tween := gambol.Tween(*course, **options))
        elif random.random() < 0.2:
            tween = gambol.Tween.through(target, name, [_goal(random, name), course[1]], *course[2:], **options)
        else:
            tween = gambol.Tween.to(target, *course, **options)
        self._remember(tween, target, name, course[3])
        self.handles.append(tween.then(_goal(random, name), 0.4) if random.random() < 0.3 else tween)

    def spring(self, random):
        target, name = self._property(random)
        for _ in range(random.choice([1, 2])):
            goal, damping = _goal(random, name), random.choice([0.3, 1, 2])
            self.handles.append(gambol.spring(target, name, goal, damping, clock=self._some_clock(random)))
            self._remember(self.handles[-1], target, name)

    def _follow_cues(self, timeline):
        timeline.bind("Cue", lambda _, time: self._hear("cue", time))

    def timeline(self, random):
        target, name = self._property(random)
        easings = [*_EASINGS, gambol.Spring(0.4, 0.3)]
        frames = [
            gambol.Keyframe(time, {name: _goal(random, name)}, random.choice(easings), {"Cue": time})
            for time in (0, 0.3, 0.8)
        ]
        loops = {"loop": random.random() < 0.5, "smooth_loop": random.random() < 0.5}
        timeline = gambol.animate(target, frames, **loops, clock=self._some_clock(random))
        self._follow_cues(timeline)
        self._remember(timeline, target, name, frames)
        self.handles.append(timeline)
        if random.random() < 0.8:
            timeline.play()

    def curve(self, random):
        curve, (target, name) = gambol.Curve(wrap=random.choice(["clamp", "mirror"])), self._property(random)
        selects = random.random() < 0.5
        for time in 0, 0.4, 1:
            keyframe = curve.keyframe(time)
            for each in ["glow", "position", "mood"] if selects else [name]:
                keyframe.value(each, _goal(random, each), random.choice(_EASINGS))
        aim = {"selector": random.choice([".red", "Animator.blue"])} if selects else {"target": target}
        player = gambol.CurvePlayer(curve, **aim, loop=random.random() < 0.5, weight=random.choice([0.5, 1]))
        self._remember(player, target, name)
        esper.add_component(self._pick(random)[0], player)
        player.run()

    def control_curve(self, random):
        _, player = self._pick(random, gambol.CurvePlayer)
        changes = [partial(setattr, player, *pair) for pair in [("time", 0.5), ("reverse", True), ("weight", 2)]]
        random.choice([player.run, player.stop, player.step, *changes])()

    def reclass(self, random):
        self._pick(random, gambol.Identity)[1].classes = random.choice(["red", "blue", ""])

    def control_handle(self, random):
        if self.handles:
            handle = random.choice(self.handles[-4:])
            verbs = [
                getattr(handle, name) for name in ("cancel", "pause", "resume", "play", "stop") if hasattr(handle, name)
            ]
            verbs += [partial(handle.jump, 0.5)] if isinstance(handle, gambol.Timeline) else []
            if isinstance(handle, gambol.Tween):
                verbs += [partial(handle.then, _goal(random, self.recipes[handle].name), 0.3)] * 2
            if isinstance(handle, gambol.Sequence) and not handle.done:
                verbs += [partial(self._add_step, random, handle)] * 2
            verbs += [partial(setattr, handle, "speed", 2)] if hasattr(handle, "speed") else []
            random.choice(verbs)()

    def cancel(self, random):
        gambol.cancel_animations(self._pick(random)[0])


ACTIONS = ["tick"] * 9 + ["play", "tween", "curve", "control_handle", "configure"] * 2
ACTIONS += ["steer_crowd", "record"]
ACTIONS += ["spawn", "delete", "reuse", "steer", "trigger", "scale_time", "save_and_load", "drive_joint", "move"]
ACTIONS += ["adopt", "attach", "reach", "spring", "timeline", "control_curve", "reclass", "cancel"]

ACTIONS += ["reuse", "handle_shelved", "play_once", "override", "warp", "timeline", "add_clip", "add_clip"]
ACTIONS += ["hold_pose", "wear", "steer_sprite"]
ACTIONS += ["sequence", "sequence", "sequence", "shake", "control_clock"]


def _digest(*arrays):
    return hashlib.sha256(b"".join(array.tobytes() for array in arrays if array is not None)).hexdigest()[:16]


def _look_at_handle(handle):
    return [getattr(handle, name, None) for name in ("done", "cancelled", "paused", "playing", "time", "speed")]


_LOOKS = {
    gambol.Transform: lambda each: (each.parent, each.world_matrix.to_list()),
    gambol.Animator: lambda each: (
        [(layer.state, layer.time, layer.fading) for layer in each.layers],
        [each.node_matrix(node).to_list() for node in _NODES],
        each.root_delta.yaw,
        sorted(each.windows),
    ),
    gambol.SkinnedMeshRenderer: lambda each: _digest(*(part.positions for part in each.primitives)),
    gambol.Attachment: lambda each: (each.entity, each.node),
    gambol.CurvePlayer: lambda each: (each.time, each.running),
    gambol.Properties: dict,
    Lamp: lambda each: (each.glow, tuple(each.tint), tuple(each.spot)),
}


def play_through(seed, steps, **options):
    """A digest of what was seen after each of some random actions, with a rewind now and then."""
    random, game, digests = Random(seed), Game(**options), []
    for step in range(steps):
        if step % 20 == 5:
            save = game.save()
        if step % 20 == 12:
            game.rewind(save)
        seen = game.do(random.choice(ACTIONS), random.getrandbits(32))
        digests.append((seen["checksum"], hashlib.sha256(repr(seen).encode()).hexdigest()[:16]))
    return digests
