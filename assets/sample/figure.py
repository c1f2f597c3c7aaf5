"""What the sample looks like: a jumper, a scarf, boots and a face."""

import numpy as np

from .rig import HEEL, JOINTS, SIDES, TOE
from .shapes import Ring, Shape, around, ball, chain, join, loft, rigid, surface

SKIN = 0xF2BE94
BLUSH = 0xF09C84
HAIR = 0x5E3524
EYE = 0x2A2030
MOUTH = 0x8C2F39
JUMPER = 0x1FA7A0
RIBBING = 0x16837F
CREAM = 0xFBF3E0
TROUSERS = 0x3F5185
BOOT = 0xD9573B
SCARF = 0xF7B733
_HEAD = np.array([0, 1.485, 0.01])
_HEAD_RADII = np.array([0.195, 0.185, 0.18])
_ON_HEAD = rigid("Head")


def body() -> Shape:
    """Everything that only the joints move."""
    limbs = [shape for name, side in SIDES.items() for shape in (*_arm(name, side), *_leg(name))]
    return join([*_torso(), *_head(), *limbs])


def face(*, smile: float = 0.0, blink: float = 0.0) -> Shape:
    """The eyes, brows, cheeks and mouth. Every expression has the same vertices."""
    open_ = 1 - 0.88 * blink
    mouth_width, mouth_height = 0.032 + 0.02 * smile, 0.005 + 0.017 * smile
    decals = [_decal(0, -0.088 - 0.004 * smile, mouth_width, mouth_height, MOUTH, bend=0.01 + 0.012 * smile)]
    for side in SIDES.values():
        eye_y = -0.008 - 0.01 * blink
        decals += [
            _decal(0.07 * side, eye_y, 0.021, 0.031 * open_, EYE, bend=0.008 * blink),
            _decal(
                0.07 * side + 0.006, eye_y + 0.012 * open_, 0.0075, 0.009 * open_, CREAM, lift=0.005 - 0.009 * blink
            ),
            _decal(0.073 * side, 0.048 + 0.008 * smile, 0.027, 0.005, HAIR, bend=-0.007),
            _decal(0.113 * side, -0.06 + 0.007 * smile, 0.024, 0.016, BLUSH, lift=0.002),
        ]
    return join(decals)


def _decal(
    x: float, y: float, width: float, height: float, color: int, *, bend: float = 0, lift: float = 0.003
) -> Shape:
    """An oval painted on the head, whose ends rise by `bend`."""
    reach = np.array([1, 0.55, 0])[:, None]
    across, up = reach * np.cos(around(14)), reach * np.sin(around(14))
    x_, y_ = x + width * across, y + height * up + bend * across**2
    radii = _HEAD_RADII + lift
    z = radii[2] * np.sqrt(1 - (x_ / radii[0]) ** 2 - (y_ / radii[1]) ** 2)
    return surface(np.stack([x_, y_, z], -1) + _HEAD, [color] * 3, _ON_HEAD)


def _head() -> list[Shape]:
    ears = [ball((0.192 * side, 1.462, 0.012), (0.024, 0.038, 0.026), SKIN, _ON_HEAD, points=8) for side in (1, -1)]
    return [
        ball(_HEAD.tolist(), _HEAD_RADII.tolist(), SKIN, _ON_HEAD, points=24),
        ball((0, 1.44, 0.183), (0.019, 0.015, 0.018), SKIN, _ON_HEAD, points=8),
        *ears,
        _hair(),
    ]


def _hair() -> Shape:
    angles = around(36)
    degrees = np.degrees(angles)
    # How far down from the crown it reaches: a fringe with a parting, a lock before each ear, and the nape.
    hairline = np.interp(
        degrees,
        [0, 20, 30, 50, 70, 80, 100, 120, 180, 240, 260, 280, 290, 310, 320, 330, 340, 350, 360],
        [60, 48, 60, 72, 102, 88, 90, 122, 134, 122, 90, 88, 102, 74, 66, 71, 62, 68, 60],
    )
    down = np.radians(hairline) * np.array([1, 1, 0.93, 0.8, 0.65, 0.5, 0.33, 0.16, 0])[:, None]
    thickness = np.array([-0.004, 0.013, 0.022, 0.026, 0.028, 0.029, 0.03, 0.03, 0.03])[:, None, None]
    directions = np.stack([np.sin(down) * np.sin(angles), np.cos(down), np.sin(down) * np.cos(angles)], -1)
    return surface(directions * (_HEAD_RADII + thickness) + _HEAD, [HAIR] * len(down), _ON_HEAD)


