"""One self-contained GLB from an opened glTF file and the clips that it should have."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from ...engine.data.clip import Clip, is_expression
from ...engine.data.model import Model
from ..glb import Binary
from ..gltf import schema
from ..gltf.accessors import Accessors
from ..gltf.document import extension_names, objects
from ..gltf.expression_keys import add_expression_weights
from .animations import write_animation
from .coordinates import drop_unmapped_textures
from .geometry import copy_accessor, write_meshes
from .hierarchy import repair_hierarchy
from .images import write_images

_REWRITTEN = ("accessors", "bufferViews", "buffers", "animations")
_UNDONE = {schema.DRACO, *schema.MESHOPT}


class OutputClip(NamedTuple):
    """A clip on the model's nodes, and the JSON of the animation that it came from."""

    clip: Clip
    source: schema.Object


def write_glb(accessors: Accessors, model: Model, output_clips: Sequence[OutputClip]) -> bytes:
    """All that is not rewritten here passes through, so every index but an accessor's or a view's stays."""
    source = accessors.document.tree
    tree = msgspec.json.decode(msgspec.json.encode({key: source[key] for key in source if key not in _REWRITTEN}))
    binary = Binary()
    _copy_extension_data(accessors, binary, tree)
    write_meshes(accessors, model, binary, tree)
    write_images(accessors.storage, binary, tree)
    drop_unmapped_textures(accessors.document, tree)
    for skeleton, skin in zip(model.skeletons, tree.get("skins", []), strict=True):
        if skin.pop("inverseBindMatrices", None) is not None and skeleton.joints:
            skin["inverseBindMatrices"] = binary.accessor(skeleton.inverse_binds.reshape(-1, 16), "binds")
    tree["animations"] = [
        write_animation(output_clip.clip, output_clip.source, model, binary)
        for output_clip in output_clips
        if model.nodes
    ]
    if model._avatar.expressions:
        channels = (channel for output_clip in output_clips for channel in output_clip.clip.channels)
        add_expression_weights(tree, (channel.pointer for channel in channels if is_expression(channel)))
    repair_hierarchy(accessors.document.gltf, model, tree)
    tree["asset"]["version"] = "2.0"
    _tidy(tree)
    return binary.glb(tree)


def _copy_extension_data(accessors: Accessors, binary: Binary, tree: schema.Object) -> None:
    """Extensions that Gambol does not apply keep their data."""
    for part in objects([tree.get("extensions"), *(node.get("extensions") for node in tree.get("nodes", []))]):
        if isinstance(view := part.get("bufferView"), int) and view >= 0:
            part["bufferView"] = binary.view(bytes(accessors.storage.view(view, "extensions")))
        match part:
            case {"EXT_mesh_gpu_instancing": {"attributes": dict(attributes)}}:
                for name, index in attributes.items():
                    if isinstance(index, int) and index >= 0 and accessors.describe(index, "extensions").count:
                        attributes[name] = copy_accessor(accessors, binary, index, "instances")


def _tidy(tree: schema.Object) -> None:
    """glTF allows no empty list, and wants each extension that is used declared."""
    used = [*tree.get("extensionsUsed", []), *tree.get("extensionsRequired", []), *sorted(extension_names(tree))]
    tree["extensionsUsed"] = [name for name in dict.fromkeys(used) if name not in _UNDONE]
    tree["extensionsRequired"] = [name for name in tree.get("extensionsRequired", []) if name not in _UNDONE]
    primitives = [primitive for mesh in tree.get("meshes", []) for primitive in mesh["primitives"]]
    for part in [*tree.get("nodes", []), *tree["scenes"], *primitives]:
        for key in [key for key, value in part.items() if value in ([], {}) and key != "extras"]:
            del part[key]
