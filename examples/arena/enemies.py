"""A hundred goblins, steered from numpy with no Python for each."""

from dataclasses import asdict, dataclass
from typing import Any

import esper
import numpy as np

import gambol

from . import level, models

COUNT = 100
HEALTH = 2
SCALE = 0.62
HIT_STOP = 0.09  # seconds for which a blow freezes those who deal it and take it
REACH = 1.4  # metres
_SPACING = 1.0  # that they keep from each other
_STAGGER = 0.3  # seconds after a blow in which it throws them back, and no other can land
_ATTACK_INTERVAL = 1.5
_SINK_DELAY = 2.0  # from a death until the body sinks out of sight


def controller() -> dict[str, Any]:
    """Rate is 0 in a hit-stop. The event Strike marks the moment at which a club comes down."""
    clip = gambol.sample_model().clip
    gaits = [{"Clip": clip("Idle"), "X": 0}, {"Clip": clip("Walk"), "X": 1.2}, {"Clip": clip("Run"), "X": 3.5}]
    strike = {"Time": 0.4, "Function": "Strike"}
    return {
        "Parameters": {"Speed": 0, "Rate": 1, "Health": HEALTH},
        "Triggers": ["Attack", "Hit"],
        "States": [
            {"Name": "Move", "Blend": {"X": "Speed", "Sync": "Feet", "Clips": gaits}},
            {"Name": "Attack", "Clip": clip("Attack"), "Loop": False, "Speed": 0.8, "Events": [strike]},
            {"Name": "Hit", "Clip": clip("Hit"), "Loop": False, "Speed": "Rate"},
            {"Name": "Dead", "Clip": clip("Death"), "Loop": False, "Speed": "Rate"},
        ],
        "Transitions": [
            {"From": "Any", "To": "Dead", "When": "Health <= 0", "Fade": 0.05},
            {"From": "Any", "To": "Hit", "When": "Hit", "Fade": 0.05},
            {"From": "Move", "To": "Attack", "When": "Attack", "Fade": 0.15},
            {"From": ["Attack", "Hit"], "To": "Move", "AtEnd": True, "Fade": 0.2},
        ],
    }


@dataclass
class Timers:
    """Seconds, with a row for each goblin. They are the game's own state, so the game saves them."""

    since_blow: np.ndarray
    until_attack: np.ndarray


