"""The names that VRM 1.0 gives to the bones of a humanoid."""

FINGER_LINKS = {
    "Thumb": ("Metacarpal", "Proximal", "Distal"),
    **dict.fromkeys(("Index", "Middle", "Ring", "Little"), ("Proximal", "Intermediate", "Distal")),
}
SPINE_BONES = ("spine", "chest", "upperChest")
_SIDED = (
    *("Eye", "Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes"),
    *(finger + link for finger, links in FINGER_LINKS.items() for link in links),
)
HUMAN_BONES = (
    *("hips", *SPINE_BONES, "neck", "head", "jaw"),
    *(side + part for side in ("left", "right") for part in _SIDED),
)
