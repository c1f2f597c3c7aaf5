"""The parts of a humanoid, and how they hang together.

A role is "Hips", "Head", a numbered link ("Spine1", "Neck1"), or a side and a part ("LeftHand", "RightThumb2").
"""

from collections.abc import Iterable, Mapping, Sequence

from ..data.human_bones import FINGER_LINKS, HUMAN_BONES, SPINE_BONES

Roles = dict[str, int]

SIDES = ("Left", "Right")
ARM: tuple[str, ...] = ("UpperArm", "LowerArm", "Hand")
LEG: tuple[str, ...] = ("UpperLeg", "LowerLeg", "Foot")
FINGERS = tuple(FINGER_LINKS)
_ROLE_OF_BONE = {
    "hips": "Hips",
    "neck": "Neck1",
    "head": "Head",
    **{side.lower() + part: side + part for side in SIDES for part in ("Shoulder", *ARM, *LEG, "Toes")},
    **{
        side.lower() + finger + link: f"{side}{finger}{number}"
        for side in SIDES
        for finger, links in FINGER_LINKS.items()
        for number, link in enumerate(links, 1)
    },
}


def roles_of_bones(bones: Mapping[str, int]) -> Roles:
    """From a table with VRM's names."""
    spine = numbered("Spine", [bones[bone] for bone in SPINE_BONES if bone in bones])
    return spine | {role: bones[bone] for bone, role in _ROLE_OF_BONE.items() if bone in bones}


def bones_of_roles(roles: Roles) -> dict[str, int]:
    """A table with VRM's names, which has room for three links of the spine and one of the neck."""
    spine = [roles[role] for role in chain(roles, "Spine")]
    if len(spine) > len(SPINE_BONES):
        spine = [spine[0], spine[len(spine) // 2], spine[-1]]
    bones = dict(zip(SPINE_BONES, spine, strict=False))
    bones |= {bone: roles[role] for bone, role in _ROLE_OF_BONE.items() if role in roles}
    return {bone: bones[bone] for bone in HUMAN_BONES if bone in bones}


def numbered(name: str, links: Iterable[int]) -> Roles:
    return {f"{name}{number}": index for number, index in enumerate(links, 1)}


def chain(roles: Roles, name: str) -> list[str]:
    """The numbered roles of "Spine" or "Neck", from the bottom."""
    return sorted((role for role in roles if role.startswith(name)), key=lambda role: int(role[len(name) :]))


def limb(roles: Roles, side: str, parts: Sequence[str]) -> list[int]:
    """The nodes that a rig has for these parts of one side."""
    return [roles[side + part] for part in parts if side + part in roles]


def split_role(role: str) -> tuple[str, str]:
    """The side, or "", and the part."""
    side = next((side for side in SIDES if role.startswith(side)), "")
    return side, role.removeprefix(side)


def region_of(role: str) -> str:
    """One of "trunk", "arms" and "legs"."""
    side, part = split_role(role)
    return "trunk" if not side else "legs" if part in (*LEG, "Toes") else "arms"


def role_above(role: str, roles: Roles) -> str | None:
    """The nearest role toward the hips, whatever the file's own hierarchy says."""
    spine = ["Hips", *chain(roles, "Spine")]
    side = split_role(role)[0]
    arm = [*spine, *(side + part for part in ("Shoulder", *ARM))]
    paths = [
        [*spine, *chain(roles, "Neck"), "Head"],
        ["Hips", *(side + part for part in (*LEG, "Toes"))],
        *([*arm, *(f"{side}{finger}{link}" for link in (1, 2, 3))] for finger in FINGERS),
    ]
    path = next(path for path in paths if role in path)
    return next((above for above in reversed(path[: path.index(role)]) if above in roles), None)


def role_pointed_at(role: str) -> str | None:
    """The role at the far end of a limb or a finger's link."""
    for start, end in (("UpperArm", "LowerArm"), ("LowerArm", "Hand"), ("UpperLeg", "LowerLeg"), ("LowerLeg", "Foot")):
        if role.endswith(start):
            return role.removesuffix(start) + end
    return f"{role[:-1]}{int(role[-1]) + 1}" if role[:-1].endswith(FINGERS) else None
