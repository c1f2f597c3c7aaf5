"""The sample's Attack, Hit and Death. Each starts from the first pose of Idle."""

from pyglm import glm

from .posing import REST_SMILE, STANDING, Pose, eased, turn
from .rig import JOINTS, SIDES

ATTACK_END = 0.9
HIT_END = 0.5
DEATH_END = 1.6


def _bend_trunk(pose: Pose, *, pitch: float = 0.0, yaw: float = 0.0, roll: float = 0.0) -> None:
    for joint in ("Spine", "Chest"):
        pose.rotations[joint] *= turn(pitch / 2, yaw / 2, roll / 2)


def attack(time: float) -> Pose:
    """The right arm winds up, and strikes down and forward as the left foot steps in."""
    wound = 0.28
    struck = 0.42
    held = 0.55

    def keyed(standing: float, at_wound: float, at_struck: float) -> float:
        return eased({0: standing, wound: at_wound, struck: at_struck, held: at_struck, ATTACK_END: standing}, time)

    pose = Pose(smile=keyed(REST_SMILE, 0, 0), blink=keyed(0, 0.3, 0.45))
    pose.trunk(glm.vec3(0, keyed(STANDING, -0.035, -0.15), keyed(0, -0.06, 0.2)), lean=keyed(0, -12, 26))
    yaw = keyed(0, -42, 34)
    _bend_trunk(pose, yaw=yaw)
    pose.rotations["Head"] *= turn(yaw=-0.85 * yaw)
    step = eased({0.2: 0, 0.4: 0.44, 0.6: 0.44, 0.86: 0}, time)
    lift = eased({0.16: 0, 0.29: 0.09, 0.42: 0, 0.57: 0, 0.72: 0.05, 0.89: 0}, time)
    pose.leg("Left", forward=step, lift=lift, outward=0.02)
    pose.leg("Right", pitch=keyed(0, 0, 24), outward=0.02)
    pose.arm("Right", swing=keyed(-2, 165, 104), spread=keyed(12, 42, 26), bend=keyed(14, 85, 4), wrist=keyed(0, 20, 0))
    pose.arm("Left", swing=keyed(-2, 65, -38), spread=keyed(12, 28, 26), bend=keyed(14, 50, 80))
    return pose


def hit(time: float) -> Pose:
    """A blow from the front snaps the trunk back. The head and the arms follow late."""
    recoil = eased({0: 0, 0.09: 1, 0.16: 1, 0.38: -0.12, HIT_END: 0}, time)
    late = eased({0: 0, 0.14: 1, 0.22: 1, HIT_END: 0}, time)
    pose = Pose(smile=REST_SMILE * (1 - late), blink=eased({0: 0, 0.05: 1, 0.26: 1, 0.4: 0}, time))
    pose.trunk(glm.vec3(0, STANDING - 0.06 * late, -0.09 * recoil), lean=-10 * recoil)
    _bend_trunk(pose, pitch=-22 * recoil, yaw=-16 * recoil, roll=6 * recoil)
    pose.rotations["Head"] *= turn(pitch=-22 * late, yaw=-14 * late)
    for name, side in SIDES.items():
        pose.leg(name, outward=0.02)
        pose.arm(name, swing=-2 + (32 + 12 * side) * late, spread=12 + 30 * late, bend=14 + 52 * late)
    return pose


def death(time: float) -> Pose:
    """It reels, its knees give way, and it falls on its back and stays there."""
    reeled = 0.14
    buckled = 0.6
    landed = 1.0
    lying = 0.142  # the height of the hips
    falling = min(max((time - buckled) / (landed - buckled), 0), 1) ** 2
    height = eased({0: JOINTS["Hips"].place.y + STANDING, reeled: 0.79, buckled: 0.6}, time)
    bounce = eased({landed: 0, 1.1: 0.035, 1.22: 0}, time)
    pose = Pose(smile=eased({0: REST_SMILE, reeled: 0}, time), blink=eased({0: 0, 0.08: 1}, time))
    pose.trunk(glm.vec3())
    pose.hips.y = glm.mix(height, lying, falling) + bounce
    pose.hips.z = eased({0: 0, reeled: -0.07, 0.4: -0.09, 1.3: -0.64}, time)
    pose.rotations["Hips"] = turn(eased({0: 0, reeled: -8, 0.5: 4, 1.06: -90}, time))
    _bend_trunk(
        pose,
        pitch=eased({0: 0, reeled: -28, 0.55: 24, 0.9: 26, 1.15: 4}, time),
        yaw=eased({0: 0, reeled: -14, buckled: 10, 1.1: 0}, time),
    )
    pose.rotations["Neck"] = turn(eased({0: 0, 0.2: -14, buckled: 16, landed: 22, 1.2: 8}, time))
    pose.rotations["Head"] = turn(eased({0: 0, 0.2: -14, buckled: 14, 1.2: 2}, time), eased({1.15: 0, 1.5: 42}, time))
    for name, side in SIDES.items():
        pose.leg(
            name,
            forward=eased({0.85: 0, 1.35: 0.075 + 0.03 * side}, time),
            lift=eased({0.8: 0, 1.05: 0.1 + 0.04 * side, 1.3: 0}, time),
            pitch=eased({0.65: 0, 1.2: -66}, time),
            outward=eased({0.85: 0.02, 1.35: 0.11}, time),
        )
        pose.arm(
            name,
            swing=eased({0: -2, 0.2: 40, 0.55: 14, 0.95: 60, 1.3: -16}, time),
            spread=eased({0: 12, 0.2: 48, 0.55: 18, 1.2: 62 + 14 * side}, time),
            twist=eased({0.8: 0, 1.3: 70}, time),
            bend=eased({0: 14, 0.2: 60, 0.55: 28, 1.0: 44, 1.4: 12}, time),
        )
    return pose
