"""A humanoid fixture, rigged as Mixamo or another tool would rig it.

    model = gambol.load_model(mixamo_glb())

Every variant performs the same clip, "mixamo.com", so a variant's own clip is the right answer to retargeting.
"""

import math
import random

from pyglm import glm

from .gltf_builder import GltfBuilder, keys

TRAVEL = 1.5  # metres along +Z in the clip's one second, with legs of the usual length
_LIMBS = "Shoulder UpperArm LowerArm Hand Index Middle Little UpperLeg LowerLeg Foot Toes"
_MIXAMO = "Shoulder Arm ForeArm Hand HandIndex1 HandMiddle1 HandPinky1 UpLeg Leg Foot ToeBase"
_VRM = "Shoulder UpperArm LowerArm Hand IndexProximal MiddleProximal LittleProximal UpperLeg LowerLeg Foot Toes"
# The trunk from the hips to the head, the pattern of a limb's name, its two sides, and the limbs.
NAMINGS = {
    "mixamo": ("mixamorig:{}", "Hips Spine Spine1 Spine2 Neck Head", "mixamorig:{0}{1}", ("Left", "Right"), _MIXAMO),
    "sketchfab": ("mixamorig1:{}_07", "Hips Spine Spine1 Spine2 Neck Head", "{0}{1}_012", ("Left", "Right"), _MIXAMO),
    "vrm": ("{}", "hips spine chest neck head", "{0}{1}", ("left", "right"), _VRM),
    "vroid": (
        "J_Bip_C_{}",
        "Hips Spine Chest UpperChest Neck Head",
        "J_Bip_{0}_{1}",
        "LR",
        "Shoulder UpperArm LowerArm Hand Index1 Middle1 Little1 UpperLeg LowerLeg Foot ToeBase",
    ),
    "unreal": (
        "{}",
        "pelvis spine_01 spine_02 spine_03 spine_04 spine_05 neck_01 head",
        "{1}_{0}",
        "lr",
        "clavicle upperarm lowerarm hand index_01 middle_01 pinky_01 thigh calf foot ball",
    ),
    "rigify": (
        "DEF-{}",
        "spine spine.001 spine.002 spine.003 spine.004 spine.005",
        "DEF-{1}.{0}",
        "LR",
        "shoulder upper_arm forearm hand f_index.01 f_middle.01 f_pinky.01 thigh shin foot toe",
    ),
    "unknown": ("n{}", "0 1 2 3 4 5", "n{0}{1}", "12", "00 01 02 03 04 05 06 07 08 09 10"),
}
_X, _Y, _Z = glm.vec3(1, 0, 0), glm.vec3(0, 1, 0), glm.vec3(0, 0, 1)


def mixamo_glb(**options):
    """GLB bytes: the `mixamorig:` prefix, in centimetres under an armature scaled by 0.01 and turned 90 degrees."""
    return humanoid(**options).glb()


def bone_names(naming):
    """From a part, such as "Hips", "Spine2" or "LeftLowerArm", to the name of its node."""
    trunk_pattern, trunk, limb_pattern, sides, limbs = NAMINGS[naming]
    trunk = trunk.split()
    parts = ["Hips", *(f"Spine{number}" for number in range(1, len(trunk) - 2)), "Neck", "Head"]
    names = {part: trunk_pattern.format(name) for part, name in zip(parts, trunk, strict=True)}
    for side, word in zip(("Left", "Right"), sides, strict=True):
        for part, name in zip(_LIMBS.split(), limbs.split(), strict=True):
            names[side + part] = limb_pattern.format(word, name)
    return names


def humanoid(naming="mixamo", *, arms_down=0, knees_bent=0, legs=1.0, facing=0, unit=0.01, tilt=90, loose=(), seed=0):
    """A GltfBuilder. Angles are degrees; `loose` parts hang from the armature, as in a deform-only export."""
    names = bone_names(naming)
    body = _t_pose([part for part in names if part.startswith("Spine")], legs)
    chance = random.Random(seed)
    axes = {part: glm.normalize(glm.quat(*(chance.gauss() for _ in range(4)))) for part in body}
    armature = _turn(_X, tilt)
    to_armature = glm.conjugate(armature) * _turn(_Y, facing)

    def local_pose(bends, shift):
        """Each part's translation and rotation as the file holds them."""
        world = _pose(body, bends, shift)
        placed = {part: (to_armature * at / unit, to_armature * q * axes[part]) for part, (at, q) in world.items()}
        for part, (at, q) in placed.items():
            origin, frame = (glm.vec3(), glm.quat()) if part in (*loose, "Hips") else placed[body[part][0]]
            q = glm.conjugate(frame) * q
            yield part, list(glm.conjugate(frame) * (at - origin)), [q.x, q.y, q.z, q.w]

    bends = {"LeftUpperArm": _turn(_Z, -arms_down), "RightUpperArm": _turn(_Z, arms_down)}
    for side in "Left", "Right":
        bends |= {f"{side}{part}": _turn(_X, -knees_bent) for part in ("UpperLeg", "Foot")}
        bends[f"{side}LowerLeg"] = _turn(_X, 2 * knees_bent)
    crouch = _Y * 0.84 * legs * (math.cos(math.radians(knees_bent)) - 1)

    build = GltfBuilder()
    top = build.node("Armature", rotation=[armature.x, armature.y, armature.z, armature.w], scale=[unit] * 3)
    nodes = {}
    for part, at, q in local_pose(bends, crouch):
        parent = top if part in (*loose, "Hips") else nodes[body[part][0]]
        nodes[part] = build.node(names[part], parent=parent, translation=at, rotation=q)
    _add_skin(build, top, nodes, body, _pose(body, bends, crouch), facing)

    frames = {}
    for time in (frame / 30 for frame in range(31)):
        shift = glm.vec3(0, 0.02 * (math.cos(2 * math.tau * time) - 1), TRAVEL * time) * legs
        for part, at, q in local_pose(_stride(time, body), shift):
            frames.setdefault((nodes[part], "translation"), {})[time] = at
            frames.setdefault((nodes[part], "rotation"), {})[time] = q
    build.clip("mixamo.com", *(keys(node, path, values) for (node, path), values in frames.items()))
    return build


