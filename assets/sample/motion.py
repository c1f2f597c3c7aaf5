"""The sample's clips, each a function from seconds to a pose."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from pyglm import glm

from . import combat
from .posing import REST_SMILE, STANDING, Keys, Pose, eased, turn
from .rig import SIDES

JUMP_TAKEOFF = 0.3
JUMP_LANDING = 0.85
_JUMP_END = 1.2


def _hermite(t: float, first: float, first_slope: float, second: float, second_slope: float) -> float:
    rest = 1 - t
    return rest**2 * (first * (1 + 2 * t) + first_slope * t) + t**2 * (second * (1 + 2 * rest) - second_slope * rest)


def _cycle(phase: float) -> float:
    return math.cos(math.tau * phase)


@dataclass(frozen=True)
class Gait:
    """A walk or a run. A foot's phase is 0 as it lands, and while it is down it moves back at exactly `speed`."""

    speed: float  # metres a second
    duration: float  # of two steps
    stance: float  # the fraction of the cycle for which a foot is down
    landing: float  # how far ahead of the hips it lands
    follow_through: float  # the fraction of the ground's speed that a foot keeps as it leaves
    lift: float
    lift_peak: float  # the fraction of the swing at which the foot is highest
    foot_pitch: Keys  # by phase
    crouch: float
    bob: float
    lowest: float  # the phase at which the hips are lowest
    lean: float
    twist: float
    arm_swing: float
    arm_lead: float  # the fraction of the cycle by which an arm turns back before its side's foot lands
    elbow: float
    smile: float

    @property
    def contacts(self) -> tuple[float, float]:
        """When the left and the right foot land, in seconds. The clip starts with the legs passing each other."""
        return self.duration * 0.25, self.duration * 0.75

    def __call__(self, time: float) -> Pose:
        left = time / self.duration - 0.25
        sway = _cycle(left - self.stance / 2)  # 1 when over the left foot
        height = -self.crouch - self.bob * _cycle(2 * (left - self.lowest))
        pose = Pose(smile=self.smile)
        pose.trunk(glm.vec3(0.014 * sway, height, 0), lean=self.lean, twist=-self.twist * _cycle(left), tilt=2.5 * sway)
        for name, phase in (("Left", left % 1), ("Right", (left + 0.5) % 1)):
            forward, lift = self._foot(phase)
            pose.leg(name, forward=forward, lift=lift, pitch=eased(self.foot_pitch, phase), outward=-0.008)
            swing = -_cycle(phase + self.arm_lead)
            trailing = -_cycle(phase + self.arm_lead - 0.08)
            bend = self.elbow + 13 * trailing
            pose.arm(name, swing=self.arm_swing * swing - self.elbow * 0.08, spread=13, bend=bend, wrist=6 * trailing)
        return pose

    def _foot(self, phase: float) -> tuple[float, float]:
        stride = self.speed * self.duration
        if phase <= self.stance:
            return self.landing - stride * phase, 0.0
        t = (phase - self.stance) / (1 - self.stance)
        slope = -stride * (1 - self.stance) * self.follow_through
        forward = _hermite(t, self.landing - stride * self.stance, slope, self.landing, slope * 0.85)
        rise = t / self.lift_peak if t < self.lift_peak else (1 - t) / (1 - self.lift_peak)
        return forward, self.lift * math.sin(rise * math.pi / 2) ** 1.1


WALK = Gait(
    speed=1.2,
    duration=0.9,
    stance=0.58,
    landing=0.285,
    follow_through=1.0,
    lift=0.04,
    lift_peak=0.35,
    foot_pitch={0: -18, 0.12: 0, 0.3: 0, 0.66: 48, 0.97: -19, 1: -18},
    crouch=0.022,
    bob=0.014,
    lowest=0.03,
    lean=4,
    twist=6,
    arm_swing=25,
    arm_lead=0.03,
    elbow=22,
    smile=0.3,
)
RUN = Gait(
    speed=3.5,
    duration=0.6,
    stance=0.28,
    landing=0.2,
    follow_through=0.8,
    lift=0.24,
    lift_peak=0.45,
    foot_pitch={0: -6, 0.06: 0, 0.1: 0, 0.46: 92, 0.93: -12, 1: -6},
    crouch=0.04,
    bob=0.03,
    lowest=0.12,
    lean=15,
    twist=9,
    arm_swing=42,
    arm_lead=0.13,
    elbow=92,
    smile=0.6,
)


def _blink(time: float, at: float) -> float:
    return eased({at - 0.1: 0, at: 1, at + 1 / 30: 1, at + 1 / 6: 0}, time)


def _stand(pose: Pose, breath: float = 0.0) -> None:
    for name in SIDES:
        pose.leg(name, outward=0.02)
        pose.arm(name, swing=-2 + 2 * breath, spread=12 + 1.2 * breath, bend=14 + 3 * breath)


