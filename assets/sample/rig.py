"""The sample's joints. At rest it stands in a T-pose and no joint is turned, as in VRM."""

from typing import NamedTuple

from pyglm import glm

SIDES = {"Left": 1.0, "Right": -1.0}  # the sign of x
THIGH = SHIN = 0.34
ANKLE_HEIGHT = 0.10
HEEL, TOE = -0.075, 0.165  # the ends of the sole, along z from the ankle


class Joint(NamedTuple):
    """A node of the skeleton, and where it rests in model space."""

    parent: str | None
    place: glm.vec3


def _joints() -> dict[str, Joint]:
    joints = {
        "Root": Joint(None, glm.vec3(0, 0, 0)),
        "Hips": Joint("Root", glm.vec3(0, 0.82, 0)),
        "Spine": Joint("Hips", glm.vec3(0, 0.92, 0)),
        "Chest": Joint("Spine", glm.vec3(0, 1.05, 0)),
        "Neck": Joint("Chest", glm.vec3(0, 1.25, 0)),
        "Head": Joint("Neck", glm.vec3(0, 1.33, 0)),
    }
    for name, side in SIDES.items():
        joints |= {
            f"{name}UpperArm": Joint("Chest", glm.vec3(0.175 * side, 1.18, 0)),
            f"{name}LowerArm": Joint(f"{name}UpperArm", glm.vec3(0.395 * side, 1.18, 0)),
            f"{name}Hand": Joint(f"{name}LowerArm", glm.vec3(0.595 * side, 1.18, 0)),
            f"{name}UpperLeg": Joint("Hips", glm.vec3(0.088 * side, ANKLE_HEIGHT + SHIN + THIGH, 0)),
            f"{name}LowerLeg": Joint(f"{name}UpperLeg", glm.vec3(0.088 * side, ANKLE_HEIGHT + SHIN, 0)),
            f"{name}Foot": Joint(f"{name}LowerLeg", glm.vec3(0.088 * side, ANKLE_HEIGHT, 0)),
        }
    return joints


JOINTS = _joints()
JOINT_INDEX = {name: index for index, name in enumerate(JOINTS)}


def offset(name: str) -> glm.vec3:
    """Where a joint rests, relative to its parent."""
    parent, place = JOINTS[name]
    return place - JOINTS[parent].place if parent else glm.vec3(place)
