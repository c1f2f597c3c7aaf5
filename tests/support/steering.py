"""Characters that play by motion matching, random courses to steer them along, and what is measured on the way."""

from typing import NamedTuple

import esper
import numpy as np

import gambol
from support.characters import components

LOOPS = ["Idle", "Walk", "Run"]  # the sample's
SETTLING = 1.5  # seconds after a change, from which the velocity is held to the wanted one


def match_state(clips=LOOPS, name="Move", **keys):
    return {"Name": name, "Match": {"Clips": clips, "Velocity": ["VX", "VZ"], **keys}}


def matching(*states, **keys):
    return {"Parameters": {"VX": 0, "VZ": 0, "Facing": 0}, "States": [*states] or [match_state()], **keys}


def matcher(model=None, controller=None, *, plant=False, **options):
    """Spawn a character with root motion, and return its entity, Transform and Animator."""
    gambol.install()
    entity = gambol.spawn(model or gambol.sample_model(), controller=controller or matching(), **options)
    transform, animator, _ = components(entity)
    animator.root_motion = True
    if plant:
        esper.add_component(entity, gambol.IK(gambol.FootPlant(0)))
    return entity, transform, animator


def steer(animator, x, z):
    animator.set("VX", x)
    animator.set("VZ", z)


def random_course(seed, speeds, seconds):
    """Starts, stops, turns and reversals: a row of VX, VZ and Facing for each half second."""
    random = np.random.default_rng(seed)
    rows, heading, speed = [], random.uniform(0, 360), 0
    while len(rows) < 2 * seconds:
        speed = 0 if speed and random.random() < 0.3 else random.choice(speeds)
        heading += random.choice([45, -45, 90, -90, 135, -135, 180, 180, random.uniform(-180, 180)])
        row = speed * np.sin(np.radians(heading)), speed * np.cos(np.radians(heading)), random.uniform(-180, 180)
        rows += [row] * random.choice([2, 6, 7, 8, 9, 10])
    return np.array(rows[: 2 * seconds])


class Journeys(NamedTuple):
    """Each array starts with (ticks, characters)."""

    rate: int  # ticks a second
    wanted: np.ndarray  # VX, VZ and Facing
    positions: np.ndarray
    headings: np.ndarray
    joints: np.ndarray  # in the world

    def _settled(self):
        """Whether the second from each tick on lies long enough after a change, and before the next."""
        changes = np.diff(self.wanted, axis=0, prepend=np.inf).any(axis=2).cumsum(axis=0)
        ticks = np.arange(len(changes) - self.rate)
        earlier = ticks - round(SETTLING * self.rate)
        return (changes[earlier.clip(0)] == changes[ticks + self.rate]) & (earlier >= 0)[:, None]

    def velocity_errors(self):
        """Over each settled second: as shares of the wanted speed, and then in metres for those that should stand."""
        wanted = self.wanted[: -self.rate, :, :2][self._settled()]
        moved = (self.positions[self.rate :] - self.positions[: -self.rate])[self._settled()][:, ::2]
        speeds, errors = np.linalg.norm(wanted, axis=1), np.linalg.norm(moved - wanted, axis=1)
        return errors[speeds > 0] / speeds[speeds > 0], errors[speeds == 0]

    def heading_errors(self, *, strafing):
        """In degrees, at the end of each settled second."""
        x, z, facing = self.wanted[self.rate :][self._settled()].T
        errors = self.headings[self.rate :][self._settled()] - (facing if strafing else np.degrees(np.arctan2(x, z)))
        return np.abs((errors + 180) % 360 - 180)[strafing | (np.hypot(x, z) > 0)]

    def joint_speeds(self):
        return np.linalg.norm(np.diff(self.joints, axis=0), axis=3) * self.rate


def travel(entities, courses, rate, nodes=(0,)):
    crowd = gambol.install().crowd(entities)
    wanted = np.repeat(np.stack(courses, axis=1), rate // 2, axis=0)
    seen = []
    for number, row in enumerate(wanted):
        for name, values in zip(("VX", "VZ", "Facing"), row.T, strict=True) if number % (rate // 2) == 0 else ():
            crowd.set(name, values)
        esper.process(1 / rate)
        seen.append((crowd.positions(), crowd.headings(), crowd.node_positions(nodes)))
    return Journeys(rate, wanted, *map(np.array, zip(*seen, strict=True)))
