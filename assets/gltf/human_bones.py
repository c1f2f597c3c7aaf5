"""The table of humanoid bones in a VRM 0.x or 1.0 avatar, or in a VRM animation."""

from ...engine.data.human_bones import HUMAN_BONES
from .document import Document, find

_EXTENSIONS = ("VRMC_vrm", "VRMC_vrm_animation", "VRM")
_THUMBS_OF_VRM0 = {
    f"{side}Thumb{old}": f"{side}Thumb{new}"
    for side in ("left", "right")
    for old, new in (("Proximal", "Metacarpal"), ("Intermediate", "Proximal"))
}


def read_human_bones(document: Document) -> dict[int, str]:
    """Which bone each node is, by VRM 1.0's name for it."""
    if "humanBones" not in document.container.text:
        return {}
    for extension in _EXTENSIONS:
        if table := find(document.tree, "extensions", extension, "humanoid", "humanBones"):
            return _read_table(document, table, f"extensions.{extension}.humanoid.humanBones")
    return {}


def _read_table(document: Document, table: object, place: str) -> dict[int, str]:
    if isinstance(table, dict):
        entries = [(bone, find(entry, "node")) for bone, entry in table.items()]
    elif isinstance(table, list):
        entries = [(str(find(entry, "bone")), find(entry, "node")) for entry in table]
        entries = [(_THUMBS_OF_VRM0.get(bone, bone), node) for bone, node in entries]
    else:
        document.repair(place, "is no table of bones; ignored")
        return {}

    bones: dict[int, str] = {}
    for bone, node in entries:
        if node is None or node == -1:  # how exporters list a bone that the avatar lacks
            continue
        if bone not in HUMAN_BONES:
            document.repair(place, "lists a bone that VRM does not have; ignored")
        elif type(node) is not int or not 0 <= node < len(document.gltf.nodes):
            document.repair(f"{place}.{bone}", "is no node of the file; ignored")
        elif node in bones or bone in bones.values():
            document.repair(f"{place}.{bone}", "repeats a bone or a node; the first is kept")
        else:
            bones[node] = bone
    return bones
