"""Recognising the bones of a humanoid by the names that common tools give them."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from pyglm import glm

from ..data.hierarchy import ancestors, parents_first
from ..data.matching import without_prefix
from ..data.skeleton import Node
from .roles import SIDES, Roles, numbered

_FINGERS = {
    "Thumb": ("thumb",),
    "Index": ("index",),
    "Middle": ("middle", "mid"),
    "Ring": ("ring",),
    "Little": ("little", "pinky", "pinkie"),
}
# Earlier spellings win. The shin is matched before the thigh, as "leg" is the shin in Mixamo and the thigh elsewhere.
_PARTS = {
    "UpperArm": ("upperarm", "uparm", "armupper", "humerus", "shldr", "shldrbend", "arm", "shoulder"),
    "Shoulder": ("clavicle", "collar", "shoulder"),
    "LowerArm": ("lowerarm", "forearm", "armlower", "forearmbend", "radius", "elbow"),
    "Hand": ("hand", "wrist"),
    "LowerLeg": ("lowerleg", "leglower", "tibia", "shin", "calf", "knee", "leg"),
    "UpperLeg": ("upperleg", "upleg", "legupper", "femur", "thighbend", "thigh", "leg", "hip"),
    "Foot": ("foot", "ankle"),
    "Toes": ("toes", "toe", "toebase", "ball"),
}
_SPINE = ("spine", "waist", "abdomen", "torso", "chest", "upperchest")
_SIDE_WORDS = {"l": "Left", "left": "Left", "r": "Right", "right": "Right"}
_FILLERS = {"def", "j", "bip", "c", "cc", "base", "f", "finger", "proximal", "intermediate", "distal"}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def roles_by_name(nodes: Sequence[Node], joints: Collection[int] = (), ignored: Collection[str] = ()) -> Roles:
    """The node of each role that the rig has. Skin `joints` are preferred, and `ignored` words are skipped."""
    order = parents_first(nodes)
    # A whole Rigify rig also has controls called "hips" or "head", and only its DEF- bones move the skin.
    deforming = [index for index in order if without_prefix(nodes[index].name).startswith("DEF-")]
    named: dict[tuple[str, str], list[int]] = {}
    for index in deforming if len(deforming) > 8 else order:
        named.setdefault(_side_and_part(nodes[index].name, ignored), []).append(index)
    named = {key: [index for index in found if index in joints] or found for key, found in named.items()}

    roles = _trunk(nodes, order, named)
    hips_depth = len(ancestors(nodes, roles["Hips"])) if "Hips" in roles else 0
    for side in SIDES:
        for part, spellings in _PARTS.items():
            free = [i for spelling in spellings for i in named.get((side, spelling), ()) if i not in roles.values()]
            # A lone node beside the armature is a mesh that happens to be called "Hand.L".
            if bones := [
                i
                for i in free
                if i in joints or _has_named_child(nodes, i) or len(ancestors(nodes, i)) >= min(hips_depth, 2)
            ]:
                roles[side + part] = _likeliest(nodes, bones)
        if side + "LowerLeg" in roles and side + "UpperLeg" not in roles:
            roles[side + "UpperLeg"] = roles.pop(side + "LowerLeg")  # a "leg" of one piece
        for finger, spellings in _FINGERS.items():
            links = {i for word in spellings for start in ("", "hand") for i in named.get((side, start + word), ())}
            links.update(named.get((side, "thumbmetacarpal"), ()) if finger == "Thumb" else ())
            roles |= numbered(side + finger, [index for index in order if index in links][:3])
    return roles | _pelvis(nodes, roles)


def shared_words(nodes: Sequence[Node], joints: Collection[int]) -> set[str]:
    """Words that most bones' names have, such as the character's own name. They tell no bone from another."""
    names = [nodes[index].name for index in joints or range(len(nodes))]
    counts = Counter(word for name in names for word in set(words_of(name)))
    return {word for word, count in counts.items() if count > 0.7 * len(names)}


def finger_links(nodes: Sequence[Node], links: list[int]) -> list[int]:
    """A finger's first links, and a further one if its name differs only in its number."""
    words = words_of(nodes[links[-1]].name)
    return links + [child for child in nodes[links[-1]].children if words_of(nodes[child].name) == words][:1]