def _torso() -> list[Shape]:
    spine = chain(1, "Hips", (0.84, 0.98, "Spine"), (0.98, 1.12, "Chest"))
    neck = chain(1, "Chest", (1.22, 1.29, "Neck"), (1.29, 1.35, "Head"))
    trunk = [
        Ring(0.705, 0, 0, TROUSERS),
        Ring(0.708, 0.07, 0.055, TROUSERS),
        Ring(0.725, 0.11, 0.074, TROUSERS),
        Ring(0.77, 0.145, 0.09, TROUSERS),
        Ring(0.825, 0.16, 0.1, TROUSERS),
        Ring(0.82, 0.174, 0.127, RIBBING),
        Ring(0.86, 0.172, 0.128, RIBBING),
        Ring(0.865, 0.177, 0.134, JUMPER),
        Ring(0.93, 0.17, 0.134, JUMPER),
        Ring(1.00, 0.165, 0.131, JUMPER),
        Ring(1.00, 0.165, 0.131, CREAM),
        Ring(1.055, 0.165, 0.128, CREAM),
        Ring(1.055, 0.165, 0.128, JUMPER),
        Ring(1.13, 0.17, 0.122, JUMPER),
        Ring(1.205, 0.178, 0.103, JUMPER),
        Ring(1.24, 0.15, 0.082, JUMPER),
        Ring(1.27, 0, 0, JUMPER),
    ]
    turns = np.linspace(-np.pi, np.pi, 9)
    scarf = [Ring(1.272 + 0.04 * np.sin(t), 0.08 + 0.038 * np.cos(t), 0.076 + 0.038 * np.cos(t), SCARF) for t in turns]
    scarf_end = [
        Ring(-0.175, 0, 0, BOOT, 0.126),
        Ring(-0.17, 0.04, 0.012, BOOT, 0.126),
        Ring(-0.145, 0.04, 0.014, BOOT, 0.124),
        Ring(-0.145, 0.04, 0.014, SCARF, 0.124),
        Ring(-0.07, 0.036, 0.016, SCARF, 0.114),
        Ring(0.0, 0.028, 0.016, SCARF, 0.085),
    ]
    return [
        loft(trunk, spine, points=18),
        loft([Ring(y, 0.055, 0.055, SKIN) for y in (1.24, 1.29, 1.35)], neck, points=10),
        loft(scarf, chain(1, "Chest", (1.25, 1.36, "Neck")), points=16),
        loft(scarf_end, spine, at=(0.04, 1.26, 0), roll=8, points=8),
    ]


def _arm(name: str, side: float) -> list[Shape]:
    x, y, _ = JOINTS[f"{name}UpperArm"].place
    elbow, wrist = (abs(JOINTS[name + joint].place.x) for joint in ("LowerArm", "Hand"))
    weigh = chain(
        0,
        f"{name}UpperArm",
        ((elbow - 0.055) * side, (elbow + 0.055) * side, f"{name}LowerArm"),
        ((wrist - 0.025) * side, (wrist + 0.025) * side, f"{name}Hand"),
    )
    sleeve = [(-0.048, 0), (-0.04, 0.03), (-0.016, 0.052), (0.025, 0.062), (0.09, 0.059), (0.16, 0.055)]
    sleeve += [(0.2, 0.054), (0.24, 0.053), (0.28, 0.053), (0.34, 0.052), (0.37, 0.048)]
    rings = [Ring(along, radius, radius, JUMPER) for along, radius in sleeve]
    rings += [Ring(0.372, 0.044, 0.044, CREAM), Ring(0.408, 0.043, 0.043, CREAM), Ring(0.41, 0.028, 0.03, CREAM)]
    mitten = [(0.41, 0.028, 0.03), (0.435, 0.03, 0.04), (0.47, 0.033, 0.051), (0.51, 0.028, 0.048)]
    rings += [Ring(*ring, SKIN) for ring in (*mitten, (0.537, 0.017, 0.03), (0.546, 0, 0))]
    thumb = ball(((wrist + 0.04) * side, y - 0.006, 0.05), (0.022, 0.019, 0.03), SKIN, rigid(f"{name}Hand"), points=8)
    return [loft(rings, weigh, at=(x, y, 0), roll=-90 * side), thumb]


def _leg(name: str) -> list[Shape]:
    weigh = chain(
        1,
        f"{name}Foot",
        (0.09, 0.19, f"{name}LowerLeg"),
        (0.37, 0.51, f"{name}UpperLeg"),
        (0.72, 0.86, "Hips"),
    )
    middle, half = (TOE + HEEL) / 2, (TOE - HEEL) / 2
    boot = [
        Ring(0, 0, 0, CREAM, middle),
        Ring(0, 0.066, half, CREAM, middle),
        Ring(0.028, 0.069, half + 0.002, CREAM, middle),
        Ring(0.028, 0.067, half, BOOT, middle),
        Ring(0.06, 0.066, 0.116, BOOT, 0.043),
        Ring(0.088, 0.062, 0.098, BOOT, 0.029),
        Ring(0.112, 0.057, 0.068, BOOT, 0.004),
        Ring(0.15, 0.057, 0.06, BOOT),
        Ring(0.20, 0.062, 0.064, BOOT),
        Ring(0.202, 0.067, 0.069, CREAM),
        Ring(0.235, 0.068, 0.07, CREAM),
        Ring(0.237, 0.056, 0.058, CREAM),
    ]
    trousers = [(0.237, 0.056), (0.3, 0.061), (0.37, 0.064), (0.42, 0.066), (0.46, 0.068), (0.51, 0.07), (0.6, 0.076)]
    trousers += [(0.7, 0.081), (0.76, 0.08), (0.81, 0.072), (0.85, 0.04)]
    rings = boot + [Ring(y, radius, radius * 1.06, TROUSERS) for y, radius in trousers]
    return [loft(rings, weigh, at=(JOINTS[f"{name}Foot"].place.x, 0, 0), points=14)]