def _idle(time: float) -> Pose:
    sway = math.sin(math.tau * time / 4)
    breath = math.sin(math.tau * time / 2)
    pose = Pose(smile=REST_SMILE, blink=_blink(time, 1.5))
    pose.trunk(glm.vec3(0.018 * sway, STANDING - 0.004 * sway**2, 0), lean=-1.5 * breath, tilt=1.6 * sway)
    glance = eased({0.3: 0, 0.9: 16, 1.4: 16, 2.2: -12, 3: -12, 3.7: 0}, time)
    pose.rotations["Head"] *= turn(yaw=glance, roll=-1.5 * sway)
    _stand(pose, breath)
    return pose


def _jump(time: float) -> Pose:
    flight = JUMP_LANDING - JUMP_TAKEOFF
    launch = 9.81 * flight / 2
    on_toes = 0.05
    crouch = -0.19
    squash = 0.18
    absorb = 0.12
    aloft = time - JUMP_TAKEOFF
    if time < squash:
        height = eased({0: STANDING, squash: crouch}, time)
    elif time < JUMP_TAKEOFF:
        push = JUMP_TAKEOFF - squash
        height = _hermite((time - squash) / push, crouch, 0, on_toes, launch * push)
    elif time < JUMP_LANDING:
        height = on_toes + launch * aloft - 9.81 * aloft**2 / 2
    elif time < JUMP_LANDING + absorb:
        height = _hermite((time - JUMP_LANDING) / absorb, on_toes, -launch * absorb, crouch * 0.8, 0)
    else:
        height = eased({JUMP_LANDING + absorb: crouch * 0.8, _JUMP_END: STANDING}, time)
    lean = eased({0: 0, squash: 30, 0.38: -5, 0.7: 4, 0.98: 24, _JUMP_END: 0}, time)
    pose = Pose(smile=eased({0.15: REST_SMILE, 0.4: 1, 0.85: 1, _JUMP_END: REST_SMILE}, time))
    pose.trunk(glm.vec3(0, height, -0.002 * lean), lean=lean)
    airborne = 0 < aloft < flight
    tuck = math.sin(math.pi * aloft / flight) ** 2 if airborne else 0.0
    pitch = eased({0.22: 0, JUMP_TAKEOFF: 35, JUMP_LANDING: 32, 0.92: 0}, time)
    for name, side in SIDES.items():
        lift = height - on_toes + (0.14 + 0.06 * side) * tuck if airborne else 0.0
        pose.leg(name, forward=(0.09 * side - 0.06) * tuck, lift=lift, pitch=pitch, outward=0.02)
        pose.arm(
            name,
            swing=eased({0: -2, 0.16: -45, 0.42: 145, 0.6: 135, 0.96: 15, _JUMP_END: -2}, time),
            spread=eased({0.16: 12, 0.45: 36, 0.75: 45, _JUMP_END: 12}, time),
            bend=eased({0: 14, 0.28: 45, 0.45: 18, 0.95: 40, _JUMP_END: 14}, time),
        )
    return pose


def _wave(time: float) -> Pose:
    raised = eased({0: 0, 0.45: 1, 1.9: 1, 2.4: 0}, time)
    wag, trailing = (math.sin(math.tau * (time - delay) / 0.5) * raised for delay in (0.45, 0.52))
    pose = Pose(smile=glm.mix(REST_SMILE, 1, raised), blink=_blink(time, 1.3))
    pose.trunk(glm.vec3(-0.02 * raised, STANDING - 0.003 * raised, 0), tilt=-2 * raised)
    pose.rotations["Chest"] *= turn(roll=-7 * raised)
    pose.rotations["Head"] *= turn(pitch=-3 * raised, roll=-5 * raised + wag)
    _stand(pose)
    pose.arm(
        "Right",
        swing=-2,
        spread=glm.mix(12, 106, raised) + 4 * wag,
        twist=80 * raised,
        bend=glm.mix(14, 56, raised) + 20 * wag + 140 * raised * (1 - raised),
        wrist=14 * trailing,
    )
    return pose


class Motion(NamedTuple):
    """A clip as a function of time, before it is sampled into keys."""

    pose_at: Callable[[float], Pose]
    duration: float
    keys_per_second: int


MOTIONS = {
    "Idle": Motion(_idle, 4.0, 30),
    "Walk": Motion(WALK, WALK.duration, 80),
    "Run": Motion(RUN, RUN.duration, 120),
    "Jump": Motion(_jump, _JUMP_END, 100),
    "Wave": Motion(_wave, 2.4, 30),
    "Attack": Motion(combat.attack, combat.ATTACK_END, 60),
    "Hit": Motion(combat.hit, combat.HIT_END, 60),
    "Death": Motion(combat.death, combat.DEATH_END, 60),
}
