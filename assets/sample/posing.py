"""Posing the sample character. Angles are degrees. Feet are placed, and the legs follow."""

import math
from dataclasses import dataclass, field
from itertools import pairwise

from pyglm import glm

from .rig import ANKLE_HEIGHT, HEEL, JOINTS, SHIN, SIDES, THIGH, TOE, offset

Keys = dict[float, float]
STANDING = -0.008  # soft knees
REST_SMILE = 0.15


def eased(keys: Keys, time: float) -> float:
    """A curve that comes to rest at every key."""
    for (start, first), (end, second) in pairwise(keys.items()):
        if time <= end:
            return first + (second - first) * glm.smoothstep(start, end, time)
    return keys[max(keys)]


def turn(pitch: float = 0.0, yaw: float = 0.0, roll: float = 0.0) -> glm.quat:
    """Pitch leans an upright joint forward, yaw turns it to its left, and roll tips it to its right."""
    about = [glm.angleAxis(math.radians(angle), axis) for angle, axis in ((yaw, _Y), (pitch, _X), (roll, _Z))]
    return about[0] * about[1] * about[2]


_X, _Y, _Z = glm.vec3(1, 0, 0), glm.vec3(0, 1, 0), glm.vec3(0, 0, 1)


@dataclass
class Pose:
    """Every joint's rotation, the place of the hips, and the expression."""

    hips: glm.vec3 = field(default_factory=glm.vec3)
    rotations: dict[str, glm.quat] = field(default_factory=dict)
    smile: float = 0.0
    blink: float = 0.0

    def trunk(self, shift: glm.vec3, *, lean: float = 0.0, twist: float = 0.0, tilt: float = 0.0) -> None:
        """Move the hips from rest, twist and tilt them against the chest, and keep the head nearly level."""
        self.hips = JOINTS["Hips"].place + shift
        self.rotations |= {
            "Hips": turn(lean * 0.5, twist, tilt),
            "Spine": turn(lean * 0.3, -twist, -tilt * 0.8),
            "Chest": turn(lean * 0.2, -twist, -tilt * 0.5),
            "Neck": turn(-lean * 0.35, twist * 0.5),
            "Head": turn(-lean * 0.35, twist * 0.4),
        }

    def arm(self, name: str, *, swing: float, spread: float, bend: float, twist: float = 0, wrist: float = 0) -> None:
        """From hanging straight down: swing forward, spread outward, twist the palm forward, and bend."""
        side = SIDES[name]
        self.rotations |= {
            f"{name}UpperArm": turn(pitch=-swing, roll=(spread - 90) * side) * turn(pitch=-twist),
            f"{name}LowerArm": turn(yaw=-bend * side),
            f"{name}Hand": turn(yaw=-wrist * side),
        }

    def leg(self, name: str, *, forward: float = 0, lift: float = 0, pitch: float = 0, outward: float = 0) -> None:
        """Put the sole's lowest point `lift` above the ground, rolled onto the toe, or by a negative pitch the heel."""
        foot = turn(pitch)
        pivot = glm.vec3(0, 0, TOE if pitch > 0 else HEEL)
        ground = glm.vec3(JOINTS[f"{name}Foot"].place.x + outward * SIDES[name], lift, forward)
        ankle = ground + pivot + foot * (glm.vec3(0, ANKLE_HEIGHT, 0) - pivot)
        hips = self.rotations["Hips"]
        reach = ankle - (self.hips + hips * offset(f"{name}UpperLeg"))
        distance = min(glm.length(reach), THIGH + SHIN)
        up = -glm.normalize(reach)
        across = glm.normalize(_X - up * up.x)
        straight = glm.quat_cast(glm.mat3(*across, *up, *glm.cross(across, up)))
        bend = math.degrees(math.acos(distance / (THIGH + SHIN)))  # the two bones are equally long
        thigh, shin = straight * turn(-bend), straight * turn(bend)
        self.rotations |= {
            f"{name}UpperLeg": glm.conjugate(hips) * thigh,
            f"{name}LowerLeg": glm.conjugate(thigh) * shin,
            f"{name}Foot": glm.conjugate(shin) * foot,
        }