def words_of(name: str) -> list[str]:
    """`mixamorig:LeftHand2` gives ["left", "hand"]."""
    return [word.lower() for word in _WORD.findall(without_prefix(name))]


def side_of(name: str) -> str:
    """The one of `SIDES` that a name tells, or else ""."""
    return _side_and_part(name)[0]


def _side_and_part(name: str, ignored: Collection[str] = ()) -> tuple[str, str]:
    """`J_Bip_L_UpperArm`, `upper_arm.L` and `leftUpperArm` all give ("Left", "upperarm")."""
    words = [word for word in words_of(name) if word not in ignored]
    side = next((_SIDE_WORDS[word] for word in words if word in _SIDE_WORDS), "")
    part = "".join(word for word in words if word not in _SIDE_WORDS and word not in _FILLERS)
    if joined := re.fullmatch("(left|right)(.+)", part):
        return _SIDE_WORDS[joined[1]], joined[2]
    return side, part


def _likeliest(nodes: Sequence[Node], candidates: list[int]) -> int:
    """The first, or a namesake that is more like a bone than a mesh: it has children, or else lies deeper."""
    part = _side_and_part(nodes[candidates[0]].name)
    namesakes = [index for index in candidates if _side_and_part(nodes[index].name) == part]
    with_children = (index for index in namesakes if _has_named_child(nodes, index))
    return next(with_children, max(namesakes, key=lambda index: len(ancestors(nodes, index))))


def _has_named_child(nodes: Sequence[Node], index: int) -> bool:
    """An optimiser's unnamed wrapper round a mesh does not count."""
    return any(nodes[child].name for child in nodes[index].children)


def _pelvis(nodes: Sequence[Node], roles: Roles) -> Roles:
    """Where the "hips" hang beside the thighs, from a node in the same spot, that node is the true hips."""
    if not roles.keys() >= {"Hips", "LeftUpperLeg", "RightUpperLeg"}:
        return {}
    hips, left, right = (nodes[roles[role]] for role in ("Hips", "LeftUpperLeg", "RightUpperLeg"))
    if hips.parent is None or not hips.parent == left.parent == right.parent:
        return {}
    return {"Hips": hips.parent} if glm.length(hips.position) < glm.distance(left.position, right.position) else {}


def _trunk(nodes: Sequence[Node], order: list[int], named: dict[tuple[str, str], list[int]]) -> Roles:
    def central(*spellings: str) -> list[int]:
        found = {index for spelling in spellings for index in named.get(("", spelling), ())}
        return [index for index in order if index in found]

    hips = central("hips", "hip", "pelvis")
    spine = central(*_SPINE)
    neck = central("neck", "necktwist")
    heads = central("head")
    if not hips and spine:
        hips = [spine.pop(0)]
    if not neck and len(spine) >= 5:  # Rigify numbers one chain from the hips to the head
        spine, neck, heads = spine[:3], spine[3:-1], spine[-1:]

    roles = {"Hips": _likeliest(nodes, hips)} if hips else {}
    below_hips = [i for i in spine if hips and roles["Hips"] in ancestors(nodes, i)]
    spine = below_hips or [i for i in spine if not hips or i not in ancestors(nodes, roles["Hips"])]
    if heads:
        on_trunk = [head for head in heads if nodes[head].parent in (*spine, *neck)]
        roles["Head"] = (on_trunk or heads)[0]
        above_head = set(ancestors(nodes, roles["Head"]))
        spine, neck = ([i for i in links if i in above_head] or links for links in (spine, neck))
    return roles | numbered("Spine", spine) | numbered("Neck", neck)
