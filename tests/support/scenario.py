"""A seeded game that uses every kind of property animation, for tests of determinism."""

import random
from functools import partial

import esper

import gambol
from support.props import box, placed, ramp, turned


class Scenario:
    def __init__(self, runtime):
        self.runtime, self.heard, self.handles = runtime, [], []
        self.things = [box(x=0.0, tint=gambol.Color("#000"), mood="calm", size=(0, 0)) for _ in range(3)]
        pairs = [placed(thing, gambol.Identity(classes="all")) for thing in self.things]
        self.entities, self.transforms = zip(*pairs, strict=True)
        self.players = [
            gambol.CurvePlayer(ramp(name, (0, 1), (0.4, 5), (1, 2), wrap="mirror"), selector=".all", weight=weight)
            for name, weight in (("x", 0.3), ("x", 0.4), ("position.y", 0.5), ("loose", 1))
        ]
        for player in self.players:
            esper.create_entity(player)

    def observe(self):
        places = [(*each.position, *each.rotation, *each.scale) for each in self.transforms]
        loose = [dict(esper.try_component(entity, gambol.Properties) or {}) for entity in self.entities]
        over = [each.playing if isinstance(each, gambol.Timeline) else each.done for each in self.handles]
        values = [dict(vars(thing)) for thing in self.things]
        return self.runtime.checksum(), places, loose, values, over, [each.values for each in self.players]

    def play(self, seed, ticks):
        rng, seen = random.Random(seed), []
        for _ in range(ticks):
            self.heard.clear()
            for _ in range(rng.randrange(3)):
                self._act(rng)
            esper.process(rng.choice([0, 1 / 60, 0.1, 0.45]))
            seen.append((*self.observe(), self.heard.copy()))
        return seen

    def _act(self, rng):
        entity, player, roll, amount = rng.choice(self.entities), rng.choice(self.players), rng.random(), rng.random()
        goals = {"x": amount, "position": (amount, 1, 2), "rotation": turned(amount * 300), "euler.x": amount * 80}
        goals |= {"tint": (amount * 255, 0, 9), "size[0]": amount, "scale.y": amount, "mood": str(amount)}
        name = rng.choice([*goals])
        goal, easing = goals[name], rng.choice(["SineOut", abs, "Linear" if name == "mood" else gambol.Spring(0.5)])
        if roll < 0.25:
            options = {"delay": rng.choice([0, 0.2]), "repeat": rng.randrange(2), "yoyo": True}
            tween = gambol.Tween.to(entity, name, goal, amount, easing, lambda: self.heard.append(amount), **options)
            self.handles.append(tween.then(goal, 0.2))
        elif roll < 0.4 and name != "mood":
            self.handles.append(gambol.spring(entity, name, goal, 0.6))
        elif roll < 0.55:
            frames = [
                gambol.Keyframe(0, {"x": 0}),
                gambol.Keyframe(amount, {"x": 3, name: goal}, easing, {"E": amount}),
            ]
            run = gambol.animate(entity, frames, loop=True, smooth_loop=amount > 0.5)
            run.bind("E", lambda _, mark: self.heard.append(mark))
            run.play()
            self.handles.append(run)
        elif roll < 0.75:
            turn_round = partial(setattr, player, rng.choice(["loop", "reverse"]), amount > 0.5)
            rng.choice([player.run, player.run, player.step, player.stop, turn_round])()
        elif self.handles:
            handle = rng.choice(self.handles)
            verbs = [verb for verb in ("pause", "resume", "cancel", "stop", "play", "jump") if hasattr(handle, verb)]
            verb = rng.choice(verbs)
            getattr(handle, verb)(*([amount] if verb == "jump" else []))
