"""VRM's extensions to glTF. A damaged part is left out and listed in the repairs, so that the model still loads."""

from ....engine.data.avatar import Avatar
from ....engine.data.skeleton import Node
from ..document import Document, find
from .constraints import read_constraints
from .expressions import read_expressions
from .parts import Reader
from .springs import read_springs

_NOT_APPLIED = {
    ("VRMC_vrm", "lookAt"): "gaze is not applied; a LookAt constraint can turn the eyes",
    ("VRM", "firstPerson", "lookAtTypeName"): "gaze is not applied; a LookAt constraint can turn the eyes",
    ("VRMC_vrm_animation", "lookAt"): "gaze is not applied; a LookAt constraint can turn the eyes",
    ("VRMC_vrm", "firstPerson", "meshAnnotations"): "first-person visibility is not applied; every mesh is shown",
    ("VRM", "firstPerson", "meshAnnotations"): "first-person visibility is not applied; every mesh is shown",
    ("VRM", "materialProperties"): "toon shading is not applied; glTF's own materials are used",
}
_APPLIED = {"vrm", "vrm_animation", "springBone", "springBone_extended_collider", "node_constraint"}


def read_avatar(document: Document, nodes: tuple[Node, ...]) -> Avatar:
    if '"VRM' not in document.container.text:
        return Avatar()
    for keys, outcome in _NOT_APPLIED.items():
        if find(document.tree, "extensions", *keys):
            document.repair(".".join(("extensions", *keys)), outcome)
    for name in document.gltf.extensions_used:
        if name.startswith("VRMC_") and name.removeprefix("VRMC_") not in _APPLIED:
            document.repair("extensionsUsed", f"{name[:100]} is not applied")
    reader = Reader(document, nodes)
    is_vrm0 = bool(find(document.tree, "extensions", "VRM")) and not find(document.tree, "extensions", "VRMC_vrm")
    return Avatar(read_springs(reader, is_vrm0), read_constraints(reader), read_expressions(reader, is_vrm0), is_vrm0)