class Enemies:
    """A script that steers the whole crowd toward `target`."""

    def __init__(self, runtime: gambol.Runtime, feet: gambol.FootPlant) -> None:
        self.target = gambol.Transform()
        model = models.goblin()
        entities = [gambol.spawn(model, controller=controller(), scale=SCALE, skinning="palette") for _ in range(COUNT)]
        for entity in entities:
            esper.add_component(entity, gambol.IK(feet))
        self.crowd = runtime.crowd(entities)

        random = np.random.default_rng(0)
        angles = random.uniform(-np.pi, np.pi, COUNT)
        self.crowd.set_positions(-_directions(angles) * random.uniform(8, level.RADIUS, (COUNT, 1)))
        self.crowd.set_headings(np.degrees(angles))
        self._top_speeds = random.uniform(0.8, 2.0, COUNT)
        self._timers = Timers(np.full(COUNT, _STAGGER), random.uniform(0, 0.3, COUNT))
        esper.create_entity(gambol.Scripts(self))

    @property
    def living(self) -> np.ndarray:
        """Whether each goblin still fights."""
        return self.crowd.get("Health") > 0

    @property
    def are_reeling(self) -> bool:
        """Whether some goblin has just been struck."""
        return bool(self._timers.since_blow.min() < _STAGGER)

    def on_update(self, dt: float) -> None:
        """Close in on the target, and attack when it is in reach."""
        timers = self._timers
        timers.since_blow += dt
        positions = self.crowd.positions()
        distances, bearings = _polar(np.array(self.target.position) - positions)
        living = self.living
        walking = self.crowd.states() == "Move"

        pushes = _separation(positions, living)
        strides = self._steer(distances, bearings, pushes, walking, dt)
        recoils = self._recoil(distances, living)[:, None] * -_directions(bearings)
        self._place(positions + (strides + pushes + recoils) * dt, living)

        timers.until_attack -= dt * walking * (distances < REACH)
        self.crowd.trigger("Attack", where=timers.until_attack < 0)
        timers.until_attack %= _ATTACK_INTERVAL

    def strike(self, attacker: gambol.Transform, reach: float, half_angle: float, damage: int) -> int:
        """Wound those in an arc before the attacker, and return how many they are."""
        distances, bearings = _polar(self.crowd.positions() - np.array(attacker.position))
        in_arc = np.abs(_wrapped(bearings - np.radians(attacker.euler.y))) <= np.radians(half_angle)
        struck = in_arc & (distances < reach) & self.living & (self._timers.since_blow >= _STAGGER)
        self._timers.since_blow[struck] = 0
        self.crowd.set("Health", self.crowd.get("Health") - damage * struck)
        self.crowd.trigger("Hit", where=struck & self.living)
        return int(struck.sum())

    def save(self) -> dict[str, list[float]]:
        """What `runtime.save` does not hold."""
        return {name: values.tolist() for name, values in asdict(self._timers).items()}

    def load(self, state: dict[str, list[float]]) -> None:
        """Take back what `save` gave."""
        self._timers = Timers(**{name: np.array(values) for name, values in state.items()})

    def _steer(
        self, distances: np.ndarray, bearings: np.ndarray, pushes: np.ndarray, walking: np.ndarray, dt: float
    ) -> np.ndarray:
        """Turn toward the target and pick a speed. Returns the velocities that their gaits then have."""
        headings = np.radians(self.crowd.headings())
        headings += _wrapped(bearings - headings) * walking * min(6 * dt, 1)
        self.crowd.set_headings(np.degrees(headings))
        ahead = _directions(headings)
        room = 1 + 4 * np.minimum((pushes * ahead).sum(axis=1), 0)  # those behind wait for those in front
        speeds = self._top_speeds * np.minimum(room, 3 * (distances - 0.7 * REACH)).clip(0, 1) * walking
        self.crowd.set("Speed", speeds / SCALE, damping=0.15)  # a small body takes more strides to a metre
        return ahead * SCALE * self.crowd.get("Speed")[:, None]

    def _recoil(self, distances: np.ndarray, living: np.ndarray) -> np.ndarray:
        """Freeze those who were just struck. Returns how fast each is thrown, or shoved, away from the target."""
        since_blow = self._timers.since_blow
        frozen = since_blow < HIT_STOP
        self.crowd.set("Rate", np.where(frozen, 0, 1.4))
        thrown = 30 * np.maximum(_STAGGER - since_blow, 0) * ~frozen
        shoved = 6 * np.maximum(0.8 - distances, 0) * living
        return thrown + shoved

    def _place(self, positions: np.ndarray, living: np.ndarray) -> None:
        """Put them on the ground. The dead sink into it, and are then no longer drawn."""
        positions = level.walkable(positions)
        sunk = (self._timers.since_blow - _SINK_DELAY).clip(0, 1) * ~living
        positions[:, 1] -= 0.5 * sunk
        self.crowd.set_positions(positions)
        self.crowd.set_enabled(sunk < 1)


def _separation(positions: np.ndarray, living: np.ndarray) -> np.ndarray:
    """A velocity that takes each living goblin away from those who stand too close."""
    x, z = (np.subtract.outer(positions[:, axis], positions[:, axis]) for axis in (0, 2))
    strengths = 2 * np.maximum(_SPACING / np.sqrt(x * x + z * z + 1e-6) - 1, 0) * living
    return (
        np.stack([(strengths * x).sum(axis=1), np.zeros(COUNT), (strengths * z).sum(axis=1)], axis=1) * living[:, None]
    )


def _polar(offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Distances along the ground, and headings in radians."""
    return np.hypot(offsets[:, 0], offsets[:, 2]), np.arctan2(offsets[:, 0], offsets[:, 2])


def _directions(headings: np.ndarray) -> np.ndarray:
    return np.stack([np.sin(headings), np.zeros(len(headings)), np.cos(headings)], axis=1)


def _wrapped(radians: np.ndarray) -> np.ndarray:
    return (radians + np.pi) % (2 * np.pi) - np.pi
