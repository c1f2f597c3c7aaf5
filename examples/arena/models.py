"""What the sample character lacks: a sword, a cape, a spinning attack and a goblin to use them on."""

import numpy as np
from pyglm import glm

import gambol

from .shapes import Joint, Patch, build_model, tube

CAPE_STRANDS = ("Left", "Middle", "Right")
_CAPE_ROWS = 6
_BALL = (0.45, 0.9, 1, 0.9, 0.45)  # the radii of a tube that looks round


def sword() -> gambol.Model:
    """Its grip is at the origin, and it points along +Z."""
    return build_model(
        [
            tube((0, 0, -0.09), (0, 0, 0.07), (0.025, 0.016, 0.016), "#5E3524"),
            tube((-0.1, 0, 0.08), (0.1, 0, 0.08), (0.014, 0.024, 0.014), "#F7B733", sides=4),
            tube((0, 0, 0.09), (0, 0, 0.85), (0.024, 0.026, 0.028, 0.03, 0.028, 0), "#FFFFFF", sides=4),
        ]
    )


def cape() -> gambol.Model:
    """A sheet on three strands of joints, `Left0` to `Right5`. Its origin is the wearer's Chest."""
    joints = {"Root": Joint(None, glm.vec3())}
    names = []
    for row in range(_CAPE_ROWS):
        down = row / (_CAPE_ROWS - 1)
        for strand, side in zip(CAPE_STRANDS, (1, 0, -1), strict=True):
            behind = 0.125 - 0.04 * abs(side) + 0.13 * down**0.5
            place = glm.vec3(side * (0.13 + 0.2 * down**0.7), 0.2 - 0.82 * down, -behind)
            names.append(f"{strand}{row}")
            joints[names[-1]] = Joint(f"{strand}{row - 1}" if row else "Root", place)
    points = np.array([joints[name].place for name in names]).reshape(_CAPE_ROWS, len(CAPE_STRANDS), 3)
    return build_model([Patch(points, names, "#E5383B")], joints)


def spin_attack() -> gambol.Clip:
    """A hop and a full turn. The sample rests in a T-pose, so arms that have no keys are held straight out."""
    model = gambol.sample_model()
    times = np.linspace(0, 0.7, 43)

    def curve(*values: float) -> np.ndarray:
        return gambol.Track([0, 0.14, 0.34, 0.54, 0.7], values, easing="Smooth").sample(times)

    def turns(axis: tuple[int, int, int], degrees: np.ndarray) -> np.ndarray:
        halves = np.radians(degrees)[:, None] / 2
        return np.hstack([np.sin(halves) * axis, np.cos(halves)])

    rotations = {
        "Hips": turns((0, 1, 0), gambol.Track([0, 0.1, 0.62], [0, -25, 360], easing="SineInOut").sample(times))
    }
    for side, sign in ("Left", 1), ("Right", -1):
        rotations[f"{side}Hand"] = turns((0, sign, 0), curve(0, 45, 45, 45, 0))
        rotations[f"{side}UpperLeg"] = turns((1, 0, 0), curve(-10, -35, -30 + 20 * sign, -15, -25))
        rotations[f"{side}LowerLeg"] = turns((1, 0, 0), curve(20, 70, 70, 30, 50))
        rotations[f"{side}Foot"] = turns((1, 0, 0), curve(-10, -35, 10, -15, -25))
    hips = np.array(model.node("Hips").position) + np.outer(curve(-0.01, -0.12, 0.22, -0.02, -0.06), (0, 1, 0))
    return gambol.Clip.from_arrays(model, times, translations={"Hips": hips}, rotations=rotations, name="Spin")


def goblin() -> gambol.Model:
    """It has the sample's joints, so the sample's clips play on it as they are."""
    sample = gambol.sample_model()
    at_rest = gambol.Animator(sample)
    joints = {}
    for index in sample.skeletons[0].joints:
        node = sample.node(index)
        parent = None if node.parent is None else sample.node(node.parent).name
        joints[node.name] = Joint(parent, at_rest.node_matrix(index)[3].xyz)

    def bone(joint: str, child: str, radii: tuple[float, ...], color: str) -> Patch:
        return tube(joints[joint].place, joints[child].place, radii, color, sides=4, joint=joint)

    skin = "#8CC63F"
    tunic = "#6B4E9B"
    wood = "#8A5A36"
    parts = [
        tube((0, 0.68, 0), (0, 1.0, 0), (0.19, 0.17), tunic, joint="Hips"),
        tube((0, 0.96, 0), (0, 1.28, 0), (0.17, 0.19, 0.12), tunic, joint="Chest"),
        tube((0, 1.24, 0.03), (0, 1.7, 0.03), [0.26 * radius for radius in _BALL], skin, sides=8, joint="Head"),
        tube((0, 1.44, 0.24), (0, 1.39, 0.42), (0.05, 0), skin, sides=4, joint="Head"),
        tube((-0.66, 1.18, -0.05), (-0.85, 1.18, 0.5), (0.025, 0.04, 0.08), wood, sides=4, joint="RightHand"),
    ]
    for side, sign in ("Left", 1), ("Right", -1):
        ankle = joints[f"{side}Foot"].place
        parts += [
            tube((0.2 * sign, 1.48, 0), (0.56 * sign, 1.64, -0.05), (0.08, 0), skin, sides=4, joint="Head"),
            tube((0.1 * sign, 1.52, 0.2), (0.12 * sign, 1.52, 0.29), (0.04, 0.04), "#2A2030", sides=4, joint="Head"),
            bone(f"{side}UpperArm", f"{side}LowerArm", (0.06, 0.05), tunic),
            tube(joints[f"{side}LowerArm"].place, (0.7 * sign, 1.18, 0), (0.04, 0.06), skin, joint=f"{side}LowerArm"),
            bone(f"{side}UpperLeg", f"{side}LowerLeg", (0.07, 0.055), wood),
            bone(f"{side}LowerLeg", f"{side}Foot", (0.05, 0.045), skin),
            tube((ankle.x, 0.06, -0.07), (ankle.x, 0.06, 0.17), (0.06, 0.06), wood, sides=4, joint=f"{side}Foot"),
        ]
    return build_model(parts, joints)
