"""The hero: a run that stays in step, planted feet, a combo of three attacks, two swords and a cape."""

import math
from typing import Any

import esper
import numpy as np
from pyglm import glm

import gambol

from . import level, models
from .enemies import HIT_STOP, Enemies

WALK = 1.2  # metres a second, at which the sample's feet hold the ground
RUN = 3.5
HEALTH = 20
TURN_RATE = 720  # degrees a second
ATTACK_TURN_RATE = 180
BLOWS = {"Slash": (1.7, 60), "Backhand": (1.7, 60), "Spin": (1.9, 180)}  # metres, and degrees to either side


def controller() -> dict[str, Any]:
    """A press of Attack in one attack's Cancel window leads to the next. Blade is the window in which it cuts."""
    gaits = [{"Clip": "Idle", "X": 0}, {"Clip": "Walk", "X": WALK}, {"Clip": "Run", "X": RUN}]
    windows = [{"Name": "Blade", "Phase": [0.38, 0.55]}, {"Name": "Cancel", "Phase": [0.6, 1]}]
    attack = {"Loop": False, "Windows": windows}
    return {
        "Parameters": {"Speed": 0, "Health": HEALTH},
        "Triggers": ["Attack", "Jump"],
        "States": [
            {"Name": "Move", "Blend": {"X": "Speed", "Sync": "Feet", "Clips": gaits}},
            {"Name": "Jump", "Clip": "Jump", "Loop": False},
            {"Name": "Slash", "Clip": "Attack", "Speed": 1.5, **attack},
            {"Name": "Backhand", "Clip": "Attack", "Speed": 1.5, "Mirror": True, **attack},
            {"Name": "Spin", "Clip": models.spin_attack(), **attack},
            {"Name": "Dead", "Clip": "Death", "Loop": False},
        ],
        "Transitions": [
            {"From": "Any", "To": "Dead", "When": "Health <= 0", "Fade": 0.1},
            {"From": "Move", "To": "Slash", "When": "Attack", "Fade": 0.1},
            {"From": "Slash", "To": "Backhand", "When": "Attack and Cancel", "Fade": 0.12},
            {"From": "Backhand", "To": "Spin", "When": "Attack and Cancel", "Fade": 0.12},
            {"From": "Move", "To": "Jump", "When": "Jump", "Fade": 0.1},
            {"From": [*BLOWS, "Jump"], "To": "Move", "After": 0.85, "Fade": 0.2},
        ],
    }


class Hero:
    """A script. Its speed, heading and health are in its components, so `runtime.save` holds all of it."""

    def __init__(self, enemies: Enemies, feet: gambol.FootPlant) -> None:
        self.wanted_velocity = glm.vec3()
        self._enemies = enemies
        self.entity = gambol.spawn(gambol.sample_model(), controller=controller(), skinning="palette")
        self.transform = esper.component_for_entity(self.entity, gambol.Transform)
        self.animator = esper.component_for_entity(self.entity, gambol.Animator)
        esper.add_component(self.entity, gambol.IK(feet))
        esper.add_component(self.entity, gambol.Scripts(self))
        self.cape = _put_on_cape(self.entity)
        _take_swords(self.entity)

    @property
    def health(self) -> int:
        """How many more blows it can take."""
        return int(self.animator.get("Health"))

    def on_update(self, dt: float) -> None:
        """Move as the player asks, and cut while the Blade window is open."""
        state = self.animator.state
        can_move = state in ("Move", "Jump")
        self.animator.set("Speed", glm.length(self.wanted_velocity) if can_move else 0, damping=0.1)
        self._move(dt * self.animator.speed)  # which is 0 in a hit-stop
        if state in BLOWS and "Blade" in self.animator.windows:
            self._cut(*BLOWS[state])

    def take_blow(self) -> None:
        """Flinch from the chest up, over whatever the legs are doing. An attack is never interrupted."""
        if self.health > 0:
            self.animator.set("Health", self.health - 1)
            if self.health > 0 and self.animator.state not in BLOWS:
                self.animator.play_once("Hit", fade_in=0.05, mask=["Chest"])

    def _move(self, dt: float) -> None:
        if glm.length(self.wanted_velocity) and self.health > 0:
            wanted = math.degrees(math.atan2(self.wanted_velocity.x, self.wanted_velocity.z))
            turn = math.remainder(wanted - self.transform.euler.y, 360)
            most = dt * (ATTACK_TURN_RATE if self.animator.state in BLOWS else TURN_RATE)
            self.transform.euler.y += min(max(turn, -most), most)
        # The entity moves at the blend's own speed, so the feet don't slide.
        step = self.transform.rotation * glm.vec3(0, 0, self.animator.get("Speed") * dt)
        self.transform.position = level.walkable(np.array([self.transform.position + step]))[0]

    def _cut(self, reach: float, half_angle: float) -> None:
        damage = 2 if self.animator.state == "Spin" else 1
        has_landed = self._enemies.are_reeling  # a swing stops once, however many it cuts
        if self._enemies.strike(self.transform, reach, half_angle, damage) and not has_landed:
            self.animator.speed = 0
            gambol.Tween.to(self.animator, "speed", 1, HIT_STOP, "Step")


def _put_on_cape(wearer: int) -> int:
    """The cape is a character of its own, which rides on the wearer's chest and has nothing but spring bones."""
    cape = gambol.spawn(models.cape(), skinning="palette")
    strands = [
        gambol.SpringChain(f"{strand}0", stiffness=1, drag=0.35, gravity=0.6, radius=0.03)
        for strand in models.CAPE_STRANDS
    ]
    # Far wider than the body, and flush with its back, so that no strand slips round to the front.
    body = gambol.SpringCollider("Root", 0.6, offset=(0, 0, 0.48), tail=(0, -0.6, 0.46))
    esper.add_component(cape, gambol.SpringBones(*strands, colliders=[body]))
    esper.add_component(cape, gambol.Attachment(wearer, "Chest"))
    return cape


def _take_swords(bearer: int) -> None:
    model = models.sword()
    for hand, sign in ("LeftHand", 1), ("RightHand", -1):
        sword = gambol.spawn(model, position=(0.06 * sign, 0, 0), rotation=(0, 40 * sign, 0), skinning="palette")
        esper.add_component(sword, gambol.Attachment(bearer, hand))