def _turn(axis, degrees):
    return glm.angleAxis(math.radians(degrees), axis)


def _t_pose(spine, legs):
    """Each part's parent, and its offset from it in metres."""
    body = {"Hips": (None, _Y * (0.84 * legs + 0.14))}
    for parent, part in zip(["Hips", *spine], [*spine, "Neck"], strict=True):
        body[part] = parent, _Y * 0.5 / (len(spine) + 1)
    body["Head"] = "Neck", _Y * 0.1
    for side, x in ("Left", 1), ("Right", -1):
        limbs = {
            "Shoulder": (spine[-1], (0.05, 0.5 / (len(spine) + 1) - 0.05, 0)),
            "UpperArm": (f"{side}Shoulder", (0.13, 0, 0)),
            "LowerArm": (f"{side}UpperArm", (0.28, 0, 0)),
            "Hand": (f"{side}LowerArm", (0.26, 0, 0)),
            "Index": (f"{side}Hand", (0.1, 0, 0.03)),
            "Middle": (f"{side}Hand", (0.1, 0, 0)),
            "Little": (f"{side}Hand", (0.09, 0, -0.04)),
            "UpperLeg": ("Hips", (0.09, -0.05, 0)),
            "LowerLeg": (f"{side}UpperLeg", (0, -0.42 * legs, 0)),
            "Foot": (f"{side}LowerLeg", (0, -0.42 * legs, 0)),
            "Toes": (f"{side}Foot", (0, -0.06, 0.14)),
        }
        body |= {side + part: (parent, glm.vec3(x, 1, 1) * glm.vec3(*at)) for part, (parent, at) in limbs.items()}
    return body


def _pose(body, bends, shift):
    world = {}
    for part, (parent, offset) in body.items():
        origin, frame = world.get(parent, (shift, glm.quat()))
        world[part] = origin + frame * offset, frame * bends.get(part, glm.quat())
    return world


def _stride(time, body):
    wave = math.sin(math.tau * time)
    spine = [part for part in body if part.startswith("Spine")]
    bends = {"Hips": _turn(_Y, -8 * wave), "Head": _turn(_Y, 30 * wave)}
    bends |= dict.fromkeys(spine, _turn(glm.normalize(glm.vec3(0.6, wave, 0)), 15 / len(spine)))
    for side, x in ("Left", 1), ("Right", -1):
        bends |= {
            f"{side}UpperArm": _turn(_X, 30 * wave * x) * _turn(_Z, -70 * x),
            f"{side}LowerArm": _turn(_Y, (-35 + 20 * wave * x) * x) * _turn(_X, 25),
            f"{side}Hand": _turn(_Z, 15 * wave),
            f"{side}UpperLeg": _turn(_X, -28 * wave * x - 10),
            f"{side}LowerLeg": _turn(_X, 25 + 22 * x * math.cos(math.tau * time + math.pi)),
            f"{side}Foot": _turn(_X, 10 * wave * x - 10),
        }
    return bends


def _add_skin(build, top, nodes, body, rest, facing):
    """A spindle along each bone."""
    positions, joints, indices = [], [], []
    for part, (parent, offset) in [*body.items(), (None, ("Head", _Y * 0.25))][1:]:
        (origin, frame), first = rest[parent], len(positions)
        side = glm.normalize(glm.cross(offset, glm.vec3(0.1, 0.1, 1))) * (0.05 if part else 0.11)
        ring = [offset * 0.3 + _turn(glm.normalize(offset), 90 * quarter) * side for quarter in range(4)]
        positions += [list(_turn(_Y, facing) * (origin + frame * at)) for at in (glm.vec3(), offset, *ring)]
        joints += [[list(nodes).index(parent)]] * 6
        for a, b in ((first + 2 + quarter, first + 2 + (quarter + 1) % 4) for quarter in range(4)):
            indices += [first, b, a, first + 1, a, b]
    mesh = build.mesh(positions, joints=joints, indices=indices)
    build.node("Body", parent=top, mesh=mesh, skin=build.skin(list(nodes.values())))
